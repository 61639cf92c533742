"""The log that `run` and `chat` keep of their events, for `weebill trace`."""

from __future__ import annotations

import contextlib
import os
import time
from pathlib import Path

from weebill.cli.display.output import Output
from weebill.core.arguments import switch
from weebill.core.errors import UsageError, WeebillError
from weebill.core.files import make_folder
from weebill.core.paths import data_dir
from weebill.core.privacy import SWITCH, is_private
from weebill.core.result import Event
from weebill.trace import Recorder

KEPT_RUNS = 50


class RunLog:
    """An observer. A log that cannot be written costs one warning, and never the run."""

    def __init__(self, out: Output, path: Path, *, named: bool) -> None:
        self.path = path
        self._out = out
        self._recorder = Recorder(path) if named else None
        self._named = named
        self._broken = False

    def for_session(self, session: str, *, with_the_past: bool) -> RunLog:
        """The log goes where deleting the session will find it."""
        if self._named:
            return self
        if with_the_past:
            with contextlib.suppress(OSError):  # nothing has been logged
                self.path.replace(session_log(session))
        return RunLog(self._out, session_log(session), named=False)

    def __call__(self, event: Event) -> None:
        if self._broken:
            return
        try:
            if self._recorder is None:
                make_folder(self.path.parent)
                _drop_old_runs()
                self._recorder = Recorder(self.path)
            self._recorder(event)
        except (OSError, WeebillError) as error:
            self._broken = True
            self._out.note(f"This run is not logged: {error}", "yellow")


def open_log(out: Output, named: Path | None, off: bool, session: str | None) -> RunLog | None:
    if named and (off or is_private()):
        raise UsageError(f"--log writes content to the disk, which {_off_switch(off)} forbids.")
    if named:
        return RunLog(out, named, named=True)
    if off or is_private() or switch("WEEBILL_NO_LOG"):
        return None
    name = f"run-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}.ndjson"
    return RunLog(out, session_log(session) if session else _folder() / name, named=False)


def session_log(session: str) -> Path:
    return _folder() / f"session-{session}.ndjson"


def latest_log() -> Path:
    if logs := _oldest_first("*.ndjson"):
        return logs[-1]
    raise UsageError("No run has been logged yet. Name a file, or try `weebill run` first.")


def _off_switch(off: bool) -> str:
    return "--no-log" if off else SWITCH


def _folder() -> Path:
    return data_dir() / "logs"


def _oldest_first(pattern: str) -> list[Path]:
    found = []
    for path in _folder().glob(pattern):
        with contextlib.suppress(FileNotFoundError):  # another command has just dropped it
            found.append((path.stat().st_mtime_ns, path))
    return [path for _, path in sorted(found)]


def _drop_old_runs() -> None:
    for path in _oldest_first("run-*.ndjson")[: 1 - KEPT_RUNS]:
        path.unlink(missing_ok=True)
