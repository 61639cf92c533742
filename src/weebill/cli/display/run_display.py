"""A run as it happens: each call and its result, the streamed answer, tokens and seconds."""

from __future__ import annotations

from typing import Self

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from weebill.cli.display.answers import MarkdownAnswer, PlainAnswer
from weebill.cli.display.downloads import Downloads
from weebill.cli.display.indenting import Hanging
from weebill.cli.display.output import Output
from weebill.core import events
from weebill.core.jsonable import as_text
from weebill.core.result import Event
from weebill.core.terminal import one_line, printable
from weebill.trace import Totals
from weebill.trace.captions import call_caption, notice_text, totals_parts

_EXCERPT = 240
_DOWNLOAD_NOTICES = ("download", "no_embedder", "model_loading")
# The user must hear of these even when the workings are hidden: input was lost or left the device,
# or the model is out of date.
_ALWAYS_SHOWN = ("window_cut", "result_trimmed", "model_fallback", "escalated", "tools_changed")
_NEVER_SHOWN = ("call_approved", "state_changed", "paused", "citations")
_WARNINGS = ("rejected", "denied", "refused", "failed", "repeated", "limit", "fallback")
# Of any other notice, the rest is left to the trace.
_GIST = ("name", "arguments", "reason", "message", "route", "to", "verdict", "done", "total")


class RunDisplay:
    """The answer goes to standard output, and the workings to the console `workings`, if any."""

    def __init__(
        self, out: Output, workings: Console | None, indent: str = "", *, markdown: bool = False
    ) -> None:
        self._out = out
        self._workings = workings
        self._indent = indent
        self._downloads = Downloads(out)
        self._spinner: Live | None = None
        drawn = markdown and out.console.is_interactive
        self._answer = MarkdownAnswer(out.console, indent) if drawn else PlainAnswer(out, indent)

    def show(self, event: Event) -> None:
        if self._out.format == "ndjson":
            self._out.records([event])
        if isinstance(event, events.Notice) and event.kind in _DOWNLOAD_NOTICES:
            self.pause()
            self._downloads.notify(event.kind, event.data)
            return
        self._downloads.close()
        if not self._out.for_people:
            return
        match event:
            case events.Text():
                self._stop_spinner()
                self._answer.add(printable(event.text))
            case events.StepStart() | events.Draft():
                self._spin(event, "working")
            case events.Thinking():
                self._spin(event, "thinking")
            case events.ToolCall():
                self._aside("⚙", call_caption(event.to_dict()), "cyan")
            case events.ToolResult():
                mark, style = ("↳", "dim") if event.ok else ("✗", "red")
                self._aside(mark, as_text(event.result), style)
            case events.Notice():
                self._notice(event)
            case events.StepEnd() | events.RunEnd():
                self._stop_spinner()

    def summary(self, totals: Totals, *more: str) -> None:
        self.pause()
        self._aside("", " · ".join([*totals_parts(totals), *more]), "dim")

    def pause(self) -> None:
        """Leave the cursor at the start of an empty line, for somebody else to write there."""
        self._stop_spinner()
        self._answer.end_line()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._downloads.close()
        self.pause()

    def _notice(self, notice: events.Notice) -> None:
        if notice.kind == "approval_asked":
            self.pause()
            return
        if notice.kind in _NEVER_SHOWN:
            return
        if notice.kind == "text_retracted" and self._answer.take_back(
            printable(notice.data["text"])
        ):
            return
        vital = notice.kind in _ALWAYS_SHOWN
        data = {key: value for key, value in notice.data.items() if vital or key in _GIST}
        text, spinning = notice_text(notice.kind, data), self._spinner is not None
        if vital and self._workings is None:
            self._out.note(text, "yellow")
        elif vital or notice.kind.endswith(_WARNINGS):
            self._aside("!", text, "yellow")
        else:
            self._aside("·", text, "dim")
        if spinning:
            self._spin(notice, "working")

    def _aside(self, mark: str, text: str, style: str) -> None:
        if self._workings is None:
            return
        self._stop_spinner()
        if self._workings.is_terminal or self._workings is self._out.console:
            self._answer.end_line()
        lead = f"{self._indent}{mark} " if mark else self._indent
        self._workings.print(Hanging(lead, one_line(text, _EXCERPT), style))

    def _spin(self, event: Event, doing: str) -> None:
        console = self._workings
        if console is None or not console.is_terminal or self._answer.in_mid_line:
            return
        name = f"{one_line(event.path[-1], 40)} is " if len(event.path) > 1 else ""
        if self._spinner is None:
            self._wheel = Spinner("dots", style="dim")
            self._wheel.frames = [self._indent + frame for frame in self._wheel.frames]
            self._spinner = Live(
                self._wheel,
                console=console,
                transient=True,
                refresh_per_second=8,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._spinner.start()
        self._wheel.update(text=Text(name + doing, "dim"))

    def _stop_spinner(self) -> None:
        spinner, self._spinner = self._spinner, None
        if spinner:
            spinner.stop()
