"""The one archive of Python that a page loads: weebill, its dependencies and the app."""

from __future__ import annotations

import ast
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from weebill.browser.build import vendor
from weebill.core.errors import UsageError

_WEEBILL = Path(__file__).parents[2]
_NATIVE_ONLY = ("engine/", "cli/", "fleet/", "teaching/", "browser/build/")
_NEVER_IMPORTED = re.compile(
    r"pydantic/(v1/|mypy)|jsonschema/(tests|benchmarks)/|.*(\.pyi|RECORD)$"
)


@dataclass(frozen=True)
class App:
    """A Python file, and the name of the Runnable in it that the page talks to.

    The modules beside it that it imports come along. `include` adds files or folders from
    beside it, and `require` adds packages, in pip's notation.
    """

    file: Path
    name: str = "agent"
    include: Sequence[Path] = ()
    require: Sequence[str] = ()

    def files(self) -> dict[str, Path]:
        """What is published of the app, by its path in the archive."""
        if not self.file.is_file() or self.file.suffix != ".py":
            raise UsageError(f"There is no Python file {self.file}.")
        home = self.file.absolute().parent
        found = _with_imports(home / self.file.name, home)
        for path in self.include:
            if not path.exists():
                raise UsageError(f"There is nothing to include at {path}.")
            if not path.resolve().is_relative_to(home.resolve()):
                raise UsageError(f"{path} cannot be included: it is not in the app's folder.")
            found |= set(visible_files(home / path.resolve().relative_to(home.resolve())))
        return {f"app/{path.relative_to(home).as_posix()}": path for path in found}


def visible_files(path: Path) -> Iterator[Path]:
    """A file, or the files in a folder, apart from hidden ones and Python's caches."""
    if path.is_file():
        yield path
    for file in sorted(path.rglob("*")):
        parts = file.relative_to(path).parts
        if file.is_file() and not any(p.startswith((".", "__pycache__")) for p in parts):
            yield file


def contents(app: App) -> dict[str, bytes]:
    """The archive's files: the app under `app/`, and all that it can import under `lib/`."""
    files = {name: path.read_bytes() for name, path in app.files().items()}
    for wheel in vendor.wheels(app.require):
        with zipfile.ZipFile(wheel) as archive:
            names = [name for name in archive.namelist() if not _NEVER_IMPORTED.match(name)]
            files |= {f"lib/{name}": archive.read(name) for name in names if name[-1] != "/"}
    return files | {f"lib/weebill/{name}": (_WEEBILL / name).read_bytes() for name in own_files()}


def own_files() -> list[str]:
    """weebill's modules that run in a page, and the style sheets that they read."""
    paths = [*_WEEBILL.rglob("*.py"), *_WEEBILL.glob("*/*.css"), *_WEEBILL.glob("*/*.json")]
    names = (path.relative_to(_WEEBILL).as_posix() for path in paths)
    return [name for name in names if not name.startswith(_NATIVE_ONLY)]


def write_archive(path: Path, files: Mapping[str, bytes]) -> None:
    """The same files always give the same bytes."""
    with zipfile.ZipFile(path, "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name], zipfile.ZIP_DEFLATED)


def _with_imports(file: Path, home: Path) -> set[Path]:
    found, waiting = {file}, [file]
    while waiting:
        new = set(_imported_by(waiting.pop(), home)) - found
        found |= new
        waiting += new
    return found


def _imported_by(file: Path, home: Path) -> Iterator[Path]:
    try:
        tree = ast.parse(file.read_bytes(), str(file))
    except (SyntaxError, ValueError) as error:
        raise UsageError(f"{file} is not valid Python: {error}") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _modules(home, alias.name)
        elif isinstance(node, ast.ImportFrom):
            start = file.parents[node.level - 1] if node.level else home
            for alias in node.names if start.is_relative_to(home) else ():
                yield from _modules(start, f"{node.module or ''}.{alias.name}")


def _modules(folder: Path, dotted: str) -> Iterator[Path]:
    for part in filter(None, dotted.split(".")):
        folder /= part
        yield from filter(Path.is_file, (folder / "__init__.py", folder.with_suffix(".py")))
