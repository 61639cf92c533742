"""The strict profile among tools that are not named, described or linked by the book."""

import pytest
from calling.bikes import BIKES, RIDERS, list_bikes, reserve_bike, send_email, set_pump
from calling.small_model import asked, made, run, small_model

from weebill import Agent, Tool, tool
from weebill.calling import english


@pytest.mark.parametrize(
    ("name", "description", "acts"),
    [
        ("job_create", "New repair job.", True),
        ("job_mark_done", "Record that a job is finished.", True),
        ("book_stand", "Take a reservation for a stand.", True),
        ("checkInBike", "Takes a bike back.", True),
        ("assignment_list", "Get the mechanics' assignments.", False),
        ("recordings", "Saved videos.", False),
        ("refill_status", "Check whether the oil has been refilled.", False),
        ("water_level", "Get the level of the water.", False),
    ],
)
def test_an_action_is_told_from_a_look_up(name, description, acts):
    each = Tool(name=name, description=description, function=lambda: None)
    assert english.changes_state(each) is acts
    assert not (acts and each.reads)


def test_an_id_is_sought_in_a_list_whose_wording_does_not_promise_it():
    def get_fleet() -> list[dict]:
        """What is for hire."""
        return BIKES

    result = run("Reserve the Tandem.", [get_fleet, reserve_bike])
    assert made(result) == [("get_fleet",), ("reserve_bike", "BK-22")]


def test_a_search_for_the_wrong_words_is_followed_by_the_whole_list():
    def find_bikes(query: str = "") -> list[dict]:
        """Find bikes."""
        return [] if query else BIKES

    written = {"find_bikes": {"query": "cheapest"}}
    result = run("Reserve the cheapest bike.", [find_bikes, reserve_bike], written)
    assert made(result) == [("find_bikes", "cheapest"), ("find_bikes",), ("reserve_bike", "BK-31")]


def test_the_message_is_kept_from_the_search_for_its_recipient():
    def find_contact(query: str) -> list[dict]:
        """Find a contact."""
        return RIDERS[:1]

    written = {
        "find_contact": {"query": "mechanic"},
        "send_email": {"to": "ida@example.com", "body": "The chain broke."},
    }
    result = run("Email my mechanic that the chain broke.", [find_contact, send_email], written)
    assert "chain" not in asked(result, "arguments")[0].messages[-1].content
    assert made(result)[-1] == ("send_email", "ida@example.com", "The chain broke.")


def test_the_biggest_of_bare_names_is_not_guessed():
    def list_bikes() -> list[str]:
        """List the bikes."""
        return ["BK-10", "BK-22"]

    result = run("Reserve the biggest bike.", [list_bikes, reserve_bike])
    assert made(result) == [("list_bikes",)] and result.text.endswith("?")


def list_lamps() -> list[dict]:
    """List the lamps."""
    rows = [("L-11", "Porch", True), ("L-12", "Shed", False), ("L-13", "Yard", True)]
    rows.append(("L-14", "Gate", True))
    return [{"lamp_id": id, "label": label, "enabled": on} for id, label, on in rows]


def switch_lamp(lamp_id: str) -> str:
    """Switch a lamp on."""
    return "ok"


@pytest.mark.parametrize(("lamp", "then"), [("shed", [("switch_lamp", "L-12")]), ("porch", [])])
def test_if_not_refers_to_the_question_before_it_and_to_one_record(lamp, then):
    result = run(f"Is the {lamp} lamp on? If not, switch it on.", [list_lamps, switch_lamp])
    assert made(result) == [("list_lamps",), *then]


def test_an_answer_is_written_from_the_record_that_was_asked_about():
    result = run("Is the shed lamp on?", [list_lamps, switch_lamp], answer="No, it is not.")
    shown = asked(result, "answer")[0].messages[-1].content
    assert "Shed" in shown and "Porch" not in shown


def test_a_figure_in_a_sentence_is_told_by_the_words_beside_it():
    def get_tank() -> str:
        """Get the air in the tank that is free."""
        return "1 litre used, 9 litres free"

    prompt = "Set the pump to 4 if the tank has less than 2 litres free."
    assert made(run(prompt, [get_tank, set_pump], {"set_pump": {"bar": 4}})) == [("get_tank",)]


@pytest.mark.parametrize(("verb", "again"), [("set", True), ("pay", False)])
def test_a_correction_repeats_only_an_action_that_overwrites(verb, again):
    name = f"{verb}_deposit"
    schema = {"type": "object", "properties": {"sum": {"type": "integer"}}, "required": ["sum"]}
    each = Tool(name=name, description="", parameters=schema, function=lambda sum: "ok")
    model = small_model({name: [{"sum": 48}, {"sum": 43}]}, fits=False)
    session = Agent(tools=[each], model=model).session()
    assert made(session.run_sync(f"{verb.title()} the deposit, 48.")) == [(name, 48)]
    assert made(session.run_sync("Oops, it's 43.")) == [(name, 43)] * again


def test_a_reply_does_not_go_on_to_a_change_that_no_result_speaks_of():
    answer = "I have reserved BK-22. The deposit has been charged."
    assert (
        run("Reserve bike BK-22.", [reserve_bike], answer=answer).text == "I have reserved BK-22."
    )


def test_a_thing_with_a_fate_of_its_own_is_not_deleted_along():
    def delete_file(name: str) -> str:
        """Delete a file."""
        return "ok"

    written = {"delete_file": [{"name": "a.txt"}, {"name": "b.txt"}]}
    result = run("Delete a.txt and then b.txt can go in the Archive.", [delete_file], written)
    assert made(result) == [("delete_file", "a.txt")]


@pytest.mark.parametrize("name", ["new_bike", "christen_bike"])
def test_a_tool_that_may_act_is_never_called_just_to_find_an_id(name):
    def function(model: str) -> dict:
        return {"bike_id": "BK-99"}

    other = tool(function, name=name, description="Welcome a bike to the fleet.")
    written = {name: {"model": "Tandem"}, "reserve_bike": {"bike_id": "BK-1"}}
    result = run("Reserve the Tandem.", [reserve_bike, other], written)
    assert not result.calls


def test_a_name_that_fails_as_an_id_is_searched_for():
    def search_bikes(query: str) -> list[dict]:
        """Search the bikes."""
        return [{"model": "Tandem", "maker_id": "MK-11"}]

    def get_maker(maker_id: str) -> str:
        """Get a maker's phone number."""
        return {"MK-11": "555 0100"}[maker_id]

    written = {"get_maker": {"maker_id": "Tandem"}, "search_bikes": {"query": "Tandem"}}
    text = "What is the phone number of the Tandem's maker?"
    result = run(text, [get_maker, search_bikes], written)
    assert made(result)[1:] == [("search_bikes", "Tandem"), ("get_maker", "MK-11")]


def cancel_hire(bike_id: str) -> str:
    """Cancel the hire of a bike."""
    if bike_id == "BK-22":
        raise ValueError("it is on the road")
    return "ok"


@pytest.mark.parametrize(("verb", "calls"), [("Pause", 0), ("Stop", 1), ("Scrap", 1)])
def test_nothing_is_destroyed_on_an_order_for_something_else(verb, calls):
    result = run(f"{verb} the hire of bike BK-10.", [cancel_hire, list_bikes])
    assert len(result.calls) == calls


def test_nobody_is_told_of_an_action_that_failed():
    written = {"send_email": {"to": "ida@example.com", "body": "Your hire is cancelled."}}
    text = "Cancel the hire of BK-22 and let ida@example.com know."
    result = run(text, [cancel_hire, send_email], written)
    assert made(result) == [("cancel_hire", "BK-22")]
    assert "did not send" in result.text


def test_an_order_in_an_unknown_verb_is_not_reported_as_done():
    def get_bike(bike_id: str) -> dict:
        """Get a bike."""
        return BIKES[0]

    result = run("Respray BK-10, the bike.", [get_bike], answer="I have resprayed the Roadster.")
    assert made(result) == [("get_bike", "BK-10")]
    assert "resprayed" not in result.text
