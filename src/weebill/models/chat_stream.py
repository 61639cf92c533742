"""A streamed reply in OpenAI's chat-completions wire protocol, as servers really send it."""

from __future__ import annotations

import contextlib
import json
import math
from collections.abc import AsyncGenerator, Iterator
from dataclasses import dataclass
from typing import Any

from weebill.core.errors import ModelError
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import new_id
from weebill.core.result import Usage
from weebill.models.contract import (
    Finish,
    ModelEvent,
    Progress,
    ProposedCall,
    TextDelta,
    ThinkingDelta,
)
from weebill.models.transport import END_OF_STREAM, Transport, read_reply

_FAILURES = {"error": "failed in the middle of", "content_filter": "had its filter stop"}


def stream_reply(transport: Transport, body: Json, source: str) -> AsyncGenerator[ModelEvent, None]:
    return read_chunks(transport.stream("/chat/completions", body), source)


def read_chunks(
    chunks: AsyncGenerator[Json, None], source: str
) -> AsyncGenerator[ModelEvent, None]:
    return read_reply(chunks, _ChunkReader(source), source)


@dataclass
class _PartialCall:
    index: int | None
    id: str
    name: str = ""
    arguments: str = ""
    signature: str | None = None
    delivered: bool = False

    @property
    def whole(self) -> bool:
        with contextlib.suppress(ValueError, RecursionError):
            return self.arguments.rstrip().endswith("}") and json.loads(self.arguments) is not None
        return False


class _ChunkReader:
    def __init__(self, source: str) -> None:
        self.ended = False
        self._source = source
        self._calls: list[_PartialCall] = []
        self._reason: str | None = None
        self._usage = Usage()
        self._reasoning: list[str] = []
        self._reasoning_field = "reasoning_content"
        self._details: list[Json] = []
        self._signer: str | None = None
        self._half_character = ""

    def read(self, chunk: Json) -> Iterator[ModelEvent]:
        if chunk.get("usage"):
            self._usage = _decode_usage(chunk["usage"], chunk.get("timings") or {})
        if progress := chunk.get("prompt_progress"):  # llama.cpp's
            yield Progress(Usage(progress["total"], progress["cache"]))
        for choice in (chunk.get("choices") or [])[:1]:
            yield from self._read_delta(choice.get("delta") or choice.get("message") or {}, choice)
            self._reason = choice.get("finish_reason") or self._reason
            self.ended |= bool(self._reason) or "message" in choice
        self.ended |= chunk == END_OF_STREAM

    def finish(self) -> Iterator[ModelEvent]:
        if self._reason in _FAILURES:
            raise ModelError(f"{self._source} {_FAILURES[self._reason]} its reply.")
        yield from self._deliver(self._calls, ended=True)
        unfinished = any(call.arguments and not call.whole for call in self._calls)
        cut_off = self._reason in ("length", "model_length") or (not self._reason and unfinished)
        # OpenRouter's `reasoning` only repeats its details.
        repeated = self._details and self._reasoning_field == "reasoning"
        kept = {
            "signed_by": self._signer,
            "reasoning_details": self._details,
            self._reasoning_field: self._calls and not repeated and "".join(self._reasoning),
        }
        kept = {key: value for key, value in kept.items() if value}
        data = {"model": self._source, **kept} if kept else None
        yield Finish("length" if cut_off else "stop", self._usage, data)

    def _deliver(self, calls: list[_PartialCall], *, ended: bool = False) -> Iterator[ModelEvent]:
        """In order, and as soon as the reply has moved on, so that a reader can stop a loop."""
        for call in (call for call in calls if not call.delivered):
            if not (ended or call.whole):
                return
            call.delivered = True
            yield ProposedCall(call.name, call.arguments, call.id or new_id(), call.signature)

    def _read_delta(self, delta: Json, choice: Json) -> Iterator[ModelEvent]:
        thinking, text = "", delta.get("content")
        if field := next(filter(delta.get, ("reasoning_content", "reasoning")), None):
            self._reasoning_field, thinking = field, delta[field]
            self._reasoning.append(thinking)
        if isinstance(text, list):  # Mistral's
            thinking = "".join(_text_of(part.get("thinking") or ()) for part in text)
            text = _text_of(text)
        if thinking:
            yield ThinkingDelta(thinking)
        if text := self._whole_characters(text or delta.get("refusal") or ""):
            yield from self._deliver(self._calls)
            yield TextDelta(text, likeliest_tokens((choice.get("logprobs") or {}).get("content")))
        for detail in delta.get("reasoning_details") or ():
            self._add_detail(detail)
        for position, fragment in enumerate(delta.get("tool_calls") or ()):
            self._add_call({"index": position, **fragment} if "message" in choice else fragment)
            yield from self._deliver(self._calls[:-1])
            if isinstance(added := (fragment.get("function") or {}).get("arguments"), str):
                yield Progress(arguments=added)

    def _whole_characters(self, text: str) -> str:
        """A server that counts in UTF-16 may send an emoji's two halves in two chunks."""
        text, self._half_character = self._half_character + text, ""
        if "\ud800" <= text[-1:] <= "\udbff":
            text, self._half_character = text[:-1], text[-1]
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _add_detail(self, detail: Json) -> None:
        """OpenRouter streams a signed block of reasoning in pieces, and wants it back whole."""
        last = self._details[-1] if self._details else {}
        field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(
            detail.get("type", "")
        )
        same = all(last.get(key) == detail.get(key) for key in ("type", "index"))
        if field and same and not last.get("signature"):
            text = (last.get(field) or "") + (detail.get(field) or "")
            last |= {key: value for key, value in detail.items() if value} | {field: text}
        else:
            self._details.append(dict(detail))

    def _add_call(self, fragment: Json) -> None:
        function = fragment.get("function") or {}
        name, arguments = function.get("name") or "", function.get("arguments")
        call = self._call_for(fragment.get("index"), str(fragment.get("id") or ""), name, arguments)
        if name != call.name:
            call.name += name
        if arguments is not None:
            call.arguments += arguments if isinstance(arguments, str) else as_json(arguments)
        for signer, extra in (fragment.get("extra_content") or {}).items():
            if isinstance(extra, dict) and extra.get("thought_signature"):
                self._signer, call.signature = signer, extra["thought_signature"]

    def _call_for(self, index: int | None, id: str, name: str, arguments: Any) -> _PartialCall:
        # Some servers give every call the index 0, or none: then the id, or a new name, tells.
        placed = [call for call in self._calls if index in (None, call.index)]
        call = next((call for call in reversed(placed) if id and call.id == id), None)
        if call:  # a call's last fragment may repeat its name
            starts_anew = bool(name and arguments) and call.whole
        elif placed:
            call = placed[-1]
            starts_anew = bool(name) and (bool(id and call.id) or call.whole)
        if call is None or starts_anew:
            self._calls.append(call := _PartialCall(index, id))
        return call


def _text_of(parts: Any) -> str:
    return "".join(part.get("text") or "" for part in parts)


def likeliest_tokens(tokens: Any) -> dict[str, float] | None:
    """At the place of the first of these, with their probabilities."""
    if not tokens:
        return None
    options = [tokens[0], *(tokens[0].get("top_logprobs") or ())]
    return {
        each["token"]: math.exp(min(each["logprob"], 0))
        for each in options
        if each.get("logprob") is not None
    }


def _decode_usage(usage: Json, timings: Json) -> Usage:
    read, written = int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0)
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
    reasoning = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
    unlisted = max((usage.get("total_tokens") or 0) - read - written, 0)  # Gemini's thinking
    return Usage(
        prompt_tokens=read,
        cached_tokens=cached or timings.get("cache_n") or 0,
        output_tokens=written + unlisted,
        reasoning_tokens=reasoning or unlisted,
        cost=usage["cost"] if isinstance(usage.get("cost"), int | float) else None,
    )
