"""One user's memories, in the built-in store or in any store with the four methods."""

from __future__ import annotations

import time

from weebill.core.passages import Passage
from weebill.core.store import Store
from weebill.storage.store import RESERVED, Lifetime, MemoryStore, expiry, namespace_prefix


class IndexedMemories:
    """Memories in the built-in store, which has namespaces, expiry and search of its own."""

    def __init__(self, store: MemoryStore) -> None:
        self._store = store

    async def get(self, key: str) -> str | None:
        return None if key.startswith(RESERVED) else await self._store.get(key)

    async def set(self, key: str, value: str, ttl: Lifetime) -> None:
        await self._store.set(key, value, ttl=ttl)

    async def keys(self) -> list[str]:
        return [key for key in await self._store.keys() if not key.startswith(RESERVED)]

    async def search(self, query: str, limit: int) -> list[Passage]:
        return await self._store.search(query, limit)


class PlainMemories:
    """Memories in any other store. Keys carry the namespace and expiry, and a copy is searched."""

    def __init__(self, store: Store, namespace: str | None, copies: MemoryStore) -> None:
        self._store = store
        self._prefix = "" if namespace is None else f"{RESERVED}in:{namespace_prefix(namespace)}"
        self._copy = copies.namespace(namespace)

    async def get(self, key: str) -> str | None:
        if key.startswith(RESERVED) or await self._expire(key):
            return None
        return await self._store.get(self._prefix + key)

    async def set(self, key: str, value: str, ttl: Lifetime) -> None:
        if expires := expiry(ttl):
            await self._store.set(self._expiry_key(key), repr(expires))
        elif await self._store.get(self._expiry_key(key)) is not None:
            await self._store.delete(self._expiry_key(key))
        await self._store.set(self._prefix + key, value)

    async def keys(self) -> list[str]:
        stored = dict.fromkeys(await self._store.keys())
        ours = [key.removeprefix(self._prefix) for key in stored if key.startswith(self._prefix)]
        return [
            key
            for key in ours
            if not key.startswith(RESERVED)
            and not (self._expiry_key(key) in stored and await self._expire(key))
        ]

    async def search(self, query: str, limit: int) -> list[Passage]:
        values = {key: await self._store.get(self._prefix + key) for key in await self.keys()}
        await self._copy._become({key: str(v) for key, v in values.items() if v is not None})
        return await self._copy.search(query, limit)

    def _expiry_key(self, key: str) -> str:
        return f"{RESERVED}expires:{self._prefix}{key}"

    async def _expire(self, key: str) -> bool:
        expires = await self._store.get(self._expiry_key(key))
        if expires is None or float(expires) > time.time():
            return False
        await self._store.delete(self._prefix + key)
        await self._store.delete(self._expiry_key(key))
        return True
