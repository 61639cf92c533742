"""The request for a sampled call: in a teacher's words, or else in the tool's own."""

from __future__ import annotations

import dataclasses
import re
from random import Random
from typing import Any

from weebill.calling.checks.sources import Texts, leaves
from weebill.calling.parameters import parameters
from weebill.calling.reading.splitter import strip_reasoning
from weebill.calling.request.prompts import worked
from weebill.calling.words import words
from weebill.core.jsonable import as_json, as_text
from weebill.core.languages import NAMES
from weebill.core.messages import Message
from weebill.models.contract import Model
from weebill.teaching.own import days
from weebill.teaching.own.study_notes import Errand
from weebill.tools.definition import Tool

_ORDER = "a short order that starts with its verb"
_STYLES = (
    *(_ORDER, _ORDER, _ORDER, "a polite question", "casual", "very brief, as typed on a phone"),
    *("an order in everyday words, not the action's", "a reason, and then the request"),
)
_QUESTION_STYLES = ("a short question", "a casual question", "very brief, as typed on a phone")
_ASKED = "Action: {}\nValues: {}\nStyle: {}\nLanguage: {}"
_PRIMER = worked(
    "Write one message that a person sends to an app, to have the action done. Use each of the "
    "values, spelt exactly as given. Add no other name or number.",
    [
        (
            _ASKED.format(
                "Set a flat's rent.", '{"flat": "F-7", "amount": 640}', _ORDER, "English"
            ),
            "Put the rent of F-7 at 640.",
        ),
        (
            _ASKED.format("Get a pupil's lessons.", '{"name": "Lumi"}', "casual", "German"),
            "Sag mal, wie viele Stunden hat Lumi noch?",
        ),
        (
            _ASKED.format("Book a court.", '{"indoor": true}', "a polite question", "English"),
            "Could you get me one of the indoor courts, please?",
        ),
        (
            _ASKED.format(
                "Give a pupil a seat on a trip.",
                '{"pupil name": "Lumi", "trip day": "tomorrow", "trip title": "Zoo"}',
                "very brief, as typed on a phone",
                "English",
            ),
            "Lumi wants to go on tomorrow's zoo trip",
        ),
    ],
)
_MOST_TOKENS = 80


async def by_teacher(
    teacher: Model, tool: Tool, errand: Errand, language: str, random: Random
) -> Errand | None:
    """None if its words do not hold just the values that they should."""
    style = random.choice(_QUESTION_STYLES if errand.asks_for or errand.answer else _STYLES)
    action = _action(tool)
    if errand.asks_for:
        action = f"Ask only for the {_spelt(errand.asks_for)}, from this: {action}"
    words_for = days.stand_ins(list(errand.said.values()), language)
    shown = {name: words_for.get(as_text(value), value) for name, value in errand.said.items()}
    asked = _ASKED.format(action, as_json(shown), style, NAMES[language])
    reply = await teacher.chat(
        [*_PRIMER, Message("user", asked)],
        temperature=0.8,
        seed=random.getrandbits(30),
        max_tokens=_MOST_TOKENS,
    )
    request = strip_reasoning(reply.text).strip().partition("\n")[0]
    for day, word in reversed(words_for.items()):  # the longer may hold the shorter
        request = re.sub(rf"\b{re.escape(word)}\b", day, request, flags=re.IGNORECASE)
    if reply.cut_off or not _is_faithful(tool, errand, request):
        return None
    if errand.lacking and _adds_a_name(request, asked, language):
        return None
    return dataclasses.replace(
        errand, request=request, language=language, imperative=style == _ORDER
    )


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
