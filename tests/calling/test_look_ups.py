"""The strict profile: ids and addresses come from the user or a look-up."""

import pytest
from calling.bikes import BIKES, TOOLS, block_rider, list_bikes, reserve_bike
from calling.small_model import asked, made, notices, run, small_model

from weebill import Agent


def test_an_id_that_the_user_gave_needs_no_model_to_copy_it():
    result = run("Please reserve bike BK-22.", TOOLS)
    assert made(result) == [("reserve_bike", "BK-22")]
    assert not asked(result, "arguments")


def test_a_name_is_looked_up_before_its_id_is_used():
    result = run("Block the rider Ida.", TOOLS, {"find_rider": {"name": "Ida"}})
    assert made(result) == [("find_rider", "Ida"), ("block_rider", "R-71")]
    assert notices(result, "look_up")[0]["needed"] == "rider_id"


def test_an_address_is_looked_up_rather_than_guessed():
    written = {
        "find_rider": {"name": "Ida"},
        "send_email": {"to": "ida@example.com", "body": "The bike is ready."},
    }
    result = run("Send an email to Ida that the bike is ready.", TOOLS, written)
    assert [call.name for call in result.calls] == ["find_rider", "send_email"]
    assert asked(result, "arguments")[-1].constraint["properties"]["to"] == {
        "enum": ["ida@example.com"]
    }


@pytest.mark.parametrize(
    ("which", "bike"),
    [
        ("the Tandem bike", "BK-22"),
        ("the cheapest bike", "BK-31"),
        ("the most expensive bike", "BK-22"),
        ("the bike that is due first", "BK-22"),
        ("a bike that costs under 15", "BK-31"),
    ],
)
def test_the_runtime_picks_the_record_that_the_request_describes(which, bike):
    assert made(run(f"Reserve {which}.", TOOLS)) == [("list_bikes",), ("reserve_bike", bike)]


def test_every_means_each_record():
    assert len(made(run("Reserve all the bikes.", TOOLS))) == 4


def test_two_people_of_one_name_lead_to_a_question_and_its_answer_is_used():
    session = Agent(tools=TOOLS, model=small_model({"find_rider": {"name": "Max"}})).session()
    first = session.run_sync("Block the rider Max.")
    assert made(first) == [("find_rider", "Max")]
    assert "Max Roth" in first.text and "Max Dahl" in first.text
    assert made(session.run_sync("Dahl")) == [("block_rider", "R-73")]


def test_a_thing_that_is_not_listed_is_not_swapped_for_one_that_is():
    result = run("Reserve the Unicycle bike.", TOOLS, {"reserve_bike": {"bike_id": "BK-10"}})
    assert made(result) == [("list_bikes",)]


def test_a_search_that_finds_nobody_ends_the_chain():
    written = {"find_rider": {"name": "Uma"}, "block_rider": {"rider_id": "R-1"}}
    result = run("Block the rider Uma.", TOOLS, written, answer="I have blocked Uma.")
    assert made(result) == [("find_rider", "Uma")]
    assert "have blocked" not in result.text and "did not block the rider" in result.text


def test_it_points_to_what_the_last_turn_was_about():
    def get_bike(bike_id: str) -> dict:
        """Get the details of a bike."""
        return {"free": True}

    session = Agent(tools=[get_bike, reserve_bike], model=small_model()).session()
    session.run_sync("What are the details of bike BK-31?")
    assert made(session.run_sync("Reserve it.")) == [("reserve_bike", "BK-31")]


def test_a_model_that_echoes_a_parameter_has_to_copy_its_value_from_the_request():
    written = {"find_rider": [{"name": "name"}, {"name": "Ida"}]}
    result = run("Block the rider Ida.", TOOLS, written)
    assert made(result)[-1] == ("block_rider", "R-71")
    assert asked(result, "arguments")[1].constraint["properties"]["name"] == {"enum": ["Ida"]}


@pytest.mark.parametrize(("reply", "id"), [(7, "7"), ("r_7", "r_7"), ("Ida Holm has id 7.", "7")])
def test_an_id_is_read_from_a_bare_value_or_a_sentence(reply, id):
    def find_rider(name: str):
        """Find a rider's id."""
        return reply

    result = run("Block the rider Ida.", [find_rider, block_rider], {"find_rider": {"name": "Ida"}})
    assert made(result)[-1] == ("block_rider", id)


def test_the_only_record_is_not_taken_for_one_that_is_described_otherwise():
    def list_bikes() -> list[dict]:
        """List the bikes."""
        return BIKES[:1]

    tools = [list_bikes, reserve_bike]
    assert made(run("Reserve my bike.", tools))[-1] == ("reserve_bike", "BK-10")
    assert made(run("Reserve my cargo bike.", tools)) == [("list_bikes",)]


def test_what_is_to_be_sent_is_looked_up_first():
    written = {"get_pressure": {"wheel": "front"}, "send_email": {"to": "a@b.co", "body": "2.5"}}
    result = run("Send an email to a@b.co with the front pressure.", TOOLS, written)
    assert [call.name for call in result.calls] == ["get_pressure", "send_email"]


def test_a_short_name_that_nobody_said_is_not_searched_for():
    result = run("Block a rider from my team.", TOOLS, {"find_rider": {"name": "Max"}})
    assert not result.calls and result.text.endswith("?")


def test_one_id_does_not_serve_for_two():
    def lend_bike(bike_id: str, rider_id: str) -> str:
        """Lend a bike to a rider."""
        return "ok"

    result = run(
        "Lend R-71 the cheapest bike.",
        [list_bikes, lend_bike],
        {"lend_bike": {"bike_id": "BK-31", "rider_id": "R-71"}},
    )
    assert made(result) == [("list_bikes",), ("lend_bike", "BK-31", "R-71")]


def list_tubs() -> list[dict]:
    """List the tubs."""
    rows = [("T-11", 40, "08:00"), ("T-12", 15, "13:30"), ("T-13", 25, "19:00")]
    return [{"tub_id": id, "moisture": level, "turn": time} for id, level, time in rows]


def soak_tub(tub_id: str, litres: float) -> str:
    """Soak a tub."""
    return "soaked"


@pytest.mark.parametrize(
    ("prompt", "tubs"),
    [
        ("Soak the driest tub with 2 litres.", ["T-12"]),
        ("Soak the evening tub with 2 litres.", ["T-13"]),
        ("Soak every tub under 30 with 2 litres.", ["T-12", "T-13"]),
        ("Soak the driest tub.", []),
    ],
)
def test_an_action_with_a_rare_verb_is_aimed_and_grounded_like_any_other(prompt, tubs):
    written = [{"tub_id": tub, "litres": 2} for tub in tubs or ["T-12"]]
    result = run(prompt, [list_tubs, soak_tub], {"soak_tub": written}, chooses="soak_tub")
    assert made(result)[1:] == [("soak_tub", tub, 2) for tub in tubs]


def get_plant(name: str) -> str:
    """Get a plant's room."""
    return {"cactus": "hall"}[name]


def test_a_word_of_the_description_is_no_value():
    written = {"get_plant": [{"name": "room"}, {"name": "cactus"}]}
    assert made(run("Get the cactus plant.", [get_plant], written)) == [("get_plant", "cactus")]


def test_a_missing_key_is_told_as_nothing_found():
    result = run("Get the fern plant.", [get_plant], {"get_plant": {"name": "fern"}})
    assert result.text == "I could not get the plant (fern): nothing was found."
