import contextlib
import json
import math

import gguf
import numpy as np
import pytest
from engine import toy as toys
from engine.helpers import ask_engine, the_engine
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from weebill import engine
from weebill.engine.convert import UnsupportedCheckpoint, bpe, check, convert
from weebill.models.catalogue import CATALOGUE, EMBEDDER

TEXTS = [
    "Where is my order A-1024? It cost $1,299.50 on 2026-03-01.",
    "  leading, trailing and   inner spaces  \n\n\ttabs\r\nand lines\n",
    "I'm sure they'll say it isn't CamelCase or snake_case.",
    'def f(x):\n    return {"a": [1, 22, 333]}  # done',
    "Où est la gare ? Größe. Привет, мир! 你好，世界。🦉👍🏽",
]
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}


def llama3_frequency(frequency):
    wavelength = 2 * math.pi / frequency
    if wavelength < 16:
        return frequency
    if wavelength > 64:
        return frequency / 8
    smooth = (64 / wavelength - 1) / 3
    return (1 - smooth) * frequency / 8 + smooth * frequency


@pytest.mark.parametrize(
    "config",
    [
        {"rope_scaling": None},
        {"rope_scaling": LLAMA3_ROPE},
        toys.GRANITE,
        toys.GRANITE_4,
        toys.SMOLLM3,
    ],
    ids=["plain", "llama3", "granite", "granite4", "smollm3"],
)
async def test_the_converted_model_computes_what_the_original_does(home, tmp_path, config):
    weights = toys.write_checkpoint(tmp_path / "source", **config)
    convert(tmp_path / "source", tmp_path / "toy.gguf", name="Toy", quantisation="F16")
    await engine.EmbeddedModel(tmp_path / "toy.gguf").prepare()

    tokens = list(range(10, 250, 6))
    body = {"prompt": tokens, "n_predict": 1, "n_probs": 20, "temperature": 0}
    body["grammar"] = "root ::= [a-z]"  # Half a character would be held back, with its figures.
    answer = await ask_engine(the_engine(), "/completion", body)
    got = {t["id"]: t["logprob"] for t in answer["completion_probabilities"][0]["top_logprobs"]}

    frequencies = [500.0 ** (-index / 8) for index in range(8)]
    if config.get("rope_scaling"):
        frequencies = [llama3_frequency(each) for each in frequencies]
    expected = toys.log_probabilities(weights, tokens, frequencies, config)
    assert len(got) == 20
    assert list(got.values()) == pytest.approx(expected[list(got)], abs=0.05)


@pytest.mark.real_model
@pytest.mark.parametrize(
    ("model", "turn"),
    [
        ("smollm", "<|im_start|>user\nHi<|im_end|>\n"),
        ("granite", "<|start_of_role|>user<|end_of_role|><tools>\n<tool_call><|end_of_text|>\n"),
    ],
    ids=["smollm", "granite"],
)
async def test_a_real_model_tokenises_as_the_original_does(request, model, turn):
    name = request.getfixturevalue(model)
    original = Tokenizer.from_file(hf_hub_download(CATALOGUE[name].repo, "tokenizer.json"))
    await engine.EmbeddedModel(name).prepare()
    for text in [*TEXTS, turn]:
        answer = await ask_engine(the_engine(), "/tokenize", {"content": text, "add_special": True})
        assert answer["tokens"] == original.encode(text).ids, text


@pytest.mark.real_model
async def test_the_embedder_tokenises_as_the_original_does(smollm):
    original = Tokenizer.from_file(hf_hub_download(EMBEDDER.repo, "tokenizer.json"))
    original.no_padding()
    await engine.provide_embedder()
    for text in TEXTS:
        answer = await ask_engine(the_engine(), "/tokenize", {"content": text, "add_special": True})
        assert answer["tokens"] == original.encode(text).ids, text


def test_four_bit_models_keep_their_token_rows_at_eight_bits(checkpoint, tmp_path):
    convert(checkpoint, tmp_path / "toy.gguf", name="Toy", quantisation="Q4_0")
    kinds = {t.name: t.tensor_type.name for t in gguf.GGUFReader(tmp_path / "toy.gguf").tensors}
    assert kinds["token_embd.weight"] == kinds["output.weight"] == "Q8_0"
    assert kinds["blk.0.attn_q.weight"] == kinds["blk.1.ffn_down.weight"] == "Q4_0"
    assert kinds["output_norm.weight"] == "F32"


def test_quantised_values_stay_close(tmp_path):
    weights = toys.write_checkpoint(tmp_path / "source")
    convert(tmp_path / "source", tmp_path / "toy.gguf", name="Toy")
    tensors = {tensor.name: tensor for tensor in gguf.GGUFReader(tmp_path / "toy.gguf").tensors}
    stored = tensors["blk.1.ffn_up.weight"]
    values = gguf.dequantize(stored.data, stored.tensor_type)
    assert np.abs(values - weights["model.layers.1.mlp.up_proj.weight"]).max() < 0.005


def test_an_interrupted_conversion_leaves_nothing(checkpoint, tmp_path):
    def interrupt(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        convert(checkpoint, tmp_path / "toy.gguf", name="Toy", progress=interrupt)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ({"model_type": "mamba"}, "mamba"),
        ({"rope_scaling": {"rope_type": "yarn"}}, "yarn"),
        ({"hidden_act": "gelu"}, "gelu"),
        (toys.SMOLLM3 | {"no_rope_layers": [1, 0, 1, 0, 1]}, "not every fourth"),
        (toys.GRANITE_4 | {"layer_types": ["attention", "mamba"]}, "hybrid Granite, with 'mamba'"),
        (toys.GRANITE_4 | {"num_local_experts": 64}, "64 experts"),
        (toys.GRANITE_4 | {"position_embedding_type": "nope"}, "nope"),
        (toys.GRANITE | {"model_type": "granitemoe"}, "granitemoe"),
    ],
)
def test_what_would_be_converted_wrongly_is_refused(tmp_path, config, named):
    toys.write_checkpoint(tmp_path, **config)
    with pytest.raises(UnsupportedCheckpoint, match=named):
        convert(tmp_path, tmp_path / "toy.gguf", name="Toy")
    (tmp_path / "model.safetensors").unlink()
    with pytest.raises(UnsupportedCheckpoint, match=named):
        check(tmp_path)


@contextlib.contextmanager
def tokeniser_of_a_checkpoint(folder):
    toys.write_checkpoint(folder)
    tokeniser = json.loads((folder / "tokenizer.json").read_bytes())
    yield tokeniser
    (folder / "tokenizer.json").write_text(json.dumps(tokeniser))


@pytest.mark.parametrize(("ignore_merges", "tokens"), [(True, 1), (False, 2)])
async def test_a_known_word_skips_the_merges_only_if_it_did_in_the_original(
    home, tmp_path, ignore_merges, tokens
):
    split = {"type": "Split", "pattern": {"Regex": bpe._GPT4_SPLIT}}
    to_bytes = {"type": "ByteLevel", "add_prefix_space": False, "use_regex": False}
    with tokeniser_of_a_checkpoint(tmp_path / "source") as tokeniser:
        tokeniser["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": [split, to_bytes]}
        tokeniser["model"] |= {"merges": ["t h"], "ignore_merges": ignore_merges}
    convert(tmp_path / "source", tmp_path / "toy.gguf", name="Toy")
    await engine.EmbeddedModel(tmp_path / "toy.gguf").prepare()
    answer = await ask_engine(the_engine(), "/tokenize", {"content": "the"})
    assert len(answer["tokens"]) == tokens


def test_an_unknown_tokeniser_is_refused(tmp_path):
    with tokeniser_of_a_checkpoint(tmp_path) as tokeniser:
        tokeniser["pre_tokenizer"] = {"type": "Metaspace"}
    with pytest.raises(UnsupportedCheckpoint, match="tokeniser"):
        convert(tmp_path, tmp_path / "toy.gguf", name="Toy")
