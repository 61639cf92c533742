"""One run on a page's conversation: which turn it belongs to, and what may leave the device."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import os
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field
from typing import Any

from weebill.browser import tabs
from weebill.browser.channel import call_page
from weebill.browser.chat_history import Shown, ShownTurn, TurnRecord
from weebill.core.errors import ModelError, SessionConflict, WeebillError
from weebill.core.events import RunEnd, ToolCall, ToolResult
from weebill.core.jsonable import Json
from weebill.core.local_only import CLOUD_CONSENT
from weebill.core.messages import Approval, Resume, Retry, user_message
from weebill.core.result import Event
from weebill.core.runnable import Runnable
from weebill.tools.approval import Allowance, ApprovalRequest
from weebill.tools.policy import scoped
from weebill.tools.write_tracking import tracking_writes


def _new_id() -> str:
    return os.urandom(8).hex()


@dataclass(frozen=True)
class ChatTurn:
    """What the chat says of the turn that it runs."""

    id: str
    attempt: str
    stored: bool
    """Whether the chat has seen the turn in the store."""
    on_device: bool
    """Whether the visitor was told that the device answers."""
    answer: Json | None = None
    """The `request` on the card, and the visitor's `approval`."""


@dataclass
class Attempt:
    """`chat` is None for a run that the page's own script has started."""

    shown: Shown
    which: Json
    chat: ChatTurn | None
    ticket: int
    _turn: ShownTurn = field(init=False)
    _paused_at: Json | None = field(init=False, default=None)
    _asked_about: dict[str, bool] = field(init=False, default_factory=dict)

    @contextlib.asynccontextmanager
    async def recorded(self, input: Any) -> AsyncIterator[Any]:
        """Yields what the runnable is to be given: the input, a `Retry` or a `Resume`."""
        self._turn, input = await self._place(input)
        record = self._turn.record
        record.attempt = self.chat.attempt if self.chat else _new_id()
        record.private |= self._on_device
        self._paused_at = record.frame
        record.ending = record.problem = record.frame = None
        await self._publish()
        consent = CLOUD_CONSENT.set(self._consent if self.chat else None)
        try:
            yield input
        except Exception as error:
            record.ending, record.problem = "error", self._problem(error)
            raise
        finally:
            CLOUD_CONSENT.reset(consent)
            record.ending = record.ending or "cancelled"
            await self._publish()

    @contextlib.contextmanager
    def hosting(self, workflow: Runnable, input: Any) -> Iterator[tuple[Runnable, Any]]:
        """Yields what to run, and on what. A workflow's record does what a session would."""
        record, pending = self._turn.record, self._turn.pending
        frame: Json = {}
        answer, allowed = [], {Allowance(*each) for each in record.allowed}
        if isinstance(input, Resume) and pending:
            answer.append(pending._answered(input.approved))
            input, frame = record.question, copy.deepcopy(self._paused_at or {})

        async def save(intent: bool) -> None:
            if not intent:
                return
            before, record.wrote = record.wrote, True
            await self.shown.save(self._turn)
            try:
                await self.shown.secure(self._turn)
            except WeebillError:  # the write does not run, so the turn can be tried again
                record.wrote = before
                raise

        with scoped(answer=answer, allowed=allowed), tracking_writes(save) as heard:
            try:
                yield workflow._delegated(frame if self.can_pause else None), input
            finally:
                record.allowed = sorted(allowed)
                if record.ending == "paused":
                    record.frame = frame or None
                elif answer and not heard.writes and record.ending in (None, "error", "cancelled"):
                    record.frame = self._paused_at  # it ended before the answer was used

    @property
    def can_pause(self) -> bool:
        """A paused turn outlasts its page, and any tab can answer it."""
        return bool(self.chat and self.which["persist"])

    async def add(self, event: Event) -> None:
        self._turn.record.add(event)
        if isinstance(event, RunEnd) and len(event.path) == 1:
            self._turn.record.ending = event.result.stop_reason
        elif isinstance(event, ToolCall | ToolResult):  # the call does not begin before this ends
            await self._publish()

    async def _publish(self) -> None:
        await self.shown.save(self._turn)
        await tabs.announce(self.which)

    @property
    def _on_device(self) -> bool:
        return self.chat is None or self.chat.on_device

    async def _place(self, input: Any) -> tuple[ShownTurn, Any]:
        last, chat = await self.shown.last(), self.chat
        if last is None or not (last.record.id == chat.id if chat else isinstance(input, Retry)):
            if chat and (chat.stored or await self.shown.has(chat.id)):
                raise _moved_on()
            question = "" if isinstance(input, Retry) else user_message(input).content
            private = bool(last and last.record.private)
            record = TurnRecord(chat.id if chat else _new_id(), question, self.shown.asked, private)
            record.allowed = last.record.allowed if last else []
            return ShownTurn(record, None, ()), input
        last.record.events = last.events()
        if chat and chat.answer:
            return last, _resumed(last.pending, chat.answer)
        if chat and not last.can_retry:
            raise _moved_on()
        last.record.events.append({"type": "again"})
        return last, Retry() if last.messages else last.record.question

    async def _consent(self, model: str) -> bool:
        record = self._turn.record
        if model not in self._asked_about:
            question = {"ticket": self.ticket, "model": model}
            agreed = not record.private or await call_page("weebill.consent", question) is True
            self._asked_about[model] = agreed
            record.private = not agreed
        return self._asked_about[model]

    def _problem(self, error: Exception) -> Json:
        name = type(error).__name__
        served = any(self._asked_about.values()) or not self._on_device
        if isinstance(error, ModelError) and (served or error.status):
            return {"name": name, "message": "", "data": {"status": error.status, "cloud": True}}
        return {"name": name, "message": str(error)}


def approval_of(answer: Any, request: ApprovalRequest) -> Approval:
    """A page's answer holds only the arguments that it changes, since it would round the others."""
    if not isinstance(answer, dict):
        return Approval.of(answer)
    approval = Approval(**answer)
    edited = request.arguments | approval.arguments if approval.arguments else None
    return dataclasses.replace(approval, arguments=edited)


def _resumed(pending: ApprovalRequest | None, answer: Json) -> Resume:
    shown = answer["request"]
    if pending is None or (shown["id"], shown["preview"]) != (pending.id, pending.preview):
        raise _moved_on()
    return Resume(approval_of(answer["approval"], pending), pending.id)


def _moved_on() -> SessionConflict:
    return SessionConflict("The conversation has moved on in another tab.")
