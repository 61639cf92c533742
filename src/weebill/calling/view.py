"""What a decision is made from, and what it comes to."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from weebill.core.jsonable import Json
from weebill.core.messages import Call, Message
from weebill.core.result import StopReason
from weebill.core.shape import Shape
from weebill.tools.definition import Tool
from weebill.tools.examples import Example

Say = Callable[[str], None]


@dataclass(frozen=True)
class Abridgement:
    """What the model is told of a long result, beside the part of it that stands in its message."""

    whole: bool
    """Nothing of it is missing, once `queries` have been used."""
    queries: Mapping[str, str] = field(default_factory=dict)
    """For each table that the message gives only a sample of: its tool, and how to call that."""
    offers: Mapping[str, str] = field(default_factory=dict)
    """The same for a table that the message gives whole."""


@dataclass(frozen=True)
class Declared:
    """What an agent was made with, as against what a run, a strategy or a toolbox has added."""

    instruction: str
    examples: tuple[Example, ...]
    tools: frozenset[Tool]
    output: Shape | None


@dataclass(frozen=True)
class View:
    """The conversation as the model is to see it."""

    instruction: str
    past: tuple[Message, ...]
    """Earlier turns. These go first when the window is full."""
    turn: tuple[Message, ...]
    """The user's message, then the calls, results and feedback that it has led to."""
    tools: tuple[Tool, ...] = ()
    output: Shape | None = None
    must_call: bool = False
    """One of the tools has to be called before an answer is given."""
    examples: tuple[Example, ...] = ()
    declared: Declared | None = None
    language: str = ""
    """The name of the user's language, if the model is to be reminded of it."""
    order: tuple[str, ...] = ()
    """The tools' names as their author gave them, where `tools` is ranked."""
    days_are_checked: bool = False
    today: str = ""
    """In ISO form, where the model has had to tell it from the instruction."""
    abridged: Mapping[str | None, Abridgement] = field(default_factory=dict)
    """By the id of the call."""

    @property
    def request(self) -> str:
        return self.turn[0].content

    @property
    def messages(self) -> tuple[Message, ...]:
        return self.past + self.turn

    @property
    def fixed(self) -> bool:
        """The instruction and the tools are the same for every user, so they may be kept on disk.

        It is worked out, so that a changed copy does not inherit it.
        """
        own = self.declared
        return (
            own is not None
            and (self.instruction, self.examples) == (own.instruction, own.examples)
            and (not self.tools or own.tools == set(self.tools))  # a shortlist tells of the request
        )

    @property
    def introduced(self) -> tuple[Tool, ...]:
        """The tools that came with a long result."""
        names = {name for each in self.abridged.values() for name in (*each.queries, *each.offers)}
        return tuple(tool for tool in self.tools if tool.name in names)


@dataclass(frozen=True)
class Dictated:
    """A parameter whose value has to be written in one of these ways."""

    name: str
    written: tuple[str, ...]


@dataclass(frozen=True)
class Decision:
    """Calls that have passed every check or, without any, the answer. `text` has been said."""

    calls: tuple[Call, ...] = ()
    text: str = ""
    output: Any = None
    typed: bool = False
    """Whether `output` holds a validated value, which may itself be None."""
    confidence: float | None = None
    stop_reason: StopReason = "done"
    provider_data: Json | None = None
    proposed: tuple[Call, ...] = ()
    """The calls that `text` asks the user about."""
    meant_again: frozenset[str] = frozenset()
    """The ids of calls that equal an earlier one, and that the user wants all the same."""


def user_texts(messages: Sequence[Message]) -> list[str]:
    return [each.content for each in messages if each.role == "user"]


def approver_texts(messages: Sequence[Message]) -> list[str]:
    """What the user said in declining a call, or in changing it."""
    return [each.user_said for each in messages if each.user_said]


def data_of(result: Message) -> Any:
    """The result as JSON, or else as its text."""
    try:
        return json.loads(result.content)
    except (ValueError, RecursionError):
        return result.content
