"""The model of a turn, for a strategy that words its own requests."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from weebill.calling.checks.calibration import calibration_of
from weebill.calling.decide import Caller
from weebill.calling.reading.splitter import strip_reasoning
from weebill.calling.request import prompts
from weebill.calling.request.choice import ALTERNATIVES, opening_odds, weigh
from weebill.calling.view import View
from weebill.core.messages import Message
from weebill.models.contract import Request, Sampling
from weebill.models.registry import ModelSpec


class TurnModel:
    """Each request is reported as a `model_call` event, under its `purpose`."""

    def __init__(self, caller: Caller, spec: ModelSpec) -> None:
        self._caller, self._link = caller, caller.link
        self.spec = spec
        """The agent's `model=`, for an agent that the strategy starts."""

    @property
    def name(self) -> str:
        return self._link.model.name

    @property
    def remote(self) -> bool:
        return self._link.model.remote

    @property
    def window(self) -> int | None:
        """In tokens, if it is known."""
        return self._link.capabilities.window

    @property
    def small(self) -> bool:
        """Whether it needs short prompts."""
        return self._link.capabilities.weak

    async def complete(self, purpose: str, messages: Sequence[Message], *, max_tokens: int) -> str:
        """Its reply to exactly these messages, without thinking."""
        sampling = dataclasses.replace(
            self._link.sampling, max_tokens=max_tokens, thinking=False, stop=()
        )
        request = Request(tuple(messages), sampling=sampling)
        reply = await self._link.ask(
            purpose, View("", (), request.messages[-1:]), lambda _: request
        )
        return strip_reasoning(reply.text)

    async def classify(
        self, purpose: str, messages: Sequence[Message], labels: Sequence[str]
    ) -> dict[str, float]:
        """The probability of each label as its reply. Labels are words that start differently."""
        return await weigh(self._link, purpose, messages, labels)

    async def chance_of_yes(self, purpose: str, view: View, question: str) -> float | None:
        """Asks at the end of the prompt for the view's answer, which is then cached.

        None if the profile checks no replies, or the model's probabilities cannot be relied on.
        """
        able = self._link.capabilities
        judges = calibration_of(able.family, self.name).judges
        if not (self._caller.profile.check_replies and able.probabilities and judges):
            return None

        def render(fit: View) -> Request:
            messages = prompts.answer_prompt(fit, question)
            return Request(messages, sampling=Sampling(max_tokens=1), alternatives=ALTERNATIVES)

        return opening_odds(await self._link.ask(purpose, view, render), ("yes", "no"))["yes"]
