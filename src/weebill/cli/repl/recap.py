"""A conversation told again: its last turns on the screen, or all of it as Markdown."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from weebill.cli.display.answers import MarkdownAnswer
from weebill.cli.display.indenting import Hanging
from weebill.cli.display.output import Output
from weebill.cli.inputs.attachments import as_typed
from weebill.core.messages import Message, call_text, exchanges
from weebill.core.terminal import one_line, printable

_TURNS = 3
_EXCERPT = 240
_ANSWER_EXCERPT = 2000


def show_last_turns(out: Output, history: Sequence[Message]) -> None:
    starts = [at for at, message in enumerate(history) if message.role == "user"]
    if earlier := len(starts[:-_TURNS]):
        out.console.print(f"\n… {earlier:,} earlier turn{'s' * (earlier > 1)}", style="dim")
    shown = history[starts[earlier] :] if starts else []
    calls = {id(result): call for call, result in exchanges(shown)}
    for message in shown:
        if message.role == "user":
            kinds = "".join(f"[{media.kind}] " for media in message.media)
            out.console.print()
            out.console.print(Hanging("› ", one_line(kinds + as_typed(message.content), _EXCERPT)))
        elif call := calls.get(id(message)):
            made = one_line(call_text(call.name, call.arguments), _EXCERPT)
            mark, style = ("↳", "dim") if message.ok else ("✗", "red")
            out.console.print(Hanging("  ⚙ ", made, "cyan"))
            out.console.print(Hanging(f"  {mark} ", one_line(message.content, _EXCERPT), style))
        elif message.role == "assistant":
            answer, cut = MarkdownAnswer(out.console, "  "), message.content[_ANSWER_EXCERPT:]
            answer.add(printable(message.content[:_ANSWER_EXCERPT]) + "…" * bool(cut))
            answer.end_line()


def as_markdown(history: Sequence[Message]) -> str:
    return "\n\n".join(_paragraphs(history)) + "\n"


def _paragraphs(history: Sequence[Message]) -> Iterator[str]:
    calls = {id(result): call for call, result in exchanges(history)}
    speaker = None
    for message in history:
        if (role := "assistant" if message.role == "tool" else message.role) != speaker:
            yield f"## {(speaker := role).title()}"
        yield from (f"[{media.kind}]" for media in message.media)
        if call := calls.get(id(message)):
            outcome = f"{'↳' if message.ok else '✗'} {message.content}"
            lines = f"{call_text(call.name, call.arguments)}\n{outcome}".splitlines()
            yield printable("\n".join(f"    {line}" for line in lines))
        elif message.content:
            yield printable(message.content)
