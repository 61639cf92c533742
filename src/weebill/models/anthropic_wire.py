"""Requests and streamed replies in the wire protocol of Anthropic's Messages API."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from weebill.core.digests import digest
from weebill.core.errors import ModelError, UnsupportedInput
from weebill.core.jsonable import Json, jsonable
from weebill.core.messages import Media, Message
from weebill.core.result import Usage
from weebill.models.contract import (
    Finish,
    ModelEvent,
    Progress,
    ProposedCall,
    Request,
    Sampling,
    TextDelta,
    ThinkingDelta,
)
from weebill.models.served import EARLIER_THINKING, LEAST_THINKING_TOKENS

_MAX_TOKENS = 8192  # the API has no default
_BUDGETS = {"low": 1024, "medium": 4096, "high": 16384}
_THOUGHTS = ("thinking", "redacted_thinking")
_GROWING = ("text", "thinking", "signature", "partial_json")

# What a model has been found to refuse.
DISABLED = "disabled"
ALWAYS_THINKS = "thinking off"
STALE_THINKING = "stale thinking"


def encode(request: Request, model: str, refused: Collection[str]) -> tuple[Json, str]:
    """The body, and a digest of all that the reply's thinking will be bound to."""
    sampling = request.sampling
    opening = list(itertools.takewhile(lambda each: each.role == "system", request.messages))
    head = {"system": "\n\n".join(each.content for each in opening) or None, **_tools(request)}
    turns, prefix = _turns(request.messages[len(opening) :], digest(head), model, refused)
    body: Json = {
        "model": model,
        **head,
        "messages": turns,
        "stream": True,
        "stop_sequences": [each for each in sampling.stop if each.strip()] or None,
        **_sampling(sampling, refused),
    }
    output: Json = {}
    effort = sampling.thinking or (ALWAYS_THINKS in refused and "low")
    if isinstance(effort, str) and not {"adaptive", "effort"} & set(refused):
        output["effort"] = effort
    try:
        if request.schema is not None:
            output["format"] = {"type": "json_schema", "schema": _closed(request.schema)}
    except _OpenSchema:
        pass  # the prompt describes the form too, and the reply is validated
    return body | {"output_config": output or None}, prefix


def thinking_off(refused: Collection[str]) -> str | None:
    """The type of thinking that turns it off, if this model has one."""
    if ALWAYS_THINKS in refused:
        return None
    return "between_tools" if DISABLED in refused else DISABLED


def _sampling(sampling: Sampling, refused: Collection[str]) -> Json:
    answer = sampling.max_tokens or _MAX_TOKENS
    if not sampling.thinking:
        if (off := thinking_off(refused)) is None:
            return {"max_tokens": answer + LEAST_THINKING_TOKENS}
        names = ("temperature", "top_p", "top_k")  # none of which may be set beside thinking
        options = {name: getattr(sampling, name) for name in names}
        return {"thinking": {"type": off}, "max_tokens": answer, **options}
    budget = _BUDGETS["medium" if sampling.thinking is True else sampling.thinking]
    if "adaptive" in refused:  # an older model, whose budget must be less than max_tokens
        thinking = {"type": "enabled", "budget_tokens": budget}
        return {"thinking": thinking, "max_tokens": answer + budget}
    thinking = {"type": "adaptive", "display": "summarized"}
    return {"thinking": thinking, "max_tokens": sampling.max_tokens or answer + budget}


def _tools(request: Request) -> Json:
    if request.tools:
        return {
            "tools": [
                {
                    "name": tool.name,
                    "description": tool.description,
                    "input_schema": tool.parameters,
                }
                for tool in request.tools
            ]
        }
    # Calls in the history stay legible only while their tools are declared.
    used = sorted({call.name for message in request.messages for call in message.calls})
    declared = [{"name": name, "input_schema": {"type": "object"}} for name in used]
    return {"tools": declared, "tool_choice": {"type": "none"}} if used else {}


def _turns(
    messages: Sequence[Message], prefix: str, model: str, refused: Collection[str]
) -> tuple[list[Json], str]:
    turns: list[Json] = []
    for message in messages:
        role = "assistant" if message.role == "assistant" else "user"
        if blocks := [*_thoughts(message, prefix, model, refused), *_blocks(message, model)]:
            if not turns or turns[-1]["role"] != role:
                turns.append({"role": role, "content": []})
            turns[-1]["content"] += blocks
            prefix = digest([prefix, role, blocks])
    return turns, prefix


def _thoughts(message: Message, prefix: str, model: str, refused: Collection[str]) -> list[Json]:
    """Older models want every block back. Newer ones refuse it once anything before it changes."""
    kept = message.provider_data or {}
    stale = STALE_THINKING in refused and kept.get("prefix") != prefix
    if stale or EARLIER_THINKING in refused or kept.get("model") != model:
        return []
    return list(kept.get("thinking", ()))


def _blocks(message: Message, model: str) -> Iterator[Json]:
    content = [_image(media, model) for media in message.media]
    if message.content.strip():  # an empty block is refused
        content.append({"type": "text", "text": message.content})
    if message.role == "tool":
        result = {"type": "tool_result", "tool_use_id": message.call_id, "is_error": not message.ok}
        yield result | ({"content": content} if content else {})
        return
    yield from content
    for call in message.calls:
        yield {
            "type": "tool_use",
            "id": call.id,
            "name": call.name,
            "input": jsonable(call.arguments),
        }


def _image(media: Media, model: str) -> Json:
    if media.kind != "image":
        raise UnsupportedInput(f"{model} cannot take {media.kind} input. Choose a model that can.")
    source = {"type": "base64", "media_type": media.mime_type, "data": media.to_dict()["data"]}
    return {"type": "image", "source": source}


class _OpenSchema(Exception):
    """The schema allows fields or values that it does not describe."""


def _closed(schema: Any) -> Json:
    """The schema in the keywords that structured outputs take."""
    if not isinstance(schema, dict):
        raise _OpenSchema
    kept = {k: schema[k] for k in ("type", "enum", "const", "$ref", "required") if k in schema}
    if options := schema.get("anyOf") or schema.get("oneOf"):
        kept["anyOf"] = [_closed(option) for option in options]
    if not kept or schema.get("additionalProperties"):
        raise _OpenSchema
    for keyword in ("properties", "$defs", "definitions"):
        if keyword in schema:
            kept[keyword] = {name: _closed(each) for name, each in schema[keyword].items()}
    if "array" in schema.get("type", ""):
        kept["items"] = _closed(schema.get("items"))
    if "object" in schema.get("type", ""):
        if "properties" not in schema:
            raise _OpenSchema
        kept["additionalProperties"] = False
    return kept | ({"description": schema["description"]} if "description" in schema else {})


class EventReader:
    def __init__(self, model: str, prefix: str) -> None:
        self.ended = False
        self._prefix = prefix
        self._model = model
        self._blocks: dict[int, Json] = {}
        self._reason: str | None = None
        self._counts: Json = {}

    def read(self, event: Json) -> Iterator[ModelEvent]:
        match event.get("type"):
            case "message_start":
                self._count(event["message"])
                yield Progress(self._usage())
            case "content_block_start":
                yield from self._grow(event["index"], event["content_block"], opening=True)
            case "content_block_delta":
                yield from self._grow(event["index"], event["delta"])
            case "message_delta":
                self._count(event)
                self._reason = event["delta"].get("stop_reason") or self._reason
            case "message_stop":
                self.ended = True
            case "message":  # a gateway that does not stream
                for index, block in enumerate(event["content"]):
                    yield from self._grow(index, block, opening=True)
                self._count(event)
                self._reason, self.ended = event.get("stop_reason"), True

    def finish(self) -> Iterator[ModelEvent]:
        if self._reason == "refusal":
            raise ModelError(f"{self._model} had its filter stop its reply.")
        for block in self._blocks.values():
            if block["type"] == "tool_use":
                arguments = block.get("partial_json") or block.get("input") or {}
                yield ProposedCall(block["name"], arguments, block["id"])
        signed = [
            block
            for block in self._blocks.values()
            if block["type"] in _THOUGHTS and (block.get("signature") or block.get("data"))
        ]
        cut_off = self._reason in ("max_tokens", "model_context_window_exceeded")
        kept = {"model": self._model, "thinking": signed, "prefix": self._prefix}
        yield Finish("length" if cut_off else "stop", self._usage(), kept if signed else None)

    def _grow(self, index: int, piece: Json, opening: bool = False) -> Iterator[ModelEvent]:
        if opening:
            self._blocks[index] = dict(piece)
        else:
            block = self._blocks[index]
            block |= {key: (block.get(key) or "") + piece[key] for key in _GROWING if key in piece}
        if piece.get("text"):
            yield TextDelta(piece["text"])
        if piece.get("thinking"):
            yield ThinkingDelta(piece["thinking"])

    def _count(self, holder: Json) -> None:
        self._counts |= {
            name: count for name, count in (holder.get("usage") or {}).items() if count
        }

    def _usage(self) -> Usage:
        counts = self._counts
        cached = counts.get("cache_read_input_tokens", 0)
        # Here input_tokens leaves out both what was read from the cache and what was written to it.
        read = counts.get("input_tokens", 0) + counts.get("cache_creation_input_tokens", 0) + cached
        thought = counts.get("output_tokens_details", {}).get("thinking_tokens", 0)
        return Usage(read, cached, counts.get("output_tokens", 0), thought)
