"""Turns a file into sections of plain text, each with its heading or its page."""

from __future__ import annotations

import importlib
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

from weebill.core.decoding import NotText, UnsureEncoding, decode

MOST_BYTES = 50_000_000
MOST_CHARACTERS = 10_000_000
_UNDERLINED = re.compile(r"(?:\A|(?<=\n\n))(\w.*)\n([=-])\2{2,} *$", re.MULTILINE)


class Unreadable(Exception):
    """The message completes "the file ..."."""


class MissingReader(Unreadable):
    pass


@dataclass(frozen=True)
class Section:
    text: str
    heading: str = ""
    page: int | None = None


def read(path: Path, encoding: str | None) -> list[Section]:
    """Raises `Unreadable` for a file that is no use, and `OSError` for one that is out of reach."""
    if path.stat().st_size > MOST_BYTES:
        raise Unreadable(f"is larger than {MOST_BYTES // 10**6} MB")
    data = path.read_bytes()
    sections, characters = [], 0
    try:
        for section in READERS[path.suffix.lower()](data, encoding):
            characters += len(section.text)
            if characters > MOST_CHARACTERS:
                raise Unreadable(f"holds more than {MOST_CHARACTERS:,} characters")
            sections.append(section)
    except UnsureEncoding as error:
        raise Unreadable(error.with_remedy("--encoding or encoding=")) from None
    except NotText as error:
        raise Unreadable(str(error)) from None
    except Unreadable:
        raise
    except Exception as error:  # parsers raise all sorts for a damaged file
        raise Unreadable(f"is damaged ({type(error).__name__}: {error})") from error
    return sections


def _text(data: bytes, encoding: str | None) -> Iterator[Section]:
    pages = decode(data, encoding).readable.split("\f")
    for number, page in enumerate(pages, 1):
        yield Section(page, page=number if len(pages) > 1 else None)


def _markdown(data: bytes, encoding: str | None) -> Iterator[Section]:
    def lines() -> Iterator[tuple[int, str]]:
        fenced = False
        text = _UNDERLINED.sub(_with_hashes, decode(data, encoding).readable)
        for line in text.split("\n"):
            fenced ^= line.lstrip().startswith(("```", "~~~"))
            heading = None if fenced else re.match(r"(#{1,6})\s+(\S.*)", line)
            yield (len(heading[1]), heading[2].rstrip("# \t")) if heading else (0, line)

    return _under_headings(lines())


def _with_hashes(heading: re.Match[str]) -> str:
    return f"{'#' if heading[2] == '=' else '##'} {heading[1]}"


def _under_headings(lines: Iterable[tuple[int, str]]) -> Iterator[Section]:
    """From lines, each with its level as a heading or 0."""
    headings: dict[int, str] = {}
    body: list[str] = []
    for level, line in (*lines, (1, "")):
        if not level:
            body.append(line)
            continue
        text = "\n".join(body).strip()
        # A heading with nothing under it may be the very fact that is looked for.
        if text or (headings and level <= max(headings)):
            yield Section(text, " > ".join(list(headings.values())[-2:]))
        headings = {depth: title for depth, title in headings.items() if depth < level}
        headings[level], body = line, []


class _Page(HTMLParser):
    _UNSEEN = frozenset(("script", "style", "template", "noscript", "svg"))
    _BLOCKS = re.compile(
        "p|div|br|hr|li|dt|dd|tr|pre|table|blockquote|section|article|header|footer|nav|aside|"
        "figcaption|caption|summary|option|title|body|h[1-6]"
    )

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[tuple[int, list[str]]] = [(0, [])]
        self._unseen = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._unseen += tag in self._UNSEEN
        if tag in ("td", "th") and "".join(self.lines[-1][1]).strip():
            self.handle_data(" | ")
        elif self._BLOCKS.fullmatch(tag):
            level = int(tag[1]) + 1 if tag[1:].isdigit() else int(tag == "title")
            self.lines.append((0 if self._unseen else level, []))

    def handle_endtag(self, tag: str) -> None:
        self._unseen -= bool(self._unseen) and tag in self._UNSEEN
        if self._BLOCKS.fullmatch(tag):
            self.lines.append((0, []))

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.lines[-1][1].append(data)


def _html(data: bytes, encoding: str | None) -> Iterator[Section]:
    page = _Page()
    page.feed(decode(data, encoding).readable)
    page.close()
    lines = ((level, " ".join("".join(parts).split())) for level, parts in page.lines)
    return _under_headings((level, line) for level, line in lines if line)


def _pdf(data: bytes, _encoding: str | None) -> list[Section]:
    reader = _extra("pypdf").PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise Unreadable("is locked with a password")
    pages = [Section(page.extract_text(), page=n) for n, page in enumerate(reader.pages, 1)]
    if not any(page.text.strip() for page in pages):
        raise Unreadable("holds no text; if it is a scan, run OCR on it")
    return pages


def _docx(data: bytes, _encoding: str | None) -> Iterator[Section]:
    def lines() -> Iterator[tuple[int, str]]:
        for block in _extra("docx").Document(io.BytesIO(data)).iter_inner_content():
            if hasattr(block, "rows"):
                yield from ((0, " | ".join(c.text for c in row.cells)) for row in block.rows)
            else:
                heading = re.fullmatch(r"Heading (\d)", getattr(block.style, "name", None) or "")
                yield int(heading[1]) if heading else 0, block.text

    return _under_headings(lines())


def _extra(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise MissingReader('needs a reader: pip install "weebill[documents]"') from None


READERS: dict[str, Callable[[bytes, str | None], Iterable[Section]]] = {
    **dict.fromkeys((".txt", ".text", ".rst"), _text),
    **dict.fromkeys((".md", ".markdown", ".mdx"), _markdown),
    **dict.fromkeys((".html", ".htm", ".xhtml"), _html),
    ".pdf": _pdf,
    ".docx": _docx,
}
