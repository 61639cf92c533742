"""The latest standing change to each thing, for an undo that asks once for each change."""

from __future__ import annotations

from collections import defaultdict

from weebill.core.jsonable import Json
from weebill.journal.log import Log, LogPosition


def subject_of(record: Json) -> tuple[str, str]:
    """Without a target, any two calls of a tool may have changed the same thing."""
    return ("target", record["target"]) if record.get("target") else ("tool", record["tool"])


class StandingChanges:
    """It reads each line once, and also sees what other processes append meanwhile."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._read = LogPosition()
        self._commits: defaultdict[tuple[str, str], list[Json]] = defaultdict(list)
        self._undone: set[str | None] = set()

    def latest(self, subject: tuple[str, str]) -> Json | None:
        """The commit's `id` and `tool`."""
        for record in self._log.records(self._read):
            if record["phase"] == "rollback" and record.get("reason") == "undone":
                self._undone.add(record.get("of"))
            elif record["phase"] == "commit" and not record.get("within"):
                self._commits[subject_of(record)].append(
                    {key: record[key] for key in ("id", "tool")}
                )
        commits = self._commits[subject]
        while commits and commits[-1]["id"] in self._undone:
            commits.pop()
        return commits[-1] if commits else None
