"""What an agent's model sees of a long result, and how it reaches the rest."""

import json

import pytest
from calling.small_model import STYLES, made, notices, small_model
from hypothesis import given, settings
from hypothesis import strategies as st

from weebill import Agent, table_tools, tool
from weebill.calling import Profile
from weebill.calling.request.shortening import shortened
from weebill.rows import results
from weebill.testing import ScriptedModel, call
from weebill.tools import Policy

PARTIAL = "This answer rests on only part of the result of "


def rides(count):
    return [
        {"id": n, "city": ("Oslo", "Lima", "Pune")[n % 3], "fare": n * 37 % 1000 / 4}
        for n in range(1, count + 1)
    ]


def giving(value, name="list_rides", **hints):
    return tool(lambda: value, name=name, description="List.", **{"read_only": True, **hints})


def run(value, *steps, prompt="Which?", model=None, **options):
    scripted = ScriptedModel([call("list_rides"), *steps], **model or {})
    result = Agent(tools=[giving(value)], model=scripted, **options).run_sync(prompt)
    return result, scripted.requests[1].messages[-1].content


@pytest.mark.parametrize("style", STYLES)
def test_a_small_model_that_answers_from_the_sample_is_made_to_query(style):
    query = call("query_rows", get="max(fare)", city="Oslo")
    steps = [call("list_rides"), "It was ride 2.", query, "It was ride 27, at 249.75."]
    model = small_model(steps, style, order="no")
    result = Agent(tools=[giving(rides(123))], model=model).run_sync("My dearest ride in Oslo?")
    assert result.calls[1].result["rows"] == [{"id": 27, "city": "Oslo", "fare": 249.75}]
    assert result.text == "It was ride 27, at 249.75."
    assert result.calls[0].result == rides(123)
    assert len(notices(result, "result_trimmed")) == 1


@pytest.mark.parametrize("style", ["transcript", "guided"])
def test_the_query_is_offered_without_changing_the_start_of_the_prompt(style):
    steps = [call("list_rides"), call("query_rows", get="count"), "Many."]
    model = small_model(steps, style, order="no")
    others = [giving(1, f"other_{n}") for n in range(9)]
    Agent(tools=[giving(rides(500)), *others], model=model).run_sync("How many rides?")
    steps = [each for each in model.requests if "list_rides" in str(each.messages)]
    first, second, third = ("\n".join(m.content for m in each.messages) for each in steps[:3])
    assert second.startswith(first)
    assert third.startswith(second)
    assert "query_rows" not in first
    assert ("query_rows()" if style == "transcript" else 'city="Lima"|"Pune"|"Oslo"') in second


def test_a_filter_that_the_user_gave_in_other_words_is_kept():
    query = call("query_rows", get="count", city="Pune", fare=">199.5")
    model = small_model([call("list_rides"), query, "Einige."], "transcript", stated="no")
    result = Agent(tools=[giving(rides(500))], model=model).run_sync("Teure Fahrten in Indien?")
    assert made(result)[1] == ("query_rows", "count", "Pune", ">199.5")


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("from_a_file", [False, True])
def test_no_value_of_a_table_is_in_the_part_of_a_prompt_that_goes_to_disk(
    tmp_path, style, from_a_file
):
    (file := tmp_path / "trips.csv").write_text("city\n" + "Pune\n" * 4)
    tools = [giving(rides(500)), *(table_tools(file) if from_a_file else ())]
    model = small_model(
        [call("list_rides"), call("query_rows", get="count"), "Ok."], style, order="no"
    )
    Agent("Desk.", tools=tools, model=model).run_sync("How many?")
    assert "Pune" in str(model.requests[-1])
    assert not any("Pune" in str([r.opening, r.tools]) for r in model.requests if r.opening)


def test_ten_times_the_rows_add_only_digits_to_the_prompt():
    shown = [run(rides(count), "Ok.")[1] for count in (1000, 10_000)]
    assert json.loads(shown[0]) == {"count": 1000, "first": rides(2), "not_shown": 998}
    assert len(shown[1]) == len(shown[0]) + 2


FARES = [each["fare"] for each in rides(900)]
SHAPES = {
    "wrapped": ({"account": "a", "data": {"items": rides(900)}}, "fare"),
    "nested": ([{"id": n, "cost": {"net": f}} for n, f in enumerate(FARES)], "cost_net"),
    "tuples": (list(enumerate(FARES)), "column_2"),
    "headed": ({"columns": ["id", "fare"], "rows": list(enumerate(FARES))}, "fare"),
    "columns": ({"id": list(range(900)), "fare": FARES}, "fare"),
    "keyed": ({f"R{n}": {"fare": f} for n, f in enumerate(FARES)}, "fare"),
    "labelled": ({f"R{n}": f for n, f in enumerate(FARES)}, "value"),
    "figures": (FARES, "value"),
    "lines": ("\n".join(map(json.dumps, rides(900))), "fare"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_rows_are_found_in_any_shape(shape):
    value, column = SHAPES[shape]
    result, shown = run(value, call("query_rows", get=f"sum({column})"), "Ok.")
    assert result.calls[1].result == {f"sum({column})": sum(FARES)}
    assert result.text == "Ok."
    assert len(shown) < 300


def test_many_rows_that_fit_are_shown_whole_and_can_be_queried_too():
    result, shown = run(rides(40), call("query_rows", get="count", city="Lima"), "Ok.")
    assert (json.loads(shown), result.calls[1].result) == (rides(40), {"count": 14})
    assert run(rides(40), "Ok.")[0].text == "Ok."


def test_a_row_that_adds_up_the_others_is_no_record():
    rows = rides(500)
    rows.append({"id": None, "city": "Kaikki", "fare": (fares := sum(r["fare"] for r in rows))})
    result, shown = run(rows, call("query_rows", get="sum(fare)"), "Ok.")
    found = result.calls[1].result
    assert (json.loads(shown)["count"], found["sum(fare)"]) == (500, fares)
    assert '"city": "Kaikki"' in found["note"]


def test_a_few_long_records_are_shown_whole_as_far_as_they_fit():
    notes = [{"id": n, "text": "word " * 180} for n in range(10)]
    result, shown = run(notes, call("query_rows", get="rows", id=9), "Ok.")
    assert json.loads(shown) == {"count": 10, "first": notes[:4], "not_shown": 6}
    assert (result.calls[1].result["rows"], result.text) == ([notes[9]], "Ok.")


@pytest.mark.parametrize(
    ("value", "steps", "options", "name"),
    [
        (rides(500), [], {}, "list rides"),
        (rides(500), [call("query_rows", get="rows")], {}, "query rows"),
        (rides(500), [call("query_rows", get="count", fare="dear")], {}, "list rides"),
        ("A line.\n" * 900, [], {}, "list rides"),
        (rides(25), [], {"model": {"window": 400}}, "list rides"),
    ],
    ids=["sample", "page", "failed query", "text", "small window"],
)
def test_an_answer_from_part_of_the_data_says_so(value, steps, options, name):
    assert run(value, *steps, "Ok.", **options)[0].text == f"Ok.\n\n{PARTIAL}{name}."


def test_a_later_reply_that_quotes_the_sample_says_so():
    script = [call("list_rides"), call("query_rows", get="count"), "500.", "No trouble, all 500."]
    model = ScriptedModel([*script, "The cheapest was 9.25."])
    chat = Agent(tools=[giving(rides(500))], model=model).session()
    replies = [chat.run_sync(each).text for each in ("How many?", "Thanks.", "The cheapest?")]
    assert [PARTIAL in each for each in replies] == [False, False, True]


@pytest.mark.parametrize("style", STYLES)
def test_a_table_too_wide_for_the_window_is_still_answered(style):
    wide = [{f"measurement_number_{n}": "abc"[row % 3] for n in range(190)} for row in range(40)]
    model = small_model([call("list_rides"), "Ok."], style, window=1500)
    profile = Profile.named("gentle", small_questions=True)
    agent = Agent(tools=[giving(wide)], model=model, profile=profile)
    result = agent.run_sync("Which?")
    assert result.text == f"Ok.\n\n{PARTIAL}list rides."
    dropped = [each.get("tools_dropped") for each in notices(result, "window_cut")]
    assert (["query_rows"] in dropped) == (style != "transcript")  # which does not list columns


def test_a_small_window_cuts_between_records():
    shown = json.loads(run(rides(25), "Ok.", model={"window": 400})[1])
    assert shown["first"] == rides(25 - shown["not_shown"]) != []


@pytest.mark.parametrize("lines", [400, 40_000])
@pytest.mark.parametrize("wrap", [str, lambda text: {"title": "Log", "body": text}])
def test_a_long_text_keeps_its_start_and_what_fits_the_request(lines, wrap):
    filler = "All systems are normal.\n" * lines
    text = f"Plant log\n{filler}The boiler valve leaked at 14:05.\n{filler}"
    _, shown = run(wrap(text), "Ok.", prompt="When did the boiler leak?")
    assert "Plant log" in shown
    assert "The boiler valve leaked at 14:05." in shown
    assert len(shown) <= 4000


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=300),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=8), inner),
)


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.lists(JSON) | st.dictionaries(st.text(max_size=8), JSON), st.integers(100, 600))
def test_any_data_is_cut_to_json_within_the_limit(data, limit):
    short = shortened(json.dumps(data, ensure_ascii=False), "what", limit)
    assert len(short) <= limit
    json.loads(short)


def test_each_table_has_its_own_tool_and_the_programs_name_is_kept():
    tools = [giving(rides(200), "old"), giving(rides(300), "new"), giving("mine", "query_rows")]
    queries = [call(f"query_rows_{n}", get="count") for n in (2, 3)]
    model = ScriptedModel([[call("old"), call("new")], [*queries, call("query_rows")], "Ok."])
    result = Agent(tools=tools, model=model).run_sync("Compare.")
    assert [each.result for each in result.calls[2:]] == [{"count": 200}, {"count": 300}, "mine"]


def test_a_later_turn_queries_without_reading_the_result_again(monkeypatch):
    reads, real = [], results.read_data
    monkeypatch.setattr(results, "read_data", lambda text: reads.append(text) or real(text))
    model = ScriptedModel([call("list_rides"), "Ok.", call("query_rows", get="count"), "500."])
    chat = Agent(tools=[giving(rides(500))], model=model).session()
    chat.run_sync("Fetch them.")
    assert chat.run_sync("How many?").calls[0].result == {"count": 500}
    assert len(reads) == 1


@pytest.mark.parametrize("read_only", [False, None])
def test_a_write_ends_the_queries_of_rows_that_it_may_have_changed(read_only):
    tools = [giving(rides(500)), giving("ok", "delete_ride", read_only=read_only)]
    model = ScriptedModel([call("list_rides"), "Ok.", call("delete_ride"), "Ok.", "Ok."])
    chat = Agent(tools=tools, model=model).session()
    for message in ("Fetch them.", "Delete one.", "How many?"):
        chat.run_sync(message)
    offered = ["query_rows" in [tool.name for tool in each.tools] for each in model.requests]
    assert offered == [False, True, True, False, False]


def test_a_query_passes_the_policy():
    policy = Policy(deny_call=lambda c: "no" if c.tool.reads and c.call.arguments else None)
    result, _ = run(rides(500), call("query_rows", get="count"), policy=policy)
    assert (result.stop_reason, made(result)) == ("denied", [("list_rides",)])


def test_a_query_that_waited_behind_an_approval_still_runs():
    tools = [giving(rides(500)), giving("ok", "pay", read_only=False, confirm=True)]
    steps = [call("list_rides"), [call("pay"), call("query_rows", get="count")], "Ok."]
    chat = Agent(tools=tools, model=ScriptedModel(steps), approve="pause").session()
    assert chat.run_sync("Pay, and count.").stop_reason == "paused"
    assert chat.resume_sync(True).calls[-1].result == {"count": 500}


def test_a_filter_that_is_written_twice_is_not_half_applied():
    twice = 'Call: query_rows(get="count", fare=">5", fare="<9")'
    script = ["Call: list_rides()", twice, "Reply: Ok."]
    model = ScriptedModel(script, **STYLES["transcript"])
    profile = Profile.named("off", small_questions=True)
    result = Agent(tools=[giving(rides(500))], model=model, profile=profile).run_sync("How many?")
    assert made(result) == [("list_rides",)]
    assert "gives fare twice" in notices(result, "call_rejected")[0]["reason"]
