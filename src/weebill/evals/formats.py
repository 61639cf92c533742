"""What the files that evals write have in common: a named format, a version and a lock."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from weebill.core.digests import digest
from weebill.core.errors import FormatError
from weebill.core.jsonable import Json
from weebill.core.paths import runtime_dir
from weebill.core.versions import check_version

if TYPE_CHECKING:
    from filelock import BaseFileLock

_OPENING = re.compile(r'\s*\{\s*"format":\s*"(weebill-[a-z-]+)"')


def format_of(path: Path) -> str | None:
    """The name of the format, if weebill wrote the file."""
    try:
        with path.open("rb") as file:
            start = file.read(200)
    except OSError:
        return None
    found = _OPENING.match(start.decode(json.detect_encoding(start), "replace"))
    return found[1] if found else None


def header_line(name: str, version: int, **more: Any) -> bytes:
    return line_of({"format": name, "version": version, **more})


def line_of(entry: Json) -> bytes:
    # A lone surrogate, which a tool can return, becomes a valid JSON escape.
    return json.dumps(entry, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def read_header(file: IO[bytes], path: Path, name: str, version: int) -> Json:
    file.seek(0)
    try:
        header = json.loads(file.readline(10_000))
    except (ValueError, RecursionError):
        header = None
    return require_format(header, path, name, version)


def require_format(header: Any, path: Path, name: str, version: int) -> Json:
    """Refuse a file of another kind, or from a later release."""
    if not isinstance(header, dict) or header.get("format") != name:
        raise FormatError(f"{path} is not a {name} file. It was left as it is.")
    check_version(path, name, header.get("version"), version)
    return header


def lock_for(path: Path) -> BaseFileLock:
    """It lies with the other locks, so that the user's folder stays clean."""
    from filelock import FileLock

    return FileLock(runtime_dir() / f"evals-{digest(str(path.resolve()))}.lock", thread_local=False)
