"""A change by an amount must not be written as the new value: "lower it by 10" is not "to 10"."""

from __future__ import annotations

from weebill.calling.checks import numbers
from weebill.calling.checks.case import Case, Objection, Remedy
from weebill.calling.parameters import names_a_key
from weebill.core.messages import Call

_CLEARLY = 0.5  # in log odds


async def check(case: Case, call: Call) -> Objection | None:
    # A taught model has learnt that such a call is not wanted.
    if not case.calibration.judges or case.link.capabilities.taught:
        return None
    said = case.sources.request.numbers
    for name, value in call.arguments.items():
        copied = numbers.is_plain(value) and numbers.among(value, said) and not names_a_key(name)
        if copied and await case.effects.replaces(case.tools[call.name]):
            amount = f"{abs(value):.10g}"
            if await case.judge.changes_by(case.view, amount) > _CLEARLY:
                reason = f"{amount} is the change, not the new {name}. Work from the present value."
                remedy: Remedy = "reconsider" if await case.has_looked() else "look_up"
                return Objection(remedy, reason, (name,))
    return None
