"""`Agent.ready`, as a run of its own so that observers see the download."""

from __future__ import annotations

from typing import Any

from weebill.agent.conversation import Conversation
from weebill.agent.settings import AgentSettings
from weebill.agent.turn import Turn
from weebill.core.messages import Message
from weebill.core.run import Observer, Outcome, Run
from weebill.core.runnable import Runnable
from weebill.tools.policy import scoped


class Ready(Runnable):
    def __init__(self, name: str, on_event: Observer | None, settings: AgentSettings) -> None:
        self.name, self.on_event, self._settings = name, on_event, settings

    async def execute(self, input: Any, run: Run) -> Outcome:
        with scoped(self._settings.policy):
            caller = await self._settings.model.connect(run)
            # A provider has no cache that is worth a paid request.
            if caller.link.capabilities.grammar:
                turn = Turn(
                    self._settings, run, caller, Conversation([Message("user", "Hello")]), 0
                )
                await turn.refresh_tools()
                await caller.warm(turn.view())
        return Outcome()
