"""Where each value of a call came from: the user, the instruction, a result, or nowhere."""

from __future__ import annotations

import dataclasses
import itertools
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from weebill.calling.checks import days, numbers
from weebill.calling.checks.case import Objection, StepCase, went_wrong
from weebill.calling.checks.mending import as_quoted, id_for_name, whole_code
from weebill.calling.checks.questions import MOST_LISTED
from weebill.calling.checks.schema import check_call
from weebill.calling.checks.sources import CODE, Texts, is_empty, leaves
from weebill.calling.parameters import Parameter, names_a_key, parameters
from weebill.calling.request.prompts import ISO_DATE
from weebill.calling.view import Dictated
from weebill.calling.words import words
from weebill.core.jsonable import Json, as_json, as_text
from weebill.core.messages import Call, exchanges
from weebill.models.contract import ProposedCall
from weebill.tools.definition import Tool

_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_MOMENT = re.compile(r"\d{4}-\d\d-(?P<day>\d\d)|(?P<hour>\d\d?):\d\d")
_MOST_OPERANDS = 16
_MOST_QUESTIONS = 4
_MOST_LOOKS = 2
_SHARES = [each for n in range(2, 13) for each in (n, 1 / n)]
_LONG_ID = 4  # digits
_MOSTLY = 0.5
_LENIENCE = 2.0  # in log odds: a look-up with a wrong value does no harm
_STRICTNESS = 0.5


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
    questions: int = 0

    async def fields(self, fields: list[Parameter], given: Json) -> Json:
        known, kept = {each.name: each for each in fields}, {}
        for name, value in given.items():
            each = known.get(name) or Parameter(name, {}, {}, required=True)
            kept[name], objection = await self._value(each, value)
            if name not in known and self.writes and CODE.fullmatch(name):  # {"A-12": 3}
                objection = await self._key(each, name) or objection
            if objection and not each.required and not self._is_needed(objection):
                self.dropped[name] = kept.pop(name)
            elif objection:
                self.objections.append(objection)
        return kept

    def _is_needed(self, objection: Objection) -> bool:
        """Without an id or an amount that was meant, a write would do something else."""
        return self.writes and objection.remedy != "missing"

    def _is_key(self, parameter: Parameter, value: Any) -> bool:
        shaped = isinstance(value, str) and (_ADDRESS.fullmatch(value) or CODE.fullmatch(value))
        listed = parameter.choices or Texts([parameter.note]).quotes(value)
        declared = parameter.is_key or parameter.name in self.tool.supplied_by
        return bool(declared or (shaped and not listed))

    async def _value(self, parameter: Parameter, value: Any) -> tuple[Any, Objection | None]:
        if isinstance(value, dict):
            return await self.fields(parameter.fields, value), None
        if isinstance(value, list):
            traced = [await self._value(parameter.item, each) for each in value]
            return [each for each, _ in traced], next(filter(None, (o for _, o in traced)), None)
        if value is None or (not parameter.required and value == parameter.schema.get("default")):
            return value, None
        if isinstance(value, bool):
            return value, None if parameter.required else await self._if_stated(parameter, value)
        if isinstance(value, str) and not parameter.choices:
            value = whole_code(value, self.case.sources, self.call)
            if self._is_key(parameter, value) or self._has_failed(parameter, value):
                value = id_for_name(self.case.sources, parameter, value)
        if self._is_key(parameter, value):
            return value, await self._key(parameter, value)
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
        if not (self.case.asks_freely and ISO_DATE.match(value)) or user.quotes(value[:10]):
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
        if moment := _MOMENT.match(value):
            # That the instruction gives today's date does not say when a thing is to happen.
            if sources.user.quotes(value) or sources.found.quotes(value):
                return None
            last = int(moment["day"] or moment["hour"])
            named = numbers.digit_runs(sources.user.text) & {last, last - 12 * bool(moment["hour"])}
            harmless = parameter.required and not self.writes
            return None if named or harmless else await self._if_stated(parameter, value)
        said = sources.all.quotes(value) or sources.all.share(value) > _MOSTLY * self.writes
        return None if said else await self._if_stated(parameter, value)

    async def _number(self, parameter: Parameter, value: float) -> tuple[float, Objection | None]:
        sources = self.case.sources
        if numbers.among(value, sources.stated.numbers) or await worked_out(self.case, value):
            return value, None
        if numbers.among(value, sources.all.numbers):
            stray = self.writes and (self._is_another_records(value) or self._is_borrowed(value))
            return value, await self._if_stated(parameter, value) if stray else None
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
            if own := await self._users_own(parameter, value, others):
                return value, own
            # The user gave another figure, so this is worked out wrongly, or from a guess.
            reason = f"{parameter.name}={value} has no source. Look up the present value first."
            return value, Objection("look_up", reason, (parameter.name,))
        return value, await self._if_stated(parameter, value)

    async def _users_own(
        self, parameter: Parameter, value: float, others: Json
    ) -> Objection | None:
        """The user's one amount, where the tool takes an amount and not a new total."""
        case, taken = self.case, Texts([as_json(others)]).numbers
        spare = [each for each in case.sources.request.numbers if not numbers.among(each, taken)]
        if not case.asks_freely or len(spare) != 1 or await case.effects.replaces(self.tool):
            return None
        shares = (value * n for n in _SHARES) if numbers.is_plain(value) else ()
        if any(math.isclose(each, spare[0], rel_tol=0.01) for each in shares):
            return Objection("confirm", f"{value} is a share or a multiple of the user's amount.")
        written = f"{spare[0]:.15g}"
        said = await case.judge.stated(case.view, parameter.name, json.loads(written))
        if said <= case.calibration.stated + _STRICTNESS:
            return None
        dictated = Dictated(parameter.name, (written,))
        return Objection("reconsider", f"The user said {written}.", dictated=dictated)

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

    async def _key(self, parameter: Parameter, value: Any) -> Objection | None:
        sources, name = self.case.sources, parameter.name
        given = "".join(
            f" The user wrote {code}." for code in CODE.findall(sources.request.text)[:2]
        )
        reason = f"{as_json(value)} is not a known {name}. Look it up first.{given}"
        look_up = Objection("look_up", reason, (name,))
        if not sources.all.quotes(value):
            if isinstance(value, int) and _is_in_a_range(value, sources.request.numbers):
                return Objection("confirm", f"{name} {value} was not named.")
            return None if Texts([parameter.note]).quotes(value) and not self.writes else look_up
        if not self.writes:
            return None
        if sources.found.quotes(value):
            return None if self._is_of_its_sort(parameter, value) else look_up
        made = exchanges(self.case.view.messages)
        if any(c.arguments.get(name) == value and r.ok and not is_empty(r) for c, r in made):
            return None
        if str(value).isdecimal():  # it may be an amount, or a count
            taken = [str(each).removesuffix(".0") for each in leaves(self.call.arguments)]
            uses = taken.count(str(value))
            if uses > max(numbers.FIGURE.findall(sources.stated.text).count(str(value)), 1):
                return look_up
            is_long = len(str(value)) >= _LONG_ID
            return None if is_long else await self._if_stated(parameter, value) and look_up
        is_a_name = not any(each.isdecimal() or each == "@" for each in str(value))
        return look_up if is_a_name and await self._could_be_looked_up() else None

    def _is_of_its_sort(self, parameter: Parameter, value: Any) -> bool:
        """Not a name or an amount from a record, and not the id of another kind of record."""
        sources = self.case.sources
        if supplier := self.tool.supplied_by.get(parameter.name):
            made = exchanges(self.case.view.messages)
            supplied = Texts(r.content for c, r in made if c.name == supplier and r.ok)
            if not (supplied.quotes(value) or sources.stated.quotes(value)):
                return False
        places = sources.places(value)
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

    async def _serves_an_order(self) -> bool:
        """Then a look-up only explores, and the write has checks of its own."""
        case = self.case
        return (
            await case.may_have_a_write()
            and (await case.judge.read(case.view)).order > case.calibration.order
        )

    async def _if_stated(self, parameter: Parameter, value: Any) -> Objection | None:
        """Only the model can tell a translation, a spelled number or a date from a guess."""
        case = self.case
        if not case.profile.check_intent:
            return None
        if parameter.required and parameter.choices and not case.calibration.judges:
            return None  # a write is put to the user with its choice
        summary = Texts([(await case.judge.read(case.view)).summary])
        is_a_word = parameter.choices and isinstance(value, str) and not re.search(r"\d", value)
        if summary.quotes(value) or (is_a_word and summary.share(value) == 1):
            return None  # the summary is in English and in digits, and was made before any call
        harmless = parameter.required and not self.writes and case.calibration.judges
        if harmless and await self._serves_an_order():
            return None
        self.questions += 1
        if self.questions > _MOST_QUESTIONS:
            return Objection("confirm", "Many values have no source.") if self.writes else None
        if isinstance(value, str) and (moment := _MOMENT.match(value)):
            score = await case.judge.names_a(case.view, "day" if moment["day"] else "time of day")
        else:
            score = await case.judge.stated(case.view, parameter.name, value)
        lenience = _LENIENCE if harmless else -_STRICTNESS * self.writes
        spelled = numbers.is_plain(value) and not numbers.among(value, case.sources.all.numbers)
        if spelled and score + lenience <= case.calibration.stated:
            score, lenience = await case.judge.spells(case.view, value), max(lenience, 0)
        if score + lenience > case.calibration.stated or await self._is_the_choice(
            parameter, value
        ):
            return None
        return _missing((parameter.name,))

    async def _is_the_choice(self, parameter: Parameter, value: Any) -> bool:
        """Asked about one choice, a model often says no to what it picks out of all of them."""
        choices = [as_text(each) for each in parameter.choices]
        if not (self.case.asks_freely and 1 < len(choices) <= MOST_LISTED):
            return False
        picked = await self.case.judge.which(self.case.view, parameter.name, choices)
        return picked == as_text(value)


def _missing(names: tuple[str, ...]) -> Objection:
    listed = ", ".join(names)
    return Objection("missing", f"The user has not given {listed}. Find it, or ask for it.", names)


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
        return call, _missing(tuple(found.dropped or changed or call.arguments))
    if found.dropped:
        case.link.run.notice("arguments_dropped", {"name": call.name, "arguments": found.dropped})
    order = ("look_up", "missing", "reconsider", "confirm")
    objection = min(found.objections, key=lambda each: order.index(each.remedy), default=None)
    if objection:
        names = tuple(dict.fromkeys(name for each in found.objections for name in each.names))
        objection = dataclasses.replace(objection, names=names)
    return traced.call, objection


async def worked_out(case: StepCase, value: float) -> str | None:
    """Its `derivation`, also from an amount in words, which the summary has in digits."""
    sources, sums_up = case.sources, case.profile.check_intent and not case.link.capabilities.taught
    in_words = sums_up and sources.found.numbers and not sources.request.numbers
    if not (in_words and await case.may_have_a_write()):
        return derivation(case, value)
    return derivation(case, value, Texts([(await case.judge.read(case.view)).summary]).numbers)


def derivation(case: StepCase, value: float, spelled: Sequence[float] = ()) -> str | None:
    """How the value follows from one that was found and one that the user gave, if it does."""
    sources = case.sources
    given = [*sources.request.numbers, *spelled][:_MOST_OPERANDS]
    found = sources.found.numbers[-4 * _MOST_OPERANDS :]
    worked = itertools.chain(
        numbers.changed(found, given),
        *(numbers.changed([one], [other]) for one, other in itertools.permutations(given, 2)),
    )
    return next((how for each, how in worked if numbers.among(value, [each])), None)


def has_spare_figure(case: StepCase, calls: list[Call]) -> bool:
    """Whether the request has a figure or a code that neither these calls nor the turn's took."""
    taken = [call.arguments for call in (*calls, *(call for call, _ in case.made))]
    used = Texts(str(value) for arguments in taken for value in leaves(arguments))
    parts = [*used.numbers, *numbers.digit_runs(used.text)]
    known = [*parts, *numbers.converted(used.numbers), *(part - 12 for part in parts)]
    worked = (n for n in used.numbers if not numbers.among(n, case.sources.all.numbers))
    known += numbers.numbers(" ".join(filter(None, (derivation(case, n) for n in worked))))
    request = case.view.request
    return any(not used.quotes(code) for code in CODE.findall(request)) or not all(
        any(numbers.among(number, known) for number in numbers.readings(figure))
        for figure in numbers.figures(request)
    )


def garbles_a_code(summary: str, request: str) -> bool:
    """Whether it lacks one of the request's codes, and has a figure that may be taken for it."""
    kept = Texts([summary])
    lost = [code for code in CODE.findall(request) if not kept.quotes(code.strip("-_"))]
    return bool(lost) and not numbers.digit_runs(summary) <= set(numbers.numbers(request))


def _is_in_a_range(value: int, stated: list[float]) -> bool:
    return any(low < value < high for low, high in itertools.pairwise(stated))
