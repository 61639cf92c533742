"""The filters of a query over a table. A model copies them from the sample rows that it sees."""

from __future__ import annotations

import dataclasses
import re
from typing import Any

from weebill.calling.checks import numbers
from weebill.calling.checks.case import Case
from weebill.calling.checks.sources import Texts
from weebill.core.jsonable import as_text
from weebill.core.messages import Call

_LENIENCE = 2.0  # in log odds: to a translated word, a model gives a weak no
_PERIOD = re.compile(r"\d{4}-\d\d")


async def trace(case: Case, call: Call, others: tuple[str, ...]) -> Call:
    """The call without the filters that nobody gave. The `others` of its arguments are none."""
    if not (case.profile.check_intent and case.calibration.judges):
        return call  # a filter that was wrongly left out would give the total of other rows
    view = case.view
    whole = (
        m.content for m in view.messages if m.role == "tool" and m.call_id not in view.abridged
    )
    said = Texts([case.sources.stated.text, *whole])
    dropped = {
        name: value
        for name, value in call.arguments.items()
        if name not in others and value is not None and not await _is_given(case, said, name, value)
    }
    if dropped:
        case.link.run.notice("arguments_dropped", {"name": call.name, "arguments": dropped})
    kept = {name: value for name, value in call.arguments.items() if name not in dropped}
    return dataclasses.replace(call, arguments=kept)


async def _is_given(case: Case, said: Texts, name: str, value: Any) -> bool:
    text, judge = as_text(value), case.judge
    if said.quotes(text):
        return True
    if _PERIOD.search(text):
        return await judge.names_a(case.view, "date or period") > case.calibration.yes
    figures = numbers.numbers(text)
    if said.share(text) == 1 or (figures and all(numbers.among(n, said.numbers) for n in figures)):
        return True
    if Texts([(await judge.read(case.view)).summary]).share(text) == 1:
        return True
    return await judge.stated(case.view, name, value) + _LENIENCE > case.calibration.yes
