"""What is taught is what a run sends."""

import dataclasses
from random import Random

import pytest
from teaching.toys import find_pet, set_weight, step, weighing

from weebill import Agent
from weebill.core.messages import Message
from weebill.models.contract import TextDelta
from weebill.models.taught import Taught, fingerprint
from weebill.teaching import general
from weebill.teaching.lessons import Extraction
from weebill.teaching.rehearsal import Rehearsal
from weebill.testing import ScriptedModel

TRUSTED = {"intent": 0, "effect": 0}


async def rehearsed(lesson):
    return await Rehearsal(questioned=1).exercises(lesson, Random(0))


def text_of(request):
    return tuple((each.role, each.content) for each in request.messages)


def by_heart(exercises, **taught):
    """A model that has learnt these exercises, and fails on any other prompt."""
    answers = {text_of(each.request): each.answer for each in exercises}

    def recall(request):
        answer = answers[text_of(request)]
        return TextDelta(answer, {answer: 1.0} if request.sampling.max_tokens == 1 else None)

    able = {"native_tools": False, "grammar": True, "probabilities": True, "profile": "strict"}
    return ScriptedModel(recall, taught=Taught(**{"thresholds": TRUSTED, **taught}), **able)


@pytest.mark.parametrize("conditional", [False, True])
async def test_a_run_sends_no_prompt_that_was_not_taught(conditional):
    lesson = weighing(conditional=conditional)
    agent = Agent(lesson.instruction, tools=lesson.tools, model=by_heart(await rehearsed(lesson)))
    result = await agent.run(lesson.messages[0].content)
    assert [call.arguments for call in result.calls] == [
        {"name": "Rex"},
        {"pet_id": "P7", "kg": 14},
    ]
    assert result.text == "It is 14 now."


async def test_the_taught_style_is_pinned():
    """Models that users have taught read just this. To change it, give `STYLE` a new name."""
    exercises = await rehearsed(weighing(conditional=True))
    last = [each for each in exercises if each.purpose == "decide"][-1]
    assert [text for _, text in text_of(last.request)] == [
        "You run a vet's desk.\n\nFunctions:\nfind_pet(name: str)  # Find a pet.\n"
        "set_weight(pet_id: str, kg: float, checked: bool = false)  # Set a pet's weight.",
        "Add 2 kilos to Rex if he is under 20.",
        'Call: find_pet(name="Rex")',
        'Result: {"pet_id": "P7", "kg": 12}',
        'Call: set_weight(pet_id="P7", kg=14)',
        "Result: ok",
    ]
    assert "Plan" not in last.request.grammar
    assert {(each.purpose, each.answer) for each in exercises} >= {
        ("decide", 'Call: set_weight(pet_id="P7", kg=12 + 2)'),
        ("decide", "Reply: It is 14 now."),
        ("effect", "action"),
        ("conditional", "yes"),
        ("condition", "if kg is less than 20: do it."),
        ("intent", "yes"),
        ("intent", "no"),  # of setting it to 2
    }
    questions = [each.request for each in exercises if each.purpose != "decide"]
    assert {tuple(role for role, _ in text_of(each)) for each in questions} == {("system", "user")}


async def test_a_slip_is_not_taught_and_an_empty_question_teaches_only_the_asking():
    messages = (
        Message("user", "Weigh him."),
        *step("find_pet", "null", name="him"),
        Message("assistant"),
    )
    lesson = dataclasses.replace(
        weighing(), messages=messages, slips={1}, questions={3}, intents=()
    )
    assert [(each.answer, each.whole) for each in await rehearsed(lesson)] == [("Ask:", False)]


async def test_a_model_that_was_not_measured_has_to_ask_before_a_write():
    lesson = weighing()
    model = by_heart(await rehearsed(lesson), thresholds={"effect": 0})
    session = Agent(lesson.instruction, tools=lesson.tools, model=model).session()
    result = await session.run(lesson.messages[0].content)
    assert [call.name for call in result.calls] == ["find_pet"]
    assert [call.name for call in session.history[-1].proposed] == ["set_weight"]


async def test_typed_output_is_taught_with_its_absent_fields():
    fields = {"age": {"type": ["integer", "null"]}, "name": {"type": "string"}}
    schema = {"type": "object", "properties": fields, "required": ["name"]}
    exercises = await rehearsed(Extraction(schema=schema, text="It's Ida.", value={"name": "Ida"}))
    assert [each.answer for each in exercises] == ['{"age": null, "name": "Ida"}', "no", "yes"]
    result = await Agent(output=schema, model=by_heart(exercises)).run("It's Ida.")
    assert result.output["name"] == "Ida"


async def test_a_changed_tool_gives_one_notice():
    known = {t.name: fingerprint(t.description, t.parameters) for t in (find_pet, set_weight)}

    async def notices(*tools, known=known):
        model = ScriptedModel(lambda _: "Reply: Hello.", grammar=True, taught=Taught(tools=known))
        agent = Agent(tools=tools, model=model, calling="guided")
        events = [event async for event in agent.stream("Hello")]
        return [e.data["names"] for e in events if getattr(e, "kind", "") == "tools_changed"]

    changed = find_pet.replace(description="Find a dog.")
    assert await notices(find_pet, set_weight) == await notices(changed, known={}) == []
    assert await notices(changed, set_weight, set_weight.replace(name="new")) == [
        ["find_pet", "new"]
    ]


async def test_every_general_lesson_can_be_rehearsed():
    rehearsal, answers = Rehearsal(questioned=1), set()
    for number, lesson in enumerate(general.lessons(0, 200)):
        exercises = await rehearsal.exercises(lesson, Random(number))
        assert exercises, lesson
        answers |= {(each.purpose, each.answer) for each in exercises}
    # A question that is taught only one of its answers would always get that one.
    for purpose in ("order", "intent", "conditional", "provenance", "relevance"):
        assert {(purpose, "yes"), (purpose, "no")} <= answers


@pytest.mark.parametrize("written", ["Reply: A", "A"])
async def test_without_tools_a_taught_models_move_is_not_shown(written):
    model = ScriptedModel([written], taught=Taught(), native_tools=False, grammar=True)
    assert (await Agent(model=model).run("A or B?")).text == "A"
