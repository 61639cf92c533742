"""What a query works out, whatever the rows came from."""

import pytest

from weebill import Agent, tool
from weebill.rows import columns
from weebill.rows.columns import QueryTable
from weebill.rows.tool import query_tool
from weebill.testing import ScriptedModel, call
from weebill.tools import call_tool

NAMES = ["id", "date", "merchant", "status", "amount"]
ROWS = [
    (1, "2026-02-28", "Uber", "paid", 0.1),
    (2, "2026-03-01", "Uber Eats", "unpaid", 0.2),
    (3, "2026-03-31 18:00", "Café Núñez", "paid", 90),
    (4, "2026-04-01", "UBER", "paid", 90),
    (5, None, "東京タクシー", "unpaid", None),
    (12, "2025-03-05", "Lyft *ride A-12", "paid", -5),
]


async def ask(names=NAMES, rows=ROWS, /, **arguments):
    record = await call_tool(query_tool("q", "", QueryTable.of(names, lambda: rows)), arguments)
    return record.result


async def ids(**arguments):
    return [row["id"] for row in (await ask(get="rows", **arguments)).get("rows", ())]


@pytest.mark.parametrize(
    ("where", "found"),
    [
        ({"merchant": "uber"}, [1, 4]),
        ({"merchant": "eats"}, [2]),
        ({"merchant": "cafe nunez"}, [3]),
        ({"merchant": "タクシー"}, [5]),
        ({"merchant": "A-1"}, []),
        ({"merchant": "%lyft%"}, [12]),
        ({"merchant": ["Uber Eats", "lyft"]}, [2, 12]),
        ({"status": "Paid"}, [1, 3, 4, 12]),
        ({"Status": "!=paid"}, [2, 5]),
        ({"status": "", "merchant": None, "date": "null"}, [1, 2, 3, 4, 5, 12]),
        ({"id": 1}, [1]),
        ({"amount": ">0.2"}, [3, 4]),
        ({"amount": ">= $0.2"}, [2, 3, 4]),
        ({"amount": "-5..0.1"}, [1, 12]),
        ({"amount": ">0, <90"}, [1, 2]),
        ({"amount": "(empty)"}, [5]),
        ({"date": "2026-03"}, [2, 3]),
        ({"date": ">2026-03"}, [4]),
        ({"date": "2026-03-01..2026-03-31"}, [2, 3]),
        ({"date": "2026-03-02..31"}, [3]),
        ({"date": "2025"}, [12]),
        ({"date": "2026", "status": "paid", "amount": "<1"}, [1]),
    ],
)
async def test_a_value_selects_rows(where, found):
    assert await ids(**where) == found


async def test_arithmetic_is_decimal_and_leaves_out_empty_cells():
    assert await ask(get="sum(amount)", id="<3") == {"sum(amount)": 0.3}
    assert await ask(get="AVG amount") == {"avg(amount)": 35.06}
    assert await ask(get="count", status="unpaid") == {"count": 2}
    assert (await ask(get="min(date)"))["rows"][0]["id"] == 12


async def test_the_largest_comes_with_its_rows_and_its_ties():
    found = await ask(get="max(amount)")
    assert (found["max(amount)"], found["rows with this value"]) == (90, 2)
    assert [row["id"] for row in found["rows"]] == [3, 4]
    least = await ask(get="min(amount)", limit=3)
    assert [row["id"] for row in least.pop("rows")] == [12, 1, 2]
    assert least == {"min(amount)": -5}


async def test_groups_come_greatest_first():
    by_status = await ask(get="sum(amount)", group_by="status")
    assert list(by_status["per status"].items()) == [("paid", 175.1), ("unpaid", 0.2)]
    by_month = await ask(get="count", group_by="month(date)", date="2026")
    assert by_month == {"count": 4, "per month(date)": {"2026-03": 2, "2026-02": 1, "2026-04": 1}}


async def test_a_ranking_has_no_overall_figure_and_tells_of_a_tie():
    rows = [("a", 5), ("b", 3), ("b", 2), ("c", 1)]
    found = await ask(["shop", "n"], rows, get="sum(n)", group_by="shop", limit=1)
    assert found == {"per shop": {"a": 5}, "tied with a": ["b"]}
    found = await ask(["shop", "n"], rows, get="count", group_by="shop", limit=1)
    assert found == {"per shop": {"b": 2}}


async def test_needless_groups_and_limits_leave_the_answer_as_it_is():
    for get in ("count", "sum(amount)", "max(amount)"):
        plain = await ask(get=get, status="paid")
        needless = await ask(get=get, status="paid", group_by="merchant", limit=10_000)
        assert plain.items() < needless.items()


@pytest.mark.parametrize("how", [{"get": "rows"}, {"get": "min(n)", "limit": 25}])
async def test_pages_hold_each_row_once_however_wide(how):
    rows, seen, page = [(n, "x" * 400) for n in range(25)], [], {"page": 1}
    while page:
        found = await ask(["n", "text"], rows, **how, **page)
        seen += [row["n"] for row in found["rows"]]
        assert found.get("not_shown", 0) == 25 - len(seen)
        page = found.get("next")
    assert seen == list(range(25))


async def test_a_filter_that_matches_nothing_says_what_exists():
    note = (await ask(get="sum(amount)", merchant="Ubber", amount=">500"))["note"]
    assert 'No row has merchant "Ubber". It is one of Uber, UBER,' in note
    assert 'No row has amount ">500". It runs from -5 to 90.' in note
    assert await ask(get="max(amount)", status="unpaid", id=1) == {"count": 0}


@pytest.mark.parametrize(
    ("cells", "total"),
    [
        (["1,200.50", "$3", "(0.50)"], 1203),
        (["1.200,50 €", "3,25 €", "1.000 €"], 2203.75),
        (["1 200,5", "−0,5"], 1200),
        (["EUR 12", "EUR 1'000.10"], 1012.1),
        (["40.10-", "１，２００．５０", "–1"], 1159.4),
        (["R$ 1.200,50", "R$ 3"], 1203.5),
        (["1\u00a0200,50\u00a0zł", "3 zł"], 1203.5),
        (["1,200円", "300円"], 1500),
        (["1.234567890123456789", "1"], "2.234567890123456789"),
    ],
)
async def test_numbers_are_read_as_people_write_them(cells, total):
    assert await ask(["n"], [(each,) for each in cells], get="sum(n)") == {"sum(n)": total}


@pytest.mark.parametrize(
    "cells",
    [
        ["$5", "€7"],
        ["007", "012"],
        ["1.2.10", "1.3.11"],
        ["10²", "10³"],
        ["03/04/2026", "05/06/2026"],
    ],
)
async def test_what_would_be_a_guess_is_text(cells):
    rows = [(each,) for each in cells]
    assert "get is one of" in await ask(["n"], rows, get="max(n)")
    assert "has no order" in await ask(["n"], rows, get="count", n=">1")


@pytest.mark.parametrize("days", [["3.4.2026", "4.3.2026"], ["04/03/2026", "03/24/2026"]])
async def test_dates_are_read_in_the_one_order_that_fits(days):
    found = await ask(["day"], [(each,) for each in days], get="rows", day="2026-04-03")
    assert found["rows"] == [{"day": days[0]}]


@pytest.mark.parametrize(
    ("days", "latest"),
    [
        (["4/3/26", "3/24/26", "12/31/99"], "2026-04-03"),
        (["03.04.26", "24.03.26"], "2026-04-03"),
        (["4/3/2026 1:05 PM", "4/3/2026 11:00 AM", "3/24/2026 12:00 AM"], "2026-04-03T13:05"),
        (["3 Apr 2026", "24-Mar-26", "March 4, 2026"], "2026-04-03"),
        (["2026年4月3日", "2026年3月24日"], "2026-04-03"),
    ],
)
async def test_dates_are_read_as_spreadsheets_show_them(days, latest):
    found = await ask(["day"], [(each,) for each in days], get="max(day)")
    assert found == {"max(day)": latest, "rows": [{"day": days[0]}]}


async def test_dates_that_read_two_ways_follow_another_column():
    rows = [("03/04/2026", "24/04/2026"), ("04/03/2026", "25/04/2026")]
    assert (await ask(["sent", "due"], rows, get="max(sent)"))["max(sent)"] == "2026-04-03"


async def test_a_filter_reports_the_rows_that_it_could_not_judge():
    rows = [("a", "5"), ("a", "about 9"), ("b", "about 9"), ("a", "1"), ("a", "2"), ("a", "")]
    found = await ask(["shop", "n"], rows, get="count", n=">3", shop="a")
    assert found == {"count": 1, "note": "1 rows are left out: their n is unreadable."}


async def test_one_other_currency_among_thousands_is_not_added(monkeypatch):
    rows = [(f"${n}",) for n in range(2001)]
    assert "get is one of" in await ask(["n"], [rows[0], ("€7",), *rows[1:]], get="sum(n)")
    monkeypatch.setattr(columns, "_ROWS_READ", 2)
    found = await ask(["n"], [*rows[:4], ("€7",)], get="sum(n)")
    assert found == {"sum(n)": 6, "note": "1 rows are left out: their n is unreadable."}


async def test_a_column_of_currencies_splits_the_sum():
    names, rows = ["n", "ccy"], [(5, "USD"), (700, "JPY"), (1, "USD")]
    found = await ask(names, rows, get="sum(n)")
    assert found["per ccy"] == {"JPY": 700, "USD": 6}
    assert "nothing is converted" in found["note"]
    assert await ask(names, rows, get="sum(n)", ccy="USD") == {"sum(n)": 6}


async def test_cells_that_are_no_numbers_are_reported():
    rows = [("1",), ("n/a",), ("n/a",), ("2",)]
    found = await ask(["n"], rows, get="sum(n)")
    assert found == {"sum(n)": 3, "note": "2 rows are left out: their n is unreadable."}
    assert await ask(["n"], rows, get="count", n="N/A") == {"count": 2}
    assert await ask(["n"], rows, get="count", group_by="n", limit=1) == {"per n": {"n/a": 2}}


def test_parameters_are_ascii_and_offer_the_real_values():
    rows = [("x", 1, "a", n) for n in range(4)]
    made = query_tool("q", "", QueryTable.of(["get", "金額", "Größe (m)", "id"], lambda: rows))
    fields = made.parameters["properties"]
    assert list(fields) == [
        "get",
        "get_2",
        "column_2",
        "grosse_m",
        "id",
        "group_by",
        "smallest_first",
        "limit",
        "page",
    ]
    assert (fields["column_2"]["description"], fields["grosse_m"]["anyOf"][0]["enum"]) == (
        "金額",
        ["a"],
    )
    assert "sum(id)" not in fields["get"]["enum"]


@pytest.mark.parametrize(
    "wrong", [{"shop": "x"}, {"group_by": "shop"}, {"page": 0}, {"limit": "all"}]
)
async def test_a_wrong_argument_is_refused_and_never_ignored(wrong):
    assert (await ask(get="count", **wrong)).startswith("Invalid arguments")


async def test_an_agent_queries_a_long_result():
    listing = tool(lambda: [{"n": n} for n in range(1000)], name="numbers")
    model = ScriptedModel([call("numbers"), call("query_rows", get="sum(n)", n="<100"), "4950."])
    result = await Agent(tools=[listing], model=model).run("Add up those under 100.")
    assert (result.calls[1].result, result.text) == ({"sum(n)": 4950}, "4950.")
