"""A Runnable as a tool: it gets a task and nothing else, and its answer is the result."""

from __future__ import annotations

import re
from typing import Any

from weebill.core.errors import ToolError
from weebill.core.runnable import Runnable
from weebill.tools.approval import Denied, Paused, pending_in
from weebill.tools.context import ToolContext
from weebill.tools.results import ToolOutput

_LONGEST_DESCRIPTION = 300
_TASK = {
    "type": "object",
    "properties": {
        "task": {"type": "string", "description": "The whole request, with all its details."}
    },
    "required": ["task"],
    "additionalProperties": False,
}


def describe(runnable: Runnable) -> dict[str, Any]:
    """The arguments of the `Tool` that stands for it."""

    async def delegate(task: str, context: ToolContext) -> ToolOutput:
        if not task.strip():
            raise ToolError("The task is empty. Say what is to be done.")
        frame = context._frame
        result = await context.delegate(runnable._delegated(frame), task)
        if result.stop_reason == "paused" and frame:
            raise Paused(pending_in(frame))
        if result.stop_reason == "denied":
            denial = Denied(result.text)
            denial.inside = context.call.id
            raise denial
        if result.stop_reason != "done":
            return ToolOutput(f"It did not finish ({result.stop_reason}). {result.text}", ok=False)
        return ToolOutput(result.text, result.output)

    role = getattr(runnable, "instruction", None)
    about = runnable.description or (role[:_LONGEST_DESCRIPTION] if isinstance(role, str) else "")
    return {
        "function": delegate,
        "name": re.sub(r"[^\w-]+", "_", runnable.name).strip("_"),
        "description": " ".join(about.split()) or f"Hand a task to {runnable.name}.",
        "parameters": _TASK,
    }
