"""One SQLite file, shared safely among threads and processes."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from weebill.core import bridge
from weebill.core.errors import FormatError, UsageError, WeebillError
from weebill.core.files import make_private
from weebill.core.versions import check_version
from weebill.storage import entries
from weebill.storage.erasing import ErasingConnection

T = TypeVar("T")

FORMAT = 1
_APPLICATION = int.from_bytes(b"weeb")
_WAIT_SECONDS = 30
_SCHEMA = """
CREATE TABLE entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT, namespace TEXT NOT NULL, key TEXT NOT NULL,
    title TEXT, expires REAL, value TEXT NOT NULL, UNIQUE (namespace, key));
CREATE INDEX searchable ON entries (namespace, id) WHERE title IS NOT NULL;
CREATE INDEX expiring ON entries (expires) WHERE expires IS NOT NULL;
CREATE VIRTUAL TABLE words USING fts5(
    text, tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'");
CREATE TABLE vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT, entry INTEGER NOT NULL UNIQUE,
    namespace TEXT NOT NULL, embedder TEXT NOT NULL, signs BLOB NOT NULL, vector BLOB NOT NULL);
CREATE INDEX comparable ON vectors (namespace, embedder, id);
"""


class StorageError(WeebillError):
    """A store could not be read or written. What it held before is intact."""


class Database:
    """Opens on first use. Without a `path`, it lives in this process alone."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.cache: dict[Any, Any] = {}
        """For what is worked out from the rows. It is touched only inside `read` and `write`."""
        self._connection: ErasingConnection | None = None
        self._finalizer: Callable[[], object] = lambda: None
        self._lock = threading.Lock()
        _databases.add(self)

    async def read(self, job: Callable[[sqlite3.Connection], T]) -> T:
        """Run `job` on one consistent view."""
        return await bridge.call_blocking(lambda: self._run(job, "BEGIN"), own_thread=True)

    async def write(self, job: Callable[[sqlite3.Connection], T], *, erase: bool = True) -> T:
        """Run `job` as the only writer. All that it does lasts, or none of it.

        Without `erase`, the traces of what it deletes are left to the next write.
        """
        return await bridge.call_blocking(
            lambda: self._run(job, "BEGIN IMMEDIATE", erase), own_thread=True
        )

    async def flush(self) -> None:
        """Make what has been written outlast a power cut too, and not only its process."""

        def sync(log: Path) -> None:
            if log.exists():  # without a write-ahead log, each commit has been synced
                with log.open("r+b") as file:
                    os.fsync(file.fileno())

        if path := self.path:
            await self.read(lambda _: sync(Path(f"{path.resolve()}-wal")))

    def close(self) -> None:
        with self._lock:
            if self._connection:
                _drop_expired(self._connection)
            self._disconnect()

    def discard(self) -> None:
        """Start afresh. This is only for what can be made again."""
        with self._lock, self._explained():
            self._disconnect()
            for ending in ("-wal", "-shm", "") if self.path else ():
                Path(f"{self.path}{ending}").unlink(missing_ok=True)

    def _disconnect(self) -> None:
        self._finalizer()
        self._connection = None
        self.cache.clear()

    def _run(self, job: Callable[[sqlite3.Connection], T], begin: str, erase: bool = False) -> T:
        with self._lock, self._explained():
            connection = self._connection or self._connect()
            _drop_expired(connection)
            return _transact(connection, job, begin, erase and bool(self.path))

    def _connect(self) -> ErasingConnection:
        if self.path and not self.path.exists():
            make_private(self.path)
        connection = sqlite3.connect(
            self.path or ":memory:",
            _WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            factory=ErasingConnection,
        )
        try:
            if self._is_blank(connection):
                _use_write_ahead_log(connection)
                self._create(connection)
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute("PRAGMA secure_delete = ON")
        except BaseException:
            connection.close()
            raise
        self._finalizer = weakref.finalize(self, connection.close)
        self._finalizer.atexit = False  # a daemon thread may still be using it
        self._connection = connection
        return connection

    def _is_blank(self, connection: sqlite3.Connection) -> bool:
        application, version, tables = connection.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and application != _APPLICATION:
            raise FormatError(f"{self.path} is another program's database. Choose another file.")
        check_version(self.path, "store", version or FORMAT, FORMAT)  # 0 in a new file
        return not tables

    def _create(self, connection: sqlite3.Connection) -> None:
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            if self._is_blank(connection):  # unless another process came first
                for statement in _SCHEMA.split(";"):
                    connection.execute(statement)
                connection.execute(f"PRAGMA application_id = {_APPLICATION}")
                connection.execute(f"PRAGMA user_version = {FORMAT}")

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeEncodeError as error:
            half = ascii(error.object[error.start])
            raise UsageError(f"The text holds {half}, which is half of a character.") from None
        except (sqlite3.Error, OSError) as error:
            if type(error) is sqlite3.DatabaseError:
                raise FormatError(
                    f"{self.path} is damaged, or is not a store ({error}). "
                    "Restore it from a backup, or move it away to start afresh."
                ) from error
            raise StorageError(
                f"The store at {self.path or 'memory'} cannot be used: {error}. Check the free "
                "space and the permissions there. What it held is intact."
            ) from error


def _transact(
    connection: ErasingConnection, job: Callable[[sqlite3.Connection], T], begin: str, erase: bool
) -> T:
    with connection:
        connection.execute(begin)
        value = job(connection)
        if erase:
            connection.erase_words()
    if erase:
        connection.erase_log()
    return value


def _drop_expired(connection: ErasingConnection) -> None:
    with contextlib.suppress(sqlite3.OperationalError):  # a full disk can still be read
        if entries.any_expired(connection):
            _transact(connection, entries.remove_expired, "BEGIN IMMEDIATE", erase=True)


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    # This one statement fails at once, instead of waiting, when two processes meet.
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


_databases: weakref.WeakSet[Database] = weakref.WeakSet()
_held_for_fork: list[Database] = []


def _before_fork() -> None:
    """SQLite's file locks do not survive a fork, so no connection may be open across one."""
    for database in list(_databases):
        database._lock.acquire()
        _held_for_fork.append(database)
        if database.path:
            database._disconnect()


def _after_fork() -> None:
    while _held_for_fork:
        _held_for_fork.pop()._lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
