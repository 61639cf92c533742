"""The guided style as a JSON list of calls, which any chat model and any server can give."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence

from weebill.calling.proposers.base import Moves, Proposal, Proposer, Voice, in_stable_order
from weebill.calling.reading.parsing import calls_found, whole_calls
from weebill.calling.reading.splitter import strip_reasoning
from weebill.calling.request import descriptions, prompts, window
from weebill.calling.request.grammar import Grammar, literal, repeated
from weebill.calling.view import View
from weebill.core.jsonable import Json, as_json
from weebill.core.lenient_json import Unreadable
from weebill.core.messages import Message
from weebill.core.provider_schemas import relaxed
from weebill.models.contract import Request
from weebill.tools.definition import Tool

MOST_CALLS = 12
MOST_CALL_TOKENS = 1024

_TASK = (
    "Decide which tools to call next for the user's request. Reply with a JSON list, such as "
    '[{"name": "tool_name", "arguments": {"parameter": "value"}}]. Take every value from the '
    "conversation. Reply [] if no tool is needed, none fits, or the results are enough.\n\nTools:"
)


class Guided(Proposer):
    """The model lists its calls under a constraint, and answers in a request of its own."""

    async def propose(self, view: View, moves: Moves, voice: Voice | None) -> Proposal:
        if not moves.tools:  # a choice of none is no valid constraint
            return Proposal()
        reply = await self.link.ask("decide", view, lambda fit: self._render(fit, moves))
        text = strip_reasoning(reply.text)
        try:
            calls = calls_found(text)
        except Unreadable as error:
            if reply.looped:
                return Proposal(whole_calls(text), cut_off=True, looped=True)
            if "{" not in text:  # prose, from a server that ignores the constraint
                return Proposal()
            problem = f"Your calls could not be read: {error}."
            return Proposal(problems=[problem], cut_off=reply.cut_off)
        return Proposal(calls)

    def _render(self, view: View, moves: Moves) -> Request:
        view = window.introducing_tools(view)
        shown = "\n".join(map(descriptions.card, in_stable_order(view.tools)))
        system = prompts.paragraphs(prompts.briefing(view), f"{_TASK}\n{shown}")
        limit = self.link.sampling.max_tokens or MOST_CALL_TOKENS
        return Request(
            prompts.conversation(system, _as_called(view.messages)),
            opening=prompts.opening(view, f"{_TASK}\n{shown}"),
            sampling=dataclasses.replace(
                self.link.sampling, max_tokens=limit, stop=(), thinking=False
            ),
            **self._constraint(moves.tools, int(moves.must_call)),
        )

    def _constraint(self, tools: Sequence[Tool], least: int) -> Json:
        if self.link.capabilities.grammar:
            grammar = Grammar()
            call = grammar.rule(" | ".join(_call_expression(grammar, tool) for tool in tools))
            return {"grammar": grammar.text(f'"[" {repeated(call, least, MOST_CALLS)} "]"')}
        if not self.link.capabilities.json_schema:
            return {}
        items = {"anyOf": [_call_schema(tool) for tool in tools]}
        limits = {"minItems": least, "maxItems": MOST_CALLS}
        return {"schema": {"type": "array", "items": items, **limits}}


def _call_expression(grammar: Grammar, tool: Tool) -> str:
    arguments = grammar.value({**tool.parameters, "type": "object"}, tool.parameters)
    opening = f'{{"name": {as_json(tool.name)}, "arguments": '
    return f'{literal(opening)} {arguments} "}}"'


def _call_schema(tool: Tool) -> Json:
    return {
        "type": "object",
        "properties": {
            "name": {"type": "string", "enum": [tool.name]},
            "arguments": relaxed(tool.parameters, tool.parameters),
        },
        "required": ["name", "arguments"],
        "additionalProperties": False,
    }


def _as_called(messages: Sequence[Message]) -> Iterator[Message]:
    """Earlier calls in just the syntax that the model is to write."""
    for message in messages:
        if message.calls:
            yield Message("assistant", prompts.call_list(message.calls))
        elif message.role == "tool":
            yield Message("user", f"Result of {message.name}: {message.content}")
        else:
            yield message
