"""Runs every case on every agent and model, one at a time so that the timings are true."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, Unpack, get_args

from weebill.core import bridge
from weebill.core.apps import load_app
from weebill.core.errors import UsageError
from weebill.evals.cases.case import Case, require_seconds
from weebill.evals.cases.identity import case_digest
from weebill.evals.cases.loading import load_suites
from weebill.evals.cases.suite import Suite
from weebill.evals.reports.report import Report
from weebill.evals.results.records import Record
from weebill.evals.results.results_file import ResultsFile
from weebill.evals.running.attempt import Traces, adapted
from weebill.evals.running.contenders import Agents, Bench, Unit
from weebill.evals.running.progress_bar import progress_bar
from weebill.models.registry import ModelSpec
from weebill.tables import TableError

if TYPE_CHECKING:
    from weebill.evals.running.cluster import ClusterBench

AgentSource: TypeAlias = Agents | str | os.PathLike[str]
Cases: TypeAlias = Suite | str | os.PathLike[str] | Iterable[Any]


class Options(TypedDict, total=False):
    models: Sequence[ModelSpec] | None
    trials: int
    timeout: float | None
    out: str | os.PathLike[str] | None
    resume: bool
    settings: Mapping[str, Any]
    traces: Traces
    warm_up: bool
    progress: bool | None
    on_record: Callable[[Record], object] | None
    ray: str | None


def evaluate(agent: AgentSource, cases: Cases, **options: Unpack[Options]) -> Report:
    """Run the cases and report on them. It blocks, and works in Jupyter too.

    Args:
        agent: An agent or a workflow, a function from a model to one, a dict of these by label,
            or `"app.py[:name]"`.
        cases: `Case`s or dicts, a `Suite`, a file or folder, or a list of suites and files.
        models: Each takes the place of the agent's own in turn.
        trials: How many times each case runs.
        timeout: Seconds for a case that sets none. Under a time limit, blocking tools run on
            threads of their own, so that one that hangs can be left behind.
        out: A file that gets each result as it comes.
        resume: If the last run in `out` was interrupted, reuse those of its results whose case,
            agent, model and settings are unchanged.
        settings: Whatever else the results depend on, such as the version of your data.
        traces: Whose events are kept: `"failed"`, `"all"` or `"none"`.
        warm_up: Have each agent read its instruction before the clock starts.
        progress: Show a bar. By default, on a terminal.
        on_record: Called with each new `Record`.
        ray: The address of a running Ray cluster. Each of its nodes takes one case at a time.
    """
    return Evaluation(agent, cases, **options).run_sync()


async def evaluate_async(agent: AgentSource, cases: Cases, **options: Unpack[Options]) -> Report:
    """`evaluate` for async code."""
    return await Evaluation(agent, cases, **options).run()


@dataclass
class Evaluation:
    """An evaluation, checked as a whole before any model is loaded."""

    agent: AgentSource
    cases: Cases
    models: Sequence[ModelSpec] | None = None
    trials: int = 1
    timeout: float | None = None
    out: str | os.PathLike[str] | None = None
    resume: bool = True
    settings: Mapping[str, Any] = field(default_factory=dict)
    traces: Traces = "failed"
    warm_up: bool = True
    progress: bool | None = None
    on_record: Callable[[Record], object] | None = None
    ray: str | None = None

    def __post_init__(self) -> None:
        if type(self.trials) is not int or self.trials < 1:
            raise UsageError(f"trials is a whole number above 0, not {self.trials!r}.")
        if self.traces not in get_args(Traces):
            raise UsageError(f'traces is "failed", "all" or "none", not {self.traces!r}.')
        require_seconds(self.timeout)
        agents = load_app(self.agent) if isinstance(self.agent, str | os.PathLike) else self.agent
        self.bench = Bench(agents, self.models)
        self.suites = _suites(self.cases)
        self.has_time_limit = self.timeout is not None
        if faults := list(dict.fromkeys(self._misfits())):
            raise TableError(faults)

    def _misfits(self) -> Iterator[str]:
        for suite in self.suites:
            for case in suite:
                self.has_time_limit |= case.timeout is not None
                for contender in () if callable(case.tools) else self.bench.contenders:
                    try:
                        adapted(contender.agent, case, None)
                    except UsageError as error:
                        yield f"{suite.name}, {case.id}: {error}"

    def run_sync(self) -> Report:
        return bridge.block(self.run, lend_thread=not self.has_time_limit)

    async def run(self) -> Report:
        report = Report()
        total = len(self.bench.contenders) * sum(map(len, self.suites)) * self.trials
        async with contextlib.AsyncExitStack() as stack:
            file = None
            if self.out:
                file = stack.enter_context(ResultsFile(self.out, resume=self.resume))
            bench = await stack.enter_async_context(self._bench())
            # Before the bar, which would draw over a question about a download.
            report.setups = await bench.set_up(self.settings)
            advance = stack.enter_context(progress_bar(total, self.progress))

            def keep(record: Record, *, resumed: bool = False) -> None:
                last = len(report) + 1 == total
                if file and (last or not resumed):
                    file.add(record, last=last)
                if not resumed and self.on_record:
                    self.on_record(record)
                report.resumed += resumed
                report._add(record)
                advance(record)

            def to_do(index: int, label: str) -> Iterator[Unit]:
                for unit in self._units(index, label):
                    if record := self._earlier(file, unit):
                        keep(unit.label(record), resumed=True)
                    else:
                        yield unit

            for index, setup in enumerate(report.setups):
                if file:
                    file.begin(setup)
                await bench.run_all(to_do(index, setup.label), keep)
        return report

    def _bench(self) -> contextlib.AbstractAsyncContextManager[Bench | ClusterBench]:
        if self.ray is None:
            return contextlib.nullcontext(self.bench)
        from weebill.evals.running.cluster import on_a_cluster

        return on_a_cluster(self.ray, self.agent, self.models, self.bench)

    def _units(self, contender: int, label: str) -> Iterator[Unit]:
        # Trials are the outer loop: a case run twice in a row would find its prompt cached.
        for trial in range(1, self.trials + 1):
            for suite in self.suites:
                for case in suite:
                    yield Unit(
                        contender=contender,
                        contender_label=label,
                        suite=suite.name,
                        case=case,
                        case_hash=case_digest(case),
                        trial=trial,
                        timeout=self.timeout,
                        traces=self.traces,
                        warm_up=self.warm_up,
                    )

    def _earlier(self, file: ResultsFile | None, unit: Unit) -> Record | None:
        return file.earlier(unit.suite, unit.case_hash, unit.trial) if file else None


def _suites(cases: Cases) -> list[Suite]:
    sources = (Suite, str, os.PathLike)
    if isinstance(cases, Case | Mapping):
        cases = [cases]
    given = [cases] if isinstance(cases, sources) else cases
    if not (isinstance(given, list | tuple) and given and isinstance(given[0], sources)):
        return [Suite("cases", given)]
    suites = [each for each in given if isinstance(each, Suite)]
    suites += load_suites(*(each for each in given if not isinstance(each, Suite)))
    names = [suite.name for suite in suites]
    if twice := {name for name in names if names.count(name) > 1}:
        raise UsageError(f"Two suites are named {twice.pop()!r}. Rename one.")
    return suites
