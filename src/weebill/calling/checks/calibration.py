"""How to read each model's answers about a message. All figures are log odds.

`python -m benchmarks.calibration MODEL` measures them.
"""

from __future__ import annotations

import math
import re
from dataclasses import dataclass

from weebill.models.taught import Taught

_ORDER_WEIGHT = 0.25
_MOST_CREDIT = 6.0
_USUAL_SURENESS, _MOST_SURENESS = 0.75, 3.0


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """The defaults are for a model that has not been measured."""

    order: float = 0.0
    """Above this, a message is an order, so the model may not just talk."""
    idle: float = -2.0
    """Below this, it orders nothing."""
    accept: float = 2.25
    """A write that scores this much runs."""
    refuse: float = -2.5
    """One that scores less is not even asked about."""
    conditional: float = 0.0
    """Above this, an order has a condition."""
    relative: float = 0.5
    """Above this, an amount is a change and not the new value."""
    ends_as: float = -2.0
    """Below this, too."""
    yes: float = 0.0
    """Above this, the answer to any other question is a yes."""
    reads: float = 0.5
    """Above this, an undeclared tool only reads."""
    may_set: float = 0.0
    """What is added to that for a tool that needs several values, as one that sets them does."""
    whole: float = 0.0
    """Above this, a message of several parts is an order to its end."""
    stated: float = 0.0
    """Above this, the user has said a value."""
    names_tools: bool = False
    """Whether it is asked for the tool of every order, as it also says yes to a wrong one."""
    overwrites: float = math.inf
    target: float = 0.9
    """Above either of these, a tool's number replaces the old one, and is not added to it."""
    calls: float = -1.0
    """Above these odds of a call, a model that would reply unaided has to look something up."""
    sure: float = 0.85
    """Above these, a look-up need not be shown to fit the request."""
    helps: float = -1.0
    """Above this, a look-up helps to answer a message."""
    amount: float = 0.0
    """Above this, a number of the user's is an amount, and no id."""
    rule: float = -2.0
    """Above this, the user picks from a list by the rule that the model has named."""
    given: float = 0.0
    """Above this, a text gives a field of a typed output."""
    found: float = -math.inf
    """The same, where the value stands in the text. It may be there as something else."""
    from_the_text: float = 0.0
    """Above this, a typed output is to be read from the text, and not made up."""
    judges: bool = True
    """Whether its answers are worth their time. If not, the user is asked about every write."""


def score(order: float, wanted: float) -> float:
    """That the message is an order must not outweigh a clear no to this very call."""
    return wanted + _ORDER_WEIGHT * min(order, _MOST_CREDIT)


def score_of_taught(order: float, wanted: float, sureness: float) -> float:
    """Training makes the odds of a call's tokens roughly true. They tell more than its answer."""
    return score(order, wanted / 2) + min(sureness, _MOST_SURENESS) - _USUAL_SURENESS


_MEASURED: dict[str | None, Calibration] = {
    "granite-3.3-2b": Calibration(
        accept=0.5,
        reads=-0.5,
        conditional=1.1,
        relative=-4.5,
        overwrites=-0.4,
        target=0.5,
        whole=3.0,
        ends_as=-0.5,
        calls=-2.0,
        sure=-2.0,
        amount=-2.5,
        given=-2.5,
        from_the_text=-2.2,
    ),
    "granite-4.0-350m": Calibration(reads=-2.4, given=0.15, found=-1.4, judges=False),
    "smollm3-3b": Calibration(
        idle=-0.5,
        accept=1.9,
        refuse=0.0,
        conditional=0.3,
        yes=0.5,
        reads=1.9,
        may_set=1.4,
        relative=-3.3,
        stated=-0.9,
        order=0.4,
        helps=-2.0,
        whole=0.9,
        target=1.2,
        names_tools=True,
        sure=math.inf,
        amount=2.2,
        given=-2.0,
    ),
    "smollm2-1.7b": Calibration(reads=0.35, given=2.0, found=0.75, judges=False),
    "smollm2-360m": Calibration(reads=-1.15, given=math.inf, judges=False),
    "smollm2-135m": Calibration(reads=2.9, given=math.inf, judges=False),
}


def calibration_of_taught(taught: Taught) -> Calibration:
    """Training makes its odds roughly true. The less it has learnt, the more it has to ask."""
    intent, effect = (taught.thresholds.get(each, math.inf) for each in ("intent", "effect"))
    return Calibration(
        accept=max(intent, Calibration.accept),
        reads=max(effect, Calibration.reads),
        # A stricter bar would cost a model that has learnt little the values that it has right.
        found=min(taught.thresholds.get("extraction", -math.inf), Calibration.given),
    )


def calibration_of(family: str | None, name: str) -> Calibration:
    """A family's figures hold only for the size that was measured."""
    size = (family or "").rpartition("-")[2]
    measured = size in re.split(r"[^\w.]|_|\.gguf", name.lower())
    return _MEASURED.get(family, Calibration()) if measured else Calibration()
