"""Dense Granite, which is Llama with four multipliers, in llama.cpp's terms."""

from collections.abc import Iterator
from typing import Any

import gguf

from weebill.engine.convert import bpe, llama
from weebill.engine.convert.checkpoint import Checkpoint, Tensor, UnsupportedCheckpoint

ARCHITECTURE = gguf.MODEL_ARCH.GRANITE


def describe(source: Checkpoint, writer: gguf.GGUFWriter) -> list[Tensor]:
    """Write the metadata, and return the tensors to store under their GGUF names."""
    config = _dense(source.config)
    llama.describe_layers(config, writer)
    writer.add_embedding_scale(config.get("embedding_multiplier", 1))
    writer.add_attention_scale(config.get("attention_multiplier", 1))
    writer.add_residual_scale(config.get("residual_multiplier", 1))
    writer.add_logit_scale(config.get("logits_scaling", 1))
    bpe.describe(source, writer)
    return llama.stored(config, [part for each in source.tensors() for part in _as_in_llama(each)])


def _dense(config: dict[str, Any]) -> dict[str, Any]:
    """Granite 4 calls itself a hybrid with experts, whether or not it has any of either."""
    if experts := config.get("num_local_experts"):
        raise UnsupportedCheckpoint(f"it is a Granite with {experts} experts, not a dense one")
    if config["model_type"] != "granitemoehybrid":
        return config
    layers = set(config.get("layer_types") or ["mamba"])
    if others := layers - {"attention", "full_attention"}:
        raise UnsupportedCheckpoint(f"it is a hybrid Granite, with {min(others)!r} layers")
    if (positions := config.get("position_embedding_type")) != "rope":
        raise UnsupportedCheckpoint(f"its position embedding is {positions!r}, not 'rope'")
    return config | {"intermediate_size": config["shared_intermediate_size"]}


def _as_in_llama(tensor: Tensor) -> Iterator[Tensor]:
    """Granite 4 keeps a layer's gate and its up projection in one matrix, the gate first."""
    layer, _, part = tensor.name.partition("shared_mlp.")
    if part == "input_linear.weight":
        half, width = tensor.shape[0] // 2, tensor.shape[1]
        yield Tensor(f"{layer}mlp.gate_proj.weight", (half, width), lambda: tensor.load()[:half])
        yield Tensor(f"{layer}mlp.up_proj.weight", (half, width), lambda: tensor.load()[half:])
    elif part == "output_linear.weight":
        yield Tensor(f"{layer}mlp.down_proj.weight", tensor.shape, tensor.load)
    else:
        yield tensor
