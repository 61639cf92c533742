"""What a tool's name, description and schema say about it, worked out once for each tool."""

from __future__ import annotations

import functools
import re
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from weebill.calling.words import stem, terms, words
from weebill.core import schemas
from weebill.core.jsonable import Json
from weebill.tools.definition import Tool

T = TypeVar("T")

_ID_WORDS = {"id", "ids", "uuid", "sku", "isbn", "iban", "ref", "reference"}
_ADDRESS_WORDS = {"email", "phone"}
_DESCRIBED_ID = re.compile(r"\W*(?:\w+\W+){0,3}?(id|identifier|e-?mail address)\b", re.I)
COMPOSED = set(
    """body code command comment content description expression fact formula function key label
    message note path pattern prompt query question reason script sql subject summary text title
    value""".split()  # noqa: SIM905
)
GENERIC = {stem(word) for word in "include is has use enable with show flag type name".split()}  # noqa: SIM905
_NAMELESS = COMPOSED | {"name", "file", "filename", "item", "city", "location", "task"}
_EXAMPLES = re.compile(r"e\.g|example|such as|like\b", re.I)
_QUOTED = re.compile(r"""(?<!\w)(['"`])(.{1,40}?)\1(?!\w)""")
_LISTED = re.compile(r"(?:e\.g\.?|such as|like|can be|either|one of|example)[:,]? ([^.()]+)", re.I)
_PLAIN = re.compile(r"(?!etc)\w[\w/ -]{1,30}")
_PLACEHOLDERS = {"name", "value", "parameter", "string", "str", "your", "user", "unknown"}


@dataclass(frozen=True)
class Parameter:
    name: str
    schema: Json
    root: Json
    required: bool

    @functools.cached_property
    def options(self) -> list[Json]:
        found = schemas.alternatives(self.schema, self.root)
        return [option for option in found if option.get("type") != "null"] or found or [{}]

    @property
    def note(self) -> str:
        return str(self.schema.get("description", ""))

    @property
    def types(self) -> set[str | None]:
        return {option.get("type") for option in self.options}

    @property
    def choices(self) -> list[Any]:
        return [choice for option in self.options for choice in option.get("enum", ())]

    @functools.cached_property
    def suggested(self) -> list[Any]:
        """Its choices or, without any, the values that its description holds out."""
        if self.choices or "string" not in self.types:
            return self.choices
        found = [quoted[1] for quoted in _QUOTED.findall(self.note)]
        for listed in _LISTED.findall(self.note):
            found += re.split(r", (?:or |and )?| or | and |/", listed)
        return list(dict.fromkeys(filter(_PLAIN.fullmatch, map(str.strip, found))))

    @property
    def is_a_message(self) -> bool:
        return self.name in ("body", "text", "message", "content")

    @property
    def is_numeric(self) -> bool:
        return self.types <= {"integer", "number"}

    @functools.cached_property
    def names_something(self) -> bool:
        """Whether it is an id or an address: a value that nobody can work out."""
        named = words(self.name)
        if not named or self.choices or self.types & {"boolean", "object", "number"}:
            return False
        numbered = named[-1] in ("number", "no") and "string" in self.types
        return (
            named[-1] in _ID_WORDS
            or bool(_ADDRESS_WORDS & {named[0], named[-1]} and not COMPOSED & set(named))
            or numbered
            or self.schema.get("format") in ("email", "uuid")
            or bool(
                _DESCRIBED_ID.match(self.note) and not {"name", "names"} & set(words(self.note))
            )
        )

    def is_echoed_by(self, value: object) -> bool:
        """Whether a model has written the parameter's name where its value belongs."""
        said = set(words(value)) if isinstance(value, str) else set()
        return bool(said) and said <= {*words(self.name), *_PLACEHOLDERS}

    def lists(self, value: str) -> bool:
        """Whether its description gives the value as one of several choices, not as an example."""
        word = rf"['\"`]?\b{re.escape(value)}\b['\"`]?"
        among = re.search(
            rf"{word} ?(/|or |, ['\"`]?\w+['\"`]?(,| or))|(/|\bor) ?{word}", self.note
        )
        return bool(among) and not _EXAMPLES.search(self.note)

    def offers(self, value: object, said: set[str]) -> bool:
        """Whether the value is one of the tool's own words, used to pick among its options."""
        wanted = set(terms(str(value)))
        return bool(wanted and wanted <= said and not set(words(self.name)) & _NAMELESS)

    def inner(self, name: str, schema: Any, required: bool) -> Parameter:
        return Parameter(name, schemas.flatten(schema, self.root), self.root, required)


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


def required(tool: Tool) -> list[Parameter]:
    return [each for each in parameters(tool) if each.required]


@once_a_tool
def own_terms(tool: Tool) -> frozenset[str]:
    """The terms of its name and description."""
    return frozenset(terms(f"{tool.name} {tool.description}"))
