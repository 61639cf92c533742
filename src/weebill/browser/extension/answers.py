"""Answers from what a tab holds. The model is offered no tools, so a page can order nothing."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping

from weebill.browser.extension.overview import best_parts
from weebill.core.jsonable import Json
from weebill.core.passages import Passage
from weebill.core.result import CallRecord
from weebill.strategies import Decision, Turn
from weebill.strategies.retrieval import answer_from
from weebill.workflows import summarizer

# A small model loses the question in more, and on a processor it reads for minutes.
_SMALL_MODEL_CHARS = 1400
_MOST_CHARS, _LEAST_CHARS = 5000, 100
_FROM_PAGE = "Answer briefly, from these excerpts alone. If they do not have the answer, say so."
_FROM_SELECTION = "This is the text that the user has selected on the page. Answer about it."
_FROM_TABS = "Each excerpt is from one of the user's tabs. Answer from them alone."
_MARKDOWN = re.compile(r"[\\`\[\]<>]")
_CUT = "\n\nThe page is very long, and I have not read its end."


async def chat(turn: Turn) -> Decision:
    view = turn.view()
    spoken = tuple(m for m in view.past if m.role != "tool" and not m.calls)
    bare = dataclasses.replace(view, past=spoken, turn=view.turn[:1], tools=())
    return await turn.answer(bare)


async def from_page(turn: Turn, query: str, read: CallRecord) -> Decision:
    """What is selected comes first, since "this" may mean it."""
    if not read.ok:
        return _failed(turn, read)
    page, room = read.result, _room(turn)
    selected = page["selection"][: room * 2 // 3]
    passages = [_passage(page, query, room - len(selected))]
    if selected:
        passages.insert(0, Passage(f"The user has selected: {selected}", "the selection"))
    return _noting_cut(turn, page, await answer_from(turn, passages, ask=_FROM_PAGE, cite=False))


async def summary(turn: Turn, read: CallRecord) -> Decision:
    """By Chrome's Summarizer where that is ready, and else by the agent's model."""
    if not read.ok:
        return _failed(turn, read)
    points = summarizer(type="key-points", format="markdown", model=turn.model.spec)
    result = await turn.run.child(points, _passage(read.result, "", _room(turn)).text, final=True)
    answer = Decision(text=result.text, stop_reason=result.stop_reason)
    return _noting_cut(turn, read.result, answer)


async def from_selection(turn: Turn, read: CallRecord) -> Decision:
    if not read.ok:
        return _failed(turn, read)
    passage = Passage(read.result, "the selection")
    return await answer_from(turn, [passage], ask=_FROM_SELECTION, cite=False)


async def from_tabs(turn: Turn, query: str, read: CallRecord) -> Decision:
    return await _from_parts(turn, query, read.result) if read.ok else _failed(turn, read)


async def from_numbered_tabs(turn: Turn, query: str, reads: Mapping[int, CallRecord]) -> Decision:
    if not any(read.ok for read in reads.values()):
        return _failed(turn, [*reads.values()][-1])
    parts = [r.result if r.ok else {"tab": n, "error": r.text} for n, r in reads.items()]
    return await _from_parts(turn, query, parts)


async def _from_parts(turn: Turn, query: str, parts: list[Json]) -> Decision:
    pages = [part for part in parts if "text" in part]
    room = max(_room(turn) // len(pages), _LEAST_CHARS)
    passages = [_passage(page, query, room, f"Tab {page['tab']}: ") for page in pages]
    answer = await answer_from(turn, passages, ask=_FROM_TABS)
    for part in parts:
        if "error" in part and not answer.typed:
            turn.run.say(f"\n\nI did not read tab {part['tab']}: {_as_typed(part['error'])}")
    return answer


def _room(turn: Turn) -> int:
    most = _SMALL_MODEL_CHARS if turn.model.small else _MOST_CHARS
    # As many characters as the window has tokens fill about a third of it.
    return max(min(most, turn.model.window or most), _LEAST_CHARS)


def _passage(page: Json, query: str, room: int, label: str = "") -> Passage:
    text = page["text"] if len(page["text"]) <= room else best_parts(page["text"], query, room)
    titled = text if text.startswith(page["title"]) else f"{page['title']}\n{text}"
    return Passage(label + titled, page["url"])


def _noting_cut(turn: Turn, page: Json, answer: Decision) -> Decision:
    if page["cut"] and not answer.typed:
        turn.run.say(_CUT)
    return answer


def _failed(turn: Turn, read: CallRecord) -> Decision:
    return turn.accept(f"I could not read that. {_as_typed(read.text)}", "gave_up")


def _as_typed(text: str) -> str:
    """For a reply that quotes a title. That is a page's own writing, and must not become a link."""
    return _MARKDOWN.sub(r"\\\g<0>", text)
