"""Finds the passages for a question: in all documents, or in those that it names."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Iterable

from weebill.core.errors import ModelError, ToolError
from weebill.core.passages import Passage
from weebill.storage import indexing
from weebill.storage.excerpts import Excerpt, focused, overview
from weebill.storage.indexing import PASSAGES, FolderIndex
from weebill.storage.search import Floor, Search
from weebill.storage.words import EVERY_ENTRY

_FLOOR = Floor(coverage=0.4, cosine=0.35)
_FLOOR_IN_A_FILE = Floor(coverage=0.2, cosine=0.3)
_SPARE = 20  # for the copies of a file, and the rows of a table that were not asked for
# It is compared by meaning, so it stands for every language that the embedder knows. With the
# word "document" in it, "When was this document issued?" would pass for the same request.
_FOR_A_SUMMARY = "summarize"
_SAME_MEANING = 0.5


class Finder:
    def __init__(self, index: FolderIndex, search: Search) -> None:
        self._index, self._search = index, search

    async def find(self, query: str, limit: int) -> list[Passage]:
        query = self._search.checked(query, limit)
        skipped = (await self._index.refresh()).skipped
        named, question = _files_named(query, [*self._index.sources, *skipped])
        if unusable := [f"{each} {skipped[each]}." for each in named if each in skipped]:
            raise ToolError(" ".join(unusable))
        about = named or (self._index.sources if len(self._index.sources) == 1 else [])
        if about and await self._is_about_the_whole(question):
            return await self._overviews(about[:limit])
        found = [] if named else await self._best(query, limit)
        for source in named[:limit]:
            ids = await self._search.database.read(functools.partial(indexing.ids, source=source))
            found += await self._best(question, math.ceil(limit / len(named)), ids)
        if not found and (named or self._index.is_one_file):
            return await self._overviews(about[:limit])
        return found[:limit]

    async def _best(self, query: str, limit: int, ids: range = EVERY_ENTRY) -> list[Passage]:
        floor = _FLOOR if ids is EVERY_ENTRY else _FLOOR_IN_A_FILE
        hits = await self._search.find(PASSAGES, query, limit + _SPARE, floor, within=ids)
        distinct: dict[str, tuple[Excerpt, Passage]] = {}
        for hit in hits:
            source, excerpt = indexing.stored(hit.key, hit.value)
            passage = Passage(hit.value, source, excerpt.page, hit.score)
            distinct.setdefault(hit.value, (excerpt, passage))
        return focused(list(distinct.values()), query)[:limit]

    async def _overviews(self, sources: Iterable[str]) -> list[Passage]:
        read = self._search.database.read
        whole = {s: await read(functools.partial(indexing.excerpts, source=s)) for s in sources}
        return [overview(source, excerpts) for source, excerpts in whole.items() if excerpts]

    async def _is_about_the_whole(self, question: str) -> bool:
        try:
            if not (embedder := await self._search.embedder()):
                return False
            asked, summary = await embedder.embed([question or _FOR_A_SUMMARY, _FOR_A_SUMMARY])
        except ModelError:  # the search will say so
            return False
        return sum(a * b for a, b in zip(asked, summary, strict=True)) >= _SAME_MEANING


def _is_no_word(name: str, query: str) -> bool:
    """A file called "license" or "2024" is not meant by each use of that word, but "LICENSE" is."""
    has_case = name.upper() != name.lower()
    return "." in name or (has_case and (not name.isalpha() or name.upper() in query))


def _files_named(query: str, sources: Iterable[str]) -> tuple[list[str], str]:
    """Those whose path, or else whose name, is in the query, and the query without them."""
    spellings: dict[str, list[str]] = {}
    folded = query.casefold()
    for source in sources:
        for name in dict.fromkeys((source, source.rpartition("/")[2])):
            if name.casefold() in folded and _is_no_word(name, query):
                spellings.setdefault(name, []).append(source)
    named: list[str] = []
    for name in sorted(spellings, key=len, reverse=True):
        pattern = rf"(?<![a-z\d_.-]){re.escape(name)}(?![a-z\d_]|[.-][a-z\d])"
        query, count = re.subn(pattern, " ", query, flags=re.IGNORECASE)
        named += spellings[name] if count else []
    return named, " ".join(query.split())
