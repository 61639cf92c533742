"""Picks the tool for a piece of text. The model is asked only when the ranking leaves a doubt."""

from __future__ import annotations

import math
from dataclasses import dataclass

from weebill.calling import english, judge, lone_tool, menu, relevance, supplying, verbs
from weebill.calling.link import Link
from weebill.calling.parameters import own_terms
from weebill.calling.ranking import Match, Ranker
from weebill.calling.words import terms
from weebill.tools.definition import Tool

_KINSHIP = {"own": 0.2, "kin": 0.08, "none": 0.0, "foreign": -0.1}
_CLEAR_LEAD = 0.15
_SCORE_IN_NATS = 6
_SHORT_MENU = 5
_WORTH_FOLLOWING = 0.1
_WORTH_A_SECOND_LOOK = 0.03


@dataclass(frozen=True)
class Choice:
    text: str
    match: Match
    chances: dict[str, float] | None = None
    """What the model made of the menu, if it was asked."""
    runner_up: Match | None = None
    """A tool that the model found nearly as likely."""

    @property
    def tool(self) -> Tool:
        return self.match.tool


class Chooser:
    def __init__(self, link: Link, ranker: Ranker, instruction: str, most_shown: int) -> None:
        self.ranker = ranker
        self._link, self._instruction, self._most_shown = link, instruction, most_shown
        self._chosen: dict[tuple[str, bool], Choice | None] = {}
        self._evidence: dict[tuple[str, str], float] = {}

    @property
    def has_standing_menu(self) -> bool:
        """Whether all the tools fit one menu that says something. A lone, bare tool does not."""
        count = len(self.ranker.tools)
        return count <= self._most_shown and (count > 1 or bool(self._instruction))

    async def choose(self, text: str, *, looking: bool = False) -> Choice | None:
        """The best tool for the text, whether or not it fits. `looking` rules out actions."""
        key = (text, looking or english.only_asks(text))
        if key not in self._chosen:
            self._chosen[key] = await self._choose(*key)
        return self._chosen[key]

    async def match(self, text: str, tool: Tool) -> Match:
        return next(each for each in await self.ranker.rank(text) if each.tool is tool)

    async def evidence(self, choice: Choice) -> float:
        """The log-odds that the tool fits the text at all."""
        key = (choice.text, choice.tool.name)
        if key not in self._evidence:
            self._evidence[key] = await self._weigh(choice)
        return self._evidence[key]

    async def _weigh(self, choice: Choice) -> float:
        """The cheapest signs come first, and the asking ends once they are clear."""
        text, tools, chances = choice.text, self.ranker.tools, choice.chances
        alone = len(tools) == 1 and not self.has_standing_menu
        if alone and not english.changes_state(choice.tool):
            return await self._weigh_alone(choice)
        odds = relevance.from_wording(self._instruction, text, choice.match, tools)
        if not chances and self.has_standing_menu and abs(odds) < relevance.SURE:
            chances = await menu.chances(self._link, text, tools, [choice.tool])
        if chances:
            odds += relevance.from_menu(chances, choice.tool, tools)
        if abs(odds) < relevance.SURE / (2 if chances else 1):
            odds += relevance.JUDGE * await judge.tool_fits(self._link, text, choice.tool)
            if chances and not english.changes_state(choice.tool):
                odds += relevance.WORTH_A_LOOK
        return odds

    async def _weigh_alone(self, choice: Choice) -> float:
        signs = lone_tool.signs_of(choice.text, choice.match)
        if abs(lone_tool.odds(signs)) < lone_tool.SURE:
            signs["opinion"] = await judge.tool_fits(self._link, choice.text, choice.tool)
        return lone_tool.odds(signs)

    async def _choose(self, text: str, looking: bool) -> Choice | None:
        allowed = [
            match
            for match in await self.ranker.rank(text)
            if not english.changes_state(match.tool)
            or not (looking or english.forbids(text, match.tool))
        ][: 2 * self._most_shown]
        if not allowed:
            return None
        scores = {
            each.tool.name: each.score
            + (0 if looking else _KINSHIP[verbs.kinship(text, each.tool)])
            for each in allowed
        }
        allowed.sort(key=lambda each: -scores[each.tool.name])
        best, chances = allowed[0], None
        if allowed[1:] and scores[best.tool.name] - scores[allowed[1].tool.name] < _CLEAR_LEAD:
            allowed, chances = await self._ask(text, allowed)
            nats = {
                name: math.log(chance) + _SCORE_IN_NATS * scores[name]
                for name, chance in chances.items()
                if name in scores
            }
            allowed.sort(key=lambda each: -nats[each.tool.name])
            best = allowed[0]
        best = _followed(text, best, allowed, chances)
        least = _WORTH_FOLLOWING if english.changes_state(best.tool) else _WORTH_A_SECOND_LOOK
        rivals = (
            each
            for each in allowed
            if each is not best and (chances or {}).get(each.tool.name, 0) > least
            if english.changes_state(each.tool) == english.changes_state(best.tool)
            if verbs.kinship(text, each.tool) != "foreign"
        )
        return Choice(text, best, chances, next(rivals, None))

    async def _ask(self, text: str, allowed: list[Match]) -> tuple[list[Match], dict[str, float]]:
        # A menu of all the tools is the same for every request, so it stays in the cache.
        whole = len(self.ranker.tools) <= self._most_shown
        allowed = allowed if whole else allowed[: min(_SHORT_MENU, self._most_shown)]
        shown = self.ranker.tools if whole else [each.tool for each in allowed]
        options = [tool for tool in shown if any(each.tool is tool for each in allowed)]
        return allowed, await menu.chances(self._link, text, shown, options)


def _followed(
    text: str, best: Match, allowed: list[Match], chances: dict[str, float] | None
) -> Match:
    """A look-up is often only the first step. The tool that it leads to is then the goal."""
    asked = set(terms(text))
    unexplained = asked - own_terms(best.tool)
    bare = supplying.gives_only_names(best.tool) and not asked & supplying.NAMING_TERMS
    for other in allowed if not english.changes_state(best.tool) else ():
        led = supplying.leads_to(best.tool, other.tool)
        if english.changes_state(other.tool):
            if led and verbs.kinship(text, other.tool) in ("own", "kin"):
                return other
        elif led:
            named = unexplained & set(terms(other.tool.name))
            if bare or named or (chances or {}).get(other.tool.name, 0) > _WORTH_FOLLOWING:
                return other
    return best
