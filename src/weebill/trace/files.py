"""Events on disk: NDJSON, with a first line that names the format."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from weebill.core.decoding import NotText, decode_loosely
from weebill.core.errors import FormatError, UsageError
from weebill.core.files import privately, save
from weebill.core.jsonable import Json
from weebill.core.privacy import is_private
from weebill.core.result import Event
from weebill.core.terminal import printable_json
from weebill.core.versions import check_version
from weebill.trace.plain_events import Events, record_of, records_of

VERSION = 1
_FORMAT = "weebill.trace"
_HEADER = {"type": "header", "format": _FORMAT, "version": VERSION}
_LONGEST_FIRST_LINE = 1 << 24


class Recorder:
    """An observer that appends each event to a file: `Agent(on_event=Recorder("run.ndjson"))`.

    The file is readable by its owner alone. Under WEEBILL_PRIVATE nothing is written.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        self._lock = threading.Lock()
        self._last: Event | None = None
        _check_appendable(self.path)

    def __call__(self, event: Event | Json) -> None:
        # An observer of both an agent and its workflow is handed each event twice.
        if is_private() or event is self._last:
            return
        self._last = event if isinstance(event, Event) else None
        line = _line(record_of(event))
        with self._lock, open(self.path, "a+b", buffering=0, opener=privately) as file:
            if file.tell() == 0:
                line = _line(_HEADER) + line
            else:
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # a writer was killed in mid-line
                    line = b"\n" + line
            file.write(line)


def write(events: Events, path: str | os.PathLike[str]) -> None:
    """Save a run's events, in place of whatever the file held."""
    lines = [_line(_HEADER), *map(_line, records_of(events))]
    save(Path(path).expanduser(), b"".join(lines))


def read(path: str | os.PathLike[str]) -> list[Json]:
    """The events of a trace, or of `weebill run --output ndjson`.

    A line that cannot be read becomes a notice of the kind `damaged_line`.
    """
    path = Path(path).expanduser()
    try:
        # PowerShell's `>` writes UTF-16. A line that a crash has torn spoils no other.
        text = decode_loosely(path.read_bytes(), "utf-8")
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except NotText as error:
        raise FormatError(f"{path} holds no run: it {error}.") from None
    events = list(_parse(text, path))
    if not any(event["type"] == "run_start" for event in events):
        raise FormatError(
            f"{path} holds no run. A trace comes from `weebill run --output ndjson`, "
            "`--log FILE` or weebill.trace.Recorder."
        )
    return events


def _parse(text: str, path: Path) -> Iterator[Json]:
    for line_number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        event = _event(line)
        if event is None:
            yield {"type": "notice", "kind": "damaged_line", "data": {"line": line_number}}
        elif event["type"] == "header":
            _check_header(event, path)
        else:
            yield event


def _event(line: str | bytes) -> Json | None:
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return event if isinstance(event, dict) and isinstance(event.get("type"), str) else None


def _check_header(header: Json, path: Path) -> None:
    if header.get("format") != _FORMAT:
        raise FormatError(f"{path} is in the format {header.get('format')!r:.60}, not a trace.")
    check_version(path, "trace", header.get("version"), VERSION)


def _check_appendable(path: Path) -> None:
    if not path.parent.is_dir():
        raise UsageError(f"There is no folder {path.parent} for the trace.")
    if not path.exists():
        return
    try:
        with path.open("rb") as file:
            first = file.readline(_LONGEST_FIRST_LINE)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    event = _event(first) or {}
    if event.get("type") == "header":
        _check_header(event, path)
    elif first and event.get("type") != "run_start":
        raise FormatError(f"{path} is not a trace, so nothing is added to it. Name another file.")


def _line(record: Any) -> bytes:
    return printable_json(record).encode() + b"\n"
