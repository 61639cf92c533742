"""Traces a call's arguments to the conversation, to tell what was said from what was invented."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from weebill.calling import english, moments
from weebill.calling.parameters import COMPOSED, GENERIC, Parameter, members, parameters
from weebill.calling.sources import Sources
from weebill.calling.words import FILLERS, terms, words
from weebill.core.jsonable import Json
from weebill.tools.definition import Tool

ID_SHAPE = re.compile(
    r"[A-Za-z]{1,6}[-_#]?\d{2,}|[A-Za-z]{1,6}-\d+|[^@\s]+@[^@\s]+\.\w+|[0-9a-f-]{32,36}"
)
_PROSE = COMPOSED - {"code", "key", "label", "path", "title", "value"}
_TIMED = {"date", "time", "day", "when", "due", "start", "end", "datetime", "deadline", "until"}
_NONE_AT_ALL = re.compile(r"\b(no|not|without|free)\b|n't", re.I)
_LEAVES = re.compile(r"\b(off|out of|stop|was|were|longer)\b", re.I)
_MINUS = re.compile(r"minus|negative|below|(?<!\w)[-−]\d", re.I)
_SHORT_CODE = re.compile(r"[A-Z]{2,4}|[a-z]{1,3}")  # EUR, NY or es
_ISO_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)")
_PARAPHRASES = {
    "daily": r"(every|each) (day|night|morning|evening)",
    "weekly": r"(every|each) (week|\w+day)",
    "monthly": r"(every|each) month",
    "edit": r"chang\w+",
    "on": r"(turn|switch)\w* (\w+ ){0,3}on",
    "off": r"(turn|switch)\w* (\w+ ){0,3}off",
}
_HALF = 0.5


@dataclass
class Grounded:
    arguments: Json = field(default_factory=dict)
    dropped: Json = field(default_factory=dict)
    """Optional arguments that nothing supports."""
    invented: list[Parameter] = field(default_factory=list)
    """Required parameters whose value nothing supports."""


def ground(tool: Tool, arguments: Json, sources: Sources) -> Grounded:
    result = Grounded()
    _ground_fields(parameters(tool), arguments, sources, result, result.arguments)
    return result


def _ground_fields(
    fields: Sequence[Parameter], given: Json, sources: Sources, result: Grounded, kept: Json
) -> None:
    known = {parameter.name: parameter for parameter in fields}
    for name, value in given.items():
        parameter = known.get(name)
        if parameter is None:
            kept[name] = value
            continue
        if isinstance(value, dict) and len(parameter.options) == 1:
            inner: Json = {}
            _ground_fields(
                members(parameter.options[0], parameter.root), value, sources, result, inner
            )
            value, supported = inner, bool(inner) or parameter.required
        else:
            value = _respelled(parameter, value, sources)
            supported = supports(sources, parameter, value)
            may_repeat = parameter.required and "new" not in words(name)
            supported &= may_repeat or not _is_borrowed(sources, parameter, value, kept)
        if supported or parameter.required:
            kept[name] = value
            result.invented += [] if supported else [parameter]
        else:
            result.dropped[name] = value


def _is_borrowed(sources: Sources, parameter: Parameter, value: Any, others: Json) -> bool:
    """Whether the value is there only as a part of another argument."""
    named = not parameter.required and _is_mentioned(sources, parameter)
    if not isinstance(value, str) or parameter.choices or named:
        return False
    names = (each for key, each in others.items() if not set(words(key)) & COMPOSED - {"path"})
    within = any(
        isinstance(each, str) and sources.quotes(each) and Sources([each]).quotes(value)
        for each in names
    )
    return within and sources.count(value) == 1


def _respelled(parameter: Parameter, value: Any, sources: Sources) -> Any:
    if type(value) in (int, float) and value < 0:  # a model writes -16 for "down to 16"
        lowered = sources.quotes(f"down to {-value}".removesuffix(".0")) and not _MINUS.search(
            sources.text
        )
        return -value if lowered else value
    if not isinstance(value, str) or parameter.choices or sources.quotes(value):
        return value
    if (bare := re.sub("^/?path/to/", "", value)) != value and sources.quotes(bare):
        return bare
    if _ISO_DATE.fullmatch(value) and not _supports_time(sources, value):
        days = moments.dates(sources.conversation.text, sources.text)
        sure = len(days) == 1 and not moments.leaves_days_open(sources.conversation.text)
        return str(days[0]) if sure and parameter.required else value
    if value.startswith("/") and {"folder", "directory", "dir"} & set(words(parameter.name)):
        places = re.findall(r"\b(?:in)?to /?(\w[\w/-]*)", sources.conversation.text)
        named = [each for each in places if f"/{each}/" in f"{value}/"]
        invented = not all(sources.quotes(each) for each in value.split("/") if each)
        return f"/{named[0]}" if named and invented else value
    said, _, added = value.rpartition(",")
    if added.strip() in parameter.suggested and len(added) > 4 and sources.quotes(said):
        return said  # the rest is from the description
    spaced = value.replace("_", " ")
    if sources.quotes(spaced) and "_" not in parameter.note and not parameter.names_something:
        return spaced if not set(words(parameter.name)) & COMPOSED else value
    code = ID_SHAPE.fullmatch(value) or (value.isupper() and value.isalpha() and len(value) > 6)
    return (code and sources.respelled(value)) or value


def unmixed(value: Any, now: Sources, sources: Sources) -> Any:
    """After a turn about a red kettle, a model that is asked for a teapot writes "red teapot"."""
    if not isinstance(value, str) or value.count(" ") != 1 or sources.quotes(value):
        return value
    carried, asked = value.split(" ")
    mixed = now.quotes(asked) and sources.quotes(carried) and not now.quotes(carried)
    return asked if mixed and carried.islower() and asked.islower() else value


def narrowed(sources: Sources, parameter: Parameter) -> list[Any]:
    """The few values that the conversation leaves open, if the parameter lists its values."""
    if parameter.types == {"integer"}:
        codes = {
            int(code) for code in re.findall(r"(?<![\w.-])\d{1,4}(?![\w-]|\.\d)", parameter.note)
        }
        listed = [code for code in sorted(codes) if _is_listed(sources, parameter, code)]
        if listed and len(codes) > 1 and (parameter.choices or parameter.names_something):
            return listed
    if parameter.required:
        return []
    return [choice for choice in parameter.choices if supports(sources, parameter, choice)]


def aimed_at(text: str, parameter: Parameter) -> list[Any]:
    """The one choice that the text names as its aim, as in "mark it as urgent"."""
    said, names = Sources([text]), [str(each).replace("_", " ") for each in parameter.choices]
    named = [at for at, name in enumerate(names) if said.quotes(name)]
    if len(named) != 1 or _NONE_AT_ALL.search(text) or english.SEVERAL.search(text):
        return []
    aim = re.search(rf"\b(to|as|on|into|onto) {re.escape(names[named[0]])}\W*$", text, re.I)
    return [parameter.choices[named[0]]] if aim and not _LEAVES.search(text) else []


def could_be_meant(sources: Sources, parameter: Parameter) -> bool:
    """False if no value at all of an optional parameter would be supported."""
    if parameter.choices:
        return any(supports(sources, parameter, choice) for choice in parameter.choices)
    if parameter.types == {"boolean"}:
        return supports(sources, parameter, True)
    if parameter.is_numeric:
        return bool(sources.numbers) or _is_mentioned(sources, parameter)
    return True


def supports(sources: Sources, parameter: Parameter, value: Any) -> bool:
    """Whether the value was said, or may rightly be composed or converted from what was."""
    if isinstance(value, list):
        items = parameter.inner(parameter.name, parameter.options[0].get("items"), False)
        found = [supports(sources, items, item) for item in value]
        enough = all(found) if items.names_something else sum(found) >= _HALF * len(found)
        return enough if value else parameter.required
    if isinstance(value, dict):
        return any(supports(sources, parameter.inner(k, {}, False), v) for k, v in value.items())
    if value is None or value == "":
        return parameter.required and value is None
    if isinstance(value, bool):
        return (
            parameter.required or _is_mentioned(sources, parameter) or _is_noted(sources, parameter)
        )
    if parameter.choices:
        return parameter.required or _is_chosen(sources, parameter, value)
    if parameter.names_something or ID_SHAPE.fullmatch(str(value)):
        slug = not re.search(r"[\d@]", str(value)) and sources.share(str(value)) == 1
        return (
            slug
            or sources.quotes(str(value))
            or _is_listed(sources, parameter, value)
            or _is_digits(sources, value)
        )
    if isinstance(value, str):
        return _supports_text(sources, parameter, value)
    if value == 0 and _is_mentioned(sources, parameter) and _NONE_AT_ALL.search(sources.text):
        return True
    return sources.yields(value) if parameter.required else sources.converts(value)


def _supports_text(sources: Sources, parameter: Parameter, value: str) -> bool:
    named = set(words(parameter.name))
    if parameter.is_echoed_by(value) and not sources.quotes(value):
        return False
    if re.match(r"\d{4}-\d\d|\d\d?:\d\d", value):
        return sources.conversation.quotes(value) or _supports_time(sources, value)
    # Half of an optional value may be there by chance. What follows a comma is often added.
    said = sources.share(value) > _HALF or sources.share(value.partition(",")[0]) == 1
    if said or (parameter.required and named & COMPOSED):
        return True
    if parameter.required and parameter.lists(value):
        return True
    if named & _TIMED:
        return _supports_time(sources, value)
    if _SHORT_CODE.fullmatch(value):
        initials = "".join(word[0] for word in words(sources.text) if word not in FILLERS)
        short = value.lower()
        starts = any(term.startswith(short[:2]) for term in sources.terms)
        return (
            parameter.required or _is_mentioned(sources, parameter) or short in initials or starts
        )
    return sources.share(value) > 0 and (parameter.required or bool(named & _PROSE))


def _supports_time(sources: Sources, value: str) -> bool:
    """That the instruction gives today's date does not say when something is to happen."""
    said = sources.conversation
    cues = [found[0] for found in english.TIME.finditer(said.text)]
    parts = [int(part) for part in re.findall(r"\d+", value) if int(part)]
    stated = any(said.states(part) or said.states(part % 12) for part in parts)
    if day := _ISO_DATE.match(value):
        counted = moments.today_in(sources.text) and any(not cue.isdigit() for cue in cues)
        named = day[0] in map(str, moments.dates(said.text, sources.text))
        year, month, nth = map(int, day.groups())
        placed = said.states(month) or re.search(rf"\b{nth}(st|nd|rd|th)\b", said.text)
        return bool(counted or named or said.states(year) or (placed and said.states(nth)))
    if re.fullmatch(r"\d\d?:\d\d(:\d\d)?( ?[ap]m)?", value, re.I):
        return stated or bool(english.TIME_OF_DAY.search(said.text))
    return stated or any(not cue.isdigit() for cue in cues) or bool(cues and sources.quotes(value))


def _is_chosen(sources: Sources, parameter: Parameter, choice: Any) -> bool:
    if not isinstance(choice, str):
        named = _is_mentioned(sources, parameter) or _is_listed(sources, parameter, choice)
        return named or sources.converts(choice)
    # Words that every choice has tell none of them apart.
    others = [set(terms(str(other))) for other in parameter.choices if other != choice]
    own = set(terms(choice)) - (set.intersection(*others) if others else set())
    short = len(choice) <= 3 and _supports_text(sources, parameter, choice)
    other_words = _PARAPHRASES.get("".join(words(choice)[-1:]))
    if other_words and re.search(rf"\b{other_words}\b", sources.conversation.text, re.I):
        return True
    return sources.quotes(choice.replace("_", " ")) or any(map(sources.mentions, own)) or short


def _is_mentioned(sources: Sources, parameter: Parameter) -> bool:
    return any(sources.mentions(term) for term in terms(parameter.name) if term not in GENERIC)


def _is_noted(sources: Sources, parameter: Parameter) -> bool:
    return sources.share(parameter.note.split(".")[0]) >= _HALF


def _is_listed(sources: Sources, parameter: Parameter, value: Any) -> bool:
    """A description may say which value stands for what. A bare example of one is no source."""
    entries = re.split(r"[,;]|\. ", parameter.note)
    named = set(terms(parameter.name)) | {"exampl"}
    return any(
        Sources([entry]).quotes(str(value))
        and any(
            sources.mentions(term)
            for term in set(terms(entry)) - named
            if term.isalpha() and len(term) > 2
        )
        for entry in entries
    )


def _is_digits(sources: Sources, value: Any) -> bool:
    """A phone number or the like, with other punctuation."""
    digits = re.sub(r"[\s()+.-]", "", str(value))
    return len(digits) > 6 and digits.isdigit() and digits in re.sub(r"[ ()+.-]", "", sources.text)
