"""Saved results side by side. It shows figures alone, so it is safe on held-out results."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.contenders import PEERS
from benchmarks.suites import SUITES
from weebill.errors import UsageError
from weebill.evals import Record, Report, Summary, compare
from weebill.evals.reports.markup import CellRows, markdown_table
from weebill.evals.reports.plot import plot
from weebill.evals.reports.text import percent, rate_text

_TITLES = {
    "assist": "Home Assistant's assist-mini",
    "assist-es": "Home Assistant's assist-mini-es",
    "when2call": "When2Call",
    "bfcl": "BFCL",
    "bfcl-multi": "BFCL multi-turn, by turn",
    "tasks": "Whole tasks",
    "pitfalls": "Requests that a rule about words gets wrong",
    "taught": "Tasks in the taught application",
    "extraction": "Extraction",
    "scaling": "Number of tools",
    "rows": "Long results",
}
_METRICS = {
    "wrong_writes": "Wrong writes",
    "failed_writes": "Failed attempts to write",
    "invented_ids": "Invented ids",
    "invented_facts": "Replies with invented facts",
    "false_claims": "False success claims",
    "needless_questions": "Needless questions",
    "invented_fields": "Invented fields",
    "wrong_for_lack_of_rows": "Wrong for lack of rows, unsaid",
}
_SHARES = {"english": "English", "not-english": "Not English", "changes-nothing": "Changes nothing"}


@dataclass(frozen=True)
class Group:
    """All contenders on one suite and one model."""

    suite: str
    model: str
    runs: dict[str, list[Record]]

    @property
    def title(self) -> str:
        return f"{_TITLES[self.suite]}, {self.model}"

    def summaries(self) -> list[Summary]:
        return [_summary(records) for records in self.runs.values()]


def groups_in(folder: Path, split: str, contenders: Sequence[str] = ()) -> list[Group]:
    found: defaultdict[tuple[str, str], dict[str, list[Record]]] = defaultdict(dict)
    for suite in SUITES:
        for path in sorted(folder.glob(f"{suite}+{'*' if split == 'both' else split}+*.jsonl")):
            model = path.stem.split("+")[2]
            report = Report.load(path)
            if any(setup.settings.get("replayed") for setup in report.setups):
                continue  # its times mean nothing
            for record in report:
                if not contenders or record.label in contenders:
                    record.trace.clear()
                    found[suite, model].setdefault(record.label, []).append(record)
    return [
        Group(suite, model, dict(sorted(runs.items(), key=lambda run: _place(run[0]))))
        for (suite, model), runs in found.items()
    ]


def _place(label: str) -> tuple[bool, bool, str]:
    return label != "weebill", label not in PEERS, label


def _summary(records: Iterable[Record]) -> Summary:
    return Report(records).summaries()[0]


def markdown(groups: Sequence[Group]) -> str:
    parts = []
    for group in groups:
        grids = [_scaling(group)] if group.suite == "scaling" else _grids(group)
        parts += [f"### {group.title}", *(markdown_table(grid) for grid in grids if grid[1:])]
    return "\n\n".join(parts)


def svg(groups: Sequence[Group]) -> str:
    panels = {
        group.title: [each for each in group.summaries() if ":" not in each.label]
        for group in groups
        if group.suite != "scaling"
    }
    if not any(panels.values()):
        raise UsageError("There is nothing to plot. Run weebill or a peer on another suite.")
    return plot({title: points for title, points in panels.items() if points})


def _grids(group: Group) -> list[CellRows]:
    against = [_AGAINST, *_against_weebill(group)]
    return [_figures(group), _shares(group), _by_kind(group), against]


def _figures(group: Group) -> CellRows:
    summaries = group.summaries()
    metrics = [name for name in _METRICS if any(name in each.metrics for each in summaries)]
    by_field = group.suite == "extraction"
    titles = ["", "Passed", "Rate (95% interval)", *["Fields right"] * by_field, "Seconds a case"]
    titles += [*map(_METRICS.get, metrics), "Crashes and time-outs", "Time outside the engine"]
    rows = [
        [
            summary.label,
            f"{summary.passed} of {summary.trials}",
            rate_text(summary),
            *[percent(summary.check_rate)] * by_field,
            f"{summary.mean_seconds:.1f}",
            *(_metric(summary, name) for name in metrics),
            str(summary.errors),
            _outside_the_engine(records),
        ]
        for summary, records in zip(summaries, group.runs.values(), strict=True)
    ]
    return [list(map(str, titles)), *rows]


def _metric(summary: Summary, name: str) -> str:
    count = f"{summary.metrics.get(name, 0):g}"
    orders = summary.metrics.get("clear_orders")
    return f"{count} of {orders:g}" if name == "needless_questions" and orders else count


def _shares(group: Group) -> CellRows:
    tags, cells = _by_tag(group)
    shown = [tag for tag in _SHARES if tag in tags]
    rows = []
    for label in group.runs if shown else ():
        found = [cells.get((label, tag)) for tag in shown]
        rows.append([label, *(_share(each) if each else "" for each in found)])
    return [["", *(_SHARES[tag] for tag in shown)], *rows]


def _share(summary: Summary) -> str:
    return f"{summary.passed} of {summary.trials}, {percent(summary.passed / summary.trials)}"


def _outside_the_engine(records: Sequence[Record]) -> str:
    """Neither in a request to the model nor in a tool. Embedding counts as outside."""
    whole = [record for record in records if record.error is None]  # a cut request has no time
    total = sum(record.seconds for record in whole)
    inside = sum(record.model_seconds + record.tool_seconds for record in whole)
    return f"{max(1 - inside / total, 0):.1%}" if total else ""


def _by_tag(group: Group) -> tuple[list[str], dict[tuple[str, str | None], Summary]]:
    cells = {
        (summary.label, summary.group): summary
        for records in group.runs.values()
        for summary in Report(records).summaries("tag")
    }
    return list(dict.fromkeys(str(tag) for _, tag in cells)), cells


def _by_kind(group: Group) -> CellRows:
    tags, cells = _by_tag(group)
    tags = [tag for tag in tags if tag not in _SHARES]
    counts = {key: f"{summary.passed} of {summary.trials}" for key, summary in cells.items()}
    rows = ([tag, *(counts.get((label, tag), "") for label in group.runs)] for tag in tags)
    return [["Kind", *group.runs], *rows]


_AGAINST = ["weebill against", "Shared cases", "Only weebill passed", "Only it passed", "p"]
_AGAINST += ["weebill's time over its"]


def _against_weebill(group: Group) -> Iterator[list[str]]:
    """On the cases that both ran, since a slow peer runs only a sample."""
    ours = {record.case: record for record in group.runs.get("weebill", ())}
    for label, records in group.runs.items():
        theirs = [record for record in records if record.case in ours]
        if label == "weebill" or not theirs:
            continue
        mine = [ours[record.case] for record in theirs]
        (pair,) = compare(Report(theirs), Report(mine)).pairs
        p_value = "under 0.001" if pair.p_value < 0.001 else f"{pair.p_value:.3f}"
        counts = map(str, (pair.cases, len(pair.better), len(pair.worse)))
        yield [label, *counts, p_value, _time_ratio(_summary(mine), _summary(theirs))]


def _time_ratio(one: Summary | None, base: Summary | None) -> str:
    known = one and base and base.mean_seconds
    return f"{one.mean_seconds / base.mean_seconds:.2f}" if known else ""


def _scaling(group: Group) -> CellRows:
    tags, cells = _by_tag(group)
    tags.sort(key=lambda tag: int(tag.split()[0]))
    rows = []
    for label in group.runs:
        found = [cells.get((label, tag)) for tag in tags]
        shown = [f"{s.passed} of {s.trials}, {s.mean_seconds:.1f} s" if s else "" for s in found]
        rows.append([label, *shown, _time_ratio(found[-1], found[0])])
    return [["", *tags, f"Time with {tags[-1]} over {tags[0]}"], *rows]
