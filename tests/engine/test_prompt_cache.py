"""The prompt cache on disk: what it spares, and what it never holds."""

import array
import asyncio
import contextlib
import dataclasses
import functools
import json
import stat
from pathlib import Path
from typing import Literal

import psutil
import pytest
from engine import toy as toys
from engine.helpers import alive, ask_engine, request, the_engine, until

from weebill import Agent, engine, tool
from weebill.core.errors import ModelError
from weebill.core.messages import Message
from weebill.engine import EmbeddedModel
from weebill.engine.process import prompt_store
from weebill.engine.settings import EngineSettings
from weebill.fleet import run_batch
from weebill.models.http import HttpTransport

RULES = " ".join(f"Quay {n} is free." for n in range(20))  # A token a letter, to the toy.
SECRET = "My PIN is 4921."


def asking(text=SECRET, system=RULES):
    asked = request(text, system=system, grammar="root ::= [a-z]+", max_tokens=6)
    return dataclasses.replace(asked, opening=asked.messages[:1], alternatives=3)


async def anew(model, asked):
    """The reply of an engine that has only just started."""
    await asyncio.to_thread(engine.stop)
    return await model.complete(asked)


def states():
    return sorted(prompt_store.folder().glob("*.state"))


@pytest.fixture
def kept(monkeypatch):
    """The tokens of each state that is kept, by its file, which does not tell them."""
    real, seen = prompt_store.keep, {}

    def keep(key, tokens, saved):
        seen[prompt_store._state_file(key, tokens)] = tokens
        real(key, tokens, saved)

    monkeypatch.setattr(prompt_store, "keep", keep)
    return seen


async def kept_texts(model, kept):
    await model.prepare()
    lists = (kept[state] for state in states())
    answers = [await ask_engine(the_engine(), "/detokenize", {"tokens": each}) for each in lists]
    return [answer["content"] for answer in answers]


@pytest.mark.parametrize("kind", ["bundled", "llama-server", "hybrid"])
async def test_a_new_engine_reads_only_the_message_and_says_the_same(toy, kind):
    if kind == "hybrid":
        toys.write_hybrid(hybrid := toy.with_name("hybrid.gguf"), toy)
        toy = hybrid
    model = EmbeddedModel(toy, server=kind if kind == "llama-server" else None)
    first = await model.complete(asking())
    plain = await anew(model, dataclasses.replace(asking("Next?"), opening=None))
    restored = await anew(model, asking("Next?"))
    assert first.usage.cached_tokens == plain.usage.cached_tokens == 0
    assert restored.usage.cached_tokens > len(RULES)
    assert restored.text == plain.text
    # By rank, since rounding can swap two tokens that the toy finds about as likely.
    ours, theirs = (sorted(each.pieces[0].probabilities.values()) for each in (restored, plain))
    assert ours == pytest.approx(theirs, rel=0.1)


async def test_it_is_private_and_ends_before_a_message_that_is_merged_with_it(toy, kept):
    model = EmbeddedModel(toy)
    merged = request(f"{RULES}\n\n{SECRET}")
    await model.complete(dataclasses.replace(merged, opening=(Message("user", RULES),)))
    assert await kept_texts(model, kept) == [f"<|open|>user\n{RULES}\n"]
    for path in (prompt_store.folder(), *prompt_store.folder().iterdir()):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
    assert all(each.stat().st_size == 0 for each in the_engine()._slot_folder.iterdir())


async def test_a_slot_that_another_request_took_first_is_not_kept(toy, monkeypatch):
    real = HttpTransport.request

    async def cutting_in(self, path, body=None):
        if "action=save" in path:
            slot = int(path.removeprefix("/slots/").partition("?")[0])
            await real(self, "/completion", {"prompt": SECRET, "n_predict": 0, "id_slot": slot})
        return await real(self, path, body)

    monkeypatch.setattr(HttpTransport, "request", cutting_in)
    assert (await EmbeddedModel(toy).complete(asking())).usage.output_tokens
    assert not states()


async def test_an_instruction_made_from_a_users_data_cannot_be_read_from_the_disk(
    toy, kept, tmp_path
):
    await Agent(f"{RULES} {SECRET}", model=EmbeddedModel(toy), max_tokens=1).run("Hello")
    ((state, tokens),), plain = kept.items(), tmp_path / "plain"
    ending = array.array("i", tokens[-30:]).tobytes()
    assert prompt_store.take(state, tokens, plain)
    assert ending in plain.read_bytes()
    assert ending not in state.read_bytes()
    assert plain.read_bytes()[-64:] not in state.read_bytes()
    assert not prompt_store.take(state, [*tokens[:-1], tokens[-1] + 1], plain)


async def test_other_weights_at_the_same_path_do_not_use_it(toy):
    await EmbeddedModel(toy).complete(asking())
    toy.write_bytes(toy.read_bytes()[:-64] + bytes(64))
    assert (await anew(EmbeddedModel(toy), asking())).usage.cached_tokens == 0


@pytest.mark.parametrize("server", [None, "llama-server"])
async def test_flash_attention_is_off_on_a_cpu_and_has_states_of_its_own(
    toy, kept, monkeypatch, server
):
    await EmbeddedModel(toy, server=server, gpu_layers=0).complete(asking())
    options = Path(the_engine().scratch, "options.json")
    if server:
        assert psutil.Process(the_engine().server_pid).cmdline()[-2:] == ["--flash-attn", "off"]
    else:
        assert json.loads(options.read_text())["cpu_flash_attention"] is False
    with_it = functools.partial(EngineSettings, cpu_flash_attention=True)
    monkeypatch.setattr("weebill.engine.model.EngineSettings", with_it)
    reply = await anew(EmbeddedModel(toy, server=server, gpu_layers=0), asking())
    assert reply.usage.cached_tokens == 0
    # The same tokens, but the values are stored transposed without it.
    plain = [toy.with_name(state.name) for state in states()]
    assert all(map(prompt_store.take, states(), map(kept.get, states()), plain))
    one, other = (each.read_bytes() for each in plain)
    assert one != other


async def test_it_is_kept_when_the_next_token_would_be_half_a_character(toy, monkeypatch):
    model, real = EmbeddedModel(toy, server="llama-server"), HttpTransport._open
    await model.prepare()
    half = (await ask_engine(the_engine(), "/tokenize", {"content": "€"}))["tokens"][-1]

    def biased(self, path, body):
        bias = {"logit_bias": [[half, 100]]}
        return real(self, path, body | bias if path == "/completion" else body)

    monkeypatch.setattr(HttpTransport, "_open", biased)
    await model.complete(asking())
    assert len(states()) == 1


@pytest.mark.parametrize("damage", ["cut short", "altered"])
async def test_a_damaged_file_is_made_again(toy, damage):
    model = EmbeddedModel(toy)
    first = await model.complete(asking())
    (state,) = states()
    data = state.read_bytes()
    state.write_bytes(data[:9000] + (b"?" * 64 + data[9064:] if damage == "altered" else b""))
    damaged, mended = await anew(model, asking()), await anew(model, asking())
    assert first.text == damaged.text == mended.text
    assert damaged.usage.cached_tokens == 0 < mended.usage.cached_tokens


@pytest.mark.parametrize("size", [0, 150, 192])
def test_any_damage_to_a_file_is_noticed(home, tmp_path, monkeypatch, size):
    monkeypatch.setattr(prompt_store, "_PIECE_BYTES", 64)
    tokens, copy = list(range(70)), tmp_path / "copy"
    (saved := tmp_path / "saved").write_bytes(bytes(range(size)))
    prompt_store.keep("key", tokens, saved)
    (state,) = states()
    assert prompt_store.longest_start("key", [*tokens, 70]) == (state, 70)
    assert prompt_store.take(state, tokens, copy)
    assert copy.read_bytes() == saved.read_bytes()
    data = state.read_bytes()
    for at in range(len(data)):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 8]) + data[at + 1 :]):
            state.write_bytes(damaged)
            assert not prompt_store.take(state, tokens, copy)


@pytest.mark.parametrize("action", ["save", "restore"])
async def test_a_state_that_crashes_the_server_does_not_fail_the_request(toy, monkeypatch, action):
    model, real = EmbeddedModel(toy), HttpTransport.request
    if action == "restore":
        await model.complete(asking())

    async def crashing(self, path, body=None):
        if f"action={action}" in path:
            psutil.Process(server := the_engine().server_pid).kill()
            await until(lambda: not alive(server))
        return await real(self, path, body)

    monkeypatch.setattr(HttpTransport, "request", crashing)
    assert (await anew(model, asking())).usage.output_tokens
    assert not states()


async def test_the_least_recently_used_go_to_keep_it_within_its_limit(toy, kept, monkeypatch):
    model, (a, b, c) = EmbeddedModel(toy), (asking(system=n * 300) for n in "123")
    await model.complete(a)
    monkeypatch.setenv("WEEBILL_PROMPT_CACHE", f"{prompt_store.size() * 2.5 / 1e6}MB")
    await model.complete(b)
    await anew(model, a)
    await model.complete(c)
    assert sorted(text[20] for text in await kept_texts(model, kept)) == ["1", "3"]
    await model.complete(asking(system="4" * 900))  # Too large by itself, so it displaces none.
    assert len(states()) == 2


@pytest.mark.parametrize("setting", ["WEEBILL_PRIVATE=1", "WEEBILL_PROMPT_CACHE=0"])
async def test_switched_off_it_writes_nothing_and_its_engine_cannot(toy, monkeypatch, setting):
    monkeypatch.setenv(*setting.split("="))
    await EmbeddedModel(toy).complete(asking())
    assert not prompt_store.folder().exists()
    with pytest.raises(ModelError, match="slot-save-path"):
        await ask_engine(the_engine(), "/slots/0?action=save", {"filename": "state"})


async def test_a_cache_that_cannot_be_written_costs_only_time(toy):
    prompt_store.folder().parent.mkdir(parents=True)
    prompt_store.folder().touch()
    assert (await EmbeddedModel(toy).complete(asking())).usage.output_tokens


async def test_requests_side_by_side_read_their_opening_once(toy):
    model = EmbeddedModel(toy)
    replies = await asyncio.gather(*(model.complete(asking(f"Row {n}")) for n in range(12)))
    assert the_engine().slots > 1
    assert sum(reply.usage.cached_tokens < len(RULES) for reply in replies) == 1


async def test_restoring_loses_no_conversation_that_had_the_slot(toy):
    model = EmbeddedModel(toy)
    await model.complete(asking())
    talks = [request(str(n) * 200) for n in range(the_engine().slots)]
    await anew(model, request())
    for talk in talks:
        await model.complete(talk)
    assert (await model.complete(asking())).usage.cached_tokens > len(RULES)
    for talk in talks:
        assert (await model.complete(talk)).usage.cached_tokens > 200


async def test_an_agent_keeps_its_instruction_unless_that_is_made_for_each_user(toy, kept):
    model = EmbeddedModel(toy)
    await Agent(lambda state: f"{RULES} {SECRET}", model=model, max_tokens=1).run("Hello")
    assert not states()
    await Agent(RULES, model=model, max_tokens=1).run(SECRET)
    assert await kept_texts(model, kept) == [f"<|open|>system\n{RULES}<|close|><|open|>user"]


@tool(read_only=True)
def berth(number: int) -> str:
    """Who has a berth."""
    return "nobody"


@pytest.mark.real_model
@pytest.mark.parametrize("calling", ["native", "guided"])
async def test_a_known_agent_with_tools_reads_little_after_a_stop(granite, kept, calling):
    agent = Agent("You run a marina.", tools=[berth], model=granite, calling=calling, max_steps=1)

    async def first_step(text):
        async with contextlib.aclosing(aiter(agent.stream(text))) as events:
            return await anext(e async for e in events if getattr(e, "purpose", "") == "decide")

    cold = await first_step("Who has berth 4921?")
    await asyncio.to_thread(engine.stop)
    warm = await first_step("Who has berth 7?")
    assert cold.usage.cached_tokens < 20 > warm.usage.prompt_tokens - warm.usage.cached_tokens
    texts = await kept_texts(EmbeddedModel(granite), kept)
    assert any("Who has a berth" in text for text in texts)
    assert not any("4921" in text for text in texts)


async def test_a_batch_fills_the_slots_and_reads_its_instruction_once(toy, tmp_path, monkeypatch):
    real, slots_used = HttpTransport.stream, asyncio.Barrier(4)

    async def four_abreast(self, path, body):
        if path == "/chat/completions":
            await slots_used.wait()  # It would wait for ever, were a slot left empty.
        async with contextlib.aclosing(real(self, path, body)) as chunks:
            async for chunk in chunks:
                yield chunk

    monkeypatch.setattr(HttpTransport, "stream", four_abreast)
    (rows := tmp_path / "rows.csv").write_text("prompt\n" + "".join(f"Row {n}\n" for n in range(8)))
    agent = Agent(RULES, model=EmbeddedModel(toy), output=Literal["ok"])
    report = await run_batch(agent, rows, tmp_path / "out.csv")
    assert (report.done, the_engine().slots) == (8, 4)
    assert (
        report.usage.prompt_tokens - report.usage.cached_tokens < 2 * report.usage.prompt_tokens / 8
    )
    assert report.rows_per_minute >= 8 * 60 / report.seconds
