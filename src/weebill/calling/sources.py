"""What has really been said in a conversation: the words and numbers that a value may come from."""

from __future__ import annotations

import difflib
import itertools
import math
import re
from collections.abc import Iterable, Iterator

from weebill.calling.view import View, user_texts
from weebill.calling.words import alike, fold, terms, words

_FIGURE = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?|(?<!\d)\.\d+")
_SCALED = re.compile(
    r"(?<!\d)(?:(\d+(?:\.\d+)?)\s*(?:e([-+]?\d{1,2})\b|[x×*]\s*10\s*\^\s*\(?([-+]?\d{1,2}))"
    r"|(\d+)/([1-9]\d*))"
)
_TOKEN = re.compile(r"[\w@][\w@.:/+#-]*\w|\w")
_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_UNITS += " fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_COUNTING = {*_UNITS.split(), *_TENS.split()} - {"one"}
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_SPELLED: dict[str, float] = {
    **{word: number for number, word in enumerate(_UNITS.split())},
    **{word: 10 * number for number, word in enumerate(_TENS.split(), 2)},
    **{word: number for number, word in enumerate(_ORDINALS.split(), 1)},
    "half": 0.5,
    "quarter": 0.25,
    "once": 1,
    "single": 1,
    "twice": 2,
    "double": 2,
    "couple": 2,
    "pair": 2,
    "dozen": 12,
    "hundred": 100,
    "thousand": 1e3,
    "million": 1e6,
}
# A span of time, in the units that a tool may count it in.
_SPANS = {
    "hour": (1, 60),
    "day": (1, 24),
    "daily": (1, 365),
    "tomorrow": (1,),
    "week": (1, 7),
    "weekly": (7, 52),
    "fortnight": (14,),
    "month": (1, 30),
    "monthly": (1, 12),
    "quarterly": (4,),
    "year": (1, 12),
    "annually": (1,),
    "yearly": (1,),
    "decade": (10,),
    "century": (100,),
}
_COUNTED_SPAN = re.compile(
    rf"\b(\d{{1,4}}|an?|{'|'.join(_UNITS.split())})( and a half)? (hour|day|week|month|year)s?\b"
    r"( and a half)?"
)
# Percentages, thousands, and the usual changes of unit.
_FACTORS = (100, 1e3, 1e6, 1e9, 60, 3600, 12, 24, 7)
_MOST_OPERANDS = 12
_LARGEST = 1e290  # past it, a float overflows
_NEARLY = 0.85


def figures(text: str) -> list[float]:
    """The numbers written in digits."""
    return [float(found.replace(",", "")) for found in _FIGURE.findall(text)]


def counts(text: str) -> list[float]:
    """Those too that are spelled, but for "one", which seldom counts anything."""
    return [*figures(text), *(_SPELLED[word] for word in words(text) if word in _COUNTING)]


def _numbers(text: str) -> Iterator[float]:
    yield from figures(text)
    yield from (float(digits) for digits in re.findall(r"\d+", text))
    for base, exponent, power, above, below in _SCALED.findall(text):
        yield float(above) / float(below) if above else float(f"{base}e{exponent or power}")
    for count, half, unit, late in _COUNTED_SPAN.findall(text.lower()):
        amount = float(count) if count[0].isdigit() else _SPELLED.get(count, 1)
        yield from ((amount + 0.5 * bool(half or late)) * each for each in _SPANS[unit])
    before = 0.0
    for word in words(text):
        value = _SPELLED.get(word)
        if value is not None:
            yield value
            value = before * value if before and value >= 100 else before + value
            yield value
        before = (value or 0.0) if word != "and" else before
        yield from _SPANS.get(word.removesuffix("s"), ())


class Sources:
    def __init__(self, texts: Iterable[str]) -> None:
        self.text = "\n".join(texts)
        self._folded = fold(self.text)
        self.terms = set(terms(self.text))
        self.numbers = list(dict.fromkeys(_numbers(self.text)))
        self._asked = self.numbers
        self.conversation = self
        """The same without the instruction."""

    @classmethod
    def of(cls, view: View) -> Sources:
        """The instruction, the user's words and the results. Never the model's own."""
        said = [m.content for m in view.messages if m.role != "assistant" and m.ok]
        sources = cls([view.instruction, *said])
        sources._asked = cls(user_texts(view.messages)).numbers
        sources.conversation = cls(said) if view.instruction else sources
        return sources

    def quotes(self, text: str) -> bool:
        """Whether the text is there whole, and not as part of a longer word."""
        wanted = re.escape(fold(text).strip())
        return bool(wanted and re.search(rf"(?<![^\W_]){wanted}(?![^\W_])", self._folded))

    def mentions(self, term: str) -> bool:
        return term in self.terms or any(alike(term, known) for known in self.terms)

    def share(self, text: str) -> float:
        """How much of the text's wording is there, from 0 to 1."""
        if self.quotes(text):
            return 1.0
        wanted = terms(text)
        return sum(map(self.mentions, wanted)) / len(wanted) if wanted else 0.0

    def count(self, value: object) -> int:
        """How often a number or a text is there."""
        if not isinstance(value, int | float):
            return self._folded.count(fold(str(value)))
        spelled = [_SPELLED.get(word) for word in words(self.text)]
        return [*figures(self.text), *spelled].count(value)

    def states(self, number: float) -> bool:
        return abs(number) < _LARGEST and any(_same(abs(number), known) for known in self.numbers)

    def converts(self, number: float) -> bool:
        """Whether the number was stated, perhaps in another unit."""
        if abs(number) >= _LARGEST:
            return self.quotes(str(number))
        scaled = (each for factor in _FACTORS for each in (number * factor, number / factor))
        return self.states(number) or (number != 0 and any(map(self.states, scaled)))

    def yields(self, number: float) -> bool:
        """Whether the number was stated, or is one step of arithmetic from one that the user gave.

        Between them, the figures of a few results yield nearly any small number.
        """
        if abs(number) >= _LARGEST:
            return self.quotes(str(number))
        operands = {*self._asked[-_MOST_OPERANDS:], *self.numbers[-_MOST_OPERANDS:]}
        every = itertools.permutations(operands, 2)
        pairs = [(a, b) for a, b in every if a in self._asked or b in self._asked]
        worked = (each for a, b in pairs for each in (a + b, a - b, a * b, a / (b or 1)))
        return self.converts(number) or any(_same(abs(number), each) for each in worked)

    def respelled(self, text: str) -> str | None:
        """The one word of the sources that the text is a slightly wrong copy of."""
        tokens = {token for token in _TOKEN.findall(self.text) if len(token) > 3}
        digits = re.sub(r"\D", "", text)
        near = difflib.get_close_matches(text, tokens, 2, _NEARLY)
        near = [token for token in near if re.sub(r"\D", "", token) == digits]
        return near[0] if len(near) == 1 else None


def _same(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=1e-9)
