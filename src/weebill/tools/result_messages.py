"""The messages that answer calls, also those that did not run or whose end nobody saw."""

from __future__ import annotations

import dataclasses

from weebill.core.errors import ToolError
from weebill.core.messages import Call, Message, Write
from weebill.tools.ledger import Underway, account
from weebill.tools.results import ToolOutput


class Unanswered(ToolError):
    """A call was sent, and its answer was lost."""


def result_message(call: Call, text: str, *, ok: bool) -> Message:
    return Message("tool", text, call_id=call.id, name=call.name, ok=ok)


def not_run(call: Call, why: str) -> Message:
    return dataclasses.replace(result_message(call, f"Not run: {why}", ok=False), outcome="not_run")


def declined(call: Call, reason: str) -> Message:
    """The approver said no, and why."""
    message = not_run(call, f"the user did not approve it, and said: {reason}")
    return dataclasses.replace(message, user_said=reason)


def interrupted(name: str, how: str, reads: bool) -> str:
    return f"{name} {how}" + ("." if reads else "; outcome unknown. Do not retry it.")


def lost(call: Call) -> Message:
    """It may have run, and its result is nowhere."""
    text = f"Error: {interrupted(call.name, 'was interrupted', reads=False)}"
    return dataclasses.replace(result_message(call, text, ok=False), outcome="unknown")


def recalled(write: Write) -> ToolOutput:
    """The result of a write that is not made a second time."""
    if write.ok is None:
        return ToolOutput(interrupted(write.name, "was interrupted before", reads=False), ok=False)
    told = f"{write.result}\n(It gave this earlier in the turn, and was not run again.)"
    return ToolOutput(told, ok=write.ok)


def completed(result: Message, known: Underway) -> Message:
    """With what ran inside the call, and what an approver changed."""
    text, outcome, said = result.content, result.outcome, result.user_said
    if known.writes and outcome == "not_run":  # a sub-agent that had begun
        text, outcome = f"Error: {result.name} was stopped.", None
    if not result.ok:
        text += account(known.writes)
    if known.user_said and outcome != "not_run":
        said = known.user_said
        text += f"\n(The user changed the arguments: {said})"
    return dataclasses.replace(
        result,
        content=text,
        outcome=outcome,
        user_said=said,
        writes=tuple(known.writes),
        declared=known.declared and outcome != "not_run",
    )
