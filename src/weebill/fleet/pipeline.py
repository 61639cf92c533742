"""Runs rows side by side and writes them in order, holding only a bounded number at a time."""

from __future__ import annotations

import asyncio
import dataclasses
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field

from weebill.core.errors import ModelUnavailable
from weebill.core.jsonable import Json
from weebill.fleet.attempt import Answer, BeforeWrite
from weebill.fleet.destination import RowWriter
from weebill.fleet.progress_file import ProgressFile
from weebill.fleet.report import KEPT_FAILURES, BatchReport, Failure

_LEAST_LOOK_AHEAD = 1000
_MOST_WITHOUT_A_MODEL = 20
_ROWS_BETWEEN_PAUSES = 256

Ask = Callable[[str, BeforeWrite], Awaitable[Answer]]


@dataclass
class _Row:
    number: int
    cells: Json
    added: Json | None = None


@dataclass
class Pipeline:
    ledger: ProgressFile
    write: RowWriter
    prompt_of: Callable[[Json], str]
    ask: Ask
    concurrency: int
    report: BatchReport
    on_progress: Callable[[BatchReport], object]
    repeat: bool
    """Whether a failed row runs again although its tools may have changed something."""
    _unwritten: deque[_Row] = field(default_factory=deque)
    _running: set[asyncio.Task[None]] = field(default_factory=set)
    _ended: asyncio.Queue[asyncio.Task[None]] = field(default_factory=asyncio.Queue)
    _without_a_model: int = 0
    _started: float = field(default_factory=time.perf_counter)

    async def run(self, rows: Iterable[Json]) -> None:
        # A slow row holds up the writing, but not the work, until this many wait behind it.
        look_ahead = max(_LEAST_LOOK_AHEAD, 2 * self.concurrency)
        try:
            for number, cells in enumerate(rows, 1):
                while len(self._running) >= self.concurrency or len(self._unwritten) >= look_ahead:
                    await self._collect()
                self._take(_Row(number, cells))
                if number % _ROWS_BETWEEN_PAUSES == 0:
                    await asyncio.sleep(0)  # or a long stretch of kept rows would hold the loop
            while self._running:
                await self._collect()
        finally:
            for task in self._running:
                task.cancel()
            await asyncio.gather(*self._running, return_exceptions=True)

    def _take(self, row: _Row) -> None:
        self._unwritten.append(row)
        try:
            prompt = self.prompt_of(row.cells)
        except Exception as error:
            self._settle(row, Answer(error=f"The template raised {type(error).__name__}: {error}"))
            return
        if not prompt.strip():
            self._settle(row, Answer(error="The row has no prompt."))
            return
        key = self.ledger.key(prompt)
        kept = self.ledger.answer(key)
        if kept and kept["error"] is None:
            row.added = kept
            self.report.kept += 1
            self._write_ready()
            return
        if kept and not self.repeat:
            self._settle(row, Answer(**kept))
            return
        task = asyncio.ensure_future(self._work(row, prompt, key))
        task.add_done_callback(self._ended.put_nowait)
        self._running.add(task)

    async def _work(self, row: _Row, prompt: str, key: bytes) -> None:
        def before_write(tools: tuple[str, ...]) -> None:
            with self.ledger.durably():
                self._record(key, Answer(error="The batch was stopped in this row.", writes=tools))

        answer = self._record(key, await self.ask(prompt, before_write))
        self._settle(row, answer)
        self._without_a_model = self._without_a_model + 1 if answer.no_model else 0
        if self._without_a_model >= _MOST_WITHOUT_A_MODEL:
            raise ModelUnavailable(
                f"{answer.error} The batch stopped after {_MOST_WITHOUT_A_MODEL} such rows in a "
                "row. Run it again to go on."
            )

    def _record(self, key: bytes, answer: Answer) -> Answer:
        if answer.writes:
            tools = ", ".join(answer.writes)
            self.ledger.set_fact("writes", tools)
            if answer.error is not None:
                held = f"As {tools} may have acted, only --repeat runs this row again."
                answer = dataclasses.replace(answer, error=f"{answer.error} {held}")
        if answer.writes or answer.error is None:
            self.ledger.remember(key, answer.cells())
        else:
            self.ledger.forget(key)
        return answer

    async def _collect(self) -> None:
        task = await self._ended.get()
        self._running.remove(task)
        task.result()

    def _settle(self, row: _Row, answer: Answer) -> None:
        row.added = answer.cells()
        self.report.usage += answer.usage
        if answer.error is None:
            self.report.done += 1
        else:
            self.report.failed += 1
        minutes = (time.perf_counter() - self._started) / 60
        self.report.rows_per_minute = (self.report.done + self.report.failed) / minutes
        self._write_ready()

    def _write_ready(self) -> None:
        while self._unwritten and (added := self._unwritten[0].added) is not None:
            row = self._unwritten.popleft()
            self.write(row.cells, added)
            if added["error"] is not None and len(self.report.failures) < KEPT_FAILURES:
                self.report.failures.append(Failure(row.number, added["error"]))
        self.on_progress(self.report)
