"""`weebill teach`, on a toy base. No toy learns the tools, so the verdict is an honest no."""

import json
import re
import sys
from pathlib import Path

import pytest
from teaching.toys import write_base

from weebill import engine
from weebill.core import bridge
from weebill.teaching.own import job, material
from weebill.testing import FakeServer

SHOP = '''
from typing import Literal
from pydantic import BaseModel
from weebill import Agent, tool

def ran(name):
    with open("ran", "a") as file:
        print(name, file=file)

@tool(read_only=True)
def list_orders() -> list:
    """List the orders."""
    ran("list_orders")
    return [{"order_id": "A-1", "item": "kettle"}, {"order_id": "A-2", "item": "lamp"}]

def cancel(order_id: str) -> str:
    """Cancel an order."""
    ran("cancel")

@tool(read_only=True, external=True)
def search_web(query: str) -> str:
    """Search the web."""
    ran("search_web")

class Ticket(BaseModel):
    topic: Literal["billing", "delivery"]
    days: int | None = None

agent = Agent("A shop.", tools=[list_orders, cancel, search_web])
triage = Agent("Sort the ticket.", output=Ticket)
'''
QUICK = ("--base", "toy", "-o", "out.gguf", "--minutes", "0.001", "--output", "json")


@pytest.fixture(autouse=True)
def shop(home, monkeypatch):
    Path("shop.py").write_text(SHOP)
    write_base(Path("toy"))
    monkeypatch.setenv("WEEBILL_THREADS", "1")
    monkeypatch.setenv("WEEBILL_OFFLINE", "1")
    monkeypatch.setattr(job, "_LEAST_CASES", 2)
    monkeypatch.setattr(job, "_GENERAL_PROBES", 0)
    yield
    engine.stop()
    sys.modules.pop("shop", None)


def test_it_writes_a_model_that_knows_its_tools_and_runs_only_declared_reads(weebill, monkeypatch):
    monkeypatch.setattr(job, "_GATHERING", 1e9)
    monkeypatch.setattr(material, "_MOST_A_TOOL", 8)
    monkeypatch.setattr(material, "_LEAST_IN_ALL", 0)

    def teacher(request):
        asked = request["messages"][-1]["content"]
        values = re.search(r"Values: (.*)", asked)
        return f"Do it for {' '.join(json.loads(values[1]).values())}" if values else "action"

    with FakeServer(teacher) as server:
        ran = weebill("teach", "shop.py", *QUICK, "--teacher", server.url)
    assert ran.code == 0, ran.err
    report = ran.json
    assert report["verdict"] == "no better" and report["lessons"] > 0
    assert report["before"]["cases"] == report["after"]["cases"] > 0
    assert "left. Training" in ran.err
    assert set(Path("ran").read_text().split()) == {"list_orders"}
    assert not Path("out.gguf.teaching").exists()
    taught = bridge.block(engine.EmbeddedModel("out.gguf").prepare).taught
    assert taught.tools.keys() == {"list_orders", "cancel", "search_web"}


def test_an_interrupted_run_goes_on_and_is_not_mixed_with_another(weebill, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    words = ("teach", "shop.py", *QUICK, "--teacher", "none")
    with monkeypatch.context() as patch:
        patch.setattr("weebill.teaching.course.Course.save", interrupt)
        assert weebill(*words).code == 130
    assert not Path("out.gguf").exists()
    assert Path("out.gguf.teaching").stat().st_mode & 0o077 == 0

    Path("asks.txt").write_text("Cancel A-1\n")
    other = weebill(*words, "--requests", "asks.txt")
    assert other.code == 64 and "unfinished run" in other.err

    monkeypatch.setattr("weebill.teaching.training.trainer.Trainer._step", interrupt)
    resumed = weebill(*words)
    assert resumed.code == 0 and resumed.json["lessons"] > 0
    assert "Scoring toy" not in resumed.err
    assert any("tools' own words" in each for each in resumed.json["remarks"])


def test_a_labelled_table_teaches_a_typed_output(weebill):
    rows = (f"Late by {n} days;Delivery;{n}\r\nBill {n} is wrong;billing;\r\n" for n in range(5))
    Path("rows.csv").write_text("Text;Topic;Days\r\n" + "".join(rows), encoding="utf-8-sig")
    ran = weebill("teach", "shop.py:triage", *QUICK[:-2], "--labels", "rows.csv")
    assert ran.code == 0, ran.err
    assert re.search(r"After +\d of 2 +\d+% to \d+%", ran.out)
    assert bridge.block(engine.EmbeddedModel("out.gguf").prepare).taught


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["shop.py:triage"], "give --labels"),
        (["shop.py", "--labels", "rows.csv"], "output="),
        (["shop.py:triage", "--labels", "rows.csv"], "rows.csv, line 3: topic"),
        (["desk.py:flow"], "not an Agent"),
        (["shop.py", "-o", "shop.py"], "must end in .gguf"),
        (["shop.py", "-o", "nowhere/out.gguf"], "not a folder"),
        (["shop.py", "--minutes", "inf"], "finite"),
        (["shop.py", "--base", "rows.csv"], "cannot be trained"),
        (["shop.py", "--base", "."], "no config.json"),
        (["shop.py", "--session", "absent"], "no session 'absent'"),
        (["shop.py", "--language", "elvish"], "elvish"),
    ],
)
def test_bad_input_is_refused_before_any_work(weebill, words, cause):
    Path("rows.csv").write_text("text,topic,days\nA,billing,\nB,weather,\n")
    ran = weebill("teach", words[0], *QUICK, *words[1:])
    assert ran.code == 64 and cause in ran.err
    assert not list(Path().glob("out.gguf*")) and not Path("ran").exists()
