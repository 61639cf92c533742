"""The output file of a batch. It replaces only what the same job wrote and nobody has changed."""

from __future__ import annotations

import codecs
import contextlib
import csv
import hashlib
import io
import logging
import os
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from weebill.core.digests import digest_of
from weebill.core.errors import UsageError
from weebill.core.files import PRIVATE, privately, replacing
from weebill.core.jsonable import Json
from weebill.core.terminal import printable_json
from weebill.fleet.columns import Columns
from weebill.fleet.progress_file import ProgressFile
from weebill.fleet.prompts import cell_text
from weebill.tables import inert
from weebill.tables.workbook_writer import MOST_ROWS, WorkbookWriter

_DELIMITERS = {".csv": ",", ".tsv": "\t", ".jsonl": None, ".ndjson": None}
_WORKBOOK = ".xlsx"
_UNFINISHED = "unfinished"

log = logging.getLogger("weebill")

Append = Callable[[bytes], object]
RowWriter = Callable[[Json, Json], None]
"""Takes a row of the input, and the cells to add to it."""


def progress_path(output: Path) -> Path:
    return output.with_name(f"{output.name}.progress")


def is_flat(output: Path) -> bool:
    """Whether a cell holds only one value."""
    return _DELIMITERS.get(output.suffix.lower(), "") is not None


def check_name(output: Path, input: Path, rows: int) -> None:
    if output.suffix.lower() not in (suffixes := (*_DELIMITERS, _WORKBOOK)):
        raise UsageError(f"The output's name must end in {', '.join(suffixes)}: {output}")
    if output.suffix.lower() == _WORKBOOK and rows > MOST_ROWS:
        raise UsageError(f"A workbook holds {MOST_ROWS:,} rows, not {rows:,}. Name a .csv file.")
    if not output.parent.is_dir():
        raise UsageError(f"There is no folder {output.parent} for the output.")
    if output.is_dir():
        raise UsageError(f"{output} is a folder. Name a file for the output.")
    if output.exists() and output.samefile(input):
        raise UsageError(f"{output} is the input. Name another file for the output.")


def check_replaceable(output: Path, ledger: ProgressFile | None) -> None:
    if not output.exists() or not output.stat().st_size:
        return
    written = _written(ledger) if ledger else []
    if written != [_UNFINISHED] and digest_of(output) not in written:
        what = "has been changed since this job wrote it" if written else "exists already"
        raise UsageError(f"{output} {what}. Name another file, or allow it with --overwrite.")


def was_deleted(output: Path, ledger: ProgressFile) -> bool:
    """Whether the user has thrown the output away, and with it the answers."""
    return _written(ledger) not in ([], [_UNFINISHED]) and not output.exists()


def _written(ledger: ProgressFile) -> list[str]:
    """The digests that count as ours, and whether it is unfinished."""
    return (ledger.fact("output") or "").split()


@contextlib.contextmanager
def writing(
    output: Path, ledger: ProgressFile, columns: Columns, *, delimiter: str, bom: bool
) -> Iterator[RowWriter]:
    """A first run writes text as it goes. A whole output stays until its successor is whole too."""
    output = output.resolve()
    if output.suffix.lower() == _WORKBOOK:
        with _replacing(output, ledger) as file, _workbook_writer(file, columns) as write:
            yield write
        return
    if _written(ledger) == [_UNFINISHED] and output.exists():
        _set_aside(output)
    in_place = not output.exists() or not output.stat().st_size or _UNFINISHED in _written(ledger)
    usual = _DELIMITERS.get(output.suffix.lower())
    with contextlib.ExitStack() as stack:
        append: Append = (
            stack.enter_context(_growing(output, ledger))
            if in_place
            else stack.enter_context(_replacing(output, ledger)).write
        )
        text = _Text(append, codecs.BOM_UTF8 if bom and usual else b"")
        own = delimiter if usual == "," else usual
        yield _csv_writer(text, columns, own) if own else _json_writer(text, columns)


@dataclass
class _Text:
    append: Append
    mark: bytes

    def write(self, text: str) -> None:
        self.append(self.mark + text.encode(errors="backslashreplace"))
        self.mark = b""


def _set_aside(output: Path) -> None:
    """An earlier release noted no digest while it wrote, so an edit cannot be ruled out."""
    aside = output.with_name(f"{output.stem}.before-{os.urandom(3).hex()}{output.suffix}")
    output.rename(aside)
    log.warning("The unfinished output is kept as %s, in case you have edited it.", aside)


@contextlib.contextmanager
def _growing(output: Path, ledger: ProgressFile) -> Iterator[Append]:
    """Each row's digest is noted before the row, so that an edit after `kill -9` is noticed."""
    whole = hashlib.sha256()

    def append(data: bytes) -> None:
        before = whole.hexdigest()
        whole.update(data)
        ledger.set_fact("output", f"{_UNFINISHED} {before} {whole.hexdigest()}")
        end, rest = file.tell(), memoryview(data)
        try:
            while rest:
                rest = rest[file.write(rest) :]
        except OSError:
            file.truncate(end)
            raise

    with open(output, "wb", 0, opener=privately) as file:
        append(b"")
        yield append
        os.fsync(file.fileno())
    _check_unchanged(output, whole.hexdigest())
    ledger.set_fact("output", whole.hexdigest())


@contextlib.contextmanager
def _replacing(output: Path, ledger: ProgressFile) -> Iterator[BinaryIO]:
    old, draft = _digest(output), output.with_name(f"{output.name}.unfinished")
    with replacing(output, stat.S_IMODE(output.stat().st_mode) if old else PRIVATE, draft) as file:
        yield file
        file.flush()
        _check_unchanged(output, old)
        # Both count as ours, wherever a crash falls around the renaming.
        ledger.set_fact("output", f"{(new := digest_of(draft))} {old}")
    ledger.set_fact("output", new)


def _digest(output: Path) -> str:
    return digest_of(output) if output.exists() else ""


def _check_unchanged(output: Path, expected: str) -> None:
    if _digest(output) != expected:
        raise UsageError(
            f"{output} was changed while the batch ran, and is left as it is. The finished rows "
            "are kept: copy what you need, and run it again with --overwrite."
        )


def _csv_writer(file: _Text, columns: Columns, delimiter: str) -> RowWriter:
    # All is quoted, since a spreadsheet that expects another delimiter would split inside a cell.
    writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_ALL)
    writer.writerow(map(inert, columns.names))

    def write(row: Json, added: Json) -> None:
        writer.writerow(inert(cell_text(value)) for value in columns.cells(row, added))

    return write


def _json_writer(file: _Text, columns: Columns) -> RowWriter:
    return lambda row, added: file.write(printable_json(row | columns.added(added)) + "\n")


@contextlib.contextmanager
def _workbook_writer(file: BinaryIO, columns: Columns) -> Iterator[RowWriter]:
    book = WorkbookWriter(columns.names)
    try:
        yield lambda row, added: book.append(columns.typed_cells(row, added))
    except BaseException:
        book.save(io.BytesIO())  # so that no rows stay behind in a temporary file
        raise
    book.save(file)
