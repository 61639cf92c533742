"""A query in the words of SQL's SELECT, which small models know far better than any arguments.

No database ever sees the statement. It is read into the arguments of the table's tool.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from weebill.calling.request.grammar import Grammar, any_of, literal
from weebill.core.jsonable import Json
from weebill.core.lenient_json import Unreadable
from weebill.rows.columns import EMPTY, Column, QueryTable

_MOST_STATEMENTS = 3
_COMMENT_CHARS = 200
_ALL = 10_000  # as a limit: as many as a page holds

_TEXT = r"'(?:[^']|'')*'"
_VALUE = re.compile(rf"{_TEXT}|[\w.-]+")
_STATEMENT = re.compile(
    rf"SELECT (?P<distinct>DISTINCT )?(?P<items>.+?) FROM \w+"
    rf"(?: WHERE (?P<where>(?:{_TEXT}|[^'])+?))?"
    r"(?: GROUP BY (?P<group>\S+))?(?: ORDER BY (?P<order>.+?)(?: (?P<way>ASC|DESC))?)?"
    r"(?: LIMIT (?P<limit>[1-9]\d*)(?: OFFSET (?P<offset>\d+))?)?;"
)
_CONDITION = re.compile(
    r"(?P<join>^| AND | OR )\(?(?:(?P<part>MONTH|YEAR)\()?(?P<key>\w+)\)? "
    rf"(?P<sign>[<>!]?=|[<>]|(?:NOT )?(?:IN|LIKE)|BETWEEN|IS(?: NOT)?) "
    rf"(?P<values>(?<=BETWEEN )(?:{_VALUE.pattern}) AND (?:{_VALUE.pattern})"
    rf"|\((?:{_TEXT}|[^')])+\)|{_VALUE.pattern})\)?"
)
_FIGURE = re.compile(r"(COUNT|SUM|AVG|MAX|MIN)\((DISTINCT )?(.+)\)")
_NEGATIONS = ("!=", "NOT IN", "NOT LIKE", "IS NOT")
_TWO_COLUMNS = "OR cannot join two columns. Make a query for each"


def quoted(text: str) -> str:
    return "'" + " ".join(text.split()).replace("'", "''") + "'"


def grammar(name: str, table: QueryTable) -> str:
    """A few statements, each under a comment, with the table's columns and their types."""
    rules = Grammar()
    column = rules.rule(any_of(each.key for each in table.columns))
    amount = rules.rule(f'{column} (" * " {column})?')
    count = f'"COUNT(" ("*" | "DISTINCT "? {column}) ")"'
    figure = rules.rule(f'{count} | ("SUM(" | "AVG(" | "MAX(" | "MIN(") {amount} ")"')
    dates = [each.key for each in table.columns if each.kind == "date"]
    periods = [f"{part}({key})" for key in dates for part in ("MONTH", "YEAR")]
    group = rules.rule(" | ".join([column, *map(literal, periods)]))
    item = rules.rule(f"{figure} | {group} | {amount}")
    test = rules.rule(" | ".join(_tests(rules, table, periods)))
    either = rules.rule(f'{test} | "(" {test} (" OR " {test}){{1,5}} ")"')
    way = '(" ASC" | " DESC")?'
    statement = rules.rule(
        rf'"-- " [^\n]{{1,{_COMMENT_CHARS}}} "\n" '
        f'"SELECT " ("*" | "DISTINCT "? {item} (", " {item}){{0,7}}) {literal(f" FROM {name}")} '
        f'(" WHERE " {either} ((" AND " | " OR ") {either}){{0,7}})? '
        f'(" GROUP BY " {group} (" ORDER BY " {item} {way})? | " ORDER BY " {amount} {way})? '
        '(" LIMIT " [1-9] [0-9]{0,3} (" OFFSET " [0-9]{1,6})?)? ";"'
    )
    return rules.text(rf'{statement} ("\n" {statement}){{0,{_MOST_STATEMENTS - 1}}}')


def _tests(rules: Grammar, table: QueryTable, periods: list[str]) -> Iterator[str]:
    def comparing(value: str, others: Iterable[str] = ()) -> str:
        signs = any_of(f" {each} " for each in ("=", "!=", "<", "<=", ">", ">="))
        return (
            f'{signs} ({" | ".join([value, *map(literal, others)])}) | " BETWEEN " {value} " AND " '
            f'{value} | " NOT"? " IN (" {value} (", " {value}){{0,11}} ")" | " IS " "NOT "? "NULL"'
        )

    values = {
        "number": "number",
        "date": rules.rule('"\'" [0-9] [-0-9:T ]{3,18} "%"? "\'"'),
        "text": rules.rule('"\'" ([^\'\\x00-\\x1F] | "\'\'"){0,120} "\'"'),
    }
    for kind, value in values.items():
        if keys := [each.key for each in table.columns if each.kind == kind]:
            like = "" if kind == "number" else f' | " NOT"? " LIKE " {value}'
            others = keys if kind != "text" and keys[1:] else ()
            yield f"{any_of(keys)} ({comparing(value, others)}{like})"
    if periods:
        yield f"{any_of(periods)} ({comparing(rules.rule('[0-9]{1,4}'))})"


def arguments_of(table: QueryTable, text: str) -> list[Json]:
    """Those of a call for each figure or list that the statements ask for. Raises `Unreadable`."""
    columns = {each.key: each for each in table.columns}
    found: list[Json] = []
    for line in re.sub(r"(?m)^--.*\n", "", text.strip()).split("\n"):
        if not (statement := _STATEMENT.fullmatch(line.strip())):
            raise Unreadable("it is not a whole query")
        where = _filters(columns, statement["where"] or "")
        for get, others in _wanted(columns, statement):
            if (arguments := {"get": get, **where, **others}) not in found:
                found.append(arguments)
    return found


def _wanted(columns: dict[str, Column], statement: re.Match[str]) -> Iterator[tuple[str, Json]]:
    items, order = statement["items"].split(", "), statement["order"] or ""
    figures = [each for each in map(_figure, items) if each]
    rising, page = statement["way"] != "DESC", _page(statement)
    group = statement["group"] or (statement["distinct"] and not figures and items[0])
    are_extremes = figures and not order and all(e.startswith(("max", "min")) for e in figures)
    if are_extremes and group in columns and not columns[group].recurs:
        group = None  # each row would be a group, so the extreme of all rows is meant
    if group:
        by: Json = {"group_by": re.sub(r"^(MONTH|YEAR)\(", lambda part: part[0].lower(), group)}
        ranked = _figure(order)
        if not (ranked or figures or order == group) and _has_an_order(columns, order):
            ranked = _extreme(order, rising)
        if ranked:  # otherwise a limit would keep other groups than were meant
            by |= {"smallest_first": True} if rising else {}
            by |= page
        for get in [ranked] if ranked else figures or ["count"]:
            yield get, by
    elif figures:
        for get in figures:
            yield get, {}
    else:
        shown: Json = {"columns": items} if set(items) <= set(columns) else {}
        if not _has_an_order(columns, order):
            products = [each.replace(" ", "") for each in items if " * " in each]
            if len(products) < len(items):
                yield "rows", shown | page
            yield from ((f"sum({each})", {}) for each in products)  # no row holds a product
        elif page == {"limit": 1}:
            yield _extreme(order, rising), {}
        else:
            yield _extreme(order, rising), shown | (page or {"limit": _ALL})


def _figure(item: str) -> str | None:
    if not (found := _FIGURE.fullmatch(item)):
        return None
    operation, distinct, of = found.groups()
    if operation == "COUNT":
        return f"distinct({of})" if distinct else "count"
    return f"{operation.lower()}({of.replace(' ', '')})"


def _has_an_order(columns: dict[str, Column], order: str) -> bool:
    return all(key in columns and columns[key].kind != "text" for key in order.split(" * "))


def _extreme(order: str, rising: bool) -> str:
    return f"{'min' if rising else 'max'}({order.replace(' ', '')})"


def _page(statement: re.Match[str]) -> Json:
    limit, offset = int(statement["limit"] or 0), int(statement["offset"] or 0)
    if not offset:
        return {"limit": limit} if limit else {}
    before, rest = divmod(offset, limit)
    return {"limit": limit + offset} if rest else {"limit": limit, "page": before + 1}


def _filters(columns: dict[str, Column], where: str) -> Json:
    """For each column: the alternatives that OR joins, of the bounds that AND joins."""
    tests: dict[str, list[list[str]]] = defaultdict(list)
    at, last = 0, None
    while at < len(where):
        if not (found := _CONDITION.match(where, at)) or found["key"] not in columns:
            raise Unreadable("it is not a whole query")
        key, wanted = found["key"], _values(columns[found["key"]], found)
        if found["join"] != " OR ":
            tests[key].append(wanted)
        elif key == last:
            tests[key][-1] += wanted
        else:
            raise Unreadable(_TWO_COLUMNS)
        at, last = found.end(), key
    return {key: _all_of(columns[key], each) for key, each in tests.items()}


def _values(column: Column, condition: re.Match[str]) -> list[str]:
    sign, written = condition["sign"], _VALUE.findall(condition["values"])
    values = [each[1:-1].replace("''", "'") if each[0] == "'" else each for each in written]
    if sign.startswith("IS") or values == [""]:
        values = [EMPTY]
    elif condition["part"] == "MONTH":
        values = [f"--{each:0>2}" for each in values]
    elif column.kind == "date":
        values = [each.rstrip("%-") for each in values]
    if sign == "BETWEEN":
        return [f"{values[0]}..{values[-1]}"]
    prefix = "!=" if sign in _NEGATIONS else sign if sign[0] in "<>" else ""
    return [prefix + each for each in values]


def _all_of(column: Column, tests: list[list[str]]) -> Any:
    excluded = [each for test in tests for each in test if each.startswith("!=")]
    wanted = [kept for test in tests if (kept := [each for each in test if each not in excluded])]
    values, *others = wanted or [[]]
    everything = [each for test in wanted for each in test]
    if column.kind == "text" and not all("%" in each for each in everything):
        values, others = everything, []  # no cell has two values, so either is meant
    for test in others:
        joint = "" if column.kind == "text" else " & "
        values = [f"{one}{joint}{other}" for one in values for other in test]
    values = list(dict.fromkeys([*values, *excluded]))
    return values if values[1:] else values[0]
