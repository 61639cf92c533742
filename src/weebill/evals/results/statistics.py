"""The little statistics that reports need."""

from __future__ import annotations

import math
from collections.abc import Sequence

_Z = 1.959963984540054  # 95%, two-sided


def wilson(rate: float, count: int) -> tuple[float, float]:
    """The 95% score interval for a rate seen over `count` independent cases."""
    if not count:
        return 0.0, 1.0
    spread = _Z**2 / count
    centre = (rate + spread / 2) / (1 + spread)
    half = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
    return 0.0 if rate == 0 else centre - half, 1.0 if rate == 1 else centre + half


def quantile(ordered: Sequence[float], share: float) -> float:
    """Interpolates between the nearest two of some sorted values."""
    if not ordered:
        return 0.0
    place = share * (len(ordered) - 1)
    below, above = ordered[math.floor(place)], ordered[math.ceil(place)]
    return below + (above - below) * (place % 1)


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p-value, if either side were as likely to win a case.

    With one trial a case, this is McNemar's exact test.
    """
    count, ways, tail = wins + losses, 1, 0
    for fewer in range(min(wins, losses) + 1):
        tail += ways
        ways = ways * (count - fewer) // (fewer + 1)
    return min(1.0, 2 * tail / (1 << count))


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values, raised so that making several tests names no more false winners."""
    adjusted, floor = list(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = adjusted[index] = max(floor, min(1.0, p_values[index] * (len(p_values) - rank)))
    return adjusted
