"""The ways in which a step ends with no call: in the model's words, or in the runtime's own."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from weebill.calling.checks import account
from weebill.calling.checks.account import Paragraphs, ReplyGate
from weebill.calling.checks.case import StepCase
from weebill.calling.checks.review import DOUBTS, Reviewed, calls_with
from weebill.calling.proposers.base import Proposal
from weebill.calling.view import Decision
from weebill.core.events import Draft
from weebill.core.messages import Call
from weebill.core.result import StopReason


@dataclass
class HeldBack:
    """The writes that a turn has not let run so far."""

    withheld: list[Call] = field(default_factory=list)
    """Those of which the answer tells."""
    any_lacked_a_value: bool = False


@dataclass(frozen=True)
class Ending:
    case: StepCase
    say: Paragraphs
    held: HeldBack
    settle: Callable[[Proposal, ReplyGate], Awaitable[Decision]]
    """Takes the model's words for the answer, or asks for some."""
    give_up: Callable[[StopReason], Awaitable[Decision]]

    def new_gate(self) -> ReplyGate:
        return ReplyGate(self.case, self._draft if self.case.view.output else self.say)

    def leave(self, gate: ReplyGate) -> None:
        """The attempt is over, but the user has read its words."""
        if not self.case.view.output:
            self.say.keep(gate.text)

    async def refuse(self, reviewed: Sequence[Reviewed], gate: ReplyGate, why: str) -> Decision:
        self.held.withheld += calls_with(reviewed, "refuse")
        if self.case.view.output:
            return await self.settle(Proposal(), gate)
        return await self._conclude(gate, why=why)

    async def confirm(self, reviewed: Sequence[Reviewed], gate: ReplyGate) -> Decision:
        self.held.withheld += calls_with(reviewed, "refuse")
        calls = tuple(calls_with(reviewed, None, "look_up", *DOUBTS))
        actions = "; ".join(account.action(self.case, call) for call in calls)
        question = self.case.phrases("confirm", action=actions)
        return await self._conclude(gate, question=question, proposed=calls)

    async def ask_for_values(self, reviewed: Sequence[Reviewed], gate: ReplyGate) -> Decision:
        names = [name for each in reviewed if each.objection for name in each.objection.names]
        if not names:  # it was a condition's facts that could not be had
            return await self.confirm(reviewed, gate)
        wanted = ", ".join(dict.fromkeys(map(self.case.phrases.name, names)))
        return await self._conclude(gate, question=self.case.phrases("missing", names=wanted))

    async def _conclude(
        self, gate: ReplyGate, *, why: str = "", question: str = "", proposed: tuple[Call, ...] = ()
    ) -> Decision:
        withheld = account.withheld_lines(self.case, self.held.withheld, proposed)
        gate.add([*await account.what_was_written(self.case), why, *withheld, question])
        return Decision(text=gate.text, proposed=proposed)

    def _draft(self, text: str) -> None:
        self.case.link.run.emit(Draft(text))
