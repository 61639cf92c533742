"""How one programmer would write an application: names, descriptions and shapes of results."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from random import Random
from typing import Any

from weebill.core.errors import ToolError
from weebill.core.jsonable import Json, as_text
from weebill.teaching.general.values import Slot
from weebill.teaching.general.wording_files import choose, table


class AppStyle:
    def __init__(self, random: Random, namespace: str) -> None:
        def one(**weights: float) -> str:
            return random.choices(list(weights), list(weights.values()))[0]

        self.random = random
        self._namespace = namespace
        self._names = one(snake=11, camel=3, pascal=2, dotted=2, kebab=1, noun_first=1, branded=2)
        self._camel_keys = self._names == "camel" or random.random() < 0.06
        self._prose = one(none=2, terse=2, plain=12, wide=3)
        self._notes = one(none=6, some=3, all=1.5)
        self._records = one(flat=7, wrapped=2, text=2)
        self._lists = one(bare=5, wrapped=2, counted=2)
        self._tables = one(listing=14, tuples=2, csv=2, keyed=2)
        self._receipt = one(word=4, flag=3, echo=3, sentence=2, nothing=1)
        self._errors = one(raised=3, returned=1)
        self.declares = random.random() < 0.4
        self.nullable = random.random() < 0.25

    def word(self, key: str, **parts: str) -> str:
        return choose(table("code")["code"][key], self.random).format(**parts)

    def tool_name(self, snake: str) -> str:
        verb, *rest = words = snake.split("_")
        pascal = "".join(map(str.capitalize, words))
        return {
            "snake": snake,
            "camel": _camel(snake),
            "pascal": pascal,
            "dotted": f"{self._namespace}.{snake}",
            "kebab": "-".join(words),
            "noun_first": snake
            if {"to", "of", "by", "on", "off", "all"} & set(rest)
            else "_".join([*rest, verb]),
            "branded": self._namespace.capitalize() + pascal,
        }[self._names]

    def key(self, snake: str) -> str:
        return _camel(snake) if self._camel_keys else snake

    def description(self, about: str, name: str, *, writes: bool, needed: bool) -> str:
        """With `needed`, the tool cannot be understood from its name."""
        about = re.sub(r"\b([Aa]) (?=[aeio])", r"\1n ", about)
        if self._prose in ("none", "terse") and not needed:
            return name.replace("_", " ") if self._prose == "terse" else ""
        if self._prose != "wide":
            return about
        return f"{about} {self.word('more_on_a_write' if writes else 'more_on_a_read')}"

    def parameter(self, slot: Slot) -> Json:
        schema, kind = slot.schema(), slot.kind
        noted = self._notes == "all" or (self._notes == "some" and self.random.random() < 0.4)
        if slot.built == "date" and not noted and self.random.random() < 0.6:
            schema["format"] = "date"
        elif "about" in kind and (noted or "must_note" in kind):
            schema["description"] = choose(kind["about"], self.random)
        elif self._notes == "all":
            schema["description"] = self.word(
                "any_parameter", words=slot.key.replace("_", " ").replace(".", " ")
            )
        if "bounds" in kind and self.random.random() < 0.5:
            schema["minimum"], schema["maximum"] = map(int, kind["bounds"].split())
        if "usually" in kind:
            usual = kind["usually"]
            schema["default"] = usual if schema["type"] == "string" else json.loads(usual)
        elif slot.built == "flag" and not slot.required:
            schema["default"] = "default" in kind
        elif self.nullable and not slot.required:
            note = {"description": schema.pop("description")} if "description" in schema else {}
            return {"anyOf": [schema, {"type": "null"}], "default": None, **note}
        return schema

    def record(self, fields: Json) -> Any:
        keyed = self._keyed(fields)
        return {"data": keyed} if self._records == "wrapped" else keyed

    def _keyed(self, fields: Json) -> Any:
        keyed = {self.key(name): value for name, value in fields.items()}
        if self._records == "text":
            return ", ".join(f"{name}: {as_text(value)}" for name, value in keyed.items())
        return keyed

    def listing(self, rows: Sequence[Json], plural: str) -> Any:
        shown = [self._keyed(row) for row in rows]
        if self._records == "text":
            return "\n".join(shown) or "No matches."
        if self._lists == "counted":
            return {"count": len(shown), "results": shown}
        return shown if self._lists == "bare" else {self.key(plural): shown}

    def table(self, rows: Sequence[Json]) -> Any:
        """A listing, or one of the terser shapes that rows of plain values may have."""
        if self._tables == "listing" or not rows or len(rows[0]) < 2:
            return self.listing(rows, "items")
        names, cells = list(map(self.key, rows[0])), [list(row.values()) for row in rows]
        if self._tables == "csv":
            return "\n".join(",".join(map(as_text, row)) for row in [names, *cells])
        if self._tables == "keyed" and len({row[0] for row in cells}) == len(cells):
            return {as_text(id): dict(zip(names[1:], rest, strict=True)) for id, *rest in cells}
        return cells

    def receipt(self, changed: Json, random: Random) -> Any:
        if self._receipt == "echo" and changed:
            return self.record(changed)
        if self._receipt in ("flag", "echo"):
            return {random.choice(["ok", "success"]): True}
        if self._receipt == "nothing":
            return random.choice([None, True])
        return choose(table("code")["code"][self._receipt], random)

    def failure(self, why: str) -> Json:
        if self._errors == "raised":
            raise ToolError(why)
        return {"error": why}


def _camel(snake: str) -> str:
    first, *rest = snake.split("_")
    return first + "".join(map(str.capitalize, rest))
