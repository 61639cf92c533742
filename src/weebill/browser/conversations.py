"""The page's conversations, by id."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
from collections.abc import AsyncIterator

from weebill.agent import Agent, session_key
from weebill.browser import tabs
from weebill.browser.chat_history import Shown
from weebill.browser.store import local_store
from weebill.core.jsonable import Json
from weebill.core.messages import Message
from weebill.core.runnable import Runnable
from weebill.core.store import Store

_OWNERS = local_store("weebill-owners")


class Conversations:
    """`which` holds a conversation's `id`, its `site`, and whether to `persist` it."""

    def __init__(self) -> None:
        self._open: dict[tuple[Runnable, str, bool], Shown] = {}
        self._writing: set[Shown] = set()
        self._loading = asyncio.Lock()  # a session takes one call at a time

    @contextlib.asynccontextmanager
    async def use(self, runnable: Runnable, which: Json) -> AsyncIterator[Shown]:
        """The conversation, once its last turn has ended, and with what other tabs have added."""
        async with tabs.held(which):
            shown = await self._latest(runnable, which)
            self._writing.add(shown)
            try:
                yield shown
            finally:
                self._writing.discard(shown)

    async def history(self, runnable: Runnable, which: Json) -> list[Message]:
        """With the user's own words, where the model was given others."""
        async with self.use(runnable, which) as shown:
            history = shown.session.history if shown.session else []
            turns, _ = await shown.turns()
        typed = {id(turn.messages[0]): turn.record.question for turn in turns if turn.messages}
        return [
            dataclasses.replace(each, content=typed.get(id(each), each.content)) for each in history
        ]

    async def turns(self, runnable: Runnable, which: Json, since: str | None) -> Json:
        """What the chat draws. This does not wait for a turn that is running."""
        running = await tabs.is_held(which)
        turns, whole = await (await self._latest(runnable, which)).turns(since)
        running = running or await tabs.is_held(which)
        drawn = [turn.to_dict(running=running and turn is turns[-1]) for turn in turns]
        return {"turns": drawn, "whole": whole}

    async def forget(self, runnable: Runnable, which: Json) -> None:
        """This reads nothing, so it also clears a conversation that is damaged."""
        async with tabs.held(which):
            self._open.pop((runnable, which["id"], which["persist"]), None)
            if which["persist"]:
                sessions, records = await _stores_of(which)
                # The records first: without them the session is still shown as it is.
                await Shown(records, None).delete()
                await sessions.delete(session_key(which["id"]))
        await tabs.announce(which)

    async def _latest(self, runnable: Runnable, which: Json) -> Shown:
        key = (runnable, which["id"], which["persist"])
        async with self._loading:
            if key not in self._open:
                sessions, records = (
                    await _stores_of(which) if which["persist"] else (None, ForTheVisit())
                )
                session = None
                if isinstance(runnable, Agent):
                    session = runnable.session(id=which["id"], store=sessions)
                self._open[key] = Shown(records, session)
            shown = self._open[key]
            if shown.session and which["persist"] and shown not in self._writing:
                await shown.session.load()
        return shown


async def _stores_of(which: Json) -> tuple[Store, Store]:
    """Where a conversation's session is kept, and where its records are.

    Format version 1 kept all of an origin's sessions in one store. Each id in that store belongs to
    the first site that opens it, and other sites have stores of their own.
    """
    id, site = which["id"], which["site"]
    owner = await _OWNERS.get(id)
    if owner is None:
        owner = site if await _OWNERS.swap(id, None, site) else await _OWNERS.get(id)
    sessions = "weebill-sessions" if owner == site else f"weebill-sessions {site}"
    return local_store(sessions), local_store(f"weebill-shown {site} {id}")


class ForTheVisit:
    def __init__(self) -> None:
        self._entries: dict[str, str] = {}

    async def get(self, key: str) -> str | None:
        return self._entries.get(key)

    async def set(self, key: str, value: str) -> None:
        self._entries[key] = value

    async def delete(self, key: str) -> None:
        self._entries.pop(key, None)

    async def keys(self) -> list[str]:
        return list(self._entries)
