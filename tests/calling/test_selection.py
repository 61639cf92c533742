"""A write to one record of a list goes to the record that the user means."""

import pytest
from calling.desk import TOOLS
from calling.small_model import asked, call, made, run

LIST = call("find_expenses")
UBER, IKEA = call("delete_expense", expense_id=17), call("delete_expense", expense_id=42)


def deleted(result):
    return [each[1] for each in made(result) if each[0] == "delete_expense"]


@pytest.mark.parametrize("prompt", ["Delete the Uber one.", "Lösch die Ausgabe über 45 Euro."])
def test_a_record_that_the_users_own_values_pick_costs_no_question(prompt):
    result = run(prompt, TOOLS, [LIST, UBER, "Done."])
    assert deleted(result) == [17]
    assert not asked(result, "selection")


def test_python_applies_the_users_rule_and_the_model_gets_a_second_try():
    result = run("Delete the dearest.", TOOLS, [LIST, UBER, IKEA, "Done."], rule="largest amount")
    assert deleted(result) == [42]


def test_a_model_that_goes_against_the_rule_again_has_the_user_asked():
    result = run("Delete the dearest.", TOOLS, [LIST, UBER], rule="largest amount")
    assert not deleted(result)
    assert result.text.startswith("Shall I do this: delete expense (expense id: 17 = Uber)")


@pytest.mark.parametrize(("meant", "gone"), [("Ikea", [42]), ("Uber", []), ("merchant", [])])
def test_a_record_that_is_only_described_must_beat_its_rivals(meant, gone):
    means = lambda question: "yes" if meant in question else "no"  # noqa: E731
    steps = [LIST, IKEA, "Done."]
    assert deleted(run("Delete the sofa.", TOOLS, steps, rule="by name", means=means)) == gone


def test_another_record_than_the_named_one_is_not_written_to():
    assert not deleted(run("Delete the Uber one.", TOOLS, [LIST, IKEA], rule="by name"))


def test_an_order_for_all_reaches_each():
    steps = [LIST, [UBER, IKEA], "Done."]
    assert deleted(run("Delete them all.", TOOLS, steps, rule="all of them")) == [17, 42]


def test_all_of_a_list_is_on_offer_only_for_several_calls_of_one_tool():
    def offered(*writes):
        steps = [call("find_expenses"), list(writes), "Done."]
        (asked_how, *_) = asked(run("Delete the dear one.", TOOLS, steps), "selection")
        return "all of them" in asked_how.messages[-1].content

    one, other = (call("delete_expense", expense_id=id) for id in (17, 42))
    assert (offered(one), offered(one, call("budgets")), offered(one, other)) == (
        False,
        False,
        True,
    )


def test_a_rule_that_the_user_has_not_given_picks_nothing():
    steps = [LIST, UBER, IKEA, "Done."]
    assert not deleted(run("Delete the sofa.", TOOLS, steps, rule="largest amount", goes_by="no"))


def test_one_wrapped_record_is_no_list():
    def find_member(name: str) -> dict:
        return {"data": {"card": "M7555", "name": name}}

    def renew(card: str) -> str:
        return "ok"

    steps = [call("find_member", name="Dario"), call("renew", card="M7555"), "Done."]
    result = run("Renew Dario.", [find_member, renew], steps, rule="by name", means="no")
    assert made(result)[-1] == ("renew", "M7555")
