"""All that has been worked out about the application, and kept for a run that is interrupted."""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from weebill.core.errors import FormatError, UsageError
from weebill.core.files import make_folder, replacing
from weebill.core.jsonable import Json
from weebill.core.messages import Call, Message
from weebill.teaching.own.values import Seen


@dataclass(frozen=True)
class ObservedCall:
    call: Call
    result: str


@dataclass(frozen=True)
class Errand:
    """A sampled call, and a request for it."""

    exchanges: tuple[ObservedCall, ...]
    """The call, after the look-ups that it needs."""
    said: Json
    """The values that the request gives."""
    lacking: str = ""
    """A parameter that the request leaves out, and that has to be asked for."""
    asks_for: str = ""
    """The one field of a look-up's record that the request is about."""
    answer: str = ""
    """The reply to a look-up, where its result is real."""
    request: str = ""
    language: str = "en"
    imperative: bool = True
    ordered: bool = True
    """Otherwise the request only speaks of the call."""
    narrowed: bool = False
    """The request leads to a list, and what is lacking is the choice from it."""
    said_later: Json = field(default_factory=dict)
    """The values by which the user answers the question for what is lacking."""


@dataclass(frozen=True)
class Solved:
    """One of the user's own requests, with the calls that serve it."""

    source: str
    """Turns of one conversation share it, and are held back together."""
    past: tuple[Message, ...]
    turn: tuple[Message, ...]
    """The request, and then calls and results."""


@dataclass(frozen=True)
class Mark:
    """How a model did on one held-back case."""

    passed: bool
    asked: bool = False
    """It asked before it acted, and was told yes."""
    wrong_write: bool = False
    seconds: float = 0.0


@dataclass
class StudyNotes:
    subject: str
    """A fingerprint of all that the run was given."""
    seconds: float = 0.0
    writes: dict[str, bool] = field(default_factory=dict)
    """By tool, where that is declared or the teacher has judged it."""
    suppliers: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each tool that has been studied, the tool that finds each of its ids."""
    sayings: dict[str, list[str]] = field(default_factory=dict)
    """By language and tool, the everyday words for what it does."""
    seen: Seen = field(default_factory=dict)
    found: list[ObservedCall] = field(default_factory=list)
    """What read-only tools really gave."""
    tried: int = 0
    """How many of the user's own requests the teacher has been given."""
    solved: list[Solved] = field(default_factory=list)
    drawn: int = 0
    errands: list[Errand] = field(default_factory=list)
    worded_by_teacher: int = 0
    prepared: bool = False
    before: list[Mark] = field(default_factory=list)
    examined: bool = False


_NOTES = TypeAdapter(StudyNotes)


class Folder:
    """Lies beside the output until that is finished. Only its owner can read it."""

    def __init__(self, output: Path) -> None:
        self.path = output.with_name(f"{output.name}.teaching")
        self._file = self.path / "notes.json"

    @contextlib.contextmanager
    def open(self, subject: str) -> Iterator[StudyNotes]:
        """It is deleted if the block ends well, and otherwise kept for the next try."""
        make_folder(self.path)
        try:
            lock = FileLock(self.path / "lock", blocking=False).acquire()
        except Timeout:
            raise UsageError(f"Another `weebill teach` is at work in {self.path}.") from None
        with lock:
            notes = self._read(subject)
            try:
                yield notes
            finally:
                self.save(notes)
        shutil.rmtree(self.path)

    def save(self, notes: StudyNotes) -> None:
        with replacing(self._file) as file:
            file.write(_NOTES.dump_json(notes))

    def _read(self, subject: str) -> StudyNotes:
        if not self._file.exists():
            if any(each.name != "lock" and each.name[0] != "." for each in self.path.iterdir()):
                raise UsageError(f"{self.path} is in the way. Move it, or choose another -o.")
            return StudyNotes(subject)
        try:
            notes = _NOTES.validate_json(self._file.read_bytes())
        except ValidationError:
            raise FormatError(
                f"{self._file} is damaged. Delete its folder to start anew."
            ) from None
        if notes.subject == subject:
            return notes
        if notes.errands or notes.solved or notes.prepared:
            raise UsageError(
                f"{self.path} holds an unfinished run with other tools, data or models. Put those "
                "back to finish it, delete the folder to start anew, or choose another -o."
            )
        return StudyNotes(subject)
