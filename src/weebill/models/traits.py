"""What follows from a local model's name and size, wherever it is served."""

from __future__ import annotations

import dataclasses

from weebill.models.catalogue import CATALOGUE, family_of
from weebill.models.contract import Capabilities

_MOST_FOR_CHECKS = 9e9  # "8B" models have up to 8.8 billion parameters.


def with_traits(found: Capabilities, *titles: str, parameters: int | None) -> Capabilities:
    """`titles` are what the model is called, the surest first."""
    known = next(filter(None, map(family_of, titles)), None)
    weak = bool(known and known.weak)
    small = weak if parameters is None else parameters <= _MOST_FOR_CHECKS
    return dataclasses.replace(
        found,
        profile="strict" if small or found.taught else "gentle",
        weak=weak,
        family=known.name if known else None,
    )


def on_this_device(found: Capabilities, *titles: str, parameters: int = 0) -> Capabilities:
    """For a model that we run ourselves. One whose size is not told fits a page, so it is small."""
    found = with_traits(found, *titles, parameters=parameters)
    known = CATALOGUE.get(found.family or "")
    return dataclasses.replace(found, languages=known.languages if known else None)
