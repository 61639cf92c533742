"""One decision: the model proposes until its calls pass the checks, or its words may stand."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from weebill.calling import steering
from weebill.calling.attempt import Attempt
from weebill.calling.checks import account, completion, corrections, intent
from weebill.calling.checks.account import ReplyGate
from weebill.calling.checks.case import Leaning, StepCase
from weebill.calling.checks.questions import NO_ACTION
from weebill.calling.checks.review import Reviewed, review
from weebill.calling.checks.schema import (
    MAX_CALLS_A_STEP,
    Checked,
    check_call,
    repair_messages,
    without_runaways,
)
from weebill.calling.ending import Ending
from weebill.calling.proposers.base import Proposal
from weebill.calling.remedies import Remedies
from weebill.calling.steering import Steering
from weebill.calling.view import Decision
from weebill.core.messages import Call, Message

_CUT_OFF = "Your call was cut off before its end, so it did not run. Make a shorter one."
_MOST_ATTEMPTS = 5


class Deliberation:
    """Where one of its steps returns None, the model has another attempt."""

    def __init__(self, case: StepCase, attempt: Attempt, ending: Ending) -> None:
        self._case, self._attempt, self._ending = case, attempt, ending
        self._guide = Steering(case, attempt.view.tools)
        self._remedies = Remedies(case, attempt, self._guide, ending)
        self._repaired = self._looked_again = False
        self._correction: Call | None = None  # to be asked about, if it makes no call of its own

    async def take(self) -> Decision:
        case, attempt, ending = self._case, self._attempt, self._ending
        if case.profile.check_completion and not (case.view.must_call or case.view.output):
            self._correction = await corrections.to_ask_about(case)
        if self._correction and case.asks_freely:
            return await ending.confirm([Reviewed(self._correction)], ending.new_gate())
        if not case.view.must_call:
            await self._choose_first_moves()
        # The model does not get to word a failure.
        has_failed = case.profile.check_replies and await account.failed_writes(case)
        for _ in range(_MOST_ATTEMPTS):
            gate = ending.new_gate()
            is_heard = attempt.wants_words and not (has_failed or self._correction)
            proposal = await attempt.make(gate if is_heard else None)
            if decision := await self._examine(proposal, gate):
                return decision
            ending.leave(gate)
        return await ending.give_up("gave_up")

    async def _choose_first_moves(self) -> None:
        case, attempt = self._case, self._attempt
        if case.profile.check_completion:
            attempt.owed = await completion.unfinished(case)
            attempt.reluctant = not attempt.owed and await completion.seems_done(case)
        if attempt.proposer.takes_notes:
            attempt.moves = await self._guide.first(attempt.owed, seems_done=attempt.reluctant)
            attempt.pressed = attempt.moves.must_call
            attempt.may_need_a_look_up = await self._may_need_a_look_up()
        if (owed := attempt.owed) and owed.at_once:
            failed = (case.tools[case.made[-1][0].name],) if owed.dictated else ()
            tools = failed or attempt.tools_other_than(owed.without) or attempt.moves.tools
            attempt.steer(
                dataclasses.replace(
                    attempt.moves, tools=tools, note=owed.reason, dictated=owed.dictated
                )
            )

    async def _may_need_a_look_up(self) -> bool:
        case, moves = self._case, self._attempt.moves
        if case.made or moves.note or moves.must_call:
            return False
        asks = case.profile.check_completion and case.asks_freely
        return asks and bool(await case.reads_among(moves.tools))

    async def _examine(self, proposal: Proposal, gate: ReplyGate) -> Decision | None:
        case = self._case
        calls = without_runaways(proposal.calls, looped=proposal.looped)
        self._correction = None if calls else self._correction
        checked = [check_call(call, case.view.tools) for call in calls[:MAX_CALLS_A_STEP]]
        problems = self._problems(proposal, len(calls))
        if problems or any(each.problem for each in checked):
            return await self._repair(proposal, checked, problems, gate)
        if not checked:
            return await self._stop(proposal, gate)
        gate.end()
        leaning = Leaning(proposal.call_probability, proposal.sureness, self._attempt.reluctant)
        reviewed = await review(case, [each.call for each in checked], leaning)
        return await self._remedies.apply(reviewed, proposal, gate)

    def _problems(self, proposal: Proposal, count: int) -> list[str]:
        view = self._attempt.view
        if proposal.cut_off and not proposal.looped and (count or proposal.problems):
            return [_CUT_OFF]
        if count > MAX_CALLS_A_STEP:
            return [f"Make at most {MAX_CALLS_A_STEP} calls at a time."]
        if view.must_call and not count:
            return [f"First call {' or '.join(tool.name for tool in view.tools)}."]
        return [] if proposal.looped and count else proposal.problems

    async def _repair(
        self,
        proposal: Proposal,
        checked: Sequence[Checked],
        problems: Sequence[str],
        gate: ReplyGate,
    ) -> Decision | None:
        notice = self._case.link.run.notice
        for each in filter(lambda each: each.problem, checked):
            data = {"name": each.call.name, "arguments": each.call.arguments}
            notice("call_rejected", {**data, "reason": each.problem})
        for problem in problems:
            notice("call_rejected", {"reason": problem})
        if self._repaired:
            self._ending.leave(gate)
            return await self._ending.give_up("length" if proposal.cut_off else "gave_up")
        self._repaired = True
        if self._case.view.must_call and not checked:  # only a grammar can make it call
            self._attempt.hand_over()
        self._attempt.show(repair_messages(checked, problems, proposal.provider_data))
        return None

    async def _stop(self, proposal: Proposal, gate: ReplyGate) -> Decision | None:
        """The model makes no call."""
        case, attempt, lacking = self._case, self._attempt, self._remedies.lacking
        if self._correction:
            return await self._ending.confirm([Reviewed(self._correction)], gate)
        if attempt.may_need_a_look_up:
            shown, probability = attempt.view.tools, proposal.call_probability
            reads = await completion.look_ups_owed(case, shown, probability)
            attempt.retry(steering.calling(reads) if reads else steering.replying())
            return None
        if attempt.owed:
            await self._press(attempt.owed, proposal)
            return None
        gate.end()
        may_look = case.profile.check_completion and not (self._looked_again or lacking)
        if gate.closed and may_look and await self._look_for_the_figure():
            return None
        if lacking and not (gate.text or proposal.held or case.view.output):
            return await self._ending.ask_for_values(lacking, gate)  # the model has not asked
        return await self._ending.settle(proposal, gate)

    async def _look_for_the_figure(self) -> bool:
        """Whether a look-up is left that may give the figure that the reply has made up."""
        if moves := await self._guide.for_a_figure(self._attempt.moves.tools):
            self._case.link.run.notice("step_added", {"reason": moves.note})
            self._looked_again = True
            self._attempt.retry(moves)
        return bool(moves)

    async def _press(self, owed: completion.Owed, proposal: Proposal) -> None:
        """No grammar has kept the model from stopping early."""
        case, attempt = self._case, self._attempt
        untried = owed == completion.NEXT_CALL and not await case.made_writes()
        if untried and case.link.capabilities.taught:  # No lesson has this note.
            attempt.pressed = not proposal.asks
            attempt.reluctant = attempt.pressed and not await intent.is_conditional(case, [])
            attempt.retry(
                steering.ASKING if proposal.asks else steering.calling(attempt.view.tools)
            )
            return
        named = await intent.tool_wanted(case) if untried else ""
        if named == NO_ACTION and not case.made:
            attempt.retry(steering.CANNOT)
            return
        case.link.run.notice("step_added", {"reason": owed.reason})
        moves = steering.calling(attempt.view.tools, owed.reason)
        if named not in ("", NO_ACTION):
            moves = await self._guide.to_tool(named)
        attempt.retry(moves, [Message("user", owed.reason)])
        attempt.pressed, attempt.reluctant = True, not (proposal.asks or case.made)
