"""The language detector: a library natively, and else the platform's model or a language model."""

from __future__ import annotations

import re

from weebill.calling.view import Say
from weebill.core.errors import ModelError, OutputError
from weebill.core.languages import NAMES, SURE, Guess, can_guess, guess_language
from weebill.core.run import Run
from weebill.workflows.task_model import find_task_model
from weebill.workflows.tasks.base import TaskAgent
from weebill.workflows.tasks.brief import Brief
from weebill.workflows.tasks.workers import PlatformWorker, TaskWorker

_SAMPLE_CHARS = 400
_BRIEF = Brief(
    instruction="Name the language that each text is written in. Reply with its English name only.",
    before="Text: ",
    examples=(("Wo ist der Bahnhof?", "German"), ("Tell me a joke.", "English"), ("Sí", "Spanish")),
    reply_tokens=16,
)


class Detector(TaskAgent):
    task = "language_detector"

    def _without_model(self, text: str, run: Run) -> str | None:
        if guess := guess_language(text):
            run.notice(
                "language_detected", {"language": guess.code, "confidence": guess.confidence}
            )
            return guess.code
        if can_guess() or not any(map(str.isalpha, text)):
            raise OutputError(f"{text!r:.60} has no words, so its language cannot be told.")
        return None

    async def _work(self, text: str, worker: TaskWorker, say: Say) -> None:
        reply = await worker.ask(_BRIEF, text[:_SAMPLE_CHARS], lambda _: None)
        if not (code := _code_in(reply)):
            raise OutputError(f"{worker.name} replied {reply!r:.60}, which names no language.")
        say(code)


async def quick_guess(text: str, run: Run) -> Guess | None:
    """The language of a text, where that can be told without a language model."""
    if can_guess():
        return guess_language(text)
    try:
        model = await find_task_model("language_detector", {}, run.notice)
        if model is None:
            return None
        reply = await PlatformWorker(run, model).ask(_BRIEF, text[:_SAMPLE_CHARS], lambda _: None)
    except ModelError:
        return None
    return Guess(code, SURE) if (code := _code_in(reply)) else None


def _code_in(reply: str) -> str | None:
    tag = reply.strip().lower().partition("-")[0]
    if tag in NAMES:
        return tag
    words = re.findall(r"\w+", reply.title())
    return next((code for word in words for code, name in NAMES.items() if name == word), None)
