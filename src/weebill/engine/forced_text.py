"""Text that a grammar forces is not generated. It is appended, and read in one batch.

llama.cpp's server cannot do that itself. So it is asked for one token at a time, each time with
the grammar of the rest, for as long as a token takes far longer than a request does.
"""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import AsyncGenerator, Iterator

from weebill.core.errors import ModelError
from weebill.core.jsonable import Json
from weebill.core.result import Usage
from weebill.engine.grammar_place import GrammarPlace, UnknownGrammar
from weebill.engine.process.connection import EngineTransport
from weebill.models.chat_stream import likeliest_tokens
from weebill.models.contract import Finish, FinishReason, ModelEvent, Progress, Request, TextDelta
from weebill.models.transport import read_reply

_SLOW_TOKEN_MS = 40
_HALF_A_CHARACTER = 500  # the status with which some builds fail if a reply ends in one


def start_of(request: Request) -> GrammarPlace | None:
    """None if the request has to be written in one go.

    With a seed, each step would draw the same random number.
    """
    sampling, messages = request.sampling, request.messages
    is_greedy = sampling.temperature == 0 and not sampling.presence_penalty
    is_more_than_text = request.tools or request.schema or sampling.thinking or sampling.stop
    if not (request.grammar and is_greedy) or is_more_than_text or sampling.max_tokens == 1:
        return None
    if not messages or messages[-1].role != "user" or any(each.media for each in messages):
        return None
    with contextlib.suppress(UnknownGrammar):
        start = GrammarPlace.at_start(request.grammar)
        return None if start.is_free else start
    return None


@dataclasses.dataclass
class SteppedReply:
    """`prompt` has to leave room in the window."""

    transport: EngineTransport
    request: Request
    place: GrammarPlace
    prompt: list[int]

    def __post_init__(self) -> None:
        room = self.transport.link.settings.window - len(self.prompt)
        self._most = min(self.request.sampling.max_tokens or room, room)
        self._written: list[int] = []
        self._cached: int | None = None
        self._reason: FinishReason | None = None
        self._in_steps = True

    async def events(self) -> AsyncGenerator[ModelEvent, None]:
        while self._reason is None:
            # How likely the first token is tells the checks something, even where it is forced.
            may_force, said = self._written or not self.request.alternatives, len(self._written)
            forced = await self._append_forced() if may_force else ""
            async with contextlib.aclosing(self._step()) as events:
                async for event in events:
                    if isinstance(event, Progress) and event.usage:
                        event = Progress(self._used(said))
                    elif forced and isinstance(event, TextDelta):
                        yield TextDelta(forced)  # only now, as the engine could have refused
                        forced = ""
                    yield event
            if forced:
                yield TextDelta(forced)
        yield Finish(self._reason, self._used(len(self._written)))

    def _used(self, written: int) -> Usage:
        return Usage(len(self.prompt), self._cached or 0, written)

    async def _step(self) -> AsyncGenerator[ModelEvent, None]:
        if self.place.is_end or len(self._written) >= self._most:
            self._reason = "stop" if self.place.is_end else "length"
            return
        # Between two steps, another request could take the engine's slot.
        in_steps = self._in_steps and self.transport.link.is_idle() and not self.place.is_free
        async with contextlib.aclosing(self._token() if in_steps else self._rest()) as events:
            async for event in events:
                yield event

    async def _append_forced(self) -> str:
        forced = ""
        with contextlib.suppress(UnknownGrammar):  # The engine will say what is wrong with it.
            forced = self.place.forced()
        if not forced:
            return ""
        body = {"content": forced, "parse_special": False, "with_pieces": True}
        tokens = (await self.transport.request("/tokenize", body))["tokens"]
        # Some tokenisers add a space, and half a character comes as a list of bytes.
        if "".join(str(each["piece"]) for each in tokens) != forced:
            return ""
        # The last could merge with what the model writes next.
        tokens = tokens if self.place.after(forced).is_end else tokens[:-1]
        tokens = tokens[: self._most - len(self._written)]
        text = "".join(each["piece"] for each in tokens)
        self._written += [each["id"] for each in tokens]
        self.place = self.place.after(text)
        return text

    async def _token(self) -> AsyncGenerator[ModelEvent, None]:
        step, is_first = _Completion(), self._cached is None
        try:
            async with contextlib.aclosing(self._ask(step, 1)) as events:
                async for event in events:
                    if isinstance(event, Progress):
                        yield event
        except ModelError as error:
            if error.status != _HALF_A_CHARACTER:
                raise
        if step.stopped:
            self._reason = "stop"
        elif self._advance(step):
            was_kept = step.cached >= len(self.prompt)  # or another program is using the engine
            self._in_steps = is_first or (was_kept and step.milliseconds > _SLOW_TOKEN_MS)
            yield step.pieces[0]
        else:
            self._in_steps = False

    async def _rest(self) -> AsyncGenerator[ModelEvent, None]:
        rest = _Completion()
        async with contextlib.aclosing(self._ask(rest, self._most - len(self._written))) as events:
            async for event in events:
                yield event
        self._written += rest.tokens
        self._reason = "stop" if rest.stopped else "length"

    def _advance(self, step: _Completion) -> bool:
        """False for half a character, or a token without text."""
        if len(step.pieces) != 1 or len(step.tokens) != 1 or "\ufffd" in step.pieces[0].text:
            return False
        try:
            self.place = self.place.after(step.pieces[0].text)
        except UnknownGrammar:
            return False
        self._written += step.tokens
        return True

    async def _ask(self, reader: _Completion, tokens: int) -> AsyncGenerator[ModelEvent, None]:
        body = {
            "prompt": [*self.prompt, *self._written],
            "grammar": self.place.grammar(),
            "n_predict": tokens,
            "n_probs": self.request.alternatives,
            "temperature": 0,
            **dict.fromkeys(("stream", "cache_prompt", "return_progress", "return_tokens"), True),
        }
        chunks = self.transport.stream("/completion", body)
        # A reply that has begun is not turned away by a full queue.
        self.transport = EngineTransport(self.transport.link, None)
        name = self.transport.link.name
        async with contextlib.aclosing(read_reply(chunks, reader, name)) as events:
            async for event in events:
                # Later steps find all of the prompt cached.
                if isinstance(event, Progress) and event.usage and self._cached is None:
                    self._cached = min(event.usage.cached_tokens, len(self.prompt))
                yield event


class _Completion:
    """Reads the stream of llama.cpp's own `/completion`."""

    def __init__(self) -> None:
        self.ended = self.stopped = False
        self.tokens: list[int] = []
        self.pieces: list[TextDelta] = []
        self.cached, self.milliseconds = 0, 0.0

    def read(self, chunk: Json) -> Iterator[ModelEvent]:
        if progress := chunk.get("prompt_progress"):
            yield Progress(Usage(progress["total"], progress["cache"]))
        elif chunk.get("stop"):
            self.ended, self.stopped = True, chunk["stop_type"] == "eos"
            timings = chunk["timings"]
            self.cached, self.milliseconds = timings["cache_n"], timings["prompt_ms"]
        else:
            self.tokens += chunk.get("tokens") or ()
            if text := chunk.get("content"):
                odds = likeliest_tokens(chunk.get("completion_probabilities"))
                self.pieces.append(TextDelta(text, odds))
                yield self.pieces[-1]

    def finish(self) -> Iterator[ModelEvent]:
        yield from ()
