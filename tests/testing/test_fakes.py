import asyncio
import json
import urllib.error
import urllib.request

import pytest

from weebill import Agent, tool
from weebill.errors import ModelError, UsageError
from weebill.events import Usage
from weebill.models import Finish, OpenAICompatible
from weebill.testing import Delayed, FakeServer, ScriptedModel, ScriptError, call, cut_off, thinking


def tide(port: str) -> str:
    """High water at a port."""
    return "noon"


@pytest.fixture(params=[ScriptedModel, FakeServer])
def fake(request):
    return request.param


def agent_on(fake, **options):
    return Agent(tools=[tide], model=getattr(fake, "url", fake), **options)


def post(server, body):
    request = urllib.request.Request(f"{server.url}/chat/completions", body)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)


async def test_both_fakes_play_one_script(fake):
    calls = [thinking("Hm"), call("tide", port="Brest"), call("tide", port="Cork")]
    with fake(
        [
            calls,
            [
                "At noon, both",
                Finish(usage=Usage(9, 4, 2)),
            ],
        ]
    ) as model:
        result = await agent_on(model).run("Brest and Cork?")
    assert [each.arguments["port"] for each in result.calls] == ["Brest", "Cork"]
    assert len([event for event in result.events if event.type == "text"]) > 1
    assert (result.text, result.usage.cached_tokens) == ("At noon, both", 4)
    assert "noon" in str(model.requests[1])


async def test_a_cut_off_and_a_silence(fake):
    with fake([["At no", cut_off()], [Delayed(600)]]) as model:
        assert (await agent_on(model).run("Brest?")).stop_reason == "length"
        silent = asyncio.ensure_future(agent_on(model).run("Brest?"))
        while len(model.requests) < 2:
            await asyncio.sleep(0.01)
        assert silent.cancel()
        await asyncio.wait([silent])


def test_an_unused_turn_fails(fake):
    with pytest.raises(ScriptError, match="1 of 2"), fake(["One", "Two"]) as model:
        agent_on(model).run_sync("Hi")


def test_an_extra_request_fails_even_if_the_program_swallows_it(fake):
    with (
        pytest.raises(ScriptError, match="asked again"),
        fake([]) as model,
        pytest.raises((ScriptError, ModelError)),
    ):
        agent_on(model).run_sync("Hi")


def test_an_assertion_in_a_turn_reaches_the_test(fake):
    def turn(request):
        raise AssertionError("wrong prompt")

    with pytest.raises(AssertionError, match="wrong prompt"), fake([turn]) as model:
        agent_on(model).run_sync("Hi")


def test_a_turn_of_an_unknown_kind_is_named():
    with pytest.raises(ScriptError, match="A turn holds text"):
        agent_on(ScriptedModel([{"name": "tide"}])).run_sync("Hi")


async def test_errors_before_and_within_a_reply():
    turns = [ModelError("busy", status=429, retry_after=0), "Hello", ["Hel", ModelError("broke")]]
    with FakeServer(turns) as server:
        model = OpenAICompatible(server.url, api_key="secret")
        assert (await model.chat("Hi")).text == "Hello"
        with pytest.raises(ModelError, match="broke"):
            await model.chat("Hi")
    assert server.headers[0]["authorization"] == "Bearer secret"


def test_other_clients_need_not_stream():
    with FakeServer([["Looking.", call("tide", port="Brest")]]) as server:
        with pytest.raises(urllib.error.HTTPError, match="400"):
            post(server, b"{oops")
        message = post(server, b'{"messages": []}')["choices"][0]["message"]
    assert message["content"] == "Looking."
    assert message["tool_calls"][0]["function"] == {
        "name": "tide",
        "arguments": '{"port": "Brest"}',
    }


async def test_concurrent_runs_each_get_their_own_reply():
    with FakeServer(lambda body: [Delayed(0.05), body["messages"][-1]["content"]]) as server:
        agent, asked = agent_on(server), [f"I am number {n}" for n in range(40)]
        results = await asyncio.gather(*map(agent.run, asked))
    assert [result.text for result in results] == asked


@pytest.mark.parametrize("given", [tide, tool(tide)], ids=["function", "tool"])
def test_a_call_of_the_function_itself_asks_for_its_name(given):
    with pytest.raises(UsageError, match=r"write call\('tide', "):
        call(given, port="Brest")


def test_a_typed_answer_is_scripted_as_json_text():
    with pytest.raises(ScriptError, match="as JSON text"):
        Agent(model=ScriptedModel([{"Brest": 12}])).run_sync("Brest?", output=dict[str, int])
    with ScriptedModel([json.dumps({"Brest": 12})]) as model:
        assert Agent(model=model).run_sync("Brest?", output=dict[str, int]).output == {"Brest": 12}


def test_a_script_that_ends_at_a_call_is_told_what_is_missing():
    with pytest.raises(ScriptError, match="after a tool's result"):
        agent_on(ScriptedModel([call("tide", port="Brest")])).run_sync("Brest?")
