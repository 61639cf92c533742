"""Searching and reading as tools, so that a policy, approval and the trace apply to them."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any
from urllib.parse import urldefrag

from weebill.calling.request.excerpts import excerpt
from weebill.calling.words import terms
from weebill.core import bridge
from weebill.core.errors import UsageError
from weebill.core.terminal import one_line
from weebill.core.trimming import trim
from weebill.models.addresses import is_web_address
from weebill.research.fetching import Fetcher
from weebill.research.pages import Fetch, Page, SearchFunction, WebError, web_address
from weebill.research.search_engines import ddgs
from weebill.tools.definition import Tool
from weebill.tools.results import ToolOutput

MAX_RESULTS = 10
MAX_PAGE_CHARS = 500_000

_SNIPPET_CHARS = 500
_SHOWN_SNIPPET_CHARS = 200


def web_tools(
    search: SearchFunction | Sequence[SearchFunction] | None = None, fetch: Fetch | None = None
) -> tuple[Tool, Tool]:
    """`search_web` and `read_page`, both `external`, for a model that can steer them itself.

    Of several searches, the first to find anything wins. The defaults are `ddgs()` and `Fetcher()`.
    """
    return search_tool(search), reading_tool(fetch, 3500)


def search_tool(search: SearchFunction | Sequence[SearchFunction] | None) -> Tool:
    given = ddgs() if search is None else search
    engines: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    if not (engines and all(map(callable, engines))):
        raise UsageError("search= takes a function of the query, such as searxng(url).")

    async def search_web(query: str) -> ToolOutput:
        """Search the web.

        Args:
            query: A few keywords.
        """
        found = await _search(engines, query)
        lines = [f"{h.title} {h.url}\n{one_line(h.text, _SHOWN_SNIPPET_CHARS)}" for h in found]
        shown = "\n".join(map(str.strip, lines)) or "Nothing was found."
        return ToolOutput(shown, [hit.to_dict() for hit in found])

    return Tool(function=search_web, read_only=True, external=True)


def reading_tool(fetch: Fetch | None, max_chars: int) -> Tool:
    reader = Fetcher() if fetch is None else fetch
    if not callable(reader):
        raise UsageError("fetch= takes a function of the address, such as Fetcher().")

    async def read_page(url: str, query: str = "") -> ToolOutput:
        """Read a web page.

        Args:
            query: Keywords, to get the parts that have them in place of the page's start.
        """
        url = web_address(url)
        given = await bridge.call_any(reader, url)
        page = Page(url, text=given) if isinstance(given, str) else Page.of(given or {}, url)
        if not page.text.strip():
            raise WebError(f"{url} has no text to read.")
        whole = page.text[:MAX_PAGE_CHARS]
        text = excerpt(whole, query, max_chars) if terms(query) else trim(whole, max_chars)
        read = Page(page.url if is_web_address(page.url) else url, page.title, text)
        return ToolOutput(text or "The page has none of those words.", read.to_dict())

    return Tool(function=read_page, read_only=True, external=True, parallel_safe=True)


async def _search(engines: Sequence[SearchFunction], query: str) -> list[Page]:
    failures = []
    for engine in engines:
        try:
            results = itertools.islice(await bridge.call_any(engine, query) or (), MAX_RESULTS * 5)
            hits = [Page(each) if isinstance(each, str) else Page.of(each) for each in results]
        except Exception as error:
            failures.append(error)
            continue
        distinct: dict[str, Page] = {}
        for hit in hits:
            if is_web_address(hit.url):
                brief = Page(hit.url, hit.title, one_line(hit.text, _SNIPPET_CHARS))
                distinct.setdefault(urldefrag(hit.url).url, brief)
        if distinct:
            return list(distinct.values())[:MAX_RESULTS]
    if len(failures) == len(engines):
        raise failures[0]
    return []
