"""Dates and times are worked out by the runtime, in the layout that a tool asks for."""

import datetime

import pytest
from calling.small_model import asked, made, run

from weebill.calling import moments

TODAY = "The date is Tuesday 6 May 2031."


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("due 29 May", ["2031-05-29"]),
        ("from June 3rd to the 9th of July 2032", ["2032-06-03", "2032-07-09"]),
        ("on 5 January", ["2031-01-05", "2032-01-05"]),
        ("this Tuesday, FRİDAY", ["2031-05-06"]),
        ("tomorrow or on Friday", ["2031-05-07", "2031-05-09"]),
        ("Who was in on Monday?", ["2031-05-05"]),
        ("Friday 16 May", ["2031-05-16"]),
        ("on 31 February, or in 9999999 days", []),
    ],
)
def test_dates(text, days):
    assert list(map(str, moments.dates(text, TODAY))) == days


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ("8pm", ["20:00"]),
        ("12:15 am", ["00:15"]),
        ("quarter to six tomorrow morning", ["05:45"]),
        ("at 1 tonight", ["01:00", "13:00"]),
        ("at 10:30 every night", ["22:30"]),
        ("6:20", ["06:20", "18:20"]),
        ("07:05 and noon", ["07:05", "12:00"]),
        ("table 4 for 6 people, 12.50 each", []),
    ],
)
def test_times(text, times):
    assert [f"{each:%H:%M}" for each in moments.times(text)] == times


@pytest.mark.parametrize(
    "text",
    ["3 days from today", "the 22nd, not tomorrow", "first Monday in March", "3 to 5 March", "1/5"],
)
def test_a_date_that_is_read_only_in_part_is_left_open(text):
    assert moments.leaves_days_open(text)


@pytest.mark.parametrize(
    "text",
    [
        "for 7, I fly at 10am",
        "at 20 past 7",
        "at 7 45",
        "quarter to midnight",
        "An Hour Before 9am",
    ],
)
def test_a_time_that_is_read_only_in_part_is_left_open(text):
    assert moments.leaves_times_open(text)


def test_another_date_in_the_instruction_is_not_taken_for_today():
    said = "It is a shop founded on 3 May 1998. Today is 2031-05-06."
    assert moments.today_in(said) == datetime.date(2031, 5, 6)


def book_repair(day: str, time: str) -> str:
    """Book a repair. day is DD/MM/YYYY, time is HH:MM."""
    return "ok"


def offered(prompt):
    written = {"book_repair": {"day": "07/05/2031", "time": "20:00"}}
    result = run(prompt, [book_repair], written, instruction=TODAY)
    fields = asked(result, "arguments")[0].constraint["properties"]
    return [each.get("enum") for each in fields.values()]


def test_the_model_is_offered_only_what_the_request_names():
    assert offered("Book a repair tomorrow at 8pm.") == [["07/05/2031"], ["20:00"]]


def test_what_the_runtime_cannot_work_out_is_left_to_the_model():
    assert offered("Book a repair a week from tomorrow, an hour before 9pm.") == [None, None]


def test_without_a_date_in_the_instruction_the_device_tells_the_day():
    def book_wash(date: str) -> str:
        """Book a wash."""
        return "ok"

    before = datetime.date.today()
    result = run("Book a wash for today.", [book_wash], {"book_wash": {"date": "2023-10-01"}})
    assert made(result)[0][1] in map(str, (before, datetime.date.today()))


def test_tomorrow_is_spelled_as_a_weekday_for_a_tool_that_takes_one():
    def book_ride(day: str) -> str:
        """Book a ride.

        Args:
            day: Monday to Sunday.
        """
        return "ok"

    written = {"book_ride": {"day": "Wednesday"}}
    result = run("Book a ride tomorrow.", [book_ride], written, instruction=TODAY)
    assert "tomorrow (Wednesday)" in asked(result, "arguments")[0].messages[-1].content
    assert made(result) == [("book_ride", "Wednesday")]
