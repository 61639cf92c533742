"""Groups a file's blocks under their headings, and finds the header of each table."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from weebill.storage.readers.blocks import Block, Grid, Heading, PageBreak

CELL_BREAK = " | "
FIGURE = re.compile(r"[^\w\s]{0,2} ?\d[\d\W]*\w{0,3}")

_LONGEST_CAPTION = 150
_YEAR = re.compile(r"(19|20)\d\d")

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Section:
    """With a `header`, it is a table, and each line of `text` is a row."""

    text: str
    heading: str = ""
    page: int | None = None
    header: str = ""


def sections_of(blocks: Iterable[Block]) -> Iterator[Section]:
    headings: dict[int, str] = {}
    body: list[str] = []
    header: Sequence[str] = ()
    page, bare = None, False
    for block in itertools.chain(blocks, [Heading(0, "")]):
        if isinstance(block, str):
            body.append(block)
            continue
        text, heading = "\n".join(body).strip(), " > ".join(list(headings.values())[-2:])
        # A heading with nothing under it may be the very fact that is looked for.
        if text or (bare and isinstance(block, Heading) and block.level <= max(headings)):
            yield Section(text, heading, page)
        body, bare = [], bare and not (text or isinstance(block, Grid))
        header = () if text or isinstance(block, Heading) else header
        if isinstance(block, Grid):
            caption = text.rpartition("\n")[2]
            above = _lines(heading, caption * (len(caption) <= _LONGEST_CAPTION))
            for rows in _separate(block.rows):
                titles, header, rows = _parts(rows, header)
                yield from _table(Section("", above, page), titles, header, rows)
        elif isinstance(block, PageBreak):
            page = block.number
        elif isinstance(block, Heading):
            headings = {depth: title for depth, title in headings.items() if depth < block.level}
            if bare := bool(block.text.strip()):
                headings[block.level] = block.text


def _separate(rows: Rows) -> Iterator[Rows]:
    """One sheet may hold several tables. After a gap, a row without figures starts another."""
    table: list[Sequence[str]] = []
    tidy = ([" ".join(cell.split()) for cell in row] for row in rows)
    for filled, group in itertools.groupby(tidy, any):
        if not filled:
            continue
        more = list(group)
        opening = next((row for row in more if _filled(row) > 1), None)
        is_header = opening and more[1:] and not _has_figures(opening)
        if is_header and any(map(_has_figures, table[-3:])):
            yield table
            table = []
        table += more
    if table:
        yield table


def _parts(rows: Rows, earlier: Sequence[str]) -> tuple[str, Sequence[str], Rows]:
    """Its titles, header and rows. Without a header of its own, it continues the `earlier` one."""
    used = sorted({at for row in rows for at, cell in enumerate(row) if cell})
    rows = [[row[at] if at < len(row) else "" for at in used] for row in rows]
    usual = sorted(map(_filled, rows))[len(rows) // 2]
    top = next(at for at, row in enumerate(rows) if _filled(row) >= min(usual, 2 + usual // 6))
    titles = _lines(*(" ".join(filter(None, row)) for row in rows[:top]))
    header, *body = rows[top:]
    if _is_data(header):
        return titles, earlier if len(earlier) == len(header) else (), rows[top:]
    if body[1:] and not all(header[1:]) and not _has_figures(body[0]) and _has_figures(body[1]):
        return titles, _joined(header, body[0]), body[1:]
    return titles, header, body


def _table(place: Section, titles: str, header: Sequence[str], rows: Rows) -> Iterator[Section]:
    if len(titles) > _LONGEST_CAPTION:
        yield replace(place, text=titles)
    else:
        place = replace(place, heading=_lines(place.heading, titles))
    names, text = CELL_BREAK.join(header), "\n".join(map(CELL_BREAK.join, rows))
    yield replace(place, text=text, header=names) if rows else replace(place, text=names)


def _is_data(row: Sequence[str]) -> bool:
    """As is a numbered row, a row of sentences, or the first field of a form."""
    ends = row if len(row) == 2 else row[:1]
    numbers = [cell for cell in ends if FIGURE.fullmatch(cell) and not _YEAR.fullmatch(cell)]
    return bool(numbers) or (len(row) > 1 and max(map(len, row)) > _LONGEST_CAPTION)


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))


def _joined(groups: Sequence[str], names: Sequence[str]) -> list[str]:
    """A header of two rows, whose upper cells span several columns."""
    spread: Iterator[str] = itertools.accumulate(groups, lambda before, group: group or before)
    pairs = zip(spread, names, strict=True)
    return [" ".join(dict.fromkeys(pair)).strip() for pair in pairs]


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _has_figures(row: Sequence[str]) -> bool:
    return any(map(FIGURE.fullmatch, row))
