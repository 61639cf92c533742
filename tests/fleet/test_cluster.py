import json
import socket
import sys

import pytest
from fleet.local_ray import two_nodes

from weebill import Agent
from weebill.cli import main
from weebill.errors import UsageError
from weebill.fleet import ClusterError, run_batch_sync
from weebill.fleet.worker import AppBundle, Worker, pack
from weebill.testing import ScriptedModel

APP = """
import asyncio, os, pathlib, signal
import ray
from weebill import step
from shouting import shout

HERE = pathlib.Path(__file__).parent

async def work(text: str) -> dict:
    await asyncio.sleep(0.05)
    if text == "poison" or (text == "row 9" and not (HERE / "killed").exists()):
        (HERE / "killed").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return {"text": shout(text), "node": ray.get_runtime_context().get_node_id()}

agent = step(work)
"""


@pytest.fixture(scope="module")
def cluster():
    with two_nodes() as running:
        yield running


def table(folder, prompts):
    path = folder / "in.jsonl"
    path.write_text("".join(json.dumps({"prompt": each}) + "\n" for each in prompts))
    return path


def rows_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def app(tmp_path):
    (tmp_path / "shouting.py").write_text("def shout(text): return text.upper()")
    (tmp_path / "app.py").write_text(APP)
    yield tmp_path / "app.py"
    sys.modules.pop("shouting", None)


def test_both_nodes_work_and_a_killed_worker_loses_no_row(cluster, app, tmp_path):
    prompts, out = [f"row {n}" for n in range(30)], tmp_path / "out.jsonl"

    assert main(["fleet", app, table(tmp_path, prompts), "-o", out, "--ray", cluster.address]) == 0

    assert (tmp_path / "killed").exists()
    assert [row["output"]["text"] for row in rows_of(out)] == [each.upper() for each in prompts]
    assert len({row["output"]["node"] for row in rows_of(out)}) == 2


def test_a_row_that_always_kills_its_worker_fails_alone(cluster, app, tmp_path):
    source, out = table(tmp_path, ["a", "poison", "b", "c"]), tmp_path / "out.jsonl"

    report = run_batch_sync(app, source, out, ray=cluster.address)

    assert (report.done, [failure.row for failure in report.failures]) == (3, [2])
    assert "worker died" in rows_of(out)[1]["error"]


def test_an_agent_object_runs_on_the_node_that_is_left(cluster, tmp_path):
    agent = Agent(model=ScriptedModel(lambda request: request.messages[-1].content[::-1]))
    prompts, out = [f"row {n}" for n in range(40)], tmp_path / "out.jsonl"

    def lose_a_node(report):
        if report.done >= 4 and cluster.worker_nodes:
            cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)

    source = table(tmp_path, prompts)
    run_batch_sync(agent, source, out, ray=cluster.address, on_progress=lose_a_node)

    assert not cluster.worker_nodes
    assert [row["reply"] for row in rows_of(out)] == [each[::-1] for each in prompts]


async def test_a_node_without_the_files_gets_the_app_and_its_neighbours(tmp_path):
    (tmp_path / "farewell.py").write_text("WORD = 'bye'")
    (tmp_path / "secret.txt").write_text("stays here")
    (tmp_path / "sent.py").write_text(
        "from weebill import step\nimport farewell\nagent = step(lambda text: farewell.WORD)"
    )
    source = pack(tmp_path / "sent.py", None).app
    assert sorted(source.files) == ["farewell.py", "sent.py"]
    for name in source.files:
        (tmp_path / name).unlink()
        del sys.modules[name.removesuffix(".py")]

    worker = Worker()
    await worker.load(AppBundle(source, None))

    assert (await worker.call(lambda app: app.run("hi"))).text == "bye"


def test_a_bad_address_is_refused_at_once(tmp_path):
    source, agent = table(tmp_path, ["a"]), Agent(model=ScriptedModel([]))
    with pytest.raises(UsageError, match="HOST:PORT"):
        run_batch_sync(agent, source, tmp_path / "out.csv", ray="local")
    with socket.socket() as deaf, pytest.raises(ClusterError, match="No Ray cluster answers"):
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        run_batch_sync(agent, source, tmp_path / "out.csv", ray=address)
    assert not (tmp_path / "out.csv").exists()
