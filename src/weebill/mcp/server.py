"""An agent and its tools as an MCP server."""

from __future__ import annotations

import contextlib
import functools
import json
import logging
import sys
from typing import Any

from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from weebill.agent import Agent, Session
from weebill.core import bridge
from weebill.core.errors import UsageError, WeebillError
from weebill.core.events import RunEnd, ToolCall
from weebill.core.jsonable import Json, as_json, jsonable
from weebill.core.result import Result
from weebill.core.runnable import Runnable
from weebill.core.shape import Invalid
from weebill.mcp.elicitation import Context, Host, Visit
from weebill.tools.authorization import checked_call
from weebill.tools.definition import Tool, tool
from weebill.tools.direct import call_tool
from weebill.tools.ledger import account
from weebill.tools.write_tracking import tracking_writes

log = logging.getLogger("weebill")


def make_server(app: Runnable, *, deps: Any = None) -> Server[Any]:
    """The SDK's server for an agent or a workflow, to run on any transport.

    The app is one tool, which takes a `task`. An agent's own tools are offered beside it, under
    its policy and approver. Unless that is a function of your own, the host's user is asked.
    """
    if not isinstance(app, Runnable):
        raise UsageError(f"An agent or a workflow can be served, not {app!r:.80}.")
    offer = _Offer(app, deps)
    return Server(app.name, on_list_tools=offer.list_tools, on_call_tool=offer.call_tool)


def serve(app: Runnable, *, deps: Any = None) -> None:
    """Speak MCP on standard input and output until the client leaves."""
    server = make_server(app, deps=deps)

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            with contextlib.redirect_stdout(sys.stderr):  # a tool's print is no message
                await server.run(incoming, outgoing, server.create_initialization_options())

    bridge.block(run)


class _Offer:
    def __init__(self, app: Runnable, deps: Any) -> None:
        self._app = app
        self._deps = deps
        self._whole = tool(app)
        agent = app.agent if isinstance(app, Session) else app
        self._agent = agent if isinstance(agent, Agent) else None
        self._session = app if isinstance(app, Session) else None
        self._host = Host()
        self._own_state: dict[str, Any] = {}

    def _state(self, context: Context) -> dict[str, Any]:
        """Over HTTP there are many clients, so each call starts blank."""
        if self._session:
            return self._session.state
        return self._own_state if context.request is None else {}

    async def list_tools(self, context: Context, _: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[_listed(each) for each in (await self._tools(context)).values()]
        )

    async def call_tool(
        self, context: Context, request: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        tools, agent, arguments = await self._tools(context), self._agent, request.arguments or {}
        chosen = tools.get(request.name)
        if chosen is None:
            return _answer(
                f"There is no tool {request.name!r}. The tools: {', '.join(tools)}.", False
            )
        try:
            if agent is None or chosen.function is self._whole.function:
                work = functools.partial(self._run, arguments)
                return await self._host.serve(context, request, work, lasting=True)
            work = functools.partial(self._call, agent, chosen, arguments)
            return await self._host.serve(context, request, work, lasting=False)
        except UsageError as error:
            return _answer(str(error), False)

    async def _call(
        self, agent: Agent, chosen: Tool, arguments: Json, visit: Visit
    ) -> types.CallToolResult:
        state = self._state(visit.context)
        record = await call_tool(
            chosen,
            arguments,
            policy=agent.policy,
            approve=agent.approve,
            deps=self._deps,
            state=state,
            namespace=self._session.namespace if self._session else None,
            capabilities=agent._settings.capabilities_for(state),
            timeout=agent.step_timeout,
            on_event=agent.on_event,
        )
        return _answer(record.text, record.ok, record.result)

    async def _tools(self, context: Context) -> dict[str, Tool]:
        own: dict[str, Tool] = {}
        if agent := self._agent:
            try:
                listed = await agent.list_tools()
                able = agent._settings.capabilities_for(self._state(context))
            except WeebillError as error:
                raise MCPError(types.INTERNAL_ERROR, str(error)) from None
            own = {each.name: each for each in listed if able.issuperset(each.needs)}
        name = self._whole.name
        while name in own:
            name = f"ask_{name}"
        return {name: self._whole.replace(name=name), **own}

    async def _run(self, arguments: Json, visit: Visit) -> types.CallToolResult:
        with tracking_writes() as heard:
            try:
                result = await self._result(arguments, visit)
            except Exception as error:  # a workflow's own function may raise anything
                failure = _told(error, visit.context)
            else:
                if result.stop_reason == "done":
                    return _answer(result.text, True, result.output)
                failure = f"It did not finish ({result.stop_reason}). {result.text}"
        # A host that saw only the failure would hand over the task again.
        return _answer(failure + account(heard.writes), False)

    async def _result(self, arguments: Json, visit: Visit) -> Result:
        result, calls = Result(), 0
        task = checked_call(self._whole, arguments).arguments["task"]
        if not task.strip():
            raise Invalid("The task is empty. Say what is to be done.")
        async with contextlib.aclosing(self._app.stream(task, deps=self._deps)) as events:
            async for event in events:
                if isinstance(event, ToolCall):
                    calls += 1
                    await visit.context.session.report_progress(calls, message=event.name)
                result = event.result if isinstance(event, RunEnd) else result
        return result


def _told(error: Exception, context: Context) -> str:
    """Over HTTP, the application's own error may hold another user's data."""
    if context.request is None or isinstance(error, WeebillError | Invalid):
        return str(error) or repr(error)
    log.error("A task failed", exc_info=error)
    return f"The application raised {type(error).__name__}. See the server's log."


def _listed(offered: Tool) -> types.Tool:
    """What is not known stays unset, and a client then assumes the worst."""
    annotations = types.ToolAnnotations(
        read_only_hint=offered.pure or offered.read_only,
        destructive_hint=True if offered.confirm else None,
        idempotent_hint=offered.pure or None,
        open_world_hint=offered.external or None,
    )
    return types.Tool(
        name=offered.name,
        description=offered.description,
        input_schema={**offered.parameters, "type": "object"},
        annotations=annotations,
    )


def _answer(text: str, ok: bool, value: Any = None) -> types.CallToolResult:
    data = jsonable(value) if ok else None
    if not isinstance(data, dict):
        data = None if data is None or data == text else {"result": data}
    # The SDK cannot send half a character, which a file's name may hold.
    text, data = json.loads(as_json([text, data]).encode(errors="replace"))
    content = types.TextContent(text=text)
    return types.CallToolResult(content=[content], structured_content=data, is_error=not ok)
