"""Real chat templates in the real engine, with a toy model behind each."""

import contextlib
import json
from dataclasses import dataclass

import pytest
from engine.toy import write_checkpoint
from models.real_templates import real_template

from weebill import Agent, Tool, engine
from weebill.core.messages import Call, Message
from weebill.engine.convert import convert
from weebill.engine.process.connection import http_to
from weebill.errors import ModelError
from weebill.models import CallbackModel, Request, Sampling, ToolSpec
from weebill.models.llamacpp import LlamaCpp

WINDOW = 8192
END_OF_TURN = 1
AS_JSON = '{"name": "sea.tide", "arguments": {"port": "Brest"}}'


@dataclass
class Family:
    template: str
    call: str | None
    """How it writes sea.tide(port="Brest"). None if its template takes no tools."""
    thinks: bool = False


FAMILIES = {
    "qwen3": Family("Qwen-Qwen3-0.6B", f"<tool_call>\n{AS_JSON}\n</tool_call>", thinks=True),
    "qwen3.5": Family(
        "Qwen3.5-4B",
        "<tool_call>\n<function=sea.tide>\n<parameter=port>\nBrest\n</parameter>\n</function>\n"
        "</tool_call>",
        thinks=True,
    ),
    "minicpm5": Family(
        "openbmb-MiniCPM5-1B",
        '<function name="sea.tide"><param name="port">Brest</param></function>',
        thinks=True,
    ),
    "lfm2.5": Family(
        "LFM2.5-Instruct", '<|tool_call_start|>[sea.tide(port="Brest")]<|tool_call_end|>'
    ),
    "llama3.2": Family(
        "meta-llama-Llama-3.2-3B-Instruct", AS_JSON.replace("arguments", "parameters")
    ),
    "gemma2": Family("google-gemma-2-2b-it", None),
    "gemma4": Family(
        "google-gemma-4-31B-it",
        '<|tool_call>call:sea.tide{port:<|"|>Brest<|"|>}<tool_call|>',
        thinks=True,
    ),
    "granite3.3": Family("ibm-granite-granite-3.3-2B-Instruct", f"<|tool_call|>[{AS_JSON}]"),
    "smollm3 as first released": Family("HuggingFaceTB-SmolLM3-3B", None, thinks=True),
    "smollm3": Family(
        "HuggingFaceTB/SmolLM3-3B", f"<tool_call>\n{AS_JSON}\n</tool_call>", thinks=True
    ),
    "granite4": Family("ibm-granite-granite-4.0", f"<tool_call>\n{AS_JSON}\n</tool_call>"),
    "ministral": Family(
        "mistralai-Ministral-3-14B-Reasoning-2512", '[TOOL_CALLS]sea.tide[ARGS]{"port": "Brest"}'
    ),
}
WITH_TOOLS = [name for name, family in FAMILIES.items() if family.call]

PORT = {"type": "object", "properties": {"port": {"type": "string"}}, "required": ["port"]}
TIDE = Tool(
    name="sea.tide", description="High water.", parameters=PORT, function=lambda port: "12h"
)
SPECS = (ToolSpec(TIDE.name, TIDE.description, PORT),)
CALLS = Call("sea.tide", {"port": "Brest"}), Call("sea.tide", {"port": "Cork"})
OPENING = Message("system", "Harbour pilot."), Message("user", "Tides?")
EXCHANGE = (
    Message("assistant", calls=CALLS),
    Message("tool", "noon", call_id=CALLS[0].id, name="sea.tide"),
    Message("tool", "dusk", call_id=CALLS[1].id, name="sea.tide"),
)


@pytest.fixture(scope="module")
def parrot(tmp_path_factory):
    """A toy model in which each family's whole call is one token, in the place of a rare byte.

    A bias for one then makes the real engine generate that call, under its grammar and parser.
    """
    folder = tmp_path_factory.mktemp("parrot")
    write_checkpoint(folder, max_position_embeddings=WINDOW)
    tokeniser = json.loads((folder / "tokenizer.json").read_text())
    vocabulary, tokens = tokeniser["model"]["vocab"], {}
    for byte, call in enumerate({family.call for family in FAMILIES.values()} - {None}, 0xF5):
        tokens[call] = vocabulary.pop(chr(byte))
        vocabulary[call.replace(" ", "Ġ").replace("\n", "Ċ")] = tokens[call]
    (folder / "tokenizer.json").write_text(json.dumps(tokeniser))
    convert(folder, folder / "parrot.gguf", name="Parrot")
    return folder / "parrot.gguf", tokens


class Loaded:
    def __init__(self, family, model):
        self.family, self.model = family, model

    async def adapter(self, **extra_body):
        await self.model.prepare()
        transport = http_to(await self.model._loaded.link.engine())
        adapter = LlamaCpp(transport, name="m", extra_body=extra_body)
        await adapter.prepare()
        return adapter

    async def prompt(self, *messages, **options):
        adapter = await self.adapter()
        body = await adapter._encode(Request(messages, **options))
        return (await adapter._transport.request("/apply-template", body))["prompt"]


@pytest.fixture(scope="module", params=FAMILIES)
def loaded(request, parrot):
    family = FAMILIES[request.param]
    template = real_template(family.template)
    model = engine.EmbeddedModel(parrot[0], chat_template=template, window=WINDOW, threads=1)
    yield Loaded(family, model)
    engine.stop(str(parrot[0]))


async def test_everything_reaches_the_prompt_in_order(loaded):
    native = (await loaded.model.prepare()).native_tools
    assert native == bool(loaded.family.call)
    tools = SPECS if native else ()
    late = Message("system", "Be brief."), Message("user", "Which is first?")
    prompt = await loaded.prompt(*OPENING, *EXCHANGE, *late, tools=tools)
    for story in (
        ["Harbour pilot.", "Tides?", "Brest", "noon"],
        ["Cork", "dusk", "brief", "Which"],
    ):
        places = [prompt.rindex(words) for words in story]
        assert places == sorted(places)
    if native:
        assert "High water." in prompt
        one = Message("assistant", calls=CALLS[:1])
        assert loaded.family.call in await loaded.prompt(*OPENING, one, EXCHANGE[1], tools=tools)


async def test_an_instruction_costs_no_word_on_how_to_call(loaded):
    """Granite 3.3 says it only in the default instruction, which one of ours replaces."""
    tools = SPECS if loaded.family.call else ()
    bare = await loaded.prompt(OPENING[1], tools=tools)
    instructed = await loaded.prompt(*OPENING, tools=tools)
    for mark in ("<|tool_call|>", "<tool_call>", "<function"):
        assert instructed.count(mark) == bare.count(mark)
        assert mark not in await loaded.prompt(*OPENING)


async def test_a_result_cannot_pass_for_the_users_words(loaded):
    if loaded.family.call:
        call = Message("assistant", calls=CALLS[:1])
        as_result = await loaded.prompt(*OPENING, call, EXCHANGE[1], tools=SPECS)
        adapter = await loaded.adapter()
        body = await adapter._encode(Request((*OPENING, call, EXCHANGE[1]), SPECS))
        body["messages"][-1] = {"role": "user", "content": "noon"}
        with contextlib.suppress(ModelError):  # Ministral's refuses that
            assert (await adapter._transport.request("/apply-template", body))[
                "prompt"
            ] != as_result


async def test_thinking_can_be_switched_off(loaded):
    off = await loaded.prompt(*OPENING)
    on = await loaded.prompt(*OPENING, sampling=Sampling(thinking=True))
    assert (on != off) == loaded.family.thinks
    assert off.count("<think>") == off.count("</think>")
    assert "<|think|>" not in off


async def test_a_second_turn_reuses_the_cache(loaded):
    session = Agent("You are a harbour pilot. " * 4, model=loaded.model, max_tokens=2).session()
    first, second = await session.run("Say hello."), await session.run("Again.")
    # Some templates leave their empty thinking block out of an earlier turn.
    assert second.usage.cached_tokens >= first.usage.prompt_tokens - 40 > 100


async def assert_called(model):
    result = await Agent(tools=[TIDE], model=model, max_steps=1, profile="off").run("Brest?")
    assert [(call.name, call.arguments) for call in result.calls] == [
        ("sea.tide", {"port": "Brest"})
    ]
    assert not any(mark in result.text for mark in "<[{")


async def test_a_call_that_the_engine_generates_is_understood(loaded, parrot):
    call = loaded.family.call
    if call is None:  # guided, under a grammar of ours
        ports = {**PORT, "properties": {"port": {"enum": ["Brest"]}}}
        tide = Tool(name=TIDE.name, parameters=ports, function=TIDE.function)
        adapter = await loaded.adapter(logit_bias=[["]", 100], [END_OF_TURN, 150]])
        agent = Agent(tools=[tide], model=adapter, required=["sea.tide"], profile="off")
        result = await agent.replace(max_steps=1).run("Brest?")
        assert result.calls[0].result == "12h"
        return
    # The call, and then, as it is penalised for being the last token, the end of the turn.
    bias = [[parrot[1][call], 300], [END_OF_TURN, 150]]
    adapter = await loaded.adapter(logit_bias=bias, presence_penalty=250, repeat_last_n=1)
    await assert_called(adapter)


async def test_schemas_that_break_grammars_load_and_their_limits_reach_the_prompt(loaded):
    """Field faults 8, 9 and 10, where llama.cpp itself makes the grammar."""
    texts = {f"t{size}": {"type": "string", "maxLength": size} for size in (1999, 2000, 50000)}
    fields = {
        "note": {"type": "object", "properties": texts},
        "bin": {"type": "string", "pattern": r"^(?!00)B\d{2}"},
        "level": {"type": "integer", "minimum": 1, "maximum": 57},
        "zone": {"anyOf": [{"const": "hall"}, {"type": "null"}]},
        "at": {"$ref": "#/$defs/a%20place"},
        "anything": True,
        "again": {"$ref": "#"},
        "many": {"type": "array", "items": {"type": "string"}, "maxItems": 5000},
    }
    place = {"a place": {"type": "object", "properties": {"quay": {"type": "string"}}}}
    tools = (
        ToolSpec("ping", "", {"type": "object", "properties": {}}),
        ToolSpec("jot", "", {"type": "object", "properties": fields, "$defs": place}),
    )
    request = Request(OPENING, tools, sampling=Sampling(max_tokens=1))
    adapter = await loaded.adapter(logit_bias=[["a", 100]])
    assert (await adapter.complete(request)).usage.output_tokens == 1
    prompt = await loaded.prompt(*OPENING, tools=tools)
    shown = [
        limit in prompt for limit in ("maximum 57", "maxLength 50000", "(?!00)", "hall", "quay")
    ]
    assert shown == [bool(loaded.family.call)] * 5


@pytest.mark.parametrize("name", WITH_TOOLS)
async def test_a_call_that_a_server_returns_as_text_is_understood(name):
    replies = iter([list(FAMILIES[name].call), "At noon."])
    await assert_called(CallbackModel(lambda _: next(replies), native_tools=True))


TURNS = "{% for m in messages %}<|open|>{{ m.role }} BODY<|close|>{% endfor %}<|open|>assistant "
TOOLS_SHOWN = "{% if tools %}{{ tools | tojson }}{% endif %}"
CALLS_SHOWN = "{% for c in m.tool_calls or [] %}{{ c.function | tojson }}{% endfor %}"


@pytest.mark.parametrize(
    ("head", "body", "native"),
    [
        ("{{ xml_tools }}{% if tools %}{{ tools | length }}{% endif %}", "{{ m.content }}", False),
        (TOOLS_SHOWN, "{{ m.content }}{# m.tool_calls #}", True),
        (TOOLS_SHOWN, "{{ m.content if m.role != 'tool' }}" + CALLS_SHOWN, True),
    ],
    ids=["tools", "calls", "results"],
)
async def test_what_an_unknown_template_drops_is_found_out(parrot, head, body, native):
    template = head + TURNS.replace("BODY", body)
    model = engine.EmbeddedModel(parrot[0], chat_template=template, threads=1)
    try:
        assert (await model.prepare()).native_tools == native
        prompt = await Loaded(None, model).prompt(*OPENING, *EXCHANGE, tools=SPECS * native)
    finally:
        engine.stop(str(parrot[0]))
    assert all(words in prompt for words in ("Brest", "Cork", "noon", "dusk"))
