"""The engine's saved states on disk, each for the tokens that some prompts open with.

A file is a zip archive of the tokens and the state, for its checksum: a damaged state would crash
the server.
"""

import contextlib
import hashlib
import json
import os
import shutil
import time
import zipfile
from collections.abc import Sequence
from pathlib import Path

from weebill.core.files import make_folder, replacing
from weebill.core.paths import cache_dir
from weebill.core.privacy import is_private
from weebill.engine.settings import size_from_environment

LEAST_TOKENS = 64
"""Fewer are read about as fast as a file is."""

_MOST_BYTES = 2_000_000_000
_SHARE_OF_FREE_DISK = 0.1
_ABANDONED_SECONDS = 3600


def folder() -> Path:
    return cache_dir() / "prompts"


def limit() -> int:
    """In bytes, for all models together. 0 means that nothing is kept or used."""
    named = size_from_environment("WEEBILL_PROMPT_CACHE")
    return 0 if is_private() else _MOST_BYTES if named is None else named


def size() -> int:
    return sum(status.st_size for _, status in _listed("*.state"))


def name_of(tokens: Sequence[int]) -> str:
    return hashlib.sha256(json.dumps(tokens).encode()).hexdigest()[:32]


def nearest(engine_key: str, tokens: Sequence[int]) -> tuple[Path | None, int]:
    """The state that shares the longest start with the tokens, and the length of that start."""
    if (exact := _state_file(engine_key, tokens)).exists():
        return exact, len(tokens)
    best, longest = None, 0
    for state in folder().glob(f"{engine_key}-*.state"):
        with contextlib.suppress(Exception):  # As in `take`.
            shared = len(common_start(tokens_in(state), tokens))
            if shared >= max(LEAST_TOKENS, longest + 1):
                best, longest = state, shared
    return best, longest


def common_start(one: Sequence[int], other: Sequence[int]) -> Sequence[int]:
    pairs = enumerate(zip(one, other, strict=False))
    return one[: next((at for at, (a, b) in pairs if a != b), len(other))]


def tokens_in(state: Path) -> list[int]:
    with zipfile.ZipFile(state) as archive:
        return list(json.loads(archive.read("tokens")))


def take(state: Path, target: Path) -> bool:
    """Whether `target` now holds the state, whole."""
    try:
        os.utime(state)  # The least recently used go first.
        with zipfile.ZipFile(state) as archive, target.open("wb") as file:
            shutil.copyfileobj(archive.open("state"), file, 1 << 20)
    except Exception:  # Damage can name any compression, and each has errors of its own.
        return False
    return True


def keep(engine_key: str, tokens: Sequence[int], saved: Path) -> None:
    make_folder(folder())
    room = min(limit(), (shutil.disk_usage(folder()).free + size()) * _SHARE_OF_FREE_DISK)
    needed = saved.stat().st_size
    _cut_to(room - needed if needed <= room else room)
    if needed <= room:
        with replacing(_state_file(engine_key, tokens)) as file, zipfile.ZipFile(file, "w") as kept:
            kept.writestr("tokens", json.dumps(tokens))
            kept.write(saved, "state")


def _state_file(engine_key: str, tokens: Sequence[int]) -> Path:
    return folder() / f"{engine_key}-{name_of(tokens)}.state"


def _cut_to(room: float) -> None:
    for draft, status in _listed(".weebill-*"):  # Its writer was killed.
        if time.time() - status.st_mtime > _ABANDONED_SECONDS:
            draft.unlink(missing_ok=True)
    for state, status in sorted(_listed("*.state"), key=lambda each: -each[1].st_mtime_ns):
        room -= status.st_size
        if room < 0:
            state.unlink(missing_ok=True)


def _listed(pattern: str) -> list[tuple[Path, os.stat_result]]:
    found = []
    for file in folder().glob(pattern):
        with contextlib.suppress(FileNotFoundError):  # Another process has just deleted it.
            found.append((file, file.stat()))
    return found
