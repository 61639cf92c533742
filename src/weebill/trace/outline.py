"""A trace as a tree, for a terminal."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from weebill.core.jsonable import as_json, as_text
from weebill.core.terminal import one_line, printable
from weebill.trace.captions import label, message_text, seconds_text, totals_parts
from weebill.trace.metrics import Prices, Totals, totals
from weebill.trace.plain_events import Events, listed, mapping
from weebill.trace.spans import Span, spans_of

StyledLine: TypeAlias = list[tuple[str, str]]
"""Pieces of text, each with its style as rich names it. The first piece holds the branches."""

_STYLES = {"run": "bold", "model": "magenta", "tool": "cyan", "notice": "yellow"}
_EXCERPT = 200


def tree(events: Events, *, full: bool = False, prices: Prices | None = None) -> str:
    """The runs as text. With `full`, nothing is cut, and it shows all that the model was sent."""
    lines = tree_lines(events, full=full, prices=prices)
    return "\n".join("".join(text for text, _ in line).rstrip() for line in lines)


def tree_lines(events: Events, *, full: bool, prices: Prices | None) -> Iterator[StyledLine]:
    turns: list[Totals] = []
    for index, root in enumerate(spans_of(events)):
        if index:
            yield [("", "")]
        yield from _branch(root, "", "", full)
        if root.kind == "run":
            turns.append(totals(root.records, prices=prices))
            yield [("", ""), (one_line(" · ".join(totals_parts(turns[-1]))), "dim")]
    if len(turns) > 1:
        summary = [f"{len(turns)} turns", *totals_parts(sum(turns, Totals()))]
        yield [("", "")]
        yield [("", ""), (one_line(" · ".join(summary)), "bold")]


def _branch(span: Span, first: str, later: str, full: bool) -> Iterator[StyledLine]:
    words = label(span)
    time = "" if span.kind == "notice" else seconds_text(span.seconds)
    title = one_line(words.title, None if full else _EXCERPT)
    facts = "".join(f"  {fact}" for fact in (time, words.facts) if fact)
    yield [(first, "dim"), (title, _STYLES.get(span.kind, "")), (facts, "dim")]

    endings = [("→ ", words.outcome, ""), ("✗ ", words.problem, "red")]
    endings = [ending for ending in endings if ending[1]]
    stem = later + ("│  " if span.children else "")
    if span.kind == "run":
        yield from _passage(stem, "← ", as_text(span.data.get("input")), "", full)
    elif span.kind == "model" and full:
        yield from _request(span, stem)
    for child in span.children:
        last = child is span.children[-1] and not endings
        branch, below = ("└─ ", "   ") if last else ("├─ ", "│  ")
        yield from _branch(child, later + branch, later + below, full)
    for mark, text, style in endings:
        yield from _passage(later, mark, text, style, full)


def _request(span: Span, stem: str) -> Iterator[StyledLine]:
    for message in map(mapping, listed(span.data.get("messages"))):
        role = one_line(str(message.get("role")))
        yield from _passage(stem, f"{role}: ", message_text(message), "dim", True)
    for tool in listed(span.data.get("tools")):
        yield from _passage(stem, "offered: ", as_json(tool), "dim", True)
    if constraint := span.data.get("constraint"):
        yield from _passage(stem, "constraint: ", as_text(constraint).strip(), "dim", True)


def _passage(stem: str, mark: str, text: str, style: str, full: bool) -> Iterator[StyledLine]:
    lines = printable(text).split("\n") if full else [one_line(text, _EXCERPT)]
    for index, line in enumerate(lines):
        yield [(stem, "dim"), ("  " if index else mark, style or "dim"), (line, style)]
