"""The data of pandas, NumPy, Polars, Arrow and database drivers, with its labels.

They are known by their methods, so none of them is imported.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

UNKNOWN = object()

_MISSING = ("NaTType", "NAType", "MaskedConstant")


def plainer(value: Any) -> Any:
    """The value as lists, dicts and cells, or `UNKNOWN` if it is of none of these kinds."""
    kind = type(value)  # an instance may make up any attribute that it is asked for
    if kind.__name__ in _MISSING:
        return None
    if hasattr(kind, "iloc"):
        return _frame(value) if value.ndim == 2 else _series(value)
    if hasattr(kind, "dtype") and hasattr(kind, "tolist"):
        return _array(value)
    for method in ("to_dicts", "to_list", "to_pylist", "_asdict"):
        if hasattr(kind, method):
            return getattr(value, method)()
    if hasattr(kind, "keys") and hasattr(kind, "__getitem__"):
        # A join may give two columns one name, and sqlite3 then finds only the first by it.
        cells = value if kind.__module__ == "sqlite3" else (value[key] for key in value.keys())  # noqa: SIM118
        return dict(zip(_distinct(value.keys()), cells, strict=True))
    return UNKNOWN


def is_cursor(value: Any) -> bool:
    return all(hasattr(type(value), name) for name in ("fetchall", "execute"))


def fetched(cursor: Any) -> list[dict[str, Any]] | None:
    """A cursor's rows under their columns' names. None if its statement gives no rows."""
    if cursor.description is None:
        return None
    names = _distinct(column[0] for column in cursor.description)
    rows = cursor.fetchall()
    return [row if isinstance(row, dict) else dict(zip(names, row, strict=True)) for row in rows]


def _frame(frame: Any) -> list[dict[str, Any]]:
    index = frame.index
    levels = range(index.nlevels) if _is_labelled(index) else ()
    names = [index.names[at] or "index" for at in levels] + list(frame.columns)
    columns = [index.get_level_values(at) for at in levels]
    columns += [frame.iloc[:, at] for at in range(frame.shape[1])]
    keys = _distinct(names)
    return [dict(zip(keys, row, strict=True)) for row in zip(*map(_cells, columns), strict=True)]


def _series(series: Any) -> Any:
    """Labels that have no name of their own, as those of a frame's row, become keys."""
    index = series.index
    if not _is_labelled(index) and series.name is None:
        return _cells(series)
    if index.names == [None] and index.is_unique and _is_labelled(index):
        return dict(zip(index, _cells(series), strict=True))
    return _frame(series.to_frame("value" if series.name is None else series.name))


def _is_labelled(index: Any) -> bool:
    """Not if it only numbers the rows from 0."""
    return list(index.names) != [None] or list(index) != list(range(len(index)))


def _cells(column: Any) -> list[Any]:
    cells = _array(column.to_numpy()) if str(column.dtype) == "float32" else column.tolist()
    return [None if missing else cell for cell, missing in zip(cells, column.isna(), strict=True)]


def _array(array: Any) -> Any:
    dtype = array.dtype
    if names := getattr(dtype, "names", None):
        return list(array) if array.ndim else {name: array[name] for name in names}
    kind = getattr(dtype, "kind", None)
    if kind in ("M", "m"):  # as a list, nanoseconds would be a bare number
        return list(array) if array.ndim else None if array != array else str(array)
    if kind == "f" and dtype.itemsize < 8:  # or 0.1 would be 0.10000000149
        return array.astype(str).astype(float).tolist()
    return array.tolist()


def _distinct(names: Iterable[Any]) -> list[str]:
    """The levels of a name are joined, and a name that recurs is numbered."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        text = " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)
        seen[text] += 1
        distinct.append(text if seen[text] == 1 else f"{text} ({seen[text]})")
    return distinct
