"""The sheets of an Excel workbook, read a row at a time through openpyxl."""

from __future__ import annotations

import contextlib
import datetime
import itertools
import re
import warnings
import zipfile
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

from weebill.tables.header import HEADER_WITHIN, Header, Required, choose_header
from weebill.tables.ooxml import with_usual_namespaces
from weebill.tables.rows import Row, TableError

ZIP = b"PK\x03\x04"
MOST_UNPACKED_BYTES = 500_000_000

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_ESCAPED = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)
_LITERALS = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]')
_CURRENCY = re.compile(r'\[\$([^\]-]+)|"\s*([^"\s]+)\s*"|(?<!\[)([$€£¥₹])')


class Formatted(str):
    """A date, a percentage or a padded number as a spreadsheet shows it, with what it stores."""

    value: Any
    number_format: str

    @classmethod
    def of(cls, text: str, value: Any, number_format: str) -> Formatted:
        shown = cls(text)
        shown.value, shown.number_format = value, number_format
        return shown


class Uncomputed(str):
    """Stands for a formula that no spreadsheet has worked out. It is empty."""


def sheet_names(path: Path, *, visible: bool = True) -> list[str]:
    """The visible sheets in their order, or else the hidden ones."""
    with _opened(path) as book:
        return [s.title for s in book.worksheets if (s.sheet_state == "visible") == visible]


def grid(path: Path, sheet: str, *, units: bool = False) -> Generator[list[Any]]:
    """Every row from the first, with "" for an empty cell. `units` adds a number's currency."""
    with _opened(path) as book, contextlib.ExitStack() as stack:
        merged, results = _merged_down(book[sheet]), None
        above: list[Any] = []
        for line, cells in enumerate(_rows(book[sheet]), 1):
            formulas = {at for at, cell in enumerate(cells) if cell.data_type == "f"}
            if formulas and results is None:  # openpyxl gives formulas or results, never both
                computed = stack.enter_context(_opened(path, results=True))
                results = itertools.islice(_rows(computed[sheet]), line - 1, None)
            row = [
                _value(cell, at in formulas, units)
                for at, cell in enumerate(next(results) if results else cells)
            ]
            for at in merged.get(line, ()):
                # A label holds for each row that it spans. A figure would be counted twice.
                if at < len(above) and _is_a_label(above[at]):
                    row += [""] * (at + 1 - len(row))
                    row[at] = above[at]
            yield (above := row)


def _is_a_label(cell: Any) -> bool:
    return isinstance(cell, str) and not isinstance(getattr(cell, "value", None), int | float)


def find_header(path: Path, sheet: str, required: Required) -> Header | None:
    with contextlib.closing(grid(path, sheet)) as rows:
        filled = (Header.of(line, row) for line, row in enumerate(rows, 1))
        top = itertools.islice((each for each in filled if each.width), HEADER_WITHIN)
        return choose_header([each for each in top if each.has(required)], required)


def rows_under(
    header: Header, path: Path, sheet: str, *, units: bool = False
) -> Iterator[Row | tuple[int, str]]:
    """Each row, or its number and the cause of its fault."""
    columns = header.columns
    for line, cells in itertools.islice(
        enumerate(grid(path, sheet, units=units), 1), header.line, None
    ):
        if any(isinstance(cell, Uncomputed) for cell in cells):
            yield line, "a formula has no result yet. Open the file in a spreadsheet, and save it."
        elif any(str(cell).strip() for cell in cells[len(columns) :]):
            yield line, "a cell lies to the right of the last column. Give its column a name."
        elif any(str(cell).strip() for cell in cells):
            cells = cells[: len(columns)]
            if not header.is_repeated_by(cells):
                yield Row(line, dict(itertools.zip_longest(columns, cells, fillvalue="")))


@contextlib.contextmanager
def _opened(path: Path, *, results: bool = False) -> Iterator[Any]:
    import openpyxl

    try:
        with path.open("rb") as file:  # given a name, openpyxl would insist on its suffix
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > (
                MOST_UNPACKED_BYTES
            ):
                raise TableError([f"{path} unpacks to over {MOST_UNPACKED_BYTES // 10**6} MB."])
            with warnings.catch_warnings(action="ignore"):  # about styles that it would not keep
                book = openpyxl.load_workbook(
                    with_usual_namespaces(file), read_only=True, data_only=results
                )
            yield book
    except TableError:
        raise
    except Exception as error:  # a damaged file raises all sorts
        cause = f"{type(error).__name__}: {error}"
        raise TableError([f"{path} is not an xlsx workbook, or is damaged ({cause})."]) from error


def _rows(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # some programs state a size that is too small
    yield from sheet.iter_rows()


def _merged_down(sheet: Any) -> dict[int, list[int]]:
    """For each row, the columns that continue the cell above. Streaming leaves these out."""
    from openpyxl.utils.cell import range_boundaries

    spans, tail = set(), b""
    with sheet._get_source() as source:
        while chunk := source.read(1 << 16):
            spans.update(_MERGED.findall(tail + chunk))
            tail = chunk[-64:]
    merged: dict[int, list[int]] = {}
    for span in spans:
        left, top, _, bottom = (edge or 0 for edge in range_boundaries(span.decode()))
        for line in range(top + 1, min(bottom, top + 10_000) + 1):
            merged.setdefault(line, []).append(left - 1)
    return merged


def _value(cell: Any, is_formula: bool, units: bool) -> Any:
    value = cell.value
    if value is None:
        return Uncomputed() if is_formula and cell.data_type == "n" else ""
    if isinstance(value, str):
        return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), value)
    if isinstance(value, bool):
        return value
    if isinstance(value, float):
        value = float(f"{value:.15g}")  # Excel shows no more, so 0.1 + 0.2 is 0.3
        value = int(value) if value.is_integer() and abs(value) < 1e15 else value
    if (text := _shown(value, cell.number_format or "", units)) is None:
        return value
    return Formatted.of(text, value, cell.number_format)


def _shown(value: Any, number_format: str, units: bool) -> str | None:
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    if not isinstance(value, int | float):
        return str(value)
    if "%" in _LITERALS.sub("", number_format):
        return f"{value * 100:.13g}%"
    if isinstance(value, int) and re.fullmatch("00+", number_format):
        return f"{value:0{len(number_format)}}"
    if units and (unit := _CURRENCY.search(number_format)):
        return f"{value} {unit[1] or unit[2] or unit[3]}"
    return None
