import asyncio
import contextlib
import pickle
import shutil
import sqlite3
import time
from datetime import timedelta
from pathlib import Path

import pytest
from storage.support import full_disk, holders, python

from weebill import Agent, local_memory
from weebill.core.errors import FormatError, SessionConflict, UsageError
from weebill.storage import MemoryStore, StorageError
from weebill.testing import ScriptedModel

SAMPLE = Path(__file__).with_name("store_v1.sqlite")


@pytest.fixture(params=["in process", "on disk"])
def store(request):
    return MemoryStore() if request.param == "in process" else local_memory("test")


async def test_the_four_methods(store):
    await store.set("a", "1")
    await store.set("b", "2")
    await store.set("a", "3")
    assert [await store.get("a"), await store.keys()] == ["3", ["b", "a"]]
    await store.delete("a")
    await store.delete("never set")
    assert [await store.get("a"), await store.keys()] == [None, ["b"]]


@pytest.mark.parametrize("text", ["", "a\0b", "'); DROP TABLE entries; --", "日本語 🐦\r\n", "007"])
async def test_any_text_comes_back_exactly(store, text):
    await store.set(text, text)
    assert [await store.get(text), await store.keys()] == [text, [text]]


async def test_a_bad_entry_is_named_and_its_batch_leaves_nothing(store):
    with pytest.raises(UsageError, match="value is text, not int"):
        await store.update({"a": "1", "b": 2})
    with pytest.raises(UsageError, match="half of a character"):
        await store.set("a", "\ud83d")
    with pytest.raises(UsageError, match="ttl"):
        await store.set("a", "1", ttl=0)
    assert await store.keys() == []


async def test_namespaces_share_nothing(store):
    spaces = [store, *map(store.namespace, ["a", "a/b", "ab", "A"])]
    spaces.append(store.namespace("a").namespace("b"))
    for number, space in enumerate(spaces):
        await space.set("pin", f"secret {number}")
    for number, space in enumerate(spaces):
        assert [hit.text for hit in await space.search("secret pin")] == [f"secret {number}"]
    await store.namespace("a").clear()
    assert [bool(await s.keys()) for s in spaces] == [True, False, True, True, True, False]


async def test_entries_expire(store, monkeypatch):
    await store.set("door", "code 1234", ttl=timedelta(minutes=1))
    await store.set("safe", "code 9", ttl=60)
    await store.set("safe", "code 8")
    assert await store.get("door") == "code 1234"
    later = time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)
    assert [await store.get("door"), await store.keys()] == [None, ["safe"]]
    assert [hit.source for hit in await store.search("code")] == ["safe"]


async def test_one_of_many_swaps_wins(store):
    won = await asyncio.gather(*(store.swap("k", None, str(n)) for n in range(8)))
    assert won.count(True) == 1
    assert await store.get("k") == str(won.index(True))


@pytest.mark.parametrize("how", ["delete", "replace", "expire", "clear"])
@pytest.mark.parametrize("others", [0, 300])
async def test_what_is_gone_leaves_the_disk_while_the_store_is_open(home, how, others, monkeypatch):
    store = local_memory()
    ann = store.namespace("ann")
    await ann.set("note", "my pin is zq8841xk", ttl=60)
    await store.update({f"other {n}": f"stays {n}" for n in range(others)})
    assert holders(home, "8841xk")
    if how == "expire":
        later = time.time() + 61
        monkeypatch.setattr(time, "time", lambda: later)
        await store.get("anything")
    elif how == "replace":
        await ann.set("note", "nothing")
    else:
        await (ann.delete("note") if how == "delete" else ann.clear())
    assert not holders(home, "8841xk")
    assert len(await store.search("stays", 500)) == others


@pytest.mark.parametrize("name", ["", "../up", "a/b", ".hidden", "x" * 65, None])
def test_a_name_is_not_a_path(name):
    with pytest.raises(UsageError, match="cannot name a memory"):
        local_memory(name)


async def test_a_copy_for_another_process_reaches_the_same_entries():
    await pickle.loads(pickle.dumps(local_memory().namespace("ann"))).set("a", "1")
    assert await local_memory().namespace("ann").get("a") == "1"


async def test_saved_sessions_conflict_and_are_not_memories():
    agent = Agent(model=ScriptedModel(lambda _: "Noted."))
    first, second = [await agent.session(id="s", store=local_memory()).load() for _ in "12"]
    await first.run("I like quinces.")
    with pytest.raises(SessionConflict):
        await second.run("I like pears.")
    assert len((await second.load()).history) == 2
    assert await local_memory().search("quinces") == []


COUNTER = """
import asyncio, sys, weebill
async def main(store=weebill.local_memory("shared")):
    for _ in range(int(sys.argv[1])):
        while True:
            seen = await store.get("count")
            if await store.swap("count", seen, str(int(seen or 0) + 1)):
                break
        print(int(seen or 0) + 1, flush=True)
asyncio.run(main())
"""


async def test_processes_that_start_together_lose_no_write():
    writers = [python(COUNTER, 30) for _ in range(3)]
    counted = [int(n) for writer in writers for n in writer.communicate()[0].split()]
    assert sorted(counted) == list(range(1, 91))
    assert await local_memory("shared").get("count") == "90"


async def test_a_killed_writer_keeps_all_that_it_had_written():
    with python(COUNTER, 10**9) as writer:
        confirmed = [writer.stdout.readline() for _ in range(40)]
        writer.kill()
        last = int([*confirmed, *writer.stdout.read().split()][-1])
    store = local_memory("shared")
    assert int(await store.get("count")) in (last, last + 1)
    assert [hit.source for hit in await store.search("count")] == ["count"]


async def test_a_full_disk_loses_nothing():
    store = local_memory()
    await store.set("a", "old")
    with full_disk(at=200_000), pytest.raises(StorageError, match="free space"):
        await store.set("a", "new " * 200_000)
    assert await store.get("a") == "old"
    await store.set("a", "newer")
    assert await local_memory().get("a") == "newer"


async def test_format_1_opens(tmp_path):
    store = MemoryStore(shutil.copy(SAMPLE, tmp_path))
    assert await store.keys() == ["wifi_password", "weebill:session:s"]
    assert await store.namespace("ann").get("café") == "Zoë likes 抹茶"
    assert [hit.text for hit in await store.search("passwords")] == ["heron-42"]
    assert [hit.source for hit in await store.namespace("ann").search("抹茶")] == ["café"]
    assert await store.namespace("ann").get("expired") is None
    await store.set("new", "entry")
    assert await store.get("new") == "entry"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA user_version = 2", "version 2 of the store"),
        ("PRAGMA application_id = 7", "another program"),
        (None, "not a store"),
    ],
)
async def test_other_files_are_refused_untouched(tmp_path, change, message):
    path = Path(shutil.copy(SAMPLE, tmp_path))
    if change:
        with contextlib.closing(sqlite3.connect(path)) as db:
            db.execute(change)
    else:
        path.write_text("my notes\n" * 100)
    before = path.read_bytes()
    with pytest.raises(FormatError, match=message):
        await MemoryStore(path).set("a", "1")
    assert path.read_bytes() == before


async def test_privacy_keeps_a_store_in_the_process(home, monkeypatch, caplog):
    await local_memory().set("earlier", "on the disk")
    monkeypatch.setenv("WEEBILL_PRIVATE", "1")
    await local_memory().set("note", "zq8841xk")
    local_memory().close()
    assert await local_memory().keys() == ["note"]
    assert not holders(home, "zq8841xk")
    assert caplog.text.count("WEEBILL_PRIVATE") == 1
    monkeypatch.delenv("WEEBILL_PRIVATE")
    assert await local_memory().keys() == ["earlier"]
