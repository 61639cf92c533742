"""Text and JSON from a file or from standard input, as people really save them."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from weebill.core.decoding import NotText, UnsureEncoding, check_encoding, decode
from weebill.core.errors import UsageError

MOST_BYTES = 10_000_000


def read_text(path: Path | None, encoding: str | None = None) -> str:
    """None is standard input."""
    if path is not None:
        with path.open("rb") as file:
            return _decode(file.read(MOST_BYTES + 1), str(path), encoding)
    stream = getattr(sys.stdin, "buffer", sys.stdin)
    data = stream.read(MOST_BYTES + 1) if stream else b""
    return _decode(data.encode() if isinstance(data, str) else data, "Standard input", encoding)


def read_json(path: Path | None) -> Any:
    text = read_text(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        why = error if text.strip() else "it is empty"
        raise UsageError(f"{path or 'Standard input'} is not JSON: {why}.") from None


def argument_text(words: Sequence[str]) -> str:
    """Bytes that the locale could not read, as under LANG=C, are taken as UTF-8."""
    return _decode(" ".join(words).encode(errors="surrogateescape"), "The prompt")


def at_a_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def input_is_waiting() -> bool:
    """Whether something has been piped in. It is left unread."""
    try:
        import fcntl
        import termios

        return not at_a_terminal() and any(fcntl.ioctl(sys.stdin, termios.FIONREAD, bytes(4)))
    except (ImportError, OSError, TypeError, ValueError):  # Windows, or no real file
        return False


def _decode(data: bytes, source: str, encoding: str | None = None) -> str:
    check_encoding(encoding)
    if len(data) > MOST_BYTES:
        raise UsageError(f"{source} is larger than the limit of {MOST_BYTES // 10**6} MB.")
    try:
        text = decode(data, encoding).readable
    except UnsureEncoding as error:
        raise UsageError(f"{source} {error.with_remedy('--encoding')}.") from None
    except NotText as error:
        raise UsageError(f"{source} {error}.") from None
    if "\0" in text:
        raise UsageError(f"{source} is not text: it holds a zero byte.")
    return text
