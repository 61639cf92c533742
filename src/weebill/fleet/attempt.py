"""One row's run. It is the same on this machine and on a node of a cluster."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from weebill.core.errors import ModelUnavailable, WeebillError
from weebill.core.events import RunEnd, ToolCall, ToolResult
from weebill.core.jsonable import Json, as_text, jsonable
from weebill.core.result import Event, Result, Usage
from weebill.core.runnable import Runnable
from weebill.tools.write_tracking import tracking_writes

COLUMNS = ("reply", "output", "stop_reason", "error")

BeforeWrite = Callable[[tuple[str, ...]], object]


@dataclass(frozen=True)
class Answer:
    reply: str = ""
    output: Any = None
    stop_reason: str = "error"
    error: str | None = None
    usage: Usage = Usage()
    no_model: bool = False
    writes: tuple[str, ...] = ()
    """The tools that may have changed something."""
    confidence: float | None = None
    calls: list[Json] | None = None

    def cells(self) -> Json:
        return {name: getattr(self, name) for name in (*COLUMNS, "confidence", "calls")}


async def attempt(
    app: Runnable, prompt: str, options: Json, before_write: BeforeWrite | None = None
) -> Answer:
    """`before_write` is told the tools that may have acted, each time before a write runs."""
    calls = _Calls()

    def acted() -> tuple[str, ...]:
        # One that raised counts too: it may have acted first.
        return tuple(dict.fromkeys(each.name for each in row.writes))

    async def save(intent: bool) -> None:
        if intent and before_write:
            before_write(acted())

    with tracking_writes(save) as row:
        answer = await _answer(app, prompt, options, calls)
    error = " ".join(filter(None, [answer.error, *calls.failures.values()])) or answer.error
    reason = "error" if error and answer.stop_reason == "done" else answer.stop_reason
    return dataclasses.replace(
        answer, error=error, stop_reason=reason, writes=acted(), calls=calls.made
    )


async def _answer(app: Runnable, prompt: str, options: Json, calls: _Calls) -> Answer:
    result = Result()
    try:
        async with contextlib.aclosing(app.stream(prompt, **options)) as events:
            async for event in events:
                calls.see(event)
                result = event.result if isinstance(event, RunEnd) else result
    except WeebillError as error:
        usage = error.result.usage if error.result else Usage()
        return Answer(error=str(error), usage=usage, no_model=isinstance(error, ModelUnavailable))
    except Exception as error:
        return Answer(error=f"{type(error).__name__}: {error}")
    reason = result.stop_reason
    problem = None if reason == "done" else f"The run stopped early: {reason}."
    return Answer(
        result.text,
        jsonable(result.output),
        reason,
        problem,
        result.usage,
        confidence=result.confidence,
    )


@dataclass
class _Calls:
    """The calls of a row, those of its sub-agents too."""

    made: list[Json] = field(default_factory=list)
    """`ok` is None for one that never ended."""
    failures: dict[str, str] = field(default_factory=dict)
    _begun: dict[tuple[str, str], Json] = field(default_factory=dict)

    def see(self, event: Event) -> None:
        if isinstance(event, ToolCall):
            made = {"name": event.name, "arguments": jsonable(event.arguments), "ok": None}
            self.made.append(made)
            self._begun[event.run_id, event.id] = made
        elif isinstance(event, ToolResult):
            made = self._begun.pop((event.run_id, event.id), {})
            made["ok"], call = event.ok, as_text([event.name, made.get("arguments")])
            if event.ok:
                self.failures.pop(call, None)  # the very same call has now worked
            else:
                self.failures[call] = f"{event.name} failed: {as_text(event.result):.300}"
