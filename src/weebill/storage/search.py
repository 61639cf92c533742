"""One search for memories and documents: by words and, with an embedder, by meaning too."""

from __future__ import annotations

import functools
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from sqlite3 import Connection

from weebill.core.arguments import check_count
from weebill.core.errors import ModelError, UsageError
from weebill.core.platform import on_device
from weebill.models.contract import Embedder
from weebill.storage import entries, vectors, words
from weebill.storage.database import Database

log = logging.getLogger("weebill")

OnProgress = Callable[[int, int], object]

_CANDIDATES = 24
_ALL_COMPARED = 2000
_TEXTS_A_BATCH = 16
_LONGEST_QUERY = 2000
_ASK_AGAIN_SECONDS = 60
_SHARE_OF_BEST = 0.6
"""What scores less than this share of the best score would only distract a small model."""


@dataclass(frozen=True)
class Floor:
    """An entry fits if it covers this share of the query's words, or is this near in meaning."""

    coverage: float
    cosine: float


@dataclass(frozen=True)
class Hit:
    key: str
    value: str
    score: float


class Search:
    """`embedder` is True for the one on this device, if there is one, and False for none."""

    def __init__(self, database: Database, embedder: Embedder | bool) -> None:
        self.database = database
        self.choice = embedder
        self._embedder = None if isinstance(embedder, bool) else embedder
        self._ask_at = 0.0

    async def find(
        self,
        namespace: str,
        query: str,
        limit: int,
        floor: Floor,
        *,
        newest: int | None = None,
        within: range = words.EVERY_ENTRY,
    ) -> list[Hit]:
        """The best entries first. It spends a few seconds at most on vectors that are missing.

        With `newest`, only that many get their vectors here, and their titles may be misspelt.
        `within` is the ids that may be found.
        """
        if not (query := self.checked(query, limit)):
            return []
        meaning = None
        try:
            if embedder := await self.embedder():
                await self.embed(namespace, newest=newest, seconds=5)
                meaning = embedder.name, (await embedder.embed([query]))[0]
        except ModelError as error:
            log.warning("Searching by words alone, since the embedder failed: %s", error)
        return await self.database.read(
            lambda db: self._rank(db, namespace, query, meaning, limit, floor, newest, within)
        )

    @staticmethod
    def checked(query: str, limit: int) -> str:
        if not isinstance(query, str):
            raise UsageError(f"A query is text, not {query!r:.80}.")
        check_count("limit", limit)
        return query[:_LONGEST_QUERY].encode(errors="replace").decode().strip()

    async def embedder(self) -> Embedder | None:
        if self.choice is True and not self._embedder and time.monotonic() >= self._ask_at:
            self._embedder = await on_device().provide_embedder()
            self._ask_at = time.monotonic() + _ASK_AGAIN_SECONDS
        return self._embedder

    async def embed(
        self,
        namespace: str,
        *,
        newest: int | None = None,
        seconds: float = float("inf"),
        progress: OnProgress | None = None,
    ) -> None:
        """Give entries their vectors, the newest first."""
        embedder = await self.embedder()
        if embedder is None:
            return
        deadline, name = time.monotonic() + seconds, embedder.name
        waiting = await self.database.read(lambda db: vectors.missing(db, namespace, name, newest))
        for start in range(0, len(waiting), _TEXTS_A_BATCH):
            batch = waiting[start : start + _TEXTS_A_BATCH]
            texts = await self.database.read(functools.partial(_texts, batch=batch))
            made = zip(texts, await embedder.embed(list(texts.values())), strict=True)
            await self.database.write(functools.partial(vectors.keep, embedder=name, made=made))
            if progress:
                progress(start + len(batch), len(waiting))
            if time.monotonic() > deadline:
                return

    def _rank(
        self,
        db: Connection,
        namespace: str,
        query: str,
        meaning: tuple[str, list[float]] | None,
        limit: int,
        floor: Floor,
        newest: int | None,
        within: range,
    ) -> list[Hit]:
        covered = words.matches(db, namespace, query, _CANDIDATES + limit, within)
        if newest and max(covered.values(), default=0) < _SHARE_OF_BEST:
            covered |= words.garbled(db, namespace, query, newest)
        cosines: dict[int, float] = {}
        if meaning:
            cache = self.database.cache
            also = within if len(within) <= _ALL_COMPARED else covered
            cosines = vectors.similarities(db, cache, namespace, *meaning, also, limit)
        scores = {}
        for entry in filter(within.__contains__, {*covered, *cosines}):
            coverage = covered.get(entry, 0)
            if coverage >= floor.coverage or cosines.get(entry, 0) >= floor.cosine:
                cosine = cosines.get(entry)
                scores[entry] = coverage if cosine is None else (coverage + 2 * max(cosine, 0)) / 3
        least = max(scores.values(), default=0) * _SHARE_OF_BEST
        wanted = ",".join(str(entry) for entry, score in scores.items() if score >= least)
        rows = db.execute(
            f"SELECT id, key, value FROM entries WHERE id IN ({wanted}) AND +namespace = ? "
            f"AND {entries.ALIVE}",
            (namespace, time.time()),
        ).fetchall()
        # Of two that fit equally, the shorter says less that was not asked for.
        rows.sort(key=lambda row: (-round(scores[row[0]], 6), len(row[2]), -row[0]))
        return [Hit(key, value, round(scores[entry], 4)) for entry, key, value in rows[:limit]]


def _texts(db: Connection, batch: list[int]) -> dict[int, str]:
    wanted = ",".join(map(str, batch))
    rows = db.execute(f"SELECT id, title, value FROM entries WHERE id IN ({wanted})")
    return {entry: f"{title}: {value}" for entry, title, value in rows}
