"""Reads the numbers and dates in cells. A column is read in one way from top to bottom."""

from __future__ import annotations

import datetime
import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeAlias

Reader: TypeAlias = Callable[[Any], Any]
"""Gives a cell as a value that can be compared, or None if it is not written that way."""

UNIT = re.compile(r"\s*([$€£¥₹%]|(?<![A-Za-z])[A-Z]{3}(?= [-\d])|(?<=\d )[A-Z]{3}$)\s*")
_GROUPS = "'’ \u00a0\u202f"
_ISO = re.compile(r"\d{4}-\d\d(-\d\d([T ]\d\d:\d\d.*)?)?|\d\d:\d\d(:\d\d(\.\d+)?)?", re.ASCII)
_DATE = re.compile(r"(\d{1,4})([./-])(\d\d?)\2(\d{1,4})(?:,? (\d\d?)(:\d\d(?::\d\d)?))?", re.ASCII)
_LONGEST = 60


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _number_reader(group: str, point: str) -> Reader:
    marks = re.escape(group + _GROUPS)
    # A leading zero makes it a code, as in a postcode.
    layout = re.compile(
        rf"([-+]?)(0|[1-9]\d*|[1-9]\d{{0,2}}(?:[{marks}]\d{{2,3}})*[{marks}]\d{{3}}|(?=[.,]\d))"
        rf"(?:[{point}](\d+))?([eE][-+]?\d\d?)?",
        re.ASCII,
    )

    def read(cell: Any) -> Decimal | None:
        if type(cell) is int or (type(cell) is float and math.isfinite(cell)):
            return Decimal(str(cell))
        if not isinstance(cell, str) or len(cell) > _LONGEST:
            return None
        text = UNIT.sub("", cell.strip(), 1).replace("−", "-")
        if text[:1] + text[-1:] == "()":  # as accountants write a negative amount
            text = f"-{text[1:-1]}"
        if not (match := layout.fullmatch(text)):
            return None
        digits = re.sub(r"\D", "", match[2]) or "0"
        return Decimal(f"{match[1]}{digits}.{match[3] or ''}{match[4] or ''}")

    return read


with_a_point, with_a_comma = _number_reader(",", "."), _number_reader(".", ",")


def iso_date(cell: Any) -> str | None:
    if isinstance(cell, str) and _ISO.fullmatch(text := cell.strip()):
        return text.replace(" ", "T", 1)
    return None


def _date_reader(order: str, marks: str) -> Reader:
    def read(cell: Any) -> str | None:
        match = _DATE.fullmatch(cell.strip()) if isinstance(cell, str) else None
        if not match or match[2] not in marks:
            return None
        parts = dict(zip(order, (match[1], match[3], match[4]), strict=True))
        try:
            day = datetime.date(*(int(parts[each]) for each in "ymd"))
        except ValueError:
            return None
        time = f"T{match[5]:0>2}{match[6]}" if match[5] else ""
        return f"{day}{time}" if len(parts["y"]) == 4 else None

    return read


year_first = _date_reader("ymd", "./-")
day_first = _date_reader("dmy", "./-")
month_first = _date_reader("mdy", "/-")


def plain_number(number: Decimal) -> int | float | str:
    """For JSON, with no digit lost."""
    if number == number.to_integral_value():
        return int(number)
    return float(number) if Decimal(repr(float(number))) == number else str(number)
