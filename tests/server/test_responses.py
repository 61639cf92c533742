"""Responses, through the official client."""

import json

import openai
import pydantic
import pytest
from server.talk import FIND, echo, user

from weebill.errors import ModelError
from weebill.testing import ScriptedModel, call, cut_off

TOOLS = [{"type": "function", "strict": False, **FIND}]


@pytest.fixture(params=["whole", "streamed"])
def respond(request):
    def respond(client, model="scripted", **options):
        if request.param == "whole":
            return client.responses.parse(model=model, **options)
        with client.responses.stream(model=model, **options) as stream:
            events = list(stream)
        assert [event.sequence_number for event in events] == list(range(len(events)))
        deltas = [event.delta for event in events if event.type == "response.output_text.delta"]
        assert "".join(deltas) == events[-1].response.output_text
        return events[-1].response

    return respond


def test_a_conversation_goes_on_from_a_previous_response(connect, respond):
    client = connect(echo())
    first = respond(client, "agent", input="One", instructions="Be brief.")
    assert (first.status, first.output_text) == ("completed", "Be brief. | One")
    assert (first.usage.input_tokens, first.usage.output_tokens) == (3, 4)
    second = respond(client, "agent", input=[user("Two")], previous_response_id=first.id)
    assert second.output_text == "One | Be brief. | One | Two"


@pytest.mark.parametrize("kept", [False, True])
def test_tool_calls(connect, respond, kept):
    model = ScriptedModel([["Looking.", call("find_order", order_id="A-1")], "It has shipped."])
    client = connect(models=model)
    first = respond(client, input="Where is A-1?", tools=TOOLS)
    words, asked = first.output
    assert (words.type, asked.name) == ("message", "find_order")
    assert json.loads(asked.arguments) == {"order_id": "A-1"}
    result = {"type": "function_call_output", "call_id": asked.call_id, "output": "shipped"}
    going_on = (
        {"input": [result], "previous_response_id": first.id}
        if kept
        else {"input": [user("Where is A-1?"), *first.output, result]}
    )
    assert respond(client, tools=TOOLS, **going_on).output_text == "It has shipped."
    shown = [(each.content, len(each.calls)) for each in model.requests[1].messages]
    assert shown == [("Where is A-1?", 0), ("Looking.", 1), ("shipped", 0)]


def test_typed_output_and_a_cut_reply(connect, respond):
    class City(pydantic.BaseModel):
        name: str

    client = connect(models=ScriptedModel(['{"name": "Brest"}', ["Half a", cut_off()]]))
    assert respond(client, input="?", text_format=City).output_parsed == City(name="Brest")
    cut = respond(client, input="?", max_output_tokens=2)
    assert (cut.status, cut.incomplete_details.reason) == ("incomplete", "max_output_tokens")


def test_a_response_is_kept_only_if_asked_and_only_for_its_user(connect):
    client = connect(echo(), user=lambda request: request.headers.get("x-user"))
    ada, bo = (client.with_options(default_headers={"x-user": name}) for name in ("ada", "bo"))
    kept, unkept = (ada.responses.create(model="agent", input="Hi", store=s) for s in (True, False))
    assert ada.responses.create(model="agent", input="?", previous_response_id=kept.id).output_text
    for who, response in ((bo, kept), (ada, unkept)):
        with pytest.raises(openai.BadRequestError, match="is not kept here"):
            who.responses.create(model="agent", input="?", previous_response_id=response.id)


def test_a_failure_in_mid_stream_fails_the_response(connect):
    client = connect(models=ScriptedModel([["So far", ModelError("It died.")]]))
    *_, last = client.responses.create(model="scripted", input="Hi", stream=True)
    assert (last.type, last.response.error.message) == ("response.failed", "It died.")
