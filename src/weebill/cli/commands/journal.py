"""`weebill events`, `undo` and `replay`."""

from __future__ import annotations

import contextlib
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from weebill.cli.display.output import Output, with_output
from weebill.cli.inputs.params import FILE, FOLDER, ID, LINE, PATH
from weebill.core.errors import UsageError
from weebill.core.jsonable import Json
from weebill.core.terminal import one_line

if TYPE_CHECKING:
    from weebill.journal import Journal, JournalEvent
    from weebill.journal.history import History

ToolList = list[Callable[..., Any]]

_STORED = (
    "format id time phase tool of within run session agent target "
    "arguments before after result reverse reason metadata spilled"
)
_REPORTED = ("id", "status", "tool", "run", "target", "arguments", "files")

_journal = click.option(
    "--journal", "path", type=FILE, help="The journal's file.  [default: the app's, or weebill's]"
)
_app = click.option("--app", type=PATH, help="The Python file that defines the tools.")
_dry_run = click.option("--dry-run", is_flag=True, help="Say what would be done, and do nothing.")


def _filters(command: Callable[..., Any]) -> Callable[..., Any]:
    for name in ("until", "since"):
        example = "2026-03-01" if name == "since" else "2026-03-01T14:30"
        explained = f"Only events {name} this time, such as {example}."
        command = click.option(f"--{name}", type=LINE, metavar="TIME", help=explained)(command)
    for name in ("target", "agent", "session", "run", "tool"):
        explained = f"Only events of this {name}. It can be repeated."
        command = click.option(f"--{name}", type=LINE, multiple=True, help=explained)(command)
    return command


@click.command("events")
@_journal
@click.option("--id", type=ID, multiple=True, help="Only this event.")
@click.option(
    "--phase",
    type=click.Choice(["plan", "commit", "rollback", "checkpoint"]),
    multiple=True,
    help="Only events of this phase.",
)
@_filters
@click.option("--unfinished", is_flag=True, help="Only calls whose outcome is unknown.")
@with_output
def events(out: Output, path: Path | None, unfinished: bool, **filters: Any) -> None:
    """List the events in a journal, the oldest first."""
    out.check_fields(_STORED.split())
    journal, _ = _open(out, path, None)
    found = (journal.unfinished if unfinished else journal.events)(**_given(filters))
    out.records(found, line=_event_line, empty=f"No such events are in {journal.path}.")


@click.command("undo")
@click.argument("event", type=ID, required=False)
@click.option("--run", type=ID, help="Undo a whole run: its id, or 'last'.")
@_journal
@_app
@click.option("--force", is_flag=True, help="Go on although something has changed since.")
@click.option("--skip-irreversible", is_flag=True, help="Pass over what has no reverse.")
@_dry_run
@with_output
def undo(out: Output, path: Path | None, app: Path | None, **options: Any) -> None:
    """Reverse the latest change, the change EVENT, or a whole run.

    Changes to files need nothing more. For other tools, name their file with --app.
    """
    out.check_fields(_REPORTED)
    with contextlib.redirect_stdout(sys.stderr):
        journal, tools = _open(out, path, app)
        status = "would undo" if options["dry_run"] else "undone"
        _report(out, status, lambda: journal.undo_sync(tools=tools, **options))


@click.command("replay")
@_journal
@_app
@click.option("--workspace", type=FOLDER, help="Apply a workspace's changes to this folder.")
@click.option("--into", type=LINE, help="A name for the destination. Each gets a change once.")
@_filters
@click.option(
    "--interrupted",
    type=click.Choice(["retry", "skip"]),
    help="What to do with the call in which an earlier replay was killed.",
)
@_dry_run
@with_output
def replay(
    out: Output, path: Path | None, app: Path | None, workspace: Path | None, **options: Any
) -> None:
    """Apply a journal's changes again, with the tools of --app or to a --workspace.

    Undone and failed changes are left out. Run again, it goes on from where it stopped.
    """
    out.check_fields(_REPORTED)
    if not (app or workspace):
        raise UsageError("Say where the changes go: --app FILE or --workspace FOLDER.")
    options = _given(options)
    with contextlib.redirect_stdout(sys.stderr):
        journal, tools = _open(out, path, app)
        if workspace:
            from weebill.workspace import Workspace

            destination = Workspace(workspace, journal=journal)
            tools += destination.tools()
            options.setdefault("into", str(destination.folder))
            options["target"] = _source(journal, options, str(destination.folder))
        status = "would apply" if options.get("dry_run") else "applied"
        _report(out, status, lambda: journal.replay_sync(tools, **options))


def _source(journal: Journal, options: Json, destination: str) -> list[str]:
    """The one workspace whose changes are meant, since a journal may hold those of many."""
    filters = {k: v for k, v in options.items() if k not in ("into", "interrupted", "dry_run")}
    sources = {each.target for each in journal.changes(**filters) if each.files and each.target}
    if sources == {destination}:
        raise UsageError(f"These changes were made in {destination}. Name another --workspace.")
    sources.discard(destination)
    if len(sources) > 1:
        listed = ", ".join(sorted(sources))
        raise UsageError(f"The journal holds several workspaces. Pick a --target: {listed}.")
    return list(sources)


def _given(options: Json) -> Json:
    given = {name: value for name, value in options.items() if value}
    if "target" in given:  # a workspace is recorded by its full path
        given["target"] = [*given["target"], *(str(Path(t).resolve()) for t in given["target"])]
    return given


def _open(out: Output, path: Path | None, app: Path | None) -> tuple[Journal, ToolList]:
    from weebill.journal import Journal

    journals, tools = _read_app(app) if app else ([], [])
    places = {journal.path for journal in journals}
    if path is None and len(places) > 1:
        raise UsageError(f"{app} has several journals. Name one with --journal.")
    codecs = {codec.name: codec for journal in journals for codec in journal.codecs.own}
    journal: Journal = Journal(
        path or next(iter(places), None),
        codecs=codecs.values(),
        on_damage=lambda line: out.note(
            f"Line {line} of {journal.path} is torn or damaged, and was skipped.", "yellow"
        ),
    )
    return journal, tools


def _read_app(app: Path) -> tuple[list[History], ToolList]:
    """Its journals; and its functions and tools, with those of its agents and journals."""
    from weebill.core.apps import load_module, split_target
    from weebill.journal import Journal
    from weebill.journal.tracking import tracking_of
    from weebill.tools import Tool
    from weebill.workspace import Workspace

    values = list(vars(load_module(split_target(app)[0])).values())
    tools: ToolList = [value for value in values if inspect.isfunction(value)]
    tools += [each for each in _held_tools(values) if isinstance(each, Tool)]
    journals = [value for value in values if isinstance(value, Journal)]
    journals += [value.journal for value in values if isinstance(value, Workspace)]
    histories = [journal._history for journal in journals]
    histories += [tracking.journal for tracking in map(tracking_of, tools) if tracking]
    return histories, [*tools, *(each for known in histories for each in known.tracked.values())]


def _held_tools(values: Iterable[Any]) -> Iterator[Any]:
    from weebill.agent import Agent
    from weebill.tools import Toolbox

    for value in values:
        if isinstance(value, Agent):
            yield from _held_tools(value.tools)
        else:
            yield from value if isinstance(value, list | tuple | Toolbox) else [value]


def _report(out: Output, status: str, act: Callable[[], Sequence[JournalEvent]]) -> None:
    from weebill.journal import JournalError

    def show(done: Sequence[JournalEvent]) -> None:
        rows = (_row(event, status) for event in done)
        out.records(rows, line=_report_line, empty="There is nothing to do.")

    try:
        show(act())
    except JournalError as error:
        if error.done:
            show(error.done)
        raise


def _row(event: JournalEvent, status: str) -> Json:
    known = {"status": status, "files": event.files, **event.to_dict()}
    return {name: known.get(name) for name in _REPORTED}


def _report_line(row: Json) -> str:
    place = f"  in {one_line(row['target'])}" if row["files"] and row["target"] else ""
    return f"{row['status']}  {row['id']}  {_call_text(row)}{place}"


def _event_line(event: JournalEvent) -> str:
    what = f"undoes {event.of}" if event.reason == "undone" else _call_text(event.to_dict())
    when = event.time.astimezone().isoformat(" ", "seconds")[:19]
    return f"{when}  {event.id}  {event.phase:<10}  {event.run or '-':<16}  {what}"


def _call_text(record: Json) -> str:
    from weebill.trace.captions import call_caption

    call = {"name": record["tool"], "arguments": record.get("arguments") or {}}
    return one_line(call_caption(call), 100)
