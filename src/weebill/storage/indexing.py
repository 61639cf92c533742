"""Keeps the index of a folder in step with the files in it."""

from __future__ import annotations

import functools
import hashlib
import json
import logging
import os
import re
import stat
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from weebill.core import bridge
from weebill.core.errors import FormatError, UsageError
from weebill.core.jsonable import Plain
from weebill.storage import entries, readers
from weebill.storage.database import Database
from weebill.storage.excerpts import Excerpt, excerpts_of, storable
from weebill.storage.readers.blocks import MissingReader, UnreadableFile
from weebill.storage.search import OnProgress

log = logging.getLogger("weebill")

PASSAGES = "passages"
_FILES = "files"
_OF_A_FILE = "namespace = ? AND key BETWEEN ? AND ?"
_MOST_FILES = 20_000
_NOT_DOCUMENTS = ("node_modules", "__pycache__", "__MACOSX", "site-packages")
_MEDIA = re.compile(
    r".*\.(jpe?g|png|gif|webp|heic|tiff?|bmp|svg|mp[34]|m4a|wav|mov)", re.IGNORECASE
)
_MOST_WARNINGS = 20
_CLOCK_STEP_SECONDS = 2


@dataclass(frozen=True)
class IndexReport(Plain):
    """`files` can be searched. `skipped` says why each other one cannot.

    `partial` says what was left out of those that can, such as scanned pages.
    """

    files: int = 0
    updated: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    partial: dict[str, str] = field(default_factory=dict)


class FolderIndex:
    """A file's record holds its stamp, its passages' digest, its problem and what was left out."""

    def __init__(
        self, root: Path, database: Database, passage_chars: int, encoding: str | None
    ) -> None:
        self.is_one_file = root.is_file()
        self.sources: list[str] = []
        """The files that could be searched after the last refresh."""
        self._root = root
        self._database = database
        self._passage_chars = passage_chars
        self._encoding = encoding
        self._reported: set[str] = set()

    async def refresh(self, progress: OnProgress | None = None) -> IndexReport:
        present, media = await bridge.call_blocking(self._survey, own_thread=True)
        try:
            known = await self._database.read(_records)
        except FormatError:
            self._database.discard()
            known = {}
        removed = sorted(known.keys() - present.keys())
        for source in removed:
            await self._database.write(functools.partial(_forget, source=source), erase=False)
            del known[source]
        stale = [s for s, (_, stamp) in present.items() if known.get(s, [None])[0] != stamp]
        updated = []
        for done, source in enumerate(stale, 1):
            earlier = known.get(source, [None, None])[1]
            known[source] = await self._add(source, *present[source])
            updated += [source] * (known[source][1] != earlier and not known[source][2])
            if progress:
                progress(done, len(stale))
        if removed or stale:
            await self._database.write(lambda _: None)  # erases once, however many have changed
        skipped = {source: problem for source, (_, _, problem, _) in known.items() if problem}
        partial = {source: unread for source, (_, _, _, unread) in known.items() if unread}
        self.sources = [source for source in known if source not in skipped]
        self._warn(skipped, partial)
        skipped |= dict.fromkeys(media, "is a picture, a sound or a film")
        return IndexReport(len(self.sources), updated, removed, skipped, partial)

    def _warn(self, skipped: dict[str, str], partial: dict[str, str]) -> None:
        lines = {f"{source!r} {problem}" for source, problem in skipped.items()}
        lines |= {f"in {source!r}, {unread}" for source, unread in partial.items()}
        new, self._reported = sorted(lines - self._reported), lines
        for line in new[:_MOST_WARNINGS]:
            log.warning("Not searched: %s.", line)
        if more := new[_MOST_WARNINGS:]:
            log.warning("Not searched: %d more. The report of index() lists them.", len(more))

    async def _add(self, source: str, path: Path, stamp: list[int]) -> list[object]:
        passages: list[Excerpt] = []
        unread = ""
        problem = None
        # A file may change again within one tick of the file system's clock, unnoticed.
        settled = abs(time.time() - stamp[1] / 1e9) > _CLOCK_STEP_SECONDS
        try:
            passages, unread = await bridge.call_blocking(lambda: self._read(path), own_thread=True)
        except UnreadableFile as error:
            problem = storable(str(error))
            settled &= not isinstance(error, MissingReader)
        except OSError as error:
            problem, settled = f"cannot be read ({error.strerror})", False
        digest = hashlib.sha256(ascii(passages).encode()).hexdigest()
        record: list[object] = [stamp if settled else None, digest, problem, unread]
        title = _title(source)

        def write(db: Connection) -> None:
            if json.loads(entries.get(db, _FILES, source) or "[0, 0]")[1] != digest:
                _forget(db, source)
                for number, each in enumerate(passages):
                    key = json.dumps([source, each.page, number, each.rows, each.table_rows])
                    entries.put(db, PASSAGES, key, each.text, title=title)
            entries.put(db, _FILES, source, json.dumps(record), title=None)

        await self._database.write(write, erase=False)
        return record

    def _read(self, path: Path) -> tuple[list[Excerpt], str]:
        if not path.resolve().is_relative_to(self._root):
            raise UnreadableFile("is a link to a file outside the folder")
        sections, unread = readers.read(path, self._encoding)
        return list(excerpts_of(sections, self._passage_chars)), storable("; ".join(unread))

    def _survey(self) -> tuple[dict[str, tuple[Path, list[int]]], list[str]]:
        """The documents with their stamps, and the names of the media among them."""
        if not self._root.exists():
            self._database.discard()  # it holds the text of documents that are gone
            kind = "file" if self.is_one_file else "folder"
            raise UsageError(f"There is no {kind} {self._root}.")
        folder = self._root.parent if self.is_one_file else self._root
        documents, media = {}, []
        for path in [self._root] if self.is_one_file else _files_under(folder):
            source = storable(path.relative_to(folder).as_posix())
            if _MEDIA.fullmatch(path.name):
                media.append(source)
            elif stamp := _stamp(path):
                documents[source] = path, stamp
            if len(documents) > _MOST_FILES:
                raise UsageError(
                    f"{folder} holds over {_MOST_FILES:,} documents. Name a subfolder."
                )
        return documents, media


def stored(key: str, value: str) -> tuple[str, Excerpt]:
    """An entry's file and passage."""
    source, page, _, rows, table_rows = json.loads(key)
    return source, Excerpt(value, page, rows, table_rows)


def excerpts(db: Connection, source: str) -> list[Excerpt]:
    query = f"SELECT key, value FROM entries WHERE {_OF_A_FILE} ORDER BY id"
    return [stored(*row)[1] for row in db.execute(query, _bounds(source))]


def ids(db: Connection, source: str) -> range:
    """A file's passages are written together, so no other lies among them."""
    query = f"SELECT min(id), max(id) FROM entries WHERE {_OF_A_FILE}"
    first, last = db.execute(query, _bounds(source)).fetchone()
    return range(first, last + 1) if first else range(0)


def _bounds(source: str) -> tuple[str, str, str]:
    start = f"[{json.dumps(source)},"
    return PASSAGES, start, start + "~"


def _title(source: str) -> str:
    # The end of "LGPL-2.1" is no suffix.
    return re.sub(r"[_/-]+", " ", re.sub(r"\.[A-Za-z]\w*$", "", source))


def _files_under(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in _NOT_DOCUMENTS)
        # Word marks an open document with a file that starts with ~$.
        yield from (Path(parent, n) for n in sorted(names) if not n.startswith((".", "~$")))


def _stamp(path: Path) -> list[int] | None:
    try:
        status = path.stat()
    except OSError:  # deleted meanwhile, or a link to nothing
        return None
    is_file = stat.S_ISREG(status.st_mode)
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns] if is_file else None


def _records(db: Connection) -> dict[str, list[Any]]:
    rows = db.execute("SELECT key, value FROM entries WHERE namespace = ?", (_FILES,))
    return {source: json.loads(record) for source, record in rows}


def _forget(db: Connection, source: str) -> None:
    entries.remove(db, _OF_A_FILE, *_bounds(source))
    entries.remove(db, "namespace = ? AND key = ?", _FILES, source)
