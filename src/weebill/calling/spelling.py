"""Spells out what a small model gets wrong in a request: "on Friday", "15% of"."""

from __future__ import annotations

import contextlib
import datetime
import re
from decimal import Decimal

from weebill.calling.parameters import parameters
from weebill.tools.definition import Tool

_TODAY = re.compile(r"\b(?:today|current date)\b[^.\n]{0,30}?(\d{4}-\d\d-\d\d)", re.I)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_OFFSETS = {"day after tomorrow": 2, "tomorrow": 1, "today": 0, "tonight": 0, "yesterday": -1}
_DAY = re.compile(
    rf"\b(?:({'|'.join(_OFFSETS)})|(last )?({'|'.join(_WEEKDAYS)})|in (\d{{1,3}}) days)\b"
    r"(?!'s|,? (?:the )?\d+(?:st|nd|rd|th)\b|,? [A-Z][a-z]+ \d|,? \d{4}-)",
    re.I,
)
_CLOCK = re.compile(r"\b(1[0-2]|0?[1-9])(?:[:.]([0-5]\d))? ?([ap])\.?m\b", re.I)
_PERCENT_OF = re.compile(r"(?<![\d.,])(\d+(?:\.\d+)?) ?(?:%|percent) of\b")  # a model drops the %


def spelled_out(text: str, instruction: str, tool: Tool) -> str:
    if any(each.name == "expression" for each in parameters(tool)):
        text = _PERCENT_OF.sub(lambda said: f"{Decimal(said[1]) / 100} *", text)
    return _with_dates(text, instruction)


def _with_dates(text: str, instruction: str) -> str:
    """The text with its relative days followed by their dates, if the instruction gives today's."""
    with contextlib.suppress(ValueError, OverflowError):
        if given := _TODAY.search(instruction):
            today = datetime.date.fromisoformat(given[1])
            return _DAY.sub(lambda said: f"{said[0]} ({_date(said, today)})", text)
    return text


def _date(said: re.Match[str], today: datetime.date) -> datetime.date:
    if said[3]:
        ahead = (_WEEKDAYS.index(said[3].lower()) - today.weekday()) % 7
        days = ahead - 7 if said[2] else ahead or 7
    else:
        days = int(said[4]) if said[4] else _OFFSETS[said[1].lower()]
    return today + datetime.timedelta(days)


def clock_times(text: str) -> list[str]:
    """Its times of the 12-hour clock, as HH:MM."""
    return [
        f"{int(hour) % 12 + 12 * (half.lower() == 'p'):02}:{minute or '00'}"
        for hour, minute, half in _CLOCK.findall(text)
    ]
