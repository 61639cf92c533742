"""Takes changes back, the latest first. Each is recorded as undone only once it is."""

from __future__ import annotations

import os
from collections import ChainMap, deque
from collections.abc import Callable, Container
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from weebill.core import bridge
from weebill.core.errors import UsageError
from weebill.core.jsonable import Json
from weebill.journal import disk, files
from weebill.journal.calls import make_call, typed_arguments
from weebill.journal.errors import JournalError, UndoRefused
from weebill.journal.event import Change, JournalEvent
from weebill.journal.history import History
from weebill.journal.recorders import describe
from weebill.journal.standing import StandingChanges, subject_of
from weebill.journal.tracking import tracking_of

_INHERITED = ("tool", "run", "session", "agent", "target")
_FORCE = "To undo it all the same, use --force (force=True)."


def choose(journal: History, event: str | None, run: str | None) -> list[JournalEvent]:
    """The changes to undo, the latest first."""
    if event is not None and run is not None:
        raise UsageError("Name an event or a run, not both.")
    if event is not None:
        return [_named(journal, event)]
    if run in (None, "last"):
        latest = deque(journal.changes(), maxlen=1)
        if not latest:
            raise UndoRefused(f"There is nothing to undo in {journal.path}.")
        if run is None or latest[0].run is None:
            return list(latest)
        run = latest[0].run
    if chosen := list(journal.changes(run=run)):
        return chosen[::-1]
    raise UndoRefused(f"Run {run!r} has nothing to undo in {journal.path}.")


def _named(journal: History, id: str) -> JournalEvent:
    event, sequel = None, None
    for each in journal.events():
        event = each if each.id == id else event
        sequel = each if each.of == id else sequel
    if event is None:
        raise UndoRefused(f"There is no event {id!r} in {journal.path}. See `weebill events`.")
    if sequel and sequel.phase == "commit":
        return _named(journal, sequel.id)
    if sequel:
        how = "failed" if sequel.reason == "failed" else "is undone already"
        raise UndoRefused(f"{_title(event)} {how}.")
    if event.phase not in ("commit", "plan"):
        raise UndoRefused(f"Event {id} is a {event.phase}. Only a commit can be undone.")
    return event


@dataclass(frozen=True)
class Undo:
    journal: History
    tools: dict[str, Callable[..., Any]]
    force: bool
    deps: Any
    standing: StandingChanges

    async def check(self, chosen: list[JournalEvent]) -> None:
        """Refuse all that can be seen to fail, before anything is touched."""
        foreseen: files.States = {}
        targets = set()
        for event in chosen:
            self._check_possible(event)
            if event._of_files:
                self._check_files(event, foreseen)
                foreseen |= event.before
            elif event is chosen[0] or (event.target and event.target not in targets):
                # An earlier change to the same thing can be judged only once this one is undone.
                await self._needs_reversing(event)
            targets.add(event.target)

    async def apply(self, event: JournalEvent) -> None:
        found: Json = {}
        try:
            if event._of_files:
                await bridge.call_blocking(lambda: self._restore(event))
                return
            if (reverse := event.reverse) and await self._needs_reversing(event, found):
                tool = self.tools[reverse.tool]
                call = await make_call(self.journal, event.id, tool, reverse.arguments, self.deps)
                if not call.ok:
                    raise _Failed(f"{reverse.tool} failed: {call.text}")
        except (OSError, _Failed) as error:
            raise JournalError(f"{_title(event)} was not undone: {describe(error)}") from error
        self._record(event, found)

    def _record(self, event: JournalEvent, found: Json) -> None:
        stored = event.to_dict()
        same: Json = {name: stored[name] for name in _INHERITED if name in stored}
        fields = {"phase": "rollback", "of": event.id, "reason": "undone", **same, **found}
        try:
            self.journal.log.append(fields, spill=True)
        except JournalError as error:
            raise JournalError(f"{_title(event)} was undone, but not recorded. {error}") from error

    def _check_possible(self, event: JournalEvent) -> None:
        if event.phase == "plan" and not (event._of_files and self.force):
            advice = _FORCE if event._of_files else "Look at what it did yourself."
            raise UndoRefused(f"{_title(event)} never finished. {advice}")
        if not event.reversible:
            raise UndoRefused(
                f"{_title(event)} cannot be undone: {event.reason}. To pass over such changes, "
                "use --skip-irreversible (skip_irreversible=True)."
            )
        if reverse := event.reverse:
            watched = [event.tool] if "after" in event._whole and not self.force else []
            for name in (reverse.tool, *watched):
                if name not in self.tools:
                    raise UndoRefused(
                        f"Undoing {_title(event)} needs the tool {name!r}. Name the file that "
                        "defines it with --app, or pass it in tools=."
                    )

    def _check_files(self, event: JournalEvent, foreseen: files.States) -> None:
        before = event.before
        if path := files.behind_a_link(before):
            raise UndoRefused(f"{_title(event)} was not undone: {path} is now behind a link.")
        if self.force:
            return
        unforeseen = files.present(path for path in before if path not in foreseen)
        after, now = event.after, ChainMap(foreseen, unforeseen)
        # A path that is back already is no obstacle, so that an interrupted undo can go on.
        changed = [path for path in before if now[path] not in (before[path], after[path])]
        if all(state is None or "folder" in state for state in (before | after).values()):
            changed += [path for path in before if not before[path] and _is_in_use(path, now)]
        if changed:
            more = f" and {len(changed) - 1} more" if changed[1:] else ""
            raise UndoRefused(f"{changed[0]}{more} has changed since {_title(event)}. {_FORCE}")

    def _restore(self, event: JournalEvent) -> None:
        blobs = self.journal.log.blobs
        with disk.locked(self.journal.log.lock("files")):
            self._check_files(event, {})
            wanted = event.before
            if event.phase == "plan":  # it has no list of what it made in its new folders
                made = files.survey(Path(path) for path, state in wanted.items() if not state)
                wanted = dict.fromkeys(made) | wanted
            now = files.present(wanted)
            if self.force:
                files.keep_contents(now, blobs)
                wanted |= files.edited_since_moved(wanted, event.after or {}, now, blobs)
            try:
                files.restore(wanted, blobs)
            except JournalError as error:
                raise _Failed(f"{error}.") from error
            encode = self.journal.codecs.encode
            self._record(event, {"before": encode(now), "after": encode(wanted)})

    async def _needs_reversing(self, event: JournalEvent, found: Json | None = None) -> bool:
        """False if things are as they were before it. Refuses if they have changed since."""
        tracking, stored = tracking_of(self.tools.get(event.tool)), event._whole
        if "after" not in stored or not (tracking and tracking.snapshot):
            self._check_unwatched(event)
            return True
        arguments = typed_arguments(tracking.tool, event.arguments)
        change = Change(arguments, event.before, event.result)
        try:
            now = self.journal.codecs.encode(await bridge.call_any(tracking.snapshot, change))
        except Exception as error:
            if self.force:
                return True
            why = f"its snapshot failed ({describe(error)})"
            raise UndoRefused(f"{_title(event)} was not undone: {why}. {_FORCE}") from error
        if found is not None:
            found.update(before=now, after=stored["before"])
        if now != stored["after"] and now != stored["before"] and not self.force:
            raise UndoRefused(
                f"{event.target or 'Its subject'} has changed since {_title(event)}: "
                f"it was left as {stored['after']!r:.200} and is now {now!r:.200}. {_FORCE}"
            )
        return bool(now != stored["before"] or now == stored["after"])

    def _check_unwatched(self, event: JournalEvent) -> None:
        """Without a snapshot, only the journal itself can tell of a later change."""
        if self.force:
            return
        if "after" in event._whole:
            raise UndoRefused(f"{_title(event)} cannot be checked without its snapshot. {_FORCE}")
        latest = None if event.within else self.standing.latest(subject_of(event._record))
        if latest and latest["id"] != event.id:
            what = f"{event.target} has" if event.target else "Its subject may have"
            raise UndoRefused(
                f"{what} changed since {_title(event)}, by {latest['tool']} {latest['id']}. "
                f"Undo that first. {_FORCE}"
            )


class _Failed(JournalError):
    pass


def _is_in_use(folder: str, known: Container[str]) -> bool:
    """Whether it holds anything that the undo does not know of."""
    inside = os.listdir(folder) if os.path.isdir(folder) else []
    return any(os.path.join(folder, name) not in known for name in inside)


def _title(event: JournalEvent) -> str:
    return f"{event.tool} {event.id}"
