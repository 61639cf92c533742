"""A session as versioned JSON, and its place in a store."""

from __future__ import annotations

import asyncio
import json
import math
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from weebill.agent.conversation import Conversation
from weebill.core.errors import FormatError, SessionConflict, UsageError
from weebill.core.events import Usage
from weebill.core.messages import Message
from weebill.core.store import Store

FORMAT = "weebill.session"
VERSION = 1

_saving: dict[tuple[int, str], object] = {}


class Encoder:
    """Keeps the JSON of each message, so that saving does not write the old ones anew."""

    def __init__(self) -> None:
        self._written: list[tuple[Message, str]] = []

    def encode(self, conversation: Conversation, usage: Usage) -> str:
        history, written = conversation.history, self._written
        del written[len(history) :]
        while written and written[-1][0] is not history[len(written) - 1]:
            written.pop()
        written += [(each, json.dumps(each.to_dict())) for each in history[len(written) :]]
        head = {"format": FORMAT, "version": VERSION, "usage": usage.to_dict()}
        opening = json.dumps(head | conversation.to_dict())[:-1]
        return f'{opening}, "history": [{", ".join(text for _, text in written)}]}}'


def decode(saved: str | bytes | Mapping[str, Any], what: str) -> tuple[Conversation, Usage]:
    try:
        text = saved.lstrip("\ufeff") if isinstance(saved, str) else saved
        data = json.loads(json.dumps(dict(text)) if isinstance(text, Mapping) else text)
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise FormatError(f"{what} is not a saved weebill session.")
        _require_numbers({"version": data["version"]})
        if data["version"] > VERSION:
            raise FormatError(
                f"{what} has format version {data['version']}, and this weebill reads up to "
                f"{VERSION}. Upgrade weebill; the session has not been touched."
            )
        conversation = Conversation.from_dict(data)
        if not 0 <= conversation.notes.covered <= len(conversation.history):
            raise ValueError("its notes cover messages that it does not have")
        usage = Usage(**data["usage"])
        _require_numbers(vars(usage) | {"cost": usage.cost or 0})
        return conversation, usage
    except KeyError as error:
        raise FormatError(f"{what} is damaged: {error} is missing.") from None
    except (TypeError, ValueError, ArithmeticError, RecursionError) as error:
        raise FormatError(f"{what} is damaged: {error}") from None


def _require_numbers(values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        if not (isinstance(value, int | float) and math.isfinite(value)):
            raise ValueError(f"its {name} is {value!r:.40}, not a number")


def session_key(id: str, namespace: str | None = None) -> str:
    """Where a session is kept in a store. One user's id cannot reach another's session."""
    parts = [id] if namespace is None else [namespace, id]
    return ":".join(["weebill:session", *(quote(part, safe="") for part in parts)])


class Slot:
    """One key of a store. It is written only if it still holds what was last read or written."""

    def __init__(self, store: Store, id: str, namespace: str | None) -> None:
        if not isinstance(store, Store):
            raise UsageError(
                f"store needs async get, set, delete and keys, unlike {store!r:.80}. "
                'Give local_memory("name"), or weebill.storage.MemoryStore(path) for a file.'
            )
        self.store = store
        self.opened = False
        self._id = id
        self._key = session_key(id, namespace)
        self._seen: str | None = None

    async def read(self) -> tuple[Conversation, Usage] | None:
        text = await self.store.get(self._key)
        found = None if text is None else decode(text, f"Session {self._id!r}")
        self._seen, self.opened = text, True
        return found

    async def check(self) -> None:
        if await self.store.get(self._key) != self._seen:
            raise self._conflict()

    async def write(self, text: str) -> None:
        if text == self._seen:
            return
        # Seen through even if the run is cancelled, or our own write would pass for a rival's.
        writing = asyncio.ensure_future(self._write(text))
        try:
            await asyncio.wait([writing])
        finally:
            await writing

    async def _write(self, text: str) -> None:
        if swap := getattr(self.store, "swap", None):
            if not await swap(self._key, self._seen, text):
                raise self._conflict()
        else:
            await self._check_and_set(text)
        self._seen = text

    async def _check_and_set(self, text: str) -> None:
        """Without `swap`, this is as far as writers can be kept apart: within one process."""
        place = (id(self.store), self._key)
        if _saving.setdefault(place, self) is not self:
            raise self._conflict()
        try:
            await self.check()
            await self.store.set(self._key, text)
        finally:
            del _saving[place]

    def _conflict(self) -> SessionConflict:
        return SessionConflict(
            f"Session {self._id!r} was changed by another writer, and theirs stands. "
            "load() takes their version; fork(id=...) keeps this one under another id."
        )
