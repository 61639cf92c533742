"""Reads calls out of what a model wrote, in whichever family's syntax. No `eval`."""

from __future__ import annotations

import ast
import contextlib
import re
from typing import Any

from weebill.core.jsonable import Json, as_json
from weebill.core.lenient_json import (
    FENCE,
    STRING,
    Unreadable,
    closing_index,
    find_value,
    literal_value,
    parse_python,
    read_value,
)
from weebill.models.contract import ProposedCall

_NAME_KEYS = ("name", "tool", "tool_name", "function", "action")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input", "action_input", "params")
_WRAPPER_KEYS = ("tool_calls", "calls", "tool_call", "function_call", "functionCall", "function")
_LIST_OF_CALLS = re.compile(r'\s*(```\w*\s*)?((\{\s*"\w*calls"\s*:\s*)?\[)?')
_KEYWORD = re.compile(
    rf"""(?:"{{3}}.*?"{{3}}|'{{3}}.*?'{{3}})|{STRING}|'(?:[^'\\]|\\.)*+'|\b(\w++)\s*=""", re.S
)
_XML_FUNCTION = re.compile(
    r"<(function|invoke)(?:=| name=\")([^>\"\s]+)\"?>((?:<!\[CDATA\[.*?\]\]>|.)*?)</\1>", re.S
)
_XML_PARAMETER = re.compile(
    r"<param(?:eter)?(?:=| name=\")([^>\"\s]+)[^>]*>"
    r"(?:<!\[CDATA\[(.*?)\]\]>|\n?(.*?)\n?)</param(?:eter)?>",
    re.S,
)
_KEY_AND_VALUE = re.compile(r"<arg_key>(.*?)</arg_key>\s*<arg_value>(.*?)</arg_value>", re.S)
_NAME_THEN_KEYS = re.compile(r"([\w.:/-]+)\s*(<arg_key>.*</arg_value>)", re.S)
_GEMMA_CALL = re.compile(r"call:([\w.:/-]+)(\{.*)", re.S)
_GEMMA_PART = re.compile(rf"""(<\|"\|>|<escape>)(.*?)\1|{STRING}|([^\s{{}}\[\],:<"]+)(?=:)""", re.S)
_PRINTED = re.compile(r"print\((?:default_api\.)?([\w.]+\(.*\))\)", re.S)  # Gemma 3's
_NAME_THEN_SEPARATOR = re.compile(  # DeepSeek's, old and new
    r"(?:function<｜tool▁sep｜>([\w.:/-]+)\s*```\w*|([\w.:/-]+)<｜tool▁sep｜>)\s*(\{.*\})[\s`]*",
    re.S,
)
_NAME_THEN_JSON = re.compile(
    r"(?:Action:\s*)?([\w.:/-]+?)\s*(?:\[CALL_ID\]\w+)?(?:\[ARGS\]|Action Input:)?\s*(\{.*)", re.S
)


def read_arguments(raw: str | Json) -> Json:
    value: Any = raw
    for _ in range(2):  # they may have been encoded twice
        if isinstance(value, str):
            value = read_value(value) if value.strip() else {}
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise Unreadable("they must be one JSON object")
    return value


def read_calls(text: str, between: str = "") -> list[ProposedCall]:
    """The calls in a text that holds nothing else but the mark `between`. Raises `Unreadable`."""
    text = text.strip()
    if fenced := FENCE.fullmatch(text):
        text = fenced[1].strip()
    if printed := _PRINTED.fullmatch(text):
        text = printed[1]
    if separated := _NAME_THEN_SEPARATOR.fullmatch(text):
        return [ProposedCall(separated[1] or separated[2], separated[3])]
    if functions := _XML_FUNCTION.findall(text):
        return [ProposedCall(name, _xml_arguments(body)) for _, name, body in functions]
    if keyed := _NAME_THEN_KEYS.fullmatch(text):
        return [ProposedCall(keyed[1], dict(_KEY_AND_VALUE.findall(keyed[2])))]
    if gemma := _GEMMA_CALL.fullmatch(text):
        return [ProposedCall(gemma[1], _GEMMA_PART.sub(_quoted, gemma[2]))]
    if re.match(r"\[?\s*[\w.-]+\(", text):
        return _python_calls(text)
    if named := _NAME_THEN_JSON.fullmatch(text):
        return [ProposedCall(named[1], named[2])]
    calls = []
    while text:
        end = closing_index(text) or len(text)
        calls += _calls_in(read_value(text[:end]))
        text = text[end:].lstrip(" \t\r\n,;}]").removeprefix(between).lstrip()
    return calls


def calls_found(text: str) -> list[ProposedCall]:
    """The calls in a reply that may have a fence or prose around them. Raises `Unreadable`."""
    return _calls_in(find_value(text))


def whole_calls(text: str) -> list[ProposedCall]:
    """The calls that come before the torn end of a list of them."""
    calls: list[ProposedCall] = []
    opening = _LIST_OF_CALLS.match(text)
    start = opening.end() if opening else 0
    with contextlib.suppress(Unreadable):
        while end := closing_index(text, start):
            calls += read_calls(text[start:end].lstrip(" \t\r\n,;"))
            start = end
    return calls


def _xml_arguments(body: str) -> Json | str:
    found = _XML_PARAMETER.findall(body)
    if found and "<param" in _XML_PARAMETER.sub("", body):
        raise Unreadable("a parameter is not closed")
    return {name: verbatim or plain for name, verbatim, plain in found} or body


def _quoted(part: re.Match[str]) -> str:
    """Gemma marks strings with a token of its own, and leaves keys bare."""
    return as_json(part[2] if part[1] else part[3]) if part[1] or part[3] else part[0]


def _calls_in(value: Any) -> list[ProposedCall]:
    if isinstance(value, list):
        return [call for item in value for call in _calls_in(item)]
    if isinstance(value, dict):
        for key in _WRAPPER_KEYS:
            if isinstance(value.get(key), dict | list):
                return _calls_in(value[key])
        name = next((value[key] for key in _NAME_KEYS if isinstance(value.get(key), str)), None)
        arguments = [value[key] for key in _ARGUMENT_KEYS if key in value]
        if name and (arguments or len(value) == 1):
            return [ProposedCall(name, arguments[0] if arguments else {})]
    raise Unreadable('a call needs a "name" and "arguments"')


def _python_calls(text: str) -> list[ProposedCall]:
    """Neither a tool's name nor an argument's, such as `from`, need be one that Python takes."""
    listed = text.startswith("[")
    if listed and closing_index(text) != len(text):
        raise Unreadable("it stops before its end, or is nested too deeply")
    calls, rest = [], text[1:-1].strip() if listed else text
    while rest:
        named = re.match(r"[\w.-]+(?=\()", rest)
        end = named and closing_index(rest, named.end())
        if not (named and end):
            raise Unreadable("it is not a whole call")
        given = _KEYWORD.sub(lambda k: f"{k[1]}_=" if k[1] else k[0], rest[named.end() : end])
        node = parse_python(f"call{given}")
        calls.append(ProposedCall(named[0], _python_arguments(node)))
        rest = rest[end:].lstrip(" \t\r\n,;")
    return calls


def _python_arguments(node: ast.expr) -> Json:
    match node:
        case ast.Call(args=[ast.Dict() as whole], keywords=[]):
            return dict(literal_value(whole))
        case ast.Call(args=[], keywords=keywords) if all(each.arg for each in keywords):
            return {str(each.arg)[:-1]: literal_value(each.value) for each in keywords}
    raise Unreadable("every argument needs its name")
