"""Tools that live in the page's JavaScript. Their arguments are checked here, like any tool's."""

from __future__ import annotations

import contextlib
import json
import logging
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from weebill.browser.channel import Channel, ask_for_tool, call_page
from weebill.core.errors import DefinitionError, ToolError, UsageError
from weebill.core.jsonable import Json
from weebill.tools import Tool, Toolbox

log = logging.getLogger("weebill")


Previews = Mapping[str, Callable[[Json], Any]]


def webmcp_tools(
    names: Iterable[str] | None = None,
    *,
    confirm: bool | Iterable[str] | None = None,
    external: bool | None = None,
    previews: Previews | None = None,
    same_for_all: bool = False,
) -> Toolbox:
    """The page's WebMCP tools, native or polyfilled, as they are at each step.

    A tool that says nothing about itself is taken to write, destroy and reach other machines.

    Args:
        names: Only these. None means all.
        confirm: The tools that need approval, in place of all that may destroy. True means all
            that are not marked read-only. One marked destructive or consequential always needs it.
        external: Whether the tools send data off the device. None goes by their `openWorldHint`.
        previews: By a tool's name, a function from its arguments to what the approver is shown.
        same_for_all: The tools are described alike to every visitor, so their prompt may be stored.
    """
    return PageToolbox("webmcp", names, confirm, external, previews, same_for_all)


def js_tools(
    names: Iterable[str] | None = None,
    *,
    confirm: bool | Iterable[str] | None = None,
    external: bool | None = None,
    previews: Previews | None = None,
    same_for_all: bool = False,
) -> Toolbox:
    """The functions that the page has given to `addTool`. The options are `webmcp_tools`'s."""
    return PageToolbox("js", names, confirm, external, previews, same_for_all)


class PageToolbox(Toolbox):
    def __init__(
        self,
        source: str,
        names: Iterable[str] | None,
        confirm: bool | Iterable[str] | None,
        external: bool | None,
        previews: Previews | None,
        same_for_all: bool,
    ) -> None:
        super().__init__()
        previews = {} if previews is None else previews
        if not (isinstance(previews, Mapping) and all(map(callable, previews.values()))):
            raise UsageError(f"previews maps tools' names to functions, unlike {previews!r:.80}.")
        self.same_for_all = same_for_all
        self._source = source
        self._names = None if names is None else _as_set(names)
        self._confirm = confirm if isinstance(confirm, bool | None) else _as_set(confirm)
        self._external = external
        self._previews = dict(previews)
        self._made: dict[str, Tool | None] = {}

    async def refresh(self) -> None:
        if Channel.current is None:  # the same app, run on a laptop
            return
        listed = await call_page(f"weebill.{self._source}.list")
        wanted = {
            json.dumps(each): each
            for each in listed
            if self._names is None or each["name"] in self._names
        }
        self._made = {
            key: self._made[key] if key in self._made else self._make(each)
            for key, each in wanted.items()
        }
        self.reset({made.name: made for made in self._made.values() if made}.values())

    def _make(self, described: Json) -> Tool | None:
        name, hints = described["name"], described.get("annotations") or {}

        async def function(**arguments: Any) -> Any:
            call = {"name": name, "input": arguments}
            return _unwrapped(await ask_for_tool(f"weebill.{self._source}.call", call))

        reaches_out = hints.get("openWorldHint") is not False
        try:
            return Tool(
                name=name,
                description=described.get("description") or "",
                parameters=described.get("inputSchema") or {},
                function=function,
                read_only=hints.get("readOnlyHint") is True,
                confirm=self._needs_approval(name, hints),
                external=reaches_out if self._external is None else self._external,
                preview=self._previews.get(name),
            )
        except DefinitionError as error:
            log.warning("The page's tool %r is left out: %s", name, error)
            return None

    def _needs_approval(self, name: str, hints: Json) -> bool:
        if hints.get("destructiveHint") or hints.get("consequentialHint"):
            return True
        if isinstance(self._confirm, set):
            return name in self._confirm
        if hints.get("readOnlyHint") is True:
            return False
        if self._confirm is None:
            return hints.get("destructiveHint") is not False
        return self._confirm


def _as_set(names: Iterable[str]) -> set[str]:
    return {names} if isinstance(names, str) else set(names)


def _unwrapped(result: Any) -> Any:
    """The value in a result that may have MCP's `content` form."""
    parts = result.get("content") if isinstance(result, dict) else None
    if not (isinstance(parts, list) and all(isinstance(p, dict) and "type" in p for p in parts)):
        return result
    text = "\n".join(str(part.get("text", f"[{part['type']}]")) for part in parts)
    if result.get("isError"):
        raise ToolError(text or "The page's tool failed.")
    if result.get("structuredContent") is not None:
        return result["structuredContent"]
    with contextlib.suppress(ValueError):
        if text.startswith(("{", "[")):
            return json.loads(text)
    return text
