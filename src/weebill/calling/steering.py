"""What a model may do in its next attempt, and the note that goes with it.

Given the choice, a small model asks or talks where it should call. So the runtime makes that
choice wherever it can, and the checks catch a call that should not have been made.
"""

from __future__ import annotations

from dataclasses import dataclass

from weebill.calling.checks import completion, intent
from weebill.calling.checks.case import Objection, StepCase
from weebill.calling.checks.numbers import DATE_OR_TIME
from weebill.calling.checks.review import names_an_amount
from weebill.calling.parameters import kind_of, parameters
from weebill.calling.proposers.base import Moves
from weebill.calling.view import Dictated
from weebill.calling.words import terms
from weebill.core.jsonable import as_json
from weebill.core.messages import Call
from weebill.tools.definition import Tool

_ANSWER = "Answer this. If a function has the facts, call it first."
_DONE = "Reply now, unless a part of the order is still open."
_FAILED = "That did not work. Tell the user why."
_LEAVE = "This is not an order to change anything. Reply briefly."
_NO_FACTS = "No function has the answer. Do not make one up."
_NO_TOOL = "No function can do this. Tell the user that you cannot."
_UNFOUNDED = "The results do not have the answer yet. Look it up."
_MOST_LOOKS = 3

Tools = tuple[Tool, ...]


def calling(tools: Tools, note: str = "") -> Moves:
    return Moves(tools, may_reply=False, may_ask=False, note=note)


def replying(note: str = "", tools: Tools = ()) -> Moves:
    """A question is allowed only where a check has found a value missing."""
    return Moves(tools, may_ask=False, note=note)


CANNOT, HAS_FAILED = replying(_NO_TOOL), replying(_FAILED)
ASKING = Moves((), may_reply=False)


@dataclass(frozen=True)
class Steering:
    case: StepCase
    shown: Tools

    async def first(self, owed: completion.Owed | None, *, seems_done: bool) -> Moves:
        case, tools = self.case, self.shown
        if len(failed := await completion.unmended(case)) == 1:
            tools = await self.leading_to(failed.pop())
        if owed == completion.NEXT_CALL:
            return await self._towards_a_write(tools)
        if owed:
            return calling(tools)
        if await completion.may_order_a_write(case) and not await case.made_writes():
            return await self._towards_a_write(tools)
        is_judged = await intent.is_summed_up(case) and not any(tool.proactive for tool in tools)
        if not is_judged or await intent.may_be_an_order(case):
            return replying(_DONE * seems_done, tools)
        if (await case.judge.read(case.view)).is_a_question:
            return replying("", await case.reads_among(tools))
        return replying("" if case.made else _LEAVE, tools)

    async def _towards_a_write(self, tools: Tools) -> Moves:
        case = self.case
        if len(case.made) >= _MOST_LOOKS:
            tools = tuple([tool for tool in tools if await case.effects.writes(tool)]) or tools
        return calling(tools)

    async def to_tool(self, named: str) -> Moves:
        return calling(await self.leading_to(named), f"The user wants {named}.")

    async def leading_to(self, write: str) -> Tools:
        """That write and the look-ups, or with no write named, every tool."""
        if not any(tool.name == write for tool in self.shown):
            return self.shown
        reads = await self.case.reads_among(self.shown)
        return tuple(tool for tool in self.shown if tool.name == write or tool in reads)

    async def for_a_figure(self, offered: Tools) -> Moves | None:
        """A model that makes a figure up has often stopped one look-up short of it."""
        case = self.case
        if len(case.made) >= _MOST_LOOKS or await case.made_writes():
            return None
        reads = tuple(tool for tool in await case.unused_reads() if tool in offered)
        return calling(reads, _UNFOUNDED) if reads else None

    async def for_a_value(self, call: Call, objection: Objection, reads: Tools) -> Moves:
        """The look-ups that may find what the call lacks, or else a question."""
        case, findable = self.case, objection.remedy == "look_up"
        used = {each.name for each, _ in case.made}
        helpful = tuple(tool for tool in reads if tool.name not in used) or reads
        subject = None
        if not findable:
            helpful = self._that_may_list(call, objection, reads)
        elif await names_an_amount(case, call, objection):
            helpful = _about_the_same(call, helpful) or helpful
            subject = _subject(call, objection, helpful)
        else:
            helpful = _that_speak_of(objection.names, helpful) or helpful
        helpful = self._suppliers(call, objection) or helpful
        presses = any(tool.name not in used for tool in helpful) and len(case.made) < _MOST_LOOKS
        # Where nothing tells an order from a question, the results may be all that was wanted.
        answers = not (findable or case.calibration.judges) and await case.has_looked()
        return Moves(helpful, may_reply=answers, may_ask=not presses, dictated=subject)

    async def after_a_repeat(self, call: Call, others: Tools, *, may_stop: bool) -> Moves:
        case = self.case
        if may_stop:
            # One that has run out of look-ups would go through every other tool before it spoke.
            is_through = len(case.made) >= _MOST_LOOKS and not await case.writes(call)
            return replying("", () if is_through else others)
        if await completion.seems_done(case):
            return replying(_DONE, others)
        used = {each.name for each, result in case.made if result.ok}
        others = tuple(tool for tool in others if tool.name not in used)
        return calling(others) if others else CANNOT  # or it would claim to have done it

    async def after_a_refusal(self, call: Call, objection: Objection, others: Tools) -> Moves:
        """`others` are the tools that may still be tried."""
        case = self.case
        if await case.made_writes():
            return replying(_DONE)
        if await completion.orders_a_write(case):
            named = await intent.tool_wanted(case, call.name) if others else ""
            return await self.to_tool(named) if named in (t.name for t in others) else CANNOT
        if not (await case.judge.read(case.view)).is_a_question:
            return replying(_LEAVE)
        reads = () if objection.remedy == "unfit" else await case.reads_among(others)
        return replying(_ANSWER if reads else _NO_FACTS, reads)

    def _that_may_list(self, call: Call, objection: Objection, reads: Tools) -> Tools:
        """Those that need no value, if what is missing is a text that one of them may list."""
        lacking = [p for p in parameters(self.case.tools[call.name]) if p.name in objection.names]
        listable = any(
            isinstance(value := call.arguments.get(each.name), str)
            and not (each.choices or DATE_OR_TIME.match(value))
            for each in lacking
        )
        if self.case.made or not listable:
            return ()
        return tuple(tool for tool in reads if not any(each.required for each in parameters(tool)))

    def _suppliers(self, call: Call, objection: Objection) -> Tools:
        declared = self.case.tools[call.name].supplied_by
        names = {declared.get(name) for name in objection.names}
        return tuple(tool for tool in self.shown if tool.name in names)


def _that_speak_of(names: tuple[str, ...], reads: Tools) -> Tools:
    """The look-ups that need none of these ids, and of those the ones that mention their kind."""
    free = [t for t in reads if not any(p.required and p.name in names for p in parameters(t))]
    kinds = {term for name in names for term in terms(kind_of(name))}
    about = (tool for tool in free if kinds & set(terms(f"{tool.name} {tool.description}")))
    return tuple(about) or tuple(free)


def _subject(write: Call, objection: Objection, reads: Tools) -> Dictated | None:
    """The present number is that of the very thing that is to be changed."""
    taken = (each.name for tool in reads for each in parameters(tool))
    name = next((n for n in taken if n in write.arguments and n not in objection.names), None)
    return Dictated(name, (as_json(write.arguments[name]),)) if name else None


def _about_the_same(write: Call, reads: Tools) -> Tools:
    return tuple(t for t in reads if any(each.name in write.arguments for each in parameters(t)))
