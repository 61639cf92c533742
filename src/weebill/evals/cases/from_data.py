"""Cases written as plain data: a dict, a row of a table, an entry of a file."""

from __future__ import annotations

import contextlib
import dataclasses
import difflib
import functools
import inspect
import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from weebill.core.errors import UsageError
from weebill.evals.cases.case import Case, Turn
from weebill.evals.checks.builtin import CASE_KEYS, NAMED, split_names
from weebill.evals.checks.trial import Check
from weebill.tables import column_key
from weebill.tools import Tool

_REMARKS = ("notes", "note", "comment", "comments", "remark", "remarks", "description")
_SCALARS: dict[object, type] = {kind.__name__: kind for kind in (int, float, bool)}
_SCALARS |= {kind: kind for kind in _SCALARS.values()}


class Faults(UsageError):
    """Everything that is wrong with one case."""

    def __init__(self, faults: list[str]) -> None:
        super().__init__(" ".join(faults))
        self.faults = faults


def is_remark(key: str) -> bool:
    """A key or a column that is there for people."""
    return key.lstrip()[:1] in ("#", "_", "$") or column_key(key) in _REMARKS


def unknown_key(key: str, allowed: tuple[str, ...] = CASE_KEYS) -> str | None:
    known = [*allowed, *NAMED]
    if key in known:
        return None
    near = difflib.get_close_matches(key, known, 1)
    listing = f"Start it with # to have it ignored, or use one of: {', '.join(known)}."
    hint = f"Did you mean {near[0]!r}?" if near else listing
    return f"{key!r} is neither part of a case nor a check. {hint}"


def case_from(spec: Any) -> Case:
    """Raises `Faults`."""
    if isinstance(spec, Case):
        return spec
    if not isinstance(spec, Mapping):
        raise Faults([f"A case is a mapping with a prompt and checks, not {spec!r:.60}."])
    faults: list[str] = []
    parts = _parts(spec, CASE_KEYS, faults)
    if "prompt" not in parts and "turns" not in parts:
        faults.append("The prompt is missing.")
    if not faults:
        with _gathering(faults):
            return Case(**parts)
    raise Faults(faults)


@contextlib.contextmanager
def _gathering(faults: list[str], key: str = "") -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        found = error.faults if isinstance(error, Faults) else [str(error)]
        faults += [f"{key}: {text}" if key and key not in text else text for text in found]


def _parts(spec: Mapping[Any, Any], allowed: tuple[str, ...], faults: list[str]) -> dict[str, Any]:
    parts: dict[str, Any] = {"checks": []}
    for written, value in spec.items():
        key = column_key(str(written))
        if allowed and is_remark(str(written)):
            continue
        with _gathering(faults, key):
            if fault := unknown_key(key, allowed):
                faults.append(fault)
            elif value is None or (isinstance(value, float) and value != value):
                continue  # how a DataFrame's records show an empty cell
            elif key == "checks":
                parts["checks"] += [check for each in _listed(value) for check in _checks(each)]
            elif key in NAMED:
                parts["checks"] += _named(key, value)
            else:
                parts[key] = _READERS.get(key, lambda same: same)(value)
    return parts


def _listed(value: Any) -> list[Any]:
    value = _decoded(value)
    return list(value) if isinstance(value, list | tuple) else [value]


def _decoded(value: Any) -> Any:
    """A cell can hold a list or a mapping only as JSON."""
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _checks(spec: Any) -> list[Check]:
    if isinstance(spec, str):
        spec = {spec: True}
    if not isinstance(spec, Mapping):
        return [Check.of(spec)]
    faults: list[str] = []
    checks: list[Check] = _parts(spec, (), faults)["checks"]
    if faults:
        raise Faults(faults)
    return checks


@functools.cache
def _signature(maker: Callable[..., Any]) -> inspect.Signature:
    return inspect.signature(maker)


def _named(name: str, value: Any) -> list[Check]:
    maker = NAMED[name]
    signature = _signature(maker)
    if not signature.parameters:
        return [_made(name, maker())] if _scalar(bool, value) else []
    value = value if _is_meant_literally(name, value) else _decoded(value)
    if name == "called_with" and isinstance(value, Mapping):
        return [maker(tool, arguments) for tool, arguments in value.items()]
    if name == "called_with" and isinstance(value, list):
        return [check for each in value for check in _named(name, each)]
    try:
        if isinstance(value, Mapping):
            bound = signature.bind(**value)
        else:
            bound = signature.bind(*(value if isinstance(value, list | tuple) else [value]))
    except TypeError as error:
        raise UsageError(f"{name} cannot take {value!r:.80}: {error}.") from None
    for key, given in bound.arguments.items():
        kind = _SCALARS.get(signature.parameters[key].annotation)
        if kind and isinstance(given, str):
            bound.arguments[key] = _scalar(kind, given)
    return [_made(name, maker(*bound.args, **bound.kwargs))]


def _is_meant_literally(check: str, value: Any) -> bool:
    """Text that looks like JSON may be the very text to look for, as with the citation [1]."""
    if check not in ("contains", "contains_any", "absent"):
        return check in ("equals", "matches")
    items = _decoded(value)
    return not (isinstance(items, list) and (items[1:] or any(isinstance(i, str) for i in items)))


def _made(name: str, check: Any) -> Check:
    return dataclasses.replace(Check.of(check), name=name)


_adapter = functools.cache(TypeAdapter)


def _scalar(kind: type, value: Any) -> Any:
    text = unicodedata.normalize("NFKC", value).strip() if isinstance(value, str) else value
    if kind is float and isinstance(text, str):
        text = re.sub(r"^(\d+),(\d\d?)$", r"\1.\2", text)  # a decimal comma; 1,500 is ambiguous
    try:
        return _adapter(kind).validate_python(text)
    except ValidationError:
        wanted = {bool: "yes or no", int: "a whole number", float: "a number such as 1.5"}[kind]
        raise UsageError(f"{value!r:.60} is not {wanted}.") from None


def _turns(value: Any) -> list[Turn | str]:
    turns: list[Turn | str] = []
    faults: list[str] = []
    for each in _listed(value):
        if isinstance(each, Mapping):
            parts = _parts(each, ("prompt", "checks"), faults)
            each = Turn(parts.get("prompt"), parts["checks"])
        turns.append(each)
    if faults:
        raise Faults(faults)
    return turns


def _tools(value: Any) -> Any:
    if callable(value):
        return value
    return [
        tool
        for each in _listed(value)
        for tool in (split_names(each) if isinstance(each, str) else [_canned(each)])
    ]


def _canned(spec: Any) -> Any:
    """A tool that a file describes, and that always gives the same result."""
    if not isinstance(spec, Mapping):
        return spec
    parts = {"parameters": {}, **spec}
    result = parts.pop("returns", None)
    if "name" not in parts or parts.keys() - {"name", "description", "parameters", "read_only"}:
        raise UsageError("A tool has a name, and may have description, parameters and returns.")
    return Tool(function=lambda **_: result, **parts)


def _mapping(value: Any) -> Any:
    if isinstance(value := _decoded(value), str):
        raise UsageError(f"{value!r:.60} is not valid JSON for an object.")
    return value


_READERS: dict[str, Callable[[Any], Any]] = {
    "turns": _turns,
    "tools": _tools,
    "state": _mapping,
    "output": _mapping,
    "tags": lambda v: [tag.strip() for each in _listed(v) for tag in re.split("[,;]", str(each))],
    "timeout": lambda value: _scalar(float, value),
}
