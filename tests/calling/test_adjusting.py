"""Requests that give an action's value only in part: "up by 5", or not at all."""

from typing import Literal

import pytest
from calling.bikes import BIKES, list_bikes
from calling.small_model import asked, made, notices, small_model

from weebill import Agent, tool
from weebill.calling import adjusting


def set_price(bike_id: str, price: float) -> str:
    """Set a bike's price."""
    return "ok"


def set_size(bike_id: str, size: Literal["small", "large"]) -> str:
    """Set a bike's frame size."""
    return "ok"


def set_volume(level: int) -> str:
    """Set the volume."""
    return "ok"


def change_stock(delta: int) -> str:
    """Change the stock."""
    return "ok"


def extend_hire(days: int) -> str:
    """Extend the hire."""
    return "ok"


def agent(tools, **written):
    model = small_model(written)
    return Agent(tools=tools, model=model)


@pytest.mark.parametrize(
    ("text", "function", "after"),
    [
        ("Raise the price by 5.", set_price, 45),
        ("Put it up by £2.50", set_price, 42.5),
        ("Knock 10% off.", set_price, 36),
        ("Make it three euros cheaper, please.", set_price, 37),
        ("Turn it down 10%", set_volume, 30),
        ("Lower it to 25.", set_volume, None),
        ("Turn it up to 25.", set_volume, None),
        ("Cut the price of BK-10", set_price, None),
        ("Reduce the stock by 5.", change_stock, None),
        ("Extend it by 3 days.", extend_hire, None),
        ("Turn it up to fifty, it went down 10", set_volume, None),
        ("Set a timer to count down 10 minutes", set_volume, None),
        ('Call it "Going up 3 floors"', set_price, None),
    ],
)
def test_a_change_is_worked_out_only_for_a_tool_that_takes_the_result(text, function, after):
    change = adjusting.asked_for(tool(function), text)
    assert (change and change.applied_to(40)) == after


@pytest.mark.parametrize(
    ("data", "now"),
    [
        (20, 20),
        ({"level": 20, "battery": 80}, 20),
        ({"level": 20, "target": 25}, 25),
        ({"left_level": 20, "right_level": 25}, None),
        ({"battery": 80}, None),
        ([{"level": 20}, {"level": 30}], None),
        ([], None),
        ({"level": 20, "target_battery": 80}, 20),
    ],
)
def test_the_present_value_is_read_only_if_it_is_in_no_doubt(data, now):
    setter, text = tool(set_volume), "Turn it up by 5."
    record = adjusting.record_in(data, setter, text)
    assert adjusting.present_value(setter, adjusting.asked_for(setter, text), record) == now


def test_the_present_value_comes_from_the_record_that_gave_the_id():
    result = agent([list_bikes, set_price]).run_sync("Raise the price of the Tandem by 10%.")
    assert made(result) == [("list_bikes",), ("set_price", "BK-22", 33)]


def test_the_present_value_is_that_of_the_id_that_was_given():
    result = agent([list_bikes, set_price]).run_sync("Lower the price of BK-22 by 10.")
    assert made(result) == [("list_bikes",), ("set_price", "BK-22", 20)]


@pytest.mark.parametrize(
    "text",
    [
        "Raise the price of BK-10 and BK-22 by 5.",
        "Raise the price of BK-99 by 5.",
        "Raise the price of BK-10 by two hundred.",
        "Raise the price of BK-10 by 2,50.",
        "Raise the price of BK-10 by 2.5k.",
        "Raise the price of BK-10 by 50 cents.",
        "Lower the price of BK-10 by one third.",
        "Lower the price of BK-10 by 150.",
    ],
)
def test_a_change_that_is_in_doubt_is_asked_about(text):
    result = agent([list_bikes, set_price]).run_sync(text)
    assert "set_price" not in [call.name for call in result.calls]
    assert "new price" in result.text


def test_the_verb_may_give_the_choice():
    def set_mute(state: Literal["on", "off"]) -> str:
        """Set whether the speaker is muted."""
        return "ok"

    result = agent([set_mute], set_mute={"state": "on"}).run_sync("Mute the speaker.")
    assert made(result) == [("set_mute", "on")]


def test_the_present_value_is_looked_up():
    def get_bike(bike_id: str) -> dict:
        """Get a bike."""
        return next(each for each in BIKES if each["bike_id"] == bike_id)

    result = agent([get_bike, set_price]).run_sync("Lower the price of BK-31 by 2.")
    assert made(result) == [("get_bike", "BK-31"), ("set_price", "BK-31", 10)]
    assert notices(result, "look_up") == [
        {"name": "get_bike", "needed": "price", "for": "set_price"}
    ]


def test_without_a_present_value_the_user_is_asked_for_the_new_one():
    session = agent([set_volume]).session()
    first = session.run_sync("Raise the volume by 5.")
    assert not first.calls
    assert "new level" in first.text
    assert made(session.run_sync("35")) == [("set_volume", 35)]


@pytest.mark.parametrize(
    ("text", "wanted"), [("Change the size of BK-10.", "size"), ("Set BK-10's price.", "price")]
)
def test_a_value_of_which_nothing_was_said_is_asked_for(text, wanted):
    guesses = {
        "set_size": {"bike_id": "BK-10", "size": "small"},
        "set_price": {"bike_id": "BK-10", "price": 10},
    }
    result = agent([set_size if wanted == "size" else set_price], **guesses).run_sync(text)
    assert not result.calls
    assert f"need the {wanted}" in result.text


def test_a_choice_may_be_said_in_other_words():
    written = {"bike_id": "BK-10", "size": "large"}
    result = agent([set_size], set_size=written).run_sync("Set BK-10 to the big size.")
    assert made(result) == [("set_size", "BK-10", "large")]


def test_a_choice_that_is_named_as_the_aim_is_the_only_one_offered():
    written = {"bike_id": "BK-10", "size": "large"}
    result = agent([set_size], set_size=written).run_sync("Set BK-10 to large.")
    assert asked(result, "arguments")[0].constraint["properties"]["size"] == {"enum": ["large"]}
