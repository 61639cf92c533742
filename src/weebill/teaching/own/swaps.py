"""Puts new values in the place of old ones, in texts and in arguments alike."""

from __future__ import annotations

import re
from typing import Any

from weebill.core.jsonable import as_text

Swaps = dict[str, Any]
"""New values, by the text of the old."""


def whole(*texts: str) -> re.Pattern[str]:
    listed = "|".join(map(re.escape, sorted(texts, key=len, reverse=True)))
    return re.compile(rf"(?<!\w)(?<!\w[-.:@])(?:{listed})(?![-.:@]?\w)")


def swapped_text(text: str, swaps: Swaps) -> str:
    return whole(*swaps).sub(lambda found: as_text(swaps[found[0]]), text) if swaps else text


def swapped(value: Any, swaps: Swaps) -> Any:
    """As the request's text is, so that the two still agree."""
    if isinstance(value, dict):
        return {key: swapped(each, swaps) for key, each in value.items()}
    if isinstance(value, list):
        return [swapped(each, swaps) for each in value]
    if isinstance(value, str):
        return swapped_text(value, swaps)
    return swaps.get(as_text(value), value)
