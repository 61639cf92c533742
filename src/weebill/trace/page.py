"""A trace as one HTML file: a timeline that needs no script and loads nothing."""

from __future__ import annotations

import datetime
import json
from collections.abc import Iterator
from html import escape
from importlib import resources
from typing import Any

from weebill.core.jsonable import Json, as_text
from weebill.core.terminal import one_line, printable
from weebill.trace.captions import (
    cost_parts,
    count,
    label,
    message_text,
    seconds_text,
    totals_parts,
)
from weebill.trace.metrics import Prices, Totals, totals
from weebill.trace.plain_events import Events, listed, mapping, records_of
from weebill.trace.spans import Span, spans_of

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_EXCERPT = 300


def html(events: Events, *, title: str | None = None, prices: Prices | None = None) -> str:
    """A whole page. Each row opens to show its details, such as what the model was sent."""
    records = list(records_of(events))
    roots = spans_of(records)
    first = next((root for root in roots if root.kind == "run"), None)
    heading = _line(title or (f"Trace of {label(first).title}" if first else "Trace"))
    sections = (_turn(r, prices) if r.kind == "run" else _stray_notice(r) for r in roots)
    style = resources.files("weebill.trace").joinpath("page.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        f"<title>{heading}</title>\n<style>\n{style}</style>\n<main>\n"
        f'<h1>{heading}</h1><p class="when">{_when(first)}</p>\n'
        f"{_tiles(totals(records, prices=prices))}\n{''.join(sections)}</main>\n</html>\n"
    )


def _when(span: Span | None) -> str:
    try:
        moment = datetime.datetime.fromtimestamp(span.start, datetime.UTC) if span else None
    except (ValueError, OverflowError, OSError):
        moment = None
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC" if moment else ""


def _tiles(total: Totals) -> str:
    tiles = [
        ("Time", seconds_text(total.seconds), ""),
        ("Model", seconds_text(total.model_seconds), _some(total.model_calls, "request")),
        ("Tools", seconds_text(total.tool_seconds), _some(total.tool_calls, "call")),
        ("Tokens in", count(total.prompt_tokens), f"{count(total.cached_tokens)} cached"),
        ("Tokens out", count(total.output_tokens), f"{count(total.reasoning_tokens)} reasoning"),
    ]
    if total.cost is not None:
        tiles.append(("Cost", *cost_parts(total)))
    cells = (
        f"<div><dt>{name}</dt><dd>{_line(value)}<small>{_line(note)}</small></dd></div>"
        for name, value, note in tiles
    )
    return f'<dl class="totals">{"".join(cells)}</dl>'


def _some(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _stray_notice(span: Span) -> str:
    return f'<p class="problem">{_line(label(span).title)}</p>\n'


def _turn(root: Span, prices: Prices | None) -> str:
    words, spent = label(root), totals(root.records, prices=prices)
    rows = "".join(_row(span, depth, root) for depth, span in root.walk())
    answer = f'<p class="answer">{_text(words.outcome)}</p>' if words.outcome else ""
    problem = f'<p class="problem">{_text(words.problem)}</p>' if words.problem else ""
    return (
        f"<section><h2>{_line(as_text(root.data.get('input')))}</h2>\n{rows}{answer}{problem}"
        f"<footer>{_line(' · '.join(totals_parts(spent)))}</footer></section>\n"
    )


def _row(span: Span, depth: int, root: Span) -> str:
    words, whole = label(span), root.seconds or 1
    left = min(max(span.start - root.start, 0) / whole, 1)
    width = min(span.seconds / whole, 1 - left)
    classes = f"row {span.kind}{' failed' if words.problem else ''}"
    time = "" if span.kind == "notice" else seconds_text(span.seconds)
    gist = words.problem or ("" if span is root else words.outcome)
    head = (
        f'<span class="name" style="--depth:{depth}"><b>{_line(words.title)}</b>'
        f"<small>{_line(gist)}</small></span>"
        f'<span class="lane"><i style="--left:{left:.2%};width:{width:.2%}"></i></span>'
        f'<span class="time">{_line(time)}</span>'
    )
    details = "".join(f"<dt>{_line(name)}</dt><dd>{body}</dd>" for name, body in _details(span))
    if not details:
        return f'<div class="{classes}"><div class="head">{head}</div></div>\n'
    summary = f'<summary class="head">{head}</summary>'
    return f'<details class="{classes}">{summary}<dl>{details}</dl></details>\n'


def _details(span: Span) -> Iterator[tuple[str, str]]:
    data, words = span.data, label(span)
    shown: Json = {}
    if span.kind == "model":
        yield "tokens", _line(words.facts)
        for message in map(mapping, listed(data.get("messages"))):
            yield str(message.get("role")), _block(message_text(message))
        shown = {"tools": data.get("tools") or None, "constraint": data.get("constraint")}
        shown["reply"] = words.outcome
    elif span.kind == "run":
        shown = {"input": data.get("input"), "text": words.outcome or None}
        shown |= {"output": mapping(data.get("result")).get("output"), "error": data.get("error")}
    elif span.kind == "tool":
        shown = {"arguments": data.get("arguments"), "result": data.get("result")}
    elif span.kind == "thinking":
        shown = {"thinking": words.outcome}
    elif span.kind == "notice":
        shown = data["data"]
    yield from ((name, _block(value)) for name, value in shown.items() if value is not None)


def _block(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
    return f"<pre>\n{_text(text)}</pre>"  # HTML drops one newline here


def _text(text: str) -> str:
    return escape(printable(text))


def _line(text: str) -> str:
    return escape(one_line(text, _EXCERPT))
