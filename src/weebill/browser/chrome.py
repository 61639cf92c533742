"""Chrome's built-in model, through the Prompt API."""

from __future__ import annotations

from collections.abc import AsyncGenerator

from weebill.browser.channel import PageError, call_page
from weebill.browser.page_model import PageModel, from_page, text_reply
from weebill.core.errors import ModelError
from weebill.core.jsonable import Json
from weebill.core.messages import Message
from weebill.core.provider_schemas import relaxed
from weebill.models.contract import (
    Availability,
    Capabilities,
    ModelEvent,
    Notify,
    Request,
    TextDelta,
)

_API = {"api": "LanguageModel"}


class Chrome(PageModel):
    name = "chrome"
    label = "Chrome's built-in model"
    brief = "Gemini Nano. Chrome keeps one copy for all sites."
    bytes = 4_000_000_000  # Chrome does not say; this is about what it fetches.

    async def availability(self) -> Availability:
        try:
            state = await call_page("weebill.ai.availability", _API)
        except PageError as error:
            return Availability("unavailable", str(error))
        to_fetch = self.bytes if state["status"].startswith("download") else None
        return Availability(state["status"], state["reason"], to_fetch)

    async def download(self) -> AsyncGenerator[Json, None]:
        async with from_page(self.label, "weebill.ai.download", _API) as fractions:
            async for fraction in fractions:
                yield {"done": round(fraction * self.bytes), "total": self.bytes}

    async def _load(self, notify: Notify) -> Capabilities:
        facts = await call_page("weebill.prompt.describe")
        return Capabilities(
            native_tools=False,
            window=facts["window"],
            media=frozenset(facts["media"]),
            languages=frozenset(facts["languages"]),
            profile="strict",
        )

    async def generate(self, request: Request) -> AsyncGenerator[ModelEvent, None]:
        call = _encode(request)
        # Chrome refuses a schema that it cannot enforce without saying which part it minds.
        schemas: list[Json | None] = [request.schema]
        if request.schema is not None:
            looser = relaxed(request.schema, request.schema)
            schemas += [None] if looser == request.schema else [looser, None]
        spoke = False
        for schema in schemas:
            try:
                asked = call | {"schema": schema}
                async with from_page(self.label, "weebill.prompt.generate", asked) as items:
                    async for event in text_reply(items, request.sampling):
                        spoke |= isinstance(event, TextDelta)
                        yield event
                return
            except ModelError as error:
                refused = getattr(error.__cause__, "name", None) == "NotSupportedError"
                if spoke or schema is None or not refused:
                    raise


def _encode(request: Request) -> Json:
    """Chrome takes one system prompt, at the start, and has no role for a tool."""
    system = "\n\n".join(m.content for m in request.messages if m.role == "system")
    return {
        "system": system,
        "messages": [_turn(message) for message in request.messages if message.role != "system"],
        "temperature": request.sampling.temperature,
        "topK": request.sampling.top_k,
    }


def _turn(message: Message) -> Json:
    return {
        "role": "assistant" if message.role == "assistant" else "user",
        "text": message.content,
        "media": [media.to_dict() for media in message.media],
    }
