"""Whether the model may stop: not at "I will now…", and not at an error that can be mended."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass

from weebill.calling.checks import coverage, intent, numbers, selection
from weebill.calling.checks.case import Objection, StepCase, went_wrong
from weebill.calling.checks.derivation import has_spare_figure
from weebill.calling.checks.questions import MOST_LISTED, action_text, ends_in_a_question, has_parts
from weebill.calling.checks.sources import CODE, Texts, is_empty, leaves
from weebill.calling.parameters import names_a_key, parameters
from weebill.calling.proposers.base import in_stable_order
from weebill.calling.request import descriptions
from weebill.calling.request.choice import log_odds, weigh
from weebill.calling.request.prompts import briefing, paragraphs
from weebill.calling.view import Dictated
from weebill.calling.words import fold, terms, words
from weebill.core.errors import ContextOverflow
from weebill.core.jsonable import as_json
from weebill.core.messages import Call, Message
from weebill.tools.definition import Tool

_NAMES = re.compile(r"[^\W_][^\n,;:.'\"()\[\]{}|]{1,60}")
_NEARLY = 0.7
_SHORT_NAME = 6
_MEANT_FOR_IT = "Is one of the functions meant for this request? Answer Yes or No."
_SEARCHED_CHARS = 20_000


@dataclass(frozen=True)
class Owed:
    """Why the model may not stop."""

    reason: str
    at_once: bool = False
    """It is told before it tries, or it would only guess again."""
    without: str = ""
    """A tool that is of no use for it."""
    dictated: Dictated | None = None
    """A value for the tool that has just failed, which is then the only one on offer."""


NEXT_CALL = Owed("The request is not done yet. Make the next call.")


async def unfinished(case: StepCase) -> Owed | None:
    if case.made and case.made[-1][1].outcome:  # it was declined, or it may have run
        return None
    if query := await coverage.query_owed(case):
        return Owed(query)
    if mistaken := await _id_taken_for_a_name(case):
        return Owed(mistaken, at_once=True, without=case.made[-1][0].name)
    if case.made and went_wrong(case.made[-1][1]):
        return await _second_try(case, case.made[-1][0])
    done = await _done(case)
    if not done:
        may_stop = case.link.capabilities.taught and await _is_trusted_to_stop(case)
        return NEXT_CALL if not may_stop and await orders_a_write(case) else None
    may_go_on = has_spare_figure(case, []) or await _speaks_of_another_write(case, done)
    if not may_go_on or await intent.is_conditional(case, []):
        return None
    listed = "; ".join(action_text(call.name, call.arguments) for call in done)
    question = f"Done so far: {listed}\nDoes the user want more actions than these?"
    more = await case.judge.yes("completion", case.view, question) > case.calibration.yes
    return NEXT_CALL if more else None


async def _is_trusted_to_stop(case: StepCase) -> bool:
    """A taught model knows when no tool fits, and when a state fails a condition.

    It still stops early after the look-up for a plain order, and it cannot compare numbers.
    """
    if not selection.has_found_its_subject(case):
        return True
    return await intent.is_conditional(case, []) and not has_spare_figure(case, [])


async def _speaks_of_another_write(case: StepCase, done: list[Call]) -> bool:
    """Shared words only make it worth asking the model."""
    if not case.asks_freely or len(case.tools) > MOST_LISTED:
        return False
    used = {call.name for call in done}
    about = {name: set(terms(f"{name} {tool.description}")) for name, tool in case.tools.items()}
    said = set(terms(f"{case.view.request} {(await case.judge.read(case.view)).summary}"))
    said -= {"user", *(term for name in used for term in about.get(name, ()))}
    others = (tool for name, tool in case.tools.items() if name not in used)
    return any([said & about[t.name] and await case.effects.writes(t) for t in others])


async def _id_taken_for_a_name(case: StepCase) -> str | None:
    """The first look-up searched for the user's id as if it were a name, and found nothing."""
    if len(case.made) != 1 or len(case.view.tools) < 2:
        return None
    call, result = case.made[0]
    if await case.writes(call) or not (went_wrong(result) or is_empty(result)):
        return None
    tool = case.tools[call.name]
    others = {p.name for t in case.view.tools if t is not tool for p in parameters(t)}
    for name, value in call.arguments.items():
        is_a_code = isinstance(value, str) and (value.isdecimal() or CODE.fullmatch(value))
        as_a_name = not names_a_key(name) and name not in others
        if is_a_code and as_a_name and case.sources.request.quotes(value):
            return f"{value} is an id, not a {name}, so use it as it is."
    return None


async def look_ups_owed(
    case: StepCase, shown: tuple[Tool, ...], probability: float | None
) -> tuple[Tool, ...]:
    """The reads, if the model would answer unaided what one of them is there to answer.

    `probability` is how likely it found a call.
    """
    reads, calibration = await case.reads_among(shown), case.calibration
    odds = calibration.calls if probability is None else log_odds(probability)
    if odds > calibration.calls:
        return reads
    if await intent.is_summed_up(case):
        helps = await case.judge.helps(case.view, reads[:MOST_LISTED]) > calibration.helps
    else:
        helps = await _is_meant_for_one(case, reads)
    return reads if helps else ()


async def _is_meant_for_one(case: StepCase, reads: tuple[Tool, ...]) -> bool:
    """Asked beside the tools, which takes less time than a summary."""
    listed = "\n".join(map(descriptions.signature, in_stable_order(reads, tuple(case.tools))))
    system = Message("system", paragraphs(briefing(case.view), f"Functions:\n{listed}"))
    asked = Message("user", paragraphs(case.view.request, _MEANT_FOR_IT))
    try:
        odds = await weigh(case.link, "relevance", (system, asked), ("Yes", "No"))
    except ContextOverflow:
        return False
    return odds["Yes"] > odds["No"]


async def unmended(case: StepCase) -> set[str]:
    """The writes whose last try went wrong."""
    latest = {call.name: result for call, result in await case.made_writes()}
    return {name for name, result in latest.items() if went_wrong(result)}


async def check_detour(case: StepCase, write: Call) -> Objection | None:
    """After a failure, a small model tries whichever write is left."""
    if await unmended(case) - {write.name}:
        return Objection("confirm", "Another write has just failed.")
    if _has_changed_a_short_name(case, write):
        return Objection("confirm", "The name that was found is not quite the user's.")
    return None


def _has_changed_a_short_name(case: StepCase, write: Call) -> bool:
    """One letter makes another person of John, but is only a slip in a long name."""

    def texts(calls: Iterable[Call]) -> set[str]:
        given = (each for call in calls for each in leaves(call.arguments))
        return {fold(each) for each in given if isinstance(each, str) and len(each) <= _SHORT_NAME}

    user = case.sources.user
    failed = texts(call for call, result in case.made if went_wrong(result) or is_empty(result))
    tried = [each for each in texts([write, *(c for c, _ in case.made)]) if not user.quotes(each)]
    said = filter(user.quotes, failed)
    return any(difflib.get_close_matches(each, tried, cutoff=_NEARLY) for each in said)


async def seems_done(case: StepCase) -> bool:
    return bool(await _done(case)) and not went_wrong(case.made[-1][1])


async def _done(case: StepCase) -> list[Call]:
    return [call for call, result in await case.made_writes() if not went_wrong(result)]


async def may_order_a_write(case: StepCase) -> bool:
    """Of a plain sentence that the model is unsure about. The user is then asked about the call."""
    request = case.view.request
    if not (case.asks_freely and case.profile.check_completion) or has_parts(request):
        return False
    if ends_in_a_question(request) or any(r.outcome or went_wrong(r) for _, r in case.made):
        return False
    return await case.may_have_a_write() and await intent.may_be_an_order(case)


async def may_expect_a_change(case: StepCase) -> bool:
    """Then the user is told if there was none, whatever the reply has said."""
    if await orders_a_write(case) or await may_order_a_write(case):
        return True
    # To a remark about a record, a model answers "I have noted that".
    request = case.view.request
    if case.made or case.link.capabilities.taught or ends_in_a_question(request):
        return False
    if not (numbers.digit_runs(request) and await case.may_have_a_write()):
        return False
    return not (await case.judge.read(case.view)).is_a_question


async def orders_a_write(case: StepCase) -> bool:
    # Effects come first: they are remembered, so an agent that only looks up pays nothing more.
    return await case.may_have_a_write() and await intent.is_an_order(case)


async def _second_try(case: StepCase, call: Call) -> Owed | None:
    if (
        call.name not in case.tools
        or sum(went_wrong(result) for made, result in case.made if made.name == call.name) > 1
    ):
        return None
    known = case.sources.known
    texts = [each for each in leaves(call.arguments) if isinstance(each, str)]
    for value in texts:
        if known.quotes(value):
            continue
        if name := _best_line(value, texts, case.view.instruction) or _nearest_name(
            value, known.text
        ):
            reason = f"{as_json(value)} may be {as_json(name)}. Try again."
            # Told so, a model still writes the old name. For a write, the choice stays its own.
            held = [key for key, each in call.arguments.items() if each == value]
            dictates = held and not await case.writes(call)
            dictated = Dictated(held[0], (as_json(name),)) if dictates else None
            return Owed(reason, at_once=True, dictated=dictated)
    if line := _line_mixed_up(case, texts):
        return Owed(f"Try again, with each value in its right place: {line}", at_once=True)
    keys = [value for name, value in call.arguments.items() if names_a_key(name)]
    chosen = [choice for each in parameters(case.tools[call.name]) for choice in each.choices]
    named = any(isinstance(key, str) and not any(map(str.isdecimal, key)) for key in keys)
    named |= any(not (known.quotes(e) or CODE.fullmatch(e) or e in chosen) for e in texts)
    others = [tool for tool in await case.unused_reads() if tool.name != call.name]
    if named and others and not await case.has_looked():
        return Owed("That may be a name and not an id. Look up the id.", True, call.name)
    return None


def _line_mixed_up(case: StepCase, texts: list[str]) -> str | None:
    """The instruction's one line with all of a call's values, if the error speaks of them."""
    error = Texts([case.made[-1][1].content])
    lines = case.view.instruction[:_SEARCHED_CHARS].splitlines()
    whole = [line for line in lines if all(map(Texts([line]).quotes, texts))]
    is_about_them = len(texts) > 1 and any(map(error.quotes, texts))
    return whole[0].strip() if is_about_them and len(whole) == 1 else None


def _nearest_name(value: str, text: str) -> str | None:
    """A name in the text that is nearly the value. Other digits make another thing."""
    digits = re.sub(r"\D", "", value)
    found = _NAMES.findall(text[:_SEARCHED_CHARS] + text[_SEARCHED_CHARS:][-_SEARCHED_CHARS:])
    alike = (each.strip() for each in found if re.sub(r"\D", "", each) == digits)
    names = {fold(name): name for name in alike if name != value}
    near = difflib.get_close_matches(fold(value[:200]), names, 1, _NEARLY)
    return names[near[0]] if near else None


def _best_line(value: str, given: list[str], text: str) -> str | None:
    """The name in the line that has most of the call's words: a lamp, and its room."""
    wanted, own = set(words(" ".join(given))), set(words(value))
    names: dict[str, int] = {}
    for line in text[:_SEARCHED_CHARS].splitlines():
        name = next(iter(_NAMES.findall(line)), "").strip()
        fits = own & set(words(name)) and len(words(name)) <= len(own) + 1
        if fits and numbers.digit_runs(value) <= numbers.digit_runs(line):
            names[name] = max(names.get(name, 0), len(wanted & set(words(line))))
    best = [name for name, shared in names.items() if shared == max(names.values())]
    shortest = min(best, key=len, default=None)
    return shortest if shortest and all(shortest in each for each in best) else None
