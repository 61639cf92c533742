"""The list of commands. Each is imported only when it is used, so that help comes at once."""

from __future__ import annotations

import importlib

import click

import weebill
from weebill.cli.display.output import format_options

# section -> command -> (its module, its line in the help)
SECTIONS = {
    "Run agents": {
        "demo": ("demo", "Watch an order-desk agent at work."),
        "run": ("run", "Answer one prompt."),
        "chat": ("chat", "Talk with an agent."),
        "fleet": ("fleet", "Run an agent over every row of a table."),
        "serve": ("serve", "Offer agents and models over OpenAI's API or MCP."),
        "web": ("web", "Build a web page or a browser extension."),
    },
    "Measure and improve": {
        "eval": ("evals", "Score an agent on a set of cases."),
        "compare": ("evals", "Compare the results of evals."),
        "tune": ("tune", "Find the calling style and profile that suit a model."),
        "teach": ("teach", "Train a small model for your own tools."),
    },
    "Look back": {
        "trace": ("trace", "Show a run as a tree or a timeline."),
        "sessions": ("sessions", "List or delete saved conversations."),
        "events": ("journal", "List the changes in a journal."),
        "undo": ("journal", "Reverse changes that tools made."),
        "replay": ("journal", "Apply a journal's changes again."),
    },
    "Models": {
        "models": ("models", "List the models, and those on this device."),
        "pull": ("models", "Download a model."),
        "rm": ("models", "Delete a downloaded model."),
        "ps": ("engines", "List the models that are loaded."),
        "stop": ("engines", "Unload a model, or all of them."),
        "doctor": ("engines", "Check that models can run here."),
    },
    "For scripts": {
        "describe": ("describe", "Print the commands and their options."),
        "schema": ("describe", "Print the JSON Schema of the events."),
        "completion": ("describe", "Print the script for shell completion."),
    },
}
COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}


class ReaderLeft(Exception):
    """A broken pipe, in a form that click does not turn into exit code 1."""


class LazyGroup(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise ReaderLeft from None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"weebill.cli.commands.{COMMANDS[cmd_name][0]}")
        commands = (value for value in vars(module).values() if isinstance(value, click.Command))
        return next(command for command in commands if command.name == cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            import difflib

            near = difflib.get_close_matches(args[0], COMMANDS, n=1)
            guess = f" Did you mean {near[0]!r}?" if near else ""
            ctx.fail(f"There is no command {args[0]!r:.80}.{guess}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, section in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(n.ljust(width), line) for n, (_, line) in section.items()])


@click.group(
    "weebill",
    cls=LazyGroup,
    invoke_without_command=True,
    subcommand_metavar="COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(weebill.__version__, message="weebill %(version)s")
@format_options(hidden=True)
@click.pass_context
def root(ctx: click.Context, /, **_: object) -> None:
    """Agents that work on small on-device language models.

    Start with `weebill demo`. Every command takes --help.
    """
    if ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())
