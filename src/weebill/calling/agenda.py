"""Works out which things a request asks for, and the tool for each."""

from __future__ import annotations

import dataclasses
import re
from dataclasses import dataclass, field

from weebill.calling import english, supplying, verbs
from weebill.calling.choosing import Choice, Chooser
from weebill.calling.clauses import Clause, Condition, is_wish, split_clauses
from weebill.calling.grounding import ID_SHAPE
from weebill.calling.parameters import parameters, required
from weebill.calling.view import View, exchanges, user_texts
from weebill.calling.words import terms
from weebill.core.messages import Message
from weebill.tools.definition import Tool

_MOST_CLAUSES = 12
_NAMES_A_TOOL = 0.35  # the weight of shared words from which a text can stand for a tool
_CLEARLY_OTHER = 0.08
_TELLS_OF_IT = re.compile(
    r"\W*(let( \S{1,60}){1,3} know|(tell|notify|inform)( \S{1,60}){1,2})\W*", re.I
)


@dataclass
class Goal:
    """One thing that the user asked for."""

    text: str
    choice: Choice
    condition: Condition | None = None
    waits: bool = False
    """It needs the results of the goals before it."""
    certain: bool = False
    """Its tool is known to be wanted."""
    checks: bool = False
    """It only finds out whether a condition holds."""
    evidence: float | None = None
    """The log-odds that its tool fits, once it has been started."""
    done: bool = False
    retried: bool = False
    tried: set[str] = field(default_factory=set)
    """The look-ups that have been made for it, or found impossible."""
    left_out: str = ""
    """Why nothing was done about it, for the user."""

    @property
    def tool(self) -> Tool:
        return self.choice.tool


@dataclass
class Agenda:
    goals: list[Goal] = field(default_factory=list)
    impossible: list[str] = field(default_factory=list)
    """Orders beside the goals, for which there is no tool."""


async def agenda_of(view: View, chooser: Chooser) -> Agenda:
    text = view.request
    if view.must_call:
        ranked = await chooser.ranker.rank(text)
        due = await chooser.choose(text) or Choice(text, ranked[0])
        return Agenda([Goal(text, due, certain=True)])
    chatting = english.is_small_talk(terms(text)) and not english.has_no_content_words(text)
    if chatting and not english.CONTINUES.match(text) and not _awaits_answer(view.past):
        return Agenda()
    if goal := await _follow_up(view, chooser):
        return Agenda([goal])
    agenda = await _by_clause(text, chooser) if len(view.tools) > 1 else Agenda()
    if len(agenda.goals) > 1 or (agenda.goals and agenda.impossible):
        return agenda
    choice = await chooser.choose(text)
    stores = [each for each in view.tools if supplying.may_hold_the_answer(each, text)]
    if choice and stores and (choice.tool in stores or await chooser.evidence(choice) < 0):
        match = choice.match if choice.tool in stores else await chooser.match(text, stores[0])
        return Agenda([Goal(text, Choice(text, match), certain=True)])
    if choice and english.may_change(choice.tool) and len(view.tools) > 1:
        # However poorly its clauses were understood, a condition must not get lost.
        condition = next((each.condition for each in split_clauses(text) if each.condition), None)
        if checks := await _check_for(condition, text, choice, [], chooser):
            return Agenda([*checks, Goal(text, choice, condition, waits=True)])
    return Agenda([Goal(text, choice)] if choice else [])


async def _by_clause(request: str, chooser: Chooser) -> Agenda:
    clauses = split_clauses(request)
    own_verbs = {term for tool in chooser.ranker.tools for term in terms(tool.name)[:1]}
    texts = {clause: request[clause.start : clause.end] for clause in clauses}
    wishes = [
        clause
        for clause, text in texts.items()
        if not clause.states_condition
        and terms(text)
        and (
            is_wish(text, own_verbs)
            or _goes_on_with_a_noun(request, clause)
            or _is_terse(text)
            or _is_alone_under_its_condition(clause, clauses)
        )
    ]
    agenda = Agenda()
    if len(clauses) > _MOST_CLAUSES or len(wishes) + any(w.condition for w in wishes) < 2:
        return agenda
    start = 0
    for clause, text in texts.items():
        last = agenda.goals[-1] if agenda.goals else None
        choice = await chooser.choose(text) if clause in wishes else None
        acts = bool(choice and english.changes_state(choice.tool))
        condition = clause.condition if choice and english.may_change(choice.tool) else None
        if choice and await _is_new(choice, condition, last, chooser):
            certain = bool(condition) and _orders_its_own(choice)
            if certain or await chooser.evidence(choice) >= 0:
                start = clause.start if last or agenda.impossible else 0
                agenda.goals += await _check_for(condition, request, choice, agenda.goals, chooser)
                refers = english.POINTS_BACK.search(text) or "then" in request[: clause.start][-8:]
                tells = last and english.changes_state(last.tool) and _TELLS_OF_IT.fullmatch(text)
                waits = bool(agenda.goals and (condition or refers or tells))
                said = text if condition else request[start : clause.end]
                agenda.goals.append(Goal(said, choice, condition, waits, certain))
                continue
            foreign = acts and verbs.kinship(text, choice.tool) == "foreign"
            if verbs.ordered(text) and (foreign or ID_SHAPE.search(text)):
                agenda.impossible.append(text.strip(" .!?"))
                continue
        if last and not clause.states_condition and clause.condition in (None, last.condition):
            last.text = request[start : clause.end]
    return agenda


def _goes_on_with_a_noun(request: str, clause: Clause) -> bool:
    """ "... and the time in Tokyo" has no verb of its own."""
    joined = request[: clause.start].endswith("and ")
    return joined and bool(re.match(r"(the|my|its) \w+ \w", request[clause.start : clause.end]))


def _is_alone_under_its_condition(clause: Clause, clauses: list[Clause]) -> bool:
    """Its verb may be unknown, but to pass it over would be to act without the condition."""
    under = [each for each in clauses if each.condition == clause.condition]
    return clause.condition is not None and len(under) == 1


def _is_terse(text: str) -> bool:
    """An order without its verb: "hall light off", "volume up to 30"."""
    states = re.search(r"\b(is|are|was|were|has|have|had)\b|'s\b", text)
    return not states and bool(re.fullmatch(r"(\w+ ){1,3}(on|off|to \d+)\W*", text))


async def _is_new(
    choice: Choice, condition: Condition | None, last: Goal | None, chooser: Chooser
) -> bool:
    if last is None or condition not in (None, last.condition):
        return True
    if choice.tool is last.tool:
        return False
    held = await chooser.match(choice.text, last.tool)
    ordered = verbs.kinship(choice.text, choice.tool) in ("own", "kin")
    return ordered or choice.match.score > held.score + _CLEARLY_OTHER


async def _check_for(
    condition: Condition | None, request: str, action: Choice, goals: list[Goal], chooser: Chooser
) -> list[Goal]:
    """The look-up that a condition needs, unless it is about what has just been looked up."""
    if condition is None or any(
        goal.condition and goal.condition.text == condition.text for goal in goals
    ):
        return []
    if goals and not english.changes_state(goals[-1].tool):
        return []
    text = condition.question_in(request) or f"Check whether {condition.text.rstrip('.')}."
    others = (each for each in await chooser.ranker.rank(text) if each.tool is not action.tool)
    ranked = [each for each in others if not english.changes_state(each.tool)]
    about = next((each for each in ranked if _reads_the_same_thing(each.tool, action.tool)), None)
    if english.POINTS_BACK.match(condition.text):  # its subject is named with the action
        text += f" ({action.text})"
        if about and (about is ranked[0] or ranked[0].score < _NAMES_A_TOOL):
            return [Goal(text, Choice(text, about), certain=True, checks=True)]
    choice = await chooser.choose(text, looking=True)
    if choice and choice.tool is action.tool:  # its verb is unknown, so it passed for a look-up
        choice = Choice(text, about or ranked[0]) if ranked else None
    if choice and about and about.tool is not choice.tool:
        choice = dataclasses.replace(choice, runner_up=about)
    return [Goal(text, choice, certain=True, checks=True)] if choice else []


def _reads_the_same_thing(tool: Tool, action: Tool) -> bool:
    needed = {each.name for each in required(tool)}
    acted_on = {each.name for each in parameters(action)}
    return bool(needed) and needed <= acted_on


async def _follow_up(view: View, chooser: Chooser) -> Goal | None:
    """A message that means something only with the turn before it."""
    starts = [index for index, message in enumerate(view.past) if message.role == "user"]
    if not starts:
        return None
    text, before = view.request, view.past[starts[-1] :]
    ranked = await chooser.ranker.rank(text)
    stands_alone = ranked[0].shared > _NAMES_A_TOOL
    if _awaits_answer(view.past) and not is_wish(text, ()) and not english.REFUSES.match(text):
        while len(starts) > 1 and _answers(view.past, starts[-1]):
            starts.pop()
        said = user_texts(view.past[starts[-1] :])
        choice = await chooser.choose(said[0])
        return Goal(" ".join([*said, text]), choice) if choice else None
    used = [call.name for call, _ in exchanges(before)][-1:]
    last = next((match for match in ranked if match.tool.name in used), None)
    if last and english.CORRECTS.match(text) and verbs.overwrites(last.tool):
        if not stands_alone and not verbs.needs_a_tool(text):
            return Goal(text, Choice(text, last), certain=True)
    elif last and english.CONTINUES.match(text):
        other = stands_alone and ranked[0].score > last.score + _CLEARLY_OTHER
        questions = english.changes_state(last.tool) and english.asks_more(text)
        differs = verbs.kinship(text, last.tool) == "foreign"
        return (
            None if other or questions or differs else Goal(text, Choice(text, last), certain=True)
        )
    if english.POINTS_BACK.search(text) and not stands_alone and len(split_clauses(text)) == 1:
        choice = await chooser.choose(text)
        if choice and await chooser.evidence(choice) >= 0:
            return Goal(text, choice)
        if choice and _orders_its_own(choice) and supplying.needs(choice.tool):
            return Goal(text, choice, certain=True)
        looking = not verbs.ordered(text)
        choice = await chooser.choose(f"{before[0].content} {text}", looking=looking)
        return Goal(text, choice) if choice and not english.changes_state(choice.tool) else None
    return None


def _orders_its_own(choice: Choice) -> bool:
    """Out of its context, "ask him" says too little for the menu, but the verb is the tool's."""
    bare = re.search(r"(^|[.,!] )\W*\w+ (him|her|them|it)\b", choice.text)
    return bool(bare) and verbs.kinship(choice.text, choice.tool) == "own"


def _answers(past: tuple[Message, ...], index: int) -> bool:
    return _awaits_answer(past[:index]) and not is_wish(past[index].content, ())


def _awaits_answer(past: tuple[Message, ...]) -> bool:
    """Whether the last turn ended by asking the user for something that it lacked."""
    reply = past[-1].content if past else ""
    at_once = len(past) > 1 and past[-2].role == "user"
    asks = reply.rstrip().endswith("?") and not re.search(r"\b(help|assist|else)\b", reply)
    return reply.startswith(english.NEED_MORE) or (at_once and asks)
