"""What a job has done so far, in a SQLite file beside its output, so that it can resume."""

from __future__ import annotations

import contextlib
import hashlib
import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from weebill.core.errors import FormatError, UsageError, WeebillError
from weebill.core.files import PRIVATE, make_private
from weebill.core.jsonable import Json
from weebill.core.versions import check_version

VERSION = 1
_APPLICATION_ID = int.from_bytes(b"wbFl")
_TABLES = f"""
    BEGIN;
    CREATE TABLE done (key BLOB PRIMARY KEY, answer TEXT NOT NULL);
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {VERSION};
    COMMIT;
"""


class ProgressFile:
    """One job holds it at a time. Without a path it is kept in memory."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.author = ""
        """Whose answers are looked for and remembered."""
        with self._explained():
            if path and not path.exists():
                path.touch(PRIVATE)
            self._db = sqlite3.connect(path or ":memory:", timeout=0, isolation_level=None)
            try:
                self._prepare()
                if path:
                    make_private(path)
            except BaseException:
                self._db.close()
                raise

    def _prepare(self) -> None:
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
        (kind,), (version,), (pages,) = (
            self._db.execute(f"PRAGMA {name}").fetchone()
            for name in ("application_id", "user_version", "page_count")
        )
        if pages and kind != _APPLICATION_ID:
            raise FormatError(f"{self.path} is not the progress of a batch. Move it away.")
        check_version(self.path, "batch progress", version or VERSION, VERSION)  # 0 in a new file
        if not pages:
            self._db.executescript(_TABLES)
        # A row is safe from a killed process once it is in the log, without a wait for the disk.
        self._db.executescript("""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            PRAGMA secure_delete = ON;
            BEGIN EXCLUSIVE;
            CREATE TEMP TABLE seen (digest BLOB PRIMARY KEY, times INTEGER NOT NULL) WITHOUT ROWID;
            COMMIT;
        """)

    def key(self, prompt: str) -> bytes:
        """Names a row by its prompt, and by how often that came before it in this pass.

        So rows can be added, removed or sorted between runs, and equal rows are still each run.
        """
        digest = hashlib.sha256(prompt.encode(errors="surrogatepass")).digest()[:16]
        with self._explained():
            row = self._db.execute("SELECT times FROM seen WHERE digest = ?", (digest,)).fetchone()
            times: int = row[0] + 1 if row else 1
            self._db.execute("REPLACE INTO seen VALUES (?, ?)", (digest, times))
        return digest + times.to_bytes(8) + self.author.encode()

    def answer(self, key: bytes) -> Json | None:
        with self._explained():
            row = self._db.execute("SELECT answer FROM done WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    def remember(self, key: bytes, answer: Json) -> None:
        with self._explained():
            self._db.execute("REPLACE INTO done VALUES (?, ?)", (key, json.dumps(answer)))

    @contextlib.contextmanager
    def durably(self) -> Iterator[None]:
        """What is remembered inside outlasts a power cut."""
        self._db.execute("PRAGMA synchronous = FULL")
        try:
            yield
        finally:
            self._db.execute("PRAGMA synchronous = NORMAL")

    def forget(self, key: bytes) -> None:
        with self._explained():
            self._db.execute("DELETE FROM done WHERE key = ?", (key,))

    def has_answers(self) -> bool:
        with self._explained():
            return bool(self._db.execute("SELECT 1 FROM done").fetchone())

    def forget_other_authors(self) -> None:
        with self._explained():
            others = "DELETE FROM done WHERE CAST(substr(key, 25) AS TEXT) != ?"
            self._db.execute(others, (self.author,))

    def forget_answers(self) -> None:
        with self._explained():
            self._db.execute("DELETE FROM done")
            self._db.execute("DELETE FROM facts WHERE name IN ('writes', 'authors')")

    def fact(self, name: str) -> str | None:
        with self._explained():
            row = self._db.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def set_fact(self, name: str, value: str) -> None:
        with self._explained():
            self._db.execute("REPLACE INTO facts VALUES (?, ?)", (name, value))

    def close(self) -> None:
        self._db.close()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_BUSY:
                raise UsageError(f"Another job is using {self.path}. Wait for it to end.") from None
            if code in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                raise FormatError(f"{self.path} is damaged. Delete it to start afresh.") from None
            raise WeebillError(
                f"Cannot keep the progress in {self.path}: {error}. Check the free space and the "
                "permissions there, and run it again."
            ) from None
