"""What is left of a request decides on further calls and on optional arguments."""

from typing import Literal

import pytest
from calling.bikes import TOOLS, get_pressure
from calling.small_model import asked, made, run, small_model

from weebill import Agent, Tool


def book_ferry(source: str, target: str, day: str) -> str:
    """Book a ferry."""
    return "booked"


def get_tide(harbour: str, day: str) -> str:
    """Get the tide in a harbour."""
    return "high"


def get_berths(harbour: str, power: Literal["mains", "solar"] = "mains", length: int = 0) -> int:
    """Get the free berths of a harbour."""
    return 3


def tides(*pairs):
    return {"get_tide": [{"harbour": harbour, "day": day} for harbour, day in pairs]}


def test_a_call_that_only_shuffles_the_values_is_not_made():
    trips = [("Oban", "Mull", "Monday"), ("Mull", "Iona", "Friday"), ("Iona", "Oban", "Monday")]
    written = [dict(zip(("source", "target", "day"), each, strict=True)) for each in trips]
    prompt = "Book a ferry from Oban to Mull on Monday, and Mull to Iona on Friday, and tell Una."
    result = run(prompt, [book_ferry], {"book_ferry": written})
    assert [each[1:] for each in made(result)] == trips[:2]
    assert len(asked(result, "arguments")) == 3


def test_no_call_is_asked_for_once_the_request_is_used_up():
    result = run("Get the tide in Oban, on Monday.", [get_tide], tides(("Oban", "Monday")))
    assert len(result.calls) == len(asked(result, "arguments")) == 1


def test_a_thing_listed_beside_a_value_gets_its_own_call():
    written = {"get_pressure": [{"wheel": "front"}, {"wheel": "back"}]}
    result = run("Get the tyre pressure, front and back.", [get_pressure], written)
    assert made(result) == [("get_pressure", "front"), ("get_pressure", "back")]


def test_a_number_that_nobody_said_makes_no_further_call():
    written = {"set_pump": [{"bar": 2}, {"bar": 3}, {"bar": 5}]}
    result = run("Set the pump to 2 and then to 3, and be done by 9.", TOOLS, written)
    assert made(result) == [("set_pump", 2), ("set_pump", 3)]


def test_names_in_lists_of_one_are_joined():
    def get_tides(harbours: list[str]) -> str:
        """Get the tides in some harbours."""
        return "high"

    written = {"get_tides": [{"harbours": ["Oban"]}, {"harbours": ["Wick"]}]}
    result = run("Get the tides in Oban and Wick.", [get_tides], written)
    assert made(result) == [("get_tides", ["Oban", "Wick"])]


def test_the_last_turns_call_is_not_made_again_with_the_new_one():
    model = small_model({"get_pressure": [{"wheel": each} for each in ("front", "front", "Rear")]})
    session = Agent(tools=TOOLS, model=model).session()
    session.run_sync("Get the front tyre pressure.")
    assert made(session.run_sync("And the Rear one too")) == [("get_pressure", "Rear")]


@pytest.mark.parametrize(
    ("wish", "added"), [("with solar", {"power": "solar"}), ("for a length of 12", {"length": 12})]
)
def test_an_optional_argument_that_was_asked_for_is_asked_for_again(wish, added):
    written = {"get_berths": [{"harbour": "Oban"}, {"harbour": "Oban", **added}]}
    result = run(f"Get the free berths in Oban {wish}.", [get_berths], written)
    assert result.calls[0].arguments == {"harbour": "Oban", **added}
    ((name, value),) = added.items()
    assert asked(result, "arguments")[1].constraint["properties"][name] == {"enum": [value]}


def test_a_code_that_the_description_explains_is_the_only_choice():
    note = "The kind of job: 1 for a wash, 2 for a puncture, 3 for brakes."
    fields = {"job_id": {"type": "integer", "enum": [1, 2, 3], "description": note}}
    price = Tool(
        name="get_price",
        description="Get the price of a job.",
        parameters={"type": "object", "properties": fields, "required": ["job_id"]},
        function=lambda job_id: 9,
    )
    result = run("Get the price of a puncture.", [price], {"get_price": {"job_id": 2}})
    assert asked(result, "arguments")[0].constraint["properties"]["job_id"] == {"enum": [2]}
