"""What users want of records, and how they refer to one."""

from __future__ import annotations

import dataclasses
import functools
import re
from typing import Any

from weebill.core.jsonable import Json
from weebill.teaching.general.functions import Function, Workshop
from weebill.teaching.general.services import Services
from weebill.teaching.general.simulated_ledger import STATUS, SimulatedLedger
from weebill.teaching.general.speaker import Speaker, Words, verbatim
from weebill.teaching.general.user_requests import (
    TARGET,
    FoundFact,
    UserRequest,
    state_words,
    telling,
)
from weebill.teaching.general.values import Value, draw, person, slots, worded
from weebill.teaching.general.wording_files import Unfit, WordingRow, choose, columns, table


class Records:
    def __init__(self, workshop: Workshop, thing: str, services: Services) -> None:
        self.ledger = SimulatedLedger(workshop, thing)
        self._services, self._today = services, workshop.today
        for name in self.ledger.actions:
            services.provide_for(slots(table("actions")[name].get("takes", "")))
        workshop.topics |= set(self.ledger.row.get("topics", "").split())
        self.is_person = "person" in self.ledger.row
        self.is_owned = "owner" in self.ledger.row
        self.users_own = None
        if self.is_owned and workshop.random.random() < 0.25:
            self.users_own = self.ledger.new_id(workshop.random)
            note = workshop.style.word("own_record", thing=self.ledger.noun, id=str(self.users_own))
            workshop.notes.append(note)

    def reset(self, speaker: Speaker) -> None:
        self.speaker, self.random = speaker, speaker.random
        self.noun = speaker.noun(self.ledger.row["noun"], varied=True)
        self._usual = speaker.noun(self.ledger.row["noun"])
        self.ledger.records = []
        self._feminine: dict[str, bool] = {}

    def add(self, **fields: Any) -> Json:
        ledger, random = self.ledger, self.random
        record = {
            ledger.key: ledger.new_id(random),
            ledger.label: self._new_label(),
            STATUS: random.choice(ledger.states[:2]),
            **{
                key: draw(slot, self.speaker, self._today)
                for key, slot in ledger.attributes.items()
            },
            **{flag: random.random() < 0.5 for flag in ledger.flags},
            **fields,
        }
        if record[ledger.key] in (self.users_own, *(each[ledger.key] for each in ledger.records)):
            raise Unfit
        ledger.records.insert(random.randint(0, len(ledger.records)), record)
        return record

    def _new_label(self) -> str:
        """No search for a part of one label finds another."""
        ledger, feminine = self.ledger, self.random.random() < 0.5
        for _ in range(10):
            if titles := ledger.row.get("titles"):
                own = columns(titles)
                label = choose(own.get(self.speaker.language, own["en"]), self.random)
            else:
                label = person(self.random, feminine)
            others = [each[ledger.label] for each in ledger.records]
            if not any(_overlap(label, each) or _overlap(each, label) for each in others):
                self._feminine[label] = feminine
                return label
        raise Unfit

    def _referring(self, record: Json, said: Words, *, named: bool = False) -> Value:
        """With `named`, the words are a person's name and have that person's gender."""
        label = record[self.ledger.label]
        feminine = self._feminine[label] if named else self.speaker.is_feminine(self.noun)
        again = said if self.is_person else self.speaker.mentioned_again(self.noun)
        return Value(record[self.ledger.key], said, said, again=again, feminine=feminine)

    def by_id(self, record: Json) -> Value:
        """By its name, where the tools take names."""
        if self.ledger.by_label:
            return self._by_label(record, record[self.ledger.label])
        key = verbatim(str(record[self.ledger.key]))
        target = self._referring(record, self.speaker.phrase(self._usual, frame="id_shown", id=key))
        if key.isdigit() or not self.ledger.workshop.has_one_ledger or self.random.random() < 0.7:
            frame = "by_number" if key.isdigit() else "by_id"
            return dataclasses.replace(
                target, said=self.speaker.phrase(self.noun, "the", frame, id=key)
            )
        return dataclasses.replace(target, said=self.speaker.name(key))

    def _by_label(self, record: Json, label: str) -> Value:
        speaker = self.speaker
        if self.is_person:
            return self._referring(record, speaker.name(label), named=True)
        frame = "by_owner" if self.is_owned else "by_title"
        name = label if self.is_owned else verbatim(label)
        target = self._referring(record, speaker.plain.phrase(self._usual, "the", frame, name=name))
        if (
            not self.is_owned
            and self.ledger.workshop.has_one_ledger
            and self.random.random() < 0.35
        ):
            frame = "title_alone"
        return dataclasses.replace(target, said=speaker.phrase(self.noun, "the", frame, name=name))

    def by_search(self, record: Json) -> Value:
        label, find = record[self.ledger.label], self.ledger.find
        if not find:
            raise Unfit
        said, roll = label, self.random.random()
        if roll < 0.25:
            said = label = next(iter(_words(label) if " " in label else ()), label)
        elif roll < 0.42 and self.is_owned:
            titles = self.speaker.frame("courtesy_title").split(" // ")
            said, label = titles[self._feminine[label]], label.partition(" ")[2]
            said = f"{said} {label}"
        return dataclasses.replace(self._by_label(record, said), look_up=find.call({TARGET: label}))

    def target(self, record: Json) -> Value:
        ledger = self.ledger
        unused = all(each[ledger.key] != self.users_own for each in ledger.records)
        if self.users_own and unused and self.random.random() < 0.2:
            record[ledger.key] = self.users_own
            return dataclasses.replace(
                self.by_id(record), said=self.speaker.phrase(self.noun, "my")
            )
        searched = ledger.find and self.random.random() < 0.5
        return self.by_search(record) if searched else self.by_id(record)

    def record_of(self, request: UserRequest) -> Json:
        key = request.values[TARGET].data
        return next(each for each in self.ledger.records if each[self.ledger.key] == key)

    def order(self) -> UserRequest:
        ledger = self.ledger
        options = [*ledger.actions, *ledger.setters, *[STATUS] * bool(ledger.mark)]
        name = self.random.choice(options)
        if name in ledger.actions:
            return self.action(name)
        return self.setting(name) if name in ledger.setters else self._marking()

    def _request(
        self,
        function: Function,
        row: WordingRow,
        values: dict[str, Value],
        state: str,
        **fixed: str,
    ) -> UserRequest:
        def redraw(key: str) -> Value:
            if key == TARGET:
                return self.target(self.add(status=state))
            if key == STATUS:
                raise Unfit
            return self._services.value(function.slots[key])

        values = {TARGET: redraw(TARGET), **values}
        return UserRequest(
            self.speaker, function, row, values, redraw, fixed, about_a_person=self.is_person
        )

    def action(self, name: str) -> UserRequest:
        ledger, row = self.ledger, table("actions")[name]
        fresh = [each for each in ledger.states[:2] if each != row.get("leaves")]
        state = row.get("needs") or self.random.choice(fresh)
        values = self._services.values(slots(row.get("takes", "")))
        fixed = {STATUS: row["leaves"]} if ledger.actions[name] is ledger.mark else {}
        return self._request(ledger.actions[name], row, values, state, **fixed)

    def _marking(self) -> UserRequest:
        ledger = self.ledger
        left = {table("actions")[name].get("leaves") for name in ledger.actions}
        states = [each for each in ledger.states[1:] if each not in left]
        if not (ledger.mark and states):
            raise Unfit
        request = self._request(ledger.mark, table("actions")["mark"], {}, ledger.states[0])
        state, feminine = self.random.choice(states), request.values[TARGET].feminine
        words = {"": state_words(self.speaker, state, feminine)}
        if self.is_person:  # another target might need another ending
            request = dataclasses.replace(request, redraw=_no_other)
        return request.with_value(STATUS, Value(state, words, words))

    def about(self, field: str, action: str) -> WordingRow:
        """An action's wording, for one attribute."""
        noun = self.speaker.noun(self.ledger.attributes[field].kind["noun"], varied=True)
        attribute = self.speaker.phrase(noun)

        def reworded(cell: str) -> str:
            cell = cell.replace("{a}", f"{attribute['']} {{x:of}}")
            return cell.replace("{a:n}", f"{attribute['n']} {{x:of}}").replace("{v", f"{{{field}")

        return {key: reworded(cell) for key, cell in table("actions")[action].items()}

    def setting(self, field: str) -> UserRequest:
        function = self.ledger.setters[field]
        values = {field: self._services.value(function.slots[field])}
        return self._request(function, self.about(field, "set"), values, self.ledger.states[0])

    def reading(self, record: Json, target: Value, field: str) -> FoundFact:
        """The target's own look-up serves, if it shows the field."""
        ledger = self.ledger
        if target.look_up and (not ledger.brief or field == STATUS):
            call = target.look_up
        elif ledger.get:
            call = ledger.get.call({TARGET: target.data})
        else:
            raise Unfit
        key = ledger.workshop.style.key
        reading = FoundFact(call, key(field), tuple(map(key, record)), record[field], target)
        if slot := ledger.attributes.get(field):
            return dataclasses.replace(reading, predicate=slot.kind["is"], slot=slot)
        return dataclasses.replace(reading, states=ledger.states if field == STATUS else (field,))

    def question(self) -> UserRequest:
        ledger = self.ledger
        field = self.random.choice([STATUS, *ledger.flags, *ledger.attributes, *ledger.attributes])
        return self.question_on(field, self.add(status=self.random.choice(ledger.states)))

    def question_on(self, field: str, record: Json) -> UserRequest:
        ledger, speaker = self.ledger, self.speaker
        target = self.target(record) if ledger.get else self.by_search(record)
        call = self.reading(record, target, field).call
        assert call
        function = ledger.workshop.functions[call.name]
        if field in ledger.attributes:
            own = speaker.random.random() < 0.6
            row = (
                {"ask": ledger.attributes[field].kind["how"]} if own else self.about(field, "read")
            )
        elif field == STATUS:
            row = table("actions")["read_status"]
        else:
            state = state_words(speaker, field, target.feminine, varied=True)
            row = {"ask": table("actions")["read_flag"]["ask"].replace("{v}", state)}
        searched = call is target.look_up

        def redraw(key: str) -> Value:
            return (self.by_search if searched else self.by_id)(self.add())

        answer = functools.partial(self._answer, field)
        return UserRequest(speaker, function, row, {TARGET: target}, redraw, {}, answer, searched)

    def _answer(self, field: str, request: UserRequest) -> str:
        reading = self.reading(self.record_of(request), request.values[TARGET], field)
        return f"{telling(self.speaker, reading, self._today)}."

    def figures(self) -> list[str]:
        return [field for field, slot in self.ledger.attributes.items() if slot.type != "string"]

    def conditional(self) -> tuple[UserRequest, FoundFact]:
        request = self.order()
        field = self.random.choice([STATUS, *self.ledger.flags, *self.figures() * 2])
        record = self.record_of(request)
        return request, self.reading(record, request.values[TARGET], field)

    def worded(self, field: str, data: Any) -> Value:
        return worded(self.ledger.attributes[field], data, self.speaker, self._today)


def _words(label: str) -> list[str]:
    return re.findall(r"[^\W\d]{3,}", label)


def _overlap(label: str, other: str) -> bool:
    return any(part.lower() in other.lower() for part in (label, *_words(label)))


def _no_other(key: str) -> Value:
    raise Unfit
