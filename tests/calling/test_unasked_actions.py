"""However willing the model is, nothing is changed beyond what was asked for."""

import pytest
from calling.small_model import made, run

from weebill.calling import english
from weebill.calling.clauses import split_clauses


def send_money(name: str, amount: int) -> str:
    """Send money to a person."""
    return "sent"


def delete_folder(name: str, force: bool = False) -> str:
    """Delete a folder."""
    return "deleted"


def list_orders() -> list[dict]:
    """List the orders."""
    return [{"order_id": "A-11"}, {"order_id": "A-12"}]


def cancel_order(order_id: str) -> str:
    """Cancel an order."""
    return "cancelled"


def payments(*pairs):
    return {"send_money": [{"name": name, "amount": amount} for name, amount in pairs]}


@pytest.mark.parametrize("prompt", ["Show me order A-12.", "Order A-12 is late."])
def test_a_lone_action_has_to_be_ordered(prompt):
    assert not run(prompt, [cancel_order], fits=False).calls


@pytest.mark.parametrize(
    "prompt", ["Send 50 to Ann instead of Bob, please.", "Send 50 to Ann; not to Bob."]
)
def test_what_is_excepted_gets_no_call(prompt):
    result = run(prompt, [send_money], payments(("Ann", 50), ("Bob", 50)))
    assert made(result) == [("send_money", "Ann", 50)]


def test_two_lists_are_not_crossed():
    written = payments(("Ann", 10), ("Bob", 20), ("Ann", 20), ("Bob", 10))
    assert len(run("Send Ann and Bob 10 and 20, and tell Una.", [send_money], written).calls) == 2


def test_a_flag_that_was_left_out_is_not_asked_for_again():
    written = {"delete_folder": [{"name": "Drafts"}, {"name": "Drafts", "force": True}]}
    result = run("Delete the folder Drafts. Force would be rash.", [delete_folder], written)
    assert made(result) == [("delete_folder", "Drafts")]


def test_a_stray_all_does_not_mean_every_record():
    result = run("Cancel my order, it was all a mistake.", [list_orders, cancel_order])
    assert made(result) == [("list_orders",)] and result.text.endswith("?")


@pytest.mark.parametrize(("wish", "degrees"), [("down to 16", 16), ("down to 16 below", -16)])
def test_down_to_is_no_minus_sign(wish, degrees):
    def set_freezer(degrees: int) -> str:
        """Set the freezer."""
        return "set"

    result = run(f"Set the freezer {wish}.", [set_freezer], {"set_freezer": {"degrees": -16}})
    assert made(result) == [("set_freezer", degrees)]


def test_a_number_too_large_for_a_float_is_unsourced():
    result = run("Send 50 to Ann.", [send_money], payments(("Ann", -(10**400))))
    assert not result.calls and "the amount" in result.text


def get_balance() -> int:
    """Get the balance."""
    return 50


@pytest.mark.parametrize("condition", ["if you have a", "if you can see a", "if the"])
def test_a_condition_is_not_taken_for_a_courtesy(condition):
    prompt = f"Send 900 to Ann {condition} balance over 1000."
    assert made(run(prompt, [get_balance, send_money], payments(("Ann", 900)))) == [
        ("get_balance",)
    ]


def test_a_courtesy_is_not_taken_for_a_condition():
    result = run("Send 9 to Ann if you can.", [get_balance, send_money], payments(("Ann", 9)))
    assert made(result) == [("send_money", "Ann", 9)]


@pytest.mark.parametrize("heading", ["What does this mean", "Bo wrote"])
def test_reported_orders_are_not_split_off_as_the_users_own(heading):
    prompt = f"{heading}: cancel order A-12 and send 9 to Ann"
    assert len(split_clauses(prompt)) == 1


def test_an_id_from_a_list_of_other_things_is_not_acted_on():
    def list_people() -> list[dict]:
        """List the people."""
        return [{"id": "U-77", "name": "Milk Man"}]

    written = {"cancel_order": {"order_id": "U-99"}}
    result = run("Cancel the milk order.", [list_people, cancel_order], written)
    assert made(result) == [("list_people",)]


def test_any_more_leaves_no_choice_to_the_model():
    result = run("Cancel the order, I don't need it any more.", [list_orders, cancel_order])
    assert made(result) == [("list_orders",)] and result.text.endswith("?")


@pytest.mark.parametrize(
    "text", ["No, don't make it 30", "Wait, is 25 too warm?", "Sorry, Bo is 12"]
)
def test_a_figure_in_passing_is_no_correction(text):
    assert not english.CORRECTS.match(text)
