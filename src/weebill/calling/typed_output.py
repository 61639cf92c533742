"""An agent's typed output: its prompt, its grammar, and the check of where its values came from."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from typing import Any

from weebill.calling.checks import extraction
from weebill.calling.checks.account import ReplyGate
from weebill.calling.checks.case import StepCase
from weebill.calling.proposers.base import Proposer
from weebill.calling.request import descriptions, prompts
from weebill.calling.request.choice import ALTERNATIVES
from weebill.calling.request.confidence import choices_of, confidence_in
from weebill.calling.request.grammar import Grammar
from weebill.calling.view import Decision, Say, View
from weebill.core.jsonable import Json, as_text
from weebill.core.lenient_json import Unreadable
from weebill.core.messages import Message
from weebill.core.provider_schemas import relaxed
from weebill.core.shape import Invalid, Shape
from weebill.models.contract import Capabilities, Request, TextDelta
from weebill.models.json_replies import JsonReply, ask_for_json, value_in


async def ask_for_output(case: StepCase, proposer: Proposer, say: Say) -> Decision:
    """Raises `OutputError` if the model gives nothing that fits."""
    view, link = case.view, case.link
    assert view.output
    schema = view.output.schema
    form = descriptions.output_text(schema)
    written = extraction.with_every_field(schema) if case.profile.ground_arguments else schema
    constraint = _constraint(link.capabilities, written)
    choices = choices_of(schema) if link.capabilities.probabilities else []
    if choices:
        constraint["alternatives"] = ALTERNATIVES

    def render(fit: View) -> Request:
        messages = proposer.answer_prompt(fit, "", form)
        return proposer.request(messages, opening=prompts.typed_opening(fit, form), **constraint)

    pieces: list[TextDelta] = []

    async def ask(repair: tuple[Message, ...]) -> JsonReply:
        asked = dataclasses.replace(view, tools=(), turn=(*view.turn, *repair))
        heard = ReplyGate(case, lambda _: None)
        proposal = await proposer.speak("output", asked, render, heard)
        pieces[:] = proposal.pieces
        return JsonReply(heard.text, proposal.cut_off)

    def rejected(text: str, reason: str) -> None:
        link.run.notice("output_rejected", {"text": text, "reason": reason})

    accept = functools.partial(_accept, case, view.output, say)
    decision = await ask_for_json(link.model.name, view.output, ask, accept, rejected)
    return dataclasses.replace(decision, confidence=confidence_in(pieces, choices))


async def read_output(case: StepCase, text: str, say: Say) -> Decision | None:
    """The answer, if what the model said freely already fits."""
    if case.view.output and text:
        with contextlib.suppress(Invalid, Unreadable):
            return await _accept(case, case.view.output, say, value_in(text, case.view.output))
    return None


async def _accept(case: StepCase, shape: Shape, say: Say, value: Any) -> Decision:
    if case.profile.ground_arguments:
        value = await extraction.keep_to_facts(case, shape.schema, value)
    output, text = shape.validate(value), as_text(value)
    say(text)
    return Decision(text=text, output=output, typed=True)


def _constraint(able: Capabilities, schema: Json) -> Json:
    if able.grammar:
        grammar = Grammar()
        return {"grammar": grammar.text(grammar.value(schema, schema))}
    return {"schema": relaxed(schema, schema)} if able.json_schema else {}
