"""Tables for a terminal: styled for a command's output, or as plain text for a report's `repr`."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from weebill.core.jsonable import as_text, jsonable
from weebill.core.terminal import one_line

_GAP, _PLAIN_GAP = 2, 3
_WIDEST_PLAIN_CELL = 60


def styled_table(
    rows: Sequence[Any],
    columns: Mapping[str, str | Callable[[Any], Any]] | None,
    console: Console,
) -> RenderableType:
    """One line a row. A cell that is a rich `Text` keeps its style."""
    columns = columns or {name: name for name in jsonable(rows[0])}
    cells = [[_cell(row, source) for source in columns.values()] for row in rows]
    titles = [Text(one_line(title).upper(), "dim") for title in columns]
    widths = _widths([titles, *cells])
    if sum(widths) + _GAP * (len(widths) - 1) <= console.width:
        return Group(*(_line(row, widths, _GAP) for row in (titles, *cells)))
    narrow = Table(box=None, pad_edge=False, header_style="")
    for index, title in enumerate(titles):
        narrow.add_column(title, overflow="fold", no_wrap=index == 0)
    for row in cells:
        narrow.add_row(*row)
    return narrow


def _cell(row: Any, source: str | Callable[[Any], Any]) -> Text:
    value = source(row) if callable(source) else jsonable(row).get(source)
    if isinstance(value, Text):
        return value
    return Text("" if value is None else one_line(as_text(value)))


def plain_table(grid: Sequence[Sequence[str]]) -> str:
    """The first row holds the titles. Columns that do not fit go on in a block below."""
    rows = [[Text(one_line(cell, _WIDEST_PLAIN_CELL)) for cell in row] for row in grid]
    widths, room = _widths(rows), shutil.get_terminal_size((120, 0)).columns + _PLAIN_GAP
    return "\n\n".join(
        "\n".join(
            _line([row[n] for n in block], [widths[n] for n in block], _PLAIN_GAP).plain
            for row in rows
        )
        for block in _blocks([width + _PLAIN_GAP for width in widths], room)
    )


def _blocks(widths: Sequence[int], room: int) -> Iterator[list[int]]:
    block = [0]
    for column, width in enumerate(widths[1:], 1):
        if block[1:] and sum(widths[each] for each in block) + width > room:
            yield block
            block = [0]
        block.append(column)
    yield block


def _widths(rows: Sequence[Sequence[Text]]) -> list[int]:
    return [max(cell.cell_len for cell in column) for column in zip(*rows, strict=True)]


def _line(cells: Sequence[Text], widths: Sequence[int], gap: int) -> Text:
    line = Text()
    for cell, width in zip(cells, widths, strict=True):
        line.append(cell).append(" " * (width - cell.cell_len + gap))
    line.rstrip()
    return line
