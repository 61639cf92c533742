"""The namespace of a client that a shared server cannot tell from the others."""

import os

_GUEST = "weebill:guest:"


def guest_namespace() -> str:
    """No other request has it, so nothing that is kept under it is found again."""
    return _GUEST + os.urandom(16).hex()


def is_guest(namespace: str | None) -> bool:
    return namespace is not None and namespace.startswith(_GUEST)
