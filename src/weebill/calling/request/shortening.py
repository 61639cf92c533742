"""A result in fewer characters. Data stays JSON and loses whole records; text loses passages."""

from __future__ import annotations

import contextlib
import json
from typing import Any

from weebill.calling.request.excerpts import abridged

NOT_SHOWN = "not_shown"
"""The key that counts the records left out."""

_DEEPEST = 12
_LEAST_SHARE = 80  # below this, a field is better left out than cut
_COUNTS_CHARS = 60
_decode = json.JSONDecoder(parse_constant=lambda _: None).decode


def shortened(text: str, request: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    data = read_data(text)
    return _passages(text, request, limit) if data is None else fitted(data, request, limit)


def read_data(text: str) -> dict[str, Any] | list[Any] | None:
    """The object or list in a text that is JSON, or JSON Lines."""
    if text.lstrip()[:1] not in ("{", "["):
        return None
    with contextlib.suppress(ValueError, RecursionError):
        data: dict[str, Any] | list[Any] = _decode(text)
        return data
    with contextlib.suppress(ValueError, RecursionError):
        return [_decode(line) for line in text.split("\n") if line.strip()]
    return None


def fitted(data: Any, request: str, limit: int) -> str:
    """The data as JSON of at most `limit` characters."""
    return _passages(written(_fit(data, request, limit, 0)), request, limit)


def written(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False)


def _passages(text: str, request: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    marker = f"\n[truncated: part of {len(text)} characters]"
    room = limit - len(marker)
    return abridged(text, request, room) + marker if room > 0 else text[: limit - 1] + "…"


def _fit(value: Any, request: str, limit: int, depth: int) -> Any:
    if depth > _DEEPEST:
        return "…"
    if len(written(value)) <= limit:
        return value
    if isinstance(value, list):
        return _first_items(value, request, limit, depth)
    if isinstance(value, dict):
        return _shared_out(value, request, limit, depth)
    if not isinstance(value, str):
        return value
    room = limit
    while room > 1 and len(written(cut := _passages(value, request, room))) > limit:
        room = room * 9 // 10  # escapes take room too
    return cut if room > 1 else "…"


def _first_items(items: list[Any], request: str, limit: int, depth: int) -> Any:
    room = left = limit - _COUNTS_CHARS
    kept = []
    for item in items:
        if (left := left - len(written(item)) - 2) < 0:
            break
        kept.append(item)
    # Only a record's long text is ever cut, and only if no record would be shown otherwise.
    if not kept and items and room > 2 * _LEAST_SHARE:
        kept = [_fit(items[0], request, room, depth + 1)]
    return {"count": len(items), "first": kept, NOT_SHOWN: len(items) - len(kept)}


def _shared_out(fields: dict[str, Any], request: str, limit: int, depth: int) -> Any:
    """Short fields stay whole, and the long ones share what is left."""
    sizes = {key: len(written(value)) for key, value in fields.items()}
    names, room = [], limit - _COUNTS_CHARS // 2
    least = 0
    for key in fields:
        least += len(written(key)) + 4 + min(sizes[key], _LEAST_SHARE)
        if least > room:
            break
        names.append(key)
    room -= sum(len(written(key)) + 4 for key in names)
    kept = {}
    for at, key in enumerate(sorted(names, key=sizes.__getitem__)):
        kept[key] = _fit(fields[key], request, room // (len(names) - at), depth + 1)
        room -= len(written(kept[key]))
    missing = {NOT_SHOWN: len(fields) - len(names)} if len(names) < len(fields) else {}
    return {key: kept[key] for key in names} | missing
