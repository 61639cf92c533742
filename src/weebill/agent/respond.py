"""All that surrounds a strategy: policy, compaction, escalation, and the ways a turn can end."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
from dataclasses import dataclass
from typing import Any

from weebill.agent.compaction import compact
from weebill.agent.conversation import Conversation
from weebill.agent.loop import Strategy, follow, react
from weebill.agent.settings import AgentSettings, ModelSettings
from weebill.agent.turn import Turn
from weebill.calling.request.link import Stalled
from weebill.calling.view import Decision
from weebill.core.errors import ModelError, OutputError, UsageError
from weebill.core.messages import Message, Resume, Retry, exchanges, user_message
from weebill.core.run import Outcome, Run
from weebill.core.trimming import first_words
from weebill.tools.approval import Denied, Paused
from weebill.tools.policy import SCOPE, refuse_goal, scoped

_STUCK = ("gave_up", "repeated", "max_steps", "timeout")
_STOPPED = "(Cancelled.)"


async def respond(
    settings: AgentSettings,
    strategy: Strategy | None,
    input: Any,
    run: Run,
    conversation: Conversation,
) -> Outcome:
    """Answer a message, or go on with the last one. All that happens joins the conversation."""
    history, again = conversation.history, isinstance(input, Retry | Resume)
    start = conversation.ledger.turn_start if again else len(history)
    if start is None:
        raise UsageError("There is no earlier message to go on from.")
    request = history[start] if again else user_message(input)
    allowed = conversation.allowed if SCOPE.get().allowed is None else None
    with scoped(settings.policy, settings.approve, allowed=allowed):
        if refusal := await refuse_goal(request.content, run):
            return refusal
        if not again:
            conversation.begin_turn(request)
            start = len(history) - 1
        try:
            if not again:
                await conversation.ledger.store()
            caller = await settings.model.connect(run)
            chars = settings.model.max_tool_result_chars
            await compact(conversation, start, caller, settings.compaction, chars)
        except asyncio.CancelledError:
            history += [] if again else [Message("assistant", _STOPPED)]
            raise
        anew = conversation.answering_anew if isinstance(input, Retry) else contextlib.nullcontext
        with conversation.undoable(start), anew():
            turn = Turn(settings, run, caller, conversation, start)
            return await _Response(
                turn, strategy or react, settings.larger_model, conversation, start
            ).give()


@dataclass
class _Response:
    """Has the strategy take the turn, and records in the conversation how that ended."""

    turn: Turn
    strategy: Strategy
    larger_model: ModelSettings | None
    conversation: Conversation
    start: int

    async def give(self) -> Outcome:
        turn, conversation = self.turn, self.conversation
        try:
            answer = await self._answer()
        except Denied as denial:
            answer = self._denied(denial)
        except Paused as pause:
            conversation.pending = pause.request
            turn.notice("paused", pause.request.to_dict())
            waiting = turn.phrase("waiting", name=pause.request.name)
            turn.accept(f"{pause.request.problem} {waiting}".lstrip())
            return Outcome(stop_reason="paused")
        except asyncio.CancelledError:
            if not conversation.open_calls():
                text = f"{turn.run.text} {_STOPPED}".strip()
                conversation.history.append(Message("assistant", text))
            raise
        said = Message(
            "assistant", answer.text, provider_data=answer.provider_data, proposed=answer.proposed
        )
        conversation.history.append(said)
        if turn.output and not answer.typed and answer.stop_reason != "denied":
            raise OutputError(f"The run ended without its typed output. {answer.text}")
        return Outcome(None, answer.output, answer.stop_reason, answer.confidence)

    async def _answer(self) -> Decision:
        if standing := self.conversation.progress.denial:
            return self.turn.accept(standing, "denied")
        return await (self._escalating(self.larger_model) if self.larger_model else self._attempt())

    async def _attempt(self) -> Decision:
        turn = self.turn
        await turn._catch_up()
        try:
            answer = await follow(self.strategy, turn)
        except Stalled:
            return await turn.give_up("timeout")
        if answer.stop_reason == "done" and turn.owed:
            turn.notice("limit", {"reason": "gave_up", "required": turn.owed})
            return dataclasses.replace(answer, stop_reason="gave_up")
        return answer

    async def _escalating(self, larger: ModelSettings) -> Decision:
        """The small model only drafts, so that its giving up is no part of the answer."""
        try:
            with self.turn.drafting():
                answer = await self._attempt()
        except OutputError:
            if not await self._hand_to(larger, "gave_up"):
                raise
        else:
            reason = answer.stop_reason
            if reason not in _STUCK or not await self._hand_to(larger, reason):
                return self.turn.accept(answer)
        return await self._attempt()

    async def _hand_to(self, larger: ModelSettings, reason: str) -> bool:
        turn = self.turn
        try:
            caller = await larger.connect(turn.run)
        except ModelError as error:
            turn.notice("escalation_refused", {"reason": str(error)})
            return False
        model = caller.link.model
        turn.notice("escalated", {"model": model.name, "remote": model.remote, "reason": reason})
        turn._start_with(caller)
        self.conversation.ledger.retried_at = len(self.conversation.history)
        return True

    def _denied(self, denial: Denied) -> Decision:
        """In our words: a small model that is told of a refusal tends to report success."""
        turn, told = self.turn, str(denial)
        if denial.name is not None:
            reason = denial.reason or turn.phrase("not_approved")
            told = turn.phrase("denied", name=denial.name, reason=reason)
        answer = turn.accept(f"{told} {self._changes(denial)}".rstrip(), "denied")
        if denial.inside:  # part of that call may have run, so a retry cannot make it again
            self.conversation.progress.denial = answer.text
        return answer

    def _changes(self, denial: Denied) -> str:
        """What this turn has changed, through its sub-agents too."""
        writes = {tool.name for tool in self.turn.tools if not tool.reads}
        done = []
        for call, result in exchanges(self.conversation.history[self.start :]):
            if call.id != denial.inside:
                done += [(write.name, write.result) for write in result.writes if write.ok]
            done += [(call.name, result.content)] if result.ok and call.name in writes else []
        told = ", ".join(f"{name} ({first_words(text, 80)})" for name, text in done)
        return self.turn.phrase("before", actions=told) if done else ""
