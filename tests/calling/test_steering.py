"""An attempt that is turned down is made again, with a note and with fewer moves."""

import pytest
from calling.desk import TOOLS, budgets, pay, send_message, set_budget
from calling.small_model import asked, call, made, notices, run

from weebill.calling.checks.judge import Judge, Reading
from weebill.calling.checks.questions import has_parts

GUESS, FIND = call("delete_expense", expense_id=99), call("find_expenses")
DELETE, CANCEL = call("delete_expense", expense_id=17), call("cancel_order", order_id="A-12")


def test_a_transcript_is_steered_by_a_note_and_never_shown_its_mistake():
    result = run("Delete the Uber one.", TOOLS, [GUESS, FIND, DELETE, "Gone."], "transcript")
    first, second, *_ = asked(result, "decide")
    assert made(result) == [("find_expenses",), ("delete_expense", 17)]
    assert len(second.messages) == len(first.messages)
    assert second.messages[-1].content.endswith("(99 is not a known expense_id. Look it up first.)")
    assert "delete_expense" not in second.constraint


def test_a_model_that_takes_no_notes_is_told_of_its_mistake():
    result = run("Delete the Uber one.", TOOLS, [GUESS, FIND, DELETE, "Gone."], "native")
    assert "99 is not a known expense_id" in asked(result, "decide")[1].messages[-1].content


def test_a_message_that_orders_nothing_comes_with_a_note_that_says_so():
    result = run("I cancelled A-12 myself.", TOOLS, ["Fine."], "transcript", order="no")
    assert "not an order" in asked(result, "decide")[0].messages[-1].content


@pytest.mark.parametrize(
    ("message", "parts"),
    [
        ("Cancel A-12. No, leave it.", True),
        ("Storniere A-12 – halt, doch nicht.", True),
        ("A-12を取り消して。やっぱりやめて。", True),
        ("Cancel A-12, please.", False),
        ("Set it to 1,250.50.", False),
    ],
)
def test_a_message_has_parts_by_its_punctuation(message, parts):
    assert has_parts(message) is parts


def test_a_write_is_asked_about_if_a_later_part_may_have_taken_it_back(monkeypatch):
    async def unsure(self, view):
        return Reading(order=0.0)

    def outcome(message):
        return run(message, TOOLS, [CANCEL, "Done."], "transcript")

    monkeypatch.setattr(Judge, "read", unsure)
    assert outcome("Cancel A-12 then.").calls
    doubted = outcome("Cancel A-12. Or maybe not.")
    assert not doubted.calls and "A-12" in doubted.text and doubted.text.endswith("?")


def test_an_english_message_is_not_shown_with_a_summary_that_may_lose_its_details():
    result = run("Please cancel the order A-12.", TOOLS, [CANCEL, "Ok."], summary="wants it gone.")
    assert "wants it gone" not in asked(result, "decide")[0].messages[-1].content


def test_an_unsure_guess_at_the_language_still_keeps_the_reply_from_english():
    result = run("Marque as faturas A-12 e A-13 como pagas.", TOOLS, ["Ok."], order="no")
    assert "Portuguese" in asked(result, "decide")[0].messages[-1].content


def test_a_model_that_stops_early_is_held_to_the_tool_that_the_order_is_for():
    steps = ["There is no such order.", CANCEL, "Cancelled."]
    result = run("Cancel A-12.", TOOLS, steps, "transcript", action="cancel_order")
    pressed = asked(result, "decide")[1]
    assert "wants cancel_order" in pressed.messages[-1].content
    assert "delete_expense" not in pressed.constraint
    assert made(result) == [("cancel_order", "A-12")]


def test_nothing_is_looked_up_for_a_tool_that_is_not_wanted():
    def wanted(question):
        return "no" if "delete_expense" in question else "yes"

    steps = [GUESS, CANCEL, "Cancelled."]
    result = run("Cancel A-12.", TOOLS, steps, "transcript", wanted=wanted, action="cancel_order")
    assert made(result) == [("cancel_order", "A-12")] and not notices(result, "look_up")


@pytest.mark.parametrize("nothing", [[], {"count": 0, "results": []}])
def test_an_id_that_was_searched_for_as_a_name_is_then_used_as_an_id(nothing):
    def find_customer(name: str):
        return nothing

    steps = [call("find_customer", name="A-12"), CANCEL, "Cancelled."]
    result = run("Cancel A-12.", [find_customer, *TOOLS], steps, "transcript")
    after = asked(result, "decide")[1]
    assert "A-12 is an id, not a name" in after.messages[-1].content
    assert "find_customer" not in after.constraint


def test_a_change_has_to_be_written_as_a_sum_of_the_present_number():
    copied, right = (call("set_budget", category="travel", amount=each) for each in (40, 460))
    steps = [call("budgets"), copied, right, "Lowered."]
    result = run("Take 40 off travel.", TOOLS, steps, "transcript", relative="by", amount="less")
    assert '("500 - 40" | "500 - 40%")' in asked(result, "decide")[2].constraint
    assert made(result)[-1] == ("set_budget", "travel", 460)


def test_a_new_value_is_not_taken_for_a_change_on_one_answer_alone():
    steps = [call("set_budget", category="travel", amount=40), "Set."]
    for answers in ({"relative": "by"}, {"amount": "less"}):
        assert made(run("Cut travel to 40.", TOOLS, steps, **answers))


def test_a_number_found_about_something_else_is_not_the_present_one():
    steps = [FIND, call("set_budget", category="travel", amount=40), call("budgets"), "Hm."]
    result = run("Take 40 off travel.", TOOLS, steps, relative="by", amount="less", order="hmm")
    assert made(result) == [("find_expenses",), ("budgets",)] and notices(result, "look_up")


def test_a_pick_from_an_object_keyed_by_ids_follows_the_users_rule():
    def find_totals() -> dict:
        return {"totals": {"A-12": 80, "A-13": 15}}

    steps = [call("find_totals"), CANCEL, call("cancel_order", order_id="A-13"), "Cancelled."]
    result = run("Cancel the smaller.", [find_totals, *TOOLS], steps, rule="smallest totals")
    assert made(result)[1:] == [("cancel_order", "A-13")]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("It is 5.\nCall: budgets()", "It is 5."),
        ("It is:\n\nfive\n\nReply in German: Fünf.", "It is:\n\nfive"),
        ("It is 5.\n\nThat is the most.", "It is 5.\n\nThat is the most."),
        ("They are:", "They are:"),
    ],
)
def test_a_reply_ends_before_a_step_that_the_model_goes_on_to_make_up(written, shown):
    assert run("How many?", TOOLS, [written], "transcript", order="no").text == shown


def test_a_change_in_the_wrong_direction_is_written_again():
    wrong, right = (call("set_budget", category="travel", amount=each) for each in (540, 460))
    steps = [call("budgets"), wrong, right, "Lowered."]
    result = run("Take 40 off travel.", TOOLS, steps, relative="by", amount="less")
    assert made(result) == [("budgets",), ("set_budget", "travel", 460)]


def test_a_change_that_is_spelled_out_is_a_source_through_the_summary():
    steps = [call("budgets"), call("set_budget", category="travel", amount=460), "Lowered."]
    result = run("Take forty off travel.", TOOLS, steps, summary="wants 40 taken off travel.")
    assert made(result)[-1] == ("set_budget", "travel", 460)


def test_a_model_has_to_call_while_an_order_is_open():
    result = run("Cancel A-12.", TOOLS, [CANCEL, "Ok."], "transcript")
    before, after = (each.constraint for each in asked(result, "decide"))
    assert '"Reply"' not in before and '"Ask"' not in before
    assert '"Reply"' in after


def test_a_write_after_a_failed_one_is_not_made_with_another_tool():
    steps = [call("pay", invoice_id="F-1"), CANCEL]
    result = run("Pay F-1 for A-12.", [pay, *TOOLS], steps)
    assert made(result) == [("pay", "F-1")]
    assert "Insufficient funds" in result.text and result.text.endswith("A-12)?")


def test_a_model_that_tries_a_value_of_its_own_after_a_failure_does_not_ask_for_one():
    def move(box: int) -> dict:
        return {"error": "That box is shut"}

    steps = [call("move", box=9), call("move", box=10), "It is shut."]
    result = run("Into box 9, or the next.", [move], steps, "transcript")
    assert (made(result), result.text[:11]) == ([("move", 9)], "It is shut.")
    assert '"Ask"' not in asked(result, "decide")[2].constraint


def test_a_name_that_failed_is_found_in_the_instructions_line_for_its_place():
    def switch(name: str, area: str) -> str:
        if name != "Smart Lamp":
            raise LookupError("No such device")
        return "on"

    devices = "Devices:\n- Smart Lamp (area: Hall)\n- Desk Lamp (area: Study)"
    wrong, right = (call("switch", name=each, area="Hall") for each in ("Hall Lamp", "Smart Lamp"))
    result = run("Hall lamp on.", [switch], [wrong, right, "On."], agent={"instruction": devices})
    assert 'may be "Smart Lamp"' in asked(result, "decide")[1].messages[-1].content


def test_a_figure_that_is_made_up_after_one_look_up_leads_to_the_next():
    steps = [call("budgets"), "It cost 9.", call("find_order", order_id="A-12"), "It cost 80."]
    result = run("What did A-12 cost?", TOOLS, steps, "transcript", order="no")
    assert (len(result.calls), result.text) == (2, "It cost 80.")


def test_an_order_that_speaks_of_a_second_write_is_not_left_at_the_first():
    steps = [CANCEL, "Done.", call("send_message", to="A-12", text="gone"), "Both."]
    prompt = "Cancel A-12 and send it the message gone."
    result = run(
        prompt, [send_message, *TOOLS], steps, more=lambda q: "no" if "send" in q else "yes"
    )
    assert [name for name, *_ in made(result)] == ["cancel_order", "send_message"]


def test_a_change_is_not_worked_out_from_a_number_about_anything_at_all():
    def set_pause(days: int) -> str:
        return "ok"

    pause = call("set_pause", days=3)
    steps, tools = [pause, call("budgets"), pause], [budgets, set_pause]
    result = run("Pause for 3 days.", tools, steps, "transcript", relative="by", amount="less")
    assert made(result) == [("budgets",)] and result.text.endswith("set pause (days: 3)?")


def test_the_present_number_is_not_written_back_in_place_of_a_new_one():
    steps = [call("budgets"), call("set_budget", category="travel", amount=500)]
    assert made(run("Halve travel.", TOOLS, steps)) == [("budgets",)]


def test_the_amount_of_a_change_is_not_taken_for_the_limit_of_a_condition():
    steps = [call("budgets"), call("set_budget", category="travel", amount=460), "Lowered."]
    result = run("Take 40 off travel.", TOOLS, steps, conditional="hmm", test="if travel is 40")
    assert made(result)[-1] == ("set_budget", "travel", 460)


@pytest.mark.parametrize(("meant", "calls"), [("Yes", 1), ("No", 0)])
def test_a_model_does_not_answer_from_memory_what_a_tool_is_meant_for(meant, calls):
    steps = ["It is 9.", *[call("budgets")] * calls, "It is 500."]
    result = run("What is the travel budget?", [budgets], steps, "transcript", meant=meant)
    assert (len(result.calls), result.text) == (calls, "It is 500.")


def test_a_call_in_the_place_of_a_question_is_not_shown_to_the_user():
    steps = [call("set_budget", category="travel", amount=70), "Set_budget(amount=?"]
    result = run("Set the travel budget.", [set_budget], steps, "transcript")
    assert result.text.startswith("Could you tell me") and "amount" in result.text


def test_a_reply_may_begin_with_a_tools_signature():
    words = "set_budget(category, amount) sets one."
    assert run("How do I call it?", [set_budget], [words], "transcript", order="no").text == words
