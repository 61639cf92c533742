"""Which line of a table is its header, among the titles above it and the rows below."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from weebill.tables.rows import column_key

HEADER_WITHIN = 50

Required = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Header:
    line: int
    cells: tuple[str, ...]
    delimiter: str = ","

    @classmethod
    def of(cls, line: int, cells: Sequence[object], delimiter: str = ",") -> Header:
        names = [str(cell).strip() for cell in cells]
        while names and not names[-1]:
            names.pop()
        return cls(line, tuple(names), delimiter)

    @property
    def width(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def columns(self) -> list[str]:
        return [cell or f"column {number}" for number, cell in enumerate(self.cells, 1)]

    def has(self, required: Required) -> bool:
        keys = set(map(column_key, self.cells))
        return bool(self.width) and all(
            any(column_key(name) in keys for name in names) for names in required
        )

    def is_repeated_by(self, cells: Sequence[object]) -> bool:
        """Files that were joined repeat their header."""
        return self.width > 1 and tuple(str(cell).strip() for cell in cells) == self.cells


def choose_header(candidates: Sequence[Header], required: Required) -> Header | None:
    """The first line with the required columns; without any, the first that is not a title."""
    if not candidates:
        return None
    if required:
        # A title can be the very name of a column, but then it stands alone.
        return next((each for each in candidates if each.width > 1), candidates[0])
    usual = sorted(each.width for each in candidates)[len(candidates) // 2]
    # A header may leave a column unnamed, as the corner of a grid or the index of a DataFrame.
    return next(
        each
        for each in candidates
        if each.width >= usual or (len(each.cells) >= usual and each.width * 2 > usual)
    )
