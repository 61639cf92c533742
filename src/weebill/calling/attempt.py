"""What the model is shown and allowed in its next attempt at a step, and what has led to that."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from weebill.calling.checks.case import Objection
from weebill.calling.checks.completion import Owed
from weebill.calling.checks.schema import Checked, repair_messages
from weebill.calling.proposers.base import Moves, Proposal, Proposer, Voice
from weebill.calling.view import View
from weebill.core.messages import Call, Message
from weebill.tools.definition import Tool


class Attempt:
    """`view` has the shortlist, and the attempts that were turned down."""

    def __init__(self, view: View, first: Proposer, second: Proposer) -> None:
        """`second` takes over once a check has failed."""
        self.view = view
        self.proposer, self._second = first, second
        self.moves = Moves(view.tools, may_reply=not view.must_call, may_ask=not view.must_call)
        self.owed: Owed | None = None
        """Why the model may not stop."""
        self.may_need_a_look_up = False
        self.pressed = False
        """It was made to call."""
        self.reluctant = False
        """It had wanted to reply, or the order seems done."""

    @property
    def wants_words(self) -> bool:
        return not (self.owed or self.may_need_a_look_up or self.moves.must_call)

    async def make(self, voice: Voice | None) -> Proposal:
        return await self.proposer.propose(self.view, self.moves, voice)

    def tools_other_than(self, name: str) -> tuple[Tool, ...]:
        return tuple(tool for tool in self.moves.tools if tool.name != name)

    def show(self, messages: Sequence[Message]) -> None:
        self.view = dataclasses.replace(self.view, turn=(*self.view.turn, *messages))

    def hand_over(self) -> None:
        self.proposer = self._second

    def steer(self, moves: Moves, told: Sequence[Message] = ()) -> None:
        """Shown its mistake, a small model repeats it or apologises. So it gets only the note."""
        if not self.proposer.takes_notes:
            self.show(told or [Message("user", moves.note)] * bool(moves.note))
            moves = dataclasses.replace(moves, note="")
        self.moves = moves

    def retry(self, moves: Moves, told: Sequence[Message] = ()) -> None:
        self.owed, self.may_need_a_look_up = None, False
        self.hand_over()
        self.steer(moves, told)

    def turn_down(self, call: Call, objection: Objection, moves: Moves) -> None:
        told = repair_messages([Checked(call, objection.reason)], (), None)
        self.retry(dataclasses.replace(moves, note=moves.note or objection.reason), told)
