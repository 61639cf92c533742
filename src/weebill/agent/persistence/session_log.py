"""A session in a store, written so that a write costs what has changed.

The session's key holds its head: the saved JSON, with only the latest of the history. Older
messages lie in numbered parts, and a large state or turn lies apart. Those entries are written
first and count only once the head names them, so a write that stops anywhere changes nothing.
"""

from __future__ import annotations

import asyncio
import contextlib
import json
import time
import zlib
from collections.abc import AsyncIterator, Awaitable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from weebill.agent.conversation import Conversation
from weebill.agent.persistence import serialization
from weebill.agent.persistence.encryption import new_secret, seal, unseal
from weebill.agent.persistence.lease import lease_for, swap
from weebill.core.errors import FormatError, SessionConflict, UsageError
from weebill.core.jsonable import Json
from weebill.core.messages import Message
from weebill.core.result import Usage
from weebill.core.store import OwnStore, Store, parts_prefix

T = TypeVar("T")

WAIT_SECONDS = 5.0
HEAD_BYTES = 4096
"""How much of the history, of the state or of the turn the head may hold."""

_APART = ("state", "turn")


class _Part(NamedTuple):
    """How many messages and undo steps there are up to a part's end, and their checksum."""

    messages: int = 0
    undo: int = 0
    checksum: int = 0


@dataclass(frozen=True)
class _Index:
    """What a head says of the session's other entries."""

    parts: int = 0
    checksum: int = 0
    apart: dict[str, tuple[int, int]] = field(default_factory=dict)
    """Which of its two places each large value is in, and its checksum."""
    secret: str | None = None


@dataclass(frozen=True)
class _Stored:
    """What the store holds."""

    head: str | None = None
    parts: Sequence[_Part] = ()
    history: Sequence[Message] = ()
    undo: Sequence[Json] = ()
    secret: str | None = None
    """What the other entries are sealed with, if they are."""
    apart: dict[str, tuple[int, str]] = field(default_factory=dict)
    """Which of its two places each large value is in, and its JSON."""
    takes_back: bool = False
    """It lacks messages that the store held before it."""

    @property
    def end(self) -> _Part:
        return self.parts[-1] if self.parts else _Part()


class SessionLog:
    """It is written only if the store still holds what was last read or written."""

    def __init__(self, store: Store, id: str, namespace: str | None) -> None:
        if not isinstance(store, Store):
            raise UsageError(
                f"store needs async get, set, delete and keys, unlike {store!r:.80}. "
                'Give local_memory("name"), or weebill.storage.MemoryStore(path) for a file.'
            )
        self.store = store
        self.opened = False
        self._what = f"Session {id!r}"
        self._key = serialization.session_key(id, namespace)
        self._lease = lease_for(store, self._key)
        self._stored = _Stored()
        self._attempted: _Stored | None = None
        """A write that raised, and that the store may have taken all the same."""
        self._untidy = True
        self._writing = asyncio.Lock()

    @contextlib.asynccontextmanager
    async def held(self) -> AsyncIterator[bool]:
        """Be the only writer. It yields whether another had to be waited for."""
        deadline, waited = time.monotonic() + WAIT_SECONDS, False
        self._writing = asyncio.Lock()  # each turn may be on another loop
        taking: asyncio.Future[bool] | None = None
        try:
            while not await _seen_through(taking := asyncio.ensure_future(self._lease.take())):
                if time.monotonic() > deadline:
                    raise SessionConflict(
                        f"{self._what} is in the middle of another writer's turn, so this one "
                        "did not begin. When that has ended, load() it and try again."
                    )
                waited = True
                await asyncio.sleep(0.02)
            yield waited
        finally:
            if taking and taking.done() and not taking.exception() and taking.result():
                await _seen_through(self._lease.release())

    @property
    def exists(self) -> bool:
        """Whether the store held the session when it was last read or written."""
        return self._stored.head is not None

    async def is_being_written(self) -> bool:
        return await self._lease.is_taken()

    async def read(self) -> tuple[Conversation, Usage] | None:
        """Parts that are known are not read again."""
        head, known = await self.store.get(self._key), self._stored
        while head is not None and (found := await self._read(head, known)) is None:
            latest = await self.store.get(self._key)  # a writer may have replaced them meanwhile
            if latest == head and not known.parts:
                raise FormatError(f"{self._what} is damaged: a part of it is missing or changed.")
            head, known = latest, _Stored()
        self._stored, session = (_Stored(), None) if head is None or found is None else found
        self.opened, self._attempted, self._untidy = True, None, True
        return session

    async def check(self) -> None:
        head = await self.store.get(self._key)
        if self._attempted and head == self._attempted.head:
            self._stored = self._attempted
        self._attempted = None
        if head != self._stored.head:
            raise self.conflict()

    async def write(self, conversation: Conversation, usage: Usage, *, intent: bool) -> None:
        await _seen_through(self._write(conversation, usage, intent))

    async def delete(self) -> None:
        """This needs no lease: a turn in progress elsewhere ends at its next write."""
        await self.store.delete(self._key)
        self._stored, self._attempted, self.opened = _Stored(), None, True
        if not isinstance(self.store, OwnStore):
            await self._tidy()
            if await self._lease.take():  # the entry of a process that died
                await self._lease.release()

    def conflict(self) -> SessionConflict:
        return SessionConflict(
            f"{self._what} was changed by another writer, and theirs stands. "
            "load() takes their version; fork(id=...) keeps this one under another id."
        )

    async def _read(
        self, head: str, known: _Stored
    ) -> tuple[_Stored, tuple[Conversation, Usage]] | None:
        """None if the other entries are not those that this head names."""
        with serialization.reading(self._what):
            data = serialization.parse(head, self._what)
            index = _Index(**data.get("stored", {}))
            numbers = range(len(known.parts), index.parts)
            places = {name: (at, checksum) for name, (at, checksum) in index.apart.items()}
        texts, checksum, apart = [], known.end.checksum, {}
        for number in numbers:
            if (text := await self._entry(number, index.secret)) is None:
                return None
            texts.append((text, checksum := _checksum(text, checksum)))
        if (len(known.parts) + len(texts), checksum) != (index.parts, index.checksum):
            return None
        for name, (at, wanted) in places.items():
            text = await self._entry(f"{name}{at}", index.secret)
            if text is None or _checksum(text) != wanted:
                return None
            apart[name] = at, text
        parts = list(known.parts)
        history, undo = [*known.history[: known.end.messages]], [*known.undo[: known.end.undo]]
        with serialization.reading(self._what):
            for text, checksum in texts:
                part = json.loads(text)
                history += map(Message.from_dict, part["history"])
                undo += part["undo"]
                parts.append(_Part(len(history), len(undo), checksum))
            data |= {name: json.loads(text) for name, (_, text) in apart.items()}
            data |= {"history": history + data["history"], "undo": undo + data["undo"]}
            conversation, usage = serialization.session_of(data)
        history, undo = list(conversation.history), list(conversation.undo)
        return _Stored(head, parts, history, undo, index.secret, apart), (conversation, usage)

    async def _entry(self, part: int | str, secret: str | None) -> str | None:
        text = await self.store.get(self._place(part))
        with serialization.reading(self._what):
            return unseal(text, secret) if text and secret else text

    async def _write(self, conversation: Conversation, usage: Usage, intent: bool) -> None:
        async with self._writing:
            if self._attempted:
                await self.check()
            new, entries = self._laid_out(conversation, usage)
            if entries or new.head != self._stored.head:
                await self._commit(new, entries)
            if self._untidy:
                await self._tidy()
            if isinstance(self.store, OwnStore):
                if new.takes_back:
                    await self.store._erase_traces()
                if intent:
                    await self.store._secure(self._key)

    async def _commit(self, new: _Stored, entries: dict[str, str]) -> None:
        old = self._stored
        assert new.head
        if not await self._lease.is_kept():
            raise self.conflict()
        if entries:
            await self.check()  # or they might replace another writer's
        untidy, self._untidy = self._untidy, True
        for key, text in entries.items():
            await self.store.set(key, seal(text, new.secret) if new.secret else text)
        self._attempted = new
        if not await swap(self.store, self._key, old.head, new.head):
            if await self.store.get(self._key) is None:  # it was deleted, and so are these
                for key in entries:
                    await self.store.delete(key)
            raise self.conflict()
        self._stored, self._attempted = new, None
        replaced = any(new.apart.get(name) != old.apart[name] for name in old.apart)
        self._untidy = untidy or replaced or len(new.parts) < len(old.parts)

    def _laid_out(self, conversation: Conversation, usage: Usage) -> tuple[_Stored, dict[str, str]]:
        """What the store is to hold, and the entries to be written before its head."""
        old, entries = self._stored, {}
        same = _Part(
            _shared(old.history, conversation.history), _shared(old.undo, conversation.undo)
        )
        parts = list(old.parts)
        while parts and (parts[-1].messages > same.messages or parts[-1].undo > same.undo):
            parts.pop()
        end = parts[-1] if parts else _Part()
        latest: Json = {
            "history": [message.to_dict() for message in conversation.history[end.messages :]],
            "undo": conversation.undo[end.undo :],
        }
        # The next part's place is not free while the stored head still names it.
        if len(parts) == len(old.parts) and len(text := json.dumps(latest)) > HEAD_BYTES:
            entries[self._place(len(parts))] = text
            checksum = _checksum(text, end.checksum)
            end = _Part(len(conversation.history), len(conversation.undo), checksum)
            parts.append(end)
            latest = {"history": [], "undo": []}
        head, apart = serialization.heading(usage) | conversation.summary() | latest, {}
        for name in _APART:
            if len(text := json.dumps(head[name])) > HEAD_BYTES:
                at, before = old.apart.get(name, (1, None))
                if text != before:
                    at = 1 - at
                    entries[self._place(f"{name}{at}")] = text
                apart[name] = at, text
                del head[name]
        secret = old.secret
        if entries and not (secret or old.parts or old.apart or isinstance(self.store, OwnStore)):
            secret = new_secret()
        places = {name: (at, _checksum(text)) for name, (at, text) in apart.items()}
        head["stored"] = vars(_Index(len(parts), end.checksum, places, secret))
        history, undo = list(conversation.history), list(conversation.undo)
        takes_back = same.messages < len(old.history)
        return _Stored(json.dumps(head), parts, history, undo, secret, apart, takes_back), entries

    async def _tidy(self) -> None:
        """Delete what the head does not name: what was rewound, or left by a write that stopped."""
        first = beyond = len(self._stored.parts)
        while await self.store.get(self._place(beyond)) is not None:
            beyond += 1
        # From the last, so that if this stops, the rest can still be found.
        for number in reversed(range(first, beyond)):
            await self.store.delete(self._place(number))
        for name in _APART:
            for at in {0, 1} - {self._stored.apart.get(name, (None,))[0]}:
                if await self.store.get(key := self._place(f"{name}{at}")) is not None:
                    await self.store.delete(key)
        self._untidy = False

    def _place(self, part: int | str) -> str:
        return f"{parts_prefix(self._key)}{part}"


async def _seen_through(work: Awaitable[T]) -> T:
    """It is finished even if the run is cancelled, so that we know what the store holds."""
    task = asyncio.ensure_future(work)
    try:
        await asyncio.wait([task])
    finally:
        result = await task
    return result


def _shared(old: Sequence[Any], new: Sequence[Any]) -> int:
    """How many items the two begin with alike."""
    if new[: len(old)] == old:  # nearly always, and quick, since they are the same objects
        return len(old)
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (a, b) in pairs if a is not b and a != b), min(len(old), len(new)))


def _checksum(text: str, before: int = 0) -> int:
    return zlib.crc32(text.encode(errors="replace"), before)
