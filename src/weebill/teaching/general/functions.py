"""Simulated tools that really run, in the style of their application."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from weebill.core.jsonable import Json
from weebill.core.messages import Call
from weebill.teaching.general.style import AppStyle
from weebill.teaching.general.values import Slot
from weebill.teaching.general.wording_files import choose
from weebill.tools.definition import Tool


class Function:
    """A tool, and the way between its slots' keys and its parameters, which may be nested."""

    def __init__(
        self,
        style: AppStyle,
        name: str,
        description: str,
        slots: Sequence[Slot],
        body: Callable[[Json], Any],
        *,
        writes: bool,
    ) -> None:
        self.slots = {slot.key: slot for slot in slots}
        self.writes = writes
        self.faults: list[str] = []
        """The errors that its next calls end with."""
        self._style, self._body = style, body
        names = {slot.key: slot.parameter for slot in slots if slot.parameter}
        for slot in (each for each in slots if not each.parameter):
            free = [each for each in slot.names if each not in names.values()]
            names[slot.key] = style.random.choice(free)
        self._paths = {key: list(map(style.key, name.split("."))) for key, name in names.items()}
        schema: Json = {"type": "object", "properties": {}}
        for slot in slots:
            _declare(schema, self._paths[slot.key], style.parameter(slot), slot.required)
        self.tool = Tool(
            function=self._run,
            name=name,
            description=description,
            parameters=schema,
            read_only=not writes if style.declares else None,
        )

    def call(self, values: Json) -> Call:
        arguments: Json = {}
        for key in sorted(self.slots, key=lambda key: not self.slots[key].required):
            if key in values:
                *outer, last = self._paths[key]
                inner = arguments
                for part in outer:
                    inner = inner.setdefault(part, {})
                inner[last] = values[key]
        return Call(self.tool.name, _with_lists(arguments), id="")

    def _run(self, **arguments: Any) -> Any:
        if self.faults:
            return self._style.failure(self.faults.pop(0))
        values = {}
        for key, path in self._paths.items():
            held: Any = arguments
            for part in path:
                held = held[int(part)] if isinstance(held, list) else (held or {}).get(part)
            if held is not None:
                values[key] = held
        return self._body(values)


def _declare(schema: Json, path: Sequence[str], leaf: Json, required: bool) -> None:
    part, *rest = path
    inner = leaf if not rest else {"type": "object", "properties": {}}
    if rest and rest[0].isdigit():
        inner = {"type": "array", "items": inner}
    inner = schema["properties"].setdefault(part, inner)
    if required and part not in schema.setdefault("required", []):
        schema["required"].append(part)
    if rest:
        listed = rest[0].isdigit()
        _declare(inner["items"] if listed else inner, rest[listed:], leaf, required)


def _with_lists(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    inner = {key: _with_lists(each) for key, each in value.items()}
    return list(inner.values()) if "0" in inner else inner


class Workshop:
    """What the parts of one application share while it is being built."""

    def __init__(self, random: Random, namespace: str, language: str, ledgers: int = 0) -> None:
        self.random = random
        self.has_one_ledger = ledgers == 1
        """With two sorts of record, tools and users must say which they mean."""
        self.language = language
        """The language of the names in its instruction."""
        self.style = AppStyle(random, namespace)
        self.today = datetime.date(2024, 1, 1) + datetime.timedelta(random.randrange(3000))
        self.functions: dict[str, Function] = {}
        self.notes: list[str] = []
        """Paragraphs of the instruction."""
        self.topics: set[str] = set()
        """What its tools can do, so that nothing of the kind is called impossible."""

    def function(
        self,
        names: str,
        about: str,
        slots: Sequence[Slot],
        body: Callable[[Json], Any],
        *,
        writes: bool,
        needs_description: bool = False,
    ) -> Function:
        snake = choose(names, self.random)
        if snake.startswith("set_") and self.random.random() < 0.25:
            snake, needs_description = snake.removeprefix("set_"), True  # a noun may be a write too
        while (name := self.style.tool_name(snake)) in self.functions:
            snake += "_v2"
        about = choose(about, self.random)
        description = self.style.description(about, snake, writes=writes, needed=needs_description)
        self.functions[name] = Function(self.style, name, description, slots, body, writes=writes)
        return self.functions[name]
