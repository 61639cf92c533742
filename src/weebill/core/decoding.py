"""Bytes to text, for every file that users give. chardet names any encoding but UTF-8."""

from __future__ import annotations

import codecs
import io
import re
from dataclasses import dataclass
from typing import BinaryIO

from weebill.core.errors import UsageError

_SAMPLE_BYTES = 50_000
_LEAD = 1.5
"""How much likelier than any other reading the best has to be."""
_LEAST_CONFIDENCE = 0.005
_WESTERN_PRIOR = 1.45
"""For cp1252, which Excel writes in the West. It is below the lead, so that a tie is refused."""
_POUNDS = re.compile(rb"(?<![A-Za-z\x80-\xff])\xa3\d")  # chardet takes £5 for Ł5


class NotText(ValueError):
    """The message completes "the file ..."."""


class UnsureEncoding(NotText):
    """It is text, but its encoding has to be named."""

    def with_remedy(self, option: str = "--encoding or encoding=") -> str:
        return f"{self}. Save it as UTF-8, or name its encoding with {option}"


@dataclass(frozen=True)
class Decoded:
    """`text` is exact: it has the file's own line ends."""

    text: str
    encoding: str = "utf-8"
    mark: str = ""

    @property
    def readable(self) -> str:
        return re.sub("\r+\n|\r", "\n", self.text).removesuffix("\x1a")

    @property
    def newline(self) -> str:
        """The line end that the file uses most."""
        both = self.text.count("\r\n")
        counts = {"\n": self.text.count("\n") - both, "\r\n": both}
        counts["\r"] = self.text.count("\r") - both
        return max(counts, key=counts.__getitem__)

    def encode(self, text: str) -> bytes:
        return (self.mark + text).encode(self.encoding)


def check_encoding(named: str | None) -> None:
    try:
        "a".encode(named or "utf-8")
    except LookupError:
        raise UsageError(f"{named!r} is not an encoding. Try one like 'cp1250'.") from None


def decode(data: bytes, named: str | None = None) -> Decoded:
    """Raises `NotText`. `named` is the encoding of what is not Unicode."""
    encoding = encoding_of(io.BytesIO(data), named)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise UnsureEncoding(f"is not valid {encoding} text at line {line}") from None
    mark = "\ufeff" * text.startswith("\ufeff")
    return Decoded(text[len(mark) :], encoding, mark)


def decode_loosely(data: bytes, named: str | None = None) -> str:
    """As `decode`, but a stray byte becomes U+FFFD. This is for what nobody can save again."""
    return data.decode(encoding_of(io.BytesIO(data), named), "replace").removeprefix("\ufeff")


def encoding_of(file: BinaryIO, named: str | None = None) -> str:
    """Raises `NotText`. Under this encoding, a byte order mark is read as U+FEFF."""
    sample = _sample(file)
    if b"\0" not in sample:
        if named and sample.isascii() and "a".encode(named) == b"a":
            return named
        if _is_utf8(sample, named):
            return "utf-8"

    import chardet  # only now, since it takes a while

    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        compat_names=False,
    )
    best = guesses[0]["encoding"]
    if best in ("utf-16", "utf-32"):  # an edit has to keep the byte order
        return f"{best}-le" if sample[0] == 0xFF else f"{best}-be"
    if best and best.startswith("utf") and guesses[0]["confidence"] > 0.5:
        return best.removesuffix("-sig")
    if best is None and not (named or "").lower().startswith("utf"):
        raise NotText("is binary, not text")
    return named or _clear_winner(sample, {g["encoding"] or "": g["confidence"] for g in guesses})


def _sample(file: BinaryIO) -> bytes:
    """The first line and those that tell encodings apart. Plain ones would drown the evidence."""
    start = file.read(4096)
    if b"\0" in start:  # its lines do not end at the byte of a line feed
        return start
    file.seek(0)
    sample = bytearray()
    while len(sample) < _SAMPLE_BYTES and (line := file.readline(16 << 20)):
        if not (sample and line.isascii()) or b"charset=" in line:
            sample += line
    return bytes(sample) + b"\n"  # or its last byte could pass for half of a character


def _is_utf8(sample: bytes, named: str | None) -> bool:
    """A file that is UTF-8 in part counts, so that it is refused at the line that is not."""
    text = sample.decode(errors="replace")
    invalid = text.count("\ufffd") - sample.count("\ufffd".encode())
    valid = len(text) - len(text.encode("ascii", "ignore")) - invalid
    return not invalid or sample.startswith(codecs.BOM_UTF8) or (valid >= invalid and not named)


def _clear_winner(sample: bytes, confidences: dict[str, float]) -> str:
    """Encodings that give the same text are one reading."""
    priors = {"cp1252": _WESTERN_PRIOR * (10 if _POUNDS.search(sample) else 1)}
    weights = {name: share * priors.get(name, 1) for name, share in confidences.items() if name}
    best, *others = sorted(weights, key=weights.__getitem__, reverse=True)
    text = sample.decode(best, "replace")
    rival = next((name for name in others if sample.decode(name, "replace") != text), best)
    if weights[best] < max(_LEAST_CONFIDENCE, _LEAD * weights[rival] * (rival != best)):
        raise UnsureEncoding(f"is not UTF-8, and may be {best} or {rival}")
    return best
