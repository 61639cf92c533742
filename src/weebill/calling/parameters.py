"""What a schema says about each of its fields."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from weebill.calling.words import words
from weebill.core import schemas
from weebill.core.jsonable import Json
from weebill.tools.definition import Tool

T = TypeVar("T")

# How code names a key, whatever language its users speak.
_KEY_NAMES = frozenset({"id", "ids", "uuid", "guid", "sku", "isbn", "iban", "no", "nr", "ref"})


def names_a_key(name: str) -> bool:
    return bool(_KEY_NAMES.intersection(words(name)[-1:]))


def kind_of(key: str) -> str:
    """What an id is of: the "order" of `order_id`."""
    return " ".join(each for each in words(key) if not names_a_key(each))


@dataclass(frozen=True)
class Parameter:
    name: str
    schema: Json
    root: Json
    required: bool

    @functools.cached_property
    def options(self) -> list[Json]:
        """The schemas that a value other than null may match."""
        found = schemas.alternatives(self.schema, self.root)
        return [option for option in found if option.get("type") != "null"] or found or [{}]

    @property
    def note(self) -> str:
        return str(self.schema.get("description", ""))

    @property
    def choices(self) -> list[Any]:
        return [choice for option in self.options for choice in option.get("enum", ())]

    @property
    def formats(self) -> set[str | None]:
        return {option.get("format") for option in self.options}

    @property
    def is_whole(self) -> bool:
        return all(option.get("type") == "integer" for option in self.options)

    @property
    def nullable(self) -> bool:
        return any(o.get("type") == "null" for o in schemas.alternatives(self.schema, self.root))

    @property
    def is_key(self) -> bool:
        """Whether it is an id or an address: a value that nobody can work out."""
        keyed = names_a_key(self.name) or bool(self.formats & {"email", "uuid"})
        return keyed and not self.choices

    @property
    def item(self) -> Parameter:
        """For a list, the same of each of its items."""
        items = schemas.flatten(self.options[0].get("items"), self.root)
        return Parameter(self.name, items, self.root, self.required)

    @property
    def fields(self) -> list[Parameter]:
        return members(self.options[0], self.root) if len(self.options) == 1 else []


def members(schema: Json, root: Json | None = None) -> list[Parameter]:
    """An object's properties, the required ones first."""
    root = root or schema
    flat = schemas.flatten(schema, root)
    needed = schemas.required(flat)
    fields = flat.get("properties", {})
    listed = [
        Parameter(name, schemas.flatten(fields.get(name), root), root, name in needed)
        for name in dict.fromkeys([*fields, *needed])
    ]
    return sorted(listed, key=lambda parameter: not parameter.required)


def once_a_tool(work_out: Callable[[Tool], T]) -> Callable[[Tool], T]:
    """Keeps each result for as long as its tool lives, so it must not refer to the tool."""
    known: weakref.WeakKeyDictionary[Tool, T] = weakref.WeakKeyDictionary()

    @functools.wraps(work_out)
    def cached(tool: Tool) -> T:
        if tool not in known:
            known[tool] = work_out(tool)
        return known[tool]

    return cached


@once_a_tool
def parameters(tool: Tool) -> tuple[Parameter, ...]:
    return tuple(members(tool.parameters))


def needs_several_values(tool: Tool) -> bool:
    return sum(each.required for each in parameters(tool)) > 1


def numbered_subject(tool: Tool) -> str | None:
    """The name of its first parameter, if that is any whole number."""
    for first in parameters(tool)[:1]:
        if first.required and first.is_whole and not first.choices:
            return first.name
    return None
