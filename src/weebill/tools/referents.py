"""Finds the records that a call's arguments name, among the results that have been read."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from weebill.core.jsonable import Json, Plain, as_text
from weebill.core.messages import Call, Message, exchanges
from weebill.core.trimming import clip

_LONGEST_ID = 200
_LONGEST_SEARCHED = 2_000_000  # the results are read again for each approval
_MOST = 20
_MOST_FOR_ONE_ID = 3
_RECORD_CHARS = 600
_FIELD_CHARS = 120


@dataclass(frozen=True)
class Referent(Plain):
    """The `record` that the tool `source` gave for the `value` of an `argument`. It is abridged."""

    argument: str
    value: Any
    source: str
    record: Any


def referents(call: Call, messages: Sequence[Message]) -> tuple[Referent, ...]:
    """From the latest results that have them. Only names and equal values are compared."""
    results = [_Result(made, told) for made, told in exchanges(messages) if told.ok][::-1]
    found: list[Referent] = []
    for argument, value in _values(call.arguments):
        sort = _sort_of(argument)
        fitting = [each for each in results if sort and sort in each.call.name.casefold()]
        # Where a tool is named after this sort of thing, another tool's 17 is something else.
        latest: dict[str, Referent] = {}
        for result in fitting or results:
            for record in result.records(argument, value, of_its_sort=bool(fitting)):
                referent = Referent(argument, value, result.call.name, _abridged(record))
                latest.setdefault(result.call.name, referent)
                break
        found += list(latest.values())[:_MOST_FOR_ONE_ID]
        if len(found) >= _MOST:
            break
    return tuple(found)


class _Result:
    def __init__(self, call: Call, message: Message) -> None:
        self.call, self._text = call, message.content[:_LONGEST_SEARCHED]

    @functools.cached_property
    def _data(self) -> Any:
        try:
            return json.loads(self._text)
        except (ValueError, RecursionError):
            return self._text

    def records(self, argument: str, value: str | int, *, of_its_sort: bool) -> Iterator[Any]:
        is_id = _words(argument)[-1:] in (["id"], ["ids"])
        # An amount of 17 is not record 17.
        may_name = is_id or of_its_sort or isinstance(value, str)
        for record in _objects(self._data):
            key = _identifier(record)
            if str(record[key]) == str(value) and (key == argument or may_name):
                yield record
            elif may_name and isinstance(record.get(str(value)), dict):
                yield record[str(value)]
        if is_id and list(self.call.arguments.items()) == [(argument, value)]:
            yield self._data
        if is_id and isinstance(self._data, str):
            whole = re.compile(rf"\W*(\w+\W+)?{re.escape(str(value))}(?![\w-]|[.,]\d)")
            yield from (line for line in self._data.splitlines() if whole.match(line))


def _values(data: Any, name: str = "") -> Iterator[tuple[str, str | int]]:
    if isinstance(data, dict):
        for key, item in data.items():
            yield from _values(item, key)
    elif isinstance(data, list):
        for item in data[:_MOST]:
            yield from _values(item, name)
    elif type(data) is int or (isinstance(data, str) and 0 < len(data) <= _LONGEST_ID):
        yield name, data


def _objects(data: Any) -> Iterator[Json]:
    waiting = [data]
    for each in waiting:
        if isinstance(each, dict) and each:
            yield each
            waiting += (item for item in each.values() if isinstance(item, dict | list))
        elif isinstance(each, list):
            waiting += each


def _identifier(record: Json) -> str:
    """The field that a record is known by: its `id`, or else its first."""
    return next((key for key in record if key.casefold() == "id"), next(iter(record)))


def _words(name: str) -> list[str]:
    return [word.casefold() for word in re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", name) if word]


def _sort_of(argument: str) -> str:
    """`expense` for `expense_id`."""
    return next((word for word in reversed(_words(argument)) if word not in ("id", "ids")), "")


def _abridged(record: Any) -> Any:
    if len(as_text(record)) <= _RECORD_CHARS:
        return record
    if not isinstance(record, dict):
        return clip(as_text(record), _RECORD_CHARS)
    return {
        key: value if len(text := as_text(value)) <= _FIELD_CHARS else clip(text, _FIELD_CHARS)
        for key, value in list(record.items())[:_MOST]
    }
