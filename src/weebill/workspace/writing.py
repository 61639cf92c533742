"""The tools that change files. Each checks its arguments and returns the work, not yet done."""

from __future__ import annotations

import difflib
import glob
import os
import re
import shutil
import stat
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from weebill.core.decoding import Decoded
from weebill.core.files import replacing
from weebill.tools import ToolError
from weebill.workspace.bounds import Bounds
from weebill.workspace.reading import read_text

_LINE_END = r"\r\n|\r|\n"
_MOST_IN_A_BATCH = 500
_NAMED_IN_A_RESULT = 5


@dataclass(frozen=True)
class Work:
    """`preview` is for the approver and `outcome` for the model. `do` changes only `paths`."""

    preview: Callable[[], str]
    outcome: str
    paths: Sequence[Path]
    do: Callable[[], object]
    destroys: bool = True
    exact: bool = False
    """Its arguments alone say what it changes, whatever else has happened to the files."""

    def is_as_shown(self, preview: str) -> bool:
        return self.exact or self.preview() == preview


@dataclass(frozen=True)
class FileWriter:
    bounds: Bounds
    encoding: str | None

    def write_file(self, path: str, text: str) -> Work:
        """Create a file, or replace all of its text."""
        if path.endswith(("/", os.sep)):
            raise ToolError(f"{path} names a folder. Give the file's name too.")
        place = self._new(path)
        if not place.exists():
            return self._saving(place, None, text, f"Created {path}.")
        file = read_text(self.bounds.file(path), path, self.encoding)
        text = text if file.newline == "\n" else re.sub(_LINE_END, file.newline, text)
        return self._saving(place, file, text, f"Replaced the text of {path}.")

    def edit_file(self, path: str, old: str, new: str) -> Work:
        """Replace some text in a file with new text.

        Args:
            old: The exact text that is in the file now.
            new: The text to put in its place.
        """
        place = self.bounds.file(path)
        file = read_text(place, path, self.encoding)
        if not old or old == new:
            raise ToolError("Give the text to replace as old, and a different text as new.")
        if file.encode(file.text) != place.read_bytes():
            raise ToolError(f"{path} cannot be saved again without harm to its encoding.")
        pattern = f"(?>{_LINE_END})".join(map(re.escape, re.split(_LINE_END, old)))
        found = list(re.finditer(pattern, file.text))
        if not found:
            lines = file.readable.split("\n")[:5000]
            near = difflib.get_close_matches(old[:200], [line[:200] for line in lines], 1, 0.5)
            hint = f" The nearest line is: {near[0]}" if near else " Read it first."
            raise ToolError(f"{path} does not contain {old!r:.200}.{hint}")
        if found[1:]:
            raise ToolError(f"{old!r:.200} is in {path} {len(found)} times. Give more of the line.")
        start, end = found[0].span()
        text = file.text[:start] + re.sub(_LINE_END, file.newline, new) + file.text[end:]
        return replace(self._saving(place, file, text, f"Edited {path}."), exact=True)

    def make_folder(self, path: str) -> Work:
        """Create a folder."""
        place = self._new(path)
        if place.exists():
            raise ToolError(f"{path} exists already.")
        preview = f"Create the folder {self.bounds.name(place)}"
        return Work(lambda: preview, f"Created {path}.", [place], lambda: place.mkdir(parents=True))

    def move_files(self, paths: list[str], to: str) -> Work:
        """Move files into a folder, or rename a file.

        Args:
            to: The folder, or the new name.
        """
        pairs = self._pairs(self._chosen(paths, follow=False), to)
        touched = [path for pair in pairs for path in pair]
        return self._transfer("Move", "Moved", pairs, touched, shutil.move)

    def copy_files(self, paths: list[str], to: str) -> Work:
        """Copy files into a folder, or copy a file under a new name.

        Args:
            to: The folder, or the new name.
        """
        pairs = self._pairs(self._chosen(paths, follow=True), to)
        return self._transfer("Copy", "Copied", pairs, [new for _, new in pairs], _copy)

    def trash_files(self, paths: list[str]) -> Work:
        """Delete files or folders."""
        chosen = self._chosen(paths, follow=False)
        names = [self.bounds.name(path) for path in chosen]

        def preview() -> str:
            return "\n".join(f"Trash {self.bounds.name(p)}{_contents(p)}" for p in chosen)

        def do() -> None:
            for path in chosen:
                shutil.rmtree(path) if _is_folder(path) else path.unlink()

        return Work(preview, f"Deleted {_some(names)}.", chosen, do)

    def _saving(self, place: Path, file: Decoded | None, text: str, outcome: str) -> Work:
        name = self.bounds.name(place)
        mode = stat.S_IMODE(place.stat().st_mode) if file else None
        if mode is not None and not (mode & 0o222 and os.access(place, os.W_OK)):
            raise ToolError(f"{name} is read-only.")
        try:
            data = (file or Decoded("")).encode(text)
        except UnicodeEncodeError as error:
            character, encoding = error.object[error.start], file.encoding if file else "utf-8"
            raise ToolError(f"{name} is in {encoding}, which has no {character!r}.") from None

        def preview() -> str:
            old, new = (file.readable if file else ""), Decoded(text).readable
            lines = difflib.unified_diff(old.split("\n"), new.split("\n"), lineterm="", n=2)
            return "\n".join([f"{'Change' if file else 'Create'} {name}", *list(lines)[2:]])

        def do() -> None:
            place.parent.mkdir(parents=True, exist_ok=True)
            with replacing(place, mode) as saved:
                saved.write(data)

        return Work(preview, outcome, [place], do)

    def _transfer(
        self,
        verb: str,
        done: str,
        pairs: list[tuple[Path, Path]],
        touched: list[Path],
        transfer: Callable[[Path, Path], object],
    ) -> Work:
        lines = [f"{self.bounds.name(old)} to {self.bounds.name(new)}" for old, new in pairs]

        def do() -> None:
            for old, new in pairs:
                new.parent.mkdir(parents=True, exist_ok=True)
                if os.path.lexists(new):  # as when two names differ only in case
                    raise ToolError(f"{self.bounds.name(new)} exists already.")
                transfer(old, new)

        preview = "\n".join(f"{verb} {line}" for line in lines)
        return Work(lambda: preview, f"{done} {_some(lines)}.", touched, do, destroys=False)

    def _chosen(self, given: list[str], *, follow: bool) -> list[Path]:
        """The files that names and patterns stand for, without those inside one of the others."""
        found: dict[Path, None] = {}
        for name in [given] if isinstance(given, str) else given:
            place = self.bounds.resolve(name, follow=follow)
            matches = []
            if not os.path.lexists(place):
                matches = sorted(glob.glob(self.bounds.name(place), root_dir=self.bounds.root))
            found |= {self.bounds.existing(each, follow=follow): None for each in matches or [name]}
        if not 0 < len(found) <= _MOST_IN_A_BATCH:
            raise ToolError(f"Name 1 to {_MOST_IN_A_BATCH} files, not {len(found)}.")
        for path in found:
            if path == self.bounds.root:
                raise ToolError("Name files inside the folder, not the folder itself.")
            if any(each.is_relative_to(path) for each in self.bounds.reserved):
                raise ToolError(f"{self.bounds.name(path)} holds the journal, and is off limits.")
        return [path for path in found if found.keys().isdisjoint(path.parents)]

    def _pairs(self, sources: list[Path], to: str) -> list[tuple[Path, Path]]:
        place = self.bounds.resolve(to)
        # "notes.txt to archive" means a folder, though there is none yet.
        loses_suffix = sources[0].suffix and sources[0].is_file() and not place.suffix
        if place.is_dir() or to.endswith(("/", os.sep)) or len(sources) > 1 or loses_suffix:
            names = [self.bounds.name(place / source.name) for source in sources]
        else:
            names = [to]
        pairs = {}
        for source, name in zip(sources, names, strict=True):
            new = self._new(name, follow=False)
            if os.path.lexists(new) or new in pairs:
                raise ToolError(f"{name} exists already, and is never overwritten.")
            if any(new.is_relative_to(each) for each in sources):
                raise ToolError(f"{self.bounds.name(source)} cannot be put inside itself.")
            pairs[new] = source
        return [(source, new) for new, source in pairs.items()]

    def _new(self, given: str, *, follow: bool = True) -> Path:
        place = self.bounds.resolve(given, follow=follow)
        if blocker := next((each for each in place.parents if each.is_file()), None):
            raise ToolError(f"{self.bounds.name(blocker)} is a file, not a folder.")
        return place


def _copy(old: Path, new: Path) -> None:
    if old.is_dir():
        shutil.copytree(old, new, symlinks=True)
    else:
        shutil.copy2(old, new)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _contents(path: Path) -> str:
    if not _is_folder(path):
        return ""
    return f"/ (files inside: {sum(len(names) for _, _, names in os.walk(path))})"


def _some(names: list[str]) -> str:
    rest = len(names) - _NAMED_IN_A_RESULT
    return ", ".join(names[:_NAMED_IN_A_RESULT]) + (f" and {rest} more" if rest > 0 else "")
