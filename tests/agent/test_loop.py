import asyncio
import json
import time
from datetime import date

import pytest

from weebill import Agent, tool
from weebill.errors import ModelError, UsageError
from weebill.models import ProposedCall
from weebill.testing import Delayed, ScriptedModel, ScriptError, call, cut_off, thinking


@pytest.fixture
def ran():
    return []


@pytest.fixture
def tide(ran):
    def tide(port: str) -> str:
        """High tide at a port."""
        ran.append(port)
        return f"{port}: 06:40"

    return tide


def notices(result, kind):
    return [e.data for e in result.events if e.type == "notice" and e.kind == kind]


async def test_a_call_runs_and_its_result_reaches_the_model(tide):
    with ScriptedModel([call("tide", port="Brest"), "At 06:40."]) as model:
        result = await Agent("Harbour master.", tools=[tide], model=model).run("Tide in Brest?")

    assert (str(result), result.stop_reason) == ("At 06:40.", "done")
    assert [(c.name, c.arguments, c.ok, c.result) for c in result.calls] == [
        ("tide", {"port": "Brest"}, True, "Brest: 06:40")
    ]
    assert [m.role for m in model.requests[1].messages] == ["system", "user", "assistant", "tool"]
    assert model.requests[1].messages[-1].content == "Brest: 06:40"


async def test_events_come_in_order_join_to_the_text_and_are_json(tide):
    turns = [[thinking("hm"), "Checking.", call("tide", port="A"), call("tide", port="B")], "Soon."]
    agent = Agent(tools=[tide], model=ScriptedModel(turns), name="desk")
    events = [event async for event in agent.stream("Tides?")]

    assert [e.type for e in events if e.type != "model_call"] == [
        *("run_start", "step_start", "thinking", "text"),
        *("tool_call", "tool_result", "tool_call", "tool_result", "step_end"),
        *("step_start", "text", "step_end", "run_end"),
    ]
    result = events[-1].result
    assert "".join(e.text for e in events if e.type == "text") == result.text
    assert result.text == "Checking.\n\nSoon."
    assert [json.loads(e.to_json())["path"] for e in result.events] == [["desk"]] * len(events)
    calls = [e.usage.output_tokens for e in events if e.type == "model_call"]
    assert result.usage.output_tokens == sum(calls) > 0


async def test_every_run_starts_blank():
    model = ScriptedModel(["One.", "Two."])
    agent = Agent(model=model)
    await agent.run("first")
    await agent.run("second")
    assert [m.content for m in model.requests[1].messages] == ["second"]


@pytest.mark.parametrize(
    ("mistake", "told"),
    [
        (call("moon_phase"), "The tools: tide"),
        (call("tide"), "port: Field required"),
        (call("tide", port="A", depth=3), "depth"),
        (ProposedCall("tide", "port is A"), "Invalid arguments"),
        ([ProposedCall("tide", '{"port": "Bre'), cut_off()], "cut off"),
        ('<tool_call>{"name": "tide", "arguments": {"port": "Bre', "could not be read"),
    ],
)
async def test_a_mistake_is_repaired_within_its_step(tide, ran, mistake, told):
    with ScriptedModel([mistake, call("tide", port="Cork"), "Soon."]) as model:
        result = await Agent(tools=[tide], model=model).run("Tide?")

    assert ran == ["Cork"]
    assert told in model.requests[1].messages[-1].content
    assert notices(result, "call_rejected")
    assert [e.type for e in result.events].count("step_start") == 2
    assert [e.type for e in result.events].count("tool_call") == 1


async def test_a_second_mistake_gives_up_honestly(tide, ran):
    with ScriptedModel([call("moon"), call("sun")]) as model:
        result = await Agent(tools=[tide], model=model).run("Tide?")
    assert (result.stop_reason, ran, result.calls) == ("gave_up", [], [])
    assert "could not" in result.text


async def test_an_exception_goes_back_as_text():
    def find_order(id: str) -> dict:
        raise KeyError(id)

    model = ScriptedModel([call("find_order", id="X"), "No such order."])
    result = await Agent(tools=[find_order], model=model).run("X?")
    assert (result.stop_reason, result.calls[0].ok) == ("done", False)
    assert model.requests[1].messages[-1].content == "Error: KeyError: 'X'"


def test_a_write_that_times_out_is_outcome_unknown_and_not_retried():
    started = []

    @tool(timeout=0.5)
    def pay() -> str:
        started.append(1)
        time.sleep(10)
        return "paid"

    model = ScriptedModel([call("pay"), call("pay"), "I cannot tell."])
    result = Agent(tools=[pay], model=model).run_sync("Pay.")
    assert "outcome unknown" in result.calls[0].result
    assert (started, result.stop_reason) == ([1], "repeated")


async def test_a_repeat_is_stopped_and_the_user_still_gets_the_result(tide, ran):
    model = ScriptedModel(lambda _: call("tide", port="A"))
    result = await Agent(tools=[tide], model=model).run("Tide?")
    assert (ran, result.stop_reason) == (["A"], "repeated")
    assert model.requests[-1].tools == ()
    assert "A: 06:40" in result.text


async def test_polling_and_a_read_after_a_write_may_repeat():
    def get_level() -> int:
        return 1

    def fill() -> None: ...

    @tool(repeatable=True)
    def poll() -> str:
        return "busy"

    names = ["get_level", "fill", "get_level", "poll", "poll"]
    model = ScriptedModel([*map(call, names), "Full."])
    result = await Agent(tools=[get_level, fill, poll], model=model).run("Go.")
    assert ([c.name for c in result.calls], result.stop_reason) == (names, "done")


async def test_the_step_limit_ends_with_an_answer(tide, ran):
    with ScriptedModel([call("tide", port="A"), call("tide", port="B"), "Only two."]) as model:
        result = await Agent(tools=[tide], model=model, max_steps=2).run("All tides?")
    assert (ran, result.stop_reason, result.text) == (["A", "B"], "max_steps", "Only two.")


async def test_a_stall_ends_the_run_but_slow_progress_does_not(tide):
    stalled = ScriptedModel([call("tide", port="A"), Delayed(60)])
    result = await Agent(tools=[tide], model=stalled, step_timeout=0.5).run("Tide?")
    assert result.stop_reason == "timeout"
    assert "A: 06:40" in result.text

    slow = ScriptedModel([[Delayed(0.1), "word "] * 14])
    assert (await Agent(model=slow, step_timeout=1).run("Hi")).stop_reason == "done"


async def test_text_that_is_cut_off_says_so():
    result = await Agent(model=ScriptedModel([["Once upon", cut_off()]])).run("A story.")
    assert (result.text, result.stop_reason) == ("Once upon", "length")


async def test_a_transport_fault_raises_with_the_partial_result(tide):
    model = ScriptedModel([call("tide", port="A"), ModelError("The line went dead.")])
    with pytest.raises(ModelError, match="went dead") as caught:
        await Agent(tools=[tide], model=model).run("Tide?")
    assert [c.name for c in caught.value.result.calls] == ["tide"]
    assert caught.value.result.events[-1].error == "The line went dead."


async def test_at_most_eight_tools_are_shown_and_the_right_one_is_among_them(tide):
    others = [tool(lambda: n, name=f"other_{n}", description="Spare.") for n in range(40)]  # noqa: B023
    model = ScriptedModel(["Soon."])
    await Agent(tools=[*others, tide], model=model).run("When is high tide?")
    shown = [each.name for each in model.requests[0].tools]
    assert len(shown) == 8
    assert "tide" in shown


async def test_leaving_a_stream_at_a_call_stops_it_from_running(tide, ran):
    async for event in Agent(tools=[tide], model=ScriptedModel([call("tide", port="A")])).stream(
        ""
    ):
        if event.type == "tool_call":
            break
    await asyncio.sleep(0.05)
    assert ran == []
    assert len(asyncio.all_tasks()) == 1


async def test_options_reach_the_model():
    model, began = ScriptedModel(["Hi."]), date.today()
    await Agent("Be brief.", model=model, today=True, temperature=0.7, seed=3, stop="END").run("Hi")
    request = model.requests[0]
    assert any(str(day) in request.messages[0].content for day in (began, date.today()))
    sampling = request.sampling
    assert (sampling.temperature, sampling.seed, sampling.stop) == (0.7, 3, ("END",))


async def test_an_observer_that_raises_does_not_break_the_run():
    agent = Agent(model=ScriptedModel(["Hi."]), on_event=lambda event: 1 / 0)
    assert (await agent.run("Hi")).text == "Hi."


@pytest.mark.parametrize(
    "options",
    [
        {"max_steps": 0},
        {"calling": "x"},
        {"profile": "x"},
        {"model": 3},
        {"window": "9"},
        {"step_timeout": "5"},
        {"top_p": 7},
        {"thinking": "max"},
        {"download": "no"},
        {"name": ""},
        {"on_event": asyncio.sleep},
        {"instruction": asyncio.sleep},
    ],
)
def test_a_bad_option_is_refused_by_name(options):
    with pytest.raises(UsageError, match=next(iter(options))):
        Agent(**options)


async def test_the_scripted_model_is_strict():
    with pytest.raises(ScriptError, match="asked again"):
        await Agent(model=ScriptedModel([])).run("Hi")
    with pytest.raises(ScriptError, match="never asked"), ScriptedModel(["a", "b"]) as model:
        await Agent(model=model).run("Hi")
