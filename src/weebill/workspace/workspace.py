"""`Workspace`: a folder that an agent may work in, with every change on record."""

from __future__ import annotations

import contextlib
import inspect
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from weebill.core.decoding import check_encoding
from weebill.core.errors import UsageError
from weebill.journal import Journal, JournalError, JournalEvent, disk, files
from weebill.journal.recorders import FileRecorder
from weebill.tools import Tool, ToolContext, ToolError
from weebill.workspace import commands
from weebill.workspace.bounds import Bounds
from weebill.workspace.reading import WorkspaceReader
from weebill.workspace.writing import FileWriter, Work

_READS = ("read_file", "list_files", "find_files", "grep")
_WRITES = ("write_file", "edit_file", "move_files", "copy_files", "make_folder", "trash_files")


class Workspace:
    """File tools that cannot leave `folder`, and whose changes `weebill undo` takes back.

    Args:
        journal: Where changes are recorded. None is the journal that `weebill undo` opens.
        confirm: Whether a change to files needs approval. A function of the call says when.
        shell: Offer the `shell` tool. It always needs approval, and it is not a sandbox.
        timeout: Seconds after which a command is stopped.
        encoding: The encoding of files that are not Unicode. None detects it.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        journal: Journal | str | os.PathLike[str] | None = None,
        confirm: bool | Callable[[ToolContext], Any] = True,
        shell: bool = False,
        timeout: float = 60,
        encoding: str | None = None,
    ) -> None:
        check_encoding(encoding)
        self.folder = Path(folder).expanduser().resolve()
        if not self.folder.is_dir():
            raise UsageError(f"There is no folder {self.folder}. Create it first.")
        self.journal = journal if isinstance(journal, Journal) else Journal(journal)
        self._timeout = _checked(timeout)
        self._bounds = Bounds(self.folder, (self.journal.path, self.journal._history.log.folder))
        reader, writer = WorkspaceReader(self._bounds, encoding), FileWriter(self._bounds, encoding)
        made = [
            *(
                Tool(function=getattr(reader, n), read_only=True, parallel_safe=True)
                for n in _READS
            ),
            commands.git_status(self.folder, timeout),
            *(self._changing(getattr(writer, name), confirm) for name in _WRITES),
            *([self._logged(commands.shell(self.folder, timeout))] if shell else []),
        ]
        self._tools = {each.name: each for each in made}

    def tools(self, *names: str, read_only: bool = False) -> list[Tool]:
        """The named tools, or all of them. A small model does best with the few that it needs."""
        for name in names:
            if name == "shell" and name not in self._tools:
                raise UsageError("The shell is off. Turn it on with Workspace(..., shell=True).")
            if name not in self._tools:
                raise UsageError(f"There is no tool {name!r}. The tools: {', '.join(self._tools)}.")
        chosen = [self._tools[name] for name in names or self._tools]
        return [each for each in chosen if each.reads or not read_only]

    def command(
        self,
        name: str,
        command: str | Sequence[str],
        description: str = "",
        *,
        confirm: bool = True,
        external: bool = False,
        timeout: float | None = None,
    ) -> Tool:
        """A tool that runs one fixed command in the folder. The model fills in each `{blank}`."""
        seconds = self._timeout if timeout is None else _checked(timeout)
        made = commands.fixed(name, command, self.folder, seconds)
        hints = {"description": description or made.description, "external": external}
        return self._logged(made.replace(confirm=confirm, **hints))

    def checkpoint(self, label: str = "") -> JournalEvent:
        """Keep the whole folder as it is now. Restoring it also takes back what commands did."""
        self.journal._history.check_may_write()
        log = self.journal._history.log
        with self._alone(), _explained("No checkpoint was made"):
            states = files.survey([self.folder], self._bounds.is_skipped)
            files.keep_contents(states, log.blobs)
            values = self.journal._history.codecs.encode(
                {"arguments": {"label": label}, "after": states}
            )
            fields = {"phase": "checkpoint", "tool": "checkpoint", "target": str(self.folder)}
            return self.journal._history.event_of(log.append(fields | values, spill=True))

    def checkpoints(self) -> list[JournalEvent]:
        """This folder's checkpoints, the oldest first. Each has `arguments["label"]`."""
        return list(self.journal.events(phase="checkpoint", target=str(self.folder)))

    def restore(self, checkpoint: JournalEvent | str | None = None) -> list[str]:
        """Go back to a checkpoint, given itself or by id or label; by default the latest.

        Returns the paths that changed. A restore can be undone like any other change.
        """
        saved = self._find(checkpoint.id if isinstance(checkpoint, JournalEvent) else checkpoint)
        with self._alone(), _explained("The checkpoint was not restored"):
            now = files.survey([self.folder], self._bounds.is_skipped)
            _, wanted = files.differences(now, saved.after)
            changed = [Path(path) for path in wanted]
            outermost = [path for path in changed if str(path.parent) not in wanted]
            if changed:
                recording = self._recording("restore", {"checkpoint": saved.id}, None)
                recording.plan_files(outermost, leave_out=self._bounds.is_skipped)
                with recording.running():
                    files.restore(wanted, self.journal._history.log.blobs)
                recording.settle(None)
        return [self._bounds.name(path) for path in changed]

    def _find(self, name: str | None) -> JournalEvent:
        for each in reversed(self.checkpoints()):
            if name in (None, each.id) or name == each.arguments["label"]:
                return each
        raise UsageError(f"{self.folder} has no checkpoint{'' if name is None else f' {name!r}'}.")

    def _changing(self, plan: Callable[..., Work], confirm: Any) -> Tool:
        def preview(given: dict[str, Any]) -> str:
            return plan(**given).preview()

        def change(*args: Any, context: ToolContext | None = None, **kwargs: Any) -> str:
            arguments = inspect.signature(plan).bind(*args, **kwargs).arguments
            recording = self._recording(plan.__name__, arguments, context)
            shown = context._approved if context and context.tool.preview is preview else []
            with self._alone():
                work = plan(**arguments)
                if not all(map(work.is_as_shown, shown)):
                    raise ToolError("Nothing was done: the files changed while approval was asked.")
                recording.plan_files(work.paths, keep=work.destroys)
                try:
                    with recording.running():
                        work.do()
                except OSError as error:
                    raise ToolError(
                        f"{plan.__name__} failed: {error.strerror or error}."
                    ) from error
                recording.settle(work.outcome)
            return work.outcome

        described = Tool(function=plan, read_only=False, confirm=confirm)
        return described.replace(function=change, preview=preview)

    def _recording(
        self, tool: str, arguments: dict[str, Any], context: ToolContext | None
    ) -> FileRecorder:
        return FileRecorder(
            self.journal._history, tool, arguments, context, target=str(self.folder)
        )

    def _logged(self, tool: Tool) -> Tool:
        return self.journal.track(tool, target=lambda _: self.folder)

    def _alone(self) -> contextlib.AbstractContextManager[None]:
        """So that two agents that edit one file both have their way, in any processes."""
        return disk.locked(self.journal._history.log.lock("files"))

    def __repr__(self) -> str:
        return f"Workspace({str(self.folder)!r})"


def _checked(timeout: float) -> float:
    if not (isinstance(timeout, int | float) and 0 < timeout < float("inf")):
        raise UsageError(f"timeout must be a number of seconds above 0, not {timeout!r}.")
    return timeout


@contextlib.contextmanager
def _explained(outcome: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise JournalError(f"{outcome}: {error}.") from error
