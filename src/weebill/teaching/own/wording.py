"""The request for a sampled call: in a teacher's words, or else in the tool's own."""

from __future__ import annotations

import asyncio
import dataclasses
import re
from collections.abc import Sequence
from random import Random
from typing import Any

from weebill.calling.checks.sources import Texts, leaves
from weebill.calling.parameters import kind_of, names_a_key, parameters
from weebill.calling.reading.splitter import strip_reasoning
from weebill.calling.words import labelled_numbers, words
from weebill.core.jsonable import as_json, as_text
from weebill.core.languages import NAMES
from weebill.core.messages import Message
from weebill.core.trimming import trim
from weebill.models.contract import Model, Reply, Request, Sampling
from weebill.teaching.own import days, primers
from weebill.teaching.own.application import Application
from weebill.teaching.own.study_notes import Errand
from weebill.tools.definition import Tool

_MOST_TOKENS = 80
_KIND_TOKENS = 4
_LISTS, _LIST_TOKENS = 4, 40
_OWN_VERB = 0.8
_LONGEST_SAYING = 24
_ABOUT_CHARS = 160


async def _ask(
    teacher: Model, primer: tuple[Message, ...], asked: str, sampling: Sampling
) -> Reply:
    """As the opening, the examples are read once, though several primers take turns."""
    messages = (*primer, Message("user", asked))
    return await teacher.complete(Request(messages, opening=primer, sampling=sampling))


async def sayings(teacher: Model, app: Application, tool: Tool, language: str) -> list[str]:
    """Left to itself, a teacher repeats the description's verb in most requests."""
    about = trim(" ".join(app.instruction.split()), _ABOUT_CHARS)
    asked = primers.SAYING.format(about, NAMES[language], _action(tool))
    tries = (Sampling(temperature=0.8, seed=n, max_tokens=_LIST_TOKENS) for n in range(_LISTS))
    replies = await asyncio.gather(*(_ask(teacher, primers.SAYINGS, asked, each) for each in tries))
    lines = (strip_reasoning(each.text).strip().partition("\n")[0] for each in replies)
    # A verb that is in several lists is the likelier to be right, and so is drawn more often.
    verbs = (dict.fromkeys(map(str.strip, re.split("[,،、，.]", line)[:-1])) for line in lines)
    return [verb for each in verbs for verb in each if 0 < len(verb) <= _LONGEST_SAYING]


async def by_teacher(
    teacher: Model,
    tool: Tool,
    errand: Errand,
    language: str,
    random: Random,
    verbs: Sequence[str] = (),
) -> Errand | None:
    """None if its words do not hold just the values that they should."""
    is_a_question = bool(errand.asks_for or errand.answer)
    styles = primers.STYLES if errand.ordered else primers.IDLE_STYLES
    style = random.choice(primers.QUESTION_STYLES if is_a_question else styles)
    action = _action(tool)
    if errand.asks_for:
        action = f"Ask only for the {_spelt(errand.asks_for)}, from this: {action}"
    words_for = days.stand_ins(list(errand.said.values()), language)
    shown = {name: words_for.get(as_text(value), value) for name, value in errand.said.items()}
    verb = random.choice(verbs) if verbs and random.random() < _OWN_VERB else ""
    manner = primers.WITH_A_VERB.format(style, verb) if verb else style
    asked = primers.REQUEST.format(action, as_json(shown), manner, NAMES[language])
    sampling = Sampling(temperature=0.8, seed=random.getrandbits(30), max_tokens=_MOST_TOKENS)
    reply = await _ask(teacher, primers.REQUESTS, asked, sampling)
    request = strip_reasoning(reply.text).strip().partition("\n")[0]
    for day, word in reversed(words_for.items()):  # the longer may hold the shorter
        request = re.sub(rf"\b{re.escape(word)}\b", day, request, flags=re.IGNORECASE)
    if reply.cut_off or not _is_faithful(tool, errand, request):
        return None
    if errand.lacking and (
        _adds_a_name(request, asked, language) or _gives_the_id(request, errand)
    ):
        return None
    is_plain = is_a_question or style == primers.ORDER
    if not is_plain and await _is_an_order(teacher, request) is not errand.ordered:
        return None
    return dataclasses.replace(
        errand, request=request, language=language, imperative=style == primers.ORDER
    )


async def _is_an_order(teacher: Model, request: str) -> bool | None:
    """Taught as an order, "It has been cancelled" would make the model act on remarks."""
    sampling = Sampling(temperature=0, thinking=False, max_tokens=_KIND_TOKENS)
    reply = await _ask(teacher, primers.KINDS, as_json(request), sampling)
    verdict = next(iter(words(strip_reasoning(reply.text))), "")
    return {"wants": True, "not": False}.get(verdict)


def _is_faithful(tool: Tool, errand: Errand, request: str) -> bool:
    text, fields = Texts([request]), {each.name: each for each in parameters(tool)}
    chosen = [choice for each in fields.values() for choice in (*each.choices, *each.item.choices)]
    copied = [v for v in leaves(errand.said) if type(v) in (str, int, float) and v not in chosen]
    left_out = fields[errand.lacking].choices if errand.lacking else []
    figures = set(re.findall(r"\d+", request)) - set(re.findall(r"\d+", as_json(errand.said)))
    is_prose = bool(words(request)) and "{" not in request
    return (
        is_prose
        and all(map(text.quotes, copied))
        and not (figures or any(map(text.quotes, left_out)))
    )


def _adds_a_name(request: str, asked: str, language: str) -> bool:
    """It would stand for the value that is to be missing. In German, every noun has a capital."""
    inner = re.findall(r"(?<=[\w,] )\w{2,}", request)
    return language != "de" and any(w.istitle() and not Texts([asked]).quotes(w) for w in inner)


def _gives_the_id(request: str, errand: Errand) -> bool:
    """A teacher writes the one number that it has after the name of the id that is missing."""
    kind = kind_of(errand.lacking).split() if names_a_key(errand.lacking) else []
    return not errand.narrowed and any(word in kind for word, _ in labelled_numbers(request))


def by_description(tool: Tool, errand: Errand, random: Random) -> Errand:
    action = random.choice([_action(tool), _action(tool), _spelt(tool.name)]).rstrip(".")
    action += f", the {_spelt(errand.asks_for)}" * bool(errand.asks_for)
    given = [_value_in_words(name, value, random) for name, value in errand.said.items()]
    random.shuffle(given)
    joint = random.choice([": ", ", ", " with ", " for ", " - "]) * bool(given)
    request = f"{action[:1].upper()}{action[1:]}{joint}{random.choice([', ', ' and ']).join(given)}"
    return dataclasses.replace(errand, request=request + random.choice([".", ".", "", ", please."]))


def _action(tool: Tool) -> str:
    first = re.split(r"(?<=\.)\s|\n\n", tool.description.strip())[0]
    return " ".join(first.split()) or _spelt(tool.name)


def _spelt(name: str) -> str:
    return " ".join(words(name)) or name


def _value_in_words(name: str, value: Any, random: Random) -> str:
    if isinstance(value, bool):
        return _spelt(name) if value else f"not {_spelt(name)}"
    if isinstance(value, dict):
        return ", ".join(_value_in_words(key, each, random) for key, each in value.items())
    if isinstance(value, list):
        return (
            f"{_spelt(name)} {' and '.join(_value_in_words('', v, random).strip() for v in value)}"
        )
    return (
        f"{_spelt(name)} {random.choice(['', '', 'is '])}{as_text(value)}"
        if name
        else as_text(value)
    )
