"""Scores tools against a request: by shared words and, with an embedder, by meaning."""

from __future__ import annotations

import math
import operator
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from weebill.calling import english
from weebill.calling.parameters import once_a_tool, parameters
from weebill.calling.words import terms, words
from weebill.core.errors import ModelError
from weebill.models.contract import Embedder
from weebill.tools.definition import Tool

_WORDS_SHARE = 0.3  # against 1 for meaning
_PREFIX = 5  # long words that start alike count as one, whatever their language's endings
_MOST_PARAMETERS, _MOST_CHOICES = 6, 8
_REQUEST_CHARS = 2000
_KEPT_VECTORS = 2048
_MEANING_WITHOUT_EMBEDDER = 0.35
_MEANING_IN_ANOTHER_LANGUAGE = 0.5

# Only tools' vectors are kept, never a user's text.
_vectors: dict[tuple[str, str], list[float]] = {}


@dataclass(frozen=True)
class Match:
    tool: Tool
    shared: float
    """The weight of the words in common, from 0 to 1."""
    meaning: float | None
    """The cosine of the two embeddings, if there is an embedder."""

    @property
    def score(self) -> float:
        return self.shared if self.meaning is None else self.meaning + _WORDS_SHARE * self.shared

    def closeness(self, text: str) -> float:
        """`meaning`, or a middling figure where the embedder cannot tell."""
        meaning = _MEANING_WITHOUT_EMBEDDER if self.meaning is None else self.meaning
        return meaning if english.is_english(text) else max(meaning, _MEANING_IN_ANOTHER_LANGUAGE)


def summary(tool: Tool) -> str:
    taken = (f"{each.name} {each.choices[:_MOST_CHOICES]}" for each in parameters(tool))
    details = ", ".join(" ".join(words(each)) for each in list(taken)[:_MOST_PARAMETERS])
    return f"{' '.join(words(tool.name))}: {tool.description} {details}"


@once_a_tool
def _vocabulary(tool: Tool) -> dict[str, float]:
    details = " ".join(f"{each.name} {each.choices or ''}" for each in parameters(tool))
    parts = ((details, 0.4), (tool.description, 0.7), (tool.name, 1.0))
    return {term[:_PREFIX]: weight for text, weight in parts for term in terms(text)}


class Ranker:
    """Ranks one set of tools, against as many texts as a run needs."""

    def __init__(self, tools: Sequence[Tool], embedder: Embedder | None) -> None:
        self.tools = tools
        self._embedder = embedder
        self._vocabularies = [_vocabulary(tool) for tool in tools]
        self._counts = Counter(term for known in self._vocabularies for term in known)
        self._ranked: dict[str, list[Match]] = {}

    async def rank(self, text: str) -> list[Match]:
        """Every tool, the best match first."""
        if text not in self._ranked:
            # A long paste has its question at the start or at the end.
            half = _REQUEST_CHARS // 2
            brief = text if len(text) <= _REQUEST_CHARS else f"{text[-half:]} {text[:half]}"
            matches = map(Match, self.tools, self._shared(brief), await self._meanings(brief))
            self._ranked[text] = sorted(matches, key=lambda match: -match.score)
        return self._ranked[text]

    def _shared(self, text: str) -> list[float]:
        total = len(self.tools)
        rarity = {
            term: math.log(1 + total / self._counts[term]) / math.log(1 + total)
            for term in {term[:_PREFIX] for term in terms(text)}
            if term in self._counts
        }
        sums = (
            sum(known.get(term, 0) * weight for term, weight in rarity.items())
            for known in self._vocabularies
        )
        return [1 - math.exp(-each / 2) for each in sums]

    async def _meanings(self, text: str) -> Sequence[float | None]:
        if self._embedder is None or not text.strip():
            return [None] * len(self.tools)
        keys = [(self._embedder.name, summary(tool)) for tool in self.tools]
        known = {key: _vectors.get(key) for key in keys}
        missing = [key for key, vector in known.items() if vector is None]
        try:
            asked, *fresh = await self._embedder.embed([text, *(key[1] for key in missing)])
        except ModelError:  # words alone still rank
            self._embedder = None
            return [None] * len(self.tools)
        if len(_vectors) > _KEPT_VECTORS:
            _vectors.clear()
        for key, vector in zip(missing, fresh, strict=True):
            known[key] = _vectors[key] = vector
        return [sum(map(operator.mul, asked, known[key] or ())) for key in keys]
