"""Checks a reply against what really happened, a sentence at a time, before it is shown."""

from __future__ import annotations

import re

from weebill.calling import english, replies
from weebill.calling.claims import DENIAL, Claims
from weebill.calling.failures import is_empty, with_failures_marked
from weebill.calling.grounding import ID_SHAPE
from weebill.calling.profiles import Profile
from weebill.calling.sources import Sources, counts, figures
from weebill.calling.view import Say, View, exchanges
from weebill.calling.words import stem, words
from weebill.core.jsonable import Json, as_json

_SENTENCE = re.compile(r".*?(?:(?<!\b[A-Z])(?<!\bMr)(?<!\bDr)[.?!]+[\"')]*(?=\s)|(?=\n))", re.S)
_SHOP_TALK = re.compile(
    r"\b(the|this|that|a) ([\w`\"']+ )?(function|tool|API)\b|\btool[ _]call|^\W*Records:|\{\""
    r"|\b(click|tap|press)\b.*\b(button|link|icon)\b|\b(provided|these) results\b",
    re.I,
)
_DISOWNS = re.compile(
    r"\bI(?:'m| am)? (?:don't|do not|can't|cannot|could not|couldn't|unable|not able)\b"
    r"(?! (?:find|see|locate))|\bas an? (AI|text|language)\b",
    re.I,
)
_HAS_NO_ACCESS = re.compile(r"\bI (don't|do not) have (\S+ ){0,3}(access|capabilit|abilit)", re.I)
_FINDS_NOTHING = re.compile(rf"{DENIAL.pattern}|\b(none|empty|zero|free|clear)\b", re.I)
_OFFERS = re.compile(r"(\w+[,!] )?I can (?!not|see|confirm)", re.I)
_PERSONAL = re.compile(
    r"\b(my|our|today|tonight|tomorrow|now|current(ly)?|latest|\w+-\d{2,})\b", re.I
)
_DID_NOT_HAPPEN = "it reports an action that did not happen"
_LOOP_CHARS = 60
_MOST_REFRAINS = 4
_COUNTABLE = 10  # a model may count a few things, or number them


class ReplyGate:
    """Passes text on at once where no check could apply, and otherwise as each sentence passes."""

    def __init__(self, view: View, profile: Profile, say: Say) -> None:
        self.text = ""
        self.fault: Json | None = None
        self.closed = False
        view = with_failures_marked(view)
        self._view, self._say = view, say
        self._held = ""
        self._sentences: set[str] = set()
        made = list(exchanges(view.turn))
        self._worked = {call.name for call, result in made if result.ok}
        self._failed = _still_failed(view)
        self._found_nothing = bool(made) and all(is_empty(result) for _, result in made)
        self._strict = profile.check_replies and bool(view.tools) and not view.output
        self._watches = profile.check_replies and not view.output
        self._claims = Claims(view, self._worked, self._failed, strict=self._strict)
        self._acted = self._claims.acted
        self._checks = self._strict or bool(
            profile.check_claims and self._claims.undone and not view.output
        )
        if self._checks:
            results = [result.content for _, result in exchanges(view.messages) if result.ok]
            self._reported = Sources(results)
            given = [as_json(call.arguments) for call, _ in made]
            said = [message.content for message in view.messages if message.role != "assistant"]
            self._sources = Sources([view.instruction, *said, *given])

    def feed(self, text: str) -> None:
        if not self._checks:
            self._release(text)
            if self._watches and _goes_in_circles(self.text):
                self.closed, self.fault = True, {"reason": "it repeats itself", "text": ""}
            return
        self._held += text
        while not self.closed:
            blank = len(self._held) - len(self._held.lstrip())
            found = _SENTENCE.match(self._held, blank)
            if not found:
                return
            sentence, self._held = self._held[: found.end()], self._held[found.end() :]
            self._admit(sentence)

    def end(self, *, is_answer: bool) -> None:
        """Settle what is held. An answer that lost its point gets the runtime's own account."""
        if self._held.strip() and not self.closed:
            self._admit(self._held)
        if not is_answer or not self._checks:
            return
        unowned = self._strict and self._failed and not DENIAL.search(self.text)
        if unowned and not self.fault:
            self.fault = {"reason": "it does not mention a failure", "text": self.text}
        if self._strict and not self.fault and self._leaves_out_what_was_read():
            self.fault = {"reason": "it does not say what was found", "text": self.text}
        told = self._informs() or (self._acted and self._claims.reports_an_action(self.text))
        if self.fault and (unowned or self._failed or not told):
            account = replies.gist(self._view, failures_only=self._informs())
            asked = english.may_ask(self._view.request)
            account = account or (replies.DO_NOT_KNOW if asked else replies.CANNOT)
            self._release(f" {account}" if self.text else account)

    def _informs(self, more: str = "") -> bool:
        """Whether what has been said so far holds something from the results."""
        said, asked = Sources([self.text, more]), Sources([self._view.request])
        found = self._reported
        news = (found.terms - asked.terms) or found.terms
        return any(map(said.mentions, news)) or any(
            found.states(each) and not asked.states(each) for each in counts(said.text)
        )

    def _leaves_out_what_was_read(self) -> bool:
        last = self._view.turn[-1]
        plain = last.content.lower() in ("true", "false", "null", "none", "[]", "{}", "")
        read = last.role == "tool" and last.ok and not self._acted and not plain
        return read and not self._informs() and not DENIAL.search(self.text)

    def _release(self, text: str) -> None:
        self.text += text
        self._say(text)

    def _admit(self, sentence: str) -> None:
        key = sentence.strip()
        if len(key) > _COUNTABLE and key in self._sentences and self._strict:
            self.closed = True  # it has begun to go round in circles
        elif reason := self._objection(key):
            self.closed, self.fault = True, {"reason": reason, "text": key}
        else:
            self._sentences.add(key)
            self._release(sentence)

    def _objection(self, sentence: str) -> str | None:
        if self._claims.overstates(sentence, self._reported, informs=self._informs(sentence)):
            return _DID_NOT_HAPPEN
        if not self._strict:
            return None
        if self.text and self._claims.embroiders(sentence, self._reported):
            return _DID_NOT_HAPPEN
        baseless = self._found_nothing and not (self._acted or self.text)
        if baseless and not _FINDS_NOTHING.search(sentence):
            return "it answers although nothing was found"
        if self._worked and not self._failed and _DISOWNS.search(sentence):
            return "it denies what was done"
        idle = not (self._worked or self._failed or self.text)
        if idle and _HAS_NO_ACCESS.search(sentence):
            return "it explains itself instead of answering"
        verb = english.opening_verb(self._view.request)
        offers = _OFFERS.match(sentence) and not (self.text or self._informs(sentence))
        echoes = _echoes(sentence, verb) and not english.only_asks(self._view.request)
        if self._worked and (offers or echoes):
            return "it repeats the request"
        talk = _SHOP_TALK.search(sentence)
        names = (tool.name for tool in self._view.tools if "_" in tool.name)
        if (talk and not self._sources.quotes(talk[0].split()[-1])) or any(
            name in sentence and name not in self._view.request for name in names
        ):
            return "it talks about tools instead of answering"
        return "it states a figure that has no source" if self._invents(sentence) else None

    def _invents(self, sentence: str) -> bool:
        tokens = re.findall(r"[\w@][\w@.#-]*\w", sentence)
        looked = self._worked or self._failed or _PERSONAL.search(self._view.request)
        if not looked:
            return False  # general knowledge has no source to hold it to
        if any(ID_SHAPE.fullmatch(each) and not self._sources.quotes(each) for each in tokens):
            return True
        return not all(map(self._is_founded, figures(sentence)))

    def _is_founded(self, number: float) -> bool:
        known = self._sources.numbers
        places = len(f"{number:f}".rstrip("0").partition(".")[2])
        return (
            (number <= _COUNTABLE and number.is_integer() and not self._failed)
            or self._sources.yields(number)
            or any(round(each, places) == number or each == number + 12 for each in known)
        )


def _still_failed(view: View) -> set[str]:
    """The tools with a failure in the last step that called them."""
    failed: set[str] = set()
    for message in view.turn:
        failed -= {call.name for call in message.calls}
        if message.role == "tool" and not message.ok and message.name:
            failed.add(message.name)
    return failed


def _goes_in_circles(text: str) -> bool:
    tail = text[-_LOOP_CHARS:]
    return len(set(words(tail))) > 2 and text[-_LOOP_CHARS * 50 :].count(tail) > _MOST_REFRAINS


def _echoes(sentence: str, verb: str) -> bool:
    """Whether it opens with the request's own order: "Add it to your cart"."""
    first, second = [*words(sentence), "", ""][:2]
    order = second in ("the", "a", "an", "for", "your", "my", "it", "me") and first != "set"
    return order and stem(first) == verb and not first.endswith(("ed", "ing")) and verb != "i"
