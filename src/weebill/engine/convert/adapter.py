"""A LoRA adapter on disk, which is added to a checkpoint's tensors as they are read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from weebill.core.files import replacing
from weebill.engine.convert.checkpoint import Array, Checkpoint, Tensor, UnsupportedCheckpoint
from weebill.models.taught import Taught

_DOWN, _UP = ".lora_A.weight", ".lora_B.weight"


@dataclass(frozen=True)
class Adapter:
    weights: dict[str, Array]
    """Two thin matrices for each layer that it changes, under PEFT's names."""
    scale: float
    taught: Taught

    @classmethod
    def read(cls, path: Path) -> Self:
        with safe_open(path, framework="numpy") as file:
            notes = file.metadata()
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        return cls(weights, float(notes["scale"]), Taught.from_json(notes["taught"]))

    def write(self, path: Path) -> None:
        halved = {name: values.astype(np.float16) for name, values in self.weights.items()}
        with replacing(path) as file:
            file.write(save(halved, {"scale": repr(self.scale), "taught": self.taught.to_json()}))

    def merged_into(self, tensors: list[Tensor]) -> list[Tensor]:
        shapes = {tensor.name.removesuffix(".weight"): tensor.shape for tensor in tensors}
        for layer in (name.removesuffix(_UP) for name in self.weights if name.endswith(_UP)):
            shape = len(self.weights[layer + _UP]), self.weights[layer + _DOWN].shape[1]
            if shapes.get(layer) != shape:
                raise UnsupportedCheckpoint(f"the adapter is for another model, at {layer!r}")
        return [self._merged(tensor) for tensor in tensors]

    def _merged(self, tensor: Tensor) -> Tensor:
        layer = tensor.name.removesuffix(".weight")
        if layer + _UP not in self.weights:
            return tensor

        def load() -> Array:
            up, down = (self.weights[layer + part].astype(np.float32) for part in (_UP, _DOWN))
            return np.asarray(tensor.load().astype(np.float32) + self.scale * up @ down)

        return Tensor(tensor.name, tensor.shape, load)


class Adapted(Checkpoint):
    """A checkpoint as it is with the adapter merged in."""

    def __init__(self, folder: Path, weight_files: list[Path], adapter: Adapter) -> None:
        super().__init__(folder, weight_files)
        self._adapter = adapter

    def tensors(self) -> list[Tensor]:
        return self._adapter.merged_into(super().tensors())

    def chat_template(self) -> str:
        return self._adapter.taught.marked(super().chat_template())
