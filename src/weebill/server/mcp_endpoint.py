"""`/mcp`: the server of `weebill.mcp`, on the SDK's streamable HTTP transport."""

from __future__ import annotations

import asyncio
import contextvars
from typing import Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.server.context import CallNext, HandlerResult
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from weebill.core.errors import QueueFull
from weebill.core.local_only import MAY_DOWNLOAD
from weebill.mcp import make_server
from weebill.server.failures import HttpFailure
from weebill.server.limits import while_present
from weebill.server.service import ServerState
from weebill.tools.policy import scoped


class MCPEndpoint:
    def __init__(self, service: ServerState, max_body: int) -> None:
        app = service.offer.main
        self._server = make_server(app, deps=service.deps) if app else None
        if self._server:
            self._server.middleware.append(self._within_limits)
        self._service, self._max_body = service, max_body
        self._manager: asyncio.Future[StreamableHTTPSessionManager] | None = None
        self._running: asyncio.Task[None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._server is None:
            raise HttpFailure(404, "MCP offers an agent or a workflow, and this server has none.")
        # A mounted application is told of no start-up, so the first request does it.
        if self._manager is None or self._running is None or self._running.done():
            self._manager = asyncio.Future()
            manager = StreamableHTTPSessionManager(
                self._server, max_request_body_size=self._max_body
            )
            running = _run(manager, self._manager)
            self._running = asyncio.create_task(running, context=contextvars.Context())
        await (await asyncio.shield(self._manager)).handle_request(scope, receive, send)

    async def aclose(self) -> None:
        if self._running and self._running.cancel():
            await asyncio.wait([self._running])

    async def _within_limits(
        self, ctx: ServerRequestContext[Any, Any], call_next: CallNext
    ) -> HandlerResult:
        if ctx.method != "tools/call" or ctx.request is None:
            return await call_next(ctx)
        scope = ctx.request.scope

        async def call() -> HandlerResult:
            MAY_DOWNLOAD.set(False)  # for this task alone
            namespace = self._service.namespace(scope["weebill.user"])
            with self._service.places.one(), scoped(namespace=namespace):
                return await call_next(ctx)

        try:
            # Older protocols go on after a disconnect, but nothing here could resume the stream.
            return await while_present(call(), scope["weebill.gone"].wait())
        except (QueueFull, ClientDisconnect) as error:
            raise MCPError(types.INTERNAL_ERROR, str(error) or "The client has left.") from None


async def _run(
    manager: StreamableHTTPSessionManager, ready: asyncio.Future[StreamableHTTPSessionManager]
) -> None:
    async with manager.run():
        ready.set_result(manager)
        await asyncio.Future()
