"""The strict profile: what the runtime decides, whatever a weak model writes."""

import pytest
from calling.bikes import TOOLS, get_pressure, set_pump
from calling.small_model import asked, made, notices, run, small_model

from weebill import Agent, Tool, calculator, memory_tools
from weebill.calling.profiles import Profile
from weebill.errors import ContextOverflow
from weebill.storage import MemoryStore
from weebill.testing import ScriptedModel, call


def test_an_invented_number_is_asked_for_and_the_answer_completes_the_request():
    model = small_model({"set_pump": [{"bar": 7}, {"bar": 3}]})
    session = Agent(tools=TOOLS, model=model).session()
    first = session.run_sync("Set the pump.")
    assert not first.calls and first.text.endswith("?")
    assert made(session.run_sync("Three.")) == [("set_pump", 3)]


def test_optional_arguments_that_nobody_asked_for_are_dropped():
    result = run("Set the pump to four.", TOOLS, {"set_pump": {"bar": 4, "label": "garage"}})
    assert made(result) == [("set_pump", 4)]
    assert notices(result, "arguments_dropped")[0]["arguments"] == {"label": "garage"}


def test_each_check_can_be_switched_off():
    model = small_model({"set_pump": {"bar": 7}})
    loose = Profile.named("strict", ground_arguments=False)
    result = Agent(tools=TOOLS, model=model, profile=loose).run_sync("Set the pump.")
    assert made(result) == [("set_pump", 7)]


@pytest.mark.parametrize(
    "prompt",
    ["Is bike BK-22 reserved?", "Don't reserve bike BK-22.", "Sell bike BK-22.", "Thanks, bye!"],
)
def test_nothing_is_changed_unless_that_was_asked_for(prompt):
    assert all(call.name == "list_bikes" for call in run(prompt, TOOLS).calls)


@pytest.mark.parametrize(("limit", "acts"), [(3, True), (2, False)])
def test_a_condition_is_looked_into_first_and_compared_by_the_runtime(limit, acts):
    written = {"get_pressure": {"wheel": "front"}, "set_pump": {"bar": 4}}
    prompt = f"If the front tyre pressure is below {limit}, set the pump to 4."
    result = run(prompt, TOOLS, written, holds=not acts, answer="It is 2.5.")
    assert made(result) == [("get_pressure", "front"), ("set_pump", 4)][: 1 + acts]
    assert ("did not set the pump" in result.text) is not acts


def test_independent_orders_share_a_step():
    result = run("Reserve bike BK-10 and set the pump to 3.", TOOLS, {"set_pump": {"bar": 3}})
    assert made(result) == [("reserve_bike", "BK-10"), ("set_pump", 3)]
    assert sum(event.type == "step_end" for event in result.events) == 2


def test_a_weekday_is_spelled_out_as_its_date():
    def book_repair(date: str) -> str:
        """Book a repair."""
        return "ok"

    written = {"book_repair": {"date": "2031-05-09"}}
    result = run(
        "Book a repair on Friday.", [book_repair], written, instruction="Today is 2031-05-06."
    )
    assert "Friday (2031-05-09)" in asked(result, "arguments")[0].messages[-1].content
    assert made(result) == [("book_repair", "2031-05-09")]


def test_two_hundred_tools_reach_the_prompt_as_one_card():
    def filler(number):
        return lambda: number

    crowd = [
        Tool(name=f"get_gauge_{n}", description="Read a gauge.", function=filler(n))
        for n in range(200)
    ]
    result = run("Set the pump to 3.", [*crowd, set_pump], {"set_pump": {"bar": 3}})
    assert made(result) == [("set_pump", 3)]
    assert "gauge" not in str([event.messages for event in asked(result, "arguments")])


def test_a_condition_needs_no_comma():
    written = {"get_pressure": {"wheel": "front"}, "set_pump": {"bar": 4}}
    result = run("If the front tyre pressure is under 2 set the pump to 4", TOOLS, written)
    assert made(result) == [("get_pressure", "front")]


def test_grounding_applies_to_the_native_style_too():
    turns = [call("reserve_bike", bike_id="BK-77"), call("set_pump", bar=3, label="shed"), "Set."]
    with ScriptedModel(turns, profile="strict") as model:
        result = Agent(tools=TOOLS, model=model).run_sync("Set the pump to 3.")
    assert made(result) == [("set_pump", 3)]
    assert "Nobody gave that bike_id" in model.requests[1].messages[-1].content


def test_a_request_that_cannot_fit_is_refused_before_any_question():
    model = ScriptedModel([], native_tools=False, profile="strict", window=2048)
    with pytest.raises(ContextOverflow):
        Agent(tools=TOOLS, model=model).run_sync("Reserve bike BK-10. " + "'a " * 100_000)


def test_a_personal_question_is_put_to_memory_whatever_the_model_thinks():
    tools, written = memory_tools(MemoryStore()), {"recall": {"query": "locker code"}}
    assert made(run("What is my locker code?", tools, written, fits=False)) == [
        ("recall", "locker code")
    ]


def test_a_percentage_reaches_the_model_as_a_factor():
    written = {"calculator": {"expression": "0.17 * 200"}}
    result = run("Calculate 17% of 200.", [calculator()], written)
    assert "Calculate 0.17 * 200." in asked(result, "arguments")[0].messages[-1].content


def test_a_heading_and_an_order_without_a_verb_hide_nothing():
    result = run("Tomorrow: reserve bike BK-10, pump to 3.", TOOLS, {"set_pump": {"bar": 3}})
    assert made(result) == [("reserve_bike", "BK-10"), ("set_pump", 3)]


@pytest.mark.parametrize(("part", "acts"), [("chain", False), ("bell", True)])
def test_unless_it_is_there_already_looks_in_the_list(part, acts):
    def list_parts() -> list[str]:
        """List the parts."""
        return ["chain", "saddle"]

    def add_part(part: str) -> str:
        """Add a part."""
        return "ok"

    prompt = f"Add the part {part} unless it's there already."
    result = run(prompt, [list_parts, add_part], {"add_part": {"part": part}}, holds=acts)
    assert made(result) == [("list_parts",), ("add_part", part)][: 1 + acts]


def test_a_word_of_an_earlier_turn_is_not_carried_into_a_new_value():
    model = small_model({"get_pressure": [{"wheel": "spare"}, {"wheel": "spare front"}]})
    session = Agent(tools=TOOLS, model=model).session()
    session.run_sync("Get the tyre pressure of the spare.")
    assert made(session.run_sync("Get the tyre pressure at the front.")) == [
        ("get_pressure", "front")
    ]


@pytest.mark.parametrize("prompt", ["Put bike BK-22 aside for me.", "Grab bike BK-22."])
def test_an_idiom_stands_for_its_verb(prompt):
    assert made(run(prompt, TOOLS)) == [("reserve_bike", "BK-22")]


def test_an_order_with_an_unknown_verb_keeps_its_condition():
    written = {"get_pressure": {"wheel": "front"}, "set_pump": {"bar": 4}}
    result = run("Whack the pump to 4 if the front tyre pressure is below 2.", TOOLS, written)
    assert made(result) == [("get_pressure", "front")]


@pytest.mark.parametrize(
    ("state", "repairs", "acts"),
    [("empty", [], True), ("empty", ["brakes"], False), ("not empty", [], False)],
)
def test_the_runtime_tells_whether_a_list_is_empty(state, repairs, acts):
    def list_repairs() -> list[str]:
        """List the repairs that are waiting."""
        return repairs

    prompt = f"If the list of repairs is {state}, set the pump to 4."
    result = run(prompt, [list_repairs, set_pump], {"set_pump": {"bar": 4}}, holds=not acts)
    assert made(result) == [("list_repairs",), ("set_pump", 4)][: 1 + acts]


def test_an_hour_and_a_half_is_ninety_minutes():
    def start_timer(minutes: int) -> str:
        """Start a timer."""
        return "running"

    written = {"start_timer": {"minutes": 90}}
    assert run("Start a timer for an hour and a half.", [start_timer], written).calls
    assert not run("Start a timer for two hours.", [start_timer], written).calls


def test_a_message_is_not_made_up():
    result = run(
        "Send an email to ann@example.com.",
        TOOLS,
        {"send_email": {"to": "ann@example.com", "body": "Hi!"}},
    )
    assert not result.calls and "the body" in result.text


@pytest.mark.parametrize(
    ("prompt", "called"),
    [
        ("What is the tyre pressure of the front wheel?", True),
        ("What is the diameter of the Kestrel wheel?", False),
        ("Why does the front wheel wobble?", False),
    ],
)
def test_a_lone_tool_is_called_only_for_what_it_gives(prompt, called):
    result = run(prompt, [get_pressure], {"get_pressure": {"wheel": "front"}}, fits=False)
    assert bool(result.calls) is called


def test_a_condition_is_never_checked_with_made_up_arguments():
    def search_ferries(port: str) -> list[dict]:
        """Search for a ferry that is delayed."""
        return [{"delayed": True}]

    def get_booking(booking_id: str) -> dict:
        """Get a booking."""
        return {"delayed": False}

    def cancel_booking(booking_id: str) -> str:
        """Cancel a booking."""
        return "cancelled"

    tools, written = [search_ferries, get_booking, cancel_booking], {"port": "Calais"}
    result = run(
        "Cancel booking F-204 if the ferry is delayed.", tools, {"search_ferries": written}
    )
    assert made(result) == [("get_booking", "F-204")]


def test_a_look_up_does_not_go_ahead_with_a_name_that_nobody_said():
    def search_ferries(source: str, target: str) -> list[str]:
        """Search for ferries."""
        return []

    written = {"search_ferries": {"source": "New York", "target": "Mull"}}
    result = run("Search for ferries to Mull.", [search_ferries], written)
    assert not result.calls and "the source" in result.text
