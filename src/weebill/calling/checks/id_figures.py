"""A figure of the user's that a write takes for an id. It may be an amount, or end a range."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from weebill.calling.checks import numbers
from weebill.calling.checks.case import Objection, StepCase
from weebill.calling.checks.listings import lists_in
from weebill.calling.checks.questions import quoted
from weebill.calling.checks.sources import Texts, leaves
from weebill.calling.parameters import Parameter, kind_of, names_a_key, parameters
from weebill.calling.request.choice import log_odds
from weebill.calling.request.prompts import worked
from weebill.calling.view import Dictated, data_of
from weebill.calling.words import labelled_numbers, terms
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import Call
from weebill.tools.definition import Tool

_LONG_ID = 4  # digits
_LONGEST_RANGE = 50


def _question(message: str, number: object) -> str:
    return f"{quoted(message)}\nNumber: {number}"


_ID_OR_AMOUNT = worked(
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
_RANGE_OR_PAIR = worked(
    "Say range if the message also means all the numbers between the two. Say pair if it means "
    "just these two.",
    [
        (_question(message, f"{low}, {high}"), kind)
        for message, low, high, kind in (
            ("Cancel courses 3 and 8.", 3, 8, "pair"),
            ("Sperr die Plätze 2 bis 5.", 2, 5, "range"),
            ("Sell nets 11-14", 11, 14, "range"),
            ("Ouvre les courts 1 et 4.", 1, 4, "pair"),
            ("Borra de la 6 a la 9.", 6, 9, "range"),
            ("Drop 20, 25.", 20, 25, "pair"),
        )
    ],
)


@dataclass
class IdFigure:
    case: StepCase
    tool: Tool
    calls: Sequence[Call]
    """All that were proposed in this step."""
    parameter: Parameter
    value: Any

    @property
    def is_long(self) -> bool:
        return len(str(self.value)) >= _LONG_ID

    async def doubt(self, *, can_look: bool) -> Objection | None:
        case, written = self.case, str(self.value)
        figures = numbers.figures(case.view.request)
        if not (case.profile.check_intent and written.isdecimal()):
            return None
        if written not in figures:
            return self._beyond_those_named(figures)
        if (self._taken() - {written}).intersection(figures):  # it is one of several
            return await self._as_the_end_of_a_range(figures)
        if self.is_long or await self.follows_its_kind():
            return None
        if not case.asks_freely:
            return await self._by_the_records(can_look)
        # A model takes "the one for 45 euros" for number 45, and then says yes to that.
        question = _question(case.view.request, written)
        odds = await case.judge.apart("provenance", _ID_OR_AMOUNT, question, ("id", "amount"))
        is_an_amount = log_odds(odds["amount"]) > case.calibration.amount
        return self._by_that_amount(can_look) if is_an_amount else None

    async def follows_its_kind(self) -> bool:
        case = self.case
        summary = (await case.judge.read(case.view)).summary
        said = labelled_numbers(f"{case.view.request} {summary}")
        before = " ".join(one for one, other in said if other == str(self.value))
        about = f"{self.parameter.name} {self.tool.name} {self.tool.description}"
        return any(map(names_a_key, before.split())) or bool(Texts([about]).long_words_of(before))

    def _taken(self) -> set[str]:
        """The ids in this turn's calls of the tool."""
        calls = (*self.calls, *(call for call, _ in self.case.made))
        own = (call for call in calls if call.name == self.tool.name)
        return {str(call.arguments.get(self.parameter.name)) for call in own}

    def _beyond_those_named(self, figures: list[str]) -> Objection | None:
        """After "12 to 14", a model goes on down the list."""
        named = sorted(int(each) for each in self._taken() & {*figures} if each.isdecimal())
        if len(named) < 2 or named[0] < int(self.value) < named[-1]:
            return None
        sources = self.case.sources
        texts = (e for _, record in sources.places(self.value) for e in leaves(record))
        if any(sources.user.quotes(each) for each in texts if isinstance(each, str)):
            return None
        return Objection("confirm", f"{self.parameter.name} {self.value} was not named.")

    async def _as_the_end_of_a_range(self, figures: list[str]) -> Objection | None:
        """For "12 to 14", a model may call for 12 and for 14."""
        case, taken, high = self.case, self._taken(), str(self.value)
        low = figures[figures.index(high) - 1]
        if not (case.asks_freely and low in taken and figures[0] != high):
            return None
        between = range(int(low) + 1, int(high)) if low.isdecimal() else range(0)
        if not 0 < len(between) <= _LONGEST_RANGE or any(str(each) in taken for each in between):
            return None
        reason = f"The user may mean each one from {low} to {high}."
        return Objection("reconsider", reason) if await self._is_a_range(low, high) else None

    def ends_around(self) -> tuple[str, str] | None:
        """Two neighbouring figures of the user's, if the calls take both and it lies between."""
        taken = {each for each in self._taken() if each.isdecimal()}
        for low, high in itertools.pairwise(numbers.figures(self.case.view.request)):
            between = range(int(low) + 1, int(high)) if {low, high} <= taken else range(0)
            if between[:_LONGEST_RANGE] == between and self.value in between:
                return low, high
        return None

    async def is_meant_between(self, low: str, high: str) -> bool:
        """Not if it may be an exception, which the summary has in digits."""
        case = self.case
        if not (case.asks_freely and await self._is_a_range(low, high)):
            return False
        if Texts([(await case.judge.read(case.view)).summary]).quotes(self.value):
            return False
        return await case.judge.asks_for(case.view, "all of them") > case.calibration.yes

    async def _is_a_range(self, low: str, high: str) -> bool:
        case, kinds = self.case, ("range", "pair")
        question = _question(case.view.request, f"{low}, {high}")
        odds = await case.judge.apart("provenance", _RANGE_OR_PAIR, question, kinds)
        return odds["range"] > odds["pair"]

    @property
    def _reason(self) -> str:
        return f"{self.value} may be an amount, and not the {self.parameter.name}."

    def _look_up(self) -> Objection:
        return Objection("look_up", f"{self._reason} Look that up first.", (self.parameter.name,))

    def _by_that_amount(self, can_look: bool) -> Objection:
        ids = self._ids_with_that_amount()
        if len(ids) == 1 and ids != {as_json(self.value)}:
            dictated = Dictated(self.parameter.name, tuple(ids))
            return Objection("reconsider", self._reason, dictated=dictated)
        return self._look_up() if can_look and not ids else Objection("confirm", self._reason)

    async def _by_the_records(self, can_look: bool) -> Objection | None:
        """For a model that cannot be asked. It is in doubt if another record has that amount."""
        if self._ids_with_that_amount() - {as_json(self.value)}:
            return Objection("confirm", self._reason)
        lists = (
            tool
            for tool in await self.case.unused_reads()
            if self._is_of_its_kind(tool) and not any(each.required for each in parameters(tool))
        )
        has_listed = next(self._records_of_its_kind(), None)
        return self._look_up() if can_look and not has_listed and any(lists) else None

    def _ids_with_that_amount(self) -> set[str]:
        return {
            as_json(record[key])
            for record in self._records_of_its_kind()
            if any(
                numbers.among(held, [int(self.value)]) and not names_a_key(k)
                for k, held in record.items()
            )
            for key in (record.keys() & {self.parameter.name} or record.keys() & {"id"})
        }

    def _is_of_its_kind(self, look_up: Tool) -> bool:
        kinds = set(terms(kind_of(self.parameter.name)))
        kinds = kinds or set(terms(f"{self.tool.name} {self.tool.description}"))
        return bool(kinds.intersection(terms(f"{look_up.name} {look_up.description}")))

    def _records_of_its_kind(self) -> Iterator[Json]:
        tools = self.case.tools
        for call, result in self.case.made:
            if result.ok and call.name in tools and self._is_of_its_kind(tools[call.name]):
                yield from itertools.chain(*lists_in(data_of(result)))
