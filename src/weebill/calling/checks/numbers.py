"""The numbers that a text writes in digits, in any country's way, and arithmetic on them."""

from __future__ import annotations

import difflib
import math
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import cast

FIGURE = re.compile(r"\d+(?:[.,'’\u00a0\u202f]\d+| \d{3}(?!\d))*")
_FREE_FIGURE = re.compile(rf"(?<![A-Za-z\d])(?<![A-Za-z][-_/]){FIGURE.pattern}")  # not in "A-12"
DATE_OR_TIME = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d")  # these sort as text
_LAYOUTS = [
    re.compile(rf"(\d+|\d{{1,3}}(?:[{groups}]\d{{2,3}})*[{groups}]\d{{3}})(?:[{point}](\d+))?")
    for groups, point in ((",'’ \u00a0\u202f", "."), (".'’ \u00a0\u202f", ","))
]
_LONG, _NEARLY = 5, 0.7
_LONGEST = 40
_LARGEST = 10.0**_LONGEST
_UNITS = (60, 3600, 24, 7, 12, 100, 1e3, 1e6, 1e9)


def readings(figure: str) -> set[float]:
    """What it may mean: "1.200" is 1.2 or 1200, but "1.200,50" is only 1200.5."""
    if len(figure) > _LONGEST:
        return set()
    found = {
        float(f"{re.sub(r'[^0-9]', '', _ascii(match[1]))}.{_ascii(match[2] or '0')}")
        for layout in _LAYOUTS
        if (match := layout.fullmatch(figure))
    }
    if " " in figure:  # it may be two numbers
        return found.union(*map(readings, figure.split(" ")))
    return found or {float(digits) for digits in re.findall(r"\d+", figure)}


def _ascii(digits: str) -> str:
    return "".join(str(int(each)) if each.isdecimal() else each for each in digits)


def figures(text: str) -> list[str]:
    """Those that stand by themselves, and are not part of a code."""
    return list(dict.fromkeys(_FREE_FIGURE.findall(text)))


def times_written(figure: str, text: str) -> int:
    return FIGURE.findall(text).count(figure)


def numbers(text: str) -> list[float]:
    return list(dict.fromkeys(n for figure in figures(text) for n in sorted(readings(figure))))


def among(number: float, known: Iterable[float]) -> bool:
    """The sign is left to the model, since "minus" is a word."""
    return is_plain(number) and any(
        math.isclose(abs(number), abs(each), rel_tol=1e-9) for each in known
    )


def is_between(value: object, ends: Iterable[float]) -> bool:
    """Whether it is a whole number between two neighbours, which may be the ends of a range."""
    return isinstance(value, int) and any(low < value < high for low, high in pairwise(ends))


def digit_runs(text: str) -> set[float]:
    """The parts of dates, times and codes too."""
    return {float(each) for each in re.findall(r"\d{1,12}", text)}


def is_plain(value: object) -> bool:
    """Whether it is a number that arithmetic can be done with."""
    return type(value) in (int, float) and abs(cast(float, value)) < _LARGEST


def places(number: float) -> int:
    return len(f"{number:f}".rstrip("0").partition(".")[2])


def converted(known: Iterable[float]) -> Iterator[float]:
    """The same amounts in the next unit up or down."""
    return (each for n in known for unit in _UNITS for each in (n * unit, n / unit))


def _digits(figure: str) -> str:
    return re.sub(r"\D", "", figure).strip("0")


def nearly_copied(number: float, text: str) -> float | None:
    """The one long figure of the text that a model has garbled: 1737.8 for "1.375,80"."""
    if not is_plain(number) or number <= 0:
        return None
    long = {_digits(each): each for each in figures(text) if len(_digits(each)) >= _LONG}
    near = difflib.get_close_matches(_digits(f"{number:f}"), long, 2, _NEARLY)
    meanings = {n for each in near for n in readings(long[each])}
    return meanings.pop() if len(meanings) == 1 else None


def with_its_point(number: float, text: str) -> float | None:
    """The one figure of the text that has just these digits: a model writes 499 for "4.99"."""
    if not is_plain(number):
        return None
    alike = [each for each in figures(text) if _digits(each) == _digits(repr(number))]
    meanings = {n for each in alike if not each.isdecimal() for n in readings(each)}
    return math.copysign(meanings.pop(), number) if len(meanings) == 1 else None
