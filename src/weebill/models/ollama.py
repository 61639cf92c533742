"""Ollama's own chat API, for the sampling options that its OpenAI-compatible one ignores."""

from __future__ import annotations

import contextlib
import json
from collections.abc import AsyncGenerator

from weebill.core.jsonable import Json
from weebill.models.transport import Transport

_ONLY_HERE = ("top_k", "min_p")
_OPTIONS = (
    *_ONLY_HERE,
    *("temperature", "top_p", "presence_penalty", "frequency_penalty", "seed", "stop"),
)


def needs_own_api(body: Json) -> bool:
    return body.get("temperature") != 0 and any(option in body for option in _ONLY_HERE)


async def chunks(transport: Transport, body: Json) -> AsyncGenerator[Json, None]:
    """Takes the body of a chat completion, and gives its chunks."""
    async with contextlib.aclosing(transport.stream("/api/chat", _request(body))) as lines:
        async for line in lines:
            yield line if "error" in line else _chunk(line)


def _request(body: Json) -> Json:
    options = {option: body[option] for option in _OPTIONS if option in body}
    if "max_tokens" in body:
        options["num_predict"] = body["max_tokens"]
    names = {
        call["id"]: call["function"]["name"]
        for message in body["messages"]
        for call in message.get("tool_calls", ())
    }
    effort = body.get("reasoning_effort")
    request = {key: body.get(key) for key in ("model", "tools", "logprobs", "top_logprobs")} | {
        "messages": [_message(message, names) for message in body["messages"]],
        "options": options,
        "format": body.get("response_format", {}).get("json_schema", {}).get("schema"),
        "think": False if effort == "none" else effort,
    }
    return {key: value for key, value in request.items() if value is not None}


def _message(message: Json, names: dict[str, str]) -> Json:
    content = message["content"]
    parts = [{"text": content}] if isinstance(content, str) else content
    calls = [
        call | {"function": function | {"arguments": json.loads(function["arguments"])}}
        for call in message.get("tool_calls", ())
        for function in [call["function"]]
    ]
    extras = {
        "images": [_base64(part) for part in parts if "text" not in part],
        "thinking": message.get("reasoning"),
        "tool_calls": calls,
        "tool_call_id": message.get("tool_call_id"),
        "tool_name": names.get(message.get("tool_call_id", "")),
    }
    words = {"role": message["role"], "content": "".join(part.get("text", "") for part in parts)}
    return words | {key: value for key, value in extras.items() if value}


def _base64(part: Json) -> str:
    """Sounds go among the images too."""
    media = part[part["type"]]
    return str(media.get("data") or media["url"].partition(",")[2])


def _chunk(line: Json) -> Json:
    message = line.get("message") or {}
    choice = {
        "delta": message | {"reasoning": message.get("thinking")},
        "logprobs": {"content": line.get("logprobs")},
        "finish_reason": line.get("done_reason") or "stop" if line.get("done") else None,
    }
    read, written = line.get("prompt_eval_count"), line.get("eval_count")
    usage = {"prompt_tokens": read, "completion_tokens": written}
    return {"choices": [choice], "usage": usage if line.get("done") else None}
