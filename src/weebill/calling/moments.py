"""The dates and times of day that an English text names. A small model miscounts both."""

from __future__ import annotations

import contextlib
import datetime
import re
from collections.abc import Iterator

_MONTHS = "january february march april may june july august september october november december"
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS.split()) + "|sept"
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_OFFSETS = {"day after tomorrow": 2, "tomorrow": 1, "today": 0, "tonight": 0, "yesterday": -1}
_ENGLISH = re.I | re.A
_LONGEST = 4000  # past it, the text is a paste
_NTH = r"(?:st|nd|rd|th)?"
_WRITTEN = re.compile(
    rf"\b(?:(?P<iso>\d{{4}}-\d\d-\d\d)|(?:(?P<day>\d\d?){_NTH}(?: of)? (?P<month>{_MONTH})"
    rf"|(?P<month_first>{_MONTH})\.? (?:the )?(?P<day_last>\d\d?){_NTH})\b(?!:)"
    r"(?:,? (?P<year>(?:19|20)\d\d)\b)?)",
    _ENGLISH,
)
_RELATIVE = re.compile(
    rf"\b(?:({'|'.join(_OFFSETS)})|(last )?({'|'.join(_WEEKDAYS)})|in (\d{{1,3}}) days)\b"
    r"(?!,? (?:the )?\d+(?:st|nd|rd|th)\b|,? (?-i:[A-Z][a-z]+ \d|\d\d? [A-Z])|,? \(?\d{4}-)",
    _ENGLISH,
)
_GIVES_TODAY = re.compile(
    r"\b(today|current date|date is|(it is|it's|now is) (now )?(?=\d|\w+day|\w+ \d))[^.\n]{0,50}",
    _ENGLISH,
)
_LOOKS_BACK = re.compile(r"\b(was|were|did|had|brought|came|went|missed)\b", _ENGLISH)
_LOOKS_AHEAD = re.compile(r"\b(next|coming|will|book|schedule|move|remind|until|due)\b", _ENGLISH)
# Beside the dates that were read, any of these may point to another.
_OTHER_DAYS = re.compile(
    r"\d/\d|\d\.\d\d?\.\d|\b\d\d?(st|nd|rd|th)\b|\b(?!may\b)(?:" + _MONTH + r")\b|\b(in|of) may\b"
    r"|\b(weeks?|weekend|fortnight|months?|years?|not|eve|christmas|easter|days? from)\b"
    r"|\b(before|after)\b(?! \d)|\d ?(to|and|-|until) ?@|@ ?(to|and|-|until) ?\d\d?\b(?!:)",
    _ENGLISH,
)

_HOURS = "twelve one two three four five six seven eight nine ten eleven"
_HOUR = rf"2[0-3]|[01]?\d|{_HOURS.replace(' ', '|')}"
_MINUTES_OFF = {"quarter past": 15, "half past": 30, "quarter to": -15}
_CLOCK = re.compile(
    rf"(?:\b(?P<off>{'|'.join(_MINUTES_OFF)}) |\b(?P<at>at) )?(?<![\w:.$£€-])(?P<hour>{_HOUR})"
    r"(?:(?P<mark>[:.])(?P<minute>[0-5]\d))? ?(?:(?P<half>[ap])\.?m\b|(?P<sharp>o'clock))?"
    r"(?![\w%]|[:.,-]\d)|\b(?P<noon>noon|midday|midnight)\b",
    _ENGLISH,
)
_PART_OF_DAY = re.compile(
    r"(?: \w+){0,2} (?:(morning)|afternoon|evening|(?P<night>tonight|night))\b", _ENGLISH
)
_MORNING = re.compile(r"\b(morning|breakfast|early\b.*\bwake)\b", _ENGLISH)
_EVENING = re.compile(r"\b(evening|tonight|dinner|supper)\b", _ENGLISH)
# Beside the times that were read, any of these may point to another.
_OTHER_TIMES = re.compile(
    r"\b(past|quarter|half|after|before|later|earlier|thirty|fifteen|twenty|forty|fifty)\b"
    r"|@ ?\d\d\b(?! [a-z])|\d ?(-|to) ?@|\b(five|ten) to @|:\d"
    r"|\bfor \d\d?(?=[,.]\s|\W*$).*@|(?-i:\b(UTC|GMT|[A-Z]{1,2}[SDE]T)\b)",
    _ENGLISH,
)


def today_in(instruction: str) -> datetime.date | None:
    for said in _GIVES_TODAY.finditer(instruction):
        if dated := next(_written(said[0], None), None):
            return dated
    return None


def dates(text: str, instruction: str) -> list[datetime.date]:
    """Counted from the instruction's date for today, or else from this device's."""
    today, text = today_in(instruction) or datetime.date.today(), text[-_LONGEST:]
    found, past = list(_written(text, today.year)), _looks_back(text)
    with contextlib.suppress(OverflowError):
        found += [_relative(said, today, past) for said in _RELATIVE.finditer(text)]
    if not past:  # in December, "5 January" is more likely the next
        found += [each for each in _written(text, today.year + 1) if _has_gone(each, today)]
    return list(dict.fromkeys(found))


def _has_gone(next_year: datetime.date, today: datetime.date) -> bool:
    return (next_year.month, next_year.day) < (today.month, today.day)


def _looks_back(text: str) -> bool:
    return bool(_LOOKS_BACK.search(text)) and not _LOOKS_AHEAD.search(text)


def with_dates(text: str, instruction: str) -> str:
    """The text with its relative days followed by their dates, if the instruction gives today's."""

    def spelled(said: re.Match[str]) -> str:
        owned = text.startswith("'s", said.end())
        return said[0] if owned or not today else f"{said[0]} ({_relative(said, today, past)})"

    today, past = today_in(instruction), _looks_back(text)
    with contextlib.suppress(OverflowError):
        return _RELATIVE.sub(spelled, text)
    return text


def with_weekdays(text: str, instruction: str) -> str:
    """The text with "tomorrow" and the like followed by their weekdays."""
    told = " ".join(said[0] for said in _GIVES_TODAY.finditer(instruction)).lower()
    today = next((at for at, name in enumerate(_WEEKDAYS) if name in told), None)
    if today is None:
        today = (today_in(instruction) or datetime.date.today()).weekday()

    def spelled(said: re.Match[str]) -> str:
        if not said[1]:
            return said[0]
        return f"{said[0]} ({_WEEKDAYS[(today + _OFFSETS[said[1].lower()]) % 7].title()})"

    return _RELATIVE.sub(spelled, text)


def _written(text: str, year: int | None) -> Iterator[datetime.date]:
    found = list(_WRITTEN.finditer(text))
    years = {int(said["year"]) for said in found if said["year"]}
    year = years.pop() if len(years) == 1 else year  # "3 May to 9 May 2031"
    for said in found:
        with contextlib.suppress(ValueError):
            if said["iso"]:
                yield datetime.date.fromisoformat(said["iso"])
                continue
            name = (said["month"] or said["month_first"]).lower()[:3]
            month = [each[:3] for each in _MONTHS.split()].index(name) + 1
            day = int(said["day"] or said["day_last"])
            yield datetime.date(int(said["year"] or year or 0), month, day)


def _relative(said: re.Match[str], today: datetime.date, past: bool) -> datetime.date:
    if said[3]:
        ahead = (_WEEKDAYS.index(said[3].lower()) - today.weekday()) % 7
        this = said.string.endswith(("this ", "This "), 0, said.start())
        days = 0 if this and not ahead else ahead - 7 if said[2] or past else ahead or 7
    else:
        days = int(said[4]) if said[4] else _OFFSETS[said[1].lower()]
    return today + datetime.timedelta(days)


def times(text: str) -> list[datetime.time]:
    """An hour that may be of either half of the day gives both."""
    early, late = bool(_MORNING.search(text)), bool(_EVENING.search(text))
    found = []
    for said in filter(_is_a_time, _CLOCK.finditer(text)):
        if said["noon"]:
            found.append(0 if said["noon"].lower() == "midnight" else 12 * 60)
            continue
        written = said["hour"].lower()
        hour = int(written) if written.isdigit() else _HOURS.split().index(written) or 12
        minutes = int(said["minute"] or 0) + _MINUTES_OFF.get((said["off"] or "").lower(), 0)
        if hour > 12 or (written.startswith("0") and not said["half"]):
            hours = [hour]
        elif said["half"]:
            hours = [hour % 12 + 12 * (said["half"].lower() == "p")]
        elif (part := _PART_OF_DAY.match(text, said.end())) and not (
            part["night"] and hour % 12 < 6
        ):
            hours = [hour % 12 + 12 * (not part[1])]
        elif early != late and 4 < hour < 12:
            hours = [hour + 12 * late]
        else:
            hours = [hour % 12, hour % 12 + 12]
        found += [(each * 60 + minutes) % (24 * 60) for each in hours]
    return [datetime.time(*divmod(each, 60)) for each in dict.fromkeys(found)]


def _is_a_time(said: re.Match[str]) -> bool:
    return any(said[each] for each in ("noon", "off", "at", "half", "sharp")) or said["mark"] == ":"


def leaves_days_open(text: str) -> bool:
    """Whether it may mean a day that `dates` does not find."""
    rest = _RELATIVE.sub("@", _WRITTEN.sub("@", text))
    return len(text) > _LONGEST or bool(_OTHER_DAYS.search(rest))


def leaves_times_open(text: str) -> bool:
    rest = _CLOCK.sub(lambda said: "@" if _is_a_time(said) else said[0], text)
    return len(text) > _LONGEST or bool(_OTHER_TIMES.search(rest))
