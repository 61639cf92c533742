"""`Policy`: what may not happen, and the scope that carries it into everything a run starts."""

from __future__ import annotations

import contextlib
import dataclasses
import logging
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from weebill.core import bridge
from weebill.core.errors import UsageError
from weebill.core.local_only import LOCAL_ONLY
from weebill.core.messages import Approval, Resume, Retry, user_message
from weebill.core.run import Outcome, Run
from weebill.core.runnable import Runnable
from weebill.tools.approval import Allowance, ApprovalRequest, Approver
from weebill.tools.context import ToolContext
from weebill.tools.ledger import Ledger

log = logging.getLogger("weebill")


@dataclass(frozen=True, kw_only=True)
class Policy:
    """Rules for a run and for all that runs inside it. An inner policy can only add to them.

    A hook, blocking or async, returns a reason to deny, or None. One that raises denies.

    Args:
        local_only: Refuse `external` tools and remote models.
        deny_goal: Sees the text of each request, before any model does.
        deny_call: Sees the `ToolContext` of each call, before any approver does.
        approval_timeout: Seconds after which an approver's silence is a no.
    """

    local_only: bool = False
    deny_goal: Callable[[str], Any] | None = None
    deny_call: Callable[[ToolContext], Any] | None = None
    approval_timeout: float | None = None

    def __post_init__(self) -> None:
        for name in ("deny_goal", "deny_call"):
            if not (getattr(self, name) is None or callable(getattr(self, name))):
                raise UsageError(f"{name} must be a function that returns a reason or None.")
        limit = self.approval_timeout
        if not (limit is None or (isinstance(limit, int | float) and limit > 0)):
            raise UsageError(f"approval_timeout must be above 0, not {limit!r}.")

    def guard(self, runnable: Runnable, *, approve: Approver | None = None) -> Runnable:
        """A workflow, or any Runnable, with this policy and approver over all of its steps."""
        if not isinstance(runnable, Runnable):
            raise UsageError(
                f"guard() takes an agent or a workflow, not {runnable!r:.80}. "
                "step(function) makes one of a function."
            )
        check_authority(self, approve)
        return _Guarded(runnable, self, approve)


def check_authority(policy: object, approve: object) -> None:
    if not isinstance(policy, Policy | None):
        raise UsageError(f"policy must be a Policy, not {policy!r:.80}.")
    if not (approve is None or approve == "pause" or callable(approve)):
        raise UsageError(
            f'approve must be a function of an ApprovalRequest, or "pause", not {approve!r:.80}.'
        )


@dataclass(frozen=True)
class Scope:
    """What the enclosing runs have laid down, the outermost first."""

    policies: tuple[Policy, ...] = ()
    approvers: tuple[Approver, ...] = ()
    person: Approver | None = None
    """Asks the user of a program that has no terminal and cannot pause, as an MCP server."""
    session_id: str | None = None
    namespace: str | None = None
    answer: list[tuple[ApprovalRequest, Approval]] | None = None
    """What a paused session was resumed with, until it is spent."""
    can_pause: bool = True
    """False after a step of a workflow whose result cannot be stored."""
    allowed: set[Allowance] | None = None
    """What approvers have allowed for the rest of the outermost session, or of the run."""
    callers: tuple[tuple[Ledger, str], ...] = ()
    """The calls that this runs inside, each by its id in its conversation's ledger."""


# A context variable, so that it also reaches an agent that a tool's own code runs.
SCOPE: ContextVar[Scope] = ContextVar("scope", default=Scope())  # noqa: B039


@contextlib.contextmanager
def scoped(
    policy: Policy | None = None, approve: Approver | None = None, **given: Any
) -> Iterator[None]:
    """Add to the scope for a while. What is None is inherited."""
    outer = SCOPE.get()
    changes = {name: value for name, value in given.items() if value is not None}
    if policy is not None and policy not in outer.policies:
        changes["policies"] = (*outer.policies, policy)
    if approve is not None and approve not in outer.approvers:
        changes["approvers"] = (*outer.approvers, approve)
    scope = SCOPE.set(dataclasses.replace(outer, **changes) if changes else outer)
    local = LOCAL_ONLY.set(LOCAL_ONLY.get() or bool(policy and policy.local_only))
    try:
        yield
    finally:
        with contextlib.suppress(ValueError):  # the collector is closing an abandoned run
            LOCAL_ONLY.reset(local)
            SCOPE.reset(scope)


async def objection(hook_name: str, subject: str | ToolContext) -> str | None:
    """The first reason that a policy in scope has against a goal or a call."""
    for hook in filter(None, (getattr(policy, hook_name) for policy in SCOPE.get().policies)):
        try:
            reason = await bridge.call_any(hook, subject)
        except Exception as error:
            log.exception("The policy's %s raised, which denies", hook_name)
            return f"the policy's check failed ({type(error).__name__})"
        if reason:
            return reason if isinstance(reason, str) else "the policy forbids it"
    return None


async def refuse_goal(goal: str, run: Run) -> Outcome | None:
    """How the run ends, if a policy in scope denies its goal."""
    reason = await objection("deny_goal", goal)
    if reason is None:
        return None
    run.notice("goal_denied", {"reason": reason})
    return Outcome(f"I cannot do that: {sentence(reason)}", stop_reason="denied")


def sentence(reason: str) -> str:
    return reason if reason.endswith((".", "!", "?")) else f"{reason}."


class _Guarded(Runnable):
    def __init__(self, inner: Runnable, policy: Policy, approve: Approver | None) -> None:
        self.name, self.description, self.on_event = inner.name, inner.description, inner.on_event
        self._inner, self._policy, self._approve = inner, policy, approve

    async def execute(self, input: Any, run: Run) -> Outcome:
        with scoped(self._policy, self._approve):
            # Only the session knows which request goes on, and it asks the policy itself.
            goes_on = isinstance(input, Retry | Resume)
            refusal = None if goes_on else await refuse_goal(user_message(input).content, run)
            return refusal or await self._inner.execute(input, run)

    def _delegated(self, frame: dict[str, Any] | None) -> Runnable:
        return _Guarded(self._inner._delegated(frame), self._policy, self._approve)
