"""Records of one sort, and the tools that find, list and change them."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from weebill.core.jsonable import Json
from weebill.teaching.general.functions import Function, Workshop
from weebill.teaching.general.user_requests import TARGET
from weebill.teaching.general.values import Slot, masked, slots
from weebill.teaching.general.wording_files import WordingRow, choose, table

STATUS = "status"


class SimulatedLedger:
    """A record is a dict of its fields. Not every application has every tool."""

    def __init__(self, workshop: Workshop, thing: str) -> None:
        self.workshop, self.thing, self.row = workshop, thing, table("things")[thing]
        random, row = workshop.random, self.row
        self.records: list[Json] = []
        self.states = tuple(row["states"].split())
        self.attributes = {
            choose(slot.kind["names"], random): slot
            for slot in map(_attribute, self._some("has", 2))
        }
        self.flags = self._some("flags", random.randint(0, 1))
        self.label = choose(row.get("owner") or row.get("label", "name"), random)
        self.by_label = "owner" not in row and random.random() < 0.25
        self.key = self.label if self.by_label else workshop.style.word("id", thing=thing)
        self._mask = row.get("ids") or workshop.style.word("ids", prefix=_prefix(thing, random))
        self._numbered = set(self._mask) == {"#"} and random.random() < 0.8
        self.brief = not self.by_label and random.random() < 0.4
        self._add_reads(random)
        self._add_writes(random)

    def _some(self, cell: str, most: int) -> list[str]:
        listed = self.row.get(cell, "").split()
        return self.workshop.random.sample(listed, min(most, len(listed)))

    def _address_kind(self) -> WordingRow:
        about = f"The {self.noun}'s {'name' if self.by_label else 'id'}."
        return {
            "about": about,
            **({"range": "1..9"} if self._numbered and not self.by_label else {}),
        }

    @property
    def noun(self) -> str:
        return self.thing.replace("_", " ")

    def new_id(self, random: Random) -> str | int:
        drawn = masked(self._mask, random)
        return int(drawn) if self._numbered else drawn

    def _function(
        self, row: WordingRow, taken: Sequence[Slot], body: Callable[[Json], Any], **words: str
    ) -> Function:
        words |= {"thing": self.thing, "things": _plural(self.thing), "label": self.label}
        spaced = {key: word.replace("_", " ") for key, word in words.items()}
        spaced["key"] = self.label if self.by_label else "id"
        names, about = row["names"].format(**words), row["about"].format(**spaced)
        if not self.workshop.has_one_ledger:
            plain = names.split("|")
            named = [each for each in plain if self.thing in each or words["things"] in each]
            names = "|".join(named or [f"{each}_{self.thing}" for each in plain])
        return self.workshop.function(names, about, taken, body, writes="reads" not in row)

    def _named(self, name: str, kind: WordingRow | None = None) -> Slot:
        return Slot((TARGET,), kind or self._address_kind(), parameter=name)

    def _add_reads(self, random: Random) -> None:
        rows, self.get, self.find, self.list = table("actions"), None, None, None
        if self.by_label or self.brief or random.random() < 0.8:
            self.get = self._function(rows["get"], [self._named(self.key)], self._get)
        if not self.by_label and (not self.get or self.brief or random.random() < 0.8):
            name = random.choice([self.label, self.label, "query"])
            asked = self._named(name, {"about": f"The {self.label}, or a part of it."})
            self.find = self._function(rows["find"], [asked], self._find)
        if random.random() < 0.45:
            self.list = self._function(rows["list"], [self._status(required=False)], self._list)

    def _status(self, *, required: bool) -> Slot:
        return Slot((STATUS,), {f"is {state}": state for state in self.states}, required)

    def _add_writes(self, random: Random) -> None:
        rows, address = table("actions"), self._named(self.key)
        self.actions: dict[str, Function] = {}
        self.mark = None
        if random.random() < 0.2:
            taken = [address, self._status(required=True)]
            self.mark = self._function(rows["mark"], taken, functools.partial(self._change, {}))
        for name in self._some("does", random.randint(2, 3)):
            row = rows[name]
            if self.mark and row.get("leaves") in self.states and "takes" not in row:
                self.actions[name] = self.mark
            else:
                body = functools.partial(self._change, row)
                self.actions[name] = self._function(
                    row, [address, *slots(row.get("takes", ""))], body
                )
        self._add_setters(random)

    def _add_setters(self, random: Random) -> None:
        rows, address = table("actions"), self._named(self.key)
        body = functools.partial(self._change, {})
        settable = [field for field, slot in self.attributes.items() if "fixed" not in slot.kind]
        self.setters: dict[str, Function] = {}
        if len(settable) > 1 and random.random() < 0.4:
            optional = [Slot((each,), self.attributes[each].kind, False) for each in settable]
            update = self._function(rows["update"], [address, *optional], body)
            self.setters = dict.fromkeys(settable, update)
        elif settable and random.random() < 0.7:
            field = settable[0]
            taken = [address, Slot((field,), self.attributes[field].kind)]
            self.setters[field] = self._function(rows["set"], taken, body, field=field)

    def matches(self, text: str) -> list[Json]:
        return [each for each in self.records if text.lower() in each[self.label].lower()]

    def _record(self, values: Json) -> Json | None:
        return next((each for each in self.records if each[self.key] == values[TARGET]), None)

    def _unknown(self, values: Json) -> Any:
        why = choose(table("code")["code"]["unknown"], Random(self.thing + self._mask))
        return self.workshop.style.failure(why.format(thing=self.noun, id=values[TARGET]))

    def _get(self, values: Json) -> Any:
        record = self._record(values)
        return self.workshop.style.record(record) if record else self._unknown(values)

    def _find(self, values: Json) -> Any:
        kept = (self.key, self.label, STATUS)
        rows = [
            {field: value for field, value in each.items() if field in kept or not self.brief}
            for each in self.matches(values[TARGET])
        ]
        return self.workshop.style.listing(rows, _plural(self.thing))

    def _list(self, values: Json) -> Any:
        rows = [each for each in self.records if values.get(STATUS) in (None, each[STATUS])]
        return self.workshop.style.listing(rows, _plural(self.thing))

    def _change(self, row: WordingRow, values: Json) -> Any:
        record = self._record(values)
        if record is None:
            return self._unknown(values)
        changed = {key: values[key] for key in (STATUS, *self.attributes) if key in values}
        changed |= {STATUS: row["leaves"]} if "leaves" in row else {}
        record.update(changed)
        if "removes" in row:
            self.records.remove(record)
        echoed = {self.key: record[self.key], **changed} if changed else {}
        return self.workshop.style.receipt(echoed, Random(f"{self.workshop.today}"))


def _attribute(name: str) -> Slot:
    row = table("attributes")[name]
    kind = table("values")[row["kind"]] if "kind" in row else table("values")["figure"]
    return Slot(("v",), {**kind, **row})


def _prefix(thing: str, random: Random) -> str:
    initials = "".join(word[0] for word in thing.split("_"))
    return random.choice([initials.upper(), thing[:2].upper(), thing[:3].upper(), thing[:3]])


def _plural(word: str) -> str:
    if word.endswith("y") and word[-2] not in "aeo":
        return f"{word[:-1]}ies"
    return f"{word}es" if word.endswith(("s", "ch", "x")) else f"{word}s"
