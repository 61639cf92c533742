"""A write to one record of a list. The user's values or a rule that Python applies must pick it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from weebill.calling.checks import numbers
from weebill.calling.checks.case import Objection, StepCase
from weebill.calling.checks.listings import Entries, lists_in
from weebill.calling.checks.questions import conversation_text
from weebill.calling.checks.sources import Texts, is_empty, leaves
from weebill.calling.parameters import names_a_key
from weebill.calling.view import Dictated, data_of, user_texts
from weebill.calling.words import fold
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import Call, exchanges

BY_NAME, _ALL = "by name", "all of them"
_MOST_FIELDS = 8
_MOST_RIVALS = 2
_MARGIN, _WIDE_MARGIN = 0.5, 2.0  # in log odds
_ANOTHER = Objection("confirm", "The user may mean another one of the list.")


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
        identifies = isinstance(value, str) or (type(value) is int and await case.is_a_key(name))
        if identifies and not case.sources.user.quotes(value):
            pick = next(_picks(case, name, value), None)
            if pick and (objection := await _check_pick(case, call, pick, alone)):
                return objection
            old = None if pick or alone else next(_picks(case, name, value, earlier=True), None)
            if old and _passes_over_the_one_named(case, old):
                return _ANOTHER
    return None


def _passes_over_the_one_named(case: StepCase, pick: _Pick) -> bool:
    """Whether the user has given the id of one record, and says nothing of the chosen one."""
    said = Texts([*[*user_texts(case.view.past)][-1:], case.view.request])
    has_named_one = any(said.quotes(each.get(pick.key, "")) for each in pick.records)
    is_meant = _mentions(said, pick.chosen, []) or numbers.is_between(pick.value, said.numbers)
    return has_named_one and not is_meant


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


def _picks(case: StepCase, name: str, value: Any, *, earlier: bool = False) -> Iterator[_Pick]:
    """The lists in which the value marks just one record, the latest first."""
    for made, result in reversed(list(exchanges(case.view.past)) if earlier else case.made):
        about = case.tools[made.name].description if made.name in case.tools else ""
        for records in lists_in(data_of(result)):
            holders = [
                (key, record)
                for record in records
                for key, held in record.items()
                if isinstance(held, str | int) and fold(str(held)) == fold(str(value))
            ]
            is_a_value = isinstance(records, Entries) and holders and holders[0][0] != "id"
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
    in_a_range = numbers.is_between(pick.value, case.sources.request.numbers)
    if rule == _ALL and one_of_several and (in_a_range or await _is_the_users_rule(case, rule)):
        return _ANOTHER if _passes_over_the_one_named(case, pick) else None
    if rule in rules and await _is_the_users_rule(case, rule):
        objection = _by_rule(pick, likely, rule, *rules[rule])
        overrules = objection and objection.dictated
        return _ANOTHER if overrules and await _may_be_reversed(case, rule, rules) else objection
    rivals = [record for record in likely if record is not pick.chosen][:_MOST_RIVALS]
    meant, *others = [await case.judge.means(view, each) for each in (pick.chosen, *rivals)]
    if meant > max(others) + (_MARGIN if meant > case.calibration.yes else _WIDE_MARGIN):
        return None
    if likely == rivals[:1] and others[0] > meant + _MARGIN:
        return _instead(pick, likely[0], "The user means")
    return _ANOTHER


async def _is_the_users_rule(case: StepCase, rule: str) -> bool:
    """Made to choose, a model names a rule even if the user means a record that is not there."""
    if not case.asks_freely:
        return True
    return await _goes_by(case, rule) > case.calibration.rule


async def _may_be_reversed(case: StepCase, rule: str, rules: dict[str, tuple[str, bool]]) -> bool:
    """A model names the smallest for "the noisiest"."""
    field, greatest = rules[rule]
    opposite = next(name for name, each in rules.items() if each == (field, not greatest))
    return case.asks_freely and await _goes_by(case, opposite) > await _goes_by(case, rule)


async def _goes_by(case: StepCase, rule: str) -> float:
    return await case.judge.asks_for(
        case.view, rule if rule == _ALL else f"the one with the {rule}"
    )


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
        if names_a_key(field) or field == pick.key or len(rules) >= 2 * _MOST_FIELDS:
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
        return _ANOTHER
    return _instead(pick, best, f"The {rule} is that of")


def _instead(pick: _Pick, record: Json, why: str) -> Objection:
    key = record.get(pick.key)
    if type(pick.value) is str or (isinstance(key, str) and key.isdecimal()):
        key = type(pick.value)(key)
    dictated = Dictated(pick.parameter, (as_json(key),))
    return Objection("reconsider", f"{why} {as_json(key)}.", dictated=dictated)
