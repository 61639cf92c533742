"""Ids and paths. They are checked here alone, whether they come as flags or in JSON."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from weebill.core.terminal import one_line

if TYPE_CHECKING:
    _TextType = click.ParamType[str]
else:
    _TextType = click.ParamType  # It is not generic in every click that we support.

_ID = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}")
_LONGEST_PATH = 4096


class Id(_TextType):
    name = "id"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if not (isinstance(value, str) and _ID.fullmatch(value)) or ".." in value:
            self.fail(
                f"{value!r:.80} is not an id. Use 1 to 64 letters, digits, '_', '-' and single "
                "dots, and start with neither '-' nor '.'.",
                param,
                ctx,
            )
        return value


class Line(_TextType):
    """A name or an address: short, and without control characters."""

    name = "text"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if problem := _problem(value):
            self.fail(problem, param, ctx)
        return str(value)


class CheckedPath(click.Path):
    """`click.Path`, giving a `Path`. It expands `~`, and refuses control characters."""

    def __init__(self, **options: Any) -> None:
        super().__init__(path_type=Path, **options)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        text = os.fspath(value) if isinstance(value, os.PathLike) else value
        if problem := _problem(text):
            self.fail(problem, param, ctx)
        return super().convert(os.path.expanduser(text), param, ctx)


def _problem(value: Any) -> str | None:
    if not isinstance(value, str):
        return f"it must be text, not {value!r:.80}."
    if not value.strip():
        return "it is empty."
    if len(value) > _LONGEST_PATH:
        return f"it is longer than {_LONGEST_PATH} characters."
    if re.search(r"[\x00-\x1f\x7f-\x9f]", value):
        return f"{one_line(repr(value), 80)} holds a control character."
    return None


ID = Id()
LINE = Line()
PATH = CheckedPath()
FOUND = CheckedPath(exists=True)
FILE = CheckedPath(exists=True, dir_okay=False)
NEW_FILE = CheckedPath(dir_okay=False, writable=True)
FOLDER = CheckedPath(exists=True, file_okay=False)
NEW_FOLDER = CheckedPath(file_okay=False)
