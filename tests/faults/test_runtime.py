"""The cache, notebooks and cancelling."""

import asyncio
import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from weebill import Agent, engine
from weebill.models import Model, Progress
from weebill.testing import ScriptedModel


@pytest.mark.real_model
async def test_15_a_turn_reads_only_what_is_new_and_an_edit_equals_a_cold_run(
    tiny_model, monkeypatch
):
    monkeypatch.setenv("WEEBILL_PROMPT_CACHE", "0")  # or the cold run would start from the disk
    instruction = "You run a harbour. " + " ".join(f"Berth {n} is free." for n in range(50))
    agent = Agent(instruction, model=tiny_model, max_tokens=6)
    chat = agent.session()
    first, second = await chat.run("Say hello."), await chat.run("Again.")
    assert second.usage.cached_tokens >= first.usage.prompt_tokens - 1 > 300
    edited = await agent.run("What is the capital of France?")
    await asyncio.to_thread(engine.stop, tiny_model)
    cold = await agent.run("What is the capital of France?")
    assert edited.usage.cached_tokens > 300 > cold.usage.cached_tokens
    assert edited.text == cold.text


def test_18_a_blocking_call_works_in_a_running_loop_and_after_it_has_closed():
    agent = Agent(model=ScriptedModel(["Inside.", "After."]))

    async def cell():
        return agent.run_sync("Hello").text

    def notebook():
        asyncio.set_event_loop(loop := asyncio.new_event_loop())
        inside = loop.run_until_complete(cell())
        loop.close()
        return inside, agent.run_sync("Hello").text

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(notebook).result() == ("Inside.", "After.")


class Watched(Model):
    """Says when the engine has begun to read a prompt."""

    def __init__(self, inner):
        self.name, self.prepare, self._inner = inner.name, inner.prepare, inner
        self.reading = asyncio.Event()

    async def generate(self, request):
        async with contextlib.aclosing(self._inner.generate(request)) as events:
            async for event in events:
                if isinstance(event, Progress) and event.usage:
                    self.reading.set()
                yield event


@pytest.mark.real_model
async def test_20_a_run_cancelled_in_its_prompt_calls_nothing_and_the_next_works(tiny_model):
    def ring() -> None:
        raise AssertionError("It ran.")

    model = Watched(engine.EmbeddedModel(tiny_model))
    chat = Agent(tools=[ring], model=model, required=["ring"], profile="off").session()
    running = asyncio.ensure_future(chat.run("Ring. " + "7" * 2500))
    await model.reading.wait()
    chat.cancel()
    result = await running
    assert (result.stop_reason, result.calls, result.usage.output_tokens) == ("cancelled", [], 0)
    after = await Agent(model=model, max_tokens=12).run("What is the capital of France?")
    assert "Paris" in after.text
