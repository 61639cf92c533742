"""What stands between a valid call and its running: capabilities, policy, then approval."""

from __future__ import annotations

import copy
import dataclasses
import inspect
import logging
import math
import time
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from weebill.core import bridge
from weebill.core.arguments import several
from weebill.core.deadlines import Deadline
from weebill.core.jsonable import as_text, jsonable
from weebill.core.local_only import LOCAL_ONLY
from weebill.core.messages import Approval, Call, call_text
from weebill.core.shape import Invalid
from weebill.tools.approval import (
    Allowance,
    ApprovalRequest,
    Approver,
    Paused,
    PauseOrAsk,
)
from weebill.tools.context import ToolContext
from weebill.tools.definition import Tool
from weebill.tools.ledger import Ledger
from weebill.tools.policy import SCOPE, objection
from weebill.tools.referents import referents
from weebill.tools.terminal_approver import ask_in_terminal

log = logging.getLogger("weebill")

_NEED_A_PERSON = ("pause", ask_in_terminal)
_MOST_EDITS = 8
_RECENT_MESSAGES = 40


class Refusal(NamedTuple):
    reason: str
    user_said: str = ""
    by_approver: bool = False


def checked_call(tool: Tool, arguments: Mapping[str, Any]) -> Call:
    """A call from a program's own values. Raises `Invalid`."""
    try:
        plain = tool.shape.coerce(jsonable(arguments))
        tool.keywords(plain)
    except Exception as error:  # a validator of the user's own may raise anything
        raise Invalid(f"Invalid arguments for {tool.name}: {error}.") from None
    return Call(tool.name, plain)


def unmet_needs(tool: Tool, capabilities: Collection[str]) -> list[str]:
    able = several(capabilities)
    return [need for need in tool.needs if need not in able]


class Authorization:
    """One call's way through. An approver may edit it, so it is `context` that is to run."""

    def __init__(self, tool: Tool, context: ToolContext, ledger: Ledger) -> None:
        self._tool = tool
        self.context = context
        self._ledger = ledger

    async def refusal(self, capabilities: Collection[str]) -> Refusal | None:
        """Why the call may not run, or None. Raises `Paused`, and whatever the preview raises."""
        context, tool = self.context, self._tool
        if missing := unmet_needs(tool, capabilities):
            return Refusal(f"it needs {', '.join(missing)}, which is missing here")
        if tool.external and LOCAL_ONLY.get():
            return Refusal("it sends data off this device, and the policy is local-only")
        if reason := await objection("deny_call", context):
            return Refusal(reason)
        # A sub-agent that has saved its place was approved before it began.
        if context._frame or not (self._is_answered or await _needs_approval(tool, context)):
            return None
        if not _approvers():
            return Refusal("it needs approval, and there is no approve= to ask")
        if "pause" in _approvers() and not self._can_pause:
            why = "only a session and its sub-agents can pause for that"
            if context._frame is not None:
                why = "its workflow cannot pause, as an earlier step's result cannot be stored"
            return Refusal(f"it needs approval, and {why}")
        return await self._seek_approval()

    @property
    def _can_pause(self) -> bool:
        return self.context._frame is not None and SCOPE.get().can_pause

    @property
    def _is_answered(self) -> bool:
        """A paused session was resumed for this call. That answer counts, whatever has changed."""
        answer = SCOPE.get().answer
        return bool(answer and answer[0][0].id == self.context.call.id)

    async def _seek_approval(self) -> Refusal | None:
        """Every approver in scope has to agree to the very call that runs.

        So a sub-agent cannot approve for its caller, and an edit goes back to all the others.
        """
        scope, request, edits = SCOPE.get(), await self._request(), 0
        approvers = [self._resolved(each) for each in _approvers()]
        everyone = [each for each in enumerate(approvers) if each[1] != "pause"][::-1]
        if self._is_answered or "pause" in approvers:
            everyone.insert(0, (0, "pause"))
        allowed = set() if scope.allowed is None else scope.allowed
        waiting = list(everyone)
        while waiting:
            allowance = self._allowance(*waiting[0])
            stands = allowance in allowed and not self._is_answered
            answer = Approval(True) if stands else await self._ask(waiting[0][1], request)
            if not answer.approved:
                return Refusal("it was not approved", answer.reason.strip(), by_approver=True)
            others = waiting[1:]
            if answer.arguments not in (None, self.context.call.arguments):
                if (edits := edits + 1) > _MOST_EDITS:
                    return Refusal(request.problem or "its approvers do not agree on the arguments")
                try:
                    self._edit(answer.arguments or {})
                except Invalid as error:
                    request = dataclasses.replace(request, problem=str(error))
                    continue
                if reason := await objection("deny_call", self.context):
                    return Refusal(reason)
                request = await self._request()
                others = [each for each in everyone if each is not waiting[0]]
            if answer.always:
                allowed.add(allowance)
            waiting = others
        self.context._approved.append(request.preview)
        self.context.run.notice("call_approved", {"name": request.name, "id": request.id})
        return None

    def _resolved(self, approver: Approver) -> Approver:
        scope = SCOPE.get()
        if not (isinstance(approver, PauseOrAsk) and approver.session_id == scope.session_id):
            return approver
        pauses = self._can_pause or self._is_answered or "pause" in scope.approvers
        return "pause" if pauses else approver

    def _allowance(self, depth: int, approver: Approver) -> Allowance:
        # By place and name, since the function itself is another in the next process.
        name = getattr(approver, "__qualname__", type(approver).__qualname__)
        who = approver if isinstance(approver, str) else f"{depth} {name}"
        return Allowance(self.context.call.name, "/".join(self.context.run.path), who)

    def _edit(self, arguments: Mapping[str, Any]) -> None:
        call = self.context.call
        checked = checked_call(self._tool, arguments).arguments
        edited = dataclasses.replace(call, arguments=checked)
        self._ledger.revise(call, edited)
        self.context = dataclasses.replace(self.context, call=edited)
        self.context.run.notice(
            "call_edited", {"name": call.name, "id": call.id, "arguments": checked}
        )

    async def _ask(self, approver: Approver, request: ApprovalRequest) -> Approval:
        scope, run = SCOPE.get(), self.context.run
        limit = min(filter(None, (each.approval_timeout for each in scope.policies)), default=None)
        request = dataclasses.replace(request, expires=_due(limit))
        if isinstance(approver, str):
            if not (scope.answer and _same(scope.answer[0][0], request)):
                raise Paused(request)
            return scope.answer.pop()[1]
        run.notice("approval_asked", request.to_dict())
        await run.checkpoint()
        # A copy, so that what one approver does to it is not what the next is shown.
        return await _answer_of(approver, copy.deepcopy(request), limit)

    async def _request(self) -> ApprovalRequest:
        call, tool = self.context.call, self._tool
        if tool.preview:
            preview = as_text(await bridge.call_any(tool.preview, copy.deepcopy(call.arguments)))
        else:
            preview = call_text(call.name, call.arguments)
        ledgers = [*(ledger for ledger, _ in SCOPE.get().callers), self._ledger]
        read = [
            message
            for each in ledgers
            for message in each.history[min(each.turn_start or 0, _recent(each)) :]
        ]
        return ApprovalRequest(
            call.name,
            copy.deepcopy(call.arguments),
            preview,
            call.id,
            self.context.run.path,
            tool.description,
            copy.deepcopy(tool.parameters),
            referents(call, read),
        )


def _approvers() -> list[Approver]:
    scope = SCOPE.get()
    if scope.person is None:
        return list(scope.approvers)
    own: list[Approver] = [each for each in scope.approvers if each not in _NEED_A_PERSON]
    return own if own and len(own) == len(scope.approvers) else [scope.person, *own]


def _due(limit: float | None) -> float | None:
    return time.time() + limit if limit and math.isfinite(limit) else None


def _recent(ledger: Ledger) -> int:
    return max(0, len(ledger.history) - _RECENT_MESSAGES)


async def _needs_approval(tool: Tool, context: ToolContext) -> bool:
    confirm = tool.confirm
    try:
        return bool(await bridge.call_any(confirm, context) if callable(confirm) else confirm)
    except Exception:
        log.exception("confirm of %s raised, so approval is asked for", tool.name)
        return True


def _same(answered: ApprovalRequest, asked: ApprovalRequest) -> bool:
    """An answer holds only for what was shown. If the preview has changed, it is asked again."""
    return all(
        getattr(answered, part) == getattr(asked, part)
        for part in ("id", "name", "arguments", "preview")
    )


async def _answer_of(
    approver: Callable[..., Any], request: ApprovalRequest, limit: float | None
) -> Approval:
    try:
        async with Deadline(limit) as deadline:
            if inspect.iscoroutinefunction(approver):
                answer = approver(request)
            else:
                answer = await bridge.call_blocking(
                    lambda: approver(request), own_thread=limit is not None, limited=True
                )
            if inspect.isawaitable(answer):
                answer = await bridge.within_limits(answer)
            if deadline.overdue():  # it held up the loop, which could not notice
                return Approval(False)
            if answer and not isinstance(answer, bool | Approval):
                log.warning("The approver gave a %s, but only True is a yes", type(answer).__name__)
            return Approval.of(answer)
    except (TimeoutError, EOFError):
        return Approval(False)
    except Exception:
        log.exception("The approver raised, which is a no")
        return Approval(False)
