"""One thing that a user may want: the calls that it needs, and the words for it."""

from __future__ import annotations

import dataclasses
import datetime
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from weebill.core.jsonable import Json
from weebill.core.messages import Call
from weebill.teaching.general.functions import Function
from weebill.teaching.general.speaker import Speaker, Words
from weebill.teaching.general.values import Slot, Value, worded
from weebill.teaching.general.wording_files import Unfit, WordingRow, table

TARGET = "x"
"""The key of the record or the device that a request is about."""

_MISTYPED = 0.05
_LONG_WORD = re.compile(r"\b[a-zà-ü]{6,}\b")


@dataclass(frozen=True)
class UserRequest:
    speaker: Speaker
    function: Function
    wording: WordingRow
    """`say` and `also` for a write, `ask` for a read."""
    values: Mapping[str, Value]
    redraw: Callable[[str], Value]
    """Another value for a key."""
    fixed: Json = field(default_factory=dict)
    """Slots that the wording itself fills."""
    answer: Callable[[UserRequest], str] | None = None
    """For a read: the sentence that tells what was found."""
    answered_by_look_up: bool = False
    about_a_person: bool = False
    receipt: Callable[[UserRequest], str] | None = None
    """For a write: the sentence that passes on what its result gave, such as a booking number."""

    def calls(self) -> list[Call]:
        if self.answered_by_look_up:
            return []
        given = {key: value.data for key, value in self.values.items() if not value.spread}
        spread = next((value.spread for value in self.values.values() if value.spread), ({},))
        return [self.function.call({**given, **self.fixed, **each}) for each in spread]

    def look_ups(self) -> list[Call]:
        return [value.look_up for value in self.values.values() if value.look_up]

    def with_value(self, key: str, value: Value) -> UserRequest:
        return dataclasses.replace(self, values={**self.values, key: value})

    def without(self, key: str) -> UserRequest:
        kept = {name: value for name, value in self.values.items() if name != key}
        return dataclasses.replace(self, values=kept)

    def saying(self, key: str, said: Words) -> UserRequest:
        return self.with_value(key, dataclasses.replace(self.values[key], said=said))

    def changed(self, key: str) -> UserRequest:
        """With a value that none of its slots has now."""
        taken = [(value.data, value.spread) for value in self.values.values()]
        for _ in range(8):
            other = self.redraw(key)
            if (other.data, other.spread) not in taken:
                return self.with_value(key, other)
        raise Unfit

    def phrase(self) -> Words:
        """A write in the user's words, in every form of its verb."""
        template = self.speaker.column(self.wording["say"])
        wording = self.speaker.wording_for(template, set(self.values))
        return self._conjugated(wording, self._said())

    def echo(self) -> Words:
        """A write in a reply's words."""
        shown = {key: value.shown for key, value in self.values.items()}
        return self._conjugated(self.speaker.first(self.wording["say"]), shown)

    def _conjugated(self, wording: str, parts: Mapping[str, Words]) -> Words:
        # Spanish puts a preposition before a direct object that is a person.
        if self.about_a_person and (mark := self.speaker.grammar.get("personal")):
            wording = re.sub(r"^(\S+) (?=\{x\})", rf"\1 {mark} ", wording)
        return self.speaker.conjugated(wording, parts)

    def sentence(self) -> str:
        text, random = self._sentence(), self.speaker.random
        if random.random() > _MISTYPED:
            return text
        values = " ".join(words for said in self._said().values() for words in said.values())
        plain = [each for each in _LONG_WORD.findall(text) if each not in values]
        if not plain:
            return text
        word = random.choice(plain)
        at = random.randrange(2, len(word) - 1)
        slips = [word[:at] + word[at + 1 :], word[:at] + word[at + 1] + word[at] + word[at + 2 :]]
        return text.replace(word, random.choice(slips), 1)

    def _sentence(self) -> str:
        speaker, whole = self.speaker, self.wording.get("ask") or self.wording.get("also", "")
        if "ask" in self.wording or (speaker.speaks(whole) and speaker.random.random() < 0.3):
            wording = speaker.wording_for(speaker.column(whole), set(self.values))
            return speaker.fill(wording, self._said())
        return speaker.say("order", do=self.phrase())

    def _said(self) -> dict[str, Words]:
        return {key: value.said for key, value in self.values.items()}


@dataclass(frozen=True)
class FoundFact:
    """A fact that a call finds, on which an order can depend."""

    call: Call | None
    """None if the instruction states it."""
    field: str
    fields: tuple[str, ...]
    actual: Any
    subject: Value
    predicate: str = ""
    """For a number: a cell such as `weighs {v} kg`."""
    slot: Slot | None = None
    states: tuple[str, ...] = ()
    """For a state, those that it could be. For a flag, the one that it stands for."""


class ToolGroup(Protocol):
    """A group of an application's tools, with the world that they act on."""

    def reset(self, speaker: Speaker) -> None:
        """Begins a new world, for a user who speaks so."""

    def order(self) -> UserRequest:
        """A write. Raises `Unfit` if there is none, as the others do."""

    def question(self) -> UserRequest: ...

    def conditional(self) -> tuple[UserRequest, FoundFact]: ...


def state_words(speaker: Speaker, state: str, feminine: bool, *, varied: bool = False) -> str:
    cell = table("states")["states"][state]
    return speaker.agreed(speaker.pick(cell) if varied else speaker.first(cell), feminine)


def telling(speaker: Speaker, reading: FoundFact, today: datetime.date) -> str:
    """The sentence that states a fact, without its full stop."""
    subject = reading.subject
    if reading.slot:
        shown = worded(reading.slot, reading.actual, speaker, today).shown
        predicate = speaker.fill(speaker.first(reading.predicate), {"v": shown})
    else:
        state = reading.states[0] if isinstance(reading.actual, bool) else reading.actual
        frame = "is" if reading.actual else "is_not"
        predicate = speaker.say(frame, v=state_words(speaker, state, subject.feminine))
    return speaker.fill(f"{{x:n}} {predicate}", {"x": subject.shown})
