"""The visible text of a web page."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path

from weebill.storage.readers.blocks import Block, Heading, table_of
from weebill.storage.readers.text import text_of

_UNSEEN = frozenset(("script", "style", "template", "noscript", "svg"))
_BLOCKS = re.compile(
    "p|div|br|hr|li|dt|dd|tr|td|th|pre|table|blockquote|section|article|header|footer|nav|aside|"
    "figcaption|caption|summary|option|title|body|h[1-6]"
)
_WIDEST_SPAN = 100


def read(path: Path, encoding: str | None) -> list[Block]:
    page = _Page()
    page.feed(text_of(path, encoding))
    page.close()
    while page.tables:
        page.handle_endtag("table")
    page.handle_endtag("body")
    return page.blocks


@dataclass
class _Table:
    around: list[Block]
    rows: list[list[list[Block]]] = field(default_factory=list)
    reaching_down: dict[tuple[int, int], list[Block]] = field(default_factory=dict)

    def new_cell(self, across: int, down: int) -> list[Block]:
        row, line = self.rows[-1], len(self.rows)
        while (line, len(row)) in self.reaching_down:
            row.append(self.reaching_down.pop((line, len(row))))
        cell: list[Block] = []
        self.reaching_down |= {(line + below, len(row)): cell for below in range(1, down)}
        row += [cell, *([] for _ in range(across - 1))]
        return cell


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[Block] = []
        """Of the page, or of the cell that is open."""
        self.tables: list[_Table] = []
        self._words: list[str] = []
        self._level = self._unseen = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._unseen += tag in _UNSEEN
        if self._unseen or not _BLOCKS.fullmatch(tag):
            return
        self._end_line()
        self._level = int(tag[1]) + 1 if tag[1:].isdigit() else int(tag == "title")
        if tag == "table":
            self.tables.append(_Table(self.blocks))
        elif self.tables and tag in ("tr", "td", "th"):
            table = self.tables[-1]
            if tag == "tr" or not table.rows:
                table.rows.append([])
            if tag != "tr":
                spans = (_span(dict(attrs).get(name)) for name in ("colspan", "rowspan"))
                self.blocks = table.new_cell(*spans)

    def handle_endtag(self, tag: str) -> None:
        self._unseen -= bool(self._unseen) and tag in _UNSEEN
        if _BLOCKS.fullmatch(tag):
            self._end_line()
        if tag == "table" and self.tables:
            table = self.tables.pop()
            self.blocks = table.around
            self.blocks += table_of(table.rows)

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self._words.append(data)

    def _end_line(self) -> None:
        if line := " ".join("".join(self._words).split()):
            self.blocks.append(Heading(self._level, line) if self._level else line)
        self._words, self._level = [], 0


def _span(written: str | None) -> int:
    return min(int(written), _WIDEST_SPAN) if written and re.fullmatch(r"\d{1,9}", written) else 1
