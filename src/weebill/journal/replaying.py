"""Applies a journal's changes somewhere else, each of them once."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Callable, Iterable
from typing import Any

from weebill.core.errors import UsageError
from weebill.journal import disk
from weebill.journal.calls import make_call
from weebill.journal.errors import JournalError
from weebill.journal.event import JournalEvent
from weebill.journal.history import History
from weebill.journal.log import Log

_NO_LIMIT = 2**20


class Replay:
    """What it has applied to a destination is kept in a log of that destination's own."""

    def __init__(self, journal: History, into: str, interrupted: str | None) -> None:
        if interrupted not in (None, "retry", "skip"):
            raise UsageError(f'interrupted must be "retry" or "skip", not {interrupted!r}.')
        digest = hashlib.sha256(into.encode(errors="surrogatepass")).hexdigest()[:16]
        path = journal.log.folder / f"replay-{digest}.ndjson"
        warn = logging.getLogger("weebill").warning
        self._progress = Log(path, _NO_LIMIT, lambda n: warn("Line %d of %s is damaged.", n, path))
        self._journal, self._into, self._interrupted = journal, into, interrupted

    def pending(
        self, changes: Iterable[JournalEvent], tools: dict[str, Callable[..., Any]]
    ) -> list[JournalEvent]:
        reached = {record["of"]: record["phase"] for record in self._progress.records()}
        finished = ("commit", "plan") if self._interrupted == "skip" else ("commit",)
        waiting = [event for event in changes if reached.get(event.id) not in finished]
        for event in waiting:
            if reached.get(event.id) == "plan" and not self._interrupted:
                raise JournalError(
                    f"An earlier replay was interrupted in {event.tool} {event.id}, which may or "
                    "may not have taken effect. Look, and then go on with --interrupted retry "
                    "or --interrupted skip (interrupted=)."
                )
        if missing := sorted({event.tool for event in waiting} - tools.keys()):
            raise UsageError(
                f"Nothing was replayed, for want of the tools {', '.join(missing)}. Supply them "
                "with --app (tools=), or pick the others with --tool (tool=)."
            )
        return waiting

    async def apply(
        self, changes: Iterable[JournalEvent], tools: dict[str, Callable[..., Any]], deps: Any
    ) -> list[JournalEvent]:
        done: list[JournalEvent] = []
        async with disk.locked_for_long(self._journal.log.lock(self._progress.path.stem)):
            try:
                waiting = self.pending(changes, tools)
                self._settle_skipped()
                for event in waiting:
                    await self._apply(event, tools[event.tool], deps)
                    done.append(event)
            except JournalError as error:
                error.done = done
                raise
        return done

    def _settle_skipped(self) -> None:
        if self._interrupted == "skip":
            for record in {record["of"]: record for record in self._progress.records()}.values():
                if record["phase"] == "plan":
                    self._mark("commit", record["of"], record["tool"])

    async def _apply(self, event: JournalEvent, tool: Callable[..., Any], deps: Any) -> None:
        arguments = event.arguments
        self._mark("plan", event.id, event.tool)
        call = await make_call(self._journal, event.id, tool, arguments, deps)
        self._mark("commit" if call.ok else "rollback", event.id, event.tool)
        if not call.ok:
            # Later changes may rest on this one, so none of them is tried.
            raise JournalError(
                f"The replay stopped at {event.tool} {event.id}: {call.text.removesuffix('.')}. "
                "Put that right and replay again; it goes on from there."
            )

    def _mark(self, phase: str, event: str, tool: str) -> None:
        self._progress.append({"phase": phase, "of": event, "tool": tool, "target": self._into})
