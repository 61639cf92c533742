"""Finds the ids, addresses and paths that a conversation already holds."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from weebill.calling.grounding import ID_SHAPE
from weebill.calling.parameters import parameters
from weebill.calling.supplying import ID_TERMS, PATH_TERMS, Need, needs, suppliers
from weebill.calling.view import data_of, exchanges
from weebill.calling.words import stem, terms, words
from weebill.core.jsonable import as_text
from weebill.core.messages import Call, Message
from weebill.tools.definition import Tool

_TOKEN = re.compile(r"[\w@][\w@.+-]*\w|\w")
_QUANTITY = re.compile(r"[\d.]+(am|pm|st|nd|rd|th|k|[kmc]?[mg]|[kmg]b|x|h|s)|\d+([.-]\d+)+", re.I)
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w-]+")
_LABELLED = re.compile(r"(?:(?<![^\W_])id(?: is)?[\s:=]+#?|#)(?=[\w-]*\d)([\w-]+)", re.I)
_SHAPES = {
    "email": re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"),
    "phone": re.compile(r"(?<![\w-])(?!\d{4}-\d\d-\d\d)\+?\(?\d[\d ()-]{5,}\d"),
    "path": re.compile(r"(?<![\w~./\\-])[\w~./\\-]*(?:\w\.[A-Za-z]\w{0,4}\b|\w/[\w./-]*\w)"),
}


@dataclass(frozen=True)
class Found:
    """A value in a result, with the record that it belongs to and the call that gave it."""

    value: Any
    record: Any
    call: Call | None = None


def found_in(
    messages: Sequence[Message], tool: Tool, need: Need, tools: Sequence[Tool]
) -> list[Found]:
    """The values of the right kind in the latest results that hold any."""
    supplying = {each.name: each.description for each in suppliers(tool, need, tools)}
    found: list[Found] = []
    source = None
    for call, result in reversed(list(exchanges(messages))):
        if source in (None, call.name) and result.ok:
            about = call.name in supplying or bool(need.subject & set(terms(call.name)))
            fresh = list(_in_arguments(call, result, need, tools))
            wording = f"{call.name} {supplying.get(call.name, '')}"
            fresh = fresh or list(_in_result(wording, result, need, about))
            found = [replace(each, call=call) for each in fresh] + found
            source = call.name if fresh else source
    return list({as_text(each.value): each for each in found}.values())


def _in_arguments(
    call: Call, result: Message, need: Need, tools: Sequence[Tool]
) -> Iterator[Found]:
    """A call that was about one such thing makes that thing the topic."""
    for other in (each for tool in tools if tool.name == call.name for each in needs(tool)):
        same = other.kind == need.kind and other.subject & need.subject
        if same and other.parameter.name in call.arguments:
            yield Found(call.arguments[other.parameter.name], data_of(result))


def _in_result(wording: str, result: Message, need: Need, about: bool) -> Iterator[Found]:
    data = data_of(result)
    if isinstance(data, dict | list):
        yield from _under(data, about, need)
    elif need.kind == "id" and about and "id" in words(wording) and " " not in str(data):
        yield from [Found(data, data)] if data else []
    else:
        for line in str(data).splitlines():
            on_topic = about or need.subject & set(terms(line)) or need.kind == "email"
            yield from (Found(each, line) for each in _shaped(line, need) if on_topic)


def _shaped(text: str, need: Need) -> list[str]:
    if need.kind != "id":
        rest = text if need.kind == "email" else _SHAPES["email"].sub("", text)
        return _SHAPES[need.kind].findall(rest)
    coded = (each for each in _TOKEN.findall(text) if _CODE.fullmatch(each))
    return _LABELLED.findall(text) or [each for each in coded if not _QUANTITY.fullmatch(each)]


def _under(data: Any, about: bool, need: Need) -> Iterator[Found]:
    """`about` says whether this level of the data describes the wanted kind of thing."""
    if isinstance(data, list):
        for item in data:
            if about and isinstance(item, str):
                yield from (Found(each, item) for each in _shaped(item, need)[:1])
            yield from _under(item, about, need)
    elif isinstance(data, dict):
        for key, value in data.items():
            named = set(terms(key))
            if about and need.kind == "id" and ID_SHAPE.fullmatch(key):
                yield Found(key, value)
            elif isinstance(value, dict | list):
                yield from _under(value, bool(named & need.subject) or about, need)
            elif type(value) in (str, int) and _is_key(key, str(value), about, need):
                yield Found(value, data)


def _is_key(key: str, value: str, about: bool, need: Need) -> bool:
    named = set(terms(key))
    if need.kind == "path":
        return bool(named & PATH_TERMS) or (about and key == "name")
    if need.kind != "id":
        fitting = need.kind == "email" or named & (need.subject | ID_TERMS | {"mobil", "tel"})
        return bool(fitting and _SHAPES[need.kind].fullmatch(value))
    if key == need.parameter.name and named - ID_TERMS:
        return True
    if named and named <= ID_TERMS:
        return about
    shaped = named & ID_TERMS or any(map(str.isdigit, value))
    return bool(shaped and named & need.subject and named <= need.subject | ID_TERMS)


def in_full(value: str, need: Need, past: Sequence[Message]) -> str:
    """After a question about "K-104", "and 105?" means "K-105"."""
    used = [call.arguments.get(need.parameter.name) for call, _ in exchanges(past)]
    before = re.fullmatch(rf"([A-Za-z]+[-_]?)\d{{{len(value)}}}", str(used[-1] if used else ""))
    return before[1] + value if before and value.isdigit() else value


def _is_an_ending(token: str, text: str) -> bool:
    return bool(re.search(rf"\b(ending|ends)( in| with)? {re.escape(token)}", text))


def named_in(text: str, tool: Tool, need: Need, tools: Sequence[Tool]) -> list[str]:
    """The words of a request that may be this value, leaving out those said to be another's."""
    if need.kind != "id":
        return _shaped(text, need)
    others = {term for other in tools for each in needs(other) for term in each.subject}
    counts = any(
        each.types & {"integer", "number"} and each.name != need.parameter.name
        for each in parameters(tool)
    )
    labels = need.subject | ID_TERMS | set(terms(need.parameter.note)[:1])
    tokens = _TOKEN.findall(text)
    named = []
    for index, token in enumerate(tokens):
        before = [stem(word) for word in words(" ".join(tokens[max(index - 2, 0) : index]))[-2:]]
        labelled = set(before) & labels or f"#{token}" in text
        if "@" in token or _QUANTITY.fullmatch(token) or not any(map(str.isdigit, token)):
            continue
        if set(before[-1:]) & (others - labels) or _is_an_ending(token, text):
            continue
        if token.isdigit() and counts:
            labelled = set(before[-1:]) & labels or f"#{token}" in text
        bare = len(token) > 2 and not (token.isdigit() and counts) and f"${token}" not in text
        named += [token] if labelled or bare or not token[0].isdigit() else []
    return list(dict.fromkeys(named))
