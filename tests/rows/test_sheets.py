"""Spreadsheets as people keep them: with totals, units, footnotes and local numbers."""

import openpyxl
import pytest

from weebill import table_tools
from weebill.tools import call_tool

HEAD = "date,shop,amount\n"
MARCH = "2026-03-04,Uber,10\n2026-03-25,Lyft,20\n"
APRIL = "2026-04-01,Uber,5\n2026-04-02,Total,35\n"
NAMES = "shop,kind,amount\nUber,ride,10\nLyft,ride,20\nAldi,food,5\nShell,fuel,35\n"


@pytest.fixture
def ask(tmp_path):
    async def ask(content, /, **arguments):
        file = tmp_path / "data"
        if isinstance(content, str):
            file.write_bytes(content.encode())
        else:
            content.save(file)
        [tool] = table_tools(file)
        return (await call_tool(tool, arguments)).result

    return ask


def book(*rows, formats=()):
    made = openpyxl.Workbook()
    for row in rows:
        made.active.append(row)
    for line, number_format in enumerate(formats, 2):
        made.active.cell(line, 2).number_format = number_format
    return made


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (f"{HEAD}{MARCH}{APRIL}Total,,70\n", "6"),
        (f"{HEAD}{MARCH}{APRIL},,70\n", "6"),
        (f"{HEAD}{MARCH}{APRIL}\nYhteensä,,70\n,Mean,17.5\n", "7, 8"),
        (f"{HEAD}{MARCH}{APRIL}Total,4 rides,70\n", "6"),
        (f"{NAMES}Total,All,70\n", "6"),
        (f"{HEAD}{MARCH}{APRIL}Total,,45\n", "6"),  # of the rows that a filter showed
        (f"{HEAD}All,,70\n{MARCH}{APRIL}", "2"),
        (f"{HEAD}{MARCH},March,30\n{APRIL},April,40\n,Year,70\n", "4, 7, 8"),
        (f"{HEAD}{MARCH},Subtotal,30\n{APRIL}", "4"),
        ("shop,amount\na,10\nb,20\nc,5\nd,35\n合計,70\n", "6"),
    ],
)
async def test_totals_are_not_counted_as_records(ask, text, lines):
    note = f"The file's own totals are left out (row {lines})."
    assert await ask(text, get="sum(amount)") == {"sum(amount)": 70, "note": note}
    assert (await ask(text, get="count"))["count"] == 4


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f"{HEAD},,$\n{MARCH}{APRIL}", 2),
        (f"{HEAD}{MARCH}{APRIL}Source: the bank\n", 6),
        (f"{NAMES}Source: the bank,,\n", 6),
        (f"{NAMES}\nEnd\n", 7),
        (f"```csv\n{NAMES}```\n", None),
        (NAMES.replace("amount\n", "amount\n----,----,----\n"), None),
    ],
)
async def test_units_footnotes_and_rules_are_not_counted_as_records(ask, text, line):
    note = {"note": f"Units and footnotes are left out (row {line})."} if line else {}
    assert await ask(text, get="count") == {"count": 4, **note}


async def test_a_sum_too_exact_for_chance_is_a_total_under_any_name(ask):
    rows = [("shop", "amount"), ("a", 12.5), ("b", 7.25), ("c", 1), ("Kaikki", 20.75)]
    assert (await ask(book(*rows), get="max(amount)"))["max(amount)"] == 12.5


@pytest.mark.parametrize(
    "text",
    [
        f"{HEAD}{MARCH}{APRIL}",
        "shop,amount\na,10\nb,20\nc,30\nd,60\n",
        "shop,amount\na,10\nb,20\nc,1\nTotal,3\n",
        "shop,amount,note\na,10,x\nb,10,y\nc,20,\nd,7,z\n",
        "shop,amount\na,10\nb,10\nc,3\nd,\n",
        "guest,reply,meal\nAda Obi,yes,fish\nBo Li,no,none\nCarla Ruiz,,\nDev,,\n",
        "guest,reply\n\nAda,yes\n\nBo,no\n\nCy,no\n\nDev,\n",
        "shop,kind,amount\na,x,10\nb,x,20\nc,y,1\nTotal,fuel,3\n",
        '{"amount": 1, "a": "x"}\n' * 3 + '{"amount": 3}\n',
    ],
)
async def test_a_record_that_resembles_a_total_stays(ask, text):
    assert await ask(text, get="count") == {"count": 4}


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("n;price\n1.200;3,25\n14;1\n", {"sum(n)": 1214}),
        ("n\tprice\n1,250\t3,25\n14\t1\n", {"sum(n)": 15.25}),
        ("n;price\n1.200;3.25\n14;1\n", {"sum(n)": 15.2}),
        ("n,a\n1.200 €,x\n14 €,y\n", {"sum(n)": 1214, "note": "In n, 1.200 € is read as 1200."}),
        ("n,a\n$3.459,x\n$1,y\n", {"sum(n)": 4.459, "note": "In n, $3.459 is read as 3.459."}),
        ('n,a\n"1,200",x\n14,y\n', {"sum(n)": 1214}),
        ("n;a\n1.200;x\n14;y\n", {"sum(n)": 1214, "note": "In n, 1.200 is read as 1200."}),
        ("n,a\n1.200,x\n14,y\n", {"sum(n)": 15.2, "note": "In n, 1.200 is read as 1.2."}),
    ],
)
async def test_a_number_that_reads_two_ways_follows_its_file_or_says_how_it_was_read(
    ask, text, found
):
    assert await ask(text, get="sum(n)") == found


async def test_currencies_in_the_formats_of_a_workbook_are_not_added_up(ask):
    rows = [("shop", "n"), ("a", 1.125), ("b", 7)]
    euros, dollars = "#,##0.00 [$€-407]", '"$"#,##0.00'
    assert await ask(book(*rows, formats=[euros] * 2), get="sum(n)") == {"sum(n)": 8.125}
    assert await ask(book(*rows, formats=['0 "kg"'] * 2), get="sum(n)") == {"sum(n)": 8.125}
    assert "get is one of" in await ask(book(*rows, formats=[euros, dollars]), get="sum(n)")


async def test_a_merged_amount_counts_once(ask):
    made = book(("shop", "n"), ("a", 5), ("b", None), ("c", 1), formats=['"$"0'])
    made.active.merge_cells("B2:B3")
    assert await ask(made, get="sum(n)") == {"sum(n)": 6}


@pytest.mark.parametrize(
    "name", ["self", "function", "own_thread", "limit", "2026", "a.b", "#", "x'); DROP TABLE t;--"]
)
async def test_a_column_of_any_name_can_be_filtered_and_summed(tmp_path, name):
    (file := tmp_path / "t.csv").write_text(f"shop,{name}\na,1\nb,4\nc,9\n")
    [tool] = table_tools(file)
    key = list(tool.parameters["properties"])[2]
    found = await call_tool(tool, {"get": f"sum({key})", key: ">1"})
    assert found.result == {f"sum({key})": 13}
