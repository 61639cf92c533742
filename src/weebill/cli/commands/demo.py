"""`weebill demo`: a small agent at work, live."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

import click

from weebill.cli.agents.apps import model_option
from weebill.cli.display.output import Output
from weebill.core.terminal import one_line, printable

if TYPE_CHECKING:
    from weebill.agent import Agent

_NEXT = {
    "weebill trace": "see what the model was asked",
    "weebill chat": "talk with the model",
    "weebill run -a app.py": "run an agent of your own",
}


@click.command()
@click.argument("questions", nargs=-1, metavar="[QUESTION]...")
@model_option
@click.option("--yes", "-y", is_flag=True, help="Download the model without asking.")
def demo(questions: tuple[str, ...], model: str | None, yes: bool) -> int:
    """Watch an order-desk agent call Python functions, and answer from their results.

    The shop has the orders A-1024 and A-2048, and sells kettles, toasters and teapots.
    """
    from weebill.cli.agents.agent_options import AgentOptions
    from weebill.cli.commands import order_desk
    from weebill.cli.conversation.dialogue import TerminalDialogue
    from weebill.cli.display.indenting import Hanging

    out = Output()
    agent = order_desk.agent.replace(model=model, download=yes or None)
    _introduce(out, agent)
    _load(out, agent)
    dialogue = TerminalDialogue(out, agent, AgentOptions(), workings=out.console, indent="  ")
    reasons = set()
    for question in questions or order_desk.QUESTIONS:
        out.console.print()
        out.console.print(Hanging("› ", printable(question), "bold"))
        reasons.add(dialogue.say(question).stop_reason)
    out.console.print()
    _suggest(out, logged=dialogue.log is not None)
    return 0 if reasons == {"done"} else 1


def _introduce(out: Output, agent: Agent) -> None:
    from rich import box
    from rich.console import Group
    from rich.panel import Panel
    from rich.text import Text

    from weebill.cli.display.indenting import Hanging
    from weebill.tools.toolbox import known_tools

    lines = [Hanging("Role   ", str(agent.instruction), lead_style="dim")]
    for index, tool in enumerate(known_tools(agent.tools).values()):
        signature = f"{tool.name}({', '.join(tool.parameters['properties'])})"
        text = Text.assemble((f"{signature:<22}", "cyan"), (tool.description, "dim"))
        lines.append(Hanging("       " if index else "Tools  ", text, lead_style="dim"))
    title = Text.assemble(("weebill", "bold"), " · an order desk with two Python functions")
    panel = Panel(Group(*lines), box.ROUNDED, title=title, title_align="left", expand=False)
    out.console.print(panel)


def _load(out: Output, agent: Agent) -> None:
    """Fetch and warm the model, so that the times under the answers are theirs alone."""
    from weebill.cli.conversation.preview import model_names
    from weebill.cli.display.downloads import open_model
    from weebill.trace.captions import seconds_text

    model_names(agent)
    _state_the_download(out, agent)
    started = time.perf_counter()
    model = open_model(out, agent)
    with out.status.status("Reading the role and the tools", spinner_style="dim"):
        agent.ready_sync()
    where = "on another machine" if model.remote else "on this device"
    ready = seconds_text(time.perf_counter() - started)
    out.console.print(f"  {one_line(model.name)}, {where}, ready in {ready}", style="dim")


def _state_the_download(out: Output, agent: Agent) -> None:
    """Where consent came beforehand, no prompt will say what it costs."""
    from weebill.core import bridge
    from weebill.engine import names
    from weebill.engine.downloads import consent
    from weebill.engine.errors import size_text
    from weebill.models import availability
    from weebill.models.catalogue import FALLBACK
    from weebill.models.registry import candidates

    if not consent.given(agent.download):
        return
    state, (named,) = bridge.block(lambda: availability(agent.model)), candidates(agent.model)
    if state == "downloadable" and state.bytes:
        news = f"Fetching {named or names.default().name} once: {size_text(state.bytes)}."
        if named is None:
            size = size_text(FALLBACK.download_bytes)
            news += f" If the hub refuses it, {FALLBACK.name} ({size}) is fetched instead."
        out.console.print(one_line(news))


def _suggest(out: Output, *, logged: bool) -> None:
    from weebill.cli.display.indenting import Hanging

    out.console.print("The shop is made up. The calls and answers were made just now.", style="dim")
    for command, purpose in _NEXT.items():
        if logged or "trace" not in command:
            out.console.print(Hanging(f"  {command:<24}", purpose, "dim", lead_style="none"))
