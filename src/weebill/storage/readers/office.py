"""What Word, PowerPoint and Excel files share: their archive, charts and diagrams."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree import ElementTree

from weebill.storage.readers.blocks import Block, Grid, UnreadableFile
from weebill.tables.ooxml import with_usual_namespaces
from weebill.tables.workbook import MOST_UNPACKED_BYTES

RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"

_LOCKED = b"\xd0\xcf\x11\xe0"


def check_archive(path: Path) -> None:
    with path.open("rb") as file:
        if file.read(4) == _LOCKED:
            raise UnreadableFile("is locked with a password, or is in Office's old format")
        if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MOST_UNPACKED_BYTES:
            raise UnreadableFile(f"unpacks to over {MOST_UNPACKED_BYTES // 10**6} MB")


def package(path: Path) -> BinaryIO:
    check_archive(path)
    return with_usual_namespaces(io.BytesIO(path.read_bytes()))


def name_of(element: Any) -> str:
    """Its tag, without the namespace."""
    return str(element.tag).rpartition("}")[2]


def paragraphs(element: Any) -> list[str]:
    """The text of the shapes below it."""
    lines = (
        "".join(
            "\n" if name_of(each) == "br" else each.text or ""
            for each in paragraph.iter()
            if name_of(each) in ("t", "br")
        )
        for paragraph in element.iterfind(".//{*}p")
    )
    return [line for line in lines if line.strip()]


def graphics(element: Any, part: Any) -> Iterator[Block]:
    """The charts and diagrams that `element` links to, which lie in parts of their own."""
    for tag, link in (("chart", "id"), ("relIds", "dm")):
        for found in element.iterfind(f".//{{*}}{tag}"):
            graphic = ElementTree.fromstring(part.rels[found.get(RELATION + link)].target_part.blob)
            yield from paragraphs(graphic)
            yield from _series(graphic)


def _series(chart: Any) -> Iterator[Grid]:
    def points(series: Any, *tags: str) -> dict[str, str]:
        found = (point for tag in tags for point in series.iterfind(f"{{*}}{tag}//{{*}}pt"))
        return {point.get("idx"): point.findtext("{*}v") or "" for point in found}

    for series in chart.iterfind(".//{*}ser"):
        labels, values = points(series, "cat", "xVal"), points(series, "val", "yVal")
        rows = [[labels.get(at, ""), value] for at, value in values.items()]
        yield Grid([["Category", series.findtext("{*}tx//{*}v") or "Value"], *rows])
