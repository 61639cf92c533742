"""Stops a model that goes round in circles."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence

from weebill.core.messages import Call
from weebill.tools.definition import Tool


class RepeatGuard:
    """A call may be made again once something else may have changed, but not in a cycle."""

    def __init__(self) -> None:
        self._reads: set[str] = set()
        self._writes: list[str] = []
        self._barred: set[str] = set()

    def repeats(self, step: Sequence[tuple[Tool, Call]], meant: Collection[str] = ()) -> set[str]:
        """The ids of one reply's calls that may not run. Equal writes within it are meant."""
        guarded = [(tool, call) for tool, call in step if not tool.repeatable]
        circling = self._circling([call_key(call) for tool, call in guarded if not tool.reads])
        stopped, reads, changed = set(), set(self._reads), False
        for tool, call in step:
            key = call_key(call)
            if tool.repeatable:
                again = False
                changed, reads = (changed, reads) if tool.reads else (True, set())
            elif tool.reads:
                again = key in reads
                reads.add(key)
            else:
                again = circling > 0 or (not changed and self._writes[-1:] == [key])
                again = key in self._barred or (again and call.id not in meant)
                circling -= 1
                changed, reads = (changed, reads) if again else (True, set())
            stopped |= {call.id} if again else set()
        return stopped

    def note(self, tool: Tool, call: Call) -> None:
        """The call is being made."""
        if tool.reads:
            self._reads.add(call_key(call))
        else:
            self._writes.append(call_key(call))
            self.forget_reads()

    def bar(self, call: Call) -> None:
        """This write is not to be made again in the turn, whatever comes between."""
        self._barred.add(call_key(call))

    def forget_reads(self) -> None:
        self._reads.clear()

    def _circling(self, writes: list[str]) -> int:
        """How many of them, from the first, would end a second round of the same writes."""
        for count in range(len(writes), 0, -1):
            made = self._writes + writes[:count]
            sizes = range(count, len(made) // 2 + 1)
            if any(made[-size:] == made[-2 * size : -size] for size in sizes):
                return count
        return 0


def call_key(call: Call) -> str:
    return json.dumps([call.name, call.arguments], sort_keys=True)
