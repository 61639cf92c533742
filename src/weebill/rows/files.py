"""`table_tools`: read-only questions over a SQLite database, a CSV file or a workbook."""

from __future__ import annotations

import contextlib
import dataclasses
import logging
import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

from weebill import tables as table_files
from weebill.core import bridge
from weebill.core.arguments import several
from weebill.core.errors import ToolError, UsageError
from weebill.core.jsonable import Json
from weebill.rows import sheets, sqlite
from weebill.rows.columns import MOST_COLUMNS, QueryTable, Row, Rows, identifier, unused
from weebill.rows.query import Query, answer, with_notes
from weebill.rows.tool import query_tool
from weebill.rows.totals import without_totals
from weebill.tools.definition import Tool
from weebill.tools.toolbox import Toolbox

log = logging.getLogger("weebill")

_MOST_BYTES = 100 << 20  # a file that is no database is held in memory
_LONGEST_NAME = 48


def table_tools(
    path: str | os.PathLike[str],
    *,
    tables: Collection[str] | None = None,
    timeout: float = 30,
    encoding: str | None = None,
) -> Toolbox:
    """A tool for each table, view or sheet, which filters, sorts, counts, sums and groups its rows.

    The file is never written to, and a change to it is seen at the agent's next step.

    Args:
        path: A SQLite database, or a CSV, TSV, JSON Lines or xlsx file.
        tables: The only tables or sheets that the model may see.
        timeout: Seconds that one query may take.
        encoding: For a text file whose encoding cannot be told for sure.
    """
    if not (type(timeout) in (int, float) and timeout > 0):
        raise UsageError(f"timeout must be seconds above 0, not {timeout!r:.80}.")
    wanted = None if tables is None else several(tables)
    return _TableTools(Path(path).expanduser().absolute(), wanted, timeout, encoding)


class _TableTools(Toolbox):
    def __init__(
        self, path: Path, wanted: Collection[str] | None, timeout: float, encoding: str | None
    ) -> None:
        super().__init__()
        self._path, self._wanted, self._timeout, self._encoding = path, wanted, timeout, encoding
        self._load()

    async def refresh(self) -> None:
        if self._version() != self._loaded:
            await bridge.call_blocking(self._load, own_thread=True)

    def _version(self) -> list[tuple[int, int]]:
        files = (self._path, Path(f"{self._path}-wal"))
        stats = []
        for file in files:
            with contextlib.suppress(OSError):
                stats.append(file.stat())
        return [(each.st_mtime_ns, each.st_size) for each in stats if each.st_size]

    def _load(self) -> None:
        version, path = self._version(), self._path
        if not path.is_file():
            raise UsageError(f"There is no file {path}.")
        is_a_database = sqlite.is_database(path)
        if not is_a_database and path.stat().st_size > _MOST_BYTES:
            raise UsageError(f"{path} is over {_MOST_BYTES >> 20} MB. Put it in a SQLite database.")
        tabs = [] if is_a_database else table_files.Table.sheets(path)
        names = sqlite.table_names(path) if is_a_database else tabs or [path.stem]
        if missing := set(self._wanted or ()) - set(names):
            raise UsageError(f"{path} has no table {min(missing)!r}. It has: {', '.join(names)}.")
        tools: dict[str, Tool] = {}
        faults = []
        for name in names if self._wanted is None else self._wanted:
            called = unused(f"query_{identifier(name)[:_LONGEST_NAME] or 'table'}", tools)
            try:
                if is_a_database:
                    tools[called] = self._tool(called, name, *sqlite.opened(path, name))
                else:
                    sheet = sheets.read(path, self._encoding, name if tabs else None)
                    tools[called] = self._sheet_tool(called, name, sheet)
            except (ToolError, UsageError) as error:
                faults.append(f"{name}: {error}" if is_a_database else str(error))
        if not tools or (faults and self._wanted):
            raise UsageError("\n".join(faults) or f"{path} has no table.")
        for fault in faults:  # one odd sheet or view does not cost the others
            log.warning("Leaving out a table. %s", fault)
        self.reset(tools.values())
        self._loaded = version

    def _sheet_tool(self, called: str, name: str, sheet: sheets.Sheet) -> Tool:
        return self._tool(
            called, name, sheet.columns, lambda _: sheet.rows, commas=sheet.commas, note=sheet.note
        )

    def _tool(
        self,
        called: str,
        name: str,
        columns: list[str],
        rows: Rows,
        *,
        commas: bool = False,
        note: str | None = None,
    ) -> Tool:
        """`note` tells of the rows that are no records, if those are left out already."""
        if len(columns) > MOST_COLUMNS:
            raise UsageError(f"{self._path} has a table of over {MOST_COLUMNS} columns.")
        table = QueryTable.of(columns, _within(self._timeout, rows), commas=commas)

        def work_out(query: Query) -> Json:
            timed = dataclasses.replace(table, rows=_within(self._timeout, rows))
            records, left_out = without_totals(timed) if note is None else (timed, note)
            return with_notes(answer(records, query), left_out)

        about = f"Query the table {' '.join(name.split())}."
        return query_tool(called, about, table, name, work_out=work_out, timeout=self._timeout)


def _within(seconds: float, rows: Rows) -> Callable[[], Iterable[Row]]:
    """All passes share one limit. It is kept here too, since a page cannot interrupt a tool."""
    end = time.monotonic() + seconds

    def timed() -> Iterator[Row]:
        for row in rows(is_over):
            if is_over():
                break
            yield row
        if is_over():
            raise ToolError(f"The query timed out after {seconds:g} s.")

    def is_over() -> bool:
        return time.monotonic() > end

    return timed
