"""The lists in a result as records, whether the tool gave objects, tuples or lines of text."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from weebill.calling.checks import numbers
from weebill.core.jsonable import Json

_DEEPEST = 4
_MOST_CHARS = 20_000
_BULLET = re.compile(r"^\s*[-*•]\s+")
_BETWEEN_CELLS = re.compile(r"[;|\t()\[\]=]|:\s|\s[-–—]\s|(?<!\d),|,(?!\d)")
_AMOUNT = re.compile(rf"(?:([^\W\d]+) |[^\w\s-])?({numbers.FIGURE.pattern}) ?([^\W\d][\w/]*|\W)?")


class Entries(list[Json]):
    """Those of an object of plain values. It may be one record, and no list at all."""


def lists_in(data: Any, name: str = "value", depth: int = 0) -> Iterator[list[Json]]:
    """An object of like values is a list too. Its keys are the field `id`."""
    if depth > _DEEPEST:
        return
    if isinstance(data, str):
        yield from _of_lines(data)
    elif isinstance(data, dict):
        kinds = set(map(type, data.values()))
        if len(data) > 1 and (kinds <= {int, float} or kinds in ({dict}, {str}, {bool})):
            fields = (held if isinstance(held, dict) else {name: held} for held in data.values())
            records = [{"id": id, **each} for id, each in zip(data, fields, strict=True)]
            yield records if kinds == {dict} else Entries(records)
        for key, held in data.items():
            yield from lists_in(held, key, depth + 1)
    elif isinstance(data, list) and data:
        if all(isinstance(each, dict) for each in data):
            yield data
            for record in data:
                for key, held in record.items():
                    yield from lists_in(held, key, depth + 1) if isinstance(held, list) else ()
        elif all(isinstance(each, list) for each in data):
            yield [{_column(at): cell for at, cell in enumerate(row)} for row in data]
        elif all(isinstance(each, str) for each in data):
            yield from _of_lines("\n".join(each.replace("\n", " ") for each in data))


def _column(at: int) -> str:
    return f"column {at + 1}"


def _of_lines(text: str) -> Iterator[list[Json]]:
    lines = [_BULLET.sub("", each) for each in text[:_MOST_CHARS].splitlines() if each.strip()]
    if len(lines) < 2:
        return
    rows = list(csv.reader(lines))
    has_heading = not re.search(r"[\d:]", lines[0]) and all(re.search(r"\d", e) for e in lines[1:])
    if has_heading and len(rows[0]) > 1 and len(set(map(len, rows))) == 1:
        yield [dict(zip(rows[0], map(_figure_or_text, row), strict=True)) for row in rows[1:]]
        return
    rows = [[c.strip() for c in _BETWEEN_CELLS.split(each) if c.strip()] for each in lines]
    ((width, count),) = Counter(map(len, rows)).most_common(1)
    if count > 1:
        yield _labelled([row for row in rows if len(row) == width])


def _labelled(rows: list[list[str]]) -> list[Json]:
    """A cell that every line has is the label of the next, and a unit names its figures."""
    records: list[Json] = [{} for _ in rows]
    label = ""
    for at, cells in enumerate(zip(*rows, strict=True)):
        if len(set(cells)) == 1 and not label and at < len(rows[0]) - 1:
            label = cells[0]
            continue
        values: Sequence[Any] = cells
        amounts = [found for cell in cells if (found := _AMOUNT.fullmatch(cell))]
        # Figures in different units cannot be compared.
        if len(amounts) == len(cells) and len({each.group(1, 3) for each in amounts}) == 1:
            label = label or amounts[0][1] or amounts[0][3] or ""
            values = [_figure_or_text(each[2]) for each in amounts]
        for record, value in zip(records, values, strict=True):
            record[label or _column(at)] = value
        label = ""
    return records


def _figure_or_text(cell: str) -> Any:
    meanings = numbers.readings(cell) if numbers.FIGURE.fullmatch(cell) else set()
    if len(meanings) != 1 or re.match(r"0\d", cell):  # "1.200" has two, and "007" is a code
        return cell
    number = meanings.pop()
    return int(number) if number.is_integer() else number
