"""Refuses an agent's bad options when it is defined, not in the middle of a run."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, get_args

from weebill.agent.compaction import Compaction
from weebill.calling.phrases import check_wording
from weebill.calling.profiles import Profile, Style
from weebill.core.errors import UsageError
from weebill.core.run import check_observer
from weebill.core.shape import shape_of
from weebill.tools.examples import Example
from weebill.tools.policy import check_authority

_Rule = tuple[str, Callable[[Any], object]]


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_plain_function(value: Any) -> bool:
    return callable(value) and not inspect.iscoroutinefunction(value)


def _are_names(value: Any) -> bool:
    return isinstance(value, Collection) and all(isinstance(each, str) for each in value)


def _optional(rule: _Rule) -> _Rule:
    wanted, holds = rule
    return f"{wanted}, or None", lambda value: value is None or holds(value)


def _one_of(*choices: object) -> _Rule:
    return f"one of {', '.join(map(repr, choices))}", lambda value: value in choices


_COUNT: _Rule = ("a whole number above 0", lambda value: type(value) is int and value > 0)
_NAMES: _Rule = ("a list of strings", _are_names)
_RULES: dict[str, _Rule] = {
    "instruction": _optional(
        (
            "text, a function that is not async",
            lambda v: isinstance(v, str) or _is_plain_function(v),
        )
    ),
    "name": ("text, not empty", lambda v: isinstance(v, str) and v.strip()),
    "description": ("text", lambda v: isinstance(v, str)),
    "strategy": _optional(
        (
            "an async function of a Turn, an object such as Reflexion()",
            lambda v: callable(v) and not isinstance(v, type),
        )
    ),
    "required": _NAMES,
    "examples": (
        "a list of Example",
        lambda v: isinstance(v, list | tuple) and all(isinstance(each, Example) for each in v),
    ),
    "capabilities": (
        "a list of strings, or a function that is not async",
        lambda v: _are_names(v) or _is_plain_function(v),
    ),
    "compaction": _one_of(*get_args(Compaction)),
    "max_steps": _COUNT,
    "max_tools": _COUNT,
    "max_tool_result_chars": _COUNT,
    "step_timeout": _optional(("seconds above 0", lambda v: _is_number(v) and v > 0)),
    "temperature": _optional(("a number, 0 or more", lambda v: _is_number(v) and v >= 0)),
    "top_p": _optional(("a number from 0 to 1", lambda v: _is_number(v) and 0 <= v <= 1)),
    "top_k": _optional(_COUNT),
    "min_p": _optional(("a number from 0 to 1", lambda v: _is_number(v) and 0 <= v <= 1)),
    "presence_penalty": _optional(
        ("a number from -2 to 2", lambda v: _is_number(v) and -2 <= v <= 2)
    ),
    "seed": _optional(("a whole number", lambda v: type(v) is int)),
    "max_tokens": _optional(_COUNT),
    "stop": _NAMES,
    "thinking": _one_of(False, True, "low", "medium", "high"),
    "calling": _one_of(*get_args(Style), None),
    "window": _optional(_COUNT),
    # Consent is never read from a truthy value such as "no".
    "download": _one_of(True, False, None),
}


def check_options(given: Mapping[str, Any]) -> None:
    for option, (wanted, holds) in _RULES.items():
        if not holds(value := given[option]):
            raise UsageError(f"{option} must be {wanted}, not {value!r:.80}.")
    check_authority(given["policy"], given["approve"])
    check_observer(given["on_event"])
    check_wording(given["phrases"])
    if given["profile"] is not None:
        Profile.named(given["profile"])
    if given["output"] is not None:
        shape_of(given["output"])


def check_tool_names(
    required: Sequence[str], examples: Sequence[Example], tools: Collection[str]
) -> None:
    """An example of a tool that is not there would teach the model to call it."""
    named = {
        "required": required,
        "An example": [call[0] for example in examples for call in example.calls],
    }
    for option, names in named.items():
        if unknown := set(names) - set(tools):
            raise UsageError(f"{option} names {min(unknown)!r}, which is not one of the tools.")
