"""Suites from files and folders."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from weebill.core.errors import UsageError
from weebill.core.versions import check_version
from weebill.evals.cases.data_files import read_document
from weebill.evals.cases.from_data import is_remark, unknown_key
from weebill.evals.cases.suite import Suite
from weebill.evals.checks.builtin import NAMED
from weebill.evals.formats import format_of
from weebill.tables import Table, TableError, column_key

_TABLES = (".csv", ".tsv", ".jsonl", ".ndjson")
_DOCUMENTS = (".json", ".yaml", ".yml", ".toml")
_SHARED = ("instruction", "tools", "state", "output", "tags", "timeout")
_FORMAT_VERSION = 1


def load_suites(*paths: str | os.PathLike[str], encoding: str | None = None) -> list[Suite]:
    """A suite for each file, and for each file in a folder. All faults are reported together."""
    suites: list[Suite] = []
    faults: list[str] = []
    for path in (Path(path).expanduser() for path in paths):
        files = _suite_files(path) if path.is_dir() else [path]
        faults += [] if files else [f"{path} holds no {', '.join(_TABLES + _DOCUMENTS)} file."]
        for file in files:
            try:
                is_document = file.suffix.lower() in _DOCUMENTS
                suites.append((_DocumentSuite if is_document else _TableSuite)(file, encoding))
            except UsageError as error:
                faults += error.faults if isinstance(error, TableError) else [str(error)]
    if faults:
        raise TableError(faults)
    return suites


def _suite_files(folder: Path) -> list[Path]:
    found = [file for file in folder.iterdir() if file.suffix.lower() in _TABLES + _DOCUMENTS]
    # Results and recordings are often kept beside the cases.
    return sorted(file for file in found if file.name[0] not in ".~" and not format_of(file))


class _TableSuite(Suite):
    def __init__(self, path: Path, encoding: str | None) -> None:
        self._table = Table(path, require=[("prompt", "turns")], encoding=encoding)
        super().__init__(path.stem, ())

    def _source(self) -> str:
        return str(self._table.path)

    def _entries(self, faults: list[str]) -> Iterator[tuple[str, Any]]:
        unknown: set[str] = set()
        try:
            for row in self._table:
                place, spec = self._table.place(row.line), {}
                for name, cell in row.cells.items():
                    value = cell.strip() if isinstance(cell, str) else cell
                    if value == "" or name in unknown or is_remark(name):
                        continue
                    if fault := unknown_key(column_key(name)):
                        unknown.add(name)  # said once, not for every row
                        faults.append(f"{place}: {fault}")
                    else:
                        spec[name] = value
                # Without its misspelt column, a row would seem to have no check as well.
                if not unknown or any(column_key(name) in NAMED for name in spec):
                    yield place, spec
        except TableError as error:
            faults += error.faults


class _DocumentSuite(Suite):
    """A list of cases, one case, or a mapping of `cases` and what they share."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self._path = path
        data = read_document(path, encoding)
        top = {column_key(str(k)): v for k, v in data.items()} if isinstance(data, Mapping) else {}
        if "cases" not in top:
            super().__init__(path.stem, data if isinstance(data, list) else [data])
            return
        check_version(
            path, "case file", top.get("version", _FORMAT_VERSION), _FORMAT_VERSION, UsageError
        )
        allowed = ("cases", "name", "version", *_SHARED)
        if unknown := [key for key in top if key not in allowed and not is_remark(key)]:
            raise UsageError(f"{path}: {unknown[0]!r} is not one of: {', '.join(allowed)}.")
        if not isinstance(top["cases"], list):
            raise UsageError(f"{path}: cases must be a list.")
        shared = {key: top[key] for key in _SHARED if key in top}
        cases = [shared | each if isinstance(each, dict) else each for each in top["cases"]]
        super().__init__(str(top.get("name") or path.stem), cases)

    def _source(self) -> str:
        return str(self._path)

    def _entries(self, faults: list[str]) -> Iterator[tuple[str, Any]]:
        return (
            (f"{self._path}, {place.lower()}", spec) for place, spec in super()._entries(faults)
        )
