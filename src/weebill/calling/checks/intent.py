"""Whether the user wants a write now. The proposal is one signal, and never enough."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from weebill.calling.checks import condition, numbers
from weebill.calling.checks.calibration import score, score_of_taught
from weebill.calling.checks.case import Leaning, Objection, StepCase
from weebill.calling.checks.derivation import has_spare_figure
from weebill.calling.checks.questions import (
    MOST_LISTED,
    NO_ACTION,
    action_text,
    ends_in_a_question,
    has_parts,
)
from weebill.calling.checks.schema import check_call
from weebill.calling.checks.sources import leaves
from weebill.calling.parameters import parameters
from weebill.calling.phrases import language_of_user
from weebill.calling.request.choice import log_odds
from weebill.calling.words import words
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import Call
from weebill.core.trimming import trim
from weebill.models.contract import ProposedCall
from weebill.tools.definition import Tool

_CLEAR_YES = 1.0  # in log odds, above the model's own threshold
_CLEAR_NO = 1.0  # below it: that the model also names the tool does not make up for this
_FAINT_IF = 1.0  # nearly a condition, in a question: "If I cancel it, is it gone?"
_SPARE_FIGURE = 2.0
_RELUCTANCE = 1.5
_AGREEMENT = 1.5
_FAINT, _FAINT_CONDITION = 1.3, 3.0
_NOTE_CHARS = 160
NOT_ASKED = "The user has not asked for this."
_ONLY_ASKS = "The user only asks. Answer, after another look-up if you need one."
_UNKNOWN = Leaning()
_UNTESTED = Objection("confirm", "The order has a condition.")


async def is_summed_up(case: StepCase) -> bool:
    """An English message that can only lead to look-ups is not."""
    if not case.profile.check_intent:
        return False
    return language_of_user(case.view) not in (None, "en") or await case.may_have_a_write()


async def may_be_an_order(case: StepCase) -> bool:
    return (await case.judge.read(case.view)).order >= case.calibration.idle


async def is_an_order(case: StepCase) -> bool:
    return (await case.judge.read(case.view)).order > case.calibration.order


async def is_conditional(case: StepCase, calls: list[Call]) -> bool:
    return await _conditional(case, calls) > 0


async def _conditional(case: StepCase, calls: list[Call]) -> float:
    # A figure that no call has taken is often a condition's limit.
    hint = _SPARE_FIGURE * has_spare_figure(case, calls)
    return await case.judge.conditional(case.view) + hint - case.calibration.conditional


async def check(
    case: StepCase, call: Call, leaning: Leaning = _UNKNOWN, beside: Sequence[str] = ()
) -> Objection | None:
    calibration, reading = case.calibration, await case.judge.read(case.view)
    reluctant = leaning.reluctant
    if not await may_be_an_order(case):
        reason = _ONLY_ASKS if reading.is_a_question else NOT_ASKED
        return Objection("refuse", reason, score=reading.order)
    action, bar = _as_asked(case, call), calibration.accept + _RELUCTANCE * reluctant
    if (conditional := await _conditional(case, [call])) > 0:
        doubt = await condition.check(case, call) if case.profile.check_conditions else _UNTESTED
        if doubt is condition.UNTESTED and await _is_faint(case, conditional):
            bar += _FAINT_CONDITION  # it may only be a reason: "It is late, so cancel it"
        elif doubt:
            asks = doubt.remedy != "look_up" and not case.link.capabilities.taught
            return (
                asks and await _instead(case, call, await tool_wanted(case, call.name))
            ) or doubt
        else:
            action += "\nThe condition is met."
    wanted = await case.judge.wanted(case.view, action)
    both = score(reading.order, wanted)
    sureness = leaning.sureness if case.link.capabilities.taught else None
    if sureness is not None:
        both = score_of_taught(reading.order, wanted, log_odds(sureness))
    if both < calibration.refuse:
        return Objection("refuse", NOT_ASKED, score=both)
    # A weak answer says little by itself. Which tool the model would take instead says more.
    is_weak = wanted < calibration.yes + _CLEAR_YES or reading.order < calibration.whole
    is_weak |= calibration.names_tools
    named = await tool_wanted(case, call.name) if is_weak and not reluctant else ""
    is_one_of_several = wanted > calibration.yes + _CLEAR_YES and (
        beside or await case.made_writes()
    )
    if is_one_of_several or (named != call.name and named in beside):
        named = ""  # it can name only one of an order's tools
    if objection := await _instead(case, call, named):
        return objection
    if reluctant and calibration.yes < wanted and both < bar and await case.made_writes():
        named = await tool_wanted(case, call.name)  # of those that have not run
    whole = calibration.order if case.view.past else calibration.whole  # corrections score less
    taken_back = has_parts(case.view.request) and reading.order <= whole
    nearly_if = -_FAINT_IF < conditional <= 0
    # Its faint no is often a mistake, above all to a correction. Beside another doubt, it counts.
    may_be_mistaken = bool(case.view.past) or not (nearly_if or await _hides_a_record(case, call))
    if (
        taken_back
        or (nearly_if and ends_in_a_question(case.view.request))
        or (sureness is None and wanted < calibration.yes - _CLEAR_NO * may_be_mistaken)
        or reading.order < calibration.order
        or named == NO_ACTION
        or both < bar - _AGREEMENT * (named == call.name)
    ):
        return Objection("confirm", "It is not clear that the user wants this.", score=both)
    return None


async def _is_faint(case: StepCase, conditional: float) -> bool:
    """Not in a question, where an if is a supposition: "If I cancel it, do I get a refund?"."""
    return conditional < _FAINT and not ends_in_a_question(case.view.request)


async def check_tool(case: StepCase, call: Call) -> Objection | None:
    """Before a value is sought for a write: whether this is the tool that is wanted at all."""
    if case.link.capabilities.taught:
        return None
    wanted = await case.judge.wanted(case.view, _as_asked(case, call))
    is_weak = wanted < case.calibration.yes + 2 * _CLEAR_YES
    named = await tool_wanted(case, call.name) if is_weak else ""
    if named == NO_ACTION and wanted < case.calibration.refuse:
        return Objection("refuse", NOT_ASKED, score=wanted)
    return await _instead(case, call, named)


async def is_unwanted(case: StepCase, call: Call, margin: float = 0) -> bool:
    return await case.judge.wanted(case.view, _as_asked(case, call)) < case.calibration.yes - margin


async def _instead(case: StepCase, call: Call, named: str) -> Objection | None:
    """Only if the model, asked about each, prefers the tool that it has named."""
    if named in ("", NO_ACTION, call.name):
        return None
    own, other = [
        await case.judge.wanted(
            case.view, action_text(name, {}, _note(case.tools[name]), partial=True)
        )
        for name in (call.name, named)
    ]
    if other <= max(own, case.calibration.yes):
        return None
    reason = f"The user may want {named}, not {call.name}."
    return Objection("reconsider", reason, tool=named)


async def tool_wanted(case: StepCase, proposed: str = "") -> str:
    """The write that the model takes the order to be for, `NO_ACTION`, or else nothing."""
    made = {each.name for each, _ in case.made} - {proposed}
    tools = [tool for tool in case.view.tools if tool.name not in made]
    if len(tools) > MOST_LISTED:
        return ""
    rivals = [tool for tool in tools if await case.effects.writes(tool)]
    return await case.judge.action_wanted(case.view, rivals) if len(rivals) > bool(proposed) else ""


async def consented(case: StepCase) -> tuple[Call, ...]:
    """The calls that the last reply asked about, if this message is a plain yes to them."""
    view = case.view
    asked = view.past[-1].proposed if view.past and len(view.turn) == 1 else ()
    # The tools may have changed since.
    checked = [check_call(ProposedCall(call.name, call.arguments), view.tools) for call in asked]
    if not asked or any(each.problem for each in checked):
        return ()
    said = case.sources.request.numbers
    known = numbers.numbers(as_json([call.arguments for call in asked]))
    if not all(numbers.among(number, known) for number in said):  # "Yes, but make it 18"
        return ()
    if has_spare_figure(case, list(asked)):  # "Yes, but A-13"
        return ()
    # The bare word is taken as a terminal takes "y", so that a yes works on the weakest model.
    agrees = words(view.request) in case.phrases.yeses() or (
        await case.judge.agrees(view) >= max(case.calibration.yes, 0) + _CLEAR_YES
    )
    return tuple(each.call for each in checked) if agrees else ()


def _note(tool: Tool) -> str:
    return trim(" ".join(tool.description.split()), _NOTE_CHARS)


async def _hides_a_record(case: StepCase, call: Call) -> bool:
    """Whether the user has not said one of its values, other than a sum or a date."""
    told = _told(case, call)
    for name, value in call.arguments.items():
        is_worked_out = numbers.is_plain(value) or numbers.DATE_OR_TIME.match(str(value))
        if name not in told and (not is_worked_out or await case.is_a_key(name)):
            return True
    return False


def _as_asked(case: StepCase, call: Call) -> str:
    shown, note = _told(case, call), _note(case.tools[call.name])
    return action_text(call.name, shown, note, partial=len(shown) < len(call.arguments))


def _told(case: StepCase, call: Call) -> Json:
    """Without the values that were looked up or worked out, to which the model would say no."""
    chosen = {each.name for each in parameters(case.tools[call.name]) if each.choices}

    def can_be_told(name: str, value: Any) -> bool:
        given = (isinstance(e, bool) or case.sources.user.quotes(e) for e in leaves(value))
        return name in chosen or all(given)

    return {name: value for name, value in call.arguments.items() if can_be_told(name, value)}
