"""Lets a session do one thing at a time, whichever threads and event loops use it."""

from __future__ import annotations

import asyncio
import contextlib
import threading
from collections.abc import AsyncIterator

from weebill.core.errors import SessionBusy
from weebill.core.run import Run

_HANDOVER_TURNS = 8


class TurnLock:
    def __init__(self) -> None:
        self._busy = threading.Lock()
        self._run: Run | None = None

    @contextlib.asynccontextmanager
    async def held(self, run: Run | None = None) -> AsyncIterator[None]:
        """Raises `SessionBusy` instead of waiting, except for a run that is being cancelled."""
        # A stream that was just left by `break` takes a few turns of the loop to cancel its run.
        for _ in range(_HANDOVER_TURNS if self._busy.locked() else 0):
            await asyncio.sleep(0)
        while self._run and self._run.cancelled:
            await asyncio.sleep(0.005)
        if not self._busy.acquire(blocking=False):
            raise _busy()
        self._run = run
        try:
            yield
        finally:
            self._run = None
            self._busy.release()

    def require_free(self) -> None:
        if self._busy.locked():
            raise _busy()

    def cancel_run(self) -> None:
        if run := self._run:
            run.cancel()


def _busy() -> SessionBusy:
    return SessionBusy("This session is in the middle of a turn. Wait for it, or cancel() it.")
