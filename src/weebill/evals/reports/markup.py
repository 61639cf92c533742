"""Tables of text, for Markdown or HTML. The first row holds the titles."""

from __future__ import annotations

import re
from collections.abc import Sequence
from html import escape

from weebill.core.terminal import one_line

CellRows = Sequence[Sequence[str]]

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|@")


def markdown_text(text: str, limit: int | None = None) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text, limit))


def markdown_table(grid: CellRows) -> str:
    titles, *rows = ([markdown_text(cell) for cell in row] for row in grid)
    return "\n".join(f"| {' | '.join(row)} |" for row in (titles, ["---"] * len(titles), *rows))


def html_text(text: str, limit: int | None = None) -> str:
    return escape(one_line(text, limit))


def html_table(grid: CellRows) -> str:
    titles, *rows = ([html_text(cell) for cell in row] for row in grid)
    head = "".join(f'<th scope="col">{title}</th>' for title in titles)
    body = "".join(
        f'<tr><th scope="row">{name}</th>{"".join(f"<td>{cell}</td>" for cell in cells)}</tr>\n'
        for name, *cells in rows
    )
    return f"<table>\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}</tbody></table>"
