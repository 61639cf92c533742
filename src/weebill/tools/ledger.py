"""What is known of one conversation's calls while they run, and where that is stored."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import logging
from collections.abc import Callable, Coroutine, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from weebill.core import bridge
from weebill.core.jsonable import Json, as_json, jsonable
from weebill.core.messages import Call, Message, Write, exchanges
from weebill.core.terminal import one_line

log = logging.getLogger("weebill")

Save = Callable[[bool], Coroutine[Any, Any, None]]
"""Stores the conversation. It is given True when a write is about to run."""


@dataclass
class Underway:
    """A call whose result is not yet in the history."""

    started: bool = False
    """It is a write, and its function may have been called."""
    result: Message | None = None
    """It has finished, and waits for a call before it."""
    writes: list[Write] = field(default_factory=list)
    """What has run inside it."""
    user_said: str | None = None
    """The arguments that an approver changed, as JSON."""
    declared: bool = False
    """Its tool has `confirm` or `read_only=False`."""


@dataclass(eq=False)
class Ledger:
    history: list[Message] = field(default_factory=list)
    underway: dict[str, Underway] = field(default_factory=dict)
    edited: dict[str, Json] = field(default_factory=dict)
    """For each call of this turn that an approver changed, the arguments that it was made with."""
    retried_at: int = 0
    """The length of the history when the turn was last retried, or handed to a larger model."""
    _save: tuple[Save, asyncio.AbstractEventLoop] | None = None

    def of(self, call_id: str) -> Underway:
        return self.underway.setdefault(call_id, Underway())

    def new_turn(self) -> None:
        self.underway, self.edited, self.retried_at = {}, {}, 0

    @property
    def turn_start(self) -> int | None:
        """The index of the user's latest message."""
        backwards = range(len(self.history) - 1, -1, -1)
        return next((at for at in backwards if self.history[at].role == "user"), None)

    @contextlib.contextmanager
    def saved_by(self, save: Save | None) -> Iterator[None]:
        self._save = (save, asyncio.get_running_loop()) if save else None
        try:
            yield
        finally:
            self._save = None

    async def store(self, *, intent: bool = False) -> None:
        """Store the conversation now, if it has a store."""
        # An async tool that blocks on a run holds up the store's loop. The tool's own intent is
        # stored, and what that run did follows with the tool's result.
        if self._save and bridge.can_reach(loop := self._save[1]):
            await bridge.on_loop(loop, self._save[0](intent))

    async def store_results(self) -> None:
        """A failure is left to the next write or the end of the turn, which store it all again."""
        try:
            await self.store()
        except Exception:
            log.debug("A result could not be stored yet", exc_info=True)

    def revise(self, call: Call, edited: Call) -> None:
        """The history is to show the call that runs."""
        asked = self.edited.setdefault(call.id, call.arguments)
        changed = {k: v for k, v in edited.arguments.items() if k not in asked or asked[k] != v}
        removed = dict.fromkeys(k for k in asked if k not in edited.arguments)
        self.of(call.id).user_said = as_json(changed | removed)
        for at in reversed(range(len(self.history))):
            message = self.history[at]
            if call in message.calls:
                calls = tuple(edited if each == call else each for each in message.calls)
                self.history[at] = dataclasses.replace(message, calls=calls)
                return

    def spent(self, call: Call, *, repeatable: bool, inside: bool) -> Write | None:
        """The same write earlier in this turn, if the model may not know what became of it.

        That is one whose outcome is unknown, one that a sub-agent made before it failed, and
        one from before the turn was retried, if a sub-agent made it or is to make it now
        (`inside`), or an approver edited it.
        """
        start = self.turn_start or 0
        recent = {message.call_id for message in self.history[max(start, self.retried_at) :]}
        for made, result in exchanges(self.history[start:]):
            retried, own = result.call_id not in recent, []
            if result.outcome == "unknown":
                own = [Write(made.name, made.arguments)]
            elif retried and not result.outcome and (inside or made.id in self.edited):
                told = result.content.removeprefix("" if result.ok else "Error: ")
                own = [Write(made.name, made.arguments, result.ok, told)]
            for write in (*own, *(result.writes if retried or not result.ok else ())):
                same = (write.name, write.arguments) == (call.name, call.arguments)
                forbids = not repeatable or (retried and write.ok is None)
                if same and forbids and (retried or write.ok is not False):
                    return write
        return None

    def to_dict(self) -> Json:
        underway = {id: jsonable(vars(each)) for id, each in self.underway.items()}
        return {"underway": underway, "edited": self.edited, "retried_at": self.retried_at}

    def read(self, data: Json) -> None:
        """The reverse of `to_dict`."""
        self.edited, self.retried_at = dict(data["edited"]), int(data["retried_at"])
        self.underway = {
            id: Underway(
                each["started"],
                each["result"] and Message.from_dict(each["result"]),
                [Write(**write) for write in each["writes"]],
                each["user_said"],
                each.get("declared", False),
            )
            for id, each in dict(data["underway"]).items()
        }


def account(writes: Sequence[Write]) -> str:
    """What ran inside a call that did not end well, for the model that made it."""

    def told(write: Write) -> str:
        how = {True: "done", False: "failed", None: "outcome unknown"}[write.ok]
        result = f": {one_line(write.result, 160)}" if write.result else ""
        return f"{write.name} {one_line(as_json(write.arguments), 160)} ({how}{result})"

    return f" Before that it ran {', '.join(map(told, writes))}." if writes else ""
