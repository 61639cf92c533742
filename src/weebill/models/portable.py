"""Rewrites a request into the narrow form that every provider takes, and the reply back."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import re
import zlib
from collections.abc import AsyncGenerator, Sequence

from weebill.core import schemas
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import Message, new_id
from weebill.core.provider_schemas import spelt_out
from weebill.models.contract import (
    Finish,
    ModelEvent,
    Progress,
    ProposedCall,
    Request,
    TextDelta,
    ToolSpec,
)

NINE_CHARACTERS = r"[A-Za-z0-9]{9}"
"""The call id that everyone accepts, and the only one that Mistral does."""

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
_WRAPPER = "value"
_DEFINITIONS = ("$defs", "definitions")


class Portable:
    """`request` is what to send. With `object_root`, another kind of schema is put in an object."""

    def __init__(self, request: Request, *, object_root: bool, ids: str = r".+") -> None:
        calls = [call for message in request.messages for call in message.calls]
        self._aliases = _aliases([t.name for t in request.tools] + [call.name for call in calls])
        schema = request.schema
        self._wrapped = object_root and needs_wrapping(schema)
        messages = with_valid_ids(request.messages, ids)
        self._ids = {
            call.id for message in (*request.messages, *messages) for call in message.calls
        }
        self.request = dataclasses.replace(
            request,
            messages=tuple(map(self._renamed, messages)),
            tools=tuple(
                ToolSpec(self._aliases[tool.name], tool.description, _one_object(tool.parameters))
                for tool in request.tools
            ),
            schema=_wrap(schema) if self._wrapped and schema is not None else schema,
        )

    async def restore(
        self, events: AsyncGenerator[ModelEvent, None]
    ) -> AsyncGenerator[ModelEvent, None]:
        """The reply, as if the request had gone unchanged."""
        names = {alias: name for name, alias in self._aliases.items()}
        held: list[str] = []
        async with contextlib.aclosing(events):
            async for event in events:
                if isinstance(event, ProposedCall):
                    # Some servers count from call_0 again in every reply.
                    id = new_id() if event.id in self._ids else event.id
                    self._ids.add(id)
                    event = dataclasses.replace(
                        event, name=names.get(event.name, event.name), id=id
                    )
                elif self._wrapped and isinstance(event, TextDelta):
                    held.append(event.text)
                    event = Progress()
                elif held and isinstance(event, Finish):
                    yield TextDelta(_unwrap("".join(held)))
                yield event

    def _renamed(self, message: Message) -> Message:
        calls = (dataclasses.replace(call, name=self._aliases[call.name]) for call in message.calls)
        name = message.name and self._aliases.get(message.name, message.name)
        return dataclasses.replace(message, calls=tuple(calls), name=name)


def with_valid_ids(messages: Sequence[Message], form: str) -> tuple[Message, ...]:
    """Each call gets an id of that form which no other has. A history keeps its ids as it grows."""
    given: set[str] = set()
    waiting: dict[str | None, list[str]] = {}
    changed = []
    for message in messages:
        calls = []
        waiting = {} if message.calls else waiting
        for call in message.calls:
            fits = call.id not in given and re.fullmatch(form, call.id)
            id = call.id if fits else f"c{_digest(f'{call.id} {len(given)}')}"
            given.add(id)
            waiting.setdefault(call.id, []).append(id)
            calls.append(dataclasses.replace(call, id=id))
        answered = ids.pop(0) if (ids := waiting.get(message.call_id)) else message.call_id
        changed.append(dataclasses.replace(message, calls=tuple(calls), call_id=answered))
    return tuple(changed)


def with_plain_tools(request: Request) -> Request:
    """For a server that makes a grammar of the tools, and a prompt through a template."""
    tools = (
        dataclasses.replace(tool, parameters=_one_object(spelt_out(tool.parameters)))
        for tool in request.tools
    )
    return dataclasses.replace(request, tools=tuple(tools))


def needs_wrapping(schema: Json | None) -> bool:
    return schema is not None and schema.get("type") != "object"


def _aliases(names: Sequence[str]) -> dict[str, str]:
    aliases = {name: name for name in names if _NAME.fullmatch(name)}
    for name in sorted(set(names) - set(aliases)):
        alias = re.sub(r"[^A-Za-z0-9_-]|^(?![A-Za-z_])", "_", name)
        if len(alias) > 64 or alias in aliases.values():
            alias = f"{alias[:55]}_{_digest(name)}"
        aliases[name] = alias
    return aliases


def _digest(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def _one_object(schema: Json) -> Json:
    """Providers refuse a union or a reference at the top of a tool's parameters."""
    if not {"anyOf", "oneOf", "allOf", "$ref"} & schema.keys():
        return {"properties": {}, **schema, "type": "object"}
    options = [each for each in schemas.alternatives(schema, schema) if schemas.accepts(each, {})]
    fields: dict[str, list[Json]] = {}
    for option in options:
        for name, field in option.get("properties", {}).items():
            if field not in fields.setdefault(name, []):
                fields[name].append(field)
    return {
        "type": "object",
        "properties": {k: v[0] if len(v) == 1 else {"anyOf": v} for k, v in fields.items()},
        "required": [k for k in fields if all(k in schemas.required(each) for each in options)],
        **{key: schema[key] for key in _DEFINITIONS if key in schema},
    }


def _wrap(schema: Json) -> Json:
    return {
        "type": "object",
        "properties": {_WRAPPER: {k: v for k, v in schema.items() if k not in _DEFINITIONS}},
        "required": [_WRAPPER],
        "additionalProperties": False,
        **{key: schema[key] for key in _DEFINITIONS if key in schema},
    }


def _unwrap(text: str) -> str:
    with contextlib.suppress(ValueError, RecursionError):
        value = json.loads(text)
        if isinstance(value, dict) and list(value) == [_WRAPPER]:
            return as_json(value[_WRAPPER])
    return text
