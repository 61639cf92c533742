"""Keeps a typed answer to the facts: an optional field that the text does not give stays empty."""

from __future__ import annotations

import dataclasses
from typing import Any

from weebill.calling.checks import numbers
from weebill.calling.checks.case import StepCase
from weebill.calling.checks.sources import Texts
from weebill.calling.parameters import Parameter, members
from weebill.calling.request.choice import log_odds, weigh
from weebill.calling.request.prompts import worked
from weebill.calling.view import user_texts
from weebill.core import schemas
from weebill.core.errors import ContextOverflow
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import Message
from weebill.core.trimming import trim

_MOST_OPTIONAL = 12
_MOST_QUESTIONS = 12
_DEEPEST = 4
_MOSTLY = 0.75
_TASK_CHARS = 300
_FIELD = "Text: {}\nDoes the text give the {}?"
_SOURCE = "Task: {}\nIs the answer to be read from the given text?"
_PREFIX = worked(
    "Answer each question with yes or no.",
    [
        (_FIELD.format('"Lumi plays on Fridays."', "age"), "no"),
        (_FIELD.format('"Zwei Räume, keine Haustiere."', "pets allowed"), "yes"),
        (_SOURCE.format('"Make up a pirate."'), "no"),
        (_FIELD.format('"Le vélo pèse neuf kilos."', "weight"), "yes"),
        (_FIELD.format('"Ana will call about the fee."', "fee amount"), "no"),
        (_SOURCE.format('"Fill in the form. Ana, 31, rang today."'), "yes"),
    ],
)


def with_every_field(schema: Json) -> Json:
    """The schema with no field left out, since a small model stops after the required ones."""
    fields = members(schema)
    optional = [each for each in fields if not each.required]
    if schema.get("type") != "object" or not 0 < len(optional) <= _MOST_OPTIONAL:
        return schema
    nullable = {each.name: {"anyOf": [each.schema, {"type": "null"}]} for each in optional}
    properties = {**schema.get("properties", {}), **nullable}
    return {**schema, "properties": properties, "required": [each.name for each in fields]}


async def keep_to_facts(case: StepCase, schema: Json, value: Any) -> Any:
    if any(message.media for message in case.view.turn):
        return value
    said = [*user_texts(case.view.turn), case.sources.found.text]
    checker = _Checker(case, Texts(filter(None, said)))
    whole = Parameter("", schemas.flatten(schema, schema), schema, required=True)
    kept = await checker.value(whole, value, 0)
    if kept == value or not await checker.is_read_from_the_text():
        return value
    if checker.dropped:
        case.link.run.notice("fields_dropped", {"fields": checker.dropped})
    return kept


@dataclasses.dataclass
class _Checker:
    case: StepCase
    text: Texts
    dropped: Json = dataclasses.field(default_factory=dict)
    questions: int = 0

    async def value(self, field: Parameter, value: Any, depth: int) -> Any:
        if len(field.options) != 1 or depth > _DEEPEST:
            return value
        if isinstance(value, list):
            return [await self.value(field.item, each, depth + 1) for each in value]
        if isinstance(value, dict):
            return await self._record(field, value, depth)
        if type(value) in (int, float) and not numbers.among(value, self.text.numbers):
            pointed = numbers.with_its_point(value, self.text.text)
            takes_fractions = field.options[0].get("type") == "number"
            return pointed if pointed is not None and takes_fractions else value
        return value

    async def is_read_from_the_text(self) -> bool:
        """What is to be made up, or known, has no source to hold it to."""
        view = self.case.view
        if self.case.made or not self.case.profile.check_intent:
            return True
        task = f"{trim(view.instruction, _TASK_CHARS)} {trim(view.request, _TASK_CHARS)}".strip()
        return await self._yes(_SOURCE.format(as_json(task))) is not False

    async def _record(self, field: Parameter, record: Json, depth: int) -> Json:
        kept = dict(record)
        for each in field.fields:
            if record.get(each.name) is None:
                continue
            value = kept[each.name] = await self.value(each, record[each.name], depth + 1)
            if (each.nullable or not each.required) and not await self._is_given(each, value, kept):
                self.dropped[each.name] = kept.pop(each.name)
                kept |= {each.name: None} if each.nullable else {}
        return kept

    async def _is_given(self, field: Parameter, value: Any, record: Json) -> bool:
        if isinstance(value, dict | list):
            return True
        if value == "":
            return False
        alone = sum(as_json(other) == as_json(value) for other in record.values()) == 1
        if isinstance(value, str):
            found = self.text.quotes(value) or self.text.share(value) > _MOSTLY
        else:
            found = not isinstance(value, bool) and numbers.among(value, self.text.numbers)
        if (found and alone) or not self.case.profile.check_intent:
            return found or isinstance(value, bool) or bool(field.choices)
        name = self.case.phrases.name(field.name) + (f" ({field.note})" if field.note else "")
        known = "\n".join([*user_texts(self.case.view.past)[-1:], self.text.text])
        given = await self._yes(_FIELD.format(as_json(known), name))
        return found if given is None else given

    async def _yes(self, question: str) -> bool | None:
        self.questions += 1
        if self.questions > _MOST_QUESTIONS:
            return None
        primer = self.case.link.primer(_PREFIX)
        messages = (*primer, Message("user", question))
        try:
            answer = await weigh(self.case.link, "extraction", messages, ("yes", "no"), primer)
        except ContextOverflow:
            return None
        return log_odds(answer["yes"]) > self.case.calibration.yes
