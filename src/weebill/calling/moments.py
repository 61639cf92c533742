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
_NTH = r"(?:st|nd|rd|th)?"
_WRITTEN = re.compile(
    rf"\b(?:(?P<iso>\d{{4}}-\d\d-\d\d)|(?:(?P<day>\d\d?){_NTH}(?: of)? (?P<month>{_MONTH})"
    rf"|(?P<month_first>{_MONTH})\.? (?:the )?(?P<day_last>\d\d?){_NTH})\b(?!:)"
    r"(?:,? (?P<year>(?:19|20)\d\d)\b)?)",
    re.I,
)
_RELATIVE = re.compile(
    rf"\b(?:({'|'.join(_OFFSETS)})|(last )?({'|'.join(_WEEKDAYS)})|in (\d{{1,3}}) days)\b"
    r"(?!,? (?:the )?\d+(?:st|nd|rd|th)\b|,? (?-i:[A-Z][a-z]+ \d|\d\d? [A-Z])|,? \(?\d{4}-)",
    re.I,
)
_GIVES_TODAY = re.compile(r"\b(today|current date|date is|it is|it's|now)\b[^.\n]{0,50}", re.I)
_LOOKS_BACK = re.compile(r"\b(was|were|did|had|brought|came|went|missed)\b", re.I)
_LOOKS_AHEAD = re.compile(r"\b(next|coming|will|book|schedule|move|remind|until|due)\b", re.I)
_OTHER_DAYS = re.compile(
    r"\d[/.]\d\d?[/.]\d|\b(weeks?|weekend|months?|years?|days? (before|after(?! tomorrow)))\b"
    rf"|\b\d\d?{_NTH} ?(to|and|-|until) ?\d\d?{_NTH} (of )?({_MONTH})"
    rf"|({_MONTH}) \d\d?{_NTH} ?(to|and|-|until) ?\d\d?{_NTH}\b(?!:)",
    re.I,
)

_HOURS = "twelve one two three four five six seven eight nine ten eleven"
_HOUR = rf"2[0-3]|[01]?\d|{_HOURS.replace(' ', '|')}"
_MINUTES_OFF = {"quarter past": 15, "half past": 30, "quarter to": -15}
_CLOCK = re.compile(
    rf"(?:\b(?P<off>{'|'.join(_MINUTES_OFF)}) |\b(?P<at>at) )?(?<![\w:.$£€-])(?P<hour>{_HOUR})"
    r"(?:(?P<mark>[:.])(?P<minute>[0-5]\d))? ?(?:(?P<half>[ap])\.?m\b|(?P<sharp>o'clock))?"
    r"(?![\w%]|[:.,-]\d)|\b(?P<noon>noon|midday|midnight)\b",
    re.I,
)
_MORNING = re.compile(r"\b(morning|wake|early|breakfast)\b", re.I)
_LATER = re.compile(r"\b(afternoon|evening|tonight|night|dinner|supper)\b", re.I)
_OTHER_TIMES = re.compile(
    r"\b(hours?|min(ute)?s?) (before|after|later|earlier)|\d ?(-|to) ?\d\d? ?[ap]m|:\d\d:"
    r"|\b(five|ten|twenty) (past|to)\b|\b(thirty|fifteen|forty)\b|\b(UTC|GMT|[A-Z]{1,2}[SDE]T)\b"
)


def today_in(instruction: str) -> datetime.date | None:
    for said in _GIVES_TODAY.finditer(instruction):
        if dated := next(_written(said[0], None), None):
            return dated
    return None


def dates(text: str, instruction: str) -> list[datetime.date]:
    """Counted from the instruction's date for today, or else from this device's."""
    today = today_in(instruction) or datetime.date.today()
    found = list(_written(text, today.year))
    with contextlib.suppress(OverflowError):
        found += [_relative(said, today) for said in _RELATIVE.finditer(text)]
    return list(dict.fromkeys(found))


def with_dates(text: str, instruction: str) -> str:
    """The text with its relative days followed by their dates, if the instruction gives today's."""

    def spelled(said: re.Match[str]) -> str:
        owned = text.startswith("'s", said.end())
        return said[0] if owned or not today else f"{said[0]} ({_relative(said, today)})"

    today = today_in(instruction)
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


def _relative(said: re.Match[str], today: datetime.date) -> datetime.date:
    if said[3]:
        ahead = (_WEEKDAYS.index(said[3].lower()) - today.weekday()) % 7
        past = _LOOKS_BACK.search(said.string) and not _LOOKS_AHEAD.search(said.string)
        days = ahead - 7 if said[2] or past else ahead or 7
    else:
        days = int(said[4]) if said[4] else _OFFSETS[said[1].lower()]
    return today + datetime.timedelta(days)


def times(text: str) -> list[datetime.time]:
    """An hour that may be of either half of the day gives both."""
    early, late = bool(_MORNING.search(text)), bool(_LATER.search(text))
    found = []
    for said in _CLOCK.finditer(text):
        if said["noon"]:
            found.append(0 if said["noon"].lower() == "midnight" else 12 * 60)
        if not (said["off"] or said["at"] or said["half"] or said["sharp"] or said["mark"] == ":"):
            continue
        written = said["hour"].lower()
        hour = int(written) if written.isdigit() else _HOURS.split().index(written) or 12
        minutes = int(said["minute"] or 0) + _MINUTES_OFF.get((said["off"] or "").lower(), 0)
        if hour > 12 or (written.startswith("0") and not said["half"]):
            hours = [hour]
        elif said["half"] or (early != late and hour != 12):
            hours = [hour % 12 + 12 * (said["half"].lower() == "p" if said["half"] else late)]
        else:
            hours = [hour % 12, hour % 12 + 12]
        found += [(each * 60 + minutes) % (24 * 60) for each in hours]
    return [datetime.time(*divmod(each, 60)) for each in dict.fromkeys(found)]


def leaves_days_open(text: str) -> bool:
    """Whether it may mean a day that `dates` does not find."""
    return bool(_OTHER_DAYS.search(text))


def leaves_times_open(text: str) -> bool:
    return bool(_OTHER_TIMES.search(text))
