"""The shape that agents, sessions and workflows share, and so why they nest."""

from __future__ import annotations

import asyncio
import contextlib
import importlib
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import AsyncGenerator, Generator
from typing import Any, cast

from weebill.core import bridge
from weebill.core.events import RunEnd
from weebill.core.result import Event, Result
from weebill.core.run import Observer, Outcome, Run

# A loop holds its tasks weakly. The run of a forgotten stream must be cancelled, not collected.
_running: set[asyncio.Future[Result]] = set()


class Runnable(ABC):
    """Something that turns an input into a `Result`. Subclasses write `execute`."""

    name: str
    description: str = ""
    """What it is good for. A model reads this when the Runnable is one of its tools."""
    on_event: Observer | None = None

    @abstractmethod
    async def execute(self, input: Any, run: Run) -> Outcome:
        """Do the work, reporting through `run`."""

    async def stream(
        self, input: Any, *, output: Any = None, deps: Any = None
    ) -> AsyncGenerator[Event, None]:
        """Run, and yield each event as it happens. Leaving early cancels the run."""
        waiting: deque[Event] = deque()
        arrived, drained = asyncio.Event(), asyncio.Event()

        def deliver(event: Event) -> None:
            waiting.append(event)
            drained.clear()
            arrived.set()

        run = Run(self, output=output, deps=deps, sink=deliver, drained=drained.wait)
        task = asyncio.ensure_future(run.perform(input))
        _running.add(task)
        task.add_done_callback(_running.discard)
        task.add_done_callback(lambda _: arrived.set())
        try:
            while waiting or not task.done():
                while waiting:
                    yield waiting.popleft()
                arrived.clear()
                drained.set()
                if not task.done():
                    await arrived.wait()
            task.result()
        finally:
            if not task.done():
                run.cancel()
                await asyncio.wait([task])
            if not task.cancelled():
                task.exception()  # a reader that left has no use for it

    async def run(self, input: Any, *, output: Any = None, deps: Any = None) -> Result:
        """Run to the end. `output` is a type or a JSON Schema; `deps` is handed to tools."""
        async with contextlib.aclosing(self.stream(input, output=output, deps=deps)) as events:
            async for event in events:
                last = event
        return cast(RunEnd, last).result

    def run_sync(self, input: Any, *, output: Any = None, deps: Any = None) -> Result:
        """`run` for blocking code. It also works inside a running loop, as in Jupyter."""
        return bridge.block(lambda: self.run(input, output=output, deps=deps))

    def stream_sync(
        self, input: Any, *, output: Any = None, deps: Any = None
    ) -> Generator[Event, None, None]:
        """`stream` for blocking code."""
        return bridge.iterate(self.stream(input, output=output, deps=deps))

    def as_tool(self, **hints: Any) -> Any:
        """A `Tool` that hands this Runnable a task. It takes the hints that `tool` takes."""
        return importlib.import_module("weebill.tools").tool(self, **hints)  # a higher layer

    def _delegated(self, frame: dict[str, Any] | None) -> Runnable:
        """What runs when this is called as a tool. One that can pause saves itself in `frame`."""
        return self

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"
