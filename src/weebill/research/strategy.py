"""`Research`: the runtime searches and reads, and the model answers from that alone."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from weebill.agent import Agent
from weebill.agent.turn import Turn
from weebill.calling.request.excerpts import excerpt
from weebill.calling.view import Decision
from weebill.core.errors import UsageError
from weebill.core.passages import Passage
from weebill.research.pages import Fetch, Page, SearchFunction
from weebill.research.queries import write_query
from weebill.research.tools import MAX_RESULTS, reading_tool, search_tool
from weebill.strategies.retrieval import Retrieve
from weebill.tools.authorization import checked_call

_SNIPPETS = 5


class Research:
    """A strategy. The model never chooses an address, so a page cannot send it elsewhere.

    Args:
        search: A function from a query to results, or several to try in turn. By default `ddgs()`.
        fetch: A function from an address to a page. By default `Fetcher()`.
        pages: How many results to read. With 0, or if none can be read, their snippets are used.
        max_chars: How much evidence the model is shown, if half its window holds that.
        nothing: The answer when there is no evidence. The model is then not asked.
    """

    def __init__(
        self,
        search: SearchFunction | Sequence[SearchFunction] | None = None,
        fetch: Fetch | None = None,
        *,
        pages: int = 3,
        max_chars: int = 4500,
        nothing: str = "I found nothing about that on the web.",
    ) -> None:
        if type(pages) is not int or not 0 <= pages <= MAX_RESULTS:
            raise UsageError(f"pages must be a whole number up to {MAX_RESULTS}, not {pages!r}.")
        if type(max_chars) is not int or max_chars < 100 * max(pages, 1):
            raise UsageError(f"max_chars must be at least 100 a page, not {max_chars!r}.")
        self._pages, self._max_chars, self._nothing = pages, max_chars, nothing
        self._search = search_tool(search)
        self._read = reading_tool(fetch, max_chars // pages) if pages else None

    async def __call__(self, turn: Turn, context: str = "") -> Decision:
        """`context`, such as the title of the page in view, helps to write the query."""
        with turn.step():
            if "query" not in turn.scratch:
                turn.scratch["query"] = await write_query(turn, context)
            query = turn.scratch["query"]
            if not query:
                return turn.accept(turn.phrase("no_query"), "gave_up")
            searched = await turn.call(self._search, query=query)
            if not searched.ok:
                return turn.accept(turn.phrase("search_failed", reason=searched.text), "gave_up")
        hits = [Page.of(each) for each in searched.result]
        evidence = await self._read_best(turn, hits, query) or _snippets(hits, query)

        async def retrieve(query: str, limit: int) -> list[Passage]:
            return [Passage(f"{page.title}\n{page.text}".strip(), page.url) for page in evidence]

        answer = Retrieve(
            retrieve, limit=MAX_RESULTS, max_chars=self._max_chars, nothing=self._nothing
        )
        return await answer(turn)

    async def _read_best(self, turn: Turn, hits: list[Page], query: str) -> list[Page]:
        """A page that fails, or is beside the point, gives its place to the next result."""
        read: dict[str, Page] = {}
        waiting = hits[: self._pages * 2]
        while self._read and waiting and (wanted := self._pages - len(read)):
            batch, waiting = waiting[:wanted], waiting[wanted:]
            calls = [checked_call(self._read, {"url": hit.url, "query": query}) for hit in batch]
            with turn.step():
                records = await turn.call_all([(self._read, call) for call in calls])
            for page in (Page.of(record.result) for record in records if record.ok):
                if page.text:
                    read.setdefault(page.url, page)
        return list(read.values())


def _snippets(hits: list[Page], query: str) -> list[Page]:
    fitting = [hit for hit in hits if hit.text and excerpt(f"{hit.title} {hit.text}", query)]
    return fitting[:_SNIPPETS]


def researcher(
    instruction: str | None = None,
    *,
    search: SearchFunction | Sequence[SearchFunction] | None = None,
    fetch: Fetch | None = None,
    pages: int = 3,
    **options: Any,
) -> Agent:
    """An agent that answers every request from the web. Other keywords are those of `Agent`."""
    options.setdefault("name", "researcher")
    options.setdefault("description", "Answers a question from the web, with sources.")
    return Agent(instruction, strategy=Research(search, fetch, pages=pages), **options)
