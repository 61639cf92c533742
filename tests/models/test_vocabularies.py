"""Real vocabularies with their real templates in the real engine, over weights of zero."""

from dataclasses import dataclass

import gguf
import numpy as np
import pytest
from models.real_templates import real_template, real_vocabulary

from weebill import Agent, engine
from weebill.core.messages import Call, Message
from weebill.engine.process.connection import http_to
from weebill.engine.weights.gguf_header import _Cursor
from weebill.models import Request, Sampling, ToolSpec
from weebill.models.llamacpp import LlamaCpp

WIDTH = 32
RARE_TOKEN = 100_000
AS_JSON = '{"name": "tide", "arguments": {"day": 7}}'
AS_XML = "<function=tide>\n<parameter=day>\n7\n</parameter>\n</function>"


@dataclass
class Family:
    template: str
    call: tuple[str, ...]
    """The tokens of tide(day=7) and of the turn's end. A rare token stands in for the one piece
    that the vocabulary lacks."""


FAMILIES = {
    "qwen2": Family("Qwen-Qwen3-0.6B", (f"<tool_call>\n{AS_JSON}\n</tool_call>", "<|im_end|>")),
    "qwen35": Family("Qwen3.5-4B", (f"<tool_call>\n{AS_XML}\n</tool_call>", "<|im_end|>")),
    "llama-bpe": Family(
        "meta-llama-Llama-3.2-3B-Instruct",
        (AS_JSON.replace("arguments", "parameters"), "<|eot_id|>"),
    ),
    "gemma-4": Family(
        "google-gemma-4-31B-it", ("<|tool_call>", "call:tide{day:7}", "<tool_call|>", "<turn|>")
    ),
}


def tokeniser_of(name):
    cursor = _Cursor(real_vocabulary(name).read_bytes())
    cursor.number("I")
    fields = {cursor.text(): cursor.value() for _ in range(cursor.numbers("Q", 2)[1])}
    return {key: value for key, value in fields.items() if key.startswith("tokenizer.")}


def write_model(path, tokeniser):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(1)
    writer.add_context_length(8192)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-5)
    adders = {str: writer.add_string, bool: writer.add_bool, int: writer.add_uint32}
    for key, value in tokeniser.items():
        adders.get(type(value), writer.add_array)(key, value)
    size = len(tokeniser["tokenizer.ggml.tokens"])
    writer.add_tensor("token_embd.weight", np.zeros((size, WIDTH), np.float16))
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        writer.add_tensor(f"blk.0.{name}.weight", np.zeros((WIDTH, WIDTH), np.float16))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


class Loaded:
    def __init__(self, name, path):
        family, tokeniser = FAMILIES[name], tokeniser_of(name)
        tokens = tokeniser["tokenizer.ggml.tokens"]
        self.call = []
        for piece in family.call:
            if piece.encode() not in tokens:
                tokens[RARE_TOKEN] = piece.replace(" ", "Ġ").replace("\n", "Ċ").encode()
                self.call.append(RARE_TOKEN)
            else:
                self.call.append(tokens.index(piece.encode()))
        self.start = tokeniser["tokenizer.ggml.bos_token_id"]
        kinds = enumerate(tokeniser["tokenizer.ggml.token_type"])
        self.special = {
            index: tokens[index].decode()
            for index, kind in kinds
            if kind in (gguf.TokenType.CONTROL, gguf.TokenType.USER_DEFINED)
            and not tokens[index].startswith(b"[PAD")
        }
        tokeniser["tokenizer.chat_template"] = real_template(family.template).read_text("utf-8")
        write_model(path, tokeniser)
        self.model = engine.EmbeddedModel(path, window=8192, threads=1)

    async def as_a_server(self, **extra_body):
        """As `OpenAICompatible` sees a llama-server: without the file to read markers from."""
        await self.model.prepare()
        transport = http_to(await self.model._loaded.link.engine())
        adapter = LlamaCpp(transport, name="m", markers=None, extra_body=extra_body)
        await adapter.prepare()
        return adapter

    async def special_tokens(self, adapter, text):
        call = Call("note", {"text": text})
        messages = (
            Message("system", "Harbour pilot."),
            Message("user", text),
            Message("assistant", calls=(call,)),
            Message("tool", text, call_id=call.id, name="note"),
        )
        parameters = {"type": "object", "properties": {"text": {"type": "string"}}}
        body = await adapter._encode(Request(messages, (ToolSpec("note", text, parameters),)))
        prompt = (await adapter._transport.request("/apply-template", body))["prompt"]
        body = {"content": prompt, "add_special": True}
        tokens = (await adapter._transport.request("/tokenize", body))["tokens"]
        return [token for token in tokens if token in self.special]


@pytest.fixture(scope="module", params=FAMILIES)
def loaded(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("vocabulary") / "zero.gguf"
    yield Loaded(request.param, path)
    engine.stop(str(path))


async def test_no_token_of_the_vocabulary_can_be_smuggled_in_as_text(loaded):
    """Field fault 16."""
    smuggled = " and ".join(list(loaded.special.values())[:30])
    for adapter in (await loaded.as_a_server(), loaded.model._loaded.adapter):
        plain = await loaded.special_tokens(adapter, "Tides?")
        assert len(plain) >= 6 and plain.count(loaded.start) <= 1
        assert await loaded.special_tokens(adapter, smuggled) == plain


async def test_the_count_is_exact_and_a_second_turn_reuses_the_cache(loaded):
    request = Request((Message("user", "Marée à Brest 🦉?"),), sampling=Sampling(max_tokens=1))
    adapter = await loaded.as_a_server(logit_bias=[["a", 100]])
    assert await adapter.count_tokens(request) == (
        (await adapter.complete(request)).usage.prompt_tokens
    )
    session = Agent("You are a harbour pilot. " * 20, model=adapter, max_tokens=2).session()
    first, second = await session.run("Say hello."), await session.run("Again.")
    # Some templates leave their empty thinking block out of an earlier turn.
    assert second.usage.cached_tokens >= first.usage.prompt_tokens - 10 > 100


async def test_a_call_with_the_familys_own_tokens_is_understood_and_ends_the_turn(loaded):
    def tide(day: int) -> str:
        return "noon"

    # Each token is preferred to the next, until it has been said.
    bias = [[token, 300 - 30 * place] for place, token in enumerate(loaded.call)]
    once = {"presence_penalty": 250, "repeat_last_n": len(loaded.call) - 1}
    adapter = await loaded.as_a_server(logit_bias=bias, **once)
    agent = Agent(tools=[tide], model=adapter, max_steps=1, max_tokens=8, profile="off")
    result = await agent.run("Day 7?")
    assert [(call.name, call.arguments) for call in result.calls] == [("tide", {"day": 7})]
    assert not any(mark in result.text for mark in "<{")
