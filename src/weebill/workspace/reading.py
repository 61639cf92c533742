"""The tools that only look. Their results are short, since a small window fills quickly."""

from __future__ import annotations

import contextlib
import fnmatch
import itertools
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from weebill.core.decoding import Decoded, NotText, decode
from weebill.tools import ToolError
from weebill.workspace.bounds import Bounds

MOST_BYTES = 10_000_000
_PAGE_CHARS = 3000
_NAMES = 60
_MATCHES = 20
_AROUND_A_MATCH = 60


def read_text(path: Path, name: str) -> Decoded:
    if path.stat().st_size > MOST_BYTES:
        raise ToolError(f"{name} is larger than {MOST_BYTES // 10**6} MB.")
    try:
        return decode(path.read_bytes())
    except NotText as error:
        raise ToolError(f"{name} {error}.") from None


@dataclass(frozen=True)
class Reader:
    bounds: Bounds

    def read_file(self, path: str, start_line: int = 1) -> str:
        """Read a text file."""
        lines = _lines(read_text(self.bounds.file(path), path))
        if not lines:
            return f"{path} is empty."
        if start_line > len(lines):
            raise ToolError(f"{path} has only {len(lines)} lines.")
        first = max(start_line, 1) - 1
        sizes = itertools.accumulate(len(line) + 1 for line in lines[first:])
        last = first + max(1, len(list(itertools.takewhile(_PAGE_CHARS.__ge__, sizes))))
        page = "\n".join(lines[first:last])
        if len(page) > _PAGE_CHARS:
            page = f"{page[:_PAGE_CHARS]}\n(This line has {len(page)} characters, and was cut.)"
        if last < len(lines):
            page += f"\n(Lines {first + 1}-{last} of {len(lines)}. Next: start_line {last + 1}.)"
        return page

    def list_files(self, folder: str = ".") -> str:
        """List the files in a folder."""
        path = self.bounds.existing(folder)
        if not path.is_dir():
            raise ToolError(f"{folder} is a file, not a folder.")
        inside = itertools.filterfalse(self.bounds.is_skipped, sorted(path.iterdir()))
        return _listed(map(self._label, inside), _NAMES) or "The folder is empty."

    def find_files(self, name: str) -> str:
        """Find files by name, in all folders.

        Args:
            name: Part of the name, or a pattern like *.txt
        """
        wanted = _fold(name.removeprefix("**/").removeprefix("./"))

        def fits(path: Path) -> bool:
            whole = _fold(self.bounds.name(path))
            spellings = (whole, _fold(path.name))
            return wanted in whole or any(fnmatch.fnmatchcase(each, wanted) for each in spellings)

        found = map(self._label, filter(fits, self.bounds.walk(self.bounds.root)))
        return _listed(found, _NAMES) or f"No file is named like {name}."

    def grep(self, text: str, path: str = ".") -> str:
        """Search inside files for the lines that contain some text."""
        if not text.strip():
            raise ToolError("Give the text to search for.")
        start = self.bounds.existing(path)
        if start.is_dir():
            found = self._matches_under(start, _fold(text))
        else:
            found = self._matches(self.bounds.file(path), _fold(text))
        return _listed(found, _MATCHES) or f"No file contains {text}."

    def _matches_under(self, folder: Path, wanted: str) -> Iterator[str]:
        for file in self.bounds.walk(folder):
            if file.is_file() and not file.is_symlink():
                with contextlib.suppress(ToolError, OSError):  # binary, huge or locked
                    yield from self._matches(file, wanted)

    def _matches(self, file: Path, wanted: str) -> Iterator[str]:
        name = self.bounds.name(file)
        for number, line in enumerate(_lines(read_text(file, name)), 1):
            if (at := _fold(line).find(wanted)) >= 0:
                near = line[max(0, at - _AROUND_A_MATCH) : at + len(wanted) + _AROUND_A_MATCH]
                yield f"{name}:{number}: {near.strip()}"

    def _label(self, path: Path) -> str:
        return self.bounds.name(path) + ("/" if path.is_dir() and not path.is_symlink() else "")


def _lines(file: Decoded) -> list[str]:
    text = file.readable
    return text.removesuffix("\n").split("\n") if text else []


def _listed(items: Iterable[str], most: int) -> str:
    shown = list(itertools.islice(items, most + 1))
    if len(shown) > most:
        shown[-1] = f"(There are more than these {most}.)"
    # A file's name need not be valid text.
    return "\n".join(shown).encode(errors="backslashreplace").decode()


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
