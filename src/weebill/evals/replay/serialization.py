"""Requests, model events and capabilities as a recording holds them.

What has its default value is left out, so that a field added later breaks no recording.
"""

from __future__ import annotations

import dataclasses
from typing import Any

from weebill.core.digests import digest
from weebill.core.errors import ContextOverflow, ModelError
from weebill.core.jsonable import Json, jsonable
from weebill.core.result import Usage
from weebill.models.contract import (
    Capabilities,
    Finish,
    ModelEvent,
    Progress,
    ProposedCall,
    Request,
    TextDelta,
    ThinkingDelta,
)

_EVENTS: dict[str, type[ModelEvent]] = {
    "text": TextDelta,
    "thinking": ThinkingDelta,
    "call": ProposedCall,
    "progress": Progress,
    "finish": Finish,
}


def _stated(value: Any) -> Json:
    found = ((field, getattr(value, field.name)) for field in dataclasses.fields(value))
    return {
        field.name: _stated(each) if dataclasses.is_dataclass(each) else jsonable(each)
        for field, each in found
        if field.compare and each != field.default
    }


def request_to(request: Request) -> Json:
    """Calls are numbered, since their ids are new in every run."""
    plain = _stated(request)
    numbers: dict[str, int] = {}
    for message in plain["messages"]:
        for call in message.get("calls", ()):
            call["id"] = numbers.setdefault(call["id"], len(numbers) + 1)
        for unsent in ("outcome", "user_said", "writes"):  # a model reads them in the content
            message.pop(unsent, None)
        if "call_id" in message:
            message["call_id"] = numbers.get(message["call_id"])
        if "media" in message:
            message["media"] = [digest(each) for each in message["media"]]
    return plain


def event_to(event: ModelEvent) -> list[Json]:
    if event == Progress():
        return []
    kind = next(name for name, each in _EVENTS.items() if isinstance(event, each))
    return [{"type": kind} | {key: value for key, value in _stated(event).items() if key != "id"}]


def overflow_to(error: ContextOverflow) -> Json:
    sizes = {"needed": error.needed, "window": error.window}
    return {"type": "overflow", "message": str(error), **sizes}


def event_from(plain: Json) -> ModelEvent:
    """Raises the error that was recorded, if one was."""
    fields = {key: value for key, value in plain.items() if key != "type"}
    if plain["type"] == "overflow":
        raise ContextOverflow(**fields)
    if plain["type"] == "unparsed":
        raise ModelError(fields["message"])
    if "usage" in fields:
        fields["usage"] = Usage(**fields["usage"])
    return _EVENTS[plain["type"]](**fields)


def capabilities_to(capabilities: Capabilities) -> Json:
    return {
        name: sorted(value) if isinstance(value, frozenset) else value
        for name, value in vars(capabilities).items()
    }


def capabilities_from(plain: Json) -> Capabilities:
    known = vars(Capabilities())
    fields: Json = {
        name: frozenset(value) if isinstance(value, list) else value
        for name, value in plain.items()
        if name in known
    }
    fields.setdefault("weak", plain.get("profile") == "strict")  # one flag in older recordings
    return Capabilities(**fields)
