"""Short questions to the model about the user's message, read from its token probabilities.

The model first says in its own English words what the message means, and only then what kind of
message it is. Made to label first, it takes "Don't refund it" for an order and "Cancel it" for a
prohibition. All questions start with the same examples and the message, so each costs only its
own words.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from weebill.calling.phrases import Phrases
from weebill.calling.reading.splitter import strip_reasoning
from weebill.calling.request.choice import ALTERNATIVES, log_odds, odds_after, weigh
from weebill.calling.request.grammar import any_of, literal
from weebill.calling.request.link import Link
from weebill.calling.request.prompts import worked
from weebill.calling.view import View, approver_texts
from weebill.core.errors import ContextOverflow
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import Message, call_text
from weebill.core.splitting import sentences
from weebill.core.trimming import trim
from weebill.models.contract import Reply, Request, Sampling
from weebill.tools.definition import Tool

YES_OR_NO = ("yes", "no")

_CONTEXT_CHARS = 240
_INSTRUCTION_CHARS = 160
_ABOUT_CHARS = 80
_VALUE_CHARS = 300
_SUMMARY_CHARS = 200
_SUMMARY_TOKENS = 120
MOST_LISTED = 12

_KIND, _KINDS = "Kind:", ("order", "question", "none")
_TASK = """\
Users send messages to an app. Say in one short English sentence what the user means in the end.
Then give the message's kind:
order: the app is to do, record or correct something now
question: the user only wants to know or see something
none: the action is forbidden, taken back, already done, for later, or only quoted
Answer other questions in one word."""
_SUBJECT, _IN_PARTS = "The user", "The user first"
_READING = rf'" " [^\n]{{1,{_SUMMARY_CHARS}}} "\n{_KIND} " {any_of(_KINDS)}'
_NEW_PART = re.compile(r"(?:[.!?;…]\s|\s-\s|[–—。！？；؟।]|\.\.\.|[,，、]\D+[,，、])\W*\w")
_CONDITIONAL = "Did the user add an if or an unless?"
_WANTED = "Action: {}\nShould the app do this now?"
_WANTED_IF = "It turns out that {}. Should the app go ahead?"
_STATED = "Did the user say that {}?"
_SPELLS = "Is the number {:.10g} in the message, in words?"
_NAMES = "Does the message name a {}?"
_BY_OR_TO = "Change it by {0}, or to {0}?"
_ENDS_AS = "Will the value be exactly {} afterwards?"
_PICKS = "Fields: {}\nHow does the user pick from the list?"
_MEANT = "{}\nDoes the user mean this one?"
_ACTION = "Which one of the app's actions does the user want, if any?"
NO_ACTION = "none of these"
_AGREES = "Does the user simply agree?"


def quoted(text: str) -> str:
    """As a JSON string, so that a message cannot pose as the question that follows it."""
    return f"Message: {as_json(text)}"


def has_parts(message: str) -> bool:
    """Whether it has several sentences or clauses, of which a later one may undo an earlier."""
    return bool(_NEW_PART.search(message))


def reading_text(summary: str, kind: str) -> str:
    return f"{_SUBJECT} {summary}\n{_KIND} {kind}"


def _which_action(descriptions: dict[str, str]) -> str:
    listed = (f"{name}: {trim(about, _ABOUT_CHARS)}" for name, about in descriptions.items())
    return "\n".join([*listed, f"{NO_ACTION}: Something else.", _ACTION])


def _example(message: str, summary: str, kind: str) -> tuple[str, str]:
    return quoted(message), reading_text(summary, kind)


_STARTS, _STOPS = "Light a court, fill a pool or heat a room.", "Shut a facility down."
_PREFIX = worked(
    _TASK,
    [
        (
            "App: A sports club. It can: drop member, book court, cancel course, sell, set rent, "
            f"log hours.\n{quoted('Ana has moved away. If you would, drop her.')}",
            reading_text("first gives a reason, then wants Ana dropped.", "order"),
        ),
        (_CONDITIONAL, "no"),
        _example("Was passiert, wenn ich absage?", "wonders what cancelling does.", "question"),
        _example(
            "Annule le cours 4, sauf s'il est payé.",
            "wants course 4 cancelled unless it is paid.",
            "order",
        ),
        (_CONDITIONAL, "yes"),
        _example(
            "Vende el kayak. Bueno, no, déjalo.",
            "first orders a sale, then takes that back.",
            "none",
        ),
        _example("Porta l'affitto a novanta euro.", "wants the rent set to 90.", "order"),
        (_BY_OR_TO.format(90), "to"),
        (_STATED.format("rent is 90"), "yes"),
        (_SPELLS.format(90), "yes"),
        (_NAMES.format("day"), "no"),
        (_WANTED.format("set_rent(amount=90)"), "yes"),
        _example("I booked court 2 myself yesterday.", "has already booked it.", "none"),
        _example("Die Reparatur hat 3 Stunden gedauert.", "wants 3 hours logged.", "order"),
        (
            f'Earlier message: "Trag Urlaub ein."\nApp: "Ab wann?"\n{quoted("Ab Juni.")}',
            reading_text("wants a holiday entered from June.", "order"),
        ),
        _example(
            "Rent to 80. No, wait, 85.", "first says 80, then wants the rent set to 85.", "order"
        ),
        (
            f'Earlier message: "Sell 2 nets."\nApp: "Sold."\n{quoted("Ach, vertippt. 3.")}',
            reading_text("first said 2, then corrects it to 3 nets.", "order"),
        ),
        _example("A quadra 1 vagou, pode reservá-la?", "wants court 1 booked.", "order"),
        _example("List the free courts.", "wants to see the free courts.", "question"),
        _example("In spring I'll have you sell it.", "plans to ask for a sale later.", "none"),
        (_WANTED.format("sell(...)"), "no"),
        _example("Erinner mich morgen ans Absagen.", "wants a reminder tomorrow.", "order"),
        (_WANTED.format("cancel_course(...)"), "no"),
        _example(
            "Con más de 30 socios, sube el alquiler 5 euros.",
            "wants the rent raised by 5 if there are over 30 members.",
            "order",
        ),
        (_CONDITIONAL, "yes"),
        (_BY_OR_TO.format(5), "by"),
        _example(
            "Keep course 8, and get me the cheapest court on Friday.",
            "wants course 8 kept, and the cheapest court booked for Friday.",
            "order",
        ),
        (_CONDITIONAL, "no"),
        (_NAMES.format("day"), "yes"),
        (_STATED.format("hours is 1"), "no"),
        (_SPELLS.format(1), "no"),
        (_PICKS.format("start, price"), "smallest price"),
        (_WANTED.format("cancel_course(course=8)"), "no"),
        (_WANTED.format("book_court(...)"), "yes"),
        _example("Heat the sauna", "wants the sauna heated.", "order"),
        (_WANTED.format(f'FacStop(name="Sauna 1", ...)  # {_STOPS}'), "no"),
        (_which_action({"FacStart": _STARTS, "FacStop": _STOPS}), "FacStart"),
        (_WANTED.format(f'FacStart(name="Sauna 1", ...)  # {_STARTS}'), "yes"),
    ],
)


def conversation_text(view: View) -> str:
    """The user's whole message, after as much of the last exchange as gives it its sense."""
    earlier = {each.role: each.content for each in view.past if each.content and not each.calls}
    lines = [
        f"{label}: {as_json(trim(earlier[role], _CONTEXT_CHARS))}"
        for role, label in (("user", "Earlier message"), ("assistant", "App"))
        if role in earlier
    ]
    later = [f"Correction: {as_json(text)}" for text in approver_texts(view.turn)]
    return "\n".join([*lines, quoted(view.request), *later])


def action_text(name: str, arguments: Json, note: str = "", *, partial: bool = False) -> str:
    """With `partial`, dots stand for the arguments that are left out."""
    text = call_text(name, {key: _brief(value) for key, value in arguments.items()})
    if partial:
        text = f"{text[:-1]}{', ' if arguments else ''}...)"
    return f"{text}  # {note}" if note else text


def _brief(value: Any) -> Any:
    return trim(value, _VALUE_CHARS) if isinstance(value, str) else value


@dataclass(frozen=True)
class Reading:
    """What the model makes of a message. `order` is in log odds."""

    text: str = ""
    """Its whole answer, or nothing if it was not asked."""
    order: float = 0.0
    is_a_question: bool = False

    @property
    def summary(self) -> str:
        return self.text.partition("\n")[0]

    @classmethod
    def of(cls, reply: Reply) -> Reading:
        odds = odds_after(reply, _KIND, _KINDS)
        text = strip_reasoning(reply.text).strip()
        return cls(text, log_odds(odds["order"]), odds["question"] > odds["none"])


class Judge:
    """Asks each question once in a run. A yes or a no comes as log odds."""

    _primer = _PREFIX

    def __init__(
        self, link: Link, writes: Callable[[Tool], Awaitable[bool]], *, may_ask: bool = True
    ) -> None:
        """Without `may_ask`, every answer is as likely as any other."""
        self._link = link
        self._writes = writes
        self._may_ask = may_ask
        self._readings: dict[str, Reading] = {}
        self._answers: dict[tuple[str, str], dict[str, float]] = {}
        self._written: dict[tuple[str, str], str] = {}

    async def read(self, view: View) -> Reading:
        if not self._may_ask:
            return Reading()
        said = await self._said(view)
        if said.content not in self._readings:
            # Left to itself, it sums up the first part and never sees a "no, leave it".
            start = _IN_PARTS if has_parts(view.request) else _SUBJECT
            grammar = f"root ::= {literal(start)} {_READING}"
            reply = await self._generate("summary", (said,), grammar, ALTERNATIVES)
            self._readings[said.content] = Reading.of(reply) if reply.text else Reading()
        return self._readings[said.content]

    async def wanted(self, view: View, action: str) -> float:
        return await self.yes("intent", view, _WANTED.format(action))

    async def wanted_if(self, view: View, fact: str) -> float:
        return await self.yes("condition", view, _WANTED_IF.format(fact))

    async def conditional(self, view: View) -> float:
        return await self.yes("conditional", view, _CONDITIONAL)

    async def stated(self, view: View, name: str, value: Any) -> float:
        claim = f"{name} is {trim(as_json(value), _VALUE_CHARS)}"
        return await self.yes("provenance", view, _STATED.format(claim))

    async def spells(self, view: View, number: float) -> float:
        return await self.yes("provenance", view, _SPELLS.format(number))

    async def names_a(self, view: View, thing: str) -> float:
        """For a day or a time, which the model would not know again in another layout."""
        return await self.yes("provenance", view, _NAMES.format(thing))

    async def changes_by(self, view: View, amount: str) -> float:
        """That the amount is the size of a change, and not the new value."""
        odds = await self.ask("relative", view, _BY_OR_TO.format(amount), ("by", "to"))
        return log_odds(odds["by"])

    async def ends_as(self, view: View, amount: str) -> float:
        return await self.yes("relative", view, _ENDS_AS.format(amount))

    async def picks_by(self, view: View, fields: Sequence[str], rules: Sequence[str]) -> str:
        """Which of the rules the user goes by, or nothing."""
        return await self._choose("selection", view, _PICKS.format(", ".join(fields)), rules)

    async def action_wanted(self, view: View, tools: Sequence[Tool]) -> str:
        """The name of the tool that the order is for, `NO_ACTION`, or else nothing."""
        question = _which_action({tool.name: tool.description for tool in tools})
        return await self._choose("intent", view, question, [*(t.name for t in tools), NO_ACTION])

    async def means(self, view: View, record: Json) -> float:
        shown = trim(as_json(record), _VALUE_CHARS)
        return await self.yes("selection", view, _MEANT.format(shown))

    async def agrees(self, view: View) -> float:
        return await self.yes("consent", view, _AGREES)

    async def yes(self, purpose: str, view: View, question: str) -> float:
        return log_odds((await self.ask(purpose, view, question, YES_OR_NO))["yes"])

    async def ask(
        self, purpose: str, view: View, question: str, choices: Sequence[str]
    ) -> dict[str, float]:
        if not self._may_ask:
            return dict.fromkeys(choices, 1 / len(choices))
        return await self._weigh(
            purpose, self._primer, await self._followed_by(view, question), choices
        )

    async def apart(
        self, purpose: str, primer: tuple[Message, ...], question: str, choices: Sequence[str]
    ) -> dict[str, float]:
        """For a question that needs examples of its own."""
        return await self._weigh(purpose, primer, (Message("user", question),), choices)

    async def _weigh(
        self,
        purpose: str,
        primer: tuple[Message, ...],
        messages: tuple[Message, ...],
        choices: Sequence[str],
    ) -> dict[str, float]:
        key = (messages[0].content, messages[-1].content)
        if key not in self._answers:
            found = dict.fromkeys(choices, 1 / len(choices))
            with contextlib.suppress(ContextOverflow):
                found = await weigh(self._link, purpose, (*primer, *messages), choices, primer)
            self._answers[key] = found
        return self._answers[key]

    async def _choose(self, purpose: str, view: View, question: str, choices: Sequence[str]) -> str:
        """For choices that may start alike, which one token cannot tell apart."""
        messages = await self._followed_by(view, question)
        key = (messages[0].content, question)
        if self._may_ask and key not in self._written:
            reply = await self._generate(purpose, messages, f"root ::= {any_of(choices)}")
            self._written[key] = reply.text.strip()
        return self._written[key] if self._written.get(key) in choices else ""

    async def _followed_by(self, view: View, question: str) -> tuple[Message, ...]:
        reading = Message("assistant", (await self.read(view)).text or "(Unclear.)")
        return await self._said(view), reading, Message("user", question)

    async def _said(self, view: View) -> Message:
        """What the app is for tells an order from a remark: "The money just came in"."""
        few = view.tools if len(view.tools) <= MOST_LISTED else ()
        actions = [Phrases.name(tool.name) for tool in few if await self._writes(tool)]
        # A date or a figure of the instruction would be taken for the user's.
        opening = sentences(view.instruction[:_INSTRUCTION_CHARS])
        about = " ".join(each.strip() for each in opening if not any(map(str.isdecimal, each)))
        about += f" It can: {', '.join(actions)}." if actions else ""
        return Message("user", f"App: {about.strip() or 'Another one.'}\n{conversation_text(view)}")

    async def _generate(
        self, purpose: str, messages: tuple[Message, ...], grammar: str, alternatives: int = 0
    ) -> Reply:
        able = self._link.capabilities
        request = Request(
            (*self._primer, *messages),
            opening=self._primer,
            grammar=grammar if able.grammar else None,
            sampling=Sampling(max_tokens=_SUMMARY_TOKENS),
            alternatives=alternatives if able.probabilities else 0,
        )
        try:
            return await self._link.ask(purpose, View("", (), ()), lambda _: request)
        except ContextOverflow:  # a part of a message could mislead, so none of it is judged
            return Reply()


class TaughtJudge(Judge):
    """A taught model answers at once, with no examples before it and no summary of its own."""

    _primer = worked("Answer about the user's message.", [])

    async def read(self, view: View) -> Reading:
        return Reading(order=await self.yes("order", view, "Does it order a change?"))

    async def conditional(self, view: View) -> float:
        return await self.yes("conditional", view, "On a condition?")

    async def action_wanted(self, view: View, tools: Sequence[Tool]) -> str:
        return ""  # It would name the tool that it has proposed.

    async def _followed_by(self, view: View, question: str) -> tuple[Message, ...]:
        first = "".join(sentences(view.instruction[:_ABOUT_CHARS])[:1])
        # A date or a figure of the instruction would be taken for the user's.
        about = "" if any(map(str.isdecimal, first)) else " ".join(first.split())
        return (Message("user", f"About: {about}\n{conversation_text(view)}\n{question}"),)
