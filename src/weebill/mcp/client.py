"""An MCP server's tools, as a toolbox."""

from __future__ import annotations

import difflib
import json
import logging
import os
import re
import threading
import weakref
from collections.abc import Callable, Collection, Mapping
from typing import Any, Self, Unpack

from mcp import MCPError, types

from weebill.core import bridge
from weebill.core.errors import DefinitionError, ToolError, UsageError
from weebill.core.jsonable import as_text
from weebill.mcp.connection import Connection, MCPConnectionError
from weebill.mcp.endpoints import Endpoint, ServerSpec
from weebill.tools.context import ToolContext
from weebill.tools.definition import Hints, Tool
from weebill.tools.result_messages import Unanswered
from weebill.tools.results import ToolOutput
from weebill.tools.toolbox import Toolbox

log = logging.getLogger("weebill.mcp")


class MCPTools(Toolbox):
    """Give it as `tools=`. It connects when first needed, and again if the server has gone.

    One connection serves every thread and event loop. `with` or `async with` connects at once
    and closes at the end; otherwise the server is stopped when the program ends.

    Args:
        server: A command (a line, or a list of words), the address of a streamable HTTP server,
            or a server object of the SDK.
        prefix: Goes before each tool's name.
        include: The server's names of the tools to take, or a function of such a name.
        env: Variables for the command. Of ours it inherits only a few, such as `PATH`.
        headers: For every request to an address.
        connect_timeout: Seconds that the server may take to start, or to list its tools.
        hints: Those of `tool`, for every tool. They overrule the server's annotations.
    """

    def __init__(
        self,
        server: ServerSpec,
        *,
        prefix: str = "",
        include: Collection[str] | Callable[[str], bool] | None = None,
        env: Mapping[str, str] | None = None,
        cwd: str | os.PathLike[str] | None = None,
        headers: Mapping[str, str] | None = None,
        connect_timeout: float = 60,
        **hints: Unpack[Hints],
    ) -> None:
        super().__init__()
        if wrong := hints.keys() - (Hints.__annotations__.keys() - {"name", "description"}):
            raise UsageError(f"MCPTools has no option {min(wrong)!r}.")
        if not re.fullmatch(r"[\w.:/-]{0,64}", prefix):
            raise UsageError(f"A prefix holds letters, digits and _ . -, unlike {prefix!r}.")
        if not (include is None or callable(include) or isinstance(include, Collection)):
            raise UsageError(f"include= takes names, or a function of a name, not {include!r:.80}.")
        if not (isinstance(connect_timeout, int | float) and connect_timeout > 0):
            raise UsageError(f"connect_timeout must be above 0, not {connect_timeout!r}.")
        Tool(name="any", function=dict, parameters={}).replace(**hints)  # fails now, not later
        self._endpoint = Endpoint.of(server, env, cwd, headers)
        self._prefix = prefix
        self._include = [include] if isinstance(include, str) else include
        self._timeout = connect_timeout
        self._hints = hints
        self._lock = threading.Lock()
        self._connection: Connection | None = None
        self._listed: list[types.Tool] | None = None
        self._listings = 0
        self.external = self._endpoint.remote or hints.get("external", False)

    async def refresh(self) -> None:
        """Connect, and list the tools if they may have changed. Raises `MCPConnectionError`."""
        connection = self._connect()
        if not (connection.stale or self._listings or self._listed is None):
            return
        with self._lock:
            self._listings += 1  # a run that comes meanwhile must not take the old list as new
        try:
            listed = await connection.list_tools()
            if listed != self._listed:
                self.reset(self._tools_for(listed))
                self._listed = listed
        finally:
            with self._lock:
                self._listings -= 1

    def close(self) -> None:
        """Stop the server, or disconnect from it. Using a tool afterwards connects again."""
        if self._connection:
            self._connection.close()

    async def __aenter__(self) -> Self:
        try:
            await self.refresh()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await bridge.call_blocking(self.close, own_thread=True)

    def __enter__(self) -> Self:
        return bridge.block(self.__aenter__)

    def __exit__(self, *_: object) -> None:
        self.close()

    def _connect(self) -> Connection:
        with self._lock:
            if self._connection is None or self._connection.closed:
                if self._connection:
                    self._cleanup.detach()
                self._connection = Connection(self._endpoint, self._timeout)
                self._cleanup: Any = weakref.finalize(self, self._connection.close)
            return self._connection

    def _tools_for(self, listed: list[types.Tool]) -> list[Tool]:
        include, names = self._include, [each.name for each in listed]
        if isinstance(include, Collection):
            if self._listed is None and (missing := sorted(set(include) - set(names))):
                near = ", ".join(difflib.get_close_matches(missing[0], names, 12, cutoff=0))
                raise UsageError(
                    f"{self._endpoint.label} has no tool {missing[0]!r}. It has: {near}."
                )
            include = include.__contains__
        tools: dict[str, Tool] = {}
        for each in listed:
            try:
                if include is None or include(each.name):
                    made = self._tool_for(each)
                    tools.setdefault(made.name, made)
            except DefinitionError as error:  # one odd tool does not cost the others
                log.warning("Leaving out a tool of %s. %s", self._endpoint.label, error)
        return list(tools.values())

    def _tool_for(self, listed: types.Tool) -> Tool:
        async def call(_weebill_context: ToolContext | None = None, **arguments: Any) -> ToolOutput:
            return await self._call(listed, arguments, _weebill_context)

        stated = listed.annotations or types.ToolAnnotations()
        # A missing hint has the specification's default: it writes, destroys and reaches out.
        reads = bool(stated.read_only_hint)
        # idempotentHint does not become `repeatable`, which would let a small model loop.
        hints: dict[str, Any] = {
            "read_only": reads,
            "parallel_safe": reads,
            "confirm": not reads and stated.destructive_hint is not False,
            "external": stated.open_world_hint is not False or self.external,
            **self._hints,
        }
        return Tool(
            function=call,
            name=self._prefix + re.sub(r"[^\w.:/-]", "_", listed.name),
            description=(listed.description or listed.title or "").strip(),
            parameters=listed.input_schema,
            **hints,
        )

    async def _call(
        self, listed: types.Tool, arguments: dict[str, Any], context: ToolContext | None
    ) -> ToolOutput:
        async def report(progress: float, total: float | None, message: str | None) -> None:
            if context:
                context.progress(message or "", done=progress, total=total)

        connection = self._connect()
        reads = listed.annotations and listed.annotations.read_only_hint
        try:
            result = await connection.use(
                lambda client: client.call_tool(listed.name, arguments, progress_callback=report)
            )
        except MCPConnectionError as error:
            unknown = "" if reads else "Outcome unknown; do not retry it. "
            raise Unanswered(f"{unknown}{error}") from None
        except MCPError as error:
            raise ToolError(str(error)) from None
        finally:
            # Word of a change that this call made may arrive after its result.
            connection.stale |= not reads
        return _output(result)

    def __repr__(self) -> str:
        return f"<MCPTools {self._endpoint.label} {[each.name for each in self]}>"


def _output(result: types.CallToolResult) -> ToolOutput:
    data = result.structured_content
    if isinstance(data, dict) and list(data) == ["result"]:  # how SDKs wrap what is no object
        data = data["result"]
    text = _with_data([_text(block) for block in result.content], data)
    if result.is_error:
        raise ToolError(text or "The tool failed, and did not say why.")
    return ToolOutput(text or "Done.", data)


def _with_data(blocks: list[str], data: Any) -> str:
    """Both in one JSON value, unless the text only repeats the data, as SDKs have it do."""
    text = "\n".join(blocks)
    if data is None or data == text:
        return text
    parts = [_as_data(block) for block in blocks]
    fields = data.values() if isinstance(data, dict) else ()
    repeats = data in (parts, blocks) or parts == [data] or text in fields
    return as_text(data if repeats or not text else {"text": text, "data": data})


def _as_data(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent():
            return block.text
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            return resource.text
        case types.EmbeddedResource():
            return f"[a file that is not text: {block.resource.uri}]"
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
    return f"[{block.mime_type}, which cannot be shown as text]"
