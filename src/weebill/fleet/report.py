"""How far a batch has got."""

from __future__ import annotations

from dataclasses import dataclass, field

from weebill.core.jsonable import Plain
from weebill.core.result import Usage

KEPT_FAILURES = 10


@dataclass(frozen=True)
class Failure(Plain):
    """`row` counts the input's rows from 1, without the header."""

    row: int
    error: str


@dataclass
class BatchReport(Plain):
    """`done`, `kept` and `failed` add up to `rows` once the batch has ended."""

    rows: int = 0
    done: int = 0
    kept: int = 0
    """Rows that an earlier run had done."""
    failed: int = 0
    failures: list[Failure] = field(default_factory=list)
    """The first ten. The output has them all."""
    usage: Usage = Usage()
    seconds: float = 0.0
    rows_per_minute: float = 0.0
    """Of the rows that this run has done or failed, since it took the first."""
