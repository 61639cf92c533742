import hashlib
import pickle

import gguf
import pytest
from engine.helpers import works

from weebill import engine
from weebill.core.errors import EngineError, ModelUnavailable, UsageError
from weebill.engine import EmbeddedModel, names
from weebill.engine.convert import convert
from weebill.engine.weights.gguf_header import read_header
from weebill.models import availability


def test_a_default_class_model_on_disk_wins_but_a_tiny_one_never_does(home, monkeypatch):
    monkeypatch.setenv("WEEBILL_MEMORY", "8GB")
    (home / "models").mkdir(parents=True)
    for added, expected in [
        ("smollm2-135m", "qwen3-1.7b"),
        ("smollm2-360m", "qwen3-1.7b"),
        ("granite-4.0-350m", "qwen3-1.7b"),
        ("smollm2-1.7b", "smollm2-1.7b"),
        ("smollm3-3b", "smollm3-3b"),
        ("granite-3.3-2b", "granite-3.3-2b"),
        ("qwen3-1.7b", "qwen3-1.7b"),
    ]:
        (home / "models" / f"{added}.gguf").touch()
        assert names.default().name == expected


def test_a_small_device_gets_the_small_default(home, monkeypatch):
    monkeypatch.setenv("WEEBILL_MEMORY", "1.5GB")
    assert names.default().name == "qwen3-0.6b"


def test_a_catalogue_model_is_the_same_under_its_hub_name():
    assert names.interpret("hf:HuggingFaceTB/SmolLM2-135M-Instruct").name == "smollm2-135m"
    assert names.interpret("SmolLM2-135M").name == "smollm2-135m"


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("smolm2-360m", "Did you mean 'smollm2-360m'"),
        ("acme/toy", "Did you mean 'hf:acme/toy'"),
        ("missing.gguf", "no model file"),
        ("hf:acme", "not a hub name"),
        ("hf:acme/toy/../../x.gguf", "not a hub name"),
        ("hf:acme/" + "x" * 500, "not a hub name"),
        ("x" * 5000, "no model called"),
        ("nul\0byte", "no model called"),
        (".", "is a folder"),
        ("minilm", "cannot chat"),
    ],
    ids=lambda value: ascii(value)[:24],
)
async def test_a_bad_name_is_unavailable_with_a_reason(hub, name, reason):
    state = await availability(name)
    assert state == "unavailable"
    assert reason in state.reason
    with pytest.raises((UsageError, ModelUnavailable), match=reason):
        await EmbeddedModel(name, download=True).prepare()
    assert hub.requests == []


@pytest.mark.parametrize(
    "option", [{"window": 0}, {"window": "big"}, {"threads": True}, {"download": "no"}]
)
def test_a_bad_option_fails_at_once_and_is_named(option):
    with pytest.raises(UsageError, match=next(iter(option))):
        EmbeddedModel(**option)


@pytest.mark.parametrize("name", ["WINDOW", "THREADS", "MEMORY", "IDLE"])
async def test_a_bad_variable_is_named(toy, monkeypatch, name):
    monkeypatch.setenv(f"WEEBILL_{name}", "plenty")
    with pytest.raises(UsageError, match=f"WEEBILL_{name}"):
        await EmbeddedModel(toy).prepare()


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda data: b"", "not a GGUF"),
        (lambda data: b"<html>Not found</html>", "not a GGUF"),
        (lambda data: data[:300], "truncated"),
        (lambda data: data[:-100], "truncated"),
        (lambda data: data[:4] + b"\x09" + data[5:], "version 9"),
        (lambda data: data[:8] + b"\xff" * 64, "damaged"),
    ],
)
async def test_a_bad_file_is_refused_without_starting_anything(toy, spoil, reason):
    toy.write_bytes(spoil(toy.read_bytes()))
    assert reason in (await availability(toy)).reason
    with pytest.raises(ModelUnavailable, match=reason):
        await EmbeddedModel(toy).prepare()
    assert engine.running() == []


async def test_a_model_that_llama_cpp_refuses_is_reported_in_its_words(toy):
    toy.write_bytes(toy.read_bytes().replace(b"llama", b"yllam"))
    with pytest.raises(EngineError, match="unknown model architecture"):
        await EmbeddedModel(toy).prepare()
    assert engine.running() == []


def test_our_header_reader_agrees_with_the_library(toy):
    header, reference = read_header(toy), gguf.GGUFReader(toy)
    assert header.parameters == sum(tensor.n_elements for tensor in reference.tensors)
    assert header.last_tensor[0] == reference.tensors[-1].data_offset
    assert header.markers == ("<|open|>", "<|close|>", "[switch role]")
    assert header.cache_bytes_per_token == 2 * 2 * (16 + 16) * 2  # layers, heads, key and value


@pytest.mark.parametrize(
    ("title", "expected"),
    [("Smollm2 1.7B Instruct", ("smollm2-1.7b", True, {"en"})), ("Toy", (None, False, None))],
)
async def test_a_file_is_recognised_by_its_metadata(home, checkpoint, tmp_path, title, expected):
    convert(checkpoint, tmp_path / "renamed.gguf", name=title)
    capabilities = await EmbeddedModel(tmp_path / "renamed.gguf").prepare()
    assert (capabilities.family, capabilities.weak, capabilities.languages) == expected
    assert capabilities.profile == "strict"


async def test_the_fingerprint_follows_the_file(toy):
    model = EmbeddedModel(toy)
    for _ in range(2):
        expected = hashlib.sha256(toy.read_bytes()).hexdigest()
        assert [await model.fingerprint(), await model.fingerprint()] == [expected] * 2
        toy.write_bytes(toy.read_bytes() + b"more")


async def test_a_model_in_use_can_be_sent_to_another_process(toy):
    model = EmbeddedModel(toy)
    await model.prepare()
    assert await works(pickle.loads(pickle.dumps(model)))
