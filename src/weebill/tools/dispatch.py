"""The one path by which a call runs. A tool's failure is a result, never an exception."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import functools
import inspect
import itertools
import logging
import time
import types
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from weebill.core import bridge, dataframes
from weebill.core.errors import ToolError
from weebill.core.events import ToolCall, ToolResult
from weebill.core.jsonable import Json, as_text, jsonable
from weebill.core.messages import Call, Message, Write
from weebill.core.result import CallRecord
from weebill.core.run import Run
from weebill.tools.approval import Declined, Denied, Paused
from weebill.tools.authorization import Authorization, Refusal
from weebill.tools.context import ToolContext
from weebill.tools.definition import Tool
from weebill.tools.ledger import Ledger, account
from weebill.tools.memo import MISS, Memo
from weebill.tools.policy import SCOPE, scoped, sentence
from weebill.tools.result_messages import (
    Unanswered,
    completed,
    declined,
    interrupted,
    not_run,
    recalled,
    result_message,
)
from weebill.tools.results import ToolOutput, result_of
from weebill.tools.return_types import check_result

log = logging.getLogger("weebill")

_WRITE_RESULT_CHARS = 4000
_LAZY = (types.GeneratorType, map, filter, zip)


@dataclass
class _Job:
    tool: Tool
    context: ToolContext
    fault: Exception | None = None
    """What its preview raised. The call fails with this, and its function is never called."""
    spent: Write | None = None
    """The same write, made before in this turn. It answers this call, which does not run."""
    noted: Write | None = None
    """What the calls that this runs inside have been told of it."""
    record: CallRecord | None = None
    message: Message | None = None
    halt: Denied | Paused | None = None
    reported: bool = False

    @property
    def writes(self) -> bool:
        return not (self.tool.reads or self.fault or self.spent)


@dataclass(frozen=True)
class Dispatcher:
    """Runs the calls of one run. `timeout` is for tools that state none."""

    run: Run
    state: dict[str, Any]
    timeout: float | None
    capabilities: Callable[[], Collection[str]] = tuple
    memo: Memo = field(default_factory=Memo)
    frames: dict[str, Json] | None = None
    """Where paused sub-agents keep their place, by call. None if this run cannot pause."""
    ledger: Ledger = field(default_factory=Ledger)

    async def dispatch(
        self,
        calls: Sequence[tuple[Tool, Call]],
        report: Callable[[Message], None],
        *,
        together: bool = False,
    ) -> None:
        """Run the calls, and report each once and in order, also if the run is cancelled.

        `together` says that they are independent. Raises `Denied` or `Paused` at the first call
        that may not run; a pause leaves that call and those after it unreported. A write runs
        only once its intent is stored, and what the store raises is passed on.
        """
        jobs = [_Job(tool, self._context(tool, call)) for tool, call in calls]
        unfinished: str | None = "the run was cancelled."
        try:
            for batch in [jobs] if together else _batches(jobs):
                await self._run_batch(batch, report)
                self._report(batch, report)
                if halts := [job.halt for job in batch if job.halt]:
                    halt = next((each for each in halts if isinstance(each, Denied)), halts[0])
                    unfinished = None if isinstance(halt, Paused) else "another call was denied."
                    raise halt
        except (Denied, Paused):
            raise
        except Exception:
            unfinished = "the session could not be stored."
            raise
        finally:
            for job in jobs:
                if unfinished and not job.message:
                    self._conclude(job, not_run(job.context.call, unfinished))
                if job.noted and not job.record:  # it never began, or it has paused
                    self._tell_callers(job, None)
                if self.frames and (job.message or not job.context._frame):
                    self.frames.pop(job.context.call.id, None)
            self._report(jobs, report)

    def _context(self, tool: Tool, call: Call) -> ToolContext:
        scope = SCOPE.get()
        frame = None if self.frames is None else self.frames.setdefault(call.id, {})
        return ToolContext(
            call, self.run, self.state, tool, scope.session_id, scope.namespace, _frame=frame
        )

    def _report(self, jobs: Sequence[_Job], report: Callable[[Message], None]) -> None:
        for job in jobs:
            if job.message and not job.reported:
                job.reported = True
                self.run.calls += [job.record] if job.record else []
                report(job.message)
                self.ledger.underway.pop(job.context.call.id, None)

    async def _run_batch(self, batch: Sequence[_Job], report: Callable[[Message], None]) -> None:
        cleared: list[_Job] = []
        for job in batch:
            await self.run.checkpoint()
            await self._clear(job)
            if job.halt:
                break
            cleared.append(job)
        await self._store_intents([job for job in cleared if job.writes])

        async def carry_out(job: _Job) -> None:
            with scoped(callers=(*SCOPE.get().callers, (self.ledger, job.context.call.id))):
                await self._execute(job, alone=len(cleared) == 1)
            self._report(list(itertools.takewhile(lambda each: each.message, batch)), report)
            if job.writes and job.message:
                for ledger in self._ledgers():
                    await ledger.store_results()

        if len(cleared) == 1:
            await carry_out(cleared[0])
            return
        async with asyncio.TaskGroup() as group:
            for job in cleared:
                group.create_task(carry_out(job))

    def _ledgers(self) -> list[Ledger]:
        """Its own, and those of the conversations that it runs inside."""
        return [self.ledger, *(ledger for ledger, _ in SCOPE.get().callers)]

    async def _store_intents(self, jobs: Sequence[_Job]) -> None:
        for job in jobs:
            call, tool = job.context.call, job.tool
            known = self.ledger.of(call.id)
            known.started, known.declared = True, tool._declares_a_write
            self._tell_callers(job, Write(call.name, call.arguments, declared=known.declared))
        for ledger in self._ledgers() if jobs else ():
            await ledger.store(intent=True)

    def _tell_callers(self, job: _Job, write: Write | None) -> None:
        """A write inside a call counts as that call's. None takes back what they were told."""
        for ledger, id in SCOPE.get().callers:
            # A call that was left behind at its time limit has had its result.
            if known := ledger.underway.get(id):
                others = [each for each in known.writes if each is not job.noted]
                known.writes = [*others, write] if write else others
        job.noted = write

    def _conclude(self, job: _Job, result: Message) -> None:
        known = self.ledger.of(job.context.call.id)
        job.message = known.result = completed(result, known)

    async def _clear(self, job: _Job) -> None:
        call, tool = job.context.call, job.tool
        self.ledger.of(call.id)
        if not (tool.reads or job.context._frame):
            earlier = (
                each.spent(call, repeatable=tool.repeatable, inside=each is not self.ledger)
                for each in self._ledgers()
            )
            job.spent = next(filter(None, earlier), None)
        if job.spent:
            return
        authorization, refusal = Authorization(tool, job.context, self.ledger), None
        try:
            refusal = await authorization.refusal(self.capabilities())
        except Paused as pause:
            job.halt = pause
        except Exception as error:
            job.fault = error
        job.context = authorization.context
        if refusal:
            self._refuse(job, refusal)

    def _refuse(self, job: _Job, refusal: Refusal) -> None:
        call, (reason, said, by_approver) = job.context.call, refusal
        data = {"name": call.name, "arguments": call.arguments, "id": call.id, "reason": reason}
        self.run.notice("call_denied", data | ({"user_said": said} if said else {}))
        if said:
            self._conclude(job, declined(call, said))
            job.halt = Declined(f"I did not run {call.name}: {reason} ({said}).")
        else:
            self._conclude(job, not_run(call, sentence(reason)))
            own = None if by_approver else sentence(reason)
            job.halt = Denied(f"I did not run {call.name}: {sentence(reason)}", call.name, own)

    async def _execute(self, job: _Job, *, alone: bool) -> None:
        context, tool = job.context, job.tool
        self.run.emit(ToolCall(context.call.name, context.call.arguments, context.call.id))
        await self.run.checkpoint()
        started = time.perf_counter()
        own_thread = tool.timeout is not None or (tool.parallel_safe and not alone)
        limit = tool.timeout or self.timeout
        deadline = context._watch.start(
            limit, renewable=tool.timeout is None, looks=bool(tool.context_parameter)
        )
        ok, cached, value = False, False, interrupted(tool.name, "was cancelled", tool.reads)
        ended = False
        try:
            async with deadline:
                value, cached = await self._obtain(job, own_thread)
            ok, ended = not isinstance(value, ToolOutput) or value.ok, True
        except (Denied, Paused) as halt:  # from a sub-agent
            job.halt, value, ended = halt, str(halt), True
        except (Exception, SystemExit) as error:
            log.debug("Tool %s failed", tool.name, exc_info=True)
            if deadline.expired() or deadline.overdue():
                value = interrupted(tool.name, f"timed out after {limit:g} s", tool.reads)
            else:
                value, ended = _described(error), not isinstance(error, Unanswered)
        except asyncio.CancelledError:
            # Unless our own task is being cancelled, the tool awaited something that was.
            if (task := asyncio.current_task()) is None or task.cancelling():
                raise
        finally:
            context._watch.over = True
            if isinstance(job.halt, Paused):
                self.ledger.of(context.call.id).started = False
            else:
                unknown = job.spent.ok is None if job.spent else not (ended or tool.reads)
                seconds = time.perf_counter() - started
                self._settle(job, None if unknown else ok, value, cached, seconds)

    async def _obtain(self, job: _Job, own_thread: bool) -> tuple[Any, bool]:
        """The call's value, and whether it was remembered."""
        context, tool = job.context, job.tool
        if job.fault:
            raise job.fault
        if job.spent:
            return recalled(job.spent), True
        if tool.pure and (known := self.memo.recall(context)) is not MISS:
            return known, True
        value = await _invoke(tool, context, own_thread)
        check_result(tool, value)
        return value, False

    def _settle(
        self, job: _Job, succeeded: bool | None, value: Any, cached: bool, seconds: float
    ) -> None:
        """`succeeded` is None for a write whose outcome is unknown."""
        call, tool, ok = job.context.call, job.tool, bool(succeeded)
        result, summary = result_of(value), None
        if isinstance(value, ToolOutput):
            summary = value.summary
            self._patch(value, call)
        try:
            plain = jsonable(result, named=True)
            whole = "Done." if plain is None and not tool.reads else as_text(plain)
        except Exception:
            result = plain = whole = f"<{type(result).__name__} that cannot be written as text>"
        text = whole if summary is None else summary
        if not tool.reads:
            self.memo.clear()
        elif tool.pure and ok and not cached:
            self.memo.keep(job.context, value, len(whole))
        message = result_message(call, text if ok else f"Error: {text}", ok=ok)
        self._conclude(
            job, dataclasses.replace(message, outcome="unknown" if succeeded is None else None)
        )
        if not ok and (inside := account(self.ledger.of(call.id).writes)):
            if isinstance(result, str):
                result = plain = result + inside
            summary = summary and summary + inside
        if job.noted and succeeded is not None:
            told = text[:_WRITE_RESULT_CHARS]
            self._tell_callers(job, dataclasses.replace(job.noted, ok=ok, result=told))
        job.record = CallRecord(call.name, call.arguments, ok, result, call.id, summary)
        self.run.emit(ToolResult(call.name, ok, plain, call.id, seconds, cached))

    def _patch(self, output: ToolOutput, call: Call) -> None:
        if output.state:
            self.state.update(output.state)
            self.run.notice("state_changed", {"id": call.id, "patch": jsonable(output.state)})


def _batches(jobs: Sequence[_Job]) -> Iterator[list[_Job]]:
    """Neighbours that may run together. Reads and writes never mix, so neither overtakes."""
    batch: list[_Job] = []
    for job in jobs:
        tool, first = job.tool, (batch[0] if batch else job).tool
        # An undeclared tool may be either, so it is only known to be like itself.
        undeclared = any(each.read_only is None and not each.pure for each in (tool, first))
        alike = tool.name == first.name if undeclared else tool.reads == first.reads
        if batch and not (tool.parallel_safe and first.parallel_safe and alike):
            yield batch
            batch = []
        batch.append(job)
    if batch:
        yield batch


async def _invoke(tool: Tool, context: ToolContext, own_thread: bool) -> Any:
    keywords = tool.keywords(context.call.arguments)
    if tool.context_parameter:
        keywords[tool.context_parameter] = context
    invoke = functools.partial(tool.function, **keywords)
    if inspect.iscoroutinefunction(tool.function):
        return _gathered(await bridge.within_limits(invoke()))

    def begin() -> Any:
        context._watch.renew()
        return _gathered(invoke())

    context._watch.lift()  # waiting for the caller's thread is not the tool's time
    value = await bridge.call_blocking(begin, own_thread=own_thread, limited=True)
    if inspect.isasyncgen(value):
        return [item async for item in value]
    return await bridge.within_limits(value) if inspect.isawaitable(value) else value


def _described(error: BaseException) -> str:
    kind = "" if isinstance(error, ToolError) else f"{type(error).__name__}: "
    with contextlib.suppress(Exception):
        kind += str(error)
    return kind.removesuffix(": ")


def _gathered(value: Any) -> Any:
    if dataframes.is_cursor(value):  # here, since it belongs to the tool's thread
        return dataframes.fetched(value)
    return list(value) if isinstance(value, _LAZY) else value
