"""Sessions in IndexedDB: their lease among tabs, full storage, and the earlier format."""

import json
from pathlib import Path

import pytest
from browser.pages import python, visit

pytestmark = pytest.mark.browser

# Every entry of the database, after a visit to a site that release 808e850 had built.
VERSION_1 = json.loads(Path(__file__).with_name("indexeddb_v1.json").read_text())

CASHIER = """
from weebill.agent.persistence import session_log
from weebill.testing import ScriptedModel, call
session_log.WAIT_SECONDS, store, paid = 0.2, weebill.local_memory("bills"), []
async def pay(pounds: int) -> str:
    paid.append(pounds)
    if pounds == 99:
        await weebill.browser.call_page("paying")
        await asyncio.sleep(600)
    return "Paid. " * 900
def chat(id, *turns, **hints):
    model = ScriptedModel(turns, window=100_000)
    tools = [weebill.tool(pay, **hints)]
    agent = weebill.Agent(tools=tools, model=model, approve="pause", profile="off")
    return agent.session(id=id, store=store)
async def attempt(work):
    try:
        return (await work).text
    except weebill.WeebillError as error:
        return f"{type(error).__name__}: {error}"
"""


@pytest.fixture(scope="module")
def page(context, host):
    opened = visit(context, host.url)
    python(opened, "await weebill.local_memory('bills').keys()")
    return opened


def test_what_the_earlier_release_stored_opens_whole(page):
    page.evaluate(
        """(rows) => new Promise((done) => {
          indexedDB.open("weebill").onsuccess = ({ target }) => {
            const transaction = target.result.transaction("entries", "readwrite");
            for (const [key, value] of rows) transaction.objectStore("entries").put(value, key);
            transaction.oncomplete = done;
          };
        }).then(() => null)""",
        VERSION_1,
    )
    source = """
earlier = weebill.Agent().session(id="chat", store=weebill.local_memory("weebill-sessions"))
said = await attempt(chat("dues", "Done.", confirm=True).resume(True))
return (await earlier.load()).history, said, paid, len((await chat("dues").load()).history)
"""
    history = json.loads(VERSION_1[1][1])["history"]
    assert python(page, CASHIER + source) == [history, "Done.", [12], 4]


def test_a_tab_holds_its_session_until_it_is_closed(page, context, host):
    other = visit(context, host.url)
    other.evaluate("void weebill.expose('paying', () => { window.paying = true; })")
    dies = CASHIER + 'await chat("held", call("pay", pounds=99)).run("Pay 99.")'
    other.evaluate("source => void weebill.callPython('python', {source})", dies)
    other.wait_for_function("() => window.paying")

    second = 'return await attempt(chat("held", call("pay", pounds=1)).run("Pay 1.")), paid'
    refusal, paid = python(page, CASHIER + second)
    assert (refusal.startswith("SessionConflict"), paid) == (True, [])

    other.close()
    page.evaluate("navigator.locks.request('weebill/bills/weebill:session:held', () => {})")
    source = """
held = chat("held", call("pay", pounds=99), "I cannot tell.")
await held.retry()
return held.history[2].outcome, paid
"""
    assert python(page, CASHIER + source) == ["unknown", []]


def test_nothing_is_paid_while_storage_is_full_and_a_deleted_session_leaves_nothing(page):
    page.evaluate("""() => {
      window.put = IDBObjectStore.prototype.put;
      IDBObjectStore.prototype.put = function () { this.transaction.abort(); };
    }""")
    first = 'chat("full", call("pay", pounds=1)).run("Pay 1, please. " * 400)'
    refusal, paid = python(page, CASHIER + f"return await attempt({first}), paid")
    page.evaluate("() => { IDBObjectStore.prototype.put = put; }")
    assert ("storage is full" in refusal, paid) == (True, [])

    again = 'chat("full", "Done.").retry()'
    assert python(page, CASHIER + f"return await attempt({again}), paid") == ["Done.", [1]]

    def stored():
        keys = page.evaluate("""() => new Promise((done) => {
          indexedDB.open("weebill").onsuccess = ({ target }) => {
            const all = target.result.transaction("entries").objectStore("entries").getAllKeys();
            all.onsuccess = () => done(all.result);
          };
        })""")
        return [key for _, key in keys if "full" in key]

    assert {"weebill:part:full/0", "weebill:part:full/1", "weebill:session:full"} <= set(stored())
    python(page, CASHIER + 'await chat("full").delete()')
    assert stored() == []
