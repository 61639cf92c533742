"""Samples calls of the application's tools, with the values by which a user would name them."""

from __future__ import annotations

import re
from random import Random
from typing import Any

from weebill.calling.checks.numbers import DATE_OR_TIME, is_plain
from weebill.calling.parameters import kind_of, names_a_key, parameters
from weebill.calling.words import words
from weebill.core.jsonable import Json, as_text
from weebill.core.messages import Call
from weebill.teaching.own import values
from weebill.teaching.own.application import Application
from weebill.teaching.own.results import holders, made_up_hit, records_in, result_for, results_of
from weebill.teaching.own.study_notes import Errand, ObservedCall, StudyNotes
from weebill.teaching.own.values import Sampler
from weebill.tools.definition import Tool

_BY_NAME = 0.5  # how often an id has to be looked up
_LACKING = 0.22
_OF_REAL_RECORDS = 0.9
_MOST_TOLD = 4
_LONGEST_ID_TOLD = 12
_RULES = {"earliest": "earliest", "latest": "latest", "lowest": "smallest", "highest": "largest"}
_CLOCK = re.compile(r"(\d\d):\d\d")


class ErrandSampler:
    def __init__(self, app: Application, notes: StudyNotes, random: Random) -> None:
        self._app, self._notes, self._random = app, notes, random
        self._sampler = Sampler(notes.seen, random, app.today)

    def errand(self, tool: Tool) -> Errand | None:
        """Without its request."""
        if (arguments := self._sampler.arguments(tool)) is None:
            return None
        if self._random.random() < _OF_REAL_RECORDS and (question := self._question(tool)):
            return question
        look_ups: list[ObservedCall] = []
        ways = {name: {name: value} for name, value in arguments.items()}
        for key, finder in self._notes.suppliers.get(tool.name, {}).items():
            by_name = key in arguments and self._random.random() < _BY_NAME
            if by_name and (found := self._finding(tool, arguments, key, self._app.tools[finder])):
                look_up, held, naming = found
                if held != arguments[key] and held in arguments.values():
                    continue
                arguments[key] = held
                kind = kind_of(key) or "present"
                ways[key] = {f"{kind} {name}": value for name, value in naming.items()}
                made = [(each.call.name, each.call.arguments) for each in look_ups]
                look_ups += [look_up] * ((look_up.call.name, look_up.call.arguments) not in made)
        plain = (
            each.name
            for each in parameters(tool)
            if each.required and type(arguments.get(each.name)) in (str, int, float)
        )
        # What has to be named in several ways is the likeliest to be left unclear.
        names = [name for name in plain for _ in range(len(ways[name]) ** 2)]
        lacking = self._random.choice(names or [""]) * (self._random.random() < _LACKING)
        said_later = ways.pop(lacking, {})
        # "A class tomorrow" gives the look-up's value, and leaves the choice from its list open.
        searched = [value for each in look_ups for value in each.call.arguments.values()]
        choice = {name: value for name, value in said_later.items() if value not in searched}
        narrowed = 0 < len(choice) < len(said_later) and self._random.random() < 0.7
        if narrowed:
            ways[lacking] = {name: said_later[name] for name in said_later if name not in choice}
            said_later = choice
        said = {name: value for way in ways.values() for name, value in way.items()}
        exchanges = (*look_ups, self._made(tool, arguments))
        return Errand(exchanges, said, lacking, narrowed=narrowed, said_later=said_later)

    def _question(self, tool: Tool) -> Errand | None:
        """About all the records that a look-up really gave, or about one field of one."""
        random, real = self._random, results_of(self._notes, tool.name, empty=False)
        if not (real and (records := records_in((found := random.choice(real)).result))):
            return None
        record, said = random.choice(records), found.call.arguments
        naming = next(iter(_telling_apart(record, records, None)), None)
        facts = [
            name for name in _to_tell(record, alone=True) if name not in {*said, *(naming or ())}
        ]
        if naming is not None and facts and random.random() < 0.7:
            # Most questions are about a fact, and few about an id.
            (asked,) = random.choices(facts, [0.4 if names_a_key(each) else 1 for each in facts])
            return Errand((found,), said | naming, asks_for=asked, answer=_told([record]))
        return Errand((found,), said, answer=_told(records))

    def _made(self, tool: Tool, arguments: Json) -> ObservedCall:
        call = Call(tool.name, arguments)
        return ObservedCall(call, result_for(self._notes, call, self._random))

    def _finding(
        self, tool: Tool, arguments: Json, key: str, finder: Tool
    ) -> tuple[ObservedCall, Any, Json] | None:
        """The look-up of an id, that id, and the values by which the user names its record."""
        real = [each for each in holders(self._notes, key) if each[0].call.name == finder.name]
        if real:
            look_up, record, held = self._random.choice(real)
            ways = _telling_apart(record, records_in(look_up.result), held)
        elif asked := self._sampler.arguments(finder):
            search, held, ways = Call(finder.name, asked), arguments[key], [{}]
            look_up = ObservedCall(search, made_up_hit(self._notes, search, {key: held}))
        else:
            return None
        if not (ways and values.fits(tool, arguments | {key: held})):
            return None
        listed = records_in(look_up.result)
        if real and (
            described := [*_extremes(record, listed), *_by_the_time_of_day(record, listed)]
        ):
            ways.append(self._random.choice(described))
        naming = look_up.call.arguments | self._random.choice([ways[0], *ways])
        return (look_up, held, naming) if naming else None


def rule_of(errand: Errand) -> str | None:
    """How the user picks from a list, as the check words it, if that is by no name."""
    for name, value in (errand.said | errand.said_later).items():
        if isinstance(value, str) and value in _RULES and " " in name:
            return f"{_RULES[value]} {name.rpartition(' ')[2]}"
    return None


def _telling_apart(record: Json, records: list[Json], held: Any) -> list[Json]:
    """Each field by which a user could name the record, where there are several."""
    alike = [each for each in records if each.keys() == record.keys()]
    if len(alike) == 1:
        return [{}]
    return [
        {name: value}
        for name, value in record.items()
        if isinstance(value, str) and value != held and not names_a_key(name)
        if sum(each[name] == value for each in alike) == 1
    ]


def _extremes(record: Json, records: list[Json]) -> list[Json]:
    """Each field in which the record is the first or the last, with the word for that."""
    found = []
    for name, value in record.items():
        others = [each[name] for each in records if name in each and each != record]
        is_a_time = isinstance(value, str) and DATE_OR_TIME.match(value)
        if others and (is_a_time or is_plain(value)) and not names_a_key(name):
            if all(type(each) is type(value) and each > value for each in others):
                found.append({name: "earliest" if is_a_time else "lowest"})
            if all(type(each) is type(value) and each < value for each in others):
                found.append({name: "latest" if is_a_time else "highest"})
    return found


def _by_the_time_of_day(record: Json, records: list[Json]) -> list[Json]:
    def part(value: Any) -> str | None:
        if not (isinstance(value, str) and (clock := _CLOCK.match(value))):
            return None
        return ("morning", "afternoon", "evening")[(clock[1] >= "12") + (clock[1] >= "17")]

    return [
        {name: own}
        for name, value in record.items()
        if (own := part(value)) and len(records) > 1
        if sum(part(each.get(name)) == own for each in records) == 1
    ]


def _to_tell(record: Json, *, alone: bool) -> Json:
    """An id is told only of a single record, and only if it is short."""
    return {
        name: value
        for name, value in record.items()
        if not names_a_key(name) or (alone and len(str(value)) <= _LONGEST_ID_TOLD)
    }


def _told(records: list[Json]) -> str:
    """A few flat records, in no language but that of their fields."""
    is_flat = not any(isinstance(v, dict | list) for each in records for v in each.values())
    lines = []
    for record in records if is_flat and len(records) <= _MOST_TOLD else ():
        facts = _to_tell(record, alone=len(records) == 1)
        label = next((k for k, v in facts.items() if type(v) is str and not names_a_key(k)), None)
        opening = f"{facts.pop(label)}: " if label and len(facts) > 1 else ""
        lines.append(
            opening + ", ".join(f"{' '.join(words(k))} {as_text(v)}" for k, v in facts.items())
        )
    return f"{'; '.join(lines)}." if any(lines) else ""
