"""A piece of text with its source, and the functions that find such pieces."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from weebill.core.jsonable import Plain


@dataclass(frozen=True)
class Passage(Plain):
    """`source` is a file or an address. `page` counts from 1. A higher `score` is a better fit.

    `part` says how little this is of a table or a document that was asked about: "2 of 30 rows".
    An `overview` stands for its whole source, as for a summary.
    """

    text: str
    source: str
    page: int | None = None
    score: float = 0
    part: str = ""
    overview: bool = False

    @property
    def citation(self) -> str:
        return self.source if self.page is None else f"{self.source}, page {self.page}"

    @property
    def label(self) -> str:
        return f"{self.citation} ({self.part})" if self.part else self.citation


Retriever = Callable[[str, int], Awaitable[list[Passage]]]
"""`async def retrieve(query, limit)`: the best passages first, and none if nothing fits."""
