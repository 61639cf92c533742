"""This process's way to one engine: it queues requests, and restarts the engine if it dies."""

import asyncio
import contextlib
import os
from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from weebill.core.bridge import call_blocking
from weebill.core.errors import EngineError, ModelError, ModelUnavailable
from weebill.core.jsonable import Json
from weebill.core.paths import data_dir, runtime_dir
from weebill.engine.fair_queue import FairQueue
from weebill.engine.process import launch, records
from weebill.engine.process.prompt_cache import Opening, Openings
from weebill.engine.process.records import Engine
from weebill.engine.settings import EngineSettings, identity
from weebill.models.http import HttpTransport
from weebill.models.transport import ConnectionLost

_BEAT_SECONDS = 1.0
_QUICK_REQUESTS_AT_ONCE = 8
_GONE = (ModelUnavailable, ConnectionLost)

# Keyed by process too: a fork inherits places in the queue, but not the requests that hold them.
_links: dict[tuple[int, Path, EngineSettings, tuple[int, int]], "EngineConnection"] = {}


def link_to(name: str, settings: EngineSettings) -> "EngineConnection":
    key = (os.getpid(), data_dir(), settings, identity(settings.model))
    return _links.get(key) or _links.setdefault(
        key, EngineConnection(name, settings, runtime_dir())
    )


class EngineConnection:
    def __init__(self, name: str, settings: EngineSettings, folder: Path) -> None:
        self.name = name
        self.settings = settings
        self.openings = Openings(name, settings.window)
        self._folder = folder
        self._pid = os.getpid()
        self._engine: Engine | None = None
        self._starting = FairQueue(name, 1)
        self._slots = FairQueue(name, 1)
        self._quick = FairQueue(name, _QUICK_REQUESTS_AT_ONCE)

    def is_up(self) -> bool:
        """Costs one system call, which also puts off the idle exit."""
        engine = self._engine
        return engine is not None and self._pid == os.getpid() and records.mark_used(engine)

    def is_idle(self) -> bool:
        """As far as this process goes."""
        return self._slots.is_empty()

    def is_loaded(self) -> bool:
        """Whether any process has an engine ready for these settings."""
        return self.is_up() or any(
            engine.ready for engine in records.running_in(self._folder, self.settings.key())
        )

    async def engine(self) -> Engine:
        if (engine := self._engine) and records.mark_used(engine):
            return engine
        async with self._starting.place():
            if not ((engine := self._engine) and records.mark_used(engine)):
                engine = await launch.find_or_start(self.name, self.settings, self._folder)
                self._engine, self._slots.places = engine, engine.slots
            return engine

    async def request(self, path: str, body: Json | None = None) -> Any:
        """For what changes nothing, and so can always be asked again."""
        async with self._quick.place():
            last_try = False
            while True:
                engine = await self.engine()
                try:
                    return await http_to(engine).request(path, body)
                except _GONE:
                    await self._recover(engine, give_up=last_try)
                    last_try = True

    async def stream(
        self, path: str, body: Json, queue: int | None, opening: Opening | None
    ) -> AsyncGenerator[Json, None]:
        """The reply's chunks, with an empty one now and then while it waits on a live engine."""
        chunks: asyncio.Queue[Json | None] = asyncio.Queue()
        reply = _Reply(chunks.put_nowait, opening)
        fetching = asyncio.create_task(self._fetch(path, body, queue, reply))
        fetching.add_done_callback(lambda _: chunks.put_nowait(None))
        beating = asyncio.create_task(self._beat(reply))
        fetching.add_done_callback(lambda _: _cancel_after_reads(beating))
        try:
            while (chunk := await chunks.get()) is not None:
                yield chunk
            await fetching
        finally:
            _cancel_after_reads(fetching)
            _cancel_after_reads(beating)
            await asyncio.gather(fetching, beating, return_exceptions=True)

    async def _fetch(self, path: str, body: Json, queue: int | None, reply: "_Reply") -> None:
        await self.engine()
        async with self._slots.place(queue):
            for last_try in (False, True):
                engine = reply.engine = await self.engine()
                try:
                    http = http_to(engine)
                    # Saving or restoring a slot may be what ended the first try.
                    opening = None if last_try else reply.opening
                    async with (
                        self.openings.loaded(opening, engine, http),
                        contextlib.aclosing(http.stream(path, body)) as stream,
                    ):
                        async for chunk in stream:
                            reply.add(chunk)
                    return
                except _GONE:
                    reply.engine = None
                    # Asking again is safe only while the caller has seen none of the reply.
                    await self._recover(engine, give_up=last_try or reply.begun)
                finally:
                    records.mark_used(engine)

    async def _beat(self, reply: "_Reply") -> None:
        while True:
            reply.heard = False
            await asyncio.sleep(_BEAT_SECONDS)
            self.is_up()
            # Once the request is sent, only an engine that still answers counts as progress.
            if not reply.heard and (not reply.engine or await self._answers(reply.engine)):
                reply.deliver({})

    async def _answers(self, engine: Engine, path: str = "/slots") -> bool:
        try:
            await http_to(engine).request(path)
        except ModelError:
            return False
        return True

    async def _recover(self, engine: Engine, *, give_up: bool) -> None:
        """Clear away an engine that has died, so that the next request starts another."""

        def clear_away() -> None:
            records.wait_for_exit(engine, engine.pid, 1)  # Let its supervisor log the cause.
            records.end(engine)

        if not await self._answers(engine, "/health"):
            await call_blocking(clear_away, own_thread=True)
        if give_up:
            raise EngineError(
                f"The engine for {self.name} stopped in the middle of a request. "
                f"The next run starts it again. {records.last_words(engine)}"
            ) from None


@dataclass(frozen=True)
class EngineTransport:
    """The `Transport` of one model object, whose `queue` is how many requests may wait."""

    link: EngineConnection
    queue: int | None
    opening: Opening | None = None

    async def request(self, path: str, body: Json | None = None) -> Any:
        return await self.link.request(path, body)

    def stream(self, path: str, body: Json) -> AsyncGenerator[Json, None]:
        return self.link.stream(path, body, self.queue, self.opening)


@dataclass
class _Reply:
    deliver: Callable[[Json], None]
    opening: Opening | None
    engine: Engine | None = None
    """Where the request has been sent; None while it waits for a place or a start."""
    heard: bool = False
    begun: bool = False

    def add(self, chunk: Json) -> None:
        self.heard = True
        self.begun = self.begun or bool(chunk.get("content"))
        for choice in chunk.get("choices") or ():
            delta = choice.get("delta") or {}
            said = any(value for key, value in delta.items() if key != "role")
            self.begun = self.begun or said or bool(choice.get("finish_reason"))
        self.deliver(chunk)


def _cancel_after_reads(task: asyncio.Task[None]) -> None:
    """anyio logs a traceback when a Unix socket's reader is cancelled just as its data comes.

    A loop runs its timers after the callbacks of its sockets, so a timer cannot hit that moment.
    """
    if not task.done():
        task.get_loop().call_later(0, task.cancel)


def http_to(engine: Engine) -> HttpTransport:
    url = "http://engine" if engine.socket else f"http://127.0.0.1:{engine.port}"
    headers = {"authorization": f"Bearer {engine.api_key}"}
    return HttpTransport(url, headers=headers, socket=engine.socket)
