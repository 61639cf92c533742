"""Which rows a value for a column selects. Text is matched forgivingly."""

from __future__ import annotations

import difflib
import operator
import re
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeAlias

from weebill.calling.words import fold
from weebill.core.errors import ToolError
from weebill.core.jsonable import as_json, as_text
from weebill.rows import cells
from weebill.rows.columns import EMPTY, Column, QueryTable, Row

Test: TypeAlias = Callable[[Row], bool]

_COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
    "==": operator.eq,
    "=": operator.eq,
    "": operator.eq,
}
_SIGN = re.compile(r"(>=|<=|==|[<>=])?\s*(.*)", re.DOTALL)
_NEXT_BOUND = re.compile(r"[\s,&]+(?=[<>])|\s*&\s*")
_MONTH = re.compile(r"--\d\d")  # of any year, as ISO 8601 writes it
_PERIOD = re.compile(r"\d{4}(-\d\d(-\d\d(T\d\d:\d\d.*)?)?)?|\d\d:\d\d.*")
_VALUES_LISTED = 8
_VALUES_COMPARED = 5000


def selecting(table: QueryTable, column: Column, wanted: Any) -> Test:
    """A list selects what any of its values does. `!=` before a value leaves out its rows."""
    if isinstance(wanted, list):
        tests = {text: selecting(table, column, text) for text in map(as_text, wanted)}
        every = [tests.pop(text) for text in list(tests) if text.startswith("!=")]
        some = tests.values() or every
        return lambda row: any(test(row) for test in some) and all(test(row) for test in every)
    text = as_text(wanted).strip()
    if text.startswith("!="):
        excluded = selecting(table, column, text[2:])
        return lambda row: not excluded(row)
    if text == EMPTY:
        return lambda row: cells.is_blank(row[column.at])
    if column.kind == "text":
        return _text_test(table, column, text)
    try:
        bounds = [_bound(table, column, each) for each in _bounds(column, text)]
    except ToolError:  # a few cells may hold text, as a room 12b does among numbers
        if any(_folded(row[column.at]) == _folded(text) for row in table.rows()):
            return _text_test(table, column, text)
        raise
    return lambda row: (v := column.value(row)) is not None and all(b(v, row) for b in bounds)


def is_by_value(column: Column, wanted: Any) -> bool:
    """Whether the filter compares numbers or dates, and so cannot judge a cell that is neither."""
    texts = map(as_text, wanted if isinstance(wanted, list) else [wanted])
    return column.kind != "text" and any(re.search(r"\d", each) for each in texts)


def _bounds(column: Column, text: str) -> list[str]:
    return [bound for part in _NEXT_BOUND.split(text) for bound in _ends(column, part)]


def _ends(column: Column, text: str) -> list[str]:
    low, dots, high = map(str.strip, text.partition(".."))
    if not dots:
        return [text]
    if column.kind == "date" and re.fullmatch(r"\d\d(-\d\d)?", high):
        high = low[: -len(high)] + high  # as in ISO 8601, an end need not repeat its start
    return [sign + end for sign, end in ((">=", low), ("<=", high)) if end]


def _bound(table: QueryTable, column: Column, text: str) -> Callable[[Any, Row], bool]:
    sign, written = _SIGN.findall(text)[0]
    compare, written = _COMPARISONS[sign], written.strip()
    for other in table.columns:
        if (other.key, other.kind) == (written, column.kind) and not written.isdecimal():
            read = other.value
            return lambda value, row: (v := read(row)) is not None and bool(compare(value, v))
    if column.kind == "number":
        # A model writes a point, also about a file that has commas.
        readings = (cells.with_a_point(written), cells.with_a_comma(written))
        if (number := next((each for each in readings if each is not None), None)) is not None:
            return lambda value, _: bool(compare(value, number))
        raise ToolError(f'{column.key} takes a number, such as 5, ">5", "<=5" or "5..10".')
    if _MONTH.fullmatch(written):
        return lambda value, _: bool(compare(f"--{value[5:7]}", written))
    period = column.read(written) or written.replace(" ", "T", 1)
    if _PERIOD.fullmatch(period):  # a month or a year stands for all of its days
        return lambda value, _: bool(compare(value[: len(period)], period))
    raise ToolError(
        f'{column.key} takes "YYYY-MM-DD" or "YYYY-MM", after > or <, or as "from..to".'
    )


def _text_test(table: QueryTable, column: Column, text: str) -> Test:
    """The rows that have just this value. If none has, those that have its words."""
    wanted = _folded(text)
    if any(_folded(row[column.at]) == wanted for row in table.rows()):
        return lambda row: _folded(row[column.at]) == wanted
    if text[:1] in ("<", ">"):
        raise ToolError(
            f"{column.key} is not all numbers or dates of one kind, so it has no order."
        )
    if wanted.count("%") == 1 and (end := wanted.strip("%")) != wanted:  # as in SQL's LIKE
        fits = str.endswith if wanted[0] == "%" else str.startswith
        return lambda row: fits(_folded(row[column.at]), end)
    # "paid" is not in "unpaid", nor "A-1" in "A-12". A script without spaces has no such edges.
    patterns = [
        re.compile(
            r"(?<![a-z0-9])" * word[0].isalnum() + re.escape(word) + r"(?!\d)" * word[-1].isdigit()
        )
        for word in re.split(r"[\s*%]+", wanted)
        if word
    ]
    return lambda row: all(each.search(_folded(row[column.at])) for each in patterns)


def _folded(cell: Any) -> str:
    return "" if cell is None else " ".join(fold(as_text(cell)).split())


def what_exists(table: QueryTable, column: Column, wanted: Any) -> str:
    """For a value that no row has."""
    missing = f"No row has {column.key} {as_json(wanted)}."
    values = Counter(each for row in table.rows() if (each := column.value(row)) is not None)
    if not values:
        return f"{missing} The column is empty."
    if column.kind != "text":
        return f"{missing} It runs from {min(values)} to {max(values)}."
    sought = _folded(wanted)[:80]
    common = [value for value, _ in values.most_common(_VALUES_COMPARED)]
    common.sort(key=lambda value: _nearness(sought, value), reverse=True)
    listed = [each[:80] for each in common[:_VALUES_LISTED]]
    which = "It is one of" if len(values) == len(listed) else f"The nearest of its {len(values)}:"
    return f"{missing} {which} {', '.join(listed)}."


def _nearness(wanted: str, value: str) -> float:
    return difflib.SequenceMatcher(None, wanted, _folded(value[:80])).ratio()
