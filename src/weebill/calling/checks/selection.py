"""A write to one record of a list. The user's values or a rule that Python applies must pick it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from weebill.calling.checks import numbers
from weebill.calling.checks.case import Objection, StepCase
from weebill.calling.checks.judge import conversation_text
from weebill.calling.checks.sources import Texts, leaves, lists_of_records
from weebill.calling.parameters import names_a_key
from weebill.calling.view import data_of
from weebill.core.jsonable import Json, as_json
from weebill.core.messages import Call

_NAMED, _ALL = "by name", "all of them"
_MOST_FIELDS = 8
_MOST_RIVALS = 2
_DEEPEST = 3
_MARGIN = 0.5  # in log odds


@dataclass(frozen=True)
class _Pick:
    key: str
    chosen: Json
    records: list[Json]


async def check(case: StepCase, call: Call) -> Objection | None:
    if not case.calibration.judges:
        return None
    for name, value in call.arguments.items():
        identifies = isinstance(value, str) or (type(value) is int and names_a_key(name))
        if identifies and not case.sources.user.quotes(value):
            pick = next(_picks(case, value), None)
            if pick and (objection := await _check_pick(case, call, pick)):
                return objection
    return None


def _picks(case: StepCase, value: Any) -> Iterator[_Pick]:
    """The lists of this turn in which the value marks just one record, the latest first."""
    for _, result in reversed(case.made):
        data = data_of(result)
        for records in (*lists_of_records(data), *_keyed_lists("value", data, str(value))):
            holders = [
                (key, record)
                for record in records
                for key, held in record.items()
                if isinstance(held, str | int) and str(held) == str(value)
            ]
            if len(holders) == 1 and len(records) > 1:
                yield _Pick(*holders[0], records)


def _keyed_lists(name: str, data: Any, key: str, depth: int = 0) -> Iterator[list[Json]]:
    """An object whose keys are ids, this one among them, is a list too."""
    if not isinstance(data, dict) or depth > _DEEPEST:
        return
    if key in data and len(set(map(type, data.values())) - {int}) <= 1:
        fields = (held if isinstance(held, dict) else {name: held} for held in data.values())
        yield [{**each, "id": id} for id, each in zip(data, fields, strict=True)]
    for inner, held in data.items():
        yield from _keyed_lists(inner, held, key, depth + 1)


async def _check_pick(case: StepCase, call: Call, pick: _Pick) -> Objection | None:
    view = case.view
    said = Texts([conversation_text(view), (await case.judge.read(view)).summary])
    taken = [value for value in leaves(call.arguments) if numbers.is_plain(value)]
    scores = [_mentions(said, record, taken) for record in pick.records]
    most = max(scores)
    likely = [record for record, score in zip(pick.records, scores, strict=True) if score == most]
    if likely == [pick.chosen]:
        return None
    rules = _rules(pick)
    fields = list(dict.fromkeys(field for field, _ in rules.values()))
    rule = await case.judge.picks_by(view, fields, [*rules, _NAMED, _ALL])
    if rule == _ALL:
        return None
    if rule in rules:
        return _by_rule(pick, likely, rule, *rules[rule])
    rivals = [record for record in likely if record is not pick.chosen][:_MOST_RIVALS]
    meant, *others = [await case.judge.means(view, each) for each in (pick.chosen, *rivals)]
    if meant > max(others) + _MARGIN:
        return None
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
    if pick.chosen[field] == extreme(record[field] for record in pick.records):
        return Objection("confirm", "The user may mean another one of the list.")
    reason = f"The {rule} is that of {as_json(best.get(pick.key))}."
    return Objection("reconsider", reason, plan=reason)
