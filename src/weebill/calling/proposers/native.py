"""The native style: tools go through the model's own template, or its provider's API."""

from __future__ import annotations

from weebill.calling.proposers.base import Moves, Proposal, Proposer, Voice, in_stable_order
from weebill.calling.request import descriptions
from weebill.calling.request.prompts import briefing, conversation, paragraphs, typed_opening
from weebill.calling.view import View
from weebill.core.messages import Message
from weebill.models.contract import Request, ToolSpec


class Native(Proposer):
    async def propose(self, view: View, moves: Moves, voice: Voice | None) -> Proposal:
        return await self.speak("decide", view, self._render, voice)

    def answer_prompt(self, view: View, note: str, system: str) -> tuple[Message, ...]:
        extra = [Message("user", note)] if note else []
        return conversation(paragraphs(briefing(view), system), [*view.messages, *extra])

    def _render(self, view: View) -> Request:
        form = descriptions.output_text(view.output.schema) if view.output else ""
        system = form and f"Use tools first if you need them. {form}"
        tools = tuple(
            ToolSpec(tool.name, descriptions.description(tool), tool.parameters)
            for tool in in_stable_order(view.tools)
        )
        messages = self.answer_prompt(view, "", system)
        return self.request(messages, tools=tools, opening=typed_opening(view, system))
