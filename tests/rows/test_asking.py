"""In the transcript, a model picks the query tool, and writes the query in a request of its own."""

import pytest
from calling.small_model import STYLES, asked, notices

from weebill import Agent, tool
from weebill.calling import Profile
from weebill.testing import ScriptedModel

RIDES = [
    {"id": n, "city": ("Oslo", "Lima", "Munich")[n % 3], "driver": f"Kim {n % 90}", "fare": n / 4}
    for n in range(1, 601)
]
LIST, QUERY = "Call: list_rides()", "Call: query_rows()"
REPLY = "Reply: Ok."


def session(*script, **checks):
    model = ScriptedModel([LIST, *script], **STYLES["transcript"])
    listing = tool(lambda: RIDES, name="list_rides", read_only=True)
    profile = Profile.named("gentle", small_questions=True, ground_arguments=True, **checks)
    return Agent("Taxi desk.", tools=[listing], model=model, profile=profile).session(), model


def test_the_query_is_written_from_the_columns_and_the_message():
    statement = "-- it's all; only: Kim\nSELECT SUM(fare) FROM list_rides WHERE driver = 'Kim 77';"
    chat, model = session(QUERY, statement, REPLY)
    result = chat.run_sync("What has kim 77 earned?")
    earned = sum(each["fare"] for each in RIDES if each["driver"] == "Kim 77")
    assert (result.calls[1].result, result.text) == ({"sum(fare)": earned}, "Ok.")
    request = model.requests[2]
    shown = request.messages[-1].content
    assert "city TEXT, -- 'Lima', 'Munich', 'Oslo'" in shown
    assert shown.endswith("In the table: driver 'Kim 77'")
    assert "0.25" not in shown
    assert request.opening == request.messages[:-1]


@pytest.mark.parametrize(
    ("city", "answers", "count"),
    [("munich", [], 200), ("München", ["'Munich'"], 200), ("Paris", ["NULL"], 0)],
)
def test_a_value_that_no_row_has_is_translated_or_left_as_it_is(city, answers, count):
    statement = f"SELECT COUNT(*) FROM list_rides WHERE city = '{city}';"
    result = session(QUERY, statement, *answers, REPLY)[0].run_sync(f"{city}?")
    assert result.calls[1].result["count"] == count
    offered = [each.constraint for each in asked(result, "query")[1:]]
    assert offered == ['root ::= ("\'Lima\'" | "\'Munich\'" | "\'Oslo\'" | "NULL")'] * len(answers)


def test_a_further_question_is_shown_the_last_query():
    statement = "SELECT COUNT(*) FROM list_rides WHERE city = 'Oslo';"
    chat, model = session(QUERY, statement, REPLY, QUERY, statement.replace("Oslo", "Lima"), REPLY)
    chat.run_sync("How many in Oslo?")
    assert chat.run_sync("And Lima?").calls[0].arguments == {"get": "count", "city": "Lima"}
    assert '(get "count", city "Oslo"): {"count": 200}' in model.requests[-2].messages[-1].content


def test_a_query_that_cannot_be_read_does_not_run_and_is_asked_for_again():
    either = "SELECT COUNT(*) FROM list_rides WHERE city = 'Oslo' OR fare > 5;"
    chat, model = session(QUERY, either, QUERY, "SELECT COUNT(*) FROM list_rides;", REPLY)
    result = chat.run_sync("How many?")
    assert [each.arguments for each in result.calls[1:]] == [{"get": "count"}]
    assert "OR cannot join two columns" in notices(result, "call_rejected")[0]["reason"]
    assert "OR cannot join two columns" in model.requests[-2].messages[-1].content


def test_a_reply_that_is_withdrawn_gives_the_query_s_result_without_the_sample():
    made_up = "Reply: There are 98765."
    chat, _ = session(QUERY, "SELECT COUNT(*) FROM list_rides;", made_up, check_replies=True)
    text = chat.run_sync("How many rides are there?").text
    assert "600" in text and "Kim" not in text and "98765" not in text
