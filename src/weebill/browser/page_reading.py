"""Tools that read the page."""

from __future__ import annotations

from weebill.browser.channel import ask_for_tool
from weebill.core.errors import UsageError
from weebill.core.jsonable import Json
from weebill.core.trimming import trim
from weebill.tools import Tool, tool


def page_tools(
    root: str | None = None, max_chars: int = 4000, include_query: bool = False
) -> list[Tool]:
    """`page_info` (title, address, selection) and `read_page` (the visible text).

    Args:
        root: A CSS selector for the part to read. None is the whole body.
        max_chars: Where the text, and the selection, are cut.
        include_query: Keep the address's query and fragment, which often hold tokens.
    """
    if not (type(max_chars) is int and max_chars > 0):
        raise UsageError(f"max_chars must be a whole number above 0, not {max_chars!r}.")
    if not isinstance(root, str | None):
        raise UsageError(f'root is a CSS selector such as "main", not {root!r:.80}.')

    async def page_info() -> Json:
        """The title and address of this page, and the text that the user has selected."""
        info: Json = await ask_for_tool("weebill.page.info", {"includeQuery": include_query})
        return info | {"selection": trim(info["selection"], max_chars)}

    async def read_page() -> str:
        """Read the text of this page."""
        return trim(await ask_for_tool("weebill.page.text", {"root": root}), max_chars)

    return [tool(page_info, read_only=True), tool(read_page, read_only=True)]
