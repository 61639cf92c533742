"""What stands between a valid call and its running: capabilities, policy, then approval."""

from __future__ import annotations

import asyncio
import copy
import inspect
import logging
from collections.abc import Callable, Collection
from typing import Any

from weebill.core import bridge
from weebill.core.arguments import several
from weebill.core.jsonable import as_json, as_text
from weebill.core.locality import LOCAL_ONLY
from weebill.tools.approval import ApprovalRequest, Paused
from weebill.tools.context import ToolContext
from weebill.tools.definition import Tool
from weebill.tools.policy import SCOPE, objection

log = logging.getLogger("weebill")

NOT_APPROVED = "it was not approved"


async def refusal(context: ToolContext, capabilities: Collection[str]) -> str | None:
    """Why the call may not run, or None. Raises `Paused`, and whatever the preview raises."""
    tool = context.tool
    if missing := unmet_needs(tool, capabilities):
        return f"it needs {', '.join(missing)}, which is missing here"
    if tool.external and LOCAL_ONLY.get():
        return "it sends data off this device, and the policy is local-only"
    if reason := await objection("deny_call", context):
        return reason
    # A sub-agent that has saved its place was approved before it began.
    if context._frame or not await _needs_approval(context):
        return None
    return await _seek_approval(context)


def unmet_needs(tool: Tool, capabilities: Collection[str]) -> list[str]:
    able = several(capabilities)
    return [need for need in tool.needs if need not in able]


async def _needs_approval(context: ToolContext) -> bool:
    confirm = context.tool.confirm
    try:
        return bool(await bridge.call_any(confirm, context) if callable(confirm) else confirm)
    except Exception:
        log.exception("confirm of %s raised, so approval is asked for", context.tool.name)
        return True


async def _seek_approval(context: ToolContext) -> str | None:
    """Every approver in scope has to agree, so that a sub-agent cannot approve for its caller."""
    scope = SCOPE.get()
    if not scope.approvers:
        return "it needs approval, and there is no approve= to ask"
    request = await _request(context)
    if "pause" in scope.approvers:
        if context._frame is None:
            return "it needs approval, and only a session and its sub-agents can pause for that"
        if not (scope.answer and _same(scope.answer[0][0], request)):
            raise Paused(request)
        _, approved = scope.answer.pop()
        if not approved:
            return NOT_APPROVED
    limits = [policy.approval_timeout for policy in scope.policies if policy.approval_timeout]
    for approver in filter(callable, reversed(scope.approvers)):
        context.run.notice("approval_asked", request.to_dict())
        await context.run.checkpoint()
        if not await _agrees(approver, request, min(limits, default=None)):
            return NOT_APPROVED
    context._approved.append(request.preview)
    context.run.notice("call_approved", {"name": request.name, "id": request.id})
    return None


def _same(answered: ApprovalRequest, asked: ApprovalRequest) -> bool:
    """An answer holds only for what was shown. If the preview has changed, it is asked again."""
    return all(
        getattr(answered, part) == getattr(asked, part)
        for part in ("id", "name", "arguments", "preview")
    )


async def _request(context: ToolContext) -> ApprovalRequest:
    call, show = context.call, context.tool.preview
    arguments = copy.deepcopy(call.arguments)
    if show:
        preview = as_text(await bridge.call_any(show, arguments))
    else:
        listed = ", ".join(f"{name}={as_json(value)}" for name, value in arguments.items())
        preview = f"{call.name}({listed})"
    return ApprovalRequest(call.name, arguments, preview, call.id, context.run.path)


async def _agrees(
    approver: Callable[..., Any], request: ApprovalRequest, limit: float | None
) -> bool:
    try:
        async with asyncio.timeout(limit):
            if inspect.iscoroutinefunction(approver):
                answer = approver(request)
            else:
                answer = await bridge.call_blocking(
                    lambda: approver(request), own_thread=limit is not None
                )
            if inspect.isawaitable(answer):
                answer = await answer
            if answer is not True and answer:
                log.warning("The approver gave a %s, but only True is a yes", type(answer).__name__)
            return answer is True
    except (TimeoutError, EOFError):
        return False
    except Exception:
        log.exception("The approver raised, which is a no")
        return False
