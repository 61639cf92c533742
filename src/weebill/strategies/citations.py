"""Keeps an answer's citations to passages that the model was shown, and that hold its figures."""

from __future__ import annotations

import re
from collections.abc import Sequence

from weebill.calling.checks.numbers import FIGURE, figures, places, readings
from weebill.calling.view import Say
from weebill.calling.words import terms
from weebill.core.passages import Passage
from weebill.core.splitting import SENTENCE_END

_MARK = re.compile(r"(?<![\w\]]) ?\[(\d{1,2})\]| \[(\d{1,2})\]")
_URL = r"""https?://[^\s<>]*[^\s<>.,;:!?)\]'"]"""
_ADDRESS = re.compile(rf" ?(?:\(({_URL})\)|<({_URL})>|({_URL}))", re.IGNORECASE)
# The end of the text so far, where that may yet become a mark or an address.
_UNFINISHED = re.compile(r" ?(?:\[\d{0,2}|[(<]?(?:h|ht|htt|http\S*)?)\Z", re.IGNORECASE)
_BREAK = re.compile(rf"(?:{SENTENCE_END.pattern}|\n)(?=[^\s\[])")
"""A mark that follows a full stop belongs to the sentence before it."""
_NO_CLAIM = re.compile(rf"\[\d{{1,2}}\]|^[ \t]*\d{{1,2}}[.)] |{_URL}", re.MULTILINE)


def _drawn_on(answer: str, question: str, passages: Sequence[Passage]) -> list[int]:
    """Small models do not cite. These are the passages that the answer's words come from."""
    said = set(terms(answer))
    own, held = said - set(terms(question)), [set(terms(each.text)) for each in passages]
    numbers: list[int] = []
    while own and held:
        best = max(range(len(held)), key=lambda at: (len(own & held[at]), len(said & held[at])))
        if len(own & held[best]) < (2 if numbers else 1):
            break
        numbers.append(best + 1)
        own -= held[best]
    return sorted(numbers)


class Citations:
    """Passes the answer on as it comes, without false marks or addresses that nobody wrote."""

    def __init__(self, passages: Sequence[Passage], question: str, say: Say) -> None:
        self.text = ""
        self._passages, self._question, self._say, self._held = passages, question, say, ""
        self._cited: set[int] = set()
        self._asked = _values(question)
        self._values = {n: _values(f"{p.text}\n{p.label}") for n, p in enumerate(passages, 1)}
        read = "\n".join(f"{each.source}\n{each.text}" for each in passages)
        self._addresses = set(map(_address_in, _ADDRESS.finditer(read)))

    def feed(self, piece: str) -> None:
        self._held += piece
        unfinished = _UNFINISHED.search(self._held)
        ready = unfinished.start() if unfinished else len(self._held)
        # A mark waits for the end of its sentence, whose figures its passage has to hold.
        sentence = max((each.end() for each in _BREAK.finditer(self._held, 0, ready)), default=0)
        mark = _MARK.search(self._held, sentence, ready)
        self._release(mark.start() if mark else ready)

    def end(self) -> None:
        self._release(len(self._held))

    def sources(self, answer: str) -> tuple[list[int], list[str]]:
        """The numbers of the passages to cite, and the answer's figures that none of them holds."""
        stated, numbers = self._figures(answer), set(self._cited)
        if not stated:
            return sorted(numbers) or _drawn_on(answer, self._question, self._passages), []
        left = [each for each in stated if not any(self._holds(n, each) for n in numbers)]
        while left and (best := self._holding_most(left, answer)):
            numbers.add(best)
            left = [each for each in left if not self._holds(best, each)]
        return sorted(numbers), left

    def _release(self, length: int) -> None:
        whole, start = self.text + self._held[:length], len(self.text)
        pieces = []
        for mark in _MARK.finditer(whole, start):
            pieces += [whole[start : mark.start()], self._checked(mark)]
            start = mark.end()
        ready = _ADDRESS.sub(self._if_read, "".join([*pieces, whole[start:]]))
        self._held = self._held[length:]
        if ready:
            self.text += ready
            self._say(ready)

    def _checked(self, mark: re.Match[str]) -> str:
        """The mark, the right one in its place, or nothing."""
        written = mark[1] or mark[2]
        number: int | None = int(written)
        if number not in self._values:
            return ""
        breaks = [0, *(each.end() for each in _BREAK.finditer(mark.string)), len(mark.string)]
        start = max(at for at in breaks if at <= mark.start())
        sentence = mark.string[start : min(at for at in breaks if at >= mark.end())]
        stated = self._figures(sentence)
        if stated and not any(self._holds(int(written), each) for each in stated):
            number = self._holding_most(stated, sentence)
        if number is None:
            return ""
        self._cited.add(number)
        return mark[0].replace(written, str(number))

    def _figures(self, text: str) -> list[str]:
        """Those that it states. The question's own need no source."""
        found = figures(_NO_CLAIM.sub(" ", text))
        return [each for each in found if not readings(each) & self._asked]

    def _holds(self, number: int, figure: str) -> bool:
        """A figure with decimals may have been rounded."""
        return any(
            said == (round(value, places(said)) if places(said) else value)
            for said in readings(figure)
            for value in self._values[number]
        )

    def _holding_most(self, stated: Sequence[str], text: str) -> int | None:
        said = set(terms(text))
        scores = {
            n: (count, len(said & set(terms(passage.text))))
            for n, passage in enumerate(self._passages, 1)
            if (count := sum(self._holds(n, each) for each in stated))
        }
        return max(scores, key=scores.__getitem__, default=None)

    def _if_read(self, found: re.Match[str]) -> str:
        return found[0] if _address_in(found) in self._addresses else ""


def _values(text: str) -> set[float]:
    return {value for figure in FIGURE.findall(text) for value in readings(figure)}


def _address_in(found: re.Match[str]) -> str:
    return (found[1] or found[2] or found[3]).rstrip("/")
