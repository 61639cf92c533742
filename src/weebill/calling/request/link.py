"""One run's line to its model. Every request is fitted, watched for stalls and reported here."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from weebill.calling.request import window
from weebill.calling.request.runaway import Runaway
from weebill.calling.request.unmarked import Unmarked
from weebill.calling.view import View
from weebill.core.deadlines import Deadline
from weebill.core.errors import ContextOverflow, ModelError, ModelTimeout, UnsupportedInput
from weebill.core.events import ModelCall, Thinking
from weebill.core.jsonable import Json
from weebill.core.lenient_json import closing_index
from weebill.core.messages import Message
from weebill.core.run import Run
from weebill.core.tokens import BYTES_PER_TOKEN
from weebill.models.contract import (
    Capabilities,
    Model,
    ModelEvent,
    Progress,
    ProposedCall,
    Reply,
    Request,
    Sampling,
    TextDelta,
    ThinkingDelta,
)
from weebill.models.transport import is_unparsed_call

Render = Callable[[View], Request]
Listener = Callable[[TextDelta], bool | None]
"""Sees each piece of a reply as it comes, and returns True to stop it there."""

_TEMPLATE_TOKENS = 300  # the most that a chat template is assumed to add
_OVERFLOW_RETRIES = 3


class Stalled(ModelTimeout):
    """The step's time limit passed without a sign of life."""


@dataclass
class Link:
    run: Run
    model: Model
    capabilities: Capabilities
    sampling: Sampling = Sampling()
    timeout: float | None = 60
    max_result_chars: int = 4000
    _bytes_per_token: float = field(default=BYTES_PER_TOKEN, init=False)
    _last_cut: Json = field(default_factory=dict, init=False)
    results_cut_to: int | None = field(default=None, init=False)
    """What results had to be cut to for the latest request that held any, if they had to be."""

    async def ask(
        self, purpose: str, view: View, render: Render, listen: Listener | None = None
    ) -> Reply:
        """Send as much of the view as fits, as `render` words it."""
        self._check_media(view)
        for attempt in itertools.count():
            request = await self._fit(view, render)
            try:
                return await self._send(purpose, request, listen, [t.name for t in view.tools])
            except ContextOverflow as error:
                if attempt == _OVERFLOW_RETRIES:
                    raise
                self._learn(error, request)
        raise AssertionError("unreachable")

    def primer(self, worked: tuple[Message, ...]) -> tuple[Message, ...]:
        """A task and its worked examples. A taught model needs only the task."""
        return worked[:1] if self.capabilities.taught else worked

    async def check_fit(self, view: View) -> None:
        """Refuse a request that cannot fit, before any work is spent on it."""
        alone = View(view.instruction, (), view.turn[:1])
        await self._fit(alone, lambda fit: Request(fit.turn))

    def _check_media(self, view: View) -> None:
        kinds = {media.kind for message in view.turn for media in message.media}
        known = self.capabilities.media
        if known is not None and (missing := kinds - known):
            raise UnsupportedInput(
                f"{self.model.name} cannot take {' or '.join(sorted(missing))} input. "
                "Choose a model that can, with its projector file."
            )

    async def _fit(self, view: View, render: Render) -> Request:
        first = window.trim_results(view, self.max_result_chars)
        total = self.capabilities.window
        if total is None:
            return render(first)
        room = total - min(self.sampling.max_tokens or 512, total // 4)
        smaller = window.smaller_views(view, self.max_result_chars, room)
        for candidate, lost in itertools.chain([(first, {})], smaller):
            request = render(candidate)
            tokens = await self._count(request, room)
            if tokens <= room:
                if lost and lost != self._last_cut:
                    self.run.notice("window_cut", {**lost, "tokens": tokens, "window": total})
                self._last_cut = lost
                if any(message.role == "tool" for message in view.turn):
                    self.results_cut_to = lost.get("result_chars")
                return request
        raise ContextOverflow(
            f"The prompt needs {tokens} tokens even when cut down, and {self.model.name} has room "
            f"for {room} in its window of {total}. Shorten the input, or set a larger window=.",
            needed=tokens,
            window=total,
        )

    async def _count(self, request: Request, room: int) -> int:
        size = window.prompt_bytes(request)
        estimate = round(size / self._bytes_per_token)
        surely_fits, surely_not = size + _TEMPLATE_TOKENS <= room, size > room * 50
        if surely_fits or surely_not:
            return estimate
        return await self.model.count_tokens(request) or estimate

    def _learn(self, error: ContextOverflow, request: Request) -> None:
        """The server knows better than our estimate: take its numbers, or aim lower."""
        size = window.prompt_bytes(request)
        if error.needed and error.window:
            self._bytes_per_token = size / error.needed
            total = error.window
        else:
            total = round(size / self._bytes_per_token)
        self.capabilities = dataclasses.replace(self.capabilities, window=total)

    async def _send(
        self, purpose: str, request: Request, listen: Listener | None, tools: list[str]
    ) -> Reply:
        await self.run.checkpoint()
        sampling = request.sampling.advised(self.capabilities.family)
        request = dataclasses.replace(request, sampling=sampling)
        reply, started = Reply(), time.perf_counter()
        unmarked = Unmarked(self.model, self.capabilities, request)
        runaway = Runaway(
            # A draft in the reasoning is not the value that was asked for.
            json=(request.schema is not None or purpose == "output") and not unmarked.holding,
            tools=tools,
            messages=request.messages,
        )

        def heard_enough(pieces: list[TextDelta]) -> bool:
            return listen is not None and any(map(listen, pieces))

        def ends_at(event: ModelEvent) -> bool:
            if runaway.stops(event, reply):
                if reply.looped and isinstance(event, Progress) and not reply.calls:
                    reply.unreadable = "its arguments go round in circles"
                return True
            reply.add(event)
            if isinstance(event, ThinkingDelta):
                self.run.emit(Thinking(event.text))
            return heard_enough(unmarked.passed_on(event))

        try:
            await self._stream(request, ends_at)
            heard_enough(unmarked.rest())
            unmarked.settle(reply)
            if reply.cut_off and len(reply.calls) > 1 and _is_torn(reply.calls[-1]):
                reply.calls.pop()
        except ModelError as error:
            if not (request.tools and is_unparsed_call(error)):
                raise
            reply.calls, reply.unreadable = [], "it is not in the form that calls must have"
        finally:
            self._report(purpose, request, reply, time.perf_counter() - started)
        return reply

    async def _stream(self, request: Request, ends_at: Callable[[ModelEvent], bool]) -> None:
        deadline = Deadline(self.timeout)
        try:
            async with deadline, contextlib.aclosing(self.model.generate(request)) as events:
                async for event in events:
                    deadline.restart()
                    if ends_at(event):
                        break
        except TimeoutError:
            if not deadline.expired():
                raise
            raise Stalled(f"{self.model.name} made no progress for {self.timeout:g} s.") from None

    def _report(self, purpose: str, request: Request, reply: Reply, seconds: float) -> None:
        self.run.emit(
            ModelCall(
                model=self.model.name,
                purpose=purpose,
                messages=request.messages,
                tools=tuple(vars(tool) for tool in request.tools),
                constraint=request.grammar or request.schema,
                reply=reply.text,
                calls=tuple(call.to_dict() for call in reply.calls),
                usage=reply.usage,
                seconds=seconds,
                window=self.capabilities.window,
            )
        )


def _is_torn(call: ProposedCall) -> bool:
    return isinstance(call.arguments, str) and closing_index(call.arguments) is None
