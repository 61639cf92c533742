"""Days. A small model cannot count them, so it says which one is meant and Python counts."""

from __future__ import annotations

import calendar as months
import datetime
import re

from weebill.calling.parameters import Parameter, parameters
from weebill.calling.request import prompts
from weebill.calling.request.grammar import any_of
from weebill.calling.view import View

YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)")
NO_DAY, ANOTHER_DAY = "No day", "Another day"

# The model's words, which are English whatever the device's locale is.
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
_NEAR = {"Yesterday": -1, "Today": 0, "Tomorrow": 1}
_MONTH_ENDS = ("End of this month", "End of next month")
_SPAN = '[1-9] [0-9]{0,2} (" day" | " week") "s"?'
DAY_GRAMMAR = (
    f"root ::= ({any_of([*_NEAR, *_MONTH_ENDS, NO_DAY, ANOTHER_DAY])}"
    f' | ("This " | "Next " | "Last ")? {any_of(_WEEKDAYS)} | {any_of(_MONTHS)} " " [1-9] [0-9]?'
    f' | "In " {_SPAN} | {_SPAN} (" ago" | " later" | " earlier")) "."'
)
_COUNTED = re.compile(r"(?:In )?(\d+) (day|week)s?(?: (\w+))?")


def _most_in_a_call(view: View) -> int:
    def is_a_day(each: Parameter) -> bool:
        return bool(each.formats & {"date", "date-time"}) or "YYYY" in each.note

    return max((sum(map(is_a_day, parameters(tool))) for tool in view.tools), default=0)


def are_taken(view: View) -> bool:
    return _most_in_a_call(view) > 0


def read(text: str) -> datetime.date | None:
    try:
        return datetime.date.fromisoformat(text[:10])
    except ValueError:
        return None


def weekday_of(day: datetime.date) -> str:
    return _WEEKDAYS[day.weekday()]


def today(view: View) -> datetime.date | None:
    """The instruction's date, or else the device's."""
    stated = prompts.stated_date(view)
    return read(stated) if stated else datetime.date.today()


def calendar(view: View) -> str:
    """The coming week, unless a check counts the days: a model is apt to copy the last of them."""
    most = _most_in_a_call(view)
    now = today(view) if most else None
    if now is None or now.year == datetime.MAXYEAR:
        return ""
    opening = "" if str(now) in view.instruction else f"Today is {weekday_of(now)}, {now}. "
    if view.days_are_checked and most == 1:
        return opening.strip()
    days = (now + datetime.timedelta(ahead) for ahead in range(1, 8))
    first, second, *rest = (f"{weekday_of(day)} {day}" for day in days)
    return f"{opening}Tomorrow is {first}, and the day after is {second}. Then: {', '.join(rest)}."


def is_a_shift(day: str) -> bool:
    """Whether it counts from a date that is on record, and not from today."""
    return day.endswith(("later", "earlier"))


def meant_by(day: str, now: datetime.date) -> list[datetime.date]:
    """What a day of `DAY_GRAMMAR` may mean, the likeliest first."""
    first, _, last = day.partition(" ")
    try:
        if day in _MONTH_ENDS:
            year, month = divmod(now.year * 12 + now.month - 1 + _MONTH_ENDS.index(day), 12)
            return [datetime.date(year, month + 1, months.monthrange(year, month + 1)[1])]
        if first in _MONTHS:
            this_year = datetime.date(now.year, _MONTHS.index(first) + 1, int(last))
            other = this_year.replace(now.year + (1 if this_year < now else -1))
            return sorted([this_year, other], key=lambda each: abs(each - now) * (1 + (each < now)))
        return [now + datetime.timedelta(ahead) for ahead in _days_ahead(day, now)]
    except (ValueError, OverflowError):
        return []


def _days_ahead(day: str, now: datetime.date) -> list[int]:
    if day in _NEAR:
        return [_NEAR[day]]
    if counted := _COUNTED.fullmatch(day):
        count, unit, way = counted.groups()
        return [
            int(count) * (7 if unit == "week" else 1) * (-1 if way in ("ago", "earlier") else 1)
        ]
    which, _, weekday = day.rpartition(" ")
    if weekday not in _WEEKDAYS:
        return []
    ahead = (_WEEKDAYS.index(weekday) - now.weekday()) % 7
    if which == "Last":
        return [ahead - 7]
    if which == "Next":  # the coming one to some, and that of next week to others
        return [ahead or 7, ahead + 7]
    return [ahead, 7 if ahead == 0 else ahead - 7]
