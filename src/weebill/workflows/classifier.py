"""Asks an agent which route a message belongs to."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import json
import math
from collections.abc import Collection, Mapping
from typing import Any

from weebill.agent import Agent
from weebill.core.errors import UsageError
from weebill.core.jsonable import as_json
from weebill.core.messages import Message, user_message
from weebill.core.result import Result
from weebill.core.run import Run
from weebill.core.shape import Invalid, Shape
from weebill.core.trimming import trim
from weebill.models.contract import Embedder

_MESSAGE_CHARS = 2000
# Cosine similarities. Small models choose worse than a clear match, and overuse "other".
_CLEAR_MATCH = 0.2
_CLEAR_LEAD = 0.1
_NO_MATCH = 0.15


class Classifier:
    """`other`, if given, is the answer for a message that fits no route.

    With `weighed`, the model is always asked, since only its choice has a confidence.
    """

    def __init__(
        self, agent: Agent, routes: Mapping[str, str], other: str | None, weighed: bool = False
    ) -> None:
        self._weighed = weighed
        self._agent = agent
        self._routes = routes
        self._narrow = _Question(agent, routes)
        self._wide = _Question(agent, {**routes, other: "Anything else"}) if other else self._narrow
        self._vectors: dict[str, list[list[float]]] = {}

    async def choose(self, input: Any, run: Run) -> Result:
        message = user_message(input)
        message = dataclasses.replace(message, content=trim(message.content, _MESSAGE_CHARS))
        model, capabilities = await self._agent._settings.model.open(run)
        if self._weighed and not capabilities.probabilities:
            raise UsageError(
                f"min_confidence= needs token probabilities, and {model.name} has none."
            )
        small = capabilities.weak
        # An instruction may hold rules for choosing, which only the model can follow.
        by_meaning = small and not self._agent.instruction and not (message.media or self._weighed)
        question = self._wide
        if by_meaning and (embedder := await model.embedder()):
            (best, name), (second, _) = await self._nearest(embedder, message.content)
            if best >= _CLEAR_MATCH and best - second >= _CLEAR_LEAD:
                run.notice("route_matched", {"route": name, "similarity": best})
                return Result(name)
            question = self._wide if best < _NO_MATCH else self._narrow
        asked = question.agent.session(question.examples) if small else question.agent
        return await run.child(asked, message, output=question.answers)

    async def _nearest(self, embedder: Embedder, text: str) -> list[tuple[float, str]]:
        if embedder.name not in self._vectors:
            lines = [_line(name, about) for name, about in self._routes.items()]
            self._vectors[embedder.name] = await embedder.embed(lines)
        (asked,) = await embedder.embed([text])
        scores = [
            (math.fsum(a * b for a, b in zip(asked, vector, strict=True)), name)
            for vector, name in zip(self._vectors[embedder.name], self._routes, strict=True)
        ]
        return sorted([*scores, (0.0, "")], reverse=True)[:2]


class _Question:
    def __init__(self, agent: Agent, routes: Mapping[str, str]) -> None:
        listed = "".join(f"\n- {_line(name, about)}" for name, about in routes.items())

        def instruction(state: dict[str, Any]) -> str:
            own = agent.instruction(state) if callable(agent.instruction) else agent.instruction
            return f"{own or ''}\nClassify each message into one category.{listed}".lstrip()

        self.agent = agent.replace(instruction=instruction)
        self.answers = _one_of(list(routes))
        self.examples = [
            message
            for name, about in routes.items()
            for message in (Message("user", about or name), Message("assistant", as_json(name)))
        ]


def _one_of(names: list[str]) -> Shape:
    def check(reply: Any) -> str:
        # Where the constraint is not enforced, a model also writes {"category": "refund"}.
        with contextlib.suppress(TypeError, ValueError, AttributeError):
            (reply,) = json.loads(reply).values()
        if (name := route_named(reply, names)) is None:
            raise Invalid(f"it must be one of {', '.join(map(as_json, names))}")
        return name

    return Shape({"type": "string", "enum": names}, check)


def route_named(choice: Any, names: Collection[str]) -> str | None:
    if not isinstance(choice := plain(choice), str):
        return None
    if choice in names:
        return choice
    loose = choice.strip(" \n.\"'`*").casefold()
    return next((name for name in names if name.casefold() == loose), None)


def plain(value: Any) -> Any:
    return value.value if isinstance(value, enum.Enum) else value


def _line(name: str, about: str) -> str:
    return f"{name}: {about}" if about else name
