"""Calls between Python, in its worker, and the page. js/channel.js is the other end.

Either side calls the other by name, with one JSON argument. The answer is a stream of JSON
items and then an end; a caller that leaves early sends a cancel.
"""

from __future__ import annotations

import asyncio
import contextlib
import inspect
import itertools
import json
import logging
from collections.abc import AsyncGenerator, Callable
from typing import Any, TypeVar

from weebill.core.errors import ToolError, UsageError, WeebillError
from weebill.core.jsonable import Json, jsonable

log = logging.getLogger("weebill")

F = TypeVar("F", bound=Callable[..., Any])

EXPOSED: dict[str, Callable[..., Any]] = {}


class PageError(WeebillError):
    """A function of the page threw, or there is no page. `name` is the JavaScript error's."""

    def __init__(self, message: str, *, name: str = "Error", data: Json | None = None) -> None:
        super().__init__(message)
        self.name = name
        self.data = data or {}


class Channel:
    current: Channel | None = None

    def __init__(self, post: Callable[[str], object]) -> None:
        self._post = post
        self._ids = itertools.count(1)
        self._asked: dict[int, asyncio.Queue[Json]] = {}
        self._answering: dict[int, asyncio.Task[None]] = {}

    def receive(self, text: str) -> None:
        message = json.loads(text)
        id = message["id"]
        if message["type"] == "call":
            task = self._answering[id] = asyncio.ensure_future(self._answer(message))
            task.add_done_callback(lambda _: self._ended(id))
        elif message["type"] == "cancel":
            if id in self._answering:
                self._answering[id].cancel()
        elif id in self._asked:
            self._asked[id].put_nowait(message)

    async def stream(self, name: str, argument: Any) -> AsyncGenerator[Any, None]:
        id = next(self._ids)
        self._send("call", id, name=name, argument=argument)
        replies = self._asked[id] = asyncio.Queue()
        try:
            while (reply := await replies.get())["type"] == "item":
                yield reply.get("value")
        except BaseException:
            self._send("cancel", id)
            raise
        finally:
            del self._asked[id]
        if error := reply.get("error"):
            raise PageError(error["message"], name=error["name"], data=error["data"])

    async def _answer(self, call: Json) -> None:
        id, name = call["id"], call["name"]
        try:
            if name not in EXPOSED:
                raise UsageError(f"Python has no function {name!r}. Mark it with @expose.")
            answer = EXPOSED[name](**(call.get("argument") or {}))
            if inspect.isasyncgen(answer):
                async with contextlib.aclosing(answer):
                    async for item in answer:
                        self._send("item", id, value=item)
            else:
                self._send(
                    "item", id, value=await answer if inspect.isawaitable(answer) else answer
                )
        except Exception as error:
            if not isinstance(error, WeebillError):
                log.exception("%s, called by the page, raised", name)
            self._send("end", id, error=_described(error))
        else:
            self._send("end", id)

    def _ended(self, id: int) -> None:
        if self._answering.pop(id).cancelled():
            self._send("end", id, error={"name": "AbortError", "message": "Cancelled.", "data": {}})

    def _send(self, type: str, id: int, **fields: Any) -> None:
        self._post(json.dumps({"type": type, "id": id, **jsonable(fields)}))


def _described(error: Exception) -> Json:
    data = {key: value for key, value in vars(error).items() if key in ("bytes", "result")}
    return {"name": type(error).__name__, "message": str(error), "data": data}


def stream_page(name: str, argument: Any = None) -> AsyncGenerator[Any, None]:
    """What a generator that the page has exposed yields. Closing the stream aborts it."""
    if Channel.current is None:
        raise PageError(
            "There is no page here. This needs a site made by `weebill web build`.",
            name="NotSupportedError",
        )
    return Channel.current.stream(name, argument)


async def call_page(name: str, argument: Any = None) -> Any:
    """Call a function that the page has exposed. The argument and the result are JSON data."""
    result = None
    async with contextlib.aclosing(stream_page(name, argument)) as items:
        async for item in items:
            result = item
    return result


async def ask_for_tool(name: str, argument: Json) -> Any:
    """`call_page`, with the page's own words as the tool's failure."""
    try:
        return await call_page(name, argument)
    except PageError as error:
        raise ToolError(str(error)) from None


def expose(function: F) -> F:
    """Let the page call this function, with keyword arguments. It may be an async generator."""
    EXPOSED[function.__name__] = function
    return function
