"""Answers from the web. The query leaves the device, so its tools are `external`.

With a `search` and a `fetch` of your own it needs no extra, and runs in a browser too.
"""

from weebill.calling.request.excerpts import excerpt
from weebill.research.fetching import Fetcher
from weebill.research.guard import is_public
from weebill.research.pages import Page, WebError
from weebill.research.search_engines import ddgs, searxng
from weebill.research.strategy import Research, researcher
from weebill.research.tools import web_tools

__all__ = [
    "Fetcher",
    "Page",
    "Research",
    "WebError",
    "ddgs",
    "excerpt",
    "is_public",
    "researcher",
    "searxng",
    "web_tools",
]
