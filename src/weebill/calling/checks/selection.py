"""A write to one record of a list. The user's values or a rule that Python applies must pick it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from weebill.calling.checks import numbers
from weebill.calling.checks.case import Objection, StepCase
from weebill.calling.checks.listings import lists_in
from weebill.calling.checks.questions import conversation_text
from weebill.calling.checks.sources import Texts, is_empty, leaves
from weebill.calling.parameters import names_a_key
from weebill.calling.view import Dictated, data_of
from weebill.calling.words import fold
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import Call

BY_NAME, _ALL = "by name", "all of them"
_MOST_FIELDS = 8
_MOST_RIVALS = 2
_MARGIN, _WIDE_MARGIN = 0.5, 2.0  # in log odds


@dataclass(frozen=True)
class _Pick:
    parameter: str
    value: Any
    key: str
    chosen: Json
    records: list[Json]
    about: str
    """The description of the tool that listed them."""


async def check(case: StepCase, call: Call, *, alone: bool = False) -> Objection | None:
    """`alone` says that no other call of its tool was proposed with it."""
    if not case.calibration.judges:
        return None
    for name, value in call.arguments.items():
        identifies = isinstance(value, str) or (type(value) is int and names_a_key(name))
        if identifies and not case.sources.user.quotes(value):
            pick = next(_picks(case, name, value), None)
            if pick and (objection := await _check_pick(case, call, pick, alone)):
                return objection
    return None


def has_found_its_subject(case: StepCase) -> bool:
    """Whether the last call gave something, and of a list, a record that the user speaks of."""
    if not case.made or is_empty(result := case.made[-1][1]):
        return False
    data, said = data_of(result), Texts([conversation_text(case.view)])
    lists = list(lists_in(data))
    is_one_thing = not lists or (
        isinstance(data, dict) and not any(isinstance(each, list) for each in data.values())
    )
    return is_one_thing or any(_mentions(said, record, []) for rows in lists for record in rows)


def _picks(case: StepCase, name: str, value: Any) -> Iterator[_Pick]:
    """The lists of this turn in which the value marks just one record, the latest first."""
    for made, result in reversed(case.made):
        about = case.tools[made.name].description if made.name in case.tools else ""
        for records in lists_in(data_of(result)):
            holders = [
                (key, record)
                for record in records
                for key, held in record.items()
                if isinstance(held, str | int) and fold(str(held)) == fold(str(value))
            ]
            # An object of plain values may be one record, so only its keys count.
            is_a_value = holders and holders[0][0] == "value"
            if len(holders) == 1 and len(records) > 1 and not is_a_value:
                yield _Pick(name, value, *holders[0], records, about)


async def _check_pick(case: StepCase, call: Call, pick: _Pick, alone: bool) -> Objection | None:
    view = case.view
    said = Texts([conversation_text(view), (await case.judge.read(view)).summary])
    taken = [value for value in leaves(call.arguments) if numbers.is_plain(value)]
    scores = [_mentions(said, record, taken) for record in pick.records]
    most = max(scores)
    likely = [record for record, score in zip(pick.records, scores, strict=True) if score == most]
    if likely == [pick.chosen]:
        return None
    rules = _rules(pick)
    one_of_several = not alone or any(c.name == call.name for c, _ in case.made)
    offered = [*rules, BY_NAME, *[_ALL] * (one_of_several or not case.asks_freely)]
    rule = await case.judge.picks_by(view, pick.records[0], offered, pick.about)
    if rule == _ALL and one_of_several:
        return None
    if rule in rules:
        return _by_rule(pick, likely, rule, *rules[rule])
    rivals = [record for record in likely if record is not pick.chosen][:_MOST_RIVALS]
    meant, *others = [await case.judge.means(view, each) for each in (pick.chosen, *rivals)]
    if meant > max(others) + (_MARGIN if meant > case.calibration.yes else _WIDE_MARGIN):
        return None
    if likely == rivals[:1] and others[0] > meant + _MARGIN:
        return _instead(pick, likely[0], "The user means")
    return Objection("confirm", "The user may mean another one of the list.")


def _mentions(said: Texts, record: Json, taken: list[float]) -> int:
    """How many of the record's words and figures the user gave. The call's own pick nothing."""
    count = 0
    for value in leaves(record):
        if isinstance(value, str):
            count += said.quotes(value) + said.long_words_of(value)
        elif numbers.among(value, said.numbers) and not numbers.among(value, taken):
            count += 1
    return count


def _rules(pick: _Pick) -> dict[str, tuple[str, bool]]:
    """Each rule's field, and whether it takes the greatest value."""
    rules: dict[str, tuple[str, bool]] = {}
    for field in pick.chosen:
        values = [record.get(field) for record in pick.records]
        if names_a_key(field) or len(rules) >= 2 * _MOST_FIELDS:
            continue
        if all(map(numbers.is_plain, values)):
            rules |= {f"largest {field}": (field, True), f"smallest {field}": (field, False)}
        elif all(isinstance(value, str) and numbers.DATE_OR_TIME.match(value) for value in values):
            rules |= {f"latest {field}": (field, True), f"earliest {field}": (field, False)}
    return rules


def _by_rule(
    pick: _Pick, likely: list[Json], rule: str, field: str, greatest: bool
) -> Objection | None:
    extreme = max if greatest else min
    best = extreme(likely, key=lambda record: record[field])
    if pick.chosen in likely and pick.chosen[field] == best[field]:
        return None
    values = [record[field] for record in pick.records]
    # A careless model takes the first record. The other extreme is no accident.
    is_deliberate = pick.chosen is not pick.records[0]
    ends = (min(values), max(values)) if is_deliberate else (extreme(values),)
    if pick.chosen[field] in ends:
        return Objection("confirm", "The user may mean another one of the list.")
    return _instead(pick, best, f"The {rule} is that of")


def _instead(pick: _Pick, record: Json, why: str) -> Objection:
    key = record.get(pick.key)
    if type(pick.value) is str or (isinstance(key, str) and key.isdecimal()):
        key = type(pick.value)(key)
    dictated = Dictated(pick.parameter, (as_json(key),))
    return Objection("reconsider", f"{why} {as_json(key)}.", dictated=dictated)
