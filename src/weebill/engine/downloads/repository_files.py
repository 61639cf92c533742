"""Which of a repository's files make up a model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from weebill.core.errors import ModelUnavailable
from weebill.engine.downloads import hub
from weebill.engine.downloads.hub import RemoteFile
from weebill.models.catalogue import Entry

_BEST_FIRST = ("q4_k_m", "q8_0", "q5_k_m", "q4_0", "q6_k", "f16")
_DESCRIPTIONS = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
_WEIGHTS = re.compile(r"model(-\d+-of-\d+)?\.safetensors")
_SPLIT = re.compile(r".*-\d{5}-of-\d{5}\.gguf")


@dataclass(frozen=True)
class RepositoryFiles:
    """Either a GGUF file, or safetensors with the small files that describe them."""

    entry: Entry
    weights: Sequence[RemoteFile]
    descriptions: Sequence[RemoteFile] = ()
    projector: RemoteFile | None = None

    @property
    def files(self) -> list[RemoteFile]:
        return [*self.descriptions, *self.weights, *filter(None, [self.projector])]

    @property
    def download_bytes(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def disk_bytes(self) -> int:
        if not self.descriptions:
            return self.download_bytes
        return self.entry.disk_bytes or self.download_bytes * 17 // 32  # 16 bits become 8.5.


async def look_up(entry: Entry) -> RepositoryFiles:
    files = await hub.list_files(entry.repo)
    ggufs = [file for file in files if file.name.lower().endswith(".gguf")]
    projectors = [file for file in ggufs if "mmproj" in file.name.lower()]
    models = [file for file in ggufs if file not in projectors and not _SPLIT.fullmatch(file.name)]
    in_catalogue = bool(entry.download_bytes)
    if entry.file or (models and not in_catalogue):
        matching = [file for file in models if entry.file in (None, file.path)]
        if not matching:
            choices = ", ".join(ascii(file.path) for file in models[:12]) or "none"
            raise ModelUnavailable(
                f"{entry.repo} has no single-file GGUF model {entry.file!r}. It has: {choices}."
            )
        projector = None if in_catalogue else min(projectors, key=_rank, default=None)
        return RepositoryFiles(entry, [min(matching, key=_rank)], projector=projector)
    weights = [file for file in files if _WEIGHTS.fullmatch(file.path)]
    descriptions = [file for file in files if file.path in _DESCRIPTIONS]
    if not (weights and descriptions):
        raise ModelUnavailable(
            f"{entry.repo} has neither a single-file GGUF model nor safetensors with a config.json."
        )
    return RepositoryFiles(entry, weights, descriptions)


def _rank(file: RemoteFile) -> tuple[int, int]:
    words = re.split(r"[-.]", file.name.lower())
    places = [place for place, kind in enumerate(_BEST_FIRST) if kind in words]
    return min(places, default=len(_BEST_FIRST)), file.size
