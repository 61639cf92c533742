"""A folder of documents, as a tool and as a retriever."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Any

from weebill.core import paths
from weebill.core.arguments import check_count
from weebill.core.decoding import check_encoding
from weebill.core.errors import UsageError
from weebill.core.passages import Passage
from weebill.core.privacy import is_private
from weebill.models.contract import Embedder
from weebill.storage.database import FORMAT, Database
from weebill.storage.finding import Finder
from weebill.storage.indexing import PASSAGES, FolderIndex, IndexReport
from weebill.storage.search import OnProgress, Search
from weebill.tools import Tool, ToolOutput

_READING = 5
"""Raised when files are read or split in another way, so that indexes are built anew."""
_FIRST_INDEX_SECONDS = 1800


class Documents(Tool):
    """What `documents` returns. `await docs(query, limit)` gives passages, as `retrieve` does."""

    folder: Path
    _index: FolderIndex
    _search: Search
    _finder: Finder
    _limit: int

    async def retrieve(self, query: str, limit: int | None = None) -> list[Passage]:
        """The passages that fit best, from the files as they are now. None, if nothing fits.

        A query that names a file is searched for there. If it is about that file as a whole, or
        fits no part of it, one passage gives an overview.
        """
        return await self._finder.find(query, self._limit if limit is None else limit)

    async def index(self, progress: OnProgress | None = None) -> IndexReport:
        """Do all the indexing now, so that no question waits for it.

        `progress(done, total)` counts the files that are read, and then the passages.
        """
        report = await self._index.refresh(progress)
        await self._search.embed(PASSAGES, progress=progress)
        return report

    def __call__(self, query: str, limit: int | None = None) -> Any:
        return self.retrieve(query, limit)


def documents(
    folder: str | os.PathLike[str],
    *,
    name: str = "search_documents",
    description: str = "Search the user's documents for the answer to a question.",
    limit: int = 3,
    passage_chars: int = 500,
    encoding: str | None = None,
    embedder: Embedder | bool = True,
) -> Documents:
    """The documents under `folder`, or that one file, as a tool and a retriever.

    Args:
        description: Tells the model when to search. Say what the documents are about.
        limit: How many passages the tool gives the model at most.
        passage_chars: How long a passage is at most, without its heading.
        encoding: The encoding of text files that are not Unicode. None detects it.
        embedder: As for `MemoryStore`.
    """
    root = Path(folder).expanduser().resolve()
    settings = ascii((str(root), passage_chars, encoding, FORMAT, _READING))
    file = f"{hashlib.sha256(settings.encode()).hexdigest()[:24]}.sqlite"
    database = Database(None if is_private() else paths.cache_dir() / "documents" / file)
    if not root.exists():
        database.discard()
        raise UsageError(f"There is no folder or file {root}. Name where the documents are.")
    check_encoding(encoding)
    check_count("limit", limit)
    check_count("passage_chars", passage_chars)

    async def search_documents(query: str) -> ToolOutput:
        """
        Args:
            query: The question.
        """
        passages = await docs.retrieve(query)
        cited = "\n\n".join(f"[{passage.label}] {passage.text}" for passage in passages)
        return ToolOutput(cited or "Nothing about that was found in the documents.", passages)

    docs = Documents(
        function=search_documents,
        name=name,
        description=description,
        read_only=True,
        parallel_safe=True,
        timeout=_FIRST_INDEX_SECONDS,
    )
    index, search = FolderIndex(root, database, passage_chars, encoding), Search(database, embedder)
    vars(docs).update(
        folder=root, _index=index, _search=search, _finder=Finder(index, search), _limit=limit
    )
    return docs
