"""`/v1/responses`."""

from __future__ import annotations

import contextlib
import itertools
import os
import time
from collections.abc import AsyncGenerator, Callable, Iterator
from typing import Any, Literal

from cachetools import TTLCache
from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from weebill.core.events import Text
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import Call, Message
from weebill.core.result import Usage
from weebill.server import client_request, wire
from weebill.server.answering import Answerer, ClientReply, ReplyPiece
from weebill.server.failures import HttpFailure, bad_request

_MOST_KEPT_BYTES = 64 * 1024 * 1024
_KEPT_SECONDS = 3600
_MESSAGE_BYTES = 200

_History = tuple[Message, ...]


class _Reasoning(BaseModel):
    effort: client_request.Effort | None = None


class _Text(BaseModel):
    format: Json | None = None


class _Body(client_request.CommonFields):
    input: str | client_request.Messages
    instructions: str | None = None
    previous_response_id: str | None = None
    store: bool = True
    max_output_tokens: int | None = Field(None, gt=0)
    text: _Text = _Text()
    reasoning: _Reasoning = _Reasoning()
    metadata: Json = Field(default_factory=dict)
    # To ignore these would be to answer another question.
    background: Literal[False] = False
    conversation: Any = None
    prompt: Any = None


class Responses:
    """Keeps recent conversations in memory, under ids that cannot be guessed."""

    def __init__(self, answerer: Answerer) -> None:
        self._answerer = answerer
        self._kept: TTLCache[tuple[str | None, str], _History]
        self._kept = TTLCache(_MOST_KEPT_BYTES, _KEPT_SECONDS, getsizeof=_size)

    def route(self) -> Route:
        return Route("/v1/responses", self._respond, methods=["POST"])

    async def _respond(self, request: Request) -> Response:
        body, user = await wire.read(request, _Body), request.scope["weebill.user"]
        history = self._history(body, user)
        ask = body.ask(
            [Message("system", body.instructions), *history] if body.instructions else history,
            client_request.output_of(body.text.format or {}, "text.format"),
            user,
            max_tokens=body.max_output_tokens,
            thinking=client_request.thinking(body.reasoning.effort),
        )
        response = _Response(body)

        def keep(reply: ClientReply) -> None:
            whole = (*history, reply.message)
            if body.store and _size(whole) <= _MOST_KEPT_BYTES:
                self._kept[user, response.id] = whole

        if body.stream:
            return wire.Stream(response.events(self._answerer.pieces(ask), keep))
        reply, _ = await self._answerer.reply(ask)
        keep(reply)
        return wire.json_response(response.finished(reply))

    def _history(self, body: _Body, user: str | None) -> list[Message]:
        for param in ("conversation", "prompt"):
            if getattr(body, param):
                raise bad_request(f"{param} is not supported. Use input.", param)
        id = body.previous_response_id
        if (earlier := self._kept.get((user, id)) if id else ()) is None:
            message = f"The response {id!r:.80} is not kept here. Send the whole conversation."
            code = "previous_response_not_found"
            raise HttpFailure(400, message, code=code, param="previous_response_id")
        given = body.input
        items = [{"role": "user", "content": given}] if isinstance(given, str) else given
        return client_request.conversation(items, "input", earlier)


def _size(history: _History) -> int:
    return sum(
        _MESSAGE_BYTES
        + len(each.content)
        + sum(len(media.data) for media in each.media)
        + sum(len(as_json(call.arguments)) for call in each.calls)
        for each in history
    )


class _Response:
    """One response, whole or as the events that build it up."""

    def __init__(self, body: _Body) -> None:
        self.id = f"resp_{os.urandom(16).hex()}"
        self._message_id = f"msg_{os.urandom(12).hex()}"
        self._in_message = {"item_id": self._message_id, "output_index": 0, "content_index": 0}
        self._numbers = itertools.count()
        echoed = "model instructions tools tool_choice parallel_tool_calls temperature top_p"
        more = "max_output_tokens previous_response_id metadata"
        self._begun: Json = {
            "id": self.id,
            "object": "response",
            "created_at": int(time.time()),
            "status": "in_progress",
            "output": [],
            "error": None,
            "incomplete_details": None,
            "usage": None,
            **{name: getattr(body, name) for name in f"{echoed} {more}".split()},
        }

    def finished(self, reply: ClientReply) -> Json:
        said = [self._message(reply)] if _speaks(reply) else []
        return self._begun | {
            "status": "incomplete" if reply.cut_off else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if reply.cut_off else None,
            "output": [*said, *map(_call_item, reply.message.calls)],
            "usage": _usage(reply.usage),
        }

    async def events(
        self, pieces: AsyncGenerator[ReplyPiece, None], keep: Callable[[ClientReply], None]
    ) -> AsyncGenerator[str, None]:
        begun = speaking = False
        try:
            async with contextlib.aclosing(pieces):
                async for piece in pieces:
                    if not begun:
                        begun = True
                        yield self._event("created", response=self._begun)
                        yield self._event("in_progress", response=self._begun)
                    if isinstance(piece, Text):
                        yield "" if speaking else "".join(self._opening(refused=False))
                        speaking = True
                        delta = {"delta": piece.text, "logprobs": [], **self._in_message}
                        yield self._event("output_text.delta", **delta)
                    elif isinstance(piece, ClientReply):
                        keep(piece)
                        yield "".join(self._ending(piece, speaking))
        except HttpFailure as failure:
            if not begun:
                raise
            error = {"code": "server_error", "message": str(failure)}
            yield self._event("failed", response=self._begun | {"status": "failed", "error": error})

    def _opening(self, *, refused: bool) -> Iterator[str]:
        item = self._item("in_progress", [])
        yield self._event("output_item.added", output_index=0, item=item)
        yield self._event("content_part.added", part=_part("", refused), **self._in_message)

    def _ending(self, reply: ClientReply, speaking: bool) -> Iterator[str]:
        text, place = reply.message.content, self._in_message
        if _speaks(reply):
            yield from () if speaking else self._opening(refused=reply.refused)
            if reply.refused:
                yield self._event("refusal.delta", delta=text, **place)
                yield self._event("refusal.done", refusal=text, **place)
            else:
                yield self._event("output_text.done", text=text, logprobs=[], **place)
            yield self._event("content_part.done", part=_part(text, reply.refused), **place)
            yield self._event("output_item.done", output_index=0, item=self._message(reply))
        for at, item in enumerate(map(_call_item, reply.message.calls), int(_speaks(reply))):
            empty = item | {"arguments": "", "status": "in_progress"}
            place, arguments = {"item_id": item["id"], "output_index": at}, item["arguments"]
            yield self._event("output_item.added", output_index=at, item=empty)
            yield self._event("function_call_arguments.delta", delta=arguments, **place)
            done = {"name": item["name"], "arguments": arguments}
            yield self._event("function_call_arguments.done", **done, **place)
            yield self._event("output_item.done", output_index=at, item=item)
        response = self.finished(reply)
        yield self._event(response["status"], response=response)

    def _message(self, reply: ClientReply) -> Json:
        status = "incomplete" if reply.cut_off else "completed"
        return self._item(status, [_part(reply.message.content, reply.refused)])

    def _item(self, status: str, content: list[Json]) -> Json:
        item = {"type": "message", "id": self._message_id, "role": "assistant"}
        return {**item, "status": status, "content": content}

    def _event(self, kind: str, /, **fields: Any) -> str:
        data = {"type": f"response.{kind}", "sequence_number": next(self._numbers), **fields}
        return f"event: response.{kind}\ndata: {wire.dumps(data)}\n\n"


def _speaks(reply: ClientReply) -> bool:
    return bool(reply.message.content) or not reply.message.calls


def _part(text: str, refused: bool) -> Json:
    if refused:
        return {"type": "refusal", "refusal": text}
    return {"type": "output_text", "text": text, "annotations": []}


def _call_item(call: Call) -> Json:
    return {
        "type": "function_call",
        "id": f"fc_{call.id}",
        "call_id": call.id,
        "name": call.name,
        "arguments": as_json(call.arguments),
        "status": "completed",
    }


def _usage(usage: Usage) -> Json:
    return {
        "input_tokens": usage.prompt_tokens,
        "input_tokens_details": {"cached_tokens": usage.cached_tokens, "cache_write_tokens": 0},
        "output_tokens": usage.output_tokens,
        "output_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
        "total_tokens": usage.prompt_tokens + usage.output_tokens,
    }
