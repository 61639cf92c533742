"""What a run comes to: a `Result`, with its calls, its usage and its events.

The kinds of event are in `events.py`.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from weebill.core.jsonable import Json, Plain, as_text, jsonable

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
        return as_text(jsonable(self.result, named=True)) if self.summary is None else self.summary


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
