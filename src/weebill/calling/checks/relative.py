"""A change by an amount must not be written as the new value: "lower it by 10" is not "to 10"."""

from __future__ import annotations

from typing import Any

from weebill.calling.checks import numbers
from weebill.calling.checks.case import Case, Objection
from weebill.calling.checks.provenance import PRESENT_NUMBER
from weebill.calling.parameters import names_a_key
from weebill.core.messages import Call

_CLEARLY = 0.5  # in log odds


async def check(case: Case, call: Call) -> Objection | None:
    # A taught model has learnt that such a call is not wanted.
    if not case.calibration.judges or case.link.capabilities.taught:
        return None
    for name, value in call.arguments.items():
        if _is_copied(case, name, value) and await case.effects.replaces(case.tools[call.name]):
            amount = f"{abs(value):.10g}"
            if await _is_a_change(case, amount):
                reason = f"{amount} is the change, not the new {name}. Work from the present value."
                if not await case.has_looked():
                    return Objection("look_up", reason, (name,), plan=PRESENT_NUMBER)
                plan = f"Now change the present number by {amount}."
                return Objection("reconsider", reason, (name,), plan=plan, is_a_change=True)
    return None


async def _is_a_change(case: Case, amount: str) -> bool:
    """Either question alone misses some."""
    judge, view, calibration = case.judge, case.view, case.calibration
    if await judge.changes_by(view, amount) > calibration.relative:
        return True
    return await judge.ends_as(view, amount) < calibration.yes - _CLEARLY


def _is_copied(case: Case, name: str, value: Any) -> bool:
    """From the user, in digits or in words, and not found or worked out."""
    if names_a_key(name) or not numbers.is_plain(value):
        return False
    return numbers.among(value, case.sources.request.numbers) or not case.sources.found.numbers
