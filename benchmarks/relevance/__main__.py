"""`python -m benchmarks.relevance [MODEL]`: fits the weights, and cross-validates them."""

import collections
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks import bfcl
from benchmarks.relevance.everyday import CASES
from weebill import Runnable, Tool
from weebill.calling import english, judge, lone_tool
from weebill.calling.link import Link
from weebill.calling.ranking import Ranker
from weebill.core.run import Outcome, Run
from weebill.engine import EmbeddedModel

_TAKEN = {"irrelevance": 80, "live_simple": 86, "simple_python": 70, "parallel": 15}
_EVERYDAY_FITS = 1.5  # they are few, and to refuse one is the worst mistake
_FOLDS = 10


@dataclass(frozen=True)
class Example:
    group: str
    text: str
    tool: Tool
    fits: bool


def examples() -> Iterator[Example]:
    for category, count in _TAKEN.items():
        for case in list(bfcl.cases(category, "dev"))[:count]:
            (tool,) = case.tools(None)
            if not case.instruction and not english.changes_state(tool):
                yield Example(category, case.prompt, tool, category != "irrelevance")
    for tool, fitting, others in CASES:
        yield from (Example("everyday, fits", text, tool, True) for text in fitting)
        yield from (Example("everyday, does not", text, tool, False) for text in others)


@dataclass(frozen=True)
class Signs(Runnable):
    model: EmbeddedModel
    name: str = "signs"

    async def execute(self, input: Any, run: Run) -> Outcome:
        link = Link(run, self.model, await self.model.prepare())
        embedder, found = await self.model.embedder(), []
        for each in examples():
            (match,) = await Ranker([each.tool], embedder).rank(each.text)
            opinion = await judge.tool_fits(link, each.text, each.tool)
            found.append({**lone_tool.signs_of(each.text, match), "opinion": opinion})
        return Outcome("", output=found)


def fitted(signs: np.ndarray, fits: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Logistic regression with a ridge on all but the bias, by Newton's method."""
    ridge = np.diag([0.01, *[1.0] * (signs.shape[1] - 1)])
    weights = np.zeros(signs.shape[1])
    for _ in range(25):
        chance = 1 / (1 + np.exp(-signs @ weights))
        curvature = (signs.T * counts * chance * (1 - chance)) @ signs + ridge
        slope = signs.T @ (counts * (fits - chance)) - ridge @ weights
        weights += np.linalg.solve(curvature, slope)
    return weights


def main(model: str = "smollm2-1.7b") -> None:
    cases, rows = list(examples()), Signs(EmbeddedModel(model)).run_sync("").output
    signs = np.array([list(row.values()) for row in rows], dtype=float)
    fits = np.array([each.fits for each in cases])
    counts = np.array([_EVERYDAY_FITS if each.group == "everyday, fits" else 1 for each in cases])
    for name, weight in zip(rows[0], fitted(signs, fits, counts), strict=True):
        print(f'    "{name}": {weight:.1f},')
    odds = np.zeros(len(cases))
    for fold in range(_FOLDS):
        out = np.arange(len(cases)) % _FOLDS == fold
        odds[out] = signs[out] @ fitted(signs[~out], fits[~out], counts[~out])
    right = collections.defaultdict(list)
    for case, each in zip(cases, odds, strict=True):
        right[case.group].append((each >= 0) == case.fits)
    for group, outcomes in right.items():
        print(f"{group}: {sum(outcomes)} of {len(outcomes)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
