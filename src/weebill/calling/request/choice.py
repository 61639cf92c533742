"""A question with a few fixed answers, and how likely the model finds each."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from weebill.calling.reading.splitter import strip_reasoning
from weebill.calling.request.grammar import any_of
from weebill.calling.request.link import Link
from weebill.calling.view import View
from weebill.calling.words import words
from weebill.core.messages import Message
from weebill.models.contract import Reply, Request, Sampling, TextDelta

ALTERNATIVES = 20
_FLOOR = 1e-4
_NAMED = 0.95  # what a bare answer counts for, where the model gives no probabilities
_SPOKEN_TOKENS = 12


async def weigh(
    link: Link,
    purpose: str,
    messages: Sequence[Message],
    choices: Sequence[str],
    opening: tuple[Message, ...] | None = None,
) -> dict[str, float]:
    """The probability of each choice as the next reply. They are equal if it cannot be read.

    The choices are single words that start differently, so that one token tells them apart.
    """
    able = link.capabilities
    request = Request(
        tuple(messages),
        opening=opening,
        grammar=f"root ::= {any_of(choices)}" if able.grammar else None,
        sampling=Sampling(max_tokens=1 if able.probabilities else _SPOKEN_TOKENS),
        alternatives=ALTERNATIVES if able.probabilities else 0,
    )
    reply = await link.ask(purpose, View("", (), ()), lambda _: request)
    return opening_odds(reply, choices)


def opening_odds(reply: Reply, choices: Sequence[str]) -> dict[str, float]:
    """The probability that the reply was to begin with each of the choices."""
    first = next((piece.probabilities for piece in reply.pieces if piece.probabilities), None)
    weights = _shares(first, choices) if first else _as_spoken(reply, choices)
    total = sum(weights.values())
    return {choice: weight / total for choice, weight in weights.items()}


def odds_after(reply: Reply, label: str, choices: Sequence[str]) -> dict[str, float]:
    """The same for what follows the last line that starts with `label`."""
    before, found, after = reply.text.rpartition(f"\n{label}")
    start, at = len(before + found), 0
    for piece in reply.pieces if found else ():
        if at >= start and piece.text.strip() and piece.probabilities:
            return opening_odds(Reply([piece]), choices)
        at += len(piece.text)
        if reply.text[start:at].strip():
            break
    return opening_odds(Reply([TextDelta(after if found else "")]), choices)


def least_likely(reply: Reply, but_for: str = "") -> float | None:
    """The probability of the reply's least likely token, if any is known."""
    telling = (each for each in reply.pieces if each.text.strip() not in ("", but_for))
    odds = ((each.probabilities or {}).get(each.text) for each in telling)
    return min((each for each in odds if each is not None), default=None)


def log_odds(probability: float) -> float:
    bounded = min(max(probability, _FLOOR), 1 - _FLOOR)
    return math.log(bounded / (1 - bounded))


def _shares(probabilities: Mapping[str, float], choices: Sequence[str]) -> dict[str, float]:
    """How much of a token's probability goes to the start of each choice, in any case."""
    weights = dict.fromkeys(choices, _FLOOR)
    for token, probability in probabilities.items():
        start = token.strip().lower()
        begun = [choice for choice in choices if start and choice.lower().startswith(start)]
        if len(begun) == 1:
            weights[begun[0]] += probability
    return weights


def _as_spoken(reply: Reply, choices: Sequence[str]) -> dict[str, float]:
    said = next(iter(words(strip_reasoning(reply.text))), "")
    named = {choice for choice in choices if said and choice.lower().startswith(said)}
    others = (1 - _NAMED) / len(choices)
    return {choice: _NAMED if named == {choice} else others for choice in choices}
