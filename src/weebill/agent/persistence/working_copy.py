"""A session's conversation in memory, and when it is read from its store or written to it."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import AsyncIterator, Iterable
from typing import Any

from weebill.agent.conversation import Conversation
from weebill.agent.persistence.session_log import SessionLog
from weebill.core.errors import UsageError, WeebillError
from weebill.core.messages import Message
from weebill.core.result import Usage


class WorkingCopy:
    """Without a `log` it is the only copy, and a turn stores nothing."""

    def __init__(
        self, id: str, history: list[Message], state: dict[str, Any], log: SessionLog | None
    ) -> None:
        self._id, self.initial_state, self.log = id, state, log
        self.conversation, self.usage = self._blank(history), Usage()
        self._replaces_saved = False
        """It was reset before it was read, so what the store holds is not wanted."""

    def require_log(self) -> SessionLog:
        if self.log is None:
            raise UsageError("This session has no store. Use agent.session(id=..., store=...).")
        return self.log

    def require_loaded(self) -> None:
        if self.log and not (self.log.opened or self._replaces_saved):
            raise UsageError("This session has not been read from its store. Call load() first.")

    def reset(self) -> None:
        self.conversation, self.usage = self._blank([]), Usage()
        self._replaces_saved = bool(self.log and not self.log.opened)

    async def load(self) -> None:
        """It does not wait for another writer, and shows that writer's turn so far."""
        self._replaces_saved, log = False, self.require_log()
        await self._read(log)
        if self._was_interrupted and not await log.is_being_written():
            await self._read(log)  # its writer may have finished meanwhile
            self._recover()

    @contextlib.asynccontextmanager
    async def writing(self) -> AsyncIterator[bool]:
        """Hold the stored session. It yields whether it was first read after another's turn."""
        if (log := self.log) is None:
            yield False
            return
        unseen = not log.opened
        async with log.held() as waited:
            await (log.check() if log.opened else self._read(log))
            self._recover()
            yield waited and unseen

    async def save(self, intent: bool = False) -> None:
        if self.log:
            await self.log.write(self.conversation, self.usage, intent=intent)

    async def save_turn(self, tools_run: Iterable[str]) -> None:
        """If the store fails, its error names the tools that ran."""
        if self.log is None:
            return
        try:
            await self.save()
        except Exception as error:
            ran = ", ".join(dict.fromkeys(tools_run))
            told = f"Session {self._id!r} is not saved to its end" + (
                f", though {ran} ran in this turn." if ran else ", and no call ran in this turn."
            )
            if isinstance(error, WeebillError):
                error.args = (f"{error} {told}",)
            else:
                error.add_note(told)
            raise
        self.conversation.require_plain_state()

    def _blank(self, history: list[Message]) -> Conversation:
        return Conversation(history, copy.deepcopy(self.initial_state), can_pause=True)

    async def _read(self, log: SessionLog) -> None:
        first, was_stored, found = not log.opened, log.exists, await log.read()
        if found and not self._replaces_saved:
            set_early = self.conversation.changes_from(self.initial_state) if first else {}
            self.conversation, self.usage = found
            self.conversation.state.update(set_early)
        elif was_stored and not found:  # it was deleted, and must not come back
            self.conversation, self.usage = self._blank([]), Usage()

    @property
    def _was_interrupted(self) -> bool:
        return bool(self.conversation.open_calls()) and not self.conversation.pending

    def _recover(self) -> None:
        """Say what became of the calls that were open when their process died."""
        if self._was_interrupted:
            self.conversation.close_calls()
