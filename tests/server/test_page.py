"""The chat at `/`, in Chromium."""

import pytest
from browser.chat import press, settled
from browser.pages import chromium, say, visit
from fastapi import FastAPI
from playwright.sync_api import expect
from server.talk import cashier, echo

from weebill import Agent, chain, step
from weebill.server import asgi_app
from weebill.testing import Delayed, ScriptedModel, call

pytestmark = pytest.mark.browser

MARKDOWN = """## Paid
It was **5 pounds**, *today*, by `card_one` to snake_case_name: <img src=x> [receipt](https://shop.example/r)

1. First
   - inside
2. Second

| Item | Price |
|---|--:|
| Tea | 5 |

```python
print("**not bold**")
```"""
# Keeps all that the server sends from now on, streams included.
EAVESDROP = """() => {
  const send = fetch;
  window.received = [];
  window.fetch = async (...request) => {
    const response = await send(...request);
    received.push(response.clone().text());
    return response;
  };
}"""


# For this module only: Playwright's loop would stand in the way of async tests.
@pytest.fixture(scope="module")
def browser():
    with chromium() as context:
        yield context.browser


@pytest.fixture
def visitor(browser):
    """Opens a page in a browser profile of its own."""
    pages = []

    def visitor(url):
        pages.append(visit(browser.new_context(), url))
        return pages[-1]

    yield visitor
    for page in pages:
        page.context.close()
        assert page.errors == []


def test_an_approval_outlasts_a_reload_and_is_the_visitors_alone(serve, visitor):
    paid = []
    url = serve(
        cashier(paid, [call("pay", amount=5), MARKDOWN, call("pay", amount=9)], name="till")
    )
    page = visitor(url)
    page.evaluate(EAVESDROP)
    expect(page.get_by_text("till · on the server")).to_be_visible()
    say(page, "Pay 5.")
    expect(page.get_by_text("Allow pay?")).to_be_visible()
    received = str(page.evaluate("Promise.all(received)"))
    assert "Pay 5." in received and "secret instruction" not in received

    stranger = visitor(url)
    expect(stranger.get_by_text("till · on the server")).to_be_visible()
    tab = visit(page.context, url)
    expect(tab.get_by_text("Allow pay?")).to_be_visible()
    assert paid == [] and stranger.locator("article").count() == 0
    press(tab, "Allow")
    settled(tab)
    assert paid == [5]
    drawn = {
        "h3": ["Paid"],
        "strong": ["5 pounds"],
        "em": ["today"],
        "code": ["card_one", 'print("**not bold**")'],
        "a": ["receipt"],
        "ol > li > ul > li": ["inside"],
        "td": ["Tea", "5"],
        "img": [],
    }
    for selector, texts in drawn.items():
        expect(page.locator(f".markdown {selector}")).to_have_text(texts)

    say(page, "Pay 9.")
    press(page, "Deny")
    settled(page)
    expect(page.locator(".markdown").last).to_contain_text("not approved")
    assert paid == [5]
    press(page, "New chat")
    expect(tab.locator("article")).to_have_count(0)


DRAWN = {
    "```print(1)```\nDone.": "<p><code>print(1)</code><br>Done.</p>",
    "```\na\n````\nDone.": '<pre tabindex="0"><code>a</code></pre><p>Done.</p>',
    "So:\n\n    if a:\n        b": '<p>So:</p><pre tabindex="0"><code>if a:\n    b</code></pre>',
    "- a\n\t- b": "<ul><li>a<ul><li>b</li></ul></li></ul>",
    "-     a": "<ul><li>a</li></ul>",
    "имя_файла_тут _так_": "<p>имя_файла_тут <em>так</em></p>",
    "src/*/*.py (a)*(b)*(c) *so*": "<p>src/*/*.py (a)*(b)*(c) <em>so</em></p>",
    "handlers[0](event) [a](javascript:b)": "<p>handlers[0](event) [a](javascript:b)</p>",
}
DRAW = """async (pieces) => {
  const { Markdown, loadMarkdown } = await import("./weebill/chat/markdown.js");
  await loadMarkdown();
  const reply = new Markdown();
  for (const piece of pieces) {
    reply.append(piece);
    reply.draw();
  }
  return reply.element.innerHTML;
}"""


def test_markdown_loses_none_of_a_replys_text(serve, visitor):
    page = visitor(serve(echo()))
    for text, html in DRAWN.items():
        assert [page.evaluate(DRAW, pieces) for pieces in ([text], list(text))] == [html] * 2
    address = "https://shop.example/Tea_(meal)"
    assert f'href="{address}"' in page.evaluate(DRAW, [f'[tea]({address} "Tea")'])
    for mark in ("1. ", ">"):
        assert "end" in page.evaluate(DRAW, [mark * 6000 + "end"])


@pytest.mark.parametrize("can_pause", [True, False])
def test_a_workflow_asks_too(serve, visitor, can_pause):
    paid = []
    till = cashier(paid, [call("pay", amount=5), "Paid."])

    async def by_hand(text):
        return (await till.run(text)).text

    page = visitor(serve(chain(till if can_pause else by_hand, step(str.upper))))
    say(page, "Pay 5.")
    expect(page.get_by_text("Allow pay?")).to_be_visible()
    if can_pause:
        page.reload()
    assert paid == []
    page.get_by_text("More options").click()
    page.get_by_role("textbox", name="amount").fill("4")
    press(page, "Allow with changes")
    expect(page.locator(".markdown")).to_have_text("PAID.")
    assert paid == [4]


def test_mounted_behind_a_key_with_stop_and_another_model(host, visitor):
    slow = Agent(model=ScriptedModel([["Let me see ", Delayed(600)], "Seen."]), name="slow")
    service = FastAPI()
    service.mount("/ai", asgi_app(slow, models=echo().model, api_key="sesame"))
    page = visitor(f"{host(service)}/ai/")
    page.get_by_label("This server needs its API key").last.fill("wrong")
    press(page, "Continue")
    expect(page.get_by_text("That key is not the server's.")).to_be_visible()
    page.get_by_label("This server needs its API key").last.fill("sesame")
    press(page, "Continue")

    say(page, "Look.")
    expect(page.locator(".markdown")).to_contain_text("Let me")
    page.keyboard.press("Escape")
    press(page, "Try again")
    expect(page.locator(".markdown")).to_have_text("Seen.")
    settled(page)

    page.get_by_role("button", name="slow · on the server").click()
    page.get_by_role("radio", name="scripted").check()
    expect(page.get_by_text("scripted · on the server")).to_be_visible()
    say(page, "Echo.")
    expect(page.locator(".markdown")).to_have_text(["Echo."])
    settled(page)
    page.reload()
    expect(page.locator(".markdown")).to_have_text(["Echo."])
