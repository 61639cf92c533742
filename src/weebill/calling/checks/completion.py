"""Whether the model may stop: not at "I will now…", and not at an error that can be mended."""

from __future__ import annotations

import difflib
import re

from weebill.calling.checks import coverage, intent
from weebill.calling.checks.case import StepCase
from weebill.calling.checks.judge import action_text
from weebill.calling.checks.provenance import has_spare_figure
from weebill.calling.checks.sources import leaves
from weebill.calling.parameters import names_a_key, parameters
from weebill.calling.view import data_of
from weebill.calling.words import fold
from weebill.core.jsonable import as_json
from weebill.core.messages import Call, Message

NEXT_CALL = "The request is not done yet. Make the next call."

_NAMES = re.compile(r"[^\W_][^\n,;:.'\"()\[\]{}|]{1,60}")
_ID = re.compile(r"\d+|[A-Za-z]+[-_/]?\d[\w-]*")
_NEARLY = 0.7
_SEARCHED_CHARS = 20_000


async def unfinished(case: StepCase) -> str | None:
    """What to tell a model that stops now, or None if it may."""
    if case.made and case.made[-1][1].outcome:  # it was declined, or it may have run
        return None
    if owed := await coverage.query_owed(case):
        return owed
    if mistaken := await id_taken_for_a_name(case):
        return mistaken
    if case.made and went_wrong(case.made[-1][1]):
        return await _second_try(case, case.made[-1][0])
    done = await _done(case)
    if not done:
        # A taught model has learnt when to ask, and when to leave an order undone.
        return (
            NEXT_CALL if not case.link.capabilities.taught and await orders_a_write(case) else None
        )
    if not has_spare_figure(case, []) or await intent.is_conditional(case, []):
        return None
    listed = "; ".join(action_text(call.name, call.arguments) for call in done)
    question = f"Done so far: {listed}\nDoes the user want more actions than these?"
    more = await case.judge.yes("completion", case.view, question) > case.calibration.yes
    return NEXT_CALL if more else None


async def id_taken_for_a_name(case: StepCase) -> str | None:
    """The first look-up searched for the user's id as if it were a name, and found nothing."""
    if len(case.made) != 1 or len(case.view.tools) < 2:
        return None
    call, result = case.made[0]
    if await case.writes(call) or not (went_wrong(result) or data_of(result) in ([], {})):
        return None
    tool = case.tools[call.name]
    others = {p.name for t in case.view.tools if t is not tool for p in parameters(t)}
    for name, value in call.arguments.items():
        is_a_code = isinstance(value, str) and _ID.fullmatch(value) and not names_a_key(name)
        if is_a_code and name not in others and case.sources.request.quotes(value):
            return f"{value} is an id, not a {name}, so use it as it is."
    return None


async def seems_done(case: StepCase) -> bool:
    return bool(await _done(case)) and not went_wrong(case.made[-1][1])


async def _done(case: StepCase) -> list[Call]:
    return [call for call, result in await case.made_writes() if not went_wrong(result)]


async def orders_a_write(case: StepCase) -> bool:
    # Effects come first: they are remembered, so an agent that only looks up pays nothing more.
    return await case.may_have_a_write() and await intent.is_an_order(case)


def went_wrong(result: Message) -> bool:
    """Only for deciding on a second try. The user is never told of a failure on this evidence."""
    data = data_of(result)
    return not result.ok or (isinstance(data, dict) and bool(data.get("error")))


async def _second_try(case: StepCase, call: Call) -> str | None:
    if sum(went_wrong(result) for made, result in case.made if made.name == call.name) > 1:
        return None
    for value in leaves(call.arguments):
        unknown = isinstance(value, str) and not case.sources.found.quotes(value)
        if unknown and (name := _nearest_name(value, case.sources.all.text)):
            return f"{as_json(value)} may be {as_json(name)}. Try again."
    keys = [value for name, value in call.arguments.items() if names_a_key(name)]
    named = any(isinstance(key, str) and not any(map(str.isdecimal, key)) for key in keys)
    if named and not await case.has_looked():
        return "That may be a name and not an id. Look up the id."
    return None


def _nearest_name(value: str, text: str) -> str | None:
    """A name in the text that is nearly the value. Other digits make another thing."""
    digits = re.sub(r"\D", "", value)
    found = _NAMES.findall(text[:_SEARCHED_CHARS] + text[_SEARCHED_CHARS:][-_SEARCHED_CHARS:])
    alike = (each.strip() for each in found if re.sub(r"\D", "", each) == digits)
    names = {fold(name): name for name in alike if name != value}
    near = difflib.get_close_matches(fold(value[:200]), names, 1, _NEARLY)
    return names[near[0]] if near else None
