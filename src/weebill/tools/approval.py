"""Asking whether a call may run."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from weebill.core.jsonable import Json, Plain
from weebill.core.messages import Approval
from weebill.tools.referents import Referent


@dataclass(frozen=True)
class ApprovalRequest(Plain):
    """A call that waits for a yes. `preview` says what it would do, `path` who asks."""

    name: str
    arguments: Json
    preview: str
    id: str = ""
    path: tuple[str, ...] = ()
    description: str = ""
    parameters: Json = field(default_factory=dict, repr=False)
    """The JSON Schema that edited arguments must fit."""
    records: tuple[Referent, ...] = ()
    """What the arguments refer to, as earlier calls gave it."""
    problem: str = ""
    """Why the approver's last edit could not be used, when it is asked again for that reason."""
    expires: float | None = None
    """When the policy's `approval_timeout` runs out, as `time.time()` counts."""

    def __post_init__(self) -> None:
        records = (Referent(**each) if isinstance(each, dict) else each for each in self.records)
        vars(self).update(path=tuple(self.path), records=tuple(records))  # as they come from JSON

    def _answered(self, answer: object) -> tuple[ApprovalRequest, Approval]:
        """It, with what an answer that comes now is worth."""
        approval = Approval.of(answer)
        late = self.expires is not None and time.time() > self.expires
        return self, Approval(False) if late and approval.approved else approval


def pending_in(frame: Json) -> ApprovalRequest:
    """What a paused sub-agent or workflow waits for, from the place that it has saved."""
    return ApprovalRequest(**frame["turn"]["pending"])


Approver: TypeAlias = Callable[[ApprovalRequest], Any] | Literal["pause"]
"""A blocking or async function that gives `True`, `False` or an `Approval`; or `"pause"`."""


@dataclass(frozen=True)
class PauseOrAsk:
    """An approver that pauses, and calls `ask` where it cannot or inside another session."""

    session_id: str | None
    ask: Callable[[ApprovalRequest], Any]

    def __call__(self, request: ApprovalRequest) -> Any:
        return self.ask(request)


class Allowance(NamedTuple):
    """One approver's standing yes to one tool of one agent."""

    tool: str
    asker: str
    approver: str


class Denied(Exception):
    """Ends the turn: the policy or an approver said no. The message is for the user."""

    inside: str | None = None
    """The call in which a sub-agent was denied. The message tells what had run in that one."""

    def __init__(self, message: str, name: str | None = None, reason: str | None = None) -> None:
        """With the tool's `name` it can be worded anew. No `reason` means an approver's no."""
        super().__init__(message)
        self.name, self.reason = name, reason


class Declined(Denied):
    """An approver said no, and why. Where a model made the call, it goes on from that."""


class Paused(Exception):
    """Ends the turn until the session is resumed with an answer."""

    def __init__(self, request: ApprovalRequest) -> None:
        super().__init__(f"{request.problem} {request.name} is waiting for approval.".lstrip())
        self.request = request
