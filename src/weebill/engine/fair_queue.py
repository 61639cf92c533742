"""A first-come, first-served queue that works across threads and event loops."""

import asyncio
import contextlib
import threading
from collections import deque
from collections.abc import AsyncIterator

from weebill.core.errors import QueueFull


class FairQueue:
    """Lets `places` requests in at a time."""

    def __init__(self, name: str, places: int) -> None:
        self.places = places
        self._name = name
        self._inside = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._lock = threading.Lock()

    def is_empty(self) -> bool:
        return not self._inside

    @contextlib.asynccontextmanager
    async def place(self, most_waiting: int | None = None) -> AsyncIterator[None]:
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        with self._lock:
            if self._inside < self.places and not self._waiting:
                self._inside += 1
                turn.set_result(None)
            elif most_waiting is not None and len(self._waiting) >= most_waiting:
                raise QueueFull(
                    f"{self._name} is serving {self._inside} requests, and {len(self._waiting)} "
                    "more are waiting. Send fewer at once, or raise EmbeddedModel(queue=...)."
                )
            else:
                self._waiting.append(turn)
        try:
            await turn
            yield
        finally:
            self._leave(turn)

    def _leave(self, turn: asyncio.Future[None]) -> None:
        with self._lock:
            if turn in self._waiting:  # Cancelled before it was let in.
                self._waiting.remove(turn)
            else:
                self._inside -= 1
            while self._waiting and self._inside < self.places:
                following = self._waiting.popleft()
                with contextlib.suppress(RuntimeError):  # Its loop has closed.
                    following.get_loop().call_soon_threadsafe(_admit, following)
                    self._inside += 1


def _admit(turn: asyncio.Future[None]) -> None:
    if not turn.done():
        turn.set_result(None)
