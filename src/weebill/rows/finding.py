"""Finds the tables in a result, in the shapes that programs give them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from weebill.core.jsonable import Json
from weebill.rows.columns import MOST_COLUMNS, QueryTable, Row

MANY_ROWS = 30  # a small model cannot count or add up more than these

_DEEPEST = 4


def with_tables_replaced(
    data: Any, least: int, replacement: Callable[[QueryTable], Any], depth: int = 0
) -> Any:
    """`replacement` gets each table. A list needs `least` items to be one."""
    found = _grid(data, least)
    if found and 0 < len(found[0]) <= MOST_COLUMNS:
        names, rows = found
        return replacement(QueryTable.of(names, lambda: rows))
    if depth == _DEEPEST or not isinstance(data, dict | list):
        return data
    if isinstance(data, list):
        return [with_tables_replaced(each, MANY_ROWS, replacement, depth + 1) for each in data]
    return {
        key: with_tables_replaced(_headed(value, data), least, replacement, depth + 1)
        for key, value in data.items()
    }


def _grid(data: Any, least: int) -> tuple[list[str], list[Row]] | None:
    if isinstance(data, dict):
        data = _keyed_records(data)
    if not isinstance(data, list) or len(data) < (least if _all(data, dict) else MANY_ROWS):
        return None
    records = [dict(_fields(_record(item))) for item in data]
    names = list(dict.fromkeys(name for record in records for name in record))
    if len(names) > MOST_COLUMNS:
        return None
    return names, [tuple(map(record.get, names)) for record in records]


def _keyed_records(data: Json) -> list[Json] | None:
    """A dict of columns, or one of many records or figures under their labels."""
    values = list(data.values())
    if len(values) > 1 and _all(values, list) and len(set(map(len, values))) == 1:
        plain = not any(isinstance(cell, dict | list) for each in values for cell in each[:1])
        if plain and len(values[0]) >= max(MANY_ROWS, len(values)):
            return [dict(zip(data, row, strict=True)) for row in zip(*values, strict=True)]
    kinds = {float if type(each) is int else type(each) for each in values if each is not None}
    if len(values) < MANY_ROWS or len(kinds) > 1:
        return None
    return [
        {"key": key, **value} if isinstance(value, dict) and "key" not in value
        else {"key": key, "value": value}
        for key, value in data.items()
    ]  # fmt: skip


def _headed(value: Any, siblings: Json) -> Any:
    """Rows that are lists take their names from a list beside them, as `columns` and `rows`."""
    if isinstance(value, list) and len(value) >= MANY_ROWS and _all(value, list):
        widths = set(map(len, value))
        for names in siblings.values():
            if isinstance(names, list) and _all(names, str) and {len(set(names))} == widths:
                return [dict(zip(names, row, strict=False)) for row in value]
    return value


def _record(item: Any) -> Json:
    if isinstance(item, list):
        return {f"column_{number}": cell for number, cell in enumerate(item, 1)}
    return item if isinstance(item, dict) else {"value": item}


def _fields(record: Json, prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict) and depth < _DEEPEST:
            yield from _fields(value, f"{prefix}{name}.", depth + 1)
        else:
            yield prefix + name, value


def _all(items: Sequence[Any], kind: type) -> bool:
    return all(isinstance(item, kind) for item in items)
