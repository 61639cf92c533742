"""Singles out the records that a request means: by their words, a limit, an extreme or a place."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from weebill.calling import moments
from weebill.calling.sources import Sources, figures
from weebill.calling.words import stem, terms, words
from weebill.core.jsonable import as_text

COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    r"at least|no (?:less|fewer) than|or more": operator.ge,
    r"at most|no more than|up to|or (?:less|fewer)": operator.le,
    r"below|under|(?:less|fewer|lower|colder|cheaper|shorter|smaller) than|<": operator.lt,
    r"above|over|exceeds?|(?:more|greater|higher|warmer|hotter|longer|bigger|larger) than|>": (
        operator.gt
    ),
}

_PRICE = r"price|cost|fare|rate\b|amount|total|fee|usd|eur|rent"
_WHEN = r"time|date|depart|start|day|due|_at|_on|year"
_LENGTH = r"duration|seconds|minutes|hours|length|pages|days"
_SIZE = r"size|bytes|[kmg]b|amount|total|capacity|population|seats|area"
# The words for the most and for the least of each measure, and the fields that hold it.
_MEASURES = [
    (r"(most|more) expensive|prici(est|er)|dearest", r"cheap(est|er)|le(ast|ss) expensive", _PRICE),
    (r"(best|highest|top|better)[ -]rated|best", r"(worst|lowest)[ -]rated", r"rat|star|score"),
    (r"oldest|older", r"youngest|younger|newest", r"\bage|_age"),
    (
        r"latest|later|newest|newer|most recent(ly)?|last",
        r"earli(est|er)|soon(est|er)|oldest|older|first|next|most overdue"
        r"|(near|clos)est(?= (deadline|date))",
        _WHEN,
    ),
    (r"long(est|er)|slow(est|er)", r"short(est|er)|fast(est|er)|quick(est|er)", _LENGTH),
    (r"f[au]rthest", r"near(est|er)|clos(est|er)", r"distance|km|miles"),
    (r"larg(est|er)|bigg(est|er)", r"small(est|er)", _SIZE),
    (r"warm(est|er)|hott(est|er)", r"cold(est|er)|cool(est|er)", r"temp|degrees|celsius"),
    (r"heavi(est|er)", r"light(est|er)", r"weight|kg|grams|mass"),
    (r"wett(est|er)", r"dri(est|er)", r"moist|humid|rain"),
    (r"full(est|er)|busi(est|er)", r"empti(est|er)|quiet(est|er)", r"level|load|occup|percent"),
    (r"high(est|er)|most|more|top|best", r"low(est|er)|least|fewest|fewer|bottom|worst", ""),
]
_DAY_PARTS = {"morning": range(12), "afternoon": range(12, 18), "evening": range(18, 24)}
_POSITIONS = {"first": 0, "second": 1, "third": 2, "fourth": 3, "last": -1}
_POSITION = re.compile(rf"\b(?:the|my) ({'|'.join(_POSITIONS)})\b", re.I)
_LEVELS = ("lowest", "low", "normal", "medium", "high", "highest", "urgent", "critical")
_DENIAL = re.compile(
    r"(?:\bnot|n't) (?:(?:yet|been) ){0,2}(\w+)|\bun(\w{3,}ed|paid|read|sent|sold)\b", re.I
)
_TIMESTAMP = re.compile(r"\d{4}-\d\d|\d\d:\d\d")
_SUPERLATIVE = re.compile(
    rf"\b(?=\w+est\b|most )({'|'.join(f'{most}|{least}' for most, least, _ in _MEASURES)})\b", re.I
)
SELECTS = re.compile(r"\b(which\w*|that (is|has|was)|who|with|without|\w{3,}est|any\w*)\b", re.I)
"""Wording that leaves a choice to whoever acts."""


def overlaps(records: Sequence[Any], text: str, known: frozenset[str]) -> list[int]:
    """For each record, how many of the text's words it has, beyond the `known` ones."""
    asked = set(terms(text)) - known
    clock = [f"{each:%H:%M}" for each in moments.times(text)]
    worded = [wording(record) for record in records]
    return [
        sum(1 for term in asked & set(terms(each)) if term.isalpha() or len(term) > 2)
        + sum(time in each for time in clock)
        + any(hour in _DAY_PARTS.get(part, ()) for part in words(text) for hour in _hours(each))
        for each in worded
    ]


def _hours(text: str) -> list[int]:
    """The hour at which a record starts."""
    return [int(hour) for hour in re.findall(r"(?<![\d:])(\d\d):\d\d(?! ?[ap]m)", text)[:1]]


def narrow(records: Sequence[Any], text: str, known: frozenset[str]) -> tuple[list[int], bool]:
    """The places of the records that remain, and whether the text says anything of them."""
    denied = _denied(records, text)
    shared = overlaps(records, text, known | denied)
    places = [at for at, count in enumerate(shared) if count == max(shared)]
    places = sorted({*places, *_named_beside(records, places, text)})
    without = [at for at in places if not (denied and denied & _states(records[at]))]
    excluded = 0 < len(without) < len(places)
    places = without or places
    within = _within_limit(records, places, text)
    places = places if within is None else within
    if places and (best := extreme([records[at] for at in places], text)):
        return [places[best[0]]], True
    said = _POSITION.search(text)
    if said and places and _POSITIONS[said[1].lower()] < len(places):
        return [places[_POSITIONS[said[1].lower()]]], True
    return places, within is not None or excluded or max(shared) > 0


def _denied(records: Sequence[Any], text: str) -> set[str]:
    """What the record that is meant lacks: `paid`, for "unpaid" and for "hasn't been paid"."""
    if not _DENIAL.search(text):
        return set()
    held = " ".join(map(wording, records)).lower()
    said = (each for each in _DENIAL.finditer(text) if each[0].lower() not in held)
    denied = {term for each in said for term in terms(each[1] or each[2])}
    states = {term for each in records for term in _states(each)}
    return denied & states - set(terms(_DENIAL.sub("", text)))


def _states(record: Any) -> set[str]:
    """The words of its status and of its true flags."""
    fields = record.items() if isinstance(record, dict) else ()
    held = {key: value for key, value in fields if value is True or key in ("status", "state")}
    return set(terms(wording(held)))


def _named_beside(records: Sequence[Any], best: list[int], text: str) -> list[int]:
    """In "a tea and a fruit salad", the tea is meant too, though it matches fewer words."""
    pieces = [Sources([each]) for each in re.split(r",| and ", text)]

    def naming(at: int) -> set[int]:
        record = records[at] if isinstance(records[at], dict) else {}
        name = str(record.get("name") or record.get("title") or "")
        return {place for place, piece in enumerate(pieces) if piece.quotes(name)}

    taken = naming(best[0]) if len(best) == 1 else set()
    return [at for at in range(len(records)) if taken and naming(at) - taken]


def ranks(text: str) -> bool:
    """Whether it asks for the cheapest, the biggest or the like."""
    return bool(_SUPERLATIVE.search(text))


def wording(record: Any) -> str:
    """A record's values, and the names of its true flags."""
    if not isinstance(record, dict):
        return as_text(record)
    return " ".join(k if v is True else as_text(v) for k, v in record.items() if v is not False)


def extreme(records: Sequence[Any], text: str) -> tuple[int, str] | None:
    """The place of the cheapest, the latest or the like, and the word that asks for it."""
    columns = dict(_columns(records))
    for most, least, fields in _MEASURES:
        said = re.search(
            rf"(?<!at )\b(?:({most})|{least})\b(?! than| (week|month|year))", text, re.I
        )
        if not said:
            continue
        keys = _meant(columns, text[said.start() :], fields)
        if fields == _WHEN:
            timed = [key for key in columns if not _is_numeric(columns[key])]
            keys = [key for key in timed if key in _meant(columns, text, "")] or timed or keys
        if keys and (
            said[0].lower() not in (*_POSITIONS, "next") or _is_timed(columns, keys, text)
        ):
            rows = list(zip(*(columns[key] for key in keys), strict=True))
            if whole := [row for row in rows if None not in row]:
                return rows.index(max(whole) if said[1] else min(whole)), said[0].lower()
    return None


def _is_timed(columns: dict[str, list[Any]], keys: list[str], text: str) -> bool:
    """Whether "first" means the earliest, rather than the top of the list."""
    return not _is_numeric(columns[keys[0]]) and not re.search(r"\w one\b", text)


def _columns(records: Sequence[Any]) -> Iterator[tuple[str, list[Any]]]:
    """The fields by which the records can be put in order."""
    rows = [record if isinstance(record, dict) else {"": record} for record in records]
    for key in rows[0] if rows else ():
        values = [row.get(key) for row in rows]
        given = [value for value in values if value is not None]
        if not given or {"id", "no", "number"} & set(words(key)[-1:]):
            continue
        if all(type(value) in (int, float) for value in given) or all(
            isinstance(value, str) and _TIMESTAMP.match(value) for value in given
        ):
            yield key, values
        elif all(value in _LEVELS for value in values):
            yield key, [_LEVELS.index(value) for value in values]
        elif all(re.fullmatch(r"[$€£]?[\d,.]*\d ?\D{0,8}", str(value)) for value in values):
            yield key, [figures(str(value))[0] for value in values]


def _is_numeric(column: list[Any]) -> bool:
    return not any(isinstance(value, str) for value in column)


def _meant(columns: dict[str, list[Any]], text: str, fields: str) -> list[str]:
    """The one field that a measure's wording, or the text, points to."""
    asked = {stem(word) for word in words(text)}
    numeric = [key for key in columns if _is_numeric(columns[key])]
    keys = [key for key in numeric if fields and re.search(fields, key, re.I)]
    keys = keys or [key for key in columns if asked & set(terms(key))]
    return keys[:1] or (numeric if len(numeric) == 1 and fields != _WHEN else [])


def _within_limit(records: Sequence[Any], places: list[int], text: str) -> list[int] | None:
    columns = dict(_columns([records[at] for at in places]))
    for comparison, compare in COMPARISONS.items():
        said = re.search(rf"(?<!\w)(?:{comparison})\s*([$€£]?)(-?\d[\d,.]*)", text, re.I)
        if not said:
            continue
        near = text[max(said.start() - 20, 0) : said.end() + 12]
        priced = said[1] or re.search(r"cost|cheap|price|dollar|euro|pound|budget", near, re.I)
        keys = _meant(columns, near, _PRICE if priced else "") or _meant(columns, "", _PRICE)
        if keys and _is_numeric(columns[keys[0]]):
            limit = figures(said[2])[0] * (-1 if said[2].startswith("-") else 1)
            values = zip(places, columns[keys[0]], strict=True)
            return [at for at, value in values if value is not None and compare(value, limit)]
    return None
