"""`parallel`: one input, several steps at once."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from weebill.core import bridge
from weebill.core.errors import UsageError
from weebill.core.result import Result
from weebill.core.run import Observer, Outcome, Run
from weebill.core.runnable import Runnable
from weebill.workflows.steps import (
    INTERRUPTED,
    Step,
    Workflow,
    as_runnable,
    hand_over,
    outcome_of,
    value_of,
)


def parallel(
    steps: Iterable[Step] | Mapping[str, Step],
    reduce: Callable[[list[Any]], Any] | Runnable | None = None,
    *,
    name: str = "parallel",
    on_event: Observer | None = None,
) -> Runnable:
    """Give every step the same input at the same time. If one raises, the rest are cancelled.

    Args:
        steps: A list, or a mapping from labels to steps.
        reduce: Gets a list of each step's `output`, else its text, in the order of `steps`.
            Without it the texts are joined, each under its label or its step's name.
    """
    if isinstance(steps, str) or not isinstance(steps, Iterable):
        raise UsageError("parallel() takes a list of steps: write parallel([a, b]).")
    given = steps.values() if isinstance(steps, Mapping) else steps
    branches = [as_runnable(each, "A step of parallel()") for each in given]
    if not branches:
        raise UsageError("parallel() needs at least one step.")
    if not (reduce is None or callable(reduce) or isinstance(reduce, Runnable)):
        raise UsageError(f"reduce= takes a function of a list, not {reduce!r:.80}.")
    labels = list(map(str, steps)) if isinstance(steps, Mapping) else _labels(branches)
    return _Parallel(list(zip(labels, branches, strict=True)), reduce, name, on_event)


class _Parallel(Workflow):
    def __init__(
        self,
        branches: list[tuple[str, Runnable]],
        reduce: Callable[[list[Any]], Any] | Runnable | None,
        name: str,
        on_event: Observer | None,
    ) -> None:
        super().__init__(name, on_event)
        self._branches = branches
        self._reduce = reduce

    async def execute(self, input: Any, run: Run) -> Outcome:
        run.concurrent = True
        results = await self._run_all(input, run)
        run.calls[:] = [call for result in results for call in result.calls]
        if reasons := [each.stop_reason for each in results if each.stop_reason != "done"]:
            reason = next((each for each in reasons if each in INTERRUPTED), reasons[0])
            return Outcome(self._labelled(results), stop_reason=reason)
        if self._reduce is None:
            return outcome_of(self._labelled(results), run)
        await run.checkpoint()
        values = [value_of(result) for result in results]
        if isinstance(self._reduce, Runnable):
            return await hand_over(run, self._reduce, values)
        return outcome_of(await bridge.call_any(self._reduce, values), run)

    async def _run_all(self, input: Any, run: Run) -> list[Result]:
        # A TaskGroup would wrap the error in a group, which `except WeebillError` does not catch.
        tasks = [asyncio.ensure_future(run.child(each, input)) for _, each in self._branches]
        try:
            for finished in asyncio.as_completed(tasks):
                await finished
        except BaseException:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            raise
        return [task.result() for task in tasks]

    def _labelled(self, results: list[Result]) -> str:
        pairs = zip(self._branches, results, strict=True)
        return "\n\n".join(f"## {label}\n{result.text}" for (label, _), result in pairs)


def _labels(branches: list[Runnable]) -> list[str]:
    uses = Counter(branch.name for branch in branches)
    return [
        branch.name if uses[branch.name] == 1 else f"{branch.name} {place}"
        for place, branch in enumerate(branches, 1)
    ]
