import asyncio
import csv
import datetime
import json
import tempfile
from dataclasses import dataclass, make_dataclass
from decimal import Decimal
from typing import Literal

import openpyxl
import pytest

from weebill import Agent, step
from weebill.errors import UsageError
from weebill.fleet import run_batch
from weebill.models.contract import TextDelta
from weebill.tables import Table
from weebill.testing import ScriptedModel, call

echo = step(lambda text: text)


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in.csv").write_text("id,prompt\n007,Taxi in Rome\n")
    return tmp_path / "in.csv"


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


async def test_a_workbook_s_cells_keep_their_types_and_formats(tmp_path):
    book, day = openpyxl.Workbook(), datetime.datetime(2026, 5, 1)
    for name in ("May", "June"):
        sheet = book.create_sheet(name)
        for row in ([name], ["day", "tax", "sum", "code"], [day, 0.07, len(name) + 0.5, "007"]):
            sheet.append(row)
        sheet["B3"].number_format = "0%"
    book.save(source := tmp_path / "in.xlsx")
    out, template = tmp_path / "out.xlsx", "{day} {tax} {sum}"
    with pytest.raises(UsageError, match="'May' or 'June' with --sheet"):
        await run_batch(echo, source, out, template=template)
    await run_batch(echo, source, out, template=template, sheet="June")
    cells = openpyxl.load_workbook(out).active[2]
    assert [cell.value for cell in cells[:5]] == [day, 0.07, 4.5, "007", "2026-05-01 7% 4.5"]
    assert cells[1].number_format == "0%" and out.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("kind", "written", "cell", "number_format"),
    [
        (datetime.date, "2026-05-01", datetime.datetime(2026, 5, 1), "yyyy-mm-dd"),
        (
            datetime.datetime | None,
            "2026-05-01T09:30:00",
            datetime.datetime(2026, 5, 1, 9, 30),
            "yyyy-mm-dd hh:mm:ss",
        ),
        (Decimal, "-1200.50", -1200.5, "0.00"),
        (Decimal, "12", 12, "0"),
        (Decimal, "1.234567890123456789", "1.234567890123456789", "General"),
        (datetime.datetime, "2026-05-01T09:30:00+02:00", "2026-05-01T09:30:00+02:00", "General"),
        (datetime.date, "1850-05-01", "1850-05-01", "General"),
        (str, "2026-05-01", "2026-05-01", "General"),
        (str, "12.50", "12.50", "General"),
    ],
)
async def test_a_typed_field_is_a_typed_cell(source, kind, written, cell, number_format):
    output = make_dataclass("Receipt", [("field", kind)])
    agent = Agent(model=ScriptedModel([json.dumps({"field": written})]), output=output)
    for _ in ("run", "kept"):
        await run_batch(agent, source, out := source.with_name("out.xlsx"))
        last = openpyxl.load_workbook(out).active[2][-1]
        assert (last.value, last.number_format) == (cell, number_format)


async def test_text_stays_text_in_a_workbook_and_none_is_lost(tmp_path):
    texts = ["=1+1", "#N/A", "'=A1", "\x1b[31mred\r\n", "_x000D_", "😀" * 20_000]
    lines = [json.dumps({"prompt": text, "id": 2**60}) for text in texts]
    (source := tmp_path / "in.jsonl").write_text("\n".join(lines))
    await run_batch(echo, source, out := tmp_path / "out.xlsx")
    *short, long = Table(out, sheet="Results")
    assert [row.get("reply") for row in short] == texts[:-1]
    assert long.get("id") == str(2**60) and "Long cells" in long.get("reply")
    pieces = (
        row.get("text") for row in Table(out, sheet="Long cells") if row.get("column") == "reply"
    )
    assert "".join(pieces) == texts[-1]


async def test_an_interrupted_workbook_resumes_and_an_edited_one_is_kept(source, monkeypatch):
    source.write_text("prompt\na\nb\n")
    (scratch := source.with_name("scratch")).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    out = source.with_name("out.xlsx")

    def stop(report):
        if report.done:
            job.cancel()

    job = asyncio.ensure_future(run_batch(echo, source, out, concurrency=1, on_progress=stop))
    with pytest.raises(asyncio.CancelledError):
        await job
    assert not out.exists() and not list(scratch.iterdir())
    assert (await run_batch(echo, source, out)).kept == 1
    assert (await run_batch(echo, source, out)).kept == 2
    assert [row.get("reply") for row in Table(out)] == ["a", "b"]
    openpyxl.Workbook().save(out)
    with pytest.raises(UsageError, match="has been changed"):
        await run_batch(echo, source, out)


@dataclass
class Place:
    city: str


@dataclass
class Expense:
    id: int
    tags: list[str]
    place: Place | None


async def test_a_typed_output_has_a_column_for_each_field(source):
    model = ScriptedModel(['{"id": 4, "tags": ["taxi"], "place": {"city": "=Rome"}}'])
    await run_batch(Agent(model=model, output=Expense), source, out := source.with_name("o.csv"))
    (row,) = read(out)
    assert row["id"] == "007" and json.loads(row["output"])["id"] == 4
    assert list(row.items())[-3:] == [("id_2", "4"), ("tags", '["taxi"]'), ("place.city", "'=Rome")]


async def test_the_calls_can_be_listed_without_running_a_row_again(source):
    def fare(city: str) -> int:
        return 12

    agent = Agent(model=ScriptedModel([call("fare", city="Rome"), "12."]), tools=[fare])
    await run_batch(agent, source, out := source.with_name("o.csv"))
    assert "calls" not in read(out)[0]
    assert (await run_batch(agent, source, out, calls=True)).kept == 1
    made = json.loads(read(out)[0]["calls"])
    assert made == [{"name": "fare", "arguments": {"city": "Rome"}, "ok": True}]


async def test_a_choice_s_confidence_can_be_a_column(source):
    model = ScriptedModel([TextDelta('"taxi"', {'"taxi"': 0.6, '"bus': 0.2})], probabilities=True)
    agent = Agent(model=model, output=Literal["taxi", "bus"])
    await run_batch(agent, source, out := source.with_name("o.jsonl"), confidence=True)
    assert json.loads(out.read_text())["confidence"] == 0.75
