import pytest
from agent.support import notices, sent

from weebill import Agent, Message
from weebill.agent.notes import digest, lines_of
from weebill.errors import ContextOverflow, ModelError
from weebill.testing import ScriptedModel, call


def get_log(day: int) -> str:
    return f"Day {day}: " + "calm seas and a fair wind. " * 20


def answer(request):
    last = request.messages[-1]
    if last.content.startswith("Read day"):
        return call("get_log", day=int(last.content.split()[2]))
    return "Nothing of note happened."


async def test_two_hundred_turns_fit_a_small_window_at_a_flat_cost():
    model = ScriptedModel(answer, window=2048)
    chat = Agent("First mate.", tools=[get_log], model=model).session()
    await chat.run("My parrot is called Biscuit.")
    results = [await chat.run(f"Read day {day} please") for day in range(199)]

    assert {result.stop_reason for result in results} == {"done"}
    assert not any(notices(result, "window_cut") for result in results)
    costs = [result.usage.prompt_tokens for result in results]
    assert max(costs[150:]) <= max(costs[20:70]) * 1.1
    assert "Biscuit" in sent(model.requests[-1])
    assert "Biscuit" not in model.requests[-1].messages[0].content
    assert len(chat.history) == 2 + 199 * 4
    assert chat.history[4].content == get_log(0)


async def test_the_prompt_only_grows_between_compactions_and_after_a_restore():
    model = ScriptedModel(lambda _: "I see.", window=2048)
    agent, moves = Agent(model=model), 0
    chat = agent.session()
    await chat.run("Hello.")
    for number in range(120):
        chat = agent.restore(chat.to_json())
        moved = notices(await chat.run(f"This is message number {number} of many."), "compacted")
        before, now = (request.messages for request in model.requests[-2:])
        assert moved or now[: len(before)] == before
        moves += len(moved)
    assert 2 <= moves <= 10


async def test_old_results_shrink_before_any_turn_goes():
    model = ScriptedModel(answer, window=2048)
    chat = Agent(tools=[get_log], model=model).session()
    while not notices(await chat.run(f"Read day {len(chat.history)} please"), "compacted"):
        pass
    shown = model.requests[-1].messages
    assert shown[0].content == "Read day 0 please"
    assert len(shown[2].content) < 130 < len(shown[-1].content)


def long_history():
    said = [Message("user", f"Remark {n} is a long one. " * 5) for n in range(40)]
    turns = [message for remark in said for message in (remark, Message("assistant", "Ok."))]
    return [Message("system", "Speak softly."), *turns]


@pytest.mark.parametrize(
    ("written", "shown"), [("Forty remarks.", "Forty remarks."), (ModelError("x"), "User: Remark")]
)
async def test_the_model_may_write_the_notes_and_may_fail_to(written, shown):
    model = ScriptedModel([written, "Yes."], window=2048)
    result = await Agent(model=model, compaction="model").session(long_history()).run("Done?")
    assert result.text == "Yes."
    assert model.requests[-1].messages[0].content == "Speak softly."
    assert shown in model.requests[-1].messages[1].content


async def test_rewinding_past_the_notes_takes_them_back():
    model = ScriptedModel(lambda _: "Ok.", window=2048)
    chat = Agent(model=model).session(long_history())
    await chat.run("Done?")
    chat.rewind(40)
    await chat.run("Again.")
    assert "Remark 0" in sent(model.requests[-1])
    assert "Remark 3" not in sent(model.requests[-1])


async def test_a_message_too_long_for_the_window_does_not_cost_the_conversation():
    model = ScriptedModel(lambda _: "I see.", window=512)
    chat = Agent(model=model).session()
    await chat.run("My parrot is called Biscuit.")
    with pytest.raises(ContextOverflow):
        await chat.run("word " * 5000)
    await chat.run("What is it called?")
    assert "Biscuit" in sent(model.requests[-1])


@pytest.mark.parametrize(
    "fact", ["My parrot is Biscuit.", "Mein Papagei heißt Keks.", "我的鹦鹉叫饼干。", "นกแก้วชื่อบิสกิต"]
)
def test_notes_keep_a_fact_whatever_its_language(fact):
    chatter = [Message("user", f"I see, we go on to page{n} part{n + 50}.") for n in range(30)]
    assert fact in digest(lines_of([Message("user", fact), *chatter]), 60)


def test_notes_do_not_part_a_name_from_its_title():
    said = Message("user", "My doctor is Dr. Patel. She is in on Mondays!\n谢谢。再见")
    assert list(lines_of([said])) == [
        "User: My doctor is Dr. Patel.",
        "User: She is in on Mondays!",
        "User: 谢谢。",
        "User: 再见",
    ]
