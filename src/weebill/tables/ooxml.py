"""Office's "Strict Open XML" files, which its Python readers do not know."""

from __future__ import annotations

import io
import re
import zipfile
from typing import BinaryIO

_STRICT = re.compile(rb"""(?<==["'])http://purl\.oclc\.org/ooxml/(\w+)/""")
_USUAL = rb"http://schemas.openxmlformats.org/\1/2006/"


def with_usual_namespaces(file: BinaryIO) -> BinaryIO:
    """The file itself, or a copy of a strict one. Check how large it unpacks first."""
    archive = zipfile.ZipFile(file)
    if "_rels/.rels" not in archive.namelist() or not _STRICT.search(archive.read("_rels/.rels")):
        return file
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as written:
        for name in archive.namelist():
            part = archive.read(name)
            is_markup = name.endswith((".xml", ".rels"))
            written.writestr(name, _STRICT.sub(_USUAL, part) if is_markup else part)
    return copy
