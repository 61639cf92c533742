"""Dates in lessons. People say "tomorrow", and a model must not learn one day's calendar."""

from __future__ import annotations

import datetime
import re
from random import Random

from weebill.calling import dates
from weebill.calling.request.prompts import ISO_DATE
from weebill.teaching.general.speaker import Speaker
from weebill.teaching.general.values import day_in_words
from weebill.teaching.general.wording_files import LANGUAGES

_BY_ITSELF = re.compile(rf"(?<![\w-]){ISO_DATE.pattern}(?![\w-])")


def some_day(today: datetime.date, random: Random) -> datetime.date:
    """Mostly in the coming week, as are people's plans and an application's records."""
    this_week = [0, 1, 1, 2, *random.sample(range(1, 7), 3)]
    return today + datetime.timedelta(random.choice([*this_week, *random.sample(range(7, 90), 4)]))


def on_another_day(instruction: str, today: datetime.date, other: datetime.date) -> str:
    told = f"{dates.weekday_of(other)}, {other}"
    moved, count = re.subn(rf"(?:{dates.weekday_of(today)},? )?{today}", told, instruction)
    return moved if count else f"{instruction}\n\nToday is {told}.".strip()


def in_words(text: str, language: str, today: datetime.date, random: Random) -> str:
    """The text with its dates as people say them."""
    if language not in LANGUAGES:
        return text
    speaker = Speaker(language, random)

    def said(found: re.Match[str]) -> str:
        if not dates.read(found[0]):
            return found[0]
        return speaker.respelt(day_in_words(found[0], speaker, today).said["b"])

    return _BY_ITSELF.sub(said, text)


def stand_ins(values: list[object], language: str) -> dict[str, str]:
    """Words for the dates among the values. A teacher copies these, but rewrites a date."""
    days = dict.fromkeys(e for e in values if isinstance(e, str) and _BY_ITSELF.fullmatch(e))
    if language not in LANGUAGES:
        return {}
    speaker = Speaker(language, Random(0)).plain
    return dict(zip(days, map(speaker.frame, ("tomorrow", "day_after")), strict=False))
