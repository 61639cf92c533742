"""The tools that only look. Their results are short, since a small window fills quickly."""

from __future__ import annotations

import fnmatch
import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from weebill.core.decoding import Decoded, NotText, UnsureEncoding, decode
from weebill.tools import ToolError
from weebill.workspace.bounds import Bounds
from weebill.workspace.lines import Piece, encoding_in, pieces_of

MOST_BYTES = 10_000_000
_PAGE_CHARS = 3000
_NAMES = 60
_MATCHES = 20
_AROUND_A_MATCH = 60
_NAMED_AS_UNSEARCHED = 5
# Nobody expects other binary files to be searched.
_DOCUMENT = re.compile(r"\.(pdf|docx?|xlsx?|pptx?|od[tsp]|txt|log|csv|md|gz)$", re.IGNORECASE)


def read_text(path: Path, name: str, encoding: str | None) -> Decoded:
    """All of it and exactly, for an edit."""
    if path.stat().st_size > MOST_BYTES:
        raise ToolError(f"{name} is larger than {MOST_BYTES // 10**6} MB.")
    try:
        return decode(path.read_bytes(), encoding)
    except NotText as error:
        raise _refusal(name, error) from None


def _refusal(name: str, error: NotText) -> ToolError:
    unsure = isinstance(error, UnsureEncoding) and error.with_remedy("Workspace(encoding=)")
    return ToolError(f"{name} {unsure or error}.")


@dataclass(frozen=True)
class WorkspaceReader:
    bounds: Bounds
    encoding: str | None

    def read_file(self, path: str, start_line: int = 1, start_column: int = 1) -> str:
        """Read a text file."""
        file, first, column = self.bounds.file(path), max(start_line, 1), max(start_column, 1)
        try:
            pieces = pieces_of(file, encoding_in(file, self.encoding))
        except NotText as error:
            raise _refusal(path, error) from None
        text, total = "", 0
        for piece in pieces:
            total = piece.line
            if piece.line >= first and len(text) <= _PAGE_CHARS:
                text += piece.text[max(0, column - piece.column) if piece.line == first else 0 :]
        if not total:
            return f"{path} is empty."
        if first > total:
            raise ToolError(f"{path} has only {total} lines.")
        if not text:
            raise ToolError(f"Line {first} ends before column {column}.")
        return _page(text, first, column, total)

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
        unsearched: list[str] = []
        if start.is_dir():
            found = self._matches_under(start, _fold(text), unsearched)
        else:
            found = self._matches(self.bounds.file(path), _fold(text))
        listed = _listed(found, _MATCHES)
        if not unsearched:
            return listed or f"No file contains {text}."
        names = _listed(unsearched, _NAMED_AS_UNSEARCHED).replace("\n", " ")
        return f"{listed or f'No searched file contains {text}.'}\nNot searched: {names}"

    def _matches_under(self, folder: Path, wanted: str, unsearched: list[str]) -> Iterator[str]:
        for file in self.bounds.walk(folder):
            try:
                if file.is_file() and not file.is_symlink():
                    yield from self._matches(file, wanted)
            except ToolError as error:
                if _DOCUMENT.search(file.name) or isinstance(error.__cause__, UnsureEncoding):
                    unsearched.append(str(error))
            except OSError as error:
                unsearched.append(f"{self.bounds.name(file)} cannot be read ({error.strerror}).")

    def _matches(self, file: Path, wanted: str) -> Iterator[str]:
        name = self.bounds.name(file)
        try:
            encoding = encoding_in(file, self.encoding)
        except NotText as error:
            if not (isinstance(error, UnsureEncoding) and wanted.isascii()):
                raise _refusal(name, error) from error
            encoding = "ascii"  # which is all that the search needs
        before, matched = Piece(0, 0, ""), 0
        for piece in pieces_of(file, encoding):
            # A match may straddle two pieces of a long line.
            overlap = before.text[-len(wanted) :] if before.line == piece.line else ""
            text, before = overlap + piece.text, piece
            if piece.line != matched and (at := _fold(text).find(wanted)) >= 0:
                start, matched = max(0, at - _AROUND_A_MATCH), piece.line
                column = piece.column - len(overlap) + start
                where = f" (from column {column})" if column > _PAGE_CHARS else ""
                near = text[start : at + len(wanted) + _AROUND_A_MATCH].strip()
                yield f"{name}:{piece.line}{where}: {near}"

    def _label(self, path: Path) -> str:
        return self.bounds.name(path) + ("/" if path.is_dir() and not path.is_symlink() else "")


def _page(text: str, first: int, column: int, total: int) -> str:
    """Whole lines from the start of `text`, or a part of its first one, and where to go on."""
    if len(text) > _PAGE_CHARS:
        end = text.rfind("\n", 0, _PAGE_CHARS + 1)
        if end < 0:
            onward = f"start_line {first}, start_column {column + _PAGE_CHARS}"
            return f"{text[:_PAGE_CHARS]}\n(Part of line {first} of {total}. Next: {onward}.)"
        text = text[: end + 1]
    page = text.removesuffix("\n")
    last = first + page.count("\n")
    note = f"\n(Lines {first}-{last} of {total}. Next: start_line {last + 1}.)"
    return page + note * (last < total)


def _listed(items: Iterable[str], most: int) -> str:
    shown = list(itertools.islice(items, most + 1))
    if len(shown) > most:
        shown[-1] = f"(There are more than these {most}.)"
    # A file's name need not be valid text.
    return "\n".join(shown).encode(errors="backslashreplace").decode()


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
