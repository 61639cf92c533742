"""An id in a call was given or found, and as an id of this sort."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from weebill.calling.checks import numbers
from weebill.calling.checks.case import Objection, StepCase
from weebill.calling.checks.derivation import worked_out
from weebill.calling.checks.id_figures import IdFigure
from weebill.calling.checks.sources import CODE, Texts, is_empty, leaves
from weebill.calling.checks.stated import Stated
from weebill.calling.parameters import Parameter, kind_of, names_a_key
from weebill.calling.words import labelled_numbers, words
from weebill.core.jsonable import as_json
from weebill.core.messages import Call, exchanges
from weebill.tools.definition import Tool

_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_MOST_LOOKS = 2


@dataclass
class Ids:
    """Those of one call."""

    case: StepCase
    tool: Tool
    writes: bool
    call: Call
    calls: Sequence[Call]
    """All that were proposed with it."""
    stated: Stated

    async def is_one(self, parameter: Parameter, value: Any) -> bool:
        shaped = isinstance(value, str) and (_ADDRESS.fullmatch(value) or CODE.fullmatch(value))
        listed = parameter.choices or Texts([parameter.note]).quotes(value)
        declared = parameter.is_key or parameter.name in self.tool.supplied_by
        if declared or (shaped and not listed):
            return True
        case, name = self.case, parameter.name
        if type(value) is not int or parameter.choices or not await case.is_a_key(name):
            return False
        if await case.is_a_key(name, surely=True):
            return True
        # It may be an amount, so only a value that the user has not given counts as a wrong id.
        if numbers.among(value, case.sources.user.numbers) or await worked_out(case, value):
            return False
        is_found = case.sources.found.quotes(value)
        return is_found or await self.stated.check(parameter, value) is not None

    async def check(self, parameter: Parameter, value: Any) -> Objection | None:
        sources, name = self.case.sources, parameter.name
        given = "".join(
            f" The user wrote {code}." for code in CODE.findall(sources.request.text)[:2]
        )
        reason = f"{as_json(value)} is not a known {name}. Look it up first.{given}"
        look_up = Objection("look_up", reason, (name,))
        figure = IdFigure(self.case, self.tool, self.calls, parameter, value)
        if not sources.all.quotes(value):
            ends = figure.ends_around()
            if not self.writes:
                return None if ends or Texts([parameter.note]).quotes(value) else look_up
            if not numbers.is_between(value, sources.request.numbers):
                return look_up
            unnamed = Objection("confirm", f"{name} {value} was not named.")
            return None if ends and await figure.is_meant_between(*ends) else unnamed
        if not self.writes:
            return None
        if doubt := await figure.doubt(can_look=await self._could_be_looked_up()):
            return doubt
        if own := self._users_own(parameter, value):
            return Objection("confirm", f"The user named {own}.")
        if sources.found.quotes(value):
            return None if self._is_of_its_sort(parameter, value) else look_up
        made = exchanges(self.case.view.messages)
        if any(c.arguments.get(name) == value and r.ok and not is_empty(r) for c, r in made):
            return None
        if str(value).isdecimal():  # it may be an amount, or a count
            taken = [str(each).removesuffix(".0") for each in leaves(self.call.arguments)]
            uses = taken.count(str(value))
            if uses > max(numbers.times_written(str(value), sources.stated.text), 1):
                return look_up
            is_plain = figure.is_long or (
                not self.case.calibration.judges and await figure.follows_its_kind()
            )
            return None if is_plain else await self.stated.check(parameter, value) and look_up
        is_a_name = not any(each.isdecimal() or each == "@" for each in str(value))
        return look_up if is_a_name and await self._could_be_looked_up() else None

    def _users_own(self, parameter: Parameter, value: Any) -> str | None:
        """The number after the parameter's name, as in "berth 35", if no call takes it."""
        case, kinds = self.case, kind_of(parameter.name).split()
        if not (case.asks_freely and str(value).isdecimal()) or case.sources.user.quotes(value):
            return None
        named = {number for kind, number in labelled_numbers(case.view.request) if kind in kinds}
        made = (call for call, _ in case.made)
        taken = Texts(as_json(call.arguments) for call in (*self.calls, *made))
        spare = [n for n in named & {*numbers.figures(case.view.request)} if not taken.quotes(n)]
        return spare[0] if len(spare) == len(named) == 1 else None

    def _is_of_its_sort(self, parameter: Parameter, value: Any) -> bool:
        """Not a name or an amount from a record, and not the id of another kind of record."""
        sources = self.case.sources
        if supplier := self.tool.supplied_by.get(parameter.name):
            made = exchanges(self.case.view.messages)
            supplied = Texts(r.content for c, r in made if c.name == supplier and r.ok)
            if not (supplied.quotes(value) or sources.stated.quotes(value)):
                return False
        places = sources.places(value)
        others = {key for key, _ in places if names_a_key(key)} - {parameter.name}
        if any(self.call.arguments.get(key) == value for key in others):
            return any(key == parameter.name for key, _ in places)  # one id for two things
        if not places or any(words(key) == words(parameter.name) for key, _ in places):
            return True
        if _ADDRESS.fullmatch(str(value)) or not (parameter.is_key or supplier):
            return True
        if any(parameter.name in record for _, record in places):
            return False
        if any(names_a_key(key) for key, _ in places):
            return True
        return not any(names_a_key(key) for _, record in places for key in record) or (
            sources.stated.quotes(value) and bool(CODE.fullmatch(str(value)))
        )

    async def _could_be_looked_up(self) -> bool:
        return len(self.case.made) < _MOST_LOOKS and bool(await self.case.unused_reads())
