"""Whether the user wants a write now. The proposal is one signal, and never enough."""

from __future__ import annotations

from typing import Any

from weebill.calling.checks import condition, numbers
from weebill.calling.checks.calibration import score
from weebill.calling.checks.case import Case, Objection
from weebill.calling.checks.judge import MOST_LISTED, action_text
from weebill.calling.checks.provenance import has_spare_figure
from weebill.calling.checks.schema import check_call
from weebill.calling.checks.sources import leaves
from weebill.calling.parameters import parameters
from weebill.calling.words import words
from weebill.core.jsonable import as_json
from weebill.core.messages import Call
from weebill.core.trimming import trim
from weebill.models.contract import ProposedCall

_CLEAR_YES = 1.0  # in log odds, above the model's own threshold
_SPARE_FIGURE = 1.5
_RELUCTANCE = 1.5
_AGREEMENT = 0.7
_NOTE_CHARS = 160
_NOT_ASKED = "The user has not asked for this."
_UNTESTED = Objection("confirm", "The order has a condition.")


async def may_be_an_order(case: Case) -> bool:
    return (await case.judge.read(case.view)).order >= case.calibration.idle


async def is_an_order(case: Case) -> bool:
    return (await case.judge.read(case.view)).order > case.calibration.order


async def is_conditional(case: Case, calls: list[Call]) -> bool:
    # A figure that no call has taken is often a condition's limit.
    hint = _SPARE_FIGURE * has_spare_figure(case, calls)
    return await case.judge.conditional(case.view) + hint > case.calibration.conditional


async def check(case: Case, call: Call, *, reluctant: bool = False) -> Objection | None:
    """`reluctant` says that the model first wanted to make no call, which counts against it."""
    calibration, reading = case.calibration, await case.judge.read(case.view)
    if not await may_be_an_order(case):
        return Objection("refuse", _NOT_ASKED, score=reading.order)
    action = _as_asked(case, call)
    if await is_conditional(case, [call]):
        doubt = await condition.check(case, call) if case.profile.check_conditions else _UNTESTED
        if doubt:
            return doubt
        action += "\nThe condition is met."
    wanted = await case.judge.wanted(case.view, action)
    both = score(reading.order, wanted)
    if both < calibration.refuse:
        return Objection("refuse", _NOT_ASKED, score=both)
    # A weak no says little by itself. Which tool the model would take instead says more.
    named = await _tool_wanted(case, call) if wanted < calibration.yes else ""
    if named and named != call.name:
        return Objection("reconsider", f"The user may want {named}, not {call.name}.", score=both)
    both += -_RELUCTANCE if reluctant else _AGREEMENT * bool(named)
    if both < calibration.accept:
        return Objection("confirm", "It is not clear that the user wants this.", score=both)
    return None


async def _tool_wanted(case: Case, call: Call) -> str:
    made = {each.name for each, _ in case.made} - {call.name}
    tools = [tool for tool in case.view.tools if tool.name not in made]
    if len(tools) > MOST_LISTED:
        return ""
    rivals = [tool for tool in tools if await case.effects.writes(tool)]
    return await case.judge.action_wanted(case.view, rivals) if len(rivals) > 1 else ""


async def consented(case: Case) -> tuple[Call, ...]:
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


def _as_asked(case: Case, call: Call) -> str:
    """Without the values that were looked up or worked out, to which the model would say no."""
    chosen = {each.name for each in parameters(case.tools[call.name]) if each.choices}

    def can_be_told(name: str, value: Any) -> bool:
        given = (isinstance(e, bool) or case.sources.user.quotes(e) for e in leaves(value))
        return name in chosen or all(given)

    shown = {name: value for name, value in call.arguments.items() if can_be_told(name, value)}
    note = trim(" ".join(case.tools[call.name].description.split()), _NOTE_CHARS)
    return action_text(call.name, shown, note, partial=len(shown) < len(call.arguments))
