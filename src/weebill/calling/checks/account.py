"""What the user is told of what ran. The runtime knows that, so it never parses a reply for it."""

from __future__ import annotations

import difflib
import functools
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from weebill.calling import sums
from weebill.calling.checks import coverage, numbers
from weebill.calling.checks.case import StepCase
from weebill.calling.checks.sources import Texts, leaves
from weebill.calling.parameters import names_a_key
from weebill.calling.view import Say, data_of
from weebill.calling.words import fold
from weebill.core.jsonable import as_json, as_text
from weebill.core.messages import Call, Message
from weebill.core.splitting import SENTENCE_END
from weebill.core.trimming import trim

Exchange = tuple[Call, Message]

_SENTENCE_END = re.compile(rf"{SENTENCE_END.pattern}|\n")
_ERROR_CLASS = re.compile(r"^(\w*(Error|Exception): )+")
_RESULT_CHARS = 500
_NUMBERING = re.compile(r"^\s*\d{1,2}[.)](?!\d)")
_MOST_OPERANDS = 12
_NEARLY = 0.6


class Paragraphs:
    """Says one step's words. What an attempt said before it was turned down stays part of them."""

    def __init__(self, say: Say) -> None:
        self._say = say
        self._kept: list[str] = []
        self._gap = ""

    def __call__(self, text: str) -> None:
        if text:
            gap, self._gap = self._gap, ""
            self._say(gap + text)

    def keep(self, said: str) -> None:
        if said:
            self._kept.append(said)
            self._gap = "\n\n"

    def ending_in(self, said: str) -> str:
        return "\n\n".join(filter(None, [*self._kept, said]))


class ReplyGate:
    """Passes a reply on. After a call, it stops at a sentence with an unsourced figure."""

    def __init__(self, case: StepCase, say: Say) -> None:
        self.text = ""
        self.closed = False
        self._case, self._say = case, say
        self._held = ""
        self._checks = case.profile.check_replies and bool(case.made) and not case.view.output

    def feed(self, text: str) -> None:
        if not self._checks:
            self._release(text)
            return
        self._held += text
        while not self.closed and (end := _SENTENCE_END.search(self._held, 1)):
            sentence, self._held = self._held[: end.end()], self._held[end.end() :]
            self._admit(sentence)

    def retract(self) -> None:
        self._case.link.run.retract(self.text)
        self.text = self._held = ""

    def end(self) -> None:
        held, self._held = self._held, ""
        if held.strip() and not self.closed:
            self._admit(held)

    def add(self, lines: Sequence[str]) -> None:
        """The runtime's own sentences, after the model's."""
        if text := "\n".join(filter(None, lines)):
            self._release(f"\n\n{text}" if self.text else text)

    def _release(self, text: str) -> None:
        self.text += text
        self._say(text)

    def _admit(self, sentence: str) -> None:
        if all(map(self._is_founded, numbers.FIGURE.findall(_NUMBERING.sub("", sentence)))):
            self._release(sentence)
            return
        self.closed = True
        fault = {"reason": "it states a figure that has no source", "text": sentence.strip()}
        self._case.link.run.notice("reply_corrected", fault)

    def _is_founded(self, figure: str) -> bool:
        runs = numbers.digit_runs(figure)
        if not figure.isdecimal() and runs <= self._digit_runs:
            return True  # a date, in another layout
        return any(
            (number.is_integer() and (number <= self._countable or number + 12 in self._digit_runs))
            or numbers.among(number, (round(n, numbers.places(number)) for n in self._derivable))
            for number in numbers.readings(figure)
        )

    @functools.cached_property
    def _countable(self) -> int:
        """A model may count what was found, or what was done."""
        return max(len(self._case.made), *map(len, self._case.sources.lists), 1)

    @functools.cached_property
    def _known(self) -> str:
        given = as_json([call.arguments for call, _ in self._case.made])
        return f"{self._case.sources.all.text}\n{given}"

    @functools.cached_property
    def _digit_runs(self) -> set[float]:
        return numbers.digit_runs(self._known)

    @functools.cached_property
    def _derivable(self) -> list[float]:
        """What is known, the same in other units, one step of arithmetic, and columns' totals."""
        known = numbers.numbers(self._known)
        recent = known[-_MOST_OPERANDS:]
        totals: dict[str, float] = defaultdict(float)
        for record in self._case.sources.records:
            for key, value in record.items():
                totals[key] += value if numbers.is_plain(value) else 0
        worked = (each.to_the_cent for each in sums.between(recent, recent))
        counts = (len(each) for _, r in self._case.made if isinstance(each := data_of(r), list))
        converted = numbers.converted(recent)
        return [*known, *self._digit_runs, *converted, *worked, *totals.values(), *counts]


async def failed_writes(case: StepCase) -> list[Exchange]:
    return [each for each in failures(case) if await case.writes(each[0])]


def failures(case: StepCase, made: Sequence[Exchange] | None = None) -> list[Exchange]:
    """The calls that failed, but for those that a later try has mended."""
    made = case.made if made is None else made
    return [
        (call, result)
        for at, (call, result) in enumerate(made)
        if not (result.ok or result.outcome == "not_run")
        and not any(r.ok and _retries(case, call, c) for c, r in made[at + 1 :])
    ]


def failures_inside(case: StepCase) -> list[Exchange]:
    """Of writes in calls that themselves succeeded, as a sub-agent's does whatever it met."""
    inside = [
        (
            Call(write.name, write.arguments, ""),
            Message(
                "tool",
                write.result,
                ok=bool(write.ok),
                outcome="unknown" if write.ok is None else None,
            ),
        )
        for _, result in case.made
        if result.ok
        for write in result.writes
    ]
    return failures(case, inside)


def _retries(case: StepCase, failed: Call, later: Call) -> bool:
    """Whether the later call means the same, and does not just go on to the next record."""

    def same(old: Any, new: Any) -> bool:
        one, other = fold(as_text(old)), fold(as_text(new))
        if old is None or new is None or one == other:
            return True
        sources = case.sources
        listed = (row for rows in sources.lists for row in rows if row.get("id") == new)
        record = Texts(map(as_json, [*listed, *(record for _, record in sources.places(new))]))
        if record.quotes(old) or (one.isalpha() and one in fold(record.text)):
            return True  # a name, and then its id
        if any(
            Texts([as_json(made.arguments)]).quotes(old) and Texts([result.content]).quotes(new)
            for made, result in case.made
            if result.ok and made.name != failed.name and not sources.user.quotes(new)
        ):
            return True  # a name, and what its look-up gave
        if isinstance(old, str) and not sources.all.quotes(old) and sources.found.quotes(new):
            return not sources.user.quotes(new)  # a guess, and then what was looked up
        if any(each.quotes(old) and each.quotes(new) for each in (sources.user, sources.found)):
            return False  # two things, however alike their names
        alike = difflib.SequenceMatcher(None, one[:200], other[:200]).ratio() > _NEARLY
        return alike and re.sub(r"\D", "", one) == re.sub(r"\D", "", other)

    return failed.name == later.name and all(
        same(value, later.arguments.get(name)) for name, value in failed.arguments.items()
    )


def reason_of(result: Message) -> str:
    reason = trim(_ERROR_CLASS.sub("", result.content, 1), _RESULT_CHARS)
    return " ".join(reason.split()).rstrip(".")


async def untold_failures(case: StepCase, reply: str) -> list[str]:
    """A line for each failed write whose reason the reply does not give."""
    return [
        failure_line(case, call, result)
        for call, result in [*failures_inside(case), *await failed_writes(case)]
        if not (reason := reason_of(result)) or reason not in reply
    ]


def failure_line(case: StepCase, call: Call, result: Message) -> str:
    key = "unknown" if result.outcome == "unknown" else "failed"
    return case.phrases(key, action=action(case, call), reason=reason_of(result) or "?")


async def what_ran(case: StepCase) -> list[str]:
    """A line for each write and each failure. Look-ups are told only if nothing was written."""
    failed, written = failures(case), await case.made_writes()
    lines = []
    for call, result in case.made:
        if (call, result) in failed:
            lines.append(failure_line(case, call, result))
        elif result.ok and (call, result) in written:
            found = _result_text(case, result)
            lines.append(case.phrases("ran", action=action(case, call), result=found))
        elif result.ok and not written and not coverage.was_queried(case, result):
            found = _result_text(case, result)
            lines.append(case.phrases("found", action=action(case, call), result=found))
    return [*lines, *(failure_line(case, *each) for each in failures_inside(case))]


async def what_was_written(case: StepCase) -> list[str]:
    return await what_ran(case) if await case.made_writes() else []


def _result_text(case: StepCase, result: Message) -> str:
    return trim(case.phrases.values(data_of(result)), _RESULT_CHARS).rstrip(".")


def action(case: StepCase, call: Call) -> str:
    """The call in words. An id comes with the name of its record, which is what a person knows."""

    def named(name: str, value: Any) -> Any:
        records = [record for key, record in case.sources.places(value) if names_a_key(key)]
        texts = (each for each in leaves(records[:1]) if isinstance(each, str) and each != value)
        label = names_a_key(name) and next(texts, None)
        return f"{value} = {label}" if label else value

    return case.phrases.action(call.name, {k: named(k, v) for k, v in call.arguments.items()})


def _declined(case: StepCase) -> list[Call]:
    """What an approver stopped, but for a call that then ran as the approver wanted it."""
    stopped: list[Call] = []
    corrected: list[Call] = []
    for call, result in case.made:
        if call.name in case.tools and case.tools[call.name].reads:
            continue
        if result.outcome == "not_run":
            stopped.append(call)
            corrected += [call] if result.user_said else []
        elif result.ok and not any(_retries(case, each, call) for each in stopped):
            for old in [each for each in corrected if each.name == call.name][:1]:
                stopped.remove(old)
                corrected.remove(old)
    return stopped


def withheld_lines(
    case: StepCase, refused: Sequence[Call], asked: Sequence[Call] = ()
) -> list[str]:
    """A line for each call that was refused or declined, unless it ran or is asked about now."""
    if not case.view.tools:  # a side question, which the user never reads
        return []
    settled = [*asked, *(call for call, result in case.made if result.outcome != "not_run")]
    calls = [
        call
        for call in (*refused, *(_declined(case) if case.profile.check_claims else ()))
        if not any(_retries(case, call, other) for other in settled)
    ]
    return list(dict.fromkeys(case.phrases("withheld", action=action(case, c)) for c in calls))
