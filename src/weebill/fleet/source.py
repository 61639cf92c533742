"""The input of a batch, checked from end to end before any row runs."""

from __future__ import annotations

import codecs
import functools
import os
from collections.abc import Callable, Iterator

from weebill.core.errors import UsageError
from weebill.core.jsonable import Json
from weebill.fleet.prompts import PromptTemplate, columns_named, prompter
from weebill.tables import Table, as_written
from weebill.tables.rows import NoHeader


class Source:
    def __init__(
        self,
        path: str | os.PathLike[str],
        template: PromptTemplate,
        encoding: str | None,
        sheet: str | None,
    ) -> None:
        opened = functools.partial(Table, path, encoding=encoding, sheet=sheet)
        self._table = table = _table(opened, columns_named(template))
        self.path = table.path
        self._is_csv = bool(table._header and not table.sheet)
        self.columns = [*map(as_written, table.columns)] if self._is_csv else table.columns
        self.prompt_of = prompter(template, self.columns, str(self.path))
        self.count = table.count()
        self._stamp = self._now()
        # The output is made to open in the spreadsheet that wrote the input.
        self.delimiter = ";" if table._header and table._header.delimiter == ";" else ","
        with self.path.open("rb") as file:
            marked = file.read(3) == codecs.BOM_UTF8
        self.bom = marked or table.encoding != "utf-8" or bool(table.sheet)

    def rows(self) -> Iterator[Json]:
        for row in self._table:
            if self._is_csv:  # it may be the output of another batch
                yield dict(zip(self.columns, map(as_written, row.cells.values()), strict=True))
            else:
                yield row.cells
        if self._now() != self._stamp:
            raise UsageError(
                f"{self.path} changed while the batch ran. Run it again; finished rows are kept."
            )

    def _now(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns


def _table(opened: Callable[..., Table], needed: list[str]) -> Table:
    try:
        table = opened(require=needed)
    except NoHeader:
        return opened()  # so that the error can list the columns it has
    # In JSON Lines, a row that lacks a key fails alone.
    return table if table._header else opened()
