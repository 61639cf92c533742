"""A Python type or a JSON Schema, as a schema to show a model and a check on its answer."""

from __future__ import annotations

import functools
import json
import operator
import re
import sys
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from weebill.core import schemas
from weebill.core.errors import DefinitionError
from weebill.core.jsonable import Json

MAX_SCHEMA_CHARS = 1_000_000

_MOST_PROBLEMS = 5


class Invalid(ValueError):
    """A value does not fit its shape. The message is written for the model to read."""


@dataclass(frozen=True)
class Shape:
    schema: Json
    _check: Callable[[Any], Any]

    def coerce(self, value: Any) -> Any:
        return schemas.coerce(value, self.schema, self.schema)

    def validate(self, value: Any) -> Any:
        """JSON data as the declared type, checked against the whole schema."""
        try:
            value = self.coerce(value)
            if places := list(schemas.false_numbers(value, self.schema, self.schema)):
                raise _invalid((place, "it must be a finite number") for place in places)
            return self._check(value)
        except RecursionError:
            raise Invalid("the value is nested too deeply") from None


def shape_of(wanted: Any) -> Shape:
    """Raises `DefinitionError` for a schema or a type that cannot be used."""
    if isinstance(wanted, Shape):
        return wanted
    if isinstance(wanted, Mapping):
        try:
            return _from_schema(json.dumps(wanted, default=_as_dict))
        except (TypeError, ValueError, RecursionError) as error:
            if isinstance(error, DefinitionError):
                raise
            raise DefinitionError(f"The JSON Schema is not plain JSON data: {error}.") from None
    try:
        hash(wanted)
    except TypeError:
        return _from_type.__wrapped__(wanted, "")
    # Literal["a", "b"] equals Literal["b", "a"], yet a model sees the order.
    return _from_type(wanted, repr(wanted))


def _as_dict(value: Any) -> Json:
    if isinstance(value, type) or typing.get_origin(value):
        raise DefinitionError(
            f"A dict is read as a JSON Schema, which cannot hold the Python type {value!r:.80}. "
            "Use a dataclass, a TypedDict or a pydantic model."
        )
    return dict(value)


@functools.lru_cache(maxsize=1024)
def _from_schema(text: str) -> Shape:
    from weebill.core.validators import validator_for  # jsonschema is slow to import

    if len(text) > MAX_SCHEMA_CHARS:
        raise DefinitionError(f"The JSON Schema has more than {MAX_SCHEMA_CHARS:,} characters.")
    schema = json.loads(text)
    validator = validator_for(schema)

    def check(value: Any) -> Any:
        try:
            errors = list(validator.iter_errors(value))
        except RecursionError:
            raise
        except Exception as error:  # such as a reference that a nested "$id" leads astray
            raise Invalid(f"the schema cannot be checked: {error!s:.200}") from None
        if errors:
            raise _invalid((error.absolute_path, error.message) for error in errors)
        return value

    return Shape(schema, check)


@functools.lru_cache(maxsize=1024)
def _from_type(wanted: Any, _spelling: str) -> Shape:
    import pydantic

    from weebill.core.pydantic_patterns import limited

    try:
        adapter: pydantic.TypeAdapter[Any] = pydantic.TypeAdapter(portable(wanted))
        schema, validate_json = adapter.json_schema(), limited(adapter)
    except Exception as error:
        reason = re.split(r"\. |\n", str(error))[0]
        raise DefinitionError(
            f"{wanted!r} cannot be written as JSON ({reason}). Use a plain type, an enum, a "
            "dataclass, a TypedDict, a pydantic model or a JSON Schema."
        ) from None
    for node in schemas.walk(schema):
        node.pop("title", None)

    def check(value: Any) -> Any:
        try:
            return validate_json(json.dumps(value))
        except pydantic.ValidationError as error:
            raise _invalid((each["loc"], each["msg"]) for each in error.errors()) from None

    return Shape(schema, check)


def _invalid(problems: Iterable[tuple[Iterable[object], str]]) -> Invalid:
    lines = [
        ": ".join(filter(None, [".".join(map(str, place)), message[:200]]))
        for place, message in problems
    ]
    return Invalid("; ".join(lines[:_MOST_PROBLEMS]))


def portable(hint: Any) -> Any:
    """The hint with each `typing.TypedDict` rebuilt, as pydantic refuses them before 3.12."""
    if sys.version_info >= (3, 12):
        return hint
    if typing.is_typeddict(hint):
        import typing_extensions as extensions

        make: Any = extensions.TypedDict
        fields = typing.get_type_hints(hint, include_extras=True)
        rebuilt = make(
            hint.__name__,
            {
                name: portable(kind)
                if name in hint.__required_keys__
                else extensions.NotRequired[portable(kind)]
                for name, kind in fields.items()
            },
        )
        rebuilt.__doc__ = hint.__doc__
        return rebuilt
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    changed = tuple(portable(argument) for argument in arguments)
    if all(new is old for new, old in zip(changed, arguments, strict=True)):
        return hint
    if origin is types.UnionType:
        return functools.reduce(operator.or_, changed)
    return origin[changed if len(changed) > 1 else changed[0]]
