"""A conversation as the visitor saw it, for a reload and for other tabs.

The session says what ran, and holds what the model saw. Beside it, each turn has a record of what
only the visitor saw: their own words, the translated answer, the trace and the error. A turn that
has no record, or whose page went away before it was finished, is drawn from the session.
"""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from weebill.agent import Session
from weebill.browser.channel import PageError
from weebill.core.events import ModelCall, RunEnd, RunStart, Text
from weebill.core.jsonable import Json, as_text, jsonable
from weebill.core.messages import Message
from weebill.core.result import Event
from weebill.core.store import OwnStore, Store
from weebill.tools import ApprovalRequest
from weebill.tools.approval import pending_in

log = logging.getLogger("weebill")

_FORMAT_VERSION = 1
_LONGEST_TEXT = 4001  # one more than the chat shows, so that it marks the cut
UNSHOWN = ("draft", "thinking", "step_end")


@dataclass
class TurnRecord:
    """What is stored of a turn, beside the session."""

    id: str
    question: str
    number: int
    """How many of the user's messages the session had before this one."""
    private: bool = True
    """Whether this message or an earlier one was written for the device, and has not left it."""
    attempt: str = ""
    events: list[Json] = field(default_factory=list)
    ending: str | None = None
    problem: Json | None = None
    version: int = _FORMAT_VERSION
    # The rest is for a workflow, which has no session.
    frame: Json | None = None
    """Where it waits for an approval."""
    wrote: bool = False
    allowed: Sequence[Sequence[str]] = ()

    def add(self, event: Event) -> None:
        if isinstance(event, Text) and self.events and self.events[-1]["type"] == "text":
            self.events[-1]["text"] += event.text
        elif event.type not in UNSHOWN:
            self.events.append(kept_of(event))


@dataclass
class ShownTurn:
    record: TurnRecord
    key: str | None
    """None if the record is not stored, but made from the session."""
    messages: Sequence[Message]
    """Its part of the session. It has none if its message was refused, or never got there."""
    pending: ApprovalRequest | None = None

    @property
    def can_retry(self) -> bool:
        """Only a session knows not to make its calls again."""
        called = any(event["type"] == "tool_call" for event in self.record.events)
        return not self.pending and bool(self.messages or not (called or self.record.wrote))

    def events(self) -> list[Json]:
        """The recorded events, and those that only the session knows of."""
        record = self.record
        seen = {(event["type"], event.get("id")) for event in record.events}
        events = list(record.events)
        for message in self.messages[1:]:
            if message.role == "tool":
                shown = record.ending is None or ("tool_call", message.call_id) in seen
                if shown and ("tool_result", message.call_id) not in seen:
                    events += _result_events(message)
            elif record.ending is None and not any(
                ("tool_call", call.id) in seen for call in message.calls
            ):
                events += self._reply_events(message)
        return events

    def to_dict(self, *, running: bool) -> Json:
        record, events = self.record, self.events()
        ending = record.ending or ("running" if running and self.key else self._logged_ending())
        if ending == "paused" and not self.pending:
            ending = "unanswered"
        asked = self.pending and self.pending.id
        return {
            "id": record.id,
            "question": record.question,
            "events": events,
            "attempt": record.attempt or None,
            "version": f"{record.attempt} {ending} {len(events)} {asked}",
            "ending": ending,
            "problem": record.problem,
            "pending": None if ending == "running" else self.pending,
            "can_retry": self.can_retry,
        }

    def _logged_ending(self) -> str:
        if self.pending:
            return "paused"
        last = self.messages[-1] if self.messages else None
        if last and last.role == "assistant" and not last.calls:
            return "done"
        return "interrupted" if self.key else "unanswered"

    def _reply_events(self, message: Message) -> Iterator[Json]:
        if message.content:
            yield {"type": "text", "text": message.content}
        answered = {each.call_id for each in self.messages}
        for call in message.calls:
            if call.id in answered or not self.pending:
                made = {"id": call.id, "name": call.name, "arguments": call.arguments}
                yield {"type": "tool_call", **_shortened(made)}


class Shown:
    """The records of one conversation, in a store of their own. A workflow has no `session`."""

    def __init__(self, store: Store, session: Session | None) -> None:
        self._store = store
        self.session = session

    @property
    def asked(self) -> int:
        """How many of the user's messages the session has."""
        return sum(each.role == "user" for each in self.session.history) if self.session else 0

    async def turns(self, since: str | None = None) -> tuple[list[ShownTurn], bool]:
        """The turns from the one named `since` or, if it has no record, all; and which it was."""
        keys = await self._keys()
        first = next((at for at, key in enumerate(keys) if _id_in(key) == since), None)
        found = await asyncio.gather(*map(self._read, keys[first:]))
        records = list(zip(keys[first:], found, strict=True))
        readable = [(key, record) for key, record in records if record]
        whole = first is None or records[0][1] is None
        if whole and first:
            return await self.turns()
        return self._merged(readable, 0 if whole else readable[0][1].number), whole

    async def last(self) -> ShownTurn | None:
        keys = await self._keys()
        turns, _ = await self.turns(_id_in(keys[-1]) if keys else None)
        return turns[-1] if turns else None

    async def has(self, id: str) -> bool:
        return id in map(_id_in, await self._keys())

    async def save(self, turn: ShownTurn) -> None:
        """A record that cannot be stored must not fail the turn, which the session still has."""
        with contextlib.suppress(PageError):
            if turn.key is None:
                keys = await self._keys()
                place = int(keys[-1].partition(":")[0]) + 1 if keys else 0
                turn.key = f"{place:08}:{turn.record.id}"
            await self._store.set(turn.key, json.dumps(vars(turn.record)))

    async def secure(self, turn: ShownTurn) -> None:
        """Raises unless a reload would find the record as it was saved."""
        if isinstance(self._store, OwnStore) and turn.key:
            await self._store._secure(turn.key)

    async def delete(self) -> None:
        await asyncio.gather(*map(self._store.delete, await self._keys()))

    async def _keys(self) -> list[str]:
        return sorted(await self._store.keys())

    async def _read(self, key: str) -> TurnRecord | None:
        try:
            record = TurnRecord(**json.loads(await self._store.get(key) or ""))
        except (ValueError, TypeError):
            log.debug("The record %s is gone or damaged, so the session is shown", key)
            return None
        return record if record.version == _FORMAT_VERSION else None

    def _merged(self, records: list[tuple[str, TurnRecord]], number: int) -> list[ShownTurn]:
        history = self.session.history if self.session else []
        starts = [at for at, message in enumerate(history) if message.role == "user"]
        logged = [history[a:b] for a, b in itertools.pairwise([*starts, len(history)])]

        def unrecorded(first: int, end: int) -> Iterator[ShownTurn]:
            for n, messages in enumerate(logged[first:end], first):
                yield ShownTurn(TurnRecord(f"logged-{n}", messages[0].content, n), None, messages)

        turns: list[ShownTurn] = []
        for at, (key, record) in enumerate(records):
            turns += unrecorded(number, record.number)
            # Of several with one number, only the last one's message can be in the session.
            superseded = at + 1 < len(records) and records[at + 1][1].number <= record.number
            own = [] if superseded or record.number >= len(logged) else logged[record.number]
            turns.append(ShownTurn(record, key, own))
            number = record.number + bool(own)
        turns += unrecorded(number, len(logged))
        if self.session and turns and turns[-1].messages:
            turns[-1].pending = self.session.pending
        elif turns and (frame := turns[-1].record.frame):
            turns[-1].pending = pending_in(frame)
        return turns


def _id_in(key: str) -> str:
    return key.partition(":")[2]


def _result_events(message: Message) -> Iterator[Json]:
    if message.outcome != "unknown":  # the chat says so of a call that has no result
        result = _shortened(message.content)
        yield {"type": "tool_result", "id": message.call_id, "ok": message.ok, "result": result}


def kept_of(event: Event) -> Json:
    """What the chat draws of an event. Prompts are left out, since each repeats the history."""
    fields = dict(vars(event))
    if isinstance(event, ModelCall):
        fields = {name: fields[name] for name in ("model", "purpose", "usage", "seconds")}
    elif isinstance(event, RunStart):
        fields = {}
    elif isinstance(event, RunEnd):
        fields = {"result": {"stop_reason": event.result.stop_reason}}
    elif "result" in fields and len(text := as_text(fields["result"])) > _LONGEST_TEXT:
        fields["result"] = text
    of_the_answer = isinstance(event, Text) or fields.get("kind") == "text_retracted"
    kept: Json = jsonable(fields) if of_the_answer else _shortened(jsonable(fields))
    return kept | {"type": event.type, "path": event.path, "time": event.time}


def _shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_shortened(each) for each in value]
    return value[:_LONGEST_TEXT] if isinstance(value, str) else value
