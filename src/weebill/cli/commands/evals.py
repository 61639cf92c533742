"""`weebill eval` and `weebill compare`."""

from __future__ import annotations

import contextlib
import functools
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from weebill.cli.agents.apps import complete_model, open_app
from weebill.cli.display.output import Output, with_output
from weebill.cli.inputs.params import FILE, LINE, NEW_FILE, CheckedPath
from weebill.core.errors import UsageError
from weebill.core.jsonable import Json, as_text

if TYPE_CHECKING:
    from weebill.evals import Case
    from weebill.evals.running.runner import AgentSource, Evaluation


def _choose_json(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        context.find_root().params["output_format"] = "json"


_json_option = click.option(
    "--json", is_flag=True, expose_value=False, callback=_choose_json, help="As --output json."
)


@click.command("eval")
@click.argument("cases", nargs=-1, required=True, type=CheckedPath(exists=True))
@click.option(
    "--agent",
    "-a",
    type=LINE,
    metavar="APP.py[:NAME]",
    help="Your agent or workflow, and any named checks.  [default: a plain agent]",
)
@click.option(
    "--model",
    "-m",
    "models",
    type=LINE,
    multiple=True,
    metavar="MODEL",
    shell_complete=complete_model,
    help="A model to measure. Repeat it for several.",
)
@click.option("--trials", type=click.IntRange(1), default=1, metavar="N", help="Runs of each case.")
@click.option(
    "--timeout", type=click.FloatRange(0, min_open=True), metavar="SECONDS", help="For a case."
)
@click.option(
    "--out", "-o", "results", type=NEW_FILE, help="Keep results here, to resume an interrupted run."
)
@click.option("--restart", is_flag=True, help="Do not resume an interrupted run.")
@click.option(
    "--report", "reports", type=NEW_FILE, multiple=True, help="Write a .html, .md or .json report."
)
@click.option("--ray", type=LINE, metavar="ADDRESS", help="Spread the cases over this Ray cluster.")
@click.option("--encoding", type=LINE, help="The cases' encoding, where it is not Unicode.")
@click.option("--dry-run", is_flag=True, help="Check the cases and list them, without a model.")
@_json_option
@with_output
def evaluate(
    out: Output,
    cases: tuple[Path, ...],
    agent: str | None,
    models: tuple[str, ...],
    results: Path | None,
    restart: bool,
    reports: tuple[Path, ...],
    encoding: str | None,
    dry_run: bool,
    **options: Any,
) -> int:
    """Score an agent on CASES: CSV, JSON Lines, JSON, YAML or TOML files, or folders of them.

    The smallest is a table with the columns `prompt` and `contains`. Exits 1 if a case fails.

    \b
    weebill eval cases.csv --agent app.py
    weebill eval cases.yaml -m smollm2-360m -m smollm2-1.7b --report report.html
    """
    from weebill.evals import Report, load_suites
    from weebill.evals.reports.report import check_target
    from weebill.evals.running.runner import Evaluation

    subject, swapped = _subject(agent, models, on_a_cluster=bool(options["ray"]))
    suites = load_suites(*cases, encoding=encoding)
    with contextlib.redirect_stdout(sys.stderr):
        job = Evaluation(
            subject, suites, models=swapped, out=results, resume=not restart, **options
        )
    for report in reports:
        if check_target(report).resolve() == (results and results.resolve()):
            raise UsageError(f"--out and --report both name {report}. Give each its own file.")
    if dry_run:
        out.records(_listed(suite.name, case) for suite in suites for case in suite)
        return 0
    out.check_fields(Report().to_dict())
    try:
        with contextlib.redirect_stdout(sys.stderr):
            _fetch_models(out, job)
            outcome = job.run_sync()
    except KeyboardInterrupt:
        hint = "The same command goes on from here." if results else "--out would let it resume."
        out.note(f"Stopped. {hint}")
        raise
    if out.for_people:
        out.record(None, str(outcome))
    else:
        out.record(outcome.to_dict())
    if outcome.resumed:
        out.note(f"{outcome.resumed:,} of these came from {results}. --restart runs them again.")
    for report in reports:
        outcome.save(report)
        out.note(f"Wrote {report}.")
    return 0 if outcome.passed else 1


def _subject(
    agent: str | None, models: tuple[str, ...], *, on_a_cluster: bool
) -> tuple[AgentSource, list[str] | None]:
    """What to evaluate, and the models to swap into it."""
    from weebill.agent import Agent

    if agent is None:
        return Agent(), list(models) or None
    app = open_app(agent, models[0] if len(models) == 1 else None)
    is_agent = isinstance(app, Agent)
    if len(models) > 1 and not is_agent:
        raise UsageError(
            f"{agent} is a workflow, which takes one --model at a time. "
            "Run it for each with the same --out, and then `weebill compare` that file."
        )
    return agent if on_a_cluster else app, list(models) if models and is_agent else None


def _fetch_models(out: Output, job: Evaluation) -> None:
    """Shows each download. Loading is left to the run: they may not fit in memory together."""
    from weebill.agent import Agent
    from weebill.cli.display.downloads import open_model
    from weebill.core import bridge
    from weebill.models.registry import availability

    for contender in () if job.ray else job.bench.contenders:
        agent = contender.agent
        if isinstance(agent, Agent):
            state = bridge.block(functools.partial(availability, agent.model))
            if state in ("downloadable", "downloading"):
                open_model(out, agent)


def _listed(suite: str, case: Case) -> Json:
    from weebill.evals import Check

    turns = case.conversation
    checks = [*(check for turn in turns for check in turn.checks), *case.checks]
    return {
        "suite": suite,
        "case": case.id,
        "prompts": [as_text(turn.prompt) for turn in turns],
        "checks": [Check.of(check).name for check in checks],
    }


@click.command()
@click.argument("results", nargs=-1, required=True, type=FILE)
@click.option("--markdown", is_flag=True, help="Print Markdown, as for a pull request.")
@_json_option
@with_output
def compare(out: Output, results: tuple[Path, ...], markdown: bool) -> None:
    """Compare runs case by case. RESULTS come from `weebill eval --out` or `--json`.

    A winner is named only if chance is an unlikely cause of the difference.

    \b
    weebill compare before.jsonl after.jsonl
    """
    from weebill import evals

    comparison = evals.compare(*results)
    out.check_fields(comparison.to_dict())
    out.record(comparison, comparison.to_markdown().rstrip() if markdown else str(comparison))
