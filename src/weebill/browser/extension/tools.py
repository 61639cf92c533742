"""Tools for the tabs of a side panel's group."""

from __future__ import annotations

import asyncio
import re

from weebill.browser.extension import panel, trust
from weebill.browser.extension.overview import best_parts, coverage
from weebill.browser.extension.panel import PageContent, Tab
from weebill.calling.words import words
from weebill.core.errors import ToolError, UsageError
from weebill.core.jsonable import Json
from weebill.core.terminal import one_line
from weebill.core.trimming import trim
from weebill.models.addresses import is_web_address, without_secrets
from weebill.research.tools import search_tool
from weebill.tools import Tool, Toolbox, ToolContext, ToolOutput, tool

MAX_TABS_READ = 10
MAX_CHARS = 3600

_LEAST_CHARS = 500


def tab_tools(max_chars: int = MAX_CHARS) -> Toolbox:
    """Read, list, open, navigate and close the group's tabs, and search while research is on.

    Once a tool has returned anything, closing a tab needs approval, and so do an address and a
    search query that the user did not write.

    Args:
        max_chars: How much text one call gives. Of a longer page, the best parts are picked.
    """
    if not (type(max_chars) is int and max_chars >= _LEAST_CHARS):
        raise UsageError(f"max_chars must be at least {_LEAST_CHARS}, not {max_chars!r}.")
    return TabTools(max_chars, search_web)


class TabTools(Toolbox):
    def __init__(self, max_chars: int, search: Tool) -> None:
        super().__init__([*_reading_tools(max_chars), list_tabs, open_tab, navigate_tab, close_tab])
        self._search = search

    async def refresh(self) -> None:
        if await panel.researching():
            self.replace(self._search)
        else:
            self.unregister(self._search.name)


def _reading_tools(max_chars: int) -> list[Tool]:
    async def read_page(query: str = "", tab: str = "") -> ToolOutput:
        """Read the text of this page.

        Args:
            query: Keywords, to get the parts that have them.
            tab: The number of another tab to read.
        """
        part = _part(await _read(await _find(tab)), query, max_chars)
        return ToolOutput(_told(part), part)

    async def read_selection() -> str:
        """Read the text that the user has selected or highlighted."""
        selection = (
            await panel.ask("read", PageContent, number=(await _find("")).number)
        ).selection
        if not selection:
            raise ToolError("Nothing is selected on the page.")
        return trim(selection, max_chars)

    async def read_tabs(query: str = "") -> ToolOutput:
        """Read the text of all the tabs.

        Args:
            query: Keywords, to get the parts that have them.
        """
        tabs = await panel.ask("list", list[Tab])
        read = tabs[:MAX_TABS_READ]

        async def attempt(tab: Tab) -> Json:
            try:
                return _part(await _read(tab), query, max_chars // len(read))
            except ToolError as error:
                return _described(tab) | {"error": str(error)}

        parts = await asyncio.gather(*map(attempt, read))
        too_many = {"error": f"Only {MAX_TABS_READ} tabs are read at a time."}
        parts += [_described(tab) | too_many for tab in tabs[MAX_TABS_READ:]]
        told = "\n\n".join(map(_told, parts))
        return ToolOutput(told, parts, ok=any("text" in part for part in parts))

    return [tool(each, read_only=True) for each in (read_page, read_selection, read_tabs)]


async def _read(tab: Tab) -> PageContent:
    reading = await panel.ask("read", PageContent, number=tab.number)
    if not reading.text:
        raise ToolError(f"There is no text to read in {tab.label}.")
    return reading


def _part(page: PageContent, query: str, max_chars: int) -> Json:
    text = best_parts(page.text, query, max_chars, _main_text(page))
    return _described(page) | {
        "text": text,
        "coverage": coverage(f"{page.title} {text}", query),
        "selection": trim(page.selection, max_chars),
        "cut": page.cut,
    }


def _main_text(page: PageContent) -> str:
    """On a front page or a list, what passes for the article is a scrap."""
    return page.article if len(page.article) >= min(_LEAST_CHARS, len(page.text) / 3) else page.text


def _described(tab: Tab) -> Json:
    """Without the address's query, which often holds a token."""
    url = without_secrets(tab.url) if is_web_address(tab.url) else ""
    return {"tab": tab.number, "title": one_line(tab.title, 100), "url": url}


def _told(part: Json) -> str:
    body = part.get("text") or f"Not read: {part['error']}"
    return f"Tab {part['tab']}: {part['title']}\n{body}"


async def _find(which: str) -> Tab:
    """By number, or by words of its title or address. Without either, the panel's own."""
    tabs = await panel.ask("list", list[Tab])
    if number := re.fullmatch(r"\W*(?:tab\W*)?(\d{1,9})\W*", which, re.I):
        found = [tab for tab in tabs if tab.number == int(number[1])]
    elif which.strip():
        wanted = set(words(which))
        found = [tab for tab in tabs if wanted and wanted <= set(words(f"{tab.title} {tab.url}"))]
    else:
        found = [tab for tab in tabs if tab.home]
    if len(found) != 1:
        there = "; ".join(tab.label for tab in tabs)
        count = "More than one tab" if found else "No tab"
        raise ToolError(f"{count} in this group matches {which!r:.80}. There is {there}.")
    return found[0]


def _is_foreign(context: ToolContext) -> bool:
    try:
        url = trust.full_address(context.call.arguments["url"])
    except ToolError:
        return True  # the preview fails the call, so that nobody is asked
    return trust.exposed(context.run) and not trust.user_gave(url, context.run)


def _has_foreign_words(context: ToolContext) -> bool:
    query = context.call.arguments["query"]
    return trust.exposed(context.run) and not trust.user_worded(query, context.run)


def _preview_search(arguments: Json) -> str:
    return (
        f"{arguments['query']}\n\nThis query would leave the device. You did not write all of it."
    )


async def _preview_visit(arguments: Json) -> str:
    url = trust.full_address(arguments["url"])
    return f"{url}\n\nYou did not give this address. It may come from a page."


async def _preview_navigation(arguments: Json) -> str:
    tab = await _find(arguments.get("tab", ""))
    return f"Send {tab.label}, to:\n{await _preview_visit(arguments)}"


async def _preview_closing(arguments: Json) -> str:
    return f"Close {(await _closable(arguments['tab'])).label}."


async def _closable(which: str) -> Tab:
    tab = await _find(which)
    if tab.home:
        raise ToolError("The panel belongs to this tab, so it stays open.")
    return tab


@tool(read_only=True)
async def list_tabs() -> ToolOutput:
    """List the tabs that are open."""
    tabs = [_described(tab) for tab in await panel.ask("list", list[Tab])]
    return ToolOutput("\n".join("Tab {tab}: {title} ({url})".format(**tab) for tab in tabs), tabs)


@tool(read_only=False, external=True, confirm=_is_foreign, preview=_preview_visit)
async def open_tab(url: str) -> ToolOutput:
    """Open a web address in a new tab."""
    opened = await panel.ask("open", Tab, url=trust.full_address(url))
    return ToolOutput(f"Opened {opened.label}.", _described(opened))


@tool(read_only=False, external=True, confirm=_is_foreign, preview=_preview_navigation)
async def navigate_tab(url: str, tab: str = "") -> ToolOutput:
    """Navigate this tab: go to a web address.

    Args:
        tab: The number of another tab to send there.
    """
    number = (await _find(tab)).number
    moved = await panel.ask("navigate", Tab, number=number, url=trust.full_address(url))
    return ToolOutput(f"Navigated to {moved.label}.", _described(moved))


@tool(read_only=False, confirm=lambda context: trust.exposed(context.run), preview=_preview_closing)
async def close_tab(tab: str) -> str:
    """Close a tab.

    Args:
        tab: Its number, or a word of its title.
    """
    return f"Closed {(await panel.ask('close', Tab, number=(await _closable(tab)).number)).label}."


search_web = search_tool(panel.search).replace(confirm=_has_foreign_words, preview=_preview_search)

search_if_approved = search_web.replace(
    confirm=True,
    preview=lambda arguments: f"{arguments['query']}\n\nThis query would leave the device.",
)

NAMES = frozenset({each.name for each in tab_tools()} | {search_web.name})
