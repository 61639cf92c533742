"""The validator for a JSON Schema as people write it, which never leaves the schema itself."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import jsonschema

from weebill.core import patterns, schemas
from weebill.core.errors import DefinitionError
from weebill.core.jsonable import Json

_LATEST = jsonschema.Draft202012Validator
_RULES = {*_LATEST.VALIDATORS, *jsonschema.Draft7Validator.VALIDATORS}
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_REMARKS = {"title", "description", "default", "examples", "definitions", "deprecated", "nullable"}


def validator_for(original: Json) -> Any:
    """Raises `DefinitionError`, naming the keyword, for a schema that cannot be enforced."""
    schema = json.loads(json.dumps(original))
    if not isinstance(schema.get("$schema", ""), str):
        raise DefinitionError('"$schema" must be the address of a draft, or be left out.')
    _refuse_bare_fields(schema)
    stated: Any = jsonschema.validators.validator_for(schema, default=None)  # type: ignore[arg-type]
    schema.pop("$schema", None)  # or a reference to the root would bring back the stock class
    parts = _parts(schema)
    for node in {id(node): node for part in parts.values() for node in schemas.walk(part)}.values():
        _translate_patterns(node)
        if stated is None:
            _modernise(node)
    kind = stated or _LATEST
    for place, part in parts.items():
        try:
            kind.check_schema(part)
        except jsonschema.SchemaError as error:
            where = "/".join(filter(None, [place, *map(str, error.absolute_path)]))
            raise DefinitionError(
                f"The JSON Schema is wrong at {where}: {error.message}."
            ) from None
    extend: Any = jsonschema.validators.extend
    rules = _OWN_RULES | {"unevaluatedProperties": functools.partial(_unevaluated, schema)}
    exact = extend(kind, {name: rules[name] for name in rules if name in kind.VALIDATORS})
    return exact(schema, format_checker=jsonschema.FormatChecker(), **_offline())


def _refuse_bare_fields(schema: Json) -> None:
    """JSON Schema ignores unknown keys, so `{"name": "string"}` would let every value pass."""
    fields = [key for key in schema if key not in _REMARKS and not key.startswith(("$", "x-"))]
    if fields and _RULES.isdisjoint(schema):
        raise DefinitionError(
            f"{fields[0]!r:.80} is no JSON Schema keyword, so this schema would accept anything. "
            'Write fields as {"type": "object", "properties": {"name": {"type": "string"}}}.'
        )


def _parts(root: Json) -> dict[str, Any]:
    """The root, and by reference what it keeps under other keys, such as OpenAPI's `components`."""
    parts: dict[str, Any] = {"": root}
    waiting = list(schemas.walk(root))
    seen = set(map(id, waiting))
    while waiting:
        node = waiting.pop()
        for reference in (node.get("$ref"), node.get("$dynamicRef")):
            if isinstance(reference, str):
                target = schemas.follow(reference, root)
                if not isinstance(target, dict | bool):
                    raise DefinitionError(f'"$ref": {reference!r} does not point to a schema.')
                if isinstance(target, dict) and id(target) not in seen:
                    parts[reference] = target
                    waiting += (found := list(schemas.walk(target)))
                    seen.update(map(id, found))
    return parts


def _translate_patterns(node: Json) -> None:
    try:
        if isinstance(node.get("pattern"), str):
            node["pattern"] = patterns.translated(node["pattern"])
        if isinstance(named := node.get("patternProperties"), dict):
            node["patternProperties"] = {patterns.translated(key): named[key] for key in named}
    except (re.error, OverflowError) as error:
        keyword = "pattern" if "pattern" in node else "patternProperties"
        raise DefinitionError(
            f'"{keyword}": {node[keyword]!r:.120} cannot be checked ({error}).'
        ) from None


def _modernise(node: Json) -> None:
    """A schema that names no draft often has an older one's keywords, and still means them."""
    if isinstance(node.get("items"), list):
        node["prefixItems"] = node["items"]
        node["items"] = node.pop("additionalItems", True)
    for bound, strict in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(node.get(strict), bool) and node.pop(strict) and bound in node:
            node[strict] = node.pop(bound)
    if isinstance(node.get("dependencies"), dict):
        for name, needs in node["dependencies"].items():
            keyword = "dependentRequired" if isinstance(needs, list) else "dependentSchemas"
            if isinstance(node.setdefault(keyword, {}), dict):
                node[keyword].setdefault(name, needs)


def _multiple_of(validator: Any, step: float, value: Any, _: Json) -> Iterator[Exception]:
    """In decimal, as it was written: in binary, 19.99 is no multiple of 0.01."""
    if validator.is_type(value, "number") and Fraction(repr(value)) % Fraction(repr(step)):
        yield jsonschema.ValidationError(f"{value!r} is not a multiple of {step!r}")


def _pattern(validator: Any, pattern: str, value: Any, _: Json) -> Iterator[Exception]:
    if validator.is_type(value, "string") and not patterns.is_found(pattern, value):
        yield jsonschema.ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, named: Json, value: Any, _: Json) -> Iterator[Exception]:
    for key in value if validator.is_type(value, "object") else ():
        for pattern, schema in named.items():
            if patterns.is_found(pattern, key):
                yield from validator.descend(value[key], schema, path=key, schema_path=pattern)


def _additional_properties(validator: Any, rule: Any, value: Any, node: Json) -> Any:
    """The stock rule would match the patterns itself, so it is handed the keys that they take."""
    named = node.get("patternProperties", ())
    if named and validator.is_type(value, "object"):
        taken = [key for key in value if any(patterns.is_found(each, key) for each in named)]
        node = {"properties": dict.fromkeys([*node.get("properties", ()), *taken])}
    return _LATEST.VALIDATORS["additionalProperties"](validator, rule, value, node)


def _unevaluated(root: Json, validator: Any, rule: Any, value: Any, node: Json) -> Any:
    """`unevaluatedProperties` is `additionalProperties` over all the schemas that apply here."""
    if not validator.is_type(value, "object"):
        return ()
    applied = list(_applied(root, validator, value, node))
    inner_rest = any("unevaluatedProperties" in each for each in applied[1:])
    if inner_rest or any("additionalProperties" in each for each in applied):
        return ()
    merged = {
        keyword: {key: True for each in applied for key in each.get(keyword, ())}
        for keyword in ("properties", "patternProperties")
    }
    return _additional_properties(validator, rule, value, merged)


def _applied(root: Json, validator: Any, value: Json, node: Any) -> Iterator[Json]:
    """The node, and the schemas within it that describe this very value."""

    def fits(schema: Any) -> bool:
        return next(validator.descend(value, schema), None) is None

    if not isinstance(node, dict):
        return
    yield node
    inner = [schemas.follow(node[key], root) for key in _REFERENCES if key in node]
    inner += node.get("allOf", ())
    inner += filter(fits, [*node.get("anyOf", ()), *node.get("oneOf", ())])
    inner += [each for key, each in node.get("dependentSchemas", {}).items() if key in value]
    if "if" in node:
        inner += [node["if"], node.get("then")] if fits(node["if"]) else [node.get("else")]
    for each in inner:
        yield from _applied(root, validator, value, each)


_OWN_RULES: dict[str, Any] = {
    "multipleOf": _multiple_of,
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional_properties,
}


def _offline() -> dict[str, Any]:
    try:
        from referencing import Registry
    except ImportError:  # the jsonschema that runs in a browser predates it, and has no sockets
        return {}
    return {"registry": Registry()}
