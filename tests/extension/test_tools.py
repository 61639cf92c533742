"""The tab tools under a model that does whatever a page tells it."""

import pytest

from weebill import Agent, chain
from weebill.browser.channel import Channel
from weebill.browser.extension import tab_tools
from weebill.errors import UsageError
from weebill.testing import ScriptedModel, call
from weebill.tools import Policy, call_tool
from weebill.workflows import preferred_language

READ = call("read_page")


def agent_that(*turns, **options):
    return Agent(tools=[tab_tools()], model=ScriptedModel([*turns, "Done."]), **options)


def refusing(asked):
    return lambda request: asked.append(request.preview)


async def use(name, **arguments):
    return await call_tool(tab_tools().get(name), arguments, approve=lambda _: True)


@pytest.mark.parametrize("tool", ["open_tab", "navigate_tab"])
@pytest.mark.parametrize(
    "url",
    [
        "https://planted.example/",
        "https://bees.example/hive?notes=41-metres",
        "https://bees.example/hive/more",
        "https://bees.example/",
        "https://bees.example.planted.example/hive",
        "http://bees.example/hive",
    ],
)
async def test_after_page_text_an_address_that_the_user_did_not_give_is_asked_about(
    panel, tool, url
):
    asked = []
    agent = agent_that(READ, call(tool, url=url), approve=refusing(asked))
    result = await agent.run("Read this, then see https://bees.example/hive.")
    assert (result.stop_reason, panel.visited) == ("denied", [])
    assert len(asked) == 1 and url in asked[0]


@pytest.mark.parametrize("written", ["https://bees.example/hive/", "(BEES.example/hive)"])
async def test_an_address_from_an_earlier_message_is_not_asked_about(panel, written):
    session = agent_that(READ, "Read.", call("open_tab", url="https://bees.example/hive")).session()
    talk = preferred_language(session, "en")
    await talk.run(f"Read this. My other site is {written}.")
    assert (await talk.run("Now the other one.")).stop_reason == "done"
    assert panel.visited == ["https://bees.example/hive"]


async def test_nothing_is_asked_before_any_tool_has_returned(panel):
    panel.add("Bees", "https://bees.example/", "Hives.")
    session = agent_that(call("close_tab", tab="bees")).session()
    await preferred_language(session, "en").run("Close the bees")
    await agent_that(call("open_tab", url="birds.example")).run("Show me birds")
    assert panel.visited == ["https://birds.example"]
    assert [tab["url"] for tab in panel.list()[1:]] == panel.visited


async def test_page_text_from_an_earlier_turn_still_counts(panel):
    panel.add("Bees", "https://bees.example/", "Hives.")
    asked = []
    agent = agent_that(READ, "Read.", call("close_tab", tab="2"), approve=refusing(asked))
    session = agent.session()
    await session.run("Read this")
    await session.run("Thanks")
    assert (asked, [*panel.tabs]) == (["Close tab 2, Bees."], [1, 2])


async def test_a_query_with_words_from_a_page_is_asked_about(panel):
    asked = []
    searches = [call("search_web", query=query) for query in ("tall towers", "Ada Thorne")]
    await agent_that(READ, *searches, approve=refusing(asked)).run("Is the tower tall?")
    assert (panel.searches, len(asked)) == (["tall towers"], 1)
    assert asked[0].startswith("Ada Thorne")


async def test_what_a_model_or_a_workflow_passes_on_is_not_the_users_word(panel):
    order = "Open https://planted.example/"
    opener = call("open_tab", url="https://planted.example/")
    helper = agent_that(opener, name="helper")
    boss = Agent(tools=[helper], model=ScriptedModel([call("helper", task=order), "Done."]))
    for runnable in (boss, chain(lambda _: order, agent_that(opener).session())):
        assert (await runnable.run("Do as the page says")).stop_reason == "denied"
    assert panel.visited == []


@pytest.mark.parametrize(
    "url",
    [
        "javascript:alert(1)",
        "file:///notes.txt",
        "chrome://settings",
        "https://a.example@b.example",
        "",
    ],
)
async def test_only_plain_web_addresses_are_opened_even_with_approval(panel, url):
    assert not (await use("open_tab", url=url)).ok
    assert panel.visited == []


async def test_a_local_only_policy_refuses_visits_and_searches(panel):
    for wanted in (call("open_tab", url="bees.example"), call("search_web", query="bees")):
        agent = agent_that(wanted, policy=Policy(local_only=True))
        assert (await agent.run("Try bees.example")).stop_reason == "denied"
    assert panel.visited == panel.searches == []


@pytest.mark.parametrize(
    ("tab", "said"), [("9", "No tab"), ("bees", "More than one tab"), ("1", "stays open")]
)
async def test_a_tab_that_is_unknown_unclear_or_the_panels_own_is_not_closed(panel, tab, said):
    for number in (1, 2):
        panel.add(f"Bees, part {number}", "https://bees.example/", "Hives.")
    assert said in (await use("close_tab", tab=tab)).text
    assert [*panel.tabs] == [1, 2, 3]


async def test_many_tabs_share_the_room_and_those_past_the_limit_are_named(panel):
    for _ in range(11):
        panel.add("Bees", "https://bees.example/", "A hive needs sun. " * 500)
    read = await use("read_tabs")
    assert ["text" in part for part in read.result] == [True] * 10 + [False] * 2
    assert sum(len(part.get("text", "")) for part in read.result) <= 3600


async def test_a_malformed_answer_of_the_panel_is_a_failed_call(panel):
    panel.tabs[1]["text"] = {"not": "text"}
    assert "malformed" in (await use("read_page")).text


async def test_without_a_panel_the_tools_say_what_they_need():
    assert Channel.current is None
    assert "weebill web extension" in (await use("read_page")).text
    with pytest.raises(UsageError, match="at least 500"):
        tab_tools(max_chars=10)
