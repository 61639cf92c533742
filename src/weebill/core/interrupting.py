"""Ends blocking code at its deadline, by an exception on its own thread, as Ctrl-C does."""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
import signal
import sys
import threading
import time
import types
from collections.abc import Awaitable, Callable, Generator, Iterator
from typing import Any, TypeVar

T = TypeVar("T")

_TICK_SECONDS = 0.05
_UNWIND_SECONDS = 2.0
"""What `finally` blocks get, before code that has caught the exception is interrupted again."""
_STEP_SECONDS = 1.0
"""What async code gets between two awaits, so that it can clean up after it is cancelled."""

_on_the_main_thread: list[Interruptible] = []


class Overdue(BaseException):
    """Not an `Exception`, so that a loop which retries after errors ends too."""


class Interruptible:
    """Runs code until `overdue` says so, and then raises `TimeoutError`.

    On the main thread a signal also ends a sleep, a read or a regular expression. Python lets no
    signal through to other threads, so there it ends when it next runs Python code.
    """

    def __init__(self, overdue: Callable[[], bool]) -> None:
        self._overdue = overdue
        self._lock = threading.Lock()
        self._thread: int | None = None
        self._frame: types.FrameType | None = None
        self._spared_until = 0.0

    def run(self, function: Callable[[], T]) -> T:
        try:
            with _watched(self), _ticking(self):
                try:
                    self._thread, self._frame = threading.get_ident(), sys._getframe()
                    return function()
                finally:
                    with self._lock:
                        self._thread = None
        except Overdue:
            raise TimeoutError("the time limit ran out") from None
        finally:
            self._thread = self._frame = None

    @types.coroutine
    def steps(self, work: Awaitable[T]) -> Generator[Any, Any, T]:
        """Await it. Cancelling reaches async code only at an await, and this between two."""
        steps = work.__await__()
        step: Callable[[], Any] = functools.partial(steps.send, None)
        while True:
            self._spare(_STEP_SECONDS)
            try:
                awaited = self.run(step)
            except StopIteration as end:
                result: T = end.value
                return result
            try:
                step = functools.partial(steps.send, (yield awaited))
            except BaseException as error:
                step = functools.partial(steps.throw, error)

    def interrupt_if_due(self) -> None:
        """From another thread."""
        with self._lock:
            if not (self._thread and self._is_due()):
                return
            if self in _on_the_main_thread:
                signal.pthread_kill(self._thread, signal.SIGVTALRM)
                return
            import ctypes

            self._spare(_UNWIND_SECONDS)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(self._thread), ctypes.py_object(Overdue)
            )

    def _is_due(self) -> bool:
        return time.monotonic() >= self._spared_until and self._overdue()

    def _spare(self, seconds: float) -> None:
        self._spared_until = time.monotonic() + seconds


class _Watchdog:
    """A thread of its own, since the code that it watches may be holding up the loop."""

    def __init__(self) -> None:
        self.calls: set[Interruptible] = set()
        self.needed = threading.Event()
        threading.Thread(target=self._watch, name="weebill-deadline", daemon=True).start()

    def _watch(self) -> None:
        while self.calls or self.needed.wait():
            time.sleep(_TICK_SECONDS)
            self.needed.clear()
            for call in self.calls.copy():
                call.interrupt_if_due()


@functools.cache
def _watchdog_of(process: int) -> _Watchdog:
    """By process: a fork does not inherit the thread."""
    return _Watchdog()


@contextlib.contextmanager
def _watched(call: Interruptible) -> Iterator[None]:
    if sys.platform == "emscripten":
        yield
        return
    watchdog = _watchdog_of(os.getpid())
    try:
        watchdog.calls.add(call)
        watchdog.needed.set()
        yield
    finally:
        watchdog.calls.discard(call)


def _on_signal(_: int, frame: types.FrameType | None) -> None:
    # In a browser a call may be suspended in a sleep, while other code has the thread.
    while frame:
        for call in _on_the_main_thread:
            if call._frame is frame and call._thread and call._is_due():
                call._spare(_UNWIND_SECONDS)
                raise Overdue
        frame = frame.f_back


@contextlib.contextmanager
def _ticking(call: Interruptible) -> Iterator[None]:
    """A regular expression holds the interpreter's lock, so only a timer outside can end it."""
    if not _has_the_signal():
        yield
        return
    _on_the_main_thread.append(call)
    try:
        _signal_every(_TICK_SECONDS)
        yield
    finally:
        _on_the_main_thread.remove(call)
        if not _on_the_main_thread:
            _signal_every(0)


def _signal_every(seconds: float) -> None:
    if sys.platform == "emscripten":  # browser/js/python.js provides it
        importlib.import_module("weebill_timer").every(seconds, int(signal.SIGVTALRM))
    else:  # processor time leaves SIGALRM to the program, and never wakes a sleeping one
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds, seconds)


def _has_the_signal() -> bool:
    if threading.current_thread() is not threading.main_thread():
        return False
    if not hasattr(signal, "SIGVTALRM"):
        return False
    if signal.getsignal(signal.SIGVTALRM) is signal.SIG_DFL:
        # It stays: by default, a signal that came late would kill the process.
        signal.signal(signal.SIGVTALRM, _on_signal)
    return signal.getsignal(signal.SIGVTALRM) is _on_signal
