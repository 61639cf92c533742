"""The two things that can do a task: a language model, and a platform's own task model."""

from __future__ import annotations

import contextlib
import dataclasses
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable

from weebill.calling.reading.splitter import Splitter
from weebill.calling.request.link import Link
from weebill.calling.view import Say, View
from weebill.core.errors import ContextOverflow, OutputError
from weebill.core.events import Thinking
from weebill.core.messages import Message
from weebill.core.result import StopReason
from weebill.core.run import Run
from weebill.core.splitting import split_text
from weebill.core.tokens import BYTES_PER_TOKEN, byte_size
from weebill.models.contract import Request, Sampling, TextDelta
from weebill.workflows.task_model import TaskModel
from weebill.workflows.tasks.brief import Brief

_ASSUMED_WINDOW = 4096  # some servers cut a longer prompt without a word
_TEMPLATE_TOKENS = 48
_SHORTEST_PIECE = 80
_SAMPLE_CHARS = 20_000
_BLOCK_START = re.compile(r"(?<=\n)(?=\r?\n|[ \t]*(?:[-*•#]|\d+[.)] ))")


class TaskWorker(ABC):
    """Serves one run. `stop_reason` is `done` until a piece falls short."""

    name: str
    small = False
    """It needs examples and short pieces, and its results need checking."""
    stop_reason: StopReason = "done"

    def __init__(self, run: Run) -> None:
        self.run = run

    @abstractmethod
    async def ask(self, brief: Brief, text: str, say: Say) -> str:
        """The result for one piece, which has also been said."""

    async def pieces(self, brief: Brief, text: str) -> list[str]:
        """The text in parts that should each fit."""
        return [text]

    async def work_through(self, pieces: list[str], do: Callable[[str], Awaitable[object]]) -> None:
        """Do each piece in order. One that turns out not to fit is halved."""
        waiting, done = pieces[::-1], 0
        while waiting:
            piece = waiting.pop()
            try:
                await do(piece)
            except ContextOverflow as error:
                waiting += reversed(halves(piece, error))
                continue
            done += 1
            if waiting or done > 1:
                self.run.notice("piece_done", {"done": done, "total": done + len(waiting)})

    def reject(self, result: str, reason: str) -> None:
        self.run.notice("output_rejected", {"text": result, "reason": reason})
        self.stop_reason = "gave_up"


class PlatformWorker(TaskWorker):
    def __init__(self, run: Run, model: TaskModel) -> None:
        super().__init__(run)
        self.name = model.name
        self._model = model

    async def ask(self, brief: Brief, text: str, say: Say) -> str:
        await self.run.checkpoint()
        said = []
        async with contextlib.aclosing(self._model.stream(text)) as pieces:
            async for piece in pieces:
                said.append(piece)
                say(piece)
        return "".join(said)


class ModelWorker(TaskWorker):
    def __init__(self, link: Link, purpose: str, retract: Say = lambda _: None) -> None:
        super().__init__(link.run)
        self._retract = retract
        self.link = link
        self.name = link.model.name
        self.small = link.capabilities.weak
        self._purpose = purpose

    async def pieces(self, brief: Brief, text: str) -> list[str]:
        window = self.link.capabilities.window or _ASSUMED_WINDOW
        framing = self._request(brief, self._view(brief, ""), None).messages
        used = sum(byte_size(m.content) // BYTES_PER_TOKEN + 4 for m in framing)
        reply = max(
            min(brief.reply_tokens, window // 2), min(window // 4, 512) * (not brief.growth)
        )
        room = max(window - used - reply - _TEMPLATE_TOKENS, window // 8) / (1 + brief.growth)
        if not self.small:
            return await self._split(text, room)
        room = min(room, brief.small_piece or room)
        # A small model drops or merges the paragraphs and list items that it gets together.
        blocks = _BLOCK_START.split(text) if brief.growth else [text]
        return [piece for block in blocks for piece in await self._split(block, room)]

    async def ask(self, brief: Brief, text: str, say: Say) -> str:
        prefill = brief.prefill if self._continues else ""
        said = ""

        def settle(ended: bool) -> bool:
            nonlocal said
            reply = "".join(words).strip()
            result, enough = brief.settled(reply, text, small=self.small, ended=ended)
            if len(result) > len(said):
                say(result[len(said) :])
                said = result
            return enough

        def listen(piece: TextDelta) -> bool:
            feed(piece.text)
            return settle(ended=False)

        def start_again() -> None:
            nonlocal said
            self._retract(said)
            said = ""
            words.clear()

        words: list[str] = []
        splitter = Splitter((), words.append, lambda t: self.run.emit(Thinking(t)), start_again)
        # A text about thinking tags keeps them.
        feed = words.append if "think" in text.lower() and "<" in text else splitter.feed
        feed(prefill)
        limit = self._reply_limit(brief, text)
        self.link.sampling = dataclasses.replace(self.link.sampling, max_tokens=limit)
        reply = await self.link.ask(
            self._purpose,
            self._view(brief, text),
            lambda view: self._request(brief, view, limit),
            listen,
        )
        splitter.end()
        if not settle(ended=True) and reply.cut_off:
            self.stop_reason = "length"
        elif said in ("", prefill.strip()):
            raise OutputError(f"{self.name} gave an empty reply. Try another model=.")
        return said

    @property
    def _continues(self) -> bool:
        return self.small and self.link.capabilities.prefill

    def _view(self, brief: Brief, text: str) -> View:
        examples = brief.shown(brief.cue if self._continues else "") if self.small else ()
        return View(brief.instruction, examples, (brief.question(text, self.small),))

    def _request(self, brief: Brief, view: View, limit: int | None) -> Request:
        opening = f"{brief.cue} {brief.prefill}".strip() if self._continues else ""
        ending = [Message("assistant", opening)] if opening else []
        messages = (Message("system", view.instruction), *view.messages, *ending)
        return Request(messages, sampling=Sampling(max_tokens=limit))

    def _reply_limit(self, brief: Brief, text: str) -> int | None:
        # Behind other servers the model may think first, and any limit could cut that short.
        if not (self.small or self.link.capabilities.prefill):
            return None
        return brief.reply_tokens + math.ceil(brief.growth * byte_size(text) / 2)

    async def _split(self, text: str, room: float) -> list[str]:
        if byte_size(text) <= room or len(text) < _SHORTEST_PIECE:
            return [text]
        sample = text[:_SAMPLE_CHARS]
        counted = await self.link.model.count_tokens(Request((Message("user", sample),)))
        tokens = (counted or byte_size(sample) / BYTES_PER_TOKEN) * len(text) / len(sample)
        if tokens <= room:
            return [text]
        parts = split_text(text, max(int(len(text) * room / tokens * 0.9), _SHORTEST_PIECE - 1))
        return [piece for part in parts for piece in await self._split(part, room)]


def halves(text: str, overflow: ContextOverflow) -> list[str]:
    """Smaller pieces of a text that did not fit, unless its size cannot be the trouble."""
    if len(text) < _SHORTEST_PIECE:
        raise overflow
    return split_text(text, len(text) * 3 // 5)
