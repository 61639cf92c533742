"""Reads the numbers and dates in cells. A column is read in one way from top to bottom."""

from __future__ import annotations

import datetime
import math
import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeAlias

Reader: TypeAlias = Callable[[Any], Any]
"""Gives a cell as a value that can be compared, or None if it is not written that way."""

UNIT = re.compile(
    r"\s*((?<![A-Za-z])[A-Z]{0,2}\$|[€£¥₹₩₽₺₪₫₴฿円元%]|(?<![A-Za-z])[A-Z]{3}(?= [-\d])"
    r"|(?<=\d )(?:[A-Z]{3}|zł|Kč|Ft|kr\.?)$)\s*"
)
_GROUPS = "'’ "
_WIDE = re.compile("[\u00a0\u2009\u202f\u3000\uff01-\uff5e\uffe0-\uffe6]")
_ISO = re.compile(r"\d{4}-\d\d(-\d\d([T ]\d\d:\d\d.*)?)?|\d\d:\d\d(:\d\d(\.\d+)?)?", re.ASCII)
_TIME = r"(?:,? (?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d)?) ?(?P<half>[ap]m)?)?"
_DATE = re.compile(rf"(\d{{1,4}})([./-]) ?(\d\d?)\2 ?(\d{{1,4}}){_TIME}", re.ASCII)
_YEAR_FIRST = re.compile(r"(\d{4})年(\d\d?)月(\d\d?)日")
_SPELT_DATE = re.compile(
    r"(?:(?P<d>\d\d?)[ -](?P<m>[a-z]{3,9})|(?P<m2>[a-z]{3,9})\.? (?P<d2>\d\d?))"
    rf",?[ -](?P<y>\d\d|\d{{4}}){_TIME}",
    re.ASCII,
)
_MONTHS = (  # noqa: SIM905
    "january february march april may june july august september october november december"
).split()
_FIRST_SHORT_YEAR = 1950
_LONGEST = 60


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _tidy(cell: Any) -> str:
    """With plain digits and spaces. It is empty for what cannot be a number or a date."""
    if not isinstance(cell, str) or len(cell) > _LONGEST:
        return ""
    # Only forms of one width or another: 10² is not 102.
    return _WIDE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), cell).strip()


def unit_of(cell: Any) -> str | None:
    found = UNIT.search(_tidy(cell))
    return found[1] if found else None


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
        text = UNIT.sub("", _tidy(cell), 1).replace("−", "-").replace("–", "-")
        if text[:1] + text[-1:] == "()":  # as accountants write a negative amount
            text = f"-{text[1:-1]}"
        elif text[-1:] == "-" and text[-2:-1].isdigit():  # as banks do
            text = f"-{text[:-1]}"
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
        match = _DATE.fullmatch(_YEAR_FIRST.sub(r"\1/\2/\3", _tidy(cell)).lower())
        if not match or match[2] not in marks:
            return None
        parts = dict(zip(order, (match[1], match[3], match[4]), strict=True))
        # Spreadsheets write 3/4/26 and 04.03.26, whereas 1.2.10 is a version and 12-03-04 a code.
        is_padded = match[2] == "." and len(match[1] + match[3]) == 4
        if len(parts["y"]) != 4 and (order[0] == "y" or not (match[2] == "/" or is_padded)):
            return None
        return _moment(parts["y"], int(parts["m"]), int(parts["d"]), match)

    return read


def spelt_date(cell: Any) -> str | None:
    """As in 4 Mar 2026, 4-Mar-26 and March 4, 2026."""
    if not (match := _SPELT_DATE.fullmatch(_tidy(cell).lower())):
        return None
    name = match["m"] or match["m2"]
    month = next((n for n, each in enumerate(_MONTHS, 1) if each.startswith(name)), 0)
    return _moment(match["y"], month, int(match["d"] or match["d2"]), match)


def _moment(year: str, month: int, day: int, time: re.Match[str]) -> str | None:
    if len(year) not in (2, 4):
        return None
    full = int(year) if year[2:] else _FIRST_SHORT_YEAR + (int(year) - _FIRST_SHORT_YEAR) % 100
    try:
        date = datetime.date(full, month, day)
    except ValueError:
        return None
    if not time["hour"]:
        return str(date)
    hour = int(time["hour"]) % 12 + 12 * (time["half"] == "pm") if time["half"] else time["hour"]
    return f"{date}T{hour:0>2}{time['rest']}"


year_first = _date_reader("ymd", "./-")
day_first = _date_reader("dmy", "./-")
month_first = _date_reader("mdy", "/-")


def plain_number(number: Decimal) -> int | float | str:
    """For JSON, with no digit lost."""
    if number == number.to_integral_value():
        return int(number)
    return float(number) if Decimal(repr(float(number))) == number else str(number)
