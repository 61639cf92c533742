"""An agent as the tool of a session, which can pause while the agent waits for an approval."""

from __future__ import annotations

from typing import Any

from weebill.agent.conversation import Conversation
from weebill.agent.loop import Strategy
from weebill.agent.respond import respond
from weebill.agent.settings import AgentSettings
from weebill.core.jsonable import Json
from weebill.core.messages import Resume
from weebill.core.run import Observer, Outcome, Run
from weebill.core.runnable import Runnable


class Delegated(Runnable):
    """If it pauses, it leaves its conversation in `frame`."""

    def __init__(
        self,
        name: str,
        on_event: Observer | None,
        settings: AgentSettings,
        strategy: Strategy | None,
        frame: Json,
    ) -> None:
        self.name, self.on_event = name, on_event
        self._settings, self._strategy, self._frame = settings, strategy, frame

    async def execute(self, input: Any, run: Run) -> Outcome:
        conversation = Conversation(can_pause=True)
        if self._frame:
            # The answer itself comes down in the scope.
            conversation, input = Conversation.from_dict(self._frame), Resume(False)
            conversation.pending = None
        outcome = await respond(self._settings, self._strategy, input, run, conversation)
        if conversation.pending:
            conversation.require_plain_state()
            self._frame.update(conversation.to_dict())
        return outcome
