"""The JSON Schema of the events, derived from their classes."""

from __future__ import annotations

import inspect

from pydantic import TypeAdapter

from weebill.core import events
from weebill.core.jsonable import Json


def event_schema() -> Json:
    """It allows extra fields, since later releases may add some."""
    kinds = {kind.__name__: kind for kind in events.KINDS}
    _, whole = TypeAdapter.json_schemas(
        [(name, "serialization", TypeAdapter(kind)) for name, kind in kinds.items()]
    )
    definitions = whole["$defs"]
    for name, kind in kinds.items():
        event = definitions[name]
        event["properties"] = {"type": {"const": kind.type}, **event["properties"]}
        event["required"] = list(event["properties"])
        if not (kind.__doc__ or "").startswith(f"{name}("):  # else the dataclass made it up
            event["description"] = inspect.getdoc(kind)
    # A result is written without its events.
    del definitions["Result"]["properties"]["events"], definitions["Event"]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A weebill event",
        "oneOf": [{"$ref": f"#/$defs/{name}"} for name in kinds],
        "$defs": definitions,
    }
