"""The file of a `RecordedModel`: JSON Lines of what was asked, each with what came back."""

from __future__ import annotations

import difflib
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from weebill.core.digests import digest
from weebill.core.errors import FormatError, UsageError, WeebillError
from weebill.core.files import make_private
from weebill.core.jsonable import Json, as_json
from weebill.core.terminal import printable
from weebill.evals.formats import header_line, line_of, lock_for, read_header

FORMAT, VERSION = "weebill-recording", 1
_DIFF_LINES = 60


class RecordingMismatch(WeebillError):
    """A model was asked something that its recording lacks. The message has the difference."""


class Recording:
    """It only grows, so that tests which share one can each be recorded again alone."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.header: Json | None = None
        self._answers: defaultdict[str, list[Any]] = defaultdict(list)
        self._asked: defaultdict[str, list[Json]] = defaultdict(list)
        try:
            if path.exists() and path.stat().st_size:
                self._read()
        except OSError as error:
            raise UsageError(f"Cannot read the recording {path}: {error.strerror}.") from None

    def _read(self) -> None:
        with self.path.open("rb") as file:
            self.header = read_header(file, self.path, FORMAT, VERSION)
            for number, line in enumerate(file, 2):
                try:
                    if line.strip():
                        self._index(**json.loads(line))
                except (ValueError, TypeError, RecursionError):
                    raise FormatError(
                        f"{self.path}, line {number} is damaged. Delete it, and record again."
                    ) from None

    def _index(self, type: str, asked: Json, answer: Any) -> None:
        self._answers[digest([type, asked])].append(answer)
        self._asked[type].append(asked)

    def begin(self, **about: Any) -> Json:
        """The header. It is written now, unless another process was first."""
        with lock_for(self.path):
            if not (self.path.exists() and self.path.stat().st_size):
                self._append(header_line(FORMAT, VERSION, id=os.urandom(4).hex(), **about))
            self._read()
        assert self.header
        return self.header

    def answers(self, kind: str, asked: Json) -> list[Any]:
        return self._answers.get(digest([kind, asked]), [])

    def add(self, kind: str, asked: Json, answer: Any) -> None:
        with lock_for(self.path):
            self._append(line_of({"type": kind, "asked": asked, "answer": answer}))
        self._index(kind, asked, answer)

    def _append(self, line: bytes) -> None:
        try:
            make_private(self.path)
            with self.path.open("a+b") as file:
                if end := file.seek(0, os.SEEK_END):
                    file.seek(end - 1)
                    line = line if file.read(1) == b"\n" else b"\n" + line
                file.write(line)
        except OSError as error:
            raise UsageError(f"Cannot write the recording {self.path}: {error.strerror}.") from None

    def mismatch(self, kind: str, asked: Json) -> RecordingMismatch:
        now = list(_lines(asked))
        recorded = (list(_lines(each)) for each in self._asked[kind])
        nearest = max(recorded, key=lambda lines: _similarity(lines, now), default=[])
        diff = list(difflib.unified_diff(nearest, now, "recorded", "now", n=2, lineterm=""))
        shown = "\n".join(diff[:_DIFF_LINES] + ["…"] * (len(diff) > _DIFF_LINES))
        return RecordingMismatch(
            f"{self.path} lacks this request. Against the nearest that it has:\n"
            f"{printable(shown)}\nIf the change is meant, run once with WEEBILL_RECORD=1."
        )


def _similarity(old: list[str], new: list[str]) -> float:
    return difflib.SequenceMatcher(None, " ".join(old).split(), " ".join(new).split()).quick_ratio()


def _lines(asked: Json) -> Iterator[str]:
    for name, value in asked.items():
        if name == "messages":
            for message in value:
                rest = {k: v for k, v in message.items() if k not in ("role", "content")}
                yield from f"{message['role']}: {message['content']}".split("\n")
                yield from [f"  {as_json(rest)}"] if rest else []
        elif isinstance(value, str):
            yield from f"{name}: {value}".split("\n")
        else:
            parts = value if isinstance(value, list) else [value]
            yield from (f"{name}: {as_json(part)}" for part in parts)
