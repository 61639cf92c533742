"""Short questions to the model about the user's message, read from its token probabilities."""

from __future__ import annotations

import contextlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from weebill.calling.checks import questions
from weebill.calling.phrases import Phrases
from weebill.calling.reading.splitter import strip_reasoning
from weebill.calling.request.choice import ALTERNATIVES, log_odds, odds_after, weigh
from weebill.calling.request.grammar import any_of, literal
from weebill.calling.request.link import Link
from weebill.calling.request.prompts import worked
from weebill.calling.view import View
from weebill.core.errors import ContextOverflow
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import Message
from weebill.core.splitting import sentences
from weebill.core.trimming import trim
from weebill.models.contract import Reply, Request, Sampling
from weebill.tools.definition import Tool

_SUMMARY_TOKENS = 120
_INSTRUCTION_CHARS = 160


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
        odds = odds_after(reply, questions.KIND, questions.KINDS)
        text = strip_reasoning(reply.text).strip()
        return cls(text, log_odds(odds["order"]), odds["question"] > odds["none"])


class Judge:
    """Asks each question once in a run. A yes or a no comes as log odds."""

    _primer = questions.PREFIX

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
            start = questions.IN_PARTS if questions.has_parts(view.request) else questions.SUBJECT
            grammar = f"root ::= {literal(start)} {questions.READING}"
            reply = await self._generate("summary", (said,), grammar, ALTERNATIVES)
            self._readings[said.content] = Reading.of(reply) if reply.text else Reading()
        return self._readings[said.content]

    async def wanted(self, view: View, action: str) -> float:
        return await self.yes("intent", view, questions.WANTED.format(action))

    async def wanted_if(self, view: View, fact: str) -> float:
        return await self.yes("condition", view, questions.WANTED_IF.format(fact))

    async def conditional(self, view: View) -> float:
        return await self.yes("conditional", view, questions.CONDITIONAL)

    async def stated(self, view: View, name: str, value: Any) -> float:
        claim = f"{name} is {trim(as_json(value), questions.VALUE_CHARS)}"
        return await self.yes("provenance", view, questions.STATED.format(claim))

    async def spells(self, view: View, number: float) -> float:
        return await self.yes("provenance", view, questions.SPELLS.format(number))

    async def names_a(self, view: View, thing: str) -> float:
        """For a day or a time, which the model would not know again in another layout."""
        return await self.yes("provenance", view, questions.NAMES.format(thing))

    async def changes_by(self, view: View, amount: str) -> float:
        """That the amount is the size of a change, and not the new value."""
        odds = await self.ask("relative", view, questions.BY_OR_TO.format(amount), ("by", "to"))
        return log_odds(odds["by"])

    async def ends_as(self, view: View, amount: str) -> float:
        return await self.yes("relative", view, questions.ENDS_AS.format(amount))

    async def picks_by(self, view: View, sample: Json, rules: Sequence[str], about: str) -> str:
        """Which of the rules the user goes by, or nothing."""
        return await self._choose(
            "selection", view, questions.how_picked_text(sample, rules, about), rules
        )

    async def asks_for(self, view: View, records: str) -> float:
        return await self.yes("selection", view, questions.ASKS_FOR.format(records))

    async def action_wanted(self, view: View, tools: Sequence[Tool]) -> str:
        """The name of the tool that the order is for, `questions.NO_ACTION`, or else nothing."""
        question = questions.which_action_text(
            {tool.name: questions.about_text(tool) for tool in tools}
        )
        return await self._choose(
            "intent", view, question, [*(t.name for t in tools), questions.NO_ACTION]
        )

    async def helps(self, view: View, tools: Sequence[Tool]) -> float:
        """That one of these look-ups would help to answer."""
        return await self.yes(
            "relevance",
            view,
            questions.helps_text({t.name: questions.about_text(t) for t in tools}),
        )

    async def which(self, view: View, name: str, choices: Sequence[str]) -> str:
        """The choice that the user gave for a parameter, or else something else."""
        return await self._choose(
            "provenance", view, questions.which_text(name, choices), [*choices, questions.UNSAID]
        )

    async def written(
        self, purpose: str, primer: tuple[Message, ...], question: str, grammar: str
    ) -> str:
        """For an answer of a few words, to a question that needs examples of its own."""
        key = (primer[0].content, question)
        if key not in self._written:
            asked = (Message("user", question),)
            reply = await self._generate(purpose, asked, grammar, primer=primer)
            self._written[key] = reply.text.strip()
        return self._written[key]

    async def means(self, view: View, record: Json) -> float:
        shown = trim(as_json(record), questions.VALUE_CHARS)
        return await self.yes("selection", view, questions.MEANT.format(shown))

    async def agrees(self, view: View) -> float:
        return await self.yes("consent", view, questions.AGREES)

    async def yes(self, purpose: str, view: View, question: str) -> float:
        return log_odds((await self.ask(purpose, view, question, questions.YES_OR_NO))["yes"])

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
        few = view.tools if len(view.tools) <= questions.MOST_LISTED else ()
        actions = [Phrases.name(tool.name) for tool in few if await self._writes(tool)]
        # A date or a figure of the instruction would be taken for the user's.
        opening = sentences(view.instruction[:_INSTRUCTION_CHARS])
        about = " ".join(each.strip() for each in opening if not any(map(str.isdecimal, each)))
        about += f" It can: {', '.join(actions)}." if actions else ""
        return Message(
            "user", f"App: {about.strip() or 'Another one.'}\n{questions.conversation_text(view)}"
        )

    async def _generate(
        self,
        purpose: str,
        messages: tuple[Message, ...],
        grammar: str,
        alternatives: int = 0,
        primer: tuple[Message, ...] = (),
    ) -> Reply:
        able, primer = self._link.capabilities, primer or self._primer
        request = Request(
            (*primer, *messages),
            opening=primer,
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

    async def picks_by(self, view: View, sample: Json, rules: Sequence[str], about: str) -> str:
        fields = [field for field in sample if any(rule.endswith(f" {field}") for rule in rules)]
        question = f"Fields: {', '.join(fields)}\nHow does the user pick from the list?"
        return await self._choose("selection", view, question, rules)

    async def action_wanted(self, view: View, tools: Sequence[Tool]) -> str:
        return ""  # It would name the tool that it has proposed.

    async def _followed_by(self, view: View, question: str) -> tuple[Message, ...]:
        first = "".join(sentences(view.instruction[: questions.ABOUT_CHARS])[:1])
        # A date or a figure of the instruction would be taken for the user's.
        about = "" if any(map(str.isdecimal, first)) else " ".join(first.split())
        return (
            Message("user", f"About: {about}\n{questions.conversation_text(view)}\n{question}"),
        )
