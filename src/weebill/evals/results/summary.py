"""The figures for a group of trials."""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass

from weebill.core.jsonable import Plain
from weebill.evals.results.records import Record
from weebill.evals.results.statistics import quantile, wilson

_AVERAGED = (
    *("prompt_tokens", "cached_tokens", "output_tokens"),
    *("steps", "model_seconds", "tool_seconds"),
)


@dataclass(frozen=True, kw_only=True)
class Summary(Plain):
    """Tokens, calls, steps and the `_seconds` of model and tools are means for a trial.

    Args:
        interval: The 95% Wilson interval of `pass_rate`. It counts cases, not trials, since
            repeating a case is no evidence about other cases.
        check_rate: The share of single checks, or fields, that passed.
        tokens_per_second: Output tokens over the model's time, reading the prompt included.
        unsupported_rate: The share of replies with a number, id or path that has no source.
        passed_with_faults: The trials that passed although a call failed or the run stopped early.
        metrics: The sums of the cases' own metrics.
    """

    label: str
    group: str | None
    cases: int
    trials: int
    passed: int
    errors: int
    pass_rate: float
    interval: tuple[float, float]
    check_rate: float
    mean_seconds: float
    median_seconds: float
    p95_seconds: float
    prompt_tokens: float
    cached_tokens: float
    output_tokens: float
    tokens_per_second: float
    calls: float
    steps: float
    model_seconds: float
    tool_seconds: float
    unsupported_rate: float
    metrics: dict[str, float]
    passed_with_faults: int = 0


class Tally:
    """Sums records as they pass by."""

    def __init__(self) -> None:
        self._sums: Counter[str] = Counter()
        self._metrics: defaultdict[str, float] = defaultdict(float)
        self._seconds = array("d")

    def add(self, record: Record) -> None:
        self._seconds.append(record.seconds)
        faulty = record.stop_reason != "done" or any(c.get("ok") is False for c in record.calls)
        self._sums.update(
            {name: getattr(record, name) for name in _AVERAGED},
            cases=record.trial == 1,
            passed=record.passed,
            passed_with_faults=record.passed and faulty,
            errors=record.error is not None,
            checks=len(record.verdicts),
            checks_passed=sum(verdict.passed for verdict in record.verdicts),
            calls=len(record.calls),
            replies=bool(record.text),
            unsupported=bool(record.unsupported),
        )
        for name, value in record.metrics.items():
            self._metrics[name] += value

    def summary(self, label: str, group: str | None) -> Summary:
        sums, seconds = self._sums, sorted(self._seconds)
        trials = len(seconds)
        return Summary(
            label=label,
            group=group,
            cases=int(sums["cases"]),
            trials=trials,
            passed=int(sums["passed"]),
            passed_with_faults=int(sums["passed_with_faults"]),
            errors=int(sums["errors"]),
            pass_rate=sums["passed"] / trials,
            interval=wilson(sums["passed"] / trials, sums["cases"]),
            check_rate=_share(sums["checks_passed"], sums["checks"]),
            mean_seconds=sum(seconds) / trials,
            median_seconds=quantile(seconds, 0.5),
            p95_seconds=quantile(seconds, 0.95),
            tokens_per_second=_share(sums["output_tokens"], sums["model_seconds"]),
            unsupported_rate=_share(sums["unsupported"], sums["replies"]),
            metrics=dict(self._metrics),
            **{name: sums[name] / trials for name in (*_AVERAGED, "calls")},
        )


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
