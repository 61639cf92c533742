"""The text of a PDF's pages, with what is filled into its forms and noted on it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from weebill.storage.readers.blocks import Block, Unread, UnreadableFile, library, numbered
from weebill.storage.readers.text import paged

_STAMP_CHARS = 100
"""A scan may have this much text of its own: a page number, or the scanner's name."""
_LARGE_PIXELS = 250_000
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_BROKEN_WORD = re.compile(r"\b([^\W\d]+)[-\u00ad\u2010] ?\n ?([^\W\d]+)")
_HIDDEN = 2  # among an annotation's flags
_DEEPEST = 8


def read(path: Path, _encoding: str | None) -> Iterator[Block]:
    reader = library("pypdf").PdfReader(path)
    if reader.is_encrypted and not reader.decrypt(""):
        raise UnreadableFile("is locked with a password")
    pages: list[str] = []
    scans, pictured, damaged = [], [], []
    for number, page in enumerate(reader.pages, 1):
        try:
            text = "\n".join([page.extract_text(), *_annotations(page)])
            pixels = max(_pictures(page), default=0)
        except Exception:  # pypdf raises all sorts, and the other pages may be sound
            text = ""
            damaged.append(number)
        else:
            if not text.strip() or (pixels >= _LARGE_PIXELS and len(text) < _STAMP_CHARS):
                scans.append(number)
            elif pixels >= _LARGE_PIXELS or (pixels and len(text) < _STAMP_CHARS):
                pictured.append(number)
        pages.append(_LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text))
    words = set(re.findall(r"\w+(?:-\w+)*", " ".join(pages).casefold()))
    yield from paged(_BROKEN_WORD.sub(lambda cut: _mended(cut, words), page) for page in pages)
    if scans:
        yield Unread(f"{numbered('page', scans)} (blank or scanned; run OCR on a scan)")
    if damaged:
        yield Unread(f"{numbered('page', damaged)} (damaged)")
    if pictured:
        yield Unread(f"the pictures on {numbered('page', pictured)}")
    if reader.xfa and not reader.get_fields():
        yield Unread("its XFA form (print it to a new PDF)")


def _mended(cut: re.Match[str], words: set[str]) -> str:
    """The hyphen stays if the document writes it elsewhere, or if a name follows it."""
    start, end = cut.groups()
    is_compound = f"{start}-{end}".casefold() in words or (end[0].isupper() and not start.isupper())
    return f"{start}-{end}" if is_compound else start + end


def _annotations(page: Any) -> Iterator[str]:
    seen = set()
    for reference in page.annotations or ():
        note = reference.get_object()
        if note.get("/F", 0) & _HIDDEN:
            continue
        if note.get("/Subtype") == "/Widget":
            label = _inherited(note, "/TU") or _inherited(note, "/T")
            value = _inherited(note, "/V")
            line = f"{label}: {_filled_in(value)}" if value else ""
        else:
            line = str(note.get("/Contents", "")) if note.get("/Subtype") != "/Link" else ""
        if line and line not in seen:  # each button of a group holds the group's value
            seen.add(line)
            yield line.replace("\r", "\n")


def _inherited(field: Any, key: str) -> Any:
    for _ in range(_DEEPEST):
        if key in field:
            return field[key]
        field = field["/Parent"] if "/Parent" in field else {}  # noqa: SIM401 (get() leaves links)
    return None


def _filled_in(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(str(each.get_object()) for each in value)
    if isinstance(value, dict):  # a signature, or long text in a stream
        return str(value.get_data(), errors="replace") if hasattr(value, "get_data") else "signed"
    return str(value).removeprefix("/")


def _pictures(holder: Any, depth: int = 0) -> Iterator[int]:
    """The pixels of each, without unpacking any."""
    resources = _inherited(holder, "/Resources") or {}
    for reference in (_inherited(resources, "/XObject") or {}).values():
        drawn = reference.get_object()
        if drawn.get("/Subtype") == "/Image":
            yield int(drawn["/Width"]) * int(drawn["/Height"])
        elif depth < 1:
            yield from _pictures(drawn, depth + 1)
