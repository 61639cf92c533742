import pytest
from agent.support import DictStore, sent

from weebill import Agent, ToolContext, chain, tool
from weebill.errors import DefinitionError, ModelError, UsageError
from weebill.testing import Delayed, ScriptedModel, call


async def test_a_sub_agent_starts_blank_and_its_events_nest():
    def get_user(context: ToolContext) -> str:
        return f"{context.namespace} {context.session_id} {context.deps}"

    inner = ScriptedModel([call("get_user"), "It is Ada."])
    clerk = Agent("Knows the users.", name="front desk", tools=[get_user], model=inner)
    outer = ScriptedModel([call("front_desk", task="Who is it?"), "Ada."])
    chat = Agent(tools=[clerk], model=outer, max_steps=2).session(id="s", namespace="ada")
    result = await chat.run("A secret.", deps="db")

    assert (result.text, [each.result for each in result.calls]) == ("Ada.", ["It is Ada."])
    assert outer.requests[0].tools[0].description == "Knows the users."
    assert "secret" not in sent(inner.requests[-1])
    assert "ada s db" in sent(inner.requests[-1])
    asked = [event for event in result.events if event.type == "model_call"]
    assert [len(event.path) for event in asked] == [1, 2, 2, 1]
    assert result.usage.output_tokens == sum(event.usage.output_tokens for event in asked)


async def test_a_workflow_is_a_tool_and_a_typed_output_is_its_result():
    flow = chain(str.upper, Agent(model=ScriptedModel(["[1, 2]"]), output=list[int]))
    model = ScriptedModel([call("digits", task="one two"), "Two."])
    digits = flow.as_tool(name="digits", description="Finds digits.")
    assert (await Agent(tools=[digits], model=model).run("Go.")).calls[0].result == [1, 2]


@pytest.mark.parametrize(("task", "told"), [(" ", "empty"), ("Go.", "timeout")])
async def test_a_sub_agent_that_cannot_finish_is_a_failed_call(task, told):
    slow = Agent(name="slow", model=ScriptedModel([Delayed(60)]), step_timeout=0.05)
    model = ScriptedModel([call("slow", task=task), "It failed."])
    (record,) = (await Agent(tools=[slow], model=model).run("Go.")).calls
    assert not record.ok
    assert told in record.text


async def test_a_sub_agent_has_its_own_time():
    slow = Agent(name="slow", model=ScriptedModel([[Delayed(1.2), "There."]]))
    model = ScriptedModel([call("slow", task="Go."), "Fine."])
    assert (await Agent(tools=[slow], model=model, step_timeout=0.8).run("Go.")).calls[0].ok


async def test_cancelling_reaches_a_sub_agent():
    slow = Agent(name="slow", model=ScriptedModel([["Once", Delayed(60)]]))
    chat = Agent(tools=[slow], model=ScriptedModel([call("slow", task="Go.")])).session()
    ends = []
    async for event in chat.stream("Go."):
        if event.type == "draft":
            chat.cancel()
        ends += [event.result.stop_reason] if event.type == "run_end" else []
    assert ends == ["cancelled", "cancelled"]


def test_sub_agents_need_different_names():
    with pytest.raises(DefinitionError, match="name="):
        Agent(tools=[Agent("a"), Agent("b")])


def desk(pay, inner, outer, approve=lambda _: True):
    clerk = Agent(name="clerk", tools=[pay], model=ScriptedModel(inner))
    return Agent(tools=[clerk], model=ScriptedModel(outer), approve=approve)


async def test_a_sub_agents_payment_is_not_rewound_or_retried_unawares(pay, paid):
    inner = [call("pay", amount=7), "Paid."] * 2
    outer = [call("clerk", task="Pay 7."), "Ok.", call("clerk", task="Please pay 7."), "Ok."]
    agent = desk(pay, inner, outer)
    chat = agent.session()
    await chat.run("Pay 7.")
    chat = agent.restore(chat.to_json())
    with pytest.raises(UsageError, match="pay has run"):
        chat.rewind()
    await chat.retry()
    assert paid == [7]


async def test_a_retry_does_not_repeat_a_sub_agents_write_that_raised(paid):
    def pay(amount: int) -> None:
        paid.append(amount)
        raise ConnectionResetError("No answer.")

    inner = [call("pay", amount=7), "It failed."] * 2
    outer = [call("clerk", task="Pay 7."), "Ok.", call("clerk", task="Please pay 7."), "Ok."]
    chat = desk(pay, inner, outer).session()
    await chat.run("Pay 7.")
    again = next(event for event in (await chat.retry()).events if event.type == "tool_result")
    assert (paid, again.ok, "No answer." in again.result) == ([7], False, True)


async def test_a_retry_does_not_repeat_the_callers_write_through_a_sub_agent(pay, paid):
    outer = [call("pay", amount=7), "Ok.", call("clerk", task="Pay 7."), "Ok."]
    agent = desk(pay, [call("pay", amount=7), "Paid."], outer)
    chat = agent.replace(tools=[*agent.tools, pay]).session()
    await chat.run("Pay 7.")
    assert ((await chat.retry()).calls[0].ok, paid) == (True, [7])


async def test_a_larger_model_does_not_repeat_a_sub_agents_write(pay, paid):
    small = [call("clerk", task="Pay 7."), call("moon"), call("sun")]
    agent = desk(pay, [call("pay", amount=7), "Paid."] * 2, small)
    large = ScriptedModel([call("clerk", task="Please pay 7."), "Ok."])
    assert ((await agent.replace(escalate_to=large).run("Pay 7.")).text, paid) == ("Ok.", [7])


async def test_the_caller_learns_what_a_sub_agent_did_before_it_failed(pay, paid):
    inner = [call("pay", amount=7), ModelError("Gone."), call("pay", amount=7), "Paid."]
    outer = [call("clerk", task="Pay 7."), call("clerk", task="Try to pay 7 again."), "Ok."]
    agent = desk(pay, inner, outer)
    failed, again = (await agent.run("Pay 7.")).calls
    told = 'Gone. Before that it ran pay {"amount": 7} (done: Sent 7.).'
    assert told in failed.text
    assert told in sent(agent.model.requests[1])
    assert (paid, again.ok) == ([7], True)


async def test_a_denial_inside_tells_once_of_what_had_run(pay, paid):
    inner, outer = [[call("pay", amount=1), call("pay", amount=2)]], [call("clerk", task="Pay.")]
    result = await desk(pay, inner, outer, lambda asked: asked.arguments["amount"] < 2).run("Pay.")
    assert result.text == "I did not run pay: it was not approved. Before that I ran pay (Sent 1.)."


async def test_a_paused_sub_agent_that_is_given_up_leaves_word_of_its_writes(pay, paid):
    inner, outer = [[call("pay", amount=1), call("pay", amount=2)]], [call("clerk", task="Pay.")]
    chat = desk(pay, inner, [*outer, "Fine."], "pause").session()
    await chat.run("Pay 1 and 2.")
    await chat.resume(True)
    with pytest.raises(UsageError, match="pay has run"):
        chat.rewind()
    await chat.run("Never mind.")
    assert [(each.arguments, each.ok) for each in chat.history[2].writes] == [({"amount": 1}, True)]
    with pytest.raises(UsageError, match="pay has run"):
        chat.rewind(2)


def test_the_writes_of_an_agent_that_a_tool_runs_by_hand_count_too(pay, paid):
    clerk = Agent(tools=[pay], model=ScriptedModel([call("pay", amount=7), "Paid."]))

    def settle() -> str:
        return clerk.run_sync("Pay 7.").text

    model = ScriptedModel([call("settle"), "Ok."])
    chat = Agent(tools=[settle], model=model, approve=lambda _: True).session()
    chat.run_sync("Settle it.")
    with pytest.raises(UsageError, match="pay has run"):
        chat.rewind()


@pytest.mark.parametrize("blocks_the_loop", [False, True])
async def test_a_write_under_run_sync_in_a_tool_is_stored_before_it_runs(blocks_the_loop):
    store, at_the_write = DictStore(), {}

    def pay() -> None:
        at_the_write.update(store.data)

    def settle() -> str:
        return Agent(tools=[pay], model=ScriptedModel([call("pay"), "Paid."])).run_sync("Pay").text

    async def settle_in_place() -> str:
        return settle()

    outer = tool(settle_in_place if blocks_the_loop else settle, name="settle")
    agent = Agent(tools=[outer], model=ScriptedModel([call("settle"), "Ok."]))
    await agent.session(id="a", store=store).run("Settle it.")
    del at_the_write["weebill:part:a/lease"]
    cut = (await agent.session(id="a", store=DictStore(at_the_write)).load()).history[-1]
    assert (cut.outcome, len(cut.writes)) == ("unknown", 0 if blocks_the_loop else 1)
