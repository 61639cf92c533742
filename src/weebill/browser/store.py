"""A store that survives a refresh, in the page's IndexedDB."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any

from weebill.browser.channel import call_page, stream_page
from weebill.core.errors import WeebillError
from weebill.core.store import parts_prefix, session_of


@dataclass(frozen=True)
class BrowserStore:
    """Where storage is full or blocked, changes last for the visit, and the page gets a notice."""

    name: str

    async def get(self, key: str) -> str | None:
        value: str | None = await self._ask("get", key=key)
        return value

    async def set(self, key: str, value: str) -> None:
        await self._ask("set", key=key, value=value, group=session_of(key))

    async def delete(self, key: str) -> None:
        await self._ask("set", key=key, value=None, group=session_of(key), parts=parts_prefix(key))

    async def keys(self) -> list[str]:
        return list(await self._ask("keys"))

    async def swap(self, key: str, expected: str | None, value: str | None) -> bool:
        """Set the value only if it is still `expected`. It is atomic across tabs."""
        change = {"key": key, "value": value, "expected": expected, "group": session_of(key)}
        return bool(await self._ask("set", **change))

    def _lease(self, key: str) -> WebLock:
        return WebLock(f"weebill/{self.name}/{key}")

    async def _erase_traces(self) -> None:
        """A page has no say in when the browser compacts its files."""

    async def _secure(self, key: str) -> None:
        if not await self._ask("secure", group=key):
            raise WeebillError(
                "This browser's storage is full, and nothing is done that cannot be recorded. "
                "Free some space, and try again."
            )

    async def _ask(self, action: str, **fields: Any) -> Any:
        return await call_page(f"weebill.store.{action}", {"store": self.name, **fields})


class WebLock:
    """A session's lease. The browser frees it when its tab, or that tab's Python, ends."""

    def __init__(self, name: str) -> None:
        self._name = {"name": name}
        self._holding: AsyncGenerator[Any, None] | None = None

    async def take(self) -> bool:
        holding = stream_page("weebill.lock.hold", self._name)
        if await anext(holding):
            self._holding = holding
            return True
        await holding.aclose()
        return False

    async def is_taken(self) -> bool:
        return bool(await call_page("weebill.lock.held", self._name))

    async def is_kept(self) -> bool:
        return True

    async def release(self) -> None:
        holding, self._holding = self._holding, None
        if holding:
            await call_page("weebill.lock.release", self._name)
            await holding.aclose()


def local_store(name: str) -> BrowserStore:
    return BrowserStore(name)
