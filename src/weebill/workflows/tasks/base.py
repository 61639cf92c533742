"""What the task agents share: finding a worker, long text, and the fallback."""

from __future__ import annotations

import re
from abc import abstractmethod
from typing import Any, ClassVar, TypedDict, Unpack

from weebill.calling.request.link import Link
from weebill.calling.view import Say
from weebill.core.errors import ModelError, OutputError, UnsupportedInput, UsageError
from weebill.core.events import Draft
from weebill.core.jsonable import Json
from weebill.core.messages import user_message
from weebill.core.result import StopReason
from weebill.core.run import Observer, Outcome, Run, check_observer
from weebill.core.runnable import Runnable
from weebill.models.registry import ModelChoice, ModelSpec
from weebill.workflows.steps import Step, as_runnable, hand_over, outcome_of
from weebill.workflows.task_model import TaskName, find_task_model
from weebill.workflows.tasks.brief import Brief
from weebill.workflows.tasks.workers import ModelWorker, PlatformWorker, TaskWorker

_MARGIN = re.compile(r"\s*(?:[-*•]|#+|\d+[.)])[ \t]+")  # a list's or a heading's mark


class TaskOptions(TypedDict, total=False):
    """What every task agent takes."""

    model: ModelSpec
    """As for an `Agent`. None prefers the platform's own model for the task."""
    fallback: Step | None
    """Gets the same input if the model is unavailable or fails."""
    name: str
    on_event: Observer | None


class TaskAgent(Runnable):
    task: ClassVar[TaskName]

    def __init__(self, **options: Unpack[TaskOptions]) -> None:
        if unknown := options.keys() - TaskOptions.__annotations__.keys():
            raise TypeError(f"{self.task}() got an unexpected keyword argument {min(unknown)!r}")
        self.name = options.get("name", self.task)
        self.on_event = options.get("on_event")
        check_observer(self.on_event)
        self.model = options.get("model")
        self._models = ModelChoice(self.model)
        fallback = options.get("fallback")
        self._fallback = None if fallback is None else as_runnable(fallback, "fallback=")

    @abstractmethod
    async def _work(self, text: str, worker: TaskWorker, say: Say) -> None:
        """Say the result."""

    async def _platform_options(self, text: str, run: Run) -> Json | None:
        """The options in Chrome's spelling, or None if its model cannot serve."""
        return {}

    def _without_model(self, text: str, run: Run) -> str | None:
        """The result, where no model is needed for it."""
        return None if text.strip() else text

    async def execute(self, input: Any, run: Run) -> Outcome:
        said: list[str] = []

        def say(text: str) -> None:
            said.append(text)
            # An answer cannot be taken back, so it is a draft while a fallback may replace it.
            if self._fallback and text:
                run.emit(Draft(text))
            else:
                run.say(text)

        try:
            reason = await self._attempt(self._text_of(input), run, say, said)
            if reason == "done":
                return outcome_of("".join(said), run)
            if not self._fallback:
                return Outcome(stop_reason=reason)
            why = f"It ended with the stop reason {reason}."
        except (ModelError, OutputError, UsageError) as error:
            if not self._fallback:
                raise
            why = str(error)
        run.notice("fallback", {"to": self._fallback.name, "reason": why})
        return await hand_over(run, self._fallback, input)

    async def _attempt(self, text: str, run: Run, say: Say, said: list[str]) -> StopReason:
        if (result := self._without_model(text, run)) is not None:
            say(result)
            return "done"
        try:
            if worker := await self._platform_worker(text, run):
                await self._work(text, worker, say)
                return worker.stop_reason
        except ModelError as error:
            if "".join(said):
                raise
            run.notice("task_model_failed", {"reason": str(error)})

        def retract(draft: str) -> None:
            said[:] = ["".join(said).removesuffix(draft)]
            run.retract(draft)

        worker = ModelWorker(Link(run, *await self._models.open(run.notice)), self.task, retract)
        await self._work(text, worker, say)
        return worker.stop_reason

    async def _platform_worker(self, text: str, run: Run) -> TaskWorker | None:
        options = await self._platform_options(text, run) if self.model is None else None
        model = None if options is None else await find_task_model(self.task, options, run.notice)
        return PlatformWorker(run, model) if model else None

    def _text_of(self, input: Any) -> str:
        if isinstance(input, list | tuple) and all(isinstance(part, str) for part in input):
            return "\n\n".join(input)
        message = user_message(input)
        if message.media:
            raise UnsupportedInput(f"{self.name} takes text only. Give media to an Agent.")
        return message.content


class Converter(TaskAgent):
    """Makes a version of its text piece by piece, and keeps the space between the pieces."""

    @abstractmethod
    def _brief_for(self, text: str) -> Brief: ...

    async def _convert(self, brief: Brief, text: str, worker: TaskWorker, say: Say) -> None:
        await worker.ask(brief, text, say)

    async def _work(self, text: str, worker: TaskWorker, say: Say) -> None:
        brief = self._brief_for(text)

        async def do(piece: str) -> None:
            start = _MARGIN.match(piece)
            margin = (
                start[0] if start and worker.small else piece[: len(piece) - len(piece.lstrip())]
            )
            words = piece[len(margin) :].strip()
            if not any(map(str.isalpha, words)):
                return say(piece)
            # The margin waits for the first words, as the piece may yet have to be halved.
            space = [margin]
            await self._convert(
                brief, words, worker, lambda t: say(space.pop() + t if space else t)
            )
            return say(piece[len(piece.rstrip()) :])

        await worker.work_through(await worker.pieces(brief, text), do)


def one_of(option: str, value: str, allowed: Any) -> str:
    spelled = value.replace("_", "-") if isinstance(value, str) else None
    if spelled not in allowed:
        raise UsageError(f"{option}= is one of {', '.join(allowed)}, not {value!r:.40}.")
    return str(spelled)


def format_of(value: str, *more: str) -> str:
    return one_of("format", "plain-text" if value == "plain" else value, (*FORMATS, *more))


def shared_context(context: str | None) -> Json:
    if not isinstance(context, str | None):
        raise UsageError(f"context= is text, not {context!r:.80}.")
    return {"sharedContext": context} if context else {}


FORMATS = {"plain-text": "Use plain text, without Markdown.", "markdown": "Format it as Markdown."}
