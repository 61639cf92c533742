"""`weebill web`: build a static site for an agent, and serve it."""

from __future__ import annotations

import functools
from pathlib import Path

import click

from weebill.cli.commands.extension import extension
from weebill.cli.commands.web_options import app_options, built_text
from weebill.cli.display.output import Output, with_output
from weebill.cli.inputs.params import FOLDER, LINE, NEW_FOLDER
from weebill.core.errors import UsageError


@click.group("web")
def web() -> None:
    """Run an agent in the visitor's browser."""


@web.command("build")
@click.argument("app", metavar="APP.py[:NAME]", type=LINE)
@click.option("-o", "--out", "folder", type=NEW_FOLDER, default="site", show_default=True)
@app_options
@click.option(
    "--public",
    type=FOLDER,
    help="Your own pages, to copy into the site.  [default: public/ beside the app]",
)
@click.option("--embed", is_flag=True, help="Write only weebill/, for a site that exists.")
@with_output
def build(
    app: str,
    folder: Path,
    models: tuple[str, ...],
    include: tuple[Path, ...],
    require: tuple[str, ...],
    public: Path | None,
    embed: bool,
    out: Output,
) -> None:
    """Build a static site for an agent. Visitors can read all of the app's Python."""
    from weebill.browser.build import App, write_runtime, write_site
    from weebill.cli.commands.web_models import locate_model
    from weebill.core.apps import split_target

    if embed and public:
        raise UsageError("--embed writes no pages, so it cannot go with --public.")
    file, name = split_target(app)
    source = App(file, name, include, require)
    locate = functools.partial(locate_model, carried=models, home=file.parent)
    if embed:
        built = write_runtime(folder / "weebill", source, locate, models)
    else:
        beside = file.parent / "public"
        pages = public or (beside if beside.is_dir() else None)
        built = write_site(folder, source, locate, models, pages)

    next_step = (
        'Add to your page:\n  <script type="module" src="weebill/weebill.js"></script>\n'
        '  <weebill-chat layout="floating"></weebill-chat>'
        if embed
        else f"Try it: weebill web serve {folder}"
    )
    out.record(
        built,
        f"{built_text(folder, built)}\n"
        f"Published from the app: {', '.join(built.app_files)}\n{next_step}",
    )


@web.command("serve")
@click.argument("site", type=FOLDER, default="site")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@with_output
def serve(site: Path, port: int, out: Output) -> None:
    """Serve a built site to this machine, until Ctrl-C. Port 0 takes a free one."""
    from weebill.browser.build.server import site_server

    if not any(site.rglob("*.html")):
        raise UsageError(f"{site} has no page. Make one with `weebill web build app.py -o {site}`.")
    with site_server(site, port) as server:
        url = f"http://127.0.0.1:{server.server_port}/"
        try:
            out.record({"url": url}, f"Serving {site} at {url} (Ctrl-C stops it)")
            server.serve_forever()
        except KeyboardInterrupt:
            out.note("Stopped.")


web.add_command(extension)
