"""Reads the JSON that a model wrote. It forgives slips of spelling, and never uses `eval`."""

from __future__ import annotations

import ast
import contextlib
import json
import re
import warnings
from typing import Any

from weebill.core.jsonable import as_json, read_float

MAX_NESTING = 64
MAX_CHARS = 4_000_000

_LONGEST_REPAIR = 100_000
_CONSTANTS = {"true": True, "false": False, "null": None}
FENCE = re.compile(r"```[\w-]*[ \t]*\n?(.*?)```", re.S)
STRING = r'"(?:[^"\\]|\\.)*+"'
_BRACKET_OR_STRING = re.compile(
    rf"""[{{\[(]|[}}\])]|{STRING}|(?<![^\W_])'(?:[^'\\]|\\.)*+'|(?P<open>"|(?<![^\W_])')""", re.S
)
_SLIP = re.compile(rf"{STRING}|\b(True|False|None)\b|(,)(?=\s*[}}\]])", re.S)
_JSON_SPELLING = {"True": "true", "False": "false", "None": "null", ",": ""}
_COMMENT = re.compile(rf"({STRING})|(?<=\s)//[^\n]*|/\*.*?\*/", re.S)
_GAP = re.compile(rf"{STRING}|(:\s*[,}}]|\.\.\.)", re.S)


class Unreadable(ValueError):
    """The text holds no whole value."""


def closing_index(text: str, start: int = 0) -> int | None:
    """The index just past the bracket that closes the one at `start`."""
    depth = 0
    for found in _BRACKET_OR_STRING.finditer(text, start):
        if found[0] in "{[(":
            depth += 1
        elif found[0] in "}])":
            depth -= 1
            if depth == 0:
                return found.end()
        if found["open"] or depth > MAX_NESTING:
            return None
    return None


def read_value(text: str) -> Any:
    """One JSON value, forgiving Python's spelling and loose commas but never a missing end."""
    text = text.strip()
    if len(text) > MAX_CHARS:
        raise Unreadable(f"it is longer than {MAX_CHARS:,} characters")
    if text[:1] in ("{", "[") and closing_index(text) is None:
        raise Unreadable("it stops before its end, or is nested too deeply")
    with contextlib.suppress(ValueError):
        return _json(text)
    with contextlib.suppress(Unreadable):
        if "\\" not in text or "'" in text:  # where the two spellings agree, or it is Python's
            return literal_value(parse_python(text))
    with contextlib.suppress(ValueError):
        return _json(_SLIP.sub(lambda slip: _JSON_SPELLING.get(slip[0], slip[0]), text))
    if text[:1] not in ("{", "[") or closing_index(text) != len(text):
        raise Unreadable("it is not JSON")
    return _repaired(_COMMENT.sub(r"\1", text))


def _json(text: str) -> Any:
    return json.loads(text, strict=False, parse_constant=str, parse_float=read_float)


def _repaired(text: str) -> Any:
    """Only punctuation is mended. The library would also drop the `+ 5` of `12 + 5`."""
    import json_repair

    if len(text) > _LONGEST_REPAIR:
        raise Unreadable(f"it is not JSON, and only {_LONGEST_REPAIR:,} characters can be mended")
    if any(gap[1] for gap in _GAP.finditer(text)):
        raise Unreadable("it is not JSON")
    repaired = json_repair.loads(text)
    if not repaired or _content(as_json(repaired)) != _content(text):
        raise Unreadable("it is not JSON")
    return repaired


def _content(text: str) -> str:
    plain = re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), text)
    plain = _SLIP.sub(lambda slip: _JSON_SPELLING.get(slip[0], slip[0]), _whole_characters(plain))
    return re.sub(r"""\\+[nrt]|[\s\\"'{}\[\],:]""", "", plain)


def _whole_characters(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def find_value(text: str) -> Any:
    """The JSON in a reply that may have a fence or prose around it."""
    fenced = FENCE.search(text)
    try:
        return read_value(text)
    except Unreadable:
        body = fenced[1] if fenced else text
        opening = re.search(r"[{\[]", body)
        start = opening.start() if opening else 0
        return read_value(body[start : closing_index(body, start)])


def parse_python(text: str) -> ast.expr:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise Unreadable("it is not JSON") from None


def literal_value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=str() as text):
            return _whole_characters(text)
        case ast.Constant(value=int() | float() | None as value):
            return value
        case ast.Name(id=name) if name in _CONSTANTS:
            return _CONSTANTS[name]
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [literal_value(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {
                str(literal_value(k)): literal_value(v) for k, v in zip(keys, values, strict=True)
            }
    raise Unreadable("it is not JSON")
