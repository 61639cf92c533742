"""The script that both fakes play from."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from weebill.core.errors import UsageError, WeebillError
from weebill.models.contract import Finish, ModelEvent, ProposedCall, TextDelta, ThinkingDelta


class ScriptError(WeebillError, AssertionError):
    """The model was asked more often, or less often, than its script allows."""


@dataclass(frozen=True)
class Delayed:
    """A silence in a reply."""

    seconds: float


Part: TypeAlias = str | ModelEvent | Delayed | Exception
Turn: TypeAlias = Part | Sequence[Part] | Callable[[Any], "Turn"]
"""One reply: text, a `call`, an error, a list of these, or a function of the request."""


def call(name: str, /, **arguments: Any) -> ProposedCall:
    """The model calls a tool."""
    if not isinstance(name, str):
        meant = getattr(name, "name", None) or getattr(name, "__name__", "name")
        raise UsageError(f"call takes the tool's name as text: write call({meant!r}, ...).")
    return ProposedCall(name, arguments)


def thinking(text: str) -> ThinkingDelta:
    """The model reasons before it answers."""
    return ThinkingDelta(text)


def cut_off() -> Finish:
    """The reply ends here because it ran out of tokens."""
    return Finish("length")


class Script:
    def __init__(self, turns: Iterable[Turn] | Callable[[Any], Turn]) -> None:
        self._always = turns if callable(turns) else None
        self._turns = deque([] if callable(turns) else [turns] if isinstance(turns, str) else turns)
        self._length = len(self._turns)
        self._overrun = False

    def play(self, request: Any) -> Iterator[ModelEvent | Delayed | Exception]:
        """The next reply, with its text in words."""
        if not self._always and not self._turns:
            self._overrun = True
            raise self._too_short()
        turn: Turn = self._always or self._turns.popleft()
        while callable(turn):
            turn = turn(request)
        return _pieces(
            turn if isinstance(turn, Iterable) and not isinstance(turn, str | dict) else [turn]
        )

    def assert_finished(self) -> None:
        if self._overrun:
            raise self._too_short()
        if self._turns:
            raise ScriptError(
                f"{len(self._turns)} of {self._length} scripted turns were never asked for. "
                f"The next is {self._turns[0]!r:.200}."
            )

    def _too_short(self) -> ScriptError:
        return ScriptError(
            f"The model was asked again after all {self._length} scripted turns. It is also asked "
            "after a tool's result, and after a call or a typed answer that was rejected."
        )


def _pieces(parts: Iterable[object]) -> Iterator[ModelEvent | Delayed | Exception]:
    for part in parts:
        if isinstance(part, str):
            yield from map(TextDelta, re.findall(r"\s*\S+|\s+", part))
        elif isinstance(part, ModelEvent | Delayed | Exception):
            yield part
        else:
            raise ScriptError(
                f"A turn holds text, call(...) and the like, not {part!r:.80}. "
                "Write a typed answer as JSON text, with json.dumps."
            )
