"""Search engines. Each function here returns a `SearchFunction`."""

from __future__ import annotations

import importlib
import importlib.util
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from weebill.core import bridge
from weebill.core.errors import ModelError, UsageError
from weebill.models.addresses import check_headers, is_web_address, without_secrets
from weebill.models.transport import connect
from weebill.research.pages import Page, SearchFunction, WebError


def require(library: str) -> None:
    if importlib.util.find_spec(library) is None:
        raise UsageError(f'This needs {library}: pip install "weebill[research]"')


def ddgs(**options: Any) -> SearchFunction:
    """Public search engines, through the `ddgs` library. The options are those of its `text`."""
    require("ddgs")

    def ask(query: str) -> list[Page]:
        library = importlib.import_module("ddgs")
        try:
            return [Page.of(hit) for hit in library.DDGS().text(query, **options)]
        except library.exceptions.DDGSException as error:
            if str(error).startswith("No results"):
                return []
            raise WebError(f"The search failed: {error}") from None

    async def search(query: str) -> list[Page]:
        return await bridge.call_blocking(lambda: ask(query), own_thread=True, limited=True)

    return search


def searxng(
    url: str, *, headers: Mapping[str, str] | None = None, timeout: float = 15, **options: str
) -> SearchFunction:
    """A SearXNG instance. The options, such as `language`, go into each query."""
    if not is_web_address(url):
        raise UsageError("A SearXNG address looks like http://127.0.0.1:8888.")
    check_headers(headers or {})
    root = url.rstrip("/").removesuffix("/search")

    async def search(query: str) -> list[Page]:
        path = "/search?" + urlencode({**options, "q": query, "format": "json"})
        try:
            answer = await connect(root, headers or {}, timeout).request(path)
            return [Page.of(hit) for hit in answer["results"]]
        except ModelError as error:
            hint = " Is json among its search.formats?" if error.status == 403 else ""
            raise WebError(f"The search failed. {error}{hint}") from None
        except (LookupError, TypeError):
            raise WebError(f"{without_secrets(url)} does not answer as SearXNG does.") from None

    return search
