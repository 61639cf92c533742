"""The check of a tool's result against the type that the tool declared."""

from __future__ import annotations

import functools
import inspect
import typing
from collections.abc import Callable
from typing import Any

from weebill.core.errors import ToolError
from weebill.core.jsonable import as_text, jsonable
from weebill.core.shape import Invalid, portable, shape_of
from weebill.tools import signature
from weebill.tools.definition import Tool
from weebill.tools.results import ToolOutput


def check_result(tool: Tool, value: Any) -> None:
    """Raises `ToolError` if the value is not what the tool promised. It is never changed."""
    wanted = tool.returns
    if isinstance(value, ToolOutput):
        if wanted is None or not value.ok:
            return
        value = value.data
    elif wanted is None:
        wanted = _annotation(tool.function)
    if wanted is None or _is_instance(value, wanted):
        return
    try:
        shape = shape_of(wanted)
    except Exception:  # an annotation that JSON cannot describe promises nothing we can check
        return
    try:
        shape.validate(jsonable(value))
    except Invalid as error:
        raise ToolError(
            f"{tool.name} ran, but returned {as_text(value):.200}, "
            f"which does not fit its declared type: {error}."
        ) from None


def _annotation(function: Callable[..., Any]) -> Any:
    try:
        written = inspect.signature(function).return_annotation
        hint = None if written is inspect.Signature.empty else signature.hint_of(function, written)
    except Exception:  # the name exists only for a type checker
        return None
    silent = hint in (Any, type(None)) or ToolOutput in (hint, *typing.get_args(hint))
    return None if silent else hint


def _is_instance(value: Any, wanted: Any) -> bool:
    """Asked first, since an object's JSON form need not read back as that object."""
    if type(value) is wanted:
        return True
    try:
        _adapter(wanted).validate_python(value)
    except Exception:
        return False
    return True


@functools.lru_cache(maxsize=256)
def _adapter(wanted: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(portable(wanted))
