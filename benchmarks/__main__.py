"""`python -m benchmarks`: run the suites, look at failures, and draw the side-by-side table."""

import collections
import functools
import itertools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from benchmarks import tables
from benchmarks.contenders import ABLATIONS, PEERS, SERVED, can_run
from benchmarks.outside.folder import VARIABLE
from benchmarks.running import Entry
from benchmarks.selection import Selection, select
from benchmarks.suites import IN_A_FOLDER, SPLITS, SUITES, cases_of
from weebill import WeebillError, trace
from weebill.core.terminal import one_line, printable
from weebill.evals import Record, Report

_GROUPS = {"peers": list(PEERS), "ablations": ABLATIONS}
_FOLDER = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default=Path(".cache/bench"),
    help="The folder of results.",
)
_REPLAY = click.option(
    "--replay-cache",
    is_flag=True,
    help="Untimed: reuse weebill's stored replies to equal requests.",
)


def _selection(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option(
            "-s",
            "--suite",
            type=click.Choice(SUITES),
            multiple=True,
            help="By default, all whose data is at hand.",
        ),
        click.option(
            "-c",
            "--contender",
            multiple=True,
            default=["weebill"],
            help=f"weebill, weebill:KEY=VALUE, {', '.join(PEERS)}, {SERVED}, peers or ablations.",
        ),
        click.option("-m", "--model", multiple=True, default=["granite-3.3-2b"]),
        click.option("--split", type=click.Choice(SPLITS), default="dev"),
        click.option("-k", "--only", multiple=True, help="A kind, a category, an id or a pattern."),
        click.option(
            "-n", "--sample", type=click.IntRange(0), default=0, help="Cases of each kind."
        ),
        click.option(
            "-N",
            "--limit",
            type=click.IntRange(0),
            default=0,
            help="Cases of each suite, spread over its kinds.",
        ),
        click.option(
            "--max-prompt-chars",
            type=click.IntRange(0),
            default=0,
            help="Leave out cases whose instruction, tools and messages are longer.",
        ),
        click.option(
            "--data",
            type=click.Path(file_okay=False, path_type=Path),
            envvar=VARIABLE,
            show_envvar=True,
            help=f"The folder of the sets for {', '.join(IN_A_FOLDER)}.",
        ),
        _REPLAY,
        _FOLDER,
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _expanded(names: tuple[str, ...]) -> list[str]:
    return [each for name in names for each in _GROUPS.get(name, [name])]


def _selected(suite: str, options: dict[str, Any]) -> Selection:
    cases = cases_of(suite, options["split"], options["only"], options["sample"], options["data"])
    return select(cases, options["limit"], options["max_prompt_chars"])


def _chosen(options: dict[str, Any]) -> list[tuple[Entry, Selection]]:
    suites = options["suite"] or [s for s in SUITES if options["data"] or s not in IN_A_FOLDER]
    selections = {suite: _selected(suite, options) for suite in suites}
    out, split, replayed = options["out"], options["split"], options["replay_cache"]
    runs = itertools.product(options["model"], _expanded(options["contender"]), suites)
    chosen = [
        (Entry(out, suite, split, contender, model, replayed), selections[suite])
        for model, contender, suite in runs
        if selections[suite].cases and can_run(contender, suite)
    ]
    if not chosen:
        raise click.UsageError("No case matches these options.")
    return chosen


@click.group(context_settings={"show_default": True})
def main() -> None:
    """Measure weebill and its peers on the same model and engine."""


@main.command()
@_selection
@click.option("--fresh", is_flag=True, help="Run cases again even if nothing has changed.")
@click.option("--timeout", default=300, help="Seconds for a case.")
def run(fresh: bool, timeout: int, **options: Any) -> None:
    """Run the suites. A run that was stopped goes on where it was."""
    for entry, selection in _chosen(options):
        click.secho(
            f"\n{entry.suite} ({entry.split}): {entry.contender} on {entry.model}", bold=True
        )
        click.echo(selection)
        show = functools.partial(_show, entry, entry.earlier_outcomes())
        _summarise(entry, entry.run(selection.cases, show, resume=not fresh, limit=timeout))


def _time(entry: Entry, seconds: float) -> str:
    return "untimed" if entry.replayed else f"{seconds:5.1f} s"


def _show(entry: Entry, before: dict[str, bool], record: Record) -> None:
    if entry.split != "dev":
        click.echo(".", nl=False)
        return
    changed = before.get(record.case, record.passed) != record.passed
    word = [["FAIL", "ok"], ["BROKE", "FIXED"]][changed][record.passed]
    why = one_line("; ".join(record.failures), 160)
    click.echo(f"{word:5} {record.case:24} {_time(entry, record.seconds)}  {why}")


def _summarise(entry: Entry, report: Report) -> None:
    click.echo()
    for summary in [*report.summaries("tag"), *report.summaries()]:
        low, high = summary.interval
        click.echo(
            f"{summary.group or 'ALL':14} {summary.passed:3}/{summary.trials:<3} "
            f"{summary.pass_rate:4.0%} ({low:.0%} to {high:.0%})  "
            f"{_time(entry, summary.mean_seconds)}"
        )
    counts = "".join(f", {name} {count:g}" for name, count in summary.metrics.items())
    click.echo(
        f"checks {summary.check_rate:.0%}, errors {summary.errors}{counts}, "
        f"resumed {report.resumed}\n"
        f"a case: {summary.prompt_tokens:.0f} prompt tokens ({summary.cached_tokens:.0f} cached), "
        f"{summary.output_tokens:.0f} output, "
        f"{_time(entry, summary.model_seconds).strip()} in the model"
    )


@main.command()
@_selection
def count(**options: Any) -> None:
    """Say how many cases these options take, and how long their prompts are."""
    for suite, selection in {entry.suite: each for entry, each in _chosen(options)}.items():
        kinds = collections.Counter(case.tags[0] for case in selection.cases)
        click.echo(f"{suite}: {selection}\n  " + ", ".join(f"{k} {n}" for k, n in kinds.items()))


@main.command()
@_selection
@click.option("--full", is_flag=True, help="Show every prompt, uncut.")
@click.option("--passed", is_flag=True, help="Show the cases that passed too.")
def failures(full: bool, passed: bool, **options: Any) -> None:
    """Show the trace of each case that failed in the latest run."""
    for entry, selection in _chosen(options):
        wanted = {case.id for case in selection.cases}
        for record in Report.load(entry.path) if entry.path.exists() else ():
            if record.case in wanted and (passed or not record.passed):
                click.secho(f"\n== {record.case}: {entry.contender} on {entry.model}", bold=True)
                click.echo(printable("\n".join(record.failures or ["passed"])))
                click.echo(trace.tree(record.trace, full=full))


@main.command()
@click.option("--split", type=click.Choice([*SPLITS, "both"]), default="dev")
@click.option("-c", "--contender", multiple=True, help="Only these. By default, all that have run.")
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), help="Write an SVG here.")
@_FOLDER
def table(split: str, contender: tuple[str, ...], plot: Path | None, out: Path) -> None:
    """Print the saved results side by side, as Markdown."""
    groups = tables.groups_in(out, split, _expanded(contender))
    if not groups:
        raise click.UsageError(f"{out} holds no such results. `run` makes them.")
    click.echo(tables.markdown(groups))
    if plot:
        plot.write_text(tables.svg(groups), encoding="utf-8")


if __name__ == "__main__":
    try:
        main()
    except WeebillError as error:
        sys.exit(printable(str(error)))
