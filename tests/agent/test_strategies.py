import pytest
from agent.support import notices, sent

from weebill import Agent
from weebill.core.passages import Passage
from weebill.errors import ModelError, UsageError
from weebill.models import TextDelta
from weebill.strategies import Reflexion, Retrieve
from weebill.testing import ScriptedModel, call
from weebill.tools import Policy

WRONG = '{"ok": false, "feedback": "Say the unit."}'


def get_depth() -> str:
    return "12 metres"


def get_wind() -> str:
    return "calm"


@pytest.mark.parametrize(
    ("turns", "text", "verdicts"),
    [
        (['{"ok": true}'], "12", ["ok"]),
        ([WRONG, "12 metres", '{"ok": true}'], "12 metres", ["retry", "ok"]),
        ([WRONG, "12 m", WRONG], "12 m", ["retry", "exhausted"]),
        (["Looks fine", "to me"], "12", ["unavailable"]),
        ([ModelError("Gone.")], "12", ["unavailable"]),
        ([WRONG, call("moon"), call("sun")], "12", ["retry"]),
        ([WRONG, ModelError("Gone.")], "12", ["retry"]),
    ],
)
async def test_reflexion_is_bounded_and_fails_open(turns, text, verdicts):
    with ScriptedModel([call("get_depth"), "12", *turns]) as model:
        chat = Agent(tools=[get_depth], model=model, strategy=Reflexion()).session()
        result = await chat.run("How deep?")
    assert (result.text, result.stop_reason) == (text, "done")
    assert [each["verdict"] for each in notices(result, "critique")] == verdicts
    assert [m.content for m in chat.history] == ["How deep?", "", "12 metres", text]
    assert "12 metres" in sent(model.requests[2])
    assert ("Say the unit." in sent(model.requests[3 % len(model.requests)])) == (turns[0] == WRONG)


async def test_the_model_cannot_finish_before_a_required_step():
    turns = [call("get_wind"), "Sail on.", call("get_depth"), "Deep enough."]
    with ScriptedModel(turns) as model:
        agent = Agent(tools=[get_wind, get_depth], model=model, required=["get_depth"])
        result = await agent.run("Safe?")
    assert (result.text, result.stop_reason) == ("Deep enough.", "done")
    assert [each.name for each in model.requests[2].tools] == ["get_depth"]


async def test_a_run_that_skips_a_required_step_is_not_done():
    async def lazy(turn):
        return "Sail on."

    for strategy in (None, lazy):
        model = ScriptedModel(lambda _: "Sail on.")
        agent = Agent(tools=[get_depth], model=model, required="get_depth", strategy=strategy)
        assert (await agent.run("Safe?")).stop_reason == "gave_up"
    with pytest.raises(UsageError, match="get_tide"):
        Agent(tools=[get_depth], required=["get_tide"])


async def test_a_strategy_of_ones_own_is_resumed_without_repeating(pay, paid):
    async def twice(turn):
        first = await turn.call("pay", amount=1)
        second = await turn.call("pay", amount=1)
        return await turn.ask(f"{first.result} {second.result}")

    model = ScriptedModel(["Both sent."])
    chat = Agent(tools=[pay], model=model, strategy=twice, approve="pause").session()
    await chat.run("Pay twice.")
    await chat.resume(True)
    assert paid == [1]
    assert ((await chat.resume(True)).text, paid) == ("Both sent.", [1, 1])
    assert sent(model.requests[0]) == "Sent 1. Sent 1."


async def handbook(query, limit):
    return [
        Passage("The office opens at nine on weekdays.", "hours.md"),
        Passage("Parking costs four euros a day.", "site.pdf", page=3),
    ][: limit if "?" in query else 0]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Four euros [2].", "Four euros [2].\n\nSources:\n[2] site.pdf, page 3"),
        ("Four euros [7].", "Four euros.\n\nSources:\n[2] site.pdf, page 3"),
        ("At nine; see hours[0].", "At nine; see hours[0].\n\nSources:\n[1] hours.md"),
        ("Sorry, no idea.", "Sorry, no idea."),
        ("Hush, try https://example.com/made-up.", "Hush, try."),
        ("Try [this](http://example.com/a) or <HTTP://example.org>", "Try [this] or"),
    ],
)
@pytest.mark.parametrize("streamed", [False, True])
async def test_retrieval_cites_only_what_was_read(written, shown, streamed):
    model = ScriptedModel([list(map(TextDelta, written if streamed else [written]))])
    chat = Agent(model=model, strategy=Retrieve(handbook)).session()
    assert (await chat.run("Parking?")).text == chat.history[-1].content == shown
    assert "[2] Parking costs" in sent(model.requests[0])


async def test_an_address_that_was_read_is_kept_and_a_part_of_it_is_not():
    async def site(query, limit):
        return [Passage("Book at https://example.com/book.", "https://example.com/")]

    model = ScriptedModel(["https://example.com/book, https://example.com or https://example.co."])
    result = await Agent(model=model, strategy=Retrieve(site)).run("Where?")
    assert result.text.startswith("https://example.com/book, https://example.com or.")


async def test_without_passages_the_model_is_not_asked():
    result = await Agent(model=ScriptedModel([]), strategy=Retrieve(handbook)).run("Hm")
    assert result.text == "I found nothing about that in the sources."


async def test_long_passages_are_cut_to_the_window():
    async def tomes(query, limit):
        return [Passage("word " * 9000, "a"), Passage("The end.", "b")]

    model = ScriptedModel(["Yes."], window=1024)
    await Agent(model=model, strategy=Retrieve(tomes)).run("Well?")
    assert "[2] The end." in sent(model.requests[0])


async def test_an_external_retriever_obeys_the_policy():
    strategy = Retrieve(handbook, external=True)
    agent = Agent(model=ScriptedModel([]), strategy=strategy, policy=Policy(local_only=True))
    assert (await agent.run("Parking?")).stop_reason == "denied"


async def forgets_to_return(turn):
    await turn.answer()


@pytest.mark.parametrize("strategy", [forgets_to_return, lambda turn: "not async"])
async def test_a_strategy_of_the_wrong_form_is_named_as_the_cause(strategy):
    with pytest.raises(UsageError, match="A strategy is an async function"):
        await Agent(model=ScriptedModel(["Hello."]), strategy=strategy).run("Hi")


async def test_a_retriever_that_gives_bare_text_is_told_what_to_give():
    strategy = Retrieve(lambda query, limit: ["Parking is free."])
    result = await Agent(model=ScriptedModel([]), strategy=strategy).run("Parking?")
    assert result.stop_reason == "gave_up"
    assert "Passage(text, source)" in result.text
