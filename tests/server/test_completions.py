"""Chat completions, through the official client."""

import base64
import json

import httpx2
import openai
import pydantic
import pytest
from server.talk import CANCEL, FIND, TOOLS, ask, calls_in, echo, nested, reply, result_of, user

from weebill import Agent, chain, step
from weebill.errors import ModelError
from weebill.testing import ScriptedModel, call, cut_off, thinking


class City(pydantic.BaseModel):
    name: str
    people: int


def test_agents_workflows_and_models_are_listed(connect):
    client = connect(echo(name="desk"), step(str.upper, name="a/b"), models=ScriptedModel([]))
    assert [model.id for model in client.models.list()] == ["desk", "a/b", "scripted"]
    assert client.models.retrieve("a/b").id == "a/b"
    with pytest.raises(openai.NotFoundError, match="desk, a/b, scripted"):
        client.models.retrieve("gpt")


def test_an_agent_runs_its_own_tools_and_reports_usage(connect):
    def tide(port: str) -> str:
        """The tide."""
        return f"High at {port}"

    model = ScriptedModel([call("tide", port="Brest"), lambda asked: asked.messages[-1].content])
    done = ask(connect(Agent(tools=[tide], model=model)), "Tide at Brest?", model="agent")
    (choice,) = done.choices
    assert (choice.message.content, choice.message.tool_calls) == ("High at Brest", None)
    assert (choice.finish_reason, done.model) == ("stop", "agent")
    assert (done.usage.prompt_tokens, done.usage.completion_tokens) == (9, 4)
    assert done.usage.total_tokens == 13


def test_an_agent_keeps_its_instruction_and_sees_the_clients_history(connect):
    said = reply(
        connect(echo(instruction="Be brief.")),
        {"role": "developer", "content": "In French."},
        "One",
        {"role": "assistant", "content": "Un"},
        user([{"type": "text", "text": "Two"}]),
        model="agent",
    )
    assert said.content == "Be brief.\n\nIn French. | One | Un | Two"


def test_a_blank_for_the_reply_or_a_system_message_may_end_the_conversation(connect):
    client, said = connect(models=echo().model), {"role": "assistant", "content": "Un"}
    assert reply(client, "One", said | {"content": ""}).content == "One"
    more = {"role": "system", "content": "Go on."}
    assert reply(client, "One", said, more).content == "One | Un | Go on."


def test_a_stream_does_not_pass_off_reasoning_as_its_reply(connect):
    client = connect(models=ScriptedModel(lambda _: ["Let me see.\n", "</think>", "Four."]))
    with pytest.raises(openai.APIError, match="was the model's reasoning"):
        list(ask(client, "Two and two?", stream=True))
    again = ask(client, "Two and two?", stream=True)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in again) == "Four."


def test_a_workflow_gets_the_last_message(connect):
    client = connect(chain(step(str.upper), echo(), name="shout"))
    earlier = {"role": "assistant", "content": "ONE"}
    assert reply(client, "one", earlier, "two", model="shout").content == "TWO"


@pytest.mark.parametrize("name", ["agent", "scripted"])
def test_sampling_and_images_reach_the_model(connect, name):
    model = ScriptedModel([["Half a", cut_off()]])
    png = b"\x89PNG\r\n\x1a\n"
    image = {"url": f"data:image/png;base64,{base64.b64encode(png).decode()}"}
    done = ask(
        connect(Agent(model=model), models=model),
        user([{"type": "image_url", "image_url": image}, {"type": "text", "text": "What?"}]),
        model=name,
        temperature=0.5,
        max_completion_tokens=2,
        stop="END",
        seed=7,
        top_p=None,
    )
    assert done.choices[0].finish_reason == "length"
    sampling, (message,) = model.requests[0].sampling, model.requests[0].messages
    assert (sampling.temperature, sampling.max_tokens, sampling.seed) == (0.5, 2, 7)
    assert (sampling.stop, message.content, message.media[0].data) == (("END",), "What?", png)


def test_a_stream_comes_in_pieces_and_ends_with_usage(connect):
    model = ScriptedModel(lambda _: [thinking("Hm."), "Ça va \u2028 bien"])
    client = connect(Agent(model=model), models=model)
    *chunks, counts = ask(client, "Hi", stream=True, stream_options={"include_usage": True})
    deltas = [chunk.choices[0].delta for chunk in chunks]
    assert deltas[0].role == "assistant" and deltas[1].reasoning_content == "Hm."
    pieces = [delta.content for delta in deltas if delta.content]
    assert len(pieces) > 1 and "".join(pieces) == "Ça va \u2028 bien"
    assert chunks[-1].choices[0].finish_reason == "stop"
    assert (counts.choices, counts.usage.completion_tokens) == ([], 4)
    of_the_agent = list(ask(client, "Hi", model="agent", stream=True))
    assert "Hm." not in str(of_the_agent) and all(chunk.choices for chunk in of_the_agent)


@pytest.mark.parametrize("streamed", [False, True])
def test_a_model_hands_its_calls_back_and_reads_their_results(connect, streamed):
    both = [call("find_order", order_id=id) for id in ("A-1", "A-2")]
    model = ScriptedModel([both, "Both have shipped."])
    client, messages = connect(models=model), [user("Where are A-1 and A-2?")]

    def choice():
        if not streamed:
            return ask(client, *messages, tools=TOOLS).choices[0]
        with client.chat.completions.stream(model="scripted", messages=messages, tools=TOOLS) as s:
            return s.get_final_completion().choices[0]

    first = choice()
    assert first.finish_reason == "tool_calls"
    assert calls_in(first.message) == [("find_order", {"order_id": id}) for id in ("A-1", "A-2")]
    messages += [first.message, *(result_of(each, "shipped") for each in first.message.tool_calls)]
    assert choice().message.content == "Both have shipped."
    assert [each.role for each in model.requests[1].messages] == [
        "user",
        "assistant",
        "tool",
        "tool",
    ]


def test_tool_choice(connect):
    find, cancel = call("find_order", order_id="A-1"), call("cancel_order", order_id="A-1")
    model = ScriptedModel(["No tools.", "Hm.", cancel, "Hm.", find, find, [find, cancel]])
    client = connect(models=model)

    def choosing(choice, **options):
        said = reply(client, "A-1", tools=TOOLS, tool_choice=choice, **options)
        offered = [tool.name for tool in model.requests[-1].tools]
        return offered, [name for name, _ in calls_in(said)], said.content

    assert choosing("none") == ([], [], "No tools.")
    named = nested({"name": "cancel_order"})[0]
    assert choosing(named) == (["cancel_order"], ["cancel_order"], None)
    assert choosing("required")[1:] == (["find_order"], None)
    allowed = {"mode": "auto", "tools": nested({"name": "find_order"})}
    assert choosing({"type": "allowed_tools", "allowed_tools": allowed})[0] == ["find_order"]
    assert choosing("auto", parallel_tool_calls=False)[1] == ["find_order"]
    model.assert_finished()


@pytest.mark.parametrize("name", ["agent", "scripted"])
def test_response_format_is_enforced(connect, name):
    good = '{"name": "Brest", "people": 139000}'
    model = ScriptedModel(['{"name": "Brest"}', good, f"```json\n{good}\n```", "No.", "Never."])
    client = connect(Agent(model=model), models=model)
    parsed = client.chat.completions.parse(model=name, messages=[user("?")], response_format=City)
    assert parsed.choices[0].message.parsed == City(name="Brest", people=139000)
    form = {"response_format": {"type": "json_object"}, "model": name}
    chunks = ask(client, "?", stream=True, **form)
    assert json.loads("".join(c.choices[0].delta.content or "" for c in chunks)) == json.loads(good)
    with pytest.raises(openai.UnprocessableEntityError, match="no valid output"):
        ask(client, "?", **form)


@pytest.mark.parametrize(
    ("change", "param", "cause"),
    [
        ({"messages": []}, None, "must end with a user's message"),
        ({"messages": [user("Hi"), {"role": "assistant", "content": "Hi"}]}, None, "must end"),
        ({"messages": "Hi"}, "messages", "valid list"),
        ({"messages": [{"role": "bot", "content": ""}]}, "messages", "messages[0]"),
        ({"messages": [user("Hi"), {"role": "tool", "content": ""}]}, "messages", "no call"),
        ({"model": None}, "model", "required"),
        ({"temperature": 9}, "temperature", "less than or equal to 2"),
        ({"n": 2}, "n", "should be 1"),
        ({"stop": [1]}, "stop", "string"),
        ({"tools": [{"type": "web_search"}]}, "tools", "Only functions"),
        ({"tools": nested(FIND, FIND)}, "tools", "Two tools"),
        ({"tools": nested(FIND | {"name": "a b"})}, "tools", "cannot name a tool"),
        ({"tools": nested(FIND | {"parameters": {"type": "text"}})}, "tools", "Schema is wrong"),
        ({"tools": TOOLS, "model": "agent"}, "tools", "runs its own tools"),
        ({"tool_choice": nested(CANCEL)[0]}, "tool_choice", "not among the tools"),
        ({"tool_choice": "required"}, "tool_choice", "no tools"),
        ({"response_format": {"type": "json_schema"}}, "response_format", "no schema"),
    ],
)
def test_a_bad_request_is_told_its_cause(serve, change, param, cause):
    url = serve(echo(), models=ScriptedModel([]))
    body = {"model": "scripted", "messages": [user("Hi")], "stream": True} | change
    answer = httpx2.post(f"{url}/v1/chat/completions", json=body)
    error = answer.json()["error"]
    assert (answer.status_code, error["param"]) == (400, param)
    assert error["type"] == "invalid_request_error" and cause in error["message"]


def test_every_refusal_has_openais_shape(serve):
    with httpx2.Client(base_url=serve(echo())) as http:
        answers = [
            *(
                http.post("/v1/chat/completions", content=body)
                for body in (b"{", b"[]", b"\xff", b"[" * 100_000, b'{"top_p": NaN}')
            ),
            http.post("/chat/completions", json={}),
            http.get("/v1/chat/completions"),
        ]
        assert [each.status_code for each in answers] == [*[400] * 5, 404, 405]
        assert all(
            {*each.json()["error"]} == {"message", "type", "param", "code"} for each in answers
        )
        half = b'{"model": "agent", "messages": [{"role": "user", "content": "a\\ud83d"}]}'
        said = http.post("/v1/chat/completions", content=half).json()["choices"][0]["message"]
        assert said["content"] == "a\ud83d"


def test_a_models_failure_gets_its_status_or_ends_the_stream(connect):
    model = ScriptedModel([["So far", ModelError("It died.")]], window=512)
    client = connect(models=model)
    with pytest.raises(openai.BadRequestError) as refused:
        ask(client, "Hi " * 2000, stream=True)
    assert refused.value.code == "context_length_exceeded"
    with pytest.raises(openai.APIError, match="It died"):
        list(ask(client, "Hi", stream=True))
