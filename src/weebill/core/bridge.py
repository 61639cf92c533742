"""The one bridge between blocking code and async code, in both directions."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import inspect
import os
import queue
import sys
import threading
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Generator, Iterator
from concurrent.futures import Future
from typing import Any, TypeVar

from weebill.core import deadlines
from weebill.core.errors import UsageError
from weebill.core.interrupting import Interruptible

T = TypeVar("T")

IN_BROWSER = sys.platform == "emscripten"
_UNWIND_SECONDS = 2.0
_LOOP_THREAD = "weebill-loop"


class _Caller:
    """A blocked thread that runs blocking jobs while it waits."""

    def __init__(self) -> None:
        self.jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self.present = True


_caller: contextvars.ContextVar[_Caller | None] = contextvars.ContextVar("caller", default=None)
_turning: contextvars.ContextVar[frozenset[asyncio.AbstractEventLoop]]
_turning = contextvars.ContextVar("turning", default=frozenset())
"""The loops that wait for this code without being held up by it."""


class _LoopThread:
    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self._serve, name=_LOOP_THREAD, daemon=True)
        self.thread.start()

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self.loop):
            while True:
                # asyncio also hands these to whoever awaits the task. Other runs need the loop.
                with contextlib.suppress(KeyboardInterrupt, SystemExit):
                    self.loop.run_forever()
                    return


# Keyed by process: a fork inherits the loop, but not the thread that turns it.
_shared: dict[int, _LoopThread] = {}


@contextlib.contextmanager
def _background_loop() -> Iterator[asyncio.AbstractEventLoop]:
    if IN_BROWSER:
        raise UsageError("A browser cannot block. Use `await x.run(...)` or `x.stream(...)`.")
    shared = _shared.get(os.getpid())
    if shared is None:
        made = _LoopThread()
        shared = _shared.setdefault(os.getpid(), made)
        if shared is not made:
            made.loop.call_soon_threadsafe(made.loop.stop)
    if not _on_a_loop_thread():
        yield shared.loop
        return
    # An async tool is blocking on a nested run, so its loop cannot serve that run.
    nested = _LoopThread()
    try:
        yield nested.loop
    finally:
        nested.loop.call_soon_threadsafe(nested.loop.stop)


def _wait(
    loop: asyncio.AbstractEventLoop, caller: _Caller, start: Callable[[], Awaitable[T]], lend: bool
) -> T:
    outcome: Future[T] = Future()
    tasks: list[asyncio.Task[None]] = []
    held_up = set()
    with contextlib.suppress(RuntimeError):  # this thread has no loop
        held_up.add(asyncio.get_running_loop())

    async def work() -> None:
        _caller.set(caller if lend else None)
        _turning.set(_turning.get() - held_up)
        try:
            outcome.set_result(await start())
        except BaseException as error:  # raised again on the caller's thread
            outcome.set_exception(error)
        caller.jobs.put(lambda: None)

    try:
        loop.call_soon_threadsafe(lambda: tasks.append(loop.create_task(work())))
        while not outcome.done():
            # The time-out lets Ctrl-C through on Windows.
            with contextlib.suppress(queue.Empty):
                caller.jobs.get(timeout=0.25)()
    except BaseException:
        loop.call_soon_threadsafe(lambda: [task.cancel() for task in tasks])
        with contextlib.suppress(TimeoutError):
            outcome.exception(_UNWIND_SECONDS)
        raise
    return outcome.result()


def block(start: Callable[[], Awaitable[T]], *, lend_thread: bool = True) -> T:
    """Wait for `start()` on the shared background loop. Ctrl-C cancels it.

    With `lend_thread`, its blocking jobs run one at a time on this thread.
    """
    caller = _Caller()
    with _background_loop() as loop:
        try:
            return _wait(loop, caller, start, lend_thread)
        finally:
            caller.present = False


def iterate(items: AsyncGenerator[T, None]) -> Generator[T, None, None]:
    """Iterate over an async generator from blocking code. Leaving early closes it."""
    caller, process = _Caller(), os.getpid()
    with _background_loop() as loop:
        try:
            while True:
                yield _wait(loop, caller, items.__anext__, True)
        except StopAsyncIteration:
            return
        finally:
            caller.present = False
            if _on_a_loop_thread():  # the collector found it here, where waiting would deadlock
                asyncio.run_coroutine_threadsafe(items.aclose(), loop)
            elif os.getpid() == process and not sys.is_finalizing():
                _wait(loop, caller, items.aclose, False)


def _on_a_loop_thread() -> bool:
    return threading.current_thread().name == _LOOP_THREAD


async def call_blocking(
    function: Callable[[], T], *, own_thread: bool = False, limited: bool = False
) -> T:
    """Run blocking code without stopping the loop.

    Under `block` it runs on the blocked thread, where the user's sqlite connections work.
    Otherwise, or with `own_thread`, it gets a thread that can be abandoned.
    If `limited`, it is interrupted at any `Deadline` that it runs under.
    """
    call = _under_the_deadlines() if limited else None
    if IN_BROWSER and not call:
        return function()
    outcome: Future[T] = Future()
    context = contextvars.copy_context()
    context.run(_caller.set, None)
    context.run(_turning.set, _turning.get() | {asyncio.get_running_loop()})
    caller = None if own_thread else _waiting_caller()

    def job() -> None:
        if not outcome.set_running_or_notify_cancel():
            return
        try:
            outcome.set_result(context.run(call.run, function) if call else context.run(function))
        except StopIteration as error:  # a future cannot carry this one
            outcome.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            if caller and isinstance(error, KeyboardInterrupt):
                raise
            outcome.set_exception(error)

    if caller:
        caller.jobs.put(job)
    elif IN_BROWSER:  # apart from our task, which can then go on if the browser suspends a sleep
        asyncio.get_running_loop().call_soon(job)
    else:
        threading.Thread(target=job, name="weebill-job", daemon=True).start()
    return await asyncio.wrap_future(outcome)


async def within_limits(work: Awaitable[T]) -> T:
    """Await a user's code. If it blocks the loop past a `Deadline`, it is interrupted."""
    call = _under_the_deadlines()
    return await (call.steps(work) if call else work)


def _under_the_deadlines() -> Interruptible | None:
    limits = deadlines.in_force()
    return Interruptible(lambda: any(each.overdue() for each in limits)) if limits else None


async def call_any(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a user's function, whether it is blocking or async."""
    if inspect.iscoroutinefunction(function):
        return await within_limits(function(*args, **kwargs))
    value = await call_blocking(lambda: function(*args, **kwargs), limited=True)
    return await within_limits(value) if inspect.isawaitable(value) else value


def can_reach(loop: asyncio.AbstractEventLoop) -> bool:
    """Whether `on_loop` can be used without a deadlock."""
    return loop is asyncio.get_running_loop() or loop in _turning.get()


async def on_loop(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]) -> T:
    if loop is asyncio.get_running_loop():
        return await work
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))


def _waiting_caller() -> _Caller | None:
    caller = _caller.get()
    return caller if caller and caller.present else None
