"""`weebill describe`, `schema` and `completion`: what a script or a shell needs to know of us."""

from __future__ import annotations

import inspect
import os
from collections.abc import Iterator

import click

from weebill.cli.display.output import Output, with_output
from weebill.core.errors import UsageError
from weebill.core.jsonable import Json

_SHELLS = ("bash", "zsh", "fish")


@click.command()
@click.argument("command", nargs=-1)
@with_output
def describe(out: Output, command: tuple[str, ...]) -> None:
    """Print every command, or COMMAND, with its arguments and options, as JSON."""
    import weebill
    from weebill.cli.entry import EXIT_CODES
    from weebill.cli.root import root

    found = [each for each in _commands(root, ()) if _is_under(each["name"], command)]
    if not found:
        raise UsageError(f"There is no command {' '.join(command)!r:.80}. See `weebill --help`.")
    _json_by_default(out)
    if out.format == "ndjson":
        out.records(found)
    else:
        whole = {"name": "weebill", "version": weebill.__version__, "exit_codes": EXIT_CODES}
        out.check_fields([*whole, "commands"])
        out.record(whole | {"commands": found})


@click.command()
@click.argument("what", type=click.Choice(["events", "request"]), default="events")
@with_output
def schema(out: Output, what: str) -> None:
    """Print the JSON Schema of the events, or of the request that `run --json` takes."""
    from weebill.cli.commands.run import run
    from weebill.cli.commands.run_request import request_schema
    from weebill.trace.schema import event_schema

    _json_by_default(out)
    out.record(event_schema() if what == "events" else request_schema(run))


@click.command()
@click.argument("shell", type=click.Choice(_SHELLS), required=False)
def completion(shell: str | None) -> None:
    """Print the script that completes commands, options and models.

    \b
    bash, in ~/.bashrc:  eval "$(weebill completion bash)"
    zsh, in ~/.zshrc:    eval "$(weebill completion zsh)"
    fish:                weebill completion fish | source
    """
    from click.shell_completion import get_completion_class

    from weebill.cli.root import root

    shell = shell or os.path.basename(os.environ.get("SHELL", ""))
    script = get_completion_class(shell) if shell in _SHELLS else None
    if script is None:
        raise UsageError(f"Name your shell: {', '.join(_SHELLS)}.")
    click.echo(script(root, {}, "weebill", "_WEEBILL_COMPLETE").source())


def _json_by_default(out: Output) -> None:
    if out.for_people:
        out.format = "json"


def _is_under(name: str, words: tuple[str, ...]) -> bool:
    return tuple(name.split()[: len(words)]) == words


def _commands(group: click.Group, above: tuple[str, ...]) -> Iterator[Json]:
    context = click.get_current_context()
    for name in group.list_commands(context):
        if (command := group.get_command(context, name)) and not command.hidden:
            shown = [each for each in command.params if not getattr(each, "hidden", False)]
            yield {
                "name": " ".join((*above, name)),
                "help": inspect.cleandoc(command.help or "").replace("\b\n", ""),
                "arguments": [_parameter(p) for p in shown if isinstance(p, click.Argument)],
                "options": [_parameter(p) for p in shown if isinstance(p, click.Option)],
            }
            if isinstance(command, click.Group):
                yield from _commands(command, (*above, name))


def _parameter(parameter: click.Parameter) -> Json:
    facts = parameter.to_info_dict()
    flags = [*parameter.opts, *parameter.secondary_opts]
    described: Json = {
        "name": max(parameter.opts, key=len).lstrip("-"),
        "flags": flags if isinstance(parameter, click.Option) else None,
        "type": parameter.type.name,
        "choices": getattr(parameter.type, "choices", None),
        "required": parameter.required,
        "multiple": parameter.multiple or parameter.nargs == -1,
        "default": None if callable(facts["default"]) else facts["default"],
        "help": getattr(parameter, "help", None),
    }
    return {key: value for key, value in described.items() if value is not None}
