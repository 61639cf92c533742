"""Puts a condition on an order: a limit for a number in the real record that it is about."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from random import Random

from weebill.calling.checks.condition import OPERATORS
from weebill.calling.parameters import names_a_key
from weebill.calling.words import words
from weebill.core.jsonable import Json, as_json, as_text
from weebill.core.messages import Call
from weebill.teaching.lessons import Condition
from weebill.teaching.own import frames
from weebill.teaching.own.results import records_in
from weebill.teaching.own.study_notes import Errand, ObservedCall, StudyNotes
from weebill.teaching.own.swaps import swapped_text

_ANY_LEFT = 0.25


def on_a_real_record(
    errand: Errand, notes: StudyNotes, random: Random
) -> tuple[str, Sequence[ObservedCall], Condition] | None:
    """The request, the look-ups that give the facts, and the condition."""
    tests = [
        (look_ups, record, name)
        for look_ups, record in _records_behind(errand, notes)
        for name, value in record.items()
        if type(value) in (int, float) and not names_a_key(name)
        if not any(said.endswith(f" {name}") for said in errand.said)  # it picks the record
    ]
    if not tests:
        return None
    look_ups, record, name = random.choice(tests)
    relation = random.choice(list(frames.TESTS))
    value = record[name] + random.choice([0, 1, 2, 3, 7, 12])
    limit = max(round(value) + random.choice([-20, -6, -3, -1, 1, 2, 5, 15]), 1)
    wording = random.choice(frames.TESTS[relation])
    if type(value) is int and random.random() < _ANY_LEFT:
        relation, limit, wording = "is more than", 0, random.choice(frames.ANY_LEFT)
        value *= random.random() < 0.6
    old, new = as_json(record), as_json(record | {name: value})
    changed = [ObservedCall(each.call, each.result.replace(old, new)) for each in look_ups]
    if not any(new in each.result for each in changed):
        value = record[name]  # the tool lays its result out in a way of its own
    test = wording.format(field=" ".join(words(name)), limit=limit)
    frame, request = frames.framed(errand, frames.CONDITIONS, random, test)
    unless = "unless" in frame.lower()
    met = OPERATORS[relation](value, limit) != unless
    condition = Condition(field=name, operator=relation, value=limit, unless=unless, met=met)
    return request, changed, condition


def _records_behind(
    errand: Errand, notes: StudyNotes
) -> Iterator[tuple[Sequence[ObservedCall], Json]]:
    """Each record that the call is about, after the look-ups that lead to it."""
    *before, last = errand.exchanges
    given = last.call.arguments
    ids = [value for name, value in given.items() if names_a_key(name)]
    for record in (each for found in before for each in records_in(found.result)):
        if any(names_a_key(name) and held in ids for name, held in record.items()):
            yield before, record
    for found in () if before else notes.found:
        asked = found.call.arguments
        if asked and all(name in given and names_a_key(name) for name in asked):
            swaps = {as_text(value): given[name] for name, value in asked.items()}
            subject = Call(found.call.name, {name: given[name] for name in asked})
            look_up = ObservedCall(subject, swapped_text(found.result, swaps))
            yield from (([look_up], record) for record in records_in(look_up.result)[:1])
