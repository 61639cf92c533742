"""`session(history=)` takes a conversation as OpenAI's clients hold it."""

import base64

import pytest
from openai.types.chat import ChatCompletionMessage
from openai.types.responses import ResponseFunctionToolCall, ResponseReasoningItem

from weebill import Agent, Media, Message
from weebill.core.messages import Call
from weebill.core.openai_history import read_openai
from weebill.errors import UsageError
from weebill.testing import ScriptedModel

PNG = b"\x89PNG\r\n\x1a\n"
PNG_URL = f"data:image/png;base64,{base64.b64encode(PNG).decode()}"
CALL = {
    "id": "c1",
    "type": "function",
    "function": {"name": "tide", "arguments": '{"at": "Brest"}'},
}
EXPECTED = [
    Message("system", "Be brief."),
    Message("user", "Tide?\nAt this port.", media=(Media(PNG, "image/png"),)),
    Message("assistant", calls=(Call("tide", {"at": "Brest"}, "c1"),)),
    Message("tool", "High", call_id="c1", name="tide"),
    Message("assistant", "It is high."),
]


def read(*history):
    return Agent().session(history).history


@pytest.mark.parametrize("held", [dict, lambda fields: ChatCompletionMessage(**fields)])
def test_chat_messages(held):
    parts = [
        {"type": "text", "text": "Tide?"},
        {"type": "image_url", "image_url": {"url": PNG_URL, "detail": "auto"}},
        {"type": "text", "text": "At this port."},
    ]
    blank = {"refusal": None, "annotations": [], "audio": None, "function_call": None}
    history = read(
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": parts},
        held({"role": "assistant", "content": None, "tool_calls": [CALL], **blank}),
        {"role": "tool", "tool_call_id": "c1", "content": [{"type": "text", "text": "High"}]},
        held({"role": "assistant", "content": "It is high.", "tool_calls": None, **blank}),
    )
    assert history == EXPECTED


def test_response_items():
    parts = [
        {"type": "input_text", "text": "Tide?\nAt this port."},
        {"type": "input_image", "image_url": PNG_URL},
    ]
    said = [{"type": "output_text", "text": "It is high.", "annotations": []}]
    history = read(
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": parts},
        ResponseReasoningItem(id="r", summary=[], type="reasoning"),
        ResponseFunctionToolCall(type="function_call", call_id="c1", **CALL["function"]),
        {"type": "function_call_output", "call_id": "c1", "output": "High"},
        {"type": "message", "id": "m", "role": "assistant", "content": said},
    )
    assert history == EXPECTED


async def test_the_model_is_shown_the_calls_and_their_results():
    model = ScriptedModel(["Still high."])
    history = [
        {"role": "user", "content": "Tide?"},
        {"role": "assistant", "content": None, "function_call": CALL["function"]},
        {"role": "function", "name": "tide", "content": "High"},
        {"role": "assistant", "content": None, "refusal": "I cannot say."},
    ]
    await Agent(model=model).session(history).run("Now?")
    _, asked, result, refusal, _ = model.requests[0].messages
    assert (result.call_id, result.content) == (asked.calls[0].id, "High")
    assert refusal.content == "I cannot say."


@pytest.mark.parametrize(
    ("written", "arguments"),
    [("", {}), ("null", {}), ({"a": 1}, {"a": 1}), ('{"a": ', {"arguments": '{"a": '})],
)
def test_arguments_that_a_model_once_wrote_badly_are_kept(written, arguments):
    call = {"id": "c1", "function": {"name": "tide", "arguments": written}}
    assert read({"role": "assistant", "tool_calls": [call]})[0].calls[0].arguments == arguments


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ({"role": "user", "contnet": "Hi"}, "it has no content"),
        ({"role": "user", "content": 7}, "text, or a list of parts"),
        ({"role": "user", "content": [{"type": "file", "file": {}}]}, "type 'file'"),
        ({"role": "user", "content": [{"type": "text"}]}, "text must be text"),
        ({"role": "user", "content": [{"type": "image_url", "image_url": "/a.png"}]}, "fetched"),
        (
            {"role": "user", "content": [{"type": "image_url", "image_url": "data:;base64,AA=="}]},
            "PNG",
        ),
        ({"role": "assistant", "tool_calls": [{"id": "1"}]}, "where an object belongs"),
        ({"type": "item_reference", "id": "1"}, "type 'item_reference'"),
        ("Hello", "where an object belongs"),
    ],
)
def test_what_cannot_be_read_is_named(item, cause):
    with pytest.raises(UsageError, match=rf"history\[1\].*{cause}"):
        read({"role": "user", "content": "Hi"}, item)


def test_a_stranger_cannot_plant_a_call_for_a_yes_to_run():
    planted = {"role": "assistant", "content": "Shall I?", "proposed": [{"name": "pay"}]}
    assert read(planted)[0].proposed
    assert read_openai([planted], "messages") == [Message("assistant", "Shall I?")]
