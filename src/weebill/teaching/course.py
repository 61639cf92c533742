"""One adapter's training, from lessons: rehearsed, tokenised, packed and taught."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Generator, Iterable, Iterator, Mapping
from pathlib import Path
from random import Random

from weebill.calling.proposers.transcript import spoken
from weebill.core import bridge
from weebill.core.errors import UsageError
from weebill.engine.settings import DEFAULT_WINDOW
from weebill.evals.results.statistics import quantile
from weebill.models.taught import Taught
from weebill.teaching.base_model import Base
from weebill.teaching.lessons import Lesson
from weebill.teaching.rehearsal import Exercise, Rehearsal
from weebill.teaching.training.network import Network
from weebill.teaching.training.packing import Sample, packed
from weebill.teaching.training.tokenising import Tokeniser
from weebill.teaching.training.trainer import RATE, Trainer, TrainingProgress

# The questions whose wrong answer lets a write through: that answer, the right one, and the share
# of wrong ones to stop. Intent is a second signal, but a write taken for a look-up meets no check.
_GUARDS = {
    "intent": ("yes", "no", 0.9),
    "effect": ("lookup", "action", 1),
    "extraction": ("yes", "no", 0.8),
}
_MOST_PROBES = 24
_MARGIN = 0.25  # in log odds, for what quantising changes
_LESSONS_FOR_DAYS = 500  # after fewer, its answer could spoil a date that was right
_MOST_UNFIT = 200
_CARE_OF_WORDS = 0.4  # Many wordings of a reply are right, but only one call.


class Course:
    def __init__(self, base: Base, checkpoint: Path, rate: float = RATE) -> None:
        self._tokeniser = Tokeniser(base.folder)
        self._network = Network(base.folder, base.adapter)
        self._trainer = Trainer(self._network, checkpoint, rate)
        self.device = self._network.device.type
        self.too_long = 0
        """How many prompts were left out, since no run could send them."""

    @property
    def standing(self) -> TrainingProgress:
        return self._trainer.standing

    def teach(
        self, lessons: Iterable[Lesson], seconds: float, most: float = math.inf
    ) -> Generator[TrainingProgress, None, None]:
        """Until `seconds` or `most` lessons in all. Given the same lessons again, it resumes."""
        untaught = itertools.islice(enumerate(lessons), self.standing.lessons, None)
        return self._trainer.train(packed(self._samples(untaught)), seconds, most)

    def save(self, path: Path, held_back: Iterable[Lesson], tools: Mapping[str, str]) -> Taught:
        """Write the adapter, with how far its answers can be trusted."""
        rehearsal = Rehearsal(questioned=1)
        asked = [each for at in enumerate(held_back) for each in _rehearsed(rehearsal, *at)]
        found = {purpose: self._threshold(purpose, asked) for purpose in _GUARDS}
        measured = {purpose: odds for purpose, odds in found.items() if odds is not None}
        has_days = any(each.purpose == "day" for each in asked)
        names_days = has_days and self.standing.lessons >= _LESSONS_FOR_DAYS
        taught = Taught(tools=tools, thresholds=measured, names_days=names_days)
        self._network.adapter(taught).write(path)
        return taught

    def _samples(self, lessons: Iterable[tuple[int, Lesson]]) -> Iterator[list[Sample]]:
        rehearsal, unfit = Rehearsal(), 0
        for number, lesson in lessons:
            samples = [self._sample(each) for each in _rehearsed(rehearsal, number, lesson)]
            fitting = [s for s in samples if len(s.prompt) + len(s.answer) <= DEFAULT_WINDOW]
            self.too_long += len(samples) - len(fitting)
            unfit = 0 if fitting else unfit + 1
            if unfit == _MOST_UNFIT:
                raise UsageError(
                    f"The lessons are longer than a window of {DEFAULT_WINDOW} tokens."
                )
            yield fitting

    def _sample(self, exercise: Exercise) -> Sample:
        answer = self._tokeniser.answer(exercise.answer, whole=exercise.whole)
        one_token = exercise.request.sampling.max_tokens == 1
        care = _CARE_OF_WORDS if exercise.answer.startswith(spoken("", asks=False)) else 1
        prompt = self._tokeniser.prompt(exercise.request)
        return Sample(prompt, answer[:1] if one_token else answer, care)

    def _threshold(self, purpose: str, asked: list[Exercise]) -> float | None:
        """Just above the log odds that it gives to the harmful answer where that is wrong."""
        harmful, right, share = _GUARDS[purpose]
        probes = [each for each in asked if (each.purpose, each.answer) == (purpose, right)]
        one, other = (self._tokeniser.answer(each, whole=False)[0] for each in (harmful, right))
        odds = [
            each
            for pack in packed([self._sample(probe)] for probe in probes[:_MOST_PROBES])
            for each in self._network.log_odds(pack, one, other)
        ]
        return round(quantile(sorted(odds), share) + _MARGIN, 2) if odds else None


def _rehearsed(rehearsal: Rehearsal, number: int, lesson: Lesson) -> list[Exercise]:
    return bridge.block(functools.partial(rehearsal.exercises, lesson, Random(number)))
