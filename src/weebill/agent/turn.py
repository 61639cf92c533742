"""One user message being answered: the moves that every strategy is made of."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from weebill.agent import compaction
from weebill.agent.actor import Actor
from weebill.agent.conversation import Conversation
from weebill.agent.settings import AgentSettings
from weebill.agent.turn_model import TurnModel
from weebill.calling.decide import Caller
from weebill.calling.queries import QueryTool
from weebill.calling.view import Decision, Declared, Say, View
from weebill.core.errors import OutputError, UsageError
from weebill.core.events import Draft, StepEnd, StepStart
from weebill.core.jsonable import Json
from weebill.core.messages import Call, Message
from weebill.core.result import CallRecord, StopReason
from weebill.core.run import Run
from weebill.core.shape import Invalid, shape_of
from weebill.tools.authorization import checked_call
from weebill.tools.definition import Tool, tool
from weebill.tools.result_messages import not_run
from weebill.tools.toolbox import ToolLike, as_tools, known_tools


@dataclass
class _Aim:
    """What the model is working on: the user's request, or a task that is part of it."""

    request: Message
    since: int
    """Where in the history the work on it begins."""
    required: Sequence[str]
    rounds_left: int
    past: tuple[Message, ...]
    whole: bool = True
    tools: Sequence[str] | None = None
    asides: list[tuple[int, Message]] = dataclasses.field(default_factory=list)
    """Feedback that the model sees at these places in the history, and that is never stored."""


class Turn:
    """What a strategy is handed. Every call that it makes goes through policy and approval."""

    _aim: _Aim

    def __init__(
        self,
        settings: AgentSettings,
        run: Run,
        caller: Caller,
        conversation: Conversation,
        start: int,
    ) -> None:
        self._settings = settings
        self.run = run
        self._steps = 0
        self.tools: tuple[Tool, ...] = ()
        self._conversation = conversation
        self._start = start
        self._actor = Actor(settings, run, conversation, start)
        wanted = settings.output if run.output is None else run.output
        self.output = None if wanted is None else shape_of(wanted)
        """The type that the answer must have, if any."""
        self._drafting = 0
        self._own_tools: dict[str, Tool] = {}
        self._all_tools: dict[str, Tool] = {}
        """With those that query the long results in view."""
        self._start_with(caller)

    @property
    def request(self) -> str:
        """The user's message."""
        return self._conversation.history[self._start].content

    @property
    def state(self) -> dict[str, Any]:
        return self._conversation.state

    @property
    def capabilities(self) -> set[str]:
        """What tools may `need` at this moment."""
        return self._settings.capabilities_for(self.state)

    @property
    def all_tools(self) -> Mapping[str, Tool]:
        """By name. Unlike `tools`, it also has those whose `needs` are not met."""
        return self._all_tools

    @property
    def withheld(self) -> list[Call]:
        """The writes that the checks have held back so far. The answer tells the user of them."""
        return self._caller.held.withheld

    @property
    def scratch(self) -> Json:
        """A strategy's own JSON data. It is still there when the turn is resumed or retried."""
        return self._conversation.progress.scratch

    @property
    def calls(self) -> list[CallRecord]:
        """The calls made for the request, or for the task in focus, also before a pause."""
        return self._actor.records(self._aim.since)

    @property
    def exhausted(self) -> bool:
        """Whether the model has made all the rounds of calls that it may."""
        return self._aim.rounds_left <= 0

    @property
    def owed(self) -> list[str]:
        """The required tools that have not yet run successfully."""
        done = self._actor.succeeded(self._aim.since) if self._aim.required else set()
        return [name for name in self._aim.required if name not in done]

    def view(self) -> View:
        """The conversation as the model is to see it. A strategy may pass on a changed copy."""
        aim = self._aim
        work = self._conversation.history[aim.since :]
        for at, aside in reversed(aim.asides):
            work.insert(at - aim.since, aside)
        instruction = self._settings.instruction_for(self.state)
        whole = View(
            instruction,
            aim.past,
            (aim.request, *work),
            tuple(each for each in self.tools if aim.tools is None or each.name in aim.tools),
            self.output if aim.whole else None,
            examples=self._settings.examples,
            declared=self._declared(instruction),
        )
        long, limit = self._conversation.long_results, self._settings.model.max_tool_result_chars
        view = long.abridge(whole, limit, self._own_tools, self.tools, self.run.notice)
        self._all_tools = self._own_tools | {each.name: each for each in view.introduced}
        return view

    @contextlib.contextmanager
    def step(self) -> Iterator[None]:
        self._steps += 1
        self.run.emit(StepStart(number := self._steps))
        try:
            yield
        finally:
            self.run.emit(StepEnd(number))

    @contextlib.contextmanager
    def drafting(self) -> Iterator[None]:
        """Meanwhile, what the model says comes as `draft` events and is not the answer."""
        self._drafting += 1
        try:
            yield
        finally:
            self._drafting -= 1

    @contextlib.contextmanager
    def focus(
        self,
        task: str,
        background: str = "",
        *,
        tools: Sequence[str] | None = None,
        required: Sequence[str] = (),
        max_steps: int = 4,
    ) -> Iterator[None]:
        """Meanwhile, the model works on this task in place of the request, and only drafts."""
        outer, begun = self._aim, self._conversation.progress.focus
        since = begun.setdefault(task, len(self._conversation.history))
        told = (Message("user", background), Message("assistant", "Noted.")) if background else ()
        past = (*outer.past, *told)
        self._aim = _Aim(Message("user", task), since, required, max_steps, past, False, tools)
        self._actor.repeats.forget_reads()  # it is not shown what was read before
        try:
            with self.drafting():
                yield
            del begun[task]
        finally:
            self._aim = outer

    async def refresh_tools(self) -> None:
        """Bring `tools` up to date. `decide` does so itself."""
        self._all_tools = self._own_tools = {
            each.name: each for each in await self._settings.list_tools()
        }
        able = self.capabilities
        self.tools = tuple(each for each in self._all_tools.values() if able >= set(each.needs))

    async def shortlist(self, view: View) -> tuple[Tool, ...]:
        """The view's tools that the model would be shown, the nearest to the request first."""
        return await self._caller.shortlist(view)

    async def safe_to_force(self, view: View) -> tuple[Tool, ...]:
        """The view's tools for which `must_call`, which skips the check of intent, does no harm."""
        return await self._caller.reads(view) if self._caller.profile.check_intent else view.tools

    async def decide(self, view: View | None = None) -> Decision:
        """The model's next calls or, once no required one is owed, its answer.

        With a `view`, the model decides from that alone, whatever is owed.
        """
        if view is not None:
            return await self._caller.decide(view, self.voice())
        await self.refresh_tools()
        view, owed = self.view(), self.owed
        if not owed:
            return await self._caller.decide(view, self.voice())
        due = tuple(each for each in self.tools if each.name == owed[0])
        if not due:
            raise UsageError(f"{owed[0]!r} is required, but is not among the tools available.")
        if self._aim.rounds_left > len(owed) and view.tools != due:
            with self.drafting():
                free = await self._caller.decide(
                    dataclasses.replace(view, output=None), self.voice()
                )
            step = [(self._all_tools[call.name], call) for call in free.calls]
            if len(self._actor.repeats.repeats(step, free.meant_again)) < len(step):
                return free
        self.run.notice("call_required", {"name": owed[0]})
        forced = dataclasses.replace(view, tools=due, must_call=True)
        return await self._caller.decide(forced, self.voice())

    async def act(self, decision: Decision) -> bool:
        """Run the decision's calls. False if every one of them had been made before."""
        self._aim.rounds_left -= 1
        stopped = await self._actor.act(decision, self._all_tools)
        if stopped:  # only the model is told: in the history, a retry would take them up again
            told = [Message("assistant", calls=tuple(stopped))]
            told += [not_run(call, "this very call has been made already.") for call in stopped]
            self._aim.asides += [(len(self._conversation.history), message) for message in told]
        return len(stopped) < len(decision.calls)

    async def call(self, which: str | ToolLike, /, **arguments: Any) -> CallRecord:
        """Make a call of the strategy's own. If the turn is resumed, it is not made again."""
        chosen = self._all_tools.get(which) if isinstance(which, str) else tool(which)
        if chosen is None:
            raise UsageError(f"There is no tool named {which!r}: {', '.join(self._all_tools)}.")
        try:
            call = checked_call(chosen, arguments)
        except Invalid as error:
            raise UsageError(str(error)) from None
        return (await self.call_all([(chosen, call)]))[0]

    async def call_all(self, calls: Sequence[tuple[Tool, Call]]) -> list[CallRecord]:
        """Like `call`, for calls that do not depend on each other and may run at the same time."""
        return await self._actor.perform(calls)

    async def answer(self, view: View | None = None, *, on_text: Say | None = None) -> Decision:
        """The model's answer, without more calls. `on_text` gets its pieces in the user's place."""
        return await self._caller.answer(view or self.view(), on_text or self.voice())

    async def ask(self, question: str, *, instruction: str = "", output: Any = None) -> Any:
        """A side question to the model, which sees nothing else. Gives text, or an `output`."""
        shape = None if output is None else shape_of(output)
        view = View(instruction, (), (Message("user", question),), output=shape)
        answer = await self._caller.answer(view, lambda _: None)
        if not (answer.typed if shape else answer.stop_reason in ("done", "length")):
            raise OutputError(f"The model did not answer a side question. {answer.text}")
        return answer.output if shape else answer.text

    def advise(self, answer: Decision, feedback: str) -> None:
        """Show the model its answer and what is wrong with it. Neither goes into the history."""
        at = len(self._conversation.history)
        told = (Message("assistant", answer.text), Message("user", feedback))
        self._aim.asides += [(at, message) for message in told]

    async def conclude(self, limit: StopReason, view: View | None = None) -> Decision:
        """Have the model answer from what is known, as no more calls may be made."""
        self.run.notice("limit", {"reason": limit})
        return await self._caller.answer(view or self.view(), self.voice(), limit)

    async def give_up(self, reason: StopReason) -> Decision:
        """Tell the user what happened, without the model."""
        self.run.notice("limit", {"reason": reason})
        return await self._caller.give_up(self.view(), self.voice(), reason)

    def phrase(self, key: str, /, **fields: str) -> str:
        """One of the runtime's own sentences, as this user is to read it."""
        asked = View("", self._aim.past, (self._conversation.history[self._start],))
        return self._caller.phrases(asked)(key, **fields)

    def accept(self, answer: Decision | str, stop_reason: StopReason = "done") -> Decision:
        """Say a draft, or the strategy's own words, as the answer."""
        if isinstance(answer, str):
            answer = Decision(text=answer, stop_reason=stop_reason)
        if answer.text:
            self.voice()(answer.text)
        return answer

    def notice(self, kind: str, data: Mapping[str, Any] | None = None) -> None:
        self.run.notice(kind, dict(data or {}))

    def voice(self) -> Say:
        """Adds to the answer, in a new paragraph if an earlier step has spoken."""
        if self._drafting:
            return lambda text: self.run.emit(Draft(text))
        gap = ["\n\n"] if self.run.text else []
        return lambda text: self.run.say((gap.pop() if gap else "") + text)

    def _declared(self, instruction: str) -> Declared | None:
        """A toolbox may be filled from a user's data, and a table's tool lists its values."""
        settings = self._settings
        if callable(settings.instruction):
            return None
        own = [t for t in as_tools(settings.tools) if isinstance(t, Tool) or t.same_for_all]
        tools = frozenset(self.tools).intersection(known_tools(own).values())
        return Declared(
            instruction,
            settings.examples,
            frozenset(each for each in tools if not isinstance(each, QueryTool)),
            self.output if self.run.output is None else None,
        )

    def _start_with(self, caller: Caller) -> None:
        """Start on the request with this model. This and `_catch_up` are for `respond.py`."""
        self._caller = caller
        self.model = TurnModel(caller, self._settings.model.choice.spec)
        history, notes = self._conversation.history, self._conversation.notes
        past = compaction.shown(history, notes, self._start)
        past = compaction.within_senses(past, caller.link.capabilities.media)
        request, settings = history[self._start], self._settings
        self._aim = _Aim(request, self._start + 1, settings.required, settings.max_steps, past)

    async def _catch_up(self) -> None:
        """Finish the calls that a pause left, and learn what has been done."""
        await self.refresh_tools()
        if resumed := bool(self._conversation.open_calls()):
            self.view()  # one of them may be a query
            with self.step():
                await self._actor.finish_open_calls(self._all_tools)
        self._actor.recall(self._all_tools, final=not resumed)
