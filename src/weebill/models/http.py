"""The native transport. It is imported only when a request is about to be made."""

from __future__ import annotations

import asyncio
import contextlib
import json
import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2

from weebill.core.errors import ModelError, ModelTimeout, ModelUnavailable
from weebill.core.jsonable import Json
from weebill.models.addresses import NAMES_A_SECRET, joined, without_secrets
from weebill.models.connections import client_for, is_direct
from weebill.models.transport import (
    ConnectionLost,
    NotJson,
    closing_chunks,
    server_error,
    server_sent_events,
)

_CONNECT_SECONDS = 10.0
_DRAIN_SECONDS = 0.2


class HttpTransport:
    """`timeout` is the longest silence, in seconds. With `socket`, that Unix socket is used."""

    def __init__(
        self,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        socket: str | None = None,
        timeout: float | None = None,
    ) -> None:
        self._url = url
        self._label = without_secrets(url).rstrip("/")
        self._headers = {"content-type": "application/json", **(headers or {})}
        self._socket = socket
        self._timeout = httpx2.Timeout(timeout, connect=_CONNECT_SECONDS)

    async def request(self, path: str, body: Json | None = None) -> Any:
        async with self._open(path, body) as response:
            return self._decode(await response.aread())

    async def stream(self, path: str, body: Json) -> AsyncGenerator[Json, None]:
        async with self._open(path, body) as response:
            kind = response.headers.get("content-type", "")
            if re.search(r"\bjson|html", kind):  # it ignored "stream", or is no model
                yield self._safe(self._decode(await response.aread()))
                return
            async with (
                closing_chunks(response.aiter_bytes()) as chunks,
                contextlib.aclosing(server_sent_events(chunks)) as events,
            ):
                async for event in events:
                    yield self._safe(event)
                if not is_direct(self._url, self._socket):
                    await _drain(chunks)

    def _decode(self, content: bytes) -> Any:
        try:
            return json.loads(content)
        except ValueError:
            text = self._redacted(content.decode(errors="replace"))
            raise ModelError(
                f"{self._label} answered {text[:80]!r}, not JSON. Is that the right address?"
            ) from None

    def _safe(self, event: Any) -> Json:
        if not isinstance(event, dict):
            raise self._refusal(json.dumps(event))
        if event.get("error"):
            return {**event, "error": self._read_error(json.dumps(event["error"]))}
        if "error" in (event.get("object"), event.get("type")):  # vLLM's and the Responses API's
            return {"error": self._read_error(json.dumps(event))}
        if event.get("type") == "response.failed":
            return {**event, "response": self._read_error(json.dumps(event.get("response")))}
        return event

    @contextlib.asynccontextmanager
    async def _open(self, path: str, body: Json | None) -> AsyncIterator[httpx2.Response]:
        text = None if body is None else json.dumps(body, ensure_ascii=False)
        try:
            async with (
                client_for(self._url, self._socket) as client,
                client.stream(
                    "GET" if text is None else "POST",
                    joined(self._url, path),
                    content=text and text.encode(errors="replace"),
                    headers=self._headers,
                    timeout=self._timeout,
                ) as response,
            ):
                if not response.is_success:
                    said = (await response.aread()).decode(errors="replace")
                    wait = response.headers.get("retry-after")
                    raise self._refusal(said, response.status_code, wait)
                yield response
        except NotJson as error:
            raise NotJson(self._redacted(error.text)) from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise ModelUnavailable(
                f"Cannot reach {self._label} ({str(error) or 'timed out'}). Is its server running?"
            ) from None
        except httpx2.InvalidURL:
            raise ModelUnavailable(f"{self._label} is not a valid address.") from None
        except httpx2.TimeoutException:
            raise ModelTimeout(
                f"{self._label} sent nothing for {self._timeout.read:g} s."
            ) from None
        except httpx2.HTTPError as error:
            raise ConnectionLost(
                f"The connection to {self._label} broke ({type(error).__name__}). Try again."
            ) from None

    def _refusal(self, text: str, status: int | None = None, wait: str | None = None) -> ModelError:
        return server_error(self._label, self._read_error(text), status, wait)

    def _read_error(self, text: str) -> Any:
        text = self._redacted(text)
        try:
            return json.loads(text)
        except ValueError:
            return text

    def _redacted(self, text: str) -> str:
        """Servers quote a wrong key back."""
        address = urlsplit(self._url)
        named = [*self._headers.items(), *parse_qsl(address.query), ("password", address.password)]
        for name, value in named:
            if value and value.strip() and NAMES_A_SECRET.search(name):
                secret = value.split()[-1]
                # A stand-in such as "x" must not eat into words.
                edge = r"\b" if len(secret) < 8 and secret.isalnum() else ""
                text = re.sub(edge + re.escape(secret) + edge, "***", text)
        return text


async def _drain(chunks: AsyncIterator[bytes]) -> None:
    """Only a response that was read to its end leaves its connection fit for another."""
    with contextlib.suppress(TimeoutError, httpx2.HTTPError):
        async with asyncio.timeout(_DRAIN_SECONDS):
            async for _ in chunks:
                pass
