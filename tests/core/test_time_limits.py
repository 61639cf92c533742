"""A limit ends what it limits. Without that, each of these tests would hang."""

import asyncio
import itertools
import os
import re
import signal
import socket
import sqlite3
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import jsonschema
import pytest
from pydantic import BaseModel, Field

from weebill import Agent, Tool, ToolContext
from weebill.core import patterns
from weebill.core.validators import validator_for
from weebill.plans import Plan, Step
from weebill.testing import ScriptedModel, call
from weebill.tools import Policy, ask_in_terminal, call_tool
from weebill.tools import terminal_approver as asking

TITLE = "Quarterly report on the harbour extension and its funding!"


def sleeps():
    time.sleep(3600)


def spins():
    while True:
        pass


def reads():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.recv(1)


def backtracks():
    re.match(r"^(\w+\s?)*$", TITLE)


def retries():
    while True:
        try:
            time.sleep(0.01)
        except Exception:
            continue


def run_stuck_in(hang):
    db = sqlite3.connect(":memory:")
    db.execute("create table payments (amount)")

    def pay() -> None:
        with db:
            db.execute("insert into payments values (80)")
            hang()

    def count() -> int:
        return db.execute("select count(*) from payments").fetchone()[0]

    model = ScriptedModel([call("pay"), call("count"), "Unsure."])
    paid, counted = Agent(tools=[pay, count], model=model, step_timeout=0.5).run_sync("Go").calls
    assert "timed out after 0.5 s; outcome unknown" in paid.text
    assert counted.result == 0


@pytest.mark.parametrize("hang", [sleeps, spins, reads, backtracks, retries])
def test_a_tool_on_the_callers_thread_is_ended_and_cleans_up(hang):
    alarm = signal.getsignal(signal.SIGALRM)
    run_stuck_in(hang)
    assert signal.getitimer(signal.ITIMER_VIRTUAL) == (0, 0)
    assert signal.getsignal(signal.SIGALRM) is alarm


def blocking_its_loop(hang):
    async def pay() -> None:
        await asyncio.sleep(0)
        hang()

    model = ScriptedModel([call("pay"), "Unsure."])
    return Agent(tools=[pay], model=model, step_timeout=0.5)


@pytest.mark.parametrize("hang", [sleeps, backtracks, retries])
async def test_an_async_tool_that_blocks_the_main_threads_loop_is_ended(hang):
    (paid,) = (await blocking_its_loop(hang).run("Go")).calls
    assert "timed out after 0.5 s; outcome unknown" in paid.text


def test_an_async_tool_that_blocks_the_background_loop_is_ended():
    assert "timed out" in blocking_its_loop(retries).run_sync("Go").calls[0].text


async def test_an_async_approver_that_blocks_cannot_say_yes_too_late():
    async def approve(request):
        time.sleep(0.1)
        return True

    pay = Tool(name="pay", function=lambda: "Paid.", confirm=True)
    assert not (await call_tool(pay, approve=approve, policy=Policy(approval_timeout=0.01))).ok


def test_the_caller_may_be_another_thread():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(run_stuck_in, retries).result()


async def test_a_tool_on_its_own_thread_does_not_go_on_in_the_background():
    threads = []

    def poll() -> None:
        threads.append(threading.current_thread())
        retries()

    assert "timed out" in (await call_tool(poll, timeout=0.5)).text
    threads[0].join()


def test_a_tool_that_looks_at_its_context_returns_by_itself():
    tidied = []

    def poll(context: ToolContext) -> None:
        while not context.cancelled:
            time.sleep(0.01)
        tidied.append(True)

    model = ScriptedModel([call("poll"), "Unsure."])
    Agent(tools=[poll], model=model, step_timeout=0.5).run_sync("Go")
    assert tidied


def test_waiting_for_the_callers_thread_does_not_count():
    def hang() -> None:
        sleeps()

    def answer() -> int:
        return 7

    plan = Plan([Step("first", "hang"), Step("second", "answer")])
    result = plan.bind([hang, answer], step_timeout=0.5).run_sync("Go")
    assert [each.ok for each in result.calls] == [False, True]


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"pattern": r"^(\w+\s?)*$"}, TITLE),
        ({"not": {"pattern": r"^(?=a)(a|aa)+$"}}, "a" * 90 + "!"),
        ({"patternProperties": {r"^(\w+\s?)*$": {}}, "additionalProperties": False}, {TITLE: 1}),
        (
            {
                "allOf": [{"patternProperties": {r"^(\w+\s?)*$": {}}}],
                "unevaluatedProperties": False,
            },
            {TITLE: 1},
        ),
    ],
)
async def test_a_pattern_that_backtracks_refuses_the_value(schema, value, monkeypatch):
    monkeypatch.setattr(patterns, "_LONGEST_SECONDS", 0.05)
    file = Tool(name="file", function=dict, parameters={"properties": {"title": schema}})
    assert "Invalid arguments" in (await call_tool(file, {"title": value})).text


UNEVALUATED = {
    "$ref": "#/$defs/named",
    "$defs": {"named": {"properties": {"name": {}}}},
    "anyOf": [{"patternProperties": {"^x-": {"type": "integer"}}}, True],
    "if": {"required": ["kind"], "properties": {"kind": {"const": 1}}},
    "then": {"properties": {"one": {}}},
    "else": {"properties": {"other": {}}},
    "dependentSchemas": {
        "name": {"properties": {"alias": {}}},
        "open": {"unevaluatedProperties": True},
    },
    "unevaluatedProperties": {"type": "null"},
}


def test_unevaluated_properties_mean_what_they_do_to_jsonschema():
    ours, stock = validator_for(UNEVALUATED), jsonschema.Draft202012Validator(UNEVALUATED)
    keys = ["name", "x-a", "kind", "one", "other", "alias", "open", "stray"]
    values = [
        dict(zip(pair, filling, strict=True))
        for pair in itertools.combinations(keys, 2)
        for filling in itertools.product([1, "text", None], repeat=2)
    ]
    verdicts = [ours.is_valid(each) for each in values]
    assert verdicts == [stock.is_valid(each) for each in values]
    assert set(verdicts) == {True, False}


WORDS = re.compile(r"^([a-z]+\s?)*$", re.IGNORECASE)


class Compiled(BaseModel):
    default: str = Field(pattern=WORDS)


class OnPythonsEngine(BaseModel, regex_engine="python-re"):
    default: str = Field(pattern=r"^(\w+\s?)*$")


class Nested(BaseModel):
    default: str = Field(pattern=WORDS)
    parts: list["Nested"] = []
    twins: tuple[Compiled, Compiled] | None = None


@pytest.mark.parametrize(
    "kind",
    [Compiled, OnPythonsEngine, Nested, dict[str, Annotated[str, Field(pattern=WORDS)] | None]],
)
async def test_a_pattern_that_pydantic_gives_to_re_has_the_limit_too(kind, monkeypatch):
    monkeypatch.setattr(patterns, "_LONGEST_SECONDS", 0.05)

    def file(report: kind) -> bool:
        return isinstance(report, dict | Compiled | OnPythonsEngine | Nested)

    assert (await call_tool(file, {"report": {"default": "Two Words"}})).result is True
    for title in (TITLE, "!"):
        assert "pattern" in (await call_tool(file, {"report": {"default": title}})).text


def test_braces_that_count_nothing_are_text():
    assert patterns.is_found(r"^/u{1,2}/{id}/x{e}\{$", "/uu/{id}/x{e}{")
    assert not patterns.is_found("x{e}", "x")


async def test_a_question_that_timed_out_does_not_take_the_next_answer(monkeypatch):
    keyboard, terminal = os.openpty()
    pay = Tool(name="pay", function=lambda: "Paid.", confirm=True)
    with open(terminal) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        hasty = Policy(approval_timeout=0.1)
        assert not (await call_tool(pay, approve=ask_in_terminal, policy=hasty)).ok
        with asking._terminal:  # free once the first question has ended
            os.write(keyboard, b"y\n")
        assert (await call_tool(pay, approve=ask_in_terminal)).ok
    os.close(keyboard)
