"""An id in a call was given or found, and as an id of this sort."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from weebill.calling.checks import numbers
from weebill.calling.checks.case import Objection, StepCase
from weebill.calling.checks.listings import lists_in
from weebill.calling.checks.questions import quoted
from weebill.calling.checks.sources import CODE, Texts, is_empty, leaves
from weebill.calling.checks.stated import Stated
from weebill.calling.parameters import Parameter, names_a_key
from weebill.calling.request.choice import log_odds
from weebill.calling.request.prompts import worked
from weebill.calling.view import Dictated, data_of
from weebill.calling.words import terms, words
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import Call, exchanges
from weebill.tools.definition import Tool

_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_MOST_LOOKS = 2
_LONG_ID = 4  # digits


def _question(message: str, number: object) -> str:
    return f"{quoted(message)}\nNumber: {number}"


_PREFIX = worked(
    "Say what the number is: id if it names one thing, as a room's number does, or amount if it "
    "is a price, a count, a size, an age or a time.",
    [
        (_question(message, number), role)
        for message, number, role in (
            ("Cancel course 8.", 8, "id"),
            ("Storniere die Buchung über 60 Franken.", 60, "amount"),
            ("Give 12 a late fee of 5.", 12, "id"),
            ("Drop the 9 o'clock lesson.", 9, "amount"),
            ("Ouvre le court 3 pour 2 heures.", 3, "id"),
            ("Sell the 20 kg weight.", 20, "amount"),
        )
    ],
)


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

    def is_one(self, parameter: Parameter, value: Any) -> bool:
        shaped = isinstance(value, str) and (_ADDRESS.fullmatch(value) or CODE.fullmatch(value))
        listed = parameter.choices or Texts([parameter.note]).quotes(value)
        declared = parameter.is_key or parameter.name in self.tool.supplied_by
        return bool(declared or (shaped and not listed))

    async def check(self, parameter: Parameter, value: Any) -> Objection | None:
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
        if await self._may_be_an_amount(parameter, value):
            return await self._by_that_amount(parameter, value)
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
            is_long = len(str(value)) >= _LONG_ID
            return None if is_long else await self.stated.check(parameter, value) and look_up
        is_a_name = not any(each.isdecimal() or each == "@" for each in str(value))
        return look_up if is_a_name and await self._could_be_looked_up() else None

    def _users_own(self, parameter: Parameter, value: Any) -> str | None:
        """The number after the parameter's name, as in "berth 35", if no call takes it."""
        case, kinds = self.case, {w for w in words(parameter.name) if not names_a_key(w)}
        if not (case.asks_freely and str(value).isdecimal()) or case.sources.user.quotes(value):
            return None
        pairs = itertools.pairwise(words(case.view.request))
        named = {number for kind, number in pairs if kind in kinds and number.isdecimal()}
        made = (call for call, _ in case.made)
        taken = Texts(as_json(call.arguments) for call in (*self.calls, *made))
        spare = [n for n in named & {*numbers.figures(case.view.request)} if not taken.quotes(n)]
        return spare[0] if len(spare) == len(named) == 1 else None

    async def _may_be_an_amount(self, parameter: Parameter, value: Any) -> bool:
        """A model takes "the one for 45 euros" for number 45, and then says yes to that."""
        case, written = self.case, str(value)
        is_short = written.isdecimal() and len(written) < _LONG_ID
        if not (case.asks_freely and is_short and written in numbers.figures(case.view.request)):
            return False
        alike = (c for c in (*self.calls, *(c for c, _ in case.made)) if c.name == self.tool.name)
        others = {str(call.arguments.get(parameter.name)) for call in alike} - {written}
        if others.intersection(numbers.figures(case.view.request)):
            return False  # it is one of several
        said = words(f"{case.view.request} {(await case.judge.read(case.view)).summary}")
        before = " ".join(one for one, other in itertools.pairwise(said) if other == written)
        about = f"{parameter.name} {self.tool.name} {self.tool.description}"
        if any(map(names_a_key, before.split())) or Texts([about]).long_words_of(before):
            return False  # it follows the name of its kind
        question = _question(case.view.request, written)
        odds = await case.judge.apart("provenance", _PREFIX, question, ("id", "amount"))
        return log_odds(odds["amount"]) > case.calibration.amount

    async def _by_that_amount(self, parameter: Parameter, value: Any) -> Objection:
        name, reason = parameter.name, f"{value} may be an amount, and not the {parameter.name}."
        ids = {
            as_json(record[key])
            for record in self._records_of_its_kind(parameter)
            if any(held == int(value) and not names_a_key(k) for k, held in record.items())
            for key in (record.keys() & {name} or record.keys() & {"id"})
        }
        if len(ids) == 1 and ids != {as_json(value)}:
            return Objection("reconsider", reason, dictated=Dictated(name, tuple(ids)))
        if not ids and await self._could_be_looked_up():
            return Objection("look_up", f"{reason} Look that up first.", (name,))
        return Objection("confirm", reason)

    def _records_of_its_kind(self, parameter: Parameter) -> Iterator[Json]:
        """Those of this turn's look-ups that speak of the same thing as the parameter."""
        case, kinds = self.case, {each for each in terms(parameter.name) if not names_a_key(each)}
        kinds = kinds or set(terms(f"{self.tool.name} {self.tool.description}"))
        for call, result in case.made:
            about = case.tools[call.name].description if call.name in case.tools else ""
            if result.ok and kinds.intersection(terms(f"{call.name} {about}")):
                yield from itertools.chain(*lists_in(data_of(result)))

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


def _is_in_a_range(value: int, stated: list[float]) -> bool:
    return any(low < value < high for low, high in itertools.pairwise(stated))
