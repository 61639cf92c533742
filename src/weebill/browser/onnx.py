"""ONNX models, through transformers.js."""

from __future__ import annotations

from collections.abc import AsyncGenerator

from weebill.browser.page_model import FileModel, from_page, text_reply
from weebill.core.jsonable import Json
from weebill.core.provider_schemas import relaxed
from weebill.models.contract import Capabilities, ModelEvent, Notify, Request
from weebill.models.markers import Markers
from weebill.models.traits import on_this_device


class Onnx(FileModel):
    engine = "onnx"

    def _files(self, device: Json) -> list[Json]:
        """The manifest lists the weights best first. Half precision needs a GPU that has it."""
        files = self._entry["files"]
        kinds = [file["dtype"] for file in files if "dtype" in file]
        best = next((kind for kind in kinds if device["f16"] or "16" not in kind), kinds[0])
        return [file for file in files if file.get("dtype", best) == best]

    async def _load(self, notify: Notify) -> Capabilities:
        facts = await self._start_engine(notify)
        self._markers = Markers(facts["markers"])
        found = Capabilities(native_tools=False, window=facts["window"], media=frozenset())
        return on_this_device(found, self.name)

    async def generate(self, request: Request) -> AsyncGenerator[ModelEvent, None]:
        turns = [{"role": each.role, "content": each.content} for each in request.messages]
        call = {
            "source": self._source,
            "messages": self._markers.defuse(turns),
            "schema": request.schema and relaxed(request.schema, request.schema),
            "sampling": vars(request.sampling),
        }
        async with from_page(self.label, "weebill.onnx.generate", call) as items:
            async for event in text_reply(items, request.sampling):
                yield event
