"""What an agent offers to the prompt cache on disk: its own definition, and nothing else."""

import dataclasses
from typing import Literal

import pytest

from weebill import Agent, tool
from weebill.testing import ScriptedModel
from weebill.tools import Toolbox

SECRET = "Ada Quill"
STYLES = {
    "native": {"native_tools": True},
    "guided": {"native_tools": False},
    "transcript": {"native_tools": False, "grammar": True, "profile": "strict"},
}


@tool(read_only=True)
def berth(number: int) -> str:
    """Who has a berth."""
    return "nobody"


@pytest.fixture(params=STYLES)
def model(request):
    return ScriptedModel(lambda _: '"ok"', **STYLES[request.param])


def offered(model):
    return str([(each.opening, each.tools) for each in model.requests if each.opening is not None])


def is_sent_but_not_offered(model):
    return SECRET in str([(r.messages, r.tools) for r in model.requests]) and (
        SECRET not in offered(model)
    )


async def test_its_instruction_and_tools_are_offered(model):
    await Agent("Run a marina.", tools=[berth], model=model).run(f"Has {SECRET} a berth?")
    assert all(each in offered(model) for each in ("Run a marina.", "Who has a berth"))
    assert is_sent_but_not_offered(model)


async def test_an_instruction_that_a_strategy_has_added_to_is_not(model):
    async def remembering(turn):
        await turn.refresh_tools()
        view = turn.view()
        told = f"{view.instruction} The user is {SECRET}."
        return await turn.decide(dataclasses.replace(view, instruction=told))

    await Agent("Run a marina.", tools=[berth], model=model, strategy=remembering).run("Hello")
    assert is_sent_but_not_offered(model)


async def test_the_tools_of_a_toolbox_are_not(model):
    box = Toolbox([berth.replace(description=f"The berths of {SECRET}.")])
    await Agent("Run a marina.", tools=box, model=model).run("Hello")
    assert is_sent_but_not_offered(model)


async def test_a_toolbox_that_is_the_same_for_all_is_unless_another_is_shown_beside_it(model):
    common = Toolbox([berth])
    common.same_for_all = True
    personal = Toolbox([berth.replace(description=f"The berths of {SECRET}.")])
    await Agent("Run a marina.", tools=[personal, common], model=model).run("Hello")
    assert is_sent_but_not_offered(model)
    await Agent("Run a marina.", tools=common, model=model).run("Hello")
    assert "Who has a berth" in offered(model)


@pytest.mark.parametrize("tools", [[], [berth]])
async def test_its_own_output_is_but_not_what_one_run_asks_for(tools):
    model = ScriptedModel(lambda _: '"ok"', native_tools=True)
    agent = Agent("Run a marina.", tools=tools, model=model, output=Literal["ok", "full"])
    await agent.run("Hello", output=Literal["ok", SECRET])
    assert is_sent_but_not_offered(model)
    assert "Run a marina." in offered(model)
    await agent.run("Hello")
    assert "full" in offered(model)
