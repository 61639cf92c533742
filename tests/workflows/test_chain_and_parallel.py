import asyncio
import threading
from dataclasses import dataclass

import pytest

from weebill import Agent, chain, parallel, step, summarizer, tool
from weebill.core.errors import ModelError, OutputError, UsageError
from weebill.testing import ScriptedModel, call, cut_off


@dataclass
class City:
    name: str
    people: int


def agent(*turns, **options):
    return Agent(model=ScriptedModel(turns), **options)


def said(result, kind):
    return "".join(event.text for event in result.events if event.type == kind)


async def test_only_the_last_step_is_the_answer():
    first, second = agent("a draft", name="first"), agent("the end", name="second")
    result = await chain(first, chain(str.upper, second, name="inner")).run("go")
    assert second.model.requests[0].messages[-1].content == "A DRAFT"
    assert result.text == said(result, "text") == "the end"
    assert said(result, "draft") == "a draftA DRAFT"
    assert {e.path for e in result.events if e.type == "text"} == {("chain", "inner", "second")}
    assert result.usage.output_tokens == 4


async def test_objects_pass_to_functions_and_as_json_to_agents():
    reader = agent("ok")
    extractor = agent('{"name": "Oslo", "people": 7}', output=City)
    await chain(extractor, lambda city: City(city.name, city.people * 2), reader).run("Oslo")
    assert reader.model.requests[0].messages[-1].content == '{"name": "Oslo", "people": 14}'


@pytest.mark.parametrize("value", [0, False, [], {}])
async def test_an_empty_object_is_still_an_object(value):
    assert (await chain(lambda _: value, repr).run("x")).text == repr(value)


async def test_output_applies_to_the_last_step_only():
    flow = chain(agent("plain words"), agent('{"name": "Oslo", "people": 7}'))
    assert (await flow.run("x", output=City)).output == City("Oslo", 7)
    assert (await step(str.strip).run(" [1, 2] ", output=list[int])).output == [1, 2]
    with pytest.raises(OutputError, match="does not fit"):
        await step(str.strip).run("words", output=City)


async def test_a_chain_stops_at_a_step_that_is_not_done():
    later = []
    result = await chain(agent(["half a", cut_off()]), later.append).run("x")
    assert (result.stop_reason, result.text, later) == ("length", "half a", [])
    assert said(result, "text") == "half a"


async def test_an_error_carries_what_had_been_done():
    def find(id: str) -> str:
        return "found"

    flow = chain(agent(call("find", id="7"), "Found.", tools=[find]), agent(ModelError("down")))
    with pytest.raises(ModelError) as caught:
        await flow.run("find 7")
    assert [each.name for each in caught.value.result.calls] == ["find"]


async def test_no_step_starts_after_the_reader_has_left():
    later = []

    async def first(text):
        return text

    async def second(text):
        later.append(text)

    events = chain(first, second).stream("x")
    async for event in events:
        if event.type == "draft":
            break
    await events.aclose()
    assert later == []


def test_a_blocking_step_runs_on_the_callers_thread():
    result = chain(lambda _: threading.get_ident()).run_sync("x")
    assert result.output == threading.get_ident()


def test_blocking_steps_overlap_in_parallel_even_under_run_sync():
    together = threading.Barrier(3)

    def meet(_):
        return together.wait(timeout=30)

    result = parallel([meet, meet, chain(str.strip, meet)], reduce=sorted).run_sync("x")
    assert result.output == [0, 1, 2]


async def test_results_keep_the_order_of_the_steps():
    second_done = asyncio.Event()

    async def slow(_):
        await second_done.wait()
        return "one"

    async def quick(_):
        second_done.set()
        return "two"

    assert (await parallel([slow, quick]).run("x")).text == "## slow\none\n\n## quick\ntwo"


async def test_labels_are_told_apart_or_given():
    twins = await parallel([agent("a"), agent("b")]).run("x")
    assert twins.text == said(twins, "text") == "## agent 1\na\n\n## agent 2\nb"
    assert (await parallel({"Loud": str.upper}).run("x")).text == "## Loud\nX"


async def test_reduce_may_be_async_or_a_runnable():
    async def total(values):
        return sum(values)

    assert (await parallel([len, len], reduce=total).run("abc")).output == 6
    model = ScriptedModel(["Both."])
    result = await parallel([str.upper, str.lower], summarizer(model=model)).run("Ab")
    assert result.text == "Both."
    assert "AB\n\nab" in model.requests[0].messages[-1].content


async def test_a_failure_cancels_the_rest_and_is_raised_as_it_is():
    async def forever(_):
        await asyncio.Event().wait()

    with pytest.raises(ModelError, match="down") as caught:
        await parallel([forever, agent(ModelError("down"))]).run("x")
    ends = {
        e.path[-1]: e.result.stop_reason for e in caught.value.result.events if e.type == "run_end"
    }
    assert ends == {"forever": "cancelled", "agent": "error", "parallel": "error"}


async def test_cancelling_reaches_every_branch():
    started, ended = asyncio.Barrier(3), []

    async def forever(_):
        try:
            await started.wait()
            await asyncio.Event().wait()
        finally:
            ended.append(True)

    task = asyncio.ensure_future(parallel([forever, chain(forever)]).run("x"))
    await started.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert ended == [True, True]


async def test_an_unfinished_branch_is_not_reduced():
    result = await parallel([str.upper, agent(["hal", cut_off()])], reduce=len).run("x")
    assert (result.stop_reason, result.text) == ("length", "## upper\nX\n\n## agent\nhal")


def yields(text):
    yield text


@pytest.mark.parametrize(
    ("define", "message"),
    [
        (chain, "at least one"),
        (lambda: chain("text"), "an agent, a workflow or a function"),
        (lambda: chain(summarizer), r"Write summarizer\(\.\.\.\)"),
        (lambda: chain(Agent), r"Write Agent\(\.\.\.\)"),
        (lambda: chain(yields), "not yield"),
        (lambda: parallel([]), "at least one"),
        (lambda: parallel(len, len), "a list of steps"),
        (lambda: parallel([len], reduce="sum"), "reduce="),
    ],
)
def test_mistakes_are_caught_at_definition(define, message):
    with pytest.raises(UsageError, match=message):
        define()


async def test_a_refusal_in_parallel_is_not_hidden_by_an_earlier_step_that_fell_short():
    pay = tool(lambda: "Sent.", name="pay", confirm=True)
    flow = parallel([agent(["Half an", cut_off()]), agent(call("pay"), tools=[pay])])
    assert (await flow.run("go")).stop_reason == "denied"
