"""How sure a model was of its choice among fixed values, from its tokens' probabilities."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from weebill.core import schemas
from weebill.core.jsonable import Json
from weebill.models.contract import TextDelta

_VALUES: dict[str, list[Any]] = {"boolean": [True, False], "null": [None]}


def choices_of(schema: Json) -> list[str]:
    """Its values as JSON, if it allows only a fixed few."""
    values: list[Any] = []
    for option in schemas.alternatives(schema, schema):
        if not (fixed := option.get("enum") or _VALUES.get(str(option.get("type")))):
            return []
        values += fixed
    return list(dict.fromkeys(json.dumps(value, ensure_ascii=False) for value in values))


def confidence_in(pieces: Sequence[TextDelta], choices: Sequence[str]) -> float | None:
    """At each token that rules choices out, the share that the remaining ones had."""
    whole = "".join(piece.text for piece in pieces)
    if whole.strip() not in choices:
        return None
    confidence, written, left = 1.0, "", list(choices)
    for piece in pieces:
        before, written = written, (written + piece.text).lstrip()
        kept = [each for each in left if each.startswith(written) or each == written.rstrip()]
        if dropped := [each for each in left if each not in kept]:
            ours = theirs = 0.0
            for token, probability in (piece.probabilities or {}).items():
                start = (before + token).lstrip()
                for_ours, for_theirs = _begins(start, kept), _begins(start, dropped)
                ours += probability * (for_ours and (not for_theirs or token == piece.text))
                theirs += probability * (for_theirs and not for_ours)
            if not ours + theirs:  # it gave none, or wanted to write something else entirely
                return None
            confidence *= ours / (ours + theirs)
        left = kept
    return round(confidence, 4)


def _begins(start: str, choices: Sequence[str]) -> bool:
    """The probabilities are from before the grammar, so a token may be in another case."""
    return any(choice.casefold().startswith(start.casefold()) for choice in choices)
