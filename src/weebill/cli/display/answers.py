"""Writes an answer as it streams: as it is, or as rendered Markdown."""

from __future__ import annotations

import re

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from weebill.cli.display.output import Output


class PlainAnswer:
    def __init__(self, out: Output, indent: str) -> None:
        self._out = out
        self._indent = indent
        self.in_mid_line = False

    def add(self, text: str) -> None:
        for line in re.findall(r".*\n|.+", text):
            self._out.write(line if self.in_mid_line or line == "\n" else self._indent + line)
            self.in_mid_line = not line.endswith("\n")

    def take_back(self, text: str) -> bool:
        return False

    def end_line(self) -> None:
        if self.in_mid_line:
            self.add("\n")


class MarkdownAnswer:
    """Whole blocks are printed for good. Only the one that is growing is drawn again and again."""

    def __init__(self, console: Console, indent: str) -> None:
        self._console = console
        self._indent = indent
        self._growing = ""
        self._follows_a_block = False
        self._live: Live | None = None

    @property
    def in_mid_line(self) -> bool:
        return self._live is not None

    def add(self, text: str) -> None:
        from weebill.cli.display.markdown import settled_length

        self._growing += text
        if "\n" in text and (length := settled_length(self._growing)):
            self._print(length)
        if self._live is None:
            self._live = Live(
                console=self._console,
                get_renderable=self._last_screenful,
                transient=True,
                refresh_per_second=10,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start(refresh=True)

    def take_back(self, text: str) -> bool:
        """Whether all of the text could still be removed from the screen."""
        whole = self._growing.endswith(text)
        self._growing = self._growing.removesuffix(text)
        return whole

    def end_line(self) -> None:
        self._print(len(self._growing))
        self._follows_a_block = False

    def _print(self, length: int) -> None:
        settled, rest, self._growing = self._growing[:length], self._growing[length:], ""
        live, self._live = self._live, None
        if live:
            live.stop()
        if lines := self._lines(settled):
            self._console.print(Group(*lines))
            self._follows_a_block = True
        self._growing = rest

    def _last_screenful(self) -> Group:
        """What has scrolled away could not be drawn over."""
        return Group(*self._lines(self._growing)[-max(self._console.height - 2, 1) :])

    def _lines(self, source: str) -> list[Text]:
        from weebill.cli.display.markdown import draw

        width = max(self._console.width - len(self._indent) - 1, 2)
        lines = [Text(self._indent) + line for line in draw(source, self._console, width)]
        for line in lines:
            line.rstrip()
        return [Text(), *lines] if lines and self._follows_a_block else lines
