"""One call on its way into the journal: a plan, and then a commit or a rollback."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from weebill.core.errors import WeebillError
from weebill.core.interrupting import Overdue
from weebill.core.jsonable import Json, jsonable
from weebill.journal import files
from weebill.journal.errors import EventTooLarge, JournalError
from weebill.journal.event import RESTORE_FILES
from weebill.journal.history import History
from weebill.tools import ToolContext, ToolOutput
from weebill.tools.results import result_of

log = logging.getLogger("weebill")


@dataclass(frozen=True)
class _Enclosing:
    journal: Path
    event: str
    on_record: bool


_enclosing: ContextVar[tuple[_Enclosing, ...]] = ContextVar("enclosing", default=())


@contextlib.contextmanager
def inside(journal: History, event: str, *, on_record: bool) -> Iterator[None]:
    """Calls in this block belong to `event`. Those of an undo or a replay are `on_record`."""
    token = _enclosing.set((*_enclosing.get(), _Enclosing(journal.path, event, on_record)))
    try:
        yield
    finally:
        _enclosing.reset(token)


def is_on_record(journal: History) -> bool:
    return any(each.on_record and each.journal == journal.path for each in _enclosing.get())


def origin(journal: History, context: ToolContext | None) -> Json:
    """Who is making a change."""
    outer = [each.event for each in _enclosing.get() if each.journal == journal.path]
    fields: Json = {"within": outer[-1] if outer else None}
    if context:
        run = context.run
        fields |= {"run": run.root.id, "session": context.session_id, "agent": run.path[-1]}
    return {name: value for name, value in fields.items() if value is not None}


class CallRecorder:
    """Call `plan`, run the tool inside `running`, and call `settle`."""

    def __init__(
        self,
        journal: History,
        tool: str,
        arguments: Mapping[str, Any],
        context: ToolContext | None = None,
        *,
        target: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        journal.check_may_write()
        self.journal = journal
        self.plan_id = ""
        self._fields: Json = {"tool": tool, **origin(journal, context)}
        self._fields |= {} if target is None else {"target": target}
        self._values = {"arguments": dict(arguments)} | ({"metadata": metadata} if metadata else {})

    def plan(self, **values: Any) -> None:
        with self.refusing():
            encoded = self._encoded(**self._values, **values)
        self._fields |= encoded
        self.plan_id = self.journal.log.append({"phase": "plan", **self._fields})["id"]

    @contextlib.contextmanager
    def refusing(self) -> Iterator[None]:
        """For what must work before the tool may run."""
        try:
            yield
        except EventTooLarge:
            raise
        except Exception as error:
            why = describe(error).removesuffix(".")
            raise JournalError(f"{self._fields['tool']} was not run: {why}.") from error

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """A call that is cancelled or killed leaves its plan open: its outcome is unknown."""
        try:
            with inside(self.journal, self.plan_id, on_record=False):
                yield
        except Exception as error:
            self._roll_back(describe(error))
            raise

    def settle(self, result: Any, *, reason: str | None = None, **values: Any) -> None:
        """Whatever cannot be recorded makes the change irreversible, and never unrecorded."""
        if isinstance(result, ToolOutput) and not result.ok:
            self._roll_back(result.summary)
            return
        result = result_of(result)
        try:
            encoded = self._encoded(result=result)
        except Exception:
            encoded = self._encoded(result=jsonable(result))
        try:
            encoded |= self._encoded(**values)
        except Exception as error:
            reason = describe(error)
        fields = {"phase": "commit", "of": self.plan_id, **self._fields, **encoded}
        if reason or "reverse" not in fields:
            fields.pop("reverse", None)
            fields["reason"] = reason or "it has no reverse"
        try:
            self.journal.log.append(fields, spill=True)
        except JournalError as error:
            raise JournalError(
                f"{self._fields['tool']} ran, so do not retry it, but only its plan "
                f"{self.plan_id} is on record. {error}"
            ) from error

    def _roll_back(self, why: str, **values: Any) -> None:
        fields = {name: value for name, value in self._fields.items() if name != "reverse"}
        fields |= {"reason": "failed", **self._encoded(result=why, **values)}
        try:
            self.journal.log.append({"phase": "rollback", "of": self.plan_id, **fields}, spill=True)
        except JournalError as error:  # the tool's own error matters more
            log.warning("Plan %s failed, which could not be recorded. %s", self.plan_id, error)

    def _encoded(self, **values: Any) -> Json:
        return {name: self.journal.codecs.encode(value) for name, value in values.items()}


class FileRecorder(CallRecorder):
    """A change to files, which the journal can take back by itself. A failed one is taken back."""

    def plan_files(
        self,
        paths: Sequence[Path],
        *,
        keep: bool = True,
        leave_out: Callable[[Path], bool] | None = None,
    ) -> None:
        """Without `keep` nothing is copied, which is enough for files that are only moved."""
        self._paths, self._leave_out = paths, leave_out
        with self.refusing():
            self._before = files.survey(paths, leave_out)
            if keep:
                files.keep_contents(self._before, self.journal.log.blobs)
        self.plan(before=self._before, reverse=RESTORE_FILES)

    def settle(self, result: Any, *, reason: str | None = None, **values: Any) -> None:
        try:
            before, after = self._differences()
        except (OSError, JournalError) as error:
            super().settle(result, reason=describe(error))
        else:
            super().settle(result, before=before, after=after)

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        try:
            with super().running():
                yield
        except Overdue:
            self._roll_back("The time limit ran out.")
            raise

    def _differences(self) -> tuple[files.States, files.States]:
        above = {str(parent) for path in self._paths for parent in path.parents}
        after = files.present(above & self._before.keys())
        return files.differences(self._before, after | files.survey(self._paths, self._leave_out))

    def _roll_back(self, why: str, **values: Any) -> None:
        try:
            before, after = self._differences()
            files.restore(before, self.journal.log.blobs)
        except (OSError, JournalError) as error:
            log.warning("Plan %s failed half-way, and stays open: %s", self.plan_id, error)
        else:
            super()._roll_back(why, before=before, after=after)


def describe(error: Exception) -> str:
    return str(error) if isinstance(error, WeebillError) else f"{type(error).__name__}: {error}"
