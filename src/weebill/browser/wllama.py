"""llama.cpp as WebAssembly: the laptop's adapter, files and grammars, over another transport."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import AsyncGenerator
from typing import Any

from weebill.browser.page_model import FileModel, from_page
from weebill.core.errors import ModelError
from weebill.core.jsonable import Json
from weebill.core.messages import Message
from weebill.core.privacy import is_private
from weebill.models import catalogue
from weebill.models.contract import (
    Capabilities,
    Finish,
    ModelEvent,
    Notify,
    Progress,
    Request,
    Sampling,
)
from weebill.models.llamacpp import LlamaCpp, capabilities_from
from weebill.models.traits import on_this_device

_LEAST_CHARACTERS = 200
"""Fewer are read about as fast as a state is restored."""


class Wllama(FileModel):
    engine = "wllama"
    _facts: Json | None = None

    async def generate(self, request: Request) -> AsyncGenerator[ModelEvent, None]:
        markers = self._entry.get("markers", ())
        transport = _Transport(self._source)
        adapter = LlamaCpp(transport, name=self.name, markers=markers, props=self._facts)
        transport.openings = [await adapter._encode(each) for each in _openings(request)]
        async with contextlib.aclosing(adapter.generate(request)) as events:
            async for event in events:
                yield transport.accounted(event)

    def _obstacle(self, device: Json) -> str | None:
        if not device["memory64"]:
            return f"{self.name} needs 64-bit WebAssembly memory, which this browser does not have."
        return super()._obstacle(device)

    async def _load(self, notify: Notify) -> Capabilities:
        facts = self._facts = await self._start_engine(notify)
        found = on_this_device(capabilities_from(facts), self.name, facts["model_path"])
        known = catalogue.CATALOGUE.get(found.family or "")
        if known is None or known.native_tools is None:
            return found
        return dataclasses.replace(found, native_tools=known.native_tools)


def _openings(request: Request) -> list[Request]:
    """What the page may keep: worked examples, which all agents share, and the whole opening."""
    if request.opening is None or is_private():
        return []
    starts = [request.opening]
    if len(request.opening) > 1 and request.opening[-1].role == "user":
        starts.insert(0, request.opening[:-1])
    sampling = Sampling(thinking=request.sampling.thinking)
    return [
        Request(_up_to_a_user(start), request.tools, sampling=sampling)
        for start in starts
        if request.tools or sum(len(each.content) for each in start) >= _LEAST_CHARACTERS
    ]


def _up_to_a_user(start: tuple[Message, ...]) -> tuple[Message, ...]:
    """A template needs a user's turn to answer."""
    return start if start and start[-1].role == "user" else (*start, Message("user", "a"))


@dataclasses.dataclass
class _Transport:
    source: Json
    openings: list[Json] = dataclasses.field(default_factory=list)
    read: int = 0
    """How many tokens of the openings had to be read."""

    def accounted(self, event: ModelEvent) -> ModelEvent:
        """To llama.cpp, what was read a moment before the request looks cached."""
        if not (isinstance(event, Progress | Finish) and event.usage):
            return event
        cached = max(event.usage.cached_tokens - self.read, 0)
        usage = dataclasses.replace(event.usage, cached_tokens=cached)
        return dataclasses.replace(event, usage=usage)

    async def request(self, path: str, body: Json | None = None) -> Any:
        raise ModelError(f"wllama has no {path}.", status=404)

    async def stream(self, path: str, body: Json) -> AsyncGenerator[Json, None]:
        call = {"source": self.source, "body": body, "openings": self.openings}
        async with from_page(self.source["name"], "weebill.wllama.chat", call) as chunks:
            async for chunk in chunks:
                self.read += chunk.get("read", 0)
                yield chunk
