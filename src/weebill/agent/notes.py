"""Notes on old turns, in the words that were really said, so that they cannot be invented."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from weebill.calling.words import words
from weebill.core.jsonable import Plain, as_json
from weebill.core.messages import Message, exchanges
from weebill.core.splitting import sentences
from weebill.core.tokens import byte_size
from weebill.core.trimming import first_words

_LINE_CHARS = 200
_QUESTION_MARKS = ("?", "？", "؟")
_USER, _ASSISTANT = "User: ", "Assistant: "


@dataclass(frozen=True)
class Notes(Plain):
    """A marker over the history, which itself stays whole."""

    text: str = ""
    covered: int = 0
    """The model is shown `text` in place of this many messages."""
    shortened: int = 0
    """Results before this index are shown as one line."""

    def before(self, at: int) -> Notes:
        """What still holds when the history is cut at this index."""
        if at < self.covered:
            return Notes()
        return Notes(self.text, self.covered, min(self.shortened, at))


def lines_of(messages: Sequence[Message]) -> Iterator[str]:
    calls = {id(result): call for call, result in exchanges(messages)}
    for message in messages:
        if call := calls.get(id(message)):
            given = first_words(as_json(call.arguments), 80)
            yield f"{call.name} {given}: {first_words(message.content, 100)}"
        elif message.role == "assistant":
            yield from (
                [_ASSISTANT + first_words(message.content, _LINE_CHARS)] if message.content else []
            )
        else:
            yield from (
                _USER + first_words(each, _LINE_CHARS) for each in sentences(message.content)
            )


def digest(lines: Iterable[str], limit: int) -> str:
    """The lines that tell most, within `limit` bytes and in their order."""
    distinct = list(dict.fromkeys(reversed(list(lines))))[::-1]
    terms = [set(words(line)) for line in distinct]
    spread = Counter(term for each in terms for term in each)

    def worth(at: int) -> float:
        rarity = sum(1 / spread[term] for term in terms[at]) / (len(terms[at]) + 4)
        recency = 1 + 0.2 * at / len(distinct)
        return rarity * recency * _weight(distinct[at])

    kept = set()
    for at in sorted(range(len(distinct)), key=worth, reverse=True):
        if (size := byte_size(distinct[at]) + 1) <= limit:
            kept.add(at)
            limit -= size
    return "\n".join(distinct[at] for at in sorted(kept))


def _weight(line: str) -> float:
    """What a user states cannot be had again. An answer or a result can."""
    if line.startswith(_ASSISTANT) or line.endswith(_QUESTION_MARKS):
        return 0.3
    return 2 if line.startswith(_USER) else 0.7
