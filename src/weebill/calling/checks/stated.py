"""Only the model can tell a translation, a spelled number or a date from a guess."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from weebill.calling.checks import numbers
from weebill.calling.checks.case import Objection, StepCase
from weebill.calling.checks.questions import MOST_LISTED
from weebill.calling.checks.sources import Texts
from weebill.calling.parameters import Parameter
from weebill.core.jsonable import as_text

MOMENT = re.compile(r"\d{4}-\d\d-(?P<day>\d\d)|(?P<hour>\d\d?):\d\d")
STRICTNESS = 0.5  # in log odds, for a write
_LENIENCE = 2.0  # a look-up with a wrong value does no harm
_MOST_QUESTIONS = 4


def missing(names: tuple[str, ...]) -> Objection:
    listed = ", ".join(names)
    return Objection("missing", f"The user has not given {listed}. Find it, or ask for it.", names)


@dataclass
class Stated:
    """Asks about the values of one call."""

    case: StepCase
    writes: bool
    questions: int = 0

    async def check(self, parameter: Parameter, value: Any) -> Objection | None:
        case = self.case
        if not case.profile.check_intent:
            return None
        if parameter.required and parameter.choices and not case.calibration.judges:
            return None  # a write is put to the user with its choice
        summary = Texts([(await case.judge.read(case.view)).summary])
        is_a_word = parameter.choices and isinstance(value, str) and not re.search(r"\d", value)
        if summary.quotes(value) or (is_a_word and summary.share(value) == 1):
            return None  # the summary is in English and in digits, and was made before any call
        harmless = parameter.required and not self.writes and case.calibration.judges
        if harmless and await self._serves_an_order():
            return None
        self.questions += 1
        if self.questions > _MOST_QUESTIONS:
            return Objection("confirm", "Many values have no source.") if self.writes else None
        if isinstance(value, str) and (moment := MOMENT.match(value)):
            score = await case.judge.names_a(case.view, "day" if moment["day"] else "time of day")
        else:
            score = await case.judge.stated(case.view, parameter.name, value)
        lenience = _LENIENCE if harmless else -STRICTNESS * self.writes
        spelled = numbers.is_plain(value) and not numbers.among(value, case.sources.all.numbers)
        spelled = spelled and value not in numbers.digit_runs(case.view.request)  # as in "A-527"
        if spelled and score + lenience <= case.calibration.stated:
            score, lenience = await case.judge.spells(case.view, value), max(lenience, 0)
        if score + lenience > case.calibration.stated or await self._is_the_choice(
            parameter, value
        ):
            return None
        return missing((parameter.name,))

    async def _is_the_choice(self, parameter: Parameter, value: Any) -> bool:
        """Asked about one choice, a model often says no to what it picks out of all of them."""
        choices = [as_text(each) for each in parameter.choices]
        if not (self.case.asks_freely and 1 < len(choices) <= MOST_LISTED):
            return False
        picked = await self.case.judge.which(self.case.view, parameter.name, choices)
        return picked == as_text(value)

    async def _serves_an_order(self) -> bool:
        """Then a look-up only explores, and the write has checks of its own."""
        case = self.case
        return (
            await case.may_have_a_write()
            and (await case.judge.read(case.view)).order > case.calibration.order
        )
