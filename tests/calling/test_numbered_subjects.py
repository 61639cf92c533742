"""A whole number is an id where its place in the tools shows that, whatever it is called."""

import pytest
from calling.small_model import call, made, notices, run, small_model

from weebill import Agent


def find_guests() -> list:
    return [{"room": 249, "guest": "Ito"}, {"room": 180, "guest": "Berg"}]


def find_bill(room: int) -> int:
    return 810


def charge(room: int, euros: int) -> str:
    return "ok"


HOTEL = [find_guests, find_bill, charge]


def test_one_that_is_guessed_is_looked_up():
    steps = [call("charge", room=1, euros=39), call("find_guests")]
    steps += [call("charge", room=249, euros=39), "Done."]
    result = run("Charge Ito 39.", HOTEL, steps, stated="yes")
    assert made(result) == [("find_guests",), ("charge", 249, 39)]


def test_one_from_a_list_must_be_the_record_that_the_user_means():
    steps = [call("find_guests"), call("charge", room=180, euros=39)]
    result = run("Charge Ito 39.", [find_guests, charge], steps, rule="by name")
    assert made(result) == [("find_guests",)]


def test_an_operand_that_look_ups_share_is_no_id():
    def look_up_sum(a: int, b: int) -> int:
        return a + b

    def look_up_product(a: int, b: int) -> int:
        return a * b

    steps = [call("look_up_sum", a=12, b=5), "17."]
    result = run("Twelve plus five?", [look_up_sum, look_up_product], steps, stated="yes")
    assert made(result) == [("look_up_sum", 12, 5)] and not notices(result, "look_up")


def test_a_write_does_not_spread_from_the_one_named_to_a_whole_list():
    both = [call("charge", room=room, euros=39) for room in (249, 180)]
    result = run("Charge 249 with 39.", HOTEL, [call("find_guests"), both], rule="all of them")
    assert made(result) == [("find_guests",)]


def test_nor_to_the_list_of_an_earlier_turn():
    both = [call("charge", room=room, euros=39) for room in (249, 180)]
    model = small_model([call("find_guests"), call("charge", room=249, euros=5), "How much?", both])
    session = Agent(tools=HOTEL, model=model).session()
    session.run_sync("249 has raided the minibar.")
    doubts = notices(session.run_sync("39 euros"), "call_doubted")
    assert [d["arguments"]["room"] for d in doubts if "of the list" in d["reason"]] == [180]


def set_level(level: int, room: str = "all") -> str:
    return "ok"


def set_glow(level: int, lamp: str) -> str:
    return "ok"


@pytest.mark.parametrize(
    ("prompt", "answers", "runs"),
    [
        ("Turn it to 10.", {"number": "amount"}, True),
        ("Turn it to ten.", {"stated": "yes"}, True),
        ("Turn it up by 10.", {"amount": "more", "relative": "by"}, False),
    ],
)
def test_an_amount_that_two_writes_begin_with_stays_an_amount(prompt, answers, runs):
    steps = [call("set_level", level=10), "Done."]
    assert bool(run(prompt, [set_level, set_glow], steps, **answers).calls) == runs
