"""Where each value of a call came from: the user, the instruction, a result, or nowhere."""

from __future__ import annotations

import dataclasses
import difflib
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from weebill.calling.checks import numbers
from weebill.calling.checks.case import Objection, StepCase
from weebill.calling.checks.schema import check_call
from weebill.calling.checks.sources import Sources, Texts, leaves
from weebill.calling.parameters import Parameter, names_a_key, parameters
from weebill.calling.words import words
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import Call, exchanges
from weebill.models.contract import ProposedCall
from weebill.tools.definition import Tool

PRESENT_NUMBER = "I need the present number first."

_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_CODE = re.compile(r"(?<![A-Za-z])[A-Za-z]+[-_/]?\d[A-Za-z\d_-]*")
_MOMENT = re.compile(r"\d{4}-\d\d-(?P<day>\d\d)|(?P<hour>\d\d?):\d\d")
_LONGEST_QUOTATION = 200
_QUOTATION = re.compile(rf'["“„«»「]([^"“”„«»「」]{{1,{_LONGEST_QUOTATION}}})["“”«»」]')
_NEARLY = 0.85
_MOST_OPERANDS = 16
_MOST_QUESTIONS = 4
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
    dropped: Json = field(default_factory=dict)
    objections: list[Objection] = field(default_factory=list)
    questions: int = 0

    async def fields(self, fields: list[Parameter], given: Json) -> Json:
        known, kept = {each.name: each for each in fields}, {}
        for name, value in given.items():
            each = known.get(name) or Parameter(name, {}, {}, required=True)
            kept[name], objection = await self._value(each, value)
            if name not in known and self.writes and _CODE.fullmatch(name):  # {"A-12": 3}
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
        shaped = isinstance(value, str) and (_ADDRESS.fullmatch(value) or _CODE.fullmatch(value))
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
            value = _whole_code(value, self.case.sources)
        if self._is_key(parameter, value):
            return value, await self._key(parameter, value)
        if isinstance(value, str):
            value = _as_quoted(value, self.case.view.request, parameter)
            return value, await self._text(parameter, value)
        return await self._number(parameter, value)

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
            stray = self.writes and self._is_another_records(value)
            return value, await self._if_stated(parameter, value) if stray else None
        pointed = numbers.with_its_point(value, sources.request.text)
        if pointed is not None and (pointed.is_integer() or not parameter.is_whole):
            return pointed, None
        afternoon = (each + 12 for each in sources.request.numbers if each in range(1, 13))
        if numbers.among(value, [*numbers.converted(sources.request.numbers), *afternoon]):
            return value, None
        others = {name: each for name, each in self.call.arguments.items() if each != value}
        if self.writes and has_spare_figure(self.case, [Call(self.call.name, others, "")]):
            # The user gave another figure, so this is worked out wrongly, or from a guess.
            reason = f"{parameter.name}={value} has no source. Look up the present value first."
            return value, Objection("look_up", reason, (parameter.name,), plan=PRESENT_NUMBER)
        return value, await self._if_stated(parameter, value)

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
        reason = f"{as_json(value)} is not a known {name}. Look it up first."
        plan = f"I do not have the {name}, so find it."
        look_up = Objection("look_up", reason, (name,), plan=plan)
        if not sources.all.quotes(value):
            if isinstance(value, int) and _is_in_a_range(value, sources.request.numbers):
                return Objection("confirm", f"{name} {value} was not named.")
            return None if Texts([parameter.note]).quotes(value) and not self.writes else look_up
        if not self.writes:
            return None
        if sources.found.quotes(value):
            return None if self._is_of_its_sort(parameter, value) else look_up
        if str(value).isdecimal():  # it may be an amount, or a count
            taken = [str(each).removesuffix(".0") for each in leaves(self.call.arguments)]
            uses = taken.count(str(value))
            if uses > max(numbers.FIGURE.findall(sources.stated.text).count(str(value)), 1):
                return look_up
            return await self._if_stated(parameter, value) and look_up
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
            sources.stated.quotes(value) and bool(_CODE.fullmatch(str(value)))
        )

    async def _could_be_looked_up(self) -> bool:
        case = self.case
        return not await case.has_looked() and bool(await case.reads_among(case.view.tools))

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
        if Texts([(await case.judge.read(case.view)).summary]).quotes(value):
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
        if spelled and score + lenience <= case.calibration.yes:
            score = await case.judge.spells(case.view, value)
        if score + lenience > case.calibration.yes:
            return None
        return _missing((parameter.name,))


def _missing(names: tuple[str, ...]) -> Objection:
    listed = ", ".join(names)
    reason = f"The user has not given {listed}. Ask for it."
    return Objection("missing", reason, names, plan=f"The {listed} is missing.")


async def trace(case: StepCase, call: Call) -> tuple[Call, Objection | None]:
    """The call without the optional values that nobody gave, and the gravest objection to it."""
    tool = case.tools[call.name]
    found = _Trace(case, tool, await case.writes(call), call)
    arguments = await found.fields(list(parameters(tool)), call.arguments)
    traced = check_call(ProposedCall(call.name, arguments, call.id, call.signature), [tool])
    # With nothing left to narrow it, a write may reach every record.
    if traced.problem or (found.writes and found.dropped and not arguments):
        changed = [name for name, value in call.arguments.items() if arguments.get(name) != value]
        return call, _missing(tuple(found.dropped or changed or call.arguments))
    if found.dropped:
        case.link.run.notice("arguments_dropped", {"name": call.name, "arguments": found.dropped})
    order = ("look_up", "missing", "confirm")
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
    request = case.view.request
    return any(not used.quotes(code) for code in _CODE.findall(request)) or not all(
        any(numbers.among(number, known) for number in numbers.readings(figure))
        for figure in numbers.figures(request)
    )


def garbles_a_code(summary: str, request: str) -> bool:
    """Whether it lacks one of the request's codes, and has a figure that may be taken for it."""
    kept = Texts([summary])
    lost = [code for code in _CODE.findall(request) if not kept.quotes(code.strip("-_"))]
    return bool(lost) and not numbers.digit_runs(summary) <= set(numbers.numbers(request))


def _whole_code(value: str, sources: Sources) -> str:
    """The user's code, of which a model has kept only the end or has dropped a sign."""
    bare, digits = "".join(words(value)), re.sub(r"\D", "", value)
    if not digits or Texts([_CODE.sub(" ", sources.stated.text), sources.found.text]).quotes(value):
        return value
    codes = {each.strip("-_") for each in _CODE.findall(sources.request.text)}
    meant = [
        c for c in codes if "".join(words(c)).endswith(bare) and re.sub(r"\D", "", c) == digits
    ]
    return meant[0] if len(meant) == 1 and meant[0].lower() != value.lower() else value


def _as_quoted(value: str, request: str, parameter: Parameter) -> str:
    """What the user put in quotation marks is meant to the letter, though a model may mend it."""
    quotes = [each.strip() for each in _QUOTATION.findall(request)]
    alike = (each for each in quotes if numbers.digit_runs(each) == numbers.digit_runs(value))
    if parameter.choices or len(value) > _LONGEST_QUOTATION or Texts([request]).quotes(value):
        return value
    return next(iter(difflib.get_close_matches(value, list(alike), 1, _NEARLY)), value)


def _is_in_a_range(value: int, stated: list[float]) -> bool:
    return any(low < value < high for low, high in itertools.pairwise(stated))
