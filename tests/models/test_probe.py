"""What is learnt about a server before the first request."""

import asyncio

import pytest
from models.wire import pose_as_ollama, refusal, says

from weebill import Agent
from weebill.errors import ModelUnavailable, RemoteModelRefused
from weebill.models import Anthropic, OpenAICompatible
from weebill.models.probe import Probe
from weebill.tools import Policy


@pytest.mark.parametrize("host", ["openrouter.ai", "api.openai.com", "x.googleapis.com"])
async def test_a_known_provider_is_asked_nothing(host):
    async def ask(*request):
        pytest.fail(f"asked {request}")

    assert (await Probe(ask, f"https://{host}/v1", 1).server("m")).hosted


async def test_no_evidence_means_native_and_is_asked_for_once(wire):
    model = OpenAICompatible(wire.url, "m")
    assert (await model.prepare()).native_tools
    asked = len(wire.seen)
    await model.prepare()
    assert len(wire.seen) == asked
    assert all(seen.body is None for seen in wire.seen)


async def test_ollamas_window_is_taken_to_be_small_until_it_says(wire):
    model = pose_as_ollama(wire, capabilities=["completion"])
    first = await model.prepare()
    assert (first.window, first.native_tools) == (4096, False)
    wire.pages["/api/ps"] = {"models": [{"name": "small:latest", "context_length": 32768}]}
    assert (await model.prepare()).window == 32768


async def test_ollama_is_told_not_to_think(wire):
    model = pose_as_ollama(wire, capabilities=["tools", "thinking"], parameters="num_ctx  8192")
    wire.replies = [says("One"), says("Two")]
    await model.chat("Hi")
    await model.chat("Hi", thinking=True)
    assert [chat["reasoning_effort"] for chat in wire.chats] == ["none", "medium"]
    assert (await model.prepare()).window == 8192


async def test_a_model_that_ollama_relays_is_remote(wire):
    model = pose_as_ollama(wire, remote_host="https://provider.test")
    await model.prepare()
    assert model.remote


async def test_local_only_refuses_a_relayed_model_on_its_first_run(wire):
    model = pose_as_ollama(wire, remote_host="https://provider.test")
    wire.replies = [says("Hello")]
    with pytest.raises(RemoteModelRefused):
        await Agent(model=model, policy=Policy(local_only=True)).run("My secret")
    assert wire.chats == []


@pytest.mark.parametrize("name", ["glm:cloud", "gpt-oss:120b-cloud", "a/b:8B-Cloud ", "x:1b:cloud"])
async def test_local_only_refuses_a_cloud_name_without_any_request(wire, name):
    for model in (
        OpenAICompatible(wire.url, name),
        OpenAICompatible(wire.url, "small", extra_body={"model": name}),
        Anthropic(name, url=wire.url),
    ):
        with pytest.raises(RemoteModelRefused):
            await Agent(model=model, policy=Policy(local_only=True)).run("My secret")
    assert wire.seen == []
    assert not OpenAICompatible(wire.url, "word-cloud:1b").remote


@pytest.mark.parametrize("name", ["SMALL", "library/small"])
async def test_local_only_refuses_a_relayed_model_under_another_spelling(wire, name):
    pose_as_ollama(wire, remote_host="https://provider.test")
    for model in (OpenAICompatible(wire.url, name), Anthropic(name, url=wire.url)):
        with pytest.raises(RemoteModelRefused):
            await Agent(model=model, policy=Policy(local_only=True)).run("My secret")
    assert not any("secret" in str(seen.body) for seen in wire.seen)


async def test_local_only_sends_nothing_while_ollama_cannot_say_where_a_model_runs(wire):
    model = pose_as_ollama(wire)
    wire.pages["/api/show"] = refusal("Busy", 503)
    with pytest.raises(ModelUnavailable, match="not known whether"):
        await Agent(model=model, policy=Policy(local_only=True)).run("My secret")
    assert wire.chats == []


async def test_vllm(wire):
    wire.pages["/v1/models"] = {"data": [{"id": "m", "owned_by": "vllm", "max_model_len": 2048}]}
    wire.replies = [says("Hello")]
    model = OpenAICompatible(wire.url, window=9000)
    await model.chat("Hi")
    assert wire.chats[0]["chat_template_kwargs"] == {"enable_thinking": False}
    assert (await model.prepare()).window == 2048


async def test_lm_studio(wire):
    wire.pages = {
        "/props": {"error": "Unexpected endpoint or method."},
        "/v1/models": {"data": [{"id": "m", "owned_by": "organization_owner"}]},
        "/api/v0/models": {"data": [{"id": "m", "state": "loaded", "loaded_context_length": 2048}]},
    }
    assert (await OpenAICompatible(wire.url).prepare()).window == 2048


async def test_a_loading_llama_server_is_waited_for(wire):
    answers = [refusal("Loading model", 503), {"chat_template_caps": {"supports_tools": False}}]
    wire.pages["/props"] = lambda: answers.pop(0)
    assert not (await OpenAICompatible(wire.url, "m").prepare()).native_tools


async def test_an_empty_listing(wire):
    wire.pages["/v1/models"] = {"data": None}
    with pytest.raises(ModelUnavailable, match="lists no model"):
        await OpenAICompatible(wire.url).prepare()


async def test_runs_that_start_together_share_one_probe_and_its_failure(wire):
    model = OpenAICompatible(wire.url)
    failures = await asyncio.gather(*(model.prepare() for _ in range(20)), return_exceptions=True)
    assert len({id(each) for each in failures if "404" in str(each)}) == 20
    assert len(wire.seen) == 1
    wire.pages["/v1/models"] = {"data": [{"id": "m", "max_model_len": 99}]}
    first, *others = (asyncio.ensure_future(model.prepare()) for _ in range(20))
    await asyncio.sleep(0)
    first.cancel()
    assert {each.window for each in await asyncio.gather(*others)} == {99}
    assert [each.path for each in wire.seen].count("/props") == 1


@pytest.mark.parametrize(
    ("file", "meta", "expected"),
    [
        ("/m/Qwen3-8B-Q4_K_M.gguf", {"n_params": 8_190_735_360}, ("strict", False, "qwen3-1.7b")),
        ("/m/Qwen3-14B-Q4_K_M.gguf", {"n_params": 14_768_307_200}, ("gentle", False, "qwen3-1.7b")),
        ("/m/mine.gguf", {"n_params": 3_000_000_000}, ("strict", False, None)),
        ("/m/mine.gguf", None, ("gentle", False, None)),
        ("/m/smollm2-360m.gguf", None, ("strict", True, "smollm2-360m")),
    ],
)
async def test_a_llama_servers_small_model_gets_the_checks(wire, file, meta, expected):
    wire.pages = {
        "/props": {"chat_template": "tools", "model_path": file},
        "/v1/models": {"data": [{"id": "listed", "meta": meta}]},
    }
    found = await OpenAICompatible(wire.url, "any").prepare()
    assert (found.profile, found.weak, found.family) == expected


@pytest.mark.parametrize(
    ("size", "more", "profile"),
    [(2e9, {}, "strict"), (27e9, {}, "gentle"), (2e9, {"remote_host": "https://x.test"}, "gentle")],
)
async def test_ollamas_small_model_gets_the_checks(wire, size, more, profile):
    model = pose_as_ollama(wire, model_info={"general.parameter_count": int(size)}, **more)
    assert (await model.prepare()).profile == profile
