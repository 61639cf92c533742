"""A value in a write comes from the user, the instruction or a result."""

import pytest
from calling import desk
from calling.desk import TOOLS
from calling.small_model import STYLES, asked, call, made, notices, run

from weebill import tool
from weebill.calling.checks import numbers
from weebill.calling.checks.sources import Sources
from weebill.calling.view import View
from weebill.core.messages import Call, Message


@pytest.mark.parametrize("style", STYLES)
def test_an_invented_id_is_looked_up_first(style):
    steps = [
        call("delete_expense", expense_id=3),
        call("find_expenses"),
        call("delete_expense", expense_id=42),
        "Gone.",
    ]
    result = run("Lösch die Ausgabe bei Ikea.", TOOLS, steps, style)
    assert made(result) == [("find_expenses",), ("delete_expense", 42)]
    assert notices(result, "look_up")[0]["arguments"] == {"expense_id": 3}


def test_the_withheld_write_is_not_in_the_grammar_of_the_second_attempt():
    steps = [call("delete_expense", expense_id=3), call("find_expenses"), "Which one?"]
    result = run("Delete it.", TOOLS, steps, "transcript", order="hmm")
    first, second = (each.constraint for each in asked(result, "decide")[:2])
    assert "delete_expense(" in first
    assert "find_expenses(" in second
    assert "delete_expense(" not in second
    assert "Reply:" not in second


@pytest.mark.parametrize("style", STYLES)
def test_a_model_that_insists_on_a_guess_ends_in_a_question(style):
    result = run(
        "Cancel my order.", [desk.cancel_order], [call("cancel_order", order_id="A-1")], style
    )
    assert (made(result), result.text) == ([], "Could you tell me the following: order id?")


def test_an_amount_is_not_taken_for_an_id():
    steps = [
        call("delete_expense", expense_id=45),
        call("find_expenses"),
        call("delete_expense", expense_id=45),
        call("delete_expense", expense_id=45),
    ]
    result = run("Delete the expense for 45 euros.", TOOLS, steps)
    assert made(result) == [("find_expenses",)]


def test_one_figure_is_not_both_an_id_and_an_amount():
    def bill(client_id: str, amount: float) -> str:
        return "ok"

    steps = [call("bill", client_id="640", amount=640), "Ok."]
    assert not run("Bill her 640.", [bill], steps, stated="yes").calls
    assert run("Bill client 640 for 640.", [bill], steps, stated="yes").calls


def test_the_id_of_another_kind_of_record_is_not_used():
    steps = [call("find_order", order_id="A-12"), call("cancel_order", order_id="C-7")]
    assert made(run("Cancel A-12.", TOOLS, steps)) == [("find_order", "A-12")]


@pytest.mark.parametrize("wrong", ["A-1", "A-123", "2"])
def test_a_part_of_an_id_is_no_source(wrong):
    assert not run(
        "Cancel A-12.", [desk.cancel_order], [call("cancel_order", order_id=wrong)]
    ).calls


def test_an_error_that_echoes_an_id_is_no_source_for_it():
    def look_at(name: str) -> str:
        raise LookupError(f"No {name}")

    steps = [call("look_at", name="Z-9"), call("cancel_order", order_id="Z-9")]
    assert not run("Cancel mine.", [look_at, desk.cancel_order], steps).calls


@pytest.mark.parametrize(
    ("written", "amount"),
    [
        ("1.200,50", 1200.5),
        ("1,200.50", 1200.5),
        ("1 200,50", 1200.5),
        ("1'200.50", 1200.5),
        ("1,20,000", 120000),
        ("١٢٠٠", 1200),
    ],
)
def test_an_amount_is_read_in_any_countrys_way(written, amount):
    steps = [call("set_budget", category="travel", amount=amount), "Gut."]
    result = run(f"Setze das Budget für travel auf {written} Euro", TOOLS, steps)
    assert made(result) == [("set_budget", "travel", amount)]


def test_a_piece_of_a_figure_is_no_source():
    assert numbers.numbers("1.200,50") == [1200.5]
    steps = [call("set_budget", category="travel", amount=200)]
    assert not run("Budget travel: 1.200,50", [desk.set_budget], steps, stated="yes").calls


def test_a_lost_decimal_point_is_put_back():
    steps = [call("add_expense", amount=499, merchant="Bank"), "Ok."]
    assert made(run("Add a 4.99 Bank fee.", TOOLS, steps)) == [("add_expense", 4.99, "Bank")]


def test_a_figure_is_not_worked_out_from_itself():
    steps = [call("set_budget", category="travel", amount=0)]
    assert not run("Take 2 off travel.", [desk.set_budget], steps, stated="yes").calls


def test_a_change_is_not_written_as_the_new_value_but_may_be_added():
    steps = [call("set_budget", category="travel", amount=10), call("budgets"), "It is 500."]
    result = run(
        "Lower the travel budget by 10%", TOOLS, steps, relative="by", amount="less", order="hmm"
    )
    assert made(result) == [("budgets",)]
    steps = [call("add_expense", amount=10, merchant="Ikea"), "Ok."]
    assert run("10 more at Ikea", TOOLS, steps, relative="by", amount="less").calls


def test_a_write_is_not_widened_by_dropping_its_only_filter():
    def lights_off(room: str = "") -> str:
        return "off"

    assert not run("Lights off in here.", [lights_off], [call("lights_off", room="hall")]).calls


def test_a_relative_change_needs_the_present_value():
    steps = [
        call("set_budget", category="travel", amount=90),
        call("budgets"),
        call("set_budget", category="travel", amount=450),
        "It is 450.",
    ]
    result = run("Lower the travel budget by 10%", TOOLS, steps)
    assert made(result) == [("budgets",), ("set_budget", "travel", 450)]
    assert 'set_budget(category="travel", ...)' in asked(result, "intent")[0].messages[-1].content


@pytest.mark.parametrize(("stated", "calls"), [("yes", [("add_expense", 40, "Ikea")]), ("no", [])])
def test_only_the_model_can_tell_a_spelled_number_from_a_guess(stated, calls):
    steps = [call("add_expense", amount=40, merchant="Ikea"), "How much?"]
    assert made(run("Vierzig bei Ikea.", TOOLS, steps, stated=stated)) == calls


def test_an_optional_value_that_nobody_gave_is_left_out():
    steps = [call("add_expense", amount=4, merchant="Ikea", note="meatballs"), "Ok."]
    result = run("Add 4 at Ikea.", TOOLS, steps)
    assert made(result) == [("add_expense", 4, "Ikea")]
    assert notices(result, "arguments_dropped")[0]["arguments"] == {"note": "meatballs"}


def test_a_range_is_run_whole_or_asked_about_whole():
    steps = [[call("delete_expense", expense_id=each) for each in range(20, 24)]]
    result = run("Delete expenses 20 to 23", TOOLS, steps, stated="yes")
    assert not result.calls
    assert all(f"expense id: {each}" in result.text for each in range(20, 24))


def test_a_declared_supplier_is_the_one_look_up_offered_and_is_always_shown():
    deleting = tool(desk.delete_expense, supplied_by={"expense_id": "find_expenses"})
    tools = [*TOOLS[:3], deleting, *TOOLS[4:]]
    steps = [call("delete_expense", expense_id=3), call("find_expenses"), "Which?"]
    result = run("Delete one.", tools, steps, "transcript", agent={"max_tools": 2}, order="hmm")
    first, second = asked(result, "decide")[:2]
    assert "Get expense_id from find_expenses." in first.messages[0].content
    assert "find_expenses(" in second.constraint
    assert "find_order(" not in second.constraint


def test_a_number_too_large_for_a_float_is_unsourced():
    steps = [call("delete_expense", expense_id=10**400)]
    assert not run("Delete 17.", [desk.delete_expense], steps).calls


def test_only_the_shown_part_of_a_huge_result_is_ever_searched(monkeypatch):
    def find_log() -> str:
        """Read the log."""
        return "line 12345 " * 1_000_000

    sizes, figures = [], numbers.figures
    monkeypatch.setattr(numbers, "figures", lambda text: sizes.append(len(text)) or figures(text))
    result = run("What is in it?", [find_log], [call("find_log"), "It has 12345."], order="no")
    assert result.text.startswith("It has 12345.\n\nThis answer rests on only part")
    assert 0 < max(sizes) < 10_000


def test_a_huge_number_is_not_taken_for_a_figure_with_a_point():
    steps = [call("stock", count=10**400)]

    def stock(count: int) -> str:
        return "ok"

    assert not run("Stock 1.0", [stock], steps).calls


@pytest.mark.parametrize(("count", "runs"), [(499, True), (49900000, False)])
def test_a_whole_number_with_a_figures_digits_needs_a_source_of_its_own(count, runs):
    def charge(cents: int) -> str:
        return "ok"

    assert bool(run("Charge 4.99.", [charge], [call("charge", cents=count), "Ok."]).calls) is runs


def test_an_id_as_a_key_needs_a_source():
    def restock(counts: dict[str, int]) -> str:
        return "ok"

    for code, calls in (("K-2", 1), ("K-9", 0)):
        steps = [call("restock", counts={code: 3}), "Ok."]
        assert len(run("Restock 3 of K-2.", [restock], steps).calls) == calls


def test_an_error_that_echoes_a_listed_id_in_capitals_is_no_source_for_it():
    made_up = Call("look", {"names": ["z-9"]}, "c1")
    error = Message("tool", "No Z-9", call_id="c1", ok=False)
    turn = (Message("user", "Mine."), Message("assistant", calls=(made_up,)), error)
    assert not Sources(View("", (), turn), 100).all.quotes("Z-9")


def test_a_critics_feedback_is_no_source():
    turn = (Message("user", "Mine."), Message("assistant", "No."), Message("user", "Try Z-9."))
    assert not Sources(View("", (), turn), 100).all.quotes("Z-9")


@pytest.mark.parametrize(("prompt", "runs"), [("Add one more.", False), ("Ikea again.", True)])
def test_an_amount_is_not_taken_from_a_record_that_nobody_named(prompt, runs):
    add = call("add_expense", amount=172.62, merchant="Ikea" if runs else "one")
    steps = [call("find_expenses"), add, "Which?"]
    assert (len(run(prompt, TOOLS, steps).calls) == 2) is runs


def test_a_quotation_is_written_to_the_letter():
    steps = [call("add_expense", amount=4, merchant="Tennis"), "Hecho."]
    assert made(run("Apunta 4 en «Tenis».", TOOLS, steps))[0][:3] == ("add_expense", 4, "Tenis")


@pytest.mark.parametrize("written", ["527", "w527", "w/527", "WINE-527"])
def test_a_code_is_written_whole(written):
    result = run("Cancel w/527.", TOOLS, [call("cancel_order", order_id=written), "Done."])
    assert made(result) == [("cancel_order", "w/527")]


def test_a_name_that_failed_is_not_reported_once_its_id_has_worked():
    def find_donor(name: str) -> dict:
        return {"donor": "DN41"}

    def thank(donor: str) -> str:
        return {"DN41": "sent"}[donor]

    steps = [
        call("thank", donor="Ito"),
        call("find_donor", name="Ito"),
        call("thank", donor="DN41"),
    ]
    assert run("Thank Ito.", [find_donor, thank], [*steps, "Thanked."]).text == "Thanked."


def test_an_amount_that_is_also_a_known_id_leads_to_its_own_record():
    def find_expenses() -> list:
        """List the expenses."""
        return [{"id": 17, "amount": 45.0}, {"id": 45, "amount": 27.9}]

    wrong, right = (call("delete_expense", expense_id=id) for id in (45, 17))
    result = run(
        "Delete the expense for 45 euros.",
        [find_expenses, desk.delete_expense],
        [wrong, call("find_expenses"), wrong, right, "Deleted."],
        "transcript",
        stated="yes",
        number="amount",
        means=lambda question: "yes" if '"id": 17' in question else "no",
    )
    assert made(result) == [("find_expenses",), ("delete_expense", 17)]
    assert '("17")' in asked(result, "decide")[3].constraint


def test_a_number_that_follows_the_name_of_its_kind_is_an_id():
    steps = [call("delete_expense", expense_id=45), "Deleted."]
    result = run("Delete expense 45.", TOOLS, steps, stated="yes", number="amount")
    assert made(result) == [("delete_expense", 45)]


def test_one_found_id_does_not_serve_for_two_things():
    def find_member(name: str) -> dict:
        return {"member_id": 1187, "name": name}

    def enrol(member_id: int, class_id: int) -> str:
        return "ok"

    steps = [call("find_member", name="Ana"), call("enrol", member_id=1187, class_id=1187)]
    assert made(run("Enrol Ana.", [find_member, enrol], steps)) == [("find_member", "Ana")]


def test_one_of_several_numbers_is_not_taken_for_an_amount():
    steps = [[call("delete_expense", expense_id=id) for id in (17, 42)], "Deleted."]
    result = run("Delete expenses 17 and 42.", TOOLS, steps, stated="yes", number="amount")
    assert len(result.calls) == 2


def test_a_write_that_passes_over_the_users_own_number_is_asked_about():
    steps = [call("find_expenses"), call("delete_expense", expense_id=17), "Deleted."]
    result = run("Delete expense 35.", TOOLS, steps)
    assert made(result) == [("find_expenses",)] and result.text.startswith("Shall I")


@pytest.mark.parametrize(("reading", "deleted"), [("pair", [12, 14]), ("range", [12, 13, 14])])
def test_the_two_ends_of_a_range_are_not_the_whole_of_it(reading, deleted):
    ends, whole = (
        [call("delete_expense", expense_id=n) for n in ids] for ids in ((12, 14), (12, 13, 14))
    )
    steps = [ends, "Deleted."] if reading == "pair" else [ends, whole]
    result = run("Lösch 12 … 14", TOOLS, steps, stated="yes", range=reading)
    assert [id for _, id in made(result)] == deleted
    assert ("expense id: 13" in result.text) == (reading == "range")


@pytest.mark.parametrize(
    ("prompt", "found", "written", "asked_about"),
    [
        ("Lower travel by 10%.", {"travel": 500}, 490, 450),
        ("Senk travel um 2,5 %.", {"travel": 60, "dining": 100}, 57.5, 58.5),
        ("Lower travel by 10%.", {"travel": -500}, -490, -450),
        ("Lower travel by 10%.", {"travel": "150%"}, 140, None),
        ("Lower travel by 10%.", {"dining": 460, "travel": 500}, 450, None),
        ("Raise travel by 20, fares are up 20%.", {"travel": 500}, 520, None),
    ],
)
def test_a_percentage_is_not_taken_off_as_a_plain_number(prompt, found, written, asked_about):
    def budgets() -> dict:
        return found

    steps = [call("budgets"), call("set_budget", category="travel", amount=written), "Done."]
    result = run(prompt, [budgets, desk.set_budget], steps)
    assert [each[2] for each in made(result)[1:]] == ([] if asked_about else [written])
    assert (f"amount: {asked_about})?" in result.text) == bool(asked_about)


def test_a_figure_from_a_result_does_not_take_the_place_of_the_users():
    def refund(order_id: str, amount: float) -> str:
        return "ok"

    steps = [call("find_order", order_id="A-12"), call("refund", order_id="A-12", amount=80)]
    result = run("Refund 15 on A-12.", [desk.find_order, refund], steps)
    assert made(result) == [("find_order", "A-12")]


def test_the_digits_of_a_code_are_not_a_number_in_words():
    steps = [call("set_budget", category="w/527", amount=527), "Done."]
    result = run("Set w/527 to twenty-eight.", [desk.set_budget], steps, spells="yes")
    assert made(result) == []


def test_a_model_does_not_go_on_down_the_list_after_a_range():
    def find_expenses() -> list:
        return [{"id": id, "shop": shop} for id, shop in zip((12, 13, 14, 17), "WXYZ", strict=True)]

    steps = [
        call("find_expenses"),
        *(call("delete_expense", expense_id=n) for n in (12, 13, 14, 17)),
    ]
    result = run(
        "Delete expenses 12 to 14.", [find_expenses, desk.delete_expense], steps, more="yes"
    )
    assert [each[1] for each in made(result)[1:]] == [12, 13, 14]


def test_an_id_is_no_operand_of_a_sum():
    def copies(expense_id: int, count: int) -> str:
        return "ok"

    steps = [call("find_expenses"), call("copies", expense_id=42, count=3)]  # 45 - 42
    result = run("Staple expense 42.", [desk.find_expenses, copies], steps)
    assert made(result) == [("find_expenses",)]


def test_a_code_is_not_taken_for_the_end_of_another_that_the_user_wrote():
    steps = [[call("cancel_order", order_id=each) for each in ("B-12", "AB-12")], "Done."]
    result = run("Cancel B-12 and AB-12.", TOOLS, steps)
    assert made(result) == [("cancel_order", "B-12"), ("cancel_order", "AB-12")]


def test_a_look_up_of_an_id_in_a_range_is_not_put_to_the_user():
    def find_expense(expense_id: int) -> str:
        return "Ikea"

    steps = [[call("find_expense", expense_id=each) for each in (12, 13, 14)], "All Ikea."]
    assert len(run("Show expenses 12 to 14.", [find_expense], steps).calls) == 3


def test_the_figures_of_todays_date_are_no_amount():
    steps = [call("add_expense", amount=25, merchant="Ikea"), "How much?"]
    dated = {"instruction": "Today is 2031-01-25."}
    assert not run("Add one at Ikea.", TOOLS, steps, agent=dated).calls


def test_a_long_figure_that_is_garbled_is_put_to_the_user_as_it_was_given():
    steps = [call("set_budget", category="travel", amount=1737.8)]
    result = run("Travel auf 1.375,80 €.", TOOLS, steps)
    assert not result.calls and result.text.endswith("amount: 1375.8)?")


def test_a_present_value_that_is_written_back_is_worked_out_anew():
    steps = [call("set_budget", category="travel", amount=each) for each in (500, 491)]
    steps = [call("budgets"), *steps, "Ok."]
    result = run("Travel um 9 runter.", TOOLS, steps, relative="by", amount="less")
    assert made(result)[-1] == ("set_budget", "travel", 491)


@pytest.mark.parametrize(("kind", "count"), [("range", 3), ("pair", 0)])
def test_an_id_between_two_that_were_named_runs_only_in_a_range(kind, count):
    steps = [[call("delete_expense", expense_id=each) for each in (12, 13, 14)], "Done."]
    assert (
        len(run("Delete expenses 12 to 14.", TOOLS, steps, range=kind, stated="yes").calls) == count
    )


def test_an_exception_keeps_a_range_from_running():
    steps = [[call("delete_expense", expense_id=each) for each in (12, 13, 14)]]
    answers = {"range": "range", "stated": "yes", "summary": "wants 12 to 14 gone, but not 13."}
    assert not run("Delete expenses 12 to 14 except thirteen.", TOOLS, steps, **answers).calls


def test_a_guessed_id_is_not_looked_up_for_lying_between_two_numbers():
    def find_expense(expense_id: int) -> str:
        return "Ikea"

    steps = [call("find_expense", expense_id=1234), "Which?"]
    assert not run("Where are my 2 lamps for 4000 euros?", [find_expense], steps).calls


def test_a_code_that_the_user_has_spelt_out_is_not_taken_for_another():
    steps = [call("cancel_order", order_id="AB-12"), "Which?"]
    assert not run("Leave A-12, cancel AB 12.", TOOLS, steps).calls
