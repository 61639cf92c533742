"""Makes a recorded call again, through the same dispatch as any other call."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from weebill.core import bridge
from weebill.core.jsonable import jsonable
from weebill.core.result import CallRecord
from weebill.journal.event import name_of
from weebill.journal.history import History
from weebill.journal.recorders import inside
from weebill.tools import Tool, ToolContext, call_tool, signature

Functions = Iterable[Callable[..., Any]]


def by_name(tools: Functions) -> dict[str, Callable[..., Any]]:
    return {name_of(each): each for each in tools}


async def make_call(
    journal: History, event: str, tool: Callable[..., Any], arguments: Mapping[str, Any], deps: Any
) -> CallRecord:
    """Nobody is asked to approve it: whoever asks for an undo or a replay has done so."""
    function = tool.function if isinstance(tool, Tool) else tool
    context_name = signature.context_parameter(function)

    # Dispatch carries JSON, which cannot hold all that was recorded. The values go round it.
    async def exact(_context: ToolContext, **_: Any) -> Any:
        keywords = {name: _typed(function, name, value) for name, value in arguments.items()}
        keywords |= {context_name: _context} if context_name else {}
        return await bridge.call_any(function, **keywords)

    stand_in = Tool(
        function=exact,
        name=name_of(tool),
        parameters={"type": "object"},
        read_only=False,
        external=getattr(tool, "external", False),
    )
    with inside(journal, event, on_record=True):
        return await call_tool(stand_in, jsonable(arguments), deps=deps, timeout=None)


def _typed(function: Callable[..., Any], name: str, value: Any) -> Any:
    """Models, dataclasses and enums were recorded as plain data, and get their types back."""
    from pydantic import TypeAdapter

    with contextlib.suppress(Exception):  # without a usable hint, the function is the judge
        hint = signature.hint_of(function, inspect.signature(function).parameters[name].annotation)
        if not (isinstance(hint, type) and isinstance(value, hint)):
            return TypeAdapter(hint).validate_python(value)
    return value


def typed_arguments(tool: Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _typed(tool.function, name, value) for name, value in arguments.items()}
