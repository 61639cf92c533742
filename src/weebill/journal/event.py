"""A line of the journal, and the two things that a tracked tool's hooks deal in."""

from __future__ import annotations

import datetime as dt
import functools
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

from weebill.core.jsonable import Json, Plain

RESTORE_FILES = {"files": True}
"""The `reverse` of a change whose `before` and `after` map paths to their states."""


@dataclass(frozen=True)
class Change:
    """A call, as far as it has got. `change["name"]` is one of its arguments."""

    arguments: dict[str, Any]
    before: Any = None
    result: Any = None
    after: Any = None

    def __getitem__(self, name: str) -> Any:
        return self.arguments[name]


@dataclass(frozen=True, init=False)
class Reverse:
    """The call that takes a change back: a tool, a function or its name, and the arguments."""

    tool: str
    arguments: dict[str, Any]

    def __init__(self, tool: str | Callable[..., Any], /, **arguments: Any) -> None:
        vars(self).update(tool=name_of(tool), arguments=arguments)


def name_of(tool: Any) -> str:
    return tool if isinstance(tool, str) else getattr(tool, "name", None) or tool.__name__


class JournalEvent(Plain):
    """One line of a journal. Its values are decoded when they are first asked for.

    Attributes:
        phase: `plan` before a call; then `commit`, or `rollback` if it failed. An undo is a
            `rollback` too. Later releases may add phases, as a workspace adds `checkpoint`.
        of: The id of the plan that it settles, or of the commit that it undoes.
        within: The id of the plan, or the replayed commit, during whose call it happened.
        reason: For a rollback, `failed` or `undone`. For a commit, why it cannot be reversed.
    """

    def __init__(
        self, record: Json, decode: Callable[[Any], Any], read_blob: Callable[[str], bytes]
    ) -> None:
        self._record, self._decode, self._read_blob = record, decode, read_blob
        self.id: str = record["id"]
        self.phase: str = record["phase"]
        self.tool: str = record["tool"]
        self.of: str | None = record.get("of")
        self.within: str | None = record.get("within")
        self.run: str | None = record.get("run")
        self.session: str | None = record.get("session")
        self.agent: str | None = record.get("agent")
        self.target: str | None = record.get("target")
        self.reason: str | None = record.get("reason")

    @property
    def time(self) -> dt.datetime:
        return dt.datetime.fromisoformat(self._record["time"])

    @property
    def arguments(self) -> dict[str, Any]:
        return self._value("arguments") or {}

    @property
    def before(self) -> Any:
        return self._value("before")

    @property
    def after(self) -> Any:
        return self._value("after")

    @property
    def result(self) -> Any:
        """What the tool returned or, in a rollback, why it failed."""
        return self._value("result")

    @property
    def metadata(self) -> dict[str, Any]:
        return self._value("metadata") or {}

    @property
    def reversible(self) -> bool:
        return "reverse" in self._whole

    @property
    def reverse(self) -> Reverse | None:
        """The call that takes it back. None also where the journal restores `files` itself."""
        written = self._value("reverse")
        if written in (None, RESTORE_FILES):
            return None
        return Reverse(written["tool"], **written["arguments"])

    @property
    def files(self) -> list[str]:
        """The paths that it changed, if it was tracked as a change to files."""
        return list(self.before) if self._of_files else []

    def to_dict(self) -> Json:
        """The line as it is stored."""
        return dict(self._record)

    @property
    def _of_files(self) -> bool:
        return self._whole.get("reverse") == RESTORE_FILES

    @functools.cached_property
    def _whole(self) -> Json:
        if "spilled" not in self._record:
            return self._record
        return self._record | cast(Json, json.loads(self._read_blob(self._record["spilled"])))

    def _value(self, name: str) -> Any:
        return self._decode(self._whole.get(name))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, JournalEvent) and other.id == self.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"<JournalEvent {self.id} {self.phase} {self.tool}>"
