"""The suites by name, in their development and held-out halves."""

import fnmatch
import importlib
import random
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from benchmarks.outside import assist, bfcl, bfcl_multi, when2call
from benchmarks.tasks.scoring import case_of
from benchmarks.tasks.task import Task
from weebill.evals import Case

IN_A_FOLDER = (*assist.SETS, "when2call")
SUITES = (
    *("tasks", "pitfalls", "taught", "extraction"),
    *(*IN_A_FOLDER, "bfcl", "bfcl-multi", "scaling", "rows"),
)
SPLITS = ("dev", "held-out")
TOOL_COUNTS = (4, 30, 200)
_TASK_MODULES = {
    ("tasks", "dev"): ("tasks.development", "tasks.workplace_tasks", "tasks.service_tasks"),
    ("tasks", "held-out"): ("held_out.tasks",),
    ("pitfalls", "dev"): ("tasks.pitfalls",),
    ("pitfalls", "held-out"): (),
    ("taught", "dev"): ("taught.development",),
    ("taught", "held-out"): ("held_out.taught",),
}
_SCALED_KINDS = ("lookup", "action", "chain", "choose")


def cases_of(
    suite: str, split: str, only: Sequence[str] = (), sample: int = 0, data: Path | None = None
) -> list[Case]:
    """`only` holds tags, ids or patterns of ids. `sample` is the most cases to take of a tag."""
    chosen = [
        case
        for case in _all(suite, split, data)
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


def _all(suite: str, split: str, data: Path | None) -> Iterable[Case]:
    if suite in assist.SETS:
        return assist.cases(suite, split, data)
    if suite == "when2call":
        return when2call.cases(split, data)
    if suite == "bfcl-multi":
        return bfcl_multi.cases(split)
    if suite == "bfcl":
        return [case for category in bfcl.CATEGORIES for case in bfcl.cases(category, split)]
    if suite == "extraction":
        own = ("extraction.development", "extraction.sparse")
        where = ("held_out.extraction",) if split == "held-out" else own
        return [text for each in where for text in _module(each).TEXTS]
    if suite == "rows":
        return list(_module("rows.measured" if split == "held-out" else "rows.development").CASES)
    if suite != "scaling":
        return map(case_of, tasks_of(split, suite))
    many = [task for task in tasks_of(split) if task.kind in _SCALED_KINDS]
    return [case_of(task, count) for count in TOOL_COUNTS for task in many]


def tasks_of(split: str, suite: str = "tasks") -> list[Task]:
    return [task for name in _TASK_MODULES[suite, split] for task in _module(name).TASKS]


def _module(name: str) -> Any:
    # Held-out cases are not even imported while tuning, so no traceback can show one.
    return importlib.import_module(f"benchmarks.{name}")
