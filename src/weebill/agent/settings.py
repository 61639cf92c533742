"""An agent's options, resolved once. Runs, turns and sessions read these, and never the `Agent`."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, TypeAlias

from weebill.agent.compaction import Compaction
from weebill.calling.decide import Caller
from weebill.calling.phrases import Wording
from weebill.calling.profiles import Profile, Style
from weebill.calling.request.link import Link
from weebill.calling.tuning import tuned
from weebill.core.arguments import several
from weebill.core.errors import UsageError
from weebill.core.run import Run
from weebill.models.contract import Capabilities, Model, Sampling
from weebill.models.registry import ModelChoice
from weebill.tools.approval import Approver
from weebill.tools.definition import Tool
from weebill.tools.examples import Example
from weebill.tools.policy import Policy, scoped
from weebill.tools.toolbox import Tools, current_tools

Instruction: TypeAlias = str | Callable[[dict[str, Any]], str] | None
Granted: TypeAlias = Collection[str] | Callable[[dict[str, Any]], Collection[str]]


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelSettings:
    """Which model is used, and how it is asked."""

    choice: ModelChoice
    policy: Policy | None
    sampling: Sampling
    step_timeout: float | None
    max_tool_result_chars: int
    max_tools: int
    phrases: Wording
    calling: Style | None
    profile: Profile | str | None

    async def open(self, run: Run) -> tuple[Model, Capabilities]:
        with scoped(self.policy):
            return await self.choice.open(run.notice)

    async def connect(self, run: Run) -> Caller:
        model, capabilities = await self.open(run)
        link = Link(
            run, model, capabilities, self.sampling, self.step_timeout, self.max_tool_result_chars
        )
        suited = await tuned(model, capabilities, run.notice)
        return Caller(link, suited, self.calling, self.profile, self.max_tools, self.phrases)


@dataclass(frozen=True, kw_only=True, eq=False)
class AgentSettings:
    """`Agent` says what each of these means."""

    model: ModelSettings
    larger_model: ModelSettings | None
    instruction: Instruction
    today: bool
    tools: Tools
    examples: tuple[Example, ...]
    output: Any
    required: tuple[str, ...]
    capabilities: Granted
    policy: Policy | None
    approve: Approver | None
    compaction: Compaction
    max_steps: int
    step_timeout: float | None

    async def list_tools(self) -> tuple[Tool, ...]:
        with scoped(self.policy):
            return await current_tools(self.tools)

    def capabilities_for(self, state: dict[str, Any]) -> set[str]:
        granted = self.capabilities
        return set(several(granted(state) if callable(granted) else granted))

    def instruction_for(self, state: dict[str, Any]) -> str:
        text = self.instruction(state) if callable(self.instruction) else self.instruction
        if not isinstance(text, str | None):
            raise UsageError(f"The instruction's function must return text, not {text!r:.80}.")
        date = f"Today is {datetime.date.today():%A, %Y-%m-%d}." if self.today else ""
        return "\n".join(filter(None, [text, date]))
