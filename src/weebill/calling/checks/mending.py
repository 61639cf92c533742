"""A text that a model has nearly copied is put as its source has it."""

from __future__ import annotations

import difflib
import itertools
import re

from weebill.calling.checks import numbers
from weebill.calling.checks.sources import CODE, Sources, Texts
from weebill.calling.parameters import Parameter, names_a_key
from weebill.calling.words import words
from weebill.core.jsonable import as_text
from weebill.core.messages import Call

_LONGEST_QUOTATION = 200
_QUOTATION = re.compile(rf'["“„«»「]([^"“”„«»「」]{{1,{_LONGEST_QUOTATION}}})["“”«»」]')
_NEARLY = 0.85


def whole_code(value: str, sources: Sources, call: Call) -> str:
    """The user's code, of which a model has kept only the end, or has changed the start."""
    bare, digits = "".join(words(value)), re.sub(r"\D", "", value)
    if not digits or Texts([CODE.sub(" ", sources.stated.text), sources.found.text]).quotes(value):
        return value
    if CODE.fullmatch(value) and sources.stated.quotes(value):  # "B-12", beside "AB-12"
        return value
    codes = {each.strip("-_") for each in CODE.findall(sources.request.text)}
    codes -= set(map(as_text, call.arguments.values()))
    alike = (each for each in codes if re.sub(r"\D", "", each) == digits)
    meant = [c for c in alike if "".join(words(c)).endswith(bare) or _spells_out(value, c, sources)]
    return meant[0] if len(meant) == 1 and meant[0].lower() != value.lower() else value


def _spells_out(value: str, code: str, sources: Sources) -> bool:
    """As "WINE-702" does "w/702", with a start that is the model's own."""
    (start, *rest), (short, *same) = words(value), words(code)
    is_made_up = CODE.fullmatch(value) and start not in words(sources.request.text)
    return bool(is_made_up) and start.startswith(short) and rest == same


def id_for_name(sources: Sources, parameter: Parameter, value: str) -> str:
    """The id of the one record that has this name, which a model has looked up and not used."""
    if re.search(r"[\d@]", value):
        return value
    ids, wanted = set(), set(words(parameter.name)) | {"id"}
    for record in (*sources.records, *itertools.chain(*sources.lists)):
        keys = [key for key in record if key == parameter.name] or [
            key for key in record if names_a_key(key) and set(words(key)) <= wanted
        ]
        # Its first text is its own name. A later one may be another's, such as its owner's.
        name = [v for key, v in record.items() if isinstance(v, str) and not names_a_key(key)][:1]
        if keys and re.search(r"\d", id := as_text(record[keys[0]])) and Texts(name).quotes(value):
            ids.add(id)
    return ids.pop() if len(ids) == 1 else value


def as_quoted(value: str, sources: Sources, parameter: Parameter) -> str:
    """What the user put in quotation marks is meant to the letter, though a model may mend it."""
    request = sources.request.text
    # One that is on record already may be the very text that is to be corrected.
    quotes = [q.strip() for q in _QUOTATION.findall(request) if not sources.known.quotes(q)]
    alike = (each for each in quotes if numbers.digit_runs(each) == numbers.digit_runs(value))
    if parameter.choices or len(value) > _LONGEST_QUOTATION or Texts([request]).quotes(value):
        return value
    return next(iter(difflib.get_close_matches(value, list(alike), 1, _NEARLY)), value)
