"""`Table`: a file of rows, read anew for each pass so that memory stays flat."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from weebill.tables import delimited, workbook
from weebill.tables.header import HEADER_WITHIN, Header
from weebill.tables.json_text import json_rows
from weebill.tables.lines import encoding_of, lines_of, start_of
from weebill.tables.rows import NoHeader, Row, TableError, column_key

_JSON_LINES = (".jsonl", ".ndjson")
_MOST_FAULTS = 1000
_ABSENT = object()


class Table:
    """The rows of a CSV, TSV, JSON Lines or xlsx file. Blank rows and titles are skipped.

    A workbook's numbers stay numbers. Its dates are ISO text, and its percentages text too.

    A pass yields every sound row, and then raises `TableError` with all of the faults.
    So call `count()` first to check a file before acting on it.

    Args:
        require: Columns that must be there, whatever their case and spacing. They also tell
            the header from the titles above it. A tuple among them means any one of its names.
        encoding: For a file that is not Unicode, if its encoding cannot be told for sure.
        sheet: Which sheet of a workbook, if several have the required columns.
    """

    _with_units = False

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        require: Sequence[str | tuple[str, ...]] = (),
        encoding: str | None = None,
        sheet: str | None = None,
    ) -> None:
        self.path = Path(path).expanduser()
        listed = [require] if isinstance(require, str) else require
        self._required = [(names,) if isinstance(names, str) else names for names in listed]
        self.encoding, self.sheet = "utf-8", None
        self._header: Header | None
        if names := self.sheets(self.path):
            self.sheet, self._header = self._find_sheet(names, sheet)
        elif sheet is not None:
            raise TableError([f"{self.path} is not a workbook, so it has no sheet {sheet!r}."])
        else:
            self.encoding = encoding_of(self.path, encoding)
            self._header = self._find_header()
        if self._header:
            self._check_names(self._header)

    @staticmethod
    def sheets(path: str | os.PathLike[str]) -> list[str]:
        """The names of a workbook's visible sheets. Any other file has none."""
        path = Path(path).expanduser()
        return workbook.sheet_names(path) if start_of(path).startswith(workbook.ZIP) else []

    @functools.cached_property
    def columns(self) -> list[str]:
        """As the file names them. For JSON Lines, every key that occurs, which takes a pass."""
        if self._header:
            return self._header.columns
        return list(dict.fromkeys(name for row in self for name in row.cells))

    def count(self) -> int:
        return sum(1 for _ in self)

    def place(self, line: int) -> str:
        """Where a row is, for a message."""
        within = "line" if self.sheet is None else f"sheet {self.sheet}, row"
        return f"{self.path}, {within} {line}"

    def __iter__(self) -> Iterator[Row]:
        header, faults = self._header, []
        try:
            for row in self._rows():
                if not isinstance(row, Row):
                    faults.append(f"{self.place(row[0])}: {row[1]}")
                elif not header and (lacking := self._lacking(row)):
                    faults.append(f"{self.place(row.line)}: there is no {lacking}.")
                else:
                    yield row
                if len(faults) >= _MOST_FAULTS:
                    break
        except TableError as error:
            faults += error.faults
        if faults:
            raise TableError(faults)

    def _rows(self) -> Iterator[Row | tuple[int, str]]:
        if self._header is None:
            return json_rows(self._lines())
        if self.sheet is None:
            return delimited.rows_under(self._header, self._lines())
        return workbook.rows_under(self._header, self.path, self.sheet, units=self._with_units)

    def _lines(self) -> Iterator[str]:
        return lines_of(self.path, self.encoding)

    def _lacking(self, row: Row) -> str:
        return _worded(
            [
                names
                for names in self._required
                if all(row.get(n, _ABSENT) is _ABSENT for n in names)
            ]
        )

    def _find_header(self) -> Header | None:
        """None for JSON Lines."""
        first = next((line.strip() for line in self._lines() if line.strip()), None)
        if first is None:
            raise TableError([f"{self.path} is empty."])
        if self.path.suffix.lower() in _JSON_LINES or first.startswith('{"'):
            return None
        if self.path.suffix.lower() == ".json":
            raise TableError(
                [f"{self.path} is not one object a line. Save it as JSON Lines or CSV."]
            )
        if header := delimited.find_header(self._lines(), self._required):
            return header
        lacking = self._no_header(f"its first {HEADER_WITHIN} lines")
        raise NoHeader([f"{lacking} It starts with {first[:120]!r}."])

    def _find_sheet(self, names: list[str], wanted: str | None) -> tuple[str, Header]:
        chosen = [name for name in names if wanted is None or name.casefold() == wanted.casefold()]
        if not chosen:
            raise TableError([f"{self.path} has no sheet {wanted!r}. It has {_worded([names])}."])
        headers = {name: workbook.find_header(self.path, name, self._required) for name in chosen}
        found = [(name, header) for name, header in headers.items() if header]
        if not found:
            raise NoHeader([self._no_header("its sheets" if chosen[1:] else "its rows")])
        if found[1:]:
            choices = _worded([[name for name, _ in found]])
            raise TableError(
                [f"{self.path} has several sheets. Name {choices} with --sheet or sheet=."]
            )
        return found[0]

    def _no_header(self, where: str) -> str:
        wanted = f" with {_worded(self._required)}" if self._required else ""
        return f"{self.path}: {where} have no header{wanted}."

    def _check_names(self, header: Header) -> None:
        keys = [column_key(name) for name in header.columns]
        if twice := dict.fromkeys(key for key in keys if keys.count(key) > 1):
            place = self.place(header.line)
            raise TableError(f"{place}: two columns are named {key!r}." for key in twice)


def _worded(required: Sequence[Sequence[str]]) -> str:
    return " and ".join(" or ".join(map(repr, names)) for names in required)
