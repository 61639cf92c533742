"""What the page can ask of Python: the other side of js/runtime.js."""

from __future__ import annotations

import contextlib
import functools
import json
from collections.abc import AsyncGenerator, Callable
from typing import Any

from weebill.agent import Agent, Retry
from weebill.browser import tabs
from weebill.browser.channel import EXPOSED, Channel, call_page
from weebill.browser.conversations import Conversations
from weebill.browser.page_model import PageModel
from weebill.browser.providers import DEFAULTS, PICKER, SITE_MODELS
from weebill.browser.toolboxes import PageToolbox
from weebill.browser.turns import Attempt, ChatTurn, approval_of
from weebill.core.apps import load_module, split_target
from weebill.core.errors import ModelUnavailable, UsageError
from weebill.core.jsonable import Json
from weebill.core.messages import Approval, Message
from weebill.core.result import CallRecord, Event
from weebill.core.runnable import Runnable
from weebill.models import OpenAICompatible
from weebill.models.registry import OneModel, candidates
from weebill.tools import ApprovalRequest, Tool, call_tool
from weebill.tools.approval import Approver, PauseOrAsk
from weebill.tools.policy import scoped
from weebill.tools.toolbox import as_tools, current_tools

_OFFERED = (
    "models choose availability picker download ready run history turns until_free reset tools "
    "call_tool"
)


def start(post: Callable[[str], object], manifest: str) -> Callable[[str], None]:
    """Load the app, and return the function that takes the page's messages."""
    site = json.loads(manifest)
    channel = Channel.current = Channel(post)
    SITE_MODELS.update(site["models"])
    service = Service(site["app"], site["offered"])
    EXPOSED.update({f"weebill.{name}": getattr(service, name) for name in _OFFERED.split()})
    return channel.receive


class Service:
    """`offered` are the models that the site was built with, in the place of the agent's own."""

    def __init__(self, target: str, offered: list[str]) -> None:
        self._file, self._main = split_target(target)
        names = vars(load_module(self._file))
        self._runnables = {k: v for k, v in names.items() if isinstance(v, Runnable)}
        self._conversations = Conversations()
        main = self._named(None)
        self.own_model = main.model if isinstance(main, Agent) else None
        own = [one for one in candidates(self.own_model) if one] or list(DEFAULTS)
        built_in = ["chrome"] if "chrome" in own and "chrome" not in offered else []
        PICKER.offer([*built_in, *offered] if offered else own)
        # The agent's own list has become the picker's, so that the visitor can choose from it.
        for key, each in self._runnables.items():
            if isinstance(each, Agent) and self.own_model and each.model == self.own_model:
                self._runnables[key] = each.replace(model=None)

    def _named(self, name: str | None) -> Runnable:
        name = name or self._main
        if name not in self._runnables:
            there = ", ".join(self._runnables) or f"none; add `{name} = Agent(...)`"
            raise UsageError(f"{self._file} has no agent or workflow {name!r}. It has: {there}.")
        return self._runnables[name]

    async def models(self) -> list[Json]:
        return await PICKER.describe()

    def choose(self, model: str | Json | None = None, cloud: bool = False) -> None:
        """A model of the picker's, an endpoint (`url`, `model`, `apiKey`), or None for the best.

        `cloud` says that an endpoint leads off the device, whatever its address.
        """
        if isinstance(model, dict):
            endpoint = OpenAICompatible(model["url"], model.get("model"), model.get("apiKey"))
            endpoint.remote |= cloud
            PICKER.choose(endpoint)
        else:
            PICKER.choose(PICKER.find(model) if model else None)

    async def availability(self) -> Json:
        _, state = await PICKER.current()
        return {"status": str(state), "reason": state.reason, "bytes": state.bytes}

    async def picker(self) -> Json:
        return await PICKER.overview()

    async def download(self, model: str | None = None) -> AsyncGenerator[Json, None]:
        spec: OneModel = PICKER.find(model) if model else (await PICKER.current())[0]
        if (state := await PICKER.state(spec)) == "unavailable":
            raise ModelUnavailable(state.reason)
        if isinstance(wanted := PICKER.model(spec), PageModel):
            async with contextlib.aclosing(wanted.download()) as steps:
                async for step in steps:
                    yield step

    async def ready(self, agent: str | None = None) -> None:
        if isinstance(runnable := self._named(agent), Agent):
            await runnable.ready()

    async def run(
        self,
        input: Any = None,
        *,
        ticket: int,
        media: list[Json] | None = None,
        agent: str | None = None,
        session: Json | None = None,
        retry: bool = False,
        output: Json | None = None,
        deps: Any = None,
        language: str | None = None,
        turn: Json | None = None,
    ) -> AsyncGenerator[Event, None]:
        if media:
            input = Message.from_dict({"role": "user", "content": input, "media": media})
        runnable, attempt = self._named(agent), None
        approve: Approver = _page_approver(ticket)
        async with contextlib.AsyncExitStack() as stack:
            if session:
                shown = await stack.enter_async_context(self._conversations.use(runnable, session))
                attempt = Attempt(shown, session, ChatTurn(**turn) if turn else None, ticket)
                input = Retry() if retry and shown.session else input
                input = await stack.enter_async_context(attempt.recorded(input))
                chat = shown.session
                if attempt.can_pause or (turn and chat and chat.agent.approve == "pause"):
                    approve = PauseOrAsk(chat.id if chat else None, _page_approver(ticket))
                runnable = chat or runnable
            if language:
                runnable = _in_language(runnable, language)
            if attempt and not attempt.shown.session:
                runnable, input = stack.enter_context(attempt.hosting(runnable, input))
            stack.enter_context(scoped(approve=approve))
            events = runnable.stream(input, output=output, deps=deps)
            async for event in await stack.enter_async_context(contextlib.aclosing(events)):
                if attempt:
                    await attempt.add(event)
                yield event

    async def history(self, session: Json, agent: str | None = None) -> list[Message]:
        return await self._conversations.history(self._named(agent), session)

    async def turns(
        self, session: Json, agent: str | None = None, since: str | None = None
    ) -> Json:
        return await self._conversations.turns(self._named(agent), session, since)

    async def until_free(self, session: Json) -> None:
        await tabs.until_free(session)

    async def reset(self, session: Json, agent: str | None = None) -> None:
        await self._conversations.forget(self._named(agent), session)

    async def tools(self, agent: str | None = None) -> list[Json]:
        """The agent's own tools, as WebMCP describes them."""
        return [
            {
                "name": tool.name,
                "description": tool.description or tool.name,
                "inputSchema": tool.parameters,
                "annotations": {
                    "readOnlyHint": tool.reads,
                    "consequentialHint": bool(tool.confirm),
                },
            }
            for tool in await self._own_tools(agent)
        ]

    async def call_tool(
        self, name: str, input: Json, ticket: int, agent: str | None = None
    ) -> CallRecord:
        owner, offered = self._named(agent), await self._own_tools(agent)
        tool = next((each for each in offered if each.name == name), None)
        if tool is None or not isinstance(owner, Agent):
            raise UsageError(f"The agent has no tool {name!r}.")
        with scoped(approve=_page_approver(ticket)):
            return await call_tool(
                tool,
                input,
                policy=owner.policy,
                approve=owner.approve,
                capabilities=owner._settings.capabilities_for({}),
                timeout=owner.step_timeout,
                on_event=owner.on_event,
            )

    async def _own_tools(self, agent: str | None) -> list[Tool]:
        owner = self._named(agent)
        if not isinstance(owner, Agent):
            return []
        sources = [each for each in as_tools(owner.tools) if not isinstance(each, PageToolbox)]
        with scoped(owner.policy):
            tools = await current_tools(sources)
        able = owner._settings.capabilities_for({})
        return [each for each in tools if able.issuperset(each.needs)]


@functools.lru_cache(maxsize=16)  # the wrapper remembers a conversation's language
def _in_language(runnable: Runnable, language: str) -> Runnable:
    from weebill.workflows import preferred_language

    return preferred_language(runnable, language)


def _page_approver(ticket: int) -> Callable[[ApprovalRequest], Any]:
    async def ask(request: ApprovalRequest) -> Approval:
        answer = await call_page("weebill.approve", {"ticket": ticket, "request": request})
        return approval_of(answer, request)

    return ask
