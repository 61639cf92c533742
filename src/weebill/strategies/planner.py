"""`Planner`: goal, then plan, then result."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from weebill.agent.loop import Strategy, follow, react
from weebill.agent.turn import Turn
from weebill.calling.view import Decision
from weebill.core import bridge
from weebill.core.errors import OutputError, PlanError
from weebill.plans.graph import check_step
from weebill.plans.plan import Plan
from weebill.plans.references import GOAL
from weebill.plans.running import Execution, StepFailed
from weebill.strategies import model_plans
from weebill.strategies.skills import Skill, Task, choose_skill, follow_skill


@dataclass(frozen=True)
class Planner:
    """Finds a plan for the request, carries it out, and has the model answer from the results.

    Args:
        skills: Tried after the rules.
        rules: Functions from the request's text to a `Plan` or None. The first plan wins.
        ask_model: If neither fits, the model writes a plan.
        fallback: The strategy for a request without a plan. None gives up instead.
    """

    skills: Sequence[Skill] = ()
    _: KW_ONLY
    rules: Sequence[Callable[[str], Any]] = ()
    ask_model: bool = False
    fallback: Strategy | None = react

    def __post_init__(self) -> None:
        skills, rules = self.skills, self.rules
        if not (isinstance(skills, Sequence) and all(isinstance(each, Skill) for each in skills)):
            raise PlanError(f"skills takes a list of Skills, not {skills!r:.80}.")
        if not (isinstance(rules, Sequence) and all(map(callable, rules))):
            raise PlanError(f"rules takes a list of functions, not {rules!r:.80}.")

    async def __call__(self, turn: Turn) -> Decision:
        found = await self._by_rule(turn.request) or choose_skill(self.skills, turn.request)
        plan = found or (await self._by_model(turn) if self.ask_model and turn.tools else None)
        if plan is None:
            turn.notice("no_plan")
            if self.fallback:
                return await follow(self.fallback, turn)
            return turn.accept(turn.phrase("no_plan"), "gave_up")
        # A plan's steps are recalled from their calls; a skill's tasks can only be remembered.
        outputs = turn.scratch.setdefault("skill", {}) if isinstance(plan, Skill) else {}
        outputs[GOAL] = turn.request
        execution = Execution(turn.run, turn.all_tools, turn.call_all, outputs)
        try:
            if isinstance(plan, Skill):
                await follow_skill(plan, turn, execution)
            else:
                await execution.carry_out(plan, turn.capabilities, "rule" if found else "model")
        except StepFailed as failure:
            return turn.accept(str(failure), "gave_up")
        return await self._report(turn, plan, outputs)

    async def _report(self, turn: Turn, plan: Plan | Skill, outputs: dict[str, Any]) -> Decision:
        last = plan.steps[-1]
        if turn.owed:
            return await react(turn)
        if isinstance(last, Task) and not turn.view().output:
            return turn.accept(outputs[last.id])
        with turn.step():
            return await turn.answer()

    async def _by_rule(self, request: str) -> Plan | None:
        for rule in self.rules:
            plan = await bridge.call_any(rule, request)
            if isinstance(plan, Plan):
                return plan
            if plan is not None:
                raise PlanError(f"A rule returns a Plan or None, not {plan!r:.80}.")
        return None

    async def _by_model(self, turn: Turn) -> Plan | None:
        try:
            if "plan" not in turn.scratch:
                with turn.step():
                    turn.scratch["plan"] = await model_plans.ask_for_steps(turn)
            if not turn.scratch["plan"]:
                return None
            plan = model_plans.read_plan(turn.scratch["plan"], turn.all_tools)
            for step in plan.steps:
                check_step(step, turn.all_tools, turn.capabilities)
        except (OutputError, PlanError) as error:
            turn.scratch["plan"] = []
            turn.notice("plan_rejected", {"reason": str(error)})
            return None
        return plan
