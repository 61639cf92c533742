"""A stand-in for a taught model, which is told the answers and keeps the questions."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping
from dataclasses import dataclass

from weebill.agent import Agent
from weebill.calling.decide import Caller
from weebill.calling.request.link import Link, Listener, Render
from weebill.calling.view import View
from weebill.core.run import Run
from weebill.models.contract import (
    Capabilities,
    Finish,
    Model,
    ModelEvent,
    Reply,
    Request,
    TextDelta,
)
from weebill.models.taught import Taught

ExpectedAnswer = str | None
"""None where the lesson does not say. Nothing is taught then."""
Answers = Mapping[str, ExpectedAnswer | Callable[[Request], ExpectedAnswer]]
"""By the purpose of the request."""

_TAUGHT = Capabilities(
    native_tools=False, grammar=True, probabilities=True, profile="strict", taught=Taught()
)
_NOBODY = Agent(name="rehearsal")


@dataclass(frozen=True)
class Exercise:
    purpose: str
    request: Request
    answer: str
    whole: bool
    """Whether the model is to stop after it."""


class _Unanswered(Exception):
    pass


class Prompter(Model):
    name = "prompter"

    def __init__(self) -> None:
        self.purpose = ""
        self._answers: Answers = {}
        self._whole = True
        self._asked: dict[tuple[str, ...], Exercise] = {}

    def caller(self) -> Caller:
        """As a run has it."""
        run = Run(_NOBODY, output=None, deps=None, sink=lambda _: None, drained=_at_once)
        return Caller(_Telling(run, self, _TAUGHT, timeout=None), _TAUGHT, None, None, 8)

    @contextlib.contextmanager
    def answering(self, answers: Answers, *, whole: bool = True) -> Iterator[None]:
        """The block ends at the first request whose answer is None."""
        self._answers, self._whole = answers, whole
        with contextlib.suppress(_Unanswered):
            yield

    @property
    def asked(self) -> int:
        return len(self._asked)

    def take(self) -> list[Exercise]:
        asked, self._asked = self._asked, {}
        return list(asked.values())

    async def generate(self, request: Request) -> AsyncGenerator[ModelEvent, None]:
        answer = self._answers[self.purpose]  # A new kind of question has to be taught too.
        answer = answer(request) if callable(answer) else answer
        if answer is None:
            raise _Unanswered
        one_token = request.sampling.max_tokens == 1
        exercise = Exercise(self.purpose, request, answer, self._whole and not one_token)
        self._asked.setdefault(tuple(each.content for each in request.messages), exercise)
        yield TextDelta(answer, {answer: 1.0} if one_token else None)
        yield Finish()


class _Telling(Link):
    """Tells the prompter what each request is for."""

    async def ask(
        self, purpose: str, view: View, render: Render, listen: Listener | None = None
    ) -> Reply:
        assert isinstance(self.model, Prompter)
        self.model.purpose = purpose
        return await super().ask(purpose, view, render, listen)


async def _at_once() -> None:
    pass
