"""What a second run of a batch may reuse, repeat and overwrite."""

import asyncio
import csv
import itertools
import os
import sqlite3
import subprocess
import sys
from collections import deque
from dataclasses import dataclass
from types import MappingProxyType, SimpleNamespace

import numpy as np
import pytest

from weebill import Agent, ToolContext, step, tool
from weebill.errors import UsageError
from weebill.fleet import job, run_batch_sync
from weebill.fleet.cluster import Cluster, _Node
from weebill.models import CallbackModel
from weebill.testing import ScriptedModel, call


@pytest.fixture
def batch(tmp_path):
    (tmp_path / "in.csv").write_text("prompt\na\nb\nc\n")
    return lambda app, **options: run_batch_sync(
        app, tmp_path / "in.csv", tmp_path / "out.csv", **options
    )


def column(folder, name):
    with (folder / "out.csv").open(newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


def saying(text, name="m", **options):
    return Agent(model=ScriptedModel(lambda _: text, name=name), **options)


def using(*tools, **options):
    """It calls each tool with the prompt, in turn."""

    def play(request):
        done = sum(message.role == "tool" for message in request.messages)
        item = next(message.content for message in request.messages if message.role == "user")
        return call(tools[done].name, item=item) if done < len(tools) else "Fine."

    return Agent(tools=tools, model=ScriptedModel(play), **options)


@pytest.mark.parametrize(
    ("again", "options"),
    [
        (saying("2", name="another"), {}),
        (saying("2", instruction="Another."), {}),
        (saying("2", temperature=1), {}),
        (saying("2"), {"output": int}),
        (saying("2"), {"deps": {"user": "bo"}}),
        (Agent(model=CallbackModel(lambda _: "2", name="m")), {}),
    ],
)
def test_another_agents_replies_are_not_reused(batch, tmp_path, again, options):
    batch(saying("1"))
    assert batch(again, **options).done == 3
    assert column(tmp_path, "reply") == ["2"] * 3
    assert batch(again, **options).kept == 3


@dataclass(slots=True)
class Rates:
    tax: int


@pytest.mark.parametrize(
    "holding",
    [Rates, lambda n: MappingProxyType({"tax": n}), lambda n: deque([n]), lambda n: np.array([n])],
)
def test_a_change_inside_deps_is_noticed(batch, holding):
    assert [batch(saying("1"), deps=holding(tax)).kept for tax in (7, 7, 19)] == [0, 3, 0]


def test_deps_are_not_read_and_a_tool_may_change_them(batch):
    deps = {"numbers": itertools.count(), "seen": []}

    @tool
    def note(item: str, context: ToolContext) -> None:
        context.deps["seen"].append(next(context.deps["numbers"]))

    assert [batch(using(note), deps=deps).kept for _ in range(2)] == [0, 3]
    assert sorted(deps["seen"]) == [0, 1, 2]


def test_new_weights_under_one_name_are_another_model(batch, monkeypatch):
    async def fingerprint():
        return "new"

    batch(agent := saying("1"))
    monkeypatch.setattr(agent.model, "fingerprint", fingerprint)
    assert batch(agent).kept == 0


def test_deleting_an_unfinished_output_starts_afresh(batch, tmp_path):
    def stop(report):
        if report.done:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        batch(saying("1"), on_progress=stop)
    (tmp_path / "out.csv").unlink()
    assert batch(saying("2")).done == 3


@pytest.mark.parametrize("nested", [False, True])
def test_a_tool_that_raises_fails_its_row(batch, tmp_path, nested):
    db = sqlite3.connect(":memory:")

    @tool(read_only=True)
    def look(item: str) -> int:
        return db.execute("select 1").fetchone()[0]

    agent = using(look)
    if nested:
        agent = Agent(
            tools=[agent.as_tool(name="helper", read_only=True)],
            model=ScriptedModel(
                lambda request: (
                    "Fine." if request.messages[-1].role == "tool" else call("helper", task="a")
                )
            ),
        )
    assert batch(agent).failed == 3
    assert all("look failed: ProgrammingError" in error for error in column(tmp_path, "error"))
    assert set(column(tmp_path, "stop_reason")) == {"error"}
    assert batch(agent, concurrency=1).done == 3


def test_what_has_acted_runs_again_only_when_asked(batch):
    paid, unreachable = [], ["b"]

    @tool
    def pay(item: str) -> None:
        paid.append(item)

    @tool
    def notify(item: str) -> None:
        assert item not in unreachable

    assert batch(using(pay, notify)).failed == 1
    unreachable.clear()
    assert "--repeat" in batch(using(pay, notify)).failures[0].error
    changed = using(pay, notify, instruction="Another.")
    with pytest.raises(UsageError, match="have changed since"):
        batch(changed)
    assert sorted(paid) == ["a", "b", "c"]
    report = batch(changed, keep=True, repeat=True)
    assert (report.kept, report.done, paid[3:]) == (2, 1, ["b"])


@pytest.mark.parametrize(
    ("hints", "again"), [({}, 0), ({"read_only": False}, 0), ({"read_only": True}, 3)]
)
def test_a_write_that_raised_may_have_acted(batch, hints, again):
    paid = []

    @tool(**hints)
    def pay(item: str) -> None:
        paid.append(item)
        raise ConnectionResetError

    assert [batch(using(pay)).failed for _ in range(2)] == [3, 3]
    assert len(paid) == 3 + again


def test_a_row_that_was_stopped_after_a_write_inside_a_step_is_held(batch):
    paid = []

    @tool
    def pay(item: str) -> None:
        paid.append(item)

    async def work(text: str) -> str:
        await using(pay).run(text)
        if paid == ["a", "b"]:
            raise asyncio.CancelledError
        return text

    with pytest.raises(asyncio.CancelledError):
        batch(step(work), concurrency=1)
    report = batch(step(work), concurrency=1)
    assert (paid, [each.row for each in report.failures]) == (["a", "b", "c"], [2])


class Mortal(Cluster):
    """One node in this process, whose worker dies after each run of the row `b`."""

    def __init__(self, address, app, **_):
        async def remote(function, *args):
            value = await function(app, *args)
            if args[:1] == ("b",):
                raise ChildProcessError
            return value

        errors = SimpleNamespace(RayActorError=ChildProcessError, RayTaskError=BlockingIOError)
        self._ray, self._concurrency = SimpleNamespace(exceptions=errors), 1
        self._nodes = [_Node("here", SimpleNamespace(call=SimpleNamespace(remote=remote)))]
        self._changed, self._retrying = asyncio.Event(), asyncio.Lock()

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        pass

    def _replace(self, node, dead):
        pass


@pytest.mark.parametrize(("reads", "runs"), [(None, 1), (True, 6)])
def test_a_lost_workers_row_runs_again_only_if_it_cannot_write(batch, monkeypatch, reads, runs):
    monkeypatch.setattr(job, "Cluster", Mortal)
    seen = []

    @tool(read_only=reads)
    def handle(item: str) -> None:
        seen.append(item)

    assert [batch(using(handle), ray="auto").failed for _ in range(2)] == [1, 1]
    assert seen.count("b") == runs


KILLED = """
import os, pathlib, signal
from weebill import Agent, tool
from weebill.testing import ScriptedModel, call
from weebill.workspace import Workspace
from weebill import documents, local_memory, memory_tools

here = pathlib.Path(__file__).parent

@tool
def pay(item: str) -> None:
    with open(here / "paid", "a") as paid:
        paid.write(item)
    if item == "b":
        os.kill(os.getpid(), signal.SIGKILL)

def play(request):
    last = request.messages[-1]
    return call("pay", item=last.content) if last.role == "user" else "Paid."

ours = [*Workspace(here).tools("read_file", "edit_file"), documents(here)]
ours += memory_tools(local_memory())
agent = Agent(tools=[pay, *ours], model=ScriptedModel(play))
"""


def test_after_kill_9_an_edit_is_kept_and_a_write_is_not_repeated(batch, tmp_path):
    def run():
        command = [sys.executable, "-m", "weebill", "fleet", "app.py", "in.csv", "-o", "out.csv"]
        return subprocess.run([*command, "-j", "1"], cwd=tmp_path, capture_output=True).returncode

    (tmp_path / "app.py").write_text(KILLED)
    assert run() == -9
    out = tmp_path / "out.csv"
    assert {path.stat().st_mode & 0o777 for path in tmp_path.glob("out.csv*")} == {0o600}
    as_left = out.read_bytes()
    out.write_bytes(edited := as_left.replace(b"Paid.", b"Mine."))
    assert (run(), out.read_bytes()) == (64, edited)
    out.write_bytes(as_left)
    assert (run(), (tmp_path / "paid").read_text()) == (1, "abc")
    assert column(tmp_path, "stop_reason") == ["done", "error", "done"]


@pytest.mark.parametrize("first", [True, False])
def test_an_edit_while_the_batch_runs_is_kept(batch, tmp_path, first):
    def edit(report):
        (tmp_path / "saved").write_text("mine")
        os.replace(tmp_path / "saved", tmp_path / "out.csv")

    if not first:
        batch(step(str.upper))
    for progress in (edit, None):
        with pytest.raises(UsageError, match="changed"):
            batch(step(str.upper), on_progress=progress)
    assert (tmp_path / "out.csv").read_text() == "mine"
    assert batch(step(str.upper), overwrite=True).kept == 3
