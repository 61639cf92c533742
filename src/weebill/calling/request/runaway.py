"""Tells when a reply should be stopped: it is complete, or it will never be."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence

from weebill.core.jsonable import as_text
from weebill.core.lenient_json import MAX_CHARS, closing_index
from weebill.core.messages import Message
from weebill.models.contract import (
    Finish,
    FinishReason,
    ModelEvent,
    Progress,
    ProposedCall,
    Reply,
    TextDelta,
    ThinkingDelta,
)

MAX_BLANK = 1000
MAX_EQUAL_CALLS = 12

# How long a stretch may repeat itself, in bytes, which cost about the same in every script.
_PROSE, _DATA, _FIGURES = 600, 4000, 32_000
_FEWEST_ROUNDS = 4
_LONGEST_ROUND = 4000
_LOOK_EVERY = 24
_LIKE_DATA = re.compile(r'[|\t{}\[\]<>="]|\w[,;]\w')
_CONSTANT = re.compile(r"\b(null|true|false|None|True|False|NaN)\b")
_SPARE_PIECES = 3  # for a line break, and the end of a fence
_OPENING = re.compile(r"\s*(```\w*\s*)?(?=\{|\[(?![A-Z]))")  # not a mark such as [THINK]


class Runaway:
    """Watches one reply to `messages`. `json` says that one JSON value was asked for."""

    def __init__(
        self,
        *,
        json: bool,
        tools: Collection[str] = (),
        messages: Sequence[Message] = (),
    ) -> None:
        self._json = json
        self._calls_a_tool = [
            re.compile(rf"""["'=:\]]{name}\b|\b{name}\(""") for name in map(re.escape, tools)
        ]
        self._messages = messages
        self._tails: dict[type, _Tail] = {}
        self._calls: Counter[tuple[str, str]] = Counter()
        self._text = ""
        self._size = self._blank = self._open = 0
        self._spare: int | None = None

    def stops(self, event: ModelEvent, reply: Reply) -> bool:
        """Call it before the event is added. If the reply is to end here, it is given its end."""
        reply.looped = self._loops(event)
        reason = "length" if reply.looped else self._verdict(event)
        if reason:
            reply.finish = Finish(reason, reply.usage)
        return reason is not None

    def _verdict(self, event: ModelEvent) -> FinishReason | None:
        if not isinstance(event, TextDelta | ThinkingDelta):
            return None
        # A model that stops by itself is let finish, since its usage comes last.
        if self._json and isinstance(event, TextDelta) and self._runs_past_its_value(event.text):
            return "stop"
        self._size += len(event.text)
        self._blank = self._blank + len(event.text) if event.text.isspace() else 0
        return "length" if self._blank > MAX_BLANK or self._size > MAX_CHARS else None

    def _loops(self, event: ModelEvent) -> bool:
        if isinstance(event, ProposedCall):
            self._calls[key := (event.name, as_text(event.arguments))] += 1
            return self._calls[key] > MAX_EQUAL_CALLS
        if isinstance(event, Finish):
            return False
        text = event.arguments if isinstance(event, Progress) else event.text
        tail = self._tails.setdefault(type(event), _Tail())
        return any(
            tail.repeats(unit, self._rounds_allowed(unit, event)) for unit in tail.units(text)
        )

    def _rounds_allowed(self, unit: str, event: ModelEvent) -> int:
        if isinstance(event, ThinkingDelta):
            most = _PROSE if _has_words(unit) else _DATA
        elif not _has_words(unit):
            most = _FIGURES  # a vector may well be all zeros
        elif isinstance(event, TextDelta) and any(
            call.search(unit * 2) for call in self._calls_a_tool
        ):
            return MAX_EQUAL_CALLS
        elif self._was_given(unit) or isinstance(event, Progress):
            most = _DATA
        else:
            most = _DATA if _LIKE_DATA.search(unit * 2) else _PROSE
        return max(most // len(unit.encode(errors="replace")), _FEWEST_ROUNDS)

    def _was_given(self, unit: str) -> bool:
        """It may be a copy of what repeats in the prompt, or the user's words written out often."""
        if not self._messages:
            return False
        last = self._messages[-1]
        if last.role != "user":
            return unit * 2 in last.content
        asked = last.content.casefold()
        # The unit may start in the middle of a word.
        return all(word in asked for word in re.findall(r"[^\W\d]+", unit.casefold()))

    def _runs_past_its_value(self, piece: str) -> bool:
        if self._spare is not None:
            self._spare -= 1
            return self._spare < 0
        self._text += piece
        self._open += sum(map(piece.count, "{[")) - sum(map(piece.count, "}]"))
        closes = self._open <= 0 and ("}" in piece or "]" in piece)
        if closes and (opening := _OPENING.match(self._text)):
            self._spare = _SPARE_PIECES if closing_index(self._text, opening.end()) else None
        return False


class _Tail:
    """The end of a growing text."""

    def __init__(self) -> None:
        self._text = self._fresh = ""

    def units(self, piece: str) -> list[str]:
        """Add the piece. Every so often, gives the shortest stretch that has just come thrice."""
        self._fresh += piece
        if len(self._fresh) < _LOOK_EVERY:
            return []
        text = self._text = self._text[-MAX_EQUAL_CALLS * _LONGEST_ROUND :] + self._fresh
        self._fresh, end = "", text[-_LOOK_EVERY:]
        found = len(text) - _LOOK_EVERY
        for _ in range(8):
            found = text.rfind(end, -_LONGEST_ROUND - _LOOK_EVERY, found + _LOOK_EVERY - 1)
            if found < 0:
                break
            if self.repeats(unit := text[found + _LOOK_EVERY :], 3):
                return [unit]
        return []

    def repeats(self, unit: str, times: int) -> bool:
        return self._text.endswith(unit * times)


def _has_words(unit: str) -> bool:
    whole = _CONSTANT.sub(lambda found: "0" * len(found[0]), unit * 3)
    return any(map(str.isalpha, whole[len(unit) : -len(unit)]))
