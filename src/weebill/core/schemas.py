"""Reading JSON Schemas: references, alternatives, and values sent in the wrong type."""

from __future__ import annotations

import ast
import contextlib
import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from weebill.core.errors import DefinitionError
from weebill.core.jsonable import Json, Precise

MAX_DEPTH = 64

_NAMED = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")
_NESTED = (
    *("items", "prefixItems", "additionalItems", "additionalProperties", "contains", "not"),
    *("anyOf", "oneOf", "allOf", "if", "then", "else", "propertyNames"),
    *("unevaluatedItems", "unevaluatedProperties"),
)
_NUMBER = re.compile(r"[-+]?\d{1,31}((?:\.\d+)?(?:[eE][-+]?\d{1,2})?)", re.ASCII)
_NOT_FINITE = re.compile(r"\s*[-+]?(nan|inf(inity)?|[\d.]+e\+?\d{3,})\s*", re.I)
_WORDS = {"true": True, "false": False, "null": None, "none": None}
_TYPE_NAMES = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


def walk(schema: Any, depth: int = 0) -> Iterator[Json]:
    """The schema and every schema inside it."""
    if depth > MAX_DEPTH:
        raise DefinitionError(f"The schema is nested more than {MAX_DEPTH} levels deep.")
    if isinstance(schema, list):
        for item in schema:
            yield from walk(item, depth)
    elif isinstance(schema, dict):
        yield schema
        for keyword in (*_NAMED, "dependencies"):
            if isinstance(schema.get(keyword), dict):
                yield from walk(list(schema[keyword].values()), depth + 1)
        for keyword in _NESTED:
            yield from walk(schema.get(keyword), depth + 1)


def follow(reference: str, root: Json) -> Any:
    """What a `$ref` points to. Only the schema itself is ever consulted."""
    base, _, pointer = reference.partition("#")
    for node in walk(root) if base or pointer[:1] not in ("", "/") else ():
        names = (node.get("$id"), node.get("id"), f"#{node.get('$anchor')}")
        if reference in names:
            return node
    target: Any = root
    try:
        if base not in ("", str(root.get("$id", root.get("id"))).rstrip("#")):
            raise LookupError
        if pointer[:1] not in ("", "/"):
            raise LookupError
        for part in pointer.split("/")[1:]:
            key = unquote(part).replace("~1", "/").replace("~0", "~")
            target = target[int(key) if isinstance(target, list) else key]
    except (LookupError, TypeError, ValueError):
        raise DefinitionError(
            f'"$ref": {reference!r} points to nothing inside the schema, and references are '
            'never fetched. Put its target under "$defs".'
        ) from None
    return target


def flatten(schema: Any, root: Json, depth: int = 0) -> Json:
    """One level of a schema, with its `$ref` and `allOf` merged in."""
    if not isinstance(schema, dict) or depth > 8:
        return {}
    parts = list(schema.get("allOf", ()))
    if isinstance(schema.get("$ref"), str):
        parts.append(follow(schema["$ref"], root))
    own = {key: value for key, value in schema.items() if key not in ("$ref", "allOf")}
    for part in parts:
        own = _merge(flatten(part, root, depth + 1), own)
    return own


def _merge(base: Json, over: Json) -> Json:
    merged = {**base, **over}
    if "properties" in base and "properties" in over:
        merged["properties"] = {**base["properties"], **over["properties"]}
    if isinstance(base.get("required"), list) and isinstance(over.get("required"), list):
        merged["required"] = list(dict.fromkeys(base["required"] + over["required"]))
    return merged


def alternatives(schema: Any, root: Json, depth: int = 0) -> list[Json]:
    """The flat schemas that a value may match, each with at most one `type`."""
    flat = flatten(schema, root)
    for keyword in ("anyOf", "oneOf"):
        if keyword in flat:
            shared = {key: value for key, value in flat.items() if key != keyword}
            options = [_merge(shared, flatten(option, root)) for option in flat[keyword]]
            if depth > 3:
                return [{}]
            return [each for option in options for each in alternatives(option, root, depth + 1)]
    if "const" in flat:
        flat["enum"] = [flat["const"]]
    kind = flat.get("type") or _implied_type(flat)
    kinds = kind if isinstance(kind, list) else [kind]
    return [{**flat, "type": kind} if kind else flat for kind in kinds]


def _implied_type(flat: Json) -> str | list[str] | None:
    if "enum" in flat:
        return list(dict.fromkeys(type_name(value) for value in flat["enum"]))
    if "properties" in flat:
        return "object"
    return "array" if "items" in flat or "prefixItems" in flat else None


def type_name(value: Any) -> str:
    return _TYPE_NAMES.get(type(value), "object")


def accepts(option: Json, value: Any) -> bool:
    """Whether the value has the type that one alternative asks for."""
    wanted, got = option.get("type"), type_name(value)
    return wanted in (None, got) or (wanted, got) == ("number", "integer")


def required(flat: Mapping[str, Any]) -> list[str]:
    names = flat.get("required")
    return names if isinstance(names, list) else []


def coerce(value: Any, schema: Any, root: Json) -> Any:
    """Undo the harmless slips of models: quoted numbers, JSON encoded twice, null for absent."""
    if not (isinstance(schema, dict) and schema):
        return _rounded(value)
    options = alternatives(schema, root)
    if type(value) is Precise:
        # A Decimal takes a number or text, and only text keeps every digit.
        exact = {"number", "string"} <= {option.get("type") for option in options}
        value = value.digits if exact else float(value)
    if not any(accepts(option, value) for option in options):
        value = next(
            (new for new in _readings(value) if any(accepts(each, new) for each in options)), value
        )
    option = _only_fit(options, value)
    if isinstance(value, list):
        return [coerce(item, _part(option, at), root) for at, item in enumerate(value)]
    if isinstance(value, dict):
        return {
            key: coerce(item, _part(option, key), root)
            for key, item in value.items()
            if key in required(option) or not _stands_for_absent(item, _part(option, key), root)
        }
    return value


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return float(value) if type(value) is Precise else value


def _stands_for_absent(value: Any, schema: Any, root: Json) -> bool:
    """Null where null is not allowed, or empty text where a number or a choice belongs."""
    if value is None:
        return not nullable(schema, root)
    return value == "" and not any(
        accepts(option, "") and "" in option.get("enum", [""]) and "format" not in option
        for option in alternatives(schema, root)
    )


def false_numbers(value: Any, schema: Any, root: Json) -> Iterator[tuple[str | int, ...]]:
    """Where true, NaN or infinity stands for a number. Validators let these through."""
    options = alternatives(schema, root)
    if isinstance(value, list | dict):
        option = _only_fit(options, value)
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from ((key, *rest) for rest in false_numbers(item, _part(option, key), root))
    elif isinstance(value, float):
        yield from [()] * (not math.isfinite(value))
    elif isinstance(value, bool) or (isinstance(value, str) and _NOT_FINITE.fullmatch(value)):
        numeric = any(option.get("type") in ("integer", "number") for option in options)
        yield from [()] * (numeric and not any(accepts(option, value) for option in options))


def _only_fit(options: list[Json], value: Any) -> Json:
    fitting = [option for option in options if accepts(option, value)]
    return fitting[0] if len(fitting) == 1 else {}


def _part(option: Json, key: str | int) -> Any:
    """The schema of one item or field, where that is plain to see."""
    if isinstance(key, str):
        others = None if "patternProperties" in option else option.get("additionalProperties")
        return option.get("properties", {}).get(key, others)
    items = option.get("items")
    fixed = items if isinstance(items, list) else option.get("prefixItems", ())
    rest = option.get("additionalItems") if isinstance(items, list) else items
    return fixed[key] if isinstance(fixed, list) and key < len(fixed) else rest


def nullable(schema: Any, root: Json) -> bool:
    return any(accepts(option, None) for option in alternatives(schema, root))


def _readings(value: Any) -> Iterator[Any]:
    if isinstance(value, str):
        text = value.strip()
        if text.lower() in _WORDS:
            yield _WORDS[text.lower()]
        elif number := _NUMBER.fullmatch(text):
            yield (read := float(text) if number[1] else int(text))
            yield from _readings(read) if number[1] else ()
        elif text[:1] in ("[", "{"):
            yield from _decoded(text)
    elif type(value) is float and value.is_integer():
        yield int(value)
    elif type(value) is int:
        yield str(value)


def _decoded(text: str) -> Iterator[Any]:
    """JSON, or the same as Python prints it."""
    for read in (json.loads, ast.literal_eval):
        with contextlib.suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            yield json.loads(json.dumps(read(text)))
            return
