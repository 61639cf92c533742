"""Whether results bear a condition out. The runtime compares what it can; the model, the rest."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from weebill.calling import english, judge, prompts
from weebill.calling.link import Link
from weebill.calling.picking import COMPARISONS, wording
from weebill.calling.sources import figures
from weebill.calling.view import View, data_of, exchanges
from weebill.calling.words import alike, terms, words
from weebill.core.jsonable import as_text
from weebill.core.messages import Call

Field = tuple[str, Any]

_NEGATED = re.compile(r"\b(not|no|never|out of)\b|n't\b", re.I)
_NOTHING = re.compile(r"\b(nothing|empty)\b", re.I)
_SOMETHING = re.compile(r"^there(?: is| are|'s) (?!no|less|few)", re.I)
_NUMBER = re.compile(r"(?<![\w-])-?\d[\d,]*(?:\.\d+)?(?![\d:-])")
_FACT_CHARS = 640


async def holds(link: Link, view: View, condition: str, action: str) -> bool:
    known = list(exchanges(view.turn))[-2:]
    # "If so" and "if it is" point to the question that came before them.
    if not terms(condition):
        condition = view.request.partition(condition)[0]
    call, result = known[-1]
    fields = list(_fields(data_of(result), " ".join(words(call.name)[1:])))
    verdict = _by_membership(condition, action, data_of(result), call)
    if verdict is None:
        verdict = _by_emptiness(condition, data_of(result))
    if verdict is None:
        verdict = _by_number(condition, fields, call)
    if verdict is None:
        verdict = _by_word(condition, fields, call)
    if verdict is not None:
        return verdict
    facts = "\n".join(prompts.fact(*each)[:_FACT_CHARS] for each in known)
    return await judge.is_true(link, facts, condition)


def _fields(data: Any, name: str) -> Iterator[Field]:
    if isinstance(data, dict):
        for key, value in data.items():
            yield from _fields(value, key)
    elif isinstance(data, list) and len(data) == 1:
        yield from _fields(data[0], name)
    elif not isinstance(data, list):
        yield name, data


def _by_membership(condition: str, action: str, data: Any, call: Call) -> bool | None:
    """Whether the thing that is to be acted on is in a list already."""
    if not isinstance(data, list) or not re.search(r"\b(already|yet|exists?)\b", condition):
        return None
    named = action if english.POINTS_BACK.match(condition) else condition
    asked = set(terms(named)) - set(terms(call.name)) - english.CHANGING_VERBS
    there = any(asked & set(terms(wording(each))) for each in data)
    return there != bool(_NEGATED.search(condition))


def _by_emptiness(condition: str, data: Any) -> bool | None:
    """Whether a list has anything in it, where that is all that is asked."""
    if not isinstance(data, list) or figures(condition):
        return None
    if _NOTHING.search(condition):
        return (not data) != bool(_NEGATED.search(condition))
    return False if not data and _SOMETHING.search(condition) else None


def _by_number(condition: str, fields: list[Field], call: Call) -> bool | None:
    given = as_text(list(call.arguments.values()))
    numbers = [
        (key, float(number.replace(",", "")))
        for key, value in fields
        if not isinstance(value, bool) and "id" not in words(key)
        for number in _NUMBER.findall(str(value))
        if not (isinstance(value, str) and number in given)
    ]
    asked = set(terms(re.sub("degree|°", " temperature ", condition)))
    meant = [each for each in numbers if _names(each[0], asked)] or numbers
    for comparison, compare in COMPARISONS.items():
        found = re.search(comparison, condition, re.I)
        if found and (limits := figures(condition)) and len(meant) == 1:
            limit = next(iter(figures(condition[found.end() :])), limits[-1])
            negated = bool(re.search(r"(\bnot|n't) $", condition[: found.start()]))
            return compare(meant[0][1], limit) != negated
    return None


def _by_word(condition: str, fields: list[Field], call: Call) -> bool | None:
    """A state that the condition names, in a flag, a count or a word."""
    if re.search(r"(?<!\S)\W?\d|\b(and|or)\b", condition):
        return None
    asked = set(terms(condition)) - set(terms(as_text(list(call.arguments.values()))))
    affirms = not _NEGATED.search(condition)
    for _, value in fields:
        if isinstance(value, str) and len(words(value)) <= 2 and _names(value, asked):
            return affirms != bool(_NEGATED.search(value))
    for key, value in fields:
        rest = asked - set(terms(key))
        if not _names(key, asked):
            continue
        if isinstance(value, bool) or (type(value) is int and not rest - {"any", "left", "out"}):
            return bool(value) == affirms
        if isinstance(value, str) and len(rest) == len(words(value)) == 1 and _is_level(*rest):
            return not affirms
    return None


def _is_level(term: str) -> bool:
    return term in ("low", "high", "normal", "medium", "urgent", "critical")


def _names(text: str, asked: set[str]) -> bool:
    return any(alike(term, other) for term in terms(text) for other in asked)
