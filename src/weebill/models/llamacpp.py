"""llama.cpp's server: chat completions, with grammars, prefills and exact token counts."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import AsyncGenerator, Iterable

from weebill.core.errors import ModelError
from weebill.core.jsonable import Json, as_json
from weebill.models import chat_completions
from weebill.models.chat_stream import stream_reply
from weebill.models.contract import (
    Capabilities,
    Finish,
    Model,
    ModelEvent,
    Notify,
    Progress,
    Request,
    TextDelta,
    ignore,
)
from weebill.models.markers import Markers
from weebill.models.portable import NINE_CHARACTERS, with_plain_tools, with_valid_ids
from weebill.models.taught import Taught
from weebill.models.template_probe import probed
from weebill.models.templates import ChatTemplate, arranged
from weebill.models.traits import with_traits
from weebill.models.transport import Transport

_MEDIA = {"vision": "image", "audio": "audio"}


class LlamaCpp(Model):
    """The transport may lead to the embedded engine, a server, or WebAssembly in a page.

    `markers` are the vocabulary's control tokens, which must stay text in a message. With
    None, the server is asked about whatever looks like one.
    `props` is the server's page of that name, if it has been fetched already.
    """

    def __init__(
        self,
        transport: Transport,
        *,
        name: str,
        markers: Iterable[str] | None = (),
        props: Json | None = None,
        extra_body: Json | None = None,
    ) -> None:
        self.name = name
        self._transport = transport
        self._markers = Markers(markers or ())
        self._asks_for_markers = markers is None
        self._found: set[str] = set()
        self._props = props
        self._template: ChatTemplate | None = None
        self._extra_body = extra_body or {}

    async def prepare(self, notify: Notify = ignore) -> Capabilities:
        if self._props is None:
            self._props = await self._transport.request("/props")
        found = capabilities_from(self._props)
        native = (await self.template()).shows_tools and not found.taught
        return dataclasses.replace(found, native_tools=native)

    async def template(self) -> ChatTemplate:
        if self._template is None:
            stated = ChatTemplate.stated(self._props or {})
            self._template = await probed(self._transport, self.name, stated)
        return self._template

    async def generate(
        self, request: Request, transport: Transport | None = None
    ) -> AsyncGenerator[ModelEvent, None]:
        body = await self._encode(request)
        last = body["messages"][-1] if body["messages"] else {}
        prefill = last["content"] if last.get("role") == "assistant" else ""
        replies = stream_reply(transport or self._transport, body, self.name)
        async with contextlib.aclosing(replies):
            async for event in replies:
                if prefill and isinstance(event, TextDelta):  # some builds repeat it
                    event = dataclasses.replace(event, text=event.text.removeprefix(prefill))
                    prefill = ""
                yield event

    async def count_tokens(self, request: Request) -> int | None:
        if any(message.media for message in request.messages):
            return None
        return len(await self.tokens(request))

    async def tokens(self, request: Request) -> list[int]:
        rendered = await self._transport.request("/apply-template", await self._encode(request))
        body = {"content": rendered["prompt"], "add_special": True}
        return list((await self._transport.request("/tokenize", body))["tokens"])

    async def _encode(self, request: Request) -> Json:
        messages = with_valid_ids(request.messages, NINE_CHARACTERS)
        request = with_plain_tools(dataclasses.replace(request, messages=messages))
        body = chat_completions.encode(request, self.name)
        if self._asks_for_markers:
            await self._learn_markers(as_json([body["messages"], body.get("tools")]))
        for part in ("messages", "tools"):
            if part in body:
                body[part] = self._markers.defuse(body[part])
        body |= {
            "messages": arranged(
                body["messages"], await self.template(), tools=bool(request.tools)
            ),
            "model": self.name,
            "cache_prompt": True,
            "return_progress": True,
            "chat_template_kwargs": {"enable_thinking": bool(request.sampling.thinking)},
        }
        if request.tools:
            body["parallel_tool_calls"] = True
        if request.grammar:
            body["grammar"] = request.grammar
        return {key: value for key, value in (body | self._extra_body).items() if value is not None}

    async def _learn_markers(self, text: str) -> None:
        tags = self._markers.unknown_tags(text)
        if not tags:
            return
        with contextlib.suppress(ModelError, LookupError, TypeError):  # a proxy may lack the route
            body = {"content": "\n".join(tags), "parse_special": True, "with_pieces": True}
            tokens = (await self._transport.request("/tokenize", body))["tokens"]
            self._found |= tags & {str(token["piece"]) for token in tokens}
            self._markers = Markers(sorted(self._found))


def accounted(event: ModelEvent, read: int) -> ModelEvent:
    """To llama.cpp, the tokens that were `read` a moment before the request look cached."""
    if not (isinstance(event, Progress | Finish) and event.usage):
        return event
    cached = max(event.usage.cached_tokens - read, 0)
    return dataclasses.replace(event, usage=dataclasses.replace(event.usage, cached_tokens=cached))


def capabilities_from(props: Json, parameters: int | None = None) -> Capabilities:
    """What a server's `/props` says of its model. No evidence against tools means it has them."""
    template = ChatTemplate.stated(props)
    modalities = props.get("modalities") or {}
    taught = Taught.in_template(template.source)
    found = Capabilities(
        native_tools=template.shows_tools and not taught,
        taught=taught,
        grammar=True,
        prefill=True,
        probabilities=True,
        window=(props.get("default_generation_settings") or {}).get("n_ctx"),
        media=frozenset(kind for key, kind in _MEDIA.items() if modalities.get(key)),
    )
    titles = [str(props.get(key) or "") for key in ("model_path", "model_alias")]
    # SmolLM2's template introduces it by name. So does SmolLM3's, which takes tools.
    introduced = "smollm2" if "SmolLM" in template.source and not template.shows_tools else ""
    return with_traits(found, *titles, introduced, parameters=parameters)
