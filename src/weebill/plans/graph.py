"""`Step`, the order of a plan's steps, and the checks that come before anything runs."""

from __future__ import annotations

import graphlib
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from weebill.core import schemas
from weebill.core.arguments import several
from weebill.core.errors import PlanError
from weebill.core.shape import Invalid
from weebill.plans.references import GOAL, references, steps_named
from weebill.tools.authorization import checked_call, unmet_needs
from weebill.tools.definition import Tool


@dataclass(frozen=True)
class Step:
    """One call. It waits for the steps that its arguments refer to, and for those in `after`.

    Args:
        timeout: Seconds that it may take, in place of the tool's own limit.
        verify: A function of its output. A false value or an exception fails the step.
    """

    id: str
    tool: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    after: Sequence[str] = ()
    timeout: float | None = None
    verify: Callable[[Any], Any] | None = None

    def __post_init__(self) -> None:
        check_id(self.id)
        if not (isinstance(self.tool, str) and isinstance(self.arguments, Mapping)):
            raise PlanError(f"Step {self.id!r} takes a tool's name and a dict of arguments.")
        if self.timeout is not None and not self.timeout > 0:
            raise PlanError(f"Step {self.id!r}: timeout must be above 0, not {self.timeout}.")
        vars(self)["after"] = several(self.after)


def waits_for(step: Step) -> set[str]:
    return {*step.after, *steps_named(step.arguments)} - {GOAL}


def check_step(step: Step, tools: Mapping[str, Tool], capabilities: Collection[str]) -> None:
    tool = check_tool(step.id, step.tool, tools, capabilities)
    if any(references(step.arguments)):  # its values are not known yet, but its names are
        flat = schemas.flatten(tool.parameters, tool.parameters)
        wrong = set(schemas.required(flat)) - step.arguments.keys()
        if flat.get("additionalProperties") is False and "patternProperties" not in flat:
            wrong |= step.arguments.keys() - flat.get("properties", {}).keys()
        if wrong:
            listed = ", ".join(sorted(wrong))
            raise PlanError(f"Step {step.id!r}: missing or unknown arguments: {listed}.")
        return
    try:
        checked_call(tool, step.arguments)
    except Invalid as error:
        raise PlanError(f"Step {step.id!r}: {error}") from None


def check_id(id: str) -> None:
    if not (isinstance(id, str) and re.fullmatch(r"[\w-]+", id)) or id == GOAL:
        raise PlanError(f'{id!r:.80} cannot be a step\'s id. Use a word other than "{GOAL}".')


def check_tool(
    step: str, name: str, tools: Mapping[str, Tool], capabilities: Collection[str]
) -> Tool:
    if name not in tools:
        raise PlanError(f"Step {step!r} names no known tool: {name!r}. Known: {', '.join(tools)}.")
    if missing := unmet_needs(tools[name], capabilities):
        raise PlanError(f"Step {step!r}: {name} needs {', '.join(missing)}, which is missing here.")
    return tools[name]


class StepGraph:
    def __init__(self, steps: Iterable[Step]) -> None:
        self.steps = tuple(steps)
        if not self.steps or not all(isinstance(step, Step) for step in self.steps):
            raise PlanError("A plan takes a list of at least one Step.")
        named: dict[str, Step] = {}
        for step in self.steps:
            if step.id in named:
                raise PlanError(f"Two steps have the id {step.id!r}.")
            named[step.id] = step
        for step in self.steps:
            if unknown := waits_for(step) - named.keys():
                raise PlanError(f"Step {step.id!r} refers to {min(unknown)!r}, which is no step.")
        self.waves = self._in_waves()
        """The steps in groups. Each group runs together, after those before it."""

    def _in_waves(self) -> tuple[tuple[Step, ...], ...]:
        sorter = graphlib.TopologicalSorter({step.id: waits_for(step) for step in self.steps})
        try:
            sorter.prepare()
        except graphlib.CycleError as error:
            raise PlanError(f"The steps form a cycle: {' -> '.join(error.args[1])}.") from None
        waves = []
        while ready := set(sorter.get_ready()):
            waves.append(tuple(step for step in self.steps if step.id in ready))
            sorter.done(*ready)
        return tuple(waves)
