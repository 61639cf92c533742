"""How much a request may take: its size, its place in the queue, and its client's presence."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Awaitable, Coroutine, Iterator
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect, Request

from weebill.core.errors import QueueFull
from weebill.server.failures import HttpFailure

T = TypeVar("T")

MAX_BODY = 16 * 1024 * 1024
MAX_REQUESTS = 256
_UPLOAD_SECONDS = 60


class Places:
    """Counts the runs that are going on or wait for their model."""

    def __init__(self, count: int) -> None:
        self._count = self._free = count

    @contextlib.contextmanager
    def one(self) -> Iterator[None]:
        if not self._free:
            raise QueueFull(f"The server is full, with {self._count} requests. Try again soon.")
        self._free -= 1
        try:
            yield
        finally:
            self._free += 1


async def whole_body(request: Request, most: int) -> bytes:
    too_large = HttpFailure(413, f"The body is over {most:,} bytes.", code="request_too_large")
    stated = request.headers.get("content-length", "")
    if stated.isdecimal() and int(stated) > most:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(_UPLOAD_SECONDS):
            async for piece in request.stream():
                body += piece
                if len(body) > most:
                    raise too_large
    except TimeoutError:
        raise HttpFailure(408, f"The body did not arrive in {_UPLOAD_SECONDS} seconds.") from None
    return bytes(body)


async def while_present(work: Coroutine[Any, Any, T], leaving: Awaitable[object]) -> T:
    """Raises `ClientDisconnect` if the client leaves first, once the work has been cancelled."""
    task, left = asyncio.ensure_future(work), asyncio.ensure_future(leaving)
    try:
        await asyncio.wait([task, left], return_when=asyncio.FIRST_COMPLETED)
    finally:
        left.cancel()
        if task.cancel():
            await asyncio.wait([task])
    if task.cancelled():
        raise ClientDisconnect
    return task.result()
