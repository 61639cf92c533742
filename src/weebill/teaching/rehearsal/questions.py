"""The checks' own questions, asked about the right call and about wrong ones."""

from __future__ import annotations

import dataclasses
import itertools
import json
from random import Random
from typing import Any

from weebill.calling.checks import (
    completion,
    days,
    extraction,
    intent,
    provenance,
    repeats,
    review,
    selection,
)
from weebill.calling.checks.condition import statement
from weebill.calling.parameters import Parameter, members, parameters
from weebill.calling.view import View
from weebill.calling.words import words
from weebill.core.jsonable import as_json
from weebill.core.messages import Call
from weebill.models.contract import Request
from weebill.teaching.lessons import Candidate, Dialogue, Extraction
from weebill.teaching.rehearsal import steps
from weebill.teaching.rehearsal.prompter import Answers, ExpectedAnswer, Prompter

_EFFECTS_ASKED = 3  # besides those that the checks ask about: it is soon learnt
_FIELDS_ASKED = 3
_RARELY = 0.15  # for questions that few runs come to
_OFTEN = 0.4

Seen = dict[tuple[str, str], Any]
"""By tool and parameter, the value in an earlier dialogue. A model's guess is as plausible."""


def _said(truth: bool | None) -> ExpectedAnswer:
    return None if truth is None else "yes" if truth else "no"


class StepQuestions:
    """The questions around the assistant's message that follows `view`."""

    def __init__(
        self, prompter: Prompter, dialogue: Dialogue, view: View, random: Random, seen: Seen
    ) -> None:
        self._seen = seen
        self._prompter, self._dialogue, self._random = prompter, dialogue, random
        self._case = prompter.caller()._case(view)
        self._at = len(view.messages)
        self._message = dialogue.messages[self._at]
        self._intent = next((each for each in dialogue.intents if each.at == len(view.past)), None)

    async def ask(self) -> None:
        if self._intent is None:
            return
        with self._answering():
            await intent.consented(self._case)
        if self._intent.agrees:  # The runtime makes those calls itself.
            return
        with self._answering():
            await self._case.judge.read(self._case.view)
        if self._intent.day:
            with self._answering(day=f"{self._intent.day}."):
                await days.named(self._case)
        for tool in self._dialogue.tools[:_EFFECTS_ASKED]:
            with self._answering():
                await self._case.effects.writes(tool)
        if self._at not in self._dialogue.slips:
            await self._of_its_calls()
            await self._of_its_progress()
        # The wanted come first: a wrong call may differ only in what the question leaves out.
        for candidate in sorted(self._dialogue.candidates, key=lambda each: not each.wanted):
            # Where a value is missing, the tool is wanted all the same, and the guess is not shown.
            early = self._at in self._dialogue.questions and self._intent.orders_change
            if candidate.at == self._at and not early and self._can_be_told(candidate):
                await self._of_a_write(candidate.call, wanted=candidate.wanted)
        for call in self._message.calls if self._at not in self._dialogue.slips else ():
            await self._of_a_change_taken_for_the_value(call)

    def _can_be_told(self, candidate: Candidate) -> bool:
        """Not if it differs from a wanted call only in values that the question leaves out."""
        call, said = candidate.call, self._case.sources.user
        chosen = {each.name for each in parameters(self._case.tools[call.name]) if each.choices}
        shown = {k: v for k, v in call.arguments.items() if k in chosen or said.quotes(v)}
        return candidate.wanted or not any(
            each.wanted
            and (each.at >= self._at and each.call.name == call.name)
            and all(each.call.arguments.get(name) == value for name, value in shown.items())
            for each in self._dialogue.candidates
        )

    async def _of_a_write(self, call: Call, *, wanted: bool) -> None:
        case = self._case
        with self._answering(intent=_said(wanted), provenance="yes"):  # of a spelled limit
            if wanted:
                await intent.check(case, call)
            else:  # The check would not get as far, if the message orders nothing.
                await case.judge.wanted(case.view, intent._as_asked(case, call))

    def _answering(self, **own: Any) -> Any:
        assert self._intent
        answers: Answers = {
            "effect": self._effect,
            "order": _said(self._intent.orders_change),
            "conditional": _said(self._intent.condition is not None),
            "condition": self._condition,
            "consent": _said(self._intent.agrees),
        }
        return self._prompter.answering({**answers, **own})

    def _effect(self, request: Request) -> ExpectedAnswer:
        writes = self._dialogue.writes.get(request.messages[-1].content.partition("(")[0])
        return None if writes is None else "action" if writes else "lookup"

    def _condition(self, request: Request) -> ExpectedAnswer:
        condition = self._intent.condition if self._intent else None
        if condition is None:
            return None
        name = "_".join(words(condition.field))
        offered = request.messages[-1].content.rpartition("Fields: ")[2].split(", ")
        fitting = [name] if name in offered else [f for f in offered if f.endswith(f"_{name}")]
        if len(fitting) != 1:
            return None
        test = f"{fitting[0]} {condition.operator} {as_json(condition.value)}"
        return statement(test, unless=condition.unless)

    async def _of_its_calls(self) -> None:
        case = self._case
        for call in self._message.calls:
            asked = self._prompter.asked
            with self._answering(provenance="yes"):
                await provenance.trace(case, call)
            # The judge remembers what it has asked, so only the wrong value is asked about.
            if self._prompter.asked > asked or self._random.random() < _OFTEN:
                await self._of_a_guess(self._with_a_guess(call))
            if self._dialogue.writes.get(call.name):
                await self._of_a_pick(call)
        if self._at in self._dialogue.questions:
            await self._of_a_guess(self._made_too_early())
        elif len(case.view.turn) == 1 and self._random.random() < 2 * _RARELY:
            await self._of_relevance()

    async def _of_a_guess(self, call: Call | None) -> None:
        if call:
            with self._answering(provenance="no"):
                await provenance.trace(self._case, call)

    def _with_a_guess(self, call: Call) -> Call | None:
        guesses = [
            (each.name, guess)
            for each in parameters(self._case.tools[call.name])
            for guess in _other_values(each, call.arguments.get(each.name), self._random)
        ]
        guesses += [
            (each.name, guess)
            for each in parameters(self._case.tools[call.name])
            if isinstance(guess := self._seen.get((call.name, each.name)), str)
            and guess != call.arguments.get(each.name)
            and not (each.is_key or (each.name in call.arguments and guess[:1].isdecimal()))
        ] * 2
        if not guesses:
            return None
        name, guess = self._random.choice(guesses)
        return dataclasses.replace(call, arguments=call.arguments | {name: guess})

    def _made_too_early(self) -> Call | None:
        """The call that follows the user's answer, if just one of its values is not yet known."""
        later = self._dialogue.messages[self._at + 2 :]
        known = self._case.sources.user
        for message in itertools.takewhile(lambda each: each.role != "user", later):
            for call in message.calls:
                unknown = [name for name, v in call.arguments.items() if not known.quotes(v)]
                keys = {
                    each.name for each in parameters(self._case.tools[call.name]) if each.is_key
                }
                if len(set(unknown) - keys) == 1:
                    return call
        return None

    async def _of_a_change_taken_for_the_value(self, call: Call) -> None:
        """After "lower it by 10", setting it to 10 is not wanted."""
        case = self._case
        for name, value in call.arguments.items():
            summed = steps.sum_for(case, value) if self._dialogue.writes.get(call.name) else None
            if summed:
                step = json.loads(f"{summed.step:.15g}")
                wrong = dataclasses.replace(call, arguments=call.arguments | {name: step})
                await self._of_a_write(wrong, wanted=False)

    async def _of_a_pick(self, call: Call) -> None:
        """From a list: by the one rule that gives this record, by none, or not to be told."""
        given = (each for each in call.arguments.items() if type(each[1]) in (str, int))
        pick = next((pick for each in given for pick in selection._picks(self._case, *each)), None)
        if pick is None:
            return
        rules = [
            rule
            for rule, test in selection._rules(pick).items()
            if not selection._by_rule(pick, pick.records, rule, *test)
        ]
        how = None if len(rules) > 1 else next(iter(rules), selection.BY_NAME)
        if self._intent and self._intent.picks_by in (*rules, selection.BY_NAME):
            how = self._intent.picks_by
        if sum(each.name == call.name for each in self._message.calls) > 1:
            how = selection._ALL
        # After "by name", it is asked about this record, and then about its rivals.
        asked, answers = self._prompter.asked, itertools.chain([how, "yes"], itertools.repeat("no"))
        with self._answering(selection=lambda _: next(answers)):
            await selection.check(self._case, call)
        is_named = self._prompter.asked == asked and len(self._message.calls) == 1
        if is_named and self._random.random() < _OFTEN:
            await self._of_a_wrong_pick(call, pick)

    async def _of_a_wrong_pick(self, call: Call, pick: selection._Pick) -> None:
        """The user's words point to the right record, so only a wrong one is asked about."""
        others = [each for each in pick.records if each is not pick.chosen and pick.key in each]
        if others and self._intent and self._intent.picks_by in (None, selection.BY_NAME):
            wrong = {pick.parameter: self._random.choice(others)[pick.key]}
            answers = itertools.chain([selection.BY_NAME, "no", "yes"], itertools.repeat(None))
            with self._answering(selection=lambda _: next(answers)):
                await selection.check(
                    self._case, dataclasses.replace(call, arguments=call.arguments | wrong)
                )

    async def _of_relevance(self) -> None:
        reads = [name for name, writes in self._dialogue.writes.items() if not writes]
        called = [call.name for call in self._message.calls]
        if fitting := [name for name in called or reads if name in reads]:
            with self._answering(relevance=_said(bool(called))):
                await review._relevance(self._case, Call(self._random.choice(fitting)))

    async def _of_its_progress(self) -> None:
        """Whether more is wanted after a write, and whether that write is wanted again."""
        case, writes = self._case, self._dialogue.writes
        done = [call for call, result in case.made if result.ok and writes.get(call.name)]
        planned = [*done, *self._message.calls]
        for call in dict.fromkeys(as_json([each.name, each.arguments]) for each in planned):
            equal = [each for each in planned if as_json([each.name, each.arguments]) == call]
            if len(equal) > 1 or (done and self._random.random() < _RARELY / 2):
                with self._answering(count=str(min(len(equal), 9))):
                    await repeats.check(case, equal[0], 1)
        if done and self._at not in self._dialogue.questions:
            with self._answering(completion=_said(bool(self._message.calls))):
                await completion.unfinished(case)


def _other_values(field: Parameter, value: Any, random: Random) -> list[Any]:
    kind = field.options[0].get("type")
    if field.choices:
        return [choice for choice in field.choices if choice != value]
    if kind == "boolean":
        return [] if value is not None else [not field.schema.get("default")]
    if kind in ("integer", "number") and not field.is_key:
        return [int(value or 0) + random.randint(1, 9)]
    return []


async def about_fields(prompter: Prompter, lesson: Extraction, random: Random) -> None:
    """Whether the text gives an optional field: some that it does, and some that it does not."""
    if not isinstance(lesson.value, dict):
        return
    case = prompter.caller()._case(steps.view_of(lesson))
    optional = [each for each in members(lesson.schema) if each.nullable or not each.required]
    for field in random.sample(optional, min(len(optional), _FIELDS_ASKED)):
        with prompter.answering({"extraction": _said(lesson.value.get(field.name) is not None)}):
            await extraction.gives(case, lesson.text, field)
    if optional and random.random() < _RARELY:  # as it is asked once a field has been dropped
        with prompter.answering({"extraction": "yes"}):
            await extraction.has_a_text_for_its_source(case)
