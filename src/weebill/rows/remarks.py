"""Finds a spreadsheet's lines of units, footnotes and rules, above and below its records."""

from __future__ import annotations

import re
from collections.abc import Sequence

from weebill.core.jsonable import as_text
from weebill.rows import cells
from weebill.rows.columns import Column, Row

_RULE = re.compile(r"[-=_`~:| ]{3,}")
_LONGER = 1.5  # than any value of its column


def remark_places(columns: Sequence[Column], rows: Sequence[Row], lines: Sequence[int]) -> set[int]:
    """`lines` has the line of the file that each row starts on."""
    if len(columns) < 2:
        return set()
    found = _footnotes(rows, lines)
    places = range(len(rows))
    for from_an_end in (places, places[::-1]):
        for at in from_an_end:
            if not (at in found or is_a_rule(rows[at]) or _is_misplaced(columns, rows[at])):
                break
            found.add(at)
    return found


def is_a_rule(row: Row) -> bool:
    """A line of dashes, or a Markdown fence."""
    return all(map(_RULE.fullmatch, _texts(row).values()))


def _is_misplaced(columns: Sequence[Column], row: Row) -> bool:
    """It has text only where numbers or dates belong."""
    return all(
        cells.is_blank(row[each.at]) or (each.kind != "text" and each.value(row) is None)
        for each in columns
    )


def _footnotes(rows: Sequence[Row], lines: Sequence[int]) -> set[int]:
    """Last rows of one cell may be unfinished records, so they must also stand apart or be long."""
    end = len(rows)
    while end and len(_texts(rows[end - 1])) <= 1:
        end -= 1
    if not 0 < end < len(rows):
        return set()
    is_spaced = lines[end - 1] - lines[0] >= 2 * (end - 1)  # an empty line is then no sign
    longest: dict[int, int] = {}
    for at in range(end, len(rows)):
        for column, text in _texts(rows[at]).items():
            if column not in longest:
                longest[column] = max(len(as_text(row[column])) for row in rows[:end])
            line_ends = sum(each.count("\n") for each in _texts(rows[at - 1]).values())
            is_apart = lines[at] - lines[at - 1] > 1 + line_ends and not is_spaced
            is_words = any(map(str.isalpha, text))
            if is_words and (is_apart or len(text) > longest[column] * _LONGER):
                return set(range(at, len(rows)))
    return set()


def _texts(row: Row) -> dict[int, str]:
    return {at: as_text(cell) for at, cell in enumerate(row) if not cells.is_blank(cell)}
