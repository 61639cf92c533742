import asyncio
import contextlib
import shutil

import pytest
from engine.helpers import ENDLESS, request, the_engine, until, works

from weebill import engine
from weebill.engine import DoesNotFit, EmbeddedModel
from weebill.engine.hardware import machine
from weebill.models import availability

GB = 1_000_000_000


def files(root, contents):
    for name, text in contents.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.mark.parametrize(
    "layout",
    [
        {
            "proc/self/cgroup": "0::/pod/app\n",
            "sys/fs/cgroup/pod/memory.max": f"{GB}\n",
            "sys/fs/cgroup/pod/memory.stat": f"anon {GB * 3 // 4}\nfile {GB // 4}\n",
            "sys/fs/cgroup/pod/cpu.max": "max 100000\n",
            "sys/fs/cgroup/pod/app/memory.max": "max\n",
            "sys/fs/cgroup/pod/app/cpu.max": "50000 100000\n",
        },
        {
            "proc/self/cgroup": "4:memory:/docker/abc\n1:cpu,cpuacct:/docker/abc\n",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": f"{GB}\n",
            "sys/fs/cgroup/memory/memory.stat": f"total_rss {GB * 3 // 4}\n",
            "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "100000\n",
            "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n",
        },
    ],
    ids=["cgroup 2", "cgroup 1"],
)
def test_a_containers_limits_are_read(tmp_path, layout):
    root = files(tmp_path, layout)
    assert machine.total_memory(root) == GB
    assert machine.free_memory(root) == GB // 4
    assert machine.threads(root) == 1


async def test_a_model_over_the_budget_is_refused_before_it_loads(toy, monkeypatch):
    monkeypatch.setenv("WEEBILL_MEMORY", "50MB")
    assert await availability(toy) == "unavailable"
    with pytest.raises(DoesNotFit, match="may use 50 MB"):
        await EmbeddedModel(toy).prepare()
    assert engine.running() == []


async def test_memory_that_other_programs_hold_is_not_counted_on(toy, monkeypatch):
    monkeypatch.setattr(machine, "free_memory", lambda: 20_000_000)
    with pytest.raises(DoesNotFit, match="20 MB is free"):
        await EmbeddedModel(toy).prepare()


async def test_the_longest_idle_engine_makes_room(toy, tmp_path, monkeypatch):
    monkeypatch.setenv("WEEBILL_MEMORY", "250MB")  # Two toys.
    first, second, third = (
        EmbeddedModel(shutil.copyfile(toy, tmp_path / f"{name}.gguf")) for name in "abc"
    )
    for model in (first, second, first):
        assert await works(model)
    await until(lambda: not any(each.busy for each in engine.running()))
    assert await works(third)
    assert [each.model for each in engine.running()] == ["a", "c"]


@pytest.mark.real_model
async def test_an_engine_at_work_is_not_pushed_out(smollm, toy, monkeypatch):
    monkeypatch.setenv("WEEBILL_MEMORY", "380MB")
    monkeypatch.setattr("weebill.engine.process.launch._ROOM_SECONDS", 4)
    model = EmbeddedModel(smollm)
    async with contextlib.aclosing(model.generate(request(grammar=ENDLESS, max_tokens=None))) as on:
        await anext(on)
        assert the_engine().slots == 1  # Cut down to fit.
        assert await model.embedder() is None
        with pytest.raises(DoesNotFit, match="smollm2-135m is in use"):
            await EmbeddedModel(toy).prepare()
        monkeypatch.setattr("weebill.engine.process.launch._ROOM_SECONDS", 120)
        patient = asyncio.create_task(works(EmbeddedModel(toy)))
    assert await patient
    assert the_engine().model == "toy"
