"""Requests and streamed replies in the wire protocol of OpenAI's Responses API."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from weebill.core.errors import ModelError, UnsupportedInput
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import Media, Message
from weebill.core.result import Usage
from weebill.models.chat_completions import data_url
from weebill.models.contract import (
    Finish,
    ModelEvent,
    Progress,
    ProposedCall,
    Request,
    TextDelta,
    ThinkingDelta,
)
from weebill.models.served import EARLIER_THINKING
from weebill.models.transport import server_error

_FEWEST_TOKENS = 16  # the API refuses a lower limit


def encode(request: Request, model: str, effort: str | None, refused: Collection[str]) -> Json:
    """Nothing is stored at the provider, so reasoning travels with the conversation, encrypted."""
    sampling, replayed = request.sampling, None if EARLIER_THINKING in refused else model
    body: Json = {
        "input": [item for each in request.messages for item in _items(each, model, replayed)],
        "stream": True,
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "max_output_tokens": sampling.max_tokens and max(sampling.max_tokens, _FEWEST_TOKENS),
    }
    if effort in (None, "none"):  # a model that reasons takes neither
        body |= {"temperature": sampling.temperature, "top_p": sampling.top_p}
    if effort:
        summary = {"summary": "auto"} if sampling.thinking and "summary" not in refused else {}
        body["reasoning"] = {"effort": effort, **summary}
    if request.tools:
        # Strict is the default here, and would make every optional parameter required.
        body["tools"] = [
            {"type": "function", "strict": False, **tool.to_dict()} for tool in request.tools
        ]
    if request.schema is not None:
        named = {"name": "output", "schema": request.schema, "strict": False}
        body["text"] = {"format": {"type": "json_schema", **named}}
    return body


def _items(message: Message, model: str, replayed: str | None) -> Iterator[Json]:
    if message.role == "tool":
        yield {
            "type": "function_call_output",
            "call_id": message.call_id,
            "output": message.content,
        }
        return
    if (kept := message.provider_data) and replayed and kept.get("model") == replayed:
        yield from kept.get("reasoning_items", ())
    if message.media:
        images = [_image(media, model) for media in message.media]
        words = {"type": "input_text", "text": message.content}
        yield {"role": message.role, "content": [*images, words]}
    elif message.content or not message.calls:
        yield {"role": message.role, "content": message.content}
    for call in message.calls:
        named = {"call_id": call.id, "name": call.name}
        yield {"type": "function_call", **named, "arguments": as_json(call.arguments)}


def _image(media: Media, model: str) -> Json:
    if media.kind != "image":
        raise UnsupportedInput(f"{model} cannot take {media.kind} input. Choose a model that can.")
    return {"type": "input_image", "image_url": data_url(media), "detail": "auto"}


class ResponseReader:
    def __init__(self, model: str) -> None:
        self.ended = False
        self._model = model
        self._response: Json = {}
        self._reasoning: list[Json] = []
        self._called = False

    def read(self, event: Json) -> Iterator[ModelEvent]:
        match event.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                yield TextDelta(event["delta"])
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                yield ThinkingDelta(event["delta"])
            case "response.function_call_arguments.delta":
                yield Progress(arguments=event["delta"])
            case "response.output_item.done":
                yield from self._finished(event["item"])
            case "response.completed" | "response.incomplete":
                self._response, self.ended = event["response"], True
            case "response.failed":
                raise server_error(self._model, event["response"])
            case "error":
                raise server_error(self._model, event)

    def finish(self) -> Iterator[ModelEvent]:
        unfinished = (self._response.get("incomplete_details") or {}).get("reason")
        if unfinished == "content_filter":
            raise ModelError(f"{self._model} had its filter stop its reply.")
        counts = self._response.get("usage") or {}
        usage = Usage(
            counts.get("input_tokens") or 0,
            (counts.get("input_tokens_details") or {}).get("cached_tokens") or 0,
            counts.get("output_tokens") or 0,
            (counts.get("output_tokens_details") or {}).get("reasoning_tokens") or 0,
        )
        kept = {"model": self._model, "reasoning_items": self._reasoning}
        data = kept if self._reasoning and self._called else None
        yield Finish("length" if unfinished else "stop", usage, data)

    def _finished(self, item: Json) -> Iterator[ModelEvent]:
        if item["type"] == "function_call":
            self._called = True
            yield ProposedCall(item["name"], item["arguments"], item["call_id"])
        elif item["type"] == "reasoning" and item.get("encrypted_content"):
            # Without its id, which would make the API look for the items that were stored with it.
            kept = {"type": "reasoning", "encrypted_content": item["encrypted_content"]}
            self._reasoning.append(kept | {"summary": item.get("summary") or []})
