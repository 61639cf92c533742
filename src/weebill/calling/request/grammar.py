"""Constraints for decoding. They carry a schema's structure; validation enforces the rest.

Patterns, lengths and ranges are left out on purpose: they are what breaks grammar engines.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from weebill.core import schemas
from weebill.core.jsonable import Json

_MOST_REPEATS = 24  # llama.cpp expands a counted repetition into that many rules

# There is no free white space anywhere, so a model cannot get lost in it.
_BASICS = {
    "string": r'"\"" ([^"\\\x00-\x1F] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4}))* "\""',
    "integer": '"-"? ("0" | [1-9] [0-9]{0,24})',
    "number": 'integer ("." [0-9]{1,24})? ([eE] [-+]? [0-9]{1,3})?',
    "boolean": '"true" | "false"',
    "null": '"null"',
    "array": '"[" (any (", " any)*)? "]"',
    "object": '"{" (string ": " any (", " string ": " any)*)? "}"',
    "any": "string | number | boolean | null | array | object",
}
_DATE = '[0-2] [0-9]{3} "-" [01] [0-9] "-" [0-3] [0-9]'
_TIME = '[0-2] [0-9] ":" [0-5] [0-9] ":" [0-5] [0-9] ("Z" | [-+] [0-9]{2} ":" [0-9]{2})?'
_FORMATS = {"date": _DATE, "time": _TIME, "date-time": f'{_DATE} "T" {_TIME}'}


def literal(text: str) -> str:
    """A GBNF expression that matches just this text."""
    return json.dumps(text, ensure_ascii=False)


def any_of(texts: Iterable[str]) -> str:
    """A GBNF expression that matches any of these texts."""
    return f"({' | '.join(map(literal, texts))})"


def one_of(values: Iterable[Any]) -> str:
    """A GBNF expression that matches any of these values, as JSON."""
    return any_of(json.dumps(value, ensure_ascii=False) for value in values)


def repeated(item: str, least: int = 0, most: int | None = None) -> str:
    """Items with commas between."""
    if most == 0:
        return '""'
    upper = "" if most is None or most > _MOST_REPEATS else most - 1
    lower = min(max(least - 1, 0), _MOST_REPEATS if upper == "" else int(upper))
    items = item if upper == 0 else f'{item} (", " {item}){{{lower},{upper}}}'
    return items if least else f"({items})?"


class Grammar:
    """Builds GBNF, for llama.cpp, out of JSON Schemas."""

    def __init__(self) -> None:
        self._rules: dict[str, str] = {}
        self._named: dict[tuple[int, str], str] = {}

    def text(self, root: str) -> str:
        rules = {"root": root, **self._rules, **_BASICS}
        return "\n".join(f"{name} ::= {body}" for name, body in rules.items())

    def rule(self, body: str) -> str:
        name = f"r{len(self._rules)}"
        self._rules[name] = body
        return name

    def value(self, schema: Any, root: Json) -> str:
        """The name of a rule for the schema's values."""
        key = (id(root), json.dumps(schema))
        if key not in self._named:
            name = self._named[key] = self.rule("")  # first, since it may refer to itself
            options = [self._option(option, root) for option in schemas.alternatives(schema, root)]
            self._rules[name] = " | ".join(dict.fromkeys(options)) or "any"
        return self._named[key]

    def _option(self, option: Json, root: Json) -> str:
        kind = str(option.get("type"))
        if option.get("enum"):
            return one_of(option["enum"])
        if kind == "object":
            return self._object(option, root)
        if kind == "array":
            return self._array(option, root)
        if kind == "string" and option.get("format") in _FORMATS:
            return rf'"\"" {_FORMATS[option["format"]]} "\""'
        return kind if kind in _BASICS else "any"

    def _array(self, option: Json, root: Json) -> str:
        items = option.get("prefixItems") or option.get("items", {})
        if isinstance(items, list):
            inner = ' ", " '.join(self.value(item, root) for item in items)
        else:
            least, most = int(option.get("minItems", 0)), option.get("maxItems")
            inner = repeated(self.value(items, root), least, None if most is None else int(most))
        return f'"[" {inner} "]"'

    def _object(self, option: Json, root: Json) -> str:
        needed = schemas.required(option)
        fields = {**dict.fromkeys(needed, True), **option.get("properties", {})}
        others = option.get("additionalProperties", "properties" not in option)
        if not fields and (others is not False or option.get("patternProperties")):
            entry = self.rule(f'string ": " {self.value(others, root)}')
            return (
                f'"{{" {repeated(entry)} "}}"' if others or "properties" not in option else '"{}"'
            )
        members = {
            name: f'{one_of([name])} ": " {self.value(fields[name], root)}'
            for name in (*option.get("properties", {}), *needed)
        }
        inner = ' ", " '.join(member for name, member in members.items() if name in needed)
        if optional := [member for name, member in members.items() if name not in needed]:
            some = repeated(self.rule(" | ".join(optional)), 1, len(optional))
            inner += f' (", " {some})?' if inner else f"({some})?"
        return f'"{{" {inner} "}}"'
