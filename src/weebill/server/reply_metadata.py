"""What a reply meant beyond its words, kept for the request that brings that reply back."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from cachetools import TTLCache

from weebill.core.jsonable import as_json
from weebill.core.messages import Call, Message
from weebill.server.client_request import ClientRequest

_MOST_CHARS = 16_000_000
_SECONDS = 24 * 3600


class Unsaid(NamedTuple):
    proposed: tuple[Call, ...] = ()
    """The calls that the reply asked about."""
    withheld: tuple[Call, ...] = ()
    """The writes that were held back beside its calls."""


class Reminders:
    """Only the same user's request, with the same conversation word for word, finds an entry."""

    def __init__(self) -> None:
        self._kept: TTLCache[bytes, Unsaid] = TTLCache(_MOST_CHARS, _SECONDS, getsizeof=_size)

    def keep(self, ask: ClientRequest, reply: Message, unsaid: Unsaid) -> None:
        if any(unsaid) and _size(unsaid) <= _MOST_CHARS:
            self._kept[_key(ask, [*ask.messages, reply])] = unsaid

    def of_last_reply(self, ask: ClientRequest) -> Unsaid:
        replies = [at for at, each in enumerate(ask.messages) if each.role == "assistant"]
        if not (replies and self._kept):
            return Unsaid()
        return self._kept.get(_key(ask, ask.messages[: replies[-1] + 1]), Unsaid())


def _size(unsaid: Unsaid) -> int:
    return len(as_json(unsaid))


def _key(ask: ClientRequest, messages: Sequence[Message]) -> bytes:
    # Some clients drop the words that came with calls, and some trim a reply.
    said = [
        (each.role, [call.id for call in each.calls] or each.content.strip(), each.media)
        for each in messages
    ]
    text = as_json([ask.user, ask.model, ask.instruction, said])
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()
