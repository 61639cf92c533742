"""Chrome's purpose-built models: Summarizer, Translator and the four others."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from dataclasses import dataclass

from weebill.browser.channel import PageError, call_page
from weebill.browser.page_model import from_page
from weebill.core.jsonable import Json
from weebill.models.contract import Notify, ignore


@dataclass
class ChromeTask:
    name: str
    api: Json

    async def stream(self, text: str) -> AsyncGenerator[str, None]:
        async with from_page(self.name, "weebill.ai.run", self.api | {"text": text}) as pieces:
            async for piece in pieces:
                yield piece


async def task_model(task: str, options: Json, notify: Notify = ignore) -> ChromeTask | None:
    """Chrome's model for the task, if it can be used without a download."""
    name = task.title().replace("_", "")
    api = {"api": name, "options": options}
    try:
        state = await call_page("weebill.ai.availability", api)
    except PageError:
        return None
    return ChromeTask(f"Chrome's {name}", api) if state["status"] == "available" else None
