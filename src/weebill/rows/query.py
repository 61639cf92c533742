"""Works out one query over all the rows of a table, without holding them in memory."""

from __future__ import annotations

import dataclasses
import heapq
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from weebill.calling.parameters import names_a_key
from weebill.calling.request.shortening import NOT_SHOWN, written
from weebill.calling.words import fold
from weebill.core.jsonable import Json, as_text
from weebill.rows import cells, filters
from weebill.rows.columns import EMPTY, Column, QueryTable, Row
from weebill.rows.doubts import Doubts

_PAGE_ROWS = 10
_PAGE_NARROW_ROWS = 25
_WHOLE_ROWS = 3
_PAGE_GROUPS = 12
_MOST_GROUPS = 60
_TIES_SHOWN = 3
_PAGE_CHARS = 3000
_PLACES = 2


@dataclass(frozen=True)
class Query:
    """`operation` is rows or count, or else sum, avg, max, min or distinct of the column `of`."""

    operation: str
    of: Column | None = None
    by: Column | None = None
    where: Mapping[Column, Any] = field(default_factory=dict)
    limit: int | None = None
    page: int = 1
    smallest_first: bool = False
    """Of the groups."""
    shown: tuple[Column, ...] = ()
    """The columns that are wanted of a long list of rows. By default, all."""

    @property
    def label(self) -> str:
        return f"{self.operation}({self.of.key})" if self.of else "count"


@dataclass
class _Totals:
    count: int = 0
    valued: int = 0
    sum: Decimal = Decimal(0)
    best: Any = None
    ties: int = 0
    seen: set[Any] = field(default_factory=set)

    def add(self, row: Row, query: Query) -> Any:
        """Gives the row's value."""
        self.count += 1
        if query.of is None:
            return None
        value = query.of.value(row)
        if value is None:
            return None
        self.valued += 1
        if query.operation in ("sum", "avg"):
            self.sum += value
        elif query.operation == "distinct":
            self.seen.add(fold(value.strip()) if isinstance(value, str) else value)
        elif value == self.best:
            self.ties += 1
        elif self.best is None or (value > self.best) == (query.operation == "max"):
            self.best, self.ties = value, 1
        return value

    def figure(self, operation: str) -> Any:
        if operation in ("count", "rows"):
            return self.count
        if operation == "distinct":
            return len(self.seen)
        if operation != "avg" or not self.valued:
            return self.sum if operation == "sum" else self.best
        mean = self.sum / self.valued
        return Decimal(f"{mean:.{_PLACES}f}" if abs(mean) >= 10 else f"{mean:.4g}")


def answer(table: QueryTable, query: Query) -> Json:
    """Groups add to the overall figure, since a model may ask for them when it needs none."""
    tests = {each: filters.selecting(table, each, value) for each, value in query.where.items()}

    def rows() -> Iterator[Row]:
        return (row for row in table.rows() if all(test(row) for test in tests.values()))

    totals, doubts = _Totals(), Doubts(table, query.of, query.where, tests)
    overall = dataclasses.replace(query, limit=None, page=1) if query.by else query
    if query.operation in ("max", "min"):
        found = _extremes(table, doubts.selected(), overall, totals)
    elif query.operation == "rows":
        found = _listed(table, doubts.selected(), overall, totals)
    else:
        for row in doubts.selected():
            totals.add(row, query)
        found = {query.label: _plain(totals.figure(query.operation))}
    if not totals.count:
        unmatched = [each for each, test in tests.items() if not any(map(test, table.rows()))]
        notes = [filters.what_exists(table, each, query.where[each]) for each in unmatched]
        return with_notes({"count": 0}, *notes, *doubts.notes())
    if mixed := doubts.mixed_currencies():
        # The overall figure stays, since the column may hold quantities or converted amounts.
        found = _grouped(rows(), overall, mixed)[0] | found
        found = with_notes(found, f"The rows differ in {mixed.key}, and nothing is converted.")
    found = with_notes(found, *doubts.notes())
    if not query.by:
        return found
    groups, is_a_ranking = _grouped(rows(), query, query.by)
    if is_a_ranking and query.operation not in ("max", "min", "rows"):
        del found[query.label]  # beside the one winner, it would be taken for the winner's
    return groups | found


def with_notes(found: Json, *notes: str) -> Json:
    note = " ".join(filter(None, [found.get("note"), *notes]))
    return found | {"note": note} if note else found


def _extremes(table: QueryTable, rows: Iterable[Row], query: Query, totals: _Totals) -> Json:
    """The rows in order. Without a limit above 1, only those that share the first place."""
    valued = ((value, row) for row in rows if (value := totals.add(row, query)) is not None)
    paged = (query.limit or 1) > 1 or query.page > 1
    size = _page_size(table, query) if paged else _TIES_SHOWN
    pick = heapq.nlargest if query.operation == "max" else heapq.nsmallest
    best = pick(size * query.page, valued, key=lambda each: each[0])[size * (query.page - 1) :]
    found = {query.label: _plain(totals.best)}
    if paged:
        wanted = min(query.limit or 0, totals.valued)
        found["rows"] = _records(table, [row for _, row in best], query)
        return found | _rest(wanted, size, query)
    if totals.ties > 1:
        found["rows with this value"] = totals.ties
    return found | {"rows": [table.record(row) for value, row in best if value == totals.best]}


def _listed(table: QueryTable, rows: Iterable[Row], query: Query, totals: _Totals) -> Json:
    size, page = _page_size(table, query), []
    for row in rows:
        if totals.count // size == query.page - 1:
            page.append(row)
        totals.add(row, query)
    found = {"count": totals.count, "rows": _records(table, page, query)}
    return found | _rest(totals.count, size, query)


def _records(table: QueryTable, rows: list[Row], query: Query) -> list[Json]:
    """A few rows stay whole, since the next message is often about another of their fields."""
    return list(map((_narrowed(table, query) if rows[_WHOLE_ROWS:] else table).record, rows))


def _narrowed(table: QueryTable, query: Query) -> QueryTable:
    wanted = (*query.shown, query.of)
    kept = tuple(each for each in table.columns if each in wanted or names_a_key(each.name))
    return dataclasses.replace(table, columns=kept) if query.shown else table


def _grouped(rows: Iterable[Row], query: Query, by: Column) -> tuple[Json, bool]:
    """The greatest group first, or for `min` the least. And whether the limit leaves any out."""
    groups: dict[str, _Totals] = defaultdict(_Totals)
    spellings: dict[str, str] = {}
    for row in rows:
        value = row[by.at] if (read := by.value(row)) is None else _plain(read)
        name = EMPTY if cells.is_blank(value) else as_text(value).strip()
        groups[spellings.setdefault(fold(name), name)].add(row, query)
    figures = ((name, each.figure(query.operation)) for name, each in groups.items())
    ranked = sorted(
        (each for each in figures if each[1] is not None),
        key=lambda each: each[1],
        reverse=not (query.smallest_first or query.operation == "min"),
    )
    size = min(query.limit or _PAGE_GROUPS, _MOST_GROUPS)
    page = ranked[size * (query.page - 1) : size * query.page]
    found: Json = {f"per {by.key}": {name: _plain(each) for name, each in page}}
    wanted = min(query.limit or len(ranked), len(ranked))
    if rest := _rest(wanted, size, query):
        found |= {"groups": len(ranked), "last": {ranked[-1][0]: _plain(ranked[-1][1])}} | rest
    elif tied := [name for name, each in ranked[size * query.page :] if each == page[-1][1]]:
        found[f"tied with {page[-1][0]}"] = tied if len(tied) <= _TIES_SHOWN else len(tied)
    return found, wanted < len(ranked)


def _page_size(table: QueryTable, query: Query) -> int:
    record = _narrowed(table, query).record
    widths = (len(written(record(row))) for row in itertools.islice(table.rows(), 50))
    usual = _PAGE_NARROW_ROWS if query.shown else _PAGE_ROWS
    return max(min(query.limit or usual, _PAGE_CHARS // max(widths, default=1)), 1)


def _rest(count: int, size: int, query: Query) -> Json:
    left = count - size * query.page
    return {NOT_SHOWN: left, "next": {"page": query.page + 1}} if left > 0 else {}


def _plain(value: Any) -> Any:
    return cells.plain_number(value) if isinstance(value, Decimal) else value


def groupings(table: QueryTable) -> Iterator[Column]:
    """The columns whose values recur, and of a date its month and its year."""
    for column in table.columns:
        if column.recurs:
            yield column
        if column.kind == "date":
            yield _period(column, "month", len("2026-03"))
            yield _period(column, "year", len("2026"))


def _period(column: Column, name: str, length: int) -> Column:
    def read(cell: Any) -> str | None:
        day: str | None = column.read(cell)
        return day and day[:length]

    return dataclasses.replace(column, key=f"{name}({column.key})", read=read)
