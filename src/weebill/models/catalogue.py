"""The models that can be named without a repository, and what is known about each."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path

_ENGLISH = frozenset({"en"})
_GRANITE_LANGUAGES = _ENGLISH | {"ar", "cs", "de", "es", "fr", "it", "ja", "ko", "nl", "pt", "zh"}


@dataclass(frozen=True, kw_only=True)
class Advice:
    """The sampling that a model's maker recommends."""

    temperature: float | None = None
    top_p: float | None = None
    top_k: int | None = None
    min_p: float | None = None
    presence_penalty: float | None = None


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A model on huggingface.co. Sizes are in bytes, and 0 where only the hub can tell."""

    name: str
    repo: str
    file: str | None = None
    """Its GGUF file. Without one, the repository's safetensors are converted."""
    adapter: Path | None = None
    """A LoRA adapter of this package, which is merged in as the safetensors are converted."""
    quantisation: str = "Q8_0"
    download_bytes: int = 0
    disk_bytes: int = 0
    licence: str = "see its repository"
    tested: bool = False
    """Whether this project has really run it."""
    native_tools: bool | None = None
    """None leaves it to a probe of the template."""
    weak: bool = False
    languages: frozenset[str] | None = None
    advice: Advice | None = None
    thinking_advice: Advice | None = None


def _published(
    name: str,
    repo: str,
    file: str,
    size: int,
    advice: Advice | None,
    thinking_advice: Advice | None,
    licence: str = "Apache-2.0",
) -> Entry:
    return Entry(
        name=name,
        repo=repo,
        file=file,
        quantisation=file.removesuffix(".gguf").rpartition("-")[2],
        download_bytes=size,
        disk_bytes=size,
        licence=licence,
        advice=advice,
        thinking_advice=thinking_advice,
    )


def _smollm2(size: str, quantisation: str, download_bytes: int, disk_bytes: int) -> Entry:
    return Entry(
        name=f"smollm2-{size.lower()}",
        repo=f"HuggingFaceTB/SmolLM2-{size}-Instruct",
        quantisation=quantisation,
        download_bytes=download_bytes,
        disk_bytes=disk_bytes,
        licence="Apache-2.0",
        tested=True,
        native_tools=False,
        weak=True,
        languages=_ENGLISH,
    )


# From the model cards: without thinking, and with it. llama.cpp's own min_p is 0.05.
_QWEN3 = (
    Advice(temperature=0.7, top_p=0.8, top_k=20, min_p=0, presence_penalty=1.5),
    Advice(temperature=0.6, top_p=0.95, top_k=20, min_p=0, presence_penalty=1.5),
)
_QWEN3_5 = (
    Advice(temperature=1, top_p=1, top_k=20, min_p=0, presence_penalty=2),
    Advice(temperature=1, top_p=0.95, top_k=20, min_p=0, presence_penalty=1.5),
)
_MINICPM5 = None, Advice(temperature=1, top_p=0.95, min_p=0)
_SMOLLM3 = Advice(temperature=0.6, top_p=0.95)
_GRANITE_350M = Entry(
    name="granite-4.0-350m",
    repo="ibm-granite/granite-4.0-350m",
    download_bytes=711_965_486,
    disk_bytes=378_137_088,
    licence="Apache-2.0",
    tested=True,
    languages=_GRANITE_LANGUAGES,
)

_ENTRIES = (
    _published(
        "qwen3-1.7b", "Qwen/Qwen3-1.7B-GGUF", "Qwen3-1.7B-Q8_0.gguf", 1_834_000_000, *_QWEN3
    ),
    _published(
        "minicpm5-2b",
        "openbmb/MiniCPM5-2B-GGUF",
        "MiniCPM5-2B-Q4_K_M.gguf",
        1_560_000_000,
        *_MINICPM5,
    ),
    _published(
        "qwen3.5-2b", "unsloth/Qwen3.5-2B-GGUF", "Qwen3.5-2B-Q4_K_M.gguf", 1_281_000_000, *_QWEN3_5
    ),
    Entry(
        name="granite-3.3-2b",
        repo="ibm-granite/granite-3.3-2b-instruct",
        quantisation="Q4_0",
        download_bytes=5_070_608_847,
        disk_bytes=1_477_771_392,
        licence="Apache-2.0",
        tested=True,
        native_tools=False,  # after a look-up, it reports a write that it has not made
        languages=_GRANITE_LANGUAGES,
    ),
    Entry(
        name="smollm3-3b",
        repo="HuggingFaceTB/SmolLM3-3B",
        quantisation="Q4_0",
        download_bytes=6_167_501_701,
        disk_bytes=1_869_434_176,
        licence="Apache-2.0",
        tested=True,
        languages=_ENGLISH | {"ar", "de", "es", "fr", "it", "pt", "ru", "zh"},
        native_tools=False,  # after a look-up, it reports a write that it has not made
        advice=_SMOLLM3,
        thinking_advice=_SMOLLM3,
    ),
    _published(
        "lfm2.5-1.2b",
        "LiquidAI/LFM2.5-1.2B-Instruct-GGUF",
        "LFM2.5-1.2B-Instruct-Q4_K_M.gguf",
        731_000_000,
        None,
        None,
        licence="LFM Open License",
    ),
    _smollm2("1.7B", "Q4_0", 3_424_887_180, 1_015_107_968),
    _published("qwen3-0.6b", "Qwen/Qwen3-0.6B-GGUF", "Qwen3-0.6B-Q8_0.gguf", 639_000_000, *_QWEN3),
    replace(
        _GRANITE_350M,
        name="weebill-350m",
        adapter=Path(__file__).with_name("weebill-350m.safetensors"),
    ),
    _GRANITE_350M,
    _smollm2("360M", "Q8_0", 725_784_078, 386_404_704),
    _smollm2("135M", "Q8_0", 271_169_733, 144_810_784),
)

CATALOGUE = {entry.name: entry for entry in _ENTRIES}
"""The chat models, best first."""

DEFAULT = CATALOGUE["qwen3-1.7b"]
SMALL_DEFAULT = CATALOGUE["qwen3-0.6b"]
"""The default where the memory is too small for `DEFAULT`."""
FALLBACK = CATALOGUE["granite-3.3-2b"]
"""Downloaded when the hub refuses the default."""
DEFAULT_CLASS = _ENTRIES[: _ENTRIES.index(SMALL_DEFAULT) + 1]
"""The first of these that is on disk is used rather than download the default."""

EMBEDDER = Entry(
    name="minilm-multilingual",
    repo="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    download_bytes=479_724_289,
    disk_bytes=132_440_352,
    licence="Apache-2.0",
    tested=True,
)
"""Comes with the first model that is downloaded."""
_ENGLISH_EMBEDDER = Entry(
    name="minilm",
    repo="sentence-transformers/all-MiniLM-L6-v2",
    quantisation="F16",
    download_bytes=91_335_585,
    disk_bytes=46_223_264,
    licence="Apache-2.0",
    tested=True,
    languages=_ENGLISH,
)
EMBEDDERS = {entry.name: entry for entry in (EMBEDDER, _ENGLISH_EMBEDDER)}
"""The first of these that is on disk is used."""

# How a title spells each family, and its members. The first stands for sizes that are not listed.
_FAMILIES = {
    r"qwen ?3[ .]5(?![\d.]*b)": ("qwen3.5-2b",),
    r"qwen ?3(?![.\d])": ("qwen3-1.7b", "qwen3-0.6b"),
    r"mini ?cpm ?5": ("minicpm5-2b",),
    r"granite ?3[ .]3(?![\d.]*b)": ("granite-3.3-2b",),
    r"granite ?4(\.0)?(?![.\d])": ("granite-4.0-350m",),
    r"smol ?lm3": ("smollm3-3b",),
    r"smol ?lm": ("smollm2-1.7b", "smollm2-360m", "smollm2-135m"),
    r"lfm ?2[ .]5(?![\d.]*b)": ("lfm2.5-1.2b",),
}


def family_of(title: str) -> Entry | None:
    """The entry for the model that a header, a file or a server calls `title`, or for its kin."""
    spelt = re.sub(r"[-_:]", " ", re.split(r"[/\\]", title)[-1].lower())
    for pattern, names in _FAMILIES.items():
        if re.search(pattern, spelt):
            sizes = re.findall(r"[\d.]+[bm]\b", spelt)
            same = (name for name in names if name.rpartition("-")[2] in sizes)
            return CATALOGUE[next(same, names[0])]
    return None
