"""A report in words and tables: for a terminal, and as Markdown."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence

from weebill.core.jsonable import as_text
from weebill.core.terminal import one_line
from weebill.evals.reports.markup import CellRows, markdown_table, markdown_text
from weebill.evals.results.record_set import RecordSet
from weebill.evals.results.records import Record
from weebill.evals.results.summary import Summary
from weebill.terminal_tables import plain_table
from weebill.trace.captions import seconds_text

FAILURES_SHOWN = 20
_EXCERPT = 200


def rate_text(summary: Summary) -> str:
    low, high = summary.interval
    return f"{percent(summary.pass_rate)} ({100 * low:.0f} to {100 * high:.0f})"


def percent(share: float) -> str:
    """Never rounds to 0% or 100%, which would hide a failure or a pass."""
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"


_FIGURES: dict[str, Callable[[Summary], str]] = {
    "Passed": lambda s: f"{s.passed:,} of {s.trials:,}",
    "Pass rate (95% interval)": rate_text,
    "Checks passed": lambda s: percent(s.check_rate),
    "Passed despite a fault": lambda s: f"{s.passed_with_faults:,}",
    "Crashes and time-outs": lambda s: f"{s.errors:,}",
    "Unsupported claims": lambda s: f"{percent(s.unsupported_rate)} of replies",
    "Time: median, p95": lambda s: _times(s.median_seconds, s.p95_seconds),
    "Time: model, tools": lambda s: _times(s.model_seconds, s.tool_seconds),
    "Prompt tokens (cached)": lambda s: f"{s.prompt_tokens:,.0f} ({s.cached_tokens:,.0f})",
    "Output tokens": lambda s: f"{s.output_tokens:,.0f}",
    "Tokens a second": lambda s: f"{s.tokens_per_second:,.1f}",
    "Calls, steps": lambda s: f"{s.calls:.1f}, {s.steps:.1f}",
}


def _times(*seconds: float) -> str:
    return ", ".join(map(seconds_text, seconds))


def figures(summaries: Sequence[Summary]) -> CellRows:
    """A column for each label."""
    metrics = dict.fromkeys(name for summary in summaries for name in summary.metrics)
    return [
        ["", *(summary.label for summary in summaries)],
        *([title, *map(figure, summaries)] for title, figure in _FIGURES.items()),
        *([name, *(f"{s.metrics.get(name, 0):,g}" for s in summaries)] for name in metrics),
    ]


def breakdowns(report: RecordSet) -> Iterator[CellRows]:
    """Passes by suite, if there are several, and by tag, if there are any."""
    for title, summaries in [
        ("Suite", report.summaries("suite")),
        ("Tag", report.summaries("tag")),
    ]:
        cells = {(s.group, s.label): f"{s.passed:,} of {s.trials:,}" for s in summaries}
        groups = dict.fromkeys(group for group, _ in cells)
        labels = dict.fromkeys(label for _, label in cells)
        if len(groups) > (title == "Suite"):
            rows = ([str(g), *(cells.get((g, label), "") for label in labels)] for g in groups)
            yield [[title, *labels], *rows]


def failure_title(record: Record, *, labelled: bool) -> str:
    trial = f", trial {record.trial}" if record.trial > 1 else ""
    return f"{record.case}{f' ({record.label}{trial})' if labelled else trial}"


def _failures(report: RecordSet, summaries: Sequence[Summary]) -> Iterator[list[str]]:
    """A title and its lines for each failure that is shown."""
    for record in itertools.islice(report.failures(), FAILURES_SHOWN):
        typed = "" if record.output is None else as_text(record.output)
        replies = {
            turn: text or ("" if turn else typed) for turn, text in record.failed_replies.items()
        }
        said = [f"{turn} reply: {text}".strip() for turn, text in replies.items() if text]
        yield [failure_title(record, labelled=len(summaries) > 1), *record.failures, *said]


def unshown(summaries: Sequence[Summary], shown: int = FAILURES_SHOWN) -> list[str]:
    more = sum(summary.trials - summary.passed for summary in summaries) - shown
    return [f"And {more:,} more. The HTML and JSON reports have them all."] if more > 0 else []


def as_plain_text(report: RecordSet) -> str:
    """The failures come first, so that the figures are the last thing on the screen."""
    if not (summaries := report.summaries()):
        return "No results."
    failures = [
        "\n     ".join(one_line(line, _EXCERPT) for line in [f"FAIL {title}", *lines])
        for title, *lines in _failures(report, summaries)
    ]
    tables = map(plain_table, [*breakdowns(report), figures(summaries)])
    return "\n\n".join(filter(None, ["\n".join([*failures, *unshown(summaries)]), *tables]))


def as_markdown(report: RecordSet) -> str:
    if not (summaries := report.summaries()):
        return "No results.\n"
    failures = [
        f"- **{markdown_text(title)}**"
        + "".join(f"\n  - {markdown_text(line, _EXCERPT)}" for line in lines)
        for title, *lines in _failures(report, summaries)
    ]
    parts = [markdown_table(grid) for grid in [figures(summaries), *breakdowns(report)]]
    if failures:
        parts += ["### Failures", "\n".join(failures), *unshown(summaries)]
    return "\n\n".join(parts) + "\n"
