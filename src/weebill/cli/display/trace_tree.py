"""Prints a run's events as a tree."""

from __future__ import annotations

from typing import TYPE_CHECKING

from weebill.cli.display.output import Output

if TYPE_CHECKING:
    from weebill.trace.metrics import Prices
    from weebill.trace.plain_events import Events


def print_tree(out: Output, events: Events, *, full: bool, prices: Prices | None = None) -> None:
    from weebill.trace.outline import tree_lines

    for line in tree_lines(events, full=full, prices=prices):
        _print_line(out, line, full)


def _print_line(out: Output, line: list[tuple[str, str]], full: bool) -> None:
    """A long line is wrapped inside its branches, or else cut."""
    from rich.text import Text

    (stem, stem_style), *rest = line
    text, room = Text.assemble(*rest), max(20, out.console.width - len(stem))
    has_facts = len(rest) == 2 and rest[1][0].startswith("  ")
    if full or has_facts or not stem:
        parts = list(text.wrap(out.console, room)) if out.console.is_terminal else [text]
    else:
        text.truncate(room, overflow="ellipsis")
        parts = [text]
    for part in parts:
        whole = Text.assemble((stem, stem_style), part)
        whole.rstrip()
        out.console.print(whole, soft_wrap=True)
        stem = stem.replace("├─", "│ ").replace("└─", "  ")
