"""Many prompts in one pass of the network, with the start that they share computed once.

A pack is a prefix tree. Each token attends to its ancestors alone, and its position is its depth,
so the result equals that of each prompt by itself. The dialogues of one application share their
tools this way, the steps of a dialogue share its history, and the questions share their task.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_LEAST_TOKENS, _MOST_TOKENS = 600, 1800
_ROOT = -1


class Sample(NamedTuple):
    prompt: Sequence[int]
    answer: Sequence[int]
    """The only tokens that are trained."""
    care: float = 1
    """How much those after the first one count."""


class Target(NamedTuple):
    after: int
    """The place in the pack of the token before it."""
    token: int
    weight: float


@dataclass
class Pack:
    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)
    lessons: int = 0
    _places: dict[tuple[int, int], int] = field(default_factory=dict)

    def add(self, sample: Sample) -> None:
        # With equal weights, a long reply would drown the first token, which is the decision.
        weight = sample.care * len(sample.answer) ** -0.5
        place = _ROOT
        for position, token in enumerate([*sample.prompt, *sample.answer[:-1]]):
            place = self._places.setdefault((place, token), len(self.tokens))
            if place == len(self.tokens):
                self.tokens.append(token)
                self.positions.append(position)
            if (ahead := position + 1 - len(sample.prompt)) >= 0:
                self.targets.append(Target(place, sample.answer[ahead], weight if ahead else 1))

    def has_most_of(self, prompt: Sequence[int]) -> bool:
        place = _ROOT
        for token in prompt[: len(prompt) // 2]:
            if (place, token) not in self._places:
                return False
            place = self._places[place, token]
        return True

    def visible(self) -> NDArray[np.bool_]:
        """For each token, the tokens that it attends to."""
        rows = np.eye(len(self.tokens), dtype=np.bool_)
        for (parent, _), place in self._places.items():
            if parent != _ROOT:
                rows[place] |= rows[parent]
        return rows


def packed(lessons: Iterable[Sequence[Sample]], least: int = _LEAST_TOKENS) -> Iterator[Pack]:
    """Whole lessons, in their order. A pack goes on for as long as they share their start."""
    pack = Pack()
    for samples in lessons:
        shared = not samples or pack.has_most_of(samples[0].prompt)
        if len(pack.tokens) >= (_MOST_TOKENS if shared else least):
            yield pack
            pack = Pack()
        pack.lessons += 1
        for sample in samples:
            pack.add(sample)
    if pack.targets:
        yield pack
