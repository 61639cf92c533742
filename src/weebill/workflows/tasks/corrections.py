"""What a proofreader changed, worked out from the two texts: models cannot count characters."""

from __future__ import annotations

import difflib
import re
from dataclasses import dataclass

from weebill.core.jsonable import Json, Plain, jsonable
from weebill.core.result import Result

# Scripts without spaces are compared by character, and the rest by word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f]|(?<=\w)['’](?=\w))+|\s+|.", re.DOTALL)
_LOOK_AHEAD = 300
_ANCHOR = 8
_LEAST_SIMILARITY = 0.6
_MOST_WORDS_GAINED = 3


@dataclass(frozen=True)
class Correction(Plain):
    """`text[start:end]`, which is `original`, becomes `replacement`. Either may be empty."""

    start: int
    end: int
    original: str
    replacement: str


@dataclass(frozen=True)
class Proofread(Plain):
    """The corrected `text`, and the `corrections` that make it from the input, in order."""

    text: str
    corrections: list[Correction]
    result: Result

    def __str__(self) -> str:
        return self.text

    def to_dict(self) -> Json:
        return {"text": self.text, "corrections": jsonable(self.corrections)}


def corrections_between(text: str, corrected: str) -> list[Correction]:
    old, new = _TOKEN.findall(text), _TOKEN.findall(corrected)
    found: list[Correction] = []
    offset = i = j = 0
    while i < len(old) or j < len(new):
        if i < len(old) and j < len(new) and old[i] == new[j]:
            offset, i, j = offset + len(old[i]), i + 1, j + 1
            continue
        # A stretch at a time, since difflib takes quadratic time over a whole book.
        left, right = old[i : i + _LOOK_AHEAD], new[j : j + _LOOK_AHEAD]
        matcher = difflib.SequenceMatcher(None, left, right, autojunk=False)
        for kind, a, b, c, d in matcher.get_opcodes():
            if kind == "equal" and b - a >= _ANCHOR and a + c:
                break
            original = "".join(left[a:b])
            if kind != "equal":
                found.append(
                    Correction(offset, offset + len(original), original, "".join(right[c:d]))
                )
            offset, i, j = offset + len(original), i + b - a, j + d - c
    return found


def is_correction(text: str, corrected: str) -> bool:
    """False if it is mostly another text, or has gained or lost a clause or a figure."""
    matcher = difflib.SequenceMatcher(None, text.lower(), corrected.lower(), autojunk=False)
    gained = len(corrected.split()) - len(text.split())
    return (
        matcher.ratio() >= _LEAST_SIMILARITY
        and abs(gained) <= _MOST_WORDS_GAINED
        and re.findall(r"\d", text) == re.findall(r"\d", corrected)
    )
