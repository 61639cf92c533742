"""CSV files and Excel workbooks. Unlike a `Table`, this keeps titles, notes and ragged rows."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from weebill.storage.readers import office
from weebill.storage.readers.blocks import Block, Grid, Heading, Unread, bounded, numbered
from weebill.storage.readers.text import text_of
from weebill.tables import delimited, workbook


def delimited_text(path: Path, encoding: str | None) -> Iterator[Block]:
    lines = [f"{line}\n" for line in text_of(path, encoding).split("\n")]
    yield Grid(list(delimited.all_cells(lines)))


def excel(path: Path, _encoding: str | None) -> Iterator[Block]:
    office.check_archive(path)
    for name in workbook.sheet_names(path):
        rows = list(bounded(workbook.grid(path, name, units=True)))
        if any(cell != "" for row in rows for cell in row):
            yield from (Heading(1, name), Grid([list(map(str, row)) for row in rows]))
        if lacking := [
            line
            for line, row in enumerate(rows, 1)
            if any(isinstance(cell, workbook.Uncomputed) for cell in row)
        ]:
            where = f"sheet {name}, {numbered('row', lacking)}"
            yield Unread(f"formulas without results in {where} (open the file, and save it)")
    for name in workbook.sheet_names(path, visible=False):
        yield Unread(f"the hidden sheet {name}")
    yield Heading(0, "")
    yield from _outside_cells(path)


def _outside_cells(path: Path) -> Iterator[Block]:
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if re.fullmatch(r"xl/(comments[^/]*(/[^/]+)?|drawings/[^/]+)\.xml", name):
                root = ElementTree.fromstring(archive.read(name))
                yield from office.paragraphs(root)
                for note in root.iterfind(".//{*}comment"):
                    text = "".join(each.text or "" for each in note.iterfind(".//{*}t"))
                    yield f"Comment on {note.get('ref')}: {text}"
        if any(name.startswith("xl/media/") for name in archive.namelist()):
            yield Unread("its pictures")
