"""Ridge regression for choices among several options, by Newton's method."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

_ROUNDS = 15


class Pick(NamedTuple):
    options: Sequence[Mapping[str, float]]
    """The signs of each option."""
    right: int
    counts: float = 1


def yes_or_no(signs: Mapping[str, float], yes: bool, counts: float = 1) -> Pick:
    return Pick([{}, signs], int(yes), counts)


def fitted(picks: Iterable[Pick], ridge: float) -> dict[str, float]:
    picks = list(picks)
    names = list(dict.fromkeys(name for pick in picks for each in pick.options for name in each))
    tables = [
        np.array([[each.get(name, 0) for name in names] for each in pick.options], dtype=float)
        for pick in picks
    ]
    penalty = np.diag([0.01 if name == "bias" else ridge for name in names])
    weights = np.zeros(len(names))
    for _ in range(_ROUNDS):
        slope, curvature = -penalty @ weights, penalty.copy()
        for table, (_, right, counts) in zip(tables, picks, strict=True):
            scores = table @ weights
            chances = np.exp(scores - np.logaddexp.reduce(scores))
            mean = chances @ table
            slope += counts * (table[right] - mean)
            curvature += counts * ((table.T * chances) @ table - np.outer(mean, mean))
        weights += np.linalg.solve(curvature, slope)
    return dict(zip(names, map(float, weights), strict=True))
