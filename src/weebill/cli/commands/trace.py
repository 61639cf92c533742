"""`weebill trace`: look at a run that has been logged."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from weebill.cli.display.output import Output, with_output
from weebill.cli.display.trace_tree import print_tree
from weebill.cli.inputs.params import FILE, ID, NEW_FILE
from weebill.core.errors import UsageError
from weebill.core.files import save

if TYPE_CHECKING:
    pass


@click.command("trace")
@click.argument("file", type=FILE, required=False)
@click.option("--session", "-s", type=ID, help="Show this saved conversation's log.")
@click.option("--full", is_flag=True, help="Cut nothing, and show all that the model was sent.")
@click.option("--html", "page", type=NEW_FILE, help="Write a self-contained timeline to this file.")
@click.option("--prices", type=FILE, help='JSON: {"model": {"input": 0.3, "output": 2.5}}, $/M.')
@with_output
def show_trace(
    out: Output,
    file: Path | None,
    session: str | None,
    full: bool,
    page: Path | None,
    prices: Path | None,
) -> None:
    """Show the runs in FILE as a tree. Without FILE, show the latest `run` or `chat`.

    --output json gives the totals, and --output ndjson the events.
    """
    from weebill import trace
    from weebill.cli.inputs.reading import read_json
    from weebill.trace.metrics import metered

    source = _source(file, session)
    events, table = trace.read(source), read_json(prices) if prices else None
    meter = metered(events, table)
    if page:
        if not page.parent.is_dir():
            raise UsageError(f"There is no folder {page.parent} for the page.")
        if page.exists() and os.path.samefile(page, source):
            raise UsageError(f"{page} is the trace itself. Name another file for the page.")
        save(page, trace.html(events, prices=table).encode())
        out.record({"html": str(page)}, f"Wrote {page}")
    elif out.for_people:
        print_tree(out, events, full=full, prices=table)
    elif out.format == "ndjson":
        out.records(events)
    else:
        out.check_fields(["total", "turns"])
        out.record({"total": meter.total, "turns": meter.turns})


def _source(file: Path | None, session: str | None) -> Path:
    from weebill.cli.conversation import logs

    if file and session:
        raise UsageError("Name a file or a --session, not both.")
    if session and not logs.session_log(session).exists():
        raise UsageError(f"The session {session!r} has no log. See `weebill sessions`.")
    return file or (logs.session_log(session) if session else logs.latest_log())
