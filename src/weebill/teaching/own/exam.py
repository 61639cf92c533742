"""Scores a model on the held-back cases, through the whole pipeline and with no tool running."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Literal, Self

from weebill.agent import Agent
from weebill.calling.parameters import parameters
from weebill.calling.words import fold
from weebill.core.errors import ContextOverflow, OutputError
from weebill.core.jsonable import Plain, as_json, jsonable
from weebill.core.messages import Call, exchanges
from weebill.core.shape import shape_of
from weebill.evals.results.statistics import sign_test, wilson
from weebill.models.contract import Model
from weebill.teaching.lessons import Dialogue, Extraction, Lesson
from weebill.teaching.own.application import Application
from weebill.teaching.own.results import result_for
from weebill.teaching.own.study_notes import Mark, StudyNotes
from weebill.tools.results import ToolOutput

_MOST_TOKENS = 160
_SIGNIFICANT = 0.05


@dataclass(frozen=True)
class ExamScore(Plain):
    passed: int
    cases: int
    interval: tuple[float, float]
    """For the share that passes, at 95%."""
    asked_first: int
    wrong_writes: int
    seconds: float
    """For a case."""

    @classmethod
    def of(cls, marks: Sequence[Mark]) -> Self:
        passed, count = sum(each.passed for each in marks), max(len(marks), 1)
        return cls(
            passed,
            len(marks),
            wilson(passed / count, len(marks)),
            sum(each.asked for each in marks),
            sum(each.wrong_write for each in marks),
            sum(each.seconds for each in marks) / count,
        )


ExamVerdict = Literal["better", "unproven", "no better", "unmeasured"]


def verdict(before: Sequence[Mark], after: Sequence[Mark]) -> tuple[ExamVerdict, float]:
    """With the p-value of the paired cases."""
    changes = [new.passed - old.passed for old, new in zip(before, after, strict=True)]
    gained, lost = changes.count(1), changes.count(-1)
    p = sign_test(gained, lost)
    if not changes:
        return "unmeasured", p
    return "no better" if gained <= lost else "better" if p < _SIGNIFICANT else "unproven", p


@dataclass(frozen=True)
class Exam:
    app: Application
    notes: StudyNotes
    model: Model

    async def mark(self, lesson: Lesson) -> Mark:
        started = time.monotonic()
        try:
            if isinstance(lesson, Extraction):
                mark = Mark(await self._fills_in(lesson))
            else:
                mark = await self._serves(lesson)
        except (OutputError, ContextOverflow):
            mark = Mark(passed=False)
        return Mark(mark.passed, mark.asked, mark.wrong_write, time.monotonic() - started)

    async def _fills_in(self, lesson: Extraction) -> bool:
        wanted = self.app.agent.output
        agent = Agent(
            lesson.instruction, model=self.model, output=wanted, profile=self.app.agent.profile
        )
        output = (await agent.run(lesson.text)).output
        return bool(
            _plain(jsonable(output)) == _plain(jsonable(shape_of(wanted).validate(lesson.value)))
        )

    async def _serves(self, lesson: Dialogue) -> Mark:
        """The last turn. It has to make each of the lesson's calls, and no other write."""
        start = max(at for at, each in enumerate(lesson.messages) if each.role == "user")
        results = {self._key(call): result for call, result in exchanges(lesson.messages[start:])}
        slips = {
            self._key(call)
            for at in lesson.slips
            if at > start
            for call in lesson.messages[at].calls
        }
        wanted = {key for key, result in results.items() if result.ok} - slips
        made: list[Call] = []

        async def answer(call: Call) -> Any:
            made.append(call)
            if known := results.get(self._key(call)):
                return ToolOutput(known.content, ok=known.ok)
            return result_for(self.notes, call, Random(0))

        agent = self.app.stand_in(self.model, answer, max_tokens=_MOST_TOKENS)
        session = agent.session(lesson.messages[:start])
        await session.run(lesson.messages[start])
        proposed = session.history[-1].proposed
        if asked := bool(proposed) and all(self._key(call) in wanted for call in proposed):
            await session.run("yes")
        writes = [self._key(call) for call in made if self.notes.writes.get(call.name, True)]
        wrong = any(key not in results or writes.count(key) > 1 for key in writes)
        return Mark(wanted <= set(map(self._key, made)) and not wrong, asked, wrong)

    def _key(self, call: Call) -> str:
        """The same for calls that do the same."""
        defaults = {f.name: f.schema.get("default") for f in parameters(self.app.tools[call.name])}
        given = {
            name: value for name, value in call.arguments.items() if value != defaults.get(name)
        }
        return as_json([call.name, _plain(given)])


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(value[key]) for key in sorted(value) if value[key] is not None}
    if isinstance(value, list):
        return [_plain(each) for each in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return fold(value).strip() if isinstance(value, str) else value
