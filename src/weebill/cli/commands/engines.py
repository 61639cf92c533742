"""`weebill ps`, `stop` and `doctor`: the engines that hold models in memory."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from weebill.cli.agents.apps import complete_model
from weebill.cli.display.output import Output, with_output
from weebill.cli.inputs.params import LINE
from weebill.core.jsonable import Json
from weebill.core.terminal import one_line, printable

if TYPE_CHECKING:
    from rich.table import Table

    from weebill.engine import Engine

# Named one by one, so that an engine's key is never printed.
_SHOWN = ("model", "path", "pid", "window", "slots", "threads", "memory", "idle_seconds", "log")


@click.command()
@with_output
def ps(out: Output) -> None:
    """List the models that are loaded. Each unloads itself when it has been idle for a while."""
    from weebill import engine
    from weebill.engine.errors import size_text

    def state(row: Json) -> str:
        return f"idle {row['idle_seconds']:.0f} s" if row["state"] == "idle" else str(row["state"])

    out.check_fields([*_SHOWN, "state"])
    columns = {"memory": lambda row: size_text(row["memory"]), "state": state}
    out.records(
        map(_row, engine.running()),
        {"model": "model", "pid": "pid", "window": "window", "slots": "slots", **columns},
        empty="No model is loaded.",
    )


@click.command()
@click.argument("model", type=LINE, required=False, shell_complete=complete_model)
@with_output
def stop(out: Output, model: str | None) -> None:
    """Unload MODEL, or every model, and free its memory. It loads again when it is needed."""
    from weebill import engine
    from weebill.engine import names

    out.check_fields(["model", "pid"])
    stopped = engine.stop(model)
    if model and not stopped:
        names.interpret(model)  # A misspelt name is an error; one that is not loaded is none.
    out.records(
        ({"model": each.model, "pid": each.pid} for each in stopped),
        line=lambda row: f"Stopped {row['model']}.",
        empty=f"{model} is not loaded." if model else "No model is loaded.",
    )


@click.command()
@click.option("--offline", is_flag=True, help="Do not ask the hub whether it answers.")
@with_output
def doctor(out: Output, offline: bool) -> int:
    """Check the engine, the memory, the folders, each model and the way to the hub."""
    import platform

    import weebill
    from weebill import engine
    from weebill.core import bridge

    out.check_fields(["subject", "ok", "detail"])
    versions = f"{weebill.__version__} on Python {platform.python_version()}, {platform.system()}"
    findings = [
        engine.Finding("weebill", True, versions),
        *bridge.block(lambda: engine.diagnose(network=not offline)),
    ]
    rows = [vars(finding) for finding in findings]
    if out.for_people:
        out.console.print(_checklist(rows))
    else:
        out.records(rows)
    return 0 if all(finding.ok for finding in findings) else 1


def _row(engine: Engine) -> Json:
    state = "loading" if not engine.ready else "busy" if engine.busy else "idle"
    return {name: getattr(engine, name) for name in _SHOWN} | {"state": state}


def _checklist(rows: list[Json]) -> Table:
    from rich.table import Column, Table
    from rich.text import Text

    grid = Table.grid(Column(), Column(max_width=24), Column(overflow="fold"), padding=(0, 1))
    for row in rows:
        mark = Text("✓", "green") if row["ok"] else Text("✗", "bold red")
        detail = Text(printable(row["detail"]), "" if row["ok"] else "red")
        grid.add_row(mark, Text(one_line(row["subject"]), "bold"), detail)
    return grid
