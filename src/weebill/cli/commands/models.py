"""`weebill models`, `pull` and `rm`: the models on this device."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from weebill.cli.agents.apps import complete_model
from weebill.cli.display.output import Output, with_output
from weebill.cli.inputs.params import LINE, NEW_FOLDER
from weebill.core.jsonable import Json

if TYPE_CHECKING:
    from rich.text import Text

    from weebill.engine import Installed
    from weebill.models.catalogue import Entry


@click.command("models")
@with_output
def list_models(out: Output) -> None:
    """List the catalogue and the models on this device. Nothing is contacted."""
    from weebill import engine
    from weebill.engine import names
    from weebill.engine.errors import size_text
    from weebill.models.addresses import without_secrets
    from weebill.models.catalogue import CATALOGUE, EMBEDDER, EMBEDDERS
    from weebill.models.registry import named_default

    here = {model.name: model for model in engine.installed()}
    known = CATALOGUE | EMBEDDERS
    default = named_default() or names.default().name
    rows = [
        _model_row(name, known.get(name), here.get(name))
        | {"default": name == default, "kind": "embedder" if name in EMBEDDERS else "chat"}
        for name in dict.fromkeys([*CATALOGUE, *here, EMBEDDER.name])
    ]
    out.check_fields(rows[0])

    def state(row: Json) -> Text:
        from rich.text import Text

        if row["installed"]:
            return Text(f"{size_text(row['bytes'])} on disk", "green")
        return Text(f"{size_text(row['download_bytes'])} to fetch")

    def name(row: Json) -> str:
        mark = " *" if row["default"] else " (embedder)" if row["kind"] == "embedder" else ""
        return f"{row['name']}{mark}"

    out.records(
        rows,
        {
            "name": name,
            "size": state,
            "licence": "licence",
            "tested": lambda row: "yes" if row["tested"] else "no",
        },
    )
    if out.for_people:
        shown = without_secrets(default) if "://" in default else default
        first = "* The default." if default in known | here else f"The default is {shown}."
        out.note(f"\n{first} Fetch one with `weebill pull NAME`.")


def _model_row(name: str, entry: Entry | None, installed: Installed | None) -> Json:
    return {
        "name": name,
        "installed": installed is not None,
        "path": installed and str(installed.path),
        "bytes": installed.bytes if installed else entry and entry.disk_bytes,
        "download_bytes": entry and entry.download_bytes,
        "repo": entry and entry.repo,
        "licence": entry and entry.licence,
        "tested": bool(entry and entry.tested),
    }


@click.command()
@click.argument("model", type=LINE, required=False, shell_complete=complete_model)
@click.option("--to", type=NEW_FOLDER, metavar="DIR", help="Gather it in a folder that can move.")
@click.option("--dry-run", is_flag=True, help="Say how much would be downloaded.")
@with_output
def pull(out: Output, model: str | None, to: Path | None, dry_run: bool) -> None:
    """Download MODEL, or the default model. An interrupted download resumes."""
    from weebill import engine
    from weebill.cli.display.downloads import Downloads
    from weebill.core import bridge
    from weebill.engine import names, pulling
    from weebill.engine.downloads import releases
    from weebill.engine.errors import size_text
    from weebill.models.registry import named_default

    model = model or named_default()
    if model != releases.PROJECT:
        names.interpret(model)
    if dry_run:
        state = bridge.block(lambda: pulling.dry_run(model))
        facts = {"status": state.status, "bytes": state.bytes, "reason": state.reason}
        out.record(facts, state.reason or "It is already on this device.")
        return
    out.check_fields(["name", "path", "bytes"])
    with Downloads(out) as downloads:
        got = bridge.block(lambda: engine.pull(model, to=to, notify=downloads.notify))
    out.record(vars(got), f"{got.name} is ready: {got.path} ({size_text(got.bytes)})")
    if to and out.for_people:
        out.note("On the other machine, set WEEBILL_MODELS to that folder, and WEEBILL_OFFLINE=1.")


@click.command("rm")
@click.argument(
    "models", type=LINE, nargs=-1, required=True, metavar="MODEL...", shell_complete=complete_model
)
@with_output
def remove(out: Output, models: tuple[str, ...]) -> None:
    """Unload and delete downloaded models, or what there is of an unfinished download."""
    from weebill import engine
    from weebill.engine.errors import size_text

    out.check_fields(["name", "freed_bytes"])
    out.records(
        ({"name": name, "freed_bytes": engine.remove(name)} for name in dict.fromkeys(models)),
        line=lambda row: f"Deleted {row['name']}, which frees {size_text(row['freed_bytes'])}.",
    )
