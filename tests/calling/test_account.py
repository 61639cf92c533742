"""The user can tell what ran, whatever the reply says and in whichever language."""

import asyncio

import pytest
from calling import desk
from calling.desk import TOOLS
from calling.small_model import STYLES, asked, call, notices, run

from weebill import Agent, tool
from weebill.calling.phrases import built_in, check_wording
from weebill.errors import UsageError
from weebill.testing import ScriptedModel
from weebill.tools import Approval, ToolOutput

FAILS, WORKS = call("pay", invoice_id="F-1"), call("pay", invoice_id="F-2")
FAILURE = "This failed: pay (invoice id: F-1). Reason: Insufficient funds."


def gently(turns, prompt="Pay it.", tools=(desk.pay, desk.send_message), **options):
    return Agent(tools=tools, model=ScriptedModel(turns), **options).run_sync(prompt)


@pytest.mark.parametrize("reply", ["Done!", "I’ve paid the invoice.", "Die Rechnung ist bezahlt."])
def test_a_failed_write_is_told_after_any_reply(reply):
    assert gently([FAILS, reply]).text == f"{reply}\n\n{FAILURE}"


def test_going_on_to_another_record_does_not_hide_a_failure():
    assert gently([FAILS, WORKS, "Both paid."]).text.endswith(FAILURE)


def test_a_reply_that_gives_the_reason_is_left_alone():
    assert gently([FAILS, "Insufficient funds, sorry."]).text == "Insufficient funds, sorry."


def test_a_result_is_no_failure_whatever_its_words():
    turns = [call("send_message", to="Ada", text="Dinner"), "Sent."]
    assert gently(turns).text == "Sent."


@pytest.mark.parametrize("style", STYLES)
def test_a_small_model_does_not_get_to_word_a_failure(style):
    assert run("Pay F-1.", [desk.pay], [FAILS, "Paid!"], style).text == FAILURE


def test_an_order_that_changed_nothing_says_so():
    result = run("Cancel A-12.", TOOLS, ["It is cancelled."])
    assert result.text.endswith("Nothing was changed.")


def test_a_figure_without_a_source_is_never_shown():
    steps = [call("find_order", order_id="A-12"), "It has shipped. The pool is open until 18:37."]
    result = run("Where is A-12?", TOOLS, steps, order="no")
    assert result.text.startswith("It has shipped.")
    assert "18:37" not in result.text
    assert "status: shipped, total: 80" in result.text
    assert notices(result, "reply_corrected")


@pytest.mark.parametrize("reply", ["Zusammen 217,62 €.", "2 of them, about 173 at most."])
def test_totals_counts_and_rounding_have_a_source(reply):
    assert run("How much?", TOOLS, [call("find_expenses"), reply], order="no").text == reply


@pytest.mark.parametrize(
    "sentences", [["ऑर्डर भेज दिया गया है। ", "कुल 80 है।"], ["已经发货。", "总额是 80 元。"]]
)
def test_sentences_in_any_script_stream(sentences):
    steps = [call("find_order", order_id="A-12"), "".join(sentences)]
    result = run("A-12?", TOOLS, steps, order="no")
    assert [event.text for event in result.events if event.type == "text"] == sentences


def test_the_model_is_told_the_users_language_and_the_history_is_not():
    prompt = "Wo ist eigentlich meine Bestellung geblieben?"
    result = run(prompt, TOOLS, ["Unterwegs."], order="no")
    assert "Reply in German" in asked(result, "decide")[0].messages[-1].content
    assert "Reply in" not in asked(result, "summary")[0].messages[-1].content


GERMAN = "Bitte bezahle jetzt die Rechnung für mich."


@pytest.mark.parametrize(
    ("phrases", "prompt", "ending"),
    [
        (None, GERMAN, "Grund: Insufficient funds."),
        ("fr", GERMAN, "Raison : Insufficient funds."),
        ({"failed": "Oops: {reason}"}, GERMAN, "Oops: Insufficient funds"),
        ({"failed": "Oops", "de": {"failed": "Huch"}}, GERMAN, "Huch"),
        ({"Polish": {"failed": "Błąd"}}, "Proszę zapłacić teraz tę fakturę za mnie.", "Błąd"),
    ],
)
def test_the_runtimes_sentences_follow_the_user_or_the_application(phrases, prompt, ending):
    assert gently([FAILS, "Ok."], prompt, phrases=phrases).text.endswith(ending)


def test_a_denial_is_in_the_users_language():
    result = gently([WORKS], GERMAN, [tool(desk.pay, confirm=True)], approve=lambda _: False)
    assert result.text == "Ich habe pay nicht ausgeführt: es wurde nicht freigegeben."


@pytest.mark.parametrize(
    ("phrases", "cause"),
    [
        ("Zulu", "no built-in phrases"),
        ({"falied": "x"}, "no phrase 'falied'"),
        ({"failed": "{reason.__class__}"}, "fields that it may hold"),
        ({"failed": "{"}, "fields that it may hold"),
        (["de"], "a language or a dict"),
    ],
)
def test_bad_phrases_are_refused_at_once(phrases, cause):
    with pytest.raises(UsageError, match=cause):
        Agent(phrases=phrases)


def test_every_language_has_every_phrase():
    for phrases in built_in().values():
        assert phrases.keys() == built_in()["en"].keys()
        check_wording(phrases)


def declining(turns):
    def approve(request):
        return request.arguments["invoice_id"] != "F-2" or Approval(False, reason="not that one")

    return gently(turns, tools=[tool(desk.pay, confirm=True)], approve=approve).text


def test_a_declined_write_is_told_unless_it_was_corrected():
    assert declining([WORKS, "Paid."]) == "Paid.\n\nI have not done this: pay (invoice id: F-2)."
    assert declining([WORKS, call("pay", invoice_id="F-3"), "Paid."]) == "Paid."


def test_a_write_beside_a_declined_one_can_still_run_and_is_no_correction():
    other = call("pay", invoice_id="F-3")
    approve = lambda r: r.arguments["invoice_id"] == "F-3" or Approval(False, reason="no")  # noqa: E731
    steps, tools = [[WORKS, other], other, "Paid."], [tool(desk.pay, confirm=True)]
    result = run("Pay F-2 and F-3.", tools, steps, agent={"approve": approve})
    assert [each.arguments for each in result.calls] == [{"invoice_id": "F-3"}]
    assert result.text == "Paid.\n\nI have not done this: pay (invoice id: F-2)."


def test_a_write_that_failed_in_a_sub_agent_is_told():
    clerk = Agent("You pay.", name="clerk", tools=[desk.pay], model=ScriptedModel([FAILS, "Ok."]))
    assert gently([call("clerk", task="Pay."), "Paid."], tools=[clerk]).text.endswith(FAILURE)


def test_an_unknown_outcome_is_not_called_a_failure():
    async def wire() -> None:
        await asyncio.sleep(60)

    text = gently([call("wire"), "Sent."], tools=[tool(wire, timeout=0.01)]).text
    assert text.startswith("Sent.\n\nI cannot tell whether this was done: wire.")


def test_a_failure_without_a_reason_is_told():
    def wire() -> ToolOutput:
        return ToolOutput("", ok=False)

    assert "This failed: wire" in gently([call("wire"), "Sent."], tools=[wire]).text


def test_a_success_with_a_similar_value_does_not_hide_a_failure():
    def mail(to: str) -> str:
        if to.startswith("ana"):
            raise RuntimeError("Mailbox full")
        return "sent"

    turns = [[call("mail", to=f"{name}@example.com") for name in ("ana", "bob")], "Sent."]
    assert "Mailbox full" in gently(turns, "Mail ana@example.com, bob@example.com", [mail]).text


def test_a_success_with_a_longer_id_does_not_hide_a_failure():
    def erase(expense_id: int) -> str:
        return {42: "erased"}[expense_id]

    turns = [call("find_expenses"), [call("erase", expense_id=n) for n in (4, 42)], "Both."]
    assert "erase (expense id: 4)" in gently(turns, tools=[desk.find_expenses, erase]).text


def test_a_withheld_write_that_ran_after_all_is_not_told_as_withheld():
    steps = [WORKS, WORKS, "Paid."]
    result = run("F-2.", [desk.pay], steps, agent={"required": ["pay"]}, wanted="no")
    assert (len(result.calls), result.text) == (1, "Paid.")


def test_a_doubted_write_beside_a_look_up_is_not_lost():
    both = [call("find_order", order_id="A-12"), call("cancel_order", order_id="A-12")]
    result = run("A-12…", TOOLS, [both, "Cancelled."], wanted="hmm", order="hmm")
    assert "I have not done this: cancel order (order id: A-12" in result.text


def test_a_refusal_is_told_beside_a_question():
    steps = [[WORKS, call("pay", invoice_id="F-3")]]
    result = run("F-2, F-3", [desk.pay], steps, wanted=lambda q: "no" if "F-2" in q else "hmm")
    assert result.text.splitlines() == [
        "I have not done this: pay (invoice id: F-2).",
        "Shall I do this: pay (invoice id: F-3)?",
    ]


def test_a_side_question_is_answered_without_the_account():
    async def strategy(turn):
        with turn.drafting():
            await turn.decide()
        return await turn.ask("A colour?")

    result = run("F-2.", [desk.pay], [WORKS, "Red."], agent={"strategy": strategy}, wanted="no")
    assert result.text == "Red."


@pytest.mark.parametrize("second", ["Sorry.", ["Again.", call("pay")]])
def test_words_beside_a_rejected_call_are_stored_as_they_were_streamed(second):
    model = ScriptedModel([["One moment.", call("pay")], second])
    chat = Agent(tools=[desk.pay], model=model).session()
    result = chat.run_sync("Pay.")
    assert result.text.startswith("One moment.\n\n")
    assert result.text == "".join(e.text for e in result.events if e.type == "text")
    assert result.text == chat.history[-1].content


def test_the_language_that_a_reply_names_is_not_part_of_it():
    def reply(request):
        return "Reply in German: Gern." if "Reply" in request.grammar else "lookup"

    model = ScriptedModel(reply, profile="strict", native_tools=False, grammar=True)
    agent = Agent(tools=TOOLS, model=model)
    assert agent.run_sync("Kannst du mir bitte bei etwas helfen?").text == "Gern."


@pytest.mark.parametrize(
    ("prompt", "told"), [("No van for 14, thanks.", True), ("Hi, thanks.", False)]
)
def test_a_reply_to_a_remark_about_a_record_cannot_pass_for_a_change(prompt, told):
    result = run(prompt, TOOLS, ["It is skipped."], order="no")
    assert result.text.endswith("Nothing was changed.") == told
