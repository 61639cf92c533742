"""One execution of a Runnable: it collects events, and passes them up to the caller."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import inspect
import logging
import os
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Protocol

from weebill.core.errors import UsageError, WeebillError
from weebill.core.events import Draft, ModelCall, Notice, RunEnd, RunStart, Text
from weebill.core.result import CallRecord, Event, Result, StopReason, Usage

log = logging.getLogger("weebill")
_RETRACTED = "text_retracted"

Observer = Callable[[Event], object]


def check_observer(on_event: object) -> None:
    if on_event is not None and (not callable(on_event) or inspect.iscoroutinefunction(on_event)):
        raise UsageError(
            f"on_event must be a function that is not async, not {on_event!r:.80}. "
            "To await something for each event, read stream()."
        )


@dataclass(frozen=True)
class Outcome:
    """How a Runnable ended. `text` is the whole answer, or None for what it has already said."""

    text: str | None = None
    output: Any = None
    stop_reason: StopReason = "done"
    confidence: float | None = None

    @classmethod
    def of(cls, result: Result) -> Outcome:
        return cls(result.text, result.output, result.stop_reason, result.confidence)


class Executable(Protocol):
    """What a run needs of a `Runnable`."""

    @property
    def name(self) -> str: ...
    @property
    def on_event(self) -> Observer | None: ...
    async def execute(self, input: Any, run: Run) -> Outcome: ...
    def _delegated(self, frame: dict[str, Any] | None) -> Executable: ...


class Run:
    """The handle that `Runnable.execute` reports through. Only `cancel` is thread-safe."""

    def __init__(
        self,
        runnable: Executable,
        *,
        output: Any,
        deps: Any,
        sink: Observer,
        drained: Callable[[], Awaitable[object]],
        parent: Run | None = None,
    ) -> None:
        self.id = os.urandom(8).hex()
        self.runnable = runnable
        self.parent = parent
        self.path: tuple[str, ...] = (*(parent.path if parent else ()), runnable.name)
        self.output = output
        self.deps = deps
        self.usage = Usage()
        self.calls: list[CallRecord] = []
        self.events: list[Event] = []
        self.concurrent = False
        """Whether the runs inside it go on at the same time."""
        self.in_place_of: Callable[[Executable], Executable] | None = None
        """Gives what is to run for each Runnable inside it."""
        self._said: list[str] = []
        self._sink = sink
        self._drained = drained
        self._task: asyncio.Task[Any] | None = None
        self._cancel_asked = False
        self._cancel_sent = False

    @property
    def text(self) -> str:
        """The answer so far."""
        return "".join(self._said)

    @property
    def root(self) -> Run:
        return self.parent.root if self.parent else self

    @property
    def cancelled(self) -> bool:
        return self._cancel_asked or (self.parent is not None and self.parent.cancelled)

    def emit(self, event: Event) -> None:
        self._record(self._stamp(event))

    def say(self, text: str) -> None:
        """Add to the answer."""
        if text:
            self.emit(Text(text))

    def retract(self, text: str) -> None:
        """Take back the end of the answer, which has turned out to be the model's reasoning."""
        if text and self.text.endswith(text):
            self.notice(_RETRACTED, {"text": text})

    def notice(self, kind: str, data: dict[str, Any] | None = None) -> None:
        self.emit(Notice(kind, data or {}))

    async def checkpoint(self) -> None:
        """Wait for the stream's reader to catch up, so that nothing starts after it has left."""
        await self._drained()
        await asyncio.sleep(0)

    def cancel(self) -> None:
        """End this run, and those inside it, with the stop reason `cancelled`."""
        self._cancel_asked = True
        if task := self._task:
            with contextlib.suppress(RuntimeError):  # its loop has closed
                task.get_loop().call_soon_threadsafe(self._interrupt)

    async def child(
        self,
        runnable: Executable,
        input: Any,
        *,
        output: Any = None,
        final: bool = False,
        keep_calls: bool = True,
    ) -> Result:
        """Run another Runnable inside this one; its events and usage become ours.

        Its text is our answer only if `final`. Otherwise it passes on as `draft` events.
        """

        def forward(event: Event) -> None:
            if isinstance(event, Text) and not final:
                event = Draft(**vars(event))
            if final or not (isinstance(event, Notice) and event.kind == _RETRACTED):
                self._record(event)

        run = Run(
            self.in_place_of(runnable) if self.in_place_of else runnable,
            output=output,
            deps=self.deps,
            sink=forward,
            drained=self._drained,
            parent=self,
        )
        try:
            return await run.perform(input)
        finally:
            if keep_calls:
                self.calls += run.calls

    async def perform(self, input: Any) -> Result:
        """Execute the Runnable between a `run_start` and a `run_end`."""
        self._task = task = asyncio.current_task()
        self.emit(RunStart(input, self.parent.id if self.parent else None))
        try:
            if self._cancel_asked:
                return self._finish(Outcome(stop_reason="cancelled"))
            outcome = await self.runnable.execute(input, self)
        except asyncio.CancelledError:
            self._cancel_asked = True
            result = self._finish(Outcome(stop_reason="cancelled"))
            if self._cancel_sent and task and task.uncancel() == 0:
                return result
            raise
        except (KeyboardInterrupt, SystemExit):
            self._finish(Outcome(stop_reason="cancelled"))
            raise
        except Exception as error:
            result = self._finish(Outcome(stop_reason="error"), str(error) or repr(error))
            if isinstance(error, WeebillError):
                error.result = result
            raise
        finally:
            self._task = None
        return self._finish(outcome)

    def _interrupt(self) -> None:
        if self._task and not self._cancel_sent:
            self._cancel_sent = True
            self._task.cancel()

    def _finish(self, outcome: Outcome, error: str | None = None) -> Result:
        if outcome.text is not None:
            self.say(outcome.text.removeprefix(self.text))
        bare = Result(
            self.text,
            outcome.output,
            self.calls,
            outcome.stop_reason,
            self.usage,
            confidence=outcome.confidence,
        )
        # The stored event holds a result without events, so that the two form no cycle.
        end = RunEnd(bare, error)
        result = dataclasses.replace(bare, events=[*self.events, self._stamp(end)])
        self._record(dataclasses.replace(end, result=result))
        return result

    def _stamp(self, event: Event) -> Event:
        vars(event).update(path=self.path, run_id=self.id, time=time.time())
        return event

    def _record(self, event: Event) -> None:
        self.events.append(event)
        if isinstance(event, Text):
            self._said.append(event.text)
        elif isinstance(event, Notice) and event.kind == _RETRACTED:
            self._said = [self.text.removesuffix(event.data["text"])]
        elif isinstance(event, ModelCall):
            self.usage += event.usage
        if observer := self.runnable.on_event:
            try:
                observer(event)
            except Exception:
                log.exception("on_event of %r raised; the run goes on", self.runnable.name)
        self._sink(event)
