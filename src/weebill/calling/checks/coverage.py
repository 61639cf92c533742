"""Whether an answer rests on all of the data, and what the user is told if it does not."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from weebill.calling.checks.case import StepCase
from weebill.calling.checks.sources import Texts, leaves
from weebill.calling.request.shortening import NOT_SHOWN
from weebill.calling.view import data_of
from weebill.core.messages import Message


async def query_owed(case: StepCase) -> str | None:
    """What to tell a model that would answer from the sample of a table that it has looked up."""
    if not case.made or await case.writes(case.made[-1][0]):
        return None
    told = case.view.abridged.get(case.made[-1][1].call_id)
    names = [name for name in told.queries if name in case.tools] if told else []
    return f"You have seen only a sample. Call {' or '.join(names)}." if names else None


def was_queried(case: StepCase, result: Message) -> bool:
    """Whether a query has taken the place of the result, whose first rows then tell nothing."""
    told = case.view.abridged.get(result.call_id)
    names = {*told.queries, *told.offers} if told else ()
    return any(call.name in names and found.ok for call, found in case.made)


def partial_lines(case: StepCase, reply: str) -> list[str]:
    """A line for each result behind the reply that the model has seen only part of."""
    if not case.profile.check_claims:
        return []
    found = [(call, result) for call, result in case.made if result.ok]
    latest = {call.name: result for call, result in found}
    partial = [
        call.name
        for call, result in found
        # A later page or a narrower query makes up for an earlier one.
        if _is_cut(case, result, set(latest))
        or (result is latest[call.name] and _has_more(case, result))
    ]
    partial += _earlier_samples_quoted(case, reply)
    return [case.phrases("partial", action=case.phrases.name(n)) for n in dict.fromkeys(partial)]


def _earlier_samples_quoted(case: StepCase, reply: str) -> list[str]:
    """The tools whose sample, in an earlier turn, is the only source of a value in the reply."""
    told, said = case.view.abridged, Texts([reply])
    samples = [m for m in case.view.past if m.call_id in told and told[m.call_id].queries]
    others = (each.content for each in case.view.messages if each not in samples)
    elsewhere = Texts([case.view.instruction, *others] if samples else [])
    return [
        sample.name or ""
        for sample in samples
        if any(said.quotes(v) and not elsewhere.quotes(v) for v in _sampled(data_of(sample)))
    ]


def _sampled(data: Any) -> Iterator[Any]:
    if isinstance(data, dict) and NOT_SHOWN in data:
        yield from leaves(data.get("first", []))
    elif isinstance(data, dict):
        for each in data.values():
            yield from _sampled(each)


def _is_cut(case: StepCase, result: Message, called: set[str]) -> bool:
    if told := case.view.abridged.get(result.call_id):
        if told.whole and called & {*told.queries, *told.offers}:
            return False
        if told.queries or not told.whole:
            return True
    limit = case.link.results_cut_to
    return limit is not None and len(result.content) > limit


def _has_more(case: StepCase, result: Message) -> bool:
    data = data_of(result)
    is_a_page = isinstance(data, dict) and result.call_id not in case.view.abridged
    return is_a_page and bool(data.get(NOT_SHOWN))
