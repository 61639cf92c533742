"""The suites by name, in their development and held-out halves."""

import fnmatch
import importlib
import random
from collections.abc import Iterable, Sequence
from typing import Any

from benchmarks import bfcl
from benchmarks.tasks.task import Task
from weebill.evals import Case

SUITES = ("tasks", "extraction", "bfcl", "scaling")
SPLITS = ("dev", "held-out")
TOOL_COUNTS = (4, 30, 200)
_TASK_MODULES = {
    "dev": ("tasks.development", "tasks.service_tasks", "tasks.personal_tasks"),
    "held-out": ("held_out.tasks", "held_out.other_tasks"),
}


def cases_of(suite: str, split: str, only: Sequence[str] = (), sample: int = 0) -> list[Case]:
    """`only` holds tags, ids or patterns of ids. `sample` is the most cases to take of a tag."""
    chosen = [
        case
        for case in _all(suite, split)
        if not only or any(w in case.tags or fnmatch.fnmatchcase(case.id, w) for w in only)
    ]
    groups: dict[str, list[Case]] = {}
    for case in chosen:
        groups.setdefault(case.tags[0], []).append(case)
    kept = set()
    for group in groups.values():
        random.Random(0).shuffle(group)  # so that a larger sample holds the smaller one
        kept |= {case.id for case in group[: sample or None]}
    return [case for case in chosen if case.id in kept]


def _all(suite: str, split: str) -> Iterable[Case]:
    if suite == "bfcl":
        return [case for category in bfcl.CATEGORIES for case in bfcl.cases(category, split)]
    if suite == "extraction":
        where = "held_out.extraction" if split == "held-out" else "extraction.development"
        return list(_module(where).TEXTS)
    tasks = tasks_of(split)
    if suite == "tasks":
        return [task.case() for task in tasks]
    many = [task for task in tasks if task.kind.startswith("tools_")]
    return [task.case(count) for count in TOOL_COUNTS for task in many]


def tasks_of(split: str) -> list[Task]:
    return [task for name in _TASK_MODULES[split] for task in _module(name).TASKS]


def _module(name: str) -> Any:
    # Held-out cases are not even imported while tuning, so no traceback can show one.
    return importlib.import_module(f"benchmarks.{name}")
