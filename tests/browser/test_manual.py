"""The JavaScript of docs/browser.md runs. test_javascript.py has its excerpt for Vite."""

import re

import pytest
from browser.pages import run, script, visit
from snippets import ROOT

pytestmark = pytest.mark.browser

MANUAL = (ROOT / "docs/browser.md").read_text(encoding="utf-8")
TOOLS, API = re.findall(r"(?<!-->)\n```js\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE)


def test_the_blocks_register_a_tool_and_stream_a_reply(context, host):
    page = visit(context, host.url)

    def load(name, source):
        page.route(f"**/{name}", lambda to: to.fulfill(body=source, content_type="text/javascript"))
        page.evaluate("address => import(address).then(() => {})", host.url + name)

    load("first.js", TOOLS)
    script(page, {"call": "set_title", "with": {"title": "Quay"}}, "Done.")
    run(page, "Set the title to Quay.")
    assert page.title() == "Quay"
    assert "tide" in page.evaluate(
        "async () => (await document.modelContext.getTools()).map((tool) => tool.name)"
    )

    page.evaluate("() => { window.answer = document.createElement('p'); }")
    script(page, "Shoes.", "Ahoy there.")
    load("second.js", API.replace('"wishes"', '"plain"'))
    assert (page.evaluate("answer.textContent"), page.errors) == ("Ahoy there.", [])
