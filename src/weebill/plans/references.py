"""Arguments that stand for the goal, or for part of an earlier step's output."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from weebill.core.jsonable import as_text, jsonable

GOAL = "goal"
_FIELD = re.compile(r"\{\{|\}\}|\{([\w.-]+)\}")


class Unresolved(LookupError):
    """An output does not have the part that was referred to."""


@dataclass(frozen=True)
class Ref:
    """A value by its path, as in `Ref("find.orders.0.id")`. `Ref("goal")` is the request."""

    path: str


@dataclass(frozen=True)
class Template:
    """Text with paths in braces, as in `Template("Dear {find.name}")`. `{{` is a brace."""

    text: str


def references(value: Any) -> Iterator[Ref]:
    if isinstance(value, Ref):
        yield value
    elif isinstance(value, Template):
        yield from map(Ref, filter(None, _FIELD.findall(value.text)))
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from references(item)


def steps_named(value: Any) -> set[str]:
    """The ids of the steps that the value's references lead to."""
    return {ref.path.partition(".")[0] for ref in references(value)} - {GOAL}


def resolve(value: Any, outputs: Mapping[str, Any]) -> Any:
    """The value with its references filled in. What they bring in is data, and is not read."""
    if isinstance(value, Ref):
        return _find(value.path, outputs)
    if isinstance(value, Template):
        return _FIELD.sub(
            lambda found: as_text(_find(found[1], outputs)) if found[1] else found[0][0], value.text
        )
    if isinstance(value, Mapping):
        return {key: resolve(item, outputs) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [resolve(item, outputs) for item in value]
    return value


def _find(path: str, outputs: Mapping[str, Any]) -> Any:
    step, *parts = path.split(".")
    value = jsonable(outputs[step])
    for part in parts:
        try:
            value = value[int(part) if isinstance(value, list) else part]
        except (LookupError, TypeError, ValueError):
            raise Unresolved(
                f"{path} does not exist, as {as_text(value):.120} has no {part!r}"
            ) from None
    return value
