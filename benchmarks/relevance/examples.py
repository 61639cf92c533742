"""Requests labelled with the tool that they call for, all from development data."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from benchmarks import bfcl
from benchmarks.relevance import home_apps, work_apps
from benchmarks.relevance.everyday import CASES
from benchmarks.suites import tasks_of
from benchmarks.tasks import crowd
from weebill import Tool, tool
from weebill.calling import english

_LONE_TAKEN = {"irrelevance": 80, "live_simple": 86, "simple_python": 70, "parallel": 15}
_ONE_WISH = ("lookup", "action", "chain", "choose", "failing", "tools_30", "tools_200")


@dataclass(frozen=True)
class Example:
    group: str
    source: str
    """Examples from one source are never split between fitting and checking."""
    instruction: str
    tools: Sequence[Tool]
    text: str
    wanted: str | None


def lone_look_ups() -> Iterator[Example]:
    yield from filter(_is_a_lone_look_up, _lone(_LONE_TAKEN))
    for each, fitting, others in CASES:
        for text in fitting:
            yield Example("everyday, fits", text, "", [each], text, each.name)
        for text in others:
            yield Example("everyday, does not", text, "", [each], text, None)


def others() -> Iterator[Example]:
    home = [*_apps(home_apps), *_tasks()]
    yield from (*_apps(work_apps), *home)
    # The crowd's tools are those of a company, so they would make labels at work ambiguous.
    yield from (replace(e, group="crowd", tools=[*e.tools, *crowd.tools()]) for e in home)
    answers = bfcl.answers("multiple", "dev")
    for case in bfcl.cases("multiple", "dev"):
        (wanted,) = answers[case.id][0]
        yield Example("multiple", case.id, "", case.tools(None), case.prompt, wanted)
    for each in _lone(dict.fromkeys(_LONE_TAKEN)):
        if not _is_a_lone_look_up(each):
            yield replace(each, group="lone")


def _is_a_lone_look_up(example: Example) -> bool:
    return not example.instruction and not english.changes_state(example.tools[0])


def _lone(taken: dict[str, int | None]) -> Iterator[Example]:
    for category, count in taken.items():
        for case in list(bfcl.cases(category, "dev"))[:count]:
            tools = case.tools(None)
            wanted = None if category == "irrelevance" else tools[0].name
            yield Example(category, case.id, case.instruction or "", tools, case.prompt, wanted)


def _apps(module: object) -> Iterator[Example]:
    for name, app in vars(module).items():
        if hasattr(app, "requests"):
            tools = [tool(getattr(app(), key)) for key, each in vars(app).items() if callable(each)]
            for line in app.requests.strip().splitlines():
                label, text = line.strip().split(": ", 1)
                wanted = None if label in ("WORDS", "CANNOT") else label
                yield Example("applications", name, app.role, tools, text, wanted)


def _tasks() -> Iterator[Example]:
    by_world = defaultdict(list)
    for task in tasks_of("dev"):
        if task.kind in (*_ONE_WISH, "no_tool", "no_fit"):
            by_world[task.world].append(task)
    for world, tasks in by_world.items():
        tools = [tool(each) for each in world().tools()]
        for task in tasks:
            wanted = task.calls[-1].name if task.calls else None
            yield Example("applications", world.__name__, world.role, tools, task.prompt, wanted)
