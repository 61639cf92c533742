"""`Plan`: steps that an agent carries out, or that run without a model."""

from __future__ import annotations

from collections.abc import Collection

from weebill.core.runnable import Runnable
from weebill.plans.graph import StepGraph
from weebill.plans.running import BoundPlan
from weebill.tools.approval import Approver
from weebill.tools.policy import Policy
from weebill.tools.toolbox import Tools


class Plan(StepGraph):
    """Steps in any order. A repeated id, an unknown step or a cycle raises `PlanError`."""

    def bind(
        self,
        tools: Tools,
        *,
        name: str = "plan",
        policy: Policy | None = None,
        approve: Approver | None = None,
        capabilities: Collection[str] = (),
        step_timeout: float | None = 60,
    ) -> Runnable:
        """A Runnable that needs no model. Its `output` holds each finished step's, by id."""
        return BoundPlan(self, tools, name, policy, approve, capabilities, step_timeout)

    def __repr__(self) -> str:
        return f"Plan({list(self.steps)})"
