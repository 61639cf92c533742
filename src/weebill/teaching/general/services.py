"""Tools that need no record: utilities, look-ups, bookings and messages."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence
from random import Random
from typing import Any

from weebill.core.jsonable import Json, as_json
from weebill.teaching.general.functions import Function, Workshop
from weebill.teaching.general.speaker import Speaker, places, verbatim
from weebill.teaching.general.user_requests import FoundFact, UserRequest
from weebill.teaching.general.values import Slot, Value, address_of, draw, masked, slots, worded
from weebill.teaching.general.wording_files import Unfit, WordingRow, choose, table
from weebill.tools.calculator import calculator

_calculator = functools.cache(calculator)


@functools.cache
def catalogue() -> dict[str, WordingRow]:
    return {**table("services"), **table("utilities")}


class Services:
    def __init__(self, workshop: Workshop) -> None:
        self._workshop = workshop
        self.functions: dict[str, Function] = {}
        self._users_own: dict[str, Any] = {}
        self._speaker = Speaker(workshop.language, workshop.random)
        self._world = 0
        self._bare: set[str] = set()
        """The look-ups that return a single value without a name for it."""

    def add(self, name: str) -> None:
        if name in self.functions:
            return
        row = catalogue()[name]
        taken = slots(row.get("takes", ""))
        self._workshop.topics |= set(row.get("topics", name).split())
        self.functions[name] = self._workshop.function(
            row["names"],
            row["about"],
            taken,
            functools.partial(self._run, name),
            writes="ask" not in row,
        )
        if "ask" in row and self._workshop.random.random() < 0.3:
            self._bare.add(name)
        if "stands_for" not in row:
            self.provide_for(taken)

    def provide_for(self, taken: Sequence[Slot]) -> None:
        """Adds the tools, and the lines of the instruction, that supply these slots' values."""
        workshop = self._workshop
        for slot in taken:
            kind = slot.kind
            if "found_by" in kind and ("hidden" in kind or workshop.random.random() < 0.6):
                self.add(kind["found_by"])
            if "own" in kind and kind["own"] not in self._users_own:
                self._users_own[kind["own"]] = None
                if workshop.random.random() < 0.4:
                    own = self._users_own[kind["own"]] = draw(slot, self._speaker, workshop.today)
                    workshop.notes.append(choose(kind["own"], workshop.random).format(v=own))

    def reset(self, speaker: Speaker) -> None:
        self._speaker, self._world = speaker, speaker.random.getrandbits(32)

    def _run(self, name: str, values: Json) -> Any:
        style, found = self._workshop.style, self._found(name, values)
        if self.functions[name].writes and not found:
            return style.receipt(found, Random(f"{self._workshop.today}{name}"))
        if name in self._bare and len(found) == 1:
            return next(iter(found.values()))
        return style.record(found)

    def _found(self, name: str, values: Json) -> Json:
        """The same for the same call, as long as the world lasts."""
        row = catalogue()[name]
        random = Random(as_json([self._world, name, sorted(values.items())]))
        if "computes" in row:
            field, _, formula = row["computes"].partition(" = ")
            terms = {key.replace(".", "_"): _term(value) for key, value in values.items()}
            worked = _calculator()(formula.format(n=len(_first_list(values)), **terms))
            number = round(float(worked.split()[-1]), 2)
            return {field: int(number) if number.is_integer() else number}
        speaker = Speaker(self._speaker.language, random)
        given = slots(row.get("gives", ""))
        found = {slot.key: draw(slot, speaker, self._workshop.today) for slot in given}
        if "email" in found and "name" in values:
            found["email"] = address_of(values["name"], random)
        if "receipt" in row:
            field, _, mask = row["receipt"].partition(" ")
            found[field] = masked(mask, random)
        return found

    def implied(self, slot: Slot) -> Value | None:
        """The value that the instruction gives, where it is meant unless another is named."""
        if "implied" in slot.kind and (own := self._users_own.get(slot.kind["own"])):
            return worded(slot, own, self._speaker, self._workshop.today)
        return None

    def value(self, slot: Slot) -> Value:
        """As the user might give it: outright, as their own, or by a name to look up."""
        speaker, kind, today = self._speaker, slot.kind, self._workshop.today
        own, finder = self._users_own.get(kind.get("own", "")), kind.get("found_by", "")
        if slot.many:
            own, finder = None, ""
        if own and speaker.random.random() < 0.3:
            shown = worded(slot, own, speaker, today).shown
            return Value(own, speaker.name(speaker.pick(kind["mine"])), shown)
        if finder in self.functions and speaker.random.random() < 0.7:
            row = catalogue()[finder]
            (taken,) = slots(row["takes"])
            name = worded(taken, draw(taken, speaker, today), speaker, today)
            asked = {taken.key: name.data}
            data = self._found(finder, asked)[row["stands_for"]]
            return dataclasses.replace(name, data=data, look_up=self.functions[finder].call(asked))
        return worded(slot, draw(slot, speaker, today), speaker, today)

    def values(self, taken: Sequence[Slot]) -> dict[str, Value]:
        """Every required slot and some others, no two alike."""
        drawn: dict[str, Value] = {}
        for slot in taken:
            if slot.required or self._speaker.random.random() < 0.45:
                drawn[slot.key] = self.value(slot)
        plain = [as_json(each.data) for each in drawn.values() if type(each.data) is not bool]
        if len(set(plain)) < len(plain):
            raise Unfit
        return drawn

    def _any(self, cell: str) -> str:
        rows = catalogue()
        fitting = [
            name for name in self.functions if self._speaker.speaks(rows[name].get(cell, ""))
        ]
        if not fitting:
            raise Unfit
        return self._speaker.random.choice(fitting)

    def request(self, name: str) -> UserRequest:
        function, row = self.functions[name], catalogue()[name]
        values = self.values(list(function.slots.values()))
        _put_in_order(values, row.get("rising", "").split())
        return UserRequest(
            self._speaker,
            function,
            row,
            values,
            lambda key: self._redrawn(function.slots[key], row),
            answer=None if function.writes else functools.partial(self._answer, name),
            receipt=functools.partial(self._receipt, name) if "receipt" in row else None,
        )

    def _redrawn(self, slot: Slot, row: WordingRow) -> Value:
        if slot.key in row.get("rising", "").split():
            raise Unfit
        return self.value(slot)

    def order(self) -> UserRequest:
        return self.request(self._any("say"))

    def question(self) -> UserRequest:
        return self.request(self._any("ask"))

    def _receipt(self, name: str, request: UserRequest) -> str:
        (number,) = self._found(name, _data_of(request)).values()
        return self._speaker.say("receipt", v=verbatim(number))

    def _answer(self, name: str, request: UserRequest) -> str:
        speaker, row = self._speaker, catalogue()[name]
        found = self._found(name, _data_of(request))
        known = {slot.key: slot for slot in slots(row.get("gives", ""))}
        parts = {key: value.shown for key, value in request.values.items()}
        for key, data in found.items():
            slot = known.get(key) or Slot((key,), {})
            parts[key] = worded(slot, data, speaker, self._workshop.today).shown
        first = next(iter(found))
        if "tell" in row:
            return speaker.fill(speaker.first(row["tell"]), parts)
        if "subject" in row:
            wording = f"{speaker.first(row['subject'])} {speaker.first(row['is'])}."
            return speaker.fill(wording, {**parts, "v": parts[first]})
        return speaker.say("result", v=parts[first])

    def reading(self) -> FoundFact:
        name = self._any("subject")
        speaker, row, asked = self._speaker, catalogue()[name], self.request(name)
        wording = speaker.first(row["subject"])
        if asked.look_ups() or not places(wording) >= asked.values.keys():
            raise Unfit
        found = self._found(name, _data_of(asked))
        said = speaker.fill(wording, {key: value.said for key, value in asked.values.items()})
        shown = speaker.fill(wording, {key: value.shown for key, value in asked.values.items()})
        slot = slots(row["gives"])[0]
        fields = tuple(map(self._workshop.style.key, found))
        subject = Value(None, {"": said}, {"": shown})
        call = asked.calls()[0]
        return FoundFact(call, fields[0], fields, found[slot.key], subject, row["is"], slot)

    def conditional(self) -> tuple[UserRequest, FoundFact]:
        return self.order(), self.reading()


def _data_of(request: UserRequest) -> Json:
    return {key: value.data for key, value in request.values.items()}


def _put_in_order(values: dict[str, Value], keys: Sequence[str]) -> None:
    """So that a stay does not end before it begins."""
    given = [key for key in keys if key in values]
    rising = sorted((values[key] for key in given), key=lambda value: value.data)
    values.update(zip(given, rising, strict=True))


def _term(value: Any) -> str:
    return f"({'+'.join(map(str, value)) if isinstance(value, list) else value})"


def _first_list(values: Json) -> list[Any]:
    return next((each for each in values.values() if isinstance(each, list)), [])
