"""What a tool may return, and the check of it against the type that it declared."""

from __future__ import annotations

import functools
import inspect
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from weebill.core.errors import ToolError
from weebill.core.jsonable import as_text, jsonable
from weebill.core.shape import Invalid, portable, shape_of
from weebill.tools import signature

if TYPE_CHECKING:
    from weebill.tools.definition import Tool


@dataclass(frozen=True)
class ToolOutput:
    """A result in parts.

    Args:
        summary: All that the model reads.
        data: For the program: it becomes the call's `result`.
        state: Keys to set in the session's state.
        ok: False fails the call.
    """

    summary: str
    data: Any = None
    state: Mapping[str, Any] | None = None
    ok: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.state, Mapping | None):
            raise ToolError(f"ToolOutput's state must be a mapping, not {self.state!r:.80}.")
        vars(self)["summary"] = as_text(jsonable(self.summary, named=True))


def result_of(value: Any) -> Any:
    """What the program gets of a tool's return value."""
    if not isinstance(value, ToolOutput):
        return value
    return value.summary if value.data is None else value.data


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
