"""Finds the agents and workflows that a file offers."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Iterable
from typing import Any

from weebill.agent import Session
from weebill.core.apps import load_module, runnable_in, split_target
from weebill.core.runnable import Runnable
from weebill.tools.definition import Tool

_AUTHORITY = ("policy", "approve", "_policy")  # of an agent, and of `Policy.guard`


def apps_in(target: str) -> dict[str, Runnable]:
    """By the name that each is served under. `app.py:name` offers that one alone."""
    path, main = split_target(target)
    module = load_module(path)
    found = {k: v for k, v in vars(module).items() if isinstance(v, Runnable)}
    # Served by itself, a part would escape the rules of what it is part of.
    ruling = (each for each in found.values() if any(getattr(each, a, None) for a in _AUTHORITY))
    ruled = {id(part) for each in ruling for part in parts_of(each)}
    chosen = {
        variable: each
        for variable, each in found.items()
        if not (variable.startswith("_") or id(each) in ruled or _remembers(each))
    }
    if target.endswith(f":{main}") or not chosen:
        chosen = {main: runnable_in(module, path, main)}
    elif main in found:
        chosen = {main: found[main]} | chosen
    apps: dict[str, Runnable] = {}
    for variable, each in chosen.items():
        if not any(each is other for other in apps.values()):
            apps.setdefault(variable if each.name in apps else each.name, each)
    return apps


def _remembers(runnable: Runnable) -> bool:
    return any(isinstance(each, Session) for each in (runnable, *parts_of(runnable)))


def parts_of(runnable: Runnable) -> list[Runnable]:
    """The Runnables that it holds, or that its tools and steps refer to, at any depth."""
    seen: dict[int, Any] = {id(runnable): runnable}
    waiting: list[Any] = [runnable]
    while waiting:
        for each in _held_by(waiting.pop()):
            if id(each) not in seen:
                seen[id(each)] = each
                waiting.append(each)
    return [each for each in seen.values() if isinstance(each, Runnable) and each is not runnable]


def _held_by(value: Any) -> Iterable[Any]:
    if isinstance(value, Runnable | Tool):
        return vars(value).values()
    if isinstance(value, dict):
        return value.values()
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    if inspect.isfunction(value):
        with contextlib.suppress(ValueError):  # a variable that it uses has no value yet
            used = inspect.getclosurevars(value)
            named = (*used.nonlocals.values(), *used.globals.values())
            return [each for each in named if isinstance(each, Runnable)]
    return ()
