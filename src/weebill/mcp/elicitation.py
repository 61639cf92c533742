"""Approval from the user of an MCP host, through elicitation."""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

from mcp import types
from mcp.server import ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from weebill.core.errors import UsageError
from weebill.core.jsonable import Json, as_json, as_text
from weebill.core.messages import Approval
from weebill.core.terminal import printable
from weebill.tools.approval import ApprovalRequest
from weebill.tools.policy import scoped
from weebill.tools.terminal_approver import request_lines

Context = ServerRequestContext[Any]
VisitHandler = Callable[["Visit"], Coroutine[Any, Any, types.CallToolResult]]

_PATIENCE_SECONDS = 1800
_MOST_WAITING = 1000
_QUESTION = "approval"


@dataclass
class Visit:
    """One call by the host. It may take several requests, of which `context` is the latest."""

    context: Context
    questions: asyncio.Queue[Question | None] = field(default_factory=asyncio.Queue)
    """None says that the call has ended."""


@dataclass
class Question:
    form: types.ElicitRequestFormParams
    answer: asyncio.Future[types.ElicitResult]


class Host:
    """Older protocols let a server ask in mid-call. In newer ones it returns its question, and
    the host calls again with the answer. Meanwhile the run waits here, so that nothing runs twice.
    """

    def __init__(self) -> None:
        self._waiting: dict[str, tuple[Visit, asyncio.Task[types.CallToolResult], Question]] = {}

    async def serve(
        self,
        context: Context,
        request: types.CallToolRequestParams,
        work: VisitHandler,
        *,
        lasting: bool,
    ) -> types.CallToolResult | types.InputRequiredResult:
        """`lasting` says that a yes can be given for later calls too."""
        if request.request_state is not None:
            return await self._resume(context, request)
        visit = Visit(context)
        if not _shows_forms(context):
            return await work(visit)

        async def elicit(form: types.ElicitRequestFormParams) -> types.ElicitResult:
            if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
                ask = context.session.elicit_form
                return await ask(form.message, form.requested_schema, context.request_id)
            question = Question(form, asyncio.get_running_loop().create_future())
            visit.questions.put_nowait(question)
            return await question.answer

        async def ask_the_host(request: ApprovalRequest) -> Approval:
            return _approval(request, await elicit(_form(request, lasting)))

        with scoped(person=ask_the_host):
            task = asyncio.create_task(work(visit))
        task.add_done_callback(lambda _: visit.questions.put_nowait(None))
        return await self._follow(visit, task)

    async def _resume(
        self, context: Context, request: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if request.request_state not in self._waiting:
            raise UsageError("That question is no longer open, and nothing was run for it.")
        visit, task, question = self._waiting.pop(request.request_state)
        visit.context, answer = context, (request.input_responses or {}).get(_QUESTION)
        if not question.answer.done():  # the policy's approval_timeout may have passed
            given = answer if isinstance(answer, types.ElicitResult) else None
            question.answer.set_result(given or types.ElicitResult(action="cancel"))
        return await self._follow(visit, task)

    async def _follow(
        self, visit: Visit, task: asyncio.Task[types.CallToolResult]
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            question = await visit.questions.get()
        except asyncio.CancelledError:
            task.cancel()
            raise
        if question is None:
            return task.result()
        if len(self._waiting) >= _MOST_WAITING:
            self._give_up(next(iter(self._waiting)))
        self._waiting[state := os.urandom(16).hex()] = visit, task, question
        asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, self._give_up, state)
        asked = types.ElicitRequest(params=question.form)
        return types.InputRequiredResult(input_requests={_QUESTION: asked}, request_state=state)

    def _give_up(self, state: str) -> None:
        if state in self._waiting:
            self._waiting.pop(state)[1].cancel()


def _shows_forms(context: Context) -> bool:
    able = context.session.client_capabilities
    modes = able.elicitation if able else None
    return modes is not None and (modes.form is not None or modes.url is None)


def _form(request: ApprovalRequest, lasting: bool) -> types.ElicitRequestFormParams:
    fields: Json = {
        f"argument_{name}": {"type": "string", "title": name, "default": _shown(value)}
        for name, value in request.arguments.items()
    }
    fields["reason"] = {"type": "string", "title": "Or say no, and tell it why"}
    if lasting:
        title = f"Do not ask about {request.name} again"
        fields["always"] = {"type": "boolean", "title": title, "default": False}
    message = printable("\n".join([*request_lines(request), f"Run {request.name}?"]))
    schema = {"type": "object", "properties": fields}
    return types.ElicitRequestFormParams(message=message, requested_schema=schema)


def _shown(value: Any) -> str:
    """A form's field may hold one line only, so other text is shown as JSON."""
    return value if _is_a_line(value) else as_json(value).encode(errors="backslashreplace").decode()


def _is_a_line(value: Any) -> bool:
    return isinstance(value, str) and value.isprintable()


def _approval(request: ApprovalRequest, answer: types.ElicitResult) -> Approval:
    content = answer.content or {}
    reason = as_text(content.get("reason") or "").strip()
    if answer.action != "accept" or reason:
        return Approval(False, reason=reason)
    arguments = dict(request.arguments)
    for name, value in request.arguments.items():
        typed = content.get(f"argument_{name}")
        if typed is not None and typed != _shown(value):
            arguments[name] = typed
            with contextlib.suppress(ValueError, TypeError):  # the tool's own check will say so
                arguments[name] = typed if _is_a_line(value) else json.loads(typed)  # type: ignore[arg-type]
    return Approval(True, arguments=arguments, always=content.get("always") is True)
