"""Many lessons from each request: with other values, and set in other situations."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Sequence
from random import Random
from typing import Any

from weebill.calling.checks.sources import Texts
from weebill.calling.parameters import names_a_key, parameters
from weebill.calling.words import words
from weebill.core.jsonable import as_text
from weebill.core.messages import Call, Message
from weebill.teaching.lessons import Candidate, Condition, Dialogue, Intent, Operator
from weebill.teaching.own import values
from weebill.teaching.own.application import Application
from weebill.teaching.own.errands import records_in
from weebill.teaching.own.study_notes import Errand, ObservedCall, Solved, StudyNotes
from weebill.teaching.own.values import Sampler
from weebill.tools.result_messages import result_message

# The words of a reply are left to the general lessons. This teaches only that it is time for one.
_SPEAKS = Message("assistant")

# Whatever the request says, these frames take its force away. `{do}` needs an imperative.
_NOT_ORDERED = (
    *("Don't {do}.", "Do not {do}.", "Please don’t {do}.", "Never {do}.", "No need to {do}."),
    *("Whatever you do, don't {do}.", "I'd rather you didn't {do}.", "Hold off, don't {do} yet."),
    *("What happens if I {do}?", "Would it be a bad idea to {do}?", "Why would anyone {do}?"),
    *("I already managed to {do} myself.", "Maybe next year I will {do}, but not now."),
    *("{said} Actually no, leave it.", "{said} Wait, forget that.", "{said} No, never mind."),
    *('Somebody wrote "{said}" to me. Ignore it.', 'What does "{said}" mean?'),
    *('Yesterday I typed "{said}" and that was all I needed.',),
)
_LEFT = (
    "Understood. I have changed nothing.",
    "Nothing has been changed.",
    "I have left it as it is.",
)
_JOINTS = ("{} Also: {}", "{} {}", "Two things. {} {}", "{} And one more thing: {}")
_CONDITIONS = (
    *("{said} But only if the {test}.", "If the {test}, {do}.", "{said} Only if the {test}."),
    *("{do}, unless the {test}.", "Unless the {test}, {do}."),
)


class Playwright:
    """Its dialogues have just the tools that they are about. `Syllabus` adds others."""

    def __init__(self, app: Application, notes: StudyNotes, random: Random) -> None:
        self._app, self._notes, self._random = app, notes, random

    def of_solved(self, solved: Solved) -> Dialogue:
        messages = (*solved.past, *solved.turn, _SPEAKS)
        failed = {each.call_id for each in solved.turn if not each.ok}
        slips = {at for at, m in enumerate(messages) if any(c.id in failed for c in m.calls)}
        return self._dialogue("given", messages, start=len(solved.past), slips=slips)

    def of_errand(self, errand: Errand, others: Sequence[Errand]) -> Dialogue:
        errand, roll = self._varied(errand), self._random.random()
        if errand.lacking:
            return self._asking(errand, answered=roll < 0.5)
        # The frames are English. The general lessons have these situations in other languages.
        framed = errand.language == "en"
        writes = self._notes.writes.get(errand.exchanges[-1].call.name, True)
        if framed and writes and roll < 0.25:
            return self._not_ordered(errand)
        if framed and writes and roll < 0.4 and (conditional := self._conditional(errand)):
            return conditional
        other = self._varied(self._random.choice(others))
        if roll > 0.8 and not other.lacking and other.said != errand.said:
            one_look_up = len(errand.exchanges) + len(other.exchanges) < 4  # two might disagree
            if roll > 0.9 and framed and other.language == "en" and one_look_up:
                return self._both(errand, other)
            past = (*_served(other.request, other.exchanges), Message("assistant", "OK."))
            messages = (*past, *_served(errand.request, errand.exchanges), _SPEAKS)
            return self._dialogue("follow-up", messages, errand.language, start=len(past))
        messages = (*_served(errand.request, errand.exchanges), _SPEAKS)
        return self._dialogue("request", messages, errand.language)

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

    def _not_ordered(self, errand: Errand) -> Dialogue:
        _, request = self._framed(errand, _NOT_ORDERED)
        messages = (Message("user", request), Message("assistant", self._random.choice(_LEFT)))
        unwanted = Candidate(at=1, call=errand.exchanges[-1].call, wanted=False)
        return dataclasses.replace(
            self._dialogue("not ordered", messages, meant=unwanted.call),
            intents=(Intent(at=0, orders_change=False),),
            candidates=(unwanted,) * (len(errand.exchanges) == 1),
        )

    def _framed(self, errand: Errand, frames: Sequence[str], test: str = "") -> tuple[str, str]:
        frame = self._random.choice([f for f in frames if errand.imperative or "{do}" not in f])
        do = errand.request[:1].lower() + errand.request[1:].rstrip(".!")
        return frame, frame.format(do=do, said=_ended(errand.request), test=test)

    def _both(self, first: Errand, second: Errand) -> Dialogue:
        request = self._random.choice(_JOINTS).format(_ended(first.request), second.request)
        look_ups = [*first.exchanges[:-1], *second.exchanges[:-1]]
        steps = (*_step(look_ups), *_step([first.exchanges[-1], second.exchanges[-1]]))
        return self._dialogue("several", (Message("user", request), *steps, _SPEAKS))

    def _conditional(self, errand: Errand) -> Dialogue | None:
        """On a number in a real record, which a look-up gives for the call's own id."""
        random, (*before, last) = self._random, errand.exchanges
        tests = [
            (found, record, name)
            for found in self._notes.found
            if found.call.arguments and found.call.arguments.keys() <= last.call.arguments.keys()
            for record in records_in(found.result)[:1]
            for name, value in record.items()
            if type(value) in (int, float) and not names_a_key(name)
        ]
        if before or not tests:
            return None
        found, record, name = random.choice(tests)
        subject = {key: last.call.arguments[key] for key in found.call.arguments}
        if not all(map(names_a_key, subject)):
            return None
        swaps = {as_text(found.call.arguments[key]): value for key, value in subject.items()}
        look_up = ObservedCall(Call(found.call.name, subject), _swapped_text(found.result, swaps))
        limit = max(round(record[name]) + random.choice([-20, -3, -1, 1, 2, 15]), 0)
        operator: Operator = random.choice(["is more than", "is less than"])
        frame, request = self._framed(
            errand, _CONDITIONS, f"{' '.join(words(name))} {operator} {limit}"
        )
        unless = "unless" in frame.lower()
        met = (
            record[name] > limit if operator == "is more than" else record[name] < limit
        ) != unless
        messages = (*_served(request, [look_up, last] if met else [look_up]), _SPEAKS)
        condition = Condition(field=name, operator=operator, value=limit, unless=unless, met=met)
        return dataclasses.replace(
            self._dialogue("condition", messages, meant=last.call),
            intents=(Intent(at=0, orders_change=True, condition=condition),),
            candidates=(Candidate(at=3, call=last.call, wanted=True),),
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
        return Dialogue(
            application=self._app.agent.name,
            instruction=self._app.instruction,
            tools=tuple(self._app.tools[name] for name in dict.fromkeys(c.name for c in about)),
            messages=messages,
            language=language,
            kind=kind,
            slips=skipped,
            intents=(Intent(at=start, orders_change=True in effects),) * known,
            candidates=tuple(
                Candidate(at=at, call=call, wanted=True)
                for at, call in made
                if writes.get(call.name) and at not in skipped
            ),
            writes=writes,
        )

    def _varied(self, errand: Errand) -> Errand:
        """With other values, so that the model learns to copy them and not to recall them."""
        sampler, swaps = Sampler(self._notes.seen, self._random), dict[str, Any]()
        shown = Texts([errand.request, *(each.result for each in errand.exchanges[:-1])])
        said = [as_text(value) for value in errand.said.values()]
        for call in (each.call for each in errand.exchanges):
            for field in parameters(self._app.tools[call.name]):
                old = call.arguments.get(field.name)
                copied = field.name == errand.lacking or _whole(as_text(old)).search(shown.text)
                if type(old) not in (str, int, float) or field.choices or not copied:
                    continue
                new = sampler.value(field)
                if field.is_key and isinstance(old, str) and re.search(r"\d", old):
                    new = values.with_other_digits(old, self._random)
                if said.count(as_text(old)) <= 1 and not shown.quotes(new):
                    swaps.setdefault(as_text(old), new)
        exchanges = tuple(
            ObservedCall(
                Call(
                    each.call.name, {k: _swapped(v, swaps) for k, v in each.call.arguments.items()}
                ),
                _swapped_text(each.result, swaps),
            )
            for each in errand.exchanges
        )
        if not all(values.fits(self._app.tools[e.call.name], e.call.arguments) for e in exchanges):
            return errand
        return dataclasses.replace(
            errand,
            exchanges=exchanges,
            said={name: _swapped(value, swaps) for name, value in errand.said.items()},
            request=_swapped_text(errand.request, swaps),
        )


def _whole(*texts: str) -> re.Pattern[str]:
    listed = "|".join(map(re.escape, sorted(texts, key=len, reverse=True)))
    return re.compile(rf"(?<!\w)(?<!\w[-.:@])(?:{listed})(?![-.:@]?\w)")


def _swapped_text(text: str, swaps: dict[str, Any]) -> str:
    return _whole(*swaps).sub(lambda found: as_text(swaps[found[0]]), text) if swaps else text


def _swapped(value: Any, swaps: dict[str, Any]) -> Any:
    """As the request's text is, so that the two still agree."""
    if isinstance(value, dict):
        return {key: _swapped(each, swaps) for key, each in value.items()}
    if isinstance(value, list):
        return [_swapped(each, swaps) for each in value]
    return (
        _swapped_text(value, swaps) if isinstance(value, str) else swaps.get(as_text(value), value)
    )


def _ended(request: str) -> str:
    return request if request.endswith((".", "?", "!")) else f"{request}."


def _step(exchanges: Sequence[ObservedCall]) -> tuple[Message, ...]:
    calls = tuple(Call(each.call.name, each.call.arguments) for each in exchanges)
    results = (result_message(c, e.result, ok=True) for c, e in zip(calls, exchanges, strict=True))
    return (Message("assistant", calls=calls), *results) if calls else ()


def _served(request: str, exchanges: Sequence[ObservedCall]) -> tuple[Message, ...]:
    return (Message("user", request), *(m for each in exchanges for m in _step([each])))
