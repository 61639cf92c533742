"""Calls to the side panel. Its answers come from web pages, so each is checked."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeVar, get_args

from weebill.browser.channel import PageError, call_page
from weebill.browser.extension.routes import Route
from weebill.core.errors import ToolError
from weebill.core.shape import Invalid, shape_of
from weebill.core.terminal import one_line
from weebill.research import Page

T = TypeVar("T")

_TITLE_CHARS = 100


@dataclass(frozen=True)
class Tab:
    """`home` is the tab that the panel belongs to."""

    number: int
    title: str
    url: str
    home: bool

    @property
    def label(self) -> str:
        return f"tab {self.number}, {one_line(self.title, _TITLE_CHARS) or 'a browser page'}"


@dataclass(frozen=True)
class PageContent(Tab):
    """`text` is all that can be seen, up to the panel's limit, and `article` its main part."""

    text: str
    article: str
    selection: str
    cut: bool


async def ask(name: str, wanted: type[T], **argument: Any) -> T:
    """Raises `ToolError`, in the panel's own words if it has any."""
    try:
        answer: T = shape_of(wanted).validate(await call_page(f"weebill.panel.{name}", argument))
    except PageError as error:
        if error.name in ("NotSupportedError", "ReferenceError"):
            raise ToolError("This needs the side panel of `weebill web extension`.") from None
        raise ToolError(str(error)) from None
    except Invalid as error:
        raise ToolError(f"The panel's answer to {name!r} is malformed: {error}.") from None
    return answer


async def researching() -> bool:
    """Whether there is a panel, and its switch for web research is on."""
    try:
        return await ask("researching", bool)
    except ToolError:
        return False


async def tabs() -> list[Tab]:
    """The group's tabs, or none where the panel cannot list them."""
    try:
        return await ask("list", list[Tab])
    except ToolError:
        return []


async def named_route(message: str) -> Route | None:
    """The route of the chip that sends this message, or else the one that the user has set."""
    try:
        named = await ask("route", str, message=message)
    except ToolError:
        return None
    known: tuple[Route, ...] = get_args(Route)
    return next((route for route in known if route == named), None)


async def search(query: str) -> list[Page]:
    """In the background. A tab is opened only if that fails, as when it is taken for a robot."""
    try:
        return await ask("search", list[Page], query=query, inTab=False)
    except ToolError:
        return await ask("search", list[Page], query=query, inTab=True)
