"""The ASGI application: its routes, and what every request passes on its way to one."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from typing import Any

from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from weebill.core.arguments import check_count
from weebill.core.local_only import MAY_DOWNLOAD
from weebill.core.runnable import Runnable
from weebill.models.registry import OneModel
from weebill.server import completions, embeddings, page
from weebill.server.access import Access, Identify
from weebill.server.answering import Answerer
from weebill.server.chats import Chats
from weebill.server.failures import HttpFailure
from weebill.server.limits import MAX_BODY, MAX_REQUESTS, Places, while_present, whole_body
from weebill.server.mcp_endpoint import MCPEndpoint
from weebill.server.responses import Responses
from weebill.server.served_models import Offer
from weebill.server.service import ServerState
from weebill.server.wire import error_response


def asgi_app(
    apps: Runnable | Sequence[Runnable] | Mapping[str, Runnable] = (),
    *,
    models: OneModel | Sequence[OneModel] | None = None,
    api_key: str | None = None,
    user: Identify | None = None,
    deps: Any = None,
    hosts: Collection[str] = (),
    origins: Collection[str] = (),
    max_body: int = MAX_BODY,
    max_requests: int = MAX_REQUESTS,
) -> ASGIApp:
    """OpenAI's API at `/v1`, MCP at `/mcp` and a chat at `/`, to run or to mount.

    Without `api_key` or `user`, it answers only on loopback.

    Args:
        apps: Agents and workflows, each listed as a model under its name or its key. MCP offers
            the first, and the chat opens with it.
        models: The models that take a client's tools. None means all that are on this device.
        user: A function from Starlette's `Request` to the id of its user, or to None to refuse
            it. The id is the `namespace` of that user's runs.
        deps: Handed to tools.
        hosts: Names besides loopback's that a request on loopback may have, as from a proxy.
        origins: Other sites whose pages may use it.
        max_body: The most bytes in a request.
        max_requests: The most runs that may go on or wait at once.
    """
    return Server(
        Offer(apps, models, installed=models is None),
        Access(api_key, user, hosts, origins),
        deps=deps,
        max_body=max_body,
        max_requests=max_requests,
    )


class Server:
    def __init__(
        self,
        offer: Offer,
        access: Access,
        *,
        deps: Any = None,
        max_body: int = MAX_BODY,
        max_requests: int = MAX_REQUESTS,
    ) -> None:
        check_count("max_body", max_body, 1)
        check_count("max_requests", max_requests, 1)
        self._access, self._max_body = access, max_body
        service = ServerState(offer, Places(max_requests), deps, shared=access.protected)
        answerer = Answerer(service)
        self._mcp = MCPEndpoint(service, max_body)
        routes = [
            *offer.routes(),
            completions.route(answerer),
            Responses(answerer).route(),
            embeddings.route(service),
            Route("/mcp", self._mcp),
            *Chats(service).routes(),
        ]
        self._router = Router(routes, lifespan=self._lifespan)
        # The page's files are the same for everybody, and it is the page that asks for the key.
        self._public = Router(page.routes(), redirect_slashes=False, default=self._private)
        self._with_cors = CORSMiddleware(
            self._answer,
            allow_origins=access.origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["mcp-session-id", "retry-after", "x-should-retry"],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._router(scope, receive, send)
            return
        scope.setdefault("app", self)  # so that a router raises its 404, and does not write it
        try:
            self._access.check_source(Request(scope))
        except HttpFailure as failure:
            await error_response(failure)(scope, receive, send)
        else:
            await self._with_cors(scope, receive, send)

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        begun = False

        async def sending(message: Message) -> None:
            nonlocal begun
            begun = True
            await send(message)

        forbidden = MAY_DOWNLOAD.set(False)
        try:
            await self._public(scope, receive, sending)
        except ClientDisconnect:
            pass
        except Exception as error:
            if begun:
                raise
            await error_response(_failure(error, scope))(scope, receive, send)
        finally:
            MAY_DOWNLOAD.reset(forbidden)

    async def _private(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, gone, ended = Request(scope, receive), asyncio.Event(), False
        user = await self._access.admit(request)
        unread = [{"type": "http.request", "body": await whole_body(request, self._max_body)}]

        async def receiving() -> Message:
            if unread:
                return unread.pop()
            await gone.wait()
            return {"type": "http.disconnect"}

        async def sending(message: Message) -> None:
            nonlocal ended
            ended = message["type"] == "http.response.body" and not message.get("more_body")
            await send(message)

        async def leaving() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            if ended:  # a server says the same once it has sent the whole response
                await asyncio.Future()
            gone.set()

        scope = {**scope, "weebill.user": user, "weebill.gone": gone}
        await while_present(self._router(scope, receiving, sending), leaving())

    @contextlib.asynccontextmanager
    async def _lifespan(self, _: object) -> AsyncIterator[None]:
        async with contextlib.aclosing(self._mcp):
            yield


def _failure(error: Exception, scope: Scope) -> HttpFailure:
    if not isinstance(error, HTTPException):
        return HttpFailure.of(error)
    hint = " OpenAI's API is under /v1." if error.status_code == 404 else ""
    return HttpFailure(
        error.status_code, f"{error.detail}: {scope['method']} {scope['path']:.200}.{hint}"
    )
