"""The models of a site: files that it carries, or that visitors fetch from the hub."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from weebill.core.digests import digest_of
from weebill.core.errors import UsageError
from weebill.core.jsonable import Json

_LARGEST_FILE = 2**31
_ONNX_WEIGHTS = {"q4f16": "_q4f16", "q4": "_q4", "q8": "_quantized", "fp32": ""}  # best first
_ONNX_NEEDS = ("config.json", "tokenizer.json", "tokenizer_config.json")
_ONNX_EXTRAS = ("generation_config.json", "chat_template.jinja")


@dataclass(frozen=True)
class Remote:
    url: str
    bytes: int
    version: str


@dataclass(frozen=True)
class SiteModel:
    """`files` maps each path within the model to a file to copy, or to its place on the hub."""

    name: str
    files: Mapping[str, Path | Remote]
    brief: str = ""
    markers: Sequence[str] = field(default=(), repr=False)
    cache_bytes_per_token: int | None = None

    def write(self, runtime: Path) -> Json:
        """Copy the local files into the site, and return the manifest's entry."""
        onnx = any(path.endswith(".onnx") for path in self.files)
        return {
            "name": self.name,
            "format": "onnx" if onnx else "gguf",
            "brief": self.brief,
            "markers": list(self.markers),
            "cache_bytes_per_token": self.cache_bytes_per_token,
            "files": [self._place(path, runtime) for path in self.files],
        }

    def _place(self, path: str, runtime: Path) -> Json:
        file = self.files[path]
        size = file.stat().st_size if isinstance(file, Path) else file.bytes
        if size >= _LARGEST_FILE:
            raise UsageError(
                f"{self.name} has a file of {size / 1e9:.1f} GB, and a page can load at most 2 GB. "
                "Choose a smaller model or quantisation."
            )
        if isinstance(file, Path):
            version = digest_of(file)[:12]
            place = f"models/{version}-{re.sub(r'[^A-Za-z0-9._-]', '_', path)}"
            (runtime / "models").mkdir(exist_ok=True)
            shutil.copyfile(file, runtime / place)
            file = Remote(quote(place), size, version)
        dtype = _dtype_of(path)
        return {"path": path, **vars(file), **({"dtype": dtype} if dtype else {})}


def onnx_files(paths: Iterable[str], *, half_too: bool) -> list[str]:
    """What transformers.js needs of a repository. It is empty if that has no ONNX chat model.

    With `half_too`, the half-precision weights for capable GPUs come first.
    """
    there = sorted(paths)
    kinds = [kind for kind, end in _ONNX_WEIGHTS.items() if f"onnx/model{end}.onnx" in there]
    full = [kind for kind in kinds if kind != "q4f16"][:1]
    if not full or not set(_ONNX_NEEDS) <= set(there):
        return []
    chosen = ["q4f16", *full] if half_too else full
    weights = [path for kind in chosen for path in there if _dtype_of(path) == kind]
    return [*(path for path in there if path in _ONNX_NEEDS + _ONNX_EXTRAS), *weights]


def _dtype_of(path: str) -> str | None:
    for kind, end in _ONNX_WEIGHTS.items():
        if re.fullmatch(rf"onnx/model{end}\.onnx(_data(_\d+)?)?", path):
            return kind
    return None
