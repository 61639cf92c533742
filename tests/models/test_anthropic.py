import pytest
from models.wire import refusal, sse
from pydantic import BaseModel, Field

from weebill import Agent, tool
from weebill.core.messages import Call, Media, Message
from weebill.errors import ContextOverflow, ModelError, UsageError
from weebill.events import Usage
from weebill.models import Anthropic

KEY = "sk-ant-0123456789"
COUNTS = {"input_tokens": 5, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 2}


@tool(name="sea.tide")
def tide(port: str) -> str:
    """High water at a port."""
    if port == "Bern":
        raise ValueError("no sea")
    return "noon"


def message(*blocks, reason="end_turn", ending=({"type": "message_stop"},)):
    events = [{"type": "message_start", "message": {"usage": COUNTS}}, {"type": "ping"}]
    for index, (start, *deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    counts = {"output_tokens": 9, "input_tokens": None}
    last = {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": counts}
    return sse(*events, last, *ending, done=False)


def text(words):
    return {"type": "text", "text": ""}, {"type": "text_delta", "text": words}


def use(id, *parts):
    start = {"type": "tool_use", "id": id, "name": "sea_tide", "input": {}}
    return start, *({"type": "input_json_delta", "partial_json": part} for part in parts)


@pytest.fixture
def model(wire):
    return Anthropic("large", KEY, url=wire.root)


async def test_a_tool_loop_with_signed_thinking(wire, model):
    thought = (
        {"type": "thinking", "thinking": "", "signature": ""},
        {"type": "thinking_delta", "thinking": "Two ports."},
        {"type": "signature_delta", "signature": "s1"},
    )
    hidden = {"type": "redacted_thinking", "data": "opaque"}
    uses = use("t1", "", '{"port"', ': "Brest"}'), use("t2", '{"port": "Bern"}')
    wire.replies = [message(thought, [hidden], *uses, reason="tool_use"), message(text("Noon."))]
    result = await Agent("Pilot.", tools=[tide], model=model, thinking="low").run("Brest, Bern?")

    assert [(call.name, call.ok) for call in result.calls] == [
        ("sea.tide", True),
        ("sea.tide", False),
    ]
    assert result.text == "Noon.\n\nThis failed: sea.tide (port: Bern). Reason: no sea."
    assert result.usage == Usage(54, 40, 18)
    assert [event.text for event in result.events if event.type == "thinking"] == ["Two ports."]
    sent = wire.seen[-1]
    assert (sent.path, sent.headers["x-api-key"]) == ("/v1/messages", KEY)
    assert sent.headers["anthropic-version"] == "2023-06-01"
    assert (sent.body["system"], sent.body["output_config"]) == ("Pilot.", {"effort": "low"})
    assert "temperature" not in sent.body
    _, said, results = sent.body["messages"]
    signed = {"type": "thinking", "thinking": "Two ports.", "signature": "s1"}
    assert said["content"][:2] == [signed, hidden]
    assert [block["input"] for block in said["content"][2:]] == [
        {"port": "Brest"},
        {"port": "Bern"},
    ]
    outcomes = [(block["tool_use_id"], block["is_error"]) for block in results["content"]]
    assert outcomes == [("t1", False), ("t2", True)]


async def test_another_models_history_is_made_acceptable(wire, model):
    wire.replies = [message(text("Noon."))]
    call, foreign = Call("sea.tide", id="functions.tide:0"), {"model": "x", "thinking": [{}]}
    await model.chat(
        [
            Message("user", "", media=(Media(b"png", "image/png"),)),
            Message("assistant", calls=(call,), provider_data=foreign),
            Message("tool", "noon", call_id=call.id),
            Message("assistant", " "),
            Message("system", "Be brief."),
        ]
    )
    body = wire.chats[0]
    kinds = [[block["type"] for block in turn["content"]] for turn in body["messages"]]
    assert kinds == [["image"], ["tool_use"], ["tool_result", "text"]]
    id = body["messages"][1]["content"][0]["id"]
    assert id.isalnum()
    assert body["messages"][2]["content"][0]["tool_use_id"] == id
    assert (body["tools"][0]["name"], body["tool_choice"]) == ("sea_tide", {"type": "none"})


async def test_structured_output(wire, model):
    class Port(BaseModel):
        depth: int = Field(ge=1)

    wire.replies = [message(text('{"value": [{"depth": 3}]}')), message(text('{"a": 1}'))]
    assert await model.json("Ports?", list[Port]) == [Port(depth=3)]
    schema = wire.chats[0]["output_config"]["format"]["schema"]
    assert schema["type"] == "object"
    assert "minimum" not in str(schema)
    assert str(schema).count("'additionalProperties': False") == 2
    assert await model.json("Counts?", dict[str, int]) == {"a": 1}
    assert "output_config" not in wire.chats[1]


async def test_older_and_newer_models(wire, model):
    wire.replies = [
        refusal("adaptive thinking is not supported on this model"),
        message(text("One")),
        refusal("`temperature` is deprecated for this model."),
        message(text("Two")),
    ]
    await model.chat("Hi", thinking="high", max_tokens=10)
    await model.chat("Hi")
    assert wire.chats[1]["thinking"]["budget_tokens"] < wire.chats[1]["max_tokens"]
    assert ["temperature" in chat for chat in wire.chats[2:]] == [True, False]


NO_DISABLED = '"thinking.type.disabled" is not supported for this model. Use '
STALE = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."


@pytest.mark.parametrize(
    ("complaints", "thinking", "effort"),
    [
        ([], {"type": "disabled"}, None),
        ([NO_DISABLED + '"thinking.type.between_tools".'], {"type": "between_tools"}, None),
        ([NO_DISABLED + '"thinking.type.adaptive" and "output_config.effort".'], None, "low"),
        (["thinking: Extra inputs are not permitted"], None, None),
    ],
)
async def test_without_thinking_a_model_thinks_as_little_as_it_can(
    wire, model, complaints, thinking, effort
):
    wire.replies = [*map(refusal, complaints), message(text("One")), message(text("Two"))]
    assert [(await model.chat("Hi", max_tokens=5)).text for _ in range(2)] == ["One", "Two"]
    last = wire.chats[-1]
    assert (last.get("thinking"), last.get("output_config", {}).get("effort")) == (thinking, effort)
    assert (last["max_tokens"] > 5, "temperature" not in last) == (bool(effort),) * 2


async def test_a_model_that_cannot_stop_thinking_still_thinks_hard_when_asked(wire, model):
    complaint = NO_DISABLED + '"thinking.type.adaptive" and "output_config.effort".'
    wire.replies = [refusal(complaint), message(text("One")), message(text("Two"))]
    await model.chat("Hi")
    await model.chat("Hi", thinking="high")
    assert wire.chats[-1]["thinking"]["type"] == "adaptive"
    assert wire.chats[-1]["output_config"] == {"effort": "high"}


def binding(wire):
    """Signs each thought with what came before it, and refuses one that has been moved."""
    body = wire.chats[-1]

    def signature(turns):
        return str(hash(repr((body.get("system"), body.get("tools"), turns))))

    for at, turn in enumerate(body["messages"]):
        for block in turn["content"]:
            if block["type"] == "thinking" and block["signature"] != signature(
                body["messages"][:at]
            ):
                return refusal(STALE)
    thought = {"type": "thinking", "thinking": "Hm.", "signature": signature(body["messages"])}
    return message([thought], text("Yes."))


@pytest.mark.parametrize("change", [{"instruction": "Cook."}, {"tools": [tide]}])
async def test_thinking_goes_back_only_while_what_came_before_it_stands(wire, model, change):
    wire.replies = [lambda: binding(wire)] * 5
    session = Agent("Pilot.", model=model, thinking=True).session()
    await session.run("One")
    await session.run("Two")
    session = session.agent.replace(**change).restore(session.to_json())
    assert [(await session.run(text)).text for text in ("Three", "Four")] == ["Yes."] * 2
    assert [str(chat["messages"]).count("Hm.") for chat in wire.chats] == [0, 1, 2, 0, 1]


async def test_thinking_that_is_refused_for_any_other_cause_is_left_out(wire, model):
    wire.replies = [lambda: binding(wire), refusal(STALE), refusal(STALE), message(text("Two"))]
    session = Agent(model=model, thinking=True).session()
    await session.run("One")
    assert (await session.run("Two")).text == "Two"
    assert "Hm." not in str(wire.chats[-1])


async def test_a_cut_off_call_does_not_run(wire, model):
    wire.replies = [message(use("t1", '{"port": "Br'), reason="max_tokens") for _ in range(2)]
    result = await Agent(tools=[tide], model=model).run("Brest?")
    assert (result.calls, result.stop_reason) == ([], "length")


async def test_failures(wire, model):
    busy = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    wire.replies = [
        sse(busy, done=False),
        refusal("later", 429, retry_after="0"),
        message(text("Hi")),
    ]
    assert (await model.chat("Hi")).text == "Hi"
    for answer, error, words in [
        (message(text("H"), ending=[busy]), ModelError, "Overloaded"),
        (message(text("H"), ending=[]), ModelError, "ended before"),
        (message(reason="refusal"), ModelError, "filter"),
        (refusal("prompt is too long: 9 tokens > 8 maximum"), ContextOverflow, "too long"),
        (refusal(f"invalid x-api-key {KEY}", 401), ModelError, r"x-api-key \*\*\*"),
    ]:
        wire.replies = [answer]
        with pytest.raises(error, match=words):
            await model.chat("Hi")


def test_a_key_in_the_place_of_the_model_is_not_shown():
    with pytest.raises(UsageError) as caught:
        Anthropic(KEY)
    assert KEY not in str(caught.value)
