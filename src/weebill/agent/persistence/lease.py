"""One writer at a time for a stored session."""

from __future__ import annotations

import asyncio
import json
import logging
import os
import time

from weebill.core.processes import Process
from weebill.core.store import Lease, OwnStore, Store, parts_prefix

log = logging.getLogger("weebill")

LEASE_SECONDS = 30.0

_held_here: set[str] = set()


def lease_for(store: Store, key: str) -> Lease:
    """Our own stores have a lock that the system frees. In any other, the lease is an entry."""
    if isinstance(store, OwnStore):
        return store._lease(key)
    return EntryLease(store, f"{parts_prefix(key)}lease")


_swapping: dict[tuple[int, str], object] = {}


async def swap(store: Store, key: str, expected: str | None, value: str) -> bool:
    """Set the entry if it holds `expected`. Without the store's help, only one process is sure."""
    if atomic := getattr(store, "swap", None):
        return bool(await atomic(key, expected, value))
    place, mine = (id(store), key), object()
    if _swapping.setdefault(place, mine) is not mine:
        return False
    try:
        unchanged = await store.get(key) == expected
        if unchanged:
            await store.set(key, value)
        return unchanged
    finally:
        del _swapping[place]


class EntryLease:
    """It names its holder, who renews it. It lapses when that process ends or stops renewing."""

    def __init__(self, store: Store, key: str) -> None:
        self._store, self._key = store, key
        self._token = ""
        self._renewing: asyncio.Task[None] | None = None
        self._released = asyncio.Event()

    async def take(self) -> bool:
        found = await self._store.get(self._key)
        if _is_live(found):
            return False
        self._token, self._released = os.urandom(8).hex(), asyncio.Event()
        _held_here.add(self._token)
        try:
            if await swap(self._store, self._key, found, self._entry()):
                self._renewing = asyncio.ensure_future(self._renew())
        finally:
            if self._renewing is None:
                _held_here.discard(self._token)
        return self._renewing is not None

    async def is_taken(self) -> bool:
        return _is_live(await self._store.get(self._key))

    async def is_kept(self) -> bool:
        return await self._own_entry() is not None

    async def release(self) -> None:
        renewing, self._renewing = self._renewing, None
        self._released.set()
        try:
            if renewing:
                await renewing
            if await self.is_kept():
                await self._store.delete(self._key)
        except Exception:
            log.debug("A lease could not be given back, and will lapse", exc_info=True)
        finally:
            _held_here.discard(self._token)

    def _entry(self) -> str:
        until = time.time() + LEASE_SECONDS
        return json.dumps({"token": self._token, "process": Process.current(), "until": until})

    async def _own_entry(self) -> str | None:
        found = await self._store.get(self._key)
        return found if found and json.loads(found)["token"] == self._token else None

    async def _renew(self) -> None:
        released = asyncio.ensure_future(self._released.wait())
        while not (await asyncio.wait([released], timeout=LEASE_SECONDS / 3))[0]:
            try:
                if found := await self._own_entry():
                    await swap(self._store, self._key, found, self._entry())
            except Exception:
                log.debug("A lease could not be renewed", exc_info=True)


def _is_live(entry: str | None) -> bool:
    if entry is None:
        return False
    lease = json.loads(entry)
    holder = Process(*lease["process"])
    if holder == Process.current():
        return lease["token"] in _held_here
    return lease["until"] > time.time() and not holder.has_ended()
