"""Text as comparable words. Fillers and stems serve ranking and searching, and decide nothing."""

from __future__ import annotations

import functools
import itertools
import re
import unicodedata

_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED}]+|\d+|[^\W\d_{_UNSPACED}]+")
_ENDINGS = re.compile(r"(ations?|ions?|ments?|ings?|ied|ies|ed|es|(?<![su])s|e|y)$")

FILLERS = frozenset(
    """a about all also am an and any are as at be been but by can could d did do does for from
    give given had has have her here him his how i if in into is it its just know let like ll m
    many me much my need now of on or our please re s she should so some specific specified t tell
    than that the their them then there these they this those to us using ve want was we were
    what when where which who whose will with would you your""".split()  # noqa: SIM905
)


def fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    split = unicodedata.normalize("NFKD", text.casefold())
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", split))


def words(text: str) -> list[str]:
    """Its words, with identifiers split. Scripts without spaces give pairs of characters."""
    found = []
    for word in _WORD.findall(fold(_CAMEL.sub(" ", text))):
        if word[0] >= "\u0e00" and len(word) > 2 and re.match(f"[{_UNSPACED}]", word):
            found += [word[at : at + 2] for at in range(len(word) - 1)]
        else:
            found.append(word)
    return found


def labelled_numbers(text: str) -> list[tuple[str, str]]:
    """Each run of digits, after the word that stands before it: ("berth", "35")."""
    return [pair for pair in itertools.pairwise(words(text)) if pair[1].isdecimal()]


@functools.lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """Crude, but equal for `cancel`, `cancelled` and `cancellation`."""
    short = _ENDINGS.sub("", word)
    short = short if len(short) > 2 else word
    return short[:-1] if len(short) > 3 and short[-1] == short[-2] and short.isalpha() else short


def terms(text: str) -> list[str]:
    """The stems of the words that carry meaning."""
    return [stem(word) for word in words(text) if word not in FILLERS]
