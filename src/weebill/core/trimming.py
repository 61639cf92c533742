"""The ways in which a text is cut to a number of characters."""

from __future__ import annotations


def clip(text: str, limit: int) -> str:
    """Its start. The ellipsis counts towards the limit."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def first_words(text: str, limit: int) -> str:
    """Its start on one line, and then an ellipsis. Only the start of a huge text is read."""
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit and len(text) <= limit * 4 else f"{line[:limit]}…"


def both_ends(text: str, limit: int) -> str:
    """Without its middle, since a long paste has its question at the start or at the end."""
    half = limit // 2
    return text if len(text) <= limit else f"{text[:half]} … {text[-half:]}"


def trim(text: str, limit: int) -> str:
    """The start of a text, with a marker that says how much is missing."""
    if len(text) <= limit:
        return text
    return f"{text[:limit]}… [truncated: {len(text) - limit} more characters]"
