"""Our server, as the official client sees it."""

import asyncio
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from weebill import Agent, chain, tool
from weebill.errors import ModelError, UsageError
from weebill.mcp import make_server
from weebill.testing import ScriptedModel, call
from weebill.tools import Policy

APP = '''
import os
from weebill import Agent
from weebill.testing import ScriptedModel, call

print("loading")

def find_order(id: str) -> dict:
    """Look up an order."""
    print("looking")
    os.write(1, b"from a library\\n")
    return {"id": id, "status": "shipped"}

model = ScriptedModel([call("find_order", id="A-1"), "It has shipped."])
agent = Agent("Support rep.", tools=[find_order], model=model, name="desk")
'''
SERVE = [sys.executable, "-m", "weebill", "serve"]


def text_of(result):
    return result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_command_serves_the_agent_and_its_tools(tmp_path, mode):
    (tmp_path / "app.py").write_text(APP)
    command = StdioServerParameters(command=SERVE[0], args=[*SERVE[1:], "app.py"], cwd=tmp_path)
    heard = []

    async def hear(message):
        heard.append(message)

    async with Client(command, mode=mode, message_handler=hear) as client:
        assert [each.name for each in (await client.list_tools()).tools] == ["desk", "find_order"]
        found = await client.call_tool("find_order", {"id": "B-2"})
        answer = await client.call_tool("desk", {"task": "Where is A-1?"})
    assert found.structured_content == {"id": "B-2", "status": "shipped"}
    assert (text_of(answer), answer.is_error) == ("It has shipped.", False)
    assert heard == []  # a printed line would have come as an error


def test_it_ends_with_its_input_and_names_a_missing_file(tmp_path):
    (tmp_path / "app.py").write_text(APP)
    ended, missing = (
        subprocess.run([*SERVE, name], cwd=tmp_path, input="", capture_output=True, text=True)
        for name in ("app.py", "nope.py")
    )
    assert (ended.returncode, ended.stdout) == (0, "")
    assert missing.returncode == 64
    assert "nope.py" in missing.stderr and "Traceback" not in missing.stderr


@pytest.fixture
def paid():
    return []


@pytest.fixture
def pay(paid):
    def pay(amount: int) -> str:
        paid.append(amount)
        return "Paid."

    return pay


@pytest.mark.parametrize(
    ("hints", "options"),
    [
        ({"confirm": True}, {}),
        ({"confirm": True}, {"approve": lambda request: False}),
        ({"confirm": True}, {"approve": "pause"}),
        ({"external": True}, {"policy": Policy(local_only=True)}),
        ({}, {"policy": Policy(deny_call=lambda context: "closed today")}),
        ({"needs": "admin"}, {}),
    ],
)
async def test_the_agents_policy_holds_for_a_direct_call(pay, paid, hints, options):
    agent = Agent(tools=[tool(pay, **hints)], model=ScriptedModel([]), **options)
    async with Client(make_server(agent)) as client:
        assert (await client.call_tool("pay", {"amount": 5})).is_error
    assert paid == []


async def test_an_approved_call_runs_and_mistakes_are_explained(pay, paid):
    model = ScriptedModel([ModelError("The model is away.")])
    agent = Agent(tools=[tool(pay, confirm=True)], model=model, approve=lambda request: True)
    async with Client(make_server(agent)) as client:
        assert (await client.list_tools()).tools[1].annotations.destructive_hint
        assert text_of(await client.call_tool("pay", {"amount": "5"})) == "Paid."
        for name, arguments, words in [
            ("pay", {"amount": "five"}, "amount"),
            ("steal", {}, "The tools: agent, pay"),
            ("agent", {}, "task"),
            ("agent", {"task": " "}, "empty"),
            ("agent", {"task": "Hello"}, "The model is away."),
        ]:
            result = await client.call_tool(name, arguments)
            assert result.is_error and words in text_of(result)
    assert paid == [5]


async def test_the_host_learns_what_had_run_before_a_failure(pay):
    model = ScriptedModel([call("pay", amount=5), ModelError("The model is away.")])
    async with Client(make_server(Agent(tools=[pay], model=model))) as client:
        result = await client.call_tool("agent", {"task": "Pay 5."})
    assert result.is_error and 'it ran pay {"amount": 5} (done: Paid.)' in text_of(result)


async def test_a_workflow_with_typed_output():
    counter = Agent(model=ScriptedModel(["[1, 2]"]), output=list[int])
    async with Client(make_server(chain(str.upper, counter))) as client:
        (only,) = (await client.list_tools()).tools
        result = await client.call_tool(only.name, {"task": "count"})
    assert result.structured_content == {"result": [1, 2]}


async def test_a_cancelled_request_cancels_the_run():
    started, stopped = asyncio.Event(), asyncio.Event()

    async def wait() -> None:
        started.set()
        try:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    agent = Agent(tools=[wait], model=ScriptedModel([call("wait")]), step_timeout=None)
    async with Client(make_server(agent)) as client, asyncio.timeout(60):
        request = asyncio.ensure_future(client.call_tool("agent", {"task": "Wait."}))
        await started.wait()
        request.cancel()
        await stopped.wait()


def test_only_a_runnable_can_be_served():
    with pytest.raises(UsageError, match="agent or a workflow"):
        make_server(print)


async def test_a_result_with_half_a_character_does_not_end_the_server(tmp_path):
    (tmp_path / "app.py").write_text(APP.replace('"shipped"', r'"caf\udce9"'))
    command = StdioServerParameters(command=SERVE[0], args=[*SERVE[1:], "app.py"], cwd=tmp_path)
    async with Client(command) as client:
        found = await client.call_tool("find_order", {"id": "B-2"})
    assert found.structured_content == {"id": "B-2", "status": "caf?"}
