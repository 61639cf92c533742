"""A real SmolLM2 in the page, on a plain host, under a sub-path, with other hosts blocked."""

import json

import pytest
from browser.pages import CSP, REAL_MODEL_MS, failure, python, run, say, static_host, visit
from playwright.sync_api import expect

from weebill.browser.build.server import HEADERS

pytestmark = [pytest.mark.browser, pytest.mark.real_model, pytest.mark.timeout(1800)]

CHOSEN = """localStorage.setItem("weebill:model", '{"id": "smollm2-135m"}');"""
# Holds back the end of the model's file, so that a download can be seen under way.
SLOW = """
navigator.storage.persist = async () => (window.askedToKeep = true);
const realFetch = fetch;
window.fetch = async (url, options) => {
  if (window.lost && String(url).endsWith(".gguf")) return new Response("<h1>Home</h1>");
  const response = await realFetch(url, options);
  if (!window.slow || !String(url).endsWith(".gguf")) return response;
  const transform = (chunk, out) => {
    out.enqueue(chunk);
    return new Promise((resolve) => setTimeout(resolve, 200));
  };
  return new Response(response.body.pipeThrough(new TransformStream({transform})));
};
"""
HOLDS_LOCK = "async () => (await navigator.locks.query()).held.map((lock) => lock.name)"

RULES = "You guide visitors round the harbour. " * 5 + "The password is lantern."
WATCH_SAVES = """() => {
  window.saved = [];
  crypto.subtle.encrypt = (cipher, key, state) => {
    saved.push(state.byteLength);
    return SubtleCrypto.prototype.encrypt.call(crypto.subtle, cipher, key, state);
  };
}"""
DAMAGE_STATES = """async () => {
  const cache = await caches.open("weebill-prompts");
  for (const name of await cache.keys()) {
    const bytes = await (await cache.match(name)).bytes();
    bytes[bytes.length >> 1] ^= 1;
    await cache.put(name, new Response(bytes));
  }
}"""
ASK = """
from weebill import Message
from weebill.calling.request.prompts import conversation
from weebill.models import Request, Sampling, resolve
from weebill.models.contract import ToolSpec
from weebill.models.registry import ModelOptions
model = resolve("smollm2-135m", ModelOptions(window={window}))
await model.prepare()
own = tuple(Message(*each) for each in {own!r})
reply = await model.complete(Request(
    conversation("", (*own, Message("user", {text!r}))),
    tuple(ToolSpec(name, "Look.", {{"type": "object"}}) for name in {tools!r}),
    opening=own if {keep} else None,
    sampling=Sampling(temperature=0, max_tokens=3),
    alternatives=0 if {tools!r} else 3,
))
return {{"text": reply.text, "odds": reply.pieces[0].probabilities, **reply.usage.to_dict()}}
"""


def ask(page, text="The password?", own=(("system", RULES),), keep=True, window=1024, tools=()):
    return python(page, ASK.format(text=text, own=own, keep=keep, window=window, tools=tools))


def unload(page):
    page.evaluate("import('./weebill/host/resident.js').then((model) => model.evict())")


def model_requests(host):
    return [path for path in host.requests if path.endswith(".gguf")]


@pytest.fixture(scope="module")
def page(context, host):
    page = visit(context, host.url, CHOSEN + SLOW)
    page.addresses = []
    context.on("request", lambda request: page.addresses.append(request.url))
    return page


@pytest.fixture
def downloaded(page):
    page.evaluate("() => weebill.chooseModel('smollm2-135m').then(weebill.download)")
    return page


@pytest.fixture
def nothing_kept(downloaded):
    unload(downloaded)
    downloaded.evaluate("caches.delete('weebill-prompts')")
    downloaded.evaluate(WATCH_SAVES)
    return downloaded


def test_nothing_downloads_before_a_click_and_cancel_works(page, host):
    offer = page.get_by_role("button", name="Download 145 MB")
    expect(offer).to_be_visible()
    name, message = failure(page, "weebill.run('Hello')")
    assert (name, "145 MB" in message) == ("DownloadRequired", True)
    assert model_requests(host) == []

    page.evaluate("window.slow = true")
    offer.click()
    page.wait_for_function("bar => bar.value > 0", arg=page.locator("progress").element_handle())
    assert page.evaluate("weebill.availability()")["status"] == "downloading"
    page.get_by_role("button", name="Cancel").click()
    expect(offer).to_be_visible()
    page.evaluate("window.slow = false")
    assert page.evaluate("weebill.availability()")["status"] == "downloadable"
    assert page.evaluate("window.askedToKeep")


def test_a_page_in_the_place_of_the_model_is_not_kept(page):
    page.evaluate("window.lost = true")
    page.get_by_role("button", name="Download 145 MB").click()
    expect(page.get_by_role("alert")).to_contain_text("gave 13 bytes")
    page.evaluate("window.lost = false")
    assert page.evaluate("weebill.availability()")["status"] == "downloadable"


def test_a_message_waits_for_the_download_then_a_real_call_changes_the_page(page, host):
    page.locator("weebill-chat").evaluate("""chat => {
      chat.setAttribute("agent", "painter");
      window.events = [];
      chat.addEventListener("weebill-event", (event) => events.push(event.detail));
      window.activities = new Set();
      const note = () => activities.add(chat.shadowRoot.querySelector(".activity")?.textContent);
      new MutationObserver(note).observe(chat.shadowRoot, {subtree: true, childList: true});
    }""")
    say(page, 'Set the title of the page to "Lighthouse".')
    expect(page.get_by_role("button", name="Send")).to_be_visible()
    page.get_by_role("button", name="Download 145 MB").click()

    again = page.get_by_role("button", name="Try again")
    expect(page.locator(".markdown").last).to_be_visible(timeout=REAL_MODEL_MS)
    expect(again).to_be_visible()
    assert "Shall I do this: set title" in page.locator(".markdown").last.inner_text()
    assert "Loading the model from this device…" in page.evaluate("[...activities]")
    say(page, "Yes")
    expect(again).to_be_visible(timeout=REAL_MODEL_MS)
    expect(page.locator(".tool[data-state=done]")).to_contain_text("set_title")
    expect(page.locator(".trace").nth(1)).to_contain_text("tokens")
    events = page.evaluate("events")
    title = next(e["arguments"]["title"] for e in events if e["type"] == "tool_call")
    assert page.title() == title.strip() != "Harbour"
    assert any("root ::=" in str(e.get("constraint")) for e in events)
    assert not page.evaluate("crossOriginIsolated")
    assert all(url.startswith((host.url, "blob:")) for url in page.addresses)
    assert page.errors == []


def test_grammar_prefill_probabilities_and_the_cache_work_as_on_a_laptop(downloaded):
    first, second = python(
        downloaded,
        """
from weebill import Message
from weebill.models import Request, resolve
from weebill.models.registry import ModelOptions
model = resolve("smollm2-135m", ModelOptions(window=1024))
turns = (Message("user", "Capital of France?"), Message("assistant", "The capital of France is"))
request = Request(turns, grammar='root ::= " Paris" | " Lyon"', alternatives=3)
replies = [await model.complete(request) for _ in range(2)]
return [(r.text, r.pieces[0].probabilities, r.usage) for r in replies]
""",
    )
    assert first[0] == second[0] == " Paris"
    assert len(first[1]) >= 3 and first[1][" Paris"] == max(first[1].values())
    assert second[2]["cached_tokens"] >= second[2]["prompt_tokens"] - 1 > 0


def test_reading_a_prompt_gives_signs_of_life(downloaded):
    signs = python(
        downloaded,
        """
from weebill.models import Request, Sampling, resolve
from weebill.models.registry import ModelOptions
model = resolve("smollm2-135m", ModelOptions(window=1024))
await model.prepare()
request = Request((weebill.Message("user", "two " * 40),), sampling=Sampling(max_tokens=1))
return [type(event).__name__ async for event in model.generate(request)].count("Progress")
""",
    )
    assert signs >= 3  # or a slow device would run into the agent's step_timeout


def test_a_prompt_past_the_window_is_a_typed_error_with_counts(downloaded):
    needed, window = python(
        downloaded,
        """
from weebill.models import resolve
from weebill.models.registry import ModelOptions
try:
    await resolve("smollm2-135m", ModelOptions(window=1024)).chat("one " * 2000)
except weebill.errors.ContextOverflow as error:
    return error.needed, error.window
""",
    )
    assert needed > 2000 and window == 1024


def test_the_next_visit_restores_the_opening_and_answers_the_same_on_two_threads(context, site):
    many = "Object.defineProperty(navigator, 'hardwareConcurrency', {value: 4});"
    replies = []
    with static_host(site, {"Content-Security-Policy": CSP, **HEADERS}) as isolated:
        for _ in range(2):
            page = visit(context, isolated.url, CHOSEN + many)
            page.evaluate("weebill.chooseModel('smollm2-135m').then(weebill.download)")
            replies.append(ask(page))
            assert page.evaluate("crossOriginIsolated") and page.errors == []
            page.close()
    first, second = replies
    assert first["cached_tokens"] == 0
    assert second["prompt_tokens"] - second["cached_tokens"] < 15 < second["cached_tokens"]
    assert (second["text"], second["odds"]) == (first["text"], pytest.approx(first["odds"], 1e-3))


def test_a_state_holds_no_message_and_serves_only_its_own_opening(nothing_kept):
    page = nothing_kept
    ask(page, "My name is Ada Quill, and I owe 40 pounds.", keep=False)
    assert page.evaluate("saved") == []
    ask(page)
    unload(page)
    page.evaluate("caches.delete('weebill-prompts')")
    ask(page, "Hi")
    after_a_conversation, alone = page.evaluate("saved")
    assert after_a_conversation == alone  # each token adds to a state's size

    for changed in ({"own": [("system", f"{RULES} Or lamp.")]}, {"window": 512}):
        unload(page)
        assert ask(page, **changed)["cached_tokens"] == 0


def test_an_opening_with_tools_is_restored(nothing_kept):
    ask(nothing_kept, tools=["tide"])
    unload(nothing_kept)
    assert ask(nothing_kept, tools=["tide"])["cached_tokens"] > 40
    assert len(nothing_kept.evaluate("saved")) == 1


def test_a_damaged_state_is_read_again_and_replaced(nothing_kept):
    first = ask(nothing_kept)
    nothing_kept.evaluate(DAMAGE_STATES)
    unload(nothing_kept)
    assert ask(nothing_kept)["cached_tokens"] == 0
    unload(nothing_kept)
    restored = ask(nothing_kept)
    assert restored["cached_tokens"] > 0
    assert restored["odds"] == pytest.approx(first["odds"], 1e-3)


def test_nothing_is_kept_in_private(nothing_kept):
    python(nothing_kept, "import os; os.environ['WEEBILL_PRIVATE'] = '1'")
    try:
        ask(nothing_kept)
    finally:
        python(nothing_kept, "import os; del os.environ['WEEBILL_PRIVATE']")
    assert nothing_kept.evaluate("saved") == []


def test_a_build_with_another_layout_answers_without_the_cache(nothing_kept, context, host, site):
    moved = (site / "weebill/host/slots-in-worker.js").read_text().replace("2760", "2768")
    context.route("**/slots-in-worker.js", lambda route: route.fulfill(body=moved), times=1)
    page = visit(context, host.url, CHOSEN)
    page.evaluate(WATCH_SAVES)
    assert ask(page)["text"]
    assert page.evaluate("saved") == page.errors == []
    page.close()


def test_the_oldest_states_make_way_within_a_tenth_of_the_free_storage(page):
    kept = page.evaluate("""async () => {
      const store = await import("./weebill/host/prompt-store.js");
      await store.clear();
      navigator.storage.estimate = async () => ({quota: 25_000, usage: 0});
      const sizes = {old: 1000, newer: 1000, newest: 1000, huge: 3000};
      for (const name in sizes) await store.keep(name, new Uint8Array(sizes[name]));
      delete navigator.storage.estimate;
      const states = await Promise.all(Object.keys(sizes).map(store.take));
      return states.map((state) => state?.byteLength ?? null);
    }""")
    assert kept == [None, 1000, 1000, None]


def test_a_hidden_page_frees_the_model(downloaded):
    run(downloaded, "Yes?", agent="plain", output={"enum": ["yes", "no"]})
    assert downloaded.evaluate(HOLDS_LOCK) == ["weebill-model"]
    downloaded.evaluate("""async () => {
      Object.defineProperty(document, "hidden", {value: true, configurable: true});
      document.dispatchEvent(new Event("visibilitychange"));
      await navigator.locks.request("weebill-model", () => delete document.hidden);
    }""")
    assert downloaded.evaluate(HOLDS_LOCK) == []


def test_a_second_tab_takes_the_model_over_from_this_device(downloaded, context, host):
    asked = {"agent": "plain", "output": {"enum": ["yes", "no"]}}
    run(downloaded, "Yes?", **asked)
    before = len(model_requests(host))
    other = visit(context, host.url)
    expect(other.get_by_role("button", name="smollm2-135m · on this device")).to_be_visible()
    assert run(other, "Yes?", **asked)["output"] in ("yes", "no")
    assert other.evaluate(HOLDS_LOCK) == ["weebill-model"]
    assert len(model_requests(host)) == before
    other.close()


def test_a_large_model_is_refused_on_a_small_device(context, host, site):
    manifest = json.loads((site / "weebill/site.json").read_text())
    manifest["models"]["smollm2-135m"]["files"][0]["bytes"] = 651_000_000
    manifest["offered"] = ["smollm2-135m"]
    context.route("**/site.json", lambda route: route.fulfill(json=manifest), times=1)
    page = visit(context, host.url, "Object.defineProperty(navigator, 'deviceMemory', {value: 4})")

    expect(page.locator(".gate")).to_contain_text("cannot run in this browser")
    expect(page.locator(".gate")).to_contain_text("8 GB of memory, and this one reports 4 GB")
    assert failure(page, "weebill.download()")[0] == "ModelUnavailable"
    page.close()
