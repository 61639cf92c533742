"""The engine's saved states on disk, each for the tokens that some prompts open with.

An instruction may have been made from a user's data. So a state is encrypted with a digest of its
own tokens, and only a program that has that very prompt can read it. The cipher also shows any
damage, which would crash the server.
"""

import contextlib
import hashlib
import hmac
import itertools
import json
import os
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from weebill.core.files import make_folder, replacing
from weebill.core.paths import cache_dir
from weebill.core.privacy import is_private
from weebill.engine.settings import size_from_environment

LEAST_TOKENS = 64
"""Fewer are read about as fast as a file is."""

_MOST_BYTES = 2_000_000_000
_SHARE_OF_FREE_DISK = 0.1
_ABANDONED_SECONDS = 3600
_PIECE_BYTES, _SALT_BYTES, _TAG_BYTES = 1 << 20, 16, 16


def folder() -> Path:
    return cache_dir() / "prompts"


def limit() -> int:
    """In bytes, for all models together. 0 means that nothing is kept or used."""
    named = size_from_environment("WEEBILL_PROMPT_CACHE")
    return 0 if is_private() else _MOST_BYTES if named is None else named


def size() -> int:
    return sum(status.st_size for _, status in _listed("*.state"))


def name_of(tokens: Sequence[int]) -> str:
    return hashlib.sha256(_secret(tokens)).hexdigest()[:32]


def longest_start(engine_key: str, tokens: Sequence[int]) -> tuple[Path | None, int]:
    """The state for as many of the first tokens as can be had, and how many that is."""
    stated = (state.name.split("-")[1] for state in folder().glob(f"{engine_key}-*-*.state"))
    for length in sorted({int(each) for each in stated if each.isdecimal()}, reverse=True):
        if length <= len(tokens) and (state := _state_file(engine_key, tokens[:length])).exists():
            return state, length
    return None, 0


def take(state: Path, tokens: Sequence[int], target: Path) -> bool:
    """Whether `target` now holds the state, whole."""
    try:
        os.utime(state)  # The least recently used go first.
        with state.open("rb") as kept, target.open("wb") as file:
            cipher = _cipher(tokens, kept.read(_SALT_BYTES))
            for place in itertools.count():
                sealed = kept.read(_PIECE_BYTES + _TAG_BYTES)
                if file.write(cipher.decrypt(_nonce(place), sealed, None)) < _PIECE_BYTES:
                    break
    except (OSError, InvalidTag):
        return False
    return True


def keep(engine_key: str, tokens: Sequence[int], saved: Path) -> None:
    make_folder(folder())
    room = min(limit(), (shutil.disk_usage(folder()).free + size()) * _SHARE_OF_FREE_DISK)
    plain = saved.stat().st_size
    pieces = plain // _PIECE_BYTES + 1  # The last is short, or empty, and so marks the end.
    needed = _SALT_BYTES + plain + pieces * _TAG_BYTES
    _cut_to(room - needed if needed <= room else room)
    if needed <= room:
        with replacing(_state_file(engine_key, tokens)) as kept, saved.open("rb") as file:
            kept.write(salt := os.urandom(_SALT_BYTES))
            cipher = _cipher(tokens, salt)
            for place in range(pieces):
                kept.write(cipher.encrypt(_nonce(place), file.read(_PIECE_BYTES), None))


def _secret(tokens: Sequence[int]) -> bytes:
    return hashlib.sha256(json.dumps(tokens).encode()).digest()


def _cipher(tokens: Sequence[int], salt: bytes) -> AESGCM:
    return AESGCM(hmac.digest(_secret(tokens), salt, "sha256"))


def _nonce(place: int) -> bytes:
    return place.to_bytes(12)


def _state_file(engine_key: str, tokens: Sequence[int]) -> Path:
    return folder() / f"{engine_key}-{len(tokens)}-{name_of(tokens)}.state"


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
