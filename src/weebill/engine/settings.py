"""How an engine is to run. Processes that ask for the same settings share one engine."""

import dataclasses
import functools
import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from weebill.core.arguments import check_count
from weebill.core.errors import ModelUnavailable, UsageError

DEFAULT_WINDOW = 4096
SMALLEST_WINDOW = 64
_PROTOCOL = 1  # Raise it when an older supervisor's engine would no longer do.


@dataclass(frozen=True, kw_only=True)
class EngineSettings:
    model: Path
    window: int
    threads: int | None = None
    gpu_layers: int | None = None
    server: str | None = None
    chat_template: str | None = None
    projector: Path | None = None
    embedding: bool = False
    saves_slots: bool = False
    draft: bool = False
    cpu_flash_attention: bool = False
    """On a CPU, it takes a slow path for short batches, such as each token that is written.

    A saved slot is laid out differently without it, so the key has to cover this.
    """

    def key(self) -> str:
        """Changes with any setting, with the content of any file, and with llama.cpp's version."""
        files = [file for file in (self.model, self.projector, self.server) if file]
        version = None if self.server else bundled_version()
        facts = (_PROTOCOL, version, dataclasses.astuple(self), [identity(file) for file in files])
        return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def identity(file: str | Path) -> tuple[int, int]:
    """Cheap to get, and different once the file has been replaced."""
    try:
        status = os.stat(file)
    except OSError as error:
        raise ModelUnavailable(f"Cannot read {file}: {error.strerror}.") from None
    return status.st_size, status.st_mtime_ns


@functools.cache
def bundled_version() -> str | None:
    """None where the wheel is not installed."""
    from importlib import metadata

    try:
        return metadata.version("xllamacpp")
    except metadata.PackageNotFoundError:
        return None


def number_from_environment(name: str, least: int) -> int | None:
    text = os.environ.get(name, "").strip()
    if not text:
        return None
    check_count(name, int(text) if text.isdecimal() else text, least)
    return int(text)


def size_from_environment(name: str) -> int | None:
    text = os.environ.get(name, "").strip()
    if text in ("", "0"):
        return 0 if text else None
    if size := re.fullmatch(r"(\d+(?:\.\d+)?) *([MG])(i?)B?", text, re.I):
        return int(float(size[1]) * (1024 if size[3] else 1000) ** (2 if size[2] in "Mm" else 3))
    raise UsageError(f"{name} must be a size such as 4GB or 800MB, not {text!r}.")
