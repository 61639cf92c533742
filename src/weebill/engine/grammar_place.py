"""How far a text has come in a GBNF grammar: what must follow, and the grammar of the rest."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

_RULE = re.compile(r"([a-zA-Z0-9-]+) ::= (.*)")
_TEXT = r'"(?:[^"\\]|\\.)*"'
_CLASS = r"\[(?:[^\]\\]|\\.)+\]"
_REPEAT = r"[?*+]|\{\d+(?:,\d*)?\}"
_TOKEN = re.compile(rf"{_TEXT}|{_CLASS}|[a-zA-Z0-9-]+|{_REPEAT}|\S")
_REPEATED = re.compile(rf"(.+?)({_REPEAT})", re.S)
_COUNTS = {"?": "0,1", "*": "0,", "+": "1,"}
_MOST_WORK = 2000  # left recursion would go on for ever
_MOST_FORCED = 400

Way = tuple[str, ...]
"""What is left of one way through the grammar, as items of GBNF."""


class UnknownGrammar(ValueError):
    """It uses more of GBNF than weebill's own grammars do."""


@dataclass(frozen=True)
class GrammarPlace:
    rules: Mapping[str, str]
    ways: tuple[Way, ...]
    """Each is empty, or begins with a text or a class of characters."""

    @classmethod
    def at_start(cls, grammar: str) -> GrammarPlace:
        lines = [_RULE.fullmatch(line) for line in grammar.split("\n") if line]
        rules = {each[1]: each[2] for each in lines if each}
        if len(rules) != len(lines) or "root" not in rules:
            raise UnknownGrammar("It must have one rule on each line.")
        start = rules.pop("root")
        used = (_TOKEN.findall(body) for body in (start, *rules.values()))
        names = {token for tokens in used for token in tokens if token[0].isalnum()}
        if not names <= rules.keys():
            raise UnknownGrammar("It names its root, or a rule that it lacks.")
        for body in rules.values():
            _alternatives(body)
        return cls(rules, _opened(rules, _alternatives(start)))

    @property
    def is_end(self) -> bool:
        return self.ways == ((),)

    @property
    def is_free(self) -> bool:
        """Whether nothing more can be forced."""
        return all(item[0] == "[" for way in self.ways for item in way)

    def after(self, text: str) -> GrammarPlace:
        ways = self.ways
        for character in text:
            rests = (_past(character, way) for way in ways if way)
            ways = _opened(self.rules, (rest for rest in rests if rest is not None))
        if not ways:
            raise UnknownGrammar("The text does not fit it.")
        return GrammarPlace(self.rules, ways)

    def forced(self) -> str:
        """The text with which every way goes on."""
        place, text = self, ""
        while len(text) < _MOST_FORCED and all(way and way[0][0] == '"' for way in place.ways):
            following = {_text(way[0])[0] for way in place.ways}
            if len(following) > 1:
                break
            text += following.pop()
            place = place.after(text[-1])
        return text

    def grammar(self) -> str:
        root = " | ".join(" ".join(way) or '""' for way in self.ways)
        return "\n".join(
            f"{name} ::= {body}" for name, body in {"root": root, **self.rules}.items()
        )


def _opened(rules: Mapping[str, str], ways: Iterable[Way]) -> tuple[Way, ...]:
    waiting, ready = list(ways), []
    for count, way in enumerate(waiting):
        if count > _MOST_WORK:
            raise UnknownGrammar("It branches too much.")
        if not way or (way[0][0] in '"[' and way[0][-1] in '"]' and way[0] != '""'):
            ready.append(way)
        else:
            waiting += [start + way[1:] for start in _starts(way[0], rules)]
    return tuple(dict.fromkeys(ready))


def _starts(item: str, rules: Mapping[str, str]) -> Iterator[Way]:
    """What an item that is neither a text nor a class may stand for."""
    if repeated := _REPEATED.fullmatch(item):
        once, counts = repeated[1], _COUNTS.get(repeated[2], repeated[2][1:-1]).split(",")
        least, most = int(counts[0]), int(counts[-1]) if counts[-1] else None
        if least == 0:
            yield ()
        if most != 0:
            again = f"{once}{{{max(least - 1, 0)},{'' if most is None else most - 1}}}"
            yield (once,) if most == 1 else (once, again)
    else:
        yield from _alternatives("" if item == '""' else rules.get(item, item[1:-1]))


def _past(character: str, way: Way) -> Way | None:
    first, rest = way[0], way[1:]
    if first[0] == "[":
        return rest if _characters(first).fullmatch(character) else None
    text = _text(first)
    return (json.dumps(text[1:], ensure_ascii=False), *rest) if text[0] == character else None


@functools.lru_cache(maxsize=1024)
def _alternatives(body: str) -> tuple[Way, ...]:
    ways: list[list[str]] = [[]]
    depth = 0
    for token in _TOKEN.findall(body):
        items = ways[-1]
        if token[0] == '"':
            _text(token)
        elif token[0] == "[":
            _characters(token)
        elif len(token) == 1 and not (token.isalnum() or token in "()|?*+"):
            raise UnknownGrammar(f"It has a {token}.")
        if re.fullmatch(_REPEAT, token) and items:
            items[-1] += token
        elif depth:
            items[-1] += f" {token}"
        elif token == "|":
            ways.append([])
        else:
            items.append(token)
        depth += (token == "(") - (token == ")")
        if depth < 0 or re.fullmatch(_REPEAT, items[0] if items else ""):
            raise UnknownGrammar(f"It has a stray {token}.")
    if depth:
        raise UnknownGrammar("It leaves a bracket open.")
    return tuple(map(tuple, ways))


def _text(literal: str) -> str:
    try:
        return str(json.loads(literal))
    except ValueError:
        raise UnknownGrammar("It has an escape that JSON lacks.") from None


def _characters(written: str) -> re.Pattern[str]:
    try:
        return re.compile(written)
    except re.error:
        raise UnknownGrammar("It has a class that Python lacks.") from None
