"""What a request orders done, and how that relates to what a tool does. English only."""

from __future__ import annotations

import re
from typing import Literal

from weebill.calling import english
from weebill.calling.words import FILLERS, stem, terms, words
from weebill.tools.definition import Tool

Kinship = Literal["own", "kin", "foreign", "none"]

# People use the verbs of one line for the same action.
_FAMILIES = [
    english.stems(line)
    for line in """
    delete remove erase trash cancel clear forget drop scrap discard empty unsubscribe revoke
    add create schedule put make insert register save store write record remember remind log open
    book reserve hold schedule put order buy purchase borrow rent make place restock reorder take
    send email text message notify post reply share invite forward publish submit
    pay send transfer move deposit withdraw wire charge refund
    set change update modify adjust edit raise lower increase decrease turn switch make put replace
    add create put record log enter file open
    amend change update move reschedule fix correct enter
    turn switch toggle dim set enable disable activate deactivate mute kill shut stop start
    set start create add schedule remind wake
    move rename reschedule change update edit
    close complete finish resolve mark tick archive update
    lock freeze block ban disable deactivate suspend close secure
    assign transfer move forward escalate hand
    renew extend
    remind chase nudge
    restart reset reboot
    approve confirm accept
    play start put resume queue
    """.strip().splitlines()
]
ORDERS = english.CHANGING_VERBS.union(*_FAMILIES, english.stems("print call fire hire return"))
_ALSO_OF_WORDS = english.stems(
    """write create make add edit change replace complete finish put remove merge turn take play
    start stop reply update modify adjust call remember forget hold apply"""
)
_OVERWRITING = english.stems("set enter update change amend adjust edit modify dim reschedule")
_REPLACING = _OVERWRITING | english.stems("move rename record")
_TRANSACTIONS = english.stems("payment refund sale purchase money funds")
_ENDING = english.stems(
    "close end stop kill wipe purge destroy terminate void withdraw release dismiss unassign"
)
_MAY_MEAN_REMOVAL = re.compile(r"\b(off|out|away|rid|down|bin|cancel\w*|delet\w+|remov\w+)\b", re.I)
_HAS_AN_OBJECT = re.compile(
    r"\W*(please |(can|could|would) you )?\w+ (it|them|the|my|this|that)\b", re.I
)
_IMPLIED = {
    r"\b((should|can|must|needs to) go|belongs?) (in|to|under)\b": "move",
    r"\bshould be (called|named)\b": "rename",
    r"\bshould (be|say) (?!called|named)": "change",
    r"\bcan go\W*$|\bshould(n't| not) be (on|in|there)\b": "remove",
}
_AFTER_OBJECT = "to|at|in|on|off|up|down|for|from|by|with|and|back|now|please|too|a|out|over"
_OBJECT = re.compile(
    rf"\W*(?:please |(?:can|could|would) you )?\w+ (?:the|my|our) (?:\w+ ){{0,3}}?([a-z]+)"
    rf"(?=[.,!?]|$| (?:{_AFTER_OBJECT})\b)",
    re.I,
)
_PIECES = re.compile(r"[.?!;:,\n]+\s|\b(?:and|then|so|but)\b", re.I)
_NOUN_THEN_ID = re.compile(r"\W*order\W+(#|number|[a-z]+-?\d|\d{3})", re.I)


def ordered(text: str) -> set[str]:
    """The stems of the verbs of change with which the text's clauses begin, or that it implies."""
    pieces = (each for each in _PIECES.split(text) if not _NOUN_THEN_ID.match(each))
    implied = {verb for said, verb in _IMPLIED.items() if re.search(said, text, re.I)}
    found = {verb for piece in pieces if (verb := english.opening_verb(piece)) in ORDERS}
    return found or (set() if english.may_ask(text) else set(map(stem, implied)))


def is_about_something_there(text: str) -> bool:
    """Whether an order's object exists already: "close the ticket", not "open a ticket"."""
    pieces = (each for each in _PIECES.split(text) if _HAS_AN_OBJECT.match(each))
    return any(english.opening_verb(each) in ORDERS - _FAMILIES[1] for each in pieces)


def object_of(text: str) -> str | None:
    """The stem of the thing that a plain order is about: `blind`, in "open the hall blinds"."""
    found = _OBJECT.match(text)
    return next(iter(terms(found[1])), None) if found else None


def opening(text: str) -> set[str]:
    """The same for any verb, known or not, that has a thing after it: "flip it"."""
    pieces = (each for each in _PIECES.split(text) if _HAS_AN_OBJECT.match(each))
    return {english.opening_verb(each) for each in pieces} - FILLERS


def kinship(text: str, tool: Tool) -> Kinship:
    """How the tool's verb relates to what the text orders. `"none"` if it orders nothing."""
    wanted = ordered(text)
    own = english.action_verbs(tool) or {*terms(tool.name), *terms(tool.description)[:1]}
    if not wanted:
        return "none"
    if tool.reads:
        return "foreign"
    if wanted & own:
        return "own"
    mentioned = wanted & {stem(word) for word in words(tool.description)}
    related = any(family & wanted and family & own for family in _FAMILIES)
    if mentioned or related:
        return "kin"
    return "foreign" if english.changes_state(tool) else "none"


def akin(tool: Tool) -> set[str]:
    """The verbs in which a tool's action may be reported."""
    own = english.action_verbs(tool)
    return {verb for family in _FAMILIES if family & own for verb in family}


def needs_a_tool(text: str) -> bool:
    """Whether the text orders something that no words can do, as "make a list" can."""
    return bool(ordered(text) - _ALSO_OF_WORDS)


def overwrites(tool: Tool) -> bool:
    """Whether a second call takes the place of the first, as a second payment would not."""
    own = english.action_verbs(tool)
    return bool(own & _OVERWRITING) and not own & _FAMILIES[1]


def replaces_a_value(tool: Tool) -> bool:
    """Whether what a record holds now is of no use to it: a new weight, place or address."""
    named = terms(tool.name)
    replaces = set(named[:1]) & english.action_verbs(tool) & _REPLACING
    return bool(replaces) and not _TRANSACTIONS.intersection(named)


def would_overreach(text: str, tool: Tool) -> bool:
    """Whether the tool destroys something, and the text orders something else: "pause the job"."""
    destroys = english.action_verbs(tool) & _FAMILIES[0] and not creates(tool)
    ends = ordered(text) & _ENDING or _MAY_MEAN_REMOVAL.search(text)
    return bool(destroys) and not ends and kinship(text, tool) == "foreign"


def creates(tool: Tool) -> bool:
    """Whether it makes something new, whose name no earlier result could hold."""
    return bool(english.action_verbs(tool) & _FAMILIES[1])
