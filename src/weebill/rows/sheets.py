"""Reads the records of a CSV or JSON Lines file, or of one sheet of a workbook."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from weebill.rows import cells
from weebill.rows.columns import MOST_COLUMNS, QueryTable, Row
from weebill.rows.remarks import is_a_rule, remark_places
from weebill.rows.totals import total_places
from weebill.tables import Table
from weebill.tables.workbook import Formatted

_LINES_NAMED = 5


@dataclass(frozen=True)
class Sheet:
    columns: list[str]
    rows: list[Row]
    commas: bool
    """Spreadsheets separate cells with semicolons where the comma is the decimal mark."""
    note: str
    """Says which rows were left out, if any."""


class _File(Table):
    _with_units = True

    @property
    def delimiter(self) -> str | None:
        """None for JSON Lines."""
        return self._header.delimiter if self._header else None


def read(path: Path, encoding: str | None, sheet: str | None) -> Sheet:
    file = _File(path, encoding=encoding, sheet=sheet)
    names, commas = file.columns, file.delimiter == ";"
    lines: list[int] = []
    rows: list[Row] = []
    for row in file:
        lines.append(row.line)
        rows.append(tuple(map(row.cells.get, names)))
    if sheet is not None:
        rows = list(zip(*map(_without_one_unit, zip(*rows, strict=True)), strict=True))
    if file.delimiter is None or len(names) > MOST_COLUMNS:
        return Sheet(names, rows, commas, "")
    columns = QueryTable.of(names, lambda: rows, commas=commas).columns
    remarks = remark_places(columns, rows, lines)
    rest = [at for at in range(len(rows)) if at not in remarks]
    totals = {rest[at] for at in total_places(columns, [rows[at] for at in rest])}
    notes = [
        _note("The file's own totals", [lines[at] for at in totals]),
        _note("Units and footnotes", [lines[at] for at in remarks if not is_a_rule(rows[at])]),
    ]
    records = [rows[at] for at in rest if at not in totals]
    return Sheet(names, records, commas, " ".join(filter(None, notes)))


def _without_one_unit(column: Sequence[Any]) -> Sequence[Any]:
    """A workbook keeps a currency in the cell's format. It matters only beside another."""
    if len({cells.unit_of(cell) for cell in column if _has_a_unit(cell)} - {None}) > 1:
        return column
    return [cell.value if _has_a_unit(cell) else cell for cell in column]


def _has_a_unit(cell: Any) -> bool:
    return isinstance(cell, Formatted) and cell.startswith(f"{cell.value} ")


def _note(what: str, lines: Sequence[int]) -> str:
    listed = ", ".join(map(str, sorted(lines)[:_LINES_NAMED]))
    others = " and others" * (len(lines) > _LINES_NAMED)
    return f"{what} are left out (row {listed}{others})." if lines else ""
