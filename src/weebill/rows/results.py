"""What the model is shown of long results, and the tools that reach the rest of them."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from weebill.calling.queries import QueryTool
from weebill.calling.request.shortening import NOT_SHOWN, fitted, read_data, shortened, written
from weebill.calling.request.window import with_results
from weebill.calling.view import Abridgement, View
from weebill.core.jsonable import Json
from weebill.core.messages import Message
from weebill.rows.columns import QueryTable, unused
from weebill.rows.finding import MANY_ROWS, with_tables_replaced
from weebill.rows.query import Query, answer, with_notes
from weebill.rows.tool import introduction, query_tool
from weebill.rows.totals import without_totals
from weebill.tools.definition import Tool

_NAME = "query_rows"
_SAMPLE_ROWS = 2
_MOST_TABLES = 4


@dataclass(frozen=True)
class _Shown:
    original: str
    limit: int
    text: str
    tools: tuple[Tool, ...] = ()
    told: Abridgement | None = None


@dataclass
class LongResults:
    """Reads each result of a conversation once. The history keeps it whole."""

    _read: dict[str | None, _Shown] = field(default_factory=dict)

    def abridge(
        self,
        view: View,
        limit: int,
        known: Mapping[str, Tool],
        available: Collection[Tool],
        notice: Callable[[str, Json], object],
    ) -> View:
        """`known` has all of the agent's tools, and `available` those that it may use now."""
        earlier, queries = self._read, set[str | None]()
        self._read = {}

        def shown(result: Message, request: str) -> str:
            if len(result.content) <= min(limit, 3 * MANY_ROWS):
                return result.content
            found = earlier.get(result.call_id)
            if not (found and found.limit == limit and found.original == result.content):
                name = result.name or ""
                if not result.ok or name in queries or isinstance(known.get(name), QueryTool):
                    found = _without_tools(result.content, request, limit)
                else:
                    held = (*earlier.values(), *self._read.values())
                    taken = {*known, *(tool.name for each in held for tool in each.tools)}
                    found = _with_tools(result, request, limit, taken)
                if found.text != result.content and any(result is each for each in view.turn):
                    sizes = {"chars": len(result.content), "limit": limit}
                    notice("result_trimmed", {"name": result.name, **sizes})
            self._read[result.call_id] = found
            queries.update(tool.name for tool in found.tools)
            return found.text

        short = with_results(view, shown)
        told = {id: each.told for id, each in self._read.items() if each.told}
        offered = self._current(view, known, available) if view.tools else ()
        return dataclasses.replace(short, tools=view.tools + offered, abridged=told)

    def _current(
        self, view: View, known: Mapping[str, Tool], available: Collection[Tool]
    ) -> tuple[Tool, ...]:
        """The tools of the latest tables that no write can have made out of date."""
        queries = {tool.name for each in self._read.values() for tool in each.tools}
        tools: list[Tool] = []
        may_have_changed = False
        for back, result in enumerate(reversed(view.messages)):
            if result.role != "tool" or result.outcome == "not_run" or result.name in queries:
                continue
            if may_have_changed and back >= len(view.turn):
                break
            source = known.get(result.name or "")
            if result.call_id in self._read and (source is None or source in available):
                tools += self._read[result.call_id].tools
            if result.declared or result.writes:
                break
            # Most undeclared tools are look-ups, so one of them only ends an earlier turn's tables.
            may_have_changed |= not (source and source.reads)
        return tuple(tools[:_MOST_TABLES])


def _without_tools(text: str, request: str, limit: int) -> _Shown:
    told = Abridgement(whole=False) if len(text) > limit else None
    return _Shown(text, limit, shortened(text, request, limit), told=told)


def _with_tools(result: Message, request: str, limit: int, taken: set[str]) -> _Shown:
    """`taken` has the names that a new tool may not have."""
    text = result.content
    if (data := read_data(text)) is None:
        return _without_tools(text, request, limit)
    tools: list[Tool] = []
    how: dict[str, str] = {}

    def sampled(whole: QueryTable) -> Any:
        if len(tools) == _MOST_TABLES:
            return list(map(whole.record, whole.rows()))
        table, note = without_totals(whole)
        name, count = unused(_NAME, {*taken, *how}), sum(1 for _ in table.rows())

        def work_out(query: Query) -> Json:
            return with_notes(answer(table, query), note)

        about = f"Query all {count} rows of {result.name}."
        tools.append(query_tool(name, about, table, result.name, work_out=work_out))
        how[name] = introduction(name, table)
        first = list(map(table.record, itertools.islice(table.rows(), _SAMPLE_ROWS)))
        return {"count": count, "first": first, NOT_SHOWN: count - len(first)}

    short = with_tables_replaced(data, MANY_ROWS, sampled)
    if len(text) <= limit:
        shown, told = text, Abridgement(whole=True, offers=how)
    elif len(shown := written(short)) <= limit:
        told = Abridgement(whole=True, queries=how)
    elif tools:
        shown, told = fitted(short, request, limit), Abridgement(whole=False, queries=how)
    else:  # its records are few and long, so as many as fit are shown
        with_tables_replaced(data, 2, sampled)
        whole = bool(tools) and isinstance(data, list)
        shown, told = fitted(data, request, limit), Abridgement(whole, queries=how)
    return _Shown(text, limit, shown, tuple(tools), told if tools or shown is not text else None)
