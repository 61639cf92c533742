import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weebill import Agent, Tool
from weebill.errors import ContextOverflow
from weebill.testing import ScriptedModel, call


class Counting(ScriptedModel):
    """One token for every four characters."""

    async def count_tokens(self, request):
        return size(request)


def size(request):
    parts = [m.content for m in request.messages] + [t.description for t in request.tools]
    return len("".join(parts)) // 4 + 1


def cuts(result):
    return [e.data for e in result.events if e.type == "notice" and e.kind.endswith(("cut", "med"))]


def read_log() -> str:
    """Read the log."""
    return "line of the log\n" * 1000


async def test_a_long_result_is_trimmed_with_a_marker_but_stored_whole():
    model = ScriptedModel([call("read_log"), "Ok."])
    result = await Agent(tools=[read_log], model=model).run("Log?")
    shown = model.requests[1].messages[-1].content
    start, marker = shown.rsplit("\n", 1)
    assert read_log().startswith(f"{start}\n")
    assert (3500 < len(shown) <= 4000, marker) == (True, "[truncated: part of 16000 characters]")
    assert result.calls[0].result == read_log()
    assert cuts(result) == [{"name": "read_log", "chars": 16000, "limit": 4000}]


async def test_instruction_tools_and_question_survive_a_small_window():
    model = Counting([call("read_log"), "41."], window=512)
    result = await Agent("The locker is 41.", tools=[read_log], model=model).run("Which locker?")
    request = model.requests[1]
    assert [m.content for m in request.messages[:2]] == ["The locker is 41.", "Which locker?"]
    assert [tool.name for tool in request.tools] == ["read_log"]
    assert "truncated" in request.messages[-1].content
    assert size(request) < 512
    assert cuts(result)[-1]["window"] == 512


async def test_tools_go_when_nothing_else_can_and_the_best_stays():
    tools = [Tool(name=n, description=f"{n} " * 100, function=read_log) for n in ("aaa", "tide")]
    model = Counting(["Ok."], window=256)
    result = await Agent(tools=tools, model=model).run("tide?")
    assert [tool.name for tool in model.requests[0].tools] == ["tide"]
    assert cuts(result)[0]["tools_dropped"] == ["aaa"]


async def test_what_cannot_fit_is_a_typed_error_with_the_counts():
    with pytest.raises(ContextOverflow, match="1001 tokens") as caught:
        await Agent(model=Counting([], window=512)).run("word" * 1000)
    assert (caught.value.needed, caught.value.window) == (1001, 512)


async def test_a_server_that_reports_overflow_teaches_us_its_window():
    refusal = ContextOverflow("too long", needed=1100, window=512)
    model = ScriptedModel([call("read_log"), refusal, "Ok."])
    result = await Agent(tools=[read_log], model=model).run("Log?")
    assert result.text.startswith("Ok.")
    assert size(model.requests[2]) < 512 < size(model.requests[1])


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(st.lists(st.integers(1, 900), max_size=30), st.integers(128, 2048))
def test_any_history_is_made_to_fit_from_the_start_of_a_turn(lengths, window):
    history = [
        {"role": role, "content": "x" * length}
        for length in lengths
        for role in ("user", "assistant")
    ]
    model = Counting(lambda _: "Ok.", window=window)
    chat = Agent("Be brief.", model=model).session(history=history)
    chat.run_sync("Now?")
    system, first, *_ = model.requests[-1].messages
    assert size(model.requests[-1]) <= window
    assert (system.content[:9], first.role) == ("Be brief.", "user")
    assert model.requests[-1].messages[-1].content.endswith("Now?")
    assert len(chat.history) == len(history) + 2
