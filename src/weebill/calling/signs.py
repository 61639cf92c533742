"""What speaks for and against one tool for a request. Choosing and relevance each weigh these."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence

from weebill.calling import english, lookups, menu, supplying, verbs
from weebill.calling.grounding import ID_SHAPE
from weebill.calling.judge import Kind
from weebill.calling.parameters import own_terms, parameters, required
from weebill.calling.ranking import Match
from weebill.calling.sources import Sources
from weebill.calling.words import terms, words
from weebill.tools.definition import Tool

Signs = dict[str, float]

_SEARCHING = english.stems("search recall lookup look query ask")
_HANDLE = re.compile(rf"(?<!\w)(?:{ID_SHAPE.pattern})(?!\w)|\w/[\w-]+\.\w")
_QUANTITY = re.compile(r"(?<![\w:/.-])[$€£]?\d[\d,.]*(?![\w:/-])")
_MY_OWN = re.compile(r"\b(my|our|(am|did|have|do) (I|we))\b", re.I)
_SOMETHING_NEW = re.compile(
    r"\b(new|another|(add|make|create|open|set|book|start|write) an?)\b", re.I
)
_LEAST_CHANCE = 0.01
_MOST_ODDS = 3.0


def weighed(weights: Mapping[str, float], signs: Signs) -> float:
    return sum(weights.get(name, 0) * strength for name, strength in signs.items())


def in_wording(instruction: str, text: str, match: Match, tools: Sequence[Tool]) -> Signs:
    """All that can be told without the model."""
    tool, said = match.tool, Sources([text])
    acts, kinship = english.changes_state(tool), verbs.kinship(text, tool)
    choices = [str(choice) for each in parameters(tool) for choice in each.choices]
    takes_id = any(lookups.named_in(text, tool, need, tools) for need in supplying.needs(tool))
    counted = sum(each.is_numeric and not each.names_something for each in required(tool))
    takes_figures = any(each.is_numeric for each in parameters(tool))
    makes_new = verbs.creates(tool) and not supplying.needs(tool)
    orders = verbs.ordered(text) | (verbs.opening(text) - english.LOOKING_VERBS)
    return {
        "meaning": match.closeness(text),
        "shared": match.shared,
        "shared_without_embedder": match.shared * (match.meaning is None),
        "choice_said": any(said.quotes(each.replace("_", " ")) for each in choices if each[2:]),
        "id_taken": takes_id,
        "id_left": bool(_HANDLE.search(text)) and not takes_id,
        "figures_taken": bool(counted and _QUANTITY.search(text)),
        "figures_left": not (takes_figures or takes_id) and bool(_QUANTITY.search(text)),
        "figures_lacking": counted > len(said.numbers),
        "acts": acts,
        "makes_new": makes_new,
        "makes_new_as_asked": makes_new and bool(_SOMETHING_NEW.search(text)),
        "makes_what_exists": makes_new and verbs.is_about_something_there(text),
        "acts_on_a_question": acts and english.may_ask(text),
        "own_verb": kinship == "own",
        "kin_verb": kinship == "kin",
        "verb_mentioned": kinship != "own" and bool(english.action_verbs(tool) & said.terms),
        "foreign_verb": acts and kinship == "foreign",
        "reads_for_an_order": not acts and kinship not in ("own", "kin") and bool(orders),
        "reads_my_own": not acts and bool(_MY_OWN.search(text)),
        "reads_for_a_name": not acts and bool(english.NAME.search(text) and instruction),
        "searches_anything": _searches_anything(tool),
        "in_instruction": bool(re.search(rf"(?<![\w.]){re.escape(tool.name)}(?!\w)", instruction))
        and ("_" in tool.name or "tool" in terms(instruction)),
    }


def for_fit(wording: Signs, doubt: float) -> Signs:
    """`doubt` is the chance that another of the tools is meant."""
    return wording | {"role": 0, "bias": 1, "doubtful_action": doubt * wording["acts"]}


def on_menu(chances: Mapping[str, float], tool: Tool, tools: Sequence[Tool]) -> Signs:
    """How readily the model named the tool, or a step towards it, and how little it refused."""
    steps = (each for each in tools if each.name in chances and supplying.leads_to(each, tool))
    return {
        "menu": 1,
        "menu_named": _logit(chances.get(tool.name, 0)),
        "menu_step": sum(chances[each.name] for each in steps),
        "menu_none": _logit(chances[menu.NONE]),
    }


def in_opinions(fits: float, kind: Kind) -> Signs:
    general = min(max(kind.general, -_MOST_ODDS), _MOST_ODDS)
    return {"judged": 1, "opinion": fits, "general": general}


def _logit(chance: float) -> float:
    chance = min(max(chance, _LEAST_CHANCE), 1 - _LEAST_CHANCE)
    return math.log(chance / (1 - chance))


def _searches_anything(tool: Tool) -> bool:
    """A search for free text can answer questions that share no word with its description."""
    needed = [words(each.name) for each in required(tool)]
    free = len(needed) == 1 and bool({"query", "question", "q"} & set(needed[0]))
    return free and bool(_SEARCHING & own_terms(tool))
