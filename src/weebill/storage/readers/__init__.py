"""Turns a file into sections of plain text, and says what of it could not be read."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path

from weebill.core.decoding import NotText, UnsureEncoding
from weebill.storage.readers import html, pdf, sheets, slides, text, word
from weebill.storage.readers.blocks import Block, Unread, UnreadableFile, bounded
from weebill.storage.readers.sections import Section, sections_of

MOST_BYTES = 50_000_000

_READERS: dict[str, Callable[[Path, str | None], Iterable[Block]]] = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), text.markdown),
    **dict.fromkeys((".html", ".htm", ".xhtml"), html.read),
    **dict.fromkeys((".csv", ".tsv", ".tab"), sheets.delimited_text),
    **dict.fromkeys((".xlsx", ".xlsm"), sheets.excel),
    ".pdf": pdf.read,
    ".docx": word.read,
    ".pptx": slides.read,
}
_OTHER_FORMATS = frozenset(
    ".doc .xls .ppt .odt .ods .odp .rtf .epub .pages .numbers .msg".split()  # noqa: SIM905
)


def read(path: Path, encoding: str | None) -> tuple[list[Section], list[str]]:
    """Its sections, and the parts that were left out. A file of any other name is taken for text.

    Raises `Unreadable` for a file that is no use, and `OSError` for one that is out of reach.
    """
    if path.suffix.lower() in _OTHER_FORMATS:
        raise UnreadableFile("is in a format that is not read; save it as PDF, DOCX, xlsx or text")
    if path.stat().st_size > MOST_BYTES:
        raise UnreadableFile(f"is larger than {MOST_BYTES // 10**6} MB")
    try:
        blocks = list(bounded(_READERS.get(path.suffix.lower(), text.plain)(path, encoding)))
    except UnsureEncoding as error:
        raise UnreadableFile(error.with_remedy()) from None
    except NotText as error:
        raise UnreadableFile(str(error)) from None
    except (UnreadableFile, PermissionError, FileNotFoundError):
        raise
    except Exception as error:  # parsers raise all sorts for a damaged file
        raise UnreadableFile(f"is damaged ({type(error).__name__}: {error})") from error
    unread = [block.what for block in blocks if isinstance(block, Unread)]
    sections = list(sections_of(blocks))
    if unread and not sections:
        raise UnreadableFile(f"holds no text, only {' and '.join(unread)}")
    return sections, unread
