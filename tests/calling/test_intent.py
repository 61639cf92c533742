"""A write runs only if the user wants it now. Doubt is asked about, and a yes runs just that."""

from typing import Literal

import pytest
from calling import desk
from calling.desk import TOOLS
from calling.small_model import STYLES, asked, call, made, notices, run, small_model

from weebill import Agent, tool
from weebill.calling.checks.calibration import Calibration, calibration_of
from weebill.calling.checks.judge import Judge
from weebill.core.messages import Call, Message
from weebill.models.contract import TextDelta
from weebill.testing import ScriptedModel

CANCEL = call("cancel_order", order_id="A-12")


@pytest.mark.parametrize("style", STYLES)
def test_a_clear_order_runs_without_a_question(style):
    result = run("Cancel A-12.", TOOLS, [CANCEL, "It is cancelled."], style)
    assert (made(result), result.text) == ([("cancel_order", "A-12")], "It is cancelled.")


@pytest.mark.parametrize("style", STYLES)
def test_a_write_that_is_not_wanted_does_not_run_whoever_proposes_it(style):
    result = run("Don’t cancel order A-12.", TOOLS, [CANCEL], style, wanted="no")
    assert not result.calls
    assert result.text.endswith("I have not done this: cancel order (order id: A-12).")


def test_a_question_about_an_action_is_still_answered():
    steps = [CANCEL, "You get a refund."]
    result = run("What if I cancel A-12?", TOOLS, steps, wanted="no", order="no")
    assert not result.calls
    assert result.text.startswith("You get a refund.\n\nI have not done this: cancel order")


def test_of_two_writes_only_the_wanted_one_runs_and_the_user_is_told():
    steps = [[CANCEL, call("cancel_order", order_id="A-13")], "Both are cancelled."]
    only_12 = lambda question: "yes" if "A-12" in question else "no"  # noqa: E731
    result = run("Cancel A-12, keep A-13.", TOOLS, steps, wanted=only_12)
    assert made(result) == [("cancel_order", "A-12")]
    assert result.text.endswith("I have not done this: cancel order (order id: A-13).")


def test_the_whole_of_a_long_message_is_judged():
    prompt = f"Cancel A-12. {'The parcel was late. ' * 200}No, leave it."
    result = run(prompt, TOOLS, [CANCEL], wanted="no")
    assert prompt in asked(result, "summary")[0].messages[-1].content


def doubting(steps=(CANCEL, "Done."), tools=TOOLS, agent=None, **answers):
    model = small_model(steps, wanted="hmm", **answers)
    return Agent(tools=tools, model=model, **agent or {}).session()


def test_doubt_is_asked_about_and_a_yes_runs_exactly_that_call_once():
    chat = doubting()
    question = chat.run_sync("A-12…")
    assert (question.calls, question.text) == (
        [],
        "Shall I do this: cancel order (order id: A-12)?",
    )
    chat = chat.agent.restore(chat.to_json())
    assert made(chat.run_sync("Ja.")) == [("cancel_order", "A-12")]
    assert not chat.run_sync("Ja.").calls


@pytest.mark.parametrize(
    ("answer", "agrees"),
    [("No.", "no"), ("Eh.", "hmm"), ("Yes, 13.", "yes"), ("Yes, A-13.", "yes")],
)
def test_anything_but_a_plain_yes_runs_nothing(answer, agrees):
    chat = doubting([CANCEL, "Fine."], agrees=agrees, order="no")
    chat.run_sync("A-12…")
    assert not chat.run_sync(answer).calls


@pytest.mark.parametrize(
    ("answer", "agrees"), [("Sí!", "no"), ("はい", "no"), ("Tak", "no"), ("Go on then", "yes")]
)
def test_a_yes_is_the_bare_word_or_what_the_model_takes_for_one(answer, agrees):
    chat = doubting(agrees=agrees, agent={"phrases": {"pl": {"yes": "tak"}}})
    chat.run_sync("A-12…")
    assert made(chat.run_sync(answer)) == [("cancel_order", "A-12")]


def test_a_yes_still_goes_through_approval():
    seen = []
    tools = [tool(desk.cancel_order, confirm=True)]
    chat = doubting(tools=tools, agent={"approve": lambda request: seen.append(request.name)})
    chat.run_sync("A-12…")
    assert not seen
    assert (chat.run_sync("Yes").stop_reason, seen) == ("denied", ["cancel_order"])


def test_a_question_names_the_record_behind_an_id():
    chat = doubting([call("find_expenses"), call("delete_expense", expense_id=42)])
    assert "expense id: 42 = Ikea" in chat.run_sync("The big one…").text


def test_a_look_up_is_judged_once_and_never_asked_about():
    model = small_model([call("find_expenses"), "Two.", call("find_expenses"), "Two."], order="no")
    agent = Agent(tools=TOOLS, model=model)
    first, second = agent.run_sync("How many?"), agent.run_sync("How many?")
    assert {"name": "find_expenses", "writes": False} in notices(first, "effect_judged")
    assert (made(second), second.text) == ([("find_expenses",)], "Two.")
    assert not asked(second, "effect") + asked(second, "intent")


def test_a_verdict_on_known_weights_outlasts_the_model_object():
    def judged():
        model = small_model([call("find_expenses"), "Two."], order="no")
        model.weights = "some weights"
        return len(asked(Agent(tools=TOOLS[2:3], model=model).run_sync("How many?"), "effect"))

    assert [judged(), judged()] == [1, 0]


def test_a_tool_whose_effect_cannot_be_told_is_a_write():
    model = ScriptedModel(lambda r: call("find_expenses") if r.tools else "?", profile="strict")
    assert not Agent(tools=[desk.find_expenses], model=model).run_sync("Hello").calls


@pytest.mark.parametrize(
    ("tools", "options"),
    [
        ([tool(desk.cancel_order, proactive=True)], {}),
        ([desk.cancel_order], {"required": ["cancel_order"], "max_steps": 1}),
    ],
)
def test_what_the_author_has_ordered_needs_no_order_from_the_user(tools, options):
    result = run("About A-12.", tools, [CANCEL, "Ok."], agent=options, wanted="no")
    assert made(result) == [("cancel_order", "A-12")]


def test_a_scripted_or_cloud_model_gets_no_extra_request():
    with ScriptedModel([CANCEL, "Done."]) as model:
        assert Agent(tools=TOOLS, model=model).run_sync("Cancel it.").text == "Done."


@pytest.mark.parametrize(
    ("name", "measured"),
    [
        ("granite-3.3-2b", True),
        ("Granite-3.3-2B-instruct-Q4_K_M.gguf", True),
        ("granite3.3:2b", True),
        ("granite3.3:8b", False),
        ("granite-3.3-12b", False),
    ],
)
def test_thresholds_hold_only_for_the_size_that_was_measured(name, measured):
    assert (calibration_of("granite-3.3-2b", name) != Calibration()) is measured


def test_a_model_too_weak_to_judge_is_not_asked_and_the_user_is():
    model = ScriptedModel(
        [CANCEL, "Done."], name="smollm2-135m", family="smollm2-135m", profile="strict"
    )
    chat = Agent(tools=[tool(desk.cancel_order, read_only=False)], model=model).session()
    assert chat.run_sync("Cancel A-12.").text.startswith("Shall I")
    assert made(chat.run_sync("Yes")) == [("cancel_order", "A-12")]
    model.assert_finished()


def test_a_weak_no_has_the_model_try_the_tool_that_the_order_is_for(monkeypatch):
    async def wanted(self, view, action):
        return 5 if "cancel" in action else -1

    monkeypatch.setattr(Judge, "wanted", wanted)
    steps = [call("delete_expense", expense_id=17), CANCEL, "Done."]
    result = run("Cancel A-12, item 17.", TOOLS, steps, action="cancel_order", stated="yes")
    assert made(result) == [("cancel_order", "A-12")]


def test_the_proposer_is_shown_what_the_message_means():
    result = run("Storniere A-12.", TOOLS, [CANCEL, "Ok."], summary="wants A-12 cancelled.")
    assert "(The user wants A-12 cancelled." in asked(result, "decide")[0].messages[-1].content


@pytest.mark.parametrize(("picked", "runs"), [("torch", True), ("none", False), ("bread", False)])
def test_a_translated_choice_is_the_users_if_the_model_picks_it_from_all(picked, runs):
    def give(item: Literal["bread", "torch"]) -> str:
        return "ok"

    result = run("Eine Fackel!", [give], [call("give", item="torch"), "Was?"], which=picked)
    assert bool(result.calls) is runs


@pytest.mark.parametrize(
    ("said", "wanted", "proposed"),
    [("No, 450.", "yes", [450]), ("It was 450 once.", "no", []), ("Thanks.", "yes", [])],
)
def test_a_correction_that_is_not_heard_as_an_order_is_asked_about(said, wanted, proposed):
    made = Call("set_budget", {"category": "travel", "amount": 540})
    past = [
        Message("user", "Set travel to 540."),
        Message("assistant", calls=(made,)),
        Message("tool", "set", call_id=made.id, name=made.name),
        Message("assistant", "Set."),
    ]
    model = small_model(["It is changed."], "transcript", order="no", wanted=wanted)
    chat = Agent(tools=TOOLS, model=model).session(past)
    assert not chat.run_sync(said).calls
    assert [each.arguments["amount"] for each in chat.history[-1].proposed] == proposed


def test_a_function_that_returns_nothing_is_a_write_whatever_its_words_suggest():
    def look_after(plant: str) -> None:
        """The plant that is looked after."""

    steps = [call("look_after", plant="fern"), "I will leave it."]
    assert made(run("Do not look after the fern.", [look_after], steps, order="no")) == []


def leaning(**odds):
    return TextDelta(max(odds, key=odds.get), odds)


@pytest.mark.parametrize(("prompt", "runs"), [("Cancel A-12.", True), ("Cancel A-12, OK?", False)])
def test_a_question_that_is_nearly_a_condition_is_asked_about(prompt, runs):
    result = run(prompt, TOOLS, [CANCEL, "Done."], conditional=leaning(yes=0.4, no=0.6))
    assert bool(made(result)) == runs


def test_an_amount_that_may_be_a_change_is_asked_about():
    steps = [call("set_budget", category="travel", amount=8), "Done."]
    amount = leaning(more=0.6, final=0.4)
    result = run("Setz travel um 8 hoch.", TOOLS, steps, amount=amount, relative="by")
    assert (made(result), result.text[-1]) == ([], "?")
