"""The checks that hold for a model which can be asked little: a weak one, or a taught one."""

import pytest
from calling import desk
from calling.small_model import call, made
from pydantic import BaseModel

from weebill import Agent, tool
from weebill.models.contract import TextDelta
from weebill.models.taught import Taught
from weebill.testing import ScriptedModel

_ANSWERS = {"On a condition?": "no", "more actions than these?": "no", "the list?": "all of them"}


def declared(*functions):
    return [tool(f, read_only=f.__name__.startswith(("find", "budgets"))) for f in functions]


def taught(prompt, functions, *steps, test=None):
    steps = list(steps)

    def reply(request):
        if test and request.messages[-1].content.endswith("On a condition?"):
            return "yes"
        if request.messages[0].content.startswith("Write the user's condition"):
            return test
        if not request.messages[0].content.startswith("Answer about"):
            return steps.pop(0) if len(steps) > 1 else steps[0]
        asked = request.messages[-1].content
        if asked.endswith("mean this one?"):
            return "no"
        return next((answer for end, answer in _ANSWERS.items() if asked.endswith(end)), "yes")

    mark = Taught(thresholds={"intent": 0, "effect": 0})
    model = ScriptedModel(reply, taught=mark, native_tools=False, grammar=True, profile="strict")
    return Agent(tools=declared(*functions), model=model).run_sync(prompt)


def weak(functions, *steps):
    name = "smollm2-135m"
    model = ScriptedModel(steps, name=name, family=name, profile="strict")
    return Agent(tools=declared(*functions), model=model)


EXPENSES = (desk.find_expenses, desk.delete_expense)


def test_a_figure_that_is_another_records_amount_is_asked_about():
    delete = "Call: delete_expense(expense_id=45)"
    result = taught("Lösch die über 45 Euro.", EXPENSES, delete, "Call: find_expenses()", delete)
    assert made(result) == [("find_expenses",)]
    assert result.text.endswith("?")


def test_a_figure_that_is_no_records_amount_is_an_id():
    delete = "Call: delete_expense(expense_id=42)"
    steps = (delete, "Call: find_expenses()", delete, "Reply: Erledigt.")
    assert made(taught("Lösch 42.", EXPENSES, *steps))[-1] == ("delete_expense", 42)


def test_a_taught_model_does_not_stop_at_the_look_up_for_an_order():
    steps = ("Call: find_expenses()", "Reply: Ikea.", "Call: delete_expense(expense_id=42)")
    result = taught("Delete the Ikea one.", EXPENSES, *steps, "Reply: Done.")
    assert (made(result)[-1], result.text) == (("delete_expense", 42), "Done.")


def test_it_may_still_ask_after_that_look_up():
    result = taught("Delete Uber or Ikea.", EXPENSES, "Call: find_expenses()", "Ask: Which one?")
    assert result.text == "Which one?"


def test_all_of_them_does_not_excuse_a_record_that_the_user_did_not_name():
    steps = ("Call: find_expenses()", "Call: delete_expense(expense_id=17)")
    assert made(taught("Delete the Ikea one.", EXPENSES, *steps)) == [("find_expenses",)]


def test_a_sum_runs_only_if_it_starts_from_the_number_that_the_tool_sets():
    def find_stock() -> dict:
        return {"left": 730}

    def feed(grams: int) -> str:
        return "ok"

    stray = taught(
        "Give 35 g.", (find_stock, feed), "Call: find_stock()", "Call: feed(grams=730 + 35)"
    )
    assert made(stray) == [("find_stock",)]
    steps = (
        "Call: budgets()",
        'Call: set_budget(category="travel", amount=500 + 35)',
        "Reply: OK.",
    )
    own = taught("Raise travel by 35.", (desk.budgets, desk.set_budget), *steps)
    assert made(own)[-1] == ("set_budget", "travel", 535)


def test_a_weak_models_claim_after_a_write_that_never_ran_is_put_right():
    guess = call("set_budget", category="travel", amount=77)
    agent = weak((desk.budgets, desk.set_budget), guess, call("budgets"), "I have lowered it.")
    assert agent.run_sync("Lower travel by 10%.").text.endswith("Nothing was changed.")


def test_a_weak_model_is_not_left_to_claim_a_correction():
    first = call("set_budget", category="travel", amount=300)
    session = weak((desk.set_budget,), first, "Set.", "It is 350 now.", "Set.").session()
    for message in ("Set travel to 300.", "yes", "No, I meant 350"):
        result = session.run_sync(message)
    assert (made(result), "amount: 350" in result.text) == ([], True)
    assert made(session.run_sync("yes")) == [("set_budget", "travel", 350)]


def test_a_weak_models_own_call_comes_before_a_correction():
    first, second = (
        call("set_budget", category=c, amount=n) for c, n in (("travel", 3), ("gas", 2))
    )
    session = weak((desk.set_budget,), first, "Set.", second).session()
    for message in ("Set travel to 3.", "yes", "Now set gas to 2."):
        result = session.run_sync(message)
    assert "category: gas" in result.text


def test_a_taught_model_may_say_that_a_list_lacks_the_record():
    result = taught("Delete the Lidl one.", EXPENSES, "Call: find_expenses()", "Reply: None there.")
    assert result.text.startswith("None there.")


def test_a_weak_model_is_asked_about_a_word_of_the_text_in_another_field():
    class Charge(BaseModel):
        payee: str | None = None

    name = "smollm2-1.7b"
    model = ScriptedModel(['{"payee": "fee"}', "no"], name=name, family=name, profile="strict")
    assert Agent(model=model, output=Charge).run_sync("4.99 fee").output.payee is None


def unsure_of(text, token, odds):
    """The text as a model writes it that gives these odds to one of its tokens."""
    before, _, after = text.partition(token)
    return [TextDelta(before, {before: 1.0}), TextDelta(token, {token: odds}), TextDelta(after)]


@pytest.mark.parametrize(("odds", "runs"), [(0.9, True), (0.1, False)])
def test_a_write_that_a_taught_model_was_unsure_to_write_is_asked_about(odds, runs):
    step = unsure_of('Call: cancel_order(order_id="A-12")', "cancel", odds)
    result = taught("Cancel A-12.", [desk.cancel_order], step, "Reply: Done.")
    assert (bool(result.calls), result.text.endswith("?")) == (runs, not runs)


@pytest.mark.parametrize(
    ("limit", "odds", "ending"), [(90, 0.9, "Done."), (50, 0.9, ")."), (90, 0.4, "?")]
)
def test_python_compares_the_numbers_that_a_taught_model_cannot(limit, odds, ending):
    steps = ['Call: find_order(order_id="A-12")', "Reply: It is 80, so I changed nothing."]
    steps += ['Call: cancel_order(order_id="A-12")', "Reply: Done."]
    test = unsure_of(f"if total is less than {limit}: do it.", "less", odds)
    tools = (desk.find_order, desk.cancel_order)
    result = taught(f"Cancel A-12 if it is under {limit}.", tools, *steps, test=test)
    assert result.text.endswith(ending) and len(result.calls) == 1 + (ending == "Done.")
