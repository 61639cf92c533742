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
_AT_A_MONTH_END = 0.08
_MONTH_ENDS = {
    "End of this month": ("the end of the month", "the end of this month", "month's end"),
    "End of next month": ("the end of next month", "the last day of next month"),
}
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_FROM_TODAY = ("{} from now", "{} from today", "{} ahead")


def some_day(today: datetime.date, random: Random) -> datetime.date:
    """Mostly in the coming week, as are people's plans and an application's records."""
    if random.random() < _AT_A_MONTH_END:
        return dates.meant_by(random.choice(list(_MONTH_ENDS)), today)[0]
    this_week = [0, 1, 1, 2, *random.sample(range(1, 7), 3)]
    later = [7 * random.randint(1, 6), *random.sample(range(7, 90), 3)]
    return today + datetime.timedelta(random.choice([*this_week, *later]))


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
        words, name = _counted(day, today, speaker) or _usual(day, today, speaker)
        names.append(name)
        return words

    return _BY_ITSELF.sub(said, text), names[0] if len(names) == 1 else None


def _counted(day: datetime.date, today: datetime.date, speaker: Speaker) -> tuple[str, str] | None:
    """In English alone, as the wording files have no such phrases."""
    random, ahead = speaker.random, (day - today).days
    if speaker.language != "en" or random.random() < 0.2:
        return None
    for name, wordings in _MONTH_ENDS.items():
        if ahead > 2 and dates.meant_by(name, today) == [day]:
            return random.choice(wordings), name
    count, unit = (ahead // 7, "week") if ahead % 7 == 0 else (ahead, "day")
    if not 0 < count <= len(_COUNTS) or (unit == "day" and (count < 3 or random.random() < 0.8)):
        return None
    unit += "s" * (count > 1)
    words = f"{random.choice([_COUNTS[count - 1], count])} {unit}"
    return random.choice(_FROM_TODAY).format(words), f"In {count} {unit}"


def _usual(day: datetime.date, today: datetime.date, speaker: Speaker) -> tuple[str, str | None]:
    words = speaker.respelt(day_in_words(str(day), speaker, today).said["b"])
    if re.search(r"\d", words):
        return words, None
    if speaker.grammar["weekdays"].split(", ")[day.weekday()] in words:
        return words, dates.weekday_of(day)
    return words, ("Today", "Tomorrow", "In 2 days")[(day - today).days]


def stand_ins(values: list[object], language: str) -> dict[str, str]:
    """Words for the dates among the values. A teacher copies these, but rewrites a date."""
    days = dict.fromkeys(e for e in values if isinstance(e, str) and _BY_ITSELF.fullmatch(e))
    if language not in LANGUAGES:
        return {}
    speaker = Speaker(language, Random(0)).plain
    return dict(zip(days, map(speaker.frame, ("tomorrow", "day_after")), strict=False))
