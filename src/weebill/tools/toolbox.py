"""`Toolbox`: a set of tools that can change while an agent runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias, Unpack

from weebill.core.errors import DefinitionError
from weebill.core.local_only import LOCAL_ONLY
from weebill.core.runnable import Runnable
from weebill.tools.definition import Hints, Tool, tool

ToolLike: TypeAlias = Tool | Callable[..., Any] | Runnable


class Toolbox:
    """Give it as `tools=`, or as one of them. An agent sees a change at its next step.

    A subclass whose tools live elsewhere overrides `refresh`.
    """

    external: bool = False
    """Refreshing contacts another machine, so a local-only policy skips it."""

    same_for_all: bool = False
    """Its tools' descriptions tell nothing of a user, so a prompt cache may keep them on disk."""

    def __init__(self, tools: Iterable[ToolLike] = ()) -> None:
        self._tools: dict[str, Tool] = {}
        self.reset(tools)

    def register(self, function: ToolLike, /, **hints: Unpack[Hints]) -> Tool:
        """Add a tool under a name that is not taken. It works as a decorator too."""
        made = tool(function, **hints)
        if self._tools.setdefault(made.name, made) is not made:
            raise DefinitionError(f"A tool is already named {made.name!r}. Use replace().")
        return made

    def replace(self, function: ToolLike, /, **hints: Unpack[Hints]) -> Tool:
        """Add a tool, in the place of any that has its name."""
        made = tool(function, **hints)
        self._tools[made.name] = made
        return made

    def unregister(self, name: str) -> bool:
        """Remove a tool, and say whether it was there."""
        return self._tools.pop(name, None) is not None

    def reset(self, tools: Iterable[ToolLike] = ()) -> None:
        """Swap all the tools for these, at once."""
        self._tools = _by_name(map(tool, _listed(tools)))

    def fork(self) -> Toolbox:
        """A plain toolbox with the tools of this moment, which changes apart from this one."""
        return Toolbox(self)

    async def refresh(self) -> None:
        """Awaited before each step, so it should be cheap when nothing has changed."""

    def get(self, name: str) -> Tool | None:
        return self._tools.get(name)

    def __iter__(self) -> Iterator[Tool]:
        return iter(list(self._tools.values()))

    def __contains__(self, name: object) -> bool:
        return name in self._tools

    def __len__(self) -> int:
        return len(self._tools)

    def __bool__(self) -> bool:
        return True  # an empty one may fill at its next refresh

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {list(self._tools)}>"


Tools: TypeAlias = Toolbox | Iterable["ToolLike | Tools"]


def as_tools(given: Tools) -> tuple[Tool | Toolbox, ...]:
    """What was given as `tools=`, with functions made tools and inner lists opened."""
    if isinstance(given, Toolbox):
        return (given,)
    found: list[Tool | Toolbox] = []
    for each in _listed(given):
        found += as_tools(each) if isinstance(each, Toolbox | list | tuple) else [tool(each)]
    _by_name(each for each in found if isinstance(each, Tool))
    return tuple(dict.fromkeys(found))


async def current_tools(sources: Tools) -> tuple[Tool, ...]:
    for box in sources:
        if isinstance(box, Toolbox) and not (box.external and LOCAL_ONLY.get()):
            await box.refresh()
    return tuple(known_tools(sources).values())


def known_tools(sources: Tools) -> dict[str, Tool]:
    """By name, without refreshing. A toolbox, which others fill, never displaces a tool."""
    found = {each.name: each for each in sources if isinstance(each, Tool)}
    for box in sources:
        for each in box if isinstance(box, Toolbox) else ():
            found.setdefault(each.name, each)
    return found


def _listed(given: Any) -> Iterable[Any]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise DefinitionError("tools= takes a list or a Toolbox: write tools=[...].")
    return given


def _by_name(tools: Iterable[Tool]) -> dict[str, Tool]:
    named: dict[str, Tool] = {}
    for each in tools:
        if named.setdefault(each.name, each) is not each:
            raise DefinitionError(f"Two tools are named {each.name!r}. Give one another name=.")
    return named
