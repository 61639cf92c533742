"""Answers from what a tab holds. The model is offered no tools, so a page can order nothing."""

from __future__ import annotations

import dataclasses

from weebill.browser.extension import routes
from weebill.browser.extension.commands import as_typed
from weebill.browser.extension.overview import overview
from weebill.core.events import CallRecord
from weebill.core.jsonable import Json
from weebill.core.passages import Passage
from weebill.research import excerpt
from weebill.strategies import Decision, Turn
from weebill.strategies.retrieval import answer_from
from weebill.workflows import summarizer

# A small model loses the question in more, and on a processor it reads for minutes.
_SMALL_MODEL_CHARS = 1400
_MOST_CHARS, _LEAST_CHARS = 5000, 100
_FROM_PAGE = "Answer briefly, from these excerpts alone. If they do not have the answer, say so."
_FROM_SELECTION = "This is the text that the user has selected on the page. Answer about it."
_FROM_TABS = "Each excerpt is from one of the user's tabs. Answer from them alone."
_TASKS = (
    (routes.STUDY, "List what to know first, then the steps to study in order, then what is next."),
    (routes.ANALYSIS, "Say what the page is about, then list its main topics and key concepts."),
)
_CUT = "\n\nThe page is very long, and I have not read its end."


async def chat(turn: Turn) -> Decision:
    view = turn.view()
    spoken = tuple(m for m in view.past if m.role != "tool" and not m.calls)
    bare = dataclasses.replace(view, past=spoken, turn=view.turn[:1], tools=())
    return await turn.caller.answer(bare, turn.voice())


async def from_page(turn: Turn, message: str, query: str, read: CallRecord) -> Decision:
    if not read.ok:
        return _failed(turn, read)
    page = read.result
    pointed_at = routes.POINTS_HERE.search(message) and not routes.NAMES_PAGE.search(message)
    selected = page["selection"] if pointed_at else ""
    if selected and not page["coverage"]:
        page = page | {"text": selected, "cut": False}
    elif selected:
        page = page | {"text": f"The user has selected: {selected}\n\n{page['text']}"}
    passage = _passage(turn, page, query, 1)
    if routes.SUMMARY.search(message) and not query and message == turn.request:
        answer = await _summarize(turn, passage.text)
    else:
        task = next((task for cue, task in _TASKS if cue.search(message)), None)
        ask = f"Use only these excerpts of the page. {task}" if task else _FROM_PAGE
        alone = page["text"] == selected
        answer = await answer_from(
            turn, [passage], ask=_FROM_SELECTION if alone else ask, cite=False
        )
    if page["cut"] and not answer.typed:
        turn.run.say(_CUT)
    return answer


async def from_selection(turn: Turn, read: CallRecord) -> Decision:
    if not read.ok:
        return _failed(turn, read)
    passage = Passage(read.result, "the selection")
    return await answer_from(turn, [passage], ask=_FROM_SELECTION, cite=False)


async def from_tabs(turn: Turn, query: str, read: CallRecord) -> Decision:
    if not read.ok:
        return _failed(turn, read)
    pages = [part for part in read.result if "text" in part]
    passages = [_passage(turn, page, query, len(pages)) for page in pages]
    answer = await answer_from(turn, passages, ask=_FROM_TABS)
    for part in read.result:
        if "error" in part and not answer.typed:
            turn.run.say(f"\n\nI did not read tab {part['tab']}: {as_typed(part['error'])}")
    return answer


def _passage(turn: Turn, page: Json, query: str, among: int) -> Passage:
    text, window = page["text"], turn.caller.link.capabilities.window
    most = _SMALL_MODEL_CHARS if turn.caller.profile.small_questions else _MOST_CHARS
    # As many characters as the window has tokens fill about a third of it.
    if len(text) > (room := max(min(most, window or most) // among, _LEAST_CHARS)):
        text = excerpt(text, query, room) or overview(text, room)
    titled = text if text.startswith(page["title"]) else f"{page['title']}\n{text}"
    return Passage(titled, page["url"])


async def _summarize(turn: Turn, text: str) -> Decision:
    """By Chrome's Summarizer where that is ready, and else by the agent's model."""
    if turn.view().output:
        return await answer_from(turn, [Passage(text, "the page")], ask=_FROM_PAGE, cite=False)
    points = summarizer(type="key-points", format="markdown", model=turn.agent.model)
    result = await turn.run.child(points, text, final=True)
    return Decision(text=result.text, stop_reason=result.stop_reason)


def _failed(turn: Turn, read: CallRecord) -> Decision:
    return turn.accept(f"I could not read that. {as_typed(read.text)}", "gave_up")
