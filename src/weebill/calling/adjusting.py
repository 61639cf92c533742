"""Works out "up by 5" for a tool that takes the new value. A small model would set it to 5."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from weebill.calling import english, picking
from weebill.calling.parameters import Parameter, own_terms, parameters
from weebill.calling.sources import Sources, figures
from weebill.calling.supplying import ID_TERMS
from weebill.calling.view import View
from weebill.calling.words import terms, words
from weebill.core.jsonable import Json
from weebill.tools.definition import Tool

_UP = "raise|increase|bump|boost|extend|lengthen|up"
_DOWN = "lower|reduce|decrease|cut|drop|dim|shorten|discount|down"
_MORE = "more|higher|louder|warmer|hotter|brighter|longer|faster|dearer"
_LESS = "less|fewer|lower|quieter|cooler|colder|dimmer|shorter|slower|cheaper"
_SPELLED = "one|two|three|four|five|six|seven|eight|nine|ten|fifteen|twenty|thirty|fifty"
_AMOUNT = (
    rf"[$€£]?(?<![\w.,-])(?P<amount>\d{{1,9}}(?:,\d{{3}})*(?:\.\d{{1,9}})?|{_SPELLED})\b"
    r"(?P<percent> ?%| per ?cent\b)?"
)
_CHANGES = [
    re.compile(each, re.I)
    for each in (
        rf"\b(?:{_UP}|(?P<down>{_DOWN}))\b(?:(?!\b(?:{_UP}|{_DOWN})\b)[^;!?\n]){{0,80}}?"
        rf" by (?:another )?{_AMOUNT}",
        rf"\b(?:up|(?P<down>down)) (?:another )?{_AMOUNT}",
        rf"{_AMOUNT}°?[CF]?(?: \w+)? (?:{_MORE}|(?P<down>{_LESS}))(?=\W*$|[.,!]| (?:in|please)\b)",
        rf"\b(?P<down>knock|take|shave) {_AMOUNT}(?: \w+)? off\b",
    )
]
_NEW_VALUE = re.compile(
    rf"\bto [$€£]?(\d|({_SPELLED})\b)|\bset (an?|up)\b|\b(count|wake|pick|set)( \w+)? (up|down)\b",
    re.I,
)
# What follows the figure may make it another amount: "two hundred", "50 cents", "one third".
_GOES_ON = re.compile(
    rf"[.,/-]\w| ({_SPELLED}|hundred|thousand|million|k|grand|dozen|cents?|pence|thirds?|quarters?"
    r"|fifths?|tenths?|half|(more )?times?)\b",
    re.I,
)
_SEVERAL = re.compile(r"\b(and|then|all|each|every|both)\b", re.I)
_QUOTED = re.compile(r'"[^"]{0,500}"|“[^”]{0,500}”')
_ID = re.compile(r"\b[A-Za-z]{1,8}-?\d+\b")
_BLAND = english.stems("level value amount number")
_SETTING = english.stems("set update change edit modify amend")
_TAKES_A_CHANGE = {"by", "delta", "step", "steps", "increment", "offset", "relative", "difference"}
_A_SHARE = re.compile(r"percent|\(%\)|in %|\b0 ?(-|to) ?100\b|volume|brightness", re.I)
_LARGEST = 1e15
_TARGET = english.stems("target setpoint set")


@dataclass(frozen=True)
class Adjustment:
    parameter: Parameter
    amount: Decimal | None
    """None if it cannot be read, or is for several things at once."""
    proportional: bool

    @property
    def result(self) -> Parameter:
        """What to ask the user for, if the present value cannot be had."""
        return replace(self.parameter, name=f"new_{self.parameter.name.removeprefix('new_')}")

    def answered_in(self, view: View) -> float | None:
        question = f"{english.NEED_MORE} the {' '.join(words(self.result.name))}."
        asked = view.past and view.past[-1].content.startswith(question)
        given = figures(view.request)
        plain = len(given) == 1 and not any(each.search(view.request) for each in _CHANGES)
        return _tidy(Decimal(str(given[0]))) if asked and plain else None

    def applied_to(self, now: float) -> float | None:
        if self.amount is None:
            return None
        old = Decimal(str(now))
        new = old + (round(old * self.amount / 100, 2) if self.proportional else self.amount)
        if new < 0 <= old:
            return None
        return round(new) if self.parameter.types == {"integer"} else _tidy(new)


def _tidy(number: Decimal) -> float:
    return int(number) if number == int(number) else float(number)


def asked_for(tool: Tool, text: str) -> Adjustment | None:
    """The change that the text asks for, if the tool wants the value that results from it."""
    text = _QUOTED.sub("", text)
    said = next((found for each in _CHANGES if (found := each.search(text))), None)
    if not said or _NEW_VALUE.search(text) or not english.action_verbs(tool) & _SETTING:
        return None
    fields = [each for each in parameters(tool) if each.is_numeric and not each.names_something]
    asked = set(terms(text))
    if len(fields) > 1 or not all(each.required for each in fields):
        fields = [each for each in fields if asked & set(terms(each.name))]
    if len(fields) != 1:
        return None
    (field,) = fields
    about = f"{field.name} {field.note} {tool.name}"
    described = re.sub(r"\bby (its |their )?(id|name|number)\b", "", tool.description, flags=re.I)
    if _TAKES_A_CHANGE & set(words(f"{about} {described}")) or "change" in words(field.name):
        return None
    amount = Decimal(str(Sources([said["amount"]]).numbers[0])) * (-1 if said["down"] else 1)
    proportional = bool(said["percent"]) and not _A_SHARE.search(f"{about} {tool.description}")
    unclear = _GOES_ON.match(text, said.end("amount")) or _SEVERAL.search(text)
    return Adjustment(field, None if unclear else amount, proportional)


def readers(tool: Tool, adjustment: Adjustment, tools: Sequence[Tool]) -> list[Tool]:
    """The look-ups that are about what the tool sets."""
    things = {*terms(tool.name), *terms(adjustment.parameter.name)} - _SETTING
    things |= {term for each in parameters(tool) for term in terms(each.name)} - ID_TERMS
    things -= _BLAND
    return [each for each in tools if english.only_looks(each) and things & own_terms(each)]


def record_in(data: Any, tool: Tool, text: str) -> Any:
    """The part of a result that the text is about, if there is just one."""
    if not (isinstance(data, list) and data):
        return data
    if said := set(_ID.findall(text)):
        named = [e for e in data if isinstance(e, dict) and said & set(map(str, e.values()))]
        return named[0] if len(named) == 1 else None
    places, described = picking.narrow(data, text, own_terms(tool))
    return data[places[0]] if len(places) == 1 and (described or len(data) == 1) else None


def as_before(record: Any, adjustment: Adjustment, now: float) -> Json:
    """The record without its other figures, which a model would report as the new value."""
    fields = record.items() if isinstance(record, dict) else ()
    names = {key: value for key, value in fields if isinstance(value, str)}
    return {**names, f"previous {adjustment.parameter.name}": now}


def present_value(tool: Tool, adjustment: Adjustment, data: Any) -> float | None:
    """What a record gives for the value now. None if that is in any doubt."""
    if not isinstance(data, dict):
        return data if _is_a_figure(data) else None
    numbers = list(_numbers(data))
    own = set(terms(adjustment.parameter.name))
    # A thermostat reports both the room's temperature and its own.
    known = own | own_terms(tool)
    found = (
        [value for named, value in numbers if named & _TARGET and named <= known | _TARGET]
        or [value for named, value in numbers if named & own]
        or [value for named, value in numbers if named & set(terms(tool.name))]
    )
    return found[0] if len(found) == 1 else None


def _is_a_figure(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < _LARGEST


def _numbers(record: dict[str, Any]) -> Iterator[tuple[set[str], float]]:
    for key, value in record.items():
        named = set(terms(key))
        if _is_a_figure(value) and not named & ID_TERMS:
            yield named, value
