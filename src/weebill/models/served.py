"""What the adapters for a server share: its address and key, retries, and fields it refuses."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import random
import re
from abc import abstractmethod
from collections.abc import AsyncGenerator, Iterable, Mapping
from typing import Any

from weebill.core.arguments import check_count
from weebill.core.errors import ModelError, ModelTimeout, UsageError
from weebill.core.jsonable import Json
from weebill.models.addresses import check_headers, is_loopback, is_web_address, without_secrets
from weebill.models.contract import Availability, Model, ModelEvent, Progress, Request
from weebill.models.transport import ConnectionLost, Transport, connect, is_unparsed_call

log = logging.getLogger("weebill")

PASSING = frozenset({408, 429, 502, 503, 504, 529})
"""Statuses which say that the same request may work a little later."""

EARLIER_THINKING = "earlier thinking"
LEAST_THINKING_TOKENS = 1024
"""Added to `max_tokens` for a model that cannot stop thinking, so that the answer has its room."""

_FINE_NEXT_TIME = ("schema", EARLIER_THINKING)
_PROBE_SECONDS = 10
_FIRST_WAIT = 0.5
_LONGEST_WAIT = 60
_REFUSES = re.compile(
    r"unsupported|n['o]t (be )?(support|allow|permit|accept|enabled)|unknown|unrecogni[sz]ed"
    r"|unexpected|extra.forbidden|deprecated|cannot both",
    re.I,
)


class ServedModel(Model):
    """A model behind HTTP. Subclasses write one attempt, and how to reword a refused request."""

    def __init__(
        self,
        url: str,
        name: str | None,
        *,
        headers: Mapping[str, str],
        extra_body: Mapping[str, Any] | None,
        window: int | None,
        timeout: float,
        retries: int,
    ) -> None:
        if not is_web_address(url):
            raise UsageError("A model's address looks like http://127.0.0.1:8080/v1.")
        check_headers(headers)
        check_count("retries", retries, 0)
        if window is not None:
            check_count("window", window)
        if not (isinstance(timeout, int | float) and timeout > 0):
            raise UsageError(f"timeout must be a number of seconds above 0, not {timeout!r}.")
        self.name = name or without_secrets(url).rstrip("/")
        self._as_given = f"{without_secrets(url)} {name or ''}".strip()  # a probe may change `name`
        asked_for = (extra_body or {}).get("model") or name
        self.remote = not is_loopback(url) or names_a_cloud_model(str(asked_for))
        self._url = url
        self._headers = {header.lower(): value for header, value in headers.items()}
        self._extra_body = dict(extra_body or {})
        self._window = window
        self._timeout = timeout
        self._retries = retries
        self._refused: set[str] = set()

    @abstractmethod
    def _attempt(self, request: Request, refused: set[str]) -> AsyncGenerator[ModelEvent, None]:
        """One request, without the features that are named in `refused`."""

    @abstractmethod
    def _blame(self, request: Request, complaint: str, refused: set[str]) -> str | None:
        """The next feature to do without, if the server's complaint is about one."""

    async def generate(self, request: Request) -> AsyncGenerator[ModelEvent, None]:
        refused, failures, begun = set(self._refused), 0, False
        while True:
            try:
                async with contextlib.aclosing(self._attempt(request, refused)) as events:
                    async for event in events:
                        begun = begun or not isinstance(event, Progress)
                        yield event
                return
            except ModelError as error:
                # The caller would see a part of this reply twice, or the model repeat its mistake.
                if begun or is_unparsed_call(error):
                    raise
                if self._give_way(request, error, refused):
                    continue
                wait = self._wait_after(error, failures)
                if wait is None:
                    raise
                log.info("%s Trying again in %.1f s.", error, wait)
            failures += 1
            while wait > 0:
                yield Progress()  # a wait that the server asked for is no stall
                await asyncio.sleep(min(wait, _FIRST_WAIT))
                wait -= _FIRST_WAIT

    async def availability(self) -> Availability:
        try:
            await self._ask(self._url, "/models")
        except ModelError as error:
            if not (self._needs_no_listing() and error.status in (404, 405, 501)):
                return Availability("unavailable", str(error))
        return Availability("available", f"{without_secrets(self._url)} answers.")

    def _needs_no_listing(self) -> bool:
        return True

    def _give_way(self, request: Request, error: ModelError, refused: set[str]) -> bool:
        complaint = str(error).partition(": ")[2]
        # A local server answers 500 when its template or its grammar fails.
        about_request = error.status in (400, 404, 422) or (error.status == 500 and not self.remote)
        feature = about_request and self._blame(request, complaint, refused)
        if not feature or feature in refused:
            return False
        log.info("%s Going on without %s.", error, feature)
        refused.add(feature)
        if feature not in _FINE_NEXT_TIME:
            self._refused.add(feature)
        return True

    def _wait_after(self, error: ModelError, failures: int) -> float | None:
        # From a local server, 500 means a template or a grammar that will fail again.
        passing = error.status in PASSING or (error.status == 500 and self.remote)
        if failures >= self._retries or not (passing or isinstance(error, ConnectionLost)):
            return None
        if error.retry_after is not None:
            return error.retry_after if error.retry_after <= _LONGEST_WAIT else None
        return min(_FIRST_WAIT * 2.0**failures, _LONGEST_WAIT) * random.uniform(0.75, 1)

    def _body(self, body: Json, refused: Iterable[str]) -> Json:
        """`extra_body` has the last word, and None in it takes a field out."""
        kept = {key: value for key, value in body.items() if key not in refused}
        return {key: value for key, value in (kept | self._extra_body).items() if value is not None}

    def _connect(self, url: str) -> Transport:
        return connect(url, self._headers, self._timeout)

    async def _ask(self, url: str, path: str, body: Json | None = None) -> Any:
        limit = min(_PROBE_SECONDS, self._timeout)
        try:
            async with asyncio.timeout(limit):
                return await self._connect(url).request(path, body)
        except TimeoutError:
            raise ModelTimeout(
                f"{without_secrets(url)} did not answer within {limit:g} s."
            ) from None


def names_a_cloud_model(name: str) -> bool:
    """Ollama relays these whether or not it lists them, through each API that it speaks."""
    return bool(re.search(r":([^:/]*-)?\s*cloud\s*$", name, re.I))


def refused_field(complaint: str, fields: Iterable[str]) -> str | None:
    """The first of the fields that a server says it does not take. A bad value is not that."""
    if not _REFUSES.search(complaint):
        return None
    return next((field for field in fields if re.search(rf"\b{field}\b", complaint, re.I)), None)


def key_header(name: str, api_key: str | None, scheme: str = "") -> dict[str, str]:
    if not isinstance(api_key, str | None):
        raise UsageError(f"api_key must be text, not {type(api_key).__name__}.")
    return {name: scheme + api_key.strip()} if api_key and api_key.strip() else {}
