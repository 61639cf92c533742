"""What every model offers: a request in, a stream of model events out, stated capabilities."""

from __future__ import annotations

import contextlib
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol, Self

from weebill.core.jsonable import Json, Plain, as_json
from weebill.core.messages import Message, new_id, user_message
from weebill.core.provider_schemas import relaxed
from weebill.core.result import Usage
from weebill.core.shape import shape_of
from weebill.models.catalogue import CATALOGUE
from weebill.models.json_replies import JsonReply, ask_for_json
from weebill.models.taught import Taught

Notify = Callable[[str, Json], None]
"""Takes a notice's kind and data. Call it on the event loop's thread."""

Status = Literal["unavailable", "downloadable", "downloading", "available"]
FinishReason = Literal["stop", "length"]


def ignore(kind: str, data: Json) -> None:
    """The `Notify` of a caller that wants no notices."""


class Availability(str):
    """One of the four statuses, as a string that also carries the `reason` and the `bytes`."""

    reason: str
    bytes: int | None
    """What is still to download, where that is known."""

    def __new__(cls, status: Status, reason: str = "", bytes: int | None = None) -> Self:
        self = super().__new__(cls, status)
        self.reason = reason
        self.bytes = bytes
        return self

    @property
    def status(self) -> str:
        return str(self)


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    """What a model can do. The defaults describe an unknown chat model."""

    native_tools: bool = True
    """Its own template or provider takes `Request.tools`."""
    json_schema: bool = True
    grammar: bool = False
    """It takes a GBNF `Request.grammar`."""
    prefill: bool = False
    """It continues a request whose last message is the assistant's."""
    probabilities: bool = False
    window: int | None = None
    media: frozenset[str] | None = None
    """The kinds of media that it takes (`"image"`, `"audio"`); None where that is unknown."""
    languages: frozenset[str] | None = None
    """ISO 639-1 codes; None where that is unknown."""
    profile: str = "gentle"
    """How far the runtime may overrule it."""
    weak: bool = False
    """It follows worked examples better than instructions, as SmolLM2 does."""
    family: str | None = None
    """The catalogue's name for it, or for its nearest kin."""
    taught: Taught | None = None
    """It was trained on weebill's own prompts, so it needs no rules and no worked examples."""


class _Unchosen(int):
    """A 0 that can be told from one that the user gave."""


GREEDY = _Unchosen(0)
"""The default temperature: 0, unless the model is to think and its maker advises another."""


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """None leaves an option to the model."""

    temperature: float | None = GREEDY
    top_p: float | None = None
    top_k: int | None = None
    min_p: float | None = None
    presence_penalty: float | None = None
    seed: int | None = None
    max_tokens: int | None = None
    stop: tuple[str, ...] = ()
    thinking: bool | Literal["low", "medium", "high"] = False

    def advised(self, family: str | None) -> Sampling:
        """With the maker's advice for what was not set, when thinking or left to the model."""
        entry = CATALOGUE.get(family or "")
        advice = entry and (entry.thinking_advice if self.thinking else None)
        advice = advice or (entry.advice if entry and self.temperature is None else None)
        unset: Json = {
            option: value
            for option, value in (vars(advice) if advice else {}).items()
            if value is not None and isinstance(getattr(self, option), _Unchosen | None)
        }
        greedy: Json = {"temperature": 0} if isinstance(self.temperature, _Unchosen) else {}
        return replace(self, **greedy | unset)


@dataclass(frozen=True)
class ToolSpec(Plain):
    name: str
    description: str
    parameters: Json


@dataclass(frozen=True)
class Request:
    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...] = ()
    schema: Json | None = None
    grammar: str | None = None
    sampling: Sampling = Sampling()
    alternatives: int = 0
    """How many of each token's likeliest alternatives to report."""
    opening: tuple[Message, ...] | None = field(default=None, compare=False)
    """The leading messages that are the application's own, and hold nothing of a user's.

    An engine may keep them on disk, with `tools`. The last may have been merged with the user's
    first message. With None, nothing is kept.
    """


@dataclass(frozen=True)
class TextDelta:
    """New text only: a prefill is not repeated."""

    text: str
    probabilities: Mapping[str, float] | None = None
    """The likeliest tokens at this place, before any constraint."""


@dataclass(frozen=True)
class ThinkingDelta:
    text: str


@dataclass(frozen=True)
class ProposedCall(Plain):
    """A whole call as the model wrote it: nothing about it has been checked."""

    name: str
    arguments: str | Json
    id: str = field(default_factory=new_id)
    signature: str | None = None


@dataclass(frozen=True)
class Progress:
    """A sign of life: the request is queued, its prompt is being read, or a call is forming."""

    usage: Usage | None = None
    """The prompt's size, where it is known before the reply ends."""
    arguments: str = ""
    """What was just added to the arguments of a call that is forming."""


@dataclass(frozen=True)
class Finish:
    """The last event of every reply that did not raise."""

    reason: FinishReason = "stop"
    usage: Usage = Usage()
    provider_data: Json | None = None


_ONE_TOKEN = Usage(output_tokens=1)

ModelEvent = TextDelta | ThinkingDelta | ProposedCall | Progress | Finish


@dataclass
class Reply:
    """A reply's events, gathered."""

    pieces: list[TextDelta] = field(default_factory=list)
    thinking: str = ""
    calls: list[ProposedCall] = field(default_factory=list)
    finish: Finish | None = None
    usage: Usage = Usage()
    looped: bool = False
    """It was stopped for going round in circles, so it is `cut_off` too."""
    unreadable: str | None = None
    """Why a call that the server was parsing is missing. The model should be asked again."""

    @property
    def cut_off(self) -> bool:
        return self.finish is not None and self.finish.reason == "length"

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    def __str__(self) -> str:
        return self.text

    def add(self, event: ModelEvent) -> None:
        match event:
            case TextDelta():
                self.pieces.append(event)
                self.usage += _ONE_TOKEN  # in case it is stopped before the true count comes
            case Progress(usage=Usage() as usage):
                self.usage = usage
            case ThinkingDelta():
                self.thinking += event.text
            case ProposedCall():
                self.calls.append(event)
            case Finish():
                self.finish, self.usage = event, event.usage


class Embedder(Protocol):
    name: str
    """Vectors can be compared only if their embedders have the same name."""

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """A unit vector for each text. Text past the embedder's window is cut."""
        ...


class Model(ABC):
    """A language model. It is free to construct, and holds nothing that belongs to a loop."""

    name: str
    remote: bool = False
    """Whether prompts leave the device."""
    weights: str | None = None
    """Names the loaded weights, if what they have said of a tool may be kept for later runs."""

    @abstractmethod
    def generate(self, request: Request) -> AsyncGenerator[ModelEvent, None]:
        """Stream one reply. Closing the stream cancels it."""

    async def prepare(self, notify: Notify = ignore) -> Capabilities:
        """Get ready to generate. Every run calls this, so it is cheap once it has succeeded."""
        return Capabilities()

    async def availability(self) -> Availability:
        """Whether `prepare` would work, without downloading or loading anything."""
        return Availability("available")

    async def count_tokens(self, request: Request) -> int | None:
        """The exact size of the request's prompt, where the model can tell."""
        return None

    async def embedder(self) -> Embedder | None:
        """An embedder that is ready on this device, if there is one."""
        return None

    async def fingerprint(self) -> str:
        """Changes whenever the weights do, as far as that can be known."""
        return self.name

    async def complete(self, request: Request) -> Reply:
        family = (await self.prepare()).family
        request = replace(request, sampling=request.sampling.advised(family))
        reply = Reply()
        async with contextlib.aclosing(self.generate(request)) as events:
            async for event in events:
                reply.add(event)
        return reply

    async def chat(self, prompt: str | Sequence[Message | Json], **sampling: Any) -> Reply:
        """One reply to a prompt or a conversation, without an agent."""
        return await self.complete(Request(_conversation(prompt), sampling=Sampling(**sampling)))

    async def json(
        self, prompt: str | Sequence[Message | Json], output: Any, **sampling: Any
    ) -> Any:
        """A value that fits `output`, a type or a JSON Schema. A wrong reply is repaired once."""
        shape, settings = shape_of(output), Sampling(**sampling)
        form = Message("system", f"Reply with JSON that fits this schema: {as_json(shape.schema)}")
        messages, schema = (form, *_conversation(prompt)), relaxed(shape.schema, shape.schema)

        async def ask(repair: tuple[Message, ...]) -> JsonReply:
            request = Request((*messages, *repair), schema=schema, sampling=settings)
            reply = await self.complete(request)
            return JsonReply(reply.text.strip(), reply.cut_off)

        async def accept(value: Any) -> Any:
            return shape.validate(value)

        return await ask_for_json(self.name, shape, ask, accept)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"


def _conversation(prompt: str | Sequence[Message | Json]) -> tuple[Message, ...]:
    if isinstance(prompt, str):
        return (user_message(prompt),)
    return tuple(Message.from_dict(message) for message in prompt)
