"""Finds the numbers, ids and paths in a reply that occur nowhere in its context."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from weebill.core.events import ModelCall, RunStart, ToolResult
from weebill.core.jsonable import as_text
from weebill.core.result import Event

_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?")
_CLAIM = re.compile(
    r"https?://[^\s<>\"')\]]+"
    r"|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
    r"|(?<![\w/])(?:~|\.{1,2}|[A-Za-z]:)?[/\\][\w.-]+(?:[/\\][\w.-]+)*"
    r"|(?<![\w/.-])(?:[\w.-]+/)+[\w-]+\.[A-Za-z]\w{0,4}\b"
    r"|(?<![\w-])[A-Za-z][A-Za-z_-]*\d[\w-]*"
    rf"|(?P<number>{_NUMBER.pattern})"
)
_LIST_MARKER = re.compile(r"^\s*\d+[.)]\s", re.MULTILINE)


def unsupported_claims(reply: str, events: Iterable[Event]) -> list[str]:
    """`events` are those of the conversation up to the reply."""
    claims = list(_CLAIM.finditer(_LIST_MARKER.sub("", reply)))
    if not claims:
        return []
    context = "\n".join(dict.fromkeys(_context(events))).casefold()
    figures = [*_NUMBER.findall(context), *re.findall(r"\d+", context)]
    numbers = {_value(figure) for figure in figures}
    return list(
        dict.fromkeys(
            text
            for claim in claims
            if (text := claim[0].rstrip(".,;:!?-"))
            and not (_value(text) in numbers if claim["number"] else text.casefold() in context)
        )
    )


def _value(figure: str) -> Decimal:
    return Decimal(figure.replace(",", ""))


def _context(events: Iterable[Event]) -> Iterator[str]:
    # What a model wrote is no evidence for what it writes next.
    for event in events:
        if isinstance(event, RunStart) and event.parent_id is None:
            yield as_text(event.input)
        elif isinstance(event, ToolResult):
            yield as_text(event.result).replace("\\\\", "\\")
        elif isinstance(event, ModelCall):
            yield from (each.content for each in event.messages if each.role != "assistant")
            yield as_text(event.tools)
