"""The built-in store: text under keys, in a file or in this process, with search."""

from __future__ import annotations

import copy
import functools
import logging
import math
import os
import re
import time
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from sqlite3 import Connection
from typing import Any, Self, cast

from weebill.core import bridge, paths
from weebill.core.errors import UsageError
from weebill.core.passages import Passage
from weebill.core.platform import on_device
from weebill.core.privacy import SWITCH, is_private
from weebill.core.store import parts_prefix
from weebill.models.contract import Embedder
from weebill.storage import entries
from weebill.storage.database import Database
from weebill.storage.erasing import note_deletion
from weebill.storage.lease import FileLease
from weebill.storage.search import Floor, OnProgress, Search

RESERVED = "weebill:"
"""Keys that start so are the library's own, such as saved sessions. They are not memories."""

Lifetime = float | timedelta | None

_NAME = re.compile(r"\w[\w@. -]{0,63}")
_FLOOR = Floor(coverage=0.01, cosine=0.3)
_NEWEST = 256


class MemoryStore:
    """Text under keys, in the SQLite file at `path` or, without one, in this process alone.

    Args:
        embedder: True searches by meaning too if the embedder is on this device. False never
            does. An object with `name` and `async embed(texts)` is used in its place.
    """

    def __init__(
        self, path: str | os.PathLike[str] | None = None, *, embedder: Embedder | bool = True
    ) -> None:
        self.path = None if path is None else Path(path).expanduser().absolute()
        self._database = _stand_in(self.path) if self.path and is_private() else Database(self.path)
        self._search = Search(self._database, embedder)
        self._namespace = ""

    def namespace(self, name: str | None) -> Self:
        """A part of this store that shares no entry with any other part. None is this part."""
        if name is None:
            return self
        view = copy.copy(self)
        view._namespace = self._namespace + namespace_prefix(name)
        return view

    async def get(self, key: str) -> str | None:
        _check_text("key", key)
        return await self._database.read(lambda db: entries.get(db, self._namespace, key))

    async def set(self, key: str, value: str, *, ttl: Lifetime = None) -> None:
        """With a `ttl`, in seconds or as a timedelta, the entry is forgotten after that long."""
        _check_text("key", key)
        await self.update({key: value}, ttl=ttl)

    async def update(self, values: Mapping[str, str], *, ttl: Lifetime = None) -> None:
        """Set many entries: all of them, or none."""
        expires, items = expiry(ttl), list(values.items())

        def write(db: Connection) -> None:
            for key, value in items:
                self._put(db, key, value, expires)

        await self._database.write(write)
        if not all(key.startswith(RESERVED) for key, _ in items):  # a session does it when it must
            await self._database.flush()

    async def swap(self, key: str, expected: str | None, value: str) -> bool:
        """Set the entry only if it holds `expected` (None: nothing), in one atomic step."""
        _check_text("key", key)

        def write(db: Connection) -> bool:
            unchanged = entries.get(db, self._namespace, key) == expected
            if unchanged:
                self._put(db, key, value, None)
            return unchanged

        return await self._database.write(write)

    async def delete(self, key: str) -> None:
        _check_text("key", key)
        parts = parts_prefix(key)

        def write(db: Connection) -> None:
            entries.remove(db, "namespace = ? AND key = ?", self._namespace, key)
            if parts:
                within = "namespace = ? AND key BETWEEN ? AND ?"
                entries.remove(db, within, self._namespace, parts, f"{parts}~")

        await self._database.write(write)
        if parts:
            await self._lease(key).discard()

    async def keys(self) -> list[str]:
        """From the entry that was set longest ago to the latest."""
        query = f"SELECT key FROM entries WHERE namespace = ? AND {entries.ALIVE} ORDER BY id"
        return await self._database.read(
            lambda db: [key for (key,) in db.execute(query, (self._namespace, time.time()))]
        )

    async def clear(self) -> None:
        """Delete every entry here, and in the namespaces inside this one."""

        def write(db: Connection) -> None:
            entries.remove(db, "substr(namespace, 1, length(?)) = ?", *[self._namespace] * 2)
            note_deletion(db, words=True)  # also of what an earlier release deleted

        await self._database.write(write)

    async def search(self, query: str, limit: int = 5) -> list[Passage]:
        """The entries that fit best, each with its key as the `source`. This is a retriever."""
        hits = await self._search.find(self._namespace, query, limit, _FLOOR, newest=_NEWEST)
        return [Passage(hit.value, hit.key, score=hit.score) for hit in hits]

    async def index(self, progress: OnProgress | None = None) -> None:
        """Make every entry findable by meaning. A search does so only for the newest."""
        await self._search.embed(self._namespace, progress=progress)

    def close(self) -> None:
        """Let go of the file, which opens again when needed. A store without one is emptied."""
        if self._database.path == self.path:  # a stand-in is shared, and has no file
            self._database.close()

    def _lease(self, key: str) -> FileLease:
        return FileLease(self._database, self._namespace + key)

    async def _erase_traces(self) -> None:
        await self._database.write(lambda db: note_deletion(db, words=False))

    async def _secure(self, key: str) -> None:
        await self._database.flush()

    async def _become(self, values: Mapping[str, str]) -> None:
        """Hold exactly these entries. Those that are unchanged keep their vectors."""

        def write(db: Connection) -> None:
            query = "SELECT key, value FROM entries WHERE namespace = ?"
            held = dict(db.execute(query, (self._namespace,)))
            for key in held.keys() - values.keys():
                entries.remove(db, "namespace = ? AND key = ?", self._namespace, key)
            for key, value in values.items():
                if held.get(key) != value:
                    self._put(db, key, value, None)

        await self._database.write(write)

    def _put(self, db: Connection, key: str, value: str, expires: float | None) -> None:
        _check_text("key", key)
        _check_text("value", value)
        title = None if key.startswith(RESERVED) else _as_words(key)
        entries.put(db, self._namespace, key, value, title=title, expires=expires)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        if self.path is None:
            raise UsageError("A store without a file cannot be copied. Use local_memory(name).")
        return {"path": self.path, "embedder": self._search.choice, "namespace": self._namespace}

    def __setstate__(self, state: dict[str, Any]) -> None:
        MemoryStore.__init__(self, state["path"], embedder=state["embedder"])
        self._namespace = state["namespace"]

    def __repr__(self) -> str:
        return f"MemoryStore({repr(str(self.path)) if self.path else ''})"


def local_memory(name: str = "default") -> MemoryStore:
    """The store of this name on this device. It lasts, and any number of processes may share it.

    In a browser it is kept in IndexedDB, and has `get`, `set`, `delete`, `keys` and `swap`.
    """
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise UsageError(
            f"{name!r:.80} cannot name a memory. Use 1 to 64 letters, digits, spaces and _ - . @, "
            "or MemoryStore(path) for a file of your own."
        )
    if bridge.IN_BROWSER:
        return cast(MemoryStore, on_device().local_store(name))
    return MemoryStore(paths.data_dir() / "memory" / f"{name}.sqlite")


@functools.cache
def _stand_in(path: Path) -> Database:
    message = "%s is on, so %s is neither read nor written. This store ends with the process."
    logging.getLogger("weebill").warning(message, SWITCH, path)
    return Database(None)


def namespace_prefix(name: str) -> str:
    """No name's prefix is the start of another's."""
    from urllib.parse import quote

    if not (isinstance(name, str) and name):
        raise UsageError(f"A namespace is named by text that is not empty, not {name!r:.80}.")
    return quote(name, safe="", errors="surrogatepass") + "/"


def expiry(ttl: Lifetime) -> float | None:
    if ttl is None:
        return None
    seconds = ttl.total_seconds() if isinstance(ttl, timedelta) else ttl
    if type(seconds) not in (int, float) or not 0 < seconds < math.inf:
        raise UsageError(f"ttl must be a number of seconds above 0 or a timedelta, not {ttl!r}.")
    return time.time() + seconds


def _check_text(what: str, value: object) -> None:
    if not isinstance(value, str):
        raise UsageError(
            f"A store's {what} is text, not {type(value).__name__}. Use str() or json.dumps()."
        )


def _as_words(key: str) -> str:
    return re.sub(r"_+|(?<=[a-z])(?=[A-Z][a-z])", " ", key)
