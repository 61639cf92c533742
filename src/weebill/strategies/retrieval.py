"""`Retrieve`: the runtime searches, and the model answers from what was found."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Sequence
from typing import Any

from weebill.agent.turn import Turn
from weebill.calling.view import Decision, View
from weebill.core import bridge
from weebill.core.arguments import check_count
from weebill.core.errors import ToolError, UsageError
from weebill.core.passages import Passage, Retriever
from weebill.core.tokens import BYTES_PER_TOKEN
from weebill.strategies.citations import Citations
from weebill.tools.definition import Tool
from weebill.tools.results import ToolOutput

_ASK = "Answer briefly, from these excerpts alone. If they do not have the answer, say so."
_IS_ANSWERABLE = "First, do the excerpts contain what the question asks for? Reply yes or no."
_LEAST_CHANCE = 0.01  # A model leans to no: it gave unanswerable questions less than 0.001.
_LONGEST_NAME = 60


class Retrieve:
    """Search first, then answer, and name the sources that the answer draws on.

    Args:
        retriever: `async def retrieve(query, limit) -> list[Passage]`, or an object that has
            it, such as `documents(folder)`. It is called through dispatch, as a tool `retrieve`.
        max_chars: How much of the passages the model is shown, if half its window holds that.
        external: The retriever sends the query off the device.
        nothing: The answer when no passage holds one. None says so in the user's language.
    """

    def __init__(
        self,
        retriever: Retriever | Any,
        *,
        limit: int = 3,
        max_chars: int = 6000,
        external: bool = False,
        nothing: str | None = None,
    ) -> None:
        self._retrieve = getattr(retriever, "retrieve", retriever)
        if not callable(self._retrieve):
            raise UsageError(f"A retriever is a function (query, limit), not {retriever!r:.80}.")
        check_count("limit", limit)
        check_count("max_chars", max_chars)
        self._limit, self._max_chars, self._nothing = limit, max_chars, nothing
        owner = retriever.__self__ if inspect.ismethod(retriever) else retriever
        self._tool = Tool(
            function=self._search,
            name="retrieve",
            read_only=True,
            external=external or getattr(owner, "external", False) is True,
        )

    async def _search(self, query: str) -> ToolOutput:
        found = list(await bridge.call_any(self._retrieve, query, self._limit))[: self._limit]
        if others := [each for each in found if not isinstance(each, Passage)]:
            raise ToolError(
                f"A retriever gives a list of Passage(text, source), not {others[0]!r:.80}."
            )
        cited = "; ".join(dict.fromkeys(passage.citation for passage in found))
        return ToolOutput(cited or "Nothing.", [passage.to_dict() for passage in found])

    async def __call__(self, turn: Turn) -> Decision:
        with turn.step():
            record = await turn.call(self._tool, query=turn.request)
            if not record.ok:
                return turn.accept(turn.phrase("search_failed", reason=record.text), "gave_up")
            found = [Passage(**each) for each in record.result]
            shown, view = _shown(turn, found, _ASK, self._max_chars)
            # No passage holds a summary, and a typed output has no way to decline.
            unasked = view.output or any(each.overview for each in found)
            if found and (unasked or await _may_hold_the_answer(turn, view)):
                return await _answer(turn, shown, view, cite=True)
            return turn.accept(turn.phrase("not_found") if self._nothing is None else self._nothing)


async def answer_from(
    turn: Turn,
    passages: Sequence[Passage],
    *,
    ask: str = _ASK,
    cite: bool = True,
    max_chars: int = 6000,
) -> Decision:
    """Have the model answer from the passages in one request. `cite` lists the sources after."""
    return await _answer(turn, *_shown(turn, passages, ask, max_chars), cite=cite)


async def _may_hold_the_answer(turn: Turn, view: View) -> bool:
    """A small model that is left to write would invent one. True where it cannot be asked."""
    chance = await turn.model.chance_of_yes("answerable", view, _IS_ANSWERABLE)
    if chance is None:
        return True
    turn.notice("excerpts_weighed", {"answerable": round(chance, 4)})
    return chance >= _LEAST_CHANCE


async def _answer(turn: Turn, passages: Sequence[Passage], view: View, *, cite: bool) -> Decision:
    say = turn.voice()
    checked = Citations(passages, turn.request, (lambda _: None) if view.output else say)
    answer = await turn.answer(view, on_text=say if view.output else checked.feed)
    checked.end()
    numbers, unsourced = checked.sources(answer.text if view.output else checked.text)
    cited = [{"number": n, **passages[n - 1].to_dict()} for n in numbers]
    turn.notice("citations", {"passages": cited, "unsourced": unsourced})
    if view.output:
        return answer
    ending = ""
    if cite and unsourced:
        ending += "\n\n" + turn.phrase("unsourced", figures="; ".join(unsourced))
    if cite and numbers:
        ending += "\n".join(["\n\nSources:", *(f"[{n}] {passages[n - 1].label}" for n in numbers)])
    if ending:
        say(ending)
    return dataclasses.replace(answer, text=checked.text + ending)


def _shown(
    turn: Turn, passages: Sequence[Passage], ask: str, max_chars: int
) -> tuple[list[Passage], View]:
    window = turn.model.window or max_chars
    fitted = _within(passages, min(max_chars, window * BYTES_PER_TOKEN // 2))
    return fitted, _with_excerpts(turn.view(), fitted, ask)


def _with_excerpts(view: View, passages: Sequence[Passage], ask: str) -> View:
    excerpts = [f"[{n}] {each.text}{_origin(each)}" for n, each in enumerate(passages, 1)]
    prompt = "\n\n".join(["Excerpts:", *excerpts, ask, f"Question: {view.turn[0].content}"])
    asked = dataclasses.replace(view.turn[0], content=prompt)
    # The search itself, now or in earlier turns, is nothing for the model to imitate.
    past, asides = (
        tuple(m for m in messages if m.role != "tool" and not m.calls)
        for messages in (view.past, view.turn[1:])
    )
    return dataclasses.replace(view, past=past, turn=(asked, *asides), tools=())


def _origin(passage: Passage) -> str:
    """A file's name may be all that says what a passage is about. An address is only long."""
    name = "" if "://" in passage.source else passage.source[-_LONGEST_NAME:]
    told = ", ".join(filter(None, [name, passage.part]))
    return f"\n({told})" if told else ""


def _within(found: Sequence[Passage], room: int) -> list[Passage]:
    """Each gets an equal share of the room, and the short ones leave theirs to the others."""
    kept = dict(enumerate(found))
    for done, at in enumerate(sorted(kept, key=lambda at: len(found[at].text))):
        text = found[at].text[: room // (len(found) - done)]
        part = found[at].part if text == found[at].text else "its start only"
        kept[at] = dataclasses.replace(found[at], text=text, part=part)
        room -= len(text)
    return list(kept.values())
