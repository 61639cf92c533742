"""A table as a query sees it: rows that can be read again, and what each column holds."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from weebill.calling.parameters import names_a_key
from weebill.calling.words import fold
from weebill.core.jsonable import Json, as_text
from weebill.rows import cells

Row: TypeAlias = Sequence[Any]
Rows: TypeAlias = Callable[[Callable[[], bool]], Iterable[Row]]
"""Reads a file's table from its start. It is given a function that says when its time is up."""
Kind: TypeAlias = Literal["number", "date", "text"]

OWN_ARGUMENTS = ("get", "group_by", "limit", "page")
MOST_COLUMNS = 200
EMPTY = "(empty)"

_ROWS_READ = 20_000  # past these, a column's values are not known to be all
_VALUES_READ = 1000
_MOSTLY = 0.6
_MOST_CHOICES = 12
_LONGEST_CHOICE = 40
_LONGEST_NAME = 56


@dataclass(frozen=True)
class Column:
    name: str
    """As the data has it."""
    key: str
    """As a call names it. Providers take only ASCII there."""
    at: int
    kind: Kind = "text"
    read: cells.Reader = as_text
    choices: tuple[str, ...] = ()
    """All of its values, if they are few."""
    recurs: bool = True

    @property
    def is_an_amount(self) -> bool:
        return self.kind == "number" and not names_a_key(self.name)

    def value(self, row: Row) -> Any:
        cell = row[self.at]
        return None if cells.is_blank(cell) else self.read(cell)


@dataclass(frozen=True)
class QueryTable:
    columns: tuple[Column, ...]
    rows: Callable[[], Iterable[Row]]

    @classmethod
    def of(cls, names: Sequence[str], rows: Callable[[], Iterable[Row]]) -> QueryTable:
        """Each row has a cell for each name."""
        sample = list(itertools.islice(rows(), _ROWS_READ + 1))
        taken, columns = set(OWN_ARGUMENTS), []
        for at, name in enumerate(names):
            key = unused(identifier(name) or f"column_{at + 1}", taken)
            taken.add(key)
            columns.append(_column(name, key, at, sample))
        return cls(tuple(columns), rows)

    def record(self, row: Row) -> Json:
        return {each.name: row[each.at] for each in self.columns if row[each.at] is not None}


def identifier(name: str) -> str:
    """The name in ASCII letters and digits, or empty if it is in another script."""
    plain = re.sub(r"\W+", "_", name if name.isascii() else fold(name)).strip("_")
    return plain[:_LONGEST_NAME] if plain.isascii() else ""


def unused(name: str, taken: Iterable[str]) -> str:
    used = set(taken)
    numbered = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))
    return next(each for each in numbered if each not in used)


def _column(name: str, key: str, at: int, sample: Sequence[Row]) -> Column:
    filled = (row[at] for row in sample if not cells.is_blank(row[at]))
    values = list(dict.fromkeys(as_text(c) if isinstance(c, list | dict) else c for c in filled))
    spread = values[:: len(values) // _VALUES_READ + 1]
    recurs = len(values) < len(sample)
    if found := _reading(spread):
        return Column(name, key, at, *found, recurs=recurs)
    texts = tuple(dict.fromkeys(as_text(each).strip() for each in values[: _MOST_CHOICES + 1]))
    # Values that do not recur are names, and a table that grows will have others.
    few = len(values) <= min(_MOST_CHOICES, len(sample) // 2) and len(sample) <= _ROWS_READ
    listed = few and all(len(each) <= _LONGEST_CHOICE for each in texts)
    return Column(name, key, at, choices=texts if listed else (), recurs=recurs)


def _reading(values: Sequence[Any]) -> tuple[Kind, cells.Reader] | None:
    """The way that reads the most of the values, if that is most of them. The rest are as `n/a`."""
    readers: dict[cells.Reader, Kind] = {
        cells.with_a_point: "number",
        cells.with_a_comma: "number",
        cells.iso_date: "date",
        cells.year_first: "date",
        cells.day_first: "date",
        cells.month_first: "date",
    }
    counts = {read: sum(read(each) is not None for each in values) for read in readers}
    best = max(counts, key=counts.__getitem__)
    if counts[best] <= len(values) * _MOSTLY:
        return None
    if best is cells.day_first and counts[cells.month_first] == counts[best]:
        return None  # 03/04/2026 may be in March or in April
    texts = (each for each in values if isinstance(each, str) and best(each) is not None)
    if len({unit[1] for unit in map(cells.UNIT.search, texts) if unit}) > 1:
        return None  # dollars and euros do not add up
    return readers[best], best
