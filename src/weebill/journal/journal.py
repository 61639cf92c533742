"""`Journal`: a log of what tools changed, from which changes are undone and replayed."""

from __future__ import annotations

import functools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, Unpack, overload

from weebill.core import bridge, paths
from weebill.core.arguments import check_count
from weebill.core.codecs import Codec
from weebill.core.errors import DefinitionError, UsageError
from weebill.journal import disk
from weebill.journal.calls import Functions, by_name
from weebill.journal.codecs import JournalCodecs
from weebill.journal.errors import JournalError, UndoRefused
from weebill.journal.event import JournalEvent
from weebill.journal.filters import Filters
from weebill.journal.history import History
from weebill.journal.replaying import Replay
from weebill.journal.standing import StandingChanges
from weebill.journal.tracking import Hooks, Tracking
from weebill.journal.undoing import Undo, choose
from weebill.tools import Tool, tool


class Journal:
    """The journal in the file at `path`. Without one, it is the one that `weebill undo` opens.

    Args:
        codecs: For types of your own.
        max_event_bytes: A call whose plan is larger is not run. A larger outcome is kept in a
            file beside the log.
        on_damage: Called once with the number of each line that cannot be read, which is then
            skipped. The default logs a warning.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        codecs: Iterable[Codec] = (),
        max_event_bytes: int = 1_000_000,
        on_damage: Callable[[int], object] | None = None,
    ) -> None:
        check_count("max_event_bytes", max_event_bytes)
        named = paths.data_dir() / "journal.ndjson" if path is None else Path(path).expanduser()
        self.path = named.resolve()
        if self.path.is_dir():
            raise UsageError(f"{self.path} is a folder. Name a file, such as journal.ndjson.")
        self._history = History(self.path, JournalCodecs(codecs), max_event_bytes, on_damage)

    @overload
    def track(self, function: Callable[..., Any], /, **hooks: Unpack[Hooks]) -> Tool: ...
    @overload
    def track(self, /, **hooks: Unpack[Hooks]) -> Callable[[Callable[..., Any]], Tool]: ...
    def track(self, function: Callable[..., Any] | None = None, /, **hooks: Unpack[Hooks]) -> Any:
        """Wrap a function or a `Tool` so that each call is recorded. It works as a decorator.

        Each hook is a function of the `Change`.

        Args:
            snapshot: The state that the call changes. It is taken before and after the call, and
                again before an undo, which is refused if the state has changed since.
            reverse: The `Reverse` that takes the call back, or None if nothing can.
            files: The paths that the call changes, in place of those two. The journal keeps
                their contents and restores them itself.
            target: A name for what is changed, to filter by.
            metadata: Stored with each event.
        """
        if unknown := hooks.keys() - Hooks.__annotations__.keys():
            known = ", ".join(Hooks.__annotations__)
            raise DefinitionError(f"{min(unknown)!r} is not a hook. The hooks: {known}.")
        if function is None:
            return functools.partial(self.track, **hooks)
        tracked = Tracking(self._history, tool(function), **hooks).tracked()
        self._history.tracked[tracked.name] = tracked
        return tracked

    def events(self, **filters: Unpack[Filters]) -> Iterator[JournalEvent]:
        """The events that pass all the filters, the oldest first, read as they are asked for."""
        return self._history.events(**filters)

    def changes(self, **filters: Unpack[Filters]) -> Iterator[JournalEvent]:
        """The commits that stand: neither undone, nor a part of another tracked call."""
        return self._history.changes(**filters)

    def unfinished(self, **filters: Unpack[Filters]) -> list[JournalEvent]:
        """The plans without an outcome: calls that are running, or were cancelled or killed."""
        return self._history.unfinished(**filters)

    async def undo(
        self,
        event: str | None = None,
        *,
        run: str | None = None,
        tools: Functions = (),
        force: bool = False,
        skip_irreversible: bool = False,
        dry_run: bool = False,
        deps: Any = None,
    ) -> list[JournalEvent]:
        """Take back one change, by default the latest, or a whole run. Returns what was undone.

        Args:
            run: A run's id, or `"last"`.
            tools: Those that the reverses name. The tools that this object tracks are known.
            force: Go on although something has changed since. What is overwritten is kept.
            skip_irreversible: Pass over the changes that have no reverse.
        """
        undo = Undo(
            self._history,
            self._history.tracked | by_name(tools),
            force,
            deps,
            StandingChanges(self._history.log),
        )
        if dry_run or not self.path.exists():
            return await self._undoable(undo, event, run, skip_irreversible)
        self._history.check_may_write()
        done: list[JournalEvent] = []
        async with disk.locked_for_long(self._history.log.lock("undo")):
            try:
                for each in await self._undoable(undo, event, run, skip_irreversible):
                    await undo.apply(each)
                    done.append(each)
            except JournalError as error:
                error.done = done
                raise
        return done

    def undo_sync(self, event: str | None = None, **options: Any) -> list[JournalEvent]:
        """`undo` for blocking code."""
        return bridge.block(lambda: self.undo(event, **options))

    async def replay(
        self,
        tools: Functions,
        *,
        into: str = "default",
        dry_run: bool = False,
        interrupted: Literal["retry", "skip"] | None = None,
        deps: Any = None,
        **filters: Unpack[Filters],
    ) -> list[JournalEvent]:
        """Make the calls of `changes(**filters)` again with `tools`. Returns those it made.

        Args:
            into: A name for the destination. A change is applied once for each name.
            interrupted: What to do with the call in which an earlier replay was killed.
        """
        replay = Replay(self._history, into, interrupted)
        if dry_run or not self.path.exists():
            return replay.pending(self.changes(**filters), by_name(tools))
        return await replay.apply(self.changes(**filters), by_name(tools), deps)

    def replay_sync(self, tools: Functions, **options: Any) -> list[JournalEvent]:
        """`replay` for blocking code."""
        return bridge.block(lambda: self.replay(tools, **options))

    async def _undoable(
        self, undo: Undo, event: str | None, run: str | None, skip_irreversible: bool
    ) -> list[JournalEvent]:
        chosen = choose(self._history, event, run)
        if skip_irreversible and event is None and run is None:
            chosen = list(deque((each for each in self.changes() if each.reversible), maxlen=1))
        chosen = [each for each in chosen if each.reversible or not skip_irreversible]
        if not chosen:
            raise UndoRefused("There is nothing to undo but irreversible changes.")
        await undo.check(chosen)
        return chosen

    def __repr__(self) -> str:
        return f"Journal({str(self.path)!r})"
