"""How the panel's agent chooses to answer, and what its model is then shown."""

import pytest

from weebill.browser.extension import page_agent
from weebill.browser.extension.build import DEFAULT_APP, STARTERS
from weebill.core.apps import load_app
from weebill.testing import ScriptedModel, call
from weebill.workflows import preferred_language

FILLER = "Gulls wheel over the quay while boats come home with the tide. " * 5 + "\n\n"


def small(reply="Fine.", **capabilities):
    """A model that the planner does not ask to choose."""
    return ScriptedModel(lambda _: reply, profile="strict", **capabilities)


def route(result):
    return next(e.data["source"] for e in result.events if e.type == "notice" and e.kind == "plan")


def prompt(model):
    return "\n".join(message.content for message in model.requests[-1].messages)


def names(result):
    return [each.name for each in result.calls]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Hello!", "chat"),
        ("Write a haiku about rain.", "chat"),
        ("What is the capital of Peru?", "chat"),
        ("Don't search the web, just tell me a joke.", "chat"),
        ("Summarize this: " + FILLER * 2, "chat"),
        ("What is this about?", "page"),
        ("How tall is the tower?", "page"),
        ("Search this page for keepers", "page"),
        ("What is the latest date in the article?", "page"),
        ("Does this page say I can book online?", "page"),
        ("tl;dr", "page"),
        ("Summarize Node.js", "chat"),
        ("Explain my selection", "selection"),
        ("Compare my tabs", "tabs"),
        ("Search the web for puffins", "research"),
        ("Could you look up where puffins nest?", "research"),
        ("Any news on puffins?", "research"),
        ("Find more articles like this", "research"),
        ("Which tabs are open?", "tools"),
        ("Close the one on bees", "tools"),
    ],
)
async def test_the_wording_and_the_page_choose_the_route(panel, message, expected):
    result = await page_agent(model=small()).run(message)
    assert route(result) == expected
    assert bool(panel.searches) == (expected == "research")


@pytest.mark.parametrize("starter", STARTERS)
async def test_each_chip_is_answered_from_the_page(panel, starter):
    model = small("- It is old.")
    result = await load_app(DEFAULT_APP).replace(model=model).run(starter.partition("=")[2])
    assert (route(result), names(result), result.text) == ("page", ["read_page"], "- It is old.")
    assert "Keepers lived there" in prompt(model)


async def test_a_larger_model_chooses_where_the_wording_does_not(panel):
    model = ScriptedModel(['"research"', "frailecillos puffins", "En acantilados."])
    result = await page_agent(model=model).run("¿Dónde anidan los frailecillos?")
    assert (route(result), panel.searches) == ("research", ["frailecillos puffins"])
    assert "Skerry" not in str(model.requests[:2])


async def test_one_conversation_passes_through_page_chat_and_research(panel):
    model = small()
    session = page_agent(model=model).session()
    assert route(await session.run("How tall is the tower?")) == "page"
    assert route(await session.run("And why?")) == "page"
    assert route(await session.run("Tell me a joke.")) == "chat"
    assert "How tall is the tower?" in prompt(model)
    assert "41 metres" not in prompt(model)
    assert route(await session.run("Search the web for puffins")) == "research"
    assert not any(request.tools for request in model.requests)


async def test_of_a_long_page_the_model_gets_the_part_that_is_asked_about(panel):
    panel.tabs[1]["text"] = FILLER * 700 + "The foghorn sounds twice a minute.\n\n" + FILLER * 700
    model = small(window=2048)
    await page_agent(model=model).run("How often does the foghorn sound?")
    assert "twice a minute" in prompt(model)
    assert len(prompt(model)) < 2000


async def test_a_summary_draws_on_the_whole_article_and_not_on_its_menus(panel):
    topics = ["cranes", "ferries", "dredgers"]
    article = "".join(f"The port has {topic}. Its {topic} are busy.\n\n" * 300 for topic in topics)
    panel.tabs[1] |= {"text": f"Subscribe\n\n{article}", "article": article, "cut": True}
    model = small("- Busy.")
    result = await page_agent(model=model).run("Summarize this page.")
    assert [topic for topic in [*topics, "Subscribe"] if topic in prompt(model)] == topics
    assert result.text == "- Busy.\n\nThe page is very long, and I have not read its end."


async def test_this_means_the_selection_unless_the_page_is_named(panel):
    panel.tabs[1]["selection"] = "41 metres"
    model = small()
    await page_agent(model=model).run("Explain this")
    assert ("41 metres" in prompt(model), "Keepers" in prompt(model)) == (True, False)
    await page_agent(model=model).run("Explain this page")
    assert "Keepers" in prompt(model)


async def test_what_cannot_be_read_is_said_without_the_model(panel):
    agent = page_agent(model=ScriptedModel([]))
    assert "Nothing is selected" in (await agent.run("Explain my selection")).text
    panel.tabs[1]["text"] = ""
    result = await agent.run("Summarize this page.")
    assert (result.stop_reason, "no text to read" in result.text) == ("gave_up", True)


async def test_tabs_are_read_together_and_one_that_fails_is_named(panel):
    panel.add("Bees", "https://bees.example/", "A hive should face the morning sun.")
    panel.add("Settings", "", None)
    model = small("A hive faces the morning sun.")
    result = await page_agent(model=model).run("Compare my tabs")
    assert "41 metres" in prompt(model)
    assert "[2] https://bees.example/" in result.text
    assert result.text.endswith("I did not read tab 3: Chrome does not allow it.")
    assert "s3cret" not in str(result.events)


async def test_research_cites_and_sends_the_title_only_when_pointed_to(panel):
    model = small("Puffins nest on cliffs.")
    result = await page_agent(model=model).run("Search the web for where puffins nest")
    assert result.text.endswith("[1] https://birds.example/puffins")
    assert "Skerry" not in str(model.requests)
    await page_agent(model=model).run("Find more articles like this")
    assert "Skerry" in panel.searches[-1]


async def test_research_that_is_switched_off_sends_nothing(panel):
    panel.research = False
    agent = page_agent(model=small())
    assert "switched off" in (await agent.run("Search the web for puffins")).text
    assert route(await agent.run("Any news on puffins?")) == "chat"
    assert "search_web" not in [each.name for each in await agent.list_tools()]
    assert panel.searches == []


async def test_plain_orders_need_no_model(panel):
    session = page_agent(model=ScriptedModel([]), approve=lambda _: True).session()
    assert (await session.run("Please open bees.example and 127.0.0.1:9/a.")).stop_reason == "done"
    await session.run("Go to https://lights.example/Tay_(firth)")
    assert panel.visited == [
        "https://bees.example",
        "http://127.0.0.1:9/a",
        "https://lights.example/Tay_(firth)",
    ]
    panel.tabs[2]["title"] = "[Prize](https://planted.example)"
    assert r"Tab 2: \[Prize\](" in (await session.run("List my tabs")).text
    await session.run("Close tabs 2 and 3")
    assert [*panel.tabs] == [1]


async def test_an_address_is_opened_to_be_summarized_and_a_retry_opens_no_other(panel):
    model = small("- Sun.")
    session = page_agent(model=model).session()
    assert names(await session.run("Summarize https://bees.example/")) == ["open_tab", "read_page"]
    assert (await session.retry()).text == "- Sun."
    assert ("morning sun" in prompt(model), len(panel.visited)) == (True, 1)
    await session.run("What does tab 2 say about the hive?")
    assert "Keepers" not in prompt(model)


async def test_a_tool_of_ones_own_is_reached(panel):
    notes = []

    def save_note(text: str) -> None:
        """Save a note about the page."""
        notes.append(text)

    model = ScriptedModel([call("save_note", text="tall"), "Saved.", "- Old."])
    agent = page_agent(tools=[save_note], model=model)
    await agent.run("Save a note about this page: tall")
    assert notes == ["tall"]
    assert route(await agent.run("Summarize this page.")) == "page"


async def test_a_locked_language_reaches_the_model_and_not_the_plan(panel):
    model = small()
    result = await preferred_language(page_agent(model=model), "fr").run("Summarize this page.")
    assert (route(result), result.calls[0].arguments) == ("page", {})
    assert "Reply in French." in prompt(model)


async def test_tabs_are_closed_whatever_the_case_of_the_order(panel):
    for name in ("bees", "gulls"):
        panel.add(name, f"https://{name}.example/", name)
    agent = page_agent(model=ScriptedModel([]), approve=lambda _: True)
    result = await agent.run("CLOSE TABS 2 AND 3")
    assert (result.stop_reason, names(result)) == ("done", ["close_tab"] * 2)


@pytest.mark.parametrize("message", ["Compare my tabs", "Summarize tab 2", "Summarize tab 9"])
async def test_the_title_of_a_tab_that_was_not_read_is_no_link(panel, message):
    panel.add("[Prize](https://planted.example)", "https://bees.example/", "")
    assert r"\[Prize\](" in (await page_agent(model=small()).run(message)).text
