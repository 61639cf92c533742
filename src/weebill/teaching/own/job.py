"""One run of `weebill teach`: gather, score the base, train, write the model, and score that."""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from weebill import engine
from weebill.core import bridge
from weebill.core.digests import digest
from weebill.core.errors import UsageError
from weebill.core.jsonable import Plain
from weebill.models.contract import Model
from weebill.teaching import general
from weebill.teaching.base_model import Base
from weebill.teaching.lessons import Lesson
from weebill.teaching.own.application import Application
from weebill.teaching.own.exam import Exam, ExamScore, ExamVerdict, verdict
from weebill.teaching.own.material import Gathering, Material
from weebill.teaching.own.study_notes import Folder, Mark, StudyNotes
from weebill.teaching.own.syllabus import Syllabus

# Shares of the time. Training has the rest.
_GATHERING = 1 / 3
_EXAM = 0.1  # for each of the two
_WRITING, _MOST_WRITING_SECONDS = 0.2, 60
_LEAST_CASES = 4
_GENERAL_PROBES = 80
_SAVE_SECONDS = 5


@dataclass(frozen=True, kw_only=True)
class TeachingReport(Plain):
    model: str
    base: str
    before: ExamScore
    after: ExamScore
    verdict: ExamVerdict
    p_value: float
    lessons: int
    """How many it was trained on, the general ones among them."""
    device: str
    minutes: float
    remarks: list[str]


@dataclass
class TeachingJob:
    app: Application
    material: Material
    base: Base
    output: Path
    minutes: float
    teacher: Callable[[], Model | None]
    """Opens it, if it is still needed."""
    tell: Callable[[str, float, float], None]
    """Takes what is being done, the seconds spent and the seconds in all."""

    _notes: StudyNotes = field(init=False)

    def run(self) -> TeachingReport:
        self._folder = Folder(self.output)
        with self._folder.open(self._subject()) as self._notes:
            notes = self._notes
            teacher = self.teacher() if self.app.tools and not notes.prepared else None
            self._ticked = self._saved = time.monotonic()
            if self.app.tools and not notes.prepared:
                bridge.block(Gathering(self.app, self.material, notes, teacher, self._gathered).run)
            syllabus = Syllabus(self.app, notes, self.material.rows)
            if not syllabus.size:
                raise UsageError(
                    "No valid call could be made up for any tool. Give tools examples=."
                )
            notes.prepared = True
            self._score_the_base(syllabus.held_back)
            lessons, device, too_long = self._train(syllabus)
            after = self._score_the_result(syllabus.held_back[: len(notes.before)])
            judged, p_value = verdict(notes.before, after)
            return TeachingReport(
                model=str(self.output),
                base=self.base.name,
                before=ExamScore.of(notes.before),
                after=ExamScore.of(after),
                verdict=judged,
                p_value=p_value,
                lessons=lessons,
                device=device,
                minutes=notes.seconds / 60,
                remarks=remarks(self.app, self.material, notes, too_long),
            )

    def _subject(self) -> str:
        told = self.app.agent.instruction  # What a function gives may hold the time of day.
        given = [self.app.fingerprints, self.app.declared_writes(), self.material.fingerprint()]
        return digest([*given, told if isinstance(told, str) else "", self.base.name])

    def _tick(self, doing: str) -> float:
        """The share of the time that is gone, over all sittings."""
        now = time.monotonic()
        self._notes.seconds += now - self._ticked
        self._ticked = now
        if now - self._saved > _SAVE_SECONDS:
            self._folder.save(self._notes)
            self._saved = now
        self.tell(doing, self._notes.seconds, 60 * self.minutes)
        return self._notes.seconds / (60 * self.minutes)

    def _gathered(self, doing: str) -> float:
        return self._tick(doing) / _GATHERING

    def _score_the_base(self, cases: Sequence[Lesson]) -> None:
        notes, doing = self._notes, f"Scoring {self.base.name}"
        if notes.examined or not cases:
            return
        self._tick(doing)
        converted = self._folder.path / f"{self.base.title}.gguf"
        if not (self.base.installed or converted.exists()):
            self.base.write(converted, self.base.adapter)
        exam = Exam(self.app, notes, engine.EmbeddedModel(self.base.installed or converted))
        try:
            bridge.block(exam.model.prepare)
            for case in cases[len(notes.before) :]:
                spent = sum(each.seconds for each in notes.before)
                if len(notes.before) >= _LEAST_CASES and spent > _EXAM * 60 * self.minutes:
                    break
                notes.before.append(bridge.block(functools.partial(exam.mark, case)))
                self._tick(doing)
        finally:
            if not self.base.installed:
                engine.stop(str(converted))
        notes.examined = True

    def _train(self, syllabus: Syllabus) -> tuple[int, str, int]:
        self._tick("Loading the weights")
        from weebill.teaching.course import Course  # PyTorch takes seconds to import.

        self._folder.save(self._notes)
        course = Course(self.base, self._folder.path / "checkpoint.pt")
        total = 60 * self.minutes
        left = total * (1 - self._tick(f"Training on the {course.device}"))
        left -= sum(each.seconds for each in self._notes.before)
        left -= min(_WRITING * total, _MOST_WRITING_SECONDS)
        steps = course.teach(syllabus.lessons(), course.standing.seconds + left, syllabus.size)
        with contextlib.closing(steps):
            for standing in steps:
                self._tick(f"Training: {standing.lessons} lessons, loss {standing.loss:.2f}")
        self._tick(f"Writing {self.output.name}")
        probes = [*syllabus.held_back, *general.held_back(0, _GENERAL_PROBES)]
        adapter = self._folder.path / "adapter.safetensors"
        course.save(adapter, probes, self.app.fingerprints)
        self.base.write(self.output, adapter)
        return course.standing.lessons, course.device, course.too_long

    def _score_the_result(self, cases: Sequence[Lesson]) -> list[Mark]:
        exam, marks = Exam(self.app, self._notes, engine.EmbeddedModel(self.output)), []
        bridge.block(exam.model.prepare)
        for case in cases:
            self._tick(f"Scoring {self.output.name}")
            marks.append(bridge.block(functools.partial(exam.mark, case)))
        self._tick("Done")
        return marks


def remarks(app: Application, material: Material, notes: StudyNotes, too_long: int) -> list[str]:
    """What the user would otherwise take to have been taught."""
    taught = {each.exchanges[-1].call.name for each in notes.errands}
    taught |= {call.name for each in notes.solved for m in each.turn for call in m.calls}
    sources = {each.source for each in notes.solved}
    prompts = [*material.requests, *(case.conversation[0].prompt for case in material.cases)]
    unused = sum(not isinstance(prompt, str) or prompt not in sources for prompt in prompts)
    idle = sum(f"session {number}" not in sources for number in range(len(material.sessions)))
    stiff = len(notes.errands) - notes.worded_by_teacher
    lines = {
        f"No valid call could be made up for {', '.join(sorted(app.tools.keys() - taught))}. "
        "Give examples= to teach it.": app.tools.keys() - taught,
        f"{stiff} of {len(notes.errands)} made-up requests are in the tools' own words, for lack "
        "of a teacher or of time. People's words are harder, so the scores are too high.": stiff,
        f"{unused} of your {len(prompts)} requests and cases were not used: they are for other "
        "tools, or no teacher served them rightly in time.": unused,
        f"{idle} of your {len(material.sessions)} sessions had no turn for these tools.": idle,
        f"{too_long} prompts were longer than the model's window, and were left out.": too_long,
        'The agent has calling="native". Remove that, or the model cannot use what it has '
        "learnt.": app.agent.calling == "native",
    }
    return [line for line, applies in lines.items() if applies]
