"""Cuts a document into passages, and a passage of a table down to the rows that were asked for."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from weebill.core.passages import Passage
from weebill.core.splitting import split_text
from weebill.storage import words
from weebill.storage.readers.sections import CELL_BREAK, Section

_INVISIBLE = re.compile(r"[\0\u00ad\u200b\ufeff]|\x1b\[[\d;]*m")
_LEADER = re.compile(r"[._]{6,}")
_LONGEST_HEADING = 300
_FEW_ROWS = 4
_EASY_COLUMNS = 3
"""A small model miscounts its way along a wider row, so there each cell gets its column's name."""
_OVERVIEW_CHARS = 5000
_SHORTEST_SAMPLE = 250


@dataclass(frozen=True)
class Excerpt:
    """In a table's, the last `rows` lines are rows, and the line before them is the header."""

    text: str
    page: int | None = None
    rows: int = 0
    table_rows: int = 0


def excerpts_of(sections: Iterable[Section], size: int) -> Iterator[Excerpt]:
    for section in sections:
        heading = _tidy(section.heading)[:_LONGEST_HEADING]
        cut = _table_parts if section.header else _text_parts
        for part in cut(section, size):
            if text := "\n".join(filter(None, [heading, part.text])):
                yield replace(part, text=text, page=section.page)


def _text_parts(section: Section, size: int) -> Iterator[Excerpt]:
    return (Excerpt(piece.strip()) for piece in split_text(_tidy(section.text), size) or [""])


def _table_parts(section: Section, size: int) -> Iterator[Excerpt]:
    header, rows = _spaced(section.header), list(map(_spaced, section.text.split("\n")))
    batch: list[str] = []
    for row in (*rows, None):
        if batch and (row is None or len("\n".join([header, *batch, row])) > size):
            yield Excerpt("\n".join([header, *batch]), rows=len(batch), table_rows=len(rows))
            batch = []
        if row is not None and len(header) + len(row) < size:
            batch.append(row)
        elif row is not None:  # each of its pieces says which row it is of
            first, *others = split_text(_labelled(header, row), size) or [""]
            name = first.partition("; ")[0][: size // 4]
            yield from map(Excerpt, [first.strip(), *(f"{name}; {o.strip()}" for o in others)])


def focused(found: Sequence[tuple[Excerpt, Passage]], query: str) -> list[Passage]:
    """Where the query names rows of a table, its other rows would only mislead."""
    tables: dict[tuple[str, ...], list[str]] = {}
    for excerpt, passage in found:
        if excerpt.rows:
            tables.setdefault(_table_of(excerpt, passage), []).extend(_rows_of(excerpt))
    named = {table: _named_rows(rows, table[1:], query) for table, rows in tables.items()}
    passages = []
    for excerpt, passage in found:
        if not excerpt.rows:
            passages.append(passage)
            continue
        wanted = named[_table_of(excerpt, passage)]
        if rows := [row for row in _rows_of(excerpt) if row in wanted]:
            passages.append(_showing(excerpt, passage, rows))
    return passages


def _table_of(excerpt: Excerpt, passage: Passage) -> tuple[str, ...]:
    return (passage.source, *excerpt.text.split("\n")[: -excerpt.rows])


def _rows_of(excerpt: Excerpt) -> list[str]:
    return excerpt.text.split("\n")[-excerpt.rows :]


def _named_rows(rows: Sequence[str], above: Sequence[str], query: str) -> set[str]:
    """Those with a word of the query, unless another has that word and more. Else all."""
    asked = words.telling(query) - words.telling(above[-1])
    held = {row: frozenset(asked & words.telling(row)) for row in rows}
    kinds = set(held.values())
    fullest = {kind for kind in kinds if not any(kind < other for other in kinds)}
    return {row for row in rows if held[row] in fullest}


def _showing(excerpt: Excerpt, passage: Passage, named: list[str]) -> Passage:
    lines = excerpt.text.split("\n")
    *above, header = lines[: -excerpt.rows]
    rows = named if excerpt.table_rows > _FEW_ROWS else _rows_of(excerpt)
    if header.count(CELL_BREAK) >= _EASY_COLUMNS and len(rows) <= _FEW_ROWS:
        shown = [_labelled(header, row) for row in rows]
    else:
        shown = [header, *rows]
    part = f"{len(rows)} of {excerpt.table_rows:,} rows" if len(rows) < excerpt.table_rows else ""
    return replace(passage, text="\n".join([*above, *shown]), part=part)


def overview(source: str, excerpts: Sequence[Excerpt]) -> Passage:
    """A whole document, or else even samples of it from its start to its end."""
    texts, part = [each.text for each in excerpts], ""
    if (length := sum(map(len, texts))) > _OVERVIEW_CHARS:
        count = min(len(texts), _OVERVIEW_CHARS // _SHORTEST_SAMPLE)
        chosen = (texts[at * (len(texts) - 1) // max(count - 1, 1)] for at in range(count))
        texts = [split_text(text, _OVERVIEW_CHARS // count)[0].strip() for text in chosen]
        part = f"samples, {max(1, 100 * sum(map(len, texts)) // length)}% of the text"
    return Passage("\n\n".join(texts), source, score=1, part=part, overview=True)


def _labelled(header: str, row: str) -> str:
    pairs = itertools.zip_longest(header.split(CELL_BREAK), row.split(CELL_BREAK), fillvalue="")
    return "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)


def _spaced(row: str) -> str:
    return CELL_BREAK.join(map(_tidy, row.split(CELL_BREAK)))


def _tidy(text: str) -> str:
    text = unicodedata.normalize("NFC", storable(text))
    text = re.sub(r"[^\S\n]+", " ", _LEADER.sub(" ", _INVISIBLE.sub("", text)))
    return re.sub(r"\n{3,}", "\n\n", re.sub(r" ?\n ?", "\n", text)).strip()


def storable(text: str) -> str:
    """Without halves of characters, which file names and PDFs can hold and SQLite cannot."""
    return text.encode(errors="backslashreplace").decode()
