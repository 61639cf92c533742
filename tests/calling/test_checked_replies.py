"""The strict profile: a reply is held to what happened."""

import pytest
from calling.bikes import TOOLS, find_rider, list_bikes
from calling.small_model import asked, notices, run, small_model

from weebill import Agent, Message, tool
from weebill.calling import Profile, replies
from weebill.calling.gate import ReplyGate
from weebill.calling.view import View
from weebill.testing import ScriptedModel, call


def test_an_order_without_a_tool_is_refused_in_the_runtimes_own_words():
    result = run("Buy me a helmet.", TOOLS, fits=False, answer="Certainly, it is on its way.")
    assert not result.calls and result.text.startswith("I can't")


def test_general_knowledge_is_still_answered():
    result = run("Who first rode to Timbuktu?", TOOLS, fits=False, answer="Nobody knows.")
    assert (result.calls, result.text) == ([], "Nobody knows.")


def test_the_answer_is_told_which_record_wins_a_comparison():
    result = run("Which of the bikes is the cheapest?", [list_bikes])
    records = asked(result, "answer")[0].messages[-1].content
    assert '"cheapest"' in records and "Folder" in records and "Tandem" not in records


@pytest.mark.parametrize(
    ("prompt", "reply", "unsaid"),
    [
        ("Reserve bike BK-10.", "It is reserved. That comes to 47.50 euros.", "47.50"),
        ("Reserve bike BK-10.", "I called the reserve_bike function.", "function"),
        ("Reserve bike BK-10.", "Reserve the bike and enjoy it.", "enjoy"),
        ("Reserve bike BK-10.", "Yes, I can reserve it.", "I can"),
        ("Reserve bike BK-10.", "Just click the Reserve button.", "click"),
        ("Reserve bike BK-10.", "I'm sorry, but I don't have access to bikes.", "access"),
    ],
)
def test_a_reply_is_held_to_what_happened(prompt, reply, unsaid):
    result = run(prompt, TOOLS, answer=reply)
    streamed = "".join(event.text for event in result.events if event.type == "text")
    assert unsaid not in streamed and streamed == result.text != ""
    assert notices(result, "reply_corrected")


def test_a_true_reply_is_left_alone():
    result = run("Reserve bike BK-10.", TOOLS, answer="I have reserved BK-10. Enjoy the ride!")
    assert result.text == "I have reserved BK-10. Enjoy the ride!"


def test_a_question_is_not_answered_against_its_result():
    def get_delivery(bike_id: str) -> str:
        """Get the state of a bike's delivery."""
        return "packing"

    result = run("Has the delivery of BK-10 been sent?", [get_delivery], answer="It has been sent.")
    assert "sent" not in result.text and "packing" in result.text


def test_a_plain_answer_that_goes_round_in_circles_is_stopped():
    result = run("A slogan, please.", [], answer="Ride on and feel the wind. " * 200)
    assert len(result.text) < 1000


@pytest.mark.parametrize("refusal", [LookupError("it is away"), {"error": "it is away"}])
@pytest.mark.parametrize("profile", ["strict", "gentle"])
def test_a_failure_is_reported_whether_it_is_raised_or_returned(refusal, profile):
    def reserve_bike(bike_id: str) -> dict:
        """Reserve a bike."""
        if isinstance(refusal, Exception):
            raise refusal
        return refusal

    boast = "I have reserved the bike."
    native = ScriptedModel([call("reserve_bike", bike_id="BK-10"), boast])
    model = small_model(answer=boast) if profile == "strict" else native
    result = Agent(tools=[reserve_bike], model=model).run_sync("Reserve bike BK-10.")
    assert result.text == "I could not reserve the bike (BK-10): it is away."


def test_an_empty_result_is_not_answered_from_imagination():
    written = {"find_rider": {"name": "Uma"}}
    result = run("Find the rider Uma.", [find_rider], written, answer="Uma lives in Graz.")
    assert result.text == 'For "Uma", I found nothing.'


@pytest.mark.parametrize(
    "answer",
    [
        "Done!",
        "I have raised it for you.",
        "I turned down the pump.",
        "I have already reserved it.",
        "I reserved it, but there is no helmet.",
        "I looked at the list and reserved it.",
        "It has been reserved; is there anything else?",
        "Your request has been processed.",
    ],
)
def test_no_wording_slips_a_false_claim_through(answer):
    assert gated(answer) == replies.CANNOT


@pytest.mark.parametrize(
    "answer", ["I have not reserved it.", "Once I have reserved it, you will get a mail."]
)
def test_a_denial_or_a_supposition_is_no_claim(answer):
    assert gated(answer) == answer


def gated(answer):
    view = View("", (), (Message("user", "Reserve a bike."),), tuple(map(tool, TOOLS)))
    gate = ReplyGate(view, Profile.named("strict"), lambda _: None)
    gate.feed(answer)
    gate.end(is_answer=True)
    return gate.text


@pytest.mark.parametrize(("count", "corrected"), [("three", False), ("some", True)])
def test_a_figure_that_is_spelled_out_says_what_was_found(count, corrected):
    def count_helmets() -> str:
        """Count the helmets in stock."""
        return "3 in stock"

    result = run("Are there helmets in stock?", [count_helmets], answer=f"We have {count}.")
    assert bool(notices(result, "reply_corrected")) == corrected
