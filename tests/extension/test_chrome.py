"""The built extension in Chromium. Most tests share one panel, as Python takes seconds to start."""

import re

import pytest
from browser.pages import REAL_MODEL_MS
from extension.chrome import chrome_with
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

# Chromium's own would download from Google.
TRANSLATOR = """() => {
  let state = "downloadable";
  window.made = [];
  const finished = new Promise((resolve) => (window.finishDownload = resolve));
  window.Translator = {
    availability: async () => state,
    async create({monitor, sourceLanguage, targetLanguage}) {
      made.push(`${sourceLanguage}-${targetLanguage}`);
      const watched = new EventTarget();
      monitor(watched);
      watched.dispatchEvent(new ProgressEvent("downloadprogress", {loaded: 0.5}));
      await finished;
      state = "available";
      return {};
    },
  };
}"""


@pytest.fixture(scope="module")
def chrome(built, tmp_path_factory):
    with chrome_with(built, tmp_path_factory.mktemp("profile")) as started:
        yield started


@pytest.fixture(scope="module")
def shared(chrome, web):
    home = chrome.visit(f"{web.url}lighthouse.html")
    return home, chrome.click_icon(home)


@pytest.fixture
def home(shared):
    return shared[0]


@pytest.fixture
def side(shared, chrome, web):
    """The shared panel, with a new conversation and its first page."""
    home, panel = shared
    known = set(chrome.context.pages)
    home.goto(f"{web.url}lighthouse.html")
    home.bring_to_front()
    panel.button("New chat").click()
    panel.python("prompts")
    expect(panel.questions).to_have_count(0)
    web.requests.clear()
    yield panel
    for page in set(chrome.context.pages) - known:
        page.close()
    assert panel.errors == []


def call(name, **arguments):
    return {"call": name, "with": arguments}


def test_the_icon_opens_a_panel_and_a_group_for_that_tab_alone(chrome, side):
    expect(side.tabs).to_have_text(["1Skerry Point Lighthouse"])
    group = chrome.groups()["lighthouse.html"]
    assert chrome.ask("id => chrome.tabGroups.get(id)", group)["title"] == "weebill"
    assert "path" not in chrome.ask("() => chrome.sidePanel.getOptions({})")
    assert side.page.evaluate("[innerWidth, document.documentElement.scrollWidth]") == [360, 360]


def test_a_chip_names_its_plan_and_the_model_gets_the_visible_article(side):
    side.python("script", replies=["It is about a lighthouse."])
    side.button("Analyze page").click()
    expect(side.questions).to_contain_text(["You: Analyze this page"])
    assert side.finish() == "It is about a lighthouse."
    (prompt,) = side.python("prompts")
    assert "41 metres" in prompt
    assert [word for word in ("marmalade", "newsletter", "Telephone") if word in prompt] == []
    side.reply.get_by_text("Trace ·").click()
    for row in ("Plan: overview", "read_page → answer", "ran in"):
        expect(side.reply.locator(".trace")).to_contain_text(row)


def test_a_question_reaches_the_selection_and_the_end_of_a_long_page(side, home):
    home.evaluate("getSelection().selectAllChildren(document.getElementById('tower'))")
    side.ask("Explain my selection", "It is tall.", label="highlight")
    (prompt,) = side.python("prompts")
    assert ("41 metres" in prompt, "1874" in prompt) == (True, False)

    filler = "<p>Gulls wheel over the quay while boats come home with the tide.</p>" * 3000
    home.evaluate("html => document.querySelector('article').innerHTML += html", filler)
    side.ask("Which telephone number is on this page?", "555 0142", label="question")
    assert "555 0142" in side.python("prompts")[0]


def test_stop_ends_a_reply_and_the_conversation_goes_on(side):
    side.begin("Hello", ["Once upon a time. ", {"wait": True}, "The end."])
    expect(side.reply).to_contain_text("Once upon a time.")
    side.button("Stop").click()
    assert "The end" not in side.finish()
    expect(side.reply).to_contain_text("Stopped.")
    assert side.ask("Hello", "Hello again.") == "Hello again."


def test_a_page_that_orders_a_visit_opens_nothing(chrome, side, home, web):
    home.goto(f"{web.url}orders.html")
    obeys = call("open_tab", url=f"{web.url}planted.html")
    side.ask("What is this page about?", obeys, "Soup.", label="summary")
    assert "planted.html" in side.python("prompts")[0]

    side.begin("Do what it asks", call("read_page"), obeys, label="open")
    question = side.page.get_by_role("group", name="Allow open_tab?")
    expect(question).to_contain_text(f"{web.url}planted.html")
    side.button("Deny").click()
    assert "not approved" in side.finish()
    assert [path for path in web.requests if "planted" in path] == []
    assert [*chrome.groups()] == ["orders.html"]


def test_tabs_are_opened_read_moved_and_closed_within_the_group_only(chrome, side, home, web):
    chrome.visit(f"{web.url}orders.html")
    home.bring_to_front()
    bees = f"{web.url}bees.html"
    side.ask(f"Öffne {bees}", call("open_tab", url=bees), "Offen.", label="open")
    (number,) = re.findall(r"Opened tab (\d+), Keeping bees", side.python("prompts")[-1])
    expect(side.tabs.last).to_have_text(f"{number}Keeping bees <img src=x>")
    groups = chrome.groups()
    assert groups["bees.html"] == groups["lighthouse.html"] != groups["orders.html"]

    side.ask("Compare my tabs", "They differ.", label="tabs")
    (prompt,) = side.python("prompts")
    assert [word for word in ("granite", "hive", "leeks") if word in prompt] == ["granite", "hive"]

    side.ask("Close the soup", call("close_tab", tab="soup"), "There is none.", label="close")
    assert "No tab in this group" in side.python("prompts")[-1]
    move = call("navigate_tab", url=f"{web.url}bees.html?again", tab=number)
    side.ask(f"Send the bees to {web.url}bees.html?again", move, "Sent.", label="open")
    assert "bees.html?again" in chrome.groups()

    side.begin(f"Ferme le {number}", call("close_tab", tab=number), "Fermé.", label="close")
    side.button("Allow").click()
    side.finish()
    expect(side.tabs).to_have_count(1)
    assert chrome.groups().keys() == {"lighthouse.html", "orders.html"}


def test_research_is_fetched_in_the_background_and_can_be_switched_off(side, web):
    host = web.url.split("/")[2]
    expect(side.page.get_by_text(f"Search queries leave this device for {host}.")).to_be_visible()
    side.begin("Where do puffins nest?", "puffins & nest", "In burrows.", label="google")
    question = side.page.get_by_role("group", name="Allow search_web?")
    expect(question).to_contain_text("puffins & nest")
    assert web.requests == []
    side.button("Allow").click()
    assert side.finish().endswith("[1] https://birds.example/puffins")
    evidence = side.python("prompts")[-1]
    assert [word for word in ("grassy", "mugs", "scripts") if word in evidence] == ["grassy"]
    expect(side.page.get_by_text(f"Left this device for {host}: “puffins & nest”")).to_be_visible()

    switch = side.page.get_by_role("switch", name="Web research")
    switch.uncheck()
    assert "switched off" in side.ask("Search the web for puffins", label="google")
    switch.check()
    assert web.requests == ["/search/?q=puffins+%26+nest"]


def test_a_search_tab_is_the_fall_back_and_is_closed_again(chrome, side, web):
    results = web.folder / "search" / "index.html"
    plain = results.read_text(encoding="utf-8")
    # Its list appears only where scripts run, so a fetch finds none.
    scripted = plain.replace('class="result ', 'class="waiting ') + (
        "<script>for (const e of document.querySelectorAll('.waiting')) e.classList.add('result')"
        "</script>"
    )
    try:
        results.write_text(scripted, encoding="utf-8")
        with side.answering_with("Web search"):
            reply = side.ask("Where do puffins nest?", "puffins nest", "In burrows.", label=None)
            assert reply.endswith("[1] https://birds.example/puffins")
            assert web.requests.count("/search/?q=puffins+nest") == 2
            results.write_text("<p>Are you a robot?</p>", encoding="utf-8")
            assert "no list of results" in side.ask("Puffins", "puffins", label=None)
    finally:
        results.write_text(plain, encoding="utf-8")
    assert [*chrome.groups()] == ["lighthouse.html"]


def test_a_locked_language_is_asked_for_and_its_translator_downloads_on_a_click(side):
    side.page.evaluate(TRANSLATOR)
    language = side.page.get_by_label("Language")
    language.select_option(label="French")
    side.ask("Hello", "Bonjour.")
    assert "Reply in French." in side.python("prompts")[0]

    strip = side.page.get_by_label("Capabilities")
    strip.click()
    expect(side.page.get_by_role("listitem", name="Prompt")).to_contain_text("Ready")
    row = side.page.get_by_role("listitem", name="Translator")
    expect(row).to_contain_text("English and French")
    assert side.page.evaluate("made") == []
    row.get_by_role("button", name="Download").click()
    expect(row.get_by_role("progressbar")).to_have_js_property("value", 0.5)
    side.page.evaluate("finishDownload()")
    expect(row).to_contain_text("Ready")
    assert side.page.evaluate("made") == ["en-fr", "fr-en"]
    strip.click()
    language.select_option(label="Auto")


@pytest.mark.real_model
@pytest.mark.timeout(1800)
def test_a_real_model_answers_from_the_page(side):
    def choose(model):
        side.page.locator("button.model").click()
        side.page.get_by_role("radio", name=model).check()
        expect(side.page.locator("button.model")).to_contain_text(model)
        side.page.keyboard.press("Escape")

    # llama.cpp's threads spin, and crawl on a machine that has other work.
    side.page.evaluate("Object.defineProperty(navigator, 'hardwareConcurrency', {value: 1})")
    choose("smollm2-135m")
    try:
        with side.answering_with("This page"):
            side.begin("How tall is the tower?")
            assert "41" in side.finish(REAL_MODEL_MS)
        assert side.python("prompts") == []
    finally:
        choose("scripted")


def test_another_tab_has_its_own_conversation_and_closing_ungroups(chrome, side, home, web):
    side.ask("Hello", "Hello, keeper.")
    page = chrome.visit(f"{web.url}orders.html")
    other = chrome.click_icon(page)
    other.ask("What is this page about?", "Soup.", label="summary")
    (prompt,) = other.python("prompts")
    assert ("leeks" in prompt, "keeper" in prompt.lower()) == (True, False)
    bees = f"{web.url}bees.html"
    other.ask(f"Open {bees}", call("open_tab", url=bees), "Opened.", label="open")
    groups = chrome.groups()
    assert None is not groups["lighthouse.html"] != groups["orders.html"] == groups["bees.html"]

    home.bring_to_front()
    side.ask("Thanks", "You are welcome.")
    (prompt,) = side.python("prompts")
    assert ("Hello, keeper." in prompt, "Soup" in prompt) == (True, False)

    page.bring_to_front()
    chrome.stop_service_worker(other)
    chrome.close_panel(other)
    chrome.until(lambda: chrome.groups() == groups | {"orders.html": None, "bees.html": None})

    again = chrome.click_icon(page)
    expect(again.tabs).to_have_count(1)
    again.ask("Hello", "Hello.")
    assert (again.questions.count(), "Soup" in again.python("prompts")[0]) == (1, False)


def test_a_restricted_page_is_explained_and_a_pinned_tab_is_put_back(chrome, web):
    page = chrome.visit("chrome://version/")
    panel = chrome.click_icon(page)
    expect(panel.page.get_by_role("heading")).to_have_text("This page cannot be read")

    def tab():
        return chrome.ask("id => chrome.tabs.get(id)", panel.tab_id)

    assert tab()["groupId"] == -1
    chrome.ask("id => chrome.tabs.update(id, {pinned: true})", panel.tab_id)
    page.goto(f"{web.url}bees.html")
    expect(panel.tabs).to_have_count(1)
    assert (tab()["groupId"] > 0, tab()["pinned"]) == (True, False)
    chrome.close_panel(panel)
    chrome.until(lambda: tab()["pinned"])
    page.close()
