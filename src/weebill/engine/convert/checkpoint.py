"""A Hugging Face checkpoint on disk, read one tensor at a time."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches numpy the bfloat16 that most checkpoints use)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

Array = NDArray[Any]


class UnsupportedCheckpoint(ValueError):
    """The checkpoint uses something that the converter would get wrong."""


@dataclass(frozen=True)
class Tensor:
    """A tensor whose values are read only when they are about to be written."""

    name: str
    shape: tuple[int, ...]
    load: Callable[[], Array]


class Checkpoint:
    def __init__(self, folder: Path, weight_files: list[Path]) -> None:
        self.folder = folder
        self.weight_files = weight_files
        self.config = self.json("config.json")
        if not self.config:
            raise UnsupportedCheckpoint("it has no config.json")

    def json(self, name: str) -> dict[str, Any]:
        """The named JSON file, or an empty dict if the checkpoint has none."""
        return dict(json.loads(self.text(name) or "{}"))

    def text(self, name: str) -> str | None:
        path = self.folder / name
        return path.read_text(encoding="utf-8-sig") if path.is_file() else None

    def chat_template(self) -> str:
        settings = self.json("tokenizer_config.json")
        return self.text("chat_template.jinja") or settings.get("chat_template") or ""

    def tensors(self) -> list[Tensor]:
        found = []
        for path in self.weight_files:
            with safe_open(path, framework="numpy") as file:
                for name in file.keys():  # noqa: SIM118  (not a dict)
                    shape = tuple(file.get_slice(name).get_shape())
                    found.append(Tensor(name, shape, partial(_read, path, name)))
        return found


def _read(path: Path, name: str) -> Array:
    # Opened anew each time, so that the pages of earlier tensors do not stay mapped.
    with safe_open(path, framework="numpy") as file:
        return np.asarray(file.get_tensor(name))
