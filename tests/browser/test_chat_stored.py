"""One stored conversation, across reloads, tabs and releases."""

import json
from pathlib import Path

import pytest
from browser.chat import (
    FOR_EVER,
    TIDE,
    button,
    converse,
    new_chat,
    on_screen,
    pay,
    press,
    set_attributes,
    settled,
    stopped,
)
from browser.pages import say, script, seen, visit
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

# All of IndexedDB after a visit to this app, built with commit 808e850.
RELEASED = json.loads((Path(__file__).parent / "chat_v1.json").read_text())
ENTRIES = """async (added) => {
  const done = (request) => new Promise((ok) => (request.onsuccess = () => ok(request.result)));
  const database = await done(indexedDB.open("weebill"));
  const entries = database.transaction("entries", "readwrite").objectStore("entries");
  for (const {key, value} of added) entries.put(value, key);
  return done(entries.getAll());
}"""
# A tab with this hears nothing from the others, like one that the browser has frozen.
DEAF = """{
  const listen = BroadcastChannel.prototype.addEventListener;
  BroadcastChannel.prototype.addEventListener = function (type, heard) {
    listen.call(this, type, (event) => window.deaf || heard(event));
  };
}"""


@pytest.fixture(scope="module")
def tabs(context, host):
    return visit(context, host.url, DEAF), visit(context, host.url)


@pytest.fixture
def a(tabs):
    tabs[0].evaluate("window.deaf = false")
    new_chat(tabs[0])
    expect(tabs[1].locator("article")).to_have_count(0)
    yield tabs[0]
    assert tabs[0].errors + tabs[1].errors == []


@pytest.fixture
def b(tabs, a):
    return tabs[1]


def prompt(page):
    return [each["content"] for each in seen(page)["requests"][-1]["messages"][1:]]


def test_a_reload_brings_back_all_that_was_shown(a):
    script(a, *["Noted."] * 35)
    a.evaluate("""async () => {
      for (let n = 1; n <= 35; n++) await weebill.run(`Note ${n}`, {session: "chat"});
    }""")
    expect(a.locator(".markdown")).to_have_count(35)
    converse(a, "Tide in Brest?", TIDE, "At **06:40**.")
    converse(a, "And now?", {"fail": "The fuse has blown."})
    script(a, ["Half a reply ", FOR_EVER])
    say(a, "Tell me more.")
    expect(a.locator(".markdown").last).to_contain_text("Half a reply")
    press(a, "Stop")
    settled(a)
    set_attributes(a, language="French")
    converse(a, "Where is the harbour office, please?", "Près du phare.")
    assert "Reply in French." in prompt(a)[-1]
    before = on_screen(a)
    assert "The fuse has blown." in before[-3] and "Stopped." in before[-2]
    assert "Trace" in before[-1] and "Reply in French" not in before[-1]

    a.reload()
    settled(a)
    assert on_screen(a) == before and len(before) == 39
    history = a.evaluate("weebill.history({session: 'chat'})")
    assert history[-2]["content"] == "Where is the harbour office, please?"
    script(a, "By the lighthouse.")
    press(a, "Try again")
    expect(a.locator(".markdown").last).to_have_text("By the lighthouse.")


def reopen(page, agent):
    page.reload()
    set_attributes(page, agent=agent)


def test_a_workflows_approval_outlasts_a_reload_and_no_step_runs_twice(a):
    new_chat(a, agent="relay")
    script(a, [pay(12), pay(5)])
    say(a, "Pay 12 and 5 pounds.")
    press(a, "Allow")
    expect(a.locator(".approval")).to_contain_text("pounds=5")
    assert seen(a)["paid"] == ["noted", 12]
    reopen(a, "relay")
    expect(a.locator(".approval")).to_contain_text("pounds=5")
    script(a, "Paid.")
    a.get_by_text("More options").click()
    a.get_by_label("Do not ask about pay again").check()
    press(a, "Allow")
    expect(a.locator(".markdown")).to_have_text("PAID.")
    expect(button(a, "Send")).to_be_visible()
    assert seen(a)["paid"] == [5]
    script(a, pay(1), "Again.")
    say(a, "Pay 1 pound.")
    expect(a.locator(".markdown").last).to_have_text("AGAIN.")


def test_a_workflow_pays_nothing_while_storage_is_full(a):
    new_chat(a, agent="relay")
    script(a, pay(12), "Paid.")
    say(a, "Pay 12 pounds.")
    expect(a.locator(".approval")).to_be_visible()
    a.evaluate("() => { IDBObjectStore.prototype.put = function () { this.transaction.abort(); } }")
    press(a, "Allow")
    expect(a.locator("article")).to_contain_text("storage is full")
    assert seen(a)["paid"] == ["noted"]
    a.reload()


def test_an_approval_with_a_time_limit_outlasts_a_reload(a):
    new_chat(a, agent="timed")
    script(a, pay(12))
    say(a, "Pay 12 pounds.")
    expect(a.locator(".approval")).to_be_visible()
    reopen(a, "timed")
    script(a, "Paid.")
    press(a, "Allow")
    settled(a)
    assert seen(a)["paid"] == [12]


def test_an_approval_outlasts_a_reload_and_a_payment_is_not_repeated_after_one(a):
    script(a, pay(12))
    say(a, "Pay 12 pounds.")
    expect(a.locator(".approval")).to_be_visible()
    a.reload()
    expect(a.locator(".approval")).to_contain_text("pounds=12")
    script(a, ["It is ", FOR_EVER])
    press(a, "Allow")
    expect(a.locator(".markdown")).to_contain_text("It is")
    assert seen(a)["paid"] == [12]

    a.reload()
    expect(a.get_by_text("The page was closed before this was finished.")).to_be_visible()
    expect(a.locator(".tool[data-state=done]")).to_contain_text("Paid.")
    script(a, pay(12), "It is paid.")
    press(a, "Try again")
    expect(a.locator(".markdown")).to_have_text("It is paid.")
    assert seen(a)["paid"] == []


def test_a_tab_that_goes_away_in_the_middle_of_a_write_leaves_its_outcome_unknown(a, b):
    script(a, {"call": "dredge"})
    say(a, "Dredge the channel.")
    a.wait_for_function("() => document.title === 'Dredging'")
    expect(b.locator(".activity")).to_have_text("Answering in another tab…")
    a.reload()
    for tab in (b, a):
        expect(tab.get_by_text("outcome unknown", exact=True)).to_be_visible()
    script(a, {"call": "dredge"}, "I cannot tell.")
    press(a, "Try again")
    expect(b.locator(".markdown")).to_have_text("I cannot tell.")
    assert a.title() == "Harbour"


def test_two_tabs_show_one_conversation_and_take_turns(a, b):
    script(a, ["One ", FOR_EVER])
    say(a, "First")
    expect(a.locator(".markdown")).to_contain_text("One")
    expect(b.locator(".activity")).to_have_text("Answering in another tab…")
    script(b, "Two.")
    say(b, "Second")
    while not b.evaluate("navigator.locks.query()")["pending"][1:]:  # its watcher, and its turn
        b.wait_for_timeout(20)
    assert seen(b)["requests"] == []
    press(a, "Stop")
    for tab in (a, b):
        expect(tab.locator(".markdown")).to_have_text(["One", "Two."])
        settled(tab)
    assert on_screen(a) == on_screen(b)
    assert prompt(b)[0] == "First"


def test_an_approval_is_shown_in_both_tabs_and_given_once(a, b):
    script(a, [pay(12), pay(900)])
    say(a, "Pay 12 pounds and 900 pounds.")
    expect(a.locator(".approval")).to_contain_text("pounds=12")
    a.evaluate("window.deaf = true")
    script(b)
    press(b, "Allow")
    expect(b.locator(".approval")).to_contain_text("pounds=900")
    expect(a.locator(".approval")).to_contain_text("pounds=12")
    press(a, "Allow")
    expect(a.locator(".approval")).to_contain_text("pounds=900")
    assert (seen(a)["paid"], seen(b)["paid"]) == ([], [12])
    press(a, "Deny")
    expect(b.locator(".approval")).to_have_count(0)
    settled(b)


@pytest.mark.parametrize("deaf", [False, True])
def test_a_deleted_conversation_stays_deleted(a, b, deaf):
    converse(a, "My boat is the Wren.", "Noted.")
    if not deaf:  # nor does a turn in progress bring it back
        script(a, ["The Wren ", FOR_EVER])
        say(a, "Which boat?")
        expect(b.locator(".activity").last).to_have_text("Answering in another tab…")
    a.evaluate("deaf => { window.deaf = deaf; }", deaf)
    new_chat(b)
    expect(a.locator("article")).to_have_count(int(deaf))
    assert "Wren" not in str(b.evaluate(ENTRIES, []))
    converse(a, "Hello", "Hello.")
    assert prompt(a) == ["Hello"]
    for tab in (a, b):
        expect(tab.locator(".user")).to_have_text(["You: Hello"])


def test_try_again_never_answers_another_tabs_message(a, b):
    script(a, ["Well ", FOR_EVER])
    say(a, "First")
    expect(a.locator(".markdown")).to_contain_text("Well")
    press(a, "Stop")
    stopped(b)
    for agent in ("plain", None):  # so that no reading of the store is still to come
        set_attributes(a, agent=agent)
    stopped(a)
    a.evaluate("window.deaf = true")
    converse(b, "Second", "Two.")
    script(a, "Overwritten.")
    press(a, "Try again")
    expect(a.locator(".markdown")).to_have_text(["Well", "Two."])
    settled(a)
    assert seen(a)["requests"] == [] and on_screen(a) == on_screen(b)


def test_reasoning_that_is_taken_back_leaves_the_reply(a):
    new_chat(a, agent="musing")
    converse(a, "When?")
    expect(a.locator(".markdown")).to_have_text(["Six."])
    set_attributes(a, agent=None)
    set_attributes(a, agent="musing")  # drawn again from the store
    settled(a)
    expect(a.locator(".markdown")).to_have_text(["Six."])


def test_another_site_on_the_origin_has_its_own_conversations(a, context, host, site):
    converse(a, "My boat is the Wren.", "Noted.")
    site.with_name("other").symlink_to(site)
    other = visit(context, f"{host.url}../other/")
    converse(other, "Hello", "Hello.")
    assert prompt(other) == ["Hello"] and len(on_screen(other)) == 1
    new_chat(other)
    other.close()
    site.with_name("other").unlink()
    converse(a, "Which boat?", "The Wren.")
    assert prompt(a)[0] == "My boat is the Wren."


def test_what_the_first_release_stored_opens_whole_and_goes_on(a):
    a.evaluate(ENTRIES, RELEASED)
    a.reload()
    expect(a.locator(".user")).to_have_text(["You: Tide in Brest?", "You: Pay 12 pounds."])
    expect(a.locator(".tool[data-state=done] code")).to_have_text(["tide", "pay"])
    converse(a, "Thanks", "Welcome.")
    expect(a.locator(".markdown")).to_have_text(["At 06:40.", "The dues are paid.", "Welcome."])
    assert "Paid." in prompt(a)

    set_attributes(a, agent="patient")
    expect(a.locator(".user")).to_have_text(["You: Hello", "You: Pay 30 pounds."])
    expect(a.locator(".approval")).to_contain_text("pounds=30")
    script(a, "Paid in full.")
    press(a, "Allow")
    expect(a.locator(".markdown")).to_have_text(["Good morning.", "Paid in full."])
    expect(button(a, "Send")).to_be_visible()
    assert seen(a)["paid"] == [30]


def test_a_damaged_conversation_is_named_and_new_chat_clears_it(a):
    a.evaluate(ENTRIES, [RELEASED[0] | {"value": "{"}])
    say(a, "Hello")
    expect(a.get_by_role("alert").last).to_contain_text("This conversation cannot be opened")
    press(a, "New chat")
    converse(a, "Hello", "Hello.")
    expect(a.get_by_role("alert")).to_have_count(0)
