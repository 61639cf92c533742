"""A JSON Schema's regular expressions are ECMAScript's. This spells them as Python's.

It also matches them without the risk of endless backtracking.
"""

from __future__ import annotations

import functools
import re
import sys
import time
import unicodedata

from weebill.core.bridge import IN_BROWSER
from weebill.core.interrupting import Interruptible

_TOKEN = re.compile(
    r"\\[pPu]\{[^}]*\}|\\k<\w+>|\\c[A-Za-z]|\\.|\(\?<(?![=!])|\[\^\]|\[\^?|.", re.DOTALL
)
# Python's own take in the digits and letters of every script, and its $ a last line break.
_IN_A_CLASS = {r"\d": "0-9", r"\w": "A-Za-z0-9_", "[": r"\[", "[^": r"\[^", "&": r"\&", "|": r"\|"}
_IN_A_CLASS |= {"~": r"\~", r"\<": "<", r"\>": ">"}
_OUTSIDE = {"$": r"\z" if IN_BROWSER else r"\Z", "(?<": "(?P<", "[^]": r"[\s\S]"}
_OUTSIDE |= {r"\d": "[0-9]", r"\D": "[^0-9]", r"\w": "[A-Za-z0-9_]", r"\W": "[^A-Za-z0-9_]"}
_OUTSIDE |= {r"\b": r"(?a:\b)", r"\B": r"(?a:\B)", r"\<": "<", r"\>": ">"}
_LONGEST_SECONDS = 1
_CATEGORIES = {
    "Letter": "L",
    "Alphabetic": "L",
    "Uppercase_Letter": "Lu",
    "Lowercase_Letter": "Ll",
    "Number": "N",
    "Decimal_Number": "Nd",
    "Mark": "M",
    "Punctuation": "P",
    "Symbol": "S",
}


class Pattern(str):
    """Python's spelling, which messages show as it was written."""

    written: str

    def __repr__(self) -> str:
        return repr(self.written)


def is_found(pattern: str, text: str, flags: int = 0) -> bool:
    """`re.search`, which would hold up the whole process. This raises `TimeoutError` instead."""
    search = _search_in_a_browser if IN_BROWSER else _search
    try:
        return bool(search(pattern, text, flags))
    except TimeoutError:
        raise TimeoutError(
            f"the pattern {pattern!r:.120} took over {_LONGEST_SECONDS} s on {text!r:.40}"
        ) from None


def _search(pattern: str, text: str, flags: int) -> object:
    import regex

    flags = flags ^ re.ASCII | regex.ASCII if flags & re.ASCII else flags
    return regex.search(_with_plain_braces(pattern), text, flags, timeout=_LONGEST_SECONDS)


def _search_in_a_browser(pattern: str, text: str, flags: int) -> object:
    """Pyodide has no wheel of `regex`. But its one thread is the main one, where `re` can end."""
    compiled, due = re.compile(pattern, flags), time.monotonic() + _LONGEST_SECONDS
    return Interruptible(lambda: time.monotonic() > due).run(lambda: compiled.search(text))


@functools.lru_cache(maxsize=256)
def _with_plain_braces(pattern: str) -> str:
    """To `re`, the braces of `/users/{id}` are text. To `regex` they ask for a fuzzy match."""
    return re.sub(r"(\\N\{|\\.)|\{(?!(?:\d+|\d*,\d*)\})", lambda found: found[1] or r"\{", pattern)


def translated(written: str) -> Pattern:
    """Raises `re.error` if it cannot be checked."""
    parts: list[str] = []
    in_class = after_set = False
    for token in _TOKEN.findall(written):
        is_set = token[:2] in (r"\d", r"\w", r"\s", r"\D", r"\W", r"\S", r"\p", r"\P")
        if in_class and is_set and parts[-1] == "-":  # no range, but a hyphen
            parts[-1] = r"\-"
        parts.append(r"\-" if in_class and after_set and token == "-" else _spelt(token, in_class))
        in_class = token not in ("]", "[^]") if in_class else token in ("[", "[^")
        after_set = is_set
    pattern = Pattern("".join(parts))
    pattern.written = written
    re.compile(pattern)
    return pattern


def _spelt(token: str, in_class: bool) -> str:
    if len(token) <= 2 or token[0] != "\\":
        return (_IN_A_CLASS if in_class else _OUTSIDE).get(token, token)
    kind, name = token[1], token[3:-1]
    if kind in "pP":
        ranges = _ranges(_CATEGORIES.get(name, name), kind == "p")
        return ranges if in_class else f"[{ranges}]"
    if kind == "u":
        return rf"\U{name:0>8}"
    return f"(?P={name})" if kind == "k" else rf"\x{ord(token[2]) % 32:02x}"


@functools.cache
def _ranges(category: str, inside: bool) -> str:
    members = bytes(
        unicodedata.category(chr(point)).startswith(category) for point in range(sys.maxunicode + 1)
    )
    if not (category and any(members)):
        raise re.error(f"\\p{{{category}}} is not a general category")
    runs = re.finditer(b"\1+" if inside else b"\0+", members)
    return "".join(rf"\U{run.start():08x}-\U{run.end() - 1:08x}" for run in runs)
