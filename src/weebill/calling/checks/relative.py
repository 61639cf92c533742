"""A change by an amount must not be written as the new value: "lower it by 10" is not "to 10"."""

from __future__ import annotations

from weebill.calling.checks import numbers
from weebill.calling.checks.case import Objection, StepCase
from weebill.calling.checks.derivation import spare_amounts, worked_out
from weebill.calling.checks.listings import lists_in
from weebill.calling.checks.questions import quoted
from weebill.calling.checks.sources import Texts, leaves
from weebill.calling.request.prompts import worked
from weebill.calling.view import Dictated, data_of
from weebill.calling.words import terms
from weebill.core.jsonable import as_json
from weebill.core.messages import Call, exchanges
from weebill.tools.definition import Tool

_FINAL, _MORE, _LESS = _ROLES = ("final", "more", "less")
_SIGNS = {_MORE: "+", _LESS: "-"}
_LIKELY, _SURE, _SUREST = 0.5, 0.85, 0.95
_NEARLY = 0.25  # in log odds
_MOST_PRESENT = 16


def _question(message: str, amount: float) -> str:
    return f"{quoted(message)}\nAmount: {amount:.10g}"


_PREFIX = worked(
    f"Say what the amount is: {_FINAL} if it is the new value itself, {_MORE} if it is added to "
    f"the old value, {_LESS} if it is taken off the old value.",
    [
        (_question(message, amount), role)
        for message, amount, role in (
            ("Porta l'affitto a novanta euro.", 90, _FINAL),
            ("Make course 4 ten minutes longer.", 10, _MORE),
            ("Cut the discount to 12%.", 12, _FINAL),
            ("Zwei Bälle sind kaputt, trag das ein.", 2, _LESS),
            ("Sube la cuota 5 euros.", 5, _MORE),
            ("Bill Ana 35 for the court.", 35, _FINAL),
            ("Enlève 15 % du loyer.", 15, _LESS),
            ("Erhöhe die Miete auf 700.", 700, _FINAL),
        )
    ],
)


async def check(case: StepCase, call: Call) -> Objection | None:
    if case.link.capabilities.taught:  # It has learnt that such a call is not wanted.
        return await _of_a_stray_sum(case, call)
    if not case.calibration.judges:
        return None
    for name, value in call.arguments.items():
        if not numbers.is_plain(value) or await case.is_a_key(name, surely=True):
            continue
        if objection := await _of_a_number(case, call, name, value):
            return objection
        if await _changes_nothing(case, call, name, value):
            return Objection("confirm", f"{name} is {value:.10g} already.")
    return None


async def _of_a_number(case: StepCase, call: Call, name: str, value: float) -> Objection | None:
    amount, written = await _amount_for(case, call, name, value)
    if amount is None or not await case.effects.replaces(case.tools[call.name]):
        return None
    sign, is_sure = await _sign(case, amount)
    if not sign or sign == written:
        return None
    if not is_sure or _names_the_last_value(case, call, name):
        return Objection("confirm", f"{amount:.10g} may be the change in {name}.")
    reason = f"{amount:.10g} is the change in {name}. Work from the present value."
    if not (present := _present_numbers(case, call, name)):
        reads = await case.reads_among(case.view.tools)
        may_find = any(_is_related(call, read) for read in reads) or (reads and not case.made)
        return Objection("look_up" if may_find else "confirm", reason, (name,))
    sums = (f"{n} {sign} {amount:.15g}{unit}" for n in present for unit in ("", "%"))
    reason += f" Write it as the present value {sign} {amount:.10g}."
    return Objection("reconsider", reason, (name,), dictated=Dictated(name, tuple(sums)))


async def _of_a_stray_sum(case: StepCase, call: Call) -> Objection | None:
    """It also adds the user's amount to whatever it has found: 35 g of food to the 730 g left."""
    for name, value in call.arguments.items():
        is_given = not numbers.is_plain(value) or numbers.among(value, case.sources.all.numbers)
        if (
            is_given
            or await case.is_a_key(name, surely=True)
            or not (how := await worked_out(case, value))
        ):
            continue
        start = how.start
        fields = [key for each in case.sources.records for key, v in each.items() if v == start]
        for made, result in case.made:
            if numbers.among(start, Texts([result.content]).numbers):
                fields += [made.name, result.content * isinstance(data_of(result), str)]
        own = set(terms(f"{call.name} {name}"))
        if fields and not own & set(terms(" ".join(fields))):
            return Objection("confirm", f"{start:.10g} may not be the present {name}.")
    return None


async def _changes_nothing(case: StepCase, call: Call, name: str, value: float) -> bool:
    """A model that cannot work the new number out writes the present one back."""
    if len(call.arguments) < 2 or numbers.among(value, case.sources.stated.numbers):
        return False
    is_present = f"{value:.15g}" in _present_numbers(case, call, name)
    return is_present and await case.effects.replaces(case.tools[call.name])


def _names_the_last_value(case: StepCase, call: Call, name: str) -> bool:
    """As a correction does: "not 15 but 50" is no order for 50 more."""
    earlier = (c for c, _ in exchanges(case.view.past) if c.name == call.name)
    others = [n for n in case.sources.request.numbers if n != call.arguments[name]]
    return any(numbers.among(each.arguments.get(name, ""), others) for each in earlier)


async def _amount_for(
    case: StepCase, call: Call, name: str, value: float
) -> tuple[float | None, str]:
    """The user's amount that the value stands for, and its sign if it was added or taken off."""
    given = case.sources.request.numbers
    if numbers.among(value, given):
        return abs(value), ""
    if how := await worked_out(case, value):
        return (how.step if how.is_a_shift else None), how.sign
    spare = spare_amounts(case, {key: each for key, each in call.arguments.items() if key != name})
    if len(spare) == 1:
        return spare[0], ""
    is_spelled = not (spare or numbers.among(value, case.sources.found.numbers))
    return (abs(value) if is_spelled else None), ""


async def _sign(case: StepCase, amount: float) -> tuple[str | None, bool]:
    """With whether it is sure. Either question alone takes some new values for changes."""
    judge, view, calibration, written = case.judge, case.view, case.calibration, f"{amount:.10g}"
    odds = await judge.apart("relative", _PREFIX, _question(view.request, amount), _ROLES)
    if max(odds[_MORE], odds[_LESS]) <= _LIKELY and odds[_FINAL] > 1 - _SURE:
        return None, False
    lead, sure = await judge.changes_by(view, written) - calibration.relative, _SURE
    if lead <= 0:
        lead, sure = max(lead, calibration.ends_as - await judge.ends_as(view, written)), _SUREST
    sign = _SIGNS[max(_SIGNS, key=odds.__getitem__)] if lead > -_NEARLY else None
    return sign, lead > 0 and max(odds[_MORE], odds[_LESS]) > sure


def _is_related(write: Call, read: Tool, result: str = "") -> bool:
    """A write with no subject is tied to its present number only by the application's names."""
    own = set(terms(" ".join([write.name, *write.arguments])))
    told = f"{read.name} {read.description} {result}"
    return len(write.arguments) > 1 or bool(own & set(terms(told)))


def _present_numbers(case: StepCase, call: Call, name: str) -> tuple[str, ...]:
    """Those that this turn has found about the thing that the call changes."""
    subject = list(leaves([each for key, each in call.arguments.items() if key != name]))
    found: list[float] = []
    for made, result in case.made:
        about = Texts([as_json(made.arguments), result.content])
        tool = case.tools.get(made.name)
        is_related = tool and not subject and _is_related(call, tool, result.content)
        if result.ok and (is_related or any(map(about.quotes, subject))):
            rows = (Texts([as_json(row)]) for rows in lists_in(data_of(result)) for row in rows)
            own = [n for row in rows if any(map(row.quotes, subject)) for n in row.numbers]
            found += own or Texts([result.content]).numbers
    known = (each for each in found if numbers.among(each, case.sources.found.numbers))
    known = (each for each in known if not numbers.among(each, filter(numbers.is_plain, subject)))
    return tuple(dict.fromkeys(f"{each:.15g}" for each in known))[-_MOST_PRESENT:]
