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
    ModelEvent,
    Notify,
    Request,
    Sampling,
)
from weebill.models.llamacpp import LlamaCpp, accounted, capabilities_from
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
        if opening := _opening(request):
            transport.opening = await adapter._encode(opening)
        async with contextlib.aclosing(adapter.generate(request)) as events:
            async for event in events:
                yield accounted(event, transport.read)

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


def _opening(request: Request) -> Request | None:
    """What the page may keep of the prompt."""
    start = request.opening
    if start is None or is_private():
        return None
    if not request.tools and sum(len(each.content) for each in start) < _LEAST_CHARACTERS:
        return None
    if not start or start[-1].role != "user":  # a template needs a user's turn to answer
        start = (*start, Message("user", "a"))
    return Request(start, request.tools, sampling=Sampling(thinking=request.sampling.thinking))


@dataclasses.dataclass
class _Transport:
    source: Json
    opening: Json | None = None
    read: int = 0
    """How many tokens of the opening had to be read."""

    async def request(self, path: str, body: Json | None = None) -> Any:
        raise ModelError(f"wllama has no {path}.", status=404)

    async def stream(self, path: str, body: Json) -> AsyncGenerator[Json, None]:
        call = {"source": self.source, "body": body, "opening": self.opening}
        async with from_page(self.source["name"], "weebill.wllama.chat", call) as chunks:
            async for chunk in chunks:
                self.read += chunk.get("read", 0)
                yield chunk
