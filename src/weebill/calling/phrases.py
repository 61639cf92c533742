"""The sentences that the runtime says itself, in the user's language or the application's words."""

from __future__ import annotations

import functools
import json
import string
from collections.abc import Mapping
from importlib import resources
from typing import Any, TypeAlias

from weebill.calling.view import View, user_texts
from weebill.calling.words import words
from weebill.core.errors import UsageError
from weebill.core.jsonable import as_text
from weebill.core.languages import SURE, guess_language, language_of
from weebill.core.terminal import one_line
from weebill.core.trimming import trim

Wording: TypeAlias = str | Mapping[str, str | Mapping[str, str]] | None
"""A language, or phrases by key. Under a language's code stand the phrases for that one alone."""

_VALUE_CHARS = 300
_EARLIER_MESSAGES = 3
_DEEPEST = 4


@functools.cache
def built_in() -> dict[str, dict[str, str]]:
    """By language, then by key. The translations are model-written."""
    text = resources.files(__package__).joinpath("phrases.json").read_text(encoding="utf-8")
    return dict(json.loads(text))


def language_of_user(view: View) -> str | None:
    """From the latest message that leaves no doubt, as "OK" or a name tells nothing."""
    for text in [view.request, *user_texts(view.past)[: -_EARLIER_MESSAGES - 1 : -1]]:
        if (guess := guess_language(text)) and guess.confidence >= SURE:
            return guess.code
    return None


def check_wording(wording: Wording) -> None:
    if isinstance(wording, str):
        if language_of(wording, "phrases").code not in built_in():
            raise UsageError(
                f"There are no built-in phrases in {wording!r}, only in {', '.join(built_in())}. "
                "Give your own, as a dict."
            )
    elif not isinstance(wording, Mapping | None):
        raise UsageError(f"phrases must be a language or a dict, not {wording!r:.80}.")
    for key, phrase in wording.items() if isinstance(wording, Mapping) else ():
        if isinstance(phrase, Mapping):
            language_of(key, "phrases")
        for inner in phrase.items() if isinstance(phrase, Mapping) else [(key, phrase)]:
            _check_phrase(*inner)


def _check_phrase(key: str, phrase: Any) -> None:
    english = built_in()["en"]
    if key not in english:
        raise UsageError(f"There is no phrase {key!r:.80}. The phrases: {', '.join(english)}.")
    allowed = _fields(english[key])
    try:
        fits = isinstance(phrase, str) and _fields(phrase) <= allowed
        if fits:
            phrase.format(**dict.fromkeys(allowed, ""))
    except (ValueError, LookupError):
        fits = False
    if not fits:
        listed = ", ".join(f"{{{each}}}" for each in sorted(allowed)) or "none"
        raise UsageError(f"The phrase {key!r} must be text. The fields that it may hold: {listed}.")


def _fields(phrase: str) -> set[str]:
    return {name for _, name, _, _ in string.Formatter().parse(phrase) if name is not None}


class Phrases:
    def __init__(self, wording: Wording, view: View) -> None:
        self._wording = wording
        self._view = view

    @functools.cached_property
    def _table(self) -> dict[str, str]:
        wording = self._wording or {}
        if isinstance(wording, str):
            return built_in()[language_of(wording, "phrases").code]
        language = language_of_user(self._view) or "en"
        table = built_in().get(language, built_in()["en"]).copy()
        table |= {key: each for key, each in wording.items() if isinstance(each, str)}
        for key, each in wording.items():
            if isinstance(each, Mapping) and language_of(key, "phrases").code == language:
                table |= each
        return table

    def __call__(self, key: str, /, **fields: str) -> str:
        return self._table[key].format(**fields)

    def yeses(self) -> list[list[str]]:
        """As words. A one-word answer does not tell its language, so every language's counts."""
        own = self._wording if isinstance(self._wording, Mapping) else {}
        tables: list[Any] = [*built_in().values(), own, *own.values()]
        said = (words(each.get("yes", "")) for each in tables if isinstance(each, Mapping))
        return [each for each in said if each]

    def action(self, name: str, arguments: Mapping[str, Any]) -> str:
        return self.name(name) + (f" ({self.values(arguments)})" if arguments else "")

    @staticmethod
    def name(identifier: str) -> str:
        spaced = "".join(
            f" {each.lower()}" if each.isupper() and before.islower() else each
            for before, each in zip(f" {identifier}", identifier, strict=False)
        )
        return spaced.replace("_", " ")

    def values(self, data: Any, depth: int = 0) -> str:
        """Data as a person would list it, on one line."""
        if isinstance(data, Mapping) and data and depth < _DEEPEST:
            return ", ".join(
                f"{self.name(k)}: {self.values(v, depth + 1)}" for k, v in data.items()
            )
        if isinstance(data, list) and data and depth < _DEEPEST:
            joint = "; " if isinstance(data[0], Mapping) else ", "
            return joint.join(self.values(each, depth + 1) for each in data)
        return one_line(trim(as_text(data), _VALUE_CHARS), 2 * _VALUE_CHARS)
