"""A strategy that stops at the first calls that pass the checks. The client runs them."""

from __future__ import annotations

import dataclasses
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from weebill.agent.repeat_guard import RepeatGuard
from weebill.agent.turn import Turn
from weebill.calling.phrases import built_in
from weebill.calling.view import Decision, View
from weebill.core.messages import Call, Message, exchanges
from weebill.server.client_request import OUTPUT_TOOL, ClientRequest


@dataclass
class HandBack:
    ask: ClientRequest
    withheld: list[Call] = field(default_factory=list)
    """The writes that this turn has held back, of which its answer is to tell."""
    decision: Decision = field(default_factory=Decision)

    async def __call__(self, turn: Turn) -> Decision:
        decision = await self._until_the_client_is_needed(turn)
        if not (decision.calls or turn.run.text):  # words in place of JSON or a call were a draft
            turn.accept(decision)
        most = 1 if self.ask.one_call else len(decision.calls)
        self.withheld = [*turn.withheld, *decision.calls[most:]]
        self.decision = dataclasses.replace(decision, calls=decision.calls[:most])
        return decision

    async def _until_the_client_is_needed(self, turn: Turn) -> Decision:
        """The runtime adds tools of its own, as to query a long result. Those run here."""
        decide = _call if self.ask.must_call else _decide
        theirs, may_query = {tool.name for tool in self.ask.tools}, True
        while True:
            with turn.step():
                view = turn.view()
                tools = tuple(each for each in view.tools if may_query or each.name in theirs)
                view = dataclasses.replace(view, tools=tools, output=self.ask.output)
                view = await _with_its_question(turn, view, decide)
                turn.withheld[:] = self.withheld
                decision = await decide(turn, view)
                if not (ours := tuple(call for call in decision.calls if call.name not in theirs)):
                    return decision
                self.withheld = list(turn.withheld)
                ran = await turn.act(dataclasses.replace(decision, calls=ours, provider_data=None))
                may_query = ran and not turn.exhausted


async def _decide(turn: Turn, view: View) -> Decision:
    decision = await turn.decide(view)
    if not decision.calls:
        return decision
    if fresh := _without_repeats(decision, view):
        return dataclasses.replace(decision, calls=fresh)
    return await turn.conclude("repeated", view)


def _without_repeats(decision: Decision, view: View) -> tuple[Call, ...]:
    guard, tools = RepeatGuard(), {tool.name: tool for tool in view.tools}
    for call, result in exchanges(view.turn):
        if call.name in tools:
            guard.note(tools[call.name], call)
        if result.outcome == "unknown":
            guard.bar(call)
    step = [(tools[call.name], call) for call in decision.calls]
    repeats = guard.repeats(step, decision.meant_again)
    return tuple(call for call in decision.calls if call.id not in repeats)


async def _call(turn: Turn, view: View) -> Decision:
    """The client requires a call. If it leaves the choice of tool, the checks still have theirs."""
    final = next((tool for tool in view.tools if tool.name == OUTPUT_TOOL), None)
    with turn.drafting():
        if final is None:
            return await _required(turn, dataclasses.replace(view, output=None))
        others = tuple(tool for tool in view.tools if tool is not final)
        decision = await _decide(turn, dataclasses.replace(view, tools=others, output=final.shape))
    return Decision((Call(final.name, decision.output),)) if decision.typed else decision


async def _required(turn: Turn, view: View) -> Decision:
    forced = dataclasses.replace(view, tools=turn.tools, must_call=True)
    if len(turn.tools) > 1:
        free = await _decide(turn, view)
        if free.calls or free.proposed or turn.withheld:
            return free
        forced = dataclasses.replace(forced, tools=await turn.safe_to_force(forced))
        if not forced.tools:
            return free
    return await turn.decide(forced)


async def _with_its_question(
    turn: Turn, view: View, decide: Callable[[Turn, View], Awaitable[Decision]]
) -> View:
    """If the last reply asked about calls, have it hold them, so that a yes can run them.

    A client's history keeps only the words. So the step that led to them is taken again, and its
    calls count if it comes to the very same question.
    """
    *before, reply = view.past or [Message("assistant")]
    asked = _last_line(reply.content)
    starts = [at for at, message in enumerate(before) if message.role == "user"]
    if reply.proposed or len(view.turn) > 1 or not (starts and _is_our_question(asked)):
        return view
    past, then = tuple(before[: starts[-1]]), tuple(before[starts[-1] :])
    with turn.drafting():
        again = await decide(turn, dataclasses.replace(view, past=past, turn=then))
    if _last_line(again.text) != asked:
        return view
    reply = dataclasses.replace(reply, proposed=again.proposed)
    return dataclasses.replace(view, past=(*before, reply))


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def _is_our_question(line: str) -> bool:
    forms = (table["confirm"].partition("{action}") for table in built_in().values())
    return any(line.startswith(start) and line.endswith(end) for start, _, end in forms)
