"""Writes an Excel workbook a row at a time. No cell becomes a formula, and none is cut."""

from __future__ import annotations

import contextlib
import datetime
import re
from collections.abc import Collection, Iterable, Sequence
from typing import IO, Any

from weebill.core.jsonable import as_text
from weebill.tables.workbook import Formatted

MOST_ROWS = 1_048_575
"""Below the header."""

_LONG_CELLS = "Long cells"
_PIECE_CHARS = 15_000  # A cell holds 32,767 UTF-16 units, so 16,383 of the widest characters.
_CELL_UNITS = 32_767
_EXACT_BELOW = 10**15
# XML cannot hold these, so Excel spells them as _x001B_. Text that looks like that is escaped too.
_UNWRITABLE = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x00(?:[01][0-9A-Fa-f]|5F)_)")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]*)(?:\.([0-9]+))?")
_EXACT_DIGITS = 15
_FIRST_YEAR = 1900
_DATE_FORMATS = {"date": "yyyy-mm-dd", "date-time": "yyyy-mm-dd hh:mm:ss"}


def as_cell(value: Any, kinds: Collection[str]) -> Any:
    """Text becomes a number or a date if its schema's `kinds` allow one, and a cell can hold it."""
    if not isinstance(value, str):
        return value
    if "number" in kinds and (number := _DECIMAL.fullmatch(value)):
        whole, places = number.groups("")
        if len(whole + places) <= _EXACT_DIGITS:
            return Formatted.of(value, float(value), f"0.{'0' * len(places)}".rstrip("."))
    for kind, number_format in _DATE_FORMATS.items():
        if kind in kinds and (kind == "date") == ("T" not in value):
            with contextlib.suppress(ValueError):
                moment = datetime.datetime.fromisoformat(value)
                if moment.year >= _FIRST_YEAR and not (moment.tzinfo or moment.microsecond):
                    return Formatted.of(value, moment, number_format)
    return value


class WorkbookWriter:
    def __init__(self, columns: Sequence[str]) -> None:
        import openpyxl

        self._book: Any = openpyxl.Workbook(write_only=True)
        self._sheet = self._book.create_sheet("Results")
        self._sheet.freeze_panes = "A2"
        self._columns, self._line = columns, 0
        self.append(columns)

    def append(self, values: Iterable[Any]) -> None:
        self._line += 1
        pairs = zip(self._columns, values, strict=True)
        self._sheet.append([self._cell(column, value) for column, value in pairs])

    def save(self, file: IO[bytes]) -> None:
        """This also deletes the temporary file that holds the rows."""
        self._book.save(file)

    def _cell(self, column: str, value: Any) -> Any:
        from openpyxl.cell import WriteOnlyCell

        if value is None or value == "":
            return None
        if isinstance(value, Formatted):
            cell = WriteOnlyCell(self._sheet, value.value)
            cell.number_format = value.number_format
            return cell
        if isinstance(value, int | float) and abs(value) < _EXACT_BELOW:
            return value
        text = _escaped(as_text(value))
        if len(text.encode("utf-16-le")) > 2 * _CELL_UNITS:
            text = self._spilled(column, text)
        return _text_cell(self._sheet, text)

    def _spilled(self, column: str, text: str) -> str:
        if _LONG_CELLS not in self._book:
            self._book.create_sheet(_LONG_CELLS).append(["row", "column", "text"])
        sheet = self._book[_LONG_CELLS]
        for start in range(0, len(text), _PIECE_CHARS):
            cells = (_escaped(column), text[start : start + _PIECE_CHARS])
            sheet.append([self._line, *(_text_cell(sheet, each) for each in cells)])
        return f'{text[:_PIECE_CHARS]} [… The whole text is on the sheet "{_LONG_CELLS}".]'


def _escaped(text: str) -> str:
    whole = text.encode(errors="backslashreplace").decode()
    return _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", whole)


def _text_cell(sheet: Any, text: str) -> Any:
    from openpyxl.cell import WriteOnlyCell

    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # or "=A1" would be a formula, and "#N/A" an error
    return cell
