"""Samples calls of the application's tools, with results that are real where they may be."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from random import Random
from typing import Any

from weebill.calling.checks.sources import leaves
from weebill.calling.parameters import names_a_key, parameters
from weebill.calling.view import data_of
from weebill.calling.words import words
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import Call, Message
from weebill.teaching.own import values
from weebill.teaching.own.application import Application
from weebill.teaching.own.study_notes import Errand, ObservedCall, StudyNotes
from weebill.teaching.own.values import Sampler
from weebill.tools.definition import Tool

_ROUNDS = 3  # An id that one round finds lets the next look it up.
_CALLS_A_ROUND = 5
_LONGEST_RESULT = 1200


async def explore(app: Application, notes: StudyNotes, has_time: Callable[[], bool]) -> None:
    """Run the read-only tools, to learn what their values and results look like."""
    sampler, tried = Sampler(notes.seen, Random(0)), set[str]()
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
    """What the tool gave for this call or for another. A tool that never ran has only its echo."""
    real = [each for each in notes.found if each.call.name == call.name]
    same = [each for each in real if each.call.arguments == call.arguments]
    if real:
        return random.choice(same or real).result
    echoes = [{"ok": True, **call.arguments}, {**call.arguments, "status": "ok"}]
    return random.choice(["ok", "Done.", *map(as_json, echoes)])


class ErrandSampler:
    def __init__(self, app: Application, notes: StudyNotes, random: Random) -> None:
        self._app, self._notes, self._random = app, notes, random
        self._sampler = Sampler(notes.seen, random)

    def errand(self, tool: Tool) -> Errand | None:
        """Without its request."""
        if (arguments := self._sampler.arguments(tool)) is None:
            return None
        roll, suppliers = self._random.random(), self._notes.suppliers.get(tool.name, {})
        if suppliers and roll < 0.4:
            key = self._random.choice(list(suppliers))
            if chain := self._chain(tool, arguments, key, self._app.tools[suppliers[key]]):
                return chain
        plain = (
            each.name
            for each in parameters(tool)
            if each.required and type(arguments.get(each.name)) in (str, int, float)
        )
        lacking = self._random.choice([*plain] or [""]) if roll > 0.85 else ""
        said = {name: value for name, value in arguments.items() if name != lacking}
        return Errand((self._made(tool, arguments),), said, lacking)

    def _made(self, tool: Tool, arguments: Json) -> ObservedCall:
        call = Call(tool.name, arguments)
        return ObservedCall(call, result_for(self._notes, call, self._random))

    def _chain(self, tool: Tool, arguments: Json, key: str, finder: Tool) -> Errand | None:
        real = [each for each in _holders(self._notes, key) if each[0].call.name == finder.name]
        if real:
            look_up, record, held = self._random.choice(real)
            known_by = _telling_apart(record, records_in(look_up.result), held)
            if known_by is None:
                return None
        elif (asked := self._sampler.arguments(finder)) and key in arguments:
            held, known_by = arguments[key], {}
            look_up = ObservedCall(Call(finder.name, asked), as_json({key: held, **asked}))
        else:
            return None
        naming, arguments = look_up.call.arguments | known_by, arguments | {key: held}
        others = {name: value for name, value in arguments.items() if name != key}
        if not naming or naming.keys() & others.keys() or not values.fits(tool, arguments):
            return None
        return Errand((look_up, self._made(tool, arguments)), naming | others)


def _telling_apart(record: Json, records: list[Json], held: Any) -> Json | None:
    """A field by which a user could name the record, where there are several."""
    alike = [each for each in records if each.keys() == record.keys()]
    if len(alike) == 1:
        return {}
    for name, value in record.items():
        unique = sum(each[name] == value for each in alike) == 1
        if unique and isinstance(value, str) and value != held and not names_a_key(name):
            return {name: value}
    return None
