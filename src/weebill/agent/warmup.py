"""`Agent.ready`, as a run of its own so that observers see the download."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from weebill.agent.conversation import Conversation
from weebill.agent.turn import Turn
from weebill.core.messages import Message
from weebill.core.run import Outcome, Run
from weebill.core.runnable import Runnable
from weebill.tools.policy import scoped

if TYPE_CHECKING:
    from weebill.agent.agent import Agent


class Ready(Runnable):
    def __init__(self, agent: Agent) -> None:
        self.name = agent.name
        self.on_event = agent.on_event
        self._agent = agent

    async def execute(self, input: Any, run: Run) -> Outcome:
        with scoped(self._agent.policy):
            caller = await self._agent._connect(run)
            # A provider has no cache that is worth a paid request.
            if caller.link.capabilities.grammar:
                turn = Turn(self._agent, run, caller, Conversation([Message("user", "Hello")]), 0)
                await turn._refresh()
                await caller.warm(turn.view())
        return Outcome()
