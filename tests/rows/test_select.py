"""A statement selects just what SQLite would, though SQLite never sees it."""

import contextlib
import sqlite3

import pytest

from weebill.core.lenient_json import Unreadable
from weebill.rows import select
from weebill.rows.columns import QueryTable
from weebill.rows.tool import query_tool
from weebill.tools import call_tool

NAMES = ["id", "day", "shop", "qty", "price"]
SHOPS = ["Aldi", "O'Neil AND Sons", "Coles (North)", "a, b;", None]
ROWS = [
    (n, f"202{5 + n % 2}-{n % 7 + 1:02}-{n % 28 + 1:02}", SHOPS[n % 11 % 5], n % 9, n * 7 % 61)
    for n in range(1, 61)
]
TABLE = QueryTable.of(NAMES, lambda: ROWS)


async def ours(statement):
    tool = query_tool("q", "", TABLE)
    return [(await call_tool(tool, each)).result for each in select.arguments_of(TABLE, statement)]


def theirs(statement):
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.create_function("MONTH", 1, lambda day: int(day[5:7]))
        database.create_function("YEAR", 1, lambda day: int(day[:4]))
        database.execute(f"CREATE TABLE t ({', '.join(NAMES)})")
        database.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?)", ROWS)
        return database.execute(statement).fetchall()


@pytest.mark.parametrize(
    "where",
    [
        "shop = 'O''Neil AND Sons'",
        "shop IN ('Coles (North)', 'a, b;') AND qty > 2",
        "(shop = 'Aldi' OR shop = 'a, b;') AND qty != 3",
        "shop NOT IN ('Aldi', 'a, b;') AND shop IS NOT NULL",
        "shop IS NULL",
        "shop LIKE '%sons'",
        "shop LIKE 'A%'",
        "shop LIKE '%Neil%' AND shop LIKE '%Sons%'",
        "price >= 10 AND price < 30.5 AND price != 14",
        "price < 5 OR price > 55",
        "price BETWEEN -1 AND 20 AND qty IN (1, 2)",
        "price < qty",
        "day LIKE '2026-03%'",
        "day BETWEEN '2025-02-01' AND '2025-04-31' AND qty <= 4",
        "MONTH(day) = 3",
        "MONTH(day) IN (3, 4) AND YEAR(day) = 2026",
        "MONTH(day) BETWEEN 2 AND 5 AND day > '2025-03-09'",
    ],
)
async def test_conditions(where):
    statement = f"SELECT COUNT(*), SUM(qty * price), COUNT(DISTINCT day) FROM t WHERE {where};"
    [figures] = theirs(statement)
    assert 0 < figures[0] < len(ROWS)
    assert tuple(value for each in await ours(statement) for value in each.values()) == figures


@pytest.mark.parametrize(
    "end",
    [
        "ORDER BY price DESC LIMIT 1",
        "ORDER BY price LIMIT 5",
        "ORDER BY price DESC LIMIT 1 OFFSET 1",
        "ORDER BY qty * price DESC LIMIT 1",
        "ORDER BY price DESC",
        "WHERE qty < 3",
        "LIMIT 10 OFFSET 20",
    ],
)
async def test_rows(end):
    statement = f"SELECT id FROM t {end};"
    [found] = await ours(statement)
    assert [(row["id"],) for row in found["rows"]] == theirs(statement)


@pytest.mark.parametrize("figure", ["COUNT(*)", "SUM(price)"])
@pytest.mark.parametrize("way", ["ASC", "DESC"])
async def test_groups(figure, way):
    statement = (
        f"SELECT shop, {figure} FROM t WHERE shop IS NOT NULL AND id < 42 "
        f"GROUP BY shop ORDER BY {figure} {way} LIMIT 1;"
    )
    [found] = await ours(statement)
    assert list(found["per shop"].values()) == [theirs(statement)[0][1]]


async def test_an_extreme_for_each_row_is_that_of_all_rows():
    grouped = await ours("SELECT id, MAX(price) FROM t GROUP BY id;")
    assert grouped == await ours("SELECT MAX(price) FROM t;")


async def test_a_list_of_products_is_their_sum():
    statement = "SELECT qty * price FROM t;"
    total = sum(each for (each,) in theirs(statement))
    assert await ours(statement) == [{"sum(qty*price)": total}]


async def test_only_a_long_list_is_narrowed_and_it_keeps_its_ids():
    many, few = await ours("SELECT qty FROM t WHERE id < 5;\nSELECT qty FROM t WHERE id < 4;")
    assert (list(many["rows"][0]), list(few["rows"][0])) == (["id", "qty"], NAMES)


@pytest.mark.parametrize(
    "text",
    [
        "SELECT * FROM t WHERE qty = 1 OR price = 2;",
        "SELECT * FROM t WHERE qty = 1 AND",
        "SELECT * FROM t WHERE weight = 1;",
        "SELECT * FROM t WHERE qty = (SELECT MAX(qty) FROM t);",
        "DROP TABLE t;",
        "",
    ],
)
def test_what_cannot_be_worked_out_whole_is_refused(text):
    with pytest.raises(Unreadable):
        select.arguments_of(TABLE, text)
