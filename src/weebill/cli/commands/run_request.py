"""The JSON that `run --json` takes. Its fields pass through the types of the flags."""

from __future__ import annotations

from typing import Any

import click

from weebill.core.errors import UsageError
from weebill.core.jsonable import Json

# Approval, keys and commands are left out: they have to come from whoever types the command.
_FLAGS = (
    *("agent", "model", "model_name", "instruction", "temperature", "window"),
    *("docs", "encoding", "session", "max_steps", "log", "no_log"),
)
_OWN: Json = {
    "prompt": {"type": "string", "description": "The message."},
    "input": {"description": "Any JSON value, as the input in place of a prompt."},
    "history": {"type": "array", "description": "Earlier messages, each with role and content."},
    "schema": {"type": "object", "description": "A JSON Schema that the answer has to fit."},
}
_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}


def request_schema(command: click.Command) -> Json:
    flags = {
        name: {"type": _json_type(option), "description": option.help}
        for name, option in _options(command).items()
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A request for `weebill run --json`",
        "type": "object",
        "properties": _OWN | flags,
        "additionalProperties": False,
    }


def read_request(data: Any, context: click.Context) -> tuple[Json, Json]:
    """The request's own fields, and those that stand for flags. A flag that was typed wins."""
    if not isinstance(data, dict):
        raise UsageError('A request is a JSON object, such as {"prompt": "Hello"}.')
    known, options = request_schema(context.command)["properties"], _options(context.command)
    own, flags = {}, {}
    for name, value in data.items():
        if name not in known:
            raise UsageError(f"A request has no field {name!r:.60}. It takes {', '.join(known)}.")
        if value is None:
            continue
        if (kind := known[name].get("type")) and type(value) not in _PYTHON_TYPES[kind]:
            raise UsageError(f"The request's {name!r} must be a JSON {kind}, not {value!r:.60}.")
        if name in _OWN:
            own[name] = value
            continue
        try:
            checked = options[name].type.convert(value, options[name], context)
        except click.BadParameter as error:
            raise UsageError(f"Invalid value for the request's {name!r}: {error.message}") from None
        if context.get_parameter_source(name) is click.core.ParameterSource.DEFAULT:
            flags[name] = checked
    return own, flags


def _options(command: click.Command) -> dict[str, click.Option]:
    options = (each for each in command.params if isinstance(each, click.Option))
    return {str(option.name): option for option in options if option.name in _FLAGS}


def _json_type(option: click.Option) -> str:
    if option.is_flag:
        return "boolean"
    if isinstance(option.type, click.FloatRange):
        return "number"
    return "integer" if isinstance(option.type, click.IntRange) else "string"
