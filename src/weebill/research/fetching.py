"""Reads a web page, within limits. Its libraries are imported only when it does."""

from __future__ import annotations

import asyncio
import contextlib
import importlib
import ipaddress
import socket
import zlib
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin

from weebill.core import bridge
from weebill.core.decoding import NotText, check_encoding, decode_loosely
from weebill.core.errors import UsageError
from weebill.models.addresses import without_secrets
from weebill.models.transport import closing_chunks
from weebill.research.guard import Guard
from weebill.research.pages import Page, WebError, web_address
from weebill.research.search_engines import require

if TYPE_CHECKING:
    import httpx2

MAX_REDIRECTS = 5

_MARKUP = ("text/html", "application/xhtml+xml", "")
_HEADERS = {"user-agent": "weebill", "accept": "text/html, text/*", "accept-encoding": "gzip"}
_CONNECT_SECONDS = 5


class Fetcher:
    """`await fetcher(url)` gives a `Page`, or raises `WebError`.

    It takes http and https only, and connects to the very address that it has checked, at every
    redirect. For that reason it uses no proxy.

    Args:
        allow: Private hosts, addresses or networks that may be read. True allows all.
        max_bytes: The largest page, once decompressed.
        timeout: Seconds for one page, redirects included.
        resolver: From a host name to its addresses, in place of the system's.
    """

    def __init__(
        self,
        *,
        allow: Iterable[str] | bool = (),
        max_bytes: int = 5_000_000,
        timeout: float = 15,
        resolver: Callable[[str], Any] | None = None,
    ) -> None:
        require("trafilatura")
        if not (max_bytes > 0 and timeout > 0):
            raise UsageError("max_bytes and timeout must be above 0.")
        self._guard = Guard(allow)
        self._max_bytes = max_bytes
        self._timeout = timeout
        self._resolver = resolver or _resolve

    async def __call__(self, url: str) -> Page:
        import httpx2

        url = web_address(url)
        try:
            async with asyncio.timeout(self._timeout):
                final, response, content = await self._follow(url)
        except TimeoutError:
            raise WebError(f"{without_secrets(url)} took more than {self._timeout:g} s.") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, zlib.error) as error:
            cause = str(error) or type(error).__name__
            raise WebError(f"Cannot read {without_secrets(url)}: {cause}") from None
        return await bridge.call_blocking(
            lambda: _page(final, response, content), own_thread=True, limited=True
        )

    async def _follow(self, url: str) -> tuple[str, httpx2.Response, bytes]:
        for _ in range(MAX_REDIRECTS + 1):
            async with contextlib.AsyncExitStack() as stack:
                response = await self._open(url, stack)
                if not response.has_redirect_location:
                    return url, response, await self._body(without_secrets(url), response)
            url = web_address(urljoin(url, response.headers["location"]))
        raise WebError(f"{without_secrets(url)} redirects more than {MAX_REDIRECTS} times.")

    async def _open(self, url: str, stack: contextlib.AsyncExitStack) -> httpx2.Response:
        import httpx2

        target = httpx2.URL(url)
        host = target.raw_host.decode()
        *others, last = await self._addresses(host)
        transport = await stack.enter_async_context(httpx2.AsyncHTTPTransport())

        async def send(address: str, patience: float | None) -> httpx2.Response:
            request = httpx2.Request(
                "GET",
                target.copy_with(host=address),
                headers={**_HEADERS, "host": target.netloc.decode()},
                extensions={"sni_hostname": host, "timeout": {"connect": patience}},
            )
            response = await transport.handle_async_request(request)
            stack.push_async_callback(response.aclose)
            return response

        for address in others:
            with contextlib.suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
                return await send(address, _CONNECT_SECONDS)
        return await send(last, None)

    async def _addresses(self, host: str) -> list[str]:
        try:
            found = [ipaddress.ip_address(host)]
        except ValueError:
            named = await bridge.call_any(self._resolver, host)
            found = [ipaddress.ip_address(each) for each in dict.fromkeys(named)]
        if not found:
            raise WebError(f"{host} has no address.")
        if not all(self._guard.permits(host, address) for address in found):
            raise WebError(f"{host} is a private address. Fetcher(allow=[...]) can allow it.")
        return [str(address) for address in found]

    async def _body(self, label: str, response: httpx2.Response) -> bytes:
        kind, packing = _kind(response), response.headers.get("content-encoding", "identity")
        if not response.is_success:
            raise WebError(f"{label} answered {response.status_code}.")
        if not (kind in _MARKUP or kind.startswith("text/") or kind.endswith("json")):
            raise WebError(f"{label} is {kind:.60}, not a page of text.")
        too_large = WebError(f"{label} is larger than {self._max_bytes:,} bytes.")
        if int(response.headers.get("content-length", 0)) > self._max_bytes:
            raise too_large
        # Unpacked here, and only up to the limit: a few kilobytes can hold gigabytes.
        unpacker = (
            None if packing.lower() == "identity" else zlib.decompressobj(zlib.MAX_WBITS | 32)
        )
        content, received = bytearray(), 0
        async with closing_chunks(response.aiter_raw()) as chunks:
            async for chunk in chunks:
                received += len(chunk)
                room = self._max_bytes + 1 - len(content)
                content += unpacker.decompress(chunk, room) if unpacker else chunk
                if max(len(content), received) > self._max_bytes:
                    raise too_large
        return bytes(content)


async def _resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(entry[4][0]) for entry in found]


def _kind(response: httpx2.Response) -> str:
    return response.headers.get("content-type", "").partition(";")[0].strip().lower()


def _page(url: str, response: httpx2.Response, content: bytes) -> Page:
    library = importlib.import_module("trafilatura")
    declared = response.charset_encoding
    try:
        check_encoding(declared)
    except UsageError:  # servers state all sorts
        declared = None
    try:
        text = decode_loosely(content, declared)
    except NotText as error:
        raise WebError(f"{without_secrets(url)} {error}.") from None
    if _kind(response) not in _MARKUP:
        return Page(url, text=text.strip())
    tree = library.load_html(text if "<html" in text.lower() else f"<html>{text}</html>")
    if tree is None:
        return Page(url)
    title = tree.findtext(".//title") or ""
    return Page(url, title, library.extract(tree, include_comments=False) or "")
