"""Carries out a plan, for an agent or on its own."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from weebill.core import bridge
from weebill.core.jsonable import as_text
from weebill.core.messages import Call, Message
from weebill.core.result import CallRecord
from weebill.core.run import Outcome, Run
from weebill.core.runnable import Runnable
from weebill.core.shape import Invalid
from weebill.plans.graph import Step, StepGraph, check_step, waits_for
from weebill.plans.references import GOAL, Unresolved, resolve
from weebill.tools.approval import Approver, Denied
from weebill.tools.authorization import checked_call
from weebill.tools.definition import Tool
from weebill.tools.dispatch import Dispatcher
from weebill.tools.policy import Policy, check_authority, refuse_goal, scoped, sentence
from weebill.tools.toolbox import Tools, as_tools, current_tools

Perform = Callable[[Sequence[tuple[Tool, Call]]], Awaitable[list[CallRecord]]]


class StepFailed(Exception):
    """Ends a plan. The message is for the user."""


@dataclass
class Execution:
    """`outputs` starts with the goal, and gains each step's as it succeeds."""

    run: Run
    tools: Mapping[str, Tool]
    perform: Perform
    outputs: dict[str, Any]

    async def carry_out(self, plan: StepGraph, capabilities: Collection[str], source: str) -> None:
        for step in plan.steps:
            check_step(step, self.tools, capabilities)
        steps = [{"id": s.id, "tool": s.tool, "after": sorted(waits_for(s))} for s in plan.steps]
        self.run.notice("plan", {"source": source, "steps": steps})
        for wave in plan.waves:
            await self.run_steps(wave)

    async def run_steps(self, steps: Sequence[Step]) -> None:
        """Run them together. Raises `StepFailed` once all have ended."""
        calls = [self._call_for(step) for step in steps]
        failures = []
        for step, record in zip(steps, await self.perform(calls), strict=True):
            problem = await verdict(step.verify, record.result) if record.ok else record.text
            if problem is None:
                self.passed(step.id, record.result)
            else:
                failures.append(self.failed(step.id, problem))
        if failures:
            raise failures[0]

    def passed(self, step: str, output: Any) -> None:
        self.outputs[step] = output
        self.run.notice("plan_step", {"id": step, "ok": True})

    def failed(self, step: str, problem: str) -> StepFailed:
        self.run.notice("plan_step", {"id": step, "ok": False, "reason": problem})
        reason = sentence(problem.removeprefix("Error: "))
        return StepFailed(f"I stopped at the step {step!r}: {reason}")

    def _call_for(self, step: Step) -> tuple[Tool, Call]:
        tool = self.tools[step.tool]
        try:
            call = checked_call(tool, resolve(step.arguments, self.outputs))
        except (Invalid, Unresolved) as error:
            raise self.failed(step.id, str(error)) from None
        return tool.replace(timeout=step.timeout) if step.timeout else tool, call


async def verdict(verify: Callable[[Any], Any] | None, output: Any) -> str | None:
    """What a verifier has against an output, or None."""
    try:
        if verify is None or await bridge.call_any(verify, output):
            return None
    except Exception as error:
        return str(error) or repr(error)
    return "its result did not pass the check"


@dataclass(eq=False, repr=False)
class BoundPlan(Runnable):
    plan: StepGraph
    tools: Tools
    name: str
    policy: Policy | None
    approve: Approver | None
    capabilities: Collection[str]
    step_timeout: float | None

    def __post_init__(self) -> None:
        check_authority(self.policy, self.approve)
        self.tools = as_tools(self.tools)

    async def execute(self, input: Any, run: Run) -> Outcome:
        with scoped(self.policy, self.approve):
            return await refuse_goal(as_text(input), run) or await self._carry_out(input, run)

    async def _carry_out(self, goal: Any, run: Run) -> Outcome:
        dispatcher = Dispatcher(run, {}, self.step_timeout, lambda: self.capabilities)

        async def perform(calls: Sequence[tuple[Tool, Call]]) -> list[CallRecord]:
            history = dispatcher.ledger.history  # an approver is shown what earlier steps read
            history.append(Message("assistant", "", tuple(call for _, call in calls)))
            await dispatcher.dispatch(calls, history.append, together=True)
            return run.calls[-len(calls) :]

        outputs = {GOAL: goal}
        tools = {tool.name: tool for tool in await current_tools(self.tools)}
        try:
            await Execution(run, tools, perform, outputs).carry_out(
                self.plan, self.capabilities, self.name
            )
        except (StepFailed, Denied) as stop:
            return Outcome(str(stop), outputs, "denied" if isinstance(stop, Denied) else "gave_up")
        finally:
            del outputs[GOAL]
        return Outcome(run.calls[-1].text, outputs)
