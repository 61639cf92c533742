"""A table as a query sees it: rows that can be read again, and what each column holds."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

from weebill.calling.parameters import names_a_key
from weebill.calling.words import fold
from weebill.core.jsonable import Json, as_text
from weebill.rows import cells

Row: TypeAlias = Sequence[Any]
Rows: TypeAlias = Callable[[Callable[[], bool]], Iterable[Row]]
"""Reads a file's table from its start. It is given a function that says when its time is up."""
Kind: TypeAlias = Literal["number", "date", "text"]

OWN_ARGUMENTS = ("get", "group_by", "smallest_first", "columns", "limit", "page")
MOST_COLUMNS = 200
EMPTY = "(empty)"

_ROWS_READ = 20_000  # past these, a column's values are not known to be all
_VALUES_READ = 1000
_VALUES_KEPT = 2000
_LONGEST_KEPT = 80
_MOSTLY = 0.6
_MOST_CHOICES = 12
_LONGEST_CHOICE = 40
_LONGEST_NAME = 56
_CURRENCIES = frozenset(
    "$ € £ ¥ ₹ AED AUD BRL CAD CHF CNY CZK DKK EUR GBP HKD HUF IDR ILS INR JPY KRW MXN NGN NOK NZD "  # noqa: SIM905
    "PLN RON RUB SAR SEK SGD THB TRY TWD UAH USD VND ZAR".split()
)
_READERS: dict[cells.Reader, Kind] = {
    cells.with_a_point: "number",
    cells.with_a_comma: "number",
    cells.iso_date: "date",
    cells.spelt_date: "date",
    cells.year_first: "date",
    cells.day_first: "date",
    cells.month_first: "date",
}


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
    values: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """Of text, its first different values. Of dates, the earliest and the latest."""
    is_known: bool = False
    """Its `values` come from all of its rows, and none is left out."""
    recurs: bool = True
    unit: str | None = None
    is_currency: bool = False
    """It names the currency of each row."""
    guess: str = ""
    """How its numbers were read, if nothing in the table settles that."""

    @property
    def is_renamed(self) -> bool:
        return loosely(self.key) != loosely(self.name)

    @property
    def is_an_amount(self) -> bool:
        return self.kind == "number" and not names_a_key(self.name)

    def value(self, row: Row) -> Any:
        cell = row[self.at]
        if cells.is_blank(cell) or (self.unit and cells.unit_of(cell) not in (None, self.unit)):
            return None
        return self.read(cell)

    def is_unreadable(self, row: Row) -> bool:
        return not cells.is_blank(row[self.at]) and self.value(row) is None


@dataclass(frozen=True)
class Product(Column):
    """A column times another, as a quantity and a price."""

    factors: tuple[Column, ...] = ()

    @classmethod
    def of(cls, one: Column, other: Column) -> Product:
        key = f"{one.key}*{other.key}"
        return cls(key, key, one.at, "number", factors=(one, other))

    def value(self, row: Row) -> Any:
        one, other = (each.value(row) for each in self.factors)
        return None if one is None or other is None else one * other

    def is_unreadable(self, row: Row) -> bool:
        return any(each.is_unreadable(row) for each in self.factors)


@dataclass(frozen=True)
class QueryTable:
    columns: tuple[Column, ...]
    rows: Callable[[], Iterable[Row]]

    @classmethod
    def of(
        cls, names: Sequence[str], rows: Callable[[], Iterable[Row]], *, commas: bool = False
    ) -> QueryTable:
        """Each row has a cell for each name. With `commas`, 1.200 is likelier 1200 than 1.2."""
        sample = list(itertools.islice(rows(), _ROWS_READ + 1))
        values = [_distinct(sample, at) for at in range(len(names))]
        readings = [_readings(each) for each in values]
        # A column that reads in two ways follows those that read in one.
        settled = {each[0] for each in readings if len(each) == 1}
        taken, columns = set(OWN_ARGUMENTS), []
        for at, name in enumerate(names):
            key = unused(identifier(name) or f"column_{at + 1}", taken)
            taken.add(key)
            recurs = len(values[at]) < len(sample)
            column = Column(name, key, at, recurs=recurs, is_known=len(sample) <= _ROWS_READ)
            ways = [each for each in readings[at] if each in settled] or readings[at]
            typed = _typed(column, values[at], ways, commas)
            columns.append(typed or _with_choices(column, values[at], len(sample)))
        return cls(tuple(columns), rows)

    def record(self, row: Row) -> Json:
        return {each.name: row[each.at] for each in self.columns if row[each.at] is not None}


def identifier(name: str) -> str:
    """The name in ASCII letters and digits, or empty if it is in another script."""
    plain = re.sub(r"\W+", "_", name if name.isascii() else fold(name)).strip("_")
    return plain[:_LONGEST_NAME] if plain.isascii() else ""


def loosely(name: str) -> str:
    return "".join(filter(str.isalnum, fold(name)))


def unused(name: str, taken: Iterable[str]) -> str:
    used = set(taken)
    numbered = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))
    return next(each for each in numbered if each not in used)


def _distinct(sample: Sequence[Row], at: int) -> list[Any]:
    filled = (row[at] for row in sample if not cells.is_blank(row[at]))
    return list(dict.fromkeys(as_text(c) if isinstance(c, list | dict) else c for c in filled))


def _readings(values: Sequence[Any]) -> list[cells.Reader]:
    """The ways that read the most of the values, if that is most of them. The rest are as `n/a`."""
    spread = values[:: len(values) // _VALUES_READ + 1]
    counts = {read: sum(read(each) is not None for each in spread) for read in _READERS}
    most = max(counts.values())
    best = [read for read in _READERS if counts[read] == most > len(spread) * _MOSTLY]
    if best[1:] and spread != values:  # one value in thousands may tell them apart
        counts = {read: sum(read(each) is not None for each in values) for read in best}
        best = [read for read in best if counts[read] == max(counts.values())]
    return best


def _typed(
    column: Column, values: Sequence[Any], ways: Sequence[cells.Reader], commas: bool
) -> Column | None:
    if not ways:
        return None
    read, other = ways[0], ways[-1]
    twofold = (each for each in values if len({read(each), other(each)} - {None}) > 1)
    unclear = next(twofold, None) if ways[1:] else None
    if _READERS[read] == "date":  # 03/04/2026 may be in March or in April
        days = [day for each in values if (day := read(each))]
        span = min(days), max(days)
        return None if unclear else replace(column, kind="date", read=read, values=span)
    units = {unit for each in values if (unit := cells.unit_of(each)) and read(each) is not None}
    if len(units) > 1:
        return None  # dollars and euros do not add up
    unit, guess = next(iter(units), None), ""
    if unclear:
        # Where the currency follows the amount, as in 1.200 €, a point marks thousands.
        is_continental = unit not in (None, "%") and unclear.strip()[0].isdigit()
        if commas or (is_continental and "." in unclear):
            read = cells.with_a_comma
        if commas or "." in unclear:
            guess = f"{unclear.strip()} is read as {cells.plain_number(read(unclear))}."
    return replace(column, kind="number", read=read, unit=unit, guess=guess)


def _with_choices(column: Column, values: Sequence[Any], rows: int) -> Column:
    texts = tuple(dict.fromkeys(as_text(each).strip() for each in values[: _MOST_CHOICES + 1]))
    # Values that do not recur are names, and a table that grows will have others.
    few = len(values) <= min(_MOST_CHOICES, rows // 2) and rows <= _ROWS_READ
    listed = few and all(len(each) <= _LONGEST_CHOICE for each in texts)
    is_currency = len(texts) > 1 and sum(t.upper() in _CURRENCIES for t in texts) * 2 > len(texts)
    kept = [t for each in values[:_VALUES_KEPT] if len(t := as_text(each).strip()) <= _LONGEST_KEPT]
    return replace(
        column,
        choices=texts if listed else (),
        values=tuple(dict.fromkeys(kept)),
        is_known=column.is_known and len(kept) == len(values),
        is_currency=is_currency,
    )
