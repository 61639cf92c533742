"""Asking a model for JSON: how a reply is read and validated, and how a wrong one is repaired.

`Model.json` and an agent's typed output both ask in this way. Each brings its own prompt.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeVar

from weebill.core import schemas
from weebill.core.errors import OutputError
from weebill.core.lenient_json import Unreadable, find_value
from weebill.core.messages import Message
from weebill.core.shape import Invalid, Shape
from weebill.models import markers

T = TypeVar("T")

_QUOTED_CHARS = 1000


class JsonReply(NamedTuple):
    text: str
    cut_off: bool


async def ask_for_json(
    model_name: str,
    shape: Shape,
    ask: Callable[[tuple[Message, ...]], Awaitable[JsonReply]],
    accept: Callable[[Any], Awaitable[T]],
    on_rejected: Callable[[str, str], None] = lambda text, reason: None,
) -> T:
    """One request, and one repair. Raises `OutputError` if neither reply fits.

    `ask` sends the caller's prompt, followed by the messages that it is given. `accept` turns the
    reply's value into the result, or raises `Invalid`.
    """
    repair: tuple[Message, ...] = ()
    for _ in range(2):
        text, cut_off = await ask(repair)
        try:
            if cut_off:
                raise Invalid("it was cut off before its end")
            return await accept(value_in(text, shape))
        except (Invalid, Unreadable) as error:
            problem = str(error)
        on_rejected(text, problem)
        repair = (
            Message("assistant", text[:_QUOTED_CHARS] or "(nothing)"),
            Message("user", f"That does not fit: {problem}. Write the corrected JSON."),
        )
    raise OutputError(
        f"{model_name} gave no valid output in two tries: {problem}. Its last reply "
        f"was {text!r:.200}. Loosen the type, describe its fields, or use a larger model."
    )


def value_in(text: str, shape: Shape) -> Any:
    """The data in a reply, not yet validated. Raises `Unreadable`."""
    options = schemas.alternatives(shape.schema, shape.schema)
    # A server that ignores the constraint sends a bare word.
    bare = all(option.get("type") == "string" for option in options) and not text.startswith('"')
    return shape.coerce(markers.restore(text if bare else find_value(text)))
