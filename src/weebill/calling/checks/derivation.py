"""The user's figures: which are left over, and what arithmetic makes of them."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Sequence

from weebill.calling.checks import numbers
from weebill.calling.checks.case import StepCase
from weebill.calling.checks.sources import CODE, Texts, leaves
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import Call

_MOST_OPERANDS = 16
_MARKED = re.compile(rf"({numbers.FIGURE.pattern})\s?([%％]?)")


def spare_amounts(case: StepCase, arguments: Json) -> list[float]:
    """The numbers of the request that these arguments do not hold."""
    taken = Texts(map(as_json, arguments.values())).numbers
    return [each for each in case.sources.request.numbers if not numbers.among(each, taken)]


async def worked_out(case: StepCase, value: float) -> str | None:
    """Its `derivation`, also from an amount in words, which the summary has in digits."""
    sources, sums_up = case.sources, case.profile.check_intent and not case.link.capabilities.taught
    in_words = sums_up and sources.found.numbers and not sources.request.numbers
    if not (in_words and await case.may_have_a_write()):
        return derivation(case, value)
    return derivation(case, value, Texts([(await case.judge.read(case.view)).summary]).numbers)


def derivation(case: StepCase, value: float, spelled: Sequence[float] = ()) -> str | None:
    """How the value follows from one that was found and one that the user gave, if it does."""
    sources = case.sources
    given = [*sources.request.numbers, *spelled][:_MOST_OPERANDS]
    found = sources.found.numbers[-4 * _MOST_OPERANDS :]
    worked = itertools.chain(
        numbers.changed(found, given),
        *(numbers.changed([one], [other]) for one, other in itertools.permutations(given, 2)),
    )
    return next((how for each, how in worked if numbers.among(value, [each])), None)


def as_a_percentage(case: StepCase, value: float, how: str) -> float | None:
    """What "500 - 10" would have come to, where the user wrote the 10 only as 10%."""
    (start, sign, step), request, found = how.split(), case.view.request, case.sources.found
    if sign not in "+-" or step.endswith("%"):
        return None
    marks = [
        mark for figure, mark in _MARKED.findall(request) if float(step) in numbers.readings(figure)
    ]
    points = (
        n for figure, mark in _MARKED.findall(found.text) if mark for n in numbers.readings(figure)
    )
    if not (marks and all(marks)) or float(start) in points:
        return None
    worked = numbers.changed(found.numbers[-4 * _MOST_OPERANDS :], [float(step)])
    if any(each.endswith("%") and numbers.among(value, [result]) for result, each in worked):
        return None
    share = round(float(start) * (1 + float(sign + step) / 100), 2)
    return math.copysign(share, value) if share % 1 else int(math.copysign(share, value))


def has_spare_figure(case: StepCase, calls: list[Call]) -> bool:
    """Whether the request has a figure or a code that neither these calls nor the turn's took."""
    taken = [call.arguments for call in (*calls, *(call for call, _ in case.made))]
    used = Texts(str(value) for arguments in taken for value in leaves(arguments))
    parts = [*used.numbers, *numbers.digit_runs(used.text)]
    known = [*parts, *numbers.converted(used.numbers), *(part - 12 for part in parts)]
    worked = (n for n in used.numbers if not numbers.among(n, case.sources.all.numbers))
    known += numbers.numbers(" ".join(filter(None, (derivation(case, n) for n in worked))))
    request = case.view.request
    return any(not used.quotes(code) for code in CODE.findall(request)) or not all(
        any(numbers.among(number, known) for number in numbers.readings(figure))
        for figure in numbers.figures(request)
    )


def garbles_a_code(summary: str, request: str) -> bool:
    """Whether it lacks one of the request's codes, and has a figure that may be taken for it."""
    kept = Texts([summary])
    lost = [code for code in CODE.findall(request) if not kept.quotes(code.strip("-_"))]
    return bool(lost) and not numbers.digit_runs(summary) <= set(numbers.numbers(request))
