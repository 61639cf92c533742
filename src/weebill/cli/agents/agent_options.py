"""The options that `run` and `chat` share, and the agent that they describe."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from weebill.cli.agents.apps import model_option, open_app
from weebill.cli.agents.servers import ModelServer, address_in, api_key, mcp_tools
from weebill.cli.display.output import F, Output
from weebill.cli.inputs.params import FILE, FOUND, ID, LINE, NEW_FILE
from weebill.core.errors import UsageError

if TYPE_CHECKING:
    from weebill.agent import Agent
    from weebill.core.runnable import Runnable
    from weebill.storage import Documents

_NOTES_SHOWN = 20
_OPTIONS = (
    click.option(
        "--agent",
        "-a",
        type=LINE,
        metavar="APP.py[:NAME]",
        help="Your agent or workflow. NAME defaults to `agent`.",
    ),
    model_option,
    click.option("--model-name", type=LINE, metavar="NAME", help="Which of a server's models."),
    click.option("--api-key", metavar="KEY", help="The key for that server."),
    click.option("--api-key-env", metavar="VARIABLE", help="The variable that holds the key."),
    click.option("--temperature", "-t", type=click.FloatRange(0, 2), help="0 is the most exact."),
    click.option("--window", type=click.IntRange(1), metavar="N", help="The context, in tokens."),
    click.option("--instruction", "-i", help="The agent's role, in place of its own."),
    click.option("--docs", type=FOUND, metavar="PATH", help="Answer from this folder or file."),
    click.option("--encoding", type=LINE, help="The encoding of files that are not Unicode."),
    click.option("--attach", type=FILE, multiple=True, help="A document, an image or a sound."),
    click.option(
        "--mcp",
        type=LINE,
        multiple=True,
        metavar="COMMAND|ADDRESS",
        help="Use the tools of this MCP server.",
    ),
    click.option("--data", type=FILE, help="Answer from this SQLite, CSV or xlsx file."),
    click.option("--session", "-s", type=ID, help="Start or continue a saved conversation."),
    click.option("--max-steps", type=click.IntRange(1), metavar="N", help="Rounds of tool calls."),
    click.option("--yes", "-y", is_flag=True, help="Approve every call that asks for approval."),
    click.option("--log", type=NEW_FILE, help="Append the events here, not to the usual log."),
    click.option("--no-log", is_flag=True, help="Log no events. So does WEEBILL_NO_LOG=1."),
)
_SETTINGS = ("instruction", "max_steps", "temperature", "window")


def agent_options(command: F) -> F:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@dataclass(frozen=True, kw_only=True)
class AgentOptions:
    agent: str | None = None
    model: str | None = None
    model_name: str | None = None
    api_key: str | None = field(default=None, repr=False)
    api_key_env: str | None = field(default=None, repr=False)
    temperature: float | None = None
    window: int | None = None
    instruction: str | None = None
    docs: Path | None = None
    encoding: str | None = None
    attach: tuple[Path, ...] = ()
    mcp: tuple[str, ...] = ()
    data: Path | None = None
    session: str | None = None
    max_steps: int | None = None
    yes: bool = False
    log: Path | None = None
    no_log: bool = False

    def server(self) -> ModelServer | None:
        """The server that the command line names, if any."""
        address = address_in(self.model) if self.model or not self.agent else None
        key = api_key(self.api_key, self.api_key_env)
        if address is None and (self.model_name or key):
            raise UsageError("--model-name and a key go with a server's address as --model.")
        return ModelServer(address, key) if address else None


def build(options: AgentOptions, docs: Documents | None) -> Runnable:
    """Nothing is loaded or contacted, but the app's own file runs."""
    from weebill.agent import Agent, Session

    app = open_app(options.agent, options.model) if options.agent else Agent(model=options.model)
    if isinstance(app, Session):
        if options.session:
            raise UsageError(f"{options.agent} is a session already. Name its agent instead.")
        app.agent = _adjusted(app.agent, options, docs)
        return app
    if isinstance(app, Agent):
        return _adjusted(app, options, docs)
    sources = ("docs", "data", "mcp")
    for name in (*_SETTINGS, "model_name", "api_key", "api_key_env", *sources, "session"):
        if getattr(options, name) not in (None, ()):
            flag = name.replace("_", "-")
            raise UsageError(f"--{flag} is for an Agent, and {options.agent} is a workflow.")
    return app


def _adjusted(agent: Agent, options: AgentOptions, docs: Documents | None) -> Agent:
    from weebill.tools import ask_in_terminal

    given = {name: getattr(options, name) for name in ("model", *_SETTINGS)}
    changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if (server := options.server()) and (options.model_name or server.key):
        changes["model"] = server.model(options.model_name, options.window or agent.window)
    if options.mcp:
        agent = agent.replace(tools=[*agent.tools, *mcp_tools(options.mcp)])
    if options.data:
        from weebill.rows.files import table_tools

        agent = agent.replace(
            tools=[*agent.tools, table_tools(options.data, encoding=options.encoding)]
        )
    if options.yes and agent.approve is ask_in_terminal:
        changes["approve"] = None
    if docs and (options.agent or options.mcp or options.data):
        changes["tools"] = [*agent.tools, docs]
    elif docs:
        from weebill.strategies import Retrieve

        changes["strategy"] = Retrieve(docs)
    return agent.replace(**changes) if changes else agent


def open_documents(options: AgentOptions) -> Documents | None:
    if options.docs is None:
        return None
    from weebill.storage import documents

    return documents(options.docs, encoding=options.encoding)


def index_documents(out: Output, docs: Documents) -> int:
    """Returns how many files can be searched."""
    from rich import progress as ui

    from weebill.core import bridge

    columns = (ui.TextColumn("Indexing"), ui.BarColumn(), ui.MofNCompleteColumn())
    hidden = not out.status.is_terminal
    with ui.Progress(*columns, console=out.status, transient=True, disable=hidden) as bar:
        task = bar.add_task("", total=None)
        report = bridge.block(
            lambda: docs.index(lambda done, total: bar.update(task, completed=done, total=total))
        )
    notes = [f"Not read in {file}: {what}" for file, what in report.partial.items()]
    notes += [f"Skipped {file}: {reason}" for file, reason in report.skipped.items()]
    for note in notes[:_NOTES_SHOWN]:
        out.note(note, "yellow")
    if more := notes[_NOTES_SHOWN:]:
        out.note(f"Skipped all or part of {len(more):,} more.", "yellow")
    if not report.files:
        raise UsageError(f"{docs.folder} holds no text that can be read.")
    return report.files
