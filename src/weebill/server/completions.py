"""`/v1/chat/completions`."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import AsyncGenerator
from typing import Any, Literal

from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from weebill.core.events import Text, Thinking
from weebill.core.jsonable import Json, as_json
from weebill.core.result import Usage
from weebill.server import client_request, wire
from weebill.server.answering import Answerer, ClientReply, ReplyPiece
from weebill.server.failures import HttpFailure, bad_request


class _Body(client_request.CommonFields):
    messages: client_request.Messages
    response_format: Json = Field(default_factory=dict)
    stream_options: Json = Field(default_factory=dict)
    max_tokens: int | None = Field(None, gt=0)
    max_completion_tokens: int | None = Field(None, gt=0)
    stop: str | list[str] | None = None
    seed: int | None = None
    presence_penalty: float | None = Field(None, ge=-2, le=2)
    top_k: int | None = None
    min_p: float | None = Field(None, ge=0, le=1)
    reasoning_effort: client_request.Effort | None = None
    # To ignore these would be to answer another question.
    n: Literal[1] = 1
    logprobs: Literal[False] = False
    functions: Any = None

    def read(self, user: str | None) -> client_request.ClientRequest:
        if self.functions:
            raise bad_request("Send functions as tools.", "functions")
        stops = [self.stop] if isinstance(self.stop, str) else self.stop or []
        return self.ask(
            client_request.conversation(self.messages, "messages"),
            client_request.output_of(self.response_format, "response_format"),
            user,
            max_tokens=self.max_completion_tokens or self.max_tokens,
            stop=list(filter(None, stops)) or None,
            seed=self.seed,
            presence_penalty=self.presence_penalty,
            top_k=max(self.top_k or 0, 0) or None,  # 0 and -1 switch it off
            min_p=self.min_p,
            thinking=client_request.thinking(self.reasoning_effort),
        )


def route(answerer: Answerer) -> Route:
    async def complete(request: Request) -> Response:
        body = await wire.read(request, _Body)
        ask = body.read(request.scope["weebill.user"])
        head = {
            "id": f"chatcmpl-{os.urandom(12).hex()}",
            "object": "chat.completion.chunk" if body.stream else "chat.completion",
            "created": int(time.time()),
            "model": body.model,
        }
        if body.stream:
            with_usage = bool(body.stream_options.get("include_usage"))
            return wire.Stream(_chunks(answerer.pieces(ask), head, with_usage))
        reply, reasoning = await answerer.reply(ask)
        choice = _choice(_finish_reason(reply), message=_message(reply, reasoning))
        return wire.json_response(head | {"choices": [choice], "usage": _usage(reply.usage)})

    return Route("/v1/chat/completions", complete, methods=["POST"])


async def _chunks(
    pieces: AsyncGenerator[ReplyPiece, None], head: Json, with_usage: bool
) -> AsyncGenerator[str, None]:
    begun = False

    def chunk(finish_reason: str | None = None, **delta: Any) -> str:
        return _event(head | {"choices": [_choice(finish_reason, delta=delta)]})

    try:
        async with contextlib.aclosing(pieces):
            async for piece in pieces:
                if not begun:
                    begun = True
                    yield chunk(role="assistant")
                if isinstance(piece, Text):
                    yield chunk(content=piece.text)
                elif isinstance(piece, Thinking):
                    yield chunk(reasoning_content=piece.text)
                else:
                    for delta in _last_deltas(piece):
                        yield chunk(**delta)
                    yield chunk(_finish_reason(piece))
                    if with_usage:
                        yield _event(head | {"choices": [], "usage": _usage(piece.usage)})
    except HttpFailure as failure:
        if not begun:
            raise
        yield _event({"error": failure.to_dict()})
    yield "data: [DONE]\n\n"


def _last_deltas(reply: ClientReply) -> list[Json]:
    if reply.refused:
        return [{"refusal": reply.message.content}]
    return [{"tool_calls": [call | {"index": at}]} for at, call in enumerate(_calls(reply))]


def _event(data: Json) -> str:
    return f"data: {wire.dumps(data)}\n\n"


def _choice(finish_reason: str | None, **said: Json) -> Json:
    return {"index": 0, **said, "logprobs": None, "finish_reason": finish_reason}


def _message(reply: ClientReply, reasoning: str) -> Json:
    text = reply.message.content
    message: Json = {"role": "assistant", "content": text, "refusal": None}
    if reply.refused:
        message |= {"content": None, "refusal": text}
    if calls := _calls(reply):
        message |= {"content": text or None, "tool_calls": calls}
    return message | ({"reasoning_content": reasoning} if reasoning else {})


def _calls(reply: ClientReply) -> list[Json]:
    return [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": as_json(call.arguments)},
        }
        for call in reply.message.calls
    ]


def _finish_reason(reply: ClientReply) -> str:
    return "tool_calls" if reply.message.calls else "length" if reply.cut_off else "stop"


def _usage(usage: Usage) -> Json:
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.prompt_tokens + usage.output_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
        "completion_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
    }
