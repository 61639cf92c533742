"""The output file of a batch. It replaces only what the same job wrote and nobody has changed."""

from __future__ import annotations

import contextlib
import csv
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

from weebill.core.digests import digest_of
from weebill.core.errors import UsageError, WeebillError
from weebill.core.jsonable import Json
from weebill.core.terminal import printable_json
from weebill.fleet.attempt import COLUMNS
from weebill.fleet.ledger import Ledger
from weebill.fleet.prompts import cell_text
from weebill.tables import column_key, inert

_DELIMITERS = {".csv": ",", ".tsv": "\t", ".jsonl": None, ".ndjson": None}
_UNFINISHED = "unfinished"

Write = Callable[[Json, Json], None]
"""Takes a row of the input, and the cells to add to it."""


def progress_path(output: Path) -> Path:
    return output.with_name(f"{output.name}.progress")


def check_name(output: Path, input: Path) -> None:
    if output.suffix.lower() not in _DELIMITERS:
        raise UsageError(f"The output's name must end in {', '.join(_DELIMITERS)}: {output}")
    if not output.parent.is_dir():
        raise UsageError(f"There is no folder {output.parent} for the output.")
    if output.is_dir():
        raise UsageError(f"{output} is a folder. Name a file for the output.")
    if output.exists() and output.samefile(input):
        raise UsageError(f"{output} is the input. Name another file for the output.")


def check_replaceable(output: Path, ledger: Ledger | None) -> None:
    if not output.exists() or not output.stat().st_size:
        return
    written = _written(ledger) if ledger else []
    if written != [_UNFINISHED] and digest_of(output) not in written:
        what = "has been changed since this job wrote it" if written else "exists already"
        raise UsageError(f"{output} {what}. Name another file, or allow it with --overwrite.")


def was_deleted(output: Path, ledger: Ledger) -> bool:
    """Whether the user has thrown a finished output away."""
    written = _written(ledger)
    return bool(written) and _UNFINISHED not in written and not output.exists()


def _written(ledger: Ledger) -> list[str]:
    """The digests that count as ours, and whether it is unfinished. A killed job leaves none."""
    return (ledger.fact("output") or "").split()


def added_columns(columns: Sequence[str]) -> list[str]:
    """Numbered if the input has any of them, as when it is the output of another batch."""
    suffixes = itertools.chain([""], (f"_{number}" for number in itertools.count(2)))
    choices = ([name + suffix for name in COLUMNS] for suffix in suffixes)
    return next(names for names in choices if not set(names) & set(map(column_key, columns)))


@contextlib.contextmanager
def writing(
    output: Path, ledger: Ledger, columns: Sequence[str], *, delimiter: str, bom: bool
) -> Iterator[Write]:
    """A first run writes as it goes. A whole output stays until its successor is whole too."""
    output = output.resolve()
    in_place = not output.exists() or not output.stat().st_size or _UNFINISHED in _written(ledger)
    path = output if in_place else output.with_name(f"{output.name}.unfinished")
    if in_place:
        ledger.set_fact("output", _UNFINISHED)
    usual = _DELIMITERS.get(output.suffix.lower())
    encoding = "utf-8-sig" if bom and usual else "utf-8"
    try:
        with path.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
            own = delimiter if usual == "," else usual
            yield _csv_writer(file, columns, own) if own else _json_writer(file, columns)
            file.flush()
            os.fsync(file.fileno())
        digest = digest_of(path)
        if not in_place:
            # Both count as ours, wherever a crash falls around the renaming.
            ledger.set_fact("output", f"{digest} {digest_of(output)}")
            path.chmod(output.stat().st_mode)
            path.replace(output)
        ledger.set_fact("output", digest)
    except BaseException:
        if in_place:  # so that an edit made before the job goes on is noticed
            with contextlib.suppress(OSError, WeebillError):
                ledger.set_fact("output", f"{_UNFINISHED} {digest_of(path)}")
        raise
    finally:
        if not in_place:
            path.unlink(missing_ok=True)


def _csv_writer(file: TextIO, columns: Sequence[str], delimiter: str) -> Write:
    # All is quoted, since a spreadsheet that expects another delimiter would split inside a cell.
    writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_ALL)
    writer.writerow(map(inert, [*columns, *added_columns(columns)]))

    def write(row: Json, added: Json) -> None:
        values = [*(row.get(name) for name in columns), *(added[name] for name in COLUMNS)]
        writer.writerow(inert(cell_text(value)) for value in values)
        file.flush()

    return write


def _json_writer(file: TextIO, columns: Sequence[str]) -> Write:
    names = dict(zip(added_columns(columns), COLUMNS, strict=True))

    def write(row: Json, added: Json) -> None:
        file.write(printable_json(row | {name: added[key] for name, key in names.items()}) + "\n")
        file.flush()

    return write
