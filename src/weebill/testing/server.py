"""An OpenAI-compatible server on loopback that plays a script, with real streaming."""

from __future__ import annotations

import asyncio
import contextlib
import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

from weebill.core.errors import ModelError
from weebill.core.jsonable import Json, as_text
from weebill.core.messages import new_id
from weebill.core.result import Usage
from weebill.models.contract import Finish, ProposedCall, TextDelta, ThinkingDelta
from weebill.testing.script import Delayed, Script, ScriptError, Turn

_BACKLOG = 4096


class FakeServer:
    """Use it in a `with` block, and give its `url` as the model.

    It takes the turns that `ScriptedModel` takes, and is as strict. `requests` holds each chat
    request's JSON body, and `headers` its headers. A `ModelError` as a turn answers with its
    `status`; later in a turn, it is an error in mid-stream. With `props`, it poses as llama.cpp.
    """

    def __init__(
        self,
        turns: Iterable[Turn] | Callable[[Json], Turn],
        *,
        model: str = "fake",
        props: Json | None = None,
    ) -> None:
        self.url = ""
        self.requests: list[Json] = []
        self.headers: list[dict[str, str]] = []
        self._script = Script(turns)
        self._model = model
        self._fault: Exception | None = None
        self._pages = {"/v1/models": {"object": "list", "data": [{"id": model}]}, "/props": props}

    def __enter__(self) -> Self:
        import socket
        import threading

        listener = socket.create_server(("127.0.0.1", 0), backlog=_BACKLOG)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        self._loop = asyncio.new_event_loop()
        self._stop = self._loop.create_future()

        async def serve() -> None:
            server = await asyncio.start_server(self._connection, sock=listener, backlog=_BACKLOG)
            await self._stop
            server.close()

        def run() -> None:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(serve())

        self._thread = threading.Thread(target=run, name="fake-server", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._stop.set_result, None)
        self._thread.join()
        if self._fault:
            raise self._fault
        if failure is None:
            self.assert_finished()

    def assert_finished(self) -> None:
        self._script.assert_finished()

    async def _connection(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        gone = (ConnectionError, asyncio.IncompleteReadError, asyncio.CancelledError)
        with contextlib.suppress(*gone), contextlib.closing(writer):
            first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
            pairs = (line.partition(":") for line in lines)
            headers = {name.lower(): value.strip() for name, _, value in pairs}
            body = await reader.readexactly(int(headers.get("content-length", 0)))
            path = first.split()[1].partition("?")[0]
            if path.endswith("/chat/completions"):
                if request := _chat_request(body):
                    self.headers.append(headers)
                    await self._chat(request, writer)
                else:
                    writer.write(_response(400, {"error": {"message": "Send JSON with messages."}}))
            elif page := self._pages.get(path):
                writer.write(_response(200, page))
            else:
                writer.write(_response(404, {"error": {"message": f"No route {path}."}}))
            await writer.drain()

    async def _chat(self, request: Json, writer: asyncio.StreamWriter) -> None:
        self.requests.append(request)
        try:
            parts = list(self._script.play(request))
        except ScriptError as error:
            parts = [ModelError(str(error), status=400)]
        except Exception as error:  # such as an assertion in a turn that is a function
            self._fault = self._fault or error
            parts = [ModelError(f"The script raised {error!r}.", status=400)]
        if parts and isinstance(failure := parts[0], Exception):
            status = getattr(failure, "status", None) or 500
            wait = getattr(failure, "retry_after", None)
            extra = "" if wait is None else f"retry-after: {wait:g}\r\n"
            writer.write(_response(status, {"error": {"message": str(failure)}}, extra))
            return
        streaming = request.get("stream")
        chunks = []
        writer.write(_head(200, "text/event-stream") if streaming else b"")
        for chunk in _chunks(parts, request):
            if isinstance(chunk, Delayed):
                await asyncio.sleep(chunk.seconds)
            elif streaming:
                named = {"id": "fake", "object": "chat.completion.chunk", "model": self._model}
                writer.write(f"data: {json.dumps(named | chunk)}\n\n".encode())
                await writer.drain()
            else:
                chunks.append(chunk)
        writer.write(b"data: [DONE]\n\n" if streaming else _response(200, _whole(chunks)))


def _chat_request(body: bytes) -> Json | None:
    with contextlib.suppress(ValueError, LookupError, TypeError):
        request: Json = json.loads(body)
        if all(isinstance(message, dict) for message in request["messages"]):
            return request
    return None


def _head(status: int, kind: str, extra: str = "") -> bytes:
    return (
        f"HTTP/1.1 {status} -\r\ncontent-type: {kind}\r\n{extra}connection: close\r\n\r\n".encode()
    )


def _response(status: int, body: Json, extra: str = "") -> bytes:
    return _head(status, "application/json", extra) + json.dumps(body).encode()


def _chunks(parts: list[Any], request: Json) -> Iterator[Json | Delayed]:
    def delta(fields: Json, reason: str | None = None) -> Json:
        return {"choices": [{"index": 0, "delta": fields, "finish_reason": reason}]}

    calls, finish = 0, Finish()
    for part in parts:
        match part:
            case TextDelta():
                yield delta({"content": part.text})
            case ThinkingDelta():
                yield delta({"reasoning_content": part.text})
            case ProposedCall():
                opening = {"id": new_id(), "type": "function", "function": {"name": part.name}}
                yield delta({"tool_calls": [{"index": calls, **opening}]})
                text = as_text(part.arguments)
                for half in (text[: len(text) // 2], text[len(text) // 2 :]):
                    yield delta({"tool_calls": [{"index": calls, "function": {"arguments": half}}]})
                calls += 1
            case Finish():
                finish = part
            case Delayed():
                yield part
            case Exception():
                yield {"error": {"message": str(part)}}
                return
    yield delta({}, "length" if finish.reason == "length" else "tool_calls" if calls else "stop")
    read = sum(len(str(message.get("content")).split()) for message in request["messages"])
    usage = finish.usage if finish.usage != Usage() else Usage(read, output_tokens=len(parts))
    counts = {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.prompt_tokens + usage.output_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
        "completion_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
    }
    yield {"choices": [], "usage": counts}


def _whole(chunks: list[Json]) -> Json:
    """The chunks as one answer, for a client that does not stream."""
    if "error" in chunks[-1]:
        return chunks[-1]
    *choices, last = [chunk["choices"][0] for chunk in chunks[:-1]]
    calls: list[Json] = []
    for fragment in (each for choice in choices for each in choice["delta"].get("tool_calls", ())):
        if "id" in fragment:
            calls.append({**fragment, "function": {**fragment["function"], "arguments": ""}})
        else:
            calls[-1]["function"]["arguments"] += fragment["function"]["arguments"]
    text = "".join(choice["delta"].get("content", "") for choice in choices)
    message = {"role": "assistant", "content": text, **({"tool_calls": calls} if calls else {})}
    choice = {"index": 0, "message": message, "finish_reason": last["finish_reason"]}
    return {"object": "chat.completion", "choices": [choice], "usage": chunks[-1]["usage"]}
