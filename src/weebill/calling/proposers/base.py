"""What every proposer is asked, and what it gives."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from weebill.calling.reading.reasoning import TAGS
from weebill.calling.reading.splitter import Splitter
from weebill.calling.request import prompts
from weebill.calling.request.link import Link, Render
from weebill.calling.view import Dictated, View
from weebill.core.events import Thinking
from weebill.core.jsonable import Json
from weebill.core.messages import Message
from weebill.models.contract import ProposedCall, Reply, Request, TextDelta
from weebill.tools.definition import Tool


class Voice(Protocol):
    """Takes the model's words as they come. Once it is `closed`, it wants no more."""

    closed: bool

    def feed(self, text: str) -> None: ...

    def retract(self) -> None:
        """What was fed so far has turned out to be reasoning."""


@dataclass(frozen=True)
class Moves:
    """What the model may do in one attempt. A grammar enforces it; the checks do in any case."""

    tools: tuple[Tool, ...]
    may_reply: bool = True
    may_ask: bool = True
    note: str = ""
    """What it is told for this attempt alone, if it `takes_notes`."""
    dictated: Dictated | None = None

    @property
    def must_call(self) -> bool:
        return not (self.may_reply or self.may_ask)


@dataclass
class Proposal:
    """One attempt at a step, before any check."""

    calls: list[ProposedCall] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """What could not be read, in words for the model."""
    cut_off: bool = False
    looped: bool = False
    """It was stopped for going round in circles. Its `calls` are whole."""
    held: str = ""
    """Its whole words, if it spoke when none were wanted."""
    asks: bool = False
    """Its words are known to be a question to the user."""
    call_probability: float | None = None
    """How likely the model found it to call at all, where that is known."""
    sureness: float | None = None
    """How likely it found the least likely token of its calls."""
    provider_data: Json | None = None
    pieces: Sequence[TextDelta] = ()


class Proposer(ABC):
    takes_notes = False

    def __init__(self, link: Link) -> None:
        self.link = link

    @abstractmethod
    async def propose(self, view: View, moves: Moves, voice: Voice | None) -> Proposal:
        """The next calls, or words for `voice`. Without a voice, words are not wanted yet."""

    async def answer(self, view: View, note: str, voice: Voice) -> Proposal:
        """Words, and no calls."""

        def render(fit: View) -> Request:
            return self.request(self.answer_prompt(fit, note, ""), opening=prompts.opening(fit))

        return await self.speak("answer", view, render, voice)

    def answer_prompt(self, view: View, note: str, system: str) -> tuple[Message, ...]:
        """The conversation for a request that offers no tools."""
        return prompts.answer_prompt(view, note, system)

    def request(self, messages: tuple[Message, ...], **options: Any) -> Request:
        return Request(messages, sampling=self.link.sampling, **options)

    async def speak(
        self, purpose: str, view: View, render: Render, voice: Voice | None
    ) -> Proposal:
        """Ask for free text. Its words go to the voice; calls and thinking never do."""
        emit, names = self.link.run.emit, [tool.name for tool in view.tools]
        splitter = Splitter(
            names,
            voice.feed if voice else lambda _: None,
            lambda text: emit(Thinking(text)),
            voice.retract if voice else lambda: None,
        )

        def listen(piece: TextDelta) -> bool:
            splitter.feed(piece.text)
            return bool(voice and voice.closed) and purpose == "answer"  # else a call may follow

        reply = await self.link.ask(purpose, view, render, listen)
        splitter.end(reply.cut_off)
        unreadable = [reply.unreadable] if reply.unreadable else splitter.unreadable[:1]
        calls = reply.calls or splitter.calls
        if not (calls or splitter.text or reply.cut_off) and _holds_a_call(reply, names):
            unreadable = ["it was inside your reasoning. Make it again, after the reasoning"]
        return Proposal(
            calls,
            [f"Your call could not be read: {why}." for why in unreadable],
            reply.cut_off,
            reply.looped,
            held="" if voice else splitter.text,
            provider_data=reply.finish.provider_data if reply.finish else None,
            pieces=reply.pieces,
        )


def _holds_a_call(reply: Reply, names: Sequence[str]) -> bool:
    """Some models call before they close their reasoning, and then say nothing."""
    thought = reply.thinking + reply.text
    for tag in (*TAGS, *TAGS.values()):
        thought = thought.replace(tag, "")
    splitter = Splitter(names, lambda _: None, lambda _: None)
    splitter.feed(thought)
    splitter.end()
    return bool(splitter.calls)


def in_stable_order(shown: Sequence[Tool], first: Sequence[str] = ()) -> list[Tool]:
    """An order that does not depend on the request, so that the prompt's start stays cached."""
    places = {name: place for place, name in enumerate(first)}
    return sorted(shown, key=lambda tool: (places.get(tool.name, len(places)), tool.name))
