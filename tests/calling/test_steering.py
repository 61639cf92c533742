"""An attempt that is turned down is made again, from a plan that the runtime begins."""

import pytest
from calling.desk import TOOLS
from calling.small_model import asked, call, made, run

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
