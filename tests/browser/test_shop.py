"""The example shop, built from the wheel and served by `weebill web serve`."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from browser.pages import say, visit
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

ROOT = Path(__file__).parents[2]
COMMAND = "import sys, weebill.cli as c; assert 'installed' in c.__file__; sys.exit(c.main())"
# Plays Chrome's model. A request with a constraint takes the next of `replies`.
MODEL = """
window.replies = [];
window.instructions = [];
const session = {
  contextWindow: 6000, contextUsage: 0, destroy() {}, addEventListener() {},
  clone: async () => session,
  measureContextUsage: async () => 1,
  promptStreaming: (input, options) =>
    [options?.responseConstraint ? JSON.stringify(replies.shift() ?? []) : words(input)],
};
// The checks' questions about a clear order.
const ANSWERS = [
  [/do this now\\?|Did the user say that/, "yes"],
  [/an if or an unless\\?|more actions than these\\?/, "no"],
  [/Change it by/, "to"],
  [/Message: /, "The user wants it.\\nKind: order"],
];
function words(input) {
  const asked = JSON.stringify([input].flat().at(-1));
  return ANSWERS.find(([question]) => question.test(asked))?.[1] ?? "Here you are.";
}
window.LanguageModel = {
  availability: async () => "available",
  create: async (options) => (instructions.push(JSON.stringify(options)), session),
};
"""


@pytest.fixture(scope="module")
def page(context, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", folder, ROOT]
    subprocess.run(pip, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "installed")
    web = [sys.executable, "-c", COMMAND, "web"]
    place = {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(folder / "installed")}}
    subprocess.run([*web, "build", ROOT / "examples/shop/app.py"], check=True, **place)
    serve = [*web, "serve", "--port", "0", "--output", "ndjson"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, **place) as server:
        try:
            page = visit(context, json.loads(server.stdout.readline())["url"], MODEL)
            expect(page.locator(".model[data-state=available]")).to_be_visible()
            yield page
        finally:
            server.terminate()
    assert page.errors == []


def reply(page, *values):
    page.evaluate("values => { window.replies = values; }", list(values))


def ask(page, text, tool, **arguments):
    reply(page, [{"name": tool, "arguments": arguments}])
    say(page, text)


def test_the_server_isolates_the_page_so_that_threads_work(page):
    assert page.evaluate("crossOriginIsolated")


def test_the_assistant_searches_and_fills_the_cart(page):
    ask(page, "Search for jackets", "search_products", query="jackets")
    expect(page.locator("#products h2")).to_have_text(["Squall Shell", "Ember Parka"])
    expect(page.get_by_role("button", name="Try again")).to_be_visible()
    ask(page, "Add 2 Ember Parka to my cart", "add_to_cart", product="Ember Parka", quantity=2)
    expect(page.locator("#count")).to_have_text("2")
    expect(page.get_by_role("button", name="Try again")).to_be_visible()
    assert "Returns are free" in str(page.evaluate("instructions"))


def test_a_wish_becomes_a_filter(page):
    reply(page, {"category": "shoes", "max_price": 100})
    page.get_by_label("Describe what you want").fill("shoes for under 100 dollars")
    page.keyboard.press("Enter")
    expect(page.locator("#products h2")).to_have_text(["Ridge Runner", "Creek Sandal"])


def test_pasted_text_fills_the_form_and_an_order_needs_approval(page):
    address = {
        "name": "Sam Example",
        "street": "1 Sample St",
        "town": "Hobart",
        "phone": "555-0142",
    }
    page.get_by_role("button", name="Add", exact=True).first.click()
    page.locator("#open-cart").click()
    reply(page, address)
    page.get_by_label("Text with your address").fill(", ".join(address.values()))
    page.get_by_role("button", name="Fill in the form").click()
    for name, value in address.items():
        expect(page.locator(f"#delivery [name={name}]")).to_have_value(value)
    page.keyboard.press("Escape")

    ask(page, "Place the order", "place_order")
    expect(page.locator(".approval")).to_contain_text("1 × Ridge Runner, $89")
    count = page.locator("#count").inner_text()
    page.reload()
    expect(page.locator(".approval")).to_contain_text("1 Sample St, Hobart")
    assert page.locator("#count").inner_text() == count != "0"
    page.get_by_role("button", name="Allow").click()
    expect(page.locator("#count")).to_have_text("0")
