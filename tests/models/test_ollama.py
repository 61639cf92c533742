"""Where Ollama differs from the API that it imitates."""

import json

import pytest
from models.wire import Answer, delta, fragment, pose_as_ollama, refusal, says, sse

from weebill import Agent
from weebill.core.messages import Media, Message
from weebill.errors import ModelError
from weebill.events import Usage
from weebill.models import OpenAICompatible


def tide(port: str) -> str:
    """High water at a port."""
    return "noon"


def lines(*messages, reason="stop", last=None):
    last = last or {"done": True, "done_reason": reason, "prompt_eval_count": 7, "eval_count": 2}
    sent = [*({"message": message, "done": False} for message in messages), last]
    body = iter([f"{json.dumps(each)}\n".encode() for each in sent])
    return Answer(body, headers={"content-type": "application/x-ndjson"})


def thinks_and_calls(field):
    return sse(delta(**{field: "Look."}), fragment("tide", '{"port": "Brest"}'), delta("stop"))


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
async def test_reasoning_goes_back_in_the_field_that_it_came_in(wire, field):
    wire.replies = [thinks_and_calls(field), refusal(f"'{field}' is unsupported"), says("Noon.")]
    await Agent(tools=[tide], model=OpenAICompatible(wire.url, "m")).run("Brest?")
    returned = [
        {key: value for key, value in chat["messages"][1].items() if key.startswith("reason")}
        for chat in wire.chats[1:]
    ]
    assert returned == [{field: "Look."}, {}]


@pytest.mark.parametrize(
    ("stated", "given", "sent"),
    [
        ("top_k   20\ntemperature    0.6\ntop_p 0.95", None, (0.6, 0.95)),
        ("temperature 0.6", 0.2, (0.2, 0.9)),
        ('stop "temperature 2"', None, (0.8, 0.9)),
    ],
)
async def test_what_is_left_to_the_model_is_the_models_own_setting(wire, stated, given, sent):
    wire.replies = [says("Hello")]
    await pose_as_ollama(wire, parameters=stated).chat("Hi", temperature=given)
    assert (wire.chats[0]["temperature"], wire.chats[0]["top_p"]) == sent


async def test_top_k_and_min_p_go_through_the_api_that_reads_them(wire):
    model = pose_as_ollama(wire, capabilities=["tools", "thinking"])
    call = {
        "id": "call_1",
        "function": {"index": 0, "name": "tide", "arguments": {"port": "Brest"}},
    }
    wire.replies = [
        lines({"thinking": "Look."}, {"tool_calls": [call]}),
        lines({"content": "No"}, {"content": "on."}),
    ]
    options = {"temperature": 0.5, "top_k": 5, "min_p": 0.1}
    agent = Agent(tools=[tide], model=model, thinking=True, max_tokens=50, **options)
    result = await agent.run("Brest?")
    assert (result.text, result.usage) == ("Noon.", Usage(14, 0, 4))
    sent = wire.seen[-1]
    assert (sent.path, sent.body["think"]) == ("/api/chat", "medium")
    assert sent.body["options"] == options | {"top_p": 0.9, "num_predict": 50}
    _, said, answer = sent.body["messages"]
    assert said["thinking"] == "Look."
    assert said["tool_calls"][0]["function"] == {"name": "tide", "arguments": {"port": "Brest"}}
    assert (answer["tool_name"], answer["content"]) == ("tide", "noon")


async def test_its_own_api_takes_images_and_schemas_and_tells_of_failures(wire):
    model = pose_as_ollama(wire, capabilities=["thinking"])
    options = {"temperature": 1, "top_k": 5}
    wire.replies = [
        lines({"content": "3"}),
        lines({"content": "H"}, reason="length"),
        lines({"content": "H"}, last={"error": "out of memory"}),
    ]
    asked = Message("user", "Count.", media=(Media(b"png", "image/png"),))
    assert await model.json([asked], int, **options) == 3
    sent = wire.chats[0]
    assert sent["messages"][-1] == {"role": "user", "content": "Count.", "images": ["cG5n"]}
    assert (sent["format"]["type"], sent["think"]) == ("integer", False)
    assert (await model.chat("Hi", **options)).cut_off
    with pytest.raises(ModelError, match="out of memory"):
        await model.chat("Hi", **options)
