"""A call that equals an earlier one of the turn: meant, or a model that goes round in circles."""

from __future__ import annotations

from collections.abc import Sequence

from weebill.calling.checks.case import Objection, StepCase
from weebill.calling.checks.questions import action_text
from weebill.core.messages import Call, Message

_COUNTS = tuple("123456789")
_SURE = 0.6


def _tried(case: StepCase) -> list[tuple[Call, Message]]:
    """Not the calls that were only put off, as when the one beside them was declined."""
    return [
        (c, result) for c, result in case.made if result.outcome != "not_run" or result.user_said
    ]


async def equal_before(case: StepCase, call: Call, beside: Sequence[Call]) -> int:
    """How many equal calls have been made since something else was last changed."""
    count = 0
    for earlier in reversed([*(made for made, _ in _tried(case)), *beside]):
        if (earlier.name, earlier.arguments) == (call.name, call.arguments):
            count += 1
        elif await case.writes(earlier):
            break
    return count


async def check(case: StepCase, call: Call, made: int) -> Objection | None:
    """A write runs again only if the user asked for it that often, and it has not failed."""
    failed = any(
        not result.ok and (earlier.name, earlier.arguments) == (call.name, call.arguments)
        for earlier, result in _tried(case)
    )
    if (
        not failed
        and case.profile.check_intent
        and case.calibration.judges
        and await case.writes(call)
    ):
        action = action_text(call.name, call.arguments)
        question = f"Action: {action}\nHow many separate times does the user want this? 1 to 9."
        odds = await case.judge.ask("count", case.view, question, _COUNTS)
        if sum(odds[each] for each in _COUNTS[made:]) > _SURE:
            return None
    if not (failed or await case.writes(call)):
        reason = "You have this result already. Take the next step."
        return Objection("repeated", reason)
    reason = "This very call has been made already. Do not make it again."
    return Objection("repeated", reason)
