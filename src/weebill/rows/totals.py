"""Finds the rows that add up the others."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal

from weebill.calling.words import fold
from weebill.core.jsonable import as_json
from weebill.core.trimming import trim
from weebill.rows import cells
from weebill.rows.columns import Column, QueryTable, Row

_TOTAL = re.compile(
    r"\b(sub)?tota+l(s|e|es|t)?\b|\bsum(a|ma)?\b|summe\b|gesamt|ergebnis|razem|celkem|toplam"
    r"|итог|всего|[合小总總][計计]|합계"
)
_NO_CHANCE_DIGITS = 3  # 10, 20 and 30 may be three records, but hardly 12.5, 7.25 and 19.75
_ROWS_AT_AN_END = 200
_QUOTED_CHARS = 200


def without_totals(table: QueryTable) -> tuple[QueryTable, str]:
    """For a program's rows, where only arithmetic shows a total. With a note of what is gone."""
    places = _Totals(table.columns, table.rows, by_name=False).places()
    if not places:
        return table, ""

    def records() -> Iterator[Row]:
        return (row for at, row in enumerate(table.rows()) if at not in places)

    last = table.record(next(itertools.islice(table.rows(), max(places), None)))
    note = (
        f"Rows that add up the others are left out, such as {trim(as_json(last), _QUOTED_CHARS)}."
    )
    return dataclasses.replace(table, rows=records), note


def total_places(columns: Sequence[Column], rows: Sequence[Row]) -> set[int]:
    """Among the rows of a spreadsheet, where a label is a sign too."""
    return _Totals(columns, lambda: rows, by_name=True).places()


class _Totals:
    """No one sign is enough: a record may equal a sum by chance, and Total sells fuel."""

    def __init__(
        self, columns: Sequence[Column], rows: Callable[[], Iterable[Row]], *, by_name: bool
    ) -> None:
        self._rows, self._by_name = rows, by_name
        self._amounts = [each for each in columns if each.is_an_amount]
        self._labels = [each for each in columns if each.kind != "number"]
        self._dates = [each for each in columns if each.kind == "date"]
        self._top = top = list(itertools.islice(rows(), _ROWS_AT_AN_END))
        self._usual = [
            c for c in columns if sum(c.value(r) is not None for r in top) * 2 > len(top)
        ]

    def places(self) -> set[int]:
        if len(self._top) < 3 or not self._amounts:
            return set()
        first, bottom = self._top[0], deque(enumerate(self._rows()), _ROWS_AT_AN_END)
        candidates = self._rows() if self._by_name else (first, bottom[-1][1])
        if not any(self._has_one_label(row) or self._is_named(row) for row in candidates):
            return set()
        end = count = bottom[-1][0] + 1  # from `end` on, no row is a full record
        while bottom and self._has_one_label(row := bottom.pop()[1]) and self._has_gaps(row):
            end -= 1
        group, whole = _Sums(self._amounts), _Sums(self._amounts)
        named, unnamed = set[int](), set[int]()
        for at, row in enumerate(self._rows()):
            if self._has_one_label(row):
                if at >= min(end, count - 1) and self._closes(row, group, whole):
                    return named | unnamed | set(range(at, count))
                if group.count and (group.matched(row) or whole.matched(row)):
                    if self._is_named(row):
                        named.add(at)
                    elif group.count > 1 and self._has_gaps(row):
                        unnamed.add(at)  # believed only if the table also ends in a total
            elif self._is_a_described_total(row, group, whole):
                named.add(at)
            if at in named or at in unnamed:
                group = _Sums(self._amounts)
            else:
                group.add(row)
                whole.add(row)
        return named or ({0} if self._opens_with_a_total() else set())

    def _opens_with_a_total(self) -> bool:
        if not self._has_one_label(first := self._top[0]):
            return False
        below = _Sums(self._amounts, itertools.islice(self._rows(), 1, None))
        return bool(below.matched(first)) and self._closes(first, below)

    def _is_a_described_total(self, row: Row, *sums: _Sums) -> bool:
        """It has further labels, as "Total, 4 items" does. With a date, it is a record."""
        if not self._is_named(row) or any(each.value(row) for each in self._dates):
            return False
        return any(each.count > 1 and each.matched(row) for each in sums)

    def _closes(self, row: Row, *sums: _Sums) -> bool:
        matched = [figure for each in sums if each.count > 1 for figure in each.matched(row)]
        exact = any(
            len(each.normalize().as_tuple().digits) >= _NO_CHANCE_DIGITS for each in matched
        )
        adds_up = bool(matched) + (exact and max(each.count for each in sums) > 2)
        return adds_up + self._is_named(row) + self._has_gaps(row) > 1

    def _has_one_label(self, row: Row) -> bool:
        return sum(not cells.is_blank(row[each.at]) for each in self._labels) <= 1

    def _has_gaps(self, row: Row) -> bool:
        return any(each.value(row) is None for each in self._usual)

    def _is_named(self, row: Row) -> bool:
        return self._by_name and any(isinstance(c, str) and _names_a_total(c) for c in row)


@functools.lru_cache(1024)
def _names_a_total(cell: str) -> bool:
    return bool(_TOTAL.search(fold(cell)))


class _Sums:
    def __init__(self, amounts: Sequence[Column], rows: Iterable[Row] = ()) -> None:
        self.count = 0
        self._sums = dict.fromkeys(amounts, Decimal(0))
        for row in rows:
            self.add(row)

    def add(self, row: Row) -> None:
        self.count += 1
        for column in self._sums:
            self._sums[column] += column.value(row) or 0

    def matched(self, row: Row) -> list[Decimal]:
        """The row's figures that are their column's sum, but for the rounding of cents."""
        figures = ((column.value(row), total) for column, total in self._sums.items())
        return [
            figure
            for figure, total in figures
            if figure and abs(figure - total) <= min(abs(total) / 10_000, Decimal(self.count) / 200)
        ]
