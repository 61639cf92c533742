"""pydantic-ai and `llm`, with nothing changed but the address."""

import json
import os
import subprocess
import sys

import pydantic
import pydantic_ai
import pytest
from calling.small_model import small_model
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

from weebill.testing import ScriptedModel, call

FIND = call("find_order", order_id="A-12")


class Status(pydantic.BaseModel):
    shipped: bool


@pytest.fixture
def ran():
    return []


@pytest.fixture(params=[OpenAIChatModel, OpenAIResponsesModel])
async def their_agent(request, serve, ran):
    def find_order(order_id: str) -> str:
        """Look up an order."""
        ran.append(("find", order_id))
        return "shipped"

    def cancel_order(order_id: str) -> str:
        """Cancel an order."""
        ran.append(("cancel", order_id))
        return "cancelled"

    providers = []

    def their_agent(model, **options):
        providers.append(OpenAIProvider(base_url=f"{serve(models=model)}/v1", api_key="unused"))
        theirs = request.param(model.name, provider=providers[-1])
        tools = [find_order, cancel_order]
        return pydantic_ai.Agent(theirs, instructions="Support rep.", tools=tools, **options)

    yield their_agent
    for provider in providers:
        await provider.client.close()


async def test_pydantic_ai_runs_its_tools_whole_and_streamed(their_agent, ran):
    agent = their_agent(ScriptedModel([FIND, "It has shipped."] * 2))
    result = await agent.run("Where is A-12?")
    assert result.output == "It has shipped." and result.usage.output_tokens == 4
    async with agent.run_stream("Where is A-12?") as streamed:
        assert await streamed.get_output() == "It has shipped."
    assert ran == [("find", "A-12")] * 2


@pytest.mark.parametrize("mode", [pydantic_ai.ToolOutput, pydantic_ai.NativeOutput])
async def test_pydantic_ai_gets_typed_output_after_a_call(their_agent, ran, mode):
    model = ScriptedModel([FIND, "It has shipped.", '{"shipped": true}'])
    result = await their_agent(model, output_type=mode(Status)).run("Has A-12 shipped?")
    assert (result.output, ran) == (Status(shipped=True), [("find", "A-12")])


async def test_pydantic_ais_user_is_asked_before_a_doubtful_write(their_agent, ran):
    model = small_model([call("cancel_order", order_id="A-12"), "Cancelled."], wanted="hmm")
    agent = their_agent(model)
    asked = await agent.run("Cancel order A-12 if you like.")
    assert asked.output.endswith("(order id: A-12)?") and ran == []
    done = await agent.run("Yes.", message_history=asked.all_messages())
    assert (done.output, ran) == ("Cancelled.", [("cancel", "A-12")])


def test_llm_streams_calls_a_function_and_takes_a_schema(serve, tmp_path):
    model = ScriptedModel([FIND, lambda asked: f"It is {asked.messages[-1].content}.", '{"a": 1}'])
    entry = {"model_id": "local", "model_name": "scripted", "api_base": f"{serve(models=model)}/v1"}
    listed = [entry | {"supports_tools": True, "supports_schema": True}]
    (tmp_path / "extra-openai-models.yaml").write_text(json.dumps(listed))

    def llm(*words):
        done = subprocess.run(
            [sys.executable, "-m", "llm", "-m", "local", *words],
            env=os.environ | {"LLM_USER_PATH": str(tmp_path)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    source = "def find_order(order_id: str):\n    return order_id + ' that shipped'"
    assert llm("--functions", source, "Where is A-12?") == "It is A-12 that shipped."
    assert json.loads(llm("--no-stream", "--schema", "a int", "One.")) == {"a": 1}
