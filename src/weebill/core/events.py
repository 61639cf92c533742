"""What a run reports: its events, and the `Result` that the last of them carries.

Later releases may add event types, notice kinds and stop reasons. Ignore those you do not know.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from weebill.core.jsonable import Json, Plain, as_text, jsonable
from weebill.core.messages import Message

StopReason = Literal[
    "done",
    "max_steps",
    "repeated",
    "gave_up",
    "length",
    "timeout",
    "denied",
    "paused",
    "cancelled",
    "error",
]


@dataclass(frozen=True)
class Usage(Plain):
    """Tokens. `cached_tokens` is part of `prompt_tokens`, `reasoning_tokens` of `output_tokens`."""

    prompt_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0
    cost: float | None = None
    """In US dollars, where the provider states it."""

    def __add__(self, other: Usage) -> Usage:
        costs = [cost for cost in (self.cost, other.cost) if cost is not None]
        return Usage(
            self.prompt_tokens + other.prompt_tokens,
            self.cached_tokens + other.cached_tokens,
            self.output_tokens + other.output_tokens,
            self.reasoning_tokens + other.reasoning_tokens,
            sum(costs) if costs else None,
        )


@dataclass(frozen=True)
class CallRecord(Plain):
    """A finished call. `result` is what the tool returned or, if not `ok`, why it failed."""

    name: str
    arguments: Json
    ok: bool
    result: Any
    id: str = ""
    summary: str | None = None
    """What the model was told instead of `result`, if the tool returned a `ToolOutput`."""

    @property
    def text(self) -> str:
        """The result as a model reads it."""
        return as_text(self.result) if self.summary is None else self.summary


@dataclass(frozen=True)
class Result(Plain):
    """What a run came to. `output` is None unless a type or a schema was asked for.

    `confidence` is how likely the model found its choice of a route or of a fixed value, from 0
    to 1. It is None for any other answer, and where the model gives no probabilities.
    """

    text: str = ""
    output: Any = None
    calls: list[CallRecord] = field(default_factory=list)
    stop_reason: StopReason = "done"
    usage: Usage = Usage()
    events: list[Event] = field(default_factory=list, repr=False, compare=False)
    confidence: float | None = None

    def __str__(self) -> str:
        return self.text

    def to_dict(self) -> Json:
        """Everything but the events, and a confidence that it does not have."""
        left_out = ("events", "confidence") if self.confidence is None else ("events",)
        return {name: jsonable(value) for name, value in vars(self).items() if name not in left_out}


@dataclass(frozen=True, kw_only=True)
class Event(Plain):
    """`path` names the Runnables from the outermost to the one that this came from."""

    type: ClassVar[str]
    path: tuple[str, ...] = ()
    run_id: str = ""
    time: float = 0.0
    """Seconds since the epoch."""

    def to_dict(self) -> Json:
        return {"type": self.type, **super().to_dict()}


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
