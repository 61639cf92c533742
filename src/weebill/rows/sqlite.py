"""Reads the tables of a SQLite file. No value from a model is ever part of a statement."""

from __future__ import annotations

import contextlib
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path

from weebill.core.errors import ToolError, UsageError
from weebill.rows.columns import Row, Rows

_MARK = b"SQLite format 3\0"
_STEPS_BETWEEN_LOOKS = 10_000


def is_database(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_MARK)) == _MARK
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


def table_names(path: Path) -> list[str]:
    listing = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
    try:
        with _connected(path) as database:
            return [name for (name,) in database.execute(listing) if not name.startswith("sqlite_")]
    except ToolError as error:
        raise UsageError(f"{path}: {error}") from None


def opened(path: Path, table: str) -> tuple[list[str], Rows]:
    """Its columns, and a function that reads its rows until it is told that time is up."""
    with _connected(path) as database:
        empty = database.execute(f"SELECT * FROM {_quoted(table)} LIMIT 0")
        columns = [name for name, *_ in empty.description]
    # With the table's name, a column that has been dropped is an error, and not taken for text.
    named = ", ".join(f"{_quoted(table)}.{_quoted(name)}" for name in columns)

    def rows(is_over: Callable[[], bool]) -> Iterator[Row]:
        with _connected(path) as database:
            database.set_progress_handler(is_over, _STEPS_BETWEEN_LOOKS)
            try:
                for row in database.execute(f"SELECT {named} FROM {_quoted(table)}"):
                    yield [f"<{len(c)} bytes>" if type(c) is bytes else c for c in row]
            except sqlite3.OperationalError:
                if not is_over():
                    raise

    return columns, rows


@contextlib.contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        # A pass that was left unfinished may be closed from any thread.
        database = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, check_same_thread=False)
        with contextlib.closing(database):
            yield database
    except sqlite3.Error as error:
        raise ToolError(f"The database cannot be read: {error}.") from None


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
