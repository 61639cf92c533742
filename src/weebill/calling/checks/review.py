"""The one place where a valid call passes every check, whoever proposed it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from weebill.calling.checks import (
    completion,
    intent,
    provenance,
    relative,
    repeats,
    selection,
)
from weebill.calling.checks.case import Leaning, Objection, StepCase
from weebill.calling.checks.derivation import has_spare_figure
from weebill.calling.checks.numbers import is_plain
from weebill.calling.checks.questions import MOST_LISTED, action_text
from weebill.calling.queries import QueryTool
from weebill.calling.request.choice import log_odds
from weebill.core.messages import Call

LACKS, DOUBTS = ("look_up", "missing"), ("reconsider", "confirm")
_LENIENCE = 1.0  # in log odds: a needless look-up does less harm than a guess


@dataclass(frozen=True)
class Reviewed:
    call: Call
    objection: Objection | None = None
    meant_again: bool = False


def calls_with(reviewed: Sequence[Reviewed], *remedies: str | None) -> list[Call]:
    """The calls that have one of these remedies. None stands for no objection."""
    return [e.call for e in reviewed if (e.objection.remedy if e.objection else None) in remedies]


async def review(case: StepCase, calls: Sequence[Call], leaning: Leaning) -> list[Reviewed]:
    reviewed: list[Reviewed] = []
    for call in calls:
        beside = [each.call for each in reviewed if not each.objection]
        reviewed.append(await _review(case, call, calls, beside, leaning))
    return reviewed


async def _review(
    case: StepCase,
    call: Call,
    calls: Sequence[Call],
    beside: Sequence[Call],
    leaning: Leaning,
) -> Reviewed:
    profile, tool, doubt, equal = case.profile, case.tools[call.name], None, 0
    by_the_author = case.view.must_call or tool.proactive
    if profile.check_intent and not by_the_author and (no := await _plain_refusal(case, call)):
        return Reviewed(call, no)
    # A query that lost a filter for want of a source would give the total of other rows.
    if profile.ground_arguments and not isinstance(tool, QueryTool):
        call, doubt = await provenance.trace(case, call, calls)
    if profile.check_completion and not tool.repeatable:
        equal = await repeats.equal_before(case, call, beside)
        if equal and (objection := await repeats.check(case, call, equal)):
            return Reviewed(call, objection)
    if by_the_author:
        return Reviewed(call, doubt, bool(equal))
    if not await case.writes(call):
        unsure = leaning.to_call is not None and log_odds(leaning.to_call) < case.calibration.sure
        if (
            profile.check_relevance
            and ((unsure and call.arguments) or doubt)
            and not (case.made or beside)
        ):
            doubt = await _relevance(case, call) or doubt
        return Reviewed(call, doubt)
    if profile.check_intent:
        doubt = await _judged(
            case, call, doubt, leaning, [each.name for each in calls if each.id != call.id]
        )
    return Reviewed(call, doubt, bool(equal))


async def names_an_amount(case: StepCase, call: Call, objection: Objection) -> bool:
    """Whether the values that it objects to are numbers, and no ids."""
    amounts = [
        is_plain(call.arguments.get(name)) and not await case.is_a_key(name)
        for name in objection.names
    ]
    return bool(amounts) and all(amounts)


async def _judged(
    case: StepCase, write: Call, doubt: Objection | None, leaning: Leaning, beside: Sequence[str]
) -> Objection | None:
    """`doubt` is what provenance has found, and `beside` the tools of the step's other calls."""
    if doubt is None or await _may_be_a_wrong_sum(case, write, doubt):
        change = await relative.check(case, write)
        # A number without a source is not put to the user.
        doubt = doubt if doubt and change and change.remedy == "confirm" else change or doubt
        doubt = doubt or await selection.check(case, write, alone=write.name not in beside)
    if doubt and doubt.remedy in LACKS:
        return await intent.check_tool(case, write) or doubt
    objection = await intent.check(case, write, leaning, beside)
    doubt = doubt or await completion.check_detour(case, write)
    # A call that is known to be wrong is mended before the user is asked. The wrong record's facts
    # say nothing of a condition either.
    mendable = doubt and doubt.remedy == "reconsider"
    is_of_another = doubt and not doubt.names and objection and objection.sentence
    is_on_its_values = is_of_another or (objection and objection.remedy == "confirm")
    return doubt if mendable and is_on_its_values else objection or doubt


async def _may_be_a_wrong_sum(case: StepCase, write: Call, doubt: Objection) -> bool:
    has_an_amount = doubt.remedy == "missing" and has_spare_figure(case, [write])
    is_lacking = doubt.remedy == "look_up" or has_an_amount
    return is_lacking and await names_an_amount(case, write, doubt)


async def _plain_refusal(case: StepCase, call: Call) -> Objection | None:
    """Then nothing is looked up for the call, and nobody is asked for its values."""
    if not await case.writes(call) or await intent.may_be_an_order(case):
        return None
    return await intent.check(case, call)


async def _relevance(case: StepCase, call: Call) -> Objection | None:
    if not case.calibration.judges:
        return None
    if await completion.orders_a_write(case):
        return None  # it may be a step towards a write, which has checks of its own
    if case.asks_freely:
        few = len(case.tools) <= MOST_LISTED
        reads = await case.reads_among(case.view.tools) if few else (case.tools[call.name],)
        fits = await case.judge.helps(case.view, reads) > case.calibration.helps - _LENIENCE
    else:
        shown = action_text(call.name, {}, case.tools[call.name].description)
        question = f"Function: {shown}\nDoes this function help to answer the message?"
        fits = await case.judge.yes("relevance", case.view, question) > case.calibration.yes
    return None if fits else Objection("unfit", f"{call.name} does not fit the request.")
