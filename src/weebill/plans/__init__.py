"""Plans: checked graphs of tool calls, in which a step can use what earlier ones returned."""

from weebill.core.errors import PlanError
from weebill.plans.graph import Step
from weebill.plans.plan import Plan
from weebill.plans.references import Ref, Template

__all__ = ["Plan", "PlanError", "Ref", "Step", "Template"]
