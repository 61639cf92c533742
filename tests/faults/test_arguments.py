"""Arguments of the wrong type, encoded twice, or unfinished."""

import contextlib
import json

import pytest
from agent.support import notices
from hypothesis import given, settings
from hypothesis import strategies as st
from models.wire import delta, fragment, says, sse

from weebill import Agent, Tool
from weebill.calling.reading.parsing import read_arguments, read_calls
from weebill.calling.reading.splitter import Splitter
from weebill.core.lenient_json import MAX_CHARS, Unreadable
from weebill.models import OpenAICompatible, ProposedCall
from weebill.testing import ScriptedModel

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


async def attempt(kind, written):
    """What a typed function and a raw schema's each get, or else the model is told."""

    def take(x):
        return [x]

    take.__annotations__ = {"x": kind}
    typed = Tool(function=take)
    outcomes = []
    for tool in (typed, Tool(name="take", parameters=typed.parameters, function=take)):
        model = ScriptedModel([ProposedCall("take", written), "Ok."])
        result = await Agent(tools=[tool], model=model).run("Go.")
        told = model.requests[1].messages[-1].content
        outcomes.append(result.calls[0].result if result.calls else told)
    return outcomes


@pytest.mark.parametrize(
    ("kind", "written", "value"),
    [
        (int, '{"x": "12"}', 12),
        (int, '{"x": "05"}', 5),
        (int, '{"x": "12.0"}', 12),
        (float, '{"x": "-1.5"}', -1.5),
        (str, '{"x": "007"}', "007"),
        (str, '{"x": 7}', "7"),
        (int | str, '{"x": "007"}', "007"),
        (bool, '{"x": "False"}', False),
        (int | None, '{"x": "None"}', None),
        (list[int], '{"x": "[1, \\"2\\"]"}', [1, 2]),
        (list[str], '{"x": "[\'a\']"}', ["a"]),
        (dict[str, int], '{"x": {"a": "1"}}', {"a": 1}),
        (int, json.dumps('{"x": 3}'), 3),
        (str, '{"x": "a\\/b \\ud83e\\udd89",}', "a/b 🦉"),
    ],
)
async def test_4_a_harmless_slip_is_undone(kind, written, value):
    assert repr(await attempt(kind, written)) == repr([[value], [value]])


@pytest.mark.parametrize(
    ("kind", "written"),
    [
        (int, '{"x": "twelve"}'),
        (int, '{"x": "1.5"}'),
        (int, '{"x": true}'),
        (list[int], '{"x": [1, false]}'),
        (float, '{"x": NaN}'),
        (float, '{"x": 1e999}'),
        (int, '{"x": 12 + 5}'),
        (str, '{"x": 007}'),
        (str, '{"x": }'),
        (str, '{"x": ...}'),
        (int, "[12]"),
    ],
)
async def test_4_anything_else_goes_back_to_the_model(kind, written):
    assert all("Invalid arguments for take" in each for each in await attempt(kind, written))


@pytest.mark.parametrize("reason", ["length", "tool_calls"])
@pytest.mark.parametrize("as_text", [False, True])
async def test_5_unfinished_arguments_never_run_nor_return_to_the_server(wire, reason, as_text):
    def write(path: str, text: str) -> None:
        raise AssertionError("It ran.")

    half = '{"path":"a.txt","text":"first li'
    leaked = delta(content=f'<tool_call>{{"name": "write", "arguments": {half}')
    piece = leaked if as_text else fragment("write", half, index=0, id="p")
    wire.replies += [sse(piece, delta(reason)), says("I could not.")]
    result = await Agent(tools=[write], model=OpenAICompatible(wire.url, "m")).run("Write it.")
    assert (result.calls, result.text) == ([], "I could not.")
    why = " ".join(each["reason"] for each in notices(result, "call_rejected"))
    assert ("cut off" if reason == "length" else "before its end") in why
    replayed = [each for turn in wire.chats[1]["messages"] for each in turn.get("tool_calls", ())]
    assert [json.loads(each["function"]["arguments"]) for each in replayed] == [{}] * (not as_text)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)
ARGUMENTS = st.dictionaries(st.sampled_from(["a", "b_", "from"]), VALUES, min_size=1)


@seeded
@given(ARGUMENTS)
def test_every_spelling_of_any_arguments_reads_the_same(arguments):
    plain = json.dumps(arguments)
    for written in (repr(arguments), json.dumps(plain), plain[:-1] + ",}"):
        assert read_arguments(written) == arguments
    listed = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
    assert read_calls(f"[act({listed})]")[0].arguments == arguments


PIECES = [*"{}[]()<>\"':,=\\\n 1a", "tide", "call:", "<function=", "</function>", "<tool_call>"]
PIECES += ['"name"', '"arguments"', "Action: ", "\nAction Input: ", "```", "<|tool_call|>", "\0"]


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=14))
def test_no_text_breaks_the_parser_or_splits_differently(pieces):
    text = "".join(pieces)
    with contextlib.suppress(Unreadable):
        assert isinstance(read_arguments(text), dict)
    outcomes = []
    for fed in ([text], text):
        splitter = Splitter(["tide"], lambda _: None, lambda _: None)
        for piece in fed:
            splitter.feed(piece)
        splitter.end()
        calls = [(call.name, call.arguments) for call in splitter.calls]
        outcomes.append((splitter.text, calls, splitter.unreadable))
    assert outcomes[0] == outcomes[1]


def test_a_long_call_in_small_pieces_is_not_read_anew_for_each(monkeypatch):
    looks, advance = [], Splitter._advance
    monkeypatch.setattr(Splitter, "_advance", lambda *a, **k: looks.append(1) or advance(*a, **k))
    arguments = {"rows": [{"n": n} for n in range(10_000)]}
    splitter = Splitter(["tide"], print, print)
    for letter in json.dumps({"name": "tide", "arguments": arguments}):
        splitter.feed(letter)
    splitter.end()
    assert splitter.calls[0].arguments == arguments
    assert len(looks) < 3000


def test_arguments_past_the_limit_are_refused():
    with pytest.raises(Unreadable, match="longer than 4,000,000"):
        read_arguments(json.dumps({"text": "a" * MAX_CHARS}))
