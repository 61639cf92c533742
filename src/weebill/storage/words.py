"""Search by shared words. FTS5 finds the entries, and rare words count for more.

FTS5's own `bm25()` reads every entry that holds a word, so its cost grows with the store, and its
scores do not say whether anything fits at all. Here each word reads a bounded number of entries.
"""

from __future__ import annotations

import difflib
import hashlib
import heapq
import math
import re
import sys
import unicodedata
from collections import defaultdict
from sqlite3 import Connection

EVERY_ENTRY = range(sys.maxsize)

_MOST_TERMS = 24
_MOST_TERMS_GARBLED = 6
_COMMON = 500
"""A word in this many entries is common: only its newest entries are read."""
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+"
)
_JOINED = re.compile(r"\b\w+(?:[-/.:]\w+)+", re.ASCII)
_HAN = re.compile("[\u3400-\u9fff]")
_HIRAGANA = re.compile("[\u3040-\u309f]")
_DOUBTFUL = 0.2
"""The weight of a pair of characters that is probably no word, or only grammar."""
_NOT_ASCII_WORD = re.compile("[^a-z0-9]")
_FILLERS = frozenset(
    """a about am an and any are as at be been by can could d did do does for from get had has
    have he her his how i if in is it its ll m many me much my of on or our please re s she should
    t tell that the their them there they this to us ve was we were what when where which who
    whom whose why will with would you your""".split()  # noqa: SIM905
)


def indexed(namespace: str, text: str) -> str:
    """The text as the index holds it. Stored entries keep theirs, so this may only gain words."""
    mark = _mark(namespace)
    # A single character is found as the start of a pair. The last of a run starts none.
    ends = [run[-1] for run in _UNSPACED.findall(text) if run[1:]]
    return " ".join(mark + word for word in (*_split(text), *ends))


def telling(text: str) -> set[str]:
    """Its words but for fillers, without the accents of Latin letters."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
    return {word for word in (*_split(bare), *_codes(bare)) if word not in _FILLERS}


def matches(
    db: Connection, namespace: str, query: str, limit: int, within: range = EVERY_ENTRY
) -> dict[int, float]:
    """The best entries, each with the share of the query that it covers, from 0 to 1."""
    mark = _mark(namespace)
    terms = {_as_term(mark, word): word for word in (*_terms(query), *_codes(query)[:_MOST_TERMS])}

    def holders(*conditions: str) -> list[int]:
        rows = db.execute(
            "SELECT rowid FROM words WHERE words MATCH ? AND rowid >= ? AND rowid < ? "
            "ORDER BY rowid DESC LIMIT ?",
            (" AND ".join(conditions), within.start, within.stop, _COMMON),
        )
        return [entry for (entry,) in rows]

    found = {term: set(holders(term)) for term in terms}
    size = min(_size(db, namespace), len(within))
    weights = {
        term: math.log(1 + (size + 1) / (len(held) + 1)) * _credit(terms[term], bool(held))
        for term, held in found.items()
    }
    common = [term for term, held in found.items() if len(held) == _COMMON]
    rare = " OR ".join(term for term, held in found.items() if 0 < len(held) < _COMMON)
    together = holders(*common) if len(common) > 1 else []
    for term in common:
        found[term].update(together, holders(term, f"({rare})") if rare else ())

    whole = sum(weights.values())
    covered: defaultdict[int, float] = defaultdict(float)
    for term, held in found.items():
        share = weights[term] / whole
        for entry in held:
            covered[entry] += share
    best = heapq.nlargest(limit, zip(covered.values(), covered, strict=True))
    return {entry: share for share, entry in best}


def garbled(db: Connection, namespace: str, query: str, newest: int) -> dict[int, float]:
    """As `matches`, for titles that misspell the query's words or run them together."""
    rows = db.execute(
        "SELECT title, id FROM entries WHERE namespace = ? AND title IS NOT NULL "
        "ORDER BY id DESC LIMIT ?",
        (namespace, newest),
    )
    # A number or a short word that is one character off means something else.
    squashed = {re.sub(r"\W", "", title.casefold()): entry for title, entry in rows}
    titles = [title for title in squashed if title.isalpha() and len(title) > 5]
    asked = _terms(query)[:_MOST_TERMS_GARBLED]
    return {
        squashed[title]: count / len(asked)
        for count in (1, 2, 3)
        for at in range(len(asked) - count + 1)
        for title in difflib.get_close_matches("".join(asked[at : at + count]), titles, 1, 0.9)
    }


def _terms(query: str) -> list[str]:
    asked = list(dict.fromkeys(_split(query)))
    chosen = [word for word in asked if word not in _FILLERS] or asked
    # A Chinese or Japanese word may be one character, and nothing shows where it ends.
    signs = _HAN.findall("".join(chosen))
    most = _MOST_TERMS * (3 if _UNSPACED.search(query) else 1)
    return list(dict.fromkeys([*chosen[:most], *signs[:_MOST_TERMS]]))


def _codes(text: str) -> list[str]:
    """Dates, versions and ids, each as its parts with spaces between. The parts are common."""
    joined = (word for word in _JOINED.findall(text) if any(map(str.isdigit, word)))
    return [" ".join(parts) for word in joined if (parts := _split(word))[1:]]


def _as_term(mark: str, words: str) -> str:
    phrase = " ".join(mark + word for word in words.split())
    return f'"{phrase}"*' if len(words) == 1 and _UNSPACED.match(words) else f'"{phrase}"'


def _credit(word: str, occurs: bool) -> float:
    """Most pairs of characters straddle two words. One that occurs nowhere is not missed."""
    if len(word) == 1 or not _UNSPACED.match(word):
        return 1
    return (1 if occurs else _DOUBTFUL) * (_DOUBTFUL if _HIRAGANA.search(word) else 1)


def _size(db: Connection, namespace: str) -> int:
    """How many entries there are. Counting stops where more would hardly change the weights."""
    (size,) = db.execute(
        "SELECT count(*) FROM "
        "(SELECT 1 FROM entries WHERE namespace = ? AND title IS NOT NULL LIMIT ?)",
        (namespace, _COMMON * 10),
    ).fetchone()
    return int(size)


def _mark(namespace: str) -> str:
    """Starts each word, so that a search reads only its namespace. Stemming passes over digits.

    Two namespaces may share a mark, so what is found must still be checked.
    """
    return f"{int.from_bytes(hashlib.sha256(namespace.encode()).digest()[:4]):010}"


def _split(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text).casefold()
    spaced = _NOT_ASCII_WORD.sub(lambda found: _kept(found[0]), text)
    return _UNSPACED.sub(_pairs, spaced).split()


def _kept(character: str) -> str:
    if character == "\u00ad":  # a soft hyphen
        return ""
    return character if unicodedata.category(character)[0] in "LNM" else " "


def _pairs(found: re.Match[str]) -> str:
    """Scripts without spaces have no words to split at, so pairs of characters stand in."""
    run = found[0]
    return f" {' '.join(run[at : at + 2] for at in range(max(1, len(run) - 1)))} "
