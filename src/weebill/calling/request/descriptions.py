"""Tools and output types in as few tokens as keep their types, choices and limits in view."""

from __future__ import annotations

from typing import Any

from weebill.calling.parameters import members, parameters
from weebill.core import schemas
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import call_text
from weebill.tools.definition import Tool

_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "null"}
_LIMITS = {
    "minimum": ">= {}",
    "exclusiveMinimum": "> {}",
    "maximum": "<= {}",
    "exclusiveMaximum": "< {}",
    "multipleOf": "multiple of {}",
    "minLength": "at least {} characters",
    "maxLength": "at most {} characters",
    "minItems": "at least {} items",
    "maxItems": "at most {} items",
    "pattern": "matching {}",
    "format": "as {}",
}
_FORMATS = {"date": "YYYY-MM-DD", "time": "HH:MM:SS", "date-time": "YYYY-MM-DDTHH:MM:SSZ"}
_DEEPEST = 4
_ABSENT = "Where a field may be null and its value is not given, write null. Never guess one."


def description(tool: Tool) -> str:
    """The tool's own, and what its author has declared beside it."""
    supplied = [f"Get {name} from {source}." for name, source in tool.supplied_by.items()]
    shown = [
        f"Example: for {as_json(request)}, {call_text(tool.name, arguments)}"
        for request, arguments in tool.examples.items()
    ]
    return " ".join(filter(None, [tool.description, *supplied, *shown]))


def card(tool: Tool) -> str:
    heading = f"{tool.name}: {description(tool)}".removesuffix(": ")
    return "\n".join([heading, *field_lines(tool.parameters)])


def signature(tool: Tool) -> str:
    """The tool as a Python function. Only a parameter that has a description takes a line."""
    taken, notes = [], []
    for each in parameters(tool):
        kind = type_text(each.schema, each.root, hide_null=not each.required)
        default = "" if each.required else f" = {as_json(each.schema.get('default'))}"
        taken.append(f"{each.name}: {kind}{default}")
        notes += [f"  {each.name}: {' '.join(each.note.split())}"] if each.note else []
    heading = f"{tool.name}({', '.join(taken)})  # {' '.join(description(tool).split())}"
    return "\n".join([heading.removesuffix("  # "), *notes])


def field_lines(schema: Json) -> list[str]:
    """A line for each property of an object."""
    flat = schemas.flatten(schema, schema)
    needed = schemas.required(flat)
    lines = []
    for name, field in flat.get("properties", {}).items():
        kind = type_text(field, schema, hide_null=name not in needed)
        note = schemas.flatten(field, schema).get("description", "")
        line = f"- {name} ({kind}{'' if name in needed else ', optional'}): {note}"
        lines.append(" ".join(line.split()).removesuffix(":"))
    return lines


def type_text(schema: Any, root: Json, depth: int = 0, *, hide_null: bool = False) -> str:
    options = schemas.alternatives(schema, root)
    shown = [each for each in options if not (hide_null and each.get("type") == "null")] or options
    return "|".join(dict.fromkeys(_option_text(option, root, depth) for option in shown))


def _option_text(option: Json, root: Json, depth: int) -> str:
    kind = option.get("type")
    if "enum" in option:
        return "|".join(map(as_json, option["enum"]))
    if kind == "array":
        text = _list_text(option, root, depth)
    elif kind == "object":
        text = _object_text(option, root, depth)
    else:
        text = _TYPES.get(str(kind), "any")
    limits = [
        wording.format(_FORMATS.get(option[key], option[key]))
        for key, wording in _LIMITS.items()
        if type(option.get(key)) in (int, float, str)
    ]
    return f"{text} {' and '.join(limits)}".rstrip()


def _list_text(option: Json, root: Json, depth: int) -> str:
    items = option.get("prefixItems") or option.get("items")
    if not items or depth >= _DEEPEST:
        return "list"
    if isinstance(items, list):
        return f"[{', '.join(type_text(item, root, depth + 1) for item in items)}]"
    return f"list[{type_text(items, root, depth + 1)}]"


def _object_text(option: Json, root: Json, depth: int) -> str:
    if depth >= _DEEPEST:
        return "dict"
    if not option.get("properties"):
        values = option.get("additionalProperties")
        typed = isinstance(values, dict) and values
        return f"dict[str, {type_text(values, root, depth + 1)}]" if typed else "dict"
    fields = []
    for name, field in option["properties"].items():
        note = schemas.flatten(field, root).get("description")
        mark = "" if name in schemas.required(option) else "?"
        text = f"{name}{mark}: {type_text(field, root, depth + 1)}"
        fields.append(f"{text} ({note})" if note else text)
    return f"{{{', '.join(fields)}}}"


def output_text(schema: Json) -> str:
    """Tells a model what form its answer must take."""
    if lines := field_lines(schema):
        absent = [_ABSENT] if any(each.nullable for each in members(schema)) else []
        return "\n".join(["Answer with one JSON object that has these fields:", *lines, *absent])
    return f"Answer with one JSON value of this type: {type_text(schema, schema)}"
