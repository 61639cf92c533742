"""What has really been said and found in a conversation: where a value may come from."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Iterator
from typing import Any

from weebill.calling.checks import numbers
from weebill.calling.checks.listings import lists_in
from weebill.calling.view import View, approver_texts, data_of, user_texts
from weebill.calling.words import fold, words
from weebill.core.jsonable import Json, as_text
from weebill.core.messages import Message, exchanges

_STEM = 4  # long words that start alike count as one, whatever their language's endings
_DEEPEST = 6
CODE = re.compile(r"(?<![A-Za-z])[A-Za-z]+(?:[-_/]?\d|_[A-Za-z]+\d)[A-Za-z\d_-]*")
_EDGE = "[a-z0-9]"  # a script without spaces runs right up to a code


class Texts:
    def __init__(self, texts: Iterable[str]) -> None:
        self.text = "\n".join(texts)

    @functools.cached_property
    def numbers(self) -> list[float]:
        return numbers.numbers(self.text)

    @functools.cached_property
    def _folded(self) -> str:
        return fold(self.text)

    @functools.cached_property
    def _stems(self) -> set[str]:
        return {word[:_STEM] for word in words(self.text)}

    def quotes(self, value: Any) -> bool:
        """Whether the value is there whole, and not as part of a longer word or address."""
        wanted = re.escape(fold(as_text(value)).strip())
        whole = rf"(?<!{_EDGE})(?<!{_EDGE}[-_@.]){wanted}(?![-_@.]?{_EDGE})"
        return bool(wanted and re.search(whole, self._folded))

    def share(self, text: str) -> float:
        """How much of the text's wording is there, from 0 to 1."""
        wanted = [word[:_STEM] for word in words(text)]
        return sum(each in self._stems for each in wanted) / len(wanted) if wanted else 0.0

    def long_words_of(self, text: str) -> int:
        """How many of the text's longer words are there."""
        return sum(word[:_STEM] in self._stems for word in words(text) if len(word) >= _STEM)


class Sources:
    """Never the model's own words, and of a result only as much as the model was shown."""

    def __init__(self, view: View, result_chars: int) -> None:
        made = list(exchanges(view.messages))
        self._results = [result for _, result in made if result.ok]
        notes = [each.content for each in view.past if each.role == "system"]
        self.request = Texts([view.request, *approver_texts(view.turn)])
        # Later in the turn, what has the user's role is feedback, which a model may have written.
        self.user = Texts([*user_texts(view.past), view.request, *approver_texts(view.messages)])
        self.stated = Texts([view.instruction, *notes, self.user.text])
        self.found = Texts(result.content[:result_chars] for result in self._results)
        errors = [
            _without(result.content[:result_chars], call.arguments)
            for call, result in made
            if not result.ok
        ]
        self.known = Texts([view.instruction, self.found.text, *errors])
        """What the application has said, as against the user."""
        self.all = Texts([self.stated.text, self.found.text, *errors])

    @functools.cached_property
    def records(self) -> list[Json]:
        """Every object in the results, the latest result's first."""
        return [each for result in self._results[::-1] for each in _objects(data_of(result))]

    @functools.cached_property
    def lists(self) -> list[list[Json]]:
        """Every list in the results, the latest result's first."""
        return [each for result in self._results[::-1] for each in lists_in(data_of(result))]

    def places(self, value: Any) -> list[tuple[str, Json]]:
        """Each field of a record that holds the value."""
        wanted = fold(as_text(value))
        return [
            (key, record)
            for record in self.records
            for key, held in record.items()
            if isinstance(held, str | int) and fold(as_text(held)) == wanted
        ]


def is_empty(result: Message) -> bool:
    """Whether a search has found nothing, also in a wrapping such as `{"count": 0, "hits": []}`."""
    data = data_of(result)
    holds_no_rows = isinstance(data, dict) and [] in data.values() and not any(leaves(data))
    return holds_no_rows or data in ([], {})


def leaves(value: Any) -> Iterator[Any]:
    waiting = [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, dict | list):
            waiting += reversed(each.values() if isinstance(each, dict) else each)
        else:
            yield each


def _objects(data: Any, depth: int = 0) -> Iterator[Json]:
    if isinstance(data, dict):
        yield data
    if isinstance(data, dict | list) and depth < _DEEPEST:
        for each in data.values() if isinstance(data, dict) else data:
            yield from _objects(each, depth + 1)


def _without(error: str, arguments: Json) -> str:
    """An error that echoes a made-up value is no source for it."""
    for value in filter(None, map(as_text, leaves(arguments))):
        error = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", " ", error, flags=re.IGNORECASE)
    return error
