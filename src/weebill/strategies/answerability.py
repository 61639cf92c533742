"""Asks a small model whether the excerpts hold the answer. Left to write, it would invent one."""

from __future__ import annotations

from weebill.calling.checks.calibration import calibration_of
from weebill.calling.decide import Caller
from weebill.calling.request import prompts
from weebill.calling.request.choice import ALTERNATIVES, opening_odds
from weebill.calling.view import View
from weebill.models.contract import Request, Sampling

_QUESTION = "First, do the excerpts contain what the question asks for? Reply yes or no."
_LEAST_CHANCE = 0.5


async def may_hold_the_answer(caller: Caller, view: View) -> bool:
    """True too where the model cannot be asked. The answer's prompt is the start of this one."""
    link, able = caller.link, caller.link.capabilities
    judges = calibration_of(able.family, link.model.name).judges
    if not (caller.profile.check_replies and able.probabilities and judges):
        return True

    def render(fit: View) -> Request:
        messages = prompts.answer_prompt(fit, _QUESTION)
        return Request(messages, sampling=Sampling(max_tokens=1), alternatives=ALTERNATIVES)

    chance = opening_odds(await link.ask("answerable", view, render), ("yes", "no"))["yes"]
    link.run.notice("excerpts_weighed", {"answerable": round(chance, 4)})
    return chance >= _LEAST_CHANCE
