"""What a check looks at, and what it gives back."""

from __future__ import annotations

import dis
import inspect
import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from weebill.core import bridge
from weebill.core.errors import UsageError
from weebill.core.events import StepStart
from weebill.core.result import CallRecord, Event, StopReason


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One run of a case, or of one of its turns.

    Over several turns, `text`, `output` and `stop_reason` are those of the last,
    and `calls`, `events` and `seconds` cover them all.
    """

    prompts: Sequence[Any] = ()
    text: str = ""
    output: Any = None
    stop_reason: StopReason = "done"
    calls: Sequence[CallRecord] = ()
    events: Sequence[Event] = field(default=(), repr=False)
    seconds: float = 0.0
    state: Any = None

    @property
    def steps(self) -> int:
        return sum(isinstance(event, StepStart) for event in self.events)


@dataclass(frozen=True)
class Verdict:
    """How one check came out. `reason` says what was wrong."""

    check: str
    passed: bool
    reason: str = ""


@dataclass(frozen=True)
class Check:
    """A named test of a `Trial`. A plain function is accepted wherever a check is.

    The function, sync or async, passes by returning True or a match. It fails by returning False,
    None or a reason, or by raising. One that only reports faults passes by reporting none.
    To score several things, it returns a list of `Verdict`s.
    """

    name: str
    function: Callable[[Trial], Any] = field(repr=False)

    @classmethod
    def of(cls, check: Check | Callable[[Trial], Any]) -> Check:
        if isinstance(check, Check):
            return check
        if not callable(check):
            raise UsageError(f"A check is a function of a Trial, not {check!r:.80}.")
        return cls(getattr(check, "__name__", type(check).__name__).strip("<>"), check)

    async def apply(self, trial: Trial) -> list[Verdict]:
        """Never raises: a check that breaks has failed."""
        try:
            # The user's own may block, or read a sqlite connection of the caller's thread.
            ours = str(getattr(self.function, "__module__", "")).startswith("weebill.")
            answer = self.function(trial) if ours else await bridge.call_any(self.function, trial)
            return self._read(await answer if inspect.isawaitable(answer) else answer)
        except AssertionError as error:
            return [Verdict(self.name, False, str(error) or "an assertion failed")]
        except (Exception, SystemExit) as error:
            return [Verdict(self.name, False, f"the check raised {type(error).__name__}: {error}")]

    def _read(self, answer: Any) -> list[Verdict]:
        if hasattr(answer, "item"):  # NumPy's booleans
            answer = answer.item()
        match answer:
            case True | re.Match():
                return [Verdict(self.name, True)]
            case None if _only_reports_faults(self.function):
                return [Verdict(self.name, True)]
            case None:
                return [Verdict(self.name, False, "the check returned None; True is a pass")]
            case False | str():
                return [Verdict(self.name, False, answer or "not met")]
            case [_, *_] if all(isinstance(each, Verdict) for each in answer):
                return list(answer)
        reason = f"the check returned {answer!r:.60}, not True, False or a reason"
        return [Verdict(self.name, False, reason)]


def _only_reports_faults(function: Any) -> bool:
    """Whether it only asserts or gives reasons, so that its None is no search that failed."""
    function = inspect.unwrap(getattr(function, "func", function))
    if getattr(function, "__annotations__", {}).get("return") in ("str | None", str | None):
        return True
    steps = list(dis.get_instructions(function)) if hasattr(function, "__code__") else []
    exits = {step.offset for step in steps if step.opname == "RETURN_VALUE"}
    given = [step.argval for step in steps if step.opname == "RETURN_CONST"]
    for before, step in itertools.pairwise(steps):
        if step.offset in exits or (step.opcode in dis.hasjrel and step.argval in exits):
            is_text = before.opname in ("BUILD_STRING", "FORMAT_VALUE", "FORMAT_SIMPLE")
            given.append(
                before.argval if before.opname == "LOAD_CONST" else "" if is_text else True
            )
    faults = [value for value in given if value is not None]
    raises = any(step.opname == "RAISE_VARARGS" for step in steps)
    return bool(faults or raises) and all(type(each) is str or each is False for each in faults)
