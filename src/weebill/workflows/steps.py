"""`step` and `chain`, and the rule for what one piece hands to the next."""

from __future__ import annotations

import contextlib
import functools
import inspect
import json
from collections.abc import Callable
from typing import Any, TypeAlias

from weebill.core import bridge
from weebill.core.errors import OutputError, UsageError
from weebill.core.jsonable import Json, as_text, jsonable
from weebill.core.result import Result
from weebill.core.run import Observer, Outcome, Run, check_observer
from weebill.core.runnable import Runnable
from weebill.core.shape import Invalid, shape_of
from weebill.workflows.pausing import Pausable

Step: TypeAlias = Runnable | Callable[[Any], Any]
"""A Runnable, or a function of one value, blocking or async."""

INTERRUPTED = ("cancelled", "paused", "denied")
"""Stop reasons that are a person's decision, which no workflow may work around."""


class Workflow(Runnable):
    def __init__(self, name: str, on_event: Observer | None) -> None:
        if not (isinstance(name, str) and name.strip()):
            raise UsageError(f"name must be text, not empty, unlike {name!r:.80}.")
        check_observer(on_event)
        self.name = name
        self.on_event = on_event

    def _delegated(self, frame: Json | None) -> Runnable:
        return self if frame is None else Pausable(self, frame)


def step(
    function: Callable[[Any], Any], *, name: str | None = None, on_event: Observer | None = None
) -> Runnable:
    """A function as a Runnable. Text that it returns is the `text`; anything else, the `output`."""
    if not callable(function):
        raise UsageError(f"step() takes a function, not {function!r:.80}.")
    return _Function(function, name, on_event)


def chain(*steps: Step, name: str = "chain", on_event: Observer | None = None) -> Runnable:
    """Run steps in order. Each gets the `output` of the one before, else its text.

    The chain stops at a step whose stop reason is not `done`, and ends as that step did.
    """
    if not steps:
        raise UsageError("chain() needs at least one step.")
    return _Chain([as_runnable(each, "A step of chain()") for each in steps], name, on_event)


class _Function(Workflow):
    def __init__(
        self, function: Callable[[Any], Any], name: str | None, on_event: Observer | None
    ) -> None:
        super().__init__(name or _name_of(function), on_event)
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise UsageError(f"The step {self.name!r} must return its result, not yield it.")
        if not _takes_one_value(function):
            raise UsageError(f"The step {self.name!r} must be a function of one value.")
        self._function = function
        self._is_async = inspect.iscoroutinefunction(function)

    async def execute(self, input: Any, run: Run) -> Outcome:
        if self._is_async:
            value = self._function(input)
        else:
            job = functools.partial(self._function, input)
            value = await bridge.call_blocking(job, own_thread=_beside_others(run), limited=True)
        if inspect.isawaitable(value):
            value = await bridge.within_limits(value)
        return outcome_of(value, run)


class _Chain(Workflow):
    def __init__(self, steps: list[Runnable], name: str, on_event: Observer | None) -> None:
        super().__init__(name, on_event)
        self._steps = steps

    async def execute(self, input: Any, run: Run) -> Outcome:
        for each in self._steps[:-1]:
            result = await run.child(each, input)
            if result.stop_reason != "done":
                return Outcome.of(result)
            input = value_of(result)
            await run.checkpoint()
        return await hand_over(run, self._steps[-1], input)


def as_runnable(given: Step, role: str) -> Runnable:
    if isinstance(given, Runnable):
        return given
    if isinstance(given, type) and issubclass(given, Runnable):
        raise UsageError(f"{role} is the class {given.__name__}. Write {given.__name__}(...).")
    if not callable(given):
        raise UsageError(f"{role} must be an agent, a workflow or a function, not {given!r:.80}.")
    if getattr(given, "__module__", None) == "weebill.workflows.task_agents":
        raise UsageError(f"{role} has not been called. Write {given.__name__}(...).")
    return step(given)


async def hand_over(run: Run, runnable: Runnable, input: Any) -> Outcome:
    """Let another Runnable give this run's answer."""
    return Outcome.of(await run.child(runnable, input, output=run.output, final=True))


def value_of(result: Result) -> Any:
    return result.text if result.output is None else result.output


def outcome_of(value: Any, run: Run) -> Outcome:
    """A value as the run's answer, in the type that the caller asked for, if any."""
    if isinstance(value, Result):
        if value.stop_reason != "done" or run.output is None:
            return Outcome.of(value)
        value = value_of(value)
    text = "" if value is None else as_text(value)
    if run.output is not None:
        return Outcome(text, _as_wanted(value, run))
    return Outcome(text, None if type(value) is str else value)


def _as_wanted(value: Any, run: Run) -> Any:
    shape = shape_of(run.output)
    try:
        return shape.validate(jsonable(value))
    except Invalid as error:
        if isinstance(value, str):
            with contextlib.suppress(ValueError, RecursionError):
                return shape.validate(json.loads(value))
        raise OutputError(
            f"{run.runnable.name} gave {value!r:.200}, which does not fit output=: {error}. "
            "To have a model extract it, end the chain with an Agent."
        ) from None


def _beside_others(run: Run | None) -> bool:
    # Under run_sync blocking code takes turns on the caller's thread, which would undo `parallel`.
    while run:
        if run.concurrent:
            return True
        run = run.parent
    return False


def _takes_one_value(function: Callable[..., Any]) -> bool:
    try:
        # Not the wrapped function's: a decorator may supply its other arguments.
        signature = inspect.signature(function, follow_wrapped=False)
    except (TypeError, ValueError):  # some built-ins have none
        return True
    try:
        signature.bind(None)
    except TypeError:
        return False
    return True


def _name_of(function: Callable[..., Any]) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    name: str = getattr(function, "__name__", None) or getattr(function, "name", "")
    return name if name.isidentifier() else "step"
