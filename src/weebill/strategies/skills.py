"""`Skill`: a procedure that the developer wrote down, so that a small model need not invent it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from weebill.agent.loop import react
from weebill.agent.turn import Turn
from weebill.calling.words import fold
from weebill.core.arguments import several
from weebill.core.errors import PlanError
from weebill.core.jsonable import as_text
from weebill.core.result import Result
from weebill.core.trimming import first_words
from weebill.plans.graph import Step, check_id, check_step, check_tool, waits_for
from weebill.plans.references import GOAL, Template, Unresolved, resolve, steps_named
from weebill.plans.running import Execution, verdict

_FINDING_CHARS = 400


@dataclass(frozen=True)
class Task:
    """A step of a skill that the model works out. Its output is the model's reply.

    Args:
        instruction: What to do. It is read as a `Template`, so `{goal}` is the user's request.
        tools: The names of the tools that it may use. None is all of them.
        required: Tools that it has to run.
        verify: A function of a `Result` with its `text` and `calls`. A false value or an
            exception fails it, and the model is told why and tries again, `retries` times.
    """

    id: str
    instruction: str
    _: KW_ONLY
    tools: Sequence[str] | None = None
    required: Sequence[str] = ()
    verify: Callable[[Result], Any] | None = None
    retries: int = 1
    max_steps: int = 4

    def __post_init__(self) -> None:
        check_id(self.id)
        if isinstance(self.tools, str) or isinstance(self.required, str):
            raise PlanError(f"Task {self.id!r}: tools and required are lists of names.")
        if self.retries < 0 or self.max_steps < 1:
            raise PlanError(f"Task {self.id!r}: retries is 0 or more, and max_steps 1 or more.")
        if self.tools is not None:
            vars(self)["tools"] = (*self.tools, *self.required)


@dataclass(frozen=True)
class Skill:
    """Steps that run in order when a request holds one of the `triggers`."""

    name: str
    _: KW_ONLY
    triggers: Sequence[str]
    steps: Sequence[Step | Task]

    def __post_init__(self) -> None:
        triggers = several(self.triggers)
        vars(self).update(triggers=triggers, steps=tuple(self.steps))
        if not (triggers and all(isinstance(each, str) and each.strip() for each in triggers)):
            raise PlanError(f"Skill {self.name!r} needs triggers: words or phrases.")
        if not (self.steps and all(isinstance(step, Step | Task) for step in self.steps)):
            raise PlanError(f"Skill {self.name!r} needs steps, each a Step or a Task.")
        earlier: set[str] = set()
        for step in self.steps:
            if step.id in earlier:
                raise PlanError(f"Skill {self.name!r}: two steps have the id {step.id!r}.")
            if unknown := _needed_by(step) - earlier:
                raise PlanError(f"Step {step.id!r} refers to {min(unknown)!r}, no earlier step.")
            earlier.add(step.id)


def _needed_by(step: Step | Task) -> set[str]:
    return waits_for(step) if isinstance(step, Step) else steps_named(Template(step.instruction))


def _mentions(text: str, phrase: str) -> bool:
    """Whether the phrase begins a word of the text."""
    pattern = r"\s+".join(map(re.escape, fold(phrase).split()))
    return bool(re.search(rf"(?<![a-z0-9]){pattern}", fold(text)))


def choose_skill(skills: Sequence[Skill], request: str) -> Skill | None:
    """The one with most triggers. In a tie, the one that is named; else none, as it may act."""
    ranks = [
        (sum(_mentions(request, each) for each in skill.triggers), _mentions(request, skill.name))
        for skill in skills
    ]
    best = max(ranks, default=(0, False))
    return skills[ranks.index(best)] if best[0] and ranks.count(best) == 1 else None


async def follow_skill(skill: Skill, turn: Turn, execution: Execution) -> None:
    """Raises `PlanError` before any step runs, or `StepFailed`."""
    able = turn.capabilities
    for step in skill.steps:
        if isinstance(step, Step):
            check_step(step, execution.tools, able)
        else:
            for name in (*(step.tools or ()), *step.required):
                check_tool(step.id, name, execution.tools, able)
    ids = [step.id for step in skill.steps]
    listed = [
        {"id": step.id, "tool": getattr(step, "tool", None), "after": ids[:at][-1:]}
        for at, step in enumerate(skill.steps)
    ]
    turn.notice("plan", {"source": skill.name, "steps": listed})
    for step in skill.steps:
        if step.id in execution.outputs:  # it was done before a pause or a retry
            continue
        if isinstance(step, Task):
            await _work_on(step, turn, execution)
        else:
            await execution.run_steps([step])


async def _work_on(task: Task, turn: Turn, execution: Execution) -> None:
    try:
        text = resolve(Template(task.instruction), execution.outputs)
    except Unresolved as error:
        raise execution.failed(task.id, str(error)) from None
    findings = [
        f"- {id}: {first_words(as_text(output), _FINDING_CHARS)}"
        for id, output in execution.outputs.items()
        if id != GOAL
    ]
    background = "\n".join([turn.request, *(["Done so far:", *findings] if findings else [])])
    with turn.focus(
        text, background, tools=task.tools, required=task.required, max_steps=task.max_steps
    ):
        for left in range(task.retries, -1, -1):
            answer = await react(turn)
            result = Result(answer.text, calls=turn.calls, stop_reason=answer.stop_reason)
            stuck = answer.stop_reason != "done" or turn.owed
            problem = answer.text if stuck else await verdict(task.verify, result)
            if problem is None or stuck or not left:
                break
            turn.notice("plan_step_retried", {"id": task.id, "reason": problem})
            turn.advise(answer, f"That is not right yet: {problem}\nTry again.")
    if problem is not None:
        raise execution.failed(task.id, problem)
    execution.passed(task.id, answer.text)
