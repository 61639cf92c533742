"""How a session lies in its store: its size, its lease, what is deleted, and the earlier format."""

import asyncio
import json
import shutil
import time
from datetime import date
from pathlib import Path

import pytest
from agent.support import DictStore

from weebill import Agent, Message, ToolContext
from weebill.agent import session_key
from weebill.agent.persistence import lease, session_log
from weebill.core.messages import Call
from weebill.errors import FormatError, ModelUnavailable, SessionConflict, UsageError
from weebill.storage import MemoryStore
from weebill.testing import ScriptedModel, call

# Written by release 808e850.
VERSION_1 = Path(__file__).with_name("format_1") / "sessions.sqlite"


def echo(text: str) -> str:
    return f"{text} " * 300


def echoing(*tools):
    def play(request):
        last = request.messages[-1]
        return call("echo", text=last.content) if last.role == "user" else "Ok."

    return Agent(tools=tools or [echo], model=ScriptedModel(play, window=4096, record=False))


@pytest.fixture(params=["own", "memory", "file"])
def store(request, tmp_path):
    if request.param == "own":
        return DictStore()
    return MemoryStore(tmp_path / "s.sqlite" if request.param == "file" else None)


async def test_the_bytes_of_a_turn_do_not_grow_with_the_history_or_an_unchanged_state():
    class Counting(DictStore):
        written = 0

        async def set(self, key, value):
            self.written += len(value)
            await super().set(key, value)

    store, marks = Counting(), []
    chat = echoing().session(id="a", store=store, state={"manual": "x" * 50_000})
    for turn in range(60):
        marks.append(store.written)
        await chat.run(f"turn{turn:03}")
    assert store.written - marks[-15] < 1.2 * (marks[30] - marks[15]) < 15 * 40_000
    later = await Agent().session(id="a", store=store).load()
    assert later.to_json() == chat.to_json()


async def test_what_is_rewound_reset_or_deleted_is_gone(store, tmp_path):
    async def everything():
        entries = [await store.get(key) for key in await store.keys()]
        return str([entries, [each.read_bytes() for each in tmp_path.glob("s.sqlite*-wal")]])

    chat = echoing().session(id="a", store=store, state={"manual": "x" * 5000})
    for text in ("first", "second", "third", "passcode", "private", "hidden"):
        await chat.run(text * 2)
    before = len(await store.keys())
    chat.rewind(3)
    await chat.save()
    assert len(await store.keys()) < before
    assert not [word for word in ("passcode", "private", "hidden") if word in await everything()]
    await chat.run("fourth")
    assert (await Agent().session(id="a", store=store).load()).history == chat.history

    chat.reset()
    await chat.save()
    assert (len(await store.keys()), "first" in await everything()) == (2, False)
    await chat.run("fifth" * 9)
    await chat.delete()
    assert (list(await store.keys()), chat.history) == ([], [])
    assert not list(tmp_path.glob("*-leases/*"))


async def test_a_short_answer_that_is_rewound_leaves_the_disk(tmp_path):
    store = MemoryStore(tmp_path / "s.sqlite")
    chat = Agent(model=ScriptedModel(["Ok."])).session(id="a", store=store)
    await chat.run("My PIN is 4711-0815.")
    chat.rewind()
    await chat.save()
    files = [each for each in tmp_path.iterdir() if each.is_file()]
    assert not [each.name for each in files if b"4711-0815" in each.read_bytes()]


async def test_deleting_the_key_alone_leaves_nothing_to_read(store):
    chat = echoing().session(id="a", store=store)
    await chat.run("passcode" * 9)
    await store.delete(session_key("a"))
    left = [await store.get(key) for key in await store.keys()]
    assert "passcode" not in str(left)
    assert bool(left) == isinstance(store, DictStore)

    with pytest.raises(SessionConflict):
        await chat.run("Again.")
    assert (await chat.load()).history == []
    await chat.run("Hi")
    assert list(await store.keys()) == [session_key("a")]


async def test_a_session_that_is_deleted_in_mid_turn_stays_deleted(store):
    async def echo(text: str) -> str:
        await Agent().session(id="a", store=store).delete()
        return text * 3000

    with pytest.raises(SessionConflict, match="echo ran"):
        await echoing(echo).session(id="a", store=store).run("Hi")
    assert list(await store.keys()) == []


async def test_a_second_writer_is_refused_before_it_acts_or_waits_its_turn(store, monkeypatch):
    begun, go, ran = asyncio.Event(), asyncio.Event(), []

    async def echo(text: str) -> None:
        ran.append(text)
        begun.set()
        await go.wait()

    def chat():
        return echoing(echo).session(id="a", store=store)

    first = asyncio.ensure_future(chat().run("one"))
    await begun.wait()
    assert [message.role for message in (await chat().load()).history] == ["user", "assistant"]
    with monkeypatch.context() as patch:
        patch.setattr(session_log, "WAIT_SECONDS", 0)
        with pytest.raises(SessionConflict, match="another writer's turn"):
            await chat().run("refused")
    monkeypatch.setattr(session_log, "WAIT_SECONDS", 600)
    second = asyncio.ensure_future(chat().run("two"))
    await asyncio.sleep(0.05)
    assert ran == ["one"]
    go.set()
    await asyncio.gather(first, second)
    assert [message.content for message in (await chat().load()).history[::4]] == ["one", "two"]


async def test_a_lease_from_another_machine_holds_until_it_lapses(monkeypatch):
    monkeypatch.setattr(session_log, "WAIT_SECONDS", 0)

    def held_until(when):
        entry = {"token": "t", "process": ["elsewhere", 1], "until": when}
        return DictStore({"weebill:part:a/lease": json.dumps(entry)})

    with pytest.raises(SessionConflict):
        await echoing().session(id="a", store=held_until(time.time() + 600)).run("Hi")
    assert (await echoing().session(id="a", store=held_until(0)).run("Hi")).text == "Ok."


async def test_a_long_turn_renews_its_lease_and_one_that_lost_it_does_no_more(monkeypatch):
    monkeypatch.setattr(lease, "LEASE_SECONDS", 0.01)
    store, key, ran = DictStore(), "weebill:part:a/lease", []

    async def echo(text: str) -> None:
        ran.append(text)
        first = store.data[key]
        while store.data[key] == first:
            await asyncio.sleep(0.001)
        store.data[key] = json.dumps(json.loads(first) | {"token": "another's"})

    agent = Agent(tools=[echo], model=ScriptedModel([call("echo", text=t) for t in "ab"]))
    with pytest.raises(SessionConflict):
        await asyncio.wait_for(agent.session(id="a", store=store).run("a and b"), 60)
    assert (ran, "another's" in store.data[key]) == (["a"], True)


async def test_a_missing_part_is_named_as_damage_and_the_session_can_be_deleted():
    store = DictStore()
    await echoing().session(id="a", store=store).run("long" * 9)
    with pytest.raises(FormatError, match="one entry of a session"):
        Agent().restore(store.data[session_key("a")])
    store.data["weebill:part:a/0"] = store.data["weebill:part:a/0"][:-40]
    chat = Agent().session(id="a", store=store)
    with pytest.raises(FormatError, match="damaged"):
        await chat.load()
    await chat.delete()
    assert store.data == {}


async def test_a_message_whose_model_is_down_is_kept_for_a_retry():
    class Down(ScriptedModel):
        async def prepare(self, notify=None):
            raise ModelUnavailable("Down.")

    store = DictStore()
    with pytest.raises(ModelUnavailable):
        await Agent(model=Down([])).session(id="a", store=store).run("Hello.")
    chat = Agent(model=ScriptedModel(["Hi."])).session(id="a", store=store)
    await chat.retry()
    assert [message.content for message in chat.history] == ["Hello.", "Hi."]


async def test_an_object_in_the_state_is_refused_but_its_call_is_stored():
    def echo(text: str, context: ToolContext) -> None:
        context.state.update(handle=object(), count=1)

    store = DictStore()
    with pytest.raises(UsageError, match=r"state\['handle'\]"):
        await echoing(echo).session(id="a", store=store).run("Hi")
    chat = await Agent().session(id="a", store=store).load()
    assert (len(chat.history), chat.state) == (4, {"count": 1})


async def test_a_proposed_call_is_stored_and_a_fork_cannot_say_yes_to_it():
    question = Message("assistant", "Pay 5?", proposed=(Call("pay", {"amount": 5}),))
    store = DictStore()
    await Agent().session([Message("user", "Pay."), question], id="a", store=store).save()
    chat = await Agent().session(id="a", store=store).load()
    assert (chat.history[1], chat.fork().history[1].proposed) == (question, ())


def test_a_history_that_was_cut_is_mended_or_refused_by_name():
    one, two = Call("pay", {"amount": 1}), Call("pay", {"amount": 2})
    asked, answer = Message("assistant", calls=(one, two)), Message("assistant", "Paid.")
    results = [Message("tool", "Sent.", call_id=each.id, name="pay") for each in (one, two)]
    user = Message("user", "Pay.")

    for cut in ([user, asked, results[0]], [user, asked, results[0], user, answer]):
        added = Agent().session(cut).history[3]
        assert (added.call_id, added.outcome) == (two.id, "unknown")
    assert Agent().session([results[1], answer, user]).history == [answer, user]
    with pytest.raises(UsageError, match=r"history\[1\] is the result of pay"):
        Agent().session([user, results[0]])


async def test_sealed_parts_of_version_2_keep_opening():
    entries = json.loads(Path(__file__).with_name("own_store_v2.json").read_text())
    chat = await Agent().session(id="a", store=DictStore(entries)).load()
    assert "passcodé" in chat.history[2].content and "passcod" not in entries["weebill:part:a/0"]


@pytest.fixture
def earlier(tmp_path):
    return MemoryStore(shutil.copy(VERSION_1, tmp_path))


async def test_a_long_session_of_version_1_opens_whole_and_goes_on(earlier, pay):
    stored = json.loads(await earlier.get(session_key("long", "ada")))

    def chat():
        agent = Agent(tools=[pay], model=ScriptedModel(["Hi."]))
        return agent.session(id="long", store=earlier, namespace="ada")

    await chat().run("Hello.")
    now = await chat().load()
    history = [message.to_dict() for message in now.history]
    assert history[-4].pop("outcome") == "not_run"
    assert history[:-2] == stored["history"]
    assert json.loads(now.to_json())["notes"] == stored["notes"]
    assert now.usage.prompt_tokens > stored["usage"]["prompt_tokens"]
    now.rewind(9)
    assert now.state == {"since": date(2026, 3, 1), "cart": ["thé 0"]}


async def test_paused_sessions_of_version_1_are_resumed(earlier, pay, paid):
    def open_account() -> None:
        paid.append("opened again")

    clerk = Agent(name="clerk", tools=[open_account, pay], model=ScriptedModel(["Paid 7."]))
    agent = Agent(tools=[pay, clerk], model=ScriptedModel(lambda _: "Paid."), approve="pause")
    for id in ("paused", "paused", "delegated"):
        result = await agent.session(id=id, store=earlier).resume(True)
    assert (paid, result.text) == ([4, 5, 7], "Paid.")

    died = await agent.session(id="died", store=earlier).load()
    assert (died.pending, died.history[-1].outcome) == (None, "unknown")
