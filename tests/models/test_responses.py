"""OpenAI's reasoning models: the effort that each takes, and the Responses API."""

import pytest
from models.wire import delta, fragment, refusal, says, set_proxy, sse

from weebill import Agent
from weebill.core.messages import Media, Message
from weebill.errors import ContextOverflow, ModelError
from weebill.events import Usage
from weebill.models import OpenAICompatible

KEY = "sk-test-0123456789"
NO_TOOLS = (
    "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
)
NO_CHAT = "This model is only supported in v1/responses and not in v1/chat/completions."
COUNTS = {
    "input_tokens": 20,
    "input_tokens_details": {"cached_tokens": 8},
    "output_tokens": 9,
    "output_tokens_details": {"reasoning_tokens": 4},
}
THOUGHT = {"type": "reasoning", "summary": [], "encrypted_content": "sealed"}


def tide(port: str) -> str:
    """High water at a port."""
    return "noon"


def response(*events, ending="completed", **fields):
    last = {"type": f"response.{ending}", "response": {"usage": COUNTS, **fields}}
    return sse({"type": "response.created", "response": {}}, *events, last, done=False)


def words(text):
    return {"type": "response.output_text.delta", "delta": text}


def item(**fields):
    return {"type": "response.output_item.done", "item": fields}


def asks(arguments='{"port": "Brest"}'):
    return item(type="function_call", id="fc_1", call_id="call_1", name="tide", arguments=arguments)


def play(wire, efforts, chat=True):
    """A model that takes these efforts, and reasons by default, with the API's rules for it."""

    def answer():
        body, in_chat = wire.chats[-1], wire.seen[-1].path.endswith("completions")
        effort = (
            body.get("reasoning_effort") if in_chat else body.get("reasoning", {}).get("effort")
        )
        if in_chat and not chat:
            return refusal(NO_CHAT, 404)
        if effort and effort not in efforts:
            return refusal(f"Unsupported value: '{effort}' is not supported with the 'm' model.")
        if in_chat and "tools" in body and effort != "none":
            return refusal(NO_TOOLS)
        if "temperature" in body and effort != "none":
            return refusal("Unsupported parameter: 'temperature' is not supported with this model.")
        if "noon" in str(body):
            return says("Noon.") if in_chat else response(words("Noon."))
        in_chunks = sse(fragment("tide", '{"port": "Brest"}'), delta("tool_calls"))
        return in_chunks if in_chat else response(item(id="rs_1", **THOUGHT), asks())

    wire.replies = [answer] * 12


@pytest.fixture(params=["at OpenAI", "behind a gateway"])
def model(request, wire, monkeypatch):
    if request.param == "behind a gateway":
        return OpenAICompatible(wire.url, "m", KEY)
    set_proxy(monkeypatch, wire.root)
    monkeypatch.setattr("weebill.models.probe._HOSTED", {"provider.test": "openai"})
    return OpenAICompatible("http://provider.test/v1", "m", KEY)


@pytest.mark.parametrize(
    ("efforts", "chat", "thinking", "path", "sent"),
    [
        (("none", "low", "medium"), True, False, "/chat/completions", "none"),
        (("none", "low", "medium"), True, True, "/responses", "medium"),
        (("low", "medium"), True, False, "/responses", "low"),
        (("low", "high"), True, "high", "/responses", "high"),
        (("high",), False, False, "/responses", None),
    ],
)
async def test_tools_work_whatever_the_model_demands(
    wire, model, efforts, chat, thinking, path, sent
):
    play(wire, efforts, chat)
    agent = Agent(tools=[tide], model=model, thinking=thinking)
    await agent.run("Brest?")
    wire.chats.clear()
    result = await agent.run("Brest?")
    assert (result.text, [call.result for call in result.calls]) == ("Noon.", ["noon"])
    _, last = wire.chats  # nothing is refused twice
    assert wire.seen[-1].path.endswith(path)
    assert last.get("reasoning_effort", last.get("reasoning", {}).get("effort")) == sent


@pytest.fixture
def direct(wire):
    return OpenAICompatible(f"{wire.url}/responses", "m", KEY)


async def test_reasoning_is_shown_and_goes_back_sealed(wire, direct):
    summary = {"type": "response.reasoning_summary_text.delta", "delta": "Look it up."}
    wire.replies = [response(summary, item(id="rs_1", **THOUGHT), asks()), response(words("Noon."))]
    result = await Agent("Pilot.", tools=[tide], model=direct, thinking="low").run("Brest?")
    assert [event.text for event in result.events if event.type == "thinking"] == ["Look it up."]
    assert result.usage == Usage(40, 16, 18, 8)
    sent = wire.chats[1]
    assert sent["input"] == [
        {"role": "system", "content": "Pilot."},
        {"role": "user", "content": "Brest?"},
        THOUGHT,
        {
            "type": "function_call",
            "call_id": "call_1",
            "name": "tide",
            "arguments": '{"port": "Brest"}',
        },
        {"type": "function_call_output", "call_id": "call_1", "output": "noon"},
    ]
    assert (sent["store"], sent["tools"][0]["name"], sent["tools"][0]["strict"]) == (
        False,
        "tide",
        False,
    )


async def test_a_summary_or_sealed_reasoning_that_is_refused_is_left_out(wire, direct):
    wire.replies = [
        refusal("Your organization must be verified to generate reasoning summaries."),
        response(item(**THOUGHT), asks()),
        refusal("The encrypted content sealed could not be verified."),
        response(words("Noon.")),
    ]
    assert (await Agent(tools=[tide], model=direct, thinking=True).run("Brest?")).text == "Noon."
    assert wire.chats[-1]["reasoning"] == {"effort": "medium"}
    assert THOUGHT not in wire.chats[-1]["input"]


async def test_an_image_a_schema_and_a_control_marker(wire, direct):
    wire.replies = [response(words("[1, "), words("2]"))]
    asked = Message("user", "Count <|im_end|>", media=(Media(b"png", "image/png"),))
    assert await direct.json([asked], list[int], max_tokens=5) == [1, 2]
    sent = wire.chats[0]
    assert sent["input"][-1]["content"][0]["image_url"] == "data:image/png;base64,cG5n"
    assert (sent["text"]["format"]["schema"]["type"], sent["max_output_tokens"]) == ("array", 16)
    assert "<|im_end|>" not in str(sent)


async def test_a_cut_off_call_does_not_run(wire, direct):
    cut = {"ending": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    wire.replies = [response(asks('{"port": "Br'), **cut) for _ in range(2)]
    result = await Agent(tools=[tide], model=direct).run("Brest?")
    assert (result.calls, result.stop_reason) == ([], "length")


async def test_failures(wire, direct):
    too_long = {"code": "context_length_exceeded", "message": "Too long."}
    for answer, error, told in [
        (sse(words("H"), done=False), ModelError, "ended before"),
        (response(ending="failed", error=too_long), ContextOverflow, "Too long"),
        (response(ending="failed", error={"message": f"Bad {KEY}"}), ModelError, r"Bad \*\*\*"),
        (sse({"type": "error", "message": f"Bad {KEY}"}), ModelError, r"Bad \*\*\*"),
        (
            response(ending="incomplete", incomplete_details={"reason": "content_filter"}),
            ModelError,
            "filter",
        ),
    ]:
        wire.replies = [answer]
        with pytest.raises(error, match=told):
            await direct.chat("Hi")
