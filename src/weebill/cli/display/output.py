"""What a command prints: text for people, or JSON and NDJSON for programs."""

from __future__ import annotations

import contextlib
import functools
import itertools
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import IO, TYPE_CHECKING, Any, TextIO, TypeVar

import click

from weebill.core.errors import UsageError
from weebill.core.jsonable import Json, as_text, jsonable
from weebill.core.terminal import one_line, printable, printable_json

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

F = TypeVar("F", bound=Callable[..., Any])

FORMATS = ("text", "json", "ndjson")


class Output:
    """Results go to standard output; `note` and `status` go to standard error."""

    def __init__(self, format: str = "text", fields: Sequence[str] = ()) -> None:
        self.format = format
        self.fields = tuple(fields)
        # Kept, so that a command can send what a user's code prints elsewhere.
        self.stream = sys.stdout
        self._document_begun = False

    @property
    def for_people(self) -> bool:
        """Whether the command may lay its result out as it likes."""
        return self.format == "text" and not self.fields

    @functools.cached_property
    def console(self) -> Console:
        """It reads no markup. Pass foreign text through `printable` first."""
        return _console(self.stream)

    @functools.cached_property
    def status(self) -> Console:
        """The console on standard error, for progress."""
        return _console(sys.stderr)

    def write(self, text: str) -> None:
        """Text as it is: the caller has made it printable."""
        self.stream.write(text)
        self.stream.flush()

    def note(self, text: str, style: str = "dim") -> None:
        self.status.print(wrapped(printable(text), self.status.file), style=style, soft_wrap=True)

    def check_fields(self, known: Iterable[str]) -> None:
        """Refuse a misspelt `--fields`, before any work is done."""
        names = list(known)
        for field in self.fields:
            if field not in names and field.partition(".")[0] not in names:
                raise UsageError(f"There is no field {field!r}. Choose from {', '.join(names)}.")

    def record(self, data: Any, text: RenderableType | None = None) -> None:
        """A command's one result. People are shown `text`, else its fields."""
        if not self.for_people:
            self._document_begun = True
            self.write(self._encode(data, indent=2 if self.format == "json" else None) + "\n")
        elif text is None:
            for name, value in jsonable(data).items():
                self.write(f"{one_line(name)}: {one_line(as_text(value))}\n")
        elif isinstance(text, str):
            self.write(printable(text) + "\n")
        else:
            self.console.print(text)

    def records(
        self,
        rows: Iterable[Any],
        columns: Mapping[str, str | Callable[[Any], Any]] | None = None,
        *,
        line: Callable[[Any], str] | None = None,
        empty: str = "",
    ) -> None:
        """A list of results, streamed. People are shown a `line` for each, or a table.

        `columns` maps each title to a field's name, or to a function of the row.
        """
        if self.format == "json":
            self._array(rows)
            return
        rows = iter(rows)
        first = list(itertools.islice(rows, 1))
        if not first and empty and self.for_people:
            self.note(empty)
        elif first and self.for_people and line is None:
            from weebill.terminal_tables import styled_table

            self.console.print(styled_table([*first, *rows], columns, self.console))
        else:
            for row in itertools.chain(first, rows):
                text = printable(line(row)) if line and self.for_people else self._encode(row)
                if text != "{}":
                    self.write(text + "\n")

    def error(self, kind: str, message: str, exit_code: int) -> None:
        """Tell a program that reads our JSON why the command failed."""
        if self.format == "ndjson" or (self.format == "json" and not self._document_begun):
            error = {"type": "error", "error": kind, "message": message, "exit_code": exit_code}
            self.write(self._json(error) + "\n")

    def _array(self, rows: Iterable[Any]) -> None:
        separator = "[\n  "
        try:
            for row in rows:
                self._document_begun = True
                self.write(separator + self._encode(row))
                separator = ",\n  "
        finally:
            if self._document_begun:
                self.write("\n]\n")
        if not self._document_begun:
            self._document_begun = True
            self.write("[]\n")

    def _encode(self, data: Any, indent: int | None = None) -> str:
        plain = jsonable(data)
        if not self.fields:
            return self._json(plain, indent)
        chosen = _select(plain, self.fields)
        if self.format != "text":
            return self._json(chosen, indent)
        cells = [as_text(chosen[f]) if chosen.get(f) is not None else "" for f in self.fields]
        return "\t".join(map(one_line, cells))

    def _json(self, plain: Any, indent: int | None = None) -> str:
        if (getattr(self.stream, "encoding", None) or "utf").lower().startswith("utf"):
            return printable_json(plain, indent)
        return json.dumps(plain, indent=indent)


class Invocation:
    """Lets `main` report an error in the format that the command was asked for."""

    def __init__(self, words: Sequence[str] = ()) -> None:
        # A first reading, for flags that cannot be parsed. The command puts its own in its place.
        flags = itertools.takewhile(lambda word: word != "--", words)
        parts = [p for w in flags for p in (w.split("=", 1) if w.startswith("--output=") else [w])]
        asked = [value for flag, value in itertools.pairwise(parts) if flag == "--output"]
        self.output = Output(asked[-1] if asked and asked[-1] in FORMATS else "text")


def format_options(*, hidden: bool = False) -> Callable[[F], F]:
    output = click.option(
        "--output",
        "output_format",
        type=click.Choice(FORMATS),
        hidden=hidden,
        help="The form of the result.  [default: text]",
    )
    fields = click.option(
        "--fields", metavar="A,B.C", hidden=hidden, help="Print only these fields of the result."
    )
    return lambda function: output(fields(function))


def with_output(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds `--output` and `--fields` to a command, and passes it an `Output` as `out`."""

    @format_options()
    @functools.wraps(command)
    def wrapper(*args: Any, output_format: str | None, fields: str | None, **options: Any) -> Any:
        context = click.get_current_context()
        before_command = context.find_root().params
        names = (fields or before_command.get("fields") or "").split(",")
        out = Output(
            output_format or before_command.get("output_format") or "text",
            [name.strip() for name in names if name.strip()],
        )
        context.ensure_object(Invocation).output = out
        # A `print` in a user's tool must not end up among the JSON.
        with contextlib.redirect_stdout(sys.stdout if out.for_people else sys.stderr):
            return command(*args, out=out, **options)

    return wrapper


def wrapped(text: str, stream: IO[str]) -> str:
    """On a terminal, broken between words. Paths and `commands` stay whole, to be copied."""
    if not stream.isatty():
        return text
    import shutil
    import textwrap

    width, lines = shutil.get_terminal_size().columns, []
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    for line in re.sub(r"`[^`\n]*`", lambda code: code[0].replace(" ", "\0"), text).split("\n"):
        wrapper.subsequent_indent = " " * (len(line) - len(line.lstrip(" ")))
        lines.append(wrapper.fill(line))
    return "\n".join(lines).replace("\0", " ")


def _select(plain: Json, fields: Sequence[str]) -> Json:
    """The fields that it has. A dot reaches into an object."""
    chosen = {}
    for field in fields:
        value: Any = plain
        for key in [field] if field in plain else field.split("."):
            if not isinstance(value, dict) or key not in value:
                break
            value = value[key]
        else:
            chosen[field] = value
    return chosen


def _console(stream: TextIO) -> Console:
    from rich.console import Console

    class PipeAware(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError

    return PipeAware(
        file=stream,
        markup=False,
        highlight=False,
        emoji=False,
        color_system=None if os.environ.get("NO_COLOR") else "auto",
        # In a pipe, a row stays on one line, for grep.
        width=None if stream.isatty() or os.environ.get("COLUMNS") else 400,
    )
