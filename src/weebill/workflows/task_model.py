"""The seam for a platform's purpose-built models, such as Chrome's Translator."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from typing import Literal, Protocol

from weebill.core import bridge, platform
from weebill.core.jsonable import Json
from weebill.models.contract import Notify

TaskName = Literal[
    "translator", "summarizer", "language_detector", "writer", "rewriter", "proofreader"
]


class TaskModel(Protocol):
    """A model that does one task, with options that were fixed when it was made."""

    name: str

    def stream(self, text: str) -> AsyncGenerator[str, None]:
        """The result, in new pieces: for a detector, one language code.

        Raises `ContextOverflow` before its first piece if the text is too long, and another
        `ModelError` for any other failure. Closing the stream cancels it.
        """
        ...


async def find_task_model(task: TaskName, options: Json, notify: Notify) -> TaskModel | None:
    """The platform's model for a task, if it has one that can be used now."""
    provide = getattr(platform.on_device(), "task_model", None) if bridge.IN_BROWSER else None
    return await provide(task, options, notify) if provide else None
