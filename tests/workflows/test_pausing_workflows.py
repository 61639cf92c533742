"""A workflow that a session calls pauses with it, and no step runs twice."""

from dataclasses import dataclass
from decimal import Decimal

import pytest

from weebill import Agent, chain, parallel, refine, router, tool
from weebill.testing import ScriptedModel, call
from weebill.tools.approval import PauseOrAsk


@dataclass
class Bill:
    amount: int


@pytest.fixture
def done():
    return []


@pytest.fixture
def noting(done):
    def noting(value):
        def note(_):
            done.append("noted")
            return value

        return note

    return noting


@pytest.fixture
def payer(done):
    @tool(confirm=True)
    def pay(amount: int) -> None:
        done.append(amount)

    def payer(amount):
        def play(request):
            return "Paid." if request.messages[-1].role == "tool" else call("pay", amount=amount)

        return Agent(name="payer", tools=[pay], model=ScriptedModel(play))

    return payer


def desk(workflow, approve="pause"):
    def play(request):
        last = request.messages[-1]
        return last.content if last.role == "tool" else call("bills", task="Pay.")

    tools = [workflow.as_tool(name="bills")]
    return Agent(tools=tools, model=ScriptedModel(play), approve=approve)


async def approve_all(agent):
    """Each answer is given to a session that was read anew."""
    chat, asked = agent.session(), []
    result = await chat.run("Pay.")
    while chat.pending:
        asked.append(chat.pending.arguments["amount"])
        chat = agent.restore(chat.to_json())
        result = await chat.resume(True)
    return asked, result.text


async def test_a_chain_goes_on_where_it_was(payer, noting, done):
    flow = chain(noting("a"), payer(1), chain(noting("b"), payer(2)), str.upper)
    assert await approve_all(desk(flow)) == ([1, 2], "PAID.")
    assert done == ["noted", 1, "noted", 2]


async def test_branches_are_asked_in_turn_and_outputs_keep_their_types(payer, noting, done):
    reader = Agent(output=Bill, model=ScriptedModel(['{"amount": 3}']))
    flow = parallel([payer(1), noting(Decimal("0.10")), reader, payer(2)], reduce=repr)
    asked, text = await approve_all(desk(flow))
    assert (asked, done) == ([1, 2], ["noted", 1, 2])
    assert text == "['Paid.', Decimal('0.10'), Bill(amount=3), 'Paid.']"


async def test_a_route_and_a_score_are_not_chosen_again(payer, noting, done):
    flow = router({"pay": refine(payer(1), noting(0), max_rounds=2)}, classifier=noting("pay"))
    assert await approve_all(desk(flow)) == ([1], "Paid.")
    assert done == ["noted", 1, "noted", "noted"]


async def test_a_no_ends_the_workflow(payer, noting, done):
    chat = desk(chain(payer(1), noting("after"))).session()
    await chat.run("Pay.")
    assert ((await chat.resume(False)).stop_reason, done) == ("denied", [])


@pytest.mark.parametrize("join", [lambda a, b: chain(a, b), lambda a, b: parallel([b, a])])
async def test_with_a_result_that_cannot_be_stored_it_does_not_pause(payer, noting, done, join):
    flow = join(noting(Bill(1)), payer(1))
    asked, text = await approve_all(desk(flow))
    assert (asked, done) == ([], ["noted"]) and "cannot be stored" in text

    chat = desk(flow, PauseOrAsk("chat", lambda _: True)).session(id="chat")
    assert ((await chat.run("Pay.")).stop_reason, done) == ("done", ["noted", "noted", 1])


async def test_a_workflow_that_has_changed_meanwhile_runs_nothing(payer, noting, done):
    chat = desk(chain(noting("a"), payer(1))).session()
    await chat.run("Pay.")
    result = await desk(chain(payer(9), payer(1))).restore(chat.to_json()).resume(True)
    assert "has changed since it paused" in result.text and done == ["noted"]
