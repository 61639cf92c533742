import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weebill.calling.reading.parsing import read_arguments, read_calls
from weebill.calling.reading.splitter import Splitter
from weebill.core.lenient_json import Unreadable, find_value

CALL = '{"name": "tide", "arguments": {"port": "Brest"}}'
seeded = settings(derandomize=True, deadline=None, database=None)


def split(pieces, tools=("tide",)):
    said, thought = [], []
    splitter = Splitter(tools, said.append, thought.append)
    for piece in pieces:
        splitter.feed(piece)
    splitter.end()
    calls = [(call.name, read_arguments(call.arguments)) for call in splitter.calls]
    return "".join(said), "".join(thought), calls, len(splitter.unreadable)


def split_every_way(text, **options):
    whole = split([text], **options)
    assert split(text, **options) == whole
    assert split([text[:7], text[7:]], **options) == whole
    return whole


@pytest.mark.parametrize(
    "written",
    [
        f"<tool_call>\n{CALL}\n</tool_call>",
        f"<tool_call>[{CALL}]</tool_call>",
        f"<tool_call>{CALL}",
        f"```json\n{CALL}\n```",
        CALL,
        f"[{CALL}]",
        "{'name': 'tide', 'arguments': {'port': 'Brest'}}",
        '{"name": "tide", "arguments": {"port": "Brest",},}',
        '{"name": "tide", "arguments": "{\\"port\\": \\"Brest\\"}"}',
        f'{{"tool_calls": [{{"type": "function", "function": {CALL}}}]}}',
        '<|python_tag|>{"name": "tide", "parameters": {"port": "Brest"}}',
        f"<|tool_call|>[{CALL}]",
        '[TOOL_CALLS]tide[ARGS]{"port": "Brest"}',
        f"[TOOL_CALLS] [{CALL}]",
        '<|tool_call_start|>[tide(port="Brest")]<|tool_call_end|>',
        '[tide(port="Brest")]',
        'tide(port="Brest")',
        '```tool_code\ntide(port="Brest")\n```',
        '<function=tide>{"port": "Brest"}</function>',
        "<tool_call><function=tide><parameter=port>\nBrest\n</parameter></function></tool_call>",
        '<function name="tide"><param name="port">Brest</param></function>',
        f"[TOOL_REQUEST]{CALL}[END_TOOL_REQUEST]",
        f"<tool_use>{CALL}</tool_use>",
        f"<functioncall> {CALL}",
        '{name: "tide", arguments: {port: "Brest"}}',
        'tide({"port": "Brest"})',
        '```tool_code\nprint(default_api.tide(port="Brest"))\n```',
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>tide\n"
        '```json\n{"port": "Brest"}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>',
        '<｜tool▁call▁begin｜>tide<｜tool▁sep｜>{"port": "Brest"}<｜tool▁call▁end｜>',
    ],
)
def test_a_call_in_any_syntax_is_found_and_never_shown(written):
    call = [("tide", {"port": "Brest"})]
    assert split_every_way(written) == ("", "", call, 0)
    assert split_every_way(f"Checking.\n{written}\n") == ("Checking.", "", call, 0)


def test_calls_whose_tags_are_never_closed_are_all_read():
    calls = [("tide", {"port": "Brest"})] * 2
    assert split_every_way(f"<tool_call>{CALL}\n<tool_call>{CALL}") == ("", "", calls, 0)


def test_a_call_without_the_names_of_its_arguments_is_not_shown_but_repaired():
    assert split_every_way('tide("Brest")') == ("", "", [], 1)


def test_text_after_a_call_is_kept_and_a_closing_tag_may_be_an_argument():
    text = '<tool_call>{"name": "tide", "arguments": {"port": "</tool_call>"}}</tool_call> Wait.'
    assert split_every_way(text) == ("Wait.", "", [("tide", {"port": "</tool_call>"})], 0)


@pytest.mark.parametrize(
    "text",
    [
        "1 < 2, [see](here) and {braces}",
        'Your record is {"name": "Ada", "age": 36}.',
        "```python\nprint({'a': 1})\n```",
        "tide tables change daily",
        "Qwen puts calls after `<tool_call>`, and thoughts between `<think>` and `</think>`.",
        "{name} is a slot, as is {name:>8}",
        '```python\nprint(len("tide"))\n```',
        "[1, 2",
    ],
)
def test_ordinary_text_passes_unchanged(text):
    assert split_every_way(text) == (text, "", [], 0)


def test_without_tools_nothing_is_a_call():
    assert split_every_way(CALL, tools=()) == (CALL, "", [], 0)


def test_thinking_is_kept_apart():
    assert split_every_way("<think>a < b</think>\n\nFour.") == ("Four.", "a < b", [], 0)


@pytest.mark.parametrize("text", [CALL[:-4], f"<tool_call>{CALL[:-4]}", f"<tool_call>{CALL[:-1]}"])
def test_a_cut_off_call_is_never_repaired(text):
    assert split_every_way(text) == ("", "", [], 1)


def test_code_is_never_run():
    with pytest.raises(Unreadable):
        read_calls("tide(port=__import__('os').getcwd())")


def test_deep_nesting_is_refused():
    with pytest.raises(Unreadable, match="nested"):
        find_value("[" * 5000 + "]" * 5000)


FRAGMENTS = ["<tool_call>", "</tool_call>", "<think>", "</think>", CALL, "```", "tide", "word"]
FRAGMENTS += [*'{}[]()<"\n ', '{"a": 1}', "tide(port='A')"]


@seeded
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=8))
def test_how_a_reply_is_cut_into_pieces_makes_no_difference(fragments):
    text = "".join(fragments)
    assert split(text) == split([text]) == split(fragments)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@seeded
@given(st.dictionaries(st.text(), VALUES, max_size=3), st.data())
def test_any_arguments_survive_whole_and_none_survive_cut_short(arguments, data):
    written = json.dumps({"name": "tide", "arguments": arguments})
    assert split_every_way(f"<tool_call>{written}</tool_call>")[2] == [("tide", arguments)]
    cut = written[: data.draw(st.integers(1, len(written) - 1))]
    assert split([f"<tool_call>{cut}"])[2] == []
