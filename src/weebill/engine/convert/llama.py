"""The Llama architecture, in llama.cpp's terms."""

import math
from typing import Any

import gguf
import numpy as np

from weebill.engine.convert import bpe
from weebill.engine.convert.checkpoint import Array, Checkpoint, Tensor, UnsupportedCheckpoint

ARCHITECTURE = gguf.MODEL_ARCH.LLAMA


def describe(source: Checkpoint, writer: gguf.GGUFWriter) -> list[Tensor]:
    """Write the metadata, and return the tensors to store under their GGUF names."""
    describe_layers(source.config, writer)
    bpe.describe(source, writer)
    return stored(source.config, source.tensors())


def describe_layers(config: dict[str, Any], writer: gguf.GGUFWriter) -> None:
    if config.get("hidden_act", "silu") != "silu":
        raise UnsupportedCheckpoint(f"its activation is {config['hidden_act']!r}, not 'silu'")
    heads, kv_heads, head_size = _heads(config)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(kv_heads)
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(_rope(config)["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])


def stored(config: dict[str, Any], originals: list[Tensor]) -> list[Tensor]:
    """Transformers' tensors, named and laid out as llama.cpp reads them."""
    heads, kv_heads, head_size = _heads(config)
    names = gguf.get_tensor_name_map(ARCHITECTURE, config["num_hidden_layers"])
    tensors = _rope_factors(_rope(config), head_size)
    for tensor in originals:
        if tensor.name.endswith("rotary_emb.inv_freq"):
            continue
        name = names.get_name(tensor.name, try_suffixes=(".weight", ".bias"))
        if name is None:
            raise UnsupportedCheckpoint(f"it has an unknown tensor, {tensor.name!r}")
        if ".attn_q." in name or ".attn_k." in name:
            tensor = _with_paired_rows(tensor, heads if ".attn_q." in name else kv_heads)
        tensors.append(Tensor(name, tensor.shape, tensor.load))
    return tensors


def _heads(config: dict[str, Any]) -> tuple[int, int, int]:
    """How many there are for queries, how many for keys and values, and the size of each."""
    heads = config["num_attention_heads"]
    size = config.get("head_dim") or config["hidden_size"] // heads
    return heads, config.get("num_key_value_heads") or heads, size


def _rope(config: dict[str, Any]) -> dict[str, Any]:
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    theta = float(rope.get("rope_theta") or config.get("rope_theta") or 10_000)
    return {**rope, "rope_theta": theta}


def _with_paired_rows(tensor: Tensor, heads: int) -> Tensor:
    """Transformers rotates row i of a head with row i + half; llama.cpp rotates neighbours."""

    def load() -> Array:
        halves = tensor.load().reshape(heads, 2, -1, *tensor.shape[1:])
        return halves.swapaxes(1, 2).reshape(tensor.shape)

    return Tensor(tensor.name, tensor.shape, load)


def _rope_factors(rope: dict[str, Any], head_size: int) -> list[Tensor]:
    """Llama 3 slows its long rotary waves down; llama.cpp wants one divisor for each wave."""
    kind = rope.get("rope_type") or rope.get("type") or "default"
    if kind == "default":
        return []
    if kind != "llama3":
        raise UnsupportedCheckpoint(f"it scales positions by {kind!r}")
    wavelengths = 2 * math.pi * rope["rope_theta"] ** (np.arange(0, head_size, 2) / head_size)
    turns = rope["original_max_position_embeddings"] / wavelengths
    low, high = rope["low_freq_factor"], rope["high_freq_factor"]
    kept = np.clip((turns - low) / (high - low), 0, 1)
    divisors = 1 / (kept + (1 - kept) / rope["factor"])
    return [Tensor("rope_freqs.weight", divisors.shape, lambda: divisors)]
