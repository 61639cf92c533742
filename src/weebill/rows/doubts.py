"""What a query's figure does not show: rows that it could not read, and guesses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from weebill.core.jsonable import as_text
from weebill.rows.columns import Column, QueryTable, Row
from weebill.rows.filters import Test, is_by_value


class Doubts:
    """`of` is the column that the figure is worked out from."""

    def __init__(
        self,
        table: QueryTable,
        of: Column | None,
        where: Mapping[Column, Any],
        tests: Mapping[Column, Test],
    ) -> None:
        self._table, self._of, self._tests = table, of, tests
        self._compared = [each for each, wanted in where.items() if is_by_value(each, wanted)]
        self._unreadable: Counter[str] = Counter()
        is_money = of is not None and of.kind == "number" and not of.unit
        self._currencies = {c: set[str]() for c in table.columns if c.is_currency and is_money}

    def selected(self) -> Iterator[Row]:
        """One pass over the rows that pass the tests."""
        for row in self._table.rows():
            failed = (column for column, test in self._tests.items() if not test(row))
            if (first := next(failed, None)) is None:
                self._note(row)
                yield row
            elif self._is_unknown(first, row) and all(self._is_unknown(c, row) for c in failed):
                self._unreadable[first.key] += 1

    def _is_unknown(self, column: Column, row: Row) -> bool:
        return column in self._compared and column.is_unreadable(row)

    def _note(self, row: Row) -> None:
        if self._of and self._of.is_unreadable(row):
            self._unreadable[self._of.key] += 1
        for column, seen in self._currencies.items():
            if len(seen) < 2 and (currency := column.value(row)):
                seen.add(as_text(currency).strip().upper())

    def mixed_currencies(self) -> Column | None:
        return next((column for column, seen in self._currencies.items() if len(seen) > 1), None)

    def notes(self) -> Iterator[str]:
        for key, count in self._unreadable.items():
            yield f"{count} rows are left out: their {key} is unreadable."
        for column in dict.fromkeys([self._of, *self._compared]):
            if column and column.guess:
                yield f"In {column.key}, {column.guess}"
