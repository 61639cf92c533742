"""One tab at a time changes a conversation, and tells the others."""

from __future__ import annotations

import contextlib
import os
from collections.abc import AsyncIterator

from weebill.browser.channel import call_page, stream_page
from weebill.core.jsonable import Json

_THIS_TAB = os.urandom(8).hex()


@contextlib.asynccontextmanager
async def held(which: Json) -> AsyncIterator[None]:
    """Wait until no turn of the conversation is running, and keep others from starting."""
    lock = {"name": _lock(which), "wait": True}
    async with contextlib.aclosing(stream_page("weebill.lock.hold", lock)) as holding:
        await anext(holding)
        yield


async def is_held(which: Json) -> bool:
    return bool(await call_page("weebill.lock.held", {"name": _lock(which)}))


async def until_free(which: Json) -> None:
    async with held(which):
        pass


async def announce(which: Json) -> None:
    await call_page("weebill.tabs.announce", which)


def _lock(which: Json) -> str:
    return f"weebill/turn/{which['site'] if which['persist'] else _THIS_TAB}/{which['id']}"
