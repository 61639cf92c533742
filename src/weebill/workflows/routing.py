"""`router`: classify the input, then run one route."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

from weebill.agent import Agent, Session
from weebill.core.errors import ModelError, OutputError, UsageError
from weebill.core.result import Result
from weebill.core.run import Observer, Outcome, Run
from weebill.core.runnable import Runnable
from weebill.models.registry import ModelSpec
from weebill.workflows.classifier import Classifier, plain, route_named
from weebill.workflows.steps import INTERRUPTED, Step, Workflow, as_runnable, hand_over, value_of


def router(
    routes: Mapping[str, Step] | Iterable[Step],
    descriptions: Mapping[str, str] | None = None,
    classifier: Step | None = None,
    fallback: Step | str | None = None,
    *,
    model: ModelSpec = None,
    min_confidence: float = 0,
    name: str = "router",
    on_event: Observer | None = None,
) -> Runnable:
    """Choose one route, and give it the input as it came.

    Args:
        routes: Steps by name, or a list of steps that have names of their own.
        descriptions: What each route is for. By default, its step's `description`.
        classifier: An `Agent` is shown the routes, and can only name one of them. Any other step
            gets the input, and gives a name. None asks `model`.
        fallback: A step, or a route's name, for when no route is chosen. Without one that is an
            `OutputError`.
        min_confidence: A choice that the model finds less likely, from 0 to 1, counts as none.
    """
    steps = _by_name(routes)
    if not isinstance(descriptions, Mapping | None):
        raise UsageError('descriptions= goes by route: write {"refund": "Refunds and returns"}.')
    if unknown := [each for each in descriptions or () if each not in steps]:
        raise UsageError(f"{unknown[0]!r} is described, but the routes are {', '.join(steps)}.")
    if isinstance(fallback, str) and fallback not in steps:
        raise UsageError(f"fallback={fallback!r} is not one of the routes: {', '.join(steps)}.")
    if classifier is not None and model is not None:
        raise UsageError("Give router() a classifier= or a model= to classify with, not both.")
    if type(min_confidence) not in (int, float) or not 0 <= min_confidence <= 1:
        raise UsageError(f"min_confidence must be a number from 0 to 1, not {min_confidence!r}.")
    if isinstance(classifier, Session):
        raise UsageError("A session cannot classify, as it would remember. Pass its .agent.")
    chooser = Agent(model=model, name="classifier") if classifier is None else classifier
    about = {key: (descriptions or {}).get(key, each.description) for key, each in steps.items()}
    last_resort = steps[fallback] if isinstance(fallback, str) else fallback
    other = "none of these" if route_named("other", steps) else "other"
    offers_other = last_resort is not None and last_resort not in steps.values()
    return _Router(
        steps,
        Classifier(chooser, about, other if offers_other else None, bool(min_confidence))
        if isinstance(chooser, Agent)
        else as_runnable(chooser, "classifier="),
        None if last_resort is None else as_runnable(last_resort, "fallback="),
        min_confidence,
        name,
        on_event,
    )


class _Router(Workflow):
    def __init__(
        self,
        routes: dict[str, Runnable],
        classifier: Classifier | Runnable,
        fallback: Runnable | None,
        min_confidence: float,
        name: str,
        on_event: Observer | None,
    ) -> None:
        super().__init__(name, on_event)
        self._routes = routes
        self._classifier = classifier
        self._fallback = fallback
        self._min_confidence = min_confidence

    async def execute(self, input: Any, run: Run) -> Outcome:
        confidence = None
        try:
            choice = await self._choose(input, run)
            if choice.stop_reason in INTERRUPTED:
                return Outcome(stop_reason=choice.stop_reason)
            key = (
                route_named(value_of(choice), self._routes)
                if choice.stop_reason == "done"
                else None
            )
            if key is None:
                raise OutputError(
                    f"The classifier gave {choice.text!r:.80}, but the routes are "
                    f"{', '.join(self._routes)}. A fallback= takes what fits none of them."
                )
            confidence = choice.confidence
            if (confidence or 0) < self._min_confidence:
                raise OutputError(
                    f"The classifier gave {key!r} with a confidence of {confidence}, and "
                    f"min_confidence is {self._min_confidence}. A fallback= takes such input."
                )
        except (OutputError, ModelError) as error:
            if self._fallback is None:
                raise
            run.notice("fallback", {"to": self._fallback.name, "reason": str(error)})
            route = self._fallback
        else:
            sureness = {} if confidence is None else {"confidence": confidence}
            run.notice("route_chosen", {"route": key, **sureness})
            route = self._routes[key]
        await run.checkpoint()
        return dataclasses.replace(await hand_over(run, route, input), confidence=confidence)

    async def _choose(self, input: Any, run: Run) -> Result:
        if isinstance(self._classifier, Classifier):
            return await self._classifier.choose(input, run)
        return await run.child(self._classifier, input)


def _by_name(routes: Mapping[str, Step] | Iterable[Step]) -> dict[str, Runnable]:
    if isinstance(routes, str) or not isinstance(routes, Iterable):
        raise UsageError('router() takes its routes by name: write router({"refund": agent}).')
    named: dict[str, Runnable] = {}
    pairs = routes.items() if isinstance(routes, Mapping) else ((None, each) for each in routes)
    for label, given in pairs:
        route = as_runnable(given, "A route")
        key = route.name if label is None else plain(label)
        if not isinstance(key, str) or not key.strip():
            raise UsageError(f"A route's name is text, not {key!r:.40}.")
        if named.setdefault(key, route) is not route:
            raise UsageError(f"Two routes are named {key!r}. Give router() a mapping of names.")
    if not named:
        raise UsageError("router() needs at least one route.")
    return named
