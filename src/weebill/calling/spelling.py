"""Spells out what a small model gets wrong in a request: "on Friday", "8pm", "15% of"."""

from __future__ import annotations

import datetime
import re
from collections.abc import Sequence
from decimal import Decimal

from weebill.calling import moments
from weebill.calling.parameters import Parameter, parameters
from weebill.tools.definition import Tool

_PERCENT_OF = re.compile(r"(?<![\d.,])(\d+(?:\.\d+)?) ?(?:%|percent) of\b")  # a model drops the %
_DAY = r"YYYY[-/.]MM[-/.]DD|DD[-/.]MM[-/.]YYYY|MM[-/.]DD[-/.]YYYY"
_TIME = r"HH:MM(?::SS)?"
_LAYOUT = (
    rf"(?<![\w:-])(?P<layout>(?:{_DAY})(?:[ T]{_TIME})?|{_TIME})"
    r"(?![\w:+±-]| ?\[?(?:[AP]M|HH)|\.\w)"  # a zone or an AM is left to the model
)
_CODES = {"YYYY": "%Y", "HH:MM": "%H:%M", "MM": "%m", "DD": "%d", "SS": "%S"}
_MOST_OFFERED = 24


def spelled_out(text: str, instruction: str, tool: Tool) -> str:
    if any(each.name == "expression" for each in parameters(tool)):
        text = _PERCENT_OF.sub(lambda said: f"{Decimal(said[1]) / 100} *", text)
    if any("monday" in f"{each.choices} {each.note}".lower() for each in parameters(tool)):
        return moments.with_weekdays(text, instruction)
    return moments.with_dates(text, instruction)


def moments_for(
    fields: Sequence[Parameter], description: str, text: str, instruction: str
) -> dict[str, list[str]]:
    """The text's dates and times, written as each field that states a layout wants them."""
    layouts = {each.name: layout for each in fields if (layout := _layout(each, description))}
    offered = {
        each.name: named
        for each in fields
        if "monday" in map(str.lower, map(str, each.choices)) and not moments.leaves_days_open(text)
        if (
            named := [
                day for day in each.choices if re.search(rf"\b{re.escape(str(day))}", text, re.I)
            ]
        )
    }
    for name, layout in layouts.items():
        values = _in_layout(layout, text, instruction)
        alike = [each for each in layouts if layouts[each] == layout]
        # One date for a start and an end could be either, and the other is to be worked out.
        first = (
            name == alike[0] and sum(each.required for each in fields if each.name in alike) == 1
        )
        if 0 < len(values) <= _MOST_OFFERED and (first or len(values) >= len(alike)):
            offered[name] = values
    return offered


def _layout(field: Parameter, description: str) -> str | None:
    """A `strftime` pattern, from the field's schema or from what the tool says of the field."""
    if "string" not in field.types or field.choices:
        return None
    if field.options[0].get("format") == "date":
        return "%Y-%m-%d"
    named = rf"\b{re.escape(field.name)}\b(?:(?! or | and )[^.,;]){{0,25}}?"
    found = re.search(_LAYOUT, field.note, re.I) or re.search(named + _LAYOUT, description, re.I)
    if not found or re.search(r"\bor\b|range", field.note):
        return None
    return re.sub("|".join(_CODES), lambda part: _CODES[part[0]], found["layout"].upper())


def _in_layout(layout: str, text: str, instruction: str) -> list[str]:
    days, times = [datetime.date.min], [datetime.time.min]
    if "%d" in layout:
        days = [] if moments.leaves_days_open(text) else moments.dates(text, instruction)
    if "%H" in layout:
        times = [] if moments.leaves_times_open(text) else moments.times(text)
    return [datetime.datetime.combine(day, at).strftime(layout) for day in days for at in times]
