"""A Word document as it reads with every tracked change accepted.

python-docx opens it. Its `Paragraph.text` leaves out insertions, content controls, fields, text
boxes and notes, so the elements are walked here.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from weebill.storage.readers import office
from weebill.storage.readers.blocks import Block, Heading, Unread, library, table_of
from weebill.storage.readers.office import name_of
from weebill.storage.readers.word_styles import Styles, W, setting

# A text box is stored twice, the second time as a fallback.
_UNSEEN = frozenset(("del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "rt"))
_OFF = (None, "0", "false", "off")
_SIGNS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOT_READ = {"pic": "picture", "imagedata": "picture", "OLEObject": "embedded file"}
_NOT_READ |= {"altChunk": "embedded file"}


def read(path: Path, _encoding: str | None) -> Iterator[Block]:
    docx = library("docx")
    main = docx.Document(office.package(path)).part
    parts: dict[str, list[Any]] = {}
    for relation in main.rels.values():
        if not relation.is_external:
            parts.setdefault(relation.reltype.rpartition("/")[2], []).append(relation.target_part)

    def roots(*kinds: str) -> list[Any]:
        return [ElementTree.fromstring(each.blob) for k in kinds for each in parts.get(k, ())]

    notes = {
        (name_of(note), note.get(W + "id")): note
        for root in roots("footnotes", "endnotes", "comments")
        for note in root
    }
    walk = _Walk(main, Styles(roots("styles"), roots("numbering")), notes)
    yield from walk.blocks(main.element.body)
    yield Heading(0, "")
    margins = (str(block) for root in roots("header", "footer") for block in walk.blocks(root))
    yield from dict.fromkeys(margins)
    left_out = [_NOT_READ.get(name_of(each)) for each in _visible(main.element.body)]
    for kind in dict.fromkeys(filter(None, left_out)):
        yield Unread(f"{left_out.count(kind)} {kind}{'s' * (left_out.count(kind) > 1)}")


class _Walk:
    def __init__(self, part: Any, styles: Styles, notes: dict[tuple[str, Any], Any]) -> None:
        self._part, self._styles, self._notes = part, styles, notes

    def blocks(self, container: Any) -> Iterator[Block]:
        for element in _visible(container, stop_at=("p", "tbl")):
            if name_of(element) == "tbl":
                yield from self._table(element)
            elif name_of(element) == "p":
                yield from self._paragraph(element)

    def _paragraph(self, paragraph: Any) -> Iterator[Block]:
        pieces: list[str] = []
        beside: list[Block] = []
        for element in _visible(paragraph, stop_at=("txbxContent",)):
            name = name_of(element)
            if name == "t":
                pieces.append(element.text or "")
            elif name == "txbxContent":
                beside += self.blocks(element)
            elif name == "graphicData" and element.get("uri", "").endswith(("chart", "diagram")):
                beside += office.graphics(element, self._part)
            elif name in ("checkBox", "ddList"):
                pieces.append(_chosen(element))
            elif name.endswith("Reference"):
                pieces.append(self._note(name.removesuffix("Reference"), element.get(W + "id")))
            else:
                pieces.append(_SIGNS.get(name, ""))
        if (text := "".join(pieces)).strip():
            text = f"{self._styles.next_number(paragraph)} {text}".lstrip()
            level = self._styles.heading_level(paragraph)
            yield Heading(level, text) if level else text
        yield from beside

    def _note(self, kind: str, id: str | None) -> str:
        """It is put where it is referred to, so that a passage has its own small print."""
        note = self._notes.pop((kind, id), None)
        if note is None:
            return ""
        text = " ".join(map(str, self.blocks(note))).strip()
        return f" (comment: {text})" if kind == "comment" else f" ({text})"

    def _table(self, table: Any) -> list[Block]:
        rows: list[list[list[Block]]] = []
        for row in _children(table, "tr"):
            cells: list[list[Block]] = [[]] * int(setting(row, "trPr/gridBefore") or 0)
            for cell in _children(row, "tc"):
                continues = setting(cell, "tcPr/vMerge") not in (None, "restart")
                above = rows[-1][len(cells) : len(cells) + 1] if continues and rows else []
                cells += above or [list(self.blocks(cell))]
                cells += [[]] * (min(int(setting(cell, "tcPr/gridSpan") or 1), 63) - 1)
            rows.append(cells)
        return table_of(rows)


def _chosen(field: Any) -> str:
    """What a form's box or list shows."""
    if name_of(field) == "ddList":
        entries = [entry.get(W + "val", "") for entry in field.iterfind(W + "listEntry")]
        return "".join(entries[int(setting(field, "result") or 0) :][:1])
    state = setting(field, "checked")
    state = setting(field, "default") if state is None else state
    return "☐ " if state in _OFF else "☒ "


def _children(parent: Any, name: str) -> Iterator[Any]:
    return (each for each in _visible(parent, stop_at=(name,)) if name_of(each) == name)


def _visible(parent: Any, stop_at: tuple[str, ...] = ()) -> Iterator[Any]:
    """The elements below it in their order, but none inside those named in `stop_at`."""
    for element in parent:
        name = name_of(element)
        hidden = name == "r" and setting(element, "rPr/vanish") not in _OFF
        if name not in _UNSEEN and not hidden:
            yield element
            if name not in stop_at:
                yield from _visible(element, stop_at)
