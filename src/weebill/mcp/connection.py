"""One connection to an MCP server, on a thread of its own, so that any loop can use it."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import anyio
from mcp import Client, types
from mcp.client.subscriptions import ListenNotSupportedError
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from pydantic import ValidationError

from weebill.core.errors import WeebillError
from weebill.mcp.endpoints import Endpoint

T = TypeVar("T")

log = logging.getLogger("weebill.mcp")

MAX_TOOLS = 10_000
_SHUTDOWN_SECONDS = 10


class MCPConnectionError(WeebillError):
    """An MCP server could not be started or reached, or went away."""


class Connection:
    """It starts at once. Once `closed`, it stays so."""

    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self.stale = True
        """Whether the server's tools may have changed since they were listed."""
        self._endpoint = endpoint
        self._timeout = timeout
        self._said = endpoint.last_words()
        self._pid = os.getpid()
        self._closing = False
        self._deaf = False
        self._client: Future[Client] = _uncancellable()
        self._ended: Future[str] = _uncancellable()
        self._loop = asyncio.new_event_loop()
        self._scope: anyio.CancelScope | None = None
        self._thread = threading.Thread(target=self._serve, name="weebill-mcp", daemon=True)
        self._thread.start()

    @property
    def closed(self) -> bool:
        # A fork inherits this object, but not its thread.
        return self._closing or self._ended.done() or self._pid != os.getpid()

    async def use(self, work: Callable[[Client], Awaitable[T]]) -> T:
        """Do something with the SDK's client. Cancelling this tells the server."""
        client = await asyncio.wrap_future(self._client)

        async def job() -> T:
            return await work(client)

        try:
            if not self.closed:
                return await asyncio.wrap_future(
                    asyncio.run_coroutine_threadsafe(job(), self._loop)
                )
        except (ConnectionClosedError, SessionNotFoundError):
            self.stop()
        except asyncio.CancelledError:
            task = asyncio.current_task()
            if task and task.cancelling():  # otherwise it was the connection's loop that ended
                raise
        raise self._error("went away", await asyncio.wrap_future(self._ended))

    async def list_tools(self) -> list[types.Tool]:
        try:
            return await self.use(self._all_pages)
        except MCPConnectionError:
            raise
        except Exception as error:
            self.stale = True
            raise self._error("did not list its tools", _cause(error)) from None

    def stop(self) -> None:
        """Begin to close. It does not wait."""
        self._closing = True
        with contextlib.suppress(RuntimeError):  # the loop has ended already
            if self._pid == os.getpid():
                self._loop.call_soon_threadsafe(self._cancel)

    def close(self) -> None:
        """Return once the server's process has gone."""
        self.stop()
        if self._pid == os.getpid() and threading.current_thread() is not self._thread:
            self._thread.join(_SHUTDOWN_SECONDS)

    def _cancel(self) -> None:
        if self._scope:
            self._scope.cancel()

    def _serve(self) -> None:
        cause = ""
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._hold())
        except Exception as error:
            cause = _cause(error)
        finally:
            self._ended.set_result(cause)
            if not self._client.done():
                how = "could not be reached" if isinstance(self._endpoint.target, str) else None
                self._client.set_exception(self._error(how or "did not start", cause))

    async def _hold(self) -> None:
        async with self._endpoint.opened(self._said) as transport:
            with anyio.move_on_after(0 if self._closing else self._timeout) as self._scope:
                mending = [self._mend_listing]
                async with Client(
                    transport, message_handler=self._hear, cache=None, middleware=mending
                ) as client:
                    self._scope.deadline = float("inf")
                    self._client.set_result(client)
                    await self._watch(client)
                    await anyio.sleep_forever()
        if not self._closing:
            raise TimeoutError(f"no answer within {self._timeout:g} s")

    async def _mend_listing(self, message: Any, call_next: Any) -> Any:
        """The SDK refuses a whole list for one tool whose schema does not say it is an object."""
        result = await call_next(message)
        if message.method != "tools/list" or not isinstance(result.get("tools"), list):
            return result
        usable = []
        for tool in result["tools"]:
            if mended := _mended(tool):
                usable.append(mended)
            else:
                log.warning("Leaving out a tool of %s: %.200r", self._endpoint.label, tool)
        return {**result, "tools": usable}

    async def _hear(self, message: Any) -> None:
        self.stale |= isinstance(message, types.ToolListChangedNotification)
        if isinstance(message, ValidationError):  # it printed a line that is no message
            self._said.add(str(message.errors()[0]["input"]))

    async def _watch(self, client: Client) -> None:
        """Newer servers report changes only to a client that subscribes."""
        tools = client.server_capabilities.tools
        if not (tools and tools.list_changed):
            return
        try:
            async with client.listen(tools_list_changed=True) as changes:
                self.stale = True
                async for _ in changes:
                    self.stale = True
        except ListenNotSupportedError:
            return
        except Exception as error:
            log.debug("%s no longer reports changes: %s", self._endpoint.label, _cause(error))
        self.stale = self._deaf = True

    async def _all_pages(self, client: Client) -> list[types.Tool]:
        self.stale = self._deaf
        tools: list[types.Tool] = []
        cursors: list[str | None] = [None]
        async with asyncio.timeout(self._timeout):
            while client.server_capabilities.tools:
                page = await client.list_tools(cursor=cursors[-1])
                tools += page.tools
                if len(tools) > MAX_TOOLS:
                    raise ValueError(f"it has more than {MAX_TOOLS:,}")
                if not page.next_cursor or page.next_cursor in cursors:
                    break
                cursors.append(page.next_cursor)
        return tools

    def _error(self, what: str, cause: str) -> MCPConnectionError:
        because = f" ({self._said.redacted(cause)})" if cause else ""
        said = f" It said:\n{self._said}" if str(self._said) else ""
        return MCPConnectionError(f"The MCP server {self._endpoint.label} {what}{because}.{said}")


def _mended(tool: Any) -> dict[str, Any] | None:
    if not (isinstance(tool, dict) and isinstance(tool.get("name"), str)):
        return None
    takes, gives = tool.get("inputSchema") or {}, tool.get("outputSchema")
    if not isinstance(takes, dict) or takes.get("type", "object") != "object":
        return None
    mended = {**tool, "inputSchema": {**takes, "type": "object"}}
    if not (isinstance(gives, dict) and gives.get("type") == "object"):
        mended.pop("outputSchema", None)
    return mended


def _uncancellable() -> Future[Any]:
    """Many wait on it, and one of them giving up must not cancel it for the rest."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()
    return future


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error).rstrip(".") or type(error).__name__
