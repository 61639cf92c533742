"""Picks the parts of a long text that bear on a question."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

from weebill.calling.words import fold, terms
from weebill.core.splitting import split_text

_PIECE_CHARS = 400
_GAP = "\n…\n"
_BLOCK_CHARS = 4000
_MOST_BLOCKS = 25


def excerpt(text: str, question: str, max_chars: int = 2000) -> str:
    """The parts that share most with the question, in their order. Empty if none shares a word.

    Room that is left goes to what stands next to them, as a heading's answer follows it.
    """
    pieces = split_text(text, min(_PIECE_CHARS, max_chars))
    scores = _scores(pieces, question)
    if not any(scores):
        return ""
    if len(text) <= max_chars:
        return text.strip()
    return _joined(pieces, [each or None for each in _worth(scores)], max_chars).strip()


def abridged(text: str, question: str, max_chars: int) -> str:
    """Its start, which says what it is, and the parts that share most with the question."""
    pieces = split_text(_narrowed(text, question), max(min(_PIECE_CHARS, max_chars // 3), 1))
    worth = _worth(_scores(pieces, question))
    return _joined(pieces, [math.inf, *worth[1:]], max_chars).rstrip()


def _narrowed(text: str, question: str) -> str:
    """Splitting and stemming megabytes takes minutes, so plain searches pick blocks first."""
    if len(text) <= _BLOCK_CHARS * _MOST_BLOCKS:
        return text
    wanted, blocks, start = set(terms(question)), [], 0
    while start < len(text):
        limit = start + _BLOCK_CHARS
        end = text.rfind("\n", limit - _BLOCK_CHARS // 2, limit) + 1 or limit
        blocks.append(text[start:end])
        start = end
    found = [{term for term in wanted if term in block} for block in map(fold, blocks)]
    return _joined(blocks, [math.inf, *_by_rarity(found)[1:]], _BLOCK_CHARS * _MOST_BLOCKS)


def _worth(scores: Sequence[float]) -> list[float]:
    padded = [0, *scores, 0]
    return [own + padded[at] / 2 + padded[at + 2] / 8 for at, own in enumerate(scores)]


def _joined(pieces: Sequence[str], worth: Sequence[float | None], max_chars: int) -> str:
    """The worthiest pieces that fit, and of equals the earliest. None leaves a piece out."""
    chosen, room = set(), max_chars + len(_GAP)
    for _, at in sorted((-each, at) for at, each in enumerate(worth) if each is not None):
        if (size := len(pieces[at]) + len(_GAP)) <= room:
            chosen.add(at)
            room -= size
    parts = ((_GAP if at - 1 not in chosen else "") + pieces[at] for at in sorted(chosen))
    return "".join(parts).removeprefix(_GAP)


def _scores(pieces: list[str], question: str) -> list[float]:
    wanted = set(terms(question))
    return _by_rarity([wanted.intersection(terms(piece)) for piece in pieces])


def _by_rarity(found: Sequence[set[str]]) -> list[float]:
    """A word that few pieces have counts for more."""
    counts = Counter(term for shared in found for term in shared)
    rarity = {term: math.log(1 + len(found) / count) for term, count in counts.items()}
    return [math.fsum(map(rarity.__getitem__, shared)) for shared in found]
