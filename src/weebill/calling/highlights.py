"""Finds in a result what a question is about: a small model gets even two numbers wrong."""

from __future__ import annotations

import dataclasses
import re
from typing import Any

from weebill.calling import english, picking
from weebill.calling.view import View, data_of, exchanges
from weebill.calling.words import terms
from weebill.core.jsonable import as_json, as_text
from weebill.core.messages import Call

_WORTH_NARROWING = 4  # records
_WANTS_THE_REST = re.compile(
    r"n't|\b(not|no|except|besides|other|else|apart|or|than|same|like|as|with|without|outside"
    r"|excluding|before|after|compared?)\b",
    re.I,
)


def highlighted(view: View) -> View:
    """The view with its last result cut to what is meant, or naming the cheapest or the like."""
    made = [(call, result) for call, result in exchanges(view.turn) if result.ok]
    if not made or view.turn[-1] is not made[-1][1]:
        return view
    (call, last), text = made[-1], view.request
    alike = [(each, result) for each, result in made if each.name == call.name]
    content = last.content
    if len(alike) > 1:
        if best := picking.extreme([data_of(result) for _, result in alike], text):
            given = [list(each.arguments.values()) for each, _ in alike]
            own = [value for value in given[best[0]] if not all(value in each for each in given)]
            content += f"\n- {best[1]}: {', '.join(map(as_text, own))}"
    else:
        content = _within_one(data_of(last), call, text) or content
    return dataclasses.replace(
        view, turn=(*view.turn[:-1], dataclasses.replace(last, content=content))
    )


def _within_one(data: Any, call: Call, text: str) -> str | None:
    records = data
    if isinstance(data, dict):  # a list is often wrapped
        records = next((each for each in data.values() if isinstance(each, list)), None)
    if not isinstance(records, list) or len(records) < 2:
        return None
    known = frozenset(terms(f"{call.name} {as_text(list(call.arguments.values()))}"))
    places, described = picking.narrow(records, text, known)
    if (best := picking.extreme(records, text)) and len(places) == 1:
        return as_json({best[1]: records[places[0]]})
    narrows = described and records is data and len(records) >= _WORTH_NARROWING
    narrows = narrows and all(isinstance(each, dict) for each in records)
    if narrows and not (_WANTS_THE_REST.search(text) or english.EVERY.search(text)):
        data = [records[at] for at in places]
    elif len(places) < len(records):
        return None
    return as_json(data) + f"\n- count: {len(places)}" * ("how many" in text.lower())
