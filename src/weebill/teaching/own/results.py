"""What tools give in lessons: real results where there are any, and made-up ones otherwise."""

from __future__ import annotations

from collections.abc import Iterator
from random import Random
from typing import Any

from weebill.calling.checks.sources import is_empty, leaves
from weebill.calling.parameters import names_a_key, parameters
from weebill.calling.view import data_of
from weebill.calling.words import words
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import Call, Message
from weebill.teaching.own.study_notes import Errand, ObservedCall, StudyNotes
from weebill.teaching.own.swaps import swapped_text
from weebill.tools.definition import Tool


def data_in(result: str) -> Any:
    return data_of(Message("tool", result))


def results_of(notes: StudyNotes, tool: str, *, empty: bool) -> list[ObservedCall]:
    own = (each for each in notes.found if each.call.name == tool)
    return [each for each in own if is_empty(Message("tool", each.result)) == empty]


def records_in(result: str) -> list[Json]:
    """The result, if it is a record, and the records of its lists."""
    data = data_in(result)
    parts = [data, *data.values()] if isinstance(data, dict) else [data]
    listed = (each for part in parts for each in (part if isinstance(part, list) else [part]))
    return [each for each in listed if isinstance(each, dict)]


def without_the_named(result: str, errand: Errand) -> list[str]:
    """The list less the record that the errand is about, if the user gave one of its texts."""
    given = errand.exchanges[-1].call.arguments
    ids = [value for name, value in given.items() if names_a_key(name)]
    texts = [v for name, v in errand.said.items() if isinstance(v, str) and name not in given]
    records = records_in(result) if isinstance(data_in(result), list) else []
    named = [each for each in records if any(value in texts for value in each.values())]
    is_its_own = len(named) == 1 and (
        errand.asks_for or any(names_a_key(k) and v in ids for k, v in named[0].items())
    )
    others = [each for each in records if each not in named]
    return [as_json(others)] if others and is_its_own else []


def keys_of(tool: Tool) -> list[str]:
    """The parameters that a user may know by a name, so that they have to be looked up."""
    ids = (each.name for each in parameters(tool) if each.required and names_a_key(each.name))
    return list(dict.fromkeys([*tool.supplied_by, *ids]))


def supplier_seen(notes: StudyNotes, key: str) -> str | None:
    """A tool whose real results hold the id, and that does not need it."""
    return next((each.call.name for each, _, _ in holders(notes, key)), None)


def holders(notes: StudyNotes, key: str) -> Iterator[tuple[ObservedCall, Json, Any]]:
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
        other = random.choice(same or real)
        # Another search's records are given this one's words, or they would be a stray hit.
        asked = {
            old: call.arguments.get(name, old)
            for name, old in other.call.arguments.items()
            if isinstance(old, str)
        }
        return swapped_text(other.result, asked)
    supplied = [k for each in notes.suppliers.values() for k, by in each.items() if by == call.name]
    if supplied or results_of(notes, call.name, empty=True):
        return made_up_hit(notes, call, {key: random.randint(10, 9999) for key in supplied})
    echoes = [{"ok": True, **call.arguments}, {**call.arguments, "status": "ok"}]
    return random.choice(["ok", "Done.", *map(as_json, echoes)])


def made_up_hit(notes: StudyNotes, search: Call, ids: Json) -> str:
    """A made-up value seldom finds a real record. This is what the search would then give."""
    record = ids | search.arguments
    lists = any(data_in(each.result) == [] for each in results_of(notes, search.name, empty=True))
    return as_json([record] if lists else record)
