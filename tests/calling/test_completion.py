"""The model does not stop early, and does not do a thing twice."""

import asyncio
from typing import Literal

import pytest
from calling import desk
from calling.desk import TOOLS
from calling.small_model import STYLES, asked, call, made, notices, run

from weebill import Agent, tool
from weebill.testing import ScriptedModel

COFFEE = call("add_expense", amount=4, merchant="Starbucks")


@pytest.mark.parametrize("style", STYLES)
def test_a_promise_is_not_shown_and_the_call_is_made(style):
    steps = ["I will now cancel it.", call("cancel_order", order_id="A-12"), "Cancelled."]
    result = run("Cancel A-12.", TOOLS, steps, style)
    assert (made(result), result.text) == ([("cancel_order", "A-12")], "Cancelled.")


def test_words_are_said_at_once_if_nothing_is_owed():
    result = run("Tell me a joke.", TOOLS, ["Knock knock."], order="no")
    assert (result.text, len(asked(result, "decide"))) == ("Knock knock.", 1)


def test_a_call_that_was_pressed_for_is_checked_like_any_other():
    steps = ["I cannot.", call("cancel_order", order_id="A-12"), "I cannot."]
    assert not run("Gift-wrap A-12.", TOOLS, steps, wanted="no").calls


def test_an_order_is_not_left_half_done():
    first, second = (call("cancel_order", order_id=each) for each in ("A-12", "A-13"))
    result = run("Cancel A-12 and A-13.", TOOLS, [first, "Done.", second, "Both."], more="yes")
    assert (len(result.calls), result.text) == (2, "Both.")


def test_a_name_that_was_nearly_right_gets_a_second_try():
    wrong, right = (call("set_budget", category=each, amount=9) for each in ("travels", "travel"))
    result = run("Set travels to 9.", TOOLS, [wrong, "Sorry.", right, "Set."])
    assert [call.ok for call in result.calls] == [False, True]
    assert '"travels" may be "travel"' in asked(result, "decide")[2].messages[-1].content
    assert result.text == "Set."


@pytest.mark.parametrize(("count", "rows"), [("2", 2), ("1", 1)])
@pytest.mark.parametrize("steps", [[[COFFEE, COFFEE]], [COFFEE, COFFEE]])
def test_an_equal_write_runs_as_often_as_the_user_asked(steps, count, rows):
    result = run("Two at Starbucks, 4 each.", TOOLS, [*steps, "Added."], count=count)
    assert len(result.calls) == rows


def scripted(turns, tools):
    with ScriptedModel(turns) as model:
        return Agent(tools=tools, model=model).run_sync("Go."), model


def test_two_equal_calls_in_one_reply_both_run():
    assert len(scripted([[COFFEE, COFFEE], "Added."], TOOLS)[0].calls) == 2


@pytest.mark.parametrize("times", [11, 24, 60])
def test_a_call_that_is_repeated_dozens_of_times_runs_once(times):
    result, _ = scripted([[COFFEE] * times, "Added."], TOOLS)
    assert (len(result.calls), result.stop_reason) == (1, "done")


def shell(command: str) -> str:
    return "ran"


def edit_file(path: str) -> str:
    return "edited"


TEST, EDIT = call("shell", command="pytest"), call("edit_file", path="a.py")


@pytest.mark.parametrize("turns", [[TEST, EDIT, TEST], [[TEST, EDIT], TEST], [[TEST, EDIT, TEST]]])
def test_a_write_may_be_made_again_after_another(turns):
    result, _ = scripted([*turns, "Green."], [shell, edit_file])
    assert (len(result.calls), result.stop_reason) == (3, "done")


@pytest.mark.parametrize(
    ("turns", "calls"),
    [([TEST, TEST], 1), ([TEST, EDIT, TEST, EDIT], 3), ([[TEST, EDIT], [TEST, EDIT]], 2)],
)
def test_a_runaway_is_stopped_and_told(turns, calls):
    result, model = scripted([*turns, "Stopped."], [shell, edit_file])
    assert (len(result.calls), result.stop_reason) == (calls, "repeated")
    assert "has been made already" in "".join(m.content for m in model.requests[-1].messages)


def test_a_look_up_reads_again_after_a_write():
    turns = [call("budgets"), call("set_budget", category="travel", amount=1), call("budgets")]
    result, _ = scripted([*turns, "It is 1."], TOOLS)
    assert (len(result.calls), result.stop_reason) == (3, "done")


async def test_a_name_does_not_make_a_tool_a_read():
    runs = []

    async def search_replace() -> str:
        runs.append(1)
        await asyncio.sleep(60)

    again = [call("search_replace"), call("budgets"), call("search_replace"), "It may have run."]
    model = ScriptedModel([*again, call("search_replace"), "It may have run."])
    chat = Agent(tools=[tool(search_replace, timeout=0.01), desk.budgets], model=model).session()
    await chat.run("Replace it.")
    await chat.retry()
    assert runs == [1]


def test_empty_text_for_an_optional_number_or_choice_is_left_out():
    def paint(wall: str, coats: int = 1, shade: Literal["red"] | None = None, note: str = "x"):
        return "ok"

    result, _ = scripted([call("paint", wall="n", coats="", shade="", note=""), "Ok."], [paint])
    assert result.calls[0].arguments == {"wall": "n", "note": ""}


def test_a_model_that_insists_on_a_finished_call_is_asked_for_words():
    result = run("Add 4 at Starbucks.", TOOLS, [COFFEE, COFFEE, COFFEE, "Added."])
    assert (len(result.calls), result.stop_reason) == (1, "done")
    assert [event.tools for event in asked(result, "answer")] == [()]


def test_a_read_runs_again_after_a_repeatable_write_in_the_same_reply():
    tools = [tool(desk.budgets, read_only=True), tool(shell, repeatable=True)]
    result, _ = scripted([[call("budgets"), TEST, call("budgets")], "Ok."], tools)
    assert len(result.calls) == 3


def test_an_order_that_no_tool_fits_is_not_pressed():
    result = run("Turn it up.", TOOLS, ["I cannot."], action="none of these")
    assert result.text.startswith("I cannot.")
    assert not notices(result, "step_added")


@pytest.mark.parametrize(("times", "count", "runs"), [(2, "2", 2), (2, "1", 1), (12, "2", 1)])
def test_equal_lines_of_a_transcript_run_as_often_as_the_user_wants(times, count, runs):
    steps = [[COFFEE] * times, "Added."]
    result = run("Add two of 4 at Starbucks.", TOOLS, steps, "transcript", count=count)
    assert len(result.calls) == runs


@pytest.mark.parametrize(
    ("said", "known", "runs"), [("John", "Joan", 0), ("Halvorson", "Halvorsen", 1)]
)
def test_a_near_name_is_looked_up_and_a_short_one_is_asked_about(said, known, runs):
    def find_client(name: str) -> dict:
        if name != known:
            raise LookupError(f"Nobody of that name. Clients: {known}, Ulf")
        return {"client_id": "C-7", "name": known}

    def bill(client_id: str) -> str:
        return "ok"

    looks = [call("find_client", name=name) for name in (said, known)]
    steps = [*looks, call("bill", client_id="C-7"), "Billed."]
    result = run(f"Bill {said}.", [find_client, bill], steps, "transcript")
    assert known in asked(result, "decide")[1].constraint
    assert (len(result.calls) - 2, result.text.startswith("Shall I")) == (runs, not runs)
