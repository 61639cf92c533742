"""The JavaScript API, and the tools of the page, with WebMCP both native and polyfilled."""

import pytest
from browser.pages import chromium, failure, python, run, script, seen, visit

pytestmark = pytest.mark.browser

BERTH = """async (how) => {
  window.berths = [];
  const controller = new AbortController();
  const tool = {
    name: "berth",
    description: "Book a berth.",
    inputSchema: {
      type: "object", required: ["metres"], properties: {metres: {type: "integer", maximum: 90}},
    },
    execute: ({metres}) => ({berth: berths.push(metres)}),
  };
  window.withdraw = () => controller.abort();
  if (how === "js") window.withdraw = weebill.addTool(tool);
  else await (await weebill.webMCP()).registerTool(tool, {signal: controller.signal});
}"""


@pytest.fixture(scope="module", params=["native", "polyfill"])
def page(request, host):
    native = request.param == "native"
    with chromium("chromium", *["--enable-features=WebMCP"] * native) as context:
        page = visit(context, f"{host.url}?token=secret#part")
        assert page.evaluate("'modelContext' in document") == native
        yield page
        assert page.errors == []


def results(page, *calls, text="Go on."):
    script(page, *calls, "Done.")
    return [(call["ok"], call["result"]) for call in run(page, text)["calls"]]


def test_page_tools_read_the_root_and_the_selection_but_no_query(page, host):
    page.evaluate("getSelection().selectAllChildren(document.querySelector('#first'))")
    page.get_by_role("textbox").click()
    (_, info), (_, text) = results(page, {"call": "page_info"}, {"call": "read_page"})
    assert info == {"title": "Harbour", "url": host.url, "selection": "The harbour opens at six."}
    assert text.startswith("The harbour opens at six.\n\nDues are paid")
    assert text.endswith("more characters]")


def test_page_tools_can_keep_the_query_and_name_a_missing_root(page):
    info, missing = python(
        page,
        """
info, read = weebill.browser.page_tools(root="#none", include_query=True)
return [await weebill.tools.call_tool(each, {}) for each in (info, read)]
""",
    )
    assert info["result"]["url"].endswith("?token=secret#part")
    assert not missing["ok"] and 'matches "#none"' in missing["result"]


@pytest.mark.parametrize("how", ["webmcp", "js"])
def test_a_tool_of_the_page_is_validated_and_can_come_and_go(page, how):
    page.evaluate(BERTH, how)
    attempts = [{"call": "berth", "with": {"metres": metres}} for metres in (900, 9)]
    assert results(page, *attempts) == [(True, {"berth": 1})]
    assert page.evaluate("berths") == [9]
    assert "berth" in seen(page)["requests"][0]["tools"]
    page.evaluate("withdraw()")
    results(page)
    assert "berth" not in seen(page)["requests"][0]["tools"]


def test_a_named_subset_hides_the_rest_and_a_failure_keeps_its_words(page):
    page.evaluate("""async () => {
      window.tools = new AbortController();
      const execute = () => ({content: [{type: "text", text: "It is low tide."}], isError: true});
      for (const name of ["launch", "scuttle"]) {
        await (await weebill.webMCP()).registerTool({name, description: name, execute}, tools);
      }
    }""")
    names, outcome = python(
        page,
        """
offered = weebill.browser.webmcp_tools(["launch"], confirm=False)
tools = await weebill.Agent(tools=[offered]).list_tools()
return [each.name for each in tools], await weebill.tools.call_tool(tools[0], {})
""",
    )
    page.evaluate("tools.abort()")
    assert names == ["launch"]
    assert not outcome["ok"] and "It is low tide." in outcome["result"]


def test_a_tool_that_says_nothing_of_itself_needs_approval_and_is_external(page):
    page.evaluate("""async () => {
      window.tools = new AbortController();
      const hints = {
        get_rid: undefined,
        look: {readOnlyHint: true},
        note: {destructiveHint: false, openWorldHint: false},
      };
      for (const [name, annotations] of Object.entries(hints)) {
        const tool = {name, description: name, annotations, execute: () => (document.title = name)};
        tools.signal.addEventListener("abort", weebill.addTool(tool));
        if (name !== "note") await (await weebill.webMCP()).registerTool(tool, tools);
      }
    }""")
    webmcp, added, overruled = python(
        page,
        """
from weebill.browser import js_tools, webmcp_tools
found = []
for box in (webmcp_tools(), js_tools(), js_tools(confirm=["note"], external=False)):
    tools = await weebill.Agent(tools=[box]).list_tools()
    found.append({each.name: [each.reads, each.confirm, each.external] for each in tools})
return found
""",
    )
    page.evaluate("tools.abort()")
    assert webmcp == {"get_rid": [False, True, True], "look": [True, False, True]}
    assert added == webmcp | {"note": [False, False, False]}
    assert (overruled["get_rid"], overruled["note"]) == ([False] * 3, [False, True, False])


def test_a_consequential_tool_needs_approval_whatever_the_app_says(page):
    page.evaluate("""async () => {
      window.tools = new AbortController();
      await weebill.publishTools({names: ["tide", "pay"], signal: tools.signal});
      for (const [name, consequentialHint] of [["sell", true], ["sort", false]]) {
        const tool = {name, description: name, annotations: {consequentialHint}, execute() {}};
        await (await weebill.webMCP()).registerTool(tool, tools);
      }
    }""")
    asks = python(
        page,
        """
tools = await weebill.Agent(tools=[weebill.browser.webmcp_tools(confirm=False)]).list_tools()
return {each.name: each.confirm for each in tools}
""",
    )
    marked = page.evaluate("""async () => (await document.modelContext.getTools())
      .filter((tool) => tool.annotations?.consequentialHint).map((tool) => tool.name)""")
    page.evaluate("tools.abort()")
    assert (asks, sorted(marked)) == ({"sell": True, "sort": False}, ["pay", "sell"])


def test_a_chrome_whose_execute_tool_takes_text_gets_the_arguments_once(page):
    page.evaluate(BERTH, "webmcp")
    page.evaluate("""() => {
      const context = document.modelContext;
      const real = context.executeTool.bind(context);
      const takesText = !String(context.executeTool).includes("[native code]");
      // Bound, so that it looks native. A DOMString parameter converts what it is given.
      context.executeTool = ((tool, input) =>
        real(tool, takesText ? `${input}` : JSON.parse(`${input}`))).bind(context);
    }""")
    outcome = results(page, {"call": "berth", "with": {"metres": 9}})
    page.evaluate("delete document.modelContext.executeTool, withdraw()")
    assert (outcome, page.evaluate("berths")) == ([(True, {"berth": 1})], [9])


def test_published_tools_are_validated_and_still_need_approval(page):
    script(page)
    names, (good, bad, refused) = page.evaluate("""async () => {
      const controller = new AbortController();
      const names = await weebill.publishTools({names: ["tide", "pay"], signal: controller.signal});
      const context = document.modelContext;
      const native = String(context.executeTool).includes("[native code]");
      const call = async (name, input) => {
        const tool = (await context.getTools()).find((each) => each.name === name);
        return JSON.parse(await context.executeTool(tool, native ? input : JSON.stringify(input)));
      };
      const answers = [
        await call("tide", {port: "Brest"}), await call("tide", {}), await call("pay", {pounds: 5}),
      ];
      controller.abort();
      return [names, answers];
    }""")
    assert names == ["tide", "pay"]
    assert good == {"content": [{"type": "text", "text": "Brest: 06:40"}], "isError": False}
    assert bad["isError"] and "port" in bad["content"][0]["text"]
    assert refused["isError"] and seen(page)["paid"] == []


def test_run_gives_typed_output_and_errors_keep_their_names(page):
    schema = {"type": "object", "properties": {"at": {"type": "string"}}, "required": ["at"]}
    script(page, '{"at": "06:40"}')
    assert run(page, "When?", agent="plain", output=schema)["output"] == {"at": "06:40"}
    name, message = failure(page, "weebill.run('Hi', {agent: 'nobody'})")
    assert name == "UsageError" and "plain" in message


def test_leaving_a_stream_frees_its_session(page):
    script(page, ["One two ", {"wait": 600}], "Next.")
    first, second = page.evaluate("""async () => {
      const session = {session: "left", persist: false};
      let event;
      for await (event of weebill.stream("Count.", session)) if (event.type === "text") break;
      return [event.text, (await weebill.run("Again.", session)).text];
    }""")
    assert first.startswith("One") and second == "Next."
