"""The results file: JSON Lines that are only ever appended to, so a run can stop at any moment.

The first line names the format. Then come `setup` lines, and `trial` lines that refer to one.
A trial names its `run`, and says whether it is the `last` of it.
"""

from __future__ import annotations

import contextlib
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple, Self

from weebill.core.digests import digest
from weebill.core.errors import FormatError, UsageError, WeebillError
from weebill.core.files import make_folder, make_private, privately
from weebill.evals.formats import header_line, line_of, lock_for, read_header
from weebill.evals.results.records import Record, Setup
from weebill.evals.results.redaction import storable, storable_setup

FORMAT, VERSION = "weebill-eval-results", 1


class ResultsLine(NamedTuple):
    offset: int
    setup: str
    """The key of its setup."""
    content: Setup | Record
    run: str | None = None
    last: bool = False


def entries(file: IO[bytes], path: Path) -> Iterator[ResultsLine]:
    """A last line that was cut off is skipped."""
    read_header(file, path, FORMAT, VERSION)
    offset = file.tell()
    for number, line in enumerate(file, 2):
        try:
            if line.strip():
                yield _parsed(offset, line)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            if line.endswith(b"\n"):
                raise FormatError(
                    f"{path}, line {number} is damaged ({error}). Delete that line to go on."
                ) from None
            break
        offset += len(line)
    file.seek(offset)


def _key(setup: Setup) -> str:
    return digest(setup.to_dict())


def _parsed(offset: int, line: bytes) -> ResultsLine:
    data = json.loads(line)
    if data.pop("type") == "setup":
        setup = Setup(**data)
        return ResultsLine(offset, _key(setup), setup)
    record = Record.from_dict(data)
    return ResultsLine(offset, data["setup"], record, data.get("run"), bool(data.get("last")))


def latest(file: IO[bytes], path: Path) -> tuple[list[Setup], list[int]]:
    """Each label's last setup, and the offsets of its trials in the last run of each suite."""
    setups: dict[str, Setup] = {}
    suites: defaultdict[str, dict[str, tuple[str | None, dict[int, int]]]] = defaultdict(dict)
    for offset, key, entry, run, _ in entries(file, path):
        if isinstance(entry, Setup):
            setups[entry.label] = entry
            continue
        if entry.suite not in suites[key] or suites[key][entry.suite][0] != run:
            suites[key][entry.suite] = run, {}
        suites[key][entry.suite][1][hash((entry.case, entry.trial))] = offset
    runs = (trials for setup in setups.values() for _, trials in suites[_key(setup)].values())
    return list(setups.values()), sorted(at for trials in runs for at in trials.values())


def record_at(file: IO[bytes], offset: int) -> Record:
    file.seek(offset)
    return Record.from_dict(json.loads(file.readline()))


class ResultsFile:
    """Appends results, and finds those of an interrupted run that still hold."""

    def __init__(self, path: str | os.PathLike[str], *, resume: bool) -> None:
        from filelock import Timeout

        self._path = Path(path).expanduser()
        self._offsets: dict[int, int] = {}
        self._setup = ""
        self._run: str | None = None
        try:
            make_folder(self._path.parent)
            self._file = open(self._path, "a+b", opener=privately)  # noqa: SIM115
        except OSError as error:
            raise UsageError(f"Cannot write results to {path}: {error.strerror}.") from None
        self._lock = lock_for(self._path)
        try:
            self._lock.acquire(blocking=False)
            self._index()
            if not (resume and self._run):
                self._run, self._offsets = os.urandom(4).hex(), {}
            make_private(self._path)
        except BaseException as error:
            self.__exit__()
            if isinstance(error, Timeout):
                raise UsageError(f"Another run is writing to {path}. Wait for it.") from None
            raise

    def _index(self) -> None:
        if not self._file.seek(0, os.SEEK_END):
            self._write(header_line(FORMAT, VERSION))
            return
        for offset, setup, entry, run, last in entries(self._file, self._path):
            if isinstance(entry, Record):
                if run != self._run or last:
                    self._run, self._offsets = None if last else run, {}
                key = hash((setup, entry.suite, entry.case_hash, entry.trial))
                # A crash or a time-out may have been the machine's doing, so it is tried again.
                self._offsets[key] = offset if entry.error is None else 0
        end = self._file.truncate(self._file.tell())
        self._file.seek(end - 1)
        if self._file.read(1) != b"\n":
            self._write(b"\n")

    def begin(self, setup: Setup) -> None:
        """What is added or looked for from now on belongs to this setup."""
        stored = storable_setup(setup)
        self._setup = _key(stored)
        self._write(line_of({"type": "setup", **stored.to_dict()}))

    def earlier(self, suite: str, case_hash: str, trial: int) -> Record | None:
        offset = self._offsets.get(hash((self._setup, suite, case_hash, trial)))
        return record_at(self._file, offset) if offset else None

    def add(self, record: Record, *, last: bool) -> None:
        place = {"type": "trial", "setup": self._setup, "run": self._run, "last": last}
        self._write(line_of(place | storable(record).to_dict()))

    def _write(self, line: bytes) -> None:
        try:
            self._file.seek(0, os.SEEK_END)
            self._file.write(line)
            self._file.flush()
        except OSError as error:
            raise WeebillError(
                f"Cannot write results to {self._path}: {error.strerror}. Make room, and run it "
                "again to go on."
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):  # it tries again what `_write` has reported
            self._file.close()
        self._lock.release()
