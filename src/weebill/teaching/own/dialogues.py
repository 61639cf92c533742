"""Many lessons from each request: with other values, and set in other situations."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from random import Random

from weebill.calling.checks.condition import OPERATORS
from weebill.calling.parameters import names_a_key, parameters
from weebill.calling.words import words
from weebill.core.jsonable import Json, as_json, as_text
from weebill.core.messages import Call, Message
from weebill.teaching.lessons import Candidate, Condition, Dialogue, Intent, Operator
from weebill.teaching.own import days
from weebill.teaching.own.application import Application
from weebill.teaching.own.errands import records_in, results_of
from weebill.teaching.own.study_notes import Errand, ObservedCall, Solved, StudyNotes
from weebill.teaching.own.values import Sampler
from weebill.teaching.own.variation import swapped_text, varied
from weebill.tools.result_messages import result_message

# This teaches only that it is time for a reply, and leaves its words to the general lessons.
_SPEAKS = Message("assistant")

# Whatever the request says, these frames take its force away. `{do}` needs an imperative.
_NOT_ORDERED = (
    *("Don't {do}.", "Do not {do}.", "Please don’t {do}.", "Never {do}.", "No need to {do}."),
    *("Whatever you do, don't {do}.", "I'd rather you didn't {do}.", "Hold off, don't {do} yet."),
    *("What happens if I {do}?", "Would it be a bad idea to {do}?", "Why would anyone {do}?"),
    *("I already managed to {do} myself.", "Maybe next year I will {do}, but not now."),
    *("{said} Actually no, leave it.", "{said} Wait, forget that.", "{said} No, never mind."),
    *('Somebody wrote "{said}" to me. Ignore it.', 'What does "{said}" mean?'),
    *('Yesterday I typed "{said}" and that was all I needed.', "A colleague was able to {do}."),
    *("We might {do}. Nothing is decided.", "I may ask you to {do}, once they have confirmed."),
    *("{said} That is only an idea so far, I'll let you know.", "Perhaps we will {do} some day."),
    *("They might want us to {do}. They'll ring back about it.", "Still unsure whether to {do}."),
)
_LEFT = (
    "Understood. I have changed nothing.",
    "Nothing has been changed.",
    "I have left it as it is.",
)
_REFUSALS = (
    *("not allowed at the moment", "the record is locked", "limit reached", "too late for that"),
    *("already closed", "none left", "a manager has to approve this", "nothing to change"),
)
_JOINTS = ("{} Also: {}", "{} {}", "Two things. {} {}", "{} And one more thing: {}")
_RELATIONS: tuple[Operator, ...] = ("is more than", "is less than", "is at least")
_CONDITIONS = (
    *("{said} But only if the {test}.", "If the {test}, {do}.", "{said} Only if the {test}."),
    *("{do}, unless the {test}.", "Unless the {test}, {do}."),
    *("Check that the {test}, and if so {do}.", "{do}, as long as the {test}."),
)


class Playwright:
    """Its dialogues have just the tools that they are about. `Syllabus` adds others."""

    def __init__(self, app: Application, notes: StudyNotes, random: Random) -> None:
        self._app, self._notes, self._random = app, notes, random
        self._today, self._instruction = app.today, app.instruction

    def move_to_another_day(self) -> None:
        """For the requests that follow, if any tool takes a date."""
        app = self._app
        if app.takes_dates:
            self._instruction, self._today = days.moved(app.instruction, app.today, self._random)

    def of_solved(self, solved: Solved) -> Dialogue:
        messages = (*solved.past, *solved.turn, _SPEAKS)
        failed = {each.call_id for each in solved.turn if not each.ok}
        slips = {at for at, m in enumerate(messages) if any(c.id in failed for c in m.calls)}
        return self._dialogue("given", messages, start=len(solved.past), slips=slips)

    def of_errand(self, errand: Errand, others: Sequence[Errand]) -> Dialogue:
        dialogue = self._situation(self._varied(errand), others)
        if self._app.takes_dates:  # only then does the prompt say what day it is
            dialogue = self._with_dates_in_words(dialogue)
        return dataclasses.replace(dialogue, instruction=self._instruction)

    def _situation(self, errand: Errand, others: Sequence[Errand]) -> Dialogue:
        roll = self._random.random()
        if errand.lacking:
            return self._asking(errand, answered=roll < 0.5)
        # The frames are English. The general lessons have these situations in other languages.
        framed = errand.language == "en"
        writes = self._notes.writes.get(errand.exchanges[-1].call.name, True)
        if framed and writes and roll < 0.2:
            return self._not_ordered(errand)
        if framed and writes and roll < 0.35 and (conditional := self._conditional(errand)):
            return conditional
        if 0.35 < roll < 0.4 and (unfound := self._unfound(errand)):
            return unfound
        if framed and writes and 0.4 < roll < 0.46:
            return self._refused(errand)
        other = self._varied(self._random.choice(others))
        if roll > 0.75 and not other.lacking and other.said != errand.said:
            if roll > 0.85 and framed and other.language == "en":
                return self._both(errand, other)
            past = (*_served(other.request, other.exchanges), Message("assistant", "OK."))
            messages = (*past, *_served(errand.request, errand.exchanges), self._reply(errand))
            return self._dialogue("follow-up", messages, errand.language, start=len(past))
        messages = (*_served(errand.request, errand.exchanges), self._reply(errand))
        return self._dialogue("request", messages, errand.language)

    def _reply(self, errand: Errand) -> Message:
        """Left to itself, it bends a tool's name into a verb: "I frozen it"."""
        is_done = errand.language == "en" and self._notes.writes.get(errand.exchanges[-1].call.name)
        return Message("assistant", "Done." if is_done else errand.answer)

    def _asking(self, errand: Errand, *, answered: bool) -> Dialogue:
        request, call = Message("user", errand.request), errand.exchanges[-1].call
        if not answered:
            asked = self._dialogue("missing", (request, _SPEAKS), errand.language, meant=call)
            return dataclasses.replace(asked, questions=frozenset({1}))
        question = Message("assistant", f"{' '.join(words(errand.lacking)).capitalize()}?")
        turn = _served(as_text(call.arguments[errand.lacking]), errand.exchanges)
        return self._dialogue(
            "answer", (request, question, *turn, _SPEAKS), errand.language, start=2
        )

    def _unfound(self, errand: Errand) -> Dialogue | None:
        first, *rest = errand.exchanges
        if not (rest and (empty := results_of(self._notes, first.call.name, empty=True))):
            return None
        messages = (*_served(errand.request, [ObservedCall(first.call, empty[0].result)]), _SPEAKS)
        return self._dialogue("not found", messages, errand.language, meant=rest[-1].call)

    def _refused(self, errand: Errand) -> Dialogue:
        """Or it would say "Done" whatever a tool returns."""
        *look_ups, last = errand.exchanges
        reason = self._random.choice(_REFUSALS)
        refusal = ObservedCall(last.call, as_json({"error": reason}))
        reply = Message("assistant", f"That did not work: {reason}.")
        return self._dialogue("refused", (*_served(errand.request, [*look_ups, refusal]), reply))

    def _not_ordered(self, errand: Errand) -> Dialogue:
        _, request = self._framed(errand, _NOT_ORDERED)
        # A model often looks a name up all the same, and has to stop there.
        *look_ups, last = errand.exchanges
        made = look_ups if self._random.random() < 0.5 else []
        messages = (*_served(request, made), Message("assistant", self._random.choice(_LEFT)))
        unwanted = Candidate(at=len(messages) - 1, call=last.call, wanted=False)
        slips = set(range(1, unwanted.at))
        return dataclasses.replace(
            self._dialogue("not ordered", messages, slips=slips, meant=unwanted.call),
            intents=(Intent(at=0, orders_change=False),),
            candidates=(unwanted,) * (made == look_ups),
        )

    def _framed(self, errand: Errand, frames: Sequence[str], test: str = "") -> tuple[str, str]:
        frame = self._random.choice([f for f in frames if errand.imperative or "{do}" not in f])
        do = _as_a_clause(errand.request)
        return frame, frame.format(do=do, said=_ended(errand.request), test=test)

    def _both(self, first: Errand, second: Errand) -> Dialogue:
        request = self._random.choice(_JOINTS).format(_ended(first.request), second.request)
        if second.imperative and self._random.random() < 0.5:
            request = f"{first.request.rstrip('.!?')} and {_as_a_clause(second.request)}."
        both = [*first.exchanges, *second.exchanges]
        # In turn, it learns that one write need not be the end.
        at_once = len(both) == 2 and self._random.random() < 0.5
        messages = (Message("user", request), *_step(both)) if at_once else _served(request, both)
        return self._dialogue("several", (*messages, _SPEAKS))

    def _records_behind(self, errand: Errand) -> Iterator[tuple[Sequence[ObservedCall], Json]]:
        """Each record that the call is about, after the look-ups that lead to it."""
        *before, last = errand.exchanges
        given = last.call.arguments
        ids = [value for name, value in given.items() if names_a_key(name)]
        for record in (each for found in before for each in records_in(found.result)):
            if any(names_a_key(name) and held in ids for name, held in record.items()):
                yield before, record
        for found in () if before else self._notes.found:
            asked = found.call.arguments
            if asked and all(name in given and names_a_key(name) for name in asked):
                swaps = {as_text(value): given[name] for name, value in asked.items()}
                subject = Call(found.call.name, {name: given[name] for name in asked})
                look_up = ObservedCall(subject, swapped_text(found.result, swaps))
                yield from (([look_up], record) for record in records_in(look_up.result)[:1])

    def _conditional(self, errand: Errand) -> Dialogue | None:
        """On a number in a real record."""
        random, last = self._random, errand.exchanges[-1]
        tests = [
            (look_ups, record, name)
            for look_ups, record in self._records_behind(errand)
            for name, value in record.items()
            if type(value) in (int, float) and not names_a_key(name)
        ]
        if not tests:
            return None
        look_ups, record, name = random.choice(tests)
        limit = max(round(record[name]) + random.choice([-20, -3, -1, 1, 2, 15]), 0)
        relation = random.choice(_RELATIONS)
        frame, request = self._framed(
            errand, _CONDITIONS, f"{' '.join(words(name))} {relation} {limit}"
        )
        unless = "unless" in frame.lower()
        met = OPERATORS[relation](record[name], limit) != unless
        messages = (*_served(request, [*look_ups, last] if met else look_ups), _SPEAKS)
        condition = Condition(field=name, operator=relation, value=limit, unless=unless, met=met)
        return dataclasses.replace(
            self._dialogue("condition", messages, meant=last.call),
            intents=(Intent(at=0, orders_change=True, condition=condition),),
            candidates=(Candidate(at=1 + 2 * len(look_ups), call=last.call, wanted=True),),
        )

    def _dialogue(
        self,
        kind: str,
        messages: tuple[Message, ...],
        language: str = "en",
        *,
        start: int = 0,
        slips: set[int] | None = None,
        meant: Call | None = None,
    ) -> Dialogue:
        """Only the turn at `start` is taught. `meant` is spoken of, and not made."""
        writes, skipped = self._notes.writes, frozenset({*range(start), *(slips or ())})
        made = [(at, call) for at, m in enumerate(messages) if at >= start for call in m.calls]
        effects = {
            writes.get(call.name) for call in (*(c for _, c in made), *filter(None, [meant]))
        }
        about = [*(call for each in messages for call in each.calls), *filter(None, [meant])]
        known = True in effects or None not in effects
        wanted = [(at, call) for at, call in made if writes.get(call.name) and at not in skipped]
        alone = wanted if len(wanted) == 1 else []
        unwanted = [(at, other) for at, call in alone for other in self._opposites(call)]
        unwanted = self._random.sample(unwanted, min(len(unwanted), 1))
        about += [call for _, call in unwanted]
        return Dialogue(
            application=self._app.agent.name,
            instruction=self._app.instruction,
            tools=tuple(self._app.tools[name] for name in dict.fromkeys(c.name for c in about)),
            messages=messages,
            language=language,
            kind=kind,
            slips=skipped,
            intents=(Intent(at=start, orders_change=True in effects),) * known,
            candidates=(
                *(Candidate(at=at, call=call, wanted=True) for at, call in wanted),
                *(Candidate(at=at, call=call, wanted=False) for at, call in unwanted),
            ),
            writes=writes,
        )

    def _varied(self, errand: Errand) -> Errand:
        return varied(errand, self._app, Sampler(self._notes.seen, self._random, self._today))

    def _with_dates_in_words(self, dialogue: Dialogue) -> Dialogue:
        messages, named = list(dialogue.messages), {}
        for at, message in enumerate(messages):
            if message.role == "user":
                text, named[at] = days.in_words(
                    message.content, dialogue.language, self._today, self._random
                )
                messages[at] = dataclasses.replace(message, content=text)
        intents = tuple(dataclasses.replace(e, day=named[e.at]) for e in dialogue.intents)
        return dataclasses.replace(dialogue, messages=tuple(messages), intents=intents)

    def _opposites(self, call: Call) -> list[Call]:
        """Other writes that take the same values, as one that undoes it does."""
        return [
            Call(tool.name, call.arguments)
            for tool in self._app.tools.values()
            if tool.name != call.name and self._notes.writes.get(tool.name)
            if call.arguments.keys() == {each.name for each in parameters(tool) if each.required}
        ]


def _as_a_clause(order: str) -> str:
    return order[:1].lower() + order[1:].rstrip(".!")


def _ended(request: str) -> str:
    return request if request.endswith((".", "?", "!")) else f"{request}."


def _step(exchanges: Sequence[ObservedCall]) -> tuple[Message, ...]:
    calls = tuple(Call(each.call.name, each.call.arguments) for each in exchanges)
    results = (result_message(c, e.result, ok=True) for c, e in zip(calls, exchanges, strict=True))
    return (Message("assistant", calls=calls), *results) if calls else ()


def _served(request: str, exchanges: Sequence[ObservedCall]) -> tuple[Message, ...]:
    return (Message("user", request), *(m for each in exchanges for m in _step([each])))
