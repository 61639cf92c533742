"""CSV and its relatives: finding the header and the delimiter, then the rows."""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from weebill.tables.header import HEADER_WITHIN, Header, Required, choose_header
from weebill.tables.lines import LONGEST_LINE
from weebill.tables.rows import Row

_DELIMITERS = ",;\t|"
_WHOLE_LINE = "\x1f"
_STATED = re.compile(r'"?sep=([^\s"]|\t)"?\s*', re.IGNORECASE)
_FIGURE = re.compile(r"[\W\d]*\d[\W\d]*")


def find_header(lines: Iterable[str], required: Required) -> Header | None:
    top = list(itertools.islice(lines, HEADER_WITHIN))
    stated = _STATED.fullmatch(top[0]) if top else None
    candidates = []
    for number, line in list(enumerate(top, 1))[bool(stated) :]:
        readings = [
            Header.of(number, next(_reader([line], each, strict=False), []), each)
            for each in (stated[1] if stated else _DELIMITERS)
        ]
        if fitting := [each for each in readings if each.has(required)]:
            candidates.append(max(fitting, key=lambda each: (each.width, _splits(line, each))))
    header = choose_header(candidates, required)
    if header is None or stated:
        return header
    first = candidates[0]
    if header != first and not _splits(top[first.line - 1], first) and _is_prose(header, top):
        header = first
    if not _splits(top[header.line - 1], header):
        return replace(header, delimiter=_WHOLE_LINE)  # one column: a comma is text
    return _fitted_to_rows(header, top, required)


def _fitted_to_rows(header: Header, top: Sequence[str], required: Required) -> Header:
    """A name may hold another delimiter, as `Price, net` does. The rows below tell which it is."""

    def fit(reading: Header) -> tuple[int, int, bool]:
        below = _reader(top[header.line :], reading.delimiter, strict=False)
        alike = sum(len(cells) >= len(reading.cells) for cells in below)
        return alike, reading.width, reading.delimiter != ","  # decimal commas fit by chance

    line = top[header.line - 1]
    others = (
        Header.of(header.line, next(_reader([line], each, strict=False)), each)
        for each in _DELIMITERS
    )
    rivals = [each for each in others if each.width > 1 and each.has(required)]
    return max([header, *rivals], key=fit) if rivals[1:] else header


def all_cells(lines: Sequence[str]) -> Iterator[list[str]]:
    """Every line, the titles too. One with a stray quote is split as it stands."""
    header = find_header(lines, ())
    delimiter = header.delimiter if header else _WHOLE_LINE
    start = int(bool(lines and _STATED.fullmatch(lines[0])))
    while start < len(lines):
        reader: Any = _reader(
            map(lines.__getitem__, range(start, len(lines))), delimiter, strict=True
        )
        read = 0
        try:
            for cells in reader:
                read = reader.line_num
                yield cells
            return
        except csv.Error:
            yield lines[start + read].split(delimiter)
            start += read + 1


def _is_prose(header: Header, top: Sequence[str]) -> bool:
    """Whether a line below a lone name is a row with commas in it, and no header under a title."""
    read = _reader(top[header.line :], header.delimiter, strict=False)
    below = [cells for cells in read if any(map(str.strip, cells))]
    alike = [cells for cells in below if len(cells) >= len(header.cells)]
    if len(alike) * 2 < max(len(below), 1):
        return True
    has_figures = any(all(map(_FIGURE.fullmatch, column)) for column in zip(*alike, strict=False))
    return f"{header.delimiter} " in top[header.line - 1] and not has_figures


def _splits(line: str, header: Header) -> bool:
    return header.delimiter in re.sub(r'"[^"]*"', "", line)


def _reader(lines: Iterable[str], delimiter: str, *, strict: bool) -> Iterator[list[str]]:
    if csv.field_size_limit() < LONGEST_LINE:
        csv.field_size_limit(LONGEST_LINE)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def rows_under(header: Header, lines: Iterable[str]) -> Iterator[Row | tuple[int, str]]:
    """Each row, or the line and cause of its fault."""
    read = header.line

    def counted() -> Iterator[str]:
        nonlocal read
        for line in itertools.islice(lines, header.line, None):
            read += 1
            yield line

    reader, columns = _reader(counted(), header.delimiter, strict=True), header.columns
    while True:
        start = read + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            yield start, _explained(str(error))
            continue
        while len(cells) > len(columns) and not cells[-1].strip():
            cells.pop()
        if len(cells) > len(columns):
            yield start, (
                f"it has {len(cells)} cells, and the header has {len(columns)}. "
                f'Put a cell that holds {header.delimiter!r} in "quotes".'
            )  # fmt: skip
        elif any(map(str.strip, cells)) and not header.is_repeated_by(cells):
            yield Row(start, dict(itertools.zip_longest(columns, cells, fillvalue="")))


def _explained(error: str) -> str:
    if "expected after" in error:
        return (
            "text follows a closing quote, or a quote was left open. Put the whole cell in "
            '"quotes", and write each quote inside it twice: "".'
        )
    return 'a " opens a cell here, and is never closed.'
