"""A text file of any size, in pieces of its lines."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from weebill.core.decoding import encoding_of

_LONGEST_PIECE = 1 << 20


class Piece(NamedTuple):
    """`line` and `column` count from 1. The last piece of a line keeps its line feed."""

    line: int
    column: int
    text: str


def encoding_in(path: Path, named: str | None) -> str:
    """Raises `NotText`."""
    with path.open("rb") as file:
        return encoding_of(file, named)


def pieces_of(path: Path, encoding: str) -> Iterator[Piece]:
    """A byte that is not of the encoding shows as U+FFFD, and spoils nothing around it."""
    line = column = 1
    with path.open(encoding=encoding, errors="replace") as file:
        while text := file.readline(_LONGEST_PIECE):
            if line == column == 1:
                text = text.removeprefix("\ufeff")
            if text := text.removesuffix("\x1a"):
                yield Piece(line, column, text)
            line, column = (line + 1, 1) if text.endswith("\n") else (line, column + len(text))
