"""Reads a function's signature and docstring: one source for its schema and its validation."""

from __future__ import annotations

import functools
import inspect
import types
import typing
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from weebill.core.errors import DefinitionError
from weebill.core.shape import Shape, portable, shape_of
from weebill.tools.context import ToolContext

_EMPTY = inspect.Parameter.empty


@dataclass(frozen=True)
class Signature:
    description: str
    shape: Shape
    keywords: Callable[[Any], dict[str, Any]]
    """From what `shape` validated to the function's keyword arguments."""


def read_signature(function: Callable[..., Any], name: str) -> Signature:
    from pydantic import ConfigDict, Field, create_model
    from pydantic.fields import FieldInfo

    description, notes = read_docstring(function)
    parameters = _visible_parameters(function, name)
    # Fields are numbered, since names like `json` or `_id` mean something to pydantic.
    numbered = {f"p{index}": parameter for index, parameter in enumerate(parameters)}
    fields: dict[str, Any] = {}
    for key, parameter in numbered.items():
        noted: dict[str, Any] = {"alias": parameter.name}
        if note := notes.get(parameter.name) or _annotated_note(parameter.annotation):
            noted["description"] = note
        default = ... if parameter.default is _EMPTY else parameter.default
        fields[key] = (Annotated[portable(parameter.annotation), Field(**noted)], default)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Default value .* is not JSON serializable")
            config = ConfigDict(extra="forbid", defer_build=True)
            shape = shape_of(create_model(name, __config__=config, **fields))
    except Exception as error:
        raise _blame(name, parameters, error) from None

    def keywords(valid: Any) -> dict[str, Any]:
        return {
            parameter.name: getattr(valid, key)
            for key, parameter in numbered.items()
            if key in valid.model_fields_set or isinstance(parameter.default, FieldInfo)
        }

    return Signature(description, shape, keywords)


def _annotated_note(hint: Any) -> str:
    """The text of `Annotated[int, "..."]` or of a `Doc`, also in a union with None."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return next(filter(None, map(_annotated_note, arguments)), "")
    extras = arguments[1:] if origin is Annotated else ()
    if any(getattr(each, "description", None) for each in extras):  # a Field has its own
        return ""
    texts = [getattr(each, "documentation", each) for each in extras]
    # The last is the outermost, so it stands over that of an alias.
    return next((" ".join(each.split()) for each in texts[::-1] if isinstance(each, str)), "")


def _blame(name: str, parameters: list[inspect.Parameter], error: Exception) -> DefinitionError:
    for parameter in parameters:
        try:
            shape_of(parameter.annotation)
        except DefinitionError as cause:
            return _bad(name, parameter, str(cause))
    return DefinitionError(f"Tool {name!r}: {error}")


def _bad(name: str, parameter: inspect.Parameter, reason: str) -> DefinitionError:
    return DefinitionError(f"Tool {name!r}, parameter {parameter.name!r}: {reason}")


def _visible_parameters(function: Callable[..., Any], name: str) -> list[inspect.Parameter]:
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        raise DefinitionError(f"Tool {name!r} has no signature. Wrap it in a function.") from None
    bound = function.keywords if isinstance(function, functools.partial) else {}
    hidden = {context_parameter(function), *bound}
    visible = []
    for index, parameter in enumerate(parameters):
        if parameter.name in hidden or (index == 0 and parameter.name == "self"):
            continue
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise _bad(name, parameter, "a model can fill only parameters that take a name.")
        try:
            hint = hint_of(function, parameter.annotation)
        except Exception as error:
            reason = f"its type cannot be resolved ({error}). Define it at module level."
            raise _bad(name, parameter, reason) from None
        if hint is _EMPTY:
            if parameter.default in (_EMPTY, None):
                raise _bad(name, parameter, f"it needs a type, as in `{parameter.name}: str`.")
            hint = type(parameter.default)
        visible.append(parameter.replace(annotation=hint))
    return visible


def context_parameter(function: Callable[..., Any]) -> str | None:
    """The name of the parameter that asks for a `ToolContext`."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    for parameter in parameters:
        hint = parameter.annotation
        if ToolContext in (hint, *typing.get_args(hint)) or (
            isinstance(hint, str) and "ToolContext" in hint.replace(".", " ").split()
        ):
            return parameter.name
    return None


def hint_of(function: Callable[..., Any], annotation: Any) -> Any:
    """One annotation, resolved alone so that a failure can name its parameter."""
    source = _source(function)

    def holder() -> None: ...

    holder.__annotations__ = {"value": annotation}
    names = getattr(source, "__globals__", None) or vars(inspect.getmodule(source) or typing)
    return typing.get_type_hints(holder, names, include_extras=True)["value"]


def _source(function: Callable[..., Any]) -> Any:
    while isinstance(function, functools.partial):
        function = function.func
    return inspect.unwrap(function)


def name_of(function: Callable[..., Any]) -> str:
    source = _source(function)
    return getattr(source, "__name__", type(source).__name__)


def read_docstring(function: Callable[..., Any]) -> tuple[str, dict[str, str]]:
    """The description, and the note on each parameter, in Google, NumPy or Sphinx style."""
    text = inspect.getdoc(_source(function)) or ""
    if "\n" not in text:
        return text, {}

    import griffe

    best: tuple[str, dict[str, str]] = (text, {})
    for parse in (griffe.parse_google, griffe.parse_numpy, griffe.parse_sphinx):
        sections = parse(griffe.Docstring("\n" + text), warnings=False)
        prose = "\n".join(part.value for part in sections if part.kind.value == "text")
        notes = {
            entry.name: " ".join(entry.description.split())
            for part in sections
            if part.kind.value in ("parameters", "other parameters")
            for entry in part.value
        }
        if (len(notes), -len(prose)) > (len(best[1]), -len(best[0])):
            best = prose, notes
    return " ".join(best[0].split()), best[1]
