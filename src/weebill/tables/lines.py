"""The lines of a text file, read one at a time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from weebill.core import decoding
from weebill.core.errors import UsageError
from weebill.tables.rows import TableError

LONGEST_LINE = 16 << 20

_UNDECODED = re.compile("[\udc80-\udcff]")


def start_of(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise TableError([f"{path} is not a regular file."])
        with path.open("rb") as file:
            return file.read(8)
    except OSError as error:
        raise TableError([f"Cannot read {path}: {error.strerror}."]) from None


def encoding_of(path: Path, named: str | None = None) -> str:
    start_of(path)
    try:
        decoding.check_encoding(named)
        with path.open("rb") as file:
            return decoding.encoding_of(file, named)
    except UsageError as error:
        raise TableError([str(error)]) from None
    except decoding.UnsureEncoding as error:
        raise TableError([f"{path} {error.with_remedy()}."]) from None
    except decoding.NotText as error:
        raise TableError([f"{path} {error}. Save it as CSV or xlsx."]) from None


def lines_of(path: Path, encoding: str) -> Iterator[str]:
    """Every line ends in a line feed, if in anything."""
    invalid = decoding.UnsureEncoding(f"is not valid {encoding} text").with_remedy()
    try:
        with path.open(encoding=encoding, errors="surrogateescape") as file:
            for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE + 1), ""), 1):
                if len(line) > LONGEST_LINE:
                    raise TableError([f"{path}, line {number}: over {LONGEST_LINE:,} characters."])
                if "\0" in line:
                    cause = "it holds a NUL character. Take that out, or name the file's encoding."
                    raise TableError([f"{path}, line {number}: {cause}"])
                if _UNDECODED.search(line):
                    raise TableError([f"{path}, line {number}: this {invalid}."])
                # Joined files have a mark in the middle, and DOS ends a file with Ctrl-Z.
                yield line.removeprefix("\ufeff").removesuffix("\x1a")
    except UnicodeError:
        raise TableError([f"{path} {invalid}."]) from None
    except OSError as error:
        raise TableError([f"Cannot read {path}: {error.strerror}."]) from None
