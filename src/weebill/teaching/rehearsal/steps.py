"""What the model itself is to write: calls, words and typed output."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import Any

from weebill.calling.checks import completion, extraction, numbers
from weebill.calling.checks.case import StepCase, went_wrong
from weebill.calling.checks.derivation import derivation
from weebill.calling.parameters import Parameter, parameters
from weebill.calling.proposers import transcript
from weebill.calling.proposers.base import Moves
from weebill.calling.sums import Sum
from weebill.calling.view import View
from weebill.core import schemas
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import Call, Message
from weebill.core.shape import shape_of
from weebill.teaching.lessons import Dialogue, Extraction
from weebill.teaching.rehearsal.prompter import Prompter


async def take(prompter: Prompter, view: View, message: Message, *, asks: bool) -> None:
    """Of a message with neither calls nor words, only the choice to speak is taught."""
    caller = prompter.caller()
    if not view.tools:
        with prompter.answering({"answer": message.content or None}):
            await caller.answer(view, lambda _: None)
        return
    case = caller._case(view)
    calls = [_written(case, call) for call in message.calls]
    if calls and case.made and went_wrong(case.made[-1][1]):
        with prompter.answering(defaultdict(lambda: None)):  # as a run shows it before a second try
            if owed := await completion.unfinished(case):
                view = replace(view, turn=(*view.turn, Message("user", owed.reason)))
    text = transcript.call_lines(calls) if calls else transcript.spoken(message.content, asks=asks)
    with prompter.answering({"decide": text.rstrip()}, whole=bool(calls or message.content)):
        await transcript.Transcript(caller.link).propose(view, Moves(view.tools), None)


def view_of(lesson: Extraction) -> View:
    asked = (Message("user", lesson.text),)
    return View(lesson.instruction, (), asked, output=shape_of(lesson.schema))


async def extract(prompter: Prompter, lesson: Extraction) -> None:
    written = extraction.with_every_field(lesson.schema)
    whole = Parameter("", schemas.flatten(written, written), written, required=True)
    absent = {each.name: None for each in whole.fields if each.required}
    answer = as_json(_in_order(whole, absent | lesson.value if absent else lesson.value))
    with prompter.answering({"output": answer, "extraction": None}):
        await prompter.caller().answer(view_of(lesson), lambda _: None)


def sum_for(case: StepCase, value: Any) -> Sum | None:
    """A number that nobody has said, as the sum that gives it: Python is to do the arithmetic."""
    if not numbers.is_plain(value) or numbers.among(value, case.sources.all.numbers):
        return None
    how = derivation(case, value)
    return how if how and how.result == value else None


def _written(case: StepCase, call: Call) -> str:
    summable = {f.name for f in parameters(case.tools[call.name]) if transcript.takes_a_sum(f)}
    given = (
        f"{name}={(name in summable and sum_for(case, value)) or as_json(value)}"
        for name, value in call.arguments.items()
    )
    return f"{call.name}({', '.join(given)})"


def in_grammar_order(dialogue: Dialogue) -> Dialogue:
    """With each call's arguments as a model has to write them: the required ones first."""
    fields = {tool.name: list(parameters(tool)) for tool in dialogue.tools}

    def ordered(call: Call) -> Call:
        return replace(call, arguments=_fields_in_order(fields.get(call.name, []), call.arguments))

    return replace(
        dialogue,
        messages=tuple(replace(m, calls=tuple(map(ordered, m.calls))) for m in dialogue.messages),
        candidates=tuple(replace(each, call=ordered(each.call)) for each in dialogue.candidates),
    )


def _in_order(field: Parameter, value: Any) -> Any:
    if isinstance(value, list):
        return [_in_order(field.item, each) for each in value]
    return _fields_in_order(field.fields, value) if isinstance(value, dict) else value


def _fields_in_order(fields: list[Parameter], given: Json) -> Json:
    known = {each.name: _in_order(each, given[each.name]) for each in fields if each.name in given}
    return known | {name: value for name, value in given.items() if name not in known}
