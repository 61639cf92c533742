"""A message that gives another value for the last write, though the model hears no clear order.

Left to reply, the model would say that it has made the change.
"""

from __future__ import annotations

import re
from typing import Any

from weebill.calling.checks import intent, numbers
from weebill.calling.checks.case import StepCase, went_wrong
from weebill.calling.checks.questions import ends_in_a_question
from weebill.calling.checks.schema import check_call
from weebill.calling.checks.sources import Texts
from weebill.calling.parameters import Parameter, parameters
from weebill.core.messages import Call, exchanges
from weebill.models.contract import ProposedCall

_MINUS = re.compile(r"[-−]\d")  # the numbers of a text come without their signs
_CLEARLY = 1.5  # in log odds: a needless question does less harm


async def to_ask_about(case: StepCase) -> Call | None:
    """That write again, with the message's value."""
    view = case.view
    if not case.profile.check_intent or case.made or not (last := await _last_write(case)):
        return None
    reading = await case.judge.read(view)
    asks = reading.is_a_question if case.asks_freely else ends_in_a_question(view.request)
    if asks or await intent.is_an_order(case):
        return None
    said = Texts([view.request, reading.summary])
    changes = [
        {each.name: value}
        for each in parameters(case.tools[last.name])
        if each.choices or not await case.is_a_key(each.name)
        for value in _offered(case, each, last.arguments.get(each.name), said)
    ]
    if len(changes) != 1:
        return None
    again = check_call(ProposedCall(last.name, last.arguments | changes[0]), view.tools)
    return (
        None
        if again.problem or await intent.is_unwanted(case, again.call, _CLEARLY)
        else again.call
    )


async def _last_write(case: StepCase) -> Call | None:
    """Of the turn before this one."""
    past = case.view.past
    start = max((at for at, each in enumerate(past) if each.role == "user"), default=0)
    for call, result in reversed(list(exchanges(past[start:]))):
        if call.name in case.tools and await case.writes(call):
            return None if went_wrong(result) else call
    return None


def _offered(case: StepCase, parameter: Parameter, old: Any, said: Texts) -> list[Any]:
    if parameter.choices:
        return [each for each in parameter.choices if each != old and said.quotes(each)]
    if not numbers.is_plain(old) or old < 0 or _MINUS.search(case.view.request):
        return []
    others = (each for each in case.sources.request.numbers if each != old)
    return [int(each) if each.is_integer() else each for each in others]
