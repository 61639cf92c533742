"""<weebill-chat>, on a scripted model."""

import pytest
from browser.chat import TIDE, button, converse, pay, press, set_attributes, settled, stopped
from browser.pages import python, say, script, seen, visit
from playwright.sync_api import expect

from weebill.testing import FakeServer

pytestmark = pytest.mark.browser

PAY = pay(12)


@pytest.fixture(scope="module")
def opened(context, host):
    return visit(context, host.url)


@pytest.fixture
def page(opened):
    opened.evaluate("document.querySelector('weebill-chat').newChat()")
    yield opened
    assert opened.errors == []


def test_a_starter_gives_a_tool_card_markdown_and_a_trace(page):
    reply = "High tide is at **06:40**.\n\n- one\n- two\n\n| a | b |\n|---|---|\n| 1 | `2` |\n\nEnd"
    script(page, TIDE, reply)
    press(page, "Tide in Brest?")
    settled(page)

    expect(page.locator(".markdown strong")).to_have_text("06:40")
    expect(page.locator(".markdown li")).to_have_text(["one", "two"])
    expect(page.locator(".markdown td")).to_have_text(["1", "2"])
    page.locator(".tool[data-state=done] summary").click()
    expect(page.get_by_text("Brest: 06:40", exact=True)).to_be_visible()
    page.locator(".trace summary").click()
    expect(page.locator(".trace .step_start")).to_have_text(["Step 1", "Step 2"])
    expect(page.locator("[role=status].spoken")).to_contain_text("High tide is at")


def test_no_text_becomes_html_or_fetches_anything(page, host):
    image = f"<img src={host.url}leak.png>"
    reply = f"{image} ![cat]({host.url}leak.png) [a](javascript:alert(1)) [b](https://example.org)"
    script(page, {"call": "tide", "with": {"port": image}}, f"<script>x()</script>\n\n{reply}")
    say(page, f"Tide in {image}?")
    settled(page)

    expect(page.locator("weebill-chat").locator("img, script")).to_have_count(0)
    for part in (".user", ".gist", ".markdown"):
        expect(page.locator(part)).to_contain_text(image)
    expect(page.locator(".markdown a")).to_have_text(["[image: cat]", "b"])
    assert not [path for path in host.requests if "leak" in path]


@pytest.mark.parametrize(("answer", "paid"), [("Allow", [12]), ("Deny", [])])
def test_a_call_waits_for_approval(page, answer, paid):
    script(page, PAY, "That is all.")
    say(page, "Pay 12 pounds.")
    expect(page.get_by_role("group", name="Allow pay?")).to_contain_text("12")
    assert seen(page)["paid"] == []
    press(page, answer)
    settled(page)
    assert seen(page)["paid"] == paid


def test_escape_stops_a_reply_and_trying_again_repeats_no_call(page):
    script(page, PAY, ["The dues ", {"wait": 600}], "The dues are paid.")
    say(page, "Pay 12 pounds.")
    press(page, "Allow")
    expect(page.locator(".markdown")).to_contain_text("The dues")
    page.get_by_role("textbox").press("Escape")
    stopped(page)
    press(page, "Try again")
    expect(page.locator(".markdown")).to_have_text("The dues are paid.")

    record = seen(page)
    assert record["paid"] == [12]
    assert [m["role"] for m in record["requests"][-1]["messages"]].count("user") == 1


def test_stop_withdraws_an_approval(page):
    script(page, PAY)
    say(page, "Pay 12 pounds.")
    expect(page.locator(".approval")).to_be_visible()
    press(page, "Stop")
    expect(page.locator(".approval")).to_have_count(0)
    assert seen(page)["paid"] == []


def test_a_failure_is_shown_and_can_be_tried_again(page):
    script(page, {"fail": "The fuse has blown."}, "Back again.")
    say(page, "Hello")
    expect(page.locator(".reply .error")).to_have_text("The assistant ran into a problem.")
    page.locator(".reply .problem summary").click()
    expect(page.locator(".reply .problem").get_by_text("The fuse has blown.")).to_be_visible()
    press(page, "Try again")
    expect(page.locator(".markdown")).to_have_text("Back again.")


def test_the_conversation_and_memories_survive_a_refresh_but_not_a_new_chat(page):
    script(page, TIDE, "At 06:40.")
    say(page, "Tide in Brest?")
    settled(page)
    python(page, "await weebill.local_memory('log').set('boat', 'Wren')")
    page.reload()

    expect(page.locator(".tool[data-state=done]")).to_contain_text("tide")
    expect(page.locator(".markdown")).to_have_text("At 06:40.")
    stores = "return [await weebill.local_memory(n).get('boat') for n in ('log', 'other')]"
    assert python(page, stores) == ["Wren", None]
    script(page, "You asked about Brest.", "Hello.")
    say(page, "What did I ask?")
    settled(page)
    press(page, "New chat")
    expect(page.locator(".user")).to_have_count(0)
    say(page, "Hello")
    settled(page)
    before, after = (str(each["messages"]) for each in seen(page)["requests"])
    assert "Tide in Brest?" in before and "Brest" not in after


def test_the_cloud_hears_nothing_until_the_visitor_switches_to_it(page, host):
    set_attributes(page, cloud_url="/v1", cloud_model="large")
    page.locator("button.model").click()
    with FakeServer(["From afar."]) as cloud:
        host.upstream = cloud.url
        expect(page.get_by_text("Cloud", exact=True)).to_be_visible()
        assert not [path for path in host.requests if path.startswith("/v1")]
        page.get_by_text("Cloud", exact=True).click()
        expect(page.get_by_role("button", name="large · cloud")).to_be_visible()
        say(page, "Hello")
        expect(page.locator(".markdown")).to_have_text("From afar.")
        settled(page)
    assert cloud.requests[0]["model"] == "large"
    press(page, "large · cloud")
    page.get_by_text("On this device", exact=True).first.click()
    expect(page.get_by_role("button", name="· on this device")).to_be_visible()
    page.keyboard.press("Escape")


def test_a_floating_chat_opens_and_closes_by_keyboard(page):
    set_attributes(page, layout="floating")
    box, launcher = page.get_by_role("textbox"), page.get_by_role("button", name="Open the chat")
    expect(box).to_be_hidden()
    launcher.press("Enter")
    expect(box).to_be_focused()
    page.keyboard.press("Escape")
    expect(launcher).to_be_focused()
    set_attributes(page, layout=None)


def test_the_focus_stays_in_the_chat_when_its_button_goes(page):
    box = page.get_by_role("textbox")
    script(page, "One.", PAY, "Paid.")
    button(page, "Pay my dues").press("Enter")
    expect(box).to_be_focused()
    for name in ("Try again", "Allow"):
        expect(button(page, name)).to_be_enabled()
        button(page, name).press("Enter")
        expect(box).to_be_focused()
    settled(page)


def test_tab_goes_round_a_chat_that_covers_the_page_and_leaves_any_other(page):
    first, last = page.locator("button.model"), button(page, "Send")
    size = page.viewport_size
    set_attributes(page, layout="floating", open="")
    page.set_viewport_size({"width": 380, "height": 700})
    expect(page.get_by_role("dialog", name="Assistant")).to_have_attribute("aria-modal", "true")
    first.press("Shift+Tab")
    expect(last).to_be_focused()
    page.keyboard.press("Tab")
    expect(first).to_be_focused()
    page.set_viewport_size(size)
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.evaluate("document.querySelector('nav').tabIndex = 0")
    first.press("Shift+Tab")
    expect(page.locator("nav")).to_be_focused()
    set_attributes(page, layout=None, open=None)


def test_full_storage_gives_a_notice_and_the_chat_goes_on(page):
    page.evaluate("""() => {
      window.put = IDBObjectStore.prototype.put;
      IDBObjectStore.prototype.put = function () { this.transaction.abort(); };
    }""")
    script(page, "One.", "Two.")
    say(page, "First")
    settled(page)
    say(page, "Second")
    expect(page.locator(".markdown")).to_have_text(["One.", "Two."])
    settled(page)
    page.evaluate("() => { IDBObjectStore.prototype.put = put; }")
    expect(page.get_by_text("Storage is full or blocked")).to_have_count(1)
    assert "First" in str(seen(page)["requests"][1]["messages"])


def test_storage_from_a_newer_release_is_named_and_left_alone(context, host):
    # Under another name, since the module's other pages share this origin's database.
    newer = """{
      const open = indexedDB.open.bind(indexedDB);
      open("later", 2).onsuccess = (event) => event.target.result.close();
      indexedDB.open = (_, version) => open("later", version);
    }"""
    page = visit(context, host.url, newer)
    script(page, "One.")
    say(page, "First")
    expect(page.locator(".markdown")).to_have_text(["One."])
    expect(page.get_by_text("from a newer weebill")).to_have_count(1)
    assert {"name": "later", "version": 2} in page.evaluate("indexedDB.databases()")
    page.close()


def test_the_box_takes_a_message_before_python_and_a_failed_start_is_got_over(context, host, page):
    converse(page, "Earlier", "Noted.")
    held = []
    context.route("**/site.json", lambda route: held.append(route))
    page = visit(context, host.url)
    say(page, "Hello")
    expect(page.locator(".activity")).to_have_text("Starting…")
    while not held:
        page.wait_for_timeout(20)
    context.route("**/site.json", lambda route: route.fulfill(status=404))
    held[0].fulfill(status=404)
    expect(page.locator(".gate .error")).to_contain_text("The assistant could not start.")
    expect(page.locator(".gate details")).to_contain_text("site.json answered 404")
    expect(page.locator(".user")).to_contain_text("Hello")
    context.unroute("**/site.json")

    press(page, "Check again")
    expect(page.locator(".user")).to_have_text(["You: Earlier", "You: Hello"])
    script(page, "Hello at last.")
    press(page, "Try again")
    expect(page.locator(".markdown")).to_have_text(["Noted.", "Hello at last."])
    expect(page.locator(".gate")).to_be_empty()
    page.close()


def test_a_message_waits_for_its_model_to_be_downloaded(context, host):
    built_in = """{
      let status = "downloadable";
      const session = {
        contextWindow: 6000, contextUsage: 0, destroy() {}, addEventListener() {},
        clone: async () => session,
        measureContextUsage: async () => 1,
        promptStreaming: () => ["Ahoy."],
      };
      window.LanguageModel = {
        availability: async () => status,
        create: async () => ((status = "available"), session),
      };
    }"""
    page = visit(context, host.url, built_in)
    set_attributes(page, agent="plain")
    page.evaluate("weebill.chooseModel('chrome')")
    converse(page, "Hello")
    expect(page.locator(".reply .error")).to_have_text("The model has to be downloaded first.")
    press(page, "Download 4.0 GB")
    expect(page.locator(".markdown")).to_have_text("Ahoy.")
    expect(page.locator(".user")).to_have_count(1)
    expect(page.get_by_role("alert")).to_have_count(0)
    page.close()
