"""`weebill run`: one prompt, one answer."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from weebill.cli.agents.agent_options import (
    AgentOptions,
    agent_options,
    build,
    index_documents,
    open_documents,
)
from weebill.cli.agents.servers import connect_tools
from weebill.cli.commands.run_request import read_request
from weebill.cli.display.output import Output, with_output
from weebill.cli.inputs import reading
from weebill.cli.inputs.params import FILE
from weebill.core.errors import UsageError
from weebill.core.jsonable import Json

if TYPE_CHECKING:
    from weebill.cli.conversation.dialogue import TerminalDialogue
    from weebill.core.messages import Resume
    from weebill.core.result import Result


@click.command()
@click.argument("prompt", nargs=-1)
@agent_options
@click.option("--schema", type=FILE, help="A JSON Schema that the answer has to fit.")
@click.option("--json", "as_json", is_flag=True, help="Read a JSON request from standard input.")
@click.option(
    "--resume",
    type=click.Choice(["yes", "no", "always"]),
    help="Answer the request for approval on which --session has paused.",
)
@click.option("--reason", help="With --resume no: why not, which the model reads.")
@click.option("--arguments", help="With a yes: all the arguments to run it with, as a JSON object.")
@click.option("--dry-run", is_flag=True, help="Check everything, and say what would run.")
@click.option(
    "--verbose/--quiet",
    "-v/-q",
    default=None,
    help="Show calls, tokens and time on standard error.  [default: on a terminal]",
)
@with_output
def run(
    out: Output,
    prompt: tuple[str, ...],
    schema: Path | None,
    as_json: bool,
    resume: str | None,
    reason: str | None,
    arguments: str | None,
    dry_run: bool,
    verbose: bool | None,
    **flags: Any,
) -> int:
    """Answer PROMPT, or standard input. A `-` in PROMPT stands for standard input.

    \b
    weebill run "Name three small birds."
    weebill run "Summarise this:" - < notes.txt
    weebill run --agent app.py --output json "Where is order A-1024?"
    """
    request: Json = {}
    if as_json:
        prompt = () if prompt == ("-",) else prompt
        if "-" in prompt:
            raise UsageError("With --json, standard input is the request, so PROMPT cannot hold -.")
        request, given = read_request(reading.read_json(None), click.get_current_context())
        if "model" in given and (flags["api_key"] or flags["api_key_env"]):
            raise UsageError("A key goes only to an address that is typed with it. Use --model.")
        flags |= given
    options = AgentOptions(**flags)
    answer = _answer(resume, reason, arguments)
    input = _input(out, prompt, request, answer, options, as_json)
    wanted = _schema(schema, request)

    from weebill.cli.conversation.dialogue import TerminalDialogue
    from weebill.cli.conversation.preview import preview

    docs = open_documents(options)
    shown = out.status.is_terminal if verbose is None else verbose
    dialogue = TerminalDialogue(
        out,
        build(options, docs),
        options,
        workings=out.status if shown else None,
        history=request.get("history", ()),
    )
    if dry_run:
        out.record(preview(dialogue, input, options))
        return 0
    _check_fields(out)
    if docs:
        index_documents(out, docs)
    if options.mcp and dialogue.session:
        connect_tools(out, dialogue.session.agent)
    result = dialogue.say(input, wanted)
    if not out.for_people and out.format != "ndjson":
        out.record(_report(dialogue, result, options))
    if result.stop_reason != "done":
        out.note(_why_stopped(result, options), "yellow")
    return 0 if result.stop_reason == "done" else 1


def _answer(resume: str | None, reason: str | None, arguments: str | None) -> Resume | None:
    from weebill.core.messages import Approval, Resume

    if reason is not None and resume != "no":
        raise UsageError("--reason goes with --resume no.")
    if arguments is not None and resume not in ("yes", "always"):
        raise UsageError("--arguments goes with --resume yes or --resume always.")
    if resume is None:
        return None
    try:
        edit = None if arguments is None else json.loads(arguments)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"--arguments is not JSON: {error}.") from None
    if arguments is not None and not isinstance(edit, dict):
        raise UsageError('--arguments takes a JSON object, such as {"amount": 25}.')
    yes, always = resume != "no", resume == "always"
    return Resume(Approval(yes, arguments=edit, always=always, reason=reason or ""))


def _input(
    out: Output,
    words: tuple[str, ...],
    request: Json,
    resume: Resume | None,
    options: AgentOptions,
    as_json: bool,
) -> Any:
    if sum(map(bool, [words, "prompt" in request, "input" in request, resume])) > 1:
        raise UsageError("Give one of PROMPT, --resume, and a request's `prompt` or `input`.")
    if resume:
        if not options.session:
            raise UsageError("--resume needs the --session that has paused.")
        if options.attach:
            raise UsageError("--attach goes with a prompt, and --resume sends none.")
        return resume
    if as_json and not words:
        input = request.get("input", request.get("prompt", ""))
    else:
        input = _prompt(out, words, options.encoding)
    if isinstance(input, str) and not input.strip():
        raise UsageError('There is no prompt. Give one, as in: weebill run "Hello"')

    from weebill.cli.inputs.attachments import read_attachment, with_attachments

    return with_attachments(
        input, [read_attachment(out, path, options.encoding) for path in options.attach]
    )


def _prompt(out: Output, words: tuple[str, ...], encoding: str | None) -> str:
    if not words:
        return "" if reading.at_a_terminal() else reading.read_text(None, encoding).strip("\n")
    if "-" not in words:
        if reading.input_is_waiting():
            out.note("Standard input is not read. To include it, put a - after the prompt.")
        return reading.argument_text(words)
    at = words.index("-")
    before, after = reading.argument_text(words[:at]), reading.argument_text(words[at + 1 :])
    return "\n\n".join(filter(None, [before, reading.read_text(None, encoding).strip("\n"), after]))


def _schema(file: Path | None, request: Json) -> Json | None:
    from weebill.core.shape import shape_of

    schema = reading.read_json(file) if file else request.get("schema")
    if file and not isinstance(schema, dict):
        raise UsageError(f'{file} must hold a JSON Schema, such as {{"type": "integer"}}.')
    if schema is not None:
        shape_of(schema)
    return schema


def _check_fields(out: Output) -> None:
    from weebill.core.events import KINDS
    from weebill.core.result import Result

    if out.format == "ndjson":
        fields = (name for kind in KINDS for name in kind.__dataclass_fields__)
        out.check_fields(dict.fromkeys(fields))
    else:
        out.check_fields([*Result().to_dict(), "confidence", "totals", "session", "log"])


def _report(dialogue: TerminalDialogue, result: Result, options: AgentOptions) -> Json:
    log = dialogue.log and str(dialogue.log.path)
    totals = dialogue.last_totals
    return result.to_dict() | {"totals": totals, "session": options.session, "log": log}


def _why_stopped(result: Result, options: AgentOptions) -> str:
    advice = ""
    if result.stop_reason == "paused" and options.session:
        advice = " To answer, run it again with --resume yes or --resume no in place of the prompt."
    elif result.stop_reason in ("paused", "denied") and not (
        options.yes or reading.at_a_terminal()
    ):
        advice = " Without a terminal, a call that needs approval runs only with --yes."
    return f"The run stopped early: {result.stop_reason}.{advice}"
