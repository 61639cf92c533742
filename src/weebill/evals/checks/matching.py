"""When what an agent gave counts as what was expected."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

from weebill.core.jsonable import jsonable

MISSING: Any = type("Missing", (), {"__repr__": lambda _: "missing"})()
_QUOTES = str.maketrans("‘’“”", "''\"\"")


def folded(text: str) -> str:
    """The text without differences of case, spacing or the shape of quotes."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_QUOTES).casefold().split())


def differences(expected: Any, actual: Any, path: str = "") -> Iterator[str]:
    """Where `actual` departs from `expected`. Keys that `expected` does not name are ignored."""
    if isinstance(expected, Mapping) and expected and member(actual, "") is not None:
        for key, value in expected.items():
            yield from differences(value, member(actual, key), f"{path}.{key}".lstrip("."))
    elif not _same(expected, actual):
        wanted = "" if callable(expected) else f", not {expected!r:.200}"
        shown = actual if actual is MISSING else jsonable(actual)
        yield f"{path or 'it'} is {shown!r:.200}{wanted}"


def member(whole: Any, key: Any) -> Any:
    """An item of a mapping or an attribute of an object; None if `whole` is neither."""
    if isinstance(whole, Mapping):
        return whole.get(key, whole.get(str(key), MISSING))
    if whole is MISSING or isinstance(whole, str | int | float | list | tuple | None):
        return None
    return getattr(whole, str(key), MISSING)


def _same(expected: Any, actual: Any) -> bool:
    if actual is MISSING:
        return expected is None
    if callable(expected):
        return bool(expected(actual))
    if isinstance(expected, list | tuple) and isinstance(actual, list | tuple):
        pairs = zip(expected, actual, strict=False)
        return len(expected) == len(actual) and not any(any(differences(*pair)) for pair in pairs)
    expected, actual = jsonable(expected), jsonable(actual)
    if isinstance(expected, str) and isinstance(actual, str):
        return folded(expected) == folded(actual)
    if isinstance(expected, bool) or isinstance(actual, bool):
        return expected is actual
    if isinstance(expected, float) or isinstance(actual, float):
        numbers = isinstance(expected, int | float) and isinstance(actual, int | float)
        return numbers and math.isclose(expected, actual, rel_tol=1e-12)
    return bool(expected == actual)
