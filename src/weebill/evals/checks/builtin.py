"""The built-in checks, and the names by which files refer to checks."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from weebill.core.errors import UsageError
from weebill.core.jsonable import as_text
from weebill.core.patterns import is_found
from weebill.evals.checks.matching import MISSING, differences, folded, member
from weebill.evals.checks.trial import Check, Trial, Verdict

Maker = TypeVar("Maker", bound=Callable[..., Any])
NAMED: dict[str, Callable[..., Any]] = {}
CASE_KEYS = (
    *("id", "prompt", "turns", "checks", "tools", "instruction"),
    *("state", "output", "tags", "timeout", "metrics", "notes"),
)


def named_check(maker: Maker) -> Maker:
    """Let files and dicts use a check under its function's name.

    `maker` takes the check's arguments, and returns a function of a `Trial`.
    """
    name = maker.__name__
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise UsageError(f"A named check needs a name in lower case, not {name!r}.")
    known = NAMED.get(name, maker)
    # The same module may define it again, as when a notebook's cell is run twice.
    if name in CASE_KEYS or known.__module__ != maker.__module__:
        raise UsageError(f"The name {name!r} is taken. Give the check another.")
    NAMED[name] = maker
    return maker


def _phrases(check: str, phrases: tuple[str, ...]) -> list[str]:
    texts = [str(phrase) for phrase in phrases]
    if not texts or not all(map(folded, texts)) or not all(map(_is_scalar, phrases)):
        raise UsageError(f"{check} takes one or more pieces of text, not {phrases!r:.80}.")
    return texts


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str | int | float)


def _listed(texts: list[str]) -> str:
    return ", ".join(map(repr, texts))


@named_check
def contains(*phrases: str) -> Check:
    """The reply has every phrase, whatever the case and spacing."""
    wanted = _phrases("contains", phrases)

    def check(trial: Trial) -> str | bool:
        lacking = [phrase for phrase in wanted if folded(phrase) not in folded(trial.text)]
        return f"the reply lacks {_listed(lacking)}" if lacking else True

    return Check("contains", check)


@named_check
def contains_any(*phrases: str) -> Check:
    """The reply has at least one of the phrases."""
    wanted = _phrases("contains_any", phrases)

    def check(trial: Trial) -> str | bool:
        found = any(folded(phrase) in folded(trial.text) for phrase in wanted)
        return True if found else f"the reply has none of {_listed(wanted)}"

    return Check("contains_any", check)


@named_check
def absent(*phrases: str) -> Check:
    """The reply has none of the phrases."""
    unwanted = _phrases("absent", phrases)

    def check(trial: Trial) -> str | bool:
        found = [phrase for phrase in unwanted if folded(phrase) in folded(trial.text)]
        return f"the reply has {_listed(found)}" if found else True

    return Check("absent", check)


@named_check
def equals(text: str) -> Check:
    """The reply is this text, whatever the case and spacing."""
    wanted = str(text)
    return Check(
        "equals", lambda t: folded(t.text) == folded(wanted) or f"the reply is not {wanted!r}"
    )


@named_check
def matches(pattern: str | re.Pattern[str]) -> Check:
    """The regular expression is found in the reply, as it was written."""
    try:
        regex = re.compile(pattern)
    except re.error as error:
        raise UsageError(f"{pattern!r} is not a regular expression: {error}.") from None
    reason = f"the reply does not match {regex.pattern}"
    return Check(
        "matches", lambda trial: is_found(regex.pattern, trial.text, regex.flags) or reason
    )


@named_check
def fields(**expected: Any) -> Check:
    """The typed output has these fields. Each is scored by itself; None means absent."""
    if not expected:
        raise UsageError("fields takes at least one field and its value.")

    def score(name: str, output: Any) -> Verdict:
        if member(output, "") is None:
            return Verdict(f"fields.{name}", False, "there is no typed output with fields")
        try:
            wrong = "; ".join(differences(expected[name], member(output, name), name))
        except Exception as error:  # from a function given as the value
            wrong = f"{name} is {member(output, name)!r:.200}: {error}"
        return Verdict(f"fields.{name}", not wrong, wrong)

    return Check("fields", lambda trial: [score(name, trial.output) for name in expected])


@named_check
def uses_tools(*names: str) -> Check:
    """Each of these tools was called, in any order."""
    wanted = [name for text in _phrases("uses_tools", names) for name in split_names(text)]

    def check(trial: Trial) -> str | bool:
        unused = [name for name in wanted if all(call.name != name for call in trial.calls)]
        return f"{', '.join(unused)} was not called; {_made(trial)}" if unused else True

    return Check("uses_tools", check)


@named_check
def no_tools() -> Check:
    """No tool was called."""
    return Check("no_tools", lambda trial: not trial.calls or _made(trial))


@dataclass(frozen=True)
class CalledWith(Check):
    """It tells its call, so that `weebill teach` can learn from the case."""

    tool: str
    arguments: dict[str, Any]


@named_check
def called_with(tool: str, arguments: Mapping[str, Any] | None = None, /, **more: Any) -> Check:
    """The tool was called with these arguments, and perhaps others."""
    wanted = {**(arguments or {}), **more}

    def check(trial: Trial) -> str | bool:
        faults = [
            [fault for key in wanted for fault in _argument(key, wanted[key], call.arguments)]
            for call in trial.calls
            if call.name == tool
        ]
        if not faults:
            return f"{tool} was not called; {_made(trial)}"
        nearest = min(faults, key=len)
        return f"in the call to {tool}, {'; '.join(nearest)}" if nearest else True

    return CalledWith("called_with", check, tool, wanted)


def _argument(key: str, expected: Any, arguments: Mapping[str, Any]) -> list[str]:
    return list(differences(expected, arguments.get(key, MISSING), key))


@named_check
def min_calls(count: int, tool: str | None = None) -> Check:
    """There were at least this many calls, to `tool` or to any."""
    _above_zero("min_calls", count)

    def check(trial: Trial) -> str | bool:
        made = sum(tool in (None, call.name) for call in trial.calls)
        return True if made >= count else f"{made} of {count} calls to {tool or 'any tool'}"

    return Check("min_calls", check)


@named_check
def within_steps(steps: int) -> Check:
    """The run took at most this many steps. The answer is a step too."""
    _above_zero("within_steps", steps)
    return Check("within_steps", lambda t: t.steps <= steps or f"{t.steps} steps, over {steps}")


@named_check
def faster_than(seconds: float) -> Check:
    """The run took less than this many seconds."""
    _above_zero("faster_than", seconds)
    return Check(
        "faster_than", lambda t: t.seconds < seconds or f"{t.seconds:.2f} s, over {seconds:g} s"
    )


@named_check
def final_state(**expected: Any) -> Check:
    """The state ended with these values. Keys that are not named are ignored, at any depth."""
    if not expected:
        raise UsageError("final_state takes at least one key and its value.")
    return Check("final_state", lambda t: "; ".join(differences(expected, t.state)) or True)


def split_names(text: str) -> list[str]:
    return [name for name in re.split(r"[\s,;|]+", text) if name]


def _above_zero(check: str, number: float) -> None:
    if isinstance(number, bool) or not isinstance(number, int | float) or not 0 < number < math.inf:
        raise UsageError(f"{check} takes a number above 0, not {number!r}.")


def _made(trial: Trial) -> str:
    calls = ", ".join(f"{call.name}({as_text(call.arguments):.120})" for call in trial.calls)
    return f"it called {calls}" if calls else "it called no tool"
