"""Bytes to text, for every file that users give. chardet names any encoding but UTF-8."""

from __future__ import annotations

import codecs
import io
import re
from dataclasses import dataclass
from typing import BinaryIO

from weebill.core.errors import UsageError

_SAMPLE_BYTES = 12_000  # chardet scores the first 16 KB
_ASCII = bytes(range(128))
_CERTAIN = 0.75  # as from a byte order mark, or a page that declares its encoding
_WINDOWS = tuple(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259)))
_USUAL = (*_WINDOWS, "gb18030", "big5hkscs", "euc_jis_2004", "koi8-r")
"""Any other encoding is used only if it is certain."""
_LOOKALIKES = ("mac-latin2", "cp437", "utf-7", "hz")  # ordinary files are taken for these
_MEANT = {"ascii": "utf-8", "iso8859-1": "cp1252", "shift_jis_2004": "cp932"}
_LEAD, _MARGIN = 1.25, 0.01
"""The best reading has to be this far ahead. chardet's "confidence" alone is only a similarity."""
_WESTERN_MARGIN = 0.003  # the prior for cp1252, by far the commonest
_POUND = re.compile(rb"(?<![A-Za-z\x80-\xff])\xa3(?=(?:k|m|bn)?(?![A-Za-z.\x80-\xff]))")
"""chardet knows only letters, and takes £5 for Ł5. So it is not shown a £ outside a word."""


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
    if is_narrow := b"\0" not in sample:
        if named and sample.isascii() and "a".encode(named) == b"a":
            return named
        if _is_utf8(sample, named):
            return "utf-8"
        sample = _POUND.sub(b"", sample)

    import chardet  # only now, since it takes a while

    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        exclude_encodings=_LOOKALIKES,
        prefer_superset=is_narrow,  # so what is left as ASCII is cp1252
        compat_names=False,
    )
    best, is_certain = guesses[0]["encoding"], guesses[0]["confidence"] > _CERTAIN
    if best in ("utf-16", "utf-32"):  # an edit has to keep the byte order
        return f"{best}-le" if sample[0] == 0xFF else f"{best}-be"
    if best and best.startswith("utf") and is_certain:
        return best.removesuffix("-sig")
    if best is None and not (named or "").lower().startswith("utf"):
        raise NotText("is binary, not text")
    if best and is_certain:
        return named or _MEANT.get(best, best)
    return named or _beyond_doubt(sample, {g["encoding"] or "": g["confidence"] for g in guesses})


def _beyond_doubt(sample: bytes, scores: dict[str, float]) -> str:
    best = next((name for name in scores if name in _USUAL), "")
    # Many encodings agree on a few accents. An edit should add its own in the commonest.
    is_western = best and not _difference(sample, best, "cp1252")
    margin = _WESTERN_MARGIN if is_western else _MARGIN
    if scores.get(best, 0) < margin:
        raise UnsureEncoding("is not UTF-8, and its encoding is unclear")
    for rival, score in scores.items():
        bar = score * _LEAD + margin if rival in _USUAL else score
        if bar > scores[best] and (both := _difference(sample, best, rival)):
            raise UnsureEncoding(f"is not UTF-8, and may be {both}")
    return "cp1252" if is_western else best


def _difference(sample: bytes, one: str, other: str) -> str:
    """The first word that two encodings read differently, in both readings."""
    for word in re.split(rb"[\s,;]", sample):
        first, second = word.decode(one, "replace"), word.decode(other, "replace")
        if first != second:
            return f"{one} ({first[:30]!r}) or {other} ({second[:30]!r})"
    return ""


def _sample(file: BinaryIO) -> bytes:
    """The first line, the first ones that are not ASCII, and each later one with a new byte."""
    start = file.read(4096)
    if b"\0" in start:  # its lines do not end at the byte of a line feed
        return start
    file.seek(0)
    sample, seen = bytearray(), _ASCII
    while line := file.readline(16 << 20):
        new = line.translate(None, seen if len(sample) > _SAMPLE_BYTES else _ASCII)
        if new or not sample or (len(sample) < _SAMPLE_BYTES and b"charset=" in line):
            sample += line
            seen = bytes({*seen, *new})
    return bytes(sample) + b"\n"  # or its last byte could pass for half of a character


def _is_utf8(sample: bytes, named: str | None) -> bool:
    """A file that is UTF-8 in part counts, so that it is refused at the line that is not."""
    text = sample.decode(errors="replace")
    invalid = text.count("\ufffd") - sample.count("\ufffd".encode())
    valid = len(text) - len(text.encode("ascii", "ignore")) - invalid
    return not invalid or sample.startswith(codecs.BOM_UTF8) or (valid >= invalid and not named)
