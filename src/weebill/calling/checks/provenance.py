"""Where each value of a call came from: the user, the instruction, a result, or nowhere."""

from __future__ import annotations

import dataclasses
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from weebill.calling.checks import days, intent, numbers
from weebill.calling.checks.case import Objection, StepCase, went_wrong
from weebill.calling.checks.derivation import (
    as_a_percentage,
    has_spare_figure,
    spare_amounts,
    worked_out,
)
from weebill.calling.checks.ids import Ids
from weebill.calling.checks.mending import as_quoted, id_for_name, whole_code
from weebill.calling.checks.schema import check_call
from weebill.calling.checks.sources import CODE, Texts
from weebill.calling.checks.stated import MOMENT, STRICTNESS, Stated, missing
from weebill.calling.parameters import Parameter, names_a_key, parameters
from weebill.calling.request.prompts import ISO_DATE
from weebill.calling.sums import Sum
from weebill.calling.view import Dictated
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import Call
from weebill.models.contract import ProposedCall
from weebill.tools.definition import Tool

_SHARES = [each for n in range(2, 13) for each in (n, 1 / n)]
_MOSTLY = 0.5
_IN_PERCENT = re.compile(r"%|percent|\b100\b", re.IGNORECASE)  # as the author declares it


@dataclass
class _Trace:
    """What was found of one call's values."""

    case: StepCase
    tool: Tool
    writes: bool
    call: Call
    calls: Sequence[Call]
    """All that were proposed with it."""
    dropped: Json = field(default_factory=dict)
    objections: list[Objection] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._stated = Stated(self.case, self.writes)
        self._ids = Ids(self.case, self.tool, self.writes, self.call, self.calls, self._stated)

    async def fields(self, fields: list[Parameter], given: Json) -> Json:
        known, kept = {each.name: each for each in fields}, {}
        for name, value in given.items():
            each = known.get(name) or Parameter(name, {}, {}, required=True)
            kept[name], objection = await self._value(each, value)
            if name not in known and self.writes and CODE.fullmatch(name):  # {"A-12": 3}
                objection = await self._ids.check(each, name) or objection
            if objection and not each.required and not self._is_needed(objection):
                self.dropped[name] = kept.pop(name)
            elif objection:
                self.objections.append(objection)
        return kept

    def _is_needed(self, objection: Objection) -> bool:
        """Without an id or an amount that was meant, a write would do something else."""
        return self.writes and objection.remedy != "missing"

    async def _value(self, parameter: Parameter, value: Any) -> tuple[Any, Objection | None]:
        if isinstance(value, dict):
            return await self.fields(parameter.fields, value), None
        if isinstance(value, list):
            traced = [await self._value(parameter.item, each) for each in value]
            return [each for each, _ in traced], next(filter(None, (o for _, o in traced)), None)
        if value is None or (not parameter.required and value == parameter.schema.get("default")):
            return value, None
        if isinstance(value, bool):
            return value, None if parameter.required else await self._stated.check(parameter, value)
        if isinstance(value, str) and not parameter.choices:
            value = whole_code(value, self.case.sources, self.call)
            if await self._ids.is_one(parameter, value) or self._has_failed(parameter, value):
                value = id_for_name(self.case.sources, parameter, value)
        if await self._ids.is_one(parameter, value):
            return value, await self._ids.check(parameter, value)
        if isinstance(value, str):
            value = as_quoted(value, self.case.sources, parameter)
            if objection := await self._text(parameter, value):
                return value, objection
            return await self._day(parameter, value) or (value, None)
        return await self._number(parameter, value)

    def _has_failed(self, parameter: Parameter, value: str) -> bool:
        return any(
            went_wrong(result) and call.arguments.get(parameter.name) == value
            for call, result in self.case.made
        )

    async def _day(self, parameter: Parameter, value: str) -> tuple[str, Objection | None] | None:
        """Only for a call's one date, as the model cannot tell which of two is which."""
        user = self.case.sources.user
        if not (days.can_be_named(self.case) and ISO_DATE.match(value)) or user.quotes(value[:10]):
            return None
        made = [c for c, result in self.case.made if c.name == self.call.name and result.ok]
        dates = ISO_DATE.findall(as_json([each.arguments for each in (*self.calls, *made)]))
        if int(value[8:10]) in user.numbers or len(set(dates)) > 1:
            return None
        if not self.writes and await self.case.judge.names_a(self.case.view, "day") < 0:
            return None
        if (named := await days.as_named(self.case, self.call, parameter.name, value)) is None:
            return None
        day, objection = named
        # A date from a result, or in a year that the user gave, is no miscount.
        has_a_source = self.case.sources.found.quotes(value[:10]) or int(value[:4]) in user.numbers
        if day != value and has_a_source:
            day, objection = value, days.UNCLEAR
        return day, objection if self.writes or objection is not days.UNCLEAR else None

    async def _text(self, parameter: Parameter, value: str) -> Objection | None:
        sources = self.case.sources
        if moment := MOMENT.match(value):
            # That the instruction gives today's date does not say when a thing is to happen.
            if sources.user.quotes(value) or sources.found.quotes(value):
                return None
            last = int(moment["day"] or moment["hour"])
            named = numbers.digit_runs(sources.user.text) & {last, last - 12 * bool(moment["hour"])}
            harmless = parameter.required and not self.writes
            return None if named or harmless else await self._stated.check(parameter, value)
        said = sources.all.quotes(value) or sources.all.share(value) > _MOSTLY * self.writes
        return None if said else await self._stated.check(parameter, value)

    async def _number(self, parameter: Parameter, value: float) -> tuple[float, Objection | None]:
        sources = self.case.sources
        if numbers.among(value, [*sources.user.numbers, *self._amounts_in(sources.stated)]):
            return value, None
        ids = [v for name, v in self.call.arguments.items() if await self.case.is_a_key(name)]
        how = await worked_out(self.case, value)
        # An id is nothing to reckon with.
        if how and (how.in_percent or f"{how.step:.15g}" not in map(str, ids)):
            return self._with_its_percentage(parameter, value, how)
        if numbers.among(value, sources.all.numbers):
            stray = self.writes and (self._is_another_records(value) or self._is_borrowed(value))
            stray = stray or not numbers.among(value, self._amounts_in(sources.all))
            stray = stray or (self.writes and await self._leaves_the_users_amount())
            return value, await self._stated.check(parameter, value) if stray else None
        pointed = numbers.with_its_point(value, sources.request.text)
        if pointed is not None and (pointed.is_integer() or not parameter.is_whole):
            return pointed, None
        afternoon = (each + 12 for each in sources.request.numbers if each in range(1, 13))
        if numbers.among(value, [*numbers.converted(sources.request.numbers), *afternoon]):
            return value, None
        others = {
            name: whole_code(each, sources, self.call) if isinstance(each, str) else each
            for name, each in self.call.arguments.items()
            if each != value
        }
        if self.writes and has_spare_figure(self.case, [Call(self.call.name, others, "")]):
            meant = numbers.nearly_copied(value, sources.request.text)
            if meant in spare_amounts(self.case, others) and meant and not parameter.is_whole:
                return meant, Objection("confirm", f"{value} is not quite the user's figure.")
            if own := await self._users_own(parameter, value, others):
                return value, own
            # The user gave another figure, so this is worked out wrongly, or from a guess.
            reason = f"{parameter.name}={value} has no source. Look up the present value first."
            return value, Objection("look_up", reason, (parameter.name,))
        return value, await self._stated.check(parameter, value)

    def _amounts_in(self, texts: Texts) -> list[float]:
        """The 1 in a date of January is no source for a write."""
        return numbers.numbers(ISO_DATE.sub(" ", texts.text)) if self.writes else texts.numbers

    async def _users_own(
        self, parameter: Parameter, value: float, others: Json
    ) -> Objection | None:
        """The user's one amount, where the tool takes an amount and not a new total."""
        case, spare = self.case, spare_amounts(self.case, others)
        if not case.asks_freely or len(spare) != 1 or await case.effects.replaces(self.tool):
            return None
        shares = (value * n for n in _SHARES) if numbers.is_plain(value) else ()
        if any(math.isclose(each, spare[0], rel_tol=0.01) for each in shares):
            return Objection("confirm", f"{value} is a share or a multiple of the user's amount.")
        written = f"{spare[0]:.15g}"
        said = await case.judge.stated(case.view, parameter.name, json.loads(written))
        if said <= case.calibration.stated + STRICTNESS:
            return None
        dictated = Dictated(parameter.name, (written,))
        return Objection("reconsider", f"The user said {written}.", dictated=dictated)

    def _with_its_percentage(
        self, parameter: Parameter, value: float, how: Sum
    ) -> tuple[float, Objection | None]:
        """Ten per cent off a brightness of 50 may be 40. Off a price of 50, it is not."""
        told = f"{self.tool.description} {parameter.name} {as_json(parameter.schema)}"
        if _IN_PERCENT.search(told) or (share := as_a_percentage(self.case, value, how)) is None:
            return value, None
        return share, Objection("confirm", "The user gave a percentage.")

    async def _leaves_the_users_amount(self) -> bool:
        """Then a number from a result may be a price, in the place of the user's quantity."""
        case = self.case
        calls = [*self.calls, *(call for call, _ in case.made)]
        spare = spare_amounts(case, {call.id: call.arguments for call in calls})
        return bool(spare and case.profile.check_intent) and not await intent.is_conditional(
            case, []
        )

    def _is_borrowed(self, number: float) -> bool:
        """Whether it stands only under ids that neither the user nor this call has named."""
        sources = self.case.sources
        named = Texts([sources.user.text, as_json(self.call.arguments)])
        fields = [key for record in sources.records for key, v in record.items() if v == number]
        return bool(fields) and all(CODE.fullmatch(f) and not named.quotes(f) for f in fields)

    def _is_another_records(self, number: float) -> bool:
        """Whether it stands only in records that neither the user nor a call has named."""
        case = self.case
        calls = [self.call, *(call for call, _ in case.made)]
        named = Texts([case.sources.user.text, as_json([call.arguments for call in calls])])
        holders = [
            record
            for record in case.sources.records
            if numbers.among(number, filter(numbers.is_plain, record.values()))
        ]
        return bool(holders) and all(
            any(map(names_a_key, record))
            and not any(named.quotes(v) for v in record.values() if v != number)
            for record in holders
        )


async def trace(
    case: StepCase, call: Call, beside: Sequence[Call] = ()
) -> tuple[Call, Objection | None]:
    """The call without the optional values that nobody gave, and the gravest objection to it."""
    tool = case.tools[call.name]
    found = _Trace(case, tool, await case.writes(call), call, [call, *beside])
    arguments = await found.fields(list(parameters(tool)), call.arguments)
    traced = check_call(ProposedCall(call.name, arguments, call.id, call.signature), [tool])
    # With nothing left to narrow it, a write may reach every record.
    if traced.problem or (found.writes and found.dropped and not arguments):
        changed = [name for name, value in call.arguments.items() if arguments.get(name) != value]
        return call, missing(tuple(found.dropped or changed or call.arguments))
    if found.dropped:
        case.link.run.notice("arguments_dropped", {"name": call.name, "arguments": found.dropped})
    order = ("look_up", "missing", "reconsider", "confirm")
    objection = min(found.objections, key=lambda each: order.index(each.remedy), default=None)
    if objection:
        names = tuple(dict.fromkeys(name for each in found.objections for name in each.names))
        objection = dataclasses.replace(objection, names=names)
    return traced.call, objection
