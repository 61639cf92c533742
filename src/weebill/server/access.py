"""Who may make a request: its address, its Host, its Origin and its key."""

from __future__ import annotations

import hmac
import re
from collections.abc import Callable, Collection
from typing import Any
from urllib.parse import urlsplit

from starlette.requests import Request

from weebill.core import bridge
from weebill.core.arguments import several
from weebill.core.errors import UsageError
from weebill.models.addresses import host_of, is_loopback
from weebill.server.failures import HttpFailure

Identify = Callable[[Request], Any]


def is_local(address: str) -> bool:
    """Whether a socket's address or name leads only to this machine."""
    address = address.removeprefix("::ffff:")
    return is_loopback(f"//[{address}]" if ":" in address else f"//{address}")


class Access:
    def __init__(
        self,
        api_key: str | None,
        user: Identify | None,
        hosts: Collection[str],
        origins: Collection[str],
    ) -> None:
        if not (api_key is None or (isinstance(api_key, str) and re.fullmatch("[!-~]+", api_key))):
            raise UsageError("An API key is ASCII text without spaces, and is not empty.")
        if not (user is None or callable(user)):
            raise UsageError("user= is a function from a request to its user's id, or to None.")
        self._key, self._identify = api_key, user
        self._hosts = {host_of(f"//{host}") for host in several(hosts)}
        self.origins = [origin.rstrip("/").lower() for origin in several(origins)]
        if self._hosts and not self.protected:
            raise UsageError("A server that answers to another host name needs an API key.")
        for origin in self.origins:
            if not re.fullmatch(r"[a-z][a-z0-9+.-]*://[^/*\s]+", origin):
                raise UsageError(f"{origin!r:.80} is no origin. Write one as https://example.org.")

    @property
    def protected(self) -> bool:
        """Whether it is set up for more than this machine's own user."""
        return self._key is not None or self._identify is not None

    def check_source(self, request: Request) -> None:
        """Refuse another machine that has no key to show, and any web page but our own."""
        server, client = request.scope.get("server"), request.scope.get("client")
        on_loopback = not server or "/" in server[0] or is_local(server[0])  # or a Unix socket
        if not self.protected and not (on_loopback and (not client or is_local(client[0]))):
            raise HttpFailure(403, "This server has no API key, so it answers only on loopback.")
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        # A web page can point its own name at loopback, and is then of the same origin.
        if on_loopback and not self._is_our_name(host):
            advice = "Name it with --allow-host, or hosts=."
            raise HttpFailure(
                403, f"This server does not answer to the Host {host!r:.80}. {advice}"
            )
        if origin is not None and not self._is_our_page(origin.lower(), host):
            advice = "Name it with --allow-origin, or origins=."
            raise HttpFailure(403, f"Pages of {origin!r:.80} may not use this server. {advice}")

    async def admit(self, request: Request) -> str | None:
        """The user's id, as the application knows it, or else as the client's header has it."""
        if self._key is not None:
            scheme, _, given = request.headers.get("authorization", "").partition(" ")
            fits = hmac.compare_digest(given.strip().encode(), self._key.encode())
            if not (fits and scheme.lower() == "bearer"):
                message = "The API key is missing or wrong. Send it as `Authorization: Bearer KEY`."
                raise HttpFailure(401, message, code="invalid_api_key")
        if self._identify is None:
            return request.headers.get("weebill-user") or None
        user = await bridge.call_any(self._identify, request)
        if not user:
            raise HttpFailure(401, "You are not signed in.", code="unknown_user")
        if type(user) not in (str, int):  # True would make one user of everybody
            raise UsageError(f"user= must give an id or None, not a {type(user).__name__}.")
        return str(user)

    def _is_our_name(self, host: str) -> bool:
        try:
            return is_loopback(f"//{host}") or host_of(f"//{host}") in self._hosts
        except ValueError:
            return False

    def _is_our_page(self, origin: str, host: str) -> bool:
        try:
            return origin in self.origins or urlsplit(origin).netloc == host != ""
        except ValueError:
            return False
