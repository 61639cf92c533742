"""Compares runs case by case. A difference that chance could explain names no winner."""

from __future__ import annotations

import dataclasses
import itertools
import os
import statistics
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from weebill.core.errors import UsageError
from weebill.core.jsonable import Plain
from weebill.core.terminal import one_line
from weebill.evals.reports.markup import CellRows, markdown_table, markdown_text
from weebill.evals.reports.report import Report
from weebill.evals.reports.text import percent
from weebill.evals.results.records import Record
from weebill.evals.results.statistics import holm, sign_test
from weebill.terminal_tables import plain_table

Results: TypeAlias = Report | str | os.PathLike[str]

_LEVEL = 0.05
_CASES_SHOWN = 10


@dataclass(frozen=True, kw_only=True)
class Pair(Plain):
    """Two runs, over the `cases` that both have.

    Args:
        better: The cases that the second passed more often than the first.
        worse: Those that it passed less often.
        p_value: Of the exact sign test on these two, raised by Holm's rule for several pairs.
        winner: The better run, if `p_value` is under 0.05.
        time_ratio: The median, over the cases, of the second's time over the first's.
        unpaired: How many cases only one of the two has.
        edited: How many of the paired cases were defined differently in the two.
    """

    first: str
    second: str
    cases: int
    first_rate: float
    second_rate: float
    better: list[str]
    worse: list[str]
    p_value: float
    winner: str | None = None
    time_ratio: float | None
    unpaired: int
    edited: int


@dataclass(frozen=True, repr=False)
class Comparison(Plain):
    """`pairs` holds every two of the `runs`. The `winner`, if there is one, beat each other."""

    runs: list[str]
    pairs: list[Pair]
    winner: str | None

    def to_markdown(self) -> str:
        parts = [
            f"{markdown_table(_grid(pair))}\n\n"
            + "\n".join(f"- {markdown_text(line)}" for line in _findings(pair))
            for pair in self.pairs
        ]
        return "\n\n".join([*parts, markdown_text(self._verdict())]) + "\n"

    def __repr__(self) -> str:
        parts = [
            "\n".join([plain_table(_grid(pair)), *map(one_line, _findings(pair))])
            for pair in self.pairs
        ]
        return "\n\n".join([*parts, one_line(self._verdict())])

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    def _verdict(self) -> str:
        if self.winner:
            return f"Winner: {self.winner}."
        beaten = [
            f"{p.winner} beats {p.second if p.winner == p.first else p.first}"
            for p in self.pairs
            if p.winner
        ]
        if beaten:
            return f"No run beats all the others, but {', and '.join(beaten)}."
        return "No winner: a difference this small could be chance. More cases would tell."


@dataclass
class _Score:
    """One case in one run, over its trials."""

    hash: str
    trials: int = 0
    passes: int = 0
    seconds: float = 0

    def add(self, record: Record) -> None:
        self.trials += 1
        self.passes += record.passed
        self.seconds += record.seconds

    @property
    def rate(self) -> float:
        return self.passes / self.trials


@dataclass
class _Run:
    source: str
    label: str
    name: str = ""
    scores: dict[tuple[str, str], _Score] = field(default_factory=dict)

    @property
    def suites(self) -> set[str]:
        return {suite for suite, _ in self.scores}


def compare(*results: Results | Mapping[str, Results]) -> Comparison:
    """Each is a `Report`, a file of results, or a dict of these by name.

    Each label in each is a run. Cases are paired by their suite and id.
    """
    runs = _runs(results)
    if len(runs) < 2:
        raise UsageError("There is only one run here. Give two results, or one with two models.")
    pairs = [_pair(first, second) for first, second in itertools.combinations(runs, 2)]
    pairs = list(map(_decided, pairs, holm([pair.p_value for pair in pairs])))
    wins = Counter(pair.winner for pair in pairs)
    winner = next((run.name for run in runs if wins[run.name] == len(runs) - 1), None)
    return Comparison([run.name for run in runs], pairs, winner)


def _runs(results: Sequence[Results | Mapping[str, Results]]) -> list[_Run]:
    runs: list[_Run] = []
    for number, given in enumerate(results, 1):
        named = isinstance(given, Mapping)
        default = f"run {number}" if isinstance(given, Report) else str(given)
        for source, each in given.items() if isinstance(given, Mapping) else [(default, given)]:
            found = _labels_in(source, each)
            if named and len(found) == 1:
                found[0].label = source
            runs += found
    labels, sources = Counter(run.label for run in runs), Counter(run.source for run in runs)
    for index, run in enumerate(runs):
        apart = run.source if sources[run.source] == 1 else f"{run.source}: {run.label}"
        run.name = run.label if run.label and labels[run.label] == 1 else apart
        if any(run.name == earlier.name for earlier in runs[:index]):
            run.name += f" ({index + 1})"
    return runs


def _labels_in(source: str, results: Results) -> list[_Run]:
    if not isinstance(results, Report | str | os.PathLike):
        raise UsageError(f"compare takes reports or files of results, not {results!r:.80}.")
    runs: dict[str, _Run] = {}
    for record in results if isinstance(results, Report) else Report.load(results):
        scores = runs.setdefault(record.label, _Run(source, record.label)).scores
        scores.setdefault((record.suite, record.case), _Score(record.case_hash)).add(record)
    if not runs:
        raise UsageError(f"{source} holds no results.")
    return list(runs.values())


def _paired(first: _Run, second: _Run) -> Iterator[tuple[str, _Score, _Score]]:
    # A suite is named after its file, which may have been copied or renamed between the runs.
    only = second.suites.pop() if len(first.suites) == len(second.suites) == 1 else None
    for (suite, case), score in first.scores.items():
        if other := second.scores.get((suite if only is None else only, case)):
            yield f"{suite}: {case}" if only is None else case, score, other


def _pair(first: _Run, second: _Run) -> Pair:
    both = list(_paired(first, second))
    if not both:
        raise UsageError(f"{first.name} and {second.name} have no case in common.")
    # A case counts once, however often it ran: its trials are not independent.
    better = [case for case, a, b in both if b.rate > a.rate]
    worse = [case for case, a, b in both if b.rate < a.rate]
    ratios = [b.seconds / b.trials / (a.seconds / a.trials) for _, a, b in both if a.seconds]
    return Pair(
        first=first.name,
        second=second.name,
        cases=len(both),
        first_rate=statistics.fmean(a.rate for _, a, _ in both),
        second_rate=statistics.fmean(b.rate for _, _, b in both),
        better=better,
        worse=worse,
        p_value=sign_test(len(better), len(worse)),
        time_ratio=statistics.median(ratios) if ratios else None,
        unpaired=len(first.scores) + len(second.scores) - 2 * len(both),
        edited=sum(a.hash != b.hash for _, a, b in both),
    )


def _decided(pair: Pair, p_value: float) -> Pair:
    # With several trials, many slight gains can come with a few large losses.
    lead = (len(pair.better) - len(pair.worse)) * (pair.second_rate - pair.first_rate)
    ahead = pair.second if pair.second_rate > pair.first_rate else pair.first
    winner = ahead if p_value < _LEVEL and lead > 0 else None
    return dataclasses.replace(pair, p_value=p_value, winner=winner)


def _grid(pair: Pair) -> CellRows:
    ratio = "" if pair.time_ratio is None else f"{pair.time_ratio:.2f}"
    return [
        [f"Paired cases: {pair.cases:,}", pair.first, pair.second],
        ["Pass rate", percent(pair.first_rate), percent(pair.second_rate)],
        ["Cases won", str(len(pair.worse)), str(len(pair.better))],
        ["Relative time", "1.00", ratio],
    ]


def _findings(pair: Pair) -> Iterator[str]:
    for run, cases in [(pair.first, pair.worse), (pair.second, pair.better)]:
        yield from (f"Won by {run}: {case}" for case in cases[:_CASES_SHOWN])
        if cases[_CASES_SHOWN:]:
            yield f"Won by {run}: {len(cases) - _CASES_SHOWN:,} more"
    if pair.unpaired:
        yield f"Left out, as only one run has them: {pair.unpaired:,}"
    if pair.edited:
        yield f"Edited between the runs: {pair.edited:,}"
    p_value = "p < 0.001" if pair.p_value < 0.001 else f"p = {pair.p_value:.3f}"
    yield f"Sign test: {p_value}"
