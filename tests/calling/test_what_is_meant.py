"""A value that nobody gave is asked for, and the record that is acted on is the one meant."""

from typing import Literal

import pytest
from calling.small_model import made, run, small_model

from weebill import Agent

VANS = [
    {"van_id": "V-1", "driver": "Ola", "depot": "Leeds", "insured": True, "chill": -18},
    {"van_id": "V-2", "driver": "Marek", "depot": "York", "insured": False, "chill": -4},
]
IVY = {"member_id": "M-21", "name": "Ivy", "email": "ivy@example.com", "balance": 0, "kg": 61}


def list_vans() -> list[dict]:
    """List the vans."""
    return VANS


def get_van(van_id: str) -> dict:
    """Get a van's details."""
    return next(each for each in VANS if each["van_id"] == van_id)


def move_van(van_id: str, depot: str) -> str:
    """Move a van to a depot."""
    return "moved"


def retire_van(van_id: str) -> str:
    """Retire a van."""
    return "retired"


def wash_van(van_id: str) -> str:
    """Wash a van."""
    return "washed"


def find_members(name: str) -> list[dict]:
    """Find members by name."""
    return [IVY] if name == "Ivy" else []


def update_email(member_id: str, email: str) -> str:
    """Update a member's email address."""
    return "updated"


def record_weight(member_id: str, kg: float) -> str:
    """Record a member's weight."""
    return "recorded"


def change_plan(member_id: str, plan: Literal["basic", "family"]) -> str:
    """Change a member's plan."""
    return "changed"


def add_member(name: str, email: str) -> str:
    """Add a new member."""
    return "added"


def send_reminder(member_id: str) -> str:
    """Send a member a reminder to pay."""
    return "sent"


def changes(result):
    return [each for each in made(result) if not each[0].startswith(("list", "get", "find"))]


@pytest.mark.parametrize(
    ("prompt", "action", "written", "wanted"),
    [
        ("Move V-1 to a different depot.", move_van, {"depot": "new_depot"}, "depot"),
        ("Move Marek's van.", move_van, {"van_id": "V-2", "depot": "York"}, "depot"),
        ("Update Ivy's email.", update_email, {"email": IVY["email"]}, "email"),
        ("Record Ivy's weight.", record_weight, {"kg": 61}, "kg"),
        ("Switch Ivy to another plan.", change_plan, {"plan": "family"}, "plan"),
        ("Add Zoe as a member.", add_member, {"name": "Zoe", "email": "z@example.com"}, "email"),
    ],
)
def test_a_new_value_is_neither_invented_nor_copied_from_the_old(prompt, action, written, wanted):
    whose = {move_van: {"van_id": "V-1"}, add_member: {}}.get(action, {"member_id": "M-21"})
    arguments = {"find_members": {"name": "Ivy"}, action.__name__: whose | written}
    finder = list_vans if action is move_van else find_members
    result = run(prompt, [finder, action], arguments, chooses=action.__name__)
    assert not changes(result)
    assert f"I need the {wanted}" in result.text


def test_the_new_value_does_not_describe_the_record():
    written = {"move_van": {"van_id": "V-1", "depot": "York"}}
    result = run("Move Ola's van to York.", [list_vans, move_van], written)
    assert changes(result) == [("move_van", "V-1", "York")]


@pytest.mark.parametrize(
    ("which", "van"),
    [
        ("the insured van", "V-1"),
        ("the uninsured van", "V-2"),
        ("the van that isn't insured", "V-2"),
        ("the van with a chill above -10", "V-2"),
    ],
)
def test_denials_and_signs_count_in_the_choice_of_a_record(which, van):
    result = run(f"Retire {which}.", [list_vans, retire_van], chooses="retire_van")
    assert changes(result) == [("retire_van", van)]


@pytest.mark.parametrize(
    ("prompt", "washed"),
    [
        ("If V-2 has a chill above -10, wash it.", True),
        ("If V-1 has a chill above -10, wash it.", False),
        ("Wash V-1 unless it is insured.", False),
        ("Is V-2 insured? If so, wash it.", False),
        ("Check whether V-1 is insured, and if so wash it.", True),
    ],
)
def test_a_condition_binds_an_action_whose_verb_is_unknown(prompt, washed):
    result = run(prompt, [get_van, wash_van], holds=not washed)
    assert [each[0] for each in made(result)] == ["get_van", *["wash_van"] * washed]


def test_a_condition_names_the_record_that_the_order_leaves_unsaid():
    def book_service(van_id: str) -> str:
        """Book a service."""
        return "booked"

    result = run("If Marek is based in York, book a service.", [list_vans, book_service])
    assert changes(result) == [("book_service", "V-2")]


def test_a_balance_of_zero_is_no_debt():
    tools, written = [find_members, send_reminder], {"find_members": {"name": "Ivy"}}
    result = run("If Ivy owes money, send her a reminder.", tools, written)
    assert made(result) == [("find_members", "Ivy")]


@pytest.mark.parametrize("question", ["Show me V-1.", "Which van does Ola drive?"])
def test_it_is_the_last_topic_whatever_else_is_named(question):
    model = small_model({"move_van": {"van_id": "V-1", "depot": "Hull"}}, answer="Ola has V-1.")
    chat = Agent(
        tools=[get_van if "V-1" in question else list_vans, move_van], model=model
    ).session()
    chat.run_sync(question)
    assert made(chat.run_sync("Move it to Hull.")) == [("move_van", "V-1", "Hull")]


@pytest.mark.parametrize(
    ("answer", "order"), [("Only Marek's.", "Retire it."), ("Ola's.", "Retire the one that leaks.")]
)
def test_the_last_question_alone_picks_no_record(answer, order):
    chat = Agent(tools=[list_vans, retire_van], model=small_model(answer=answer)).session()
    chat.run_sync("Which vans are there besides Ola's?")
    assert not changes(chat.run_sync(order))


def test_a_condition_does_not_name_its_alternative():
    result = run("If Marek is based in York, retire an alternative.", [list_vans, retire_van])
    assert not changes(result)


def test_a_look_up_whose_verb_is_unknown_still_checks_a_condition():
    def trace_van(van_id: str) -> dict:
        """Trace a van."""
        return get_van(van_id)

    result = run("If van V-2 is insured, retire it.", [trace_van, retire_van])
    assert made(result) == [("trace_van", "V-2")]


def test_a_denial_in_a_title_is_a_description():
    def list_faults() -> list[dict]:
        """List the faults."""
        return [{"id": "F-1", "title": "Van won't start"}, {"id": "F-2", "title": "Van is dented"}]

    def close_fault(id: str) -> str:
        """Close a fault."""
        return "closed"

    result = run("Close the fault about the van not starting.", [list_faults, close_fault])
    assert changes(result) == [("close_fault", "F-1")]


def test_a_title_is_composed_from_the_text_that_it_heads():
    def create_note(title: str, content: str) -> str:
        """Create a note."""
        return "created"

    written = {"create_note": {"title": "Shopping", "content": "buy milk and eggs"}}
    result = run("Make a note: buy milk and eggs.", [create_note], written)
    assert changes(result) == [("create_note", "Shopping", "buy milk and eggs")]
