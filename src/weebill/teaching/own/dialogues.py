"""Many lessons from each request: with other values, and set in other situations."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from random import Random

from weebill.calling.checks.selection import BY_NAME
from weebill.calling.checks.sources import Texts, leaves
from weebill.calling.parameters import kind_of, names_a_key, parameters
from weebill.calling.words import words
from weebill.core.jsonable import as_json, as_text
from weebill.core.messages import Call, Message
from weebill.teaching.lessons import Candidate, Dialogue, Intent
from weebill.teaching.own import conditions, days, frames
from weebill.teaching.own.application import Application
from weebill.teaching.own.errands import rule_of
from weebill.teaching.own.results import results_of, without_the_named
from weebill.teaching.own.study_notes import Errand, ObservedCall, Solved, StudyNotes
from weebill.teaching.own.swaps import swapped_text
from weebill.teaching.own.values import Sampler
from weebill.teaching.own.variation import varied
from weebill.tools.result_messages import result_message

# This teaches only that it is time for a reply, and leaves its words to the general lessons.
_SPEAKS = Message("assistant")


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
        if dialogue.kind != "several":
            rule = rule_of(errand) or BY_NAME
            intents = tuple(dataclasses.replace(each, picks_by=rule) for each in dialogue.intents)
            dialogue = dataclasses.replace(dialogue, intents=intents)
        if self._app.takes_dates:  # only then does the prompt say what day it is
            dialogue = self._with_dates_in_words(dialogue)
        return dataclasses.replace(self._as_typed(dialogue), instruction=self._instruction)

    def _as_typed(self, dialogue: Dialogue) -> Dialogue:
        """A teacher writes tidily, and people do not."""
        roll = self._random.random()
        writes = (
            c for m in dialogue.messages for c in m.calls if dialogue.writes.get(c.name, True)
        )
        # What is to be written keeps its spelling. A search does not need it.
        spelt = [each for each in leaves([c.arguments for c in writes]) if isinstance(each, str)]

        def typed(message: Message) -> Message:
            text = message.content
            if message.role == "user" and roll < 0.2:
                kept = {each.lower(): each for each in spelt if each}
                text = swapped_text(text.lower(), kept)
            elif message.role == "user" and roll < 0.35 and dialogue.language == "en":
                text = frames.with_small_talk(text, self._random)
            return dataclasses.replace(message, content=text)

        return dataclasses.replace(dialogue, messages=tuple(map(typed, dialogue.messages)))

    def _situation(self, errand: Errand, others: Sequence[Errand]) -> Dialogue:
        roll = self._random.random()
        if not errand.ordered:
            return self._not_ordered(errand, errand.request)
        if errand.lacking:
            return self._asking(errand, answered=roll < 0.5)
        framed = errand.language == "en"
        writes = self._notes.writes.get(errand.exchanges[-1].call.name, True)
        if framed and writes and roll < 0.14:
            _, request = frames.framed(errand, frames.NOT_ORDERED, self._random)
            return self._not_ordered(errand, request)
        if framed and writes and roll < 0.31 and (conditional := self._conditional(errand)):
            return conditional
        if (0.31 if writes else 0.24) < roll < 0.4 and (unfound := self._unfound(errand)):
            return unfound
        if framed and writes and 0.4 < roll < 0.46:
            return self._refused(errand)
        if framed and 0.46 < roll < (0.52 if writes else 0.6) and (pair := self._pair(errand)):
            return pair
        other = self._varied(self._random.choice(others))
        if roll > 0.75 and other.ordered and not other.lacking and other.said != errand.said:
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
        *look_ups, last = errand.exchanges
        before, after = (look_ups, [last]) if errand.narrowed else ([], errand.exchanges)
        opening = _served(errand.request, before)
        random, in_english = self._random, errand.language == "en"
        kind = kind_of(errand.lacking) if names_a_key(errand.lacking) else ""
        if not answered:
            question = Message("assistant", f"Which {kind}?" if kind and in_english else "")
            asked = self._dialogue(
                "missing", (*opening, question), errand.language, meant=last.call
            )
            return dataclasses.replace(asked, questions=frozenset({len(opening)}))
        asks, answers = (frames.QUESTIONS, frames.ANSWERS) if in_english else (["{}?"], ["{}"])
        about = random.choice(asks).format(kind or " ".join(words(errand.lacking)))
        later = errand.said_later.values() or [last.call.arguments[errand.lacking]]
        turn = _served(random.choice(answers).format(" ".join(map(as_text, later))), after)
        messages = (*opening, Message("assistant", about.capitalize()), *turn, self._reply(errand))
        return self._dialogue("answer", messages, errand.language, start=len(opening) + 1)

    def _unfound(self, errand: Errand) -> Dialogue | None:
        """A look-up finds nothing, or its list lacks the record that the user has named."""
        first, last = errand.exchanges[0], errand.exchanges[-1]
        empty = [each.result for each in results_of(self._notes, first.call.name, empty=True)]
        results = [*empty[:1], *without_the_named(first.result, errand)]
        if not results:
            return None
        told = self._random.choice(frames.NOTHING_FOUND) * (errand.language == "en")
        served = _served(errand.request, [ObservedCall(first.call, self._random.choice(results))])
        messages = (*served, Message("assistant", told))
        return self._dialogue("not found", messages, errand.language, meant=last.call)

    def _refused(self, errand: Errand) -> Dialogue:
        """Or it would say "Done" whatever a tool returns."""
        *look_ups, last = errand.exchanges
        reason = self._random.choice(frames.REFUSALS)
        refusal = ObservedCall(last.call, as_json({"error": reason}))
        reply = Message("assistant", f"That did not work: {reason}.")
        return self._dialogue("refused", (*_served(errand.request, [*look_ups, refusal]), reply))

    def _not_ordered(self, errand: Errand, request: str) -> Dialogue:
        # A model often looks a name up all the same, and has to stop there.
        *look_ups, last = errand.exchanges
        made = look_ups if self._random.random() < 0.5 else []
        told = self._random.choice(frames.LEFT) * (errand.language == "en")
        messages = (*_served(request, made), Message("assistant", told))
        unwanted = Candidate(at=len(messages) - 1, call=last.call, wanted=False)
        slips = set(range(1, unwanted.at))
        return dataclasses.replace(
            self._dialogue(
                "not ordered", messages, errand.language, slips=slips, meant=unwanted.call
            ),
            intents=(Intent(at=0, orders_change=False),),
            candidates=(unwanted,) * (made == look_ups),
        )

    def _both(self, first: Errand, second: Errand) -> Dialogue:
        request = self._random.choice(frames.JOINTS).format(
            frames.ended(first.request), second.request
        )
        if second.imperative and self._random.random() < 0.5:
            request = f"{first.request.rstrip('.!?')} and {frames.as_a_clause(second.request)}."
        both = [*first.exchanges, *second.exchanges]
        # In turn, it learns that one write need not be the end.
        at_once = len(both) == 2 and self._random.random() < 0.5
        messages = (Message("user", request), *_step(both)) if at_once else _served(request, both)
        return self._dialogue("several", (*messages, _SPEAKS))

    def _pair(self, errand: Errand) -> Dialogue | None:
        """One request about two things: "for A and B"."""
        twin = self._varied(errand)
        first, second = errand.exchanges[0], twin.exchanges[0]
        ours, theirs = first.call.arguments, second.call.arguments
        writes = self._notes.writes.get(first.call.name, True)
        things = [name for name in ours if names_a_key(name) or not writes]
        named = [name for name in things if errand.request.count(as_text(ours[name])) == 1]
        named = [name for name in named if not Texts([errand.request]).quotes(theirs[name])]
        if len(errand.exchanges) > 1 or not named or (errand.answer and len(ours) > 1):
            return None
        name = self._random.choice(named)
        old, new = as_text(ours[name]), theirs[name]
        if not errand.answer:
            call = Call(first.call.name, ours | {name: new})
            second = ObservedCall(call, swapped_text(first.result, {old: new}))
        both = self._random.choice(frames.PAIRS).format(old, as_text(new))
        request = Message("user", swapped_text(errand.request, {old: both}))
        told = Message("assistant", f"{errand.answer} {twin.answer}".strip())
        return self._dialogue("several", (request, *_step([first, second]), told))

    def _conditional(self, errand: Errand) -> Dialogue | None:
        if not (found := conditions.on_a_real_record(errand, self._notes, self._random)):
            return None
        request, look_ups, condition = found
        last = errand.exchanges[-1]
        messages = (*_served(request, [*look_ups, last] if condition.met else look_ups), _SPEAKS)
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
        sampler = Sampler(self._notes.seen, self._random, self._today)
        return varied(errand, self._app, sampler, self._random)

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


def _step(exchanges: Sequence[ObservedCall]) -> tuple[Message, ...]:
    calls = tuple(Call(each.call.name, each.call.arguments) for each in exchanges)
    results = (result_message(c, e.result, ok=True) for c, e in zip(calls, exchanges, strict=True))
    return (Message("assistant", calls=calls), *results) if calls else ()


def _served(request: str, exchanges: Sequence[ObservedCall]) -> tuple[Message, ...]:
    return (Message("user", request), *(m for each in exchanges for m in _step([each])))
