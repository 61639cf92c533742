"""What the chat page asks of the server. static/link.js is the other side.

Conversations stay here, in memory. A page that held its own could write itself an approval.
"""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import hashlib
import os
from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass, field

from cachetools import TTLCache
from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from weebill.agent import Agent
from weebill.browser.chat_history import UNSHOWN, Shown, kept_of
from weebill.browser.conversations import ForTheVisit
from weebill.browser.turns import Attempt, ChatTurn, approval_of
from weebill.core.errors import UsageError, WeebillError
from weebill.core.events import ModelCall
from weebill.core.jsonable import Json, jsonable
from weebill.core.messages import Approval
from weebill.core.result import Event
from weebill.core.runnable import Runnable
from weebill.models.catalogue import CATALOGUE, DEFAULT, DEFAULT_CLASS
from weebill.models.contract import Model
from weebill.server import wire
from weebill.server.failures import HttpFailure, bad_request
from weebill.server.service import ServerState
from weebill.tools.approval import ApprovalRequest, PauseOrAsk
from weebill.tools.policy import scoped

_MOST_CHATS = 1000
_IDLE_SECONDS = 24 * 3600
_LONGEST_MESSAGE = 1_000_000
_PLACE = "on the server"

Send = Callable[[Json], None]


class _Visit(BaseModel):
    visitor: str = Field(min_length=32, max_length=128)
    """A secret that the visitor's browser made up."""
    agent: str | None = None
    since: str | None = None


class _Run(_Visit):
    input: str = Field(max_length=_LONGEST_MESSAGE)
    turn: ChatTurn


class _Answer(BaseModel):
    question: str
    approval: Json | bool = False


@dataclass(eq=False)
class _Chat:
    runnable: Runnable
    shown: Shown
    namespace: str
    busy: asyncio.Lock = field(default_factory=asyncio.Lock)


class _Attempt(Attempt):
    """Where a prompt goes is the choice of whoever runs the server, and no tab is to be told."""

    problem: Json | None = None

    async def _publish(self) -> None:
        await self.shown.save(self._turn)

    async def _consent(self, model: str) -> bool:
        return True

    def _problem(self, error: Exception) -> Json:
        self.problem = _problem(error)
        return self.problem


class Chats:
    def __init__(self, service: ServerState) -> None:
        self._service, self._offer = service, service.offer
        self._chats: TTLCache[tuple[str, str], _Chat] = TTLCache(_MOST_CHATS, _IDLE_SECONDS)
        self._questions: dict[str, tuple[ApprovalRequest, asyncio.Future[Approval]]] = {}

    def routes(self) -> list[Route]:
        actions = (self.picker, self.turns, self.until_free, self.reset, self.run, self.answer)
        return [Route(f"/chat/{each.__name__}", each, methods=["POST"]) for each in actions]

    async def picker(self, request: Request) -> Response:
        visit, names = await wire.read(request, _Visit), self._offer.chat_names()
        chosen = visit.agent if visit.agent in names else self._first()
        entry = {"status": "available", "place": _PLACE, "remote": False, "bytes": None}
        models = [
            {
                **entry,
                "id": name,
                "label": name,
                "brief": self._brief(name),
                "selected": name == chosen,
            }
            for name in names
        ]
        state = {**entry, "label": chosen, "reason": "", "served": True, "models": models}
        lacking = {"status": "unavailable", "reason": "Run `weebill pull` on the server."}
        return wire.json_response(state if names else state | lacking)

    async def turns(self, request: Request) -> Response:
        visit, turns, whole = await wire.read(request, _Visit), [], True
        if chat := self._chats.get(self._key(request, visit)):
            found, whole = await chat.shown.turns(visit.since)
            running = chat.busy.locked()
            turns = [turn.to_dict(running=running and turn is found[-1]) for turn in found]
        return wire.json_response(jsonable({"turns": turns, "whole": whole}))

    async def until_free(self, request: Request) -> Response:
        if chat := self._chats.get(self._key(request, await wire.read(request, _Visit))):
            async with chat.busy:
                pass
        return wire.json_response(None)

    async def reset(self, request: Request) -> Response:
        chat = self._chats.pop(self._key(request, await wire.read(request, _Visit)), None)
        if chat and chat.shown.session:
            chat.shown.session.close()
        return wire.json_response(None)

    async def run(self, request: Request) -> Response:
        body = await wire.read(request, _Run)
        key = self._key(request, body)
        chat = self._chats[key] = self._chats.get(key) or self._new_chat(*key)
        return wire.Stream(self._lines(chat, body), "application/x-ndjson")

    async def answer(self, request: Request) -> Response:
        body = await wire.read(request, _Answer)
        if body.question not in self._questions:
            raise HttpFailure(404, "That question is no longer open, and nothing was run for it.")
        asked, answered = self._questions[body.question]
        try:
            approval = approval_of(body.approval, asked)
        except (UsageError, TypeError) as error:
            raise bad_request(str(error), "approval") from None
        if not answered.done():
            answered.set_result(approval)
        return wire.json_response(None)

    async def _lines(self, chat: _Chat, body: _Run) -> AsyncGenerator[str, None]:
        """The turn's events and its questions, which come while it waits, in one stream."""
        lines: asyncio.Queue[Json | None] = asyncio.Queue()
        with self._service.places.one():
            turn = asyncio.ensure_future(self._take(chat, body, lines.put_nowait))
            turn.add_done_callback(lambda _: lines.put_nowait(None))
            try:
                while line := await lines.get():
                    yield wire.dumps(jsonable(line)) + "\n"
            finally:
                if turn.cancel():
                    await asyncio.wait([turn])

    async def _take(self, chat: _Chat, body: _Run, send: Send) -> None:
        async def ask(request: ApprovalRequest) -> Approval:
            return await self._ask(request, send)

        session, attempt = chat.shown.session, _Attempt(chat.shown, {"persist": True}, body.turn, 0)
        # A paused turn outlasts its page. One that cannot pause waits for its answer in the stream.
        person = PauseOrAsk(session.id if session else None, ask)
        try:
            async with chat.busy, contextlib.AsyncExitStack() as stack:
                runnable = chat.runnable
                input = await stack.enter_async_context(attempt.recorded(body.input))
                if session is None:
                    runnable, input = stack.enter_context(attempt.hosting(runnable, input))
                stack.enter_context(scoped(person=person, namespace=chat.namespace))
                events = runnable.stream(input, deps=self._service.deps)
                async for event in await stack.enter_async_context(contextlib.aclosing(events)):
                    await self._show(event, attempt, send)
        except Exception as error:
            send({"error": attempt.problem or _problem(error)})

    async def _show(self, event: Event, attempt: Attempt, send: Send) -> None:
        if isinstance(event, ModelCall):
            event = dataclasses.replace(event, usage=self._service.told(event.usage))
        await attempt.add(event)
        if event.type not in UNSHOWN:
            send({"event": kept_of(event)})

    async def _ask(self, request: ApprovalRequest, send: Send) -> Approval:
        id, answered = os.urandom(16).hex(), asyncio.Future[Approval]()
        self._questions[id] = request, answered
        send({"question": id, "request": request})
        try:
            return await answered
        finally:
            del self._questions[id]
            send({"closed": id})

    def _key(self, request: Request, visit: _Visit) -> tuple[str, str]:
        """Whose chat it is, and with what."""
        secret = visit.visitor.encode(errors="replace")
        user = request.scope["weebill.user"] or f"visitor-{hashlib.sha256(secret).hexdigest()[:32]}"
        return user, visit.agent or self._first()

    def _new_chat(self, user: str, name: str) -> _Chat:
        found = self._offer.find(name)
        app = Agent(model=found) if isinstance(found, Model) else found
        session = app.session(namespace=user) if isinstance(app, Agent) else None
        return _Chat(session or app, Shown(ForTheVisit(), session), user)

    def _first(self) -> str:
        """What was named to the server, else the best default that is on disk."""
        names = self._offer.chat_names()
        best = [entry.name for entry in (DEFAULT, *DEFAULT_CLASS)]
        wanted = [*self._offer.apps, *self._offer.models, *best, *CATALOGUE, *names]
        return next((name for name in wanted if name in names), "")

    def _brief(self, name: str) -> str:
        app = self._offer.apps.get(name)
        return app.description if app else "A plain model, without tools."


def _problem(error: Exception) -> Json:
    told = error if isinstance(error, WeebillError) else HttpFailure.of(error)
    return {"name": type(error).__name__, "message": str(told)}
