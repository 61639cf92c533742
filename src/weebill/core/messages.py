"""The conversation as it is stored. What a model is shown is derived from it."""

from __future__ import annotations

import base64
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, get_args

from weebill.core import media as formats
from weebill.core.errors import UsageError
from weebill.core.jsonable import Json, Plain, as_json, as_text

Role = Literal["system", "user", "assistant", "tool"]


def new_id() -> str:
    # Nine letters and digits: the only form of call id that Mistral's templates accept.
    return os.urandom(5).hex()[:9]


def call_text(name: str, arguments: Mapping[str, Any]) -> str:
    """A call written out: Python's syntax around JSON values."""
    return f"{name}({', '.join(f'{key}={as_json(value)}' for key, value in arguments.items())})"


@dataclass(frozen=True)
class Call(Plain):
    """A tool call. `signature` is a provider's token that must be sent back with it."""

    name: str
    arguments: Json = field(default_factory=dict)
    id: str = field(default_factory=new_id)
    signature: str | None = None


@dataclass(frozen=True)
class Write(Plain):
    """A call that may have changed something, made inside another call, as by a sub-agent."""

    name: str
    arguments: Json
    ok: bool | None = None
    """None if its outcome is unknown."""
    result: str = ""
    declared: bool = False
    """Its tool has `confirm` or `read_only=False`."""


@dataclass(frozen=True)
class Media(Plain):
    """An image or a sound in a message."""

    data: bytes = field(repr=False)
    mime_type: str

    def __post_init__(self) -> None:
        if not isinstance(self.data, bytes):
            raise UsageError("Media holds bytes. For a path, use Media.from_file(path).")
        if not isinstance(self.mime_type, str) or self.kind not in ("image", "audio"):
            raise UsageError(f"Media is an image or a sound, not {self.mime_type!r:.80}.")

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> Media:
        """An image or a sound, whose type is read from the bytes themselves."""
        if not isinstance(data, bytes | bytearray | memoryview):
            raise UsageError("Media holds bytes. For a path, use Media.from_file(path).")
        return cls._recognised(bytes(data), "The data")

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Media:
        """The image or sound in a file, whatever its name ends with."""
        try:
            with open(os.path.expanduser(path), "rb") as file:
                data = file.read(formats.MOST_BYTES + 1)
        except OSError as error:
            raise UsageError(f"Cannot read {os.fspath(path)}: {error.strerror}.") from None
        return cls._recognised(data, os.fspath(path))

    @classmethod
    def _recognised(cls, data: bytes, what: str) -> Media:
        if len(data) > formats.MOST_BYTES:
            raise UsageError(f"{what} is over {formats.MOST_BYTES >> 20} MB. Make it smaller.")
        mime_type = formats.mime_type_of(data)
        if mime_type is None:
            raise UsageError(f"{what} is not {formats.FORMATS}. Convert it to one of these.")
        return cls(data, mime_type)

    @property
    def kind(self) -> str:
        """`"image"` or `"audio"`."""
        return self.mime_type.partition("/")[0]

    def to_dict(self) -> Json:
        return {"mime_type": self.mime_type, "data": base64.b64encode(self.data).decode()}


@dataclass(frozen=True)
class Message(Plain):
    """One turn. An assistant's may hold `calls`; a tool's answers the call `call_id`."""

    role: Role
    content: str = ""
    calls: tuple[Call, ...] = ()
    call_id: str | None = None
    name: str | None = None
    ok: bool = True
    media: tuple[Media, ...] = ()
    provider_data: Json | None = None
    """What a provider needs to see again in later requests, such as signed thinking."""
    proposed: tuple[Call, ...] = ()
    """The calls that an assistant's question is about. A yes on the next turn runs them."""
    outcome: Literal["not_run", "unknown"] | None = None
    """Of a call that did not simply succeed or fail: it never began, or it may have."""
    user_said: str | None = None
    """The approver's own words on a call: the reason for a no, or the arguments changed."""
    writes: tuple[Write, ...] = ()
    """What ran inside the call that this answers."""
    declared: bool = False
    """The call that this answers ran, and its tool had `confirm` or `read_only=False`."""

    def to_dict(self) -> Json:
        blank = vars(Message(self.role))
        whole = super().to_dict()
        return {k: v for k, v in whole.items() if k in _ALWAYS or getattr(self, k) != blank[k]}

    @classmethod
    def from_dict(cls, data: Message | Mapping[str, Any]) -> Message:
        """The reverse of `to_dict`."""
        if isinstance(data, Message):
            return data
        try:
            fields = dict(data)
            if fields.get("role") not in get_args(Role):
                raise ValueError(f"its role must be one of {', '.join(get_args(Role))}")
            if not isinstance(fields.get("content", ""), str):
                raise ValueError("its content must be text")
            for part in ("calls", "proposed"):
                fields[part] = tuple(Call(**call) for call in fields.get(part, ()))
            fields["writes"] = tuple(Write(**write) for write in fields.get("writes", ()))
            fields["media"] = tuple(
                Media(base64.b64decode(item["data"]), item["mime_type"])
                for item in fields.get("media", ())
            )
            return cls(**fields)
        except (TypeError, ValueError, KeyError) as error:
            raise UsageError(f"Cannot read {data!r:.120} as a message: {error}.") from None


_ALWAYS = ("role", "content")


def exchanges(messages: Sequence[Message]) -> Iterator[tuple[Call, Message]]:
    """Each finished call, with its result."""
    calls: dict[str | None, Call] = {}
    for message in messages:
        calls.update((call.id, call) for call in message.calls)
        if message.role == "tool" and message.call_id in calls:
            yield calls[message.call_id], message


@dataclass(frozen=True)
class Approval(Plain):
    """An answer to an `ApprovalRequest` that says more than `True` or `False`.

    Args:
        arguments: With a yes: all the arguments to run it with, in place of those shown.
        always: With a yes: do not ask about this tool again in this session.
        reason: With a no: the user's words, which the model reads and goes on from.
    """

    approved: bool
    _: KW_ONLY
    arguments: Json | None = None
    always: bool = False
    reason: str = ""

    def __post_init__(self) -> None:
        for name, wanted, holds in (
            ("approved", "True or False", isinstance(self.approved, bool)),
            ("always", "True or False", isinstance(self.always, bool)),
            ("reason", "text", isinstance(self.reason, str)),
            ("arguments", "a dict", isinstance(self.arguments, dict | None)),
        ):
            if not holds:
                value = getattr(self, name)
                raise UsageError(f"An Approval's {name} must be {wanted}, not {value!r:.80}.")
        if self.reason if self.approved else self.always or self.arguments is not None:
            raise UsageError("A reason goes with a no, and arguments and always go with a yes.")

    @classmethod
    def of(cls, answer: object) -> Approval:
        """Of anything else, only `True` is a yes."""
        return answer if isinstance(answer, Approval) else cls(answer is True)

    def __bool__(self) -> bool:
        """Whether the call may run as it was shown."""
        return self.approved and self.arguments is None


@dataclass(frozen=True)
class Retry:
    """As a session's input, it does what `Session.retry` does. Use it to stream that."""


@dataclass(frozen=True)
class Resume:
    """As a session's input, it does what `Session.resume` does. Use it to stream that."""

    approved: bool | Approval
    id: str | None = None
    """The request that this answers. If another is waiting, the answer is refused."""


def user_message(input: Any) -> Message:
    """A run's input as a message: text, media, a list of both, or an object to show as JSON."""
    if isinstance(input, Message):
        if input.role != "user":
            raise UsageError(
                f"A run's input is a user's message, but this one has the role {input.role!r}. "
                "Pass other messages as agent.session(history=...)."
            )
        return input
    parts = input if isinstance(input, list | tuple) else [input]
    media = tuple(part for part in parts if isinstance(part, Media))
    if not media:
        return Message("user", as_text(input))
    text = "\n".join(as_text(part) for part in parts if not isinstance(part, Media))
    return Message("user", text, media=media)
