"""What follows from the checks' objections: run, look up first, try again, ask or refuse."""

from __future__ import annotations

import dataclasses

from weebill.calling import steering
from weebill.calling.attempt import Attempt
from weebill.calling.checks import completion, intent
from weebill.calling.checks.account import ReplyGate
from weebill.calling.checks.case import Objection, StepCase
from weebill.calling.checks.derivation import has_spare_figure
from weebill.calling.checks.review import DOUBTS, LACKS, Reviewed, calls_with
from weebill.calling.ending import Ending
from weebill.calling.proposers.base import Proposal
from weebill.calling.steering import Steering
from weebill.calling.view import Decision
from weebill.core.jsonable import Json
from weebill.core.messages import Call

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


class Remedies:
    """Those of one step. Where one returns None, the model has another attempt."""

    def __init__(self, case: StepCase, attempt: Attempt, guide: Steering, ending: Ending) -> None:
        self._case, self._attempt, self._guide, self._ending = case, attempt, guide, ending
        self._held = ending.held
        self.lacking: list[Reviewed] = []
        """The attempt that lacked a value."""
        self._reconsidered: set[str] = set()  # once for its "tool", and once for its "values"
        self._passed_over: str | None = None  # the tool that it was last told to leave

    async def apply(
        self, reviewed: list[Reviewed], proposal: Proposal, gate: ReplyGate
    ) -> Decision | None:
        objected = [(each.call, each.objection) for each in reviewed if each.objection]
        for call, objection in objected:
            self._tell_of(call, objection)
        for call in calls_with(reviewed, *LACKS):
            self._held.any_lacked_a_value |= await self._case.writes(call)
        if decision := await self._accept(reviewed, proposal, gate):
            return decision
        call, objection = min(objected, key=lambda each: list(_NOTICES).index(each[1].remedy))
        if self._attempt.reluctant and await self._is_surplus(call, objection):
            return await self._move_on(call, objection, gate)
        if objection.remedy in LACKS:
            return await self._seek_value(call, objection, reviewed, gate)
        if objection.remedy == "reconsider" and await self._reconsider(call, objection):
            return None
        if objection.remedy in DOUBTS:
            return await self._ending.confirm(reviewed, gate)
        if objection.remedy == "refuse" and not await self._wants_words(objection):
            return await self._ending.refuse(reviewed, gate, objection.sentence)
        self._held.withheld += [] if self._attempt.pressed else calls_with(reviewed, "refuse")
        return await self._move_on(call, objection, gate)

    def _tell_of(self, call: Call, objection: Objection) -> None:
        data: Json = {"name": call.name, "arguments": call.arguments}
        data |= {} if objection.score is None else {"score": objection.score}
        self._case.link.run.notice(_NOTICES[objection.remedy], {**data, "reason": objection.reason})

    async def _accept(
        self, reviewed: list[Reviewed], proposal: Proposal, gate: ReplyGate
    ) -> Decision | None:
        """The calls that may run now, if there are any."""
        passed, waiting = [each for each in reviewed if not each.objection], []
        if calls_with(reviewed, *LACKS, *DOUBTS):
            # The writes wait, so that an order is never left half done over a question.
            waiting = [each.call for each in passed if await self._case.writes(each.call)]
            passed = [each for each in passed if each.call not in waiting]
        if not passed:
            return None
        self._held.withheld += [*waiting, *calls_with(reviewed, "refuse", *DOUBTS)]
        return Decision(
            tuple(each.call for each in passed),
            gate.text,
            provider_data=proposal.provider_data if len(passed) == len(reviewed) else None,
            meant_again=frozenset(each.call.id for each in passed if each.meant_again),
        )

    async def _is_surplus(self, call: Call, objection: Objection) -> bool:
        """The order is done, and the model has only thought of something more to do."""
        case = self._case
        if objection.remedy in ("repeated", "refuse") or not await case.made_writes():
            return False
        if has_spare_figure(case, []) and not has_spare_figure(case, [call]):
            return False  # it takes up the last of what the user has named
        return await case.writes(call) and await intent.is_unwanted(case, call)

    async def _seek_value(
        self, call: Call, objection: Objection, reviewed: list[Reviewed], gate: ReplyGate
    ) -> Decision | None:
        """The model has one attempt to find the value or to ask. After that, the runtime asks."""
        case, attempt = self._case, self._attempt
        reads = await case.reads_among(attempt.tools_other_than(call.name))
        may_stop = attempt.moves.tools and not case.view.must_call
        if objection.remedy == "missing" and may_stop and await completion.unmended(case):
            attempt.turn_down(call, objection, steering.HAS_FAILED)  # it tries values of its own
            return None
        if self.lacking or (case.view.must_call and not reads):
            return await self._ending.ask_for_values(reviewed, gate)
        self.lacking = reviewed
        moves = await self._guide.for_a_value(call, objection, reads)
        self._held.withheld += [call] if moves.may_reply and await case.writes(call) else []
        attempt.turn_down(call, objection, moves)
        return None

    async def _reconsider(self, call: Call, objection: Objection) -> bool:
        """Whether the model gets another attempt at this."""
        if (what := "tool" if objection.tool else "values") in self._reconsidered:
            return False
        self._reconsidered.add(what)
        # The judge's own pick cannot count as a second signal for itself.
        self._attempt.reluctant |= what == "tool" and not self._case.calibration.names_tools
        tools = await self._guide.leading_to(objection.tool or call.name)
        tools = (self._case.tools[call.name],) if objection.dictated else tools
        moves = dataclasses.replace(steering.calling(tools), dictated=objection.dictated)
        self._attempt.turn_down(call, objection, moves)
        return True

    async def _wants_words(self, objection: Objection) -> bool:
        """A question still needs its answer, and so does an order that no tool fits."""
        if objection.sentence or not self._attempt.moves.tools:
            return False
        first = not (self._passed_over or await self._case.made_writes())
        return first or self._attempt.pressed or not await completion.orders_a_write(self._case)

    async def _move_on(self, call: Call, objection: Objection, gate: ReplyGate) -> Decision | None:
        """The call is not needed. The model is to make another, or to speak."""
        attempt = self._attempt
        if self._passed_over == call.name and not self._case.view.must_call:
            # No grammar holds it to its moves, so it is asked for words with no tools in sight.
            self._ending.leave(gate)
            return await self._ending.settle(Proposal(), self._ending.new_gate())
        self._passed_over = call.name
        others = attempt.tools_other_than(call.name)
        if objection.remedy == "repeated":
            may_stop = attempt.moves.may_reply and not attempt.owed
            moves = await self._guide.after_a_repeat(call, others, may_stop=may_stop)
            attempt.pressed |= moves.must_call
        else:
            others = () if "tool" in self._reconsidered else others
            moves = await self._guide.after_a_refusal(call, objection, others)
            self._reconsidered |= {"tool"} if moves.must_call else set()
            attempt.reluctant = True  # its next best guess is a poorer one
        attempt.turn_down(call, objection, moves)
        return None
