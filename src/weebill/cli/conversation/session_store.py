"""The store in which `--session` saves conversations."""

from __future__ import annotations

from typing import TYPE_CHECKING

from weebill.core.errors import UsageError
from weebill.core.paths import data_dir
from weebill.core.privacy import SWITCH, is_private

if TYPE_CHECKING:
    from weebill.storage import MemoryStore


def session_store() -> MemoryStore:
    from weebill.storage import MemoryStore

    if is_private():  # the store would stand in for the file, and seem empty
        raise UsageError(f"Sessions are saved on the disk, which {SWITCH} forbids. Unset it.")
    return MemoryStore(data_dir() / "sessions.sqlite", embedder=False)
