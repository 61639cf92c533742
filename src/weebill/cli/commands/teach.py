"""`weebill teach`: train a small model for one application."""

from __future__ import annotations

import contextlib
import importlib.util
import math
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from weebill.cli.agents.apps import complete_model, open_app
from weebill.cli.display.output import Output, with_output
from weebill.cli.inputs.params import FILE, ID, LINE, NEW_FILE, PATH
from weebill.core.errors import DownloadRequired, UsageError

if TYPE_CHECKING:
    from weebill.agent import Agent
    from weebill.models.contract import Model
    from weebill.teaching.own.exam import ExamScore
    from weebill.teaching.own.job import TeachingReport

_LOGGED_STEPS = 20
_VERDICTS = {
    "better": "The taught model is better (p = {p:.2g}).",
    "unproven": "The taught model passed more, but that may be chance (p = {p:.2g}). "
    "More minutes give it more training and more cases.",
    "no better": "The taught model is no better than its base. Give it more minutes, or examples.",
    "unmeasured": "There were too few examples to hold any back, so nothing was measured.",
}


@click.command()
@click.argument("app", type=LINE, metavar="APP.py[:NAME]")
@click.option(
    "--out", "-o", "target", type=NEW_FILE, required=True, help="The .gguf file to write."
)
@click.option(
    "--base",
    type=LINE,
    metavar="MODEL",
    shell_complete=complete_model,
    help="A catalogue name, hf:owner/repo or a folder of safetensors.  [default: weebill-350m]",
)
@click.option(
    "--minutes",
    type=click.FloatRange(0, min_open=True),
    default=60,
    metavar="N",
    help="For all of the work, downloads apart.  [default: 60]",
)
@click.option(
    "--teacher",
    type=LINE,
    metavar="MODEL",
    shell_complete=complete_model,
    help="Words the requests; `none` does without.  [default: the default local model]",
)
@click.option(
    "--language", multiple=True, type=LINE, help="Of the teacher's requests.  [default: en]"
)
@click.option("--requests", type=FILE, multiple=True, help="Example requests, one on each line.")
@click.option("--cases", type=PATH, multiple=True, help="Eval cases: a file or a folder.")
@click.option("--session", type=ID, multiple=True, help="A conversation that --session has saved.")
@click.option("--sessions", type=FILE, multiple=True, help="A store of sessions, or one as JSON.")
@click.option("--labels", type=FILE, multiple=True, help="A table of texts and their typed output.")
@click.option("--yes", "-y", is_flag=True, help="Agree to download the base and the teacher.")
@with_output
def teach(
    out: Output,
    app: str,
    target: Path,
    base: str | None,
    minutes: float,
    teacher: str | None,
    language: tuple[str, ...],
    requests: tuple[Path, ...],
    cases: tuple[Path, ...],
    session: tuple[str, ...],
    sessions: tuple[Path, ...],
    labels: tuple[Path, ...],
    yes: bool,
) -> None:
    """Train a small model for an agent's tools or typed output, and write it as a GGUF file.

    Only tools that are declared read-only are run. After an interruption, the same command goes on.

    \b
    weebill teach desk.py --minutes 60 -o desk.gguf
    weebill teach triage.py --labels tickets.csv -o triage.gguf
    """
    if not all(map(importlib.util.find_spec, ("torch", "peft", "transformers", "jinja2"))):
        raise UsageError('Teaching needs its extra: pip install "weebill[teach]"')
    from weebill.agent import Agent
    from weebill.cli.conversation.session_store import session_store
    from weebill.cli.display.downloads import Downloads
    from weebill.core import bridge
    from weebill.teaching.base_model import DEFAULT, Base
    from weebill.teaching.own.application import Application
    from weebill.teaching.own.job import TeachingJob, TeachingReport
    from weebill.teaching.own.material import Material

    out.check_fields(TeachingReport.__annotations__)
    _check_target(target, minutes)
    agent = open_app(app)
    if not isinstance(agent, Agent):
        raise UsageError(f"{app} is not an Agent. Name the one to teach, as in app.py:name.")
    application = bridge.block(lambda: Application.of(agent))
    if not (application.tools or labels):
        raise UsageError("The agent has no tools. To teach it a typed output, give --labels.")
    if not application.tools and (requests or cases or session or sessions):
        raise UsageError("The agent has no tools, so it can be taught only from --labels.")
    stores: list[tuple[Any, tuple[str, ...]]] = [
        *((path, ()) for path in sessions),
        *([(session_store(), session)] if session else []),
    ]
    material = bridge.block(
        lambda: Material.read(application, requests, cases, stores, labels, language)
    )
    with Downloads(out) as downloads:
        start = bridge.block(
            lambda: Base.open(base or DEFAULT, download=yes or None, notify=downloads.notify)
        )

    def open_teacher() -> Model | None:
        return _teacher(out, agent, teacher, download=yes or None)

    with _progress(out) as tell:
        job = TeachingJob(
            application, material, start, target.absolute(), minutes, open_teacher, tell
        )
        try:
            report = job.run()
        except KeyboardInterrupt:
            out.note("Interrupted. The same command goes on from here.", "yellow")
            raise
    out.record(report, _summary(report))


def _check_target(target: Path, minutes: float) -> None:
    """Now, and not after an hour's work."""
    from weebill.core.privacy import SWITCH, is_private

    if is_private():
        raise UsageError(f"Teaching keeps its lessons on the disk, which {SWITCH} forbids.")
    if not math.isfinite(minutes):
        raise UsageError("--minutes must be a finite number.")
    if target.suffix.lower() != ".gguf":
        raise UsageError(f"{target} must end in .gguf.")
    if not (target.parent.is_dir() and os.access(target.parent, os.W_OK)):
        raise UsageError(f"{target.parent} is not a folder that can be written to.")


def _teacher(out: Output, agent: Agent, name: str | None, download: bool | None) -> Model | None:
    from weebill.agent import Agent
    from weebill.cli.display.downloads import open_model
    from weebill.engine import EmbeddedModel

    if name == "none":
        return None
    # Not WEEBILL_MODEL, which may be a remote one.
    model = name or EmbeddedModel(download=download)
    try:
        opened = open_model(out, Agent(model=model, policy=agent.policy, download=download))
    except DownloadRequired:
        if name:
            raise
        out.note("No teacher is on this device, so none is used. --yes fetches one.", "yellow")
        return None
    where = " It is remote, and is sent your tools and examples." if opened.remote else ""
    out.note(f"The teacher is {opened.name}.{where}")
    return opened


@contextlib.contextmanager
def _progress(out: Output) -> Iterator[Callable[[str, float, float], None]]:
    """A bar on a terminal. In a log, a line for each stage and each twentieth of the time."""
    from rich import progress as ui

    from weebill.core.terminal import one_line

    columns = (ui.BarColumn(20), ui.TextColumn("{task.description}", markup=False))
    bar = ui.Progress(*columns, console=out.status, transient=True)
    task, told = bar.add_task(""), set[tuple[str, int]]()

    def tell(doing: str, spent: float, total: float) -> None:
        minutes, seconds = divmod(round(max(total - spent, 0)), 60)
        line = f"{minutes}:{seconds:02} left. {one_line(doing)}"
        stage = re.sub(r"[\d.]+", "", doing), int(_LOGGED_STEPS * spent / total)
        if out.status.is_terminal:
            bar.start()  # Only now, or it would draw over a question about a download.
            bar.update(task, description=line, completed=spent, total=total)
        elif stage not in told:
            told.add(stage)
            out.note(line)

    try:
        yield tell
    finally:
        if bar.live.is_started:
            bar.stop()


def _summary(report: TeachingReport) -> str:
    from weebill.terminal_tables import plain_table
    from weebill.trace.captions import seconds_text

    def row(name: str, score: ExamScore) -> list[str]:
        low, high = score.interval
        counts = (str(score.asked_first), str(score.wrong_writes), seconds_text(score.seconds))
        return [name, f"{score.passed} of {score.cases}", f"{low:.0%} to {high:.0%}", *counts]

    titles = ["Held back", "Passed", "95% interval", "Asked first", "Wrong writes", "A case"]
    table = plain_table([titles, row("Before", report.before), row("After", report.after)])
    lines = [
        _VERDICTS[report.verdict].format(p=report.p_value),
        *report.remarks,
        f"{report.base} was taught {report.lessons} lessons on the {report.device}. "
        f"All of it took {report.minutes:.1f} minutes.",
        f"It is in {report.model}, which `model=` and --model take.",
    ]
    return "\n".join([table, "", *lines] if report.before.cases else lines)
