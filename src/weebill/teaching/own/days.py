"""Dates in lessons. People say "tomorrow", and a model must not learn one day's calendar."""

from __future__ import annotations

import datetime
import re
from random import Random

from weebill.calling import dates
from weebill.calling.request.prompts import ISO_DATE
from weebill.teaching.general import days
from weebill.teaching.general.speaker import Speaker
from weebill.teaching.general.wording_files import LANGUAGES

_BY_ITSELF = re.compile(rf"(?<![\w-]){ISO_DATE.pattern}(?![\w-])")


def moved(instruction: str, today: datetime.date, random: Random) -> tuple[str, datetime.date]:
    """The instruction as it would read on another day, and that day."""
    stated = re.compile(rf"{dates.weekday_of(today)},? {today}")
    if str(today) in instruction and not stated.search(instruction):
        # It may name the weekday elsewhere, or in another language.
        other = today + datetime.timedelta(weeks=random.randint(0, 60))
        return instruction.replace(str(today), str(other)), other
    other = today + datetime.timedelta(random.randint(0, 400))
    told = f"{dates.weekday_of(other)}, {other}"
    changed, count = stated.subn(told, instruction)
    return changed if count else f"{instruction}\n\nToday is {told}.".strip(), other


def in_words(
    text: str, language: str, today: datetime.date, random: Random
) -> tuple[str, str | None]:
    """With its dates as people say them, and the name of its day if that needs counting."""
    if language not in LANGUAGES:
        return text, None
    speaker, names = Speaker(language, random), []

    def said(found: re.Match[str]) -> str:
        if not (day := dates.read(found[0])):
            return found[0]
        words, _, name = days.in_words(day, speaker, today)
        names.append(name)
        return speaker.respelt(words["b"])

    return _BY_ITSELF.sub(said, text), names[0] if len(names) == 1 else None


def stand_ins(values: list[object], language: str) -> dict[str, str]:
    """Words for the dates among the values. A teacher copies these, but rewrites a date."""
    days = dict.fromkeys(e for e in values if isinstance(e, str) and _BY_ITSELF.fullmatch(e))
    if language not in LANGUAGES:
        return {}
    speaker = Speaker(language, Random(0)).plain
    return dict(zip(days, map(speaker.frame, ("tomorrow", "day_after")), strict=False))
