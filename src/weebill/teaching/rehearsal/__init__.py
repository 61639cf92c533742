"""From lessons to training text, by playing them through the pipeline that serves real runs.

No prompt is written here. A stand-in for the model gives the right answers, and keeps what it
was asked, so what is taught cannot drift from what a model is shown.
"""

from __future__ import annotations

import dataclasses
from random import Random

from weebill.calling.checks import intent
from weebill.calling.checks.schema import Checked, repair_messages
from weebill.calling.view import View
from weebill.core.messages import Message
from weebill.teaching.lessons import Dialogue, Extraction, Lesson
from weebill.teaching.rehearsal import questions, steps
from weebill.teaching.rehearsal.prompter import Exercise, Prompter

__all__ = ["Exercise", "Rehearsal"]

# A model is asked a tool's effect only once. A new one lets that be taught again now and then.
_FORGETFULNESS = 0.03
_REFUSED = 0.12


class Rehearsal:
    """`questioned` is the share of lessons whose checks are taught too. They double the cost."""

    def __init__(self, questioned: float = 0.6) -> None:
        self._questioned = questioned
        self._prompter = Prompter()
        self._seen: questions.Seen = {}

    async def exercises(self, lesson: Lesson, random: Random) -> list[Exercise]:
        if random.random() < _FORGETFULNESS:
            self._prompter = Prompter()
        questioned = random.random() < self._questioned
        if isinstance(lesson, Extraction):
            await steps.extract(self._prompter, lesson)
            if questioned:
                await questions.about_fields(self._prompter, lesson, random)
            return self._prompter.take()
        lesson = steps.in_grammar_order(lesson)
        # A condition, a day, a missing value and an order that is none are the hardest to judge.
        questioned |= any(e.condition or e.day for e in lesson.intents) or bool(lesson.questions)
        questioned |= bool(lesson.candidates) and not any(c.wanted for c in lesson.candidates)
        for at, message in enumerate(lesson.messages):
            if message.role == "assistant":
                view = _view(lesson, lesson.messages[:at])
                if at not in lesson.slips:
                    shown = _after_a_refusal(lesson, view, random)
                    await steps.take(self._prompter, shown, message, asks=at in lesson.questions)
                if questioned and lesson.tools:
                    asking = (self._prompter, lesson, view, random, self._seen)
                    await questions.StepQuestions(*asking).ask()
        calls = (call for message in lesson.messages for call in message.calls)
        self._seen |= {(c.name, name): value for c in calls for name, value in c.arguments.items()}
        return self._prompter.take()


def _after_a_refusal(dialogue: Dialogue, view: View, random: Random) -> View:
    """Now and then, a wrong write has just been turned down. It is not to be reported as done."""
    at = len(view.messages)
    wrong = [each.call for each in dialogue.candidates if each.at == at and not each.wanted]
    if not wrong or at in dialogue.questions or random.random() > _REFUSED:
        return view
    told = repair_messages([Checked(random.choice(wrong), intent.NOT_ASKED)], (), None)
    return dataclasses.replace(view, turn=(*view.turn, *told))


def _view(dialogue: Dialogue, messages: tuple[Message, ...]) -> View:
    start = max(at for at, message in enumerate(messages) if message.role == "user")
    return View(dialogue.instruction, messages[:start], messages[start:], dialogue.tools)
