"""Everything that a conversation carries from one turn to the next."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import itertools
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from weebill.agent.notes import Notes
from weebill.agent.progress import TurnProgress
from weebill.core.codecs import Codecs
from weebill.core.errors import UsageError
from weebill.core.jsonable import Json, jsonable
from weebill.core.messages import Call, Message
from weebill.rows.results import LongResults
from weebill.tools.approval import Allowance, ApprovalRequest
from weebill.tools.ledger import Ledger
from weebill.tools.memo import Memo
from weebill.tools.result_messages import completed, lost, not_run

_CODECS = Codecs()


@dataclass(eq=False)
class Conversation:
    history: list[Message] = field(default_factory=list)
    state: dict[str, Any] = field(default_factory=dict)
    notes: Notes = field(default_factory=Notes)
    undo: list[Json] = field(default_factory=list)
    """For each turn that changed the state, how to change it back."""
    progress: TurnProgress = field(default_factory=TurnProgress)
    pending: ApprovalRequest | None = None
    can_pause: bool = False
    memo: Memo = field(default_factory=Memo)
    long_results: LongResults = field(default_factory=LongResults)
    allowed: set[Allowance] = field(default_factory=set)
    ledger: Ledger = field(init=False)
    _undo_so_far: Callable[[], Json | None] | None = None

    def __post_init__(self) -> None:
        self.ledger = Ledger(self.history)

    def begin_turn(self, request: Message) -> None:
        self.close_calls()
        self.progress = TurnProgress()
        self.ledger.new_turn()
        self.history.append(request)

    def open_calls(self) -> list[Call]:
        """The calls of the last decision that have no result."""
        answered = set()
        for message in reversed(self.history):
            if message.role != "tool":
                return [call for call in message.calls if call.id not in answered]
            answered.add(message.call_id)
        return []

    def closing_results(self) -> list[Message]:
        """What is known of each open call, if it is to go no further."""
        why = "it was not approved." if self.pending else "the turn was interrupted."
        results = []
        for call in self.open_calls():
            known = self.ledger.of(call.id)
            unfinished = lost(call) if known.started else not_run(call, why)
            results.append(known.result or completed(unfinished, known))
        return results

    def close_calls(self) -> None:
        """Give each open call a result, as providers refuse a history without."""
        self.history += self.closing_results()
        self.pending = None
        self.ledger.underway.clear()
        self.progress.frames = {}

    @contextlib.contextmanager
    def undoable(self, at: int) -> Iterator[None]:
        """Note how the state changes during the turn that starts at index `at`."""
        before, keys = _written(self.state), set(self.state)

        def undo_so_far() -> Json | None:
            after = _written(self.state)
            restore = {
                key: _CODECS.decode(json.loads(text))
                for key, text in before.items()
                if after.get(key) != text
            }
            remove = [key for key in list(self.state) if key not in keys]
            change: Json | None = None
            if restore or remove:
                with contextlib.suppress(UsageError):  # a key that is an object
                    change = _CODECS.encode({"at": at, "restore": restore, "remove": remove})
            return change

        self._undo_so_far = undo_so_far
        try:
            yield
        finally:
            self._undo_so_far = None
            self.undo += filter(None, [undo_so_far()])

    @contextlib.contextmanager
    def answering_anew(self) -> Iterator[None]:
        """Take the last answer away. It comes back if this fails before any call is made.

        Calls that were denied or never began are opened again. A small model that was shown their
        refusal instead would tend to report success.
        """
        self.close_calls()
        old: list[Message] = []
        while self.history[-1].role == "assistant":
            old.insert(0, self.history.pop())
        results = itertools.takewhile(lambda each: each.role == "tool", reversed(self.history))
        reason_given = any(each.outcome == "not_run" and each.user_said for each in results)
        if not (reason_given or self.progress.denial):
            while self.history[-1].outcome == "not_run":
                old.insert(0, self.history.pop())
        kept = self.ledger.retried_at = len(self.history)
        try:
            yield
        except BaseException:
            if old and not any(each.calls or each.role == "tool" for each in self.history[kept:]):
                self.history[kept:] = old
            raise

    def changes_from(self, state: dict[str, Any]) -> dict[str, Any]:
        """The entries of its state that are new or different."""
        old, new = _written(state), _written(self.state)
        return {key: self.state[key] for key in new if new[key] != old.get(key)}

    def rewind(self, at: int) -> None:
        del self.history[at:]
        while self.undo and self.undo[-1]["at"] >= at:
            change = _CODECS.decode(self.undo.pop())
            self.state.update(change["restore"])
            for key in change["remove"]:
                self.state.pop(key, None)
        self.notes = self.notes.before(at)
        self.progress, self.pending = TurnProgress(), None
        self.ledger.new_turn()

    def fork(self) -> Conversation:
        """A copy in which no yes can be spent: neither on a pending call nor on a proposed one."""
        history = [
            dataclasses.replace(each, proposed=()) if each.proposed else each
            for each in self.history
        ]
        state, undo = copy.deepcopy((self.state, self.undo))
        fork = Conversation(history, state, self.notes, undo, pending=self.pending, can_pause=True)
        fork.ledger.read(self.ledger.to_dict())
        fork.close_calls()
        return fork

    def require_plain_state(self) -> None:
        try:
            _CODECS.encode(self.state)
        except UsageError as error:
            written = _written(self.state)
            others = (f"state[{key!r}]" for key in self.state if key not in written)
            raise UsageError(
                f"The session's state cannot be saved: {next(others, 'it')} is not "
                f"plain data ({error}). Pass such objects as deps=."
            ) from None

    def summary(self) -> Json:
        """All but the lists that grow with the conversation, and the state that is not data."""
        turn = {
            "progress": self.progress.to_dict(),
            "pending": jsonable(self.pending),
            "ledger": self.ledger.to_dict(),
            "undo": self._undo_so_far and self._undo_so_far(),
        }
        return {
            "state": _plain(self.state),
            "notes": self.notes.to_dict(),
            "allowed": sorted(self.allowed),
            "turn": turn,
        }

    def to_dict(self) -> Json:
        history = [message.to_dict() for message in self.history]
        return self.summary() | {"undo": self.undo, "history": history}

    @classmethod
    def from_dict(cls, data: Json) -> Conversation:
        turn = data["turn"]
        conversation = cls(
            [Message.from_dict(message) for message in data["history"]],
            dict(_CODECS.decode(data["state"])),
            Notes(**data["notes"]),
            [dict(change) for change in (*data["undo"], turn["undo"]) if change is not None],
            TurnProgress(**turn["progress"]),
            ApprovalRequest(**turn["pending"]) if turn["pending"] else None,
            can_pause=True,
            allowed={Allowance(*each) for each in data["allowed"]},
        )
        conversation.ledger.read(turn["ledger"])
        return conversation


def _written(state: dict[str, Any]) -> dict[str, str]:
    written = {}
    for key, value in list(state.items()):
        with contextlib.suppress(UsageError):
            _CODECS.encode(key)
            written[key] = json.dumps(_CODECS.encode(value))
    return written


def _plain(state: dict[str, Any]) -> Any:
    """An object that a tool has put in the state must not keep its call from being stored."""
    try:
        return _CODECS.encode(dict(state))
    except UsageError:
        return _CODECS.encode({key: state[key] for key in _written(state)})
