"""Whether a tool fits a request at all, as log-odds from several weak signs.

The weights were set on development cases; docs/accuracy.md gives the method.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence

from weebill.calling import english, lookups, menu, supplying, verbs
from weebill.calling.parameters import own_terms, required
from weebill.calling.ranking import Match
from weebill.calling.sources import figures
from weebill.calling.words import stem, terms, words
from weebill.tools.definition import Tool

SURE = 2.0
"""Past this, either way, one more opinion seldom changes the outcome, so none is asked for."""
JUDGE = 1.2
"""The weight of the model's own log-odds."""
WORTH_A_LOOK = 0.6
"""What a doubtful look-up gains when it is the best of several tools, since it does no harm."""
INVENTED_ARGUMENT = -2.0
"""What each required argument without a source takes away."""
SOURCED_ARGUMENTS = 0.8
"""What it adds when the request holds every required argument of a look-up."""

_BIAS = -1.4
_MEANING = 2.5
_SHARED = 2.5
_NAMED_IN_INSTRUCTION = 3.0
_TOOLS_IN_INSTRUCTION = 0.7
_ITS_ID_IS_NAMED = 0.8
_ABOUT_THE_USERS_OWN = 0.8
_WHOLE_NAME_IS_SAID = 1.0
_ITS_FIGURES_ARE_GIVEN = 0.6
_OPEN_SEARCH = 1.5
_ACTION = {"own": 1.0, "kin": 0.5, "none": -0.5, "foreign": -2.0}
_LOOK_UP_FOR_AN_ORDER = -1.5
_UNORDERED_AT_MOST = 1.0  # so that the model is asked, and can say no
_MENU_BIAS = -0.8

_SEARCHING = {stem(word) for word in ("search", "recall", "lookup", "look", "query", "ask")}


def from_wording(instruction: str, text: str, match: Match, tools: Sequence[Tool]) -> float:
    """What can be told without the model."""
    tool = match.tool
    odds = _BIAS + _MEANING * match.closeness(text) + _SHARED * match.shared
    if re.search(rf"(?<![\w.]){re.escape(tool.name)}(?!\w)", instruction):
        odds += _NAMED_IN_INSTRUCTION
    elif "tool" in terms(instruction):
        odds += _TOOLS_IN_INSTRUCTION
    if any(lookups.named_in(text, tool, need, tools) for need in supplying.needs(tool)):
        odds += _ITS_ID_IS_NAMED
    if set(terms(tool.name)) <= {*terms(text), *verbs.ordered(text)}:
        odds += _WHOLE_NAME_IS_SAID * (verbs.kinship(text, tool) == "own")
    owned = " ".join(re.findall(r"\b(?:my|our) (\w+(?: \w+)?)", text, re.I))
    own_affairs = instruction and re.search(r"\b(am|did|have) (I|we)\b", text, re.I)
    if own_affairs or set(terms(owned)) & set(terms(tool.name)):
        odds += _ABOUT_THE_USERS_OWN
    kinship = verbs.kinship(text, tool)
    if english.changes_state(tool):
        mentioned = kinship == "none" and english.action_verbs(tool) & set(terms(text))
        if kinship == "none" and not mentioned and len(tools) == 1 and not instruction:
            return min(odds + _ACTION["none"], _UNORDERED_AT_MOST)
        counted = [each.is_numeric for each in required(tool)]
        given = kinship in ("own", "kin") and any(counted) and len(figures(text)) == len(counted)
        return odds + _ACTION["kin" if mentioned else kinship] + _ITS_FIGURES_ARE_GIVEN * given
    if kinship == "foreign":
        return odds + _LOOK_UP_FOR_AN_ORDER
    return odds + _OPEN_SEARCH * _searches_anything(tool)


def from_menu(chances: Mapping[str, float], tool: Tool, tools: Sequence[Tool]) -> float:
    """How readily the model named the tool, or a step towards it, and how little it refused."""
    steps = (each.name for each in tools if each is tool or supplying.leads_to(each, tool))
    named = sum(chances.get(name, 0) for name in steps)
    return _MENU_BIAS + (_logit(named) - _logit(chances[menu.NONE])) / 2


def _logit(chance: float) -> float:
    chance = min(max(chance, 0.01), 0.99)
    return math.log(chance / (1 - chance))


def _searches_anything(tool: Tool) -> bool:
    """A search for free text can answer questions that share no word with its description."""
    needed = [words(each.name) for each in required(tool)]
    free = len(needed) == 1 and bool({"query", "question", "q"} & set(needed[0]))
    return free and bool(_SEARCHING & own_terms(tool))
