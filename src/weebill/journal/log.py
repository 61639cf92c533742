"""The journal's file: one JSON object a line, only ever appended to."""

from __future__ import annotations

import codecs
import contextlib
import datetime as dt
import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from weebill.core.errors import FormatError
from weebill.core.files import make_folder, privately, sync_folder
from weebill.core.jsonable import Json
from weebill.core.versions import check_version
from weebill.journal import disk
from weebill.journal.blobs import Blobs
from weebill.journal.errors import EventTooLarge, JournalError

FORMAT = 1
BULKY = ("arguments", "before", "after", "result", "reverse")

_FORMAT_OF_LINE = re.compile(rb'^(?:\xef\xbb\xbf)?\{"format": ?(\d{1,9})', re.MULTILINE)
_NEEDED = ("id", "time", "phase", "tool")
_GLANCE = 4096


def timestamp(moment: dt.datetime) -> str:
    """In UTC and of one width, so that times compare as text."""
    return moment.astimezone(dt.UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


@dataclass
class LogPosition:
    """How far a reader has got."""

    offset: int = 0
    line: int = 0


class Log:
    """Its locks and blobs lie in a folder beside it, named like it with `.data` added."""

    def __init__(self, path: Path, most_bytes: int, damaged: Callable[[int], object]) -> None:
        self.path = path
        self.folder = path.with_name(path.name + ".data")
        self.blobs = Blobs(self.folder / "blobs")
        self._most_bytes = most_bytes
        self._damaged = damaged

    def lock(self, name: str) -> Path:
        try:
            make_folder(self.folder)
        except OSError as error:
            raise self._unwritable(error) from error
        return self.folder / f"{name}.lock"

    def append(self, fields: Json, *, spill: bool = False) -> Json:
        """The record, once it is on the disk. If too large, it is refused or `spill`s to a blob."""
        now = timestamp(dt.datetime.now(dt.UTC))
        record = {"format": FORMAT, "id": os.urandom(6).hex(), "time": now, **fields}
        line = _line(record)
        try:
            if len(line) > self._most_bytes:
                if not spill:
                    raise EventTooLarge(
                        f"{fields['tool']} was not run: its record would take {len(line):,} bytes, "
                        f"and the journal's max_event_bytes is {self._most_bytes:,}."
                    )
                bulk = {name: record.pop(name) for name in BULKY if name in record}
                record["spilled"] = self.blobs.keep(_line(bulk))
                line = _line(record)
            with disk.locked(self.lock("append")):
                self._write(line)
        except OSError as error:
            raise self._unwritable(error) from error
        return record

    def records(self, place: LogPosition | None = None) -> Iterator[Json]:
        """Those that were there when reading began, one at a time. `place` moves along."""
        place = place or LogPosition()
        try:
            end = self._settled_size()
            file = self.path.open("rb")
        except FileNotFoundError:
            return
        except OSError as error:
            raise JournalError(f"{self.path} cannot be read: {error.strerror}.") from error
        with file:
            self._check(file.read(_GLANCE), b"")
            file.seek(place.offset)
            for line in file:
                if place.offset >= end:
                    return
                place.offset += len(line)
                place.line += 1
                if record := self._parse(line):
                    yield record
                elif line.removeprefix(codecs.BOM_UTF8).strip():
                    self._damaged(place.line)

    def _settled_size(self) -> int:
        """Taken between appends, so that a line that is being written does not look torn."""
        if self.folder.is_dir():
            with contextlib.suppress(OSError), disk.locked(self.lock("append")):
                return self.path.stat().st_size
        return self.path.stat().st_size

    def _parse(self, line: bytes) -> Json | None:
        try:
            record: Json = json.loads(line.removeprefix(codecs.BOM_UTF8).decode())
            version = int(record["format"])
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
            return None
        check_version(self.path, "journal", max(version, FORMAT), FORMAT)
        whole = all(type(record.get(name)) is str for name in _NEEDED)
        return record if whole and type(record.get("of", "")) is str else None

    def _write(self, line: bytes) -> None:
        with open(self.path, "a+b", 0, opener=privately) as file:
            size = os.fstat(file.fileno()).st_size
            tail = _read_at(file, max(0, size - _GLANCE))
            self._check(_read_at(file, 0), tail)
            # A writer that was killed may have left half a line, which must not swallow this one.
            rest = memoryview(line if tail.endswith(b"\n") or not size else b"\n" + line)
            try:
                while rest:
                    rest = rest[file.write(rest) :]
                os.fsync(file.fileno())
            except BaseException:
                with contextlib.suppress(OSError):
                    file.truncate(size)
                raise
        if not size:
            sync_folder(self.path.parent)

    def _check(self, head: bytes, tail: bytes) -> None:
        versions = [int(found) for found in _FORMAT_OF_LINE.findall(head + b"\n" + tail)]
        check_version(self.path, "journal", max([*versions, FORMAT]), FORMAT)
        first = head.removeprefix(codecs.BOM_UTF8).strip(b" \r\n\0").partition(b"\n")[0]
        ours = versions or re.search(rb'"format": ?\d', first) or b'{"format":'.startswith(first)
        if not ours:
            raise FormatError(f"{self.path} is not a journal. It was left as it is.")

    def _unwritable(self, error: OSError) -> JournalError:
        return JournalError(f"The journal {self.path} cannot be written: {error.strerror}.")


def _line(record: Json) -> bytes:
    return json.dumps(record, separators=(",", ":"), allow_nan=False).encode() + b"\n"


def _read_at(file: BinaryIO, place: int) -> bytes:
    file.seek(place)
    return file.read(_GLANCE)
