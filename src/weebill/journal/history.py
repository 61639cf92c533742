"""The events of one journal. Recording, undoing and replaying all work on this."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Unpack

from weebill.core.jsonable import Json
from weebill.core.privacy import SWITCH, is_private
from weebill.journal.codecs import JournalCodecs
from weebill.journal.errors import JournalError
from weebill.journal.event import JournalEvent
from weebill.journal.filters import Filters, matcher
from weebill.journal.log import Log


class History:
    """`Journal` says what its arguments and its queries mean."""

    def __init__(
        self,
        path: Path,
        codecs: JournalCodecs,
        max_event_bytes: int,
        on_damage: Callable[[int], object] | None,
    ) -> None:
        self.path, self.codecs = path, codecs
        self.log = Log(path, max_event_bytes, self._report_damage)
        self.tracked: dict[str, Callable[..., Any]] = {}
        """The tools whose calls are recorded here, by name."""
        self._on_damage = on_damage
        self._damaged_lines: set[int] = set()

    def events(self, **filters: Unpack[Filters]) -> Iterator[JournalEvent]:
        return map(self.event_of, filter(matcher(filters), self.log.records()))

    def changes(self, **filters: Unpack[Filters]) -> Iterator[JournalEvent]:
        undone = {event.of for event in self.events(phase="rollback") if event.reason == "undone"}
        commits = (event for event in self.events(**filters) if event.phase == "commit")
        return (event for event in commits if event.id not in undone and not event.within)

    def unfinished(self, **filters: Unpack[Filters]) -> list[JournalEvent]:
        matches = matcher(filters)
        plans: dict[str | None, Json] = {}
        for record in self.log.records():
            plans.pop(record.get("of"), None)
            if record["phase"] == "plan" and matches(record):
                plans[record["id"]] = record
        return [self.event_of(record) for record in plans.values()]

    def event_of(self, record: Json) -> JournalEvent:
        return JournalEvent(record, self.codecs.decode, self.log.blobs.read)

    def _report_damage(self, line: int) -> None:
        if line in self._damaged_lines:
            return
        self._damaged_lines.add(line)
        if self._on_damage:
            self._on_damage(line)
        else:
            message = "Line %d of %s is torn or damaged, and was skipped."
            logging.getLogger("weebill").warning(message, line, self.path)

    def check_may_write(self) -> None:
        if is_private():
            raise JournalError(
                "Nothing was changed: a journal keeps arguments and file contents on the disk, "
                f"which {SWITCH} forbids."
            )
