"""The calls of one turn: they go into the history and on to dispatch, and none runs twice."""

from __future__ import annotations

from collections.abc import Sequence

from weebill.agent.conversation import Conversation
from weebill.agent.repeat_guard import RepeatGuard, call_key
from weebill.agent.settings import AgentSettings
from weebill.calling.view import Decision
from weebill.core.messages import Call, Message, exchanges
from weebill.core.result import CallRecord
from weebill.core.run import Run
from weebill.tools.approval import Declined
from weebill.tools.definition import Tool
from weebill.tools.dispatch import Dispatcher
from weebill.tools.result_messages import not_run


class Actor:
    def __init__(
        self, settings: AgentSettings, run: Run, conversation: Conversation, start: int
    ) -> None:
        self.repeats = RepeatGuard()
        self._run = run
        self._conversation = conversation
        self._start = start
        self._made: dict[str, list[CallRecord]] = {}
        self._dispatcher = Dispatcher(
            run,
            conversation.state,
            settings.step_timeout,
            lambda: settings.capabilities_for(conversation.state),
            conversation.memo,
            conversation.progress.frames if conversation.can_pause else None,
            conversation.ledger,
        )

    def succeeded(self, since: int) -> set[str]:
        """The tools that have run without failing since this index of the history."""
        later = self._conversation.history[since:]
        return {m.name or "" for m in later if m.role == "tool" and m.ok}

    def records(self, since: int) -> list[CallRecord]:
        """The calls that ran since this index. Of an earlier run's, only text may be left."""
        own = {record.id: record for record in self._run.calls}
        kept = self._conversation.progress.results
        return [
            own.get(call.id)
            or CallRecord(call.name, call.arguments, m.ok, kept.get(call.id, m.content), call.id)
            for call, m in exchanges(self._conversation.history[since:])
            if m.outcome != "not_run"
        ]

    async def act(self, decision: Decision, tools: dict[str, Tool]) -> list[Call]:
        """Run a model's calls. Gives those that were stopped, as they had been made before."""
        history, step = self._conversation.history, [(tools[c.name], c) for c in decision.calls]
        repeats = self.repeats.repeats(step, decision.meant_again)
        stopped = [call for call in decision.calls if call.id in repeats]
        for call in stopped:
            self._run.notice("call_repeated", {"name": call.name, "arguments": call.arguments})
        if fresh := [(tool, call) for tool, call in step if call.id not in repeats]:
            for tool, call in fresh:
                self.repeats.note(tool, call)
            calls = tuple(call for _, call in fresh)
            asked = Message("assistant", decision.text, calls, provider_data=decision.provider_data)
            history.append(asked)
            try:
                await self._dispatcher.dispatch(fresh, history.append)
            except Declined:  # the model goes on from the reason
                self.recall(tools)
            self._bar_what_may_have_run()
        return stopped

    async def perform(self, calls: Sequence[tuple[Tool, Call]]) -> list[CallRecord]:
        """Run a strategy's own calls together. One made before a pause or retry is recalled."""
        records = {}
        for tool, call in calls:
            made = self._made.get(call_key(call), [])
            while made and not made[0].ok and tool.reads:
                del made[0]
            if made:
                records[call.id] = made.pop(0)
        if fresh := [(tool, call) for tool, call in calls if call.id not in records]:
            for tool, call in fresh:
                self.repeats.note(tool, call)
            asked = Message("assistant", "", tuple(call for _, call in fresh))
            self._conversation.history.append(asked)
            self._conversation.progress.own_call = asked.calls[0].id
            records |= await self._keeping_results(fresh, together=True)
        return [records[call.id] for _, call in calls]

    async def finish_open_calls(self, tools: dict[str, Tool]) -> None:
        """Go on with the calls that a pause left."""
        waiting = self._conversation.open_calls()
        for call in (call for call in waiting if call.name not in tools):
            self._conversation.history.append(not_run(call, "the tool no longer exists."))
        known = [(tools[call.name], call) for call in waiting if call.name in tools]
        asked = next(m for m in reversed(self._conversation.history) if m.calls)
        try:
            await self._keeping_results(known, together=False)
        except Declined:  # only a model can go on from the reason
            if asked.calls[0].id == self._conversation.progress.own_call:
                raise

    def recall(self, tools: dict[str, Tool], *, final: bool = False) -> None:
        """Take note of what this turn has done so far. With `final`, no write is made again."""
        self.repeats, self._made = RepeatGuard(), {}
        for record in self.records(self._start):
            as_made = self._conversation.ledger.edited.get(record.id, record.arguments)
            tool, call = tools.get(record.name), Call(record.name, as_made)
            if tool and (record.ok or not tool.reads):
                self.repeats.note(tool, call)
            if final:
                self.repeats.bar(call)
            self._made.setdefault(call_key(call), []).append(record)
        self._bar_what_may_have_run()

    def _bar_what_may_have_run(self) -> None:
        for call, result in exchanges(self._conversation.history[self._start :]):
            if result.outcome == "unknown":
                self.repeats.bar(call)

    async def _keeping_results(
        self, calls: Sequence[tuple[Tool, Call]], *, together: bool
    ) -> dict[str, CallRecord]:
        first = len(self._run.calls)
        report = self._conversation.history.append
        try:
            await self._dispatcher.dispatch(calls, report, together=together)
        finally:
            records = {record.id: record for record in self._run.calls[first:]}
            results = self._conversation.progress.results
            results.update((id, record.result) for id, record in records.items())
        return records
