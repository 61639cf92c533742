"""The kinds of event that a run reports. The last of a run's events carries its `Result`.

Later releases may add event types, notice kinds and stop reasons. Ignore those you do not know.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from weebill.core.jsonable import Json
from weebill.core.messages import Message
from weebill.core.result import Event, Result, Usage


@dataclass(frozen=True)
class RunStart(Event):
    type = "run_start"
    input: Any
    parent_id: str | None = None


@dataclass(frozen=True)
class StepStart(Event):
    """A step is one decision, with its sub-questions, its repairs and its calls."""

    type = "step_start"
    step: int


@dataclass(frozen=True)
class Text(Event):
    """A piece of the answer. The pieces join to `Result.text`."""

    type = "text"
    text: str


@dataclass(frozen=True)
class Draft(Event):
    """Text that is not part of the answer, such as the reply of a chain's first step."""

    type = "draft"
    text: str


@dataclass(frozen=True)
class Thinking(Event):
    type = "thinking"
    text: str


@dataclass(frozen=True)
class ModelCall(Event):
    """One finished request: what the model was really sent, and what it wrote."""

    type = "model_call"
    model: str
    purpose: str
    messages: tuple[Message, ...]
    tools: tuple[Json, ...]
    constraint: Json | str | None
    reply: str
    calls: tuple[Json, ...]
    usage: Usage
    seconds: float
    window: int | None = None


@dataclass(frozen=True)
class ToolCall(Event):
    """A call that has passed every check and is about to run."""

    type = "tool_call"
    name: str
    arguments: Json
    id: str = ""


@dataclass(frozen=True)
class ToolResult(Event):
    type = "tool_result"
    name: str
    ok: bool
    result: Any
    id: str = ""
    seconds: float = 0.0
    cached: bool = False
    """A pure tool was not called again."""


@dataclass(frozen=True)
class StepEnd(Event):
    type = "step_end"
    step: int


@dataclass(frozen=True)
class Notice(Event):
    """The runtime did something of its own: a guard acted, the window was cut, a download moved."""

    type = "notice"
    kind: str
    data: Json = field(default_factory=dict)


@dataclass(frozen=True)
class RunEnd(Event):
    """Always a run's last event, also when it fails (`error` says why) or is cancelled."""

    type = "run_end"
    result: Result
    error: str | None = None


KINDS: tuple[type[Event], ...] = tuple(
    kind for kind in Event.__subclasses__() if kind.__module__ == __name__
)
