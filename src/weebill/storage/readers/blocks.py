"""What every reader gives: lines of text, headings, tables, page breaks and what it left out."""

from __future__ import annotations

import importlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")

MOST_CHARACTERS = 10_000_000

_ROWS_IN_A_CELL = 4


class UnreadableFile(Exception):
    """The message completes "the file ..."."""


class MissingReader(UnreadableFile):
    pass


@dataclass(frozen=True)
class Heading:
    level: int
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Grid:
    """A table, with its titles and its header among the rows."""

    rows: Sequence[Sequence[str]]

    def __str__(self) -> str:
        return "; ".join(", ".join(filter(None, row)) for row in self.rows)


@dataclass(frozen=True)
class PageBreak:
    number: int


@dataclass(frozen=True)
class Unread:
    what: str


Block = str | Heading | Grid | PageBreak | Unread


def table_of(rows: Sequence[Sequence[Sequence[Block]]]) -> list[Block]:
    """From the blocks in each cell. A table that only lays out a page gives way to its content."""
    inside = [block for row in rows for cell in row for block in cell]
    frames_others = any(
        isinstance(block, Heading) or (isinstance(block, Grid) and block.rows[_ROWS_IN_A_CELL:])
        for block in itertools.chain.from_iterable(cell for row in rows[1:] or rows for cell in row)
    )
    if frames_others or all(len(row) < 2 for row in rows):
        return inside
    return [Grid([[" ".join(map(str, cell)) for cell in row] for row in rows])]


def bounded(items: Iterable[T]) -> Iterator[T]:
    """Stops the reading as soon as there is too much text."""
    characters = 0
    for item in items:
        parts = item if isinstance(item, list) else [item]
        characters += sum(len(str(part)) for part in parts)
        if characters > MOST_CHARACTERS:
            raise UnreadableFile(f"holds more than {MOST_CHARACTERS:,} characters")
        yield item


def numbered(noun: str, numbers: Iterable[int]) -> str:
    """As in "pages 2-4, 7"."""
    ordered = sorted(set(numbers))
    runs = itertools.groupby(enumerate(ordered), lambda pair: pair[1] - pair[0])
    spans = ([number for _, number in run] for _, run in runs)
    listed = ", ".join(f"{span[0]}-{span[-1]}" if span[1:] else str(span[0]) for span in spans)
    return f"{noun}{'s' * (len(ordered) > 1)} {listed}"


def library(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise MissingReader('needs a reader: pip install "weebill[documents]"') from None
