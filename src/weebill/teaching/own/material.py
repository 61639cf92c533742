"""Gathers what there is to teach, within its share of the time."""

from __future__ import annotations

import asyncio
import dataclasses
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Self

from weebill.calling.view import data_of
from weebill.core.digests import digest
from weebill.core.jsonable import jsonable
from weebill.core.languages import language_of
from weebill.core.messages import Message, exchanges
from weebill.evals import Case, load_suites
from weebill.evals.cases.identity import case_digest
from weebill.models.contract import Model
from weebill.storage import MemoryStore
from weebill.teaching.lessons import Extraction
from weebill.teaching.own import errands, exploring, given, study, values, wording
from weebill.teaching.own.application import Application
from weebill.teaching.own.labels import read_labels
from weebill.teaching.own.study_notes import Errand, Solved, StudyNotes
from weebill.tools.definition import Tool

_MOST_A_TOOL = 120
_LEAST_A_TOOL = 10
_LEAST_IN_ALL = 40
_AT_ONCE = 4  # an engine decodes so many in one batch
_NOT_ORDERED = 0.17
_BEFORE_SAYINGS = 2  # requests a tool: with time for fewer, variety is no use


@dataclass(frozen=True)
class Material:
    """What the user has given, beside the tools."""

    requests: Sequence[str] = ()
    cases: Sequence[Case] = ()
    sessions: Sequence[Sequence[Message]] = ()
    rows: Sequence[Extraction] = ()
    languages: Sequence[str] = ("en",)

    @classmethod
    async def read(
        cls,
        app: Application,
        requests: Sequence[Path],
        cases: Sequence[Path],
        stores: Sequence[tuple[Path | MemoryStore, Sequence[str]]],
        labels: Sequence[Path],
        languages: Sequence[str],
    ) -> Self:
        """With each store come the ids of its sessions that are wanted, or none for all."""
        return cls(
            [each for path in requests for each in given.read_requests(path)],
            [case for suite in load_suites(*cases) for case in suite],
            [each for store, ids in stores for each in await given.read_sessions(store, ids)],
            [row for path in labels for row in read_labels(app, path)],
            [language_of(each, "--language").code for each in languages] or ["en"],
        )

    def fingerprint(self) -> str:
        plain = jsonable([self.requests, self.sessions, self.languages])
        rows = [[row.text, row.value] for row in self.rows]
        return digest([plain, rows, [case_digest(case) for case in self.cases]])


@dataclass
class Gathering:
    app: Application
    material: Material
    notes: StudyNotes
    teacher: Model | None
    used: Callable[[str], float]
    """Takes what is being done, and gives how much of the time is gone, from 0 to 1."""

    async def run(self) -> None:
        await self._study()
        await self._take_given()
        await self._word()
        self._top_up()

    def _teacher_until(self, share: float, doing: str) -> Model | None:
        return self.teacher if self.used(doing) < share else None

    async def _study(self) -> None:
        app, notes, doing = self.app, self.notes, "Studying the tools"
        if len(notes.suppliers) == len(app.tools):
            return
        notes.writes |= app.declared_writes()
        self._note_values([*given.authors_examples(app, notes), *self._from_sessions()])
        for tool in app.tools.values():
            if tool.name not in notes.writes and (teacher := self._teacher_until(0.2, doing)):
                notes.writes[tool.name] = await study.judge_effect(teacher, tool)
        await exploring.explore(app, notes, lambda: self.used(doing) < 1)
        for tool in app.tools.values():
            if teacher := self._teacher_until(0.4, doing):
                await study.suggest_values(teacher, tool, notes)
        if self.teacher:  # Its values may find what the first ones did not.
            await exploring.explore(app, notes, lambda: self.used(doing) < 1)
        for tool in app.tools.values():
            teacher = self._teacher_until(0.5, doing)
            notes.suppliers[tool.name] = await study.find_suppliers(teacher, tool, app, notes)

    def _from_sessions(self) -> list[Solved]:
        histories = enumerate(self.material.sessions)
        return [each for n, h in histories for each in given.turns_of(self.app, f"session {n}", h)]

    def _note_values(self, solved: Sequence[Solved]) -> None:
        for call, result in (pair for each in solved for pair in exchanges(each.turn)):
            if result.ok:
                values.note(self.notes.seen, call.name, [call.arguments, data_of(result)])

    async def _take_given(self) -> None:
        app, notes = self.app, self.notes
        cases = [case for case in self.material.cases if given.is_of_this_agent(case)]
        labelled = [given.as_labelled(app, notes, case) for case in cases]
        if not notes.solved:
            notes.solved += [*given.authors_examples(app, notes), *self._from_sessions()]
            notes.solved += filter(None, labelled)
        unlabelled = [case for case, solved in zip(cases, labelled, strict=True) if not solved]
        tasks: list[str | Case] = [*unlabelled, *self.material.requests]
        for task in tasks[notes.tried :]:
            if teacher := self._teacher_until(0.75, "The teacher serves your requests"):
                notes.solved += await given.solve(app, notes, teacher, task)
                notes.tried += 1
        self._note_values(notes.solved)

    def _round(self) -> list[Tool]:
        """Each tool, and again for each id that may have to be looked up for it."""
        tools, suppliers = list(self.app.tools.values()), self.notes.suppliers
        return [*tools, *(tool for tool in tools for _ in suppliers.get(tool.name, ()))]

    def _draw(self) -> tuple[Tool, Errand | None, Random]:
        tools, random = self._round(), Random(self.notes.drawn)
        tool = tools[self.notes.drawn % len(tools)]
        self.notes.drawn += 1
        return tool, errands.ErrandSampler(self.app, self.notes, random).errand(tool), random

    async def _word(self) -> None:
        notes = self.notes
        while notes.drawn < _MOST_A_TOOL * len(self.app.tools) and (
            teacher := self._teacher_until(
                1, f"The teacher has worded {len(notes.errands)} requests"
            )
        ):
            drafts = []
            for tool, errand, random in [self._draw() for _ in range(_AT_ONCE)]:
                language = random.choice(self.material.languages)
                verbs = await self._sayings(teacher, tool, language)
                if errand and notes.writes.get(tool.name) and not errand.lacking:
                    errand = dataclasses.replace(errand, ordered=random.random() > _NOT_ORDERED)
                drafts += [(tool, errand, language, random, verbs)] if errand else []
            worded = await asyncio.gather(*(wording.by_teacher(teacher, *each) for each in drafts))
            notes.errands += filter(None, worded)
            notes.worded_by_teacher += sum(map(bool, worded))

    async def _sayings(self, teacher: Model, tool: Tool, language: str) -> list[str]:
        notes, key = self.notes, f"{language} {tool.name}"
        is_due = notes.drawn > _BEFORE_SAYINGS * len(self.app.tools) and key not in notes.sayings
        if is_due and notes.writes.get(tool.name):
            notes.sayings[key] = await wording.sayings(teacher, self.app, tool, language)
        return notes.sayings.get(key, [])

    def _top_up(self) -> None:
        """A tool for which the teacher has had no time is still taught."""
        count = len(self.app.tools)
        wanted = max(_LEAST_A_TOOL, _LEAST_IN_ALL // count) if self.teacher else _MOST_A_TOOL // 2
        have = Counter(e.exchanges[-1].call.name for e in self.notes.errands if e.ordered)
        for _ in range(wanted * len(self._round())):
            tool, errand, random = self._draw()
            if errand and have[tool.name] < wanted:
                self.notes.errands.append(wording.by_description(tool, errand, random))
                have[tool.name] += 1
