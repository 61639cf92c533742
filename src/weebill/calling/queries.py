"""The tools that query a table. In the transcript, a model only picks one, and is then asked for
the query in a request of its own: beside sample rows, it would copy their values into filters."""

from __future__ import annotations

import dataclasses
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field

from weebill.calling.request.link import Link
from weebill.calling.view import View
from weebill.core.jsonable import Json
from weebill.models.contract import ProposedCall
from weebill.tools.definition import Tool


@dataclass(frozen=True, eq=False, kw_only=True)
class QueryTool(Tool):
    """Its results are never made a table themselves."""

    summary: str
    """Its description without its arguments."""
    ask_for_arguments: Callable[[Link, View], Awaitable[list[Json]]] = field(repr=False)
    """Gives those of one call or of several. Raises `Unreadable`."""


def bare(tools: Iterable[Tool]) -> tuple[Tool, ...]:
    """The tools as they are offered where a query takes no arguments."""
    return tuple(
        Tool(function=each.function, name=each.name, description=each.summary, parameters={})
        if isinstance(each, QueryTool)
        else each
        for each in tools
    )


def with_bare_queries(view: View) -> View:
    def lines(tools: Mapping[str, str]) -> dict[str, str]:
        return {n: f"A new function finds, counts or adds up any of the rows: {n}()" for n in tools}

    told = {
        id: dataclasses.replace(each, queries=lines(each.queries), offers=lines(each.offers))
        for id, each in view.abridged.items()
    }
    return dataclasses.replace(view, tools=bare(view.tools), abridged=told)


async def filled_in(link: Link, view: View, calls: Iterable[ProposedCall]) -> list[ProposedCall]:
    """The calls, with arguments for each bare query. Raises `Unreadable`."""
    queries = {each.name: each for each in view.tools if isinstance(each, QueryTool)}
    filled = []
    for call in calls:
        if call.name in queries and not call.arguments:
            first, *others = await queries[call.name].ask_for_arguments(link, view)
            filled.append(dataclasses.replace(call, arguments=first))
            filled += [ProposedCall(call.name, each) for each in others]
        else:
            filled.append(call)
    return filled
