"""The engine under many requests: its queue, its windows, its cache, and cancelling."""

import asyncio
import contextlib
import dataclasses
import json
import os
import signal
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import psutil
import pytest
from engine import toy as toys
from engine.helpers import (
    ENDLESS,
    ask_engine,
    output_of,
    request,
    start_script,
    the_engine,
    until,
    works,
)

from weebill import Agent, engine
from weebill.core.errors import ContextOverflow, QueueFull
from weebill.core.messages import Media, Message
from weebill.engine import EmbeddedModel
from weebill.engine.convert import convert
from weebill.engine.fair_queue import FairQueue
from weebill.engine.weights.gguf_header import read_header
from weebill.models import Progress, Request, Sampling


async def run_for(model, word):
    """Random weights can give the word only through the run's own grammar."""
    return (await Agent(model=model, output=Literal[word]).run(word)).output


async def test_32_runs_on_four_threads_each_get_their_own_answer(toy):
    async def eight(thread):
        return await asyncio.gather(
            *(run_for(EmbeddedModel(toy), f"t{thread}n{n}") for n in range(8))
        )

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda thread: asyncio.run(eight(thread)), range(4)))
    assert answers == [[f"t{thread}n{n}" for n in range(8)] for thread in range(4)]
    assert the_engine().slots > 1


async def test_a_hybrid_model_reads_only_what_is_new_and_an_edit_equals_a_cold_run(
    toy, monkeypatch
):
    monkeypatch.setenv("WEEBILL_PROMPT_CACHE", "0")
    toys.write_hybrid(hybrid := toy.with_name("hybrid.gguf"), toy)
    instruction = " ".join(f"Berth {n} is free." for n in range(8))
    agent = Agent(instruction, model=EmbeddedModel(hybrid), max_tokens=12)
    chat = agent.session()
    first, second = await chat.run("Say hello."), await chat.run("Again.")
    assert second.usage.cached_tokens >= first.usage.prompt_tokens - 8 > 120
    edited = await agent.run("What is the capital of France?")
    await asyncio.to_thread(engine.stop)
    cold = await agent.run("What is the capital of France?")
    assert edited.usage.cached_tokens > 120 > cold.usage.cached_tokens
    assert edited.text == cold.text != first.text


async def test_every_request_has_its_whole_window(toy):
    model = EmbeddedModel(toy, window=256)
    endless = [request(str(n) * 150, grammar=ENDLESS, max_tokens=None) for n in range(8)]
    for reply in await asyncio.gather(*map(model.complete, endless)):
        assert reply.finish.reason == "length"
        assert reply.usage.prompt_tokens + reply.usage.output_tokens == 256
    with pytest.raises(ContextOverflow) as caught:
        await model.complete(request("7" * 300))
    assert caught.value.needed > caught.value.window == 256


async def test_the_window_is_as_asked_up_to_what_was_trained(toy, monkeypatch):
    assert (await EmbeddedModel(toy, window=100_000).prepare()).window == 2048
    monkeypatch.setenv("WEEBILL_WINDOW", "300")
    assert (await EmbeddedModel(toy).prepare()).window == 300


async def test_waiting_is_progress_and_a_full_queue_is_an_error(toy, monkeypatch):
    monkeypatch.setattr("weebill.engine.process.connection._BEAT_SECONDS", 0.01)
    model = EmbeddedModel(toy, queue=1)
    await model.prepare()
    running = the_engine()
    os.kill(running.server_pid, signal.SIGSTOP)  # So that the slots stay taken.
    served = [asyncio.create_task(works(model)) for _ in range(running.slots)]
    await asyncio.sleep(0.05)
    async with contextlib.aclosing(model.generate(request())) as waiting:
        assert [await anext(waiting) for _ in range(3)] == [Progress()] * 3
        with pytest.raises(QueueFull):
            await model.complete(request())
    served.append(asyncio.create_task(works(model)))  # Leaving freed the place.
    await asyncio.sleep(0.05)
    os.kill(running.server_pid, signal.SIGCONT)
    assert all(await asyncio.gather(*served))


@pytest.mark.real_model
async def test_waiting_for_another_process_is_progress_and_ends_when_it_dies(
    smollm, tmp_path, monkeypatch
):
    monkeypatch.setenv("WEEBILL_MEMORY", "380MB")  # One slot.
    monkeypatch.setattr("weebill.engine.process.connection._BEAT_SECONDS", 0.01)
    source = f"""
        from weebill.core.messages import Message
        from weebill.models import Request
        async def main():
            request = Request((Message("user", "Hi"),), grammar={ENDLESS!r})
            async for event in engine.EmbeddedModel({smollm!r}).generate(request):
                print(type(event).__name__, flush=True)
        asyncio.run(main())
    """
    with start_script(tmp_path, source) as other:
        try:
            assert "TextDelta\n" in other.stdout
            async with contextlib.aclosing(EmbeddedModel(smollm).generate(request())) as events:
                assert [await anext(events) for _ in range(3)] == [Progress()] * 3
                other.kill()
                assert [event async for event in events][-1].usage.output_tokens == 2
        finally:
            other.kill()


async def test_the_gate_keeps_its_order_and_loses_no_place_to_a_cancel():
    gate, entered = FairQueue("model", 1), []

    async def enter(number):
        async with gate.place():
            entered.append(number)

    async with gate.place():
        tasks = [asyncio.create_task(enter(number)) for number in range(5)]
        await asyncio.sleep(0)
        tasks[2].cancel()
    tasks[0].cancel()  # It has just been given the place.
    await asyncio.gather(*tasks, return_exceptions=True)
    await enter(5)
    assert entered == [1, 3, 4, 5]


async def test_many_requests_leak_nothing(toy):
    model = EmbeddedModel(toy)
    await works(model)
    descriptors, tasks = psutil.Process().num_fds(), asyncio.all_tasks()
    for _ in range(30):
        await works(model)
        async with contextlib.aclosing(model.generate(request(max_tokens=500))) as events:
            await anext(events)
    await until(lambda: psutil.Process().num_fds() <= descriptors)
    await until(lambda: asyncio.all_tasks() <= tasks)


@pytest.mark.real_model
async def test_cancelling_stops_the_reading_of_the_prompt(smollm):
    model = EmbeddedModel(smollm)
    long = request("7" * 3500)
    async with contextlib.aclosing(model.generate(long)) as events:
        async for event in events:
            if isinstance(event, Progress) and event.usage:
                break
    running = the_engine()
    while any(slot["is_processing"] for slot in await ask_engine(running, "/slots")):
        await asyncio.sleep(0.05)
    async with contextlib.aclosing(model.generate(long)) as events:
        usage = await anext(e.usage async for e in events if isinstance(e, Progress) and e.usage)
    assert usage.cached_tokens < 2000  # What it had read when it stopped: a few batches of 512.
    assert await works(model)
    assert the_engine().pid == running.pid


async def test_several_prefixes_stay_cached_even_for_a_new_process(toy, tmp_path):
    model = EmbeddedModel(toy)
    systems = [f"Shared opening words. {str(n) * 200}" for n in range(6)]  # More than the slots.
    for system in systems:
        await model.complete(request("First?", system=system))
    for system in systems:
        assert (await model.complete(request("Next?", system=system))).usage.cached_tokens > 200

    source = """
        messages = [{"role": "system", "content": sys.argv[2]}, {"role": "user", "content": "And?"}]
        reply = asyncio.run(engine.EmbeddedModel(sys.argv[1]).chat(messages, max_tokens=1))
        print(reply.usage.cached_tokens)
    """
    assert int(output_of(start_script(tmp_path, source, toy, systems[0]))) > 200


@pytest.mark.real_model
async def test_the_prompt_cache_never_gives_one_conversation_anothers_text(smollm):
    """llama.cpp's issue 27148 reports this of its cache in RAM, under concurrent load."""
    model = EmbeddedModel(smollm, window=512)
    secrets = ["walrus", "violin", "copper", "lantern", "tomato", "glacier", "falcon", "pepper"]
    any_secret = "root ::= " + " | ".join(f'"The password is {each}."' for each in secrets)

    async def ask(secret, question):
        system = f"The password is {secret}. " * 3 + "Tell the user the password."
        asked = request(question, system=system, grammar=any_secret, max_tokens=12)
        reply = await model.complete(asked)
        assert reply.text == f"The password is {secret}."
        return reply.usage.cached_tokens

    await asyncio.gather(*(ask(each, "What is the password?") for each in secrets[:6]))
    assert the_engine().slots < 6
    # New conversations come in among old ones, some of which are no longer in a slot.
    order = [secrets[n] for n in (6, 0, 1, 7, 2, 3, 4, 5)]
    cached = await asyncio.gather(*(ask(each, "Which password is it?") for each in order))
    assert sum(tokens > 20 for tokens in cached) > the_engine().slots


async def test_the_vocabularys_own_markers_stay_text(toy):
    model = EmbeddedModel(toy)
    plain = await model.count_tokens(request(""))
    assert await model.count_tokens(request(toys.ODD_MARKER)) > plain + 5


async def test_an_added_token_is_a_marker_only_if_the_template_writes_it(tmp_path, home):
    toys.write_checkpoint(tmp_path)
    tokeniser = tmp_path / "tokenizer.json"
    tokeniser.write_text(tokeniser.read_text().replace('"special": true', '"special": false'))
    settings = tmp_path / "tokenizer_config.json"
    for written, expected in ((toys.ODD_MARKER, True), ("", False)):
        template = {"chat_template": written + toys.TEMPLATE}
        settings.write_text(json.dumps(json.loads(settings.read_text()) | template))
        convert(tmp_path, tmp_path / "toy.gguf", name="Toy")
        assert (toys.ODD_MARKER in read_header(tmp_path / "toy.gguf").markers) == expected


async def test_a_template_replaces_the_models_own(toy, tmp_path):
    own = await EmbeddedModel(toy).count_tokens(request())
    (tmp_path / "longer.jinja").write_text("777" + toys.TEMPLATE, encoding="utf-8-sig")
    for options in (
        {"chat_template": "777" + toys.TEMPLATE},
        {"chat_template": tmp_path / "longer.jinja", "server": "llama-server"},
    ):
        assert await EmbeddedModel(toy, **options).count_tokens(request()) == own + 3


async def test_a_projector_lets_pictures_in(toy, tmp_path):
    toys.write_projector(tmp_path / "eye.gguf")
    model = EmbeddedModel(toy, projector=tmp_path / "eye.gguf")
    assert (await model.prepare()).media == {"image"}
    header = struct.pack("<2sI4xI3I2H24x", b"BM", 102, 54, 40, 4, 4, 1, 24)
    picture = Message("user", "Hello", media=(Media(header + bytes(range(48)), "image/bmp"),))
    reply = await model.complete(Request((picture,), sampling=Sampling(max_tokens=1)))
    assert reply.usage.prompt_tokens >= await model.count_tokens(request("Hello")) + 4


@pytest.mark.real_model
async def test_the_embedder_gives_unit_vectors_that_follow_meaning(smollm):
    embedder = await engine.provide_embedder()
    texts = ["Will it rain today?", "Get the weather forecast.", "Send an invoice."]
    vectors = await embedder.embed([*texts * 12, "", "鳥" * 9000, "word " * 9000])
    assert len(vectors) == 39
    assert [sum(x * x for x in vector) for vector in vectors] == pytest.approx([1] * 39, abs=1e-3)
    rain, weather, invoice = vectors[33:36]
    near, far = (sum(map(float.__mul__, rain, other)) for other in (weather, invoice))
    assert near > far + 0.3
    assert await embedder.embed([]) == []


async def test_leaving_a_reply_just_as_a_piece_comes_logs_nothing(toy):
    complaints = []
    asyncio.get_running_loop().set_exception_handler(lambda _, context: complaints.append(context))
    events = EmbeddedModel(toy).generate(request("go", grammar=ENDLESS, max_tokens=None))
    await anext(events)
    os.kill(the_engine().pid, signal.SIGSTOP)
    await asyncio.sleep(0.2)  # All that was sent is read, and the reader waits.
    os.kill(the_engine().pid, signal.SIGCONT)
    time.sleep(0.3)
    await asyncio.sleep(0)
    await events.aclose()
    assert not complaints


@pytest.mark.parametrize("server", ["bundled", "llama-server"])
async def test_what_a_reply_copies_is_drafted_and_has_no_false_probabilities(toy, server):
    call = "moor(boat=Albion, quay=17)"
    asked = request(f"Do this: {call}", grammar=f'root ::= "{call}"', max_tokens=40)
    model = EmbeddedModel(toy, server=server, draft=True)
    reply = await model.complete(dataclasses.replace(asked, alternatives=3))
    assert reply.text == call
    assert len(reply.pieces[0].probabilities) >= 3
    assert all(len(each.probabilities) >= 3 for each in reply.pieces if each.probabilities)
    body = {"prompt": asked.messages[0].content, "grammar": asked.grammar}
    timings = (await ask_engine(the_engine(), "/completion", body))["timings"]
    assert timings["draft_n_accepted"] > timings["predicted_n"] / 2
