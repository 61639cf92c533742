"""The records of a run, and the figures that they add up to."""

from __future__ import annotations

import os
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal

from weebill.core.errors import UsageError
from weebill.core.privacy import is_private
from weebill.evals.formats import line_of
from weebill.evals.results import results_file
from weebill.evals.results.records import Record, Setup
from weebill.evals.results.summary import Summary, Tally

_IN_MEMORY_BYTES = 1 << 20


class RecordSet:
    def __init__(self, records: Iterable[Record] = (), setups: Iterable[Setup] = ()) -> None:
        self.setups = list(setups)
        self.resumed = 0
        """How many of the records were taken from an earlier run."""
        self._count = self._failed = 0
        limit = 0 if is_private() else _IN_MEMORY_BYTES  # 0 never spills
        self._spool = tempfile.SpooledTemporaryFile(limit)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        for record in records:
            self._add(record)

    def _add(self, record: Record) -> None:
        self._spool.seek(0, os.SEEK_END)
        self._spool.write(line_of(record.to_dict()))
        self._count += 1
        self._failed += not record.passed

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Record]:
        offset = 0
        for _ in range(self._count):
            record = results_file.record_at(self._spool, offset)
            offset = self._spool.tell()
            yield record

    @property
    def passed(self) -> bool:
        """Whether every trial passed."""
        return self._count > 0 and not self._failed

    def __bool__(self) -> bool:
        return self.passed  # so that `assert evaluate(...)` can fail

    def failures(self) -> Iterator[Record]:
        return (record for record in self if not record.passed)

    def summaries(self, by: Literal["suite", "tag"] | None = None) -> list[Summary]:
        """The figures for each label, whole or split by suite or by tag."""
        if by not in (None, "suite", "tag"):
            raise UsageError(f'by is "suite", "tag" or None, not {by!r}.')
        tallies: defaultdict[tuple[str, str | None], Tally] = defaultdict(Tally)
        for record in self:
            for group in record.tags if by == "tag" else [by and record.suite]:
                tallies[record.label, group].add(record)
        return [tally.summary(*key) for key, tally in tallies.items()]
