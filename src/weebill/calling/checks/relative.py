"""A change by an amount must not be written as the new value: "lower it by 10" is not "to 10"."""

from __future__ import annotations

from weebill.calling.checks import numbers
from weebill.calling.checks.case import Objection, StepCase
from weebill.calling.checks.judge import quoted
from weebill.calling.checks.provenance import PRESENT_NUMBER, worked_out
from weebill.calling.checks.sources import Texts, leaves
from weebill.calling.parameters import names_a_key
from weebill.calling.request.prompts import worked
from weebill.calling.view import Sums
from weebill.core.jsonable import as_json
from weebill.core.messages import Call

_FINAL, _MORE, _LESS = _ROLES = ("final", "more", "less")
_SIGNS = {_MORE: "+", _LESS: "-"}
_SURE = 0.9
_CLEARLY = 0.5  # in log odds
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
    # A taught model has learnt that such a call is not wanted.
    if not case.calibration.judges or case.link.capabilities.taught:
        return None
    for name, value in call.arguments.items():
        if names_a_key(name) or not numbers.is_plain(value):
            continue
        amount, written = await _amount_for(case, call, name, value)
        if amount is None or not await case.effects.replaces(case.tools[call.name]):
            continue
        if (sign := await _sign(case, amount)) and sign != written:
            reason = f"{amount:.10g} is the change in {name}. Work from the present value."
            if not (present := _present_numbers(case, call, name)):
                return Objection("look_up", reason, (name,), plan=PRESENT_NUMBER)
            sums = Sums(name, present, sign, f"{amount:.15g}")
            return Objection("reconsider", reason, (name,), plan=f"The present {name}", sums=sums)
    return None


async def _amount_for(
    case: StepCase, call: Call, name: str, value: float
) -> tuple[float | None, str]:
    """The user's amount that the value stands for, and its sign if it was added or taken off."""
    given = case.sources.request.numbers
    if numbers.among(value, given):
        return abs(value), ""
    if how := await worked_out(case, value):
        _, sign, step = how.split()
        return (float(step.rstrip("%")) if sign in _SIGNS.values() else None), sign
    taken = Texts([as_json(each) for key, each in call.arguments.items() if key != name]).numbers
    spare = [each for each in given if not numbers.among(each, taken)]
    if len(spare) == 1:
        return spare[0], ""
    is_spelled = not (spare or numbers.among(value, case.sources.found.numbers))
    return (abs(value) if is_spelled else None), ""


async def _sign(case: StepCase, amount: float) -> str | None:
    """Only if two questions agree, since either alone takes some new values for changes."""
    judge, view, calibration, written = case.judge, case.view, case.calibration, f"{amount:.10g}"
    odds = await judge.apart("relative", _PREFIX, _question(view.request, amount), _ROLES)
    sign = next((sign for role, sign in _SIGNS.items() if odds[role] > _SURE), None)
    agreed = sign and (
        await judge.changes_by(view, written) > calibration.relative
        or await judge.ends_as(view, written) < calibration.yes - _CLEARLY
    )
    return sign if agreed else None


def _present_numbers(case: StepCase, call: Call, name: str) -> tuple[str, ...]:
    """Those that this turn has found about the thing that the call changes."""
    subject = list(leaves([each for key, each in call.arguments.items() if key != name]))
    found: list[float] = []
    for made, result in case.made:
        about = Texts([as_json(made.arguments), result.content])
        if result.ok and (not subject or any(map(about.quotes, subject))):
            found += Texts([result.content]).numbers
    known = (each for each in found if numbers.among(each, case.sources.found.numbers))
    return tuple(dict.fromkeys(f"{each:.15g}" for each in known))[-_MOST_PRESENT:]
