"""What a search finds, what reading gives, and the functions that supply them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from weebill.core.errors import ToolError
from weebill.core.jsonable import Plain
from weebill.core.terminal import one_line
from weebill.models.addresses import is_web_address

_LONGEST_TITLE = 120


class WebError(ToolError):
    """A search failed, or a page could not or may not be read."""


@dataclass(frozen=True)
class Page(Plain):
    """From a search, `text` is the snippet. From a fetch, it is the page's main text."""

    url: str
    title: str = ""
    text: str = ""

    def __post_init__(self) -> None:
        vars(self)["title"] = one_line(self.title, _LONGEST_TITLE)

    @classmethod
    def of(cls, given: Page | Mapping[str, Any], url: str = "") -> Page:
        """From a mapping too, under the keys that search services use."""
        if isinstance(given, Page):
            return given
        if not isinstance(given, Mapping):
            raise WebError(f"A page is a Page or a dict with url and text, not {given!r:.80}.")

        def first(*keys: str) -> str:
            return next((str(given[key]) for key in keys if given.get(key)), "")

        text = first("text", "content", "snippet", "body")
        return cls(first("url", "href", "link") or url, first("title"), text)


def web_address(url: str) -> str:
    """The address, if it is of a kind that may be read."""
    if not is_web_address(url.strip()):
        raise WebError(f"Only http and https addresses can be read, not {url!r:.80}.")
    return url.strip()


SearchFunction: TypeAlias = Callable[[str], Any]
"""From a query to results, the best first: `Page`s, dicts or addresses. Blocking or async."""

Fetch: TypeAlias = Callable[[str], Any]
"""From an address to a `Page`, a dict or the page's text. Blocking or async."""
