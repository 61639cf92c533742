"""One decision: propose, check, and then accept, look up first, repair, ask the user or refuse."""

from __future__ import annotations

import dataclasses
from collections.abc import Awaitable, Callable, Sequence

from weebill.calling import steering
from weebill.calling.checks import account, completion, corrections, intent
from weebill.calling.checks.account import Paragraphs, ReplyGate
from weebill.calling.checks.case import Objection, StepCase
from weebill.calling.checks.derivation import has_spare_figure
from weebill.calling.checks.questions import NO_ACTION
from weebill.calling.checks.review import Reviewed, review
from weebill.calling.checks.schema import (
    MAX_CALLS_A_STEP,
    Checked,
    check_call,
    repair_messages,
    without_runaways,
)
from weebill.calling.proposers.base import Moves, Proposal, Proposer
from weebill.calling.steering import Steering
from weebill.calling.view import Decision, View
from weebill.core.events import Draft
from weebill.core.jsonable import Json
from weebill.core.messages import Call, Message
from weebill.core.result import StopReason
from weebill.tools.definition import Tool

_CUT_OFF = "Your call was cut off before its end, so it did not run. Make a shorter one."
_MOST_ATTEMPTS = 5
# The notice for each remedy. Of several objections, the one that stands first here is acted on.
_NOTICES = {
    "look_up": "look_up",
    "missing": "arguments_unsourced",
    "reconsider": "call_doubted",
    "confirm": "call_doubted",
    "refuse": "call_withheld",
    "unfit": "no_tool_fits",
    "repeated": "call_repeated",
}
_DOUBTS = ("reconsider", "confirm")


def _with(reviewed: Sequence[Reviewed], *remedies: str | None) -> list[Call]:
    """The calls that have one of these remedies. None stands for no objection."""
    return [e.call for e in reviewed if (e.objection.remedy if e.objection else None) in remedies]


@dataclasses.dataclass
class Deliberation:
    """`view` is what the proposer sees: the shortlist, and the attempts that were turned down."""

    case: StepCase
    view: View
    proposer: Proposer
    second: Proposer
    """Takes over once a check has failed."""
    say: Paragraphs
    withheld: list[Call]
    """The writes that this turn has refused so far."""
    put_off: list[Call]
    """Those that it has sent back for a look-up or a value."""
    settle: Callable[[Proposal, ReplyGate], Awaitable[Decision]]
    give_up: Callable[[StopReason], Awaitable[Decision]]

    def __post_init__(self) -> None:
        free = not self.view.must_call
        self._steering = Steering(self.case, self.view.tools)
        self._moves = Moves(self.view.tools, may_reply=free, may_ask=free)
        self._owed: completion.Owed | None = None  # then its words are not wanted
        self._runtime_replies = False  # a write has failed, which it does not get to word
        self._unaided = False  # it may need a look-up, so its words are not wanted yet
        self._pressed = False  # it was made to call
        self._reluctant = False  # it had wanted to reply, or the order seems done
        self._repaired = self._looked_again = False
        self._reconsidered: set[bool] = set()  # once for its tool, and once for its values
        self._lacking: list[Reviewed] = []  # the attempt that lacked a value
        self._correction: Call | None = None  # to be asked about, if it makes no call of its own
        self._passed_over: str | None = None  # the tool that it was last told to leave

    async def take(self) -> Decision:
        case = self.case
        if case.profile.check_completion and not self.view.must_call:
            if not self.view.output and (again := await corrections.to_ask_about(case)):
                if case.asks_freely:
                    return await self._confirm([Reviewed(again)], self._new_gate())
                self._correction = again
            self._owed = await completion.unfinished(case)
            self._reluctant = not self._owed and await completion.seems_done(case)
        if self.proposer.takes_notes and not self.view.must_call:
            self._moves = await self._steering.first(self._owed, seems_done=self._reluctant)
            self._pressed, self._unaided = self._moves.must_call, await self._may_need_a_look_up()
        if (owed := self._owed) and owed.at_once:
            others = tuple(tool for tool in self._moves.tools if tool.name != owed.without)
            failed = (case.tools[case.made[-1][0].name],) if owed.dictated else ()
            tools = failed or others or self._moves.tools
            self._steer(
                dataclasses.replace(
                    self._moves, tools=tools, note=owed.reason, dictated=owed.dictated
                )
            )
        self._runtime_replies = case.profile.check_replies and bool(
            await account.failed_writes(case)
        )
        for _ in range(_MOST_ATTEMPTS):
            is_held = self._owed or self._unaided or self._correction
            silent = is_held or self._moves.must_call or self._runtime_replies
            gate = self._new_gate()
            proposal = await self.proposer.propose(self.view, self._moves, None if silent else gate)
            if decision := await self._examine(proposal, gate):
                return decision
            self._leave(gate)
        return await self.give_up("gave_up")

    async def _may_need_a_look_up(self) -> bool:
        case = self.case
        if case.made or self._moves.note or self._moves.must_call:
            return False
        asks = case.profile.check_completion and case.asks_freely
        return asks and bool(await case.reads_among(self._moves.tools))

    def _new_gate(self) -> ReplyGate:
        return ReplyGate(self.case, self._draft if self.view.output else self.say)

    def _leave(self, gate: ReplyGate) -> None:
        """The attempt is over, but the user has read its words."""
        if not self.view.output:
            self.say.keep(gate.text)

    def _draft(self, text: str) -> None:
        self.case.link.run.emit(Draft(text))

    async def _examine(self, proposal: Proposal, gate: ReplyGate) -> Decision | None:
        """None means that the model has another attempt."""
        calls = without_runaways(proposal.calls, looped=proposal.looped)
        self._correction = None if calls else self._correction
        checked = [check_call(call, self.case.view.tools) for call in calls[:MAX_CALLS_A_STEP]]
        problems = self._problems(proposal, len(calls))
        if problems or any(each.problem for each in checked):
            return await self._repair(proposal, checked, problems, gate)
        if not checked:
            return await self._stop(proposal, gate)
        gate.end()
        valid, probability = [each.call for each in checked], proposal.call_probability
        reviewed = await review(self.case, valid, probability, reluctant=self._reluctant)
        return await self._weigh(reviewed, proposal, gate)

    def _problems(self, proposal: Proposal, count: int) -> list[str]:
        if proposal.cut_off and not proposal.looped and (count or proposal.problems):
            return [_CUT_OFF]
        if count > MAX_CALLS_A_STEP:
            return [f"Make at most {MAX_CALLS_A_STEP} calls at a time."]
        if self.view.must_call and not count:
            return [f"First call {' or '.join(tool.name for tool in self.view.tools)}."]
        return [] if proposal.looped and count else proposal.problems

    async def _repair(
        self,
        proposal: Proposal,
        checked: Sequence[Checked],
        problems: Sequence[str],
        gate: ReplyGate,
    ) -> Decision | None:
        notice = self.case.link.run.notice
        for each in filter(lambda each: each.problem, checked):
            data = {"name": each.call.name, "arguments": each.call.arguments}
            notice("call_rejected", {**data, "reason": each.problem})
        for problem in problems:
            notice("call_rejected", {"reason": problem})
        if self._repaired:
            self._leave(gate)
            return await self.give_up("length" if proposal.cut_off else "gave_up")
        self._repaired = True
        if self.view.must_call and not checked:  # only a grammar can make it call
            self.proposer = self.second
        self._show(repair_messages(checked, problems, proposal.provider_data))
        return None

    async def _stop(self, proposal: Proposal, gate: ReplyGate) -> Decision | None:
        """The model makes no call."""
        case = self.case
        if self._correction:
            return await self._confirm([Reviewed(self._correction)], gate)
        if self._unaided:
            reads = await completion.look_ups_owed(case, self.view.tools, proposal.call_probability)
            self._retry(steering.calling(reads) if reads else steering.replying())
            return None
        if self._owed:
            await self._press(self._owed, proposal)
            return None
        gate.end()
        may_look = case.profile.check_completion and not (self._looked_again or self._lacking)
        if (
            gate.closed
            and may_look
            and (moves := await self._steering.for_a_figure(self._moves.tools))
        ):
            case.link.run.notice("step_added", {"reason": moves.note})
            self._looked_again = True
            self._retry(moves)
            return None
        if self._lacking and not (gate.text or proposal.held or self.view.output):
            return await self._ask_for(self._lacking, gate)  # the model has not asked
        return await self.settle(proposal, gate)

    async def _press(self, owed: completion.Owed, proposal: Proposal) -> None:
        """No grammar has kept the model from stopping early."""
        case = self.case
        if (
            case.link.capabilities.taught
            and owed == completion.NEXT_CALL
            and not await case.made_writes()
        ):
            # No lesson has a note, so only its moves change.
            self._owed, self._pressed, self._reluctant = None, not proposal.asks, not proposal.asks
            self._moves = (
                Moves((), may_reply=False) if proposal.asks else steering.calling(self.view.tools)
            )
            return
        untried = owed == completion.NEXT_CALL and not await case.made_writes()
        named = await intent.tool_wanted(case) if untried else ""
        if named == NO_ACTION and not case.made:
            self._retry(steering.CANNOT)
            return
        case.link.run.notice("step_added", {"reason": owed.reason})
        moves = steering.calling(self.view.tools, owed.reason)
        if named not in ("", NO_ACTION):
            moves = await self._steering.to_tool(named)
        self._retry(moves, [Message("user", owed.reason)])
        self._pressed, self._reluctant = True, not (proposal.asks or case.made)

    async def _weigh(
        self, reviewed: list[Reviewed], proposal: Proposal, gate: ReplyGate
    ) -> Decision | None:
        objected = [(each.call, each.objection) for each in reviewed if each.objection]
        for call, objection in objected:
            data: Json = {"name": call.name, "arguments": call.arguments}
            data |= {} if objection.score is None else {"score": objection.score}
            self.case.link.run.notice(
                _NOTICES[objection.remedy], {**data, "reason": objection.reason}
            )
        lacking = _with(reviewed, "look_up", "missing")
        self.put_off += [call for call in lacking if await self.case.writes(call)]
        if decision := await self._accept(reviewed, proposal, gate):
            return decision
        call, objection = min(objected, key=lambda each: list(_NOTICES).index(each[1].remedy))
        if self._reluctant and await self._is_surplus(call, objection):
            return await self._move_on(call, objection, gate)
        if objection.remedy in ("look_up", "missing"):
            return await self._seek_value(call, objection, reviewed, gate)
        if objection.remedy == "reconsider" and bool(objection.tool) not in self._reconsidered:
            self._reconsidered.add(bool(objection.tool))
            # The judge's own pick cannot count as a second signal for itself.
            self._reluctant |= bool(objection.tool) and not self.case.calibration.names_tools
            tools = await self._steering.leading_to(objection.tool or call.name)
            tools = (self.case.tools[call.name],) if objection.dictated else tools
            moves = dataclasses.replace(steering.calling(tools), dictated=objection.dictated)
            self._turn_down(call, objection, moves)
            return None
        if objection.remedy in _DOUBTS:
            return await self._confirm(reviewed, gate)
        if objection.remedy != "repeated" and not (
            objection.remedy == "unfit" or await self._wants_words(objection)
        ):
            return await self._refuse(objection, reviewed, gate)
        self.withheld += [] if self._pressed else _with(reviewed, "refuse")
        return await self._move_on(call, objection, gate)

    async def _is_surplus(self, call: Call, objection: Objection) -> bool:
        """The order is done, and the model has only thought of something more to do."""
        if objection.remedy in ("repeated", "refuse") or not await self.case.made_writes():
            return False
        if has_spare_figure(self.case, []) and not has_spare_figure(self.case, [call]):
            return False  # it takes up the last of what the user has named
        return await self.case.writes(call) and await intent.is_unwanted(self.case, call)

    async def _accept(
        self, reviewed: list[Reviewed], proposal: Proposal, gate: ReplyGate
    ) -> Decision | None:
        """The calls that may run now, if there are any."""
        passed, waiting = [each for each in reviewed if not each.objection], []
        if _with(reviewed, "look_up", "missing", *_DOUBTS):
            # The writes wait, so that an order is never left half done over a question.
            waiting = [each.call for each in passed if await self.case.writes(each.call)]
            passed = [each for each in passed if each.call not in waiting]
        if not passed:
            return None
        self.withheld += [*waiting, *_with(reviewed, "refuse", *_DOUBTS)]
        return Decision(
            tuple(each.call for each in passed),
            gate.text,
            provider_data=proposal.provider_data if len(passed) == len(reviewed) else None,
            meant_again=frozenset(each.call.id for each in passed if each.meant_again),
        )

    async def _seek_value(
        self, call: Call, objection: Objection, reviewed: list[Reviewed], gate: ReplyGate
    ) -> Decision | None:
        """The model has one attempt to find the value or to ask. After that, the runtime asks."""
        case, others = self.case, self._other_tools(call)
        reads = await case.reads_among(others)
        gives_up = objection.remedy == "missing" and self._moves.tools and not self.view.must_call
        if gives_up and await completion.unmended(case):  # it tries values of its own
            self._turn_down(call, objection, steering.HAS_FAILED)
            return None
        if self._lacking or (self.view.must_call and not reads):
            return await self._ask_for(reviewed, gate)
        self._lacking = reviewed
        moves = await self._steering.for_a_value(call, objection, reads)
        self.withheld += [call] if moves.may_reply and await case.writes(call) else []
        self._turn_down(call, objection, moves)
        return None

    async def _move_on(self, call: Call, objection: Objection, gate: ReplyGate) -> Decision | None:
        """The call is not needed. The model is to make another, or to speak."""
        if self._passed_over == call.name and not self.view.must_call:
            # No grammar holds it to its moves, so it is asked for words with no tools in sight.
            self._leave(gate)
            return await self.settle(Proposal(), self._new_gate())
        self._passed_over = call.name
        others = self._other_tools(call)
        if objection.remedy == "repeated":
            may_stop = self._moves.may_reply and not self._owed
            moves = await self._steering.after_a_repeat(call, others, may_stop=may_stop)
            self._pressed |= moves.must_call
        else:
            others = () if True in self._reconsidered else others
            moves = await self._steering.after_a_refusal(call, objection, others)
            self._reconsidered |= {True} if moves.must_call else set()
            self._reluctant = True  # its next best guess is a poorer one
        self._turn_down(call, objection, moves)
        return None

    async def _refuse(
        self, objection: Objection, reviewed: list[Reviewed], gate: ReplyGate
    ) -> Decision:
        self.withheld += _with(reviewed, "refuse")
        if self.view.output:
            return await self.settle(Proposal(), gate)
        return await self._conclude(gate, why=objection.sentence)

    def _turn_down(self, call: Call, objection: Objection, moves: Moves) -> None:
        told = repair_messages([Checked(call, objection.reason)], (), None)
        self._retry(dataclasses.replace(moves, note=moves.note or objection.reason), told)

    def _other_tools(self, call: Call) -> tuple[Tool, ...]:
        return tuple(tool for tool in self._moves.tools if tool.name != call.name)

    async def _wants_words(self, objection: Objection) -> bool:
        """A question still needs its answer, and so does an order that no tool fits."""
        if objection.sentence or not self._moves.tools:
            return False
        first = not (self._passed_over or await self.case.made_writes())
        return first or self._pressed or not await completion.orders_a_write(self.case)

    async def _confirm(self, reviewed: list[Reviewed], gate: ReplyGate) -> Decision:
        self.withheld += _with(reviewed, "refuse")
        calls = tuple(_with(reviewed, None, "look_up", *_DOUBTS))
        actions = "; ".join(account.action(self.case, call) for call in calls)
        question = self.case.phrases("confirm", action=actions)
        return await self._conclude(gate, question=question, proposed=calls)

    async def _ask_for(self, reviewed: list[Reviewed], gate: ReplyGate) -> Decision:
        names = [name for each in reviewed if each.objection for name in each.objection.names]
        if not names:  # it was a condition's facts that could not be had
            return await self._confirm(reviewed, gate)
        wanted = ", ".join(dict.fromkeys(map(self.case.phrases.name, names)))
        return await self._conclude(gate, question=self.case.phrases("missing", names=wanted))

    async def _conclude(
        self, gate: ReplyGate, *, why: str = "", question: str = "", proposed: tuple[Call, ...] = ()
    ) -> Decision:
        """End the turn in the runtime's own words."""
        withheld = account.withheld_lines(self.case, self.withheld, proposed)
        gate.add([*await account.what_was_written(self.case), why, *withheld, question])
        return Decision(text=gate.text, proposed=proposed)

    def _show(self, messages: Sequence[Message]) -> None:
        self.view = dataclasses.replace(self.view, turn=(*self.view.turn, *messages))

    def _retry(self, moves: Moves, told: Sequence[Message] = ()) -> None:
        self._owed, self._unaided, self.proposer = None, False, self.second
        self._steer(moves, told)

    def _steer(self, moves: Moves, told: Sequence[Message] = ()) -> None:
        """Shown its mistake, a small model repeats it or apologises. So it gets only the note."""
        if not self.proposer.takes_notes:
            self._show(told or [Message("user", moves.note)])
            moves = dataclasses.replace(moves, note="")
        self._moves = moves
