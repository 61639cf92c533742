"""One call without a model, through the same checks and dispatch as any other."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from weebill.core.jsonable import jsonable
from weebill.core.result import CallRecord
from weebill.core.run import Observer, Outcome, Run
from weebill.core.runnable import Runnable
from weebill.core.shape import Invalid
from weebill.tools import definition
from weebill.tools.approval import Approver, Denied
from weebill.tools.authorization import checked_call
from weebill.tools.definition import Tool
from weebill.tools.dispatch import Dispatcher
from weebill.tools.policy import Policy, check_authority, scoped
from weebill.tools.toolbox import ToolLike


async def call_tool(
    tool: ToolLike,
    arguments: Mapping[str, Any] | None = None,
    *,
    policy: Policy | None = None,
    approve: Approver | None = None,
    deps: Any = None,
    state: dict[str, Any] | None = None,
    namespace: str | None = None,
    capabilities: Collection[str] = (),
    timeout: float | None = 60,
    on_event: Observer | None = None,
) -> CallRecord:
    """Run one call under a policy. Bad arguments, a denial and a failure give `ok=False`."""
    check_authority(policy, approve)
    made = definition.tool(tool)
    single = _Single(made, {} if state is None else state, capabilities, timeout, on_event)
    with scoped(policy, approve, namespace=namespace):
        record: CallRecord = (await single.run(arguments or {}, deps=deps)).output
    return record


@dataclass(eq=False, repr=False)
class _Single(Runnable):
    tool: Tool
    state: dict[str, Any]
    capabilities: Collection[str]
    timeout: float | None
    on_event: Observer | None

    def __post_init__(self) -> None:
        self.name = self.tool.name

    async def execute(self, input: Any, run: Run) -> Outcome:
        dispatcher = Dispatcher(run, self.state, self.timeout, lambda: self.capabilities)
        try:
            call = checked_call(self.tool, input)
            await dispatcher.dispatch([(self.tool, call)], lambda _: None)
        except Invalid as error:
            run.notice("call_rejected", {"name": self.name, "reason": str(error)})
            return Outcome(str(error), self._failed(input, error), "gave_up")
        except Denied as denial:
            return Outcome(str(denial), self._failed(input, denial), "denied")
        return Outcome(run.calls[-1].text, run.calls[-1])

    def _failed(self, arguments: Any, why: Exception) -> CallRecord:
        return CallRecord(self.name, jsonable(arguments), False, str(why))
