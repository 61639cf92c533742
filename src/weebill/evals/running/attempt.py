"""The unit of work: one trial of one case. It shares nothing, so it can run anywhere."""

from __future__ import annotations

import copy
import dataclasses
import time
from typing import Any, Literal, cast

from weebill.core import bridge
from weebill.core.deadlines import Deadline
from weebill.core.errors import OutputError, UsageError
from weebill.core.events import ModelCall, RunEnd, ToolResult
from weebill.core.jsonable import jsonable
from weebill.core.result import Event, Result, Usage
from weebill.core.run import Run
from weebill.core.runnable import Runnable
from weebill.evals.cases.case import Case, Checks
from weebill.evals.checks.trial import Check, Trial, Verdict
from weebill.evals.checks.unsupported_claims import unsupported_claims
from weebill.evals.results.records import Record
from weebill.tools.toolbox import known_tools

Traces = Literal["failed", "all", "none"]


async def run_case(
    agent: Runnable, case: Case, *, timeout: float | None = None, traces: Traces = "failed"
) -> Record:
    """Run the case once from a blank start, and check it. A crash is the case's failure."""
    attempt = _Attempt(case)
    error = await attempt.converse(agent, case.timeout or timeout)
    trial = attempt.trial(0)
    verdicts = attempt.verdicts + await _apply(case.checks, trial)
    metrics = {}
    for name, measure in case.metrics.items():
        try:
            metrics[name] = float(measure(trial))
        except Exception as fault:
            error = error or f"The metric {name} raised {_worded(fault)}"
    passed = error is None and all(verdict.passed for verdict in verdicts)
    keep = traces == "all" or (traces == "failed" and not passed)
    asked = [event for event in trial.events if isinstance(event, ModelCall)]
    usage = sum((event.usage for event in asked), Usage())
    return Record(
        case=case.id,
        tags=list(case.tags),
        prompts=jsonable([turn.prompt for turn in case.conversation]),
        text=trial.text,
        replies=attempt.replies if len(case.conversation) > 1 else [],
        output=jsonable(trial.output),
        stop_reason=trial.stop_reason,
        error=error,
        verdicts=verdicts,
        calls=[
            {"name": call.name, "arguments": jsonable(call.arguments), "ok": call.ok}
            for call in trial.calls
        ],
        steps=trial.steps,
        seconds=trial.seconds,
        model_seconds=sum(event.seconds for event in asked),
        tool_seconds=sum(e.seconds for e in trial.events if isinstance(e, ToolResult)),
        prompt_tokens=usage.prompt_tokens,
        cached_tokens=usage.cached_tokens,
        output_tokens=usage.output_tokens,
        unsupported=unsupported_claims(trial.text, trial.events),
        metrics=metrics,
        trace=[event.to_dict() for event in trial.events] if keep else [],
    )


def adapted(agent: Runnable, case: Case, state: Any) -> Runnable:
    """The agent with the case's own tools and instruction."""
    changes: dict[str, Any] = {}
    if case.instruction is not None:
        changes["instruction"] = case.instruction
    if case.tools is not None:
        tools = case.tools(state) if callable(case.tools) else case.tools
        changes["tools"] = [_own_tool(agent, t) if isinstance(t, str) else t for t in tools]
    if changes and not hasattr(agent, "replace"):
        raise UsageError(f"The case sets {' and '.join(changes)}, which {agent!r} cannot take.")
    if len(case.turns) > 1 and not hasattr(agent, "session"):
        raise UsageError(f"The case has several turns, and {agent!r} holds no conversation.")
    return agent.replace(**changes) if changes else agent  # type: ignore[attr-defined]


def _own_tool(agent: Runnable, name: str) -> Any:
    own = known_tools(getattr(agent, "tools", ()))
    if name not in own:
        raise UsageError(f"The agent has no tool {name!r}. It has: {', '.join(own) or 'none'}.")
    return own[name]


class _Attempt:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.state: Any = None
        self.verdicts: list[Verdict] = []
        self._turns: list[tuple[Any, Result, list[Event], float]] = []

    async def converse(self, agent: Runnable, limit: float | None) -> str | None:
        """Play every turn. Returns what went wrong, if it could not be finished."""
        turns = self.case.conversation
        try:
            if callable(self.case.tools):  # made on the thread that will call them
                speaker = await bridge.call_blocking(lambda: self._start(agent))
            else:
                speaker = self._start(agent)
            for number, turn in enumerate(turns, 1):
                left = limit and limit - sum(seconds for *_, seconds in self._turns)
                output = self.case.output if number == len(turns) else None
                if not await self._say(speaker, turn.prompt, output, left):
                    return f"The time limit of {limit:g} s ran out."
                if self._turns[-1][1].stop_reason == "timeout":
                    return "The model made no progress within the agent's step_timeout."
                self.verdicts += [
                    Verdict(f"turn {number}: {verdict.check}", verdict.passed, verdict.reason)
                    for verdict in await _apply(turn.checks, self.trial(-1))
                ]
        except OutputError as error:  # the model's mistake, not a fault that a rerun would cure
            self.verdicts.append(Verdict("output", False, str(error)))
        except (Exception, SystemExit) as error:
            return _worded(error)
        return None

    @property
    def replies(self) -> list[str]:
        return [result.text for _, result, *_ in self._turns]

    def trial(self, first: int) -> Trial:
        turns = self._turns[first:]
        last = turns[-1][1] if turns else Result(stop_reason="error")
        return Trial(
            prompts=[prompt for prompt, *_ in turns],
            text=last.text,
            output=last.output,
            stop_reason=last.stop_reason,
            calls=[call for _, result, *_ in turns for call in result.calls],
            events=[event for _, _, events, _ in turns for event in events],
            seconds=sum(seconds for *_, seconds in turns),
            state=self.state,
        )

    def _start(self, agent: Runnable) -> Runnable:
        self.state = {} if self.case.state is None else copy.deepcopy(self.case.state)
        agent = adapted(agent, self.case, self.state)
        if not hasattr(agent, "session"):
            return agent
        session: Any = agent.session()
        if isinstance(self.state, dict) and hasattr(session, "state"):
            session.state = self.state  # the very object that the case's tools were made from
        return session  # type: ignore[no-any-return]

    async def _say(self, speaker: Runnable, prompt: Any, output: Any, limit: float | None) -> bool:
        events: list[Event] = []
        started, deadline = time.perf_counter(), Deadline(limit)
        # Not `stream`, whose reader would miss the events with which a cancelled run ends.
        run = Run(speaker, output=output, deps=self.state, sink=events.append, drained=_at_once)
        try:
            async with deadline:
                await run.perform(prompt)
        except TimeoutError:
            if not deadline.expired():
                raise
        finally:
            result = cast(RunEnd, events[-1]).result
            if deadline.expired():
                result = dataclasses.replace(result, stop_reason="timeout")
            self._turns.append((prompt, result, events, time.perf_counter() - started))
        return not deadline.expired()


async def _at_once() -> None:
    pass


async def _apply(checks: Checks, trial: Trial) -> list[Verdict]:
    return [verdict for check in checks for verdict in await Check.of(check).apply(trial)]


def _worded(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
