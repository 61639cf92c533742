"""Splits long text at the boundaries that a reader would choose."""

from __future__ import annotations

import re
import unicodedata

from weebill.core.arguments import check_count
from weebill.core.errors import UsageError

_CLOSERS = "[\"'”’»)\\]」』）]{0,3}"
_NOT_ABBREVIATION = "".join(
    rf"(?<!\b{word})"
    for word in ("[A-Z]", "Mr", "Mrs", "Ms", "Dr", "Prof", "St", "vs", r"e\.g", r"i\.e")
)

SENTENCE_END = re.compile(
    rf"(?:{_NOT_ABBREVIATION}\.|[!?…؟।]){_CLOSERS}\s+|[。！？]{_CLOSERS}(?![。！？])\s*"
)

# Strongest first. A piece ends where a match does.
_BOUNDARIES = (
    re.compile(r"\n(?:[ \t\r]*\n)+|[\f\u2029]"),
    # A line break in the middle of a sentence is only wrapping.
    re.compile(rf"(?<=[.!?:…。！？]){_CLOSERS}[ \t\r]*\n|\n(?=[-*#|•]|\d+[.)] )"),
    SENTENCE_END,
    re.compile(r"[\r\n]+"),
    re.compile(r"[,;:]\s+|[，、；：]"),
    re.compile(r"\s+"),
)
_JOINER = "\u200d"


def sentences(text: str) -> list[str]:
    """Its sentences, of which a line break also ends one."""
    lines = SENTENCE_END.sub(r"\g<0>\n", text).split("\n")
    return [line for line in lines if line.strip()]


def split_text(text: str, max_chars: int) -> list[str]:
    """Pieces of at most `max_chars` characters that join to exactly `text`. None is empty.

    It cuts between paragraphs where it can, else between sentences, lines, clauses or words.
    """
    if not isinstance(text, str):
        raise UsageError(f"split_text takes text, not {type(text).__name__}.")
    check_count("max_chars", max_chars)
    pieces, start = [], 0
    while len(text) - start > max_chars:
        end = _piece_end(text, start, max_chars)
        pieces.append(text[start:end])
        start = end
    return [*pieces, text[start:]] if text else []


def _piece_end(text: str, start: int, size: int) -> int:
    limit = start + size
    for boundary in _BOUNDARIES:
        last = None
        # One character more shows whether a mark at the limit really ends a sentence.
        for match in boundary.finditer(text, start, limit + 1):
            if match.start() < limit and (match.end() <= limit or text[limit].isspace()):
                last = min(match.end(), limit)
        if last is None:
            continue
        # A very short piece is worth making only if that keeps the next unit whole.
        next_fits = len(text) - last <= size or boundary.search(text, last, last + size)
        if last - start >= size // 4 or next_fits:
            return _between_characters(text, start, last)
    return _between_characters(text, start, limit)


def _between_characters(text: str, start: int, end: int) -> int:
    """Backs away from the middle of what is shown as one character, such as an accent."""
    return next((at for at in range(end, start, -1) if not _continues(text, at)), end)


def _continues(text: str, at: int) -> bool:
    before, after = text[at - 1], text[at]
    return (
        _JOINER in (before, after)
        or before + after == "\r\n"
        or unicodedata.category(after).startswith("M")
        or "\U0001f3fb" <= after <= "\U0001f3ff"  # skin tones
    )
