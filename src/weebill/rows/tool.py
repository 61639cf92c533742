"""A table's query as a tool: flat arguments, whose choices are its real columns and values."""

from __future__ import annotations

import difflib
import functools
import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from weebill.calling.queries import QueryTool
from weebill.core.jsonable import Json, as_json, as_text
from weebill.core.shape import Invalid, Shape
from weebill.rows.asking import ask_for_arguments
from weebill.rows.columns import OWN_ARGUMENTS, Column, Product, QueryTable, identifier, loosely
from weebill.rows.query import Query, answer, groupings
from weebill.tools.definition import Tool

T = TypeVar("T")

_RANGES = 'For a range write ">x", "<x" or "x..y".'
_HOW = f"Filter only by the columns that the user names. {_RANGES}"
_DATES = "YYYY-MM or YYYY-MM-DD"
_OF_AMOUNTS = ("sum", "avg", "max", "min")
_CHOICES_LISTED = 12
_FLAGS = {"true": True, "false": False}


def query_tool(
    name: str,
    about: str,
    table: QueryTable,
    table_name: str | None = None,
    *,
    work_out: Callable[[Query], Json] | None = None,
    timeout: float | None = None,
) -> Tool:
    def query(**arguments: Any) -> Json:
        asked = _read(table, arguments)
        return work_out(asked) if work_out else answer(table, asked)

    def check(arguments: Json) -> Json:
        _read(table, arguments)
        return arguments

    # The grammar holds a small model to the schema. Other models may spell things their own way.
    shape: Any = Shape(_schema(table), check)
    keys = ", ".join(each.name for each in table.columns)
    return QueryTool(
        summary=f"{about} It finds, counts or adds up rows. Columns: {' '.join(keys.split())}.",
        ask_for_arguments=functools.partial(
            ask_for_arguments, identifier(table_name or "") or "data", table
        ),
        function=query,
        name=name,
        description=f"{about} {_HOW} {_examples(name)}",
        parameters=shape,
        read_only=True,
        timeout=timeout,
    )


def introduction(name: str, table: QueryTable) -> str:
    """The tool in far fewer tokens than its schema takes."""
    operations = list(_operations(table))
    if len(operations) > _CHOICES_LISTED:
        operations = ["rows", "count", *(f"{each}(column)" for each in _OF_AMOUNTS)]
    columns = (
        each.key + f" ({each.name})" * each.is_renamed + _values_text(each)
        for each in table.columns
    )
    return (
        f"A new function works on all the rows: {name}(get: {'|'.join(map(as_json, operations))})\n"
        f"Add only the filters that the user names: {', '.join(columns)}. {_RANGES}\n"
        f"To compare groups, add group_by. To get several largest, add limit.\n{_examples(name)}"
    )


def _examples(name: str) -> str:
    """Without them, a small model fills in every column."""
    return (
        f'With cars, "How many cost over 900?" would be {name}(get="count", price=">900"), '
        f'and "The heaviest Fiat?" would be {name}(get="max(kg)", make="Fiat").'
    )


def _values_text(column: Column) -> str:
    if column.choices:
        return f"={'|'.join(map(as_json, column.choices))}"
    return f" ({_DATES})" if column.kind == "date" else ""


def _operations(table: QueryTable) -> dict[str, tuple[str, Column | None]]:
    found: dict[str, tuple[str, Column | None]] = {"rows": ("rows", None), "count": ("count", None)}
    for column in table.columns:
        ordered = ("max", "min") if column.kind == "date" else ()
        for operation in _OF_AMOUNTS if column.is_an_amount else ordered:
            found[f"{operation}({column.key})"] = operation, column
    return found


def _unlisted_operations(table: QueryTable, get: Any) -> dict[str, tuple[str, Column | None]]:
    """They are understood, but too rarely needed to be worth their tokens in the schema."""
    found = [("distinct", each) for each in table.columns]
    found += [(o, each) for each in table.columns if each.kind != "text" for o in ("max", "min")]
    text = as_text(get)
    factors = [
        each for each in table.columns if each.is_an_amount and "*" in text and each.key in text
    ]
    for pair in itertools.permutations(factors, 2):
        found += [(each, Product.of(*pair)) for each in _OF_AMOUNTS]
    return {f"{operation}({column.key})": (operation, column) for operation, column in found}


def _schema(table: QueryTable) -> Json:
    whole = {"type": "integer"}
    properties = {
        "get": _one_of(_operations(table)),
        **{column.key: _column_schema(column) for column in table.columns},
        "group_by": _optional(_one_of(each.key for each in groupings(table))),
        "smallest_first": _optional({"type": "boolean"}),
        "limit": _optional(whole),
        "page": _optional(whole),
    }
    return {"type": "object", "properties": properties, "required": ["get"]}


def _one_of(choices: Iterable[str]) -> Json:
    listed = list(choices)
    return {"type": "string", "enum": listed} if listed else {"type": "string"}


def _optional(*options: Json) -> Json:
    """With null, so that a grammar never forces a value on an argument that was begun by habit."""
    return {"anyOf": [*options, {"type": "null"}]}


def _column_schema(column: Column) -> Json:
    numbers = [{"type": "number"}] * (column.kind == "number")
    notes = [column.name] * column.is_renamed + [_DATES] * (column.kind == "date")
    described = {"description": ", ".join(notes)} if notes else {}
    return _optional(*numbers, _one_of(column.choices)) | described


def _read(table: QueryTable, arguments: Json) -> Query:
    """Raises `Invalid`."""
    given = {
        name: value for name, value in arguments.items() if value not in (None, "", "null", [])
    }
    columns = {each.name: each for each in table.columns} | {c.key: c for c in table.columns}
    get = given.get("get", "rows")
    operation, of = _chosen("get", get, _unlisted_operations(table, get) | _operations(table))
    shown = names if isinstance(names := given.get("columns", []), list) else [names]
    grouped = columns | {each.key: each for each in groupings(table)}
    return Query(
        operation,
        of,
        _chosen("group_by", given["group_by"], grouped) if "group_by" in given else None,
        {
            _chosen("a column", name, columns): value
            for name, value in given.items()
            if name not in OWN_ARGUMENTS
        },
        _count("limit", given["limit"]) if "limit" in given else None,
        _count("page", given.get("page", 1)),
        _chosen("smallest_first", given.get("smallest_first", False), _FLAGS),
        tuple(_chosen("a column", each, columns) for each in shown),
    )


def _chosen(what: str, value: Any, choices: Mapping[str, T]) -> T:
    text = as_text(value)
    for name in sorted(choices, key=text.__ne__):
        if loosely(name) == loosely(text):
            return choices[name]
    near = difflib.get_close_matches(text[:80], choices, _CHOICES_LISTED, cutoff=0)
    raise Invalid(f"{what} is one of {', '.join(near)}, not {text!r:.80}")


def _count(name: str, value: Any) -> int:
    if type(value) is not int or value < 1:
        raise Invalid(f"{name} is a whole number above 0")
    return value
