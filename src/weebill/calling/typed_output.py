"""Gets an answer of the type or schema that the caller asked for."""

from __future__ import annotations

import contextlib
import dataclasses
from typing import Any

from weebill.calling.checks import extraction
from weebill.calling.checks.account import ReplyGate
from weebill.calling.checks.case import Case
from weebill.calling.proposers.base import Proposer
from weebill.calling.reading.parsing import Unreadable, find_value
from weebill.calling.request import descriptions, prompts
from weebill.calling.request.choice import ALTERNATIVES
from weebill.calling.request.confidence import choices_of, confidence_in
from weebill.calling.request.grammar import Grammar
from weebill.calling.view import Decision, Say, View
from weebill.core import schemas
from weebill.core.errors import OutputError
from weebill.core.jsonable import Json, as_text
from weebill.core.messages import Message
from weebill.core.provider_schemas import relaxed
from weebill.core.shape import Invalid, Shape
from weebill.models import markers
from weebill.models.contract import Capabilities, Request


async def ask_for_output(case: Case, proposer: Proposer, say: Say) -> Decision:
    """One constrained request, and one repair. Raises `OutputError` if neither fits."""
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

    asked = dataclasses.replace(view, tools=())
    for _ in range(2):
        heard = ReplyGate(case, lambda _: None)
        proposal = await proposer.speak("output", asked, render, heard)
        try:
            if proposal.cut_off:
                raise Invalid("it was cut off before its end")
            decision = await _accept(case, view.output, heard.text, say)
            return dataclasses.replace(decision, confidence=confidence_in(proposal.pieces, choices))
        except (Invalid, Unreadable) as error:
            problem = str(error)
        link.run.notice("output_rejected", {"text": heard.text, "reason": problem})
        feedback = Message("user", f"That does not fit: {problem}. Write the corrected JSON.")
        wrong = Message("assistant", heard.text[:1000] or "(nothing)")
        asked = dataclasses.replace(asked, turn=(*view.turn, wrong, feedback))
    raise OutputError(
        f"{link.model.name} gave no valid output in two tries: {problem}. Its last reply "
        f"was {heard.text!r:.200}. Loosen the type, describe its fields, or use a larger model."
    )


async def read_output(case: Case, text: str, say: Say) -> Decision | None:
    """The answer, if what the model said freely already fits."""
    if case.view.output and text:
        with contextlib.suppress(Invalid, Unreadable):
            return await _accept(case, case.view.output, text, say)
    return None


async def _accept(case: Case, shape: Shape, written: str, say: Say) -> Decision:
    value = shape.coerce(markers.restore(_value_in(written, shape)))
    if case.profile.ground_arguments:
        value = await extraction.keep_to_facts(case, shape.schema, value)
    output, text = shape.validate(value), as_text(value)
    say(text)
    return Decision(text=text, output=output, typed=True)


def _value_in(text: str, shape: Shape) -> Any:
    options = schemas.alternatives(shape.schema, shape.schema)
    if all(option.get("type") == "string" for option in options) and not text.startswith('"'):
        return text  # a server that ignores the constraint sends a bare word
    return find_value(text)


def _constraint(able: Capabilities, schema: Json) -> Json:
    if able.grammar:
        grammar = Grammar()
        return {"grammar": grammar.text(grammar.value(schema, schema))}
    return {"schema": relaxed(schema, schema)} if able.json_schema else {}
