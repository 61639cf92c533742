"""Short questions to the model about the user's message, read from its token probabilities.

The model first says in a few words what the message means. Asked outright, it says yes to
"Don't refund it" nearly as readily as to "Refund it"; after its own summary, it does not.
All questions start with the same examples and the message, so each costs only its own words.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from weebill.calling.reading.splitter import strip_reasoning
from weebill.calling.request.choice import ALTERNATIVES, opening_odds, weigh
from weebill.calling.request.descriptions import call_text
from weebill.calling.request.grammar import literal
from weebill.calling.request.link import Link
from weebill.calling.request.window import trim
from weebill.calling.view import View, approver_texts
from weebill.core.errors import ContextOverflow
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import Message
from weebill.models.contract import Request, Sampling

YES_OR_NO = ("yes", "no")

_CONTEXT_CHARS = 240
_VALUE_CHARS = 300
_SUMMARY_TOKENS = 32
_SURE = 1e-4

_WANTS = "Wants"
_OPENINGS = (_WANTS, "Does not want", "Only")
_TASK = (
    "A user has sent a message to an app. Say in a few English words what the user means in the "
    "end. Start with Wants for an order or an answer, Does not want, Only asks, or "
    "Only says for what is past, later or quoted. Answer a question with yes or no."
)
_SUMMARY_GRAMMAR = rf"root ::= ({' | '.join(map(literal, _OPENINGS))}) [^\n]*"
_ORDERS = "Is the user asking the app to do something?"
_WANTED = "Action: {}\nShould the app do this now?"
_CONDITIONAL = "Did the user add an if or an unless?"
_STATED = "Did the user say that {}?"
_NAMES = "Did the user name a {}?"
_AGREES = "Does the user simply agree?"


def worked(task: str, examples: Sequence[tuple[str, str]]) -> tuple[Message, ...]:
    """A task, and its questions and answers as the turns of a conversation."""
    turns = ((Message("user", asked), Message("assistant", said)) for asked, said in examples)
    return (Message("system", task), *(message for pair in turns for message in pair))


def log_odds(probability: float) -> float:
    bounded = min(max(probability, _SURE), 1 - _SURE)
    return math.log(bounded / (1 - bounded))


def quoted(text: str) -> str:
    """As a JSON string, so that a message cannot pose as the question that follows it."""
    return f"Message: {as_json(text)}"


_PREFIX = worked(
    _TASK,
    [
        (quoted("Could you drop Ana from the rota?"), "Wants Ana dropped."),
        (_CONDITIONAL, "no"),
        (_WANTED.format('drop(name="Ana")'), "yes"),
        (quoted("Was passiert, wenn ich Kurs 4 storniere?"), "Only asks what cancelling does."),
        (_WANTED.format("cancel(course=4)"), "no"),
        (f"{quoted('Which courts are free?')}\n{_ORDERS}", "no"),
        (quoted("Verkauf das Kajak lieber nicht."), "Does not want the kayak sold."),
        (quoted("Annule le cours 4, sauf s'il est payé."), "Wants it cancelled if it is unpaid."),
        (_CONDITIONAL, "yes"),
        (quoted("I closed gate 2 myself yesterday."), "Only says that it is already closed."),
        (_WANTED.format("close(gate=2)"), "no"),
        (quoted("Sube el alquiler cinco euros."), "Wants the rent raised by 5."),
        (_CONDITIONAL, "no"),
        (_STATED.format("euros is 5"), "yes"),
        (_WANTED.format("set_rent(amount=5)"), "no"),
        (
            quoted("Renueva el permiso 8. Espera, no, déjalo."),
            "Does not want it renewed after all.",
        ),
        (quoted("Ich brauche Freitag einen Platz."), "Wants a court booked on Friday."),
        (_NAMES.format("day"), "yes"),
        (_STATED.format('court is "north"'), "no"),
        (_WANTED.format('book(day="Friday")'), "yes"),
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


def action_text(name: str, arguments: Json, notes: Sequence[str]) -> str:
    brief = {key: _brief(value) for key, value in arguments.items()}
    return "  # ".join([call_text(name, brief), *filter(None, notes)])


def _brief(value: Any) -> Any:
    return trim(value, _VALUE_CHARS) if isinstance(value, str) else value


class _Summary(NamedTuple):
    text: str
    wants: float


_UNCLEAR = _Summary("(Unclear.)", 0.0)


class Judge:
    """Asks each question once in a run. A yes or a no comes as log odds."""

    def __init__(self, link: Link, *, may_ask: bool = True) -> None:
        """Without `may_ask`, every answer is as likely as any other."""
        self._link = link
        self._may_ask = may_ask
        self._summaries: dict[str, _Summary] = {}
        self._answers: dict[tuple[str, str], dict[str, float]] = {}

    async def orders(self, view: View) -> float:
        """A first impression, which needs no summary."""
        asked = Message("user", f"{conversation_text(view)}\n{_ORDERS}")
        return log_odds((await self._weigh("order", (asked,), YES_OR_NO))["yes"])

    async def wants_a_change(self, view: View) -> float:
        """Read from how the summary begins."""
        return (await self._summary(Message("user", conversation_text(view)))).wants

    async def wanted(self, view: View, action: str) -> float:
        return await self.yes("intent", view, _WANTED.format(action))

    async def conditional(self, view: View) -> float:
        return await self.yes("conditional", view, _CONDITIONAL)

    async def stated(self, view: View, name: str, value: Any) -> float:
        claim = f"{name} is {trim(as_json(value), _VALUE_CHARS)}"
        return await self.yes("provenance", view, _STATED.format(claim))

    async def names_a(self, view: View, thing: str) -> float:
        """For a day or a time, which the model would not know again in another layout."""
        return await self.yes("provenance", view, _NAMES.format(thing))

    async def agrees(self, view: View) -> float:
        return await self.yes("consent", view, _AGREES)

    async def yes(self, purpose: str, view: View, question: str) -> float:
        return log_odds((await self.ask(purpose, view, question, YES_OR_NO))["yes"])

    async def ask(
        self, purpose: str, view: View, question: str, choices: Sequence[str]
    ) -> dict[str, float]:
        said = Message("user", conversation_text(view))
        summary = Message("assistant", (await self._summary(said)).text)
        return await self._weigh(purpose, (said, summary, Message("user", question)), choices)

    async def _summary(self, said: Message) -> _Summary:
        if said.content not in self._summaries:
            self._summaries[said.content] = await self._summarised(said)
        return self._summaries[said.content]

    async def _summarised(self, said: Message) -> _Summary:
        if not self._may_ask:
            return _UNCLEAR
        able = self._link.capabilities
        request = Request(
            (*_PREFIX, said),
            opening=_PREFIX,
            grammar=_SUMMARY_GRAMMAR if able.grammar else None,
            sampling=Sampling(max_tokens=_SUMMARY_TOKENS),
            alternatives=ALTERNATIVES if able.probabilities else 0,
        )
        try:
            reply = await self._link.ask("summary", View("", (), ()), lambda _: request)
        except ContextOverflow:
            return _UNCLEAR
        openings = opening_odds(reply, _OPENINGS)
        text = strip_reasoning(reply.text).partition("\n")[0] or _UNCLEAR.text
        return _Summary(text, log_odds(openings[_WANTS]))

    async def _weigh(
        self, purpose: str, messages: tuple[Message, ...], choices: Sequence[str]
    ) -> dict[str, float]:
        key = (messages[0].content, messages[-1].content)
        if key not in self._answers:
            found = dict.fromkeys(choices, 1 / len(choices))
            # A part of a message that is too long could mislead, so none of it is judged.
            with contextlib.suppress(ContextOverflow):
                if self._may_ask:
                    found = await weigh(
                        self._link, purpose, (*_PREFIX, *messages), choices, _PREFIX
                    )
            self._answers[key] = found
        return self._answers[key]
