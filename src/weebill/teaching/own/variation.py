"""A request with other values, so that the model learns to copy them and not to recall them."""

from __future__ import annotations

import dataclasses
from random import Random
from typing import Any

from weebill.calling.checks.numbers import is_plain
from weebill.calling.checks.sources import Texts
from weebill.calling.parameters import names_a_key, parameters
from weebill.core.jsonable import as_json, as_text
from weebill.core.messages import Call
from weebill.teaching.own import values
from weebill.teaching.own.application import Application
from weebill.teaching.own.results import data_in, records_in
from weebill.teaching.own.study_notes import Errand, ObservedCall
from weebill.teaching.own.swaps import Swaps, swapped, swapped_text, whole
from weebill.teaching.own.values import Sampler


def varied(errand: Errand, app: Application, sampler: Sampler, random: Random) -> Errand:
    in_order = bool(errand.answer and not errand.asks_for)  # the answer goes through the list
    swaps = _swaps_for(errand, app, sampler)
    exchanges = tuple(
        ObservedCall(
            Call(each.call.name, swapped(each.call.arguments, swaps)),
            swapped_text(each.result if in_order else _shuffled(each.result, random), swaps),
        )
        for each in errand.exchanges
    )
    if not all(values.fits(app.tools[each.call.name], each.call.arguments) for each in exchanges):
        return errand
    said, request = swapped(errand.said, swaps), swapped_text(errand.request, swaps)
    answer, later = swapped_text(errand.answer, swaps), swapped(errand.said_later, swaps)
    return dataclasses.replace(
        errand, exchanges=exchanges, said=said, request=request, answer=answer, said_later=later
    )


def _shuffled(result: str, random: Random) -> str:
    """Or a record would be picked by its place in the list."""
    listed = data_in(result)
    if isinstance(listed, list) and as_json(listed) == result:
        return as_json(random.sample(listed, len(listed)))
    return result


def _swaps_for(errand: Errand, app: Application, sampler: Sampler) -> Swaps:
    swaps: Swaps = {}
    said = [as_text(value) for value in (*errand.said.values(), *errand.said_later.values())]
    look_ups = errand.exchanges if errand.answer else errand.exchanges[:-1]
    shown = Texts([errand.request, *said, *(each.result for each in look_ups)])

    records = [each for found in look_ups for each in records_in(found.result)]
    fields = [each for record in records for each in record.items()]
    ids = [value for name, value in fields if names_a_key(name) and type(value) in (str, int)]
    # A swap goes through the whole text, so it would also change a price that equals an id.
    amounts = [value for name, value in fields if not names_a_key(name) and is_plain(value)]

    later, results = errand.said_later.values(), (each.result for each in errand.exchanges[:-1])
    copied_from = "\n".join([errand.request, *map(as_text, later), *results])

    def swap(old: Any, new: Any) -> None:
        if all(isinstance(each, str) and each.istitle() for each in (old, new)):
            new = " ".join(new.split()[: len(old.split())])  # a first name stays one
        is_taken = shown.quotes(new) or new in swaps.values()
        if said.count(as_text(old)) <= 1 and not (is_taken or old in amounts):
            swaps.setdefault(as_text(old), new)

    for call in (each.call for each in errand.exchanges):
        for field in parameters(app.tools[call.name]):
            old = call.arguments.get(field.name)
            copied = field.name == errand.lacking or whole(as_text(old)).search(copied_from)
            if type(old) in (str, int, float) and copied and not field.choices:
                swap(old, sampler.other_id(old) if field.is_key else sampler.value(field))
    # Or the one id of a list that is new would give the answer away.
    for old in ids:
        swap(old, sampler.other_id(old))
    # Or an answer would be recalled, and not read.
    given = Texts([errand.request, *(as_json(each.call.arguments) for each in look_ups)])
    for old in amounts if errand.answer else ():
        if type(old) is int and old > 0 and not given.quotes(old):
            swaps.setdefault(as_text(old), sampler.other_id(old))
    return swaps
