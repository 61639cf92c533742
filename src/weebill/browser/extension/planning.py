"""Makes the plan for a message: from the panel's controls, or else the model and the page."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from weebill.browser.extension import panel, routes
from weebill.browser.extension.routes import Route
from weebill.browser.extension.tools import MAX_TABS_READ, NAMES
from weebill.calling.words import terms
from weebill.core.events import RunStart
from weebill.core.result import CallRecord
from weebill.strategies import Turn
from weebill.tools import Tool

_QUERY_CHARS = 1000


@dataclass
class RoutePlan:
    """Without a `query`, a page is read for an overview."""

    route: Route
    query: str = ""
    tabs: list[int] = field(default_factory=list)
    """The numbers of the tabs to read, where that is not all of them."""
    subject: str = ""
    """What a follow-up is about: the query of the last message that stood alone."""
    named: bool = False
    """The user chose the route, and not the model."""
    awaiting: bool = False
    """The tool loop did not act, so its reply may have been a question."""


async def make_plan(
    turn: Turn, message: str, last: RoutePlan | None
) -> tuple[RoutePlan, CallRecord | None]:
    """With it comes the reading of the page, if choosing took one."""
    if named := await panel.named_route(_as_sent(turn)):
        return dataclasses.replace(_plan(named, message), named=True), None
    own = tuple(each for each in turn.tools if each.name not in NAMES)
    if any(_is_named(each, message) for each in own):
        return RoutePlan("tools"), None
    facts = (
        routes.MessageFacts(message, last.route, last.awaiting)
        if last
        else routes.MessageFacts(message)
    )
    with turn.step():
        probabilities = await routes.weigh_message(turn.model, message, await _examples(turn, own))
        route = routes.choose(probabilities, facts)
        if route == "more":
            assert last
            query = f"{message} {last.subject}"[:_QUERY_CHARS] if last.subject else ""
            kept = "overview" if last.route == "summary" else last.route
            return dataclasses.replace(last, route=kept, query=query, named=False), None
        plan = _plan(route, message)
        if route in ("page", "overview") and (numbers := await _numbered_tabs(message)):
            return dataclasses.replace(plan, route="tabs", tabs=numbers), None
        if route not in ("chat", "selection"):
            return plan, None
        read = await turn.call("read_page", query=plan.query)
    if read.ok:
        coverage, selected = read.result["coverage"], bool(read.result["selection"])
        plan.route = routes.after_reading(route, coverage=coverage, selected=selected)
    return plan, read


def _plan(route: Route, message: str) -> RoutePlan:
    query = "" if route in ("overview", "summary") else message[:_QUERY_CHARS]
    return RoutePlan(route, query, subject=query)


def _as_sent(turn: Turn) -> str:
    """What the panel sent, before any translation."""
    first = next(iter(turn.run.root.events), None)
    sent = first.input if isinstance(first, RunStart) else None
    return sent if isinstance(sent, str) else turn.request


def _is_named(tool: Tool, message: str) -> bool:
    name = set(terms(tool.name))
    return bool(name) and name <= set(terms(message))


async def _examples(turn: Turn, own: tuple[Tool, ...]) -> Sequence[Tool]:
    """In an order that does not depend on the message, so that the question stays cached."""
    shown = await turn.shortlist(dataclasses.replace(turn.view(), tools=own)) if own else ()
    return sorted(shown, key=lambda tool: tool.name)


async def _numbered_tabs(message: str) -> list[int]:
    """The tabs whose numbers it has. A number may mean something else, so our own comes too."""
    numbers = {int(digits) for digits in re.findall(r"\d+", message) if len(digits) < 10}
    if not numbers:
        return []
    meant = [tab.number for tab in await panel.tabs() if tab.home or tab.number in numbers]
    return meant[:MAX_TABS_READ] if len(meant) > 1 else []
