"""A table's rows, the names of its columns, and its faults."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from weebill.core.errors import UsageError

_FAULTS_SHOWN = 50
# Amounts, percentages and phone numbers: a sign, and then no name and no further operator.
_NUMBER = re.compile(
    r"[-+] ?[$€£¥₹]? ?\.?[0-9](?:[0-9.,'’\u00a0\u202f ]|\([0-9]+\))*(?:[eE][-+]?[0-9]+)?[%$€£¥₹]?"
)


@functools.lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """`Uses Tools`, `uses-tools` and `usesTools` are all `uses_tools`."""
    plain = unicodedata.normalize("NFKC", name).strip().strip("\ufeff\u200b")
    return re.sub(r"[\s_-]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", plain)).casefold()


@dataclass(frozen=True, slots=True)
class Row:
    """`cells` has the columns as the file names them. `line` is where the row starts, from 1."""

    line: int
    cells: dict[str, Any]

    def get(self, column: str, default: Any = None) -> Any:
        """A cell, whatever the case and spacing of its column's name."""
        if column in self.cells:
            return self.cells[column]
        key = column_key(column)
        return next((v for name, v in self.cells.items() if column_key(name) == key), default)


class TableError(UsageError):
    """All that is wrong with some input. Each of `faults` names its place and its cause."""

    def __init__(self, faults: Iterable[str]) -> None:
        self.faults = list(faults)
        hidden = len(self.faults) - _FAULTS_SHOWN
        more = [f"And {hidden:,} more."] if hidden > 0 else []
        super().__init__("\n".join(self.faults[:_FAULTS_SHOWN] + more))


class NoHeader(TableError):
    """No line names the columns that are required."""


def inert(cell: str) -> str:
    """The text with a leading quote, if a spreadsheet would otherwise run it as a formula."""
    return f"'{cell}" if _is_formula(cell.lstrip("'")) else cell


def as_written(cell: str) -> str:
    """The text that `inert` was given."""
    return cell[1:] if cell[:1] == "'" and _is_formula(cell.lstrip("'")) else cell


def _is_formula(cell: str) -> bool:
    start = unicodedata.normalize("NFKC", cell.lstrip()[:1])
    risky = start in ("=", "+", "-", "@") or cell[:1] in ("\t", "\r", "\n")
    return risky and not _NUMBER.fullmatch(cell)
