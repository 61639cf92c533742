"""Events as plain JSON. A file's events may be of unknown types, or edited, so reading is lax."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from weebill.core.errors import UsageError
from weebill.core.jsonable import Json
from weebill.core.result import Event, Result

Events: TypeAlias = Result | Iterable[Event | Json]
"""A result, its `events`, or what `read` gives."""


def records_of(events: Events) -> Iterator[Json]:
    return map(record_of, events.events if isinstance(events, Result) else events)


def record_of(event: Event | Json) -> Json:
    if isinstance(event, Event):
        return event.to_dict()
    if not isinstance(event, dict):
        raise UsageError(f"{event!r:.60} is not an event. For a file, use weebill.trace.read.")
    return event


def number(value: Any) -> float:
    return value if type(value) in (int, float) and abs(value) < math.ldexp(1, 53) else 0


def mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
