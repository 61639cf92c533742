"""What a tool can ask for beside its arguments."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from weebill.core.deadlines import Deadline
from weebill.core.errors import ToolError
from weebill.core.jsonable import Json
from weebill.core.messages import Call
from weebill.core.result import Result
from weebill.core.run import Run
from weebill.core.runnable import Runnable

_DEEPEST = 32
_GRACE_SECONDS = 1


class Watch:
    """The time limit of one call. Progress puts it off, unless the tool stated it."""

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.over = False
        self._renewable: Deadline | None = None

    def start(self, limit: float | None, *, renewable: bool, looks: bool) -> Deadline:
        """A tool that `looks` at its context gets a moment to return by itself."""
        deadline = Deadline(limit, grace=_GRACE_SECONDS if looks else 0)
        self._renewable = deadline if renewable else None
        return deadline

    def renew(self) -> None:
        if self._renewable:
            self._renewable.restart()

    def lift(self) -> None:
        if self._renewable:
            self._renewable.suspend()


class ToolInfo(Protocol):
    """What a policy, or a `confirm` function, reads of the `Tool` that is called."""

    @property
    def name(self) -> str: ...
    @property
    def description(self) -> str: ...
    @property
    def parameters(self) -> Json: ...
    @property
    def reads(self) -> bool: ...
    @property
    def read_only(self) -> bool | None: ...
    @property
    def external(self) -> bool: ...
    @property
    def needs(self) -> Sequence[str]: ...
    @property
    def preview(self) -> Callable[[Json], Any] | None: ...


@dataclass(frozen=True)
class ToolContext:
    """A parameter of this type is filled in by the runtime. The model never sees it.

    Policy hooks and `confirm` functions are handed one too.
    """

    call: Call
    run: Run
    state: dict[str, Any]
    tool: ToolInfo = field(default=None, repr=False)  # type: ignore[assignment]
    session_id: str | None = None
    namespace: str | None = None
    """Whose data this is: `agent.session(namespace=...)`."""
    _watch: Watch = field(default_factory=Watch, repr=False)
    _frame: Json | None = field(default=None, repr=False)
    _approved: list[str] = field(default_factory=list, repr=False)
    """The preview that was agreed to, once it has been."""

    @property
    def deps(self) -> Any:
        """What the caller passed as `deps=`."""
        return self.run.deps

    @property
    def cancelled(self) -> bool:
        """Nobody waits for the result any more. A long blocking tool should look, and return."""
        return self._watch.over or self.run.cancelled

    def progress(
        self, message: str = "", *, done: float | None = None, total: float | None = None
    ) -> None:
        """Report a `tool_progress` notice, and restart the agent's `step_timeout`."""
        data = {"name": self.call.name, "id": self.call.id, "message": message}
        self._watch.renew()

        def report() -> None:
            if not self._watch.over:
                self.run.notice("tool_progress", {**data, "done": done, "total": total})

        with contextlib.suppress(RuntimeError):  # this is a thread without a loop
            if asyncio.get_running_loop() is self._watch.loop:
                report()
                return
        with contextlib.suppress(RuntimeError):  # the run's loop has closed
            self._watch.loop.call_soon_threadsafe(report)

    async def delegate(self, runnable: Runnable, input: Any, *, output: Any = None) -> Result:
        """Run an agent or a workflow inside this call. Its events and usage join the run's."""
        if len(self.run.path) >= _DEEPEST:
            raise ToolError(f"Runs are already nested {_DEEPEST} deep. Answer without delegating.")
        self._watch.lift()  # it has time limits of its own
        try:
            return await self.run.child(runnable, input, output=output, keep_calls=False)
        finally:
            self._watch.renew()
