"""Days as people say them, and the name that a model is to give each, so that Python can count."""

from __future__ import annotations

import datetime
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from weebill.calling import dates
from weebill.teaching.general.speaker import Speaker, Words

_AT_A_MONTH_END = 0.08
_MONTH_ENDS = {"this_months_end": "End of this month", "next_months_end": "End of next month"}
_NEAR = (("same_day", "Today", 8), ("tomorrow", "Tomorrow", 8), ("day_after", "In 2 days", 3))
_MOST_COUNTED = 10


class SaidDay(NamedTuple):
    said: Words
    shown: Words
    name: str | None
    """In `dates.DAY_GRAMMAR`, or None if the words give its date."""


class _Way(NamedTuple):
    frame: str
    name: str | None
    weight: float
    number: int = 0


def some_day(today: datetime.date, random: Random) -> datetime.date:
    """Mostly in the coming week, as are people's plans and an application's records."""
    if random.random() < _AT_A_MONTH_END:
        return dates.meant_by(random.choice(list(_MONTH_ENDS.values())), today)[0]
    this_week = [0, 1, 1, 2, *random.sample(range(1, 7), 3)]
    later = [7 * random.randint(1, 6), *random.sample(range(7, 90), 3)]
    return today + datetime.timedelta(random.choice([*this_week, *later]))


def in_words(day: datetime.date, speaker: Speaker, today: datetime.date | None) -> SaidDay:
    """Without `today`, it is said in full."""
    ways = [_Way("day_in_full", None, 1), *(_ways_from(today, day) if today else ())]
    (way,) = speaker.random.choices(ways, [each.weight for each in ways])
    spelled = dict(enumerate(speaker.grammar["numbers"].split(), 2))
    parts = {
        "day": str(day.day),
        "month": speaker.grammar["months"].split()[day.month - 1],
        "year": str(day.year),
        "weekday": speaker.grammar["weekdays"].split(", ")[day.weekday()],
        "iso": str(day),
        "n": speaker.random.choice([spelled.get(way.number, ""), str(way.number)]),
    }
    said = speaker.two_forms(way.frame, parts)
    speaker.days |= dict.fromkeys(said.values(), way.name)
    return SaidDay(said, speaker.two_forms("day_shown", parts), way.name)


def _ways_from(today: datetime.date, day: datetime.date) -> Iterator[_Way]:
    ahead = (day - today).days
    weeks, odd_days = divmod(ahead, 7)
    if day.year == today.year:
        yield _Way("day", None, 3)
    if 0 <= ahead < len(_NEAR):
        yield _Way(*_NEAR[ahead])
    if 0 < ahead < 7:
        yield _Way("weekday", dates.weekday_of(day), 5)
    if ahead == 7:
        yield _Way("in_a_week", "In 1 week", 12)
    elif not odd_days and 1 < weeks <= _MOST_COUNTED:
        yield _Way("in_weeks", f"In {weeks} weeks", 12, weeks)
    elif 2 < ahead <= _MOST_COUNTED:
        yield _Way("in_days", f"In {ahead} days", 1.5, ahead)
    for frame, name in _MONTH_ENDS.items():
        if ahead > 2 and dates.meant_by(name, today) == [day]:
            yield _Way(frame, name, 12)
