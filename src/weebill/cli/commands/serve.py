"""`weebill serve`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from weebill.cli.agents.apps import loading_with, model_option, open_app
from weebill.cli.display.output import Output, with_output
from weebill.cli.inputs.params import LINE
from weebill.cli.inputs.reading import at_a_terminal

if TYPE_CHECKING:
    from weebill.server.served_models import Offer


@click.command("serve")
@click.argument("app", type=LINE, metavar="[APP.py[:NAME]]", required=False)
@model_option
@click.option("--http", is_flag=True, help="Serve OpenAI's API, MCP and a chat page on a port.")
@click.option(
    "--host",
    type=LINE,
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Any but loopback needs a key.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8321,
    show_default=True,
    help="0 takes a free one.",
)
@click.option(
    "--api-key",
    metavar="KEY",
    envvar="WEEBILL_SERVE_KEY",
    help="The key that clients must send. WEEBILL_SERVE_KEY keeps it out of the list of processes.",
)
@click.option(
    "--allow-host",
    type=LINE,
    metavar="NAME",
    multiple=True,
    help="A host name that a proxy on this machine passes on. It needs a key.",
)
@click.option(
    "--allow-origin", type=LINE, metavar="URL", multiple=True, help="A site whose pages may use it."
)
@with_output
def serve(out: Output, app: str | None, model: str | None, http: bool, **options: Any) -> None:
    """Offer agents and models to other programs.

    With --http, the file's agents and workflows and the models on this device answer OpenAI's
    clients at /v1. MCP is at /mcp, and a chat at /.

    Without it, an agent and its tools speak MCP on standard input and output, so an MCP host
    starts it. Either way, the agent's policy and approver hold for every call.
    """
    if http:
        _serve_http(out, app, model, **options)
        return
    source_of = click.get_current_context().get_parameter_source
    if given := [name for name in options if source_of(name) is ParameterSource.COMMANDLINE]:
        raise click.UsageError(f"--{given[0].replace('_', '-')} goes with --http.")
    if app is None:
        raise click.UsageError("Name the APP.py to offer over MCP, or pass --http.")
    from weebill import mcp

    runnable = open_app(app, model)
    if at_a_terminal():
        click.echo("Waiting for an MCP client on standard input. Ctrl-D ends it.", err=True)
    mcp.serve(runnable)


def _serve_http(
    out: Output,
    app: str | None,
    model: str | None,
    *,
    host: str,
    port: int,
    api_key: str | None,
    allow_host: tuple[str, ...],
    allow_origin: tuple[str, ...],
) -> None:
    from weebill.core import bridge
    from weebill.core.apps import with_model
    from weebill.models.registry import named_default
    from weebill.server import listening
    from weebill.server.access import Access
    from weebill.server.app import Server
    from weebill.server.discovery import apps_in
    from weebill.server.served_models import Offer

    access = Access(api_key, None, allow_host, allow_origin)
    with listening.listen(host, port, has_key=api_key is not None) as listener:
        with loading_with(model):
            found = apps_in(app) if app else {}
        apps = {name: with_model(each, model) for name, each in found.items()}
        offer = Offer(apps, named_default(), installed=True)
        bridge.block(lambda: _load_models(offer, out))
        url, names = listening.url_of(listener), offer.names()
        lines = [
            f"Serving at {url}. Ctrl-C stops it.",
            f"  Chat        {url}/",
            f"  OpenAI API  {url}/v1",
            *([f"  MCP         {url}/mcp"] if offer.main else []),
            f"  Models      {', '.join(names) or 'none yet: run `weebill pull`'}",
        ]
        server = listening.uvicorn_for(Server(offer, access))
        try:
            out.record({"url": url, "models": names}, "\n".join(lines))
            server.run([listener])
        except KeyboardInterrupt:
            out.note("Stopped.")


async def _load_models(offer: Offer, out: Output) -> None:
    """Those that were named. This is the one time that a download can be agreed to."""
    from weebill.agent import Agent
    from weebill.core.errors import ModelError
    from weebill.tools.policy import scoped

    try:
        if isinstance(offer.main, Agent):
            with scoped(offer.main.policy):
                await offer.main._settings.model.choice.open()
        await offer.prepare()
    except ModelError as error:  # a server may come up later, and a model may be pulled
        out.note(f"Not ready yet: {error}", "yellow")
