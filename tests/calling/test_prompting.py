"""What the model is shown: the compact transcript, the author's examples and the shortlist."""

import datetime

import pytest
from calling import desk
from calling.desk import TOOLS
from calling.small_model import STYLES, asked, call, made, run

from weebill import Agent, Example, Tool, tool
from weebill.calling import Profile
from weebill.errors import DefinitionError, UsageError
from weebill.testing import ScriptedModel


def test_the_transcript_only_grows_at_its_end():
    steps = [call("find_order", order_id="A-12"), "Shipped."]
    first, second = asked(run("Where is A-12?", TOOLS, steps, "transcript", order="hmm"), "decide")
    assert "find_order(order_id: str)  # Look up an order." in first.messages[0].content
    assert second.messages[: len(first.messages)] == first.messages
    assert second.messages[-2].content == 'Call: find_order(order_id="A-12")'


def test_nested_values_and_odd_names_survive_the_transcript():
    given = {"from": 'a "b")\nCall: x(', "max-age": [1, {"k": None}]}
    fields = {"from": {"type": "string"}, "max-age": {"type": "array"}}
    odd = Tool(
        name="mail.find",
        parameters={"type": "object", "properties": fields},
        function=lambda **_: "ok",
        read_only=True,
    )
    result = run("Go", [odd], [call("mail.find", **given), "Ok."], "transcript", stated="yes")
    assert result.calls[0].arguments == given


@pytest.mark.parametrize(
    ("written", "amount"), [("500 - 10%", 450), ("500 + 10", 510), ("500 * 0.9", 450)]
)
def test_python_does_the_arithmetic_of_a_call(written, amount):
    replies = ["Call: budgets()", f'Call: set_budget(category="travel", amount={written})']
    result = transcribed([*replies, "Reply: Set."], "Change travel by 10.")
    assert made(result)[1] == ("set_budget", "travel", amount)


@pytest.mark.parametrize("rest", ["\n\nResult: 7", "\nCall: budgets()" * 8, "\nR"])
def test_what_a_model_makes_up_after_its_move_is_cut(rest):
    result = transcribed([f"Call: budgets(){rest}", "Reply: It is 500.\nCall: budgets()\nReply: 7"])
    assert (made(result), result.text) == ([("budgets",)], "It is 500.")


def test_an_empty_line_parts_calls_of_one_tool_and_ends_the_step_before_another():
    first, second = (f'Call: find_order(order_id="{each}")' for each in ("A-1", "A-2"))
    result = transcribed([f"{first}\n\n{second}\n\nCall: budgets()", "Reply: Ok."])
    assert made(result) == [("find_order", "A-1"), ("find_order", "A-2")]


def test_the_line_break_that_ends_a_templates_empty_reasoning_is_no_reply():
    result = transcribed(["\nCall: budgets()", "\nReply: It is 500."])
    assert (made(result), result.text) == ([("budgets",)], "It is 500.")


def transcribed(replies, prompt="Travel?"):
    profile = Profile(small_questions=True)
    with ScriptedModel(replies, native_tools=False, grammar=True) as model:
        return Agent(tools=TOOLS, model=model, profile=profile).run_sync(prompt)


def test_a_guessed_day_is_asked_for_though_the_instruction_has_a_date():
    def freeze(until: datetime.date) -> str:
        return "ok"

    steps, agent = (
        [call("freeze", until="2027-03-08"), "Until?"],
        {"instruction": "It is 2027-03-08."},
    )
    assert not run("Freeze it.", [freeze], steps, agent=agent, names="no").calls
    assert run("Freeze it until the 8th.", [freeze], steps, agent=agent, names="no").calls
    assert run("Bis Montag, bitte.", [freeze], steps, agent=agent, names="yes").calls


def test_the_coming_week_is_written_out_for_a_tool_that_takes_two_dates():
    def look_at(day: datetime.date, until: datetime.date) -> str:
        return "free"

    agent = {"instruction": "Today is 2027-03-08."}
    result = run("Friday?", [look_at], ["No."], "transcript", agent=agent, order="no")
    assert "Friday 2027-03-12" in asked(result, "decide")[0].messages[0].content


@pytest.mark.parametrize("style", STYLES)
def test_examples_stand_before_the_conversation_and_are_no_source(style):
    example = Example("Scrap X-1.", [("cancel_order", {"order_id": "X-1"}, "ok")], "Scrapped.")
    tools = [tool(desk.cancel_order, examples={"Bin Y-2.": {"order_id": "Y-2"}})]
    for leaked in ("X-1", "Y-2"):
        steps = [call("cancel_order", order_id=leaked)]
        result = run("Scrap mine.", tools, steps, style, agent={"examples": [example]})
        assert made(result) == []
    sent = asked(result, "decide")[0]
    prefix = "".join(each.content for each in sent.messages) + str(sent.tools)
    assert 'Call: cancel_order(order_id="X-1")\nResult: "ok"\nReply: Scrapped.' in prefix
    assert 'cancel_order(order_id="Y-2")' in prefix


def test_bad_examples_and_suppliers_are_refused_at_once():
    with pytest.raises(DefinitionError, match="does not fit"):
        tool(desk.cancel_order, examples={"Bin it.": {"number": 1}})
    with pytest.raises(DefinitionError, match="'id', which is no parameter"):
        tool(desk.cancel_order, supplied_by={"id": "find_order"})
    with pytest.raises(DefinitionError, match="list of"):
        Example("Bin it.", ["cancel_order"])
    with pytest.raises(UsageError, match="'bin', which is not one of the tools"):
        Agent(tools=TOOLS, examples=[Example("Bin it.", [("bin", {})])])


def test_tools_are_ranked_on_the_conversation():
    def named(name):
        return Tool(name=name, description=name.replace("_", " "), function=lambda: "ok")

    tools = [*(named(f"feed_pet_{n}") for n in "abcdefghijklmno"), named("start_robot_vacuum")]
    model = ScriptedModel(["Shall I start the robot vacuum?", "Fine.", "Fine."])
    chat = Agent(tools=tools, model=model).session()
    chat.run_sync("The floor is dusty.")
    chat.run_sync("Yes please.")
    offered = [each.name for each in model.requests[1].tools]
    assert len(offered) == 8
    assert "start_robot_vacuum" in offered


def test_a_call_that_is_written_as_the_reply_is_not_shown():
    result = transcribed(["Call: budgets()", "Reply: Call: budgets()", "Reply: It is 500."])
    assert result.text == "It is 500."
