"""All that surrounds a strategy: policy, compaction, escalation, and the ways a turn can end."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
from typing import TYPE_CHECKING, Any

from weebill.agent.compaction import compact
from weebill.agent.conversation import Conversation
from weebill.agent.loop import follow, react
from weebill.agent.notes import one_line
from weebill.agent.turn import Turn
from weebill.calling.request.link import Stalled
from weebill.calling.view import Decision
from weebill.core.errors import ModelError, OutputError, UsageError
from weebill.core.messages import Message, Resume, Retry, exchanges, user_message
from weebill.core.run import Outcome, Run
from weebill.core.runnable import Runnable
from weebill.tools.approval import Denied, Paused
from weebill.tools.policy import SCOPE, refuse_goal, scoped

if TYPE_CHECKING:
    from weebill.agent.agent import Agent

_STUCK = ("gave_up", "repeated", "max_steps", "timeout")
_STOPPED = "(Cancelled.)"


async def respond(agent: Agent, input: Any, run: Run, conversation: Conversation) -> Outcome:
    """Answer a message, or go on with the last one. All that happens joins the conversation."""
    history, again = conversation.history, isinstance(input, Retry | Resume)
    start = conversation.ledger.turn_start if again else len(history)
    if start is None:
        raise UsageError("There is no earlier message to go on from.")
    request = history[start] if again else user_message(input)
    allowed = conversation.allowed if SCOPE.get().allowed is None else None
    with scoped(agent.policy, agent.approve, allowed=allowed):
        if refusal := await refuse_goal(request.content, run):
            return refusal
        if not again:
            conversation.begin_turn(request)
            start = len(history) - 1
        try:
            if not again:
                await conversation.ledger.store()
            caller = await agent._connect(run)
            chars = agent.max_tool_result_chars
            await compact(conversation, start, caller, agent.compaction, chars)
        except asyncio.CancelledError:
            history += [] if again else [Message("assistant", _STOPPED)]
            raise
        anew = conversation.answering_anew if isinstance(input, Retry) else contextlib.nullcontext
        with conversation.undoable(start), anew():
            return await _take(Turn(agent, run, caller, conversation, start), conversation)


async def _take(turn: Turn, conversation: Conversation) -> Outcome:
    try:
        if standing := conversation.progress.get("denial"):
            answer = turn.accept(standing, "denied")
        else:
            answer = await (_escalating(turn) if turn.agent.escalate_to else _attempt(turn))
    except Denied as denial:
        # In our words: a small model that is told of a refusal tends to report success.
        told = f"{_worded(denial, turn)} {_changes(turn, denial)}"
        answer = turn.accept(told.rstrip(), "denied")
        if denial.inside:  # part of that call may have run, so a retry cannot make it again
            conversation.progress["denial"] = answer.text
    except Paused as pause:
        conversation.pending = pause.request
        turn.notice("paused", pause.request.to_dict())
        waiting = turn._phrase("waiting", name=pause.request.name)
        turn.accept(f"{pause.request.problem} {waiting}".lstrip())
        return Outcome(stop_reason="paused")
    except asyncio.CancelledError:
        if not conversation.open_calls():
            conversation.history.append(Message("assistant", f"{turn.run.text} {_STOPPED}".strip()))
        raise
    said = Message(
        "assistant", answer.text, provider_data=answer.provider_data, proposed=answer.proposed
    )
    conversation.history.append(said)
    if turn._output and not answer.typed and answer.stop_reason != "denied":
        raise OutputError(f"The run ended without its typed output. {answer.text}")
    return Outcome(None, answer.output, answer.stop_reason, answer.confidence)


def _worded(denial: Denied, turn: Turn) -> str:
    if denial.name is None:
        return str(denial)
    reason = denial.reason or turn._phrase("not_approved")
    return turn._phrase("denied", name=denial.name, reason=reason)


def _changes(turn: Turn, denial: Denied) -> str:
    """What this turn has changed, through its sub-agents too."""
    writes = {tool.name for tool in turn.tools if not tool.reads}
    done = []
    for call, result in exchanges(turn._conversation.history[turn._start :]):
        if call.id != denial.inside:
            done += [(write.name, write.result) for write in result.writes if write.ok]
        done += [(call.name, result.content)] if result.ok and call.name in writes else []
    told = ", ".join(f"{name} ({one_line(text, 80)})" for name, text in done)
    return turn._phrase("before", actions=told) if done else ""


async def _attempt(turn: Turn) -> Decision:
    await turn._catch_up()
    try:
        answer = await follow(turn.agent.strategy or react, turn)
    except Stalled:
        return await turn._abandon("timeout")
    if answer.stop_reason == "done" and turn.owed:
        turn.notice("limit", {"reason": "gave_up", "required": turn.owed})
        return dataclasses.replace(answer, stop_reason="gave_up")
    return answer


async def _escalating(turn: Turn) -> Decision:
    """The small model only drafts, so that its giving up is no part of the answer."""
    try:
        with turn.drafting():
            answer = await _attempt(turn)
    except OutputError:
        if not await _escalate(turn, "gave_up"):
            raise
    else:
        if answer.stop_reason not in _STUCK or not await _escalate(turn, answer.stop_reason):
            return turn.accept(answer)
    return await _attempt(turn)


async def _escalate(turn: Turn, reason: str) -> bool:
    try:
        caller = await turn.agent._connect(turn.run, escalated=True)
    except ModelError as error:
        turn.notice("escalation_refused", {"reason": str(error)})
        return False
    model = caller.link.model
    turn.notice("escalated", {"model": model.name, "remote": model.remote, "reason": reason})
    turn._use(caller)
    turn._conversation.ledger.retried_at = len(turn._conversation.history)
    return True


class Delegated(Runnable):
    """An agent as the tool of a session. If it pauses, it leaves its conversation in `frame`."""

    def __init__(self, agent: Agent, frame: dict[str, Any]) -> None:
        self.name, self.on_event = agent.name, agent.on_event
        self._agent, self._frame = agent, frame

    async def execute(self, input: Any, run: Run) -> Outcome:
        conversation = Conversation(can_pause=True)
        if self._frame:
            # The answer itself comes down in the scope.
            conversation, input = Conversation.from_dict(self._frame), Resume(False)
            conversation.pending = None
        outcome = await respond(self._agent, input, run, conversation)
        if conversation.pending:
            conversation.require_plain_state()
            self._frame.update(conversation.to_dict())
        return outcome
