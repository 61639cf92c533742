"""Asking whether a call may run."""

from __future__ import annotations

import logging
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from weebill.core.jsonable import Json, Plain
from weebill.core.terminal import printable

log = logging.getLogger("weebill")


@dataclass(frozen=True)
class ApprovalRequest(Plain):
    """A call that waits for a yes. `preview` says what it would do, `path` who asks."""

    name: str
    arguments: Json
    preview: str
    id: str = ""
    path: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        vars(self)["path"] = tuple(self.path)  # it is a list in JSON


Approver: TypeAlias = Callable[[ApprovalRequest], Any] | Literal["pause"]
"""A blocking or async function, of which only `True` is a yes; or `"pause"`, in a session."""


class Denied(Exception):
    """Ends the turn: the policy or an approver said no. The message is for the user."""


class Paused(Exception):
    """Ends the turn until the session is resumed with an answer."""

    def __init__(self, request: ApprovalRequest) -> None:
        super().__init__(f"{request.name} is waiting for approval.")
        self.request = request


_terminal = threading.Lock()


def ask_in_terminal(request: ApprovalRequest) -> bool:
    """An approver that shows the preview and reads y or n. Without a terminal, the answer is no."""
    if not (sys.stdin and sys.stdin.isatty()):
        log.warning("There is no terminal to ask about %s, which is a no", printable(request.name))
        return False
    with _terminal:
        question = f"\n{request.preview}\nRun {request.name}? [y/N] "
        print(printable(question), end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")
