"""`ToolOutput`: a result with one part for the model and one for the program."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from weebill.core.errors import ToolError
from weebill.core.jsonable import as_text, jsonable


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
