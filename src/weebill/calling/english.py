"""Cues in English wording. Only checks that a profile switches on rely on them."""

from __future__ import annotations

import re

from weebill.calling.parameters import once_a_tool, required
from weebill.calling.words import FILLERS, stem, terms, words
from weebill.tools.definition import Tool


def stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


def _any_word(text: str) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(text.split()).replace('_', ' ')})\b", re.I)


_CHANGING = """
    activate add adjust apply approve archive assign ban block book borrow buy cancel change
    charge clear close complete confirm copy create deactivate delete deploy deposit dim disable
    edit email empty enable enroll erase escalate forget freeze insert install invite lend lock mark
    merge modify move mute notify open order pause pay place play post publish purchase put record
    refund register reject remember remind remove rename renew reopen reorder replace reply
    reschedule reserve reset restart restock restore revoke save schedule sell send set share ship
    start stop store submit subscribe switch toggle transfer trash turn unlock unsubscribe update
    upload withdraw write accept checkout decline destroy dial disarm dismiss donate downgrade
    extend grant kill launch purge reboot redeem refill resolve resume rollback shutdown skip snooze
    suspend terminate unassign unblock unfollow unfreeze unmute upgrade vote wipe amend append
    attach detach discard disconnect dispatch enrol enter forward hire join pin unpin postpone
    print quarantine reassign reimburse reroute retire rotate unarchive uninstall unlink void
    release water feed irrigate wake chase nudge raise lower increase decrease
    """.split()  # noqa: SIM905
CHANGING_VERBS = frozenset(map(stem, _CHANGING))
LOOKING_VERBS = stems(
    """calculate check compute convert count fetch find get give let list look read search see show
    tell translate work analyse analyze compare describe determine estimate identify inspect locate
    lookup predict query retrieve review summarise summarize track validate verify view"""
)
IRREGULAR_PASTS = {
    "sent": "send",
    "paid": "pay",
    "bought": "buy",
    "sold": "sell",
    "lent": "lend",
    "wrote": "write",
    "written": "write",
    "froze": "freeze",
    "frozen": "freeze",
    "withdrew": "withdraw",
    "withdrawn": "withdraw",
    "set": "set",
    "reset": "reset",
    "put": "put",
}

SEVERAL = re.compile(r"[,;&\n]|[.?!] +\w|\b(and|both|each|all|every|also|then|plus|vs)\b", re.I)
EVERY = re.compile(
    r"(?<!\bat )(?<!\bwas )(?<!\bis )(?<!'s )(?<!s them )"
    r"\b(all(?! (a|an|right|good|day)\b)|each|every|both)\b",
    re.I,
)
ANOTHER = _any_word("other another remaining")
POINTS_BACK = _any_word(
    "it its that this those them they their he she him her his there result one"
)
TIME = re.compile(
    r"\d|\b(today|tonight|tomorrow|yesterday|now|noon|midnight|morning|afternoon|evening|next|last"
    r"|(mon|tues|wednes|thurs|fri|satur|sun)day|week(end)?|month|year|hour|current"
    r"|jan(uary)?|feb(ruary)?|march|april|may|june|july|aug(ust)?|(sept|nov|dec)(ember)?"
    r"|oct(ober)?)s?\b",
    re.I,
)
TIME_OF_DAY = _any_word("now noon midnight morning afternoon evening tonight lunch dinner hours?")
NAME = re.compile(r'(?<![.?!"] )(?<!^)(?<!")\b(?!I\b)[A-Z][\w-]+')
"""A capitalised word in mid-sentence."""
VAGUE = stems("new something someone thing one help hi hello hey like up out get go make set")
CONTINUES = re.compile(
    r"\W*(ok(ay)?\W+|thanks\W+)?(and|what about|how about|same|do the same|also|now for)\b", re.I
)
CORRECTS = re.compile(
    r"(?=\W*(oops|whoops|sorry|actually|no|wait|correction|i meant|make it)\b)(?!.*(n't|\bnot\b))"
    r".*\b(it's|it is|it was|make (it|that)|should be|meant) \W?\d[\d.,:]*( \w+)?[.!]?$",
    re.I,
)
ABOUT_YOU = re.compile(r"\b(who|what) (are|can|do) you\b|\byour name\b", re.I)
REFUSES = re.compile(r"\W*(no\b|never ?mind|forget (it|that)|stop\b|thank)", re.I)
NEED_MORE = "To do that, I need"

_ASKS = re.compile(
    r"\W*((?:remind|tell) me (?=wh|how))?"
    r"(what|when|where|which|who|whose|why|how|is|are|was|were|has|have (i|you|we|they)"
    r"|does|did|do (i|you|we|they)|am|should|(will|would|can|could) (?!you|u\b|we|i)\w+)\b",
    re.I,
)
_WANTS = re.compile(r"\b(please|(can|could|would|will) you|i('d| would)? (like|want|need))\b", re.I)
_FORBIDS = re.compile(r"\b(don'?t|do not|never|no need to|without|not to)\s+(?:\w+\s+)?", re.I)
_THING = r"((?!(is|are|about|for|on|in|to|if|that is)\b)\S+ ){0,4}?"
_IDIOMS = {
    "remind me (wh|how)\\w*": "",
    r"drop \w+( \w+)? a (line|note|message|text)|let (?!me)\S+( \S+){0,2} know|ping": "send",
    r"(tell|ask|inform|warn) (?!me|us|if|wh|how|an? |for|about)\w+": "send",
    r"give (?!me|us)(\S+ ){1,3}to": "assign",
    r"check (\w+ ){0,3}(in|out)(?=\W*$| at| with)": "return",
    rf"get rid of|call {_THING}off|(throw|take) {_THING}(away|out|off)|ditch|bin": "remove",
    rf"(jot|note|take) {_THING}down|jot": "write",
    rf"(put|set) {_THING}aside|put {_THING}down for|sign {_THING}up|grab": "reserve",
    rf"(cross|tick) {_THING}off|check (it |that )?off": "complete",
    rf"push {_THING}(back|to)|bring {_THING}forward|postpone|shift": "move",
    "bump|crank|boost": "raise",
    r"(get|have) (the|my) (\w+ ){1,3}(going|running|on|off)": "switch",
    r"give \w+ a (nudge|reminder)": "remind",
    r"free (\w+ ){0,3}up": "release",
    "stick|pop|top up": "put",
}
_PLEASANTRIES = stems(
    """hi hello hey thanks thank cheers bye goodbye good great morning afternoon evening night day
    ok okay nice perfect cool lot very help helpful today doing everything no yes awesome
    appreciate see later"""
)


def changes_state(tool: Tool) -> bool:
    """Whether its hints, or else its wording, say that a tool acts."""
    if tool.reads:
        return False
    return tool.read_only is False or bool(tool.confirm or action_verbs(tool))


@once_a_tool
def action_verbs(tool: Tool) -> frozenset[str]:
    """The stems of the verbs with which a tool's name and description say what it changes."""
    said = words(_PREAMBLE.sub("", tool.description))
    named = words(tool.name.rpartition(".")[2]) or [""]
    opening = said[0] if said else ""
    described = _verbs([opening, opening.removesuffix("s"), opening.removesuffix("es")])
    looks = stem(opening) in LOOKING_VERBS - {"giv", "let"}
    orders = not looks and opening not in ("returns", "return") and _OBJECT.match(" ".join(said))
    if named[:2] in (["check", "in"], ["check", "out"]) and len(named) > 2 and not looks:
        return described | {"return" if named[1] == "in" else "lend"}
    if named[0] == "new" and required(tool) and not looks:
        return described | {stem("create")}
    # In `order_status`, and in `order_items` described as "Get ...", the first word is a noun.
    noun = len(named) > 1 and stem(named[0]) in _ALSO_NOUNS
    read = named[-1] in _THINGS_READ and (noun or looks)
    if read or (noun and said and not (described or orders)):
        return frozenset()
    # Some names put their verb second, as `issue_create` and `issue_mark_done` do.
    later = frozenset() if looks or stem(named[0]) in LOOKING_VERBS else _verbs(named[1:])
    doing = frozenset({stem(opening)} & _VERBS_BEFORE_AN_OBJECT if orders else ())
    nouns = _ALSO_NOUNS - _verbs(named[1:2] if described and named[2:] else [])
    return described | doing | _verbs(named[:1]) | (later - nouns)


@once_a_tool
def only_looks(tool: Tool) -> bool:
    """Whether it may be called unasked. "Bless the order" may act, though no list has the verb."""
    if tool.reads or changes_state(tool):
        return tool.reads
    said = words(_PREAMBLE.sub("", tool.description))
    return not _OBJECT.match(" ".join(said)) or stem(said[0]) in LOOKING_VERBS | _ALSO_LOOKING


def may_change(tool: Tool) -> bool:
    """Also true of a verb that no list has, if it is done to a record: "Queue a sample"."""
    on_a_record = any(each.names_something for each in required(tool))
    return changes_state(tool) or (on_a_record and not only_looks(tool))


def _verbs(candidates: list[str]) -> frozenset[str]:
    return frozenset(stem(word) for word in candidates if word in _CHANGING)


def may_act(tool: Tool, text: str) -> bool:
    """Also true of a verb that no list has, if the text orders it done to one named thing."""
    verb = opening_verb(text)
    ordered = terms(tool.name)[:1] == [verb] and verb not in LOOKING_VERBS and not tool.reads
    return changes_state(tool) or (ordered and any(p.names_something for p in required(tool)))


_ALSO_NOUNS = stems(
    """order book record store schedule post email open start stop ship share play hire pin print
    forward dispatch charge change deposit place purchase transfer block lock mark vote join
    release water feed lower increase decrease"""
)
_ALSO_LOOKING = stems(
    """return provide obtain pull browse scan filter suggest recommend select match load display
    report about all what which who where when whether is has for in of on from by"""
)
_VERBS_BEFORE_AN_OBJECT = stems("file issue log rate sign flag tag hold text message queue alert")
_PREAMBLE = re.compile(r"^(use this( \w+)? to|this (function|tool)( will)?|(a )?tool to) ", re.I)
_OBJECT = re.compile(r"\w+( or \w+)? (an?|the|one)\b")
_THINGS_READ = ("status", "history", "details", "info", "hours", "count", "search", "lookup")


def may_ask(text: str) -> bool:
    """Whether any part of the text is a question."""
    return any(_ASKS.match(part) for part in re.split(r"[.?!,;:]\s+|\band ", text))


def only_asks(text: str) -> bool:
    """Whether the text wants to know something, rather than to have something done."""
    sentences = [part for part in re.split(r"(?<=[.?!])\s+", text.strip()) if part]
    asking = [bool(_ASKS.match(sentence)) for sentence in sentences]
    return bool(asking) and asking[-1] and not _WANTS.search(text) and not CONTINUES.match(text)


def forbids(text: str, tool: Tool) -> bool:
    """Whether the text says not to do what the tool does."""
    verbs = action_verbs(tool)
    return any(
        stem(word) in verbs
        for found in _FORBIDS.finditer(text)
        for word in words(text[found.end(1) :])[:2]
        if "forget" not in text[found.end(1) :][:8]
    )


def is_small_talk(meaningful: list[str]) -> bool:
    return all(term in _PLEASANTRIES for term in meaningful)


def is_english(text: str) -> bool:
    """A rough guess, from its letters and its small words."""
    said = words(text)
    if sum(not word.isascii() for word in said) > len(said) / 2:
        return False
    return len(said) < 6 or any(len(word) > 1 and word in FILLERS for word in said)


def has_no_content_words(text: str) -> bool:
    """Such a text is no pleasantry: "what do I have to do?" is all small words."""
    return not terms(text) and len(words(text)) > 4


def asks_or_wants(text: str) -> bool:
    return bool(_ASKS.match(text) or _WANTS.match(text))


def asks_more(text: str) -> bool:
    """Whether "and ..." goes on with a question of its own."""
    found = CONTINUES.match(text)
    return bool(found and _ASKS.match(text[found.end() :]))


def opening_verb(text: str) -> str:
    """The stem of the word with which an order begins, after any politeness."""
    polite = (
        r"\W*((hi|hello|ok|okay|now|and|then|also|please|just|go ahead|(can|could|would|will) you"
    )
    polite += r"|i('d| would)? (like|want|need)( you)? to)\b\W*)*"
    rest = re.sub(f"^{polite}", "", text, flags=re.I)
    meant = (verb for idiom, verb in _IDIOMS.items() if re.match(rf"({idiom})\b", rest, re.I))
    return stem(next(meant, next(iter(words(rest)), "")))
