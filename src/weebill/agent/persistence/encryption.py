"""Makes a session's other entries unreadable without its head, which holds their secret.

So deleting the session's key is enough, in a store that knows nothing of the others.
"""

from __future__ import annotations

import base64
import hashlib
import os

_NONCE_BYTES = 16


def new_secret() -> str:
    return os.urandom(32).hex()


def seal(text: str, secret: str) -> str:
    nonce = os.urandom(_NONCE_BYTES)
    return base64.b64encode(nonce + _masked(text.encode(), secret, nonce)).decode()


def unseal(sealed: str, secret: str) -> str:
    """With the wrong secret this gives nonsense, which the head's checksum shows."""
    data = base64.b64decode(sealed)
    return _masked(data[_NONCE_BYTES:], secret, data[:_NONCE_BYTES]).decode(errors="replace")


def _masked(data: bytes, secret: str, nonce: bytes) -> bytes:
    # SHAKE as a stream cipher, since neither Python nor Pyodide comes with another.
    mask = hashlib.shake_256(secret.encode() + nonce).digest(len(data))
    return (int.from_bytes(data) ^ int.from_bytes(mask)).to_bytes(len(data))
