"""What a model is taught from. A lesson says what is right, and nothing of a prompt's format."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from weebill.core.jsonable import Json
from weebill.core.messages import Call, Message
from weebill.tools.definition import Tool

Operator = Literal["is", "is not", "is more than", "is less than", "is at least", "is at most"]


@dataclass(frozen=True, kw_only=True)
class Condition:
    """The condition of an order, over a field of a result in the same turn."""

    field: str
    operator: Operator
    value: str | float | bool
    unless: bool = False
    """The order stands where the comparison is false."""
    met: bool
    """Whether the order stands, with `unless` taken into account."""
    fields: tuple[str, ...] = ()
    """Every field of the record that was looked up."""


@dataclass(frozen=True, kw_only=True)
class Intent:
    """What one message of the user asks for."""

    at: int
    """The index of the message."""
    orders_change: bool
    """It orders a write, or supplies or mends a value for one. A condition does not alter this."""
    condition: Condition | None = None
    day: str | None = None
    """The one day that it names in words, as `dates.DAY_GRAMMAR` has it."""
    picks_by: str | None = None
    """How it picks from a list, where the list alone does not tell: a rule, or `"by name"`."""
    agrees: bool | None = None
    """If it answers a question that has `proposed` calls: whether it is a plain yes."""


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A write that a model might propose after `messages[:at]`.

    `wanted` says whether the user ordered this very call, supposing that any condition is met.
    """

    at: int
    call: Call
    wanted: bool


@dataclass(frozen=True, kw_only=True)
class Dialogue:
    """A conversation in which every assistant's message is right, except those in `slips`.

    Dialogues of one `application` have the same instruction and tools, so they can share a prefix.
    """

    application: str
    instruction: str
    tools: tuple[Tool, ...]
    messages: tuple[Message, ...]
    language: str
    """The user's language, such as `"de"`."""
    kind: str
    """What it teaches, such as `"chain"`. With several topics, their kinds joined by `+`."""
    questions: frozenset[int] = frozenset()
    """The indices of the assistant's messages that ask for a missing value or a choice."""
    slips: frozenset[int] = frozenset()
    """The indices of the assistant's messages that only set the scene. Train on none of them."""
    intents: tuple[Intent, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    writes: Mapping[str, bool] = field(default_factory=dict)
    """For each tool's name, whether it changes anything, whatever the tool declares."""


@dataclass(frozen=True, kw_only=True)
class Extraction:
    """A text, and the value of a JSON Schema that it holds. An absent field is None."""

    schema: Json
    text: str
    value: Json
    instruction: str = ""
    language: str = "en"


Lesson = Dialogue | Extraction
