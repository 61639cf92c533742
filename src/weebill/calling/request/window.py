"""Makes a view fit the model's window. Nothing is cut without a notice."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator

from weebill.calling.request.shortening import shortened
from weebill.calling.view import View
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import Message
from weebill.core.trimming import trim
from weebill.models.contract import Request

_SHORTEST_RESULT = 100
_TOKENS_PER_MESSAGE = 6
_TOKENS_PER_MEDIA = 256

_RECALLED = 300


def trim_results(view: View, limit: int) -> View:
    def cut(result: Message, request: str) -> str:
        return shortened(result.content, request, limit)

    return with_results(view, cut)


def introducing_tools(view: View) -> View:
    """A long result's tool is described after it, so that the prompt's start stays cached."""

    def introduced(result: Message, _: str) -> str:
        told = view.abridged.get(result.call_id)
        lines = (*told.queries.values(), *told.offers.values()) if told else ()
        if lines and result in view.turn:  # after so much text, a small model has lost it
            lines = (*lines, f"The user's message was: {as_json(trim(view.request, _RECALLED))}")
        return "\n".join([result.content, *lines])

    later = view.introduced
    listed = tuple(tool for tool in view.tools if tool not in later)
    return dataclasses.replace(with_results(view, introduced), tools=listed)


def with_results(view: View, text_of: Callable[[Message, str], str]) -> View:
    """`text_of` gets each result, with the request that it was found for."""

    def changed(message: Message, request: str) -> Message:
        text = text_of(message, request) if message.role == "tool" else message.content
        return message if text is message.content else dataclasses.replace(message, content=text)

    past, asked = [], ""
    for message in view.past:
        asked = message.content if message.role == "user" else asked
        past.append(changed(message, asked))
    turn = tuple(changed(message, view.request) for message in view.turn)
    return dataclasses.replace(view, past=tuple(past), turn=turn)


def prompt_bytes(request: Request) -> int:
    """No tokeniser makes more tokens of the request's text than this."""
    parts = [as_json(tool) for tool in request.tools]
    for message in request.messages:
        parts += [message.content, *map(as_json, message.calls)]
    return (
        sum(len(part.encode(errors="replace")) for part in parts)
        + _TOKENS_PER_MESSAGE * 3 * len(request.messages)
        + _TOKENS_PER_MEDIA * 3 * sum(len(message.media) for message in request.messages)
    )


def smaller_views(view: View, limit: int, room: int) -> Iterator[tuple[View, Json]]:
    """Ever smaller views, with what each has lost. `room` is the prompt's share, in tokens.

    The instruction, the request and the first tool are never given up.
    """
    longest = max((len(m.content) for m in view.messages if m.role == "tool"), default=0)
    limit = min(limit, longest)
    lost: Json = {}

    def cut() -> tuple[View, Json]:
        return trim_results(view, limit), dict(lost)

    while limit > max(room, _SHORTEST_RESULT):  # until a result takes about a third of the room
        lost["result_chars"] = limit = max(limit * 2 // 3, _SHORTEST_RESULT)
        yield cut()
    past = view.past
    for start in _later_starts(past):
        view = dataclasses.replace(view, past=past[start:])
        lost["messages_dropped"] = start
        yield cut()
    queries = view.introduced
    kept = tools = tuple(tool for tool in view.tools if tool not in queries)
    while len(kept) > 1:
        kept = kept[: len(kept) // 2]
        view = dataclasses.replace(view, tools=kept + queries)
        lost["tools_dropped"] = [tool.name for tool in tools[len(kept) :]]
        yield cut()
    while limit > _SHORTEST_RESULT:
        lost["result_chars"] = limit = max(limit * 2 // 3, _SHORTEST_RESULT)
        yield cut()
    if queries:  # a table may have more columns than the window has room for
        view = dataclasses.replace(view, tools=kept, abridged={})
        lost["tools_dropped"] = [tool.name for tool in (*tools[len(kept) :], *queries)]
        yield cut()


def _later_starts(past: tuple[Message, ...]) -> Iterator[int]:
    """Where the past could begin instead: about half of it each time, and always at a turn."""
    starts = [index for index, message in enumerate(past) if message.role == "user"]
    dropped = 0
    while dropped < len(starts) - 1:
        # Round numbers of turns, so that the same cut and its cache serve the next turns too.
        stride = 1 << (((len(starts) - dropped) // 2).bit_length() - 1)
        dropped = (dropped // stride + 1) * stride
        yield starts[dropped]
    if past:
        yield len(past)
