"""Turns any value into plain JSON, for prompts, events and files."""

from __future__ import annotations

import dataclasses
import json
import math
from collections.abc import Mapping
from typing import Any

from weebill.core import dataframes

Json = dict[str, Any]

_EXACT_DIGITS = 15


class Precise(float):
    """A number that was written with more digits than a float holds. A `Decimal` gets them all."""

    digits: str


def read_float(digits: str) -> float:
    """For `parse_float=`."""
    number = float(digits)
    if len(digits) <= _EXACT_DIGITS or not math.isfinite(number) or repr(number) == digits:
        return number
    precise = Precise(number)
    precise.digits = digits
    return precise


def jsonable(value: Any, *, named: bool = False) -> Any:
    """Plain JSON data for `value`. What JSON cannot hold becomes text; this never raises.

    With `named`, a named tuple keeps its names, and so no longer reads back as a sequence.
    """
    try:
        return _convert(value, named)
    except (RecursionError, ValueError):  # it contains itself
        return repr(value)


def as_json(value: Any) -> str:
    return json.dumps(jsonable(value), ensure_ascii=False)


def as_text(value: Any) -> str:
    """Text as it is, and anything else as JSON."""
    plain = jsonable(value)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


def _convert(value: Any, named: bool) -> Any:
    kind = type(value)
    if value is None or kind in (str, int, bool, Precise):
        return value
    if kind is float:
        return value if math.isfinite(value) else str(value)
    if isinstance(value, Mapping):
        return {as_text(key): _convert(item, named) for key, item in value.items()}
    if isinstance(value, list | tuple) and not (named and hasattr(value, "_asdict")):
        return [_convert(item, named) for item in value]
    if isinstance(value, Plain):
        return value.to_dict()
    if isinstance(value, bytes | bytearray):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return f"<{len(value)} bytes>"
    if not hasattr(kind, "__pydantic_serializer__"):
        if dataclasses.is_dataclass(kind):  # pydantic would not label what it holds
            fields = dataclasses.fields(value)
            return {each.name: _convert(getattr(value, each.name, None), named) for each in fields}
        if (plainer := dataframes.plainer(value)) is not dataframes.UNKNOWN:
            return _convert(plainer, named)

    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value, fallback=_unknown, inf_nan_mode="strings")


def _unknown(value: Any) -> Any:
    if (plainer := dataframes.plainer(value)) is not dataframes.UNKNOWN:
        return jsonable(plainer)
    if hasattr(value, "tolist"):
        return value.tolist()
    if str(value) == object.__repr__(value):
        public = {k: v for k, v in getattr(value, "__dict__", {}).items() if k[0] != "_"}
        return public or type(value).__name__
    return str(value)


class Plain:
    """A dataclass of ours that can be written as JSON."""

    def to_dict(self) -> Json:
        return {name: jsonable(value) for name, value in vars(self).items()}

    def to_json(self) -> str:
        # Half a character, as from an odd file name, cannot be written out unless it is escaped.
        text = json.dumps(self.to_dict(), ensure_ascii=False)
        return text.encode(errors="backslashreplace").decode()
