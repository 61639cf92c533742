"""`table_tools`, and the example that is built on it."""

import contextlib
import runpy
import sqlite3
from pathlib import Path

import openpyxl
import pytest

from weebill import table_tools
from weebill.errors import UsageError
from weebill.rows import columns
from weebill.testing import ScriptedModel, call
from weebill.tools import call_tool


def database(file, script):
    with contextlib.closing(sqlite3.connect(file)) as connection:
        connection.executescript(script)
    return file


@pytest.fixture
def shop(tmp_path):
    return database(
        tmp_path / "my shop #1?.db",
        '''
        CREATE TABLE "order ""lines""" (id INTEGER PRIMARY KEY AUTOINCREMENT, item, price, photo);
        INSERT INTO "order ""lines""" VALUES (1, 'lamp', 20.5, x'00ff'), (2, 'lamp', 4, NULL);
        CREATE TABLE secrets (key);
        CREATE VIEW cheap AS SELECT item FROM "order ""lines""" WHERE price < 10;
        ''',
    )


async def ask(box, name, **arguments):
    await box.refresh()
    return (await call_tool(box.get(name), arguments)).result


async def test_each_table_and_view_is_a_declared_read(shop):
    before, box = shop.read_bytes(), table_tools(shop)
    assert {tool.name: tool.reads for tool in box} == dict.fromkeys(
        ["query_order_lines", "query_secrets", "query_cheap"], True
    )
    assert await ask(box, "query_order_lines", get="sum(price)") == {"sum(price)": 24.5}
    assert (await ask(box, "query_order_lines", get="rows"))["rows"][0]["photo"] == "<2 bytes>"
    assert (await ask(box, "query_cheap", get="count", item="' OR 1=1; --"))["count"] == 0
    assert shop.read_bytes() == before


@pytest.mark.parametrize(
    ("last", "count", "total"),
    [
        ("SELECT NULL, sum(n) FROM t", 4, 32.25),
        ("SELECT 'Alle', sum(n) FROM t", 4, 32.25),
        ("SELECT 'Total', 8", 5, 40.25),
    ],
)
async def test_only_arithmetic_makes_a_row_of_a_database_a_total(tmp_path, last, count, total):
    file = database(
        tmp_path / "a.db",
        "CREATE TABLE t (shop, n); INSERT INTO t VALUES ('a', 12.5), ('b', 7.25), ('c', 1),"
        f"('d', 11.5); CREATE VIEW v AS SELECT * FROM t UNION ALL {last};",
    )
    box = table_tools(file)
    found = await ask(box, "query_v", get="sum(n)")
    assert (found["sum(n)"], "note" in found) == (total, count == 4)
    assert (await ask(box, "query_v", get="count"))["count"] == count


def test_only_the_named_tables_are_offered(shop):
    assert [tool.name for tool in table_tools(shop, tables="cheap")] == ["query_cheap"]
    with pytest.raises(UsageError, match=r"no table 'dear'\. It has: order"):
        table_tools(shop, tables=["dear"])


async def test_a_new_value_is_offered_once_the_file_has_changed(tmp_path):
    file = database(tmp_path / "a.db", "PRAGMA journal_mode=WAL; CREATE TABLE t (kind);")
    box = table_tools(file)
    with contextlib.closing(sqlite3.connect(file)) as writer:
        writer.executescript("INSERT INTO t VALUES ('tea'), ('tea');")
        assert await ask(box, "query_t", get="count") == {"count": 2}
        assert box.get("query_t").parameters["properties"]["kind"]["anyOf"][0]["enum"] == ["tea"]


ENDLESS = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT n FROM c"


async def test_a_query_ends_at_its_time_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "_ROWS_READ", 10)  # so that opening it takes no time
    file = database(tmp_path / "a.db", f"CREATE VIEW v AS {ENDLESS} WHERE n < 30")
    assert "timed out after 3 s" in await ask(table_tools(file, timeout=3), "query_v", get="count")


def test_a_view_that_cannot_be_read_does_not_cost_the_others(shop, caplog):
    database(shop, f"CREATE VIEW slow AS {ENDLESS} WHERE n < 0; CREATE VIEW bad AS SELECT f(1);")
    assert len(table_tools(shop, timeout=2)) == 3
    assert "slow: The query timed out" in caplog.text
    assert "no such function: f" in caplog.text


async def test_a_csv_as_a_german_spreadsheet_saves_it(tmp_path):
    file = tmp_path / "Ausgaben 2026.csv"
    text = "Datum;Händler;Betrag\r\n03.04.2026;Bäcker;1.200,50\r\n04.03.2026;Bahn;3,5\r\n"
    file.write_bytes(text.encode("utf-8-sig"))
    box = table_tools(file)
    found = await ask(box, "query_Ausgaben_2026", get="sum(Betrag)", Datum="2026-04")
    assert found == {"sum(Betrag)": 1200.5}
    file.write_bytes(f"{text}05.04.2026;Bahn;1\r\n".encode())
    assert await ask(box, "query_Ausgaben_2026", get="count", handler="bahn") == {"count": 2}


async def test_each_sheet_of_a_workbook_is_a_table(tmp_path):
    book = openpyxl.Workbook()
    for name, amounts in (("Sales", (5, 7.5)), ("Costs", (1, 2))):
        sheet = book.create_sheet(name)
        for row in (["item", "amount"], *zip("ab", amounts, strict=True)):
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    box = table_tools(tmp_path / "book.xlsx")
    assert [tool.name for tool in box] == ["query_Sales", "query_Costs"]
    assert await ask(box, "query_Sales", get="sum(amount)") == {"sum(amount)": 12.5}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "There is no file"),
        (b"", "is empty"),
        (b"SQLite format 3\0" + b"x" * 200, "cannot be read"),
        (b"a,b\n1,2\n1,2\n1,2,3\n", "line 4"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    file = tmp_path / "data"
    if content is not None:
        file.write_bytes(content)
    with pytest.raises(UsageError, match=cause):
        table_tools(file)


@pytest.mark.parametrize("approved", [True, False])
def test_the_example_writes_only_with_approval_and_then_reads_the_change(tmp_path, approved):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/expense_assistant.py"))
    example["create"](file := tmp_path / "expenses.db")
    dearest = "SELECT * FROM expenses WHERE merchant = 'Uber' ORDER BY amount DESC LIMIT 1"
    [ride] = example["execute"](file, dearest)
    find = call("query_expenses", get="max(amount)", merchant="Uber")
    move = call("move_expense", id=ride["id"], category="office")
    model = ScriptedModel([find, move, find, "Moved."])
    agent = example["assistant"](file, lambda _: approved).replace(model=model)
    result = agent.run_sync("Move my dearest Uber ride to office.")
    assert result.calls[0].result["rows"] == [ride]
    [after] = example["execute"](file, dearest)
    assert after["category"] == ("office" if approved else "travel")
    assert result.calls[-1].result["rows"] == [after]
