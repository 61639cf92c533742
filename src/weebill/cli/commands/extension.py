"""`weebill web extension`: build the Chrome extension."""

from __future__ import annotations

import functools
from pathlib import Path

import click

from weebill.cli.commands.web_options import app_options, built_text
from weebill.cli.display.output import Output, with_output
from weebill.cli.inputs.params import LINE, NEW_FOLDER
from weebill.core.errors import UsageError


@click.command("extension")
@click.option("-o", "--out", "folder", type=NEW_FOLDER, default="extension", show_default=True)
@click.option("--zip", "zipped", is_flag=True, help="Also write the folder as a .zip beside it.")
@click.option(
    "--agent", metavar="APP.py[:NAME]", type=LINE, help="Put your own agent in the panel."
)
@app_options
@click.option("--name", type=LINE, default="weebill", show_default=True, help="As Chrome shows it.")
@click.option("--version", type=LINE, help="The extension's.  [default: weebill's]")
@click.option(
    "--starter",
    "starters",
    metavar="[LABEL[@PLAN]=]MESSAGE",
    type=LINE,
    multiple=True,
    help="A chip that sends this message, in place of the usual three.",
)
@click.option(
    "--search-url",
    type=LINE,
    help="A search page that answers ?q= in the HTML of DuckDuckGo.  [default: DuckDuckGo]",
)
@with_output
def extension(
    folder: Path,
    zipped: bool,
    agent: str | None,
    models: tuple[str, ...],
    include: tuple[Path, ...],
    require: tuple[str, ...],
    name: str,
    version: str | None,
    starters: tuple[str, ...],
    search_url: str | None,
    out: Output,
) -> None:
    """Build a Chrome extension: a side-panel agent for the page that you are on."""
    from weebill import __version__
    from weebill.browser.build import App
    from weebill.browser.extension import build
    from weebill.cli.commands.web_models import locate_model
    from weebill.core.apps import split_target

    if not agent and (include or require):
        raise UsageError("--include and --require are for your own agent. Name it with --agent.")
    settings = build.Settings(
        name, version or __version__, starters or build.STARTERS, search_url or build.SEARCH_URL
    )
    file, runnable = split_target(agent or build.DEFAULT_APP)
    locate = functools.partial(locate_model, carried=models, home=file.parent)
    app = App(file, runnable, include, require)
    built = build.write_extension(folder, app, locate, settings, models)
    archive = build.write_zip(folder) if zipped else None

    lines = [
        built_text(folder, built),
        *([f"Published from the app: {', '.join(built.app_files)}"] if agent else []),
        *([f"Packed as {archive}"] if archive else []),
        "Load it: open chrome://extensions, switch on Developer mode, and click Load unpacked.",
    ]
    out.record(vars(built) | {"zip": archive}, "\n".join(lines))
