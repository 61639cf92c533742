"""A session is stopped at every point of a conversation, and nothing is lost or done twice."""

import asyncio
import contextlib
import itertools
import subprocess
import sys

import pytest
from agent import stopping
from agent.stopping import agent_for, carry_on, check_finished, check_stopped, requests_for
from agent.support import DictStore, SwappingStore

from weebill import Agent, ToolContext, tool
from weebill.errors import WeebillError
from weebill.storage import MemoryStore
from weebill.testing import ScriptedModel, call

pytestmark = pytest.mark.slow


class AtomicStore(SwappingStore):
    set = DictStore.set


@pytest.mark.parametrize(("seed", "kind", "writers"), [(1, AtomicStore, 1), (2, DictStore, 2)])
async def test_what_is_stored_at_any_moment_can_be_taken_up(seed, kind, writers):
    requests, store, done, moments = requests_for(seed), kind(), [], []

    def point():
        if not moments or moments[-1] != (store.data, done):
            moments.append((dict(store.data), list(done)))

    await carry_on(agent_for(done.append, point), stopping.watched(store, point), requests)
    doubts = []
    for data, world in moments:
        left, agent = kind(data), agent_for(world.append)
        doubts.append(await check_stopped(left, world))
        begun = len([each for each in requests if set(stopping.bills_of(each)) & set(world)])
        next_ones = requests[: begun + 2]
        await asyncio.gather(*(carry_on(agent, left, next_ones) for _ in range(writers)))
        await check_finished(left, world, next_ones)
    assert set().union(*doubts) == set(done)


@pytest.mark.parametrize(("store", "writers"), [("folder", 1), ("sqlite", 2)])
def test_a_process_is_killed_at_every_point(tmp_path, store, writers):
    command = [sys.executable, stopping.__file__, tmp_path, str(writers), store, str(writers)]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert ran.returncode == 0, ran.stderr
    assert int(ran.stdout) > 15


@pytest.mark.parametrize("fault", ["full from then on", "takes it, but raises"])
async def test_a_store_that_fails_at_any_write_and_recovers(fault):
    requests = requests_for(4, ("approved", "clerk", "long"))

    class Failing(DictStore):
        writes = 0

        async def set(self, key, value):
            self.writes += 1
            if self.writes > self.room and fault == "full from then on":
                raise OSError("No space left on device")
            await super().set(key, value)
            if self.writes == self.room + 1:
                raise TimeoutError

    for room in itertools.count():
        store, done = Failing(), []
        store.room = room
        with contextlib.suppress(OSError):
            await carry_on(agent_for(done.append), store, requests)
        if store.writes <= room:
            break
        store.room = 10**6
        await check_stopped(store, done)
        await carry_on(agent_for(done.append), store, requests)
        await check_finished(store, done, requests)
    assert room > 15


async def test_a_result_is_stored_before_anything_else_happens():
    store, seen = DictStore(), {}

    async def look(name):
        seen[name] = dict(store.data)

    @tool(read_only=False, parallel_safe=True)
    async def slow() -> None:
        while "Quick." not in str(store.data):
            await asyncio.sleep(0)
        await look("slow")

    def answer(request):
        seen[f"model {len(request.messages)}"] = dict(store.data)
        return "Ok." if len(request.messages) > 1 else [call("slow"), call("quick")]

    quick = tool(lambda: "Quick.", name="quick", read_only=False, parallel_safe=True)
    agent = Agent(tools=[slow, quick], model=ScriptedModel(answer))
    await asyncio.wait_for(agent.session(id="a", store=store).run("Go."), 60)

    async def results(moment):
        chat = await agent.session(id="a", store=DictStore(seen[moment])).load()
        return [message.outcome or message.content for message in chat.history]

    assert await results("model 1") == ["Go."]
    assert await results("slow") == ["Go.", "", "unknown", "Quick."]
    assert await results("model 4") == ["Go.", "", "Done.", "Quick."]


async def test_on_a_full_disk_the_error_says_what_ran_and_no_more_is_done(tmp_path):
    store, paid = MemoryStore(tmp_path / "chats.sqlite"), []

    async def limit(pages):
        await store._database.read(lambda db: db.execute(f"PRAGMA max_page_count = {pages}"))

    async def pay(amount: int) -> str:
        paid.append(amount)
        await limit(1)
        return "Receipt. " * 2000

    agent = Agent(tools=[pay], model=ScriptedModel([call("pay", amount=n) for n in (1, 2)]))
    chat = agent.session(id="a", store=store)
    with pytest.raises(WeebillError, match=r"disk is full.*pay ran in this turn"):
        await chat.run("Pay 1 and 2.")
    assert paid == [1]
    other = await agent.session(id="a", store=store).load()
    assert [message.outcome for message in other.history] == [None, None, "unknown"]

    await limit(10**6)
    await chat.save()
    results = (await other.load()).history[2::2]
    assert [each.outcome or each.content[:8] for each in results] == ["Receipt.", "not_run"]


async def test_a_turn_that_died_can_be_rewound_with_its_state():
    store, left = DictStore(), {}

    def add(item: str, context: ToolContext) -> None:
        left.update(store.data)
        context.state["cart"].append(item)

    turns = [call("add", item="tea"), call("add", item="jam"), "Ok."]
    agent = Agent(tools=[add], model=ScriptedModel(turns))
    await agent.session(id="a", store=store, state={"cart": []}).run("Add tea and jam.")
    chat = await agent.session(id="a", store=DictStore(left)).load()
    assert chat.state == {"cart": ["tea"]}
    chat.rewind()
    assert chat.state == {"cart": []}
