"""Works out, from names and descriptions, which tool can supply a value that another one needs."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from weebill.calling import english, verbs
from weebill.calling.parameters import Parameter, once_a_tool, own_terms, parameters, required
from weebill.calling.words import stem, terms, words
from weebill.core.jsonable import Json
from weebill.tools.definition import Tool

ID_TERMS = frozenset(map(stem, ("id", "ids", "uuid", "number", "no", "ref", "reference", "code")))
PATH_TERMS = frozenset(map(stem, ("path", "filepath", "file", "filename")))
NAMING_TERMS = ID_TERMS | PATH_TERMS | {"which", "list"}

_CONTACTS = {"email": "email", stem("phone"): "phone", "sms": "phone"}
_RECIPIENTS = {"to", "recipient", "address", "number"}
_FREE_TEXT = {"query", "name", "title", "keyword", "keywords", "q", "text", "search", "term"}
_PEOPLE = english.stems(
    "user customer employee contact person member staff client patient people student assignee"
)
_PERSONAL_STORES = english.stems("memory memories notes")
_PUBLIC_STORES = english.stems("documents documentation docs knowledge faq handbook manual web")
_DICTATION = re.compile(r"(?<=\w) that\b|\b(?:and |to )?say(?:ing)?\b|: |\"| '")
_GIVES_A_SOURCE = re.compile(r"\b(using|from|same|on file|to (the|his|her|their|\w+'s))\b", re.I)
_SEARCHES = frozenset(map(stem, ("search", "find", "list", "lookup", "look")))


@dataclass(frozen=True)
class Need:
    """A required value that nobody can work out: it has to be given, or looked up."""

    parameter: Parameter
    kind: Literal["id", "email", "phone", "path"]
    subject: frozenset[str]
    """What it identifies: `order`, for `order_id` and for the `id` of `cancel_order`."""

    @property
    def is_a_person(self) -> bool:
        return self.kind in ("email", "phone") or bool(self.subject & _PEOPLE)


@once_a_tool
def needs(tool: Tool) -> tuple[Need, ...]:
    found = (_need(tool, each) for each in required(tool))
    return tuple(need for need in found if need)


def _need(tool: Tool, parameter: Parameter) -> Need | None:
    if parameter.choices or not parameter.types & {"string", "integer", None}:
        return None
    named = set(terms(parameter.name))
    verb = english.action_verbs(tool) | english.LOOKING_VERBS
    own = terms(tool.name)
    acted_on = frozenset(own[:1] if verb & set(own[1:2]) and own[0] not in verb else own[1:] or own)
    hints = terms(parameter.name) + terms(parameter.note)[:4] if parameter.names_something else []
    if parameter.name in _RECIPIENTS and "string" in parameter.types and not tool.reads:
        about = terms(f"{parameter.note} {tool.description}")
        addressed = parameter.name != "to" or {"address", "number"} & set(about) or "email" in about
        hints += about + terms(tool.name) if addressed else []
        hints = [each for each in hints if (each, parameter.name) != ("email", "number")]
    if contact := next((_CONTACTS[term] for term in hints if term in _CONTACTS), None):
        return Need(
            parameter, "email" if contact == "email" else "phone", frozenset({stem(contact)})
        )
    if parameter.names_something or (parameter.name == "number" and english.changes_state(tool)):
        return Need(parameter, "id", frozenset(named - ID_TERMS) or acted_on)
    if named & PATH_TERMS and not verbs.creates(tool) and not named & {"new", "destin", "target"}:
        return Need(parameter, "path", acted_on | {stem("file"), "path"})
    return None


def is_new(tool: Tool, need: Need, text: str, tools: Sequence[Tool]) -> bool:
    """Whether it is an address that the tool stores, so that no look-up could find it."""
    if need.kind not in ("email", "phone") or _GIVES_A_SOURCE.search(text):
        return False
    fields = {each.name for each in required(tool)}
    role = _PEOPLE.intersection(terms(tool.name))
    unlisted = all(role.intersection(terms(each.name)) for each in suppliers(tool, need, tools))
    enrols = verbs.creates(tool) and "name" in fields and role and unlisted
    whose = any(each.kind == "id" for each in needs(tool)) or "name" in fields
    sets = verbs.overwrites(tool) and whose and terms(tool.name)[1:2] == [*need.subject]
    return bool(enrols or sets)


def suppliers(tool: Tool, need: Need, ranked: Sequence[Tool]) -> list[Tool]:
    """The tools that may find what is needed, the likeliest first."""
    fits = {other: _fit(other, need) for other in ranked if other is not tool}
    return sorted((other for other in fits if fits[other] > 0), key=lambda other: -fits[other])


def _fit(other: Tool, need: Need) -> float:
    circular = any(each.subject & need.subject for each in needs(other))
    if circular or not english.only_looks(other):
        return 0
    named, described = set(terms(other.name)), set(terms(other.description))
    fit = 2.0 * bool(need.subject & named) + 1.5 * bool(need.subject & described)
    if not fit and need.is_a_person and _PEOPLE & named:
        fit = 1
    elif not fit and need.is_a_person and [each.name for each in required(other)] == ["name"]:
        fit = 0.5
    if not fit and need.kind == "id" and named & _SEARCHES and _is_general(other):
        fit = 0.2
    # A search by words is aimed better than a whole list, or a list for one day.
    return fit and fit + searches_by_words(other) + 0.3 * bool(ID_TERMS & (named | described))


def _is_general(tool: Tool) -> bool:
    """Whether it searches a store, rather than one kind of thing."""
    stores = {"catalogu", "catalog", "librar", "director", "inventor", "databas", "stor", "item"}
    return bool(stores & set(terms(tool.name))) or len(terms(tool.name)) == 1


def is_a_way_in(tool: Tool) -> bool:
    """Whether it can be read with nothing to go on but the user's words."""
    searches = len(required(tool)) == 1 and searches_by_words(tool) and not needs(tool)
    stored = searches and not own_terms(tool) & (_PUBLIC_STORES | _PERSONAL_STORES)
    return english.only_looks(tool) and (stored or not required(tool))


def searches_by_words(tool: Tool) -> bool:
    return any(_FREE_TEXT & set(words(each.name)) for each in parameters(tool))


def providers(tool: Tool, parameter: Parameter, tools: Sequence[Tool]) -> list[Tool]:
    """The tools that are named after an ordinary parameter: `get_user_city`, for `city`."""
    wanted = terms(parameter.name)[-1:]
    return [
        other
        for other in tools
        if other is not tool
        and wanted
        and terms(other.name)[-1:] == wanted
        and english.only_looks(other)
        and not any(terms(each.name)[-1:] == wanted for each in parameters(other))
    ]


def may_hold_the_answer(tool: Tool, text: str) -> bool:
    """Whether it searches notes or documents, whose description cannot say what is in them."""
    about = own_terms(tool)
    if english.changes_state(tool) or len(required(tool)) != 1 or not searches_by_words(tool):
        return False
    personal = re.search(r"\b(my|mine|our|i|we)\b", text, re.I)
    stores = _PUBLIC_STORES | _PERSONAL_STORES if personal else _PUBLIC_STORES
    return bool(about & stores) and bool(about & _SEARCHES) and english.only_asks(text)


def without_dictation(text: str) -> str:
    return _DICTATION.split(text)[0]


def other_lead(supplier: Tool, text: str, tried: Sequence[Json]) -> Json | None:
    """What to search for once a search has found nothing: a name, "my landlord", or everything.

    A name that is not found is an answer, so nothing else is tried after one.
    """
    order = without_dictation(text)
    names = [each for each in english.NAME.findall(order) if each.isalpha()]
    asked = " ".join(str(value) for each in tried for value in each.values())
    if len(tried) > 1 or any(name in asked for name in names):
        return None
    if not required(supplier):
        return {} if asked else None
    leads = [*names, *re.findall(r"\b(?:my|our) (\w+)", order, re.I)]
    fresh = [each for each in leads if each not in asked]
    (field, *others) = required(supplier)
    free = not others and _FREE_TEXT & set(words(field.name))
    return {field.name: fresh[0]} if free and len(fresh) == 1 else None


def mentioned(tool: Tool, text: str, tools: Sequence[Tool]) -> list[Tool]:
    """The look-ups whose subject the text names, outside what it dictates: "mail the forecast"."""
    order = without_dictation(text).partition(" about ")[0]
    asked = set(terms(order)) - own_terms(tool)
    return [other for other in tools if other.reads and asked & set(terms(other.name)[1:][-1:])]


def leads_to(first: Tool, then: Tool) -> bool:
    """Whether one tool supplies something that the other cannot do without."""
    return first is not then and (
        any(_fit(first, need) >= 1.5 for need in needs(then))
        or any(providers(then, each, [first]) for each in required(then))
    )


def gives_only_names(tool: Tool) -> bool:
    """Whether its result is just an id or a path, which by itself answers little."""
    said = {*terms(tool.name)[-1:], *terms(tool.description)[:2]}
    return bool(said & {"id", "ids", "path"}) and searches_by_words(tool)
