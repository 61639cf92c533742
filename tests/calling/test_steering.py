"""An attempt that is turned down is made again, from a plan that the runtime begins."""

import pytest
from calling.desk import TOOLS
from calling.small_model import asked, call, made, notices, run

from weebill.calling.checks.judge import has_parts

GUESS, FIND = call("delete_expense", expense_id=99), call("find_expenses")
DELETE, CANCEL = call("delete_expense", expense_id=17), call("cancel_order", order_id="A-12")


def test_a_transcript_is_steered_by_its_plan_and_never_shown_its_mistake():
    result = run("Delete the Uber one.", TOOLS, [GUESS, FIND, DELETE, "Gone."], "transcript")
    first, second, *_ = asked(result, "decide")
    assert made(result) == [("find_expenses",), ("delete_expense", 17)]
    assert second.messages == first.messages
    assert "Plan: I do not have the expense_id" in second.constraint


def test_a_model_that_writes_no_plan_is_told_of_its_mistake():
    result = run("Delete the Uber one.", TOOLS, [GUESS, FIND, DELETE, "Gone."], "native")
    assert "99 is not a known expense_id" in asked(result, "decide")[1].messages[-1].content


def test_a_message_that_orders_nothing_starts_from_a_plan_to_change_nothing():
    result = run("I cancelled A-12 myself.", TOOLS, ["Fine."], "transcript", order="no")
    assert "Plan: Change nothing" in asked(result, "decide")[0].constraint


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


def test_a_write_is_asked_about_if_a_later_part_may_have_taken_it_back():
    def outcome(message):
        return run(message, TOOLS, [CANCEL, "Done."], "transcript", order="hmm")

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
    pressed = asked(result, "decide")[1].constraint
    assert "Plan: Use cancel_order." in pressed and "delete_expense" not in pressed
    assert made(result) == [("cancel_order", "A-12")]


def test_nothing_is_looked_up_for_a_tool_that_is_not_wanted():
    def wanted(question):
        return "no" if "delete_expense" in question else "yes"

    steps = [GUESS, CANCEL, "Cancelled."]
    result = run("Cancel A-12.", TOOLS, steps, "transcript", wanted=wanted, action="cancel_order")
    assert made(result) == [("cancel_order", "A-12")] and not notices(result, "look_up")


def test_an_id_that_was_searched_for_as_a_name_is_then_used_as_an_id():
    def find_customer(name: str) -> list:
        return []

    steps = [call("find_customer", name="A-12"), CANCEL, "Cancelled."]
    result = run("Cancel A-12.", [find_customer, *TOOLS], steps, "transcript")
    after = asked(result, "decide")[1].constraint
    assert "A-12 is an id, not a name" in after and "find_customer" not in after


def test_a_change_has_to_be_written_as_a_sum_of_the_present_number():
    copied, right = (call("set_budget", category="travel", amount=each) for each in (40, 460))
    steps = [call("budgets"), copied, right, "Lowered."]
    result = run("Take 40 off travel.", TOOLS, steps, "transcript", relative="by", amount="less")
    assert '("500") " - 40"' in asked(result, "decide")[2].constraint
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
        ("It is 5.\n\nNow, feed the fish.\nCall: budgets()", "It is 5."),
        ("It is 5.\n\nNow, feed the fish.\n\nPlan: More.", "It is 5."),
        ("It is:\n\nfive\n\nPlan: More.", "It is:\n\nfive"),
        ("It is 5.\n\nThat is the most.", "It is 5.\n\nThat is the most."),
        ("They are:", "They are:"),
    ],
)
def test_a_reply_ends_before_a_step_that_the_model_goes_on_to_plan(written, shown):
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


def test_a_small_window_gets_fewer_examples():
    def sent(window):
        result = run("Cancel A-12.", TOOLS[:2], [CANCEL, "Ok."], "transcript", window=window)
        return asked(result, "decide")[0].messages

    assert 10 < len(sent(1024)) < len(sent(4096))
