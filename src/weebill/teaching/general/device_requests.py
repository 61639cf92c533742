"""What users want of equipment, and how they refer to it."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from weebill.core.jsonable import Json
from weebill.teaching.general.devices import (
    AREA,
    NAME,
    STATE,
    Device,
    Switchboard,
    level_slot,
)
from weebill.teaching.general.functions import Workshop
from weebill.teaching.general.speaker import Noun, Speaker, Words
from weebill.teaching.general.user_requests import TARGET, FoundFact, UserRequest, telling
from weebill.teaching.general.values import Value, draw, worded
from weebill.teaching.general.wording_files import Unfit, table


class Panel:
    def __init__(self, workshop: Workshop, site: str) -> None:
        self.board = Switchboard(workshop, site)
        self._workshop = workshop
        workshop.topics.add("equipment")

    def reset(self, speaker: Speaker) -> None:
        self.speaker, self.random = speaker, speaker.random
        self.board.reset(speaker)

    def noun(self, sort: str) -> Noun:
        return self.speaker.noun(table("devices")[sort]["noun"], varied=True)

    def in_place(
        self, noun: Noun, which: str, place: str, number: int = 0, *, plain: bool = False
    ) -> Words:
        speaker = self.speaker.plain if plain else self.speaker
        area = speaker.noun(table("sites")["places"][place])
        frame = "numbered_in" if number else "one_in" if which == "the" else "all_in"
        where = speaker.phrase(area)
        return speaker.phrase(noun, which, frame, place=where, area=area.singular, n=str(number))

    def alike(self, device: Device) -> list[Device]:
        return [each for each in self.board.devices if each.sort == device.sort]

    def target(self, device: Device) -> Value:
        speaker, noun = self.speaker, self.noun(device.sort)
        usual = speaker.noun(table("devices")[device.sort]["noun"])
        shown = self.in_place(usual, "the", device.place, device.number, plain=True)
        ways = [self.in_place(noun, "the", device.place, device.number)] * 2
        if len(self.alike(device)) == 1:
            ways += [speaker.phrase(noun)] * 2
        if device.area == self.board.users_area and not device.number:
            ways += [speaker.phrase(noun, frame="here"), speaker.phrase(noun)] * 2
        if speaker.language == self._workshop.language or self.random.random() < 0.3:
            ways += [speaker.name(self.random.choice([device.name, device.name.lower()]))]
        if speaker.language == "en" and noun.singular.lower() not in device.name.lower():
            ways += [speaker.name(f"the {device.name} {noun.singular}")]
        again, feminine = speaker.mentioned_again(noun), speaker.is_feminine(noun)
        spread = (self.board.address(device),)
        return Value(device, self.random.choice(ways), shown, None, spread, again, feminine)

    def group(self, device: Device) -> Value:
        """All of its sort, in its place or anywhere."""
        noun, members = self.noun(device.sort), self.alike(device)
        here = [each for each in members if each.place == device.place]
        which = self.random.choice(["plural", "all"])
        selector: Json = {}
        if self.random.random() < 0.7:
            members, selector = here, {AREA: device.area}
            said = self.in_place(noun, which, device.place)
        else:
            said = self.speaker.phrase(noun, "all")
        if self.board.addressing == "selector":
            return Value(None, said, said, spread=(selector | self.board.of_sort(device),))
        if not 1 < len(members) < 4:
            raise Unfit
        return Value(None, said, said, spread=tuple({NAME: each.key} for each in members))

    def order(self) -> UserRequest:
        device = self.random.choice(self.board.devices)
        target = self.group(device) if self.random.random() < 0.12 else self.target(device)
        return self.order_for(device, target)

    def order_for(self, device: Device, target: Value, control: str = "") -> UserRequest:
        control = control or self.random.choice([*device.commands, *device.levels * 2])
        function, fixed = self.board.routes[control]

        def redraw(key: str) -> Value:
            if key == TARGET:
                able = [
                    each for each in self.board.devices if control in (*each.commands, *each.levels)
                ]
                if target.data is None:  # a device might be one of the group
                    raise Unfit
                return self.target(self.random.choice(able))
            slot, today = function.slots[key], self._workshop.today
            return worded(slot, draw(slot, self.speaker, today), self.speaker, today)

        values = {TARGET: target}
        if control in device.levels:
            values[control] = redraw(control)
        row = {**table("controls")[control], "replaces": "yes"}
        row.pop("ask", None)
        return UserRequest(self.speaker, function, row, values, redraw, fixed)

    def reading(self, target: Value, field: str) -> FoundFact:
        device: Device = target.data
        status, state = self.board.status, self.board.states[device.key]
        if not (status or self.board.states_are_listed):
            raise Unfit
        call = status.call({NAME: device.key}) if status else None
        if field == STATE:
            states = tuple(table("controls")[each]["leaves"] for each in device.commands[:2])
            return FoundFact(call, field, tuple(state), state[field], target, states=states)
        slot = level_slot(field)
        return FoundFact(call, field, tuple(state), state[field], target, slot.kind["is"], slot)

    def any_reading(self) -> FoundFact:
        device = self.random.choice(self.board.devices)
        return self.reading(self.target(device), self.random.choice(self._fields(device)))

    def _fields(self, device: Device) -> Sequence[str]:
        return [
            each
            for each in self.board.states[device.key]
            if each == STATE or "is" in table("controls")[each]
        ]

    def asking(self, reading: FoundFact) -> str:
        """The template of a question about it."""
        if reading.slot:
            return reading.slot.kind["how"]
        cell = table("states")["states"][self.random.choice(reading.states)]
        state = self.speaker.agreed(self.speaker.pick(cell), reading.subject.feminine)
        return table("actions")["read_flag"]["ask"].replace("{v}", state)

    def question(self) -> UserRequest:
        reading = self.any_reading()
        if not self.board.status:
            raise Unfit

        def redraw(key: str) -> Value:
            return self.target(self.random.choice(self.alike(reading.subject.data)))

        answer = functools.partial(self._answer, reading.field)
        row, values = {"ask": self.asking(reading)}, {TARGET: reading.subject}
        return UserRequest(self.speaker, self.board.status, row, values, redraw, answer=answer)

    def _answer(self, field: str, request: UserRequest) -> str:
        reading = self.reading(request.values[TARGET], field)
        return f"{telling(self.speaker, reading, self._workshop.today)}."

    def conditional(self) -> tuple[UserRequest, FoundFact]:
        request, reading = self.order(), self.any_reading()
        if not reading.call or request.values[TARGET].data in (None, reading.subject.data):
            raise Unfit
        return request, reading
