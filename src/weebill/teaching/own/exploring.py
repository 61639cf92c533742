"""Runs the read-only tools, to learn what their values and results look like."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from random import Random

from weebill.calling.checks.sources import Texts
from weebill.calling.parameters import names_a_key, parameters
from weebill.calling.words import fold, words
from weebill.core.jsonable import Json, as_json, as_text
from weebill.core.messages import Call
from weebill.teaching.own import values
from weebill.teaching.own.application import Application
from weebill.teaching.own.results import data_in, records_in, results_of
from weebill.teaching.own.study_notes import ObservedCall, StudyNotes
from weebill.teaching.own.values import Sampler
from weebill.tools.definition import Tool

_ROUNDS = 3  # An id that one round finds lets the next look it up.
_CALLS_A_ROUND = 8
_LONGEST_RESULT = 1200
_LETTERS = ("a", "e", "o")
_MORE_CALLS = 12
_ENOUGH_HITS = 8
_MOST_FOLLOWED = 4
_LONGEST_NAME = 40


async def explore(app: Application, notes: StudyNotes, has_time: Callable[[], bool]) -> None:
    sampler = Sampler(notes.seen, Random(len(notes.found)), app.today)
    tried = {as_json([each.call.name, each.call.arguments]) for each in notes.found}

    async def run(tool: Tool, arguments: Json | None, *, narrow: bool = True) -> None:
        key = as_json([tool.name, arguments])
        if arguments is None or key in tried or not has_time():
            return
        tried.add(key)
        result = await app.look_up(call := Call(tool.name, arguments))
        if not (result and result.ok):
            return
        values.note(notes.seen, tool.name, data_in(result.summary))
        found = ObservedCall(call, result.summary)
        if len(found.result) <= _LONGEST_RESULT and not _is_a_stray_hit(tool, found):
            notes.found.append(found)
        for closer in _closer_searches(tool, found) if narrow else ():
            await run(tool, closer, narrow=False)

    for tool in [tool for _ in range(_ROUNDS) for tool in app.runnable]:
        for arguments in [sampler.arguments(tool) for _ in range(_CALLS_A_ROUND)]:
            await run(tool, arguments)
        for arguments in _wider_searches(tool, sampler):
            if len(results_of(notes, tool.name, empty=False)) >= _ENOUGH_HITS:
                break
            await run(tool, arguments)


def _searched_by(tool: Tool) -> list[str]:
    return [
        e.name for e in parameters(tool) if e.required and values.is_free_text(e) and not e.is_key
    ]


def _wider_searches(tool: Tool, sampler: Sampler) -> Iterator[Json]:
    """One made-up name seldom finds anybody. A letter may, or one of many names."""
    for name in _searched_by(tool):
        others = sampler.arguments(tool) or {}
        wide = (others | {name: letter} for letter in _LETTERS)
        yield from (each for each in wide if values.fits(tool, each))
        yield from filter(None, (sampler.arguments(tool) for _ in range(_MORE_CALLS)))


def _matches(tool: Tool, found: ObservedCall) -> Iterator[tuple[str, str]]:
    """For each record, the parameter and the record's text that the search has met."""
    for record in records_in(found.result)[:_MOST_FOLLOWED]:
        for name in _searched_by(tool):
            asked = set(words(as_text(found.call.arguments[name])))
            texts = [v for k, v in record.items() if isinstance(v, str) and not names_a_key(k)]
            met = [text for text in texts if any(word in fold(text) for word in asked)]
            if text := record[name] if record.get(name) in texts else next(iter(met), ""):
                yield name, text


def _is_a_stray_hit(tool: Tool, found: ObservedCall) -> bool:
    """As a lesson, it would teach that Ann Lee will do where Bo Lee was asked for."""
    result, given = Texts([found.result]), found.call.arguments
    return any(given[name] in _LETTERS for name in _searched_by(tool)) or any(
        not result.quotes(given[name]) for name, _ in _matches(tool, found)
    )


def _closer_searches(tool: Tool, found: ObservedCall) -> Iterator[Json]:
    """For each record by its whole name, and by the first word, as people shorten it."""
    for name, text in _matches(tool, found):
        for each in (text, *text.split()[:1]) if len(text) <= _LONGEST_NAME else ():
            if values.fits(tool, closer := found.call.arguments | {name: each}):
                yield closer
