"""The few facts that we need from the head of a GGUF file.

`gguf.GGUFReader` makes numpy views of every token, which takes seconds; this takes milliseconds.
"""

import math
import mmap
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from weebill.core.errors import ModelUnavailable

_NUMBERS = dict(enumerate("BbHhIif?")) | {10: "Q", 11: "q", 12: "d"}
_STRING, _ARRAY = 8, 9
_CONTROL_TOKEN, _ADDED_TOKEN = 3, 4
_ADVICE = "Fetch it again; for one that weebill fetched, `weebill rm NAME` comes first."


@dataclass(frozen=True)
class GgufHeader:
    title: str
    architecture: str
    trained_window: int | None
    markers: tuple[str, ...]
    """The vocabulary's control tokens, and the added ones that its chat template writes."""
    parameters: int
    cache_bytes_per_token: int
    size: int
    last_tensor: tuple[int, int, int]
    """Its offset in the file, its number of values, and its GGML type."""


def read_header(path: Path) -> GgufHeader:
    try:
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise ModelUnavailable(
                    f"{path} is not a GGUF model file: it does not start as one. {_ADVICE}"
                )
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                return _parse(_Cursor(data), path)
    except OSError as error:
        raise ModelUnavailable(f"Cannot read the model {path}: {error.strerror}.") from None
    except (struct.error, LookupError, ValueError, TypeError, ArithmeticError):
        raise ModelUnavailable(f"{path} is truncated or damaged. {_ADVICE}") from None


def read_whole_header(path: Path) -> GgufHeader:
    """As `read_header`, and also sure that the file is as long as it says."""
    from gguf.constants import GGML_QUANT_SIZES  # Slow to import: it brings numpy.

    header = read_header(path)
    start, values, kind = header.last_tensor
    sizes = {int(known): size for known, size in GGML_QUANT_SIZES.items()}
    block_values, block_bytes = sizes.get(kind, (1, 0))
    end = start + values // block_values * block_bytes
    if header.size < end:
        raise ModelUnavailable(
            f"{path} is truncated: it has {header.size:,} of its {end:,} bytes. {_ADVICE}"
        )
    return header


class _Cursor:
    def __init__(self, data: mmap.mmap) -> None:
        self.data = data
        self.at = 4

    def numbers(self, code: str, count: int = 1) -> tuple[Any, ...]:
        form = struct.Struct(f"<{count}{code}")
        values = form.unpack_from(self.data, self.at)
        self.at += form.size
        return values

    def number(self, code: str) -> Any:
        return self.numbers(code)[0]

    def strings(self, count: int) -> list[bytes]:
        data, at, length_at, found = self.data, self.at, struct.Struct("<Q").unpack_from, []
        for _ in range(count):
            start = at + 8
            at = start + length_at(data, at)[0]
            found.append(data[start:at])
        self.at = at
        return found

    def text(self) -> str:
        return self.strings(1)[0].decode(errors="replace")

    def value(self) -> Any:
        kind = self.number("I")
        if kind != _ARRAY:
            return self.text() if kind == _STRING else self.number(_NUMBERS[kind])
        kind, count = self.number("I"), self.number("Q")
        return self.strings(count) if kind == _STRING else self.numbers(_NUMBERS[kind], count)


def _parse(cursor: _Cursor, path: Path) -> GgufHeader:
    if (version := cursor.number("I")) not in (2, 3):
        raise ModelUnavailable(f"{path} is in GGUF version {version}; the engine reads 2 and 3.")
    tensor_count, field_count = cursor.numbers("Q", 2)
    if (tensor_count + field_count) * 12 > len(cursor.data):
        raise ValueError("more entries than bytes")
    fields = {cursor.text(): cursor.value() for _ in range(field_count)}
    tensors = []
    for _ in range(tensor_count):
        cursor.text()
        values = math.prod(cursor.numbers("Q", min(cursor.number("I"), 8)))
        kind, offset = cursor.number("I"), cursor.number("Q")
        tensors.append((offset, values, kind))
    if not tensors:
        raise ModelUnavailable(f"{path} is a GGUF file without weights, so it is not a model.")

    offset, values, kind = max(tensors)
    data_start = cursor.at + -cursor.at % fields.get("general.alignment", 32)
    architecture = str(fields.get("general.architecture", ""))
    own = {key.removeprefix(f"{architecture}."): value for key, value in fields.items()}
    return GgufHeader(
        title=f"{fields.get('general.name', '')} {fields.get('general.basename', '')}".strip(),
        architecture=architecture,
        trained_window=own.get("context_length"),
        markers=_markers(fields),
        parameters=sum(values for _, values, _ in tensors),
        cache_bytes_per_token=_cache_bytes_per_token(own),
        size=len(cursor.data),
        last_tensor=(data_start + offset, values, kind),
    )


def _markers(fields: dict[str, Any]) -> tuple[str, ...]:
    """Other added tokens are ordinary words, such as the HTML tags of Gemma 3."""
    template = str(fields.get("tokenizer.chat_template", "")).encode()
    tokens, kinds = (fields.get(f"tokenizer.ggml.{key}", ()) for key in ("tokens", "token_type"))
    return tuple(
        token.decode(errors="replace")
        for token, kind in zip(tokens, kinds, strict=False)
        if kind == _CONTROL_TOKEN or (kind == _ADDED_TOKEN and token in template)
    )


def _cache_bytes_per_token(own: dict[str, Any]) -> int:
    """A 16-bit key and value for each attention head of each layer."""

    def by_layer(value: int | tuple[int, ...]) -> tuple[int, ...]:
        return value if isinstance(value, tuple) else (value,) * min(own.get("block_count", 1), 999)

    heads = by_layer(own.get("attention.head_count", 0))
    head_size = own.get("embedding_length", 0) // max((*heads, 1))
    width = own.get("attention.key_length", head_size) + own.get(
        "attention.value_length", head_size
    )
    cached_heads = sum(by_layer(own.get("attention.head_count_kv", heads)))
    return int(2 * width * cached_heads // own.get("full_attention_interval", 1))
