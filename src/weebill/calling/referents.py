"""Tells which thing a request refers to, by an id, a description or a word such as "it"."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from typing import Any

from weebill.calling import english, lookups, moments, picking, supplying, verbs
from weebill.calling.agenda import Goal
from weebill.calling.grounding import ID_SHAPE
from weebill.calling.lookups import Found
from weebill.calling.parameters import own_terms, parameters
from weebill.calling.sources import Sources
from weebill.calling.supplying import Need
from weebill.calling.view import View, exchanges, user_texts
from weebill.calling.words import terms
from weebill.core.jsonable import as_text
from weebill.tools.definition import Tool

AT_HAND = re.compile(r"\b(this|current(ly)?|right now)\b(?! (week|month|year|morning|eve))", re.I)
_IT = re.compile(r"^\W*(\w+\W+){1,3}?it\b", re.I)
_DOES_IT = re.compile(r"\W*(\w+\W+){1,3}?(it|them|that|(this|that) one) (to|into|for|as)\b", re.I)


def named(tool: Tool, need: Need, goal: Goal, view: View) -> list[str]:
    """The user's own words for the value."""
    said = lookups.named_in(goal.text, tool, need, view.tools)
    refers = goal.checks or english.POINTS_BACK.search(goal.text)
    if not said and refers and not any(exchanges(view.turn)):
        return lookups.named_in(view.request, tool, need, view.tools)
    return [lookups.in_full(each, need, view.past) for each in said]


def in_instruction(tool: Tool, need: Need, goal: Goal, view: View) -> list[str]:
    """It may give the user's own id, which is not meant when the request names someone else."""
    named = any(each.isalpha() for each in english.NAME.findall(goal.text))
    if named and supplying.suppliers(tool, need, view.tools):
        return []
    return [
        value
        for sentence in re.split(r"(?<=[.?!])\s+|\n", view.instruction)
        if need.subject & set(terms(sentence))
        for value in lookups.named_in(sentence, tool, need, view.tools)
    ]


def is_another_ones(named: list[str], need: Need, needs: Sequence[Need], text: str) -> bool:
    """With fewer ids than needs, the thing that is described in words is the one without."""
    if len(named) >= sum(each.kind == need.kind for each in needs):
        return False
    said = [terms(each) for each in re.split("|".join(map(re.escape, named)), text)]
    labelled = any(need.subject & set(before[-1:]) for before in said[:-1])
    someone = any(map(str.isalpha, english.NAME.findall(text))) or re.search(r"\bto me\b", text)
    by_name = need.is_a_person and bool(someone)
    return not labelled and (by_name or any(need.subject & set(each) for each in said))


def is_sure(named: list[str], need: Need, needs: Sequence[Need]) -> bool:
    """Whether the value can be taken as it stands, without asking the model."""
    alone = sum(each.kind == need.kind for each in needs) == 1 and need.kind in ("id", "email")
    return alone and len(named) == 1 and bool(ID_SHAPE.fullmatch(named[0]) or named[0].isdigit())


def wants_another(tool: Tool, need: Need, text: str) -> bool:
    """ "Switch Noah to another plan" is about no other member."""
    others = {term for each in parameters(tool) for term in terms(each.name)} - need.subject
    nouns = (terms(text[found.end() :])[:1] for found in english.ANOTHER.finditer(text))
    return any(not others.intersection(noun) for noun in nouns)


def is_implied(
    meant: list[Found], tool: Tool, need: Need, goal: Goal, view: View, earlier: bool
) -> bool:
    """Whether records that the text does not describe can still be the ones that it means."""
    text = goal.text
    if wants_another(tool, need, text) or english.EVERY.search(text):
        return True
    if earlier:
        # In "move it to York", the name is that of the place, not of the thing.
        if _DOES_IT.match(text) and need is supplying.needs(tool)[0] and not need.is_a_person:
            return True
        return bool(english.POINTS_BACK.search(text)) and not english.NAME.search(text)
    call = meant[0].call if meant else None
    given = list(call.arguments.values()) if call else []
    if given:  # it was found by what the user said, or by an id that was
        before = itertools.takewhile(lambda each: call not in each.calls, view.turn)
        said = [each.content for each in (*view.past, *before) if each.role != "assistant"]
        days = map(str, moments.dates(text, view.instruction))
        known = Sources([*said, *days, moments.with_weekdays(text, view.instruction)])
        return all(known.share(as_text(value)) >= 0.5 for value in given)
    # "My gym card" is not the only card there is, if nothing in its record says "gym".
    kinds = re.findall(r"\b(?:my|the) (\w+) (\w+)", text, re.I)
    qualified = any(terms(word) and need.subject & set(terms(noun)) for word, noun in kinds)
    named = qualified or english.NAME.search(text)
    return bool(picking.SELECTS.search(text) or AT_HAND.search(text) or not named)


def are_told_apart(meant: list[Found], asked: Sources) -> bool:
    matched = [frozenset(asked.terms & set(terms(picking.wording(e.record)))) for e in meant]
    return len(set(matched)) == len(meant)


def singled_out(
    records: list[Any], tool: Tool, need: Need, goal: Goal, view: View, earlier: bool
) -> tuple[list[int], bool]:
    """The places of the records that are meant, and whether anything describes them."""
    known = own_terms(tool) | need.subject
    places, described = picking.narrow(records, goal.text, known)
    if len(places) > 1 and (thing := _before_the_new_value(tool, need, goal.text)):
        places = sorted({*places} & {*picking.narrow(records, thing, known)[0]}) or places
    if len(places) < 2 or wants_another(tool, need, goal.text):
        return places, described
    texts = _antecedents(tool, need, goal, view, earlier)
    readings = [picking.narrow(records, each, known) for each in texts]
    if readings and all(each == readings[0] for each in readings):
        before, named = readings[0]
        if named and (len(before) == 1 or not described):
            return before, named
    return places, described


def _before_the_new_value(tool: Tool, need: Need, text: str) -> str:
    """In "move Ola's van to York", the van that is in York already is not meant."""
    about_it = verbs.replaces_a_value(tool) and need is supplying.needs(tool)[0]
    thing, _, value = text.rpartition(" to ")
    return thing if about_it and not (english.SEVERAL.search(text) or verbs.ordered(value)) else ""


def _antecedents(tool: Tool, need: Need, goal: Goal, view: View, earlier: bool) -> list[str]:
    """What "it" may stand for. Where there are two texts, they have to agree."""
    if earlier and not goal.waits:
        asked = user_texts(view.past)
        return [asked[-1], view.past[-1].content] if _IT.search(goal.text) and asked else []
    if english.POINTS_BACK.search(goal.text) and goal.waits:
        return [goal.condition.text if goal.condition else view.request.partition(goal.text)[0]]
    # "If Hamlet is sold out, put Dana on the waiting list" has no word for the show at all.
    said = set(terms(english.NAME.sub("", goal.text)))
    silent = said <= own_terms(tool) - need.subject and not need.is_a_person
    return [goal.condition.text] if goal.condition and silent else []


def can_be_ranked(records: list[Any], tool: Tool, goal: Goal) -> bool:
    """Of bare names, nobody can tell which is the biggest, so none is acted on."""
    bare = all(isinstance(each, str) and " " not in each for each in records)
    return not (bare and english.may_act(tool, goal.text))
