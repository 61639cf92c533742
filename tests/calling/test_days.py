"""The model says which day the user names, and Python counts."""

import datetime

import pytest
from calling.small_model import asked, call, made, run

from weebill.calling import dates

TUESDAY = datetime.date(2027, 2, 16)
AGENT = {"instruction": f"Today is {TUESDAY}."}


def find_pickup(dog: str) -> dict:
    return {"pickup": "2027-02-27"}


def move_pickup(dog: str, day: datetime.date) -> str:
    return "ok"


def moved(prompt, written, *before, agent=AGENT, **answers):
    answers = {"today": str(TUESDAY)} | answers
    steps = [*before, call("move_pickup", dog="Rex", day=written), "Moved."]
    return run(prompt, [find_pickup, move_pickup], steps, "transcript", agent=agent, **answers)


@pytest.mark.parametrize(
    ("day", "meant"),
    [
        ("Friday", "2027-02-19"),
        ("Next Tuesday", "2027-02-23"),
        ("Last Friday", "2027-02-12"),
        ("In 2 days", "2027-02-18"),
        ("In 2 weeks", "2027-03-02"),
        ("3 days ago", "2027-02-13"),
        ("End of this month", "2027-02-28"),
        ("End of next month", "2027-03-31"),
        ("April 2", "2027-04-02"),
        ("February 14", "2027-02-14"),
    ],
)
def test_a_day_is_counted_from_today(day, meant):
    assert str(dates.meant_by(day, TUESDAY)[0]) == meant


@pytest.mark.parametrize("day", ["February 31", "No day", "Another day", ""])
def test_what_is_no_day_gives_no_date(day):
    assert dates.meant_by(day, TUESDAY) == []


def test_a_date_that_was_miscounted_is_mended():
    result = moved("Rex goes on Friday.", "2027-02-23", day="Friday.")
    assert made(result) == [("move_pickup", "Rex", "2027-02-19")]


def test_either_reading_of_next_friday_stands():
    for written in ("2027-02-19", "2027-02-26"):
        assert made(moved("Rex goes next Friday.", written, day="Next Friday."))[0][2] == written


def test_a_day_in_figures_costs_no_question():
    result = moved("Rex goes on the 23rd.", "2027-02-23", day="Friday.")
    assert made(result)[0][2] == "2027-02-23" and not asked(result, "day")


def test_a_day_that_nobody_named_is_not_worked_out():
    assert not moved("Rex's day changes.", "2027-02-23", day="Tomorrow.", names="no").calls


def test_a_shift_counts_from_the_date_on_record():
    found = call("find_pickup", dog="Rex")
    guess = call("move_pickup", dog="Rex", day="2027-02-23")
    result = moved("Rex stays a week longer.", "2027-02-23", guess, found, day="1 week later.")
    assert made(result) == [("find_pickup", "Rex"), ("move_pickup", "Rex", "2027-03-06")]


@pytest.mark.parametrize(("read", "shown"), [("2027-05-12", True), ("2027-05-30", False)])
def test_a_date_in_words_is_today_only_if_its_figures_are_in_the_instruction(read, shown):
    agent = {"instruction": "Heute ist Mittwoch, der 12. Mai 2027."}
    result = moved("Rex goes tomorrow.", "2027-05-20", agent=agent, today=read, day="Tomorrow.")
    assert (made(result)[0][2] == "2027-05-13") is shown


@pytest.mark.parametrize(
    ("prompt", "written"),
    [
        ("Rex, on a day after Friday.", "2027-02-27"),
        ("Rex, on third March 2029.", "2029-03-03"),
    ],
)
def test_a_date_with_a_source_of_its_own_is_asked_about_and_not_replaced(prompt, written):
    result = moved(prompt, written, call("find_pickup", dog="Rex"), day="Friday.")
    assert len(result.calls) == 1 and result.text.endswith(f"{written})?")


def test_the_second_of_two_days_is_not_made_the_first():
    thursday = call("move_pickup", dog="Rex", day="2027-02-18")
    result = moved("Rex on Thursday and Friday.", "2027-02-19", thursday, day="Thursday.")
    assert [each[2] for each in made(result)] == ["2027-02-18", "2027-02-19"]


def test_a_past_date_that_the_instruction_only_mentions_is_not_today():
    agent = {"instruction": "The rules changed on 2024-06-09."}
    result = moved("Rex goes tomorrow.", "2024-06-10", agent=agent, day="Tomorrow.")
    assert made(result)[0][2] == str(datetime.date.today() + datetime.timedelta(1))
