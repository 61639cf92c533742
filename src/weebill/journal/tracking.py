"""Wraps a tool, so that each of its calls is recorded."""

from __future__ import annotations

import copy
import dataclasses
import functools
import inspect
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from weebill.core.errors import DefinitionError
from weebill.journal.errors import JournalError
from weebill.journal.event import Change, Reverse
from weebill.journal.history import History
from weebill.journal.recorders import CallRecorder, FileRecorder, describe, is_on_record
from weebill.tools import Tool, ToolContext
from weebill.tools.results import result_of

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_CONTEXT = "_journal_context"


class Hooks(TypedDict, total=False):
    snapshot: Callable[[Change], Any] | None
    reverse: Callable[[Change], Reverse | None] | None
    files: Callable[[Change], Paths] | None
    target: Callable[[Change], object] | None
    metadata: Mapping[str, Any] | None


@dataclass(frozen=True)
class Tracking:
    journal: History
    tool: Tool
    snapshot: Callable[[Change], Any] | None = None
    reverse: Callable[[Change], Reverse | None] | None = None
    files: Callable[[Change], Paths] | None = None
    target: Callable[[Change], object] | None = None
    metadata: Mapping[str, Any] | None = None

    def tracked(self) -> Tool:
        """The tool with a function that records. It is blocking if the tool's own is."""
        function = self.tool.function
        signature = inspect.signature(function)
        self._check(signature)

        def blocking(*args: Any, **kwargs: Any) -> Any:
            call = _Call(self, signature, args, kwargs)
            return function(*args, **kwargs) if call.on_record else call.run()

        async def waiting(*args: Any, **kwargs: Any) -> Any:
            call = _Call(self, signature, args, kwargs)
            return await (function(*args, **kwargs) if call.on_record else call.run_async())

        wrapper: Any = waiting if inspect.iscoroutinefunction(function) else blocking
        functools.update_wrapper(wrapper, function, updated=())
        wrapper.tracking = self
        wrapper.__signature__ = (
            signature if self.tool.context_parameter else _with_context(signature)
        )
        return self.tool.replace(function=wrapper, read_only=False, pure=False)

    def _check(self, signature: inspect.Signature) -> None:
        function, problem = self.tool.function, None
        if tracking_of(self.tool):
            problem = "it is tracked already"
        elif self.files and (self.snapshot or self.reverse):
            problem = "files= takes the place of snapshot= and reverse="
        elif inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            problem = "a generator makes its changes after it has returned"
        elif list(signature.parameters)[:1] == ["self"]:
            problem = "track a method once it is bound, as in journal.track(shop.set_price)"
        elif inspect.iscoroutinefunction(self.snapshot) > inspect.iscoroutinefunction(function):
            problem = "only an async tool can have an async snapshot"
        if problem:
            raise DefinitionError(f"Tool {self.tool.name!r} cannot be tracked: {problem}.")


def tracking_of(tool: object) -> Tracking | None:
    found = getattr(getattr(tool, "function", tool), "tracking", None)
    return found if isinstance(found, Tracking) else None


def _with_context(signature: inspect.Signature) -> inspect.Signature:
    kind = inspect.Parameter.KEYWORD_ONLY
    context = inspect.Parameter(_CONTEXT, kind, default=None, annotation=ToolContext)
    ordered = sorted([*signature.parameters.values(), context], key=lambda each: each.kind)
    return signature.replace(parameters=ordered)


class _Call:
    def __init__(
        self,
        tracking: Tracking,
        signature: inspect.Signature,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> None:
        self._tracking, tool = tracking, tracking.tool
        added = kwargs.pop(_CONTEXT, None)
        self._invoke = functools.partial(tool.function, *args, **kwargs)
        arguments = _arguments(tool, signature.bind(*args, **kwargs))
        self._context = arguments.pop(tool.context_parameter or _CONTEXT, added)
        self._change = Change(_copied(arguments))
        # A change to files is recorded even then, since the record is what keeps their contents.
        self.on_record = not tracking.files and is_on_record(tracking.journal)

    def run(self) -> Any:
        self._open()
        with self._recording.refusing():
            before = self._look()
        self._plan(before)
        with self._recording.running():
            result = self._invoke()
        if inspect.isawaitable(result):  # a plain function that hands on an async one's work
            return self._finish_async(lambda: result)
        try:
            self._settle(result, self._look(result))
        except _Unseen as error:
            self._recording.settle(result, reason=str(error))
        return result

    async def run_async(self) -> Any:
        self._open()
        with self._recording.refusing():
            before = await _awaited(self._look())
        self._plan(before)
        return await self._finish_async(self._invoke)

    async def _finish_async(self, start: Callable[[], Awaitable[Any]]) -> Any:
        with self._recording.running():
            result = await start()
        try:
            self._settle(result, await _awaited(self._look(result)))
        except _Unseen as error:
            self._recording.settle(result, reason=str(error))
        return result

    def _open(self) -> None:
        tracking = self._tracking
        self._recording = (FileRecorder if tracking.files else CallRecorder)(
            tracking.journal,
            self._context.tool.name if self._is_dispatched() else tracking.tool.name,
            self._change.arguments,
            self._context,
            target=str(tracking.target(self._change)) if tracking.target else None,
            metadata=tracking.metadata,
        )

    def _is_dispatched(self) -> bool:
        """If so, the context knows the tool's name, which may have changed since it was tracked."""
        return bool(self._context and tracking_of(self._context.tool) is self._tracking)

    def _look(self, result: Any = None) -> Any:
        self._change = dataclasses.replace(self._change, result=result_of(result))
        try:
            return self._tracking.snapshot(self._change) if self._tracking.snapshot else None
        except Exception as error:
            raise _Unseen(error) from error

    def _plan(self, before: Any) -> None:
        recording, named = self._recording, self._tracking.files
        self._change = dataclasses.replace(self._change, before=_copied(before))
        if named and isinstance(recording, FileRecorder):
            given = named(self._change)
            paths = [given] if isinstance(given, str | os.PathLike) else given
            recording.plan_files([Path(os.path.realpath(path)) for path in paths])
        else:
            recording.plan(**({"before": before} if self._tracking.snapshot else {}))

    def _settle(self, result: Any, after: Any) -> None:
        tracking, reason = self._tracking, None
        values = {"after": after} if tracking.snapshot else {}
        try:
            change = dataclasses.replace(self._change, after=after)
            if reverse := tracking.reverse and tracking.reverse(change):
                values["reverse"] = {"tool": reverse.tool, "arguments": reverse.arguments}
        except Exception as error:
            reason = f"its reverse could not be worked out ({describe(error)})"
        self._recording.settle(result, reason=reason, **values)


class _Unseen(JournalError):
    def __init__(self, cause: Exception) -> None:
        super().__init__(f"its snapshot failed ({describe(cause)})")


async def _awaited(snapshot: Any) -> Any:
    try:
        return await snapshot if inspect.isawaitable(snapshot) else snapshot
    except Exception as error:
        raise _Unseen(error) from error


def _arguments(tool: Tool, bound: inspect.BoundArguments) -> dict[str, Any]:
    """What was given, and the defaults of the parameters that a model could have filled."""
    wanted = {*bound.arguments, *tool.parameters.get("properties", ())}
    bound.apply_defaults()
    arguments = {}
    for name, value in bound.arguments.items():
        if bound.signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
            arguments.update(value)
        elif name in wanted:
            arguments[name] = value
    return arguments


def _copied(value: Any) -> Any:
    """The tool may change in place what it was given, or what the snapshot returned."""
    try:
        return copy.deepcopy(value)
    except Exception:
        return value
