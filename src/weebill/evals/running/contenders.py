"""From an agent and a list of models to the things that are measured."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import weebill
from weebill.agent import Agent, Session
from weebill.calling.tuning import tunings
from weebill.core.errors import FormatError, UsageError
from weebill.core.jsonable import Json
from weebill.core.runnable import Runnable
from weebill.evals.cases.case import Case
from weebill.evals.results.records import Record, Setup
from weebill.evals.running.attempt import Traces, adapted, run_case
from weebill.fleet.identity import describe, fingerprints, parts_of
from weebill.models import Model
from weebill.models.registry import ModelSpec

Subject: TypeAlias = Runnable | Callable[[Any], Runnable]
Agents: TypeAlias = Subject | Mapping[str, Subject]


@dataclass(frozen=True, kw_only=True)
class Unit:
    """One trial of one case, for the contender with this index. It can be sent to a cluster."""

    contender: int
    contender_label: str
    suite: str
    case: Case
    case_hash: str
    trial: int
    timeout: float | None
    traces: Traces
    warm_up: bool

    def label(self, record: Record) -> Record:
        return dataclasses.replace(
            record,
            label=self.contender_label,
            suite=self.suite,
            case=self.case.id,
            case_hash=self.case_hash,
            trial=self.trial,
        )


@dataclass(frozen=True)
class Contender:
    """`name` is the agent's, where several are compared. The models complete the label."""

    agent: Runnable
    name: str = ""

    async def set_up(self, taken: Sequence[str], extra: Mapping[str, Any]) -> Setup:
        """Learns each model's hash. A model that cannot be had raises."""
        models = await fingerprints(self.agent)
        label = base = self.name or " + ".join(models) or self.agent.name
        for number in range(2, len(taken) + 2):
            if label in taken:
                label = f"{base} ({number})"
        settings = describe(self.agent) | describe(extra) | _tuning_of(models)
        return Setup(label=label, models=models, settings=settings, version=weebill.__version__)

    async def warm_up(self, first: Case) -> None:
        # A fault that lasts will show in the cases.
        with contextlib.suppress(Exception):
            for part in parts_of(adapted(self.agent, first, copy.deepcopy(first.state))):
                if hasattr(part, "ready"):
                    await part.ready()


def _tuning_of(models: Mapping[str, str]) -> Json:
    """`weebill tune` changes how an agent acts, with no change to its definition."""
    found = {}
    with contextlib.suppress(FormatError):  # agents ignore such a file too
        found = {
            name: [entry["calling"], entry["profile"]]
            for name, entry in tunings().items()
            if name in models or entry.get("hash") in models.values()
        }
    return {"tuned": found} if found else {}


class Bench:
    """Where the contenders are made and run: in this process, or on each node of a cluster."""

    def __init__(self, agents: Agents, models: Sequence[ModelSpec] | None) -> None:
        self.contenders = contenders_of(agents, models)
        self._warm: int | None = None

    async def set_up(self, settings: Mapping[str, Any]) -> list[Setup]:
        setups: list[Setup] = []
        for contender in self.contenders:
            setups.append(await contender.set_up([each.label for each in setups], settings))
        return setups

    async def run_all(self, units: Iterable[Unit], keep: Callable[[Record], None]) -> None:
        for unit in units:
            keep(await self.run(unit))

    async def run(self, unit: Unit) -> Record:
        contender = self.contenders[unit.contender]
        if unit.warm_up and self._warm != unit.contender:
            self._warm = unit.contender
            await contender.warm_up(unit.case)
        return unit.label(
            await run_case(contender.agent, unit.case, timeout=unit.timeout, traces=unit.traces)
        )


def contenders_of(agents: Agents, models: Sequence[ModelSpec] | None) -> list[Contender]:
    if isinstance(models, str | os.PathLike | Model):
        models = [models]
    named = agents if isinstance(agents, Mapping) else {"": agents}
    several = models is not None and len(models) > 1
    contenders = [
        Contender(
            _on_model(agent, model),
            f"{name} on {_name_of(model)}" if name and several else name,
        )
        for name, agent in named.items()
        for model in models or [None]
    ]
    if not contenders:
        raise UsageError("There is no agent to evaluate.")
    return contenders


def _name_of(model: ModelSpec) -> object:
    return model.name if isinstance(model, Model) else describe(Agent(model=model))["model"]


def _on_model(agent: Any, model: ModelSpec) -> Runnable:
    if isinstance(agent, Session):
        raise UsageError("Evaluate the agent, not a session: each case starts its own.")
    if callable(agent) and not isinstance(agent, Runnable):
        agent, model = agent(model), None
    if not isinstance(agent, Runnable):
        raise UsageError(f"Cannot evaluate {agent!r:.80}. Give an Agent or a workflow.")
    if model is None:
        return agent
    if not hasattr(agent, "replace"):
        raise UsageError(
            f"{agent!r} has no one model to swap. Give a function from a model to the workflow."
        )
    return agent.replace(model=model)  # type: ignore[no-any-return]
