"""Runs a command, and turns whatever went wrong into a message and an exit code."""

from __future__ import annotations

import contextlib
import errno
import io
import os
import sys
from collections.abc import Iterator, Sequence

import click

from weebill.cli.display.output import Invocation, wrapped
from weebill.cli.root import ReaderLeft, root
from weebill.core.arguments import switch
from weebill.core.errors import FormatError, UsageError, WeebillError
from weebill.core.terminal import printable

OK = 0
FAILED = 1
BAD_USAGE = 64
INTERRUPTED = 130  # as a shell reports SIGINT
READER_LEFT = 141  # as a shell reports SIGPIPE
EXIT_CODES = {
    OK: "done",
    FAILED: "the run failed, or ended for another reason than `done`",
    BAD_USAGE: "bad usage or input",
    INTERRUPTED: "interrupted",
    READER_LEFT: "the reader of standard output left",
}


def main(argv: Sequence[str | os.PathLike[str]] | None = None) -> int:
    """Run a command line (by default the process's own), and return its exit code."""
    if argv is not None:
        return _run([os.fspath(word) for word in argv])
    _survive_any_stream()
    with _pipe_kept_for_results():
        return _run(None)


def _run(arguments: list[str] | None) -> int:
    invocation = Invocation(sys.argv[1:] if arguments is None else arguments)
    try:
        code = root.main(arguments, "weebill", standalone_mode=False, obj=invocation)
        sys.stdout.flush()
    except (KeyboardInterrupt, click.Abort):
        return INTERRUPTED
    except (ReaderLeft, BrokenPipeError):
        return _reader_left()
    except SystemExit as leaving:
        if not isinstance(leaving.code, int | None):
            return _report(invocation, leaving, str(leaving.code), FAILED)
        return leaving.code or OK
    except Exception as error:
        return _report(invocation, error, *_explain(error))
    return code if type(code) is int else OK


def _explain(error: Exception) -> tuple[str, int]:
    if isinstance(error, click.exceptions.NoArgsIsHelpError):
        return f"Name a command.\n\n{error.format_message()}", BAD_USAGE
    if isinstance(error, click.UsageError):
        hint = f"\nSee `{error.ctx.command_path} --help`." if error.ctx else ""
        return error.format_message() + hint, BAD_USAGE
    if isinstance(error, click.ClickException):
        return error.format_message(), BAD_USAGE if isinstance(error, click.FileError) else FAILED
    if isinstance(error, WeebillError):
        return str(error), BAD_USAGE if isinstance(error, UsageError | FormatError) else FAILED
    if isinstance(error, OSError) and error.filename:
        return f"{os.fsdecode(error.filename)}: {error.strerror}.", FAILED
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"Cannot write: {error.strerror}. Make room, and run the command again.", FAILED

    import traceback

    last = traceback.extract_tb(error.__traceback__)[-1]
    where = f"at {last.filename}, line {last.lineno}. WEEBILL_DEBUG=1 shows the traceback."
    return f"{type(error).__name__}: {error}\n{where}", FAILED


def _is_debugging() -> bool:
    try:
        return bool(switch("WEEBILL_DEBUG"))
    except UsageError:  # it must not hide the error that is being reported
        return True


def _report(invocation: Invocation, error: BaseException, message: str, code: int) -> int:
    if _is_debugging():
        import traceback

        click.echo(printable("".join(traceback.format_exception(error))), err=True)
    label = "error:" if os.environ.get("NO_COLOR") else click.style("error:", "red", bold=True)
    with contextlib.suppress(OSError):
        text = wrapped(f"error: {printable(message)}", sys.stderr)
        click.echo(label + text.removeprefix("error:"), err=True)
        invocation.output.error(type(error).__name__, message, code)
    return code


def _reader_left() -> int:
    # Python flushes standard output once more as it exits, and would complain.
    if sys.__stdout__ is not None and sys.__stdout__ is sys.stdout:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno())
    return READER_LEFT


@contextlib.contextmanager
def _pipe_kept_for_results() -> Iterator[None]:
    """A program that a tool starts writes to descriptor 1 itself, so that leads to 2 meanwhile."""
    own = sys.__stdout__
    if own is None or own is not sys.stdout or sys.__stderr__ is None or own.isatty():
        yield
        return
    own.flush()
    pipe = os.dup(1)
    results = os.fdopen(os.dup(1), "w", encoding=own.encoding, errors=own.errors)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(results):
            yield
    finally:
        with contextlib.suppress(OSError):  # the reader has left, or the fault has been reported
            results.close()
        os.dup2(pipe, 1)
        os.close(pipe)


def _survive_any_stream() -> None:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # The shell closed it.
            setattr(sys, name, io.StringIO())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
