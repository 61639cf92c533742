"""How an adapter reaches its server: over HTTP, a Unix socket, or a call into the page."""

from __future__ import annotations

import codecs
import contextlib
import importlib
import json
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Iterator, Mapping
from typing import Any, Protocol, cast

from weebill.core.bridge import IN_BROWSER
from weebill.core.errors import ContextOverflow, ModelError
from weebill.core.jsonable import Json
from weebill.core.platform import on_device
from weebill.models.contract import ModelEvent, Progress

END_OF_STREAM: Json = {"object": "end_of_stream"}
"""Stands for `data: [DONE]`, which tells a finished stream from a broken one."""

_OVERFLOW = re.compile(
    r"context[ _](size|length|window)|prompt is too long|input token count .* exceeds", re.I
)
# llama.cpp's, Ollama's and Groq's words for a call that the model wrote wrongly.
_UNPARSED = re.compile(
    r"failed to parse (input at pos|tool call)|output that does not match the expected"
    r"|invalid diff: |error parsing tool call|tool call parsing failed|XML syntax error"
    r"|failed to call a function",
    re.I,
)
_STATUS_OF_TYPE = {"overloaded_error": 529, "rate_limit_error": 429, "api_error": 500}
_LARGEST_EVENT = 32 << 20


class ConnectionLost(ModelError):
    """The server went away after it had taken the request."""


class NotJson(ModelError):
    """It keeps the event's whole `text`, so that a transport can take its keys out."""

    def __init__(self, text: str) -> None:
        super().__init__(f"The model's server sent an event that is not JSON: {text[:200]!r}.")
        self.text = text


class Transport(Protocol):
    """Paths are relative to the server's address. Every failure is a `ModelError`."""

    async def request(self, path: str, body: Json | None = None) -> Any:
        """GET, or POST if there is a body; the answer's JSON."""
        ...

    def stream(self, path: str, body: Json) -> AsyncGenerator[Json, None]:
        """POST; the JSON of each server-sent event. Closing the stream cancels the request."""
        ...


class ReplyReader(Protocol):
    """Turns one wire protocol's events into model events. It does no input or output."""

    ended: bool
    """Whether the server has said that the reply is complete."""

    def read(self, event: Json, /) -> Iterable[ModelEvent]: ...

    def finish(self) -> Iterable[ModelEvent]: ...


async def read_reply(
    events: AsyncGenerator[Json, None], reader: ReplyReader, source: str
) -> AsyncGenerator[ModelEvent, None]:
    async with contextlib.aclosing(events):
        async for event in events:
            if event.get("error") or event.get("object") == "error":
                raise server_error(source, event)
            with _understood(source):
                read = list(reader.read(event))
            for each in read or [Progress()]:
                yield each
    if not reader.ended:
        raise ModelError(f"The reply of {source} ended before it was finished. Try again.")
    with _understood(source):
        read = list(reader.finish())
    for each in read:
        yield each


@contextlib.contextmanager
def _understood(source: str) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise ModelError(f"{source} sent a reply of an unknown form ({error!r:.120}).") from error


def connect(url: str, headers: Mapping[str, str], timeout: float | None) -> Transport:
    """This platform's transport to an address."""
    if IN_BROWSER:
        make = on_device().FetchTransport
    else:
        make = importlib.import_module("weebill.models.http").HttpTransport
    transport: Transport = make(url, headers=headers, timeout=timeout)
    return transport


def closing_chunks(chunks: AsyncIterator[bytes]) -> contextlib.aclosing[AsyncGenerator[bytes]]:
    """An HTTP library's body is a generator, whatever its annotation, and has to be closed."""
    return contextlib.aclosing(cast("AsyncGenerator[bytes]", chunks))


async def server_sent_events(chunks: AsyncIterator[bytes]) -> AsyncGenerator[Json, None]:
    """The JSON of each event in a byte stream, however it is split. The caller closes `chunks`."""
    data = b""
    async with contextlib.aclosing(_lines(chunks)) as lines:
        async for line in lines:
            field, _, value = line.removeprefix(codecs.BOM_UTF8).partition(b":")
            if line.startswith(b"{"):  # Ollama's own API sends bare lines of JSON
                field, value = b"data", line
            if field not in (b"data", b"error"):
                continue
            if value.strip() == b"[DONE]":
                if data.strip():
                    raise NotJson(data.decode(errors="replace"))
                yield END_OF_STREAM
                return
            data += value
            _check_size(data)
            try:
                event = json.loads(data.decode(errors="replace"))
            except (ValueError, RecursionError):
                continue  # an event may span several lines
            data = b""
            if isinstance(event, dict):
                yield {"error": event} if field == b"error" else event
    if data.strip():
        raise NotJson(data.decode(errors="replace"))


def _check_size(data: bytes | bytearray) -> None:
    if len(data) > _LARGEST_EVENT:
        raise ModelError(f"The model's server sent an event of over {_LARGEST_EVENT >> 20} MiB.")


async def _lines(chunks: AsyncIterator[bytes]) -> AsyncGenerator[bytes]:
    # Split bytes, not text: U+2028 in a reply is no line break here.
    line = bytearray()
    async for chunk in chunks:
        *ends, rest = re.split(rb"[\r\n]", chunk)
        for end in ends:
            yield bytes(line) + end
            line.clear()
        line += rest
        _check_size(line)
    yield bytes(line)


def server_error(
    source: str, body: Any, status: int | None = None, retry_after: str | None = None
) -> ModelError:
    """The typed error for a server's refusal. `retry_after` is the header of that name."""
    body = body[0] if isinstance(body, list) and body else body  # Gemini's
    detail = body.get("error", body) if isinstance(body, dict) else body
    fields = detail if isinstance(detail, dict) else {}
    metadata = fields.get("metadata")  # OpenRouter keeps its provider's own words here
    cause = metadata.get("raw", "") if isinstance(metadata, dict) else ""
    message = f"{fields.get('message') or detail} {cause}".strip()[:500]
    code = fields.get("code")
    status = status or (code if type(code) is int else _STATUS_OF_TYPE.get(str(fields.get("type"))))
    about_the_prompt = status != 429 and not _UNPARSED.search(message)  # that quotes the reply
    if about_the_prompt and _OVERFLOW.search(f"{message} {fields.get('type')} {code}"):
        return ContextOverflow(
            f"The prompt does not fit the window of {source}: {message}",
            needed=fields.get("n_prompt_tokens"),
            window=fields.get("n_ctx"),
        )
    wait = seconds_until(retry_after) if retry_after else None
    advice = f" Try again in {wait:.0f} s." if wait else ""
    advice = " Check the api_key=." if status == 401 else advice
    answered = f"answered {status}" if status else "failed"
    return ModelError(f"{source} {answered}: {message}{advice}", status=status, retry_after=wait)


def is_unparsed_call(error: BaseException) -> bool:
    """Whether the server failed only because it could not parse what its model wrote."""
    return isinstance(error, ModelError) and bool(_UNPARSED.search(str(error)))


def seconds_until(retry_after: str) -> float | None:
    """The header holds a number of seconds, or a date."""
    if re.fullmatch(r"\d{1,9}(\.\d+)?", retry_after):
        return float(retry_after)
    from email.utils import mktime_tz, parsedate_tz

    date = parsedate_tz(retry_after)
    return max(mktime_tz(date) - time.time(), 0) if date and date[0] < 10_000 else None
