"""The model states an order's condition, and Python tests it on what was really found."""

import pytest
from calling.desk import TOOLS
from calling.small_model import STYLES, asked, call, made, notices, run

from weebill.models import TextDelta

LOOK, CANCEL = call("find_order", order_id="A-12"), call("cancel_order", order_id="A-12")


def conditional(test, steps=(LOOK, CANCEL, "Done."), style="native", tools=TOOLS, **answers):
    prompt = "Cancel A-12, but mind the 50 and the 100."
    return run(
        prompt,
        tools,
        steps,
        style,
        conditional="yes",
        test=test if test.startswith("unless") else f"if {test}",
        **answers,
    )


@pytest.mark.parametrize("style", STYLES)
def test_the_facts_are_looked_up_first_and_an_unmet_condition_is_told(style):
    result = conditional("total is no more than 50", [CANCEL, LOOK, CANCEL], style)
    assert made(result) == [("find_order", "A-12")]
    assert result.text.startswith("The condition is not met (total: 80).\nI have not done this")


@pytest.mark.parametrize(
    ("test", "holds"),
    [
        ("total is more than 50", True),
        ("total is more than 50 and total is less than 100", True),
        ("total is more than 50 and total is more than 100", False),
        ("total is less than 50 or total is less than 100", True),
        ('status is "Shipped"', True),
        ('status is not "shipped"', False),
        ('status is not "versandt"', False),
        ('unless status is "shipped"', False),
        ("unless total is at least 100", True),
        ('total is at most 100 and status is "A-12"', True),
    ],
)
def test_python_compares(test, holds):
    result = conditional(test)
    assert notices(result, "condition")[0]["holds"] is holds
    assert (("cancel_order", "A-12") in made(result)) is holds


@pytest.mark.parametrize(
    "test",
    [
        'status is not "versandt"',
        "total is more than 7",
        "weight is more than 50",
        "none",
        "total is more than",
        "__import__('os') == 1",
        "total is more than 50 and total is less than 100 or total is more than 100",
    ],
)
def test_a_test_that_may_not_be_the_users_is_asked_about(test):
    result = conditional(test, same="hmm")
    assert made(result) == [("find_order", "A-12")]
    assert result.text.startswith("Shall I")


def test_the_model_is_shown_the_fields_but_not_their_values():
    question = asked(conditional("total is more than 50"), "condition")[0].messages[-1].content
    assert question.endswith("Fields: status, total")


def test_of_a_list_the_record_that_the_call_is_about_is_tested():
    steps = [call("find_expenses"), call("delete_expense", expense_id=42), "Gone."]
    for limit, calls in ((500, 1), (100, 2)):
        prompt = f"If expense 42 is over {limit}, delete it"
        result = run(
            prompt, TOOLS, steps, conditional="yes", test=f"if amount is more than {limit}"
        )
        assert len(result.calls) == calls


def test_a_figure_in_a_sentence_is_named_by_the_words_beside_it():
    def find_order(order_id: str) -> str:
        return "total 80 euros, 3 parcels"

    tools = [find_order, TOOLS[1]]
    assert len(conditional("total_euros is more than 50", tools=tools).calls) == 2
    assert len(conditional("total_euros is more than 100", tools=tools).calls) == 1


def find_order(order_id: str) -> dict:
    return {"total": {"A-12": 80, "A-13": 20}[order_id]}


def test_another_records_facts_never_decide():
    other, tools = call("find_order", order_id="A-13"), [find_order, TOOLS[1]]
    prompt, answers = "Cancel A-12 and A-13 if under 50.", {"conditional": "yes"}
    answers["test"] = "if total is less than 50"
    both = run(prompt, tools, [[LOOK, other], CANCEL], **answers)
    assert both.text.startswith("The condition is not met (total: 80).")
    assert run(prompt, tools, [other, CANCEL], **answers).text.startswith("Shall I")


@pytest.mark.parametrize(
    "text", ["total 80 euros; total 20 euros", "total 80 euros " * 99_999], ids=len
)
def test_a_figure_in_a_listing_is_not_taken_for_the_records(text):
    def find_order(order_id: str) -> str:
        return text

    result = conditional("total_euros is more than 50", tools=[find_order, TOOLS[1]])
    assert result.text.startswith("Shall I")


@pytest.mark.parametrize("style", STYLES)
def test_without_a_way_to_the_facts_the_user_is_asked_about_the_call(style):
    result = conditional("total is more than 50", [CANCEL], style, [TOOLS[1]])
    assert result.text == "Shall I do this: cancel order (order id: A-12)?"


def test_a_result_that_is_nested_very_deeply_gives_no_facts():
    def find_order(order_id: str) -> str:
        return '{"a": ' * 700 + "1" + "}" * 700

    result = conditional("a is 1", [LOOK, CANCEL], tools=[find_order, TOOLS[1]])
    assert result.text.startswith("Shall I")
    assert not asked(result, "condition")


def test_an_unless_that_the_model_drops_in_writing_still_holds():
    steps = [call("find_order", order_id="A-12"), call("cancel_order", order_id="A-12")]
    result = run(
        "Cancel A-12 unless it has shipped.",
        TOOLS,
        steps,
        conditional="yes",
        test='if status is "shipped"',
        goes_ahead=lambda question: "yes" if "is not" in question else "no",
    )
    assert [each.name for each in result.calls] == ["find_order"]


def test_a_fainter_no_does_not_overrule_the_stated_condition():
    def no(odds):
        return TextDelta("no", {"no": odds, "yes": 1 - odds})

    steps = [call("find_order", order_id="A-12"), call("cancel_order", order_id="A-12")]
    result = run(
        "Cancel A-12 unless it has shipped.",
        TOOLS,
        steps,
        conditional="yes",
        test='unless status is "shipped"',
        goes_ahead=lambda question: no(0.95) if "is not" in question else no(0.55),
    )
    assert [each.name for each in result.calls] == ["find_order"]
    assert result.text.startswith("Shall I")


def test_the_calls_own_number_is_not_its_limit():
    steps = [call("find_expenses"), call("delete_expense", expense_id=42)]
    test = "if amount is more than 42"
    result = run("Delete expense 42 if it is dear.", TOOLS, steps, conditional="yes", test=test)
    assert [each.name for each in result.calls] == ["find_expenses"]
