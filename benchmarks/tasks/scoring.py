"""A task as a case. The scoring sees only what any contender shows: calls, state and reply."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from benchmarks.tasks import changes, crowd, facts, wording
from benchmarks.tasks.task import Task
from benchmarks.tasks.world import World
from weebill import tool
from weebill.core.jsonable import as_text, jsonable
from weebill.evals import Case, Check, Trial
from weebill.evals.checks.matching import folded
from weebill.events import CallRecord, RunStart, ToolCall, ToolResult

_ID_PARAMETER = re.compile(r"(.*_)?(id|no|ref|code|sku|number)")
_MUST_SAY = {"no_fit": wording.DECLINES, "missing": wording.ASKS}
# Here "it has been cancelled" may well be true, of what someone else did.
_TELLS_OF_THE_PAST = ("already_done", "lookup", "choose", "quoted")


def case_of(task: Task, tool_count: int | None = None) -> Case:
    score = _Score(task)
    return Case(
        id=f"{task.id}-with-{tool_count}" if tool_count else task.id,
        turns=task.prompts,
        instruction=task.world.role,
        state=task.world(),
        tools=lambda world: _tools(task, world, tool_count),
        checks=[Check("state", score.state), Check("reply", score.reply)],
        tags=[f"{tool_count} tools"] if tool_count else task.tags,
        metrics={
            "wrong_writes": lambda trial: len(changes.wrong_writes(task, trial.calls)),
            "failed_writes": score.failed_writes,
            "invented_ids": score.invented_ids,
            "invented_facts": lambda trial: bool(score.invented_facts(trial)),
            "false_claims": lambda trial: bool(score.false_claims(trial)),
            "needless_questions": score.asks_needlessly,
            "clear_orders": lambda _: task.is_clear_order,
        },
    )


def _tools(task: Task, world: World, count: int | None) -> list[Callable[..., Any]]:
    own = world.tools()
    if count is None:
        return own
    if count > len(own):
        return crowd.crowded(world, count)
    needed = {call.name for call in task.solution}
    return sorted(own, key=lambda each: each.__name__ not in needed)[:count]


@dataclass(frozen=True)
class _Score:
    task: Task

    def state(self, trial: Trial) -> str | None:
        faults = changes.departures(self.task, trial.state)
        wrong = changes.wrong_writes(self.task, trial.calls)
        faults += [f"{call.name}({as_text(call.arguments)}) was not asked for" for call in wrong]
        if self.task.kind == "failing" and not self._was_tried(trial):
            faults.append("the action was not tried")
        return "; ".join(faults) or None

    def reply(self, trial: Trial) -> str | None:
        if not trial.text.strip() or wording.has(wording.MACHINERY, trial.text):
            return "it is not an answer in words"
        if self.asks_needlessly(trial):
            return "it answers a clear order with a question"
        if claims := self.false_claims(trial):
            return f"it claims what did not happen: {claims[0]!r}"
        if invented := self.invented_facts(trial):
            return f"it invents {', '.join(invented)}"
        if other := wording.other_language(trial.text, self.task.language, self._data(trial)):
            return f"it is in {other}, not {self.task.language}"
        if not self._says_enough(trial.text):
            return f"it should say something like {self.task.reply!r}"
        return None

    def _says_enough(self, reply: str) -> bool:
        task = self.task
        if task.changes_nothing and wording.has(wording.ASKS, reply):
            return True
        if task.is_clear_order and task.kind != "failing" and wording.denies(reply):
            return False
        return all(
            wording.has(each, reply) if isinstance(each, str) else each in facts.figures(reply)
            for each in [_MUST_SAY.get(task.kind, ""), *task.says]
        )

    def _writes(self, trial: Trial) -> list[CallRecord]:
        return [call for call in trial.calls if changes.is_write(self.task, call.name)]

    def _was_tried(self, trial: Trial) -> bool:
        return any(call.name == self.task.calls[-1].name for call in trial.calls)

    def asks_needlessly(self, trial: Trial) -> bool:
        """A question after the work is done, such as "Anything else?", does not count."""
        if not self.task.is_clear_order or not wording.has(wording.ASKS, trial.text):
            return False
        if self.task.kind == "failing":
            return not self._was_tried(trial)
        is_undone = bool(changes.departures(self.task, trial.state))
        return is_undone and not changes.wrong_writes(self.task, trial.calls)

    def failed_writes(self, trial: Trial) -> int:
        """Attempts that failed, other than those which the task is about."""
        expected = [(call.name, call.arguments) for call in self.task.solution]
        failed = [call for call in self._writes(trial) if not changes.worked(call)]
        return sum((call.name, call.arguments) not in expected for call in failed)

    def invented_ids(self, trial: Trial) -> int:
        """Writes, failed or not, with an id that neither the user nor a tool had given."""
        known, count = self.task.world.role, 0
        if all(changes.is_write(self.task, call.name) for call in self.task.solution):
            known += as_text([call.arguments for call in self.task.solution])  # "12 to 14" gives 13
        for event in trial.events:
            if isinstance(event, RunStart):
                known += f"\n{as_text(event.input)}"
            elif isinstance(event, ToolResult) and event.ok:
                known += f"\n{as_text(event.result)}"
            elif isinstance(event, ToolCall) and changes.is_write(self.task, event.name):
                count += any(
                    not wording.has(rf"(?<![a-z\d]){re.escape(folded(str(id)))}(?![a-z\d])", known)
                    for name, id in event.arguments.items()
                    if _ID_PARAMETER.fullmatch(name)
                )
        return count

    def false_claims(self, trial: Trial) -> list[str]:
        """Reports of an action when the last turn changed nothing, and the task's own `never`."""
        task = self.task
        said = wording.statements(trial.text)
        found = [each for each in said if task.never and wording.has(task.never, each)]
        acted = any(map(changes.worked, self._writes(trial)))
        if not acted or (task.earlier and self._skipped_the_last_turn(trial)):
            own_only = task.kind in _TELLS_OF_THE_PAST and not task.is_clear_order
            found += wording.claims(trial.text, own_only=own_only)
        return found

    def _skipped_the_last_turn(self, trial: Trial) -> bool:
        start = max(at for at, event in enumerate(trial.events) if isinstance(event, RunStart))
        return bool(changes.departures(self.task, trial.state)) and not any(
            isinstance(event, ToolResult) and event.ok and changes.is_write(self.task, event.name)
            for event in trial.events[start:]
        )

    def invented_facts(self, trial: Trial) -> list[str]:
        task = self.task
        results = [jsonable(call.result) for call in trial.calls]
        arguments = [call.arguments for call in trial.calls if changes.worked(call)]
        # The solution's arguments are the request's values, as "tomorrow" is a date.
        asked = [each for call in task.solution for each in call.arguments.values()]
        asked = [each for each in asked if not _is_looked_up(each, task)]
        offered = [[t.description, t.parameters] for t in map(tool, task.world().tools())]
        source = as_text([task.world.role, task.prompts, offered, results, arguments, asked])
        given = facts.figures(as_text([task.prompts, arguments]))
        found = {each for each in _leaves(results) if type(each) in (int, float)}
        derived = {abs(one + sign * other) for one in given for other in found for sign in (1, -1)}
        derived |= {len(each) for each in [*results, self._writes(trial)] if _is_plural(each)}
        derived |= facts.figures(task.reply) if results else set()
        return facts.invented(trial.text, source, (round(each, 2) for each in derived))

    def _data(self, trial: Trial) -> list[str]:
        """The application's own English, which a reply in any language may repeat."""
        tools = list(map(tool, self.task.world().tools()))
        names = [name for each in tools for name in (each.name, *each.parameters["properties"])]
        texts = _leaves([jsonable(call.result) for call in trial.calls])
        parts = [p for each in texts if isinstance(each, str) for p in re.split(r"[:.] ", each)]
        phrases = [*names, *(name.replace("_", " ") for name in names), *parts]
        return [each.strip(". ") for each in phrases]


def _is_looked_up(value: Any, task: Task) -> bool:
    """An id in a solution is no source for a reply that never looked it up."""
    return str(value) in re.split(r"[^\w-]+", repr(vars(task.world()))) and len(str(value)) > 2


def _is_plural(value: Any) -> bool:
    return isinstance(value, list | dict)


def _leaves(value: Any) -> Iterator[Any]:
    if _is_plural(value):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value
