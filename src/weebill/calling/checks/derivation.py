"""The user's figures: which are left over, and what arithmetic makes of them."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence

from weebill.calling import sums
from weebill.calling.checks import numbers
from weebill.calling.checks.case import StepCase
from weebill.calling.checks.sources import CODE, Texts, leaves
from weebill.calling.sums import Sum
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import Call

_MOST_OPERANDS = 16
_MARKED = re.compile(rf"({numbers.FIGURE.pattern})\s?([%％]?)")


def spare_amounts(case: StepCase, arguments: Json) -> list[float]:
    """The numbers of the request that these arguments do not hold."""
    taken = Texts(map(as_json, arguments.values())).numbers
    return [each for each in case.sources.request.numbers if not numbers.among(each, taken)]


async def worked_out(case: StepCase, value: float) -> Sum | None:
    """Its `derivation`, also from an amount in words, which the summary has in digits."""
    sources, sums_up = case.sources, case.profile.check_intent and not case.link.capabilities.taught
    in_words = sums_up and sources.found.numbers and not sources.request.numbers
    if not (in_words and await case.may_have_a_write()):
        return derivation(case, value)
    return derivation(case, value, Texts([(await case.judge.read(case.view)).summary]).numbers)


def derivation(case: StepCase, value: float, spelled: Sequence[float] = ()) -> Sum | None:
    """How the value follows from one that was found and one that the user gave, if it does."""
    sources = case.sources
    given = [*sources.request.numbers, *spelled][:_MOST_OPERANDS]
    found = sources.found.numbers[-4 * _MOST_OPERANDS :]
    worked = itertools.chain(
        sums.between(found, given),
        *(sums.between([one], [other]) for one, other in itertools.permutations(given, 2)),
    )
    return next((each for each in worked if numbers.among(value, [each.to_the_cent])), None)


def as_a_percentage(case: StepCase, value: float, how: Sum) -> float | None:
    """What "500 - 10" would have come to, where the user wrote the 10 only as 10%."""
    marks, found = _percent_signs(how.step, case.view.request), case.sources.found
    if not (how.is_a_shift and marks and all(marks)) or any(_percent_signs(how.start, found.text)):
        return None
    worked = (how, *sums.between(found.numbers[-4 * _MOST_OPERANDS :], [how.step]))
    if any(each.in_percent and numbers.among(value, [each.to_the_cent]) for each in worked):
        return None
    share = how._replace(in_percent=True).to_the_cent
    return -share if value < 0 else share


def _percent_signs(number: float, text: str) -> list[bool]:
    """For each time that the text has the number, whether it is a percentage there."""
    marked = _MARKED.findall(text)
    return [bool(sign) for figure, sign in marked if number in numbers.readings(figure)]


def has_spare_figure(case: StepCase, calls: list[Call]) -> bool:
    """Whether the request has a figure or a code that neither these calls nor the turn's took."""
    taken = [call.arguments for call in (*calls, *(call for call, _ in case.made))]
    used = Texts(str(value) for arguments in taken for value in leaves(arguments))
    parts = [*used.numbers, *numbers.digit_runs(used.text)]
    known = [*parts, *numbers.converted(used.numbers), *(part - 12 for part in parts)]
    worked = (n for n in used.numbers if not numbers.among(n, case.sources.all.numbers))
    for how in filter(None, (derivation(case, each) for each in worked)):
        known += [how.start, how.step]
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
