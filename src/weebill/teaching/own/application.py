"""What teaching knows of the user's agent, and the stand-ins that keep its tools from running."""

from __future__ import annotations

import datetime
import functools
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Self

from weebill.agent import Agent
from weebill.calling import dates
from weebill.calling.request.prompts import briefing
from weebill.calling.view import View
from weebill.core.errors import UsageError
from weebill.core.jsonable import Json
from weebill.core.messages import Call
from weebill.models.contract import Model
from weebill.models.taught import fingerprint
from weebill.tools.definition import Tool
from weebill.tools.direct import call_tool
from weebill.tools.results import ToolOutput

_TOOL_SECONDS = 10


@dataclass(frozen=True)
class Application:
    agent: Agent
    instruction: str
    """As the model reads it, with the author's examples."""
    tools: dict[str, Tool]
    capabilities: Collection[str]

    @classmethod
    async def of(cls, agent: Agent) -> Self:
        try:
            instruction, able = (
                agent._settings.instruction_for({}),
                agent._settings.capabilities_for({}),
            )
        except LookupError as error:
            raise UsageError(
                f"The agent reads {error} from a session's state, and teaching has none. Name a "
                "copy with a typical instruction: `typical = agent.replace(instruction=...)`."
            ) from None
        told = briefing(View(instruction, (), (), examples=tuple(agent.examples)))
        return cls(agent, told, {tool.name: tool for tool in await agent.list_tools()}, able)

    @functools.cached_property
    def fingerprints(self) -> dict[str, str]:
        return {name: fingerprint(t.description, t.parameters) for name, t in self.tools.items()}

    @functools.cached_property
    def today(self) -> datetime.date:
        return dates.today(View(self.instruction, (), ())) or datetime.date.today()

    @functools.cached_property
    def takes_dates(self) -> bool:
        return dates.are_taken(View("", (), (), tuple(self.tools.values())))

    @functools.cached_property
    def runnable(self) -> list[Tool]:
        """Declared read-only. Nobody has asked for a made-up query to leave the device."""
        return [t for t in self.tools.values() if t.reads and not (t.external or t.confirm)]

    def declared_writes(self) -> dict[str, bool]:
        tools = self.tools.values()
        return {t.name: not t.reads for t in tools if t.reads or t.confirm or t.read_only is False}

    async def look_up(self, call: Call) -> ToolOutput | None:
        """The one place where teaching runs a user's tool. None if this one may not run."""
        if (tool := self.tools[call.name]) not in self.runnable:
            return None
        record = await call_tool(
            tool,
            call.arguments,
            policy=self.agent.policy,
            capabilities=self.capabilities,
            timeout=_TOOL_SECONDS,
        )
        return ToolOutput(record.text, ok=record.ok)

    def stand_in(self, model: Model, answer: Callable[[Call], Any], **options: Any) -> Agent:
        """The agent on another model. Its tools look the same, and `answer` gives their results."""
        writes = self.declared_writes()

        def copy_of(tool: Tool) -> Tool:
            async def function(**arguments: Json) -> Any:
                return await answer(Call(tool.name, arguments))

            return Tool(
                function=function,
                name=tool.name,
                description=tool.description,
                parameters=tool.parameters,
                read_only=not writes[tool.name] if tool.name in writes else None,
                repeatable=tool.repeatable,
                proactive=tool.proactive,
                examples=tool.examples,
                supplied_by=tool.supplied_by,
            )

        agent = self.agent
        kept: Json = {
            "max_steps": agent.max_steps,
            "max_tools": agent.max_tools,
            "profile": agent.profile,
        }
        copies = [copy_of(tool) for tool in self.tools.values()]
        return Agent(self.instruction, tools=copies, model=model, **kept | options)
