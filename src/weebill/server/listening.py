"""The socket, and uvicorn on it."""

from __future__ import annotations

import ipaddress
import socket

import uvicorn
from starlette.types import ASGIApp

from weebill.core.errors import UsageError

_BACKLOG = 2048
_KEEP_ALIVE_SECONDS = 75  # longer than a client's, so that none sends on a socket as it closes
_SHUTDOWN_SECONDS = 2


def listen(host: str, port: int, *, has_key: bool = False) -> socket.socket:
    """Port 0 takes a free one."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (has_key or ipaddress.ip_address(address[0]).is_loopback):
            raise UsageError(
                f"Other machines could reach {host}, so it needs a key. "
                "Pass --api-key, or set WEEBILL_SERVE_KEY."
            )
        listener = socket.create_server(address, family=family, backlog=_BACKLOG)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise UsageError(
            f"Cannot listen on {host}, port {port}: {cause.partition(' (')[0]}. "
            "Choose another --host or --port."
        ) from None
    # Connections inherit this. Without it, a reply's second packet waits 40 ms for the first.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def uvicorn_for(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        interface="asgi3",
        ws="none",
        log_config=None,
        access_log=False,
        backlog=_BACKLOG,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)
