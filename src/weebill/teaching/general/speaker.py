"""Grammatical sentences from templates: articles, agreement, verb forms and contractions."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

from weebill.teaching.general.wording_files import Unfit, WordingRow, choose, columns, table

Words = Mapping[str, str]
"""A phrase by its form, such as a case or a tense. `""` is the form that serves for any other."""

PLACE = re.compile(r"\{([\w.]+)(?::(\w+))?\}")
_SEGMENT = re.compile(r"<([^<>]*)>")
_SIDE_BY_SIDE = re.compile(r"(<[^<>]*>)(<[^<>]*>)")
_VERBATIM = "\x02"
_SENTENCE_START = re.compile(r"(^|[.!?] |\n)([¿¡]?)([^\W\d])")
_CASES = ("", "n", "d", "of")
_DETERMINERS = ("the", "a", "this", "my", "plural", "all", "it", "gender")


def verbatim(text: str) -> str:
    """A value, which keeps its small letter at the start of a sentence."""
    return _VERBATIM + text if text[:1].islower() else text


class Noun(NamedTuple):
    article: str
    singular: str
    plural: str


class Speaker:
    def __init__(self, language: str, random: Random) -> None:
        self.language = language
        self.random = random
        self._file = table(language)
        self.grammar: WordingRow = self._file["grammar"]
        self.days: dict[str, str | None] = {}
        """The days that have been put into words, each with its name if that needs counting."""

    def speaks(self, cell: str) -> bool:
        return bool(cell) and self.language in columns(cell)

    def column(self, cell: str) -> str:
        if not self.speaks(cell):
            raise Unfit
        return columns(cell)[self.language]

    def pick(self, cell: str) -> str:
        return choose(self.column(cell), self.random)

    def first(self, cell: str) -> str:
        """For replies, which vary little: what a model must learn is to read."""
        return choose(self.column(cell), None)

    def frame(self, key: str) -> str:
        return choose(self._file["frames"][key], self.random)

    @functools.cached_property
    def plain(self) -> Speaker:
        """One who always takes the first wording."""
        return _PlainSpeaker(self.language, self.random)

    def say(self, key: str, /, **parts: str | Words) -> str:
        return self.fill(self.frame(key), parts)

    def two_forms(self, key: str, parts: Mapping[str, str]) -> Words:
        """With its preposition, and bare."""
        full, _, bare = self.fill(self.frame(key), parts).partition(" // ")
        return {"": full, "b": bare or full}

    def day_named_in(self, text: str) -> str | None:
        """If it has just one. "The day after tomorrow" does not also count as "tomorrow"."""
        longest_first = sorted(self.days, key=len, reverse=True)
        said = re.findall(rf"\b(?:{'|'.join(map(re.escape, longest_first))})\b", text)
        names = {self.days[each] for each in said if each}
        return names.pop() if len(names) == 1 else None

    def fill(self, wording: str, parts: Mapping[str, str | Words]) -> str:
        """Leaves out each segment in angle brackets that has a place with no part."""

        def segment(found: re.Match[str]) -> str:
            whole = all(name in parts for name, _ in PLACE.findall(found[1]))
            return f" {found[1]} " if whole else " "

        def place(found: re.Match[str]) -> str:
            part = parts[found[1]]
            if isinstance(part, str):
                return f"{self.grammar['of']} {part}" if found[2] == "of" else part
            return part[found[2]] if found[2] in part else part[""]

        return PLACE.sub(place, _SEGMENT.sub(segment, wording))

    def wording_for(self, template: str, given: set[str]) -> str:
        """A wording that says all that is given, and needs nothing more."""
        for _ in range(24):
            wording = choose(template, self.random)
            kept = _SEGMENT.sub(lambda found: found[1] * (places(found[1]) <= given), wording)
            if places(kept) == given:
                swap = self.random.random() < 0.35
                return _SIDE_BY_SIDE.sub(r"\2\1", wording) if swap else wording
        raise Unfit

    def finish(self, text: str) -> str:
        text = re.sub(r" +([,.?!:])(?!\w)", r"\1", re.sub(" +", " ", text)).strip()
        text = self.respelt(text)
        text = re.sub(r" ?\\n ?", "\n", text)
        text = _SENTENCE_START.sub(lambda found: found[1] + found[2] + found[3].upper(), text)
        return text.replace(_VERBATIM, "")

    def respelt(self, text: str) -> str:
        return self._rewritten("spelling", text)

    def subordinate(self, predicate: str) -> str:
        """A predicate as it stands after "if"."""
        return self._rewritten("subordinate", predicate)

    def _rewritten(self, section: str, text: str) -> str:
        for pattern, replacement in _rules(self.language, section):
            text = pattern.sub(replacement, text)
        return text

    def listed(self, items: Sequence[str], joint: str = "and") -> str:
        *rest, last = items
        return f"{', '.join(rest)} {self.grammar[joint]} {last}" if rest else last

    def number(self, value: float) -> str:
        return str(value).removesuffix(".0").replace(".", self.grammar["point"])

    def conjugated(self, phrase: str, parts: Mapping[str, str | Words]) -> Words:
        """Every form of a phrase that is written in the infinitive."""
        if self.grammar["verb"] == "last":
            rest, _, verb = phrase.rpartition(" ")
        else:
            verb, _, rest = phrase.partition(" ")
        prefix, _, verb = verb.rpartition("+")
        rest = self.fill(rest if "~" in rest else f"{rest} ~", parts)
        pieces = {str(at): form for at, form in enumerate(_verb_forms(self.language, verb))}
        pieces |= {
            "prefix": prefix,
            "zu": f"{prefix}zu" if prefix else "zu ",
            "rest": rest.replace("~", ""),
            "denied": rest.replace("~", self.grammar["not"]),
        }
        return {
            form.replace("infinitive", ""): self.fill(layout, pieces).strip()
            for form, layout in self._file["forms"].items()
        }

    def noun(self, cell: str, *, varied: bool = False) -> Noun:
        written = self.pick(cell) if varied else self.first(cell)
        article, _, rest = written.partition(" ")
        if article not in self._file["articles"]:
            article, rest = "the", written
        singular, _, plural = rest.partition("/")
        return Noun(article, singular, plural or f"{singular}s")

    def _determiner(self, noun: Noun, which: str) -> str:
        row = self._file["articles"][noun.article].split()
        return row[_DETERMINERS.index(which)].replace("_", " ").strip()

    def phrase(
        self, noun: Noun, which: str = "the", frame: str = "", **parts: str | Words
    ) -> Words:
        """A noun with a determiner in every case, set as `{it}` in a frame's wording."""
        head = noun.plural if which in ("plural", "all") else noun.singular
        cases = self._determiner(noun, which).split("/")
        if len(cases) == 1:
            cases = [*cases * 3, f"{self.grammar['of']} {cases[0]}"]
        wording, forms = self.frame(frame) if frame else "{it}", {}
        for case, article in zip(_CASES, cases, strict=True):
            text = self.fill(wording, {"it": f"{article} {head}", "noun": head, **parts})
            bare = case == "of" and "{it}" not in wording
            forms[case] = f"{self.grammar['of']} {text}" if bare else text
        return forms

    def name(self, text: str) -> Words:
        return {"": text, "of": f"{self.grammar['of']} {text}"}

    def mentioned_again(self, noun: Noun) -> Words:
        pronoun = self._determiner(noun, "it")
        forms = {**self.phrase(noun, self.random.choice(["the", "this"])), "n": pronoun}
        return {**forms, "": pronoun, "d": pronoun} if self.language == "en" else forms

    def is_feminine(self, noun: Noun) -> bool:
        return self._determiner(noun, "gender") == "f"

    def agreed(self, adjective: str, feminine: bool, *, plural: bool = False) -> str:
        for mark, endings in self._file.get("agreement", {}).items():
            adjective = adjective.replace(mark, endings.split()[feminine + 2 * plural].strip("_"))
        return adjective


class _PlainSpeaker(Speaker):
    def frame(self, key: str) -> str:
        return choose(self._file["frames"][key], None)


def closed(sentence: str) -> str:
    """So that another can follow."""
    return sentence if sentence.rstrip().endswith((".", "?", "!")) else f"{sentence}."


def places(wording: str) -> set[str]:
    return {name for name, _ in PLACE.findall(wording)}


@functools.cache
def _rules(language: str, section: str) -> list[tuple[re.Pattern[str], str]]:
    lines = table(language)["grammar"].get(section, "").strip().splitlines()
    pairs = (line.split(" -> ") for line in lines)
    return [(re.compile(pattern), new.replace("_", " ")) for pattern, new in pairs]


@functools.cache
def _verb_forms(language: str, verb: str) -> tuple[str, ...]:
    """By the longest ending that is listed. An irregular verb is listed whole."""
    endings = table(language)["verbs"]
    for at in range(len(verb) + 1):
        if forms := endings.get(f"-{verb[at:]}") or (endings.get(verb) if at == 0 else None):
            return (verb, *(verb[:at] + form for form in forms.split()))
    raise ValueError(f"wording/{language}.ini does not conjugate {verb!r}")
