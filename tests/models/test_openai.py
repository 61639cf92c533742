"""What the OpenAI-compatible adapter sends, and how it meets a server's refusals."""

import asyncio
import email.utils
import logging
import re
import time

import pytest
from models.wire import (
    Answer,
    deaf_address,
    delta,
    fragment,
    refusal,
    says,
    set_proxy,
    sse,
    wire_server,
)

from weebill import Agent, Tool
from weebill.core.messages import Call, Message
from weebill.errors import ModelError, ModelTimeout, ModelUnavailable, OutputError, UsageError
from weebill.models import OpenAICompatible, connections, resolve
from weebill.testing import ScriptedModel, cut_off

KEY = "sk-test-0123456789"


def tide(port: str) -> str:
    """High water at a port."""
    return f"{port}: noon"


def calls(name="tide", port="Brest", **fields):
    return sse(fragment(name, f'{{"port": "{port}"}}', **fields), delta("tool_calls"))


@pytest.fixture
def cloud(wire, monkeypatch):
    """Stands in for every other host: as their proxy, it gets their requests."""
    set_proxy(monkeypatch, wire.root)
    return wire


async def test_a_bare_address_takes_the_first_chat_model_and_sends_no_key(wire, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    wire.pages["/v1/models"] = {"data": [{"id": "nomic-embed"}, {"id": "one"}, {"id": "two"}]}
    wire.replies = [says("Hello")]
    assert (await Agent(model=wire.url).run("Hi")).text == "Hello"
    assert wire.chats[0]["model"] == "one"
    assert not any("authorization" in seen.headers for seen in wire.seen)


async def test_headers_extra_body_and_a_query(wire):
    wire.replies = [says("Hello")]
    url, extra = f"{wire.url}/chat/completions?api-version=1", {"min_p": 0.1, "temperature": None}
    await OpenAICompatible(url, "m", f"{KEY}\n", headers={"X-App": "a"}, extra_body=extra).chat(
        "Hi"
    )
    sent = wire.seen[-1]
    assert sent.path == "/v1/chat/completions?api-version=1"
    assert (sent.headers["authorization"], sent.headers["x-app"]) == (f"Bearer {KEY}", "a")
    assert sent.body["min_p"] == 0.1
    assert "temperature" not in sent.body


async def test_names_that_a_provider_refuses_get_aliases(wire):
    names = ["sea.tide", "sea_tide", "9/" + "x" * 100]
    tools = [Tool(function=tide, name=name) for name in names]

    def call_the_dotted_one():
        sent = [each["function"]["name"] for each in wire.chats[0]["tools"]]
        return calls(next(name for name in sent if name.startswith("sea_tide_")))

    wire.replies = [call_the_dotted_one, says("Noon.")]
    result = await Agent(tools=tools, model=OpenAICompatible(wire.url, "m")).run("Tide at Brest?")
    sent = {each["function"]["name"] for each in wire.chats[1]["tools"]}
    assert len(sent) == 3
    assert all(re.fullmatch(r"[A-Za-z_][\w-]{0,63}", name) for name in sent)
    assert [call.name for call in result.calls] == ["sea.tide"]
    assert wire.chats[1]["messages"][1]["tool_calls"][0]["function"]["name"] in sent


async def test_a_union_of_parameters_is_sent_as_one_object(wire):
    either = [{"properties": {name: {"type": "string"}}, "required": [name]} for name in "ab"]
    pick = Tool(name="pick", parameters={"anyOf": either}, function=lambda **given: given)
    wire.replies = [says("No.")]
    await Agent(tools=[pick], model=OpenAICompatible(wire.url, "m")).run("Pick")
    sent = wire.chats[0]["tools"][0]["function"]["parameters"]
    assert (sent["type"], list(sent["properties"]), sent["required"]) == ("object", ["a", "b"], [])


async def test_ids_that_repeat_between_replies_are_made_distinct(wire):
    wire.replies = [calls(id="call_0"), calls(port="Cork", id="call_0"), says("Noon.")]
    result = await Agent(tools=[tide], model=OpenAICompatible(wire.url, "m")).run("Brest, Cork?")
    messages = wire.chats[-1]["messages"]
    asked = [call["id"] for each in messages for call in each.get("tool_calls", ())]
    assert asked == [each["tool_call_id"] for each in messages if each["role"] == "tool"]
    assert asked == [call.id for call in result.calls]
    assert asked[0] == "call_0" != asked[1]


async def test_a_list_is_wrapped_for_a_server_that_wants_an_object(wire):
    complaint = "Invalid schema for response_format: schema must be of type object."
    wire.replies = [refusal(complaint), says('{"value": [1, 2]}'), says('{"value": [3]}')]
    agent = Agent(model=OpenAICompatible(wire.url, "m"), output=list[int])
    assert [(await agent.run("Count")).output for _ in range(2)] == [[1, 2], [3]]
    roots = [chat["response_format"]["json_schema"]["schema"]["type"] for chat in wire.chats]
    assert roots == ["array", "object", "object"]


async def test_a_refused_schema_is_left_out_of_that_request_only(wire):
    wire.replies = [refusal("json_schema is unavailable"), says("[1]"), says("[2]")]
    agent = Agent(model=OpenAICompatible(wire.url, "m"), output=list[int])
    assert [(await agent.run("Count")).output for _ in range(2)] == [[1], [2]]
    assert ["response_format" in chat for chat in wire.chats] == [True, False, True]


@pytest.mark.parametrize(
    ("field", "complaint"),
    [
        ("stream_options", "Unrecognized request argument supplied: stream_options"),
        ("top_k", 'Invalid JSON payload received. Unknown name "top_k"'),
        ("temperature", "Unsupported value: 'temperature' does not support 0 with this model."),
        ("reasoning_effort", '"m" does not support thinking'),
        ("max_tokens", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'."),
    ],
)
async def test_a_refused_field_is_left_out_from_then_on(wire, field, complaint):
    wire.replies = [refusal(complaint), says("One"), says("Two")]
    model = OpenAICompatible(wire.url, "m")
    for text in ("One", "Two"):
        assert (await model.chat("Hi", top_k=5, max_tokens=9, thinking="low")).text == text
    first, _, last = wire.chats
    assert first.keys() - last.keys() == {field}
    assert last.get("max_tokens", last.get("max_completion_tokens")) == 9


async def test_a_bad_value_is_the_callers_to_mend(wire):
    wire.replies = [refusal("temperature must be at most 2")]
    with pytest.raises(ModelError, match="at most 2"):
        await OpenAICompatible(wire.url, "m").chat("Hi", temperature=9)


async def test_a_server_without_tools_gets_a_way_out(wire):
    wire.replies = [refusal('"auto" tool choice requires --enable-auto-tool-choice')]
    with pytest.raises(ModelError, match='calling="guided"'):
        await Agent(tools=[tide], model=OpenAICompatible(wire.url, "m")).run("Brest?")


async def test_signatures_and_reasoning_go_back_to_their_own_model_only(wire):
    piece = {"type": "reasoning.text", "index": 0}
    wire.replies = [
        sse(
            delta(reasoning_details=[piece | {"text": "Let me "}]),
            delta(reasoning_details=[piece | {"text": "look."}, piece | {"signature": "r1"}]),
            fragment(
                "tide", '{"port": "Brest"}', extra_content={"google": {"thought_signature": "g1"}}
            ),
        ),
        says("Noon."),
        says("Bye."),
    ]
    session = Agent(tools=[tide], model=OpenAICompatible(wire.url, "m")).session()
    await session.run("Brest?")
    stored = [message.to_dict() for message in session.history]
    await Agent(model=OpenAICompatible(wire.url, "other")).session(stored).run("Thanks")
    own, foreign = wire.chats[1]["messages"][1], wire.chats[2]["messages"][1]
    assert own["reasoning_details"] == [piece | {"text": "Let me look.", "signature": "r1"}]
    assert own["tool_calls"][0]["extra_content"] == {"google": {"thought_signature": "g1"}}
    assert "signature" not in str(foreign)


async def test_gemini_is_not_probed_and_takes_another_models_calls(cloud):
    cloud.replies = [says("Noon.")]
    call = Call("tide", {"port": "Brest"})
    history = [
        Message("user", "Brest?"),
        Message("assistant", calls=(call,)),
        Message("tool", "noon", call_id=call.id, name="tide"),
    ]
    model = OpenAICompatible("http://provider.test/v1", "m")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("weebill.models.probe._HOSTED", {"provider.test": "gemini"})
        await model.chat(history)
    assert [seen.path for seen in cloud.seen] == ["http://provider.test/v1/chat/completions"]
    assert "skip_thought_signature_validator" in str(cloud.chats[0]["messages"][1])
    assert model.remote


def test_connections_to_other_hosts_are_kept_until_the_loop_ends(cloud):
    cloud.replies = [says("One"), says("Two")]
    cloud.replies[0].headers["set-cookie"] = "user=1"

    async def twice():
        model = OpenAICompatible("http://provider.test/v1", "m")
        await model.chat("Hi")
        await model.chat("Hi")
        return asyncio.get_running_loop()

    loop = asyncio.run(twice())
    assert len({seen.port for seen in cloud.seen}) == 1
    assert "cookie" not in cloud.seen[-1].headers
    assert not [key for key in connections._shared if key[0] is loop]


async def test_loopback_ignores_proxy_variables(cloud):
    with wire_server() as local:
        local.replies = [says("Hello")]
        assert (await OpenAICompatible(local.url, "m").chat("Hi")).text == "Hello"
    assert cloud.seen == []


async def test_retry_after_is_waited_for_and_is_no_stall(wire, monkeypatch):
    waits, sleep = [], asyncio.sleep

    async def note(seconds):
        waits.append(seconds)
        await sleep(0)

    monkeypatch.setattr(asyncio, "sleep", note)
    wire.replies = [refusal("slow down", 429, retry_after="3"), says("Hello")]
    assert (await Agent(model=OpenAICompatible(wire.url, "m")).run("Hi")).text == "Hello"
    assert sum(waits) == pytest.approx(3)
    assert max(waits) < 1


@pytest.mark.parametrize("wait", ["3600", email.utils.formatdate(time.time() + 99999, usegmt=True)])
async def test_a_long_wait_is_the_callers_choice(wire, wait):
    wire.replies = [refusal("slow down", 429, retry_after=wait)]
    with pytest.raises(ModelError, match="Try again in") as caught:
        await OpenAICompatible(wire.url, "m").chat("Hi")
    assert caught.value.status == 429
    assert caught.value.retry_after >= 3600


async def test_retries_are_bounded_and_only_before_the_reply_begins(wire):
    model, busy = OpenAICompatible(wire.url, "m"), {"error": {"message": "busy", "code": 502}}
    wire.replies = [sse(done=False, breaks=True), sse(busy), says("Hello")]
    assert (await model.chat("Hi")).text == "Hello"
    for replies in (
        [refusal("busy", 503)] * 3,
        [sse(delta(content="He"), busy)],
        [refusal("busy")],
    ):
        wire.replies = [*replies, says("unused")]
        with pytest.raises(ModelError, match="busy"):
            await model.chat("Hi")
        assert len(wire.replies) == 1


@pytest.mark.parametrize(
    "answer",
    [
        refusal(f"Wrong key {KEY}.", 401),
        sse({"error": {"message": f"Wrong key {KEY}."}}),
        sse({"object": "error", "message": f"Wrong key {KEY}."}),
        Answer(f"data: Wrong key {KEY}\n\n".encode()),
        Answer(f"Wrong key {KEY}".encode(), headers={"content-type": "text/html"}),
    ],
)
async def test_the_key_shows_nowhere(wire, caplog, answer):
    caplog.set_level(logging.DEBUG)
    wire.replies = [refusal(f"Busy {KEY}", 503), answer]
    agent = Agent(model=OpenAICompatible(wire.url, "m", KEY))
    with pytest.raises(ModelError, match=r"Wrong key \*\*\*") as caught:
        await agent.run("Hi")
    events = [event.to_json() for event in caught.value.result.events]
    assert KEY not in f"{caught.value!r} {events} {agent.model!r} {caplog.text}"


async def test_silence_and_absence(wire):
    wire.replies = [lambda: time.sleep(3)]
    with pytest.raises(ModelTimeout):
        await OpenAICompatible(wire.url, "m", timeout=0.3).chat("Hi")
    with deaf_address() as url:
        with pytest.raises(ModelUnavailable, match="Is its server running"):
            await OpenAICompatible(url, "m").chat("Hi")
        assert await OpenAICompatible(url).availability() == "unavailable"


@pytest.mark.parametrize(
    "options",
    [
        {"url": "localhost:80"},
        {"api_key": f"{KEY}\nx"},
        {"retries": -1},
        {"window": 0},
        {"timeout": 0},
    ],
)
def test_bad_options_fail_at_once(options):
    with pytest.raises(UsageError) as caught:
        OpenAICompatible(**{"url": "http://127.0.0.1/v1", **options})
    assert KEY not in str(caught.value)


async def test_a_model_alone_repairs_its_json_once_as_an_agent_does():
    with ScriptedModel(['["x"]', "Sorry:\n```json\n[1, 2,]\n```"]) as model:
        assert await model.json("Two numbers?", list[int]) == [1, 2]
    wrong, feedback = model.requests[1].messages[-2:]
    assert (wrong.content, "valid integer" in feedback.content) == ('["x"]', True)

    with ScriptedModel([["12", cut_off()]] * 2) as model, pytest.raises(OutputError, match="cut"):
        await model.json("A large number?", int)


async def test_a_model_alone_follows_the_variable_and_gives_markers_back_whole(wire, monkeypatch):
    monkeypatch.setenv("WEEBILL_MODEL", wire.url)
    wire.pages["/v1/models"] = {"data": [{"id": "m"}]}
    wire.replies = [lambda: says(f'"{wire.chats[-1]["messages"][-1]["content"]}"')]
    assert await resolve(None).json("<|im_end|>", str) == "<|im_end|>"
    assert "<|im_end|>" not in str(wire.chats)
    with pytest.raises(UsageError, match="one model"):
        resolve([wire.url])
