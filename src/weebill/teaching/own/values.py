"""Arguments for sampled calls: values that have been seen, else made up to fit the schema."""

from __future__ import annotations

import contextlib
import datetime
import math
import re
from collections.abc import Iterator
from random import Random
from typing import Any

from weebill.calling.parameters import Parameter, parameters
from weebill.calling.words import words
from weebill.core.jsonable import Json
from weebill.core.shape import Invalid
from weebill.teaching.general.days import some_day
from weebill.teaching.general.values import person
from weebill.tools.definition import Tool

Seen = dict[str, list[Any]]
"""Values, by the name of the field that held them."""

_MOST_SEEN = 40
_LONGEST_TEXT = 80
_DEEPEST = 4
_TRIES = 30
_CODE = re.compile(r"\b[A-Za-z]+[-_]?\d[\w-]*")
_NAMES = (
    *("Amara", "Bruno", "Chen Wei", "Dagny", "Elif Kaya", "Farid", "Greta Holm", "Imani"),
    *("Juniper", "Maple Court", "Northgate", "Orchid", "Pebble", "Quarry Lane", "Saffron"),
)


def note(seen: Seen, name: str, value: Any) -> None:
    """Remember the short texts and the numbers in a value, at any depth."""
    for field, each in _fields(name, value, 0):
        known = seen.setdefault(_key(field), [])
        if each not in known and len(known) < _MOST_SEEN:
            known.append(each)


def _fields(name: str, value: Any, depth: int) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list) and depth < _DEEPEST:
        for key, each in value.items() if isinstance(value, dict) else ((name, v) for v in value):
            yield from _fields(key, each, depth + 1)
    elif type(value) in (int, float):
        yield from [(name, value)] * math.isfinite(value)
    elif isinstance(value, str) and 0 < len(value) <= _LONGEST_TEXT and value.isprintable():
        yield name, value


def _key(name: str) -> str:
    return "_".join(words(name))


def is_seen(seen: Seen, name: str) -> bool:
    return len(seen.get(_key(name), ())) > 1


def fits(tool: Tool, arguments: Json) -> bool:
    with contextlib.suppress(Invalid):
        tool.keywords(arguments)
        return True
    return False


def is_free_text(field: Parameter) -> bool:
    """Only knowledge of the world can say what it looks like."""
    option = field.options[0]
    if option.get("type") == "array":
        return field.item.options[0].get("type") == "string" and not field.item.choices
    return option.get("type") == "string" and not (field.choices or option.get("format"))


def with_other_digits(text: str, random: Random) -> str:
    return re.sub(r"\d", lambda _: str(random.randint(1, 9)), text)


def _are_names(field: Parameter, known: list[Any]) -> bool:
    return _key(field.name).endswith("name") and str(known[0]).istitle()


class Sampler:
    def __init__(self, seen: Seen, random: Random, today: datetime.date) -> None:
        self._seen, self._random, self._today = seen, random, today

    def other_id(self, id: Any) -> Any:
        """One of the same form."""
        digits = with_other_digits(str(id), self._random)
        return type(id)(digits) if type(id) in (str, int) else id

    def arguments(self, tool: Tool) -> Json | None:
        """None if no valid ones were found, as for a pattern with no example."""
        drawn = (self._object(list(parameters(tool)), 0) for _ in range(_TRIES))
        return next((each for each in drawn if fits(tool, each)), None)

    def _object(self, fields: list[Parameter], depth: int) -> Json:
        optional = sum(not each.required for each in fields)
        chance = min(0.5, 1.5 / max(optional, 1)) * (depth < _DEEPEST)
        given = (each for each in fields if each.required or self._random.random() < chance)
        drawn = ((each, self.value(each, depth)) for each in given)
        # No request says that an optional value is to be empty.
        return {each.name: value for each, value in drawn if each.required or value != {}}

    def value(self, field: Parameter, depth: int = 0) -> Any:
        random = self._random
        option = random.choice(field.options)
        kind = option.get("type")
        if "enum" in option or "const" in option:
            return random.choice(option.get("enum") or [option.get("const")])
        if kind == "boolean":
            return random.random() < 0.5 if field.required else not field.schema.get("default")
        if kind in ("array", "object") and depth > _DEEPEST:
            return [] if kind == "array" else {}
        if kind == "array":
            count = max(
                option.get("minItems", 0), random.randint(1, option.get("maxItems", 3) or 1)
            )
            return [self.value(field.item, depth + 1) for _ in range(min(count, 6))]
        if kind == "object":
            return self._object(field.fields, depth + 1)
        numeric = kind in ("integer", "number")
        is_a_day = not numeric and re.search(r"YYYY-MM-DD(?![T ]?[Hh]{2})", field.note)
        if option.get("format", "date" if is_a_day else "") == "date":
            return str(some_day(self._today, random))
        known = self._known(field, numeric)
        if known and random.random() < (0.4 if numeric or _are_names(field, known) else 0.7):
            return random.choice(known)
        return self._number(field, option) if numeric else self._text(field, option, known)

    def _known(self, field: Parameter, numeric: bool) -> list[Any]:
        key = _key(field.name)
        # A record calls its own key "id", and a tool calls it "order_id".
        seen = self._seen.get(key) or self._seen.get(key.rpartition("_")[2], [])
        stated = field.schema.get("examples") or _CODE.findall(field.note) * field.is_key
        wanted = (int,) if field.is_whole else (int, float) if numeric else (str,)
        return [each for each in (*seen, *stated) if type(each) in wanted]

    def _number(self, field: Parameter, option: Json) -> float:
        low: Any = option.get("minimum", option.get("exclusiveMinimum", 1))
        spans = [90, 900, 9000, 9000] if field.is_key else [9, 9, 40, 300]
        usual = max(low, 0) + self._random.choice(spans)
        high = min(usual, *(option.get(key, usual) for key in ("maximum", "exclusiveMaximum")))
        value = self._random.uniform(low if low <= high else high - 10, high)
        if step := option.get("multipleOf"):
            value = round(value / step) * step
        rounded = round(value, 0 if field.is_whole else self._random.choice([0, 1, 2]))
        return int(rounded) if rounded == int(rounded) else rounded

    def _text(self, field: Parameter, option: Json, known: list[str]) -> str:
        random, form = self._random, option.get("format")
        day = some_day(self._today, random)
        hour, name = (
            f"{random.randint(7, 20):02}:{random.choice(['00', '30'])}",
            random.choice([random.choice(_NAMES), person(random)]),
        )
        handle = random.choice(_NAMES).lower().replace(" ", ".")
        formed = {
            "time": f"{hour}:00",
            "date-time": f"{day}T{hour}:00Z",
            "email": f"{handle}@example.com",
            "uri": f"https://example.com/{handle}",
            "uuid": "{:08x}-0000-4000-8000-{:012x}".format(*map(random.getrandbits, (32, 48))),
        }
        if form in formed:
            return formed[form]
        if known and not _are_names(field, known):
            return with_other_digits(random.choice(known), random)
        code = f"{field.name[0].upper()}{random.choice(['-', ''])}{random.randint(10, 9999)}"
        return code if field.is_key else name
