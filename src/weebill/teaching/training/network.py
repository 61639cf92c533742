"""A base model in PyTorch, with a LoRA adapter on each of its linear layers."""

from __future__ import annotations

import types
from pathlib import Path
from typing import Any, NamedTuple

import peft
import torch
import transformers
from torch.nn import functional

from weebill.engine.convert.adapter import Adapter
from weebill.engine.errors import DoesNotFit, size_text
from weebill.engine.hardware import machine
from weebill.engine.settings import number_from_environment
from weebill.models.taught import Taught
from weebill.teaching.training.packing import Pack

RANK = 16  # 13 MB for a 350M model
_SCALE = 2
_PEFT_PREFIX = "base_model.model."
_BLOCK_TOKENS = 128
_KEPT_VALUES = 25  # for the backward pass: about so many for each token, layer and unit of width


class _Block(NamedTuple):
    rows: slice
    columns: torch.Tensor
    visible: torch.Tensor


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    _mask: None,
    *,
    blocks: list[_Block],
    scaling: float,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """A run of tokens at a time, over just the keys that it sees. A mask alone saves no work."""
    parts = [
        functional.scaled_dot_product_attention(
            query[:, :, block.rows],
            key.index_select(2, block.columns),
            value.index_select(2, block.columns),
            block.visible,
            scale=scaling,
            enable_gqa=True,
        )
        for block in blocks
    ]
    return torch.cat(parts, 2).transpose(1, 2), None


def _adapted(layer: Any, values: torch.Tensor) -> torch.Tensor:
    """What PEFT's layer computes, without its passes over the output to scale and to add."""
    rows = values.flatten(0, -2)
    down, up = (each["default"].weight.to(rows.dtype) for each in (layer.lora_A, layer.lora_B))
    output: torch.Tensor = layer.base_layer(rows).addmm_(rows @ down.T * _SCALE, up.T)
    return output.unflatten(0, values.shape[:-1])


transformers.AttentionInterface.register("weebill_blocks", _attend)


class Network:
    """`start` is an adapter to go on from."""

    def __init__(self, folder: Path, start: Path | None = None) -> None:
        gpu = torch.accelerator.current_accelerator(check_available=True)
        self.device = gpu or torch.device("cpu")
        torch.set_num_threads(number_from_environment("WEEBILL_THREADS", 1) or machine.threads())
        self._dtype = torch.bfloat16 if _is_fast_in_bfloat16(self.device) else torch.float32
        self._check_fit(folder)
        transformers.logging.disable_progress_bar()
        base: Any = transformers.AutoModelForCausalLM.from_pretrained(
            folder, dtype=self._dtype, attn_implementation="weebill_blocks", local_files_only=True
        )
        torch.manual_seed(0)
        lora = peft.LoraConfig(r=RANK, lora_alpha=RANK * _SCALE, target_modules="all-linear")
        self._model: Any = peft.get_peft_model(base.to(self.device), lora).train()
        self._config = base.config
        for layer in self._model.modules():
            if isinstance(layer, peft.tuners.lora.Linear):
                layer.forward = types.MethodType(_adapted, layer)
        if start:
            weights = Adapter.read(start).weights
            self.restore({name: torch.tensor(values) for name, values in weights.items()})

    def parameters(self) -> list[torch.Tensor]:
        return [each for each in self._model.parameters() if each.requires_grad]

    def weights(self) -> dict[str, torch.Tensor]:
        state = peft.get_peft_model_state_dict(self._model, save_embedding_layers=False)
        return {name.removeprefix(_PEFT_PREFIX): values for name, values in state.items()}

    def restore(self, weights: dict[str, torch.Tensor]) -> None:
        named = {_PEFT_PREFIX + name: values for name, values in weights.items()}
        peft.set_peft_model_state_dict(self._model, named)

    def adapter(self, taught: Taught) -> Adapter:
        weights = {name: each.float().cpu().numpy() for name, each in self.weights().items()}
        return Adapter(weights, _SCALE, taught)

    def loss(self, pack: Pack) -> torch.Tensor:
        _, tokens, weights = (self._tensor(each) for each in zip(*pack.targets, strict=True))
        losses = functional.cross_entropy(self.logits(pack), tokens, reduction="none")
        return (losses * weights).sum() / weights.sum()

    def log_odds(self, pack: Pack, one: int, other: int) -> list[float]:
        """Of one token against the other, at each target."""
        with torch.no_grad():
            logits = self.logits(pack)
        return [float(row[one] - row[other]) for row in logits]

    def logits(self, pack: Pack) -> torch.Tensor:
        """A row for each target. The output layer, the largest by far, sees no other token."""
        self._recompute_if_need_be(len(pack.tokens))
        output = self._model(
            input_ids=self._tensor([pack.tokens]),
            position_ids=self._tensor([pack.positions]),
            logits_to_keep=self._tensor([target.after for target in pack.targets]),
            blocks=self._blocks(pack),
            use_cache=False,
        )
        logits: torch.Tensor = output.logits[0].float()
        return logits

    def _blocks(self, pack: Pack) -> list[_Block]:
        visible, blocks = self._tensor(pack.visible()), []
        for start in range(0, len(visible), _BLOCK_TOKENS):
            rows = slice(start, start + _BLOCK_TOKENS)
            columns = visible[rows].any(0).nonzero()[:, 0]
            blocks.append(_Block(rows, columns, visible[rows, columns]))
        return blocks

    def _tensor(self, values: Any) -> torch.Tensor:
        return torch.tensor(values, device=self.device)

    def _recompute_if_need_be(self, tokens: int) -> None:
        """Where memory is short, a layer's values are worked out twice rather than kept."""
        size = self._config.num_hidden_layers * self._config.hidden_size * self._dtype.itemsize
        if tokens * size * _KEPT_VALUES > self._free_bytes():
            self._model.activation_checkpointing_enable()

    def _check_fit(self, folder: Path) -> None:
        stored = sum(file.stat().st_size for file in folder.glob("model*.safetensors"))
        needed, free = stored // 2 * self._dtype.itemsize, self._free_bytes()
        if needed > free:
            raise DoesNotFit(
                f"Training this model needs more than {size_text(needed)} of memory, and "
                f"{size_text(free)} is free. Choose a smaller base."
            )

    def _free_bytes(self) -> int:
        if self.device.type == "cuda":
            cached = torch.cuda.memory_reserved() - torch.cuda.memory_allocated()
            return int(torch.cuda.mem_get_info()[0] + cached)
        return machine.free_memory()


def _is_fast_in_bfloat16(device: torch.device) -> bool:
    """Where it is only emulated, it is several times slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    able = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(able.get("avx512_bf16") or able.get("amx_bf16"))
