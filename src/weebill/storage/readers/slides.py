"""A PowerPoint deck. Each slide is a page, under its title and with its notes."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from weebill.storage.readers import office
from weebill.storage.readers.blocks import (
    Block,
    Grid,
    Heading,
    PageBreak,
    Unread,
    library,
    numbered,
)


def read(path: Path, _encoding: str | None) -> Iterator[Block]:
    pptx = library("pptx")
    pictured, hidden = [], []
    for number, slide in enumerate(pptx.Presentation(office.package(path)).slides, 1):
        if slide.element.get("show") in ("0", "false"):
            hidden.append(number)
            continue
        title = slide.shapes.title
        yield from (Heading(0, ""), PageBreak(number))
        if title is not None:
            yield Heading(1, " ".join(office.paragraphs(title.element)))
        for shape in slide.element.iter("{*}sp", "{*}graphicFrame"):
            is_copy = office.name_of(shape.getparent()) == "Fallback"
            if not is_copy and (title is None or shape is not title.element):
                yield from _content(shape, slide.part)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_placeholder) is not None:
            yield from office.paragraphs(notes.element)
        if any(True for _ in slide.element.iter("{*}pic", "{*}oleObj")):
            pictured.append(number)
    if pictured:
        yield Unread(f"the pictures and embedded files on {numbered('slide', pictured)}")
    if hidden:
        yield Unread(f"the hidden {numbered('slide', hidden)}")


def _content(shape: Any, part: Any) -> Iterator[Block]:
    rows: list[list[str]] = []
    for row in shape.iter("{*}tr"):
        cells = enumerate(row.iterfind("{*}tc"))
        rows.append(
            [
                rows[-1][at] if cell.get("vMerge") and rows else " ".join(office.paragraphs(cell))
                for at, cell in cells
            ]
        )
    yield from [Grid(rows)] if rows else office.paragraphs(shape)
    yield from office.graphics(shape, part)
