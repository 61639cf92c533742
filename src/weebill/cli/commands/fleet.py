"""`weebill fleet`: an agent over every row of a table."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from weebill.cli.agents.apps import model_option, open_app
from weebill.cli.display.output import Output, with_output
from weebill.cli.inputs.params import FILE, LINE, NEW_FILE
from weebill.core.jsonable import Json
from weebill.core.terminal import one_line

if TYPE_CHECKING:
    from weebill.core.runnable import Runnable
    from weebill.fleet import BatchReport


@click.command()
@click.argument("app", type=LINE, metavar="APP.py[:NAME]")
@click.argument("input", type=FILE)
@click.option("--out", "-o", "target", type=NEW_FILE, required=True, help="CSV, JSONL or xlsx.")
@click.option("--template", "-t", help="The prompt, with {column} in it.  [default: {prompt}]")
@model_option
@click.option(
    "--concurrency",
    "-j",
    type=click.IntRange(1),
    default=4,
    metavar="N",
    help="Rows at a time; with --ray, on each node.  [default: 4]",
)
@click.option("--ray", type=LINE, metavar="ADDRESS", help="Spread the rows over this Ray cluster.")
@click.option("--encoding", type=LINE, help="The input's encoding, where it is not Unicode.")
@click.option("--sheet", type=LINE, metavar="NAME", help="Which sheet of a workbook is the input.")
@click.option("--calls", is_flag=True, help="Add a column that lists each row's tool calls.")
@click.option("--confidence", is_flag=True, help="Add a column with how sure each choice was.")
@click.option("--restart", is_flag=True, help="Run every row again.")
@click.option("--keep", is_flag=True, help="Keep the finished rows although the agent has changed.")
@click.option("--repeat", is_flag=True, help="Also retry the failed rows whose tools have acted.")
@click.option("--overwrite", is_flag=True, help="Replace an output that is not as the job left it.")
@click.option("--dry-run", is_flag=True, help="Check everything, and show the first prompt.")
@with_output
def fleet(out: Output, app: str, input: Path, target: Path, dry_run: bool, **options: Any) -> int:
    """Run an agent or a workflow on each row of INPUT, a CSV, JSON Lines or xlsx file.

    The same command again takes only the rows that failed, or are new or unfinished.

    \b
    weebill fleet app.py questions.csv -o answers.csv
    weebill fleet app.py tickets.jsonl -o sorted.jsonl -t "Sort this: {body}"
    """
    from weebill.fleet import BatchReport, run_batch_sync
    from weebill.fleet.job import isolated

    runnable = isolated(open_app(app, options["model"]))
    if dry_run:
        out.record(_preview(runnable, input, target, options))
        return 0
    out.check_fields(BatchReport().to_dict())
    if not options["ray"]:
        _preview(runnable, input, target, options)  # Bad input is refused before a model loads.
        _load_model(out, runnable)
    try:
        with _progress(out) as draw, contextlib.redirect_stdout(sys.stderr):
            work = app if options["ray"] else runnable
            report = run_batch_sync(work, input, target, on_progress=draw, **options)
    except KeyboardInterrupt:
        out.note("Stopped. The same command goes on from here.")
        raise
    out.record(report, _summary(report, target))
    return 1 if report.failed else 0


def _load_model(out: Output, app: Runnable) -> None:
    """Before the bar is drawn: it may ask for consent, and a fault here would fail every row."""
    from weebill.agent import Agent
    from weebill.cli.display.downloads import open_model

    if isinstance(app, Agent):
        open_model(out, app)


def _preview(app: Runnable, input: Path, target: Path, options: Json) -> Json:
    from weebill.fleet import destination
    from weebill.fleet.job import check_output, columns_for
    from weebill.fleet.source import Source

    source = Source(input, options["template"], options["encoding"], options["sheet"])
    check_output(target, source, options["overwrite"])
    extras = {name: options[name] for name in ("calls", "confidence")}
    return {
        "dry_run": True,
        "name": app.name,
        "rows": source.count,
        "first_prompt": next(map(source.prompt_of, source.rows()), None),
        "out": str(target),
        "columns": columns_for(app, source, target, None, **extras).names,
        "resumes": destination.progress_path(target).exists() and not options["restart"],
    }


@contextlib.contextmanager
def _progress(out: Output) -> Iterator[Callable[[BatchReport], None] | None]:
    if not out.status.is_terminal:
        yield None
        return
    from rich import progress as ui

    columns = (
        ui.SpinnerColumn(style="dim"),
        ui.BarColumn(),
        ui.MofNCompleteColumn(),
        ui.TextColumn("{task.fields[rate]:,.0f} a minute", "dim"),
        ui.TimeRemainingColumn(),
        ui.TextColumn("{task.description}", "red"),
    )
    with ui.Progress(*columns, console=out.status, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None, rate=0)

        def draw(report: BatchReport) -> None:
            # Kept rows are left out, or the time to go would count them as instant.
            bar.update(
                task,
                total=report.rows - report.kept,
                completed=report.done + report.failed,
                rate=report.rows_per_minute,
                description=f"{report.failed:,} failed" if report.failed else "",
            )

        yield draw


def _summary(report: BatchReport, target: Path) -> str:
    from weebill.trace.captions import seconds_text

    counts = {"done": report.done, "kept from before": report.kept, "failed": report.failed}
    tally = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    rows = f"{report.rows:,} row{'' if report.rows == 1 else 's'}"
    lines = [f"Wrote {rows} to {target} in {seconds_text(report.seconds)}: {tally or 'none'}."]
    if report.done + report.failed > 1:
        lines[0] += f" That is {report.rows_per_minute:,.1f} rows a minute."
    lines += [f"  row {each.row}: {one_line(each.error, 160)}" for each in report.failures]
    if report.failed:
        lines.append("The same command takes only the failed rows.")
    elif report.kept == report.rows > 0:
        lines.append("To run them all again, add --restart.")
    return "\n".join(lines)
