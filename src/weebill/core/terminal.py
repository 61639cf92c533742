"""Makes text from a model, a tool or a file safe to show in a terminal."""

from __future__ import annotations

import json
import re
from typing import Any

from weebill.core.trimming import clip

# Control characters but tab and newline, those that reorder or split a line, and half-characters.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]",
)


def printable(text: str) -> str:
    """The text with its control characters spelled out, such as `\\x1b`."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, limit: int | None = None) -> str:
    """`printable` on a single line, and cut to `limit` characters."""
    line = printable(re.sub(r"\s*[\t\n]\s*", " ", text.strip()))
    return line if limit is None else clip(line, limit)


def printable_json(plain: Any, indent: int | None = None) -> str:
    """JSON that reads back exactly, with nothing in it that a terminal would obey."""
    text = json.dumps(plain, ensure_ascii=False, indent=indent)
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
