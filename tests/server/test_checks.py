"""A client's tools get the checks that an agent's do, from nothing but the client's history."""

import json

import pytest
from calling.small_model import STYLES, call, small_model
from server.talk import CANCEL, FIND, TOOLS, ask, calls_in, nested, reply, result_of

from weebill import Agent
from weebill.calling import Profile
from weebill.testing import ScriptedModel

CANCEL_A12 = call("cancel_order", order_id="A-12")
CANCELLED = [("cancel_order", {"order_id": "A-12"})]
IN_DOUBT = {"wanted": "hmm"}
NOT_ORDERED = {"order": "no", "wanted": "no", "change": "no"}


def test_an_invalid_call_is_repaired_before_the_client_sees_it(connect):
    model = ScriptedModel([call("find_order", id=12), call("find_order", order_id=12)])
    said = reply(connect(models=model), "Where is order 12?", tools=TOOLS)
    assert calls_in(said) == [("find_order", {"order_id": "12"})]


@pytest.mark.parametrize("style", STYLES)
def test_an_order_is_handed_back_in_every_style(connect, style):
    client = connect(models=small_model([CANCEL_A12], style))
    assert calls_in(reply(client, "Cancel order A-12.", tools=TOOLS)) == CANCELLED


@pytest.mark.parametrize("choice", ["auto", "required"])
def test_a_write_that_was_not_ordered_never_reaches_the_client(connect, choice):
    client = connect(models=small_model([CANCEL_A12, "Very well."], **NOT_ORDERED))
    said = reply(client, "Don’t cancel order A-12.", tools=TOOLS, tool_choice=choice)
    assert not said.tool_calls and said.content


def test_a_required_call_is_not_a_write_that_the_model_was_pushed_into(connect):
    steps = ["Hello.", CANCEL_A12, call("find_order", order_id="A-12")]
    client = connect(models=small_model(steps, **NOT_ORDERED))
    said = reply(client, "A-12 was lovely.", tools=TOOLS, tool_choice="required")
    assert calls_in(said) == [("find_order", {"order_id": "A-12"})]


def test_among_writes_alone_a_required_call_gives_way_to_words(connect):
    client = connect(models=small_model(["Hello.", CANCEL_A12], **NOT_ORDERED))
    writes = nested(CANCEL, CANCEL | {"name": "refund_order"})
    said = reply(client, "A-12 was lovely.", tools=writes, tool_choice="required")
    assert (said.content, said.tool_calls) == ("Hello.\n\nNothing was changed.", None)


def test_a_model_that_only_talks_is_held_to_the_named_function_by_a_grammar(connect):
    def play(request):
        return 'Call: find_order(order_id="A-12")' if request.grammar else "Hello."

    profile = Profile(small_questions=True)
    client = connect(models=ScriptedModel(play, grammar=True, profile=profile))
    said = reply(client, "A-12", tools=TOOLS, tool_choice=nested({"name": "find_order"})[0])
    assert calls_in(said) == [("find_order", {"order_id": "A-12"})]


def test_an_invented_id_never_reaches_the_client(connect):
    client = connect(models=small_model([call("cancel_order", order_id="Z-99")]))
    said = reply(client, "Cancel my order.", tools=TOOLS[1:])
    assert not said.tool_calls and "order id" in said.content


def test_an_id_may_come_from_the_clients_system_message(connect):
    system = {"role": "system", "content": "The user's order is A-12."}
    client = connect(models=small_model([CANCEL_A12]))
    assert calls_in(reply(client, system, "Cancel my order.", tools=TOOLS)) == CANCELLED


def test_a_call_is_not_handed_back_twice_unless_it_is_repeatable(connect):
    find = call("find_order", order_id="A-12")
    client = connect(models=ScriptedModel([find, find, "It is on its way.", find]))
    first = reply(client, "Where is A-12?", tools=TOOLS)
    history = "Where is A-12?", first, result_of(first.tool_calls[0], "on its way")
    assert reply(client, *history, tools=TOOLS).content == "It is on its way."
    assert reply(client, *history, tools=nested(FIND | {"repeatable": True})).tool_calls


def test_a_long_result_is_queried_on_the_server(connect):
    query = call("query_rows", get="sum(fare)")
    turns = [call("find_order", order_id="A-12"), query, lambda asked: asked.messages[-1].content]
    client = connect(models=ScriptedModel(turns))
    first = reply(client, "What did A-12 cost in all?", tools=TOOLS)
    rides = json.dumps([{"stop": f"Stop {n}", "fare": n} for n in range(500)])
    history = "What did A-12 cost in all?", first, result_of(first.tool_calls[0], rides)
    last = reply(client, *history, tools=TOOLS)
    assert not last.tool_calls and str(sum(range(500))) in last.content


def test_a_write_that_was_held_back_is_told_of_in_the_answer(connect):
    both = [CANCEL_A12, call("cancel_order", order_id="A-13")]
    model = small_model(
        [both, "All done."], wanted=lambda asked: "no" if '"A-13"' in asked else "yes"
    )
    client, request = connect(models=model), "Cancel A-12, and A-13 is fine."
    first = reply(client, request, tools=TOOLS, parallel_tool_calls=False)
    assert calls_in(first) == CANCELLED
    last = reply(client, request, first, result_of(first.tool_calls[0], "ok"), tools=TOOLS)
    assert "order id: A-13" in last.content


def question(client, **options):
    request = "Cancel order A-12 if you like."
    asked = reply(client, request, **options)
    assert not asked.tool_calls and asked.content.endswith("cancel order (order id: A-12)?")
    return request, {"role": "assistant", "content": asked.content}


def test_a_yes_gives_exactly_the_call_that_was_asked_about(connect):
    model = small_model([CANCEL_A12, call("cancel_order", order_id="B-7")], **IN_DOUBT)
    client = connect(models=model)
    history = question(client, tools=TOOLS)
    assert calls_in(reply(client, *history, "yes", tools=TOOLS)) == CANCELLED


def test_a_yes_works_on_a_server_that_never_asked(connect):
    history = question(connect(models=small_model([CANCEL_A12], **IN_DOUBT)), tools=TOOLS)
    another = connect(models=small_model([CANCEL_A12, "Hm."], **IN_DOUBT))
    assert calls_in(reply(another, *history, "yes", tools=TOOLS)) == CANCELLED


def test_a_yes_to_another_question_or_a_no_runs_nothing(connect):
    client = connect(models=small_model([CANCEL_A12, "Fine."], **IN_DOUBT, agrees="no"))
    request, asked = question(client, tools=TOOLS)
    assert not reply(client, request, asked, "no", tools=TOOLS).tool_calls
    edited = asked | {"content": asked["content"].replace("cancel", "find")}
    another = connect(models=small_model([CANCEL_A12, "Fine."], **IN_DOUBT))
    assert not reply(another, request, edited, "yes", tools=TOOLS).tool_calls


def test_a_yes_runs_an_agents_own_call_for_that_user_alone(connect):
    cancelled = []

    def cancel_order(order_id: str) -> str:
        """Cancel an order."""
        cancelled.append(order_id)
        return "ok"

    model = small_model([CANCEL_A12, "Done."], **IN_DOUBT)
    client = connect(Agent(tools=[cancel_order], model=model))
    history = question(client, model="agent", user="ada")
    ask(client, *history, "yes", model="agent", user="bo")
    assert cancelled == []
    ask(client, *history, "yes", model="agent", user="ada")
    assert cancelled == ["A-12"]


def test_a_question_in_place_of_json_is_a_refusal(connect):
    client = connect(models=small_model([CANCEL_A12, "Hm."], **IN_DOUBT))
    options = {"tools": TOOLS, "response_format": {"type": "json_object"}}
    asked = reply(client, "Cancel order A-12 if you like.", **options)
    assert asked.content is None and asked.refusal.endswith("(order id: A-12)?")
    assert (
        calls_in(reply(client, "Cancel order A-12 if you like.", asked, "yes", **options))
        == CANCELLED
    )
