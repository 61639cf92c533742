"""`Report`: the records of a run, as text, Markdown, HTML and JSON."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from pathlib import Path

from weebill.core import files
from weebill.core.errors import FormatError, UsageError
from weebill.core.jsonable import Json
from weebill.core.terminal import printable_json
from weebill.evals.formats import format_of, require_format
from weebill.evals.reports import page, text
from weebill.evals.results import results_file
from weebill.evals.results.record_set import RecordSet
from weebill.evals.results.records import Record, Setup
from weebill.evals.results.redaction import storable, storable_setup

_FORMAT, _VERSION = "weebill-eval-report", 1


class Report(RecordSet):
    """Iterate over it for each trial's `Record`. A large one keeps them on disk."""

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Report:
        """Read what `out=` or `to_json` wrote. Under each label, the latest setup counts."""
        source = Path(path).expanduser()
        try:
            if format_of(source) == _FORMAT:
                return cls._from_json(source)
            with source.open("rb") as file:
                setups, offsets = results_file.latest(file, source)
                return cls((results_file.record_at(file, at) for at in offsets), setups)
        except OSError as error:
            raise UsageError(f"Cannot read results from {path}: {error.strerror}.") from None

    @classmethod
    def _from_json(cls, path: Path) -> Report:
        try:
            whole = json.loads(path.read_bytes())
            require_format(whole, path, _FORMAT, _VERSION)
            records = map(Record.from_dict, whole["records"])
            return cls(records, [Setup(**each) for each in whole["setups"]])
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise FormatError(f"{path} is damaged ({error}).") from None

    def to_records(self) -> list[Json]:
        """One flat dict for each trial, as `pandas.DataFrame` takes them."""
        return [_flat(record) for record in self]

    def to_dict(self) -> Json:
        """The setups, the figures, and each trial without its trace."""
        return {
            "format": _FORMAT,
            "version": _VERSION,
            "passed": self.passed,
            "setups": [setup.to_dict() for setup in self.setups],
            "summaries": [summary.to_dict() for summary in self.summaries()],
            "suites": [summary.to_dict() for summary in self.summaries("suite")],
            "tags": [summary.to_dict() for summary in self.summaries("tag")],
            "records": [_untraced(record) for record in self],
        }

    def to_json(self) -> str:
        return printable_json(self.to_dict(), indent=2)

    def to_markdown(self) -> str:
        return text.as_markdown(self)

    def to_html(self) -> str:
        """One page that loads nothing: the figures, a plot, and each failure with its trace."""
        return page.whole(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `.html`, `.md` or `.json`. Under WEEBILL_PRIVATE, only scores are written."""
        target = check_target(path)
        kept = Report(map(storable, self), map(storable_setup, self.setups))
        try:
            files.make_folder(target.parent)
            files.save(target, _WRITERS[target.suffix.lower()](kept).encode())
        except OSError as error:
            raise UsageError(f"Cannot write the report to {path}: {error.strerror}.") from None

    def __repr__(self) -> str:
        return text.as_plain_text(self)

    def _repr_html_(self) -> str:
        return page.fragment(self, most=text.FAILURES_SHOWN)


_WRITERS: dict[str, Callable[[Report], str]] = {
    ".html": Report.to_html,
    ".md": Report.to_markdown,
    ".json": Report.to_json,
}


def check_target(path: str | os.PathLike[str]) -> Path:
    """Where a report is to be saved. It can be asked before the run."""
    target = Path(path).expanduser()
    if target.suffix.lower() not in _WRITERS:
        raise UsageError(f"{path}: a report's name ends with one of {', '.join(_WRITERS)}.")
    # Cases and results can be .json too.
    if target.suffix.lower() == ".json" and target.is_file() and target.stat().st_size:
        if format_of(target) != _FORMAT:
            raise UsageError(f"{path} is not a report, so it is not replaced. Name another file.")
        Report.load(target)
    return target


def _untraced(record: Record) -> Json:
    plain = record.to_dict() | {"failures": record.failures}
    del plain["trace"]
    return plain


def _flat(record: Record) -> Json:
    flat = _untraced(record)
    del flat["verdicts"], flat["metrics"]
    return record.metrics | flat
