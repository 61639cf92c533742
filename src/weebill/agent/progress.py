"""What is needed to go on with a turn after a pause, a retry or a crash."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from weebill.core.jsonable import Json, jsonable


@dataclass
class TurnProgress:
    """The names of its fields are part of the stored format of a session."""

    scratch: Json = field(default_factory=dict)
    """The strategy's own data."""
    results: dict[str, Any] = field(default_factory=dict)
    """By the id of the call. The history has only their text."""
    own_call: str | None = None
    """The id of the first call in the strategy's latest batch, which no model asked for."""
    frames: dict[str, Json] = field(default_factory=dict)
    """The saved conversations of paused sub-agents, by the id of the call."""
    focus: dict[str, int] = field(default_factory=dict)
    """For each unfinished task, the index of the history at which the work on it began."""
    denial: str | None = None
    """The answer, if a sub-agent was denied. A retry must not make that call again."""

    def to_dict(self) -> Json:
        return {name: jsonable(value) for name, value in vars(self).items() if value}
