"""A paragraph with a hanging indent."""

from __future__ import annotations

from rich.console import Console, ConsoleOptions, RenderResult
from rich.measure import Measurement
from rich.text import Text


class Hanging:
    """Text whose later lines are indented to where its first begins."""

    def __init__(
        self, lead: str, text: str | Text, style: str = "", *, lead_style: str | None = None
    ) -> None:
        self._lead = Text(lead, style if lead_style is None else lead_style)
        self._text = Text(text, style) if isinstance(text, str) else text

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        lead, indent = self._lead, self._lead.cell_len
        for line in self._text.wrap(console, max(10, options.max_width - indent)):
            line.rstrip()
            yield Text.assemble(lead, line)
            lead = Text(" " * indent)

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement(self._lead.cell_len, self._lead.cell_len + self._text.cell_len)
