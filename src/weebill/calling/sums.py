"""One step of arithmetic. A model writes it or does it in its head, and Python works it out."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Collection, Iterator
from decimal import Decimal
from typing import NamedTuple

_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
# Each sign, with whether its step is a percentage. The likelier come first.
_FORMS = (
    *(("+", False), ("-", False), ("+", True), ("-", True)),
    *(("*", False), ("*", True), ("/", False)),
)


class Sum(NamedTuple):
    start: float
    sign: str
    step: float
    in_percent: bool = False

    def __str__(self) -> str:
        return f"{self.start:.15g} {self.sign} {self.step:.15g}{'%' * self.in_percent}"

    @property
    def is_a_shift(self) -> bool:
        return self.sign in "+-"

    @property
    def result(self) -> float:
        start, step = Decimal(str(self.start)), Decimal(str(self.step))
        if self.in_percent:
            step = step / 100 * (start if self.is_a_shift else 1)
        result = _OPERATORS[self.sign](start, step)
        return int(result) if result == int(result) else float(result)

    @property
    def to_the_cent(self) -> float:
        return round(self.result, 2)


def between(starts: Collection[float], steps: Collection[float]) -> Iterator[Sum]:
    for start, step, (sign, in_percent) in itertools.product(starts, steps, _FORMS):
        if step or sign != "/":
            yield Sum(start, sign, step, in_percent)
