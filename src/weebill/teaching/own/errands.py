"""Samples calls of the application's tools, with results that are real where they may be."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from random import Random
from typing import Any

from weebill.calling.checks.numbers import DATE_OR_TIME, is_plain
from weebill.calling.checks.sources import is_empty, leaves
from weebill.calling.parameters import names_a_key, parameters
from weebill.calling.view import data_of
from weebill.calling.words import words
from weebill.core.jsonable import Json, as_json, as_text
from weebill.core.messages import Call, Message
from weebill.teaching.own import values
from weebill.teaching.own.application import Application
from weebill.teaching.own.study_notes import Errand, ObservedCall, StudyNotes
from weebill.teaching.own.values import Sampler
from weebill.tools.definition import Tool

_ROUNDS = 3  # An id that one round finds lets the next look it up.
_CALLS_A_ROUND = 8
_BY_NAME = 0.5  # how often an id has to be looked up
_LACKING = 0.2
_OF_REAL_RECORDS = 0.8
_MOST_TOLD = 4
_LONGEST_RESULT = 1200


async def explore(app: Application, notes: StudyNotes, has_time: Callable[[], bool]) -> None:
    """Run the read-only tools, to learn what their values and results look like."""
    sampler = Sampler(notes.seen, Random(len(notes.found)), app.today)
    tried = {as_json([each.call.name, each.call.arguments]) for each in notes.found}
    for tool in [tool for _ in range(_ROUNDS) for tool in app.runnable]:
        for arguments in [sampler.arguments(tool) for _ in range(_CALLS_A_ROUND)]:
            key = as_json([tool.name, arguments])
            if arguments is None or key in tried or not has_time():
                continue
            tried.add(key)
            result = await app.look_up(call := Call(tool.name, arguments))
            if result and result.ok:
                values.note(notes.seen, tool.name, _data(result.summary))
                if len(result.summary) <= _LONGEST_RESULT:
                    notes.found.append(ObservedCall(call, result.summary))


def _data(result: str) -> Any:
    return data_of(Message("tool", result))


def results_of(notes: StudyNotes, tool: str, *, empty: bool) -> list[ObservedCall]:
    own = (each for each in notes.found if each.call.name == tool)
    return [each for each in own if is_empty(Message("tool", each.result)) == empty]


def records_in(result: str) -> list[Json]:
    """The result, if it is a record, and the records of its lists."""
    data = _data(result)
    parts = [data, *data.values()] if isinstance(data, dict) else [data]
    listed = (each for part in parts for each in (part if isinstance(part, list) else [part]))
    return [each for each in listed if isinstance(each, dict)]


def keys_of(tool: Tool) -> list[str]:
    """The parameters that a user may know by a name, so that they have to be looked up."""
    ids = (each.name for each in parameters(tool) if each.required and names_a_key(each.name))
    return list(dict.fromkeys([*tool.supplied_by, *ids]))


def supplier_seen(notes: StudyNotes, key: str) -> str | None:
    """A tool whose real results hold the id, and that does not need it."""
    return next((each.call.name for each, _, _ in _holders(notes, key)), None)


def _holders(notes: StudyNotes, key: str) -> Iterator[tuple[ObservedCall, Json, Any]]:
    for each in notes.found:
        named_after_it = words(key)[0] in " ".join(words(each.call.name))
        for record in records_in(each.result):
            held = record.get(key, record.get("id") if named_after_it else None)
            if held is not None and held not in leaves(each.call.arguments):
                yield each, record, held


def result_for(notes: StudyNotes, call: Call, random: Random) -> str:
    """What the tool gave for this call or for another. Without a real result, its echo."""
    if real := results_of(notes, call.name, empty=False):
        same = [each for each in real if each.call.arguments == call.arguments]
        return random.choice(same or real).result
    supplied = [k for each in notes.suppliers.values() for k, by in each.items() if by == call.name]
    if supplied or results_of(notes, call.name, empty=True):
        return _hit(notes, call, {key: random.randint(10, 9999) for key in supplied})
    echoes = [{"ok": True, **call.arguments}, {**call.arguments, "status": "ok"}]
    return random.choice(["ok", "Done.", *map(as_json, echoes)])


def _hit(notes: StudyNotes, search: Call, ids: Json) -> str:
    """A made-up value seldom finds a real record. This is what the search would then give."""
    record = ids | search.arguments
    lists = any(_data(each.result) == [] for each in results_of(notes, search.name, empty=True))
    return as_json([record] if lists else record)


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
        said = dict(arguments)
        for key, finder in self._notes.suppliers.get(tool.name, {}).items():
            by_name = key in arguments and self._random.random() < _BY_NAME
            if by_name and (found := self._finding(tool, arguments, key, self._app.tools[finder])):
                look_up, held, naming = found
                kind = " ".join(each for each in words(key) if not names_a_key(each)) or "present"
                naming = {f"{kind} {name}": value for name, value in naming.items()}
                if held != arguments[key] and held in arguments.values():
                    continue
                arguments[key] = held
                said = {name: value for name, value in said.items() if name != key} | naming
                made = [(each.call.name, each.call.arguments) for each in look_ups]
                look_ups += [look_up] * ((look_up.call.name, look_up.call.arguments) not in made)
        plain = (
            each.name
            for each in parameters(tool)
            if each.required and type(arguments.get(each.name)) in (str, int, float)
        )
        lacks = not look_ups and self._random.random() < _LACKING
        lacking = self._random.choice([*plain] or [""]) if lacks else ""
        said.pop(lacking, None)
        return Errand((*look_ups, self._made(tool, arguments)), said, lacking)

    def _question(self, tool: Tool) -> Errand | None:
        """About all the records that a look-up really gave, or about one field of one."""
        random, real = self._random, results_of(self._notes, tool.name, empty=False)
        if not (real and (records := records_in((found := random.choice(real)).result))):
            return None
        record, said = random.choice(records), found.call.arguments
        naming = next(iter(_telling_apart(record, records, None)), None)
        facts = [
            name for name in record if not (names_a_key(name) or name in {*said, *(naming or ())})
        ]
        if naming is not None and facts and random.random() < 0.6:
            return Errand(
                (found,), said | naming, asks_for=random.choice(facts), answer=_told([record])
            )
        return Errand((found,), said, answer=_told(records))

    def _made(self, tool: Tool, arguments: Json) -> ObservedCall:
        call = Call(tool.name, arguments)
        return ObservedCall(call, result_for(self._notes, call, self._random))

    def _finding(
        self, tool: Tool, arguments: Json, key: str, finder: Tool
    ) -> tuple[ObservedCall, Any, Json] | None:
        """The look-up of an id, that id, and the values by which the user names its record."""
        real = [each for each in _holders(self._notes, key) if each[0].call.name == finder.name]
        if real:
            look_up, record, held = self._random.choice(real)
            ways = _telling_apart(record, records_in(look_up.result), held)
        elif asked := self._sampler.arguments(finder):
            search, held, ways = Call(finder.name, asked), arguments[key], [{}]
            look_up = ObservedCall(search, _hit(self._notes, search, {key: held}))
        else:
            return None
        if not (ways and values.fits(tool, arguments | {key: held})):
            return None
        if real and (extremes := _extremes(record, records_in(look_up.result))):
            ways.append(self._random.choice(extremes))
        naming = look_up.call.arguments | self._random.choice([ways[0], *ways])
        return (look_up, held, naming) if naming else None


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


def _told(records: list[Json]) -> str:
    """A few flat records, in no language but that of their fields."""
    is_flat = not any(isinstance(v, dict | list) for each in records for v in each.values())
    lines = []
    for record in records if is_flat and len(records) <= _MOST_TOLD else ():
        facts = {name: value for name, value in record.items() if not names_a_key(name)}
        label = next((name for name, value in facts.items() if isinstance(value, str)), None)
        opening = f"{facts.pop(label)}: " if label and len(facts) > 1 else ""
        lines.append(
            opening + ", ".join(f"{' '.join(words(k))} {as_text(v)}" for k, v in facts.items())
        )
    return f"{'; '.join(lines)}." if any(lines) else ""
