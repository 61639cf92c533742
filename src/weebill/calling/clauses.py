"""Splits an English request where a new wish may begin, and marks its conditions."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from weebill.calling import english, verbs
from weebill.calling.words import stem, terms, words

_LONGEST = 2000
_ALSO_DICTATING = english.stems("note todo do text message comment reminder task ticket new")
# What is quoted or dictated is content, whatever it seems to ask for.
_CONTENT = re.compile(
    r"""(?<!\w)(["“'‘])\S.*?["”'’](?!\w)"""
    r"|(\b(saying|that says|telling \w+|remind \w+ to"
    r"|(tell|text|email|ask) (?!me)\w+ (that|to)|ask (?!me)\w+(?= if)|and say)\b|: ).*",
    re.I | re.S,
)
_SENTENCE = re.compile(r"(?<=[.?!;])\s+|\n+")
_JOINT = re.compile(r",?\s+(?:and then|and also|and|then|but)\s+|,\s+", re.I)
_IF = re.compile(
    r"(?<!check )(?<!see )(?<!know )(?<!tell me )(?<!wondering )(?<!what )\b(only if|if|unless)\s+"
    r"(?!(you (can|could|would|don't mind|have a (moment|minute))|possible|need be)(\W*$|,))",
    re.I,
)
_FATE = re.compile(r"\b(should|can|must|needs? to|has to) (be|go)\b", re.I)
_IF_END = re.compile(r",\s*(?:then\s+)?|\s+then\s+|(?<=\bif so)\s+(?!m(any|uch)\b|far\b)", re.I)
_GAP = re.compile(r"(?<!\bthe)(?<!\bmy)(?<!\bis)(?<!'s)(?<!\bnot) (?=([a-z]+)(?<!ed)(?<!ing) \S)")
_ELSE = re.compile(r"[,;]?\s*\b(otherwise|or else|if not)\b,?\s*", re.I)
_LEAD_IN = re.compile(
    r"\W*((and|then|also|first|next|finally|now|after that|afterwards|please|just)\b\W*)*", re.I
)


@dataclass(frozen=True)
class Condition:
    text: str
    wanted: bool = True
    """Whether the text has to be true or false."""

    def question_in(self, request: str) -> str:
        """What "if so" and "if it is" point to: the words before them. Otherwise empty."""
        if terms(self.text) and words(self.text) != ["yes"]:
            return ""
        stated = rf"\W+(?:(?:and|then|only) )*(?:if|unless) {re.escape(self.text)}(?!\w)"
        return "".join(re.split(stated, request, maxsplit=1, flags=re.I)[:-1])


@dataclass(frozen=True)
class Clause:
    start: int
    end: int
    condition: Condition | None = None
    """What must hold for this clause to be acted on."""
    states_condition: bool = False


def split_clauses(request: str) -> list[Clause]:
    if len(request) > _LONGEST:  # a paste, whose sentences are not orders
        return [Clause(0, len(request))]
    headed = re.sub(r"^([^:.]{1,30}):(?= (\w*))", _as_a_heading, request)
    masked = _CONTENT.sub(lambda found: "_" * len(found[0]), headed)
    clauses: list[Clause] = []
    for start, end in _spans(_SENTENCE, masked, 0, len(masked)):
        otherwise = _ELSE.search(masked, start, end)
        clauses += _sentence(request, masked, start, otherwise.start() if otherwise else end)
        last = next((each.condition for each in reversed(clauses) if each.condition), None)
        if otherwise:
            if not last and clauses:  # "Is it on? If not, ..."
                last = Condition(request[clauses[-1].start : clauses[-1].end])
            opposite = last and Condition(last.text, not last.wanted)
            clauses += _parts(masked, otherwise.end(), end, opposite)
    return clauses


def _as_a_heading(found: re.Match[str]) -> str:
    """A word and a colon at the very start dictates nothing, nor does a remark before an order."""
    said = words(found[1])
    dictates = any(map(_is_order, said)) or (len(said) > 1 and not _is_order(found[2]))
    reports = english.may_ask(found[1]) or {"wrote", "said", "says", "reads"} & set(said)
    return found[0] if dictates or reports else f"{found[1]}."


def _is_order(word: str) -> bool:
    return stem(word.lower()) in english.CHANGING_VERBS | english.LOOKING_VERBS | _ALSO_DICTATING


def _sentence(request: str, masked: str, start: int, end: int) -> list[Clause]:
    found = _IF.search(masked, start, end)
    if not found:
        return _parts(masked, start, end, None)
    before = _parts(masked, start, found.start(), None)
    closing = _IF_END.search(masked, found.end(), end)
    if not closing and not any(
        is_wish(masked[each.start : each.end], ()) and _acts(masked, each) for each in before[-1:]
    ):
        closing = _order_within(masked, found.end(), end)
    stop = closing.start() if closing else end
    condition = Condition(request[found.end() : stop], found[1].lower() != "unless")
    stated = Clause(found.end(), stop, states_condition=True)
    if closing:
        return [*before, stated, *_parts(masked, closing.end(), end, condition)]
    # "Do this if that": the condition is looked into first.
    return [
        *before[:-1],
        stated,
        *(Clause(each.start, each.end, condition) for each in before[-1:]),
    ]


def _acts(masked: str, clause: Clause) -> bool:
    return english.opening_verb(masked[clause.start : clause.end]) not in english.LOOKING_VERBS


def _order_within(masked: str, start: int, end: int) -> re.Match[str] | None:
    """Where "if it is low order more" lacks its comma."""
    gaps = list(_GAP.finditer(masked, start, end))[1:]
    return next((gap for gap in gaps if stem(gap[1]) in english.CHANGING_VERBS), None)


def _parts(masked: str, start: int, end: int, condition: Condition | None) -> list[Clause]:
    return [
        Clause(first, last, condition)
        for first, last in _spans(_JOINT, masked, start, end)
        if not _LEAD_IN.fullmatch(masked, first, last)
    ]


def _spans(divider: re.Pattern[str], text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for found in divider.finditer(text, start, end):
        yield start, found.start()
        start = found.end()
    yield start, end


def is_wish(clause: str, own_verbs: Collection[str]) -> bool:
    """Whether a clause asks or orders something, rather than giving a detail."""
    lead = _LEAD_IN.match(clause)
    rest = clause[lead.end() if lead else 0 :]
    said = words(rest)
    if len(said) < 2:
        return False
    verb = stem(said[0])
    known = verb in english.LOOKING_VERBS or verb in own_verbs
    known |= english.opening_verb(rest) in verbs.ORDERS
    ordered = known and not said[0].endswith(("ed", "ing"))
    return ordered or english.asks_or_wants(rest) or bool(_FATE.search(rest))
