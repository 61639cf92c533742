"""Turn a safetensors checkpoint into a quantised GGUF file, without torch."""

import math
import os
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Format

from weebill.engine.convert import bert, granite, llama, smollm3
from weebill.engine.convert.adapter import Adapted, Adapter
from weebill.engine.convert.checkpoint import Checkpoint, Tensor, UnsupportedCheckpoint

__all__ = ["UnsupportedCheckpoint", "check", "convert"]

_FAMILIES = {
    "llama": llama,
    "smollm3": smollm3,
    "granite": granite,
    "granitemoehybrid": granite,
    "bert": bert,
}
_VALUES_AT_ONCE = 1 << 20  # Small enough for the processor's cache, and for a prompt cancel.


def convert(
    folder: Path,
    target: Path,
    *,
    name: str,
    quantisation: str = "Q8_0",
    adapter: Path | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> None:
    """Write `target` whole or not at all, holding one tensor in memory at a time.

    `quantisation` is Q4_0, Q8_0 or F16. An `adapter` is merged in. `progress` gets the bytes
    written and the bytes in all, and stops the conversion by raising.
    """
    files = sorted(folder.glob("model*.safetensors"))
    source = Adapted(folder, files, Adapter.read(adapter)) if adapter else Checkpoint(folder, files)
    family = _family(source)
    if not source.weight_files:
        raise UnsupportedCheckpoint("it has no model*.safetensors file")

    unfinished = target.with_name(target.name + ".part")
    writer = gguf.GGUFWriter(unfinished, gguf.MODEL_ARCH_NAMES[family.ARCHITECTURE])
    try:
        writer.add_name(name)
        writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantisation}"])
        writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
        tensors = family.describe(source, writer)
        _write(writer, tensors, Format[quantisation], progress)
        writer.close()
        with unfinished.open("rb+") as file:
            os.fsync(file.fileno())
        unfinished.replace(target)
    finally:
        try:
            writer.close()
        finally:
            unfinished.unlink(missing_ok=True)


def check(folder: Path) -> None:
    """Refuse a checkpoint by its small files, before its weights are fetched."""
    source = Checkpoint(folder, weight_files=[])
    _family(source).describe(source, gguf.GGUFWriter(None, "unwritten"))


def _family(source: Checkpoint) -> ModuleType:
    kind = source.config.get("model_type", "")
    if kind not in _FAMILIES:
        raise UnsupportedCheckpoint(
            f"its architecture is {kind!r}, not Llama, SmolLM3 or dense Granite"
        )
    return _FAMILIES[kind]


def _write(
    writer: gguf.GGUFWriter,
    tensors: list[Tensor],
    wanted: Format,
    progress: Callable[[int, int], None],
) -> None:
    formats = [_format(tensor, wanted) for tensor in tensors]
    total = 0
    for tensor, stored in zip(tensors, formats, strict=True):
        size = math.prod(gguf.quant_shape_to_byte_shape(tensor.shape, stored))
        writer.add_tensor_info(tensor.name, tensor.shape, np.dtype("float32"), size, stored)
        total += size
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()

    done = 0
    for tensor, stored in zip(tensors, formats, strict=True):
        rows = tensor.load().reshape(-1, tensor.shape[-1])
        step = max(1, _VALUES_AT_ONCE // tensor.shape[-1])
        parts = []
        for start in range(0, len(rows), step):
            parts.append(gguf.quantize(rows[start : start + step].astype(np.float32), stored))
            done += parts[-1].nbytes
            progress(done, total)
        writer.write_tensor_data(np.concatenate(parts))


def _format(tensor: Tensor, wanted: Format) -> Format:
    if len(tensor.shape) == 1 or tensor.name.startswith(("position_embd.", "token_types.")):
        return Format.F32
    if tensor.shape[-1] % gguf.GGML_QUANT_SIZES[wanted][0]:
        return Format.F16
    if wanted is Format.Q4_0 and tensor.name.startswith(("token_embd.", "output.")):
        return Format.Q8_0  # Every token's score comes straight from these rows.
    return wanted
