"""Takes a model's chatter off its reply while the reply streams.

Each function gives the part that is settled so far, which more text can only extend.
"""

from __future__ import annotations

import re

from weebill.core.splitting import SENTENCE_END

_OPENING_CHARS = 160
_AGREEING = r"(?:sure(?: thing)?|certainly|of course|absolutely|okay|ok|alright)[,.!]"
_WILLING = r"I(?:['’]d|['’]ll| can| would) [^\n.!]*(?:help|happy)[^\n.!]*[.!]"
_HERE_IS = rf"(?:{_AGREEING}\s+(?:{_WILLING}\s+)?)?(?:here(?: is| are|['’]s)|below is)\b[^\n:.]*"
_PRODUCT = (
    r"(?:translat(?:ion|ed)|summary|summari[sz]ed|tl;?dr|key points|headline|teaser|rewrit(?:e|ten)"
    r"|revised|corrected|correction|proofread|version|draft)"
)
_OPENINGS = (
    rf"{_HERE_IS}:\**\s",
    rf"{_HERE_IS}\b{_PRODUCT}\b[^\n:.]*\. *\n",
    rf"[#* ]*(?:the )?(?:\w+ )?{_PRODUCT}(?: text| version| sentence)?(?: is)?\**:\**\s",
    rf"{_AGREEING}(?: {_WILLING})? *\n",
)
_OPENING = re.compile("|".join(_OPENINGS), re.IGNORECASE)
_MAY_OPEN = re.compile(
    rf"(?:\w+ ){{0,3}}\S*$|[#*]|{_AGREEING}|here\b|below\b|(?:\w+ ){{0,2}}{_PRODUCT}", re.IGNORECASE
)
_SIGN_OFF = re.compile(
    r"\(?(?:(?:please )?let me know|i hope (?:this|that)|hope (?:this|that)|feel free to"
    r"|would you like|is there anything|note:)",
    re.IGNORECASE,
)
_SIGN_OFF_CHARS = 20
_QUOTES = {'"': '"', "“": "”", "«": "»", "「": "」"}
_FENCE = re.compile(r"```(?:text|markdown|md)?\n(.*)\n```", re.DOTALL)
_SHORTEST_REPEAT = 20


def without_opening(reply: str, source: str, ended: bool) -> str:
    """`source` is the text that the reply is a version of, or "" if it is none."""
    while ended or len(reply) >= _OPENING_CHARS or not _MAY_OPEN.match(reply):
        match = _OPENING.match(reply, 0, _OPENING_CHARS)
        if not match:
            return reply
        rest = reply[match.end() :].lstrip()
        if not ended and len(rest) < _OPENING_CHARS:
            break
        if not rest or _is_from_source(match[0], rest, source):
            return reply
        reply = rest
    return ""


def _is_from_source(opening: str, rest: str, source: str) -> bool:
    """A text may itself begin "Here is the list:". Then only what comes on top of that goes."""
    if ":" not in opening:
        return "\n" in source
    return _colon_in(source) not in (None, _colon_in(rest))


def _colon_in(text: str) -> str | None:
    line = text[:_OPENING_CHARS].partition("\n")[0].rstrip("* \r").replace("：", ": ")
    return (
        "end" if line.rstrip().endswith(":") else "middle" if re.search(r":\**\s", line) else None
    )


def without_sign_off(reply: str, paragraphs: int, ended: bool) -> str:
    """A reply may have `paragraphs` of its own; one more that addresses the user is dropped."""
    body, gap, last = reply.rpartition("\n\n")
    if not gap or count_paragraphs(body) < paragraphs:
        return reply
    undecided = not ended and len(last) < _SIGN_OFF_CHARS
    return body.rstrip() if undecided or _SIGN_OFF.match(last) else reply


def unwrapped(reply: str, source: str, ended: bool) -> str:
    """Without quotes or a code fence around the whole, unless the source began with one."""
    marks = (*_QUOTES, "`")
    if not reply.startswith(marks) or source.startswith((*marks, "„", "'")):
        return reply
    if not ended:
        return ""
    if fenced := _FENCE.fullmatch(reply):
        return fenced[1].strip()
    closing = _QUOTES.get(reply[0])
    whole = closing and len(reply) > 2 and reply.find(closing, 1) == len(reply) - 1
    return reply[1:-1].strip() if whole else reply


def within(reply: str, sentences: int | None, lines: int | None, ended: bool) -> tuple[str, bool]:
    """The reply up to its limit or its first repeat, and whether it has got there."""
    seen: list[str] = []
    start = 0
    for boundary in re.finditer(r"\n+" if lines else rf"{SENTENCE_END.pattern}|\n+", reply):
        unit = reply[start : boundary.end()].strip()
        if unit in seen and len(unit) >= _SHORTEST_REPEAT:
            return reply[:start].rstrip(), True
        if unit.rstrip(".").isdigit():  # a number in a list
            continue
        seen.append(unit)
        start = boundary.end()
        if len(seen) == (lines or sentences):
            return reply[:start].rstrip(), True
    rest = reply[start:].lstrip()
    repeating = rest in seen if ended else any(unit.startswith(rest) for unit in seen)
    held = repeating and (not ended or len(rest) >= _SHORTEST_REPEAT)
    return (reply[:start].rstrip() if held else reply), False


def count_paragraphs(text: str) -> int:
    return len(re.split(r"\n\s*\n", text.strip()))
