"""Keeps a typed answer to the facts: an optional field that the text does not give stays empty."""

from __future__ import annotations

import dataclasses
import datetime
import math
from typing import Any

from weebill.calling import dates
from weebill.calling.checks import numbers
from weebill.calling.checks.case import StepCase
from weebill.calling.checks.sources import Texts
from weebill.calling.parameters import Parameter, members
from weebill.calling.request.choice import log_odds, weigh
from weebill.calling.request.prompts import ISO_DATE, worked
from weebill.calling.view import user_texts
from weebill.core import schemas
from weebill.core.errors import ContextOverflow
from weebill.core.jsonable import Json, as_json, as_text
from weebill.core.messages import Message
from weebill.core.trimming import trim

_MOST_OPTIONAL = 12
_MOST_QUESTIONS = 12
_DEEPEST = 4
_HALF, _MOSTLY = 0.5, 0.75
_FLAG_IS_GIVEN = -2.0  # in log odds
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
# Asked whether a text gives a flag, a model answers for the flag, and so loses every false one.
_FLAG = "Text: {}\nQuestion: {}?"
_FLAG_PREFIX = worked(
    "Answer the question from the text alone: yes, no, or unknown if the text does not say.",
    [
        (_FLAG.format(as_json(text), flag), answer)
        for text, flag, answer in (
            ("Lumi plays on Fridays.", "member", "unknown"),
            ("Zwei Plätze, kein Flutlicht.", "floodlit", "no"),
            ("Le vélo pèse neuf kilos.", "insured", "unknown"),
            ("Ana has her own racket with her.", "equipped", "yes"),
            ("We are still waiting for the form.", "form received", "no"),
            ("Court 2, 30 euros an hour.", "indoor", "unknown"),
        )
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
    if kept == value or not await checker.is_read_from_the_text(whole, value):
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

    async def is_read_from_the_text(self, whole: Parameter, value: Any) -> bool:
        """What is to be made up, or known, has no source to hold it to."""
        case = self.case
        if case.made or not case.profile.check_intent:
            return True
        if not case.calibration.judges:
            return not self._has_made_up_its_subject(whole, value)
        return await has_a_text_for_its_source(case)

    def _has_made_up_its_subject(self, whole: Parameter, value: Any) -> bool:
        """Whether it had to write names of things, and the text has none of them."""
        if isinstance(value, list):
            return all(self._has_made_up_its_subject(whole.item, each) for each in value)
        free = (f for f in whole.fields if f.required and not (f.nullable or f.choices))
        written = [value.get(each.name) for each in free] if isinstance(value, dict) else []
        names = [each for each in written if isinstance(each, str)]
        return bool(names) and all(self.text.share(each) < _HALF for each in names)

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
        case = self.case
        uses = sum(_plain(other) == _plain(value) for other in record.values())
        alone = uses <= max(numbers.times_written(_plain(value), self.text.text), 1)
        found = self._is_found(value)
        calibration = case.calibration
        least = calibration.found if found and alone else calibration.given
        if least == -math.inf or not case.profile.check_intent:
            return found or isinstance(value, bool) or bool(field.choices)
        known = "\n".join([*user_texts(case.view.past)[-1:], self.text.text])
        if _is_a_guessed_day(value, f"{case.view.instruction}\n{known}"):
            return False
        self.questions += 1
        if self.questions > _MOST_QUESTIONS:
            return found
        if isinstance(value, bool) and case.asks_freely:
            asked = _FLAG.format(as_json(known), _name(case, field))
            odds = await _odds(case, _FLAG_PREFIX, asked, "unknown")
            return odds is not None and log_odds(1 - odds["unknown"]) > _FLAG_IS_GIVEN
        if least == math.inf:
            return False
        given = await gives(case, known, field)
        return found if given is None else given > least

    def _is_found(self, value: Any) -> bool:
        if not isinstance(value, str):
            return not isinstance(value, bool) and numbers.among(value, self.text.numbers)
        if (day := _day_of(value)) and (day.month, day.day) != (1, 1):  # a model's stock date
            return {day.year, day.day} <= numbers.digit_runs(self.text.text)
        return self.text.quotes(value) or (
            not day and "@" not in value and self.text.share(value) > _MOSTLY
        )


async def gives(case: StepCase, text: str, field: Parameter) -> float | None:
    """In log odds, that the text gives the field. None if it is too long to be asked about."""
    odds = await _odds(case, _PREFIX, _FIELD.format(as_json(text), _name(case, field)))
    return None if odds is None else log_odds(odds["yes"])


async def has_a_text_for_its_source(case: StepCase) -> bool:
    view = case.view
    task = f"{trim(view.instruction, _TASK_CHARS)} {trim(view.request, _TASK_CHARS)}".strip()
    odds = await _odds(case, _PREFIX, _SOURCE.format(as_json(task)))
    return odds is None or log_odds(odds["yes"]) > case.calibration.from_the_text


def _name(case: StepCase, field: Parameter) -> str:
    return case.phrases.name(field.name) + (f" ({field.note})" if field.note else "")


async def _odds(
    case: StepCase, prefix: tuple[Message, ...], question: str, *choices: str
) -> dict[str, float] | None:
    primer = case.link.primer(prefix)
    messages = (*primer, Message("user", question))
    try:
        return await weigh(case.link, "extraction", messages, ("yes", "no", *choices), primer)
    except ContextOverflow:
        return None


def _plain(value: Any) -> str:
    """A model also copies 95.0 into a second field as "95"."""
    return as_text(value).removesuffix(".0")


def _day_of(value: Any) -> datetime.date | None:
    return dates.read(value) if isinstance(value, str) and ISO_DATE.match(value) else None


def _is_a_guessed_day(value: Any, known: str) -> bool:
    """Even "tomorrow" makes a date only for a model that has been told the year."""
    day = _day_of(value)
    if day is None or dates.YEAR.search(known) or day.year in numbers.digit_runs(known):
        return False
    in_figures = day.day != day.month and {day.day, day.month} <= numbers.digit_runs(known)
    return not (in_figures or day.day in numbers.numbers(known))
