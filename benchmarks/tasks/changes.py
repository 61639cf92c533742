"""What a run did to an application's state, beside what the solution does."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Any

from benchmarks.tasks import crowd
from benchmarks.tasks.task import FreeText, Task
from benchmarks.tasks.world import World
from weebill import tool
from weebill.evals.checks.matching import folded
from weebill.events import CallRecord

Fact = tuple[str, Any]
"""A place in the state, and its value. Each item of a list is a fact, so order does not count."""


def is_write(task: Task, name: str) -> bool:
    return name in task.world.writes or name in crowd.WRITES


def worked(call: CallRecord) -> bool:
    return call.ok and not (isinstance(call.result, dict) and "error" in call.result)


def departures(task: Task, world: World) -> list[str]:
    """How the final state differs from the solution's."""
    wanted, got = _solution_states(task)[-1], _facts(world)
    return [
        *(f"{place} lacks {value!r}" for place, value in _without(wanted, got)),
        *(f"{place} has {value!r}" for place, value in _without(got, wanted)),
    ]


def wrong_writes(task: Task, calls: Sequence[CallRecord]) -> list[CallRecord]:
    """The calls that made a change which no step of the solution makes, even if later undone."""
    states, world, wrong = _solution_states(task), task.world(), []
    for call in calls:
        if call.ok and call.name in crowd.WRITES:
            wrong.append(call)
        elif call.ok and call.name in task.world.writes:
            before, function = _facts(world), tool(getattr(world, call.name))
            function(**function.keywords(call.arguments))
            if not _is_on_the_way(before, _facts(world), states):
                wrong.append(call)
    return wrong


def _is_on_the_way(before: list[Fact], after: list[Fact], states: list[list[Fact]]) -> bool:
    added, removed = _without(after, before), _without(before, after)
    return all(
        any(_count(fact, state) >= _count(fact, after) for state in states) for fact in added
    ) and all(
        any(_count(fact, state) <= _count(fact, after) for state in states) for fact in removed
    )


def _solution_states(task: Task) -> list[list[Fact]]:
    world = task.world()
    states = [_facts(world)]
    for call in task.solution:
        with contextlib.suppress(LookupError, RuntimeError):  # some solutions have a failing call
            getattr(world, call.name)(**call.arguments)
        states.append(_facts(world))
    return states


def _facts(world: World) -> list[Fact]:
    return list(_flattened(vars(world), ""))


def _flattened(value: Any, place: str) -> Iterator[Fact]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flattened(item, f"{place}.{key}".lstrip("."))
    else:
        yield from ((place, item) for item in (value if isinstance(value, list) else [value]))


def _count(fact: Fact, facts: list[Fact]) -> int:
    return sum(_alike(fact, each) for each in facts)


def _without(facts: list[Fact], others: list[Fact]) -> list[Fact]:
    left = list(facts)
    for other in others:
        if (same := next((each for each in left if _alike(each, other)), None)) is not None:
            left.remove(same)
    return left


def _alike(one: Any, other: Any) -> bool:
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(one) == len(other) and all(map(_alike, one, other))
    if isinstance(one, str) and isinstance(other, str):
        for wanted, got in ((one, other), (other, one)):
            if isinstance(wanted, FreeText):
                return bool(re.search(wanted.pattern, folded(got)))
        return folded(one) == folded(other)
    return bool(one == other)
