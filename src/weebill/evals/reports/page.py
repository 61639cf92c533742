"""A report as HTML that needs no script and loads nothing."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterator
from html import escape
from importlib import resources

from weebill import trace
from weebill.core.jsonable import as_text
from weebill.core.terminal import printable
from weebill.evals.reports import text
from weebill.evals.reports.markup import html_table, html_text
from weebill.evals.reports.plot import plot
from weebill.evals.results.record_set import RecordSet
from weebill.evals.results.records import Record, Setup

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def whole(report: RecordSet) -> str:
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<title>Evaluation</title>\n<body class="weebill-page">\n{fragment(report)}</html>\n'
    )


def fragment(report: RecordSet, most: int | None = None) -> str:
    """Its styles reach nothing outside it, so that it can sit in a notebook."""
    style = (
        resources.files("weebill.evals.reports").joinpath("page.css").read_text(encoding="utf-8")
    )
    body = "\n".join(_sections(report, most)) if len(report) else "<p>No results.</p>"
    return f'<style>\n{style}</style>\n<div class="weebill-report">\n{body}\n</div>\n'


def _sections(report: RecordSet, most: int | None) -> Iterator[str]:
    summaries = report.summaries()
    passed = sum(summary.passed for summary in summaries)
    suites = dict.fromkeys(str(summary.group) for summary in report.summaries("suite"))
    yield f"<h1>{html_text(', '.join(suites) or 'Evaluation', 120)}</h1>"
    yield f'<p class="soft">{passed:,} of {len(report):,} trials passed.</p>'
    yield '<div class="cards">'
    yield f'<div class="card">{html_table(text.figures(summaries))}</div>'
    yield f'<div class="card">{plot({"Pass rate, with its 95% interval": summaries})}</div>'
    yield from (f'<div class="card">{html_table(grid)}</div>' for grid in text.breakdowns(report))
    yield "</div>"
    if not report.passed:
        yield "<h2>Failures</h2>"
    for record in itertools.islice(report.failures(), most):
        yield _failure(record, labelled=len(summaries) > 1)
    yield from (f"<p>{line}</p>" for line in text.unshown(summaries, most or len(report)))
    if report.setups:
        yield "<h2>What was measured</h2>"
    yield from map(_setup, report.setups)


def _failure(record: Record, *, labelled: bool) -> str:
    parts = [
        ("Failed", "\n".join(record.failures)),
        *_exchanges(record),
        ("No source for", ", ".join(record.unsupported)),
        ("Trace", trace.tree(record.trace)),
    ]
    sent = trace.tree(record.trace, full=True)
    more = f"<details><summary>All that the model was sent</summary>{_block(sent)}</details>"
    gist = f'<span class="bad">{html_text(record.failures[0], 200)}</span>'
    title = text.failure_title(record, labelled=labelled)
    return _folded(title, gist, parts, more if sent else "")


def _exchanges(record: Record) -> Iterator[tuple[str, str]]:
    if not record.replies:
        yield from (("Prompt", as_text(prompt)) for prompt in record.prompts)
        yield "Reply", record.text
    for number, (prompt, reply) in enumerate(zip(record.prompts, record.replies, strict=False), 1):
        yield f"Prompt {number}", as_text(prompt)
        yield f"Reply {number}", reply


def _setup(setup: Setup) -> str:
    parts = [
        *((name, f"hash {hashed}") for name, hashed in setup.models.items()),
        ("Settings", json.dumps(setup.settings, ensure_ascii=False, indent=2)),
    ]
    gist = f'<span class="soft">weebill {html_text(setup.version)}</span>'
    return _folded(setup.label, gist, parts)


def _folded(title: str, gist: str, parts: list[tuple[str, str]], more: str = "") -> str:
    rows = "".join(f"<dt>{html_text(k)}</dt><dd>{_block(v)}</dd>" for k, v in parts if v)
    return (
        f'<details class="card"><summary><b>{html_text(title)}</b> {gist}</summary>'
        f"<dl>{rows}{f'<dt></dt><dd>{more}</dd>' if more else ''}</dl></details>"
    )


def _block(content: str) -> str:
    return f"<pre>\n{escape(printable(content))}</pre>"  # HTML drops one newline here
