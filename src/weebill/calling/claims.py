"""Tells whether a sentence reports an action that did not happen. English only."""

from __future__ import annotations

import re

from weebill.calling import english, verbs
from weebill.calling.sources import Sources
from weebill.calling.view import View
from weebill.calling.words import stem, terms, words

DENIAL = re.compile(
    r"n't|\b(not|no|cannot|unable|never|nothing|fail\w*|error|sorry|unfortunately|already|if"
    r"|insufficient|unavailable|invalid|declined|denied|unknown|issue|problem|down|timed)\b",
    re.I,
)
_SAYS_I_DID = re.compile(
    r"\b(?:I|we)('ve| have|'ll| will|'m| am)?(?: \w+ly| now| just| also| already"
    r"| gone ahead and)* (\w+)",
    re.I,
)
_SAYS_IT_IS_DONE = re.compile(
    r"\b(?:ha(?:s|ve)(?: now)? been|(?:is|are) (?:now|being)|was|were|will be|is|are|successfully)"
    r"(?: \w+ly)? (\w+)|^\W*(\w+ed)\b",
    re.I,
)
_JUST_NOW = re.compile(r"\b(been|now|being|will|successfully)\b", re.I)
_AND_DID = re.compile(r"(?:,|\band)(?: then| also)? (\w+)", re.I)
_CLAUSE_END = re.compile(r";|,? (?:but|however|so)\b|, (?=if|and|I\b)", re.I)
_SUPPOSES = re.compile(r"\b(if|once|when|until|whether|before|unless|should|wish)\b", re.I)
_ALL_DONE = re.compile(r"\W*((ok|okay|sure|all|it's|that's|it is)\W+)*(done|all set)\b", re.I)
_SUCCEEDED = re.compile(r"\W*\w+ (successful|completed?)\W*$", re.I)
_UNSPECIFIC = english.stems("process complete confirm initiate arrange handle")


class Claims:
    """`worked` and `failed` name the turn's tools. `strict` also bars what never ran."""

    def __init__(self, view: View, worked: set[str], failed: set[str], *, strict: bool) -> None:
        acting = [tool for tool in view.tools if english.may_act(tool, view.request)]
        done = [tool for tool in acting if tool.name in worked]
        left = [t for t in acting if t.name in failed or (strict and t.name not in worked)]
        borne_out = {verb for tool in done for verb in english.action_verbs(tool)}
        borne_out |= {verb for tool in done for verb in terms(tool.name)[:1]}
        akin = {verb for tool in done for verb in verbs.akin(tool)}
        self.acted = bool(done)
        self.undone = {verb for tool in left for verb in english.action_verbs(tool)} - borne_out
        if not failed:  # a timer that was started may be said to be set
            self.undone -= akin
        self._worked, self._failed = worked, failed
        asks = english.may_ask(view.request) and not verbs.ordered(view.request)
        self._asks = asks or english.only_asks(view.request)
        self._strict, self._idle = strict, strict and not done
        self._barred = set(self.undone)
        if self._idle:
            # When nothing at all was changed, every verb of change is a false claim.
            self._barred |= english.CHANGING_VERBS
            if verbs.needs_a_tool(view.request) or failed:
                self._barred |= verbs.ORDERS | _UNSPECIFIC
            self._barred |= {verb for tool in acting for verb in terms(tool.name)[:1]}
            self._barred |= verbs.opening(view.request) - english.LOOKING_VERBS
            if not self._asks and (verb := english.opening_verb(view.request)):
                self._barred |= {verb} - english.LOOKING_VERBS - set(terms(" ".join(worked)))
            self._barred |= verbs.ORDERS if worked else set()
        # After it has said what was done, a small model goes on to what was not.
        self._embroidered = set()
        if strict and done:
            self._embroidered = set(english.CHANGING_VERBS - borne_out - akin)
        self._ordered = strict and verbs.needs_a_tool(view.request)

    def overstates(self, sentence: str, reported: Sources, *, informs: bool) -> bool:
        """`reported` holds the results, and `informs` says whether the reply draws on them."""
        if not self._strict and DENIAL.search(sentence):
            return False  # "I sent it, but that failed" is how a better model may put it
        if self._idle and self._ordered and _ALL_DONE.match(sentence):
            return True
        if self._idle and _SUCCEEDED.match(sentence):
            return True
        clauses = _CLAUSE_END.split(sentence)
        stated = clauses[:-1] if sentence.endswith("?") else clauses
        # "It has been sent" may answer a question, if it comes with what was found.
        bare = bool(self._worked) and not informs
        about_now = bool(self._failed) or bare or not self._asks
        return any(
            self._says_i_did(clause) or self._says_it_is_done(clause, reported, about_now)
            for clause in stated
        )

    def embroiders(self, sentence: str, reported: Sources) -> bool:
        """Whether a further sentence tells of a change that no result speaks of."""
        told = map("".join, _SAYS_IT_IS_DONE.findall(sentence))
        return any(
            _is_past(word) and _verb(word) in self._embroidered and not reported.quotes(word)
            for word in told
        )

    def reports_an_action(self, text: str) -> bool:
        return any(_is_past(word) for _, word in _SAYS_I_DID.findall(text))

    def _says_i_did(self, clause: str) -> bool:
        for found in _SAYS_I_DID.finditer(clause):
            auxiliary, word = found.groups()
            hedged = _SUPPOSES.search(clause[: found.start()]) or DENIAL.fullmatch(word)
            intends = auxiliary and not _is_past(word) and DENIAL.search(clause)
            if hedged or intends or not (auxiliary or _is_past(word)):  # not "we sell pans"
                continue
            further = filter(_is_past, _AND_DID.findall(clause[found.end() :]))
            if any(_verb(each) in self._barred for each in (word, *further)):
                return True
        return False

    def _says_it_is_done(self, clause: str, reported: Sources, about_now: bool) -> bool:
        # "It is set for nine" answers a question; "it has been set" may not.
        barred = self._barred if about_now else self.undone if _JUST_NOW.search(clause) else set()
        return not DENIAL.search(clause) and any(
            _is_past(word) and _verb(word) in barred and not reported.quotes(word)
            for word in map("".join, _SAYS_IT_IS_DONE.findall(clause))
        )


def _is_past(word: str) -> bool:
    return word.lower() in english.IRREGULAR_PASTS or word.endswith("ed")


def _verb(word: str) -> str:
    plain = re.sub("yed$", "y", "".join(words(word)))
    return stem(english.IRREGULAR_PASTS.get(plain, plain))
