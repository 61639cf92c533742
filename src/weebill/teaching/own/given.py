"""The user's own material: examples, requests, eval cases and saved sessions."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any
from urllib.parse import unquote

from weebill.agent import Agent
from weebill.calling.checks.sources import Texts, leaves
from weebill.calling.parameters import parameters
from weebill.calling.profiles import Profile
from weebill.core.errors import ContextOverflow, UsageError
from weebill.core.jsonable import as_text, jsonable
from weebill.core.messages import Call, Message
from weebill.core.result import CallRecord
from weebill.core.store import SESSIONS
from weebill.evals import Case, Check, Trial
from weebill.evals.cases.case import Checks
from weebill.evals.checks.builtin import CalledWith
from weebill.models.contract import Model
from weebill.storage import MemoryStore
from weebill.tables import Table
from weebill.tables.lines import encoding_of, lines_of
from weebill.teaching.own import values
from weebill.teaching.own.application import Application
from weebill.teaching.own.results import result_for
from weebill.teaching.own.study_notes import Solved, StudyNotes
from weebill.tools.result_messages import result_message

_TABLES = (".csv", ".tsv", ".jsonl", ".ndjson", ".xlsx")
_EARLIER_TURNS = 2
_MOST_TOKENS = 200


def read_requests(path: Path) -> list[str]:
    """One on each line, or in the `prompt` column of a table."""
    if path.suffix.lower() in _TABLES:
        lines = [as_text(row.get("prompt") or "") for row in Table(path, require=["prompt"])]
    else:
        lines = list(lines_of(path, encoding_of(path, None)))
    if not (requests := [line.strip() for line in lines if line.strip()]):
        raise UsageError(f"{path} holds no requests.")
    return requests


async def read_sessions(source: Path | MemoryStore, ids: Sequence[str]) -> list[list[Message]]:
    """The histories in a session's JSON file, or in a store: all of them, or those with `ids`."""
    if isinstance(source, Path) and source.suffix.lower() == ".json":
        return [Agent().restore(source.read_bytes()).history]
    store = MemoryStore(source, embedder=False) if isinstance(source, Path) else source
    keys = (key.removeprefix(SESSIONS) for key in await store.keys() if key.startswith(SESSIONS))
    saved = [tuple(map(unquote, key.split(":"))) for key in sorted(keys)]
    if unknown := [id for id in ids if (id,) not in saved]:
        raise UsageError(f"There is no session {unknown[0]!r}. See `weebill sessions`.")
    if not saved:
        raise UsageError(f"{source} holds no saved session.")
    sessions = (
        Agent().session(id=id, namespace=next(iter(space), None), store=store)
        for *space, id in [(id,) for id in ids] or saved
    )
    return [(await session.load()).history for session in sessions]


def turns_of(app: Application, source: str, history: Sequence[Message]) -> Iterator[Solved]:
    """Those that ended in a reply, and whose calls all ran and still fit the tools."""
    starts = [at for at, each in enumerate(history) if each.role == "user"]
    for number, (start, end) in enumerate(itertools.pairwise([*starts, len(history)])):
        past = tuple(history[starts[max(number - _EARLIER_TURNS, 0)] : start])
        *turn, reply = history[start:end]
        answered = turn and reply.role == "assistant" and not (reply.calls or reply.proposed)
        plain = not any(each.media or each.outcome or each.user_said for each in (*past, *turn))
        # After a yes, it is the runtime that makes the call.
        consented = past and past[-1].proposed
        calls = [call for each in (*past, *turn) for call in each.calls]
        if answered and plain and not consented and all(_is_valid(app, call) for call in calls):
            yield Solved(source, past, tuple(turn))


def _is_valid(app: Application, call: Call) -> bool:
    return call.name in app.tools and values.fits(app.tools[call.name], call.arguments)


def authors_examples(app: Application, notes: StudyNotes) -> Iterator[Solved]:
    for tool in app.tools.values():
        for request, arguments in tool.examples.items():
            yield _scripted(notes, request, [(tool.name, arguments)])
    for example in app.agent.examples:
        if all(_is_valid(app, Call(name, dict(given))) for name, given, *_ in example.calls):
            yield _scripted(notes, example.request, example.calls)


def _scripted(notes: StudyNotes, request: str, calls: Sequence[Sequence[Any]]) -> Solved:
    turn = [Message("user", request)]
    for name, arguments, *result in calls:
        call = Call(name, jsonable(arguments))
        text = as_text(result[0]) if result else result_for(notes, call, Random(request))
        turn += [Message("assistant", calls=(call,)), result_message(call, text, ok=True)]
    return Solved(request, (), tuple(turn))


def is_of_this_agent(case: Case) -> bool:
    """A case that brings its own tools or instruction describes another agent."""
    named = not callable(case.tools) and all(isinstance(each, str) for each in case.tools or ())
    worded = all(isinstance(turn.prompt, str) for turn in case.conversation)
    return named and worded and case.instruction is None and case.output is None


def as_labelled(app: Application, notes: StudyNotes, case: Case) -> Solved | None:
    """A case whose checks state its calls needs no teacher, unless an id has to be looked up."""
    (turn, *more) = case.conversation
    checks = [Check.of(each) for each in (*case.checks, *turn.checks)]
    calls = [Call(each.tool, each.arguments) for each in checks if isinstance(each, CalledWith)]
    if more or not (calls or any(each.name == "no_tools" for each in checks)):
        return None
    said = Texts([app.instruction, turn.prompt])
    for call in calls:
        if any(map(callable, leaves(call.arguments))) or not _is_valid(app, call):
            return None
        keys = (call.arguments.get(f.name) for f in parameters(app.tools[call.name]) if f.is_key)
        if not all(key is None or said.quotes(key) for key in keys):
            return None
    return _scripted(notes, turn.prompt, [(call.name, call.arguments) for call in calls])


async def solve(
    app: Application, notes: StudyNotes, teacher: Model, task: str | Case
) -> list[Solved]:
    """The teacher's own run. That of a case is kept only if it passes the case's checks."""

    async def answer(call: Call) -> Any:
        return await app.look_up(call) or result_for(notes, call, Random(0))

    # A bare request has no checks, so the teacher's doubts count there.
    profile = Profile.named("strict", check_intent=isinstance(task, str))
    session = app.stand_in(teacher, answer, profile=profile, max_tokens=_MOST_TOKENS).session()
    turns = (
        [(task, ())] if isinstance(task, str) else [(t.prompt, t.checks) for t in task.conversation]
    )
    made: list[CallRecord] = []
    for prompt, checks in turns:
        try:
            result = await session.run(prompt)
        except ContextOverflow:
            return []
        made += result.calls
        trial = Trial(prompts=[prompt], text=result.text, calls=result.calls)
        if result.stop_reason != "done" or not await _passes(checks, trial):
            return []
    if isinstance(task, Case) and not await _passes(task.checks, replace(trial, calls=made)):
        return []
    return list(turns_of(app, turns[0][0], session.history))


async def _passes(checks: Checks, trial: Trial) -> bool:
    verdicts = [each for check in checks for each in await Check.of(check).apply(trial)]
    return all(each.passed for each in verdicts)
