"""A flat list of events as nested stretches of time: runs, steps, requests and calls."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from weebill.core.jsonable import Json
from weebill.trace.plain_events import Events, mapping, number, records_of

SpanKind = Literal["run", "step", "model", "tool", "thinking", "notice"]

_IN_THE_RESULT = ("text", "draft")


@dataclass
class Span:
    """`data` holds the fields of the events that began and ended it."""

    kind: SpanKind
    start: float
    end: float
    data: Json
    finished: bool = True
    children: list[Span] = field(default_factory=list)
    records: list[Json] = field(default_factory=list)
    """Of an outermost run: its events, with those of all that ran inside it."""

    @property
    def seconds(self) -> float:
        return max(0.0, self.end - self.start)

    def walk(self, depth: int = 0) -> Iterator[tuple[int, Span]]:
        yield depth, self
        for child in self.children:
            yield from child.walk(depth + 1)


@dataclass
class _OpenRun:
    span: Span
    outermost: Span
    step: Span | None = None
    tools: dict[str, Span] = field(default_factory=dict)

    def add(self, span: Span) -> Span:
        (self.step or self.span).children.append(span)
        return span


def spans_of(events: Events) -> list[Span]:
    """The outermost runs in order, and any notice that belongs to none."""
    roots: list[Span] = []
    runs: dict[str, _OpenRun] = {}
    for record in records_of(events):
        time, run_id = number(record.get("time")), str(record.get("run_id"))
        starts = record.get("type") == "run_start"
        # A run whose first line was damaged still gets a place.
        if starts or (record.get("run_id") and run_id not in runs):
            span = Span("run", time, time, dict(record), finished=False)
            parent = runs.get(str(record.get("parent_id") or ""))
            _siblings(parent, roots).append(span)
            runs[run_id] = _OpenRun(span, parent.outermost if parent else span)
        if run := runs.get(run_id):
            run.outermost.records.append(record)
            run.span.end = max(run.span.end, time)
            if not starts:
                _add(run, record, time)
        elif record.get("type") in ("notice", "error"):
            roots.append(_notice(record, time))
    for root in roots:
        _stretch_unfinished(root)
    return roots


def _siblings(parent: _OpenRun | None, roots: list[Span]) -> list[Span]:
    if parent is None:
        return roots
    if len(parent.tools) == 1:  # an agent that is being used as that tool
        return next(iter(parent.tools.values())).children
    return (parent.step or parent.span).children


def _add(run: _OpenRun, record: Json, time: float) -> None:
    began = time - number(record.get("seconds"))
    match record.get("type"):
        case "step_start":
            run.step = Span("step", time, time, dict(record), finished=False)
            run.span.children.append(run.step)
        case "step_end" if run.step:
            _finish(run.step, record, time)
            run.step = None
        case "model_call":
            run.add(Span("model", began, time, record))
        case "tool_call":
            call = Span("tool", time, time, dict(record), finished=False)
            run.tools[str(record.get("id"))] = run.add(call)
        case "tool_result":
            opened = run.tools.pop(str(record.get("id")), None)
            _finish(opened or run.add(Span("tool", began, time, {})), record, time)
        case "thinking":
            _think(run, str(record.get("text", "")), time)
        case "run_end":
            _finish(run.span, record, time)
        case kind if kind not in _IN_THE_RESULT:
            _note(run, _notice(record, time))


def _finish(span: Span, record: Json, time: float) -> None:
    span.data |= record
    span.end, span.finished = time, True


def _think(run: _OpenRun, text: str, time: float) -> None:
    siblings = (run.step or run.span).children
    if not siblings or siblings[-1].kind != "thinking":
        run.add(Span("thinking", time, time, {"text": ""}))
    siblings[-1].data["text"] += text
    siblings[-1].end = time


def _note(run: _OpenRun, notice: Span) -> None:
    siblings = (run.step or run.span).children
    kinds = [span.data.get("kind") for span in (*siblings[-1:], notice)]
    if kinds == ["download", "download"]:
        notice.start = siblings.pop().start
    run.add(notice)


def _notice(record: Json, time: float) -> Span:
    """An event of a type that this release does not know is shown like a notice."""
    if record.get("type") == "notice":
        kind, data = record.get("kind"), mapping(record.get("data"))
    else:
        kind = record.get("type")
        data = {k: v for k, v in record.items() if k not in ("type", "path", "run_id", "time")}
    return Span("notice", time, time, {"kind": str(kind), "data": data})


def _stretch_unfinished(span: Span) -> None:
    for child in span.children:
        _stretch_unfinished(child)
    if not span.finished:
        span.end = max([span.end, *(child.end for child in span.children)])
