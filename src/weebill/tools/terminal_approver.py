"""The approver that asks the person at the terminal."""

from __future__ import annotations

import contextlib
import json
import logging
import re
import select
import sys
import threading
from collections.abc import Iterator
from typing import Any

from weebill.core.jsonable import Json, as_json, as_text
from weebill.core.messages import Approval, call_text
from weebill.core.terminal import one_line, printable
from weebill.tools.approval import ApprovalRequest

log = logging.getLogger("weebill")

_terminal = threading.Lock()
_NO_BECAUSE = re.compile(r"n[\s,:;.]+(\S.*)|(no[\s,:;.]+\S.*)", re.IGNORECASE)
_CHOICES = "y: yes · n: no · n REASON: no, and tell it why · e: edit · a: always"


def ask_in_terminal(request: ApprovalRequest) -> bool | Approval:
    """An approver that shows the request and reads the answer. Without a terminal, it is a no."""
    if not (sys.stdin and sys.stdin.isatty()):
        log.warning("There is no terminal to ask about %s, which is a no", printable(request.name))
        return False
    with _terminal:
        _show("", *request_lines(request))
        try:
            return _answer(request)
        except EOFError:
            _show("")
            return False


def request_lines(request: ApprovalRequest) -> Iterator[str]:
    asker = f"{request.path[-1]} asks for " if len(request.path) > 1 else ""
    about = f": {one_line(request.description, 160)}" if request.description else ""
    yield one_line(f"{asker}{request.name}") + about
    if request.preview != call_text(request.name, request.arguments):
        yield request.preview
    for name, value in request.arguments.items():
        written = as_json(value)
        # A preview has shown what matters of a long value. Without one, all of it is shown.
        short = len(written) > 200 and request.preview != call_text(request.name, request.arguments)
        yield f"  {one_line(name)} = {one_line(written, 200) if short else written}"
    for each in request.records:
        yield one_line(f"{each.argument} {as_text(each.value)}, as {each.source} gave it:")
        yield f"  {one_line(_fields(each.record))}"
    if request.problem:
        yield f"The edit cannot be used. {one_line(request.problem)}"


def _fields(record: Any) -> str:
    if not isinstance(record, dict):
        return as_text(record)
    return " · ".join(f"{key}: {as_text(value)}" for key, value in record.items())


def _answer(request: ApprovalRequest) -> bool | Approval:
    arguments = request.arguments
    _show(_CHOICES)
    while True:
        edit = None if arguments == request.arguments else arguments
        what = request.name if edit is None else call_text(request.name, edit)
        typed = _read(f"Run {what}? [y/N] ")
        match typed.lower():
            case "y" | "yes":
                return True if edit is None else Approval(True, arguments=edit)
            case "a" | "always":
                return Approval(True, arguments=edit, always=True)
            case "" | "n" | "no":
                return False
            case "e" | "edit":
                arguments = _edited(arguments, request.parameters.get("properties", {}))
            case _ if because := _NO_BECAUSE.fullmatch(typed):
                return Approval(False, reason=because[1] or because[2])
            case _:
                _show(_CHOICES)


def _edited(arguments: Json, parameters: Json) -> Json:
    _show("Enter keeps a value, and - leaves it out.")
    edited = {}
    for name in {**arguments, **parameters}:
        shown = one_line(as_json(arguments[name]), 60) if name in arguments else "not given"
        typed = _read(f"  {one_line(name)} [{shown}]: ")
        if not typed and name in arguments:
            edited[name] = arguments[name]
        elif typed not in ("", "-"):
            is_text = isinstance(arguments.get(name), str) or _is_text(parameters.get(name))
            edited[name] = _value(typed, is_text)
    return edited


def _is_text(schema: Any) -> bool:
    return isinstance(schema, dict) and schema.get("type") == "string"


def _value(typed: str, is_text: bool) -> Any:
    """Text may be typed bare, or in quotes as it was shown. Anything else is JSON."""
    try:
        value = json.loads(typed)
    except ValueError:
        return typed
    return typed if is_text and not isinstance(value, str) else value


def _show(*lines: str) -> None:
    print(printable("\n".join(lines)), file=sys.stderr, flush=True)


def _read(question: str) -> str:
    print(printable(question), end="", file=sys.stderr, flush=True)
    with contextlib.suppress(OSError, ValueError, TypeError):  # Windows cannot poll a terminal
        # Not a blocking read, which would outlast approval_timeout and take the next answer.
        while not select.select([sys.stdin], [], [], 0.1)[0]:
            pass
    line: str = sys.stdin.readline()
    if not line:
        raise EOFError
    return line.strip()
