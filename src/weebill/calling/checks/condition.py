"""An order's condition. The model states it over the fields of results, and Python compares."""

from __future__ import annotations

import json
import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from weebill.calling.checks import numbers
from weebill.calling.checks.case import Objection, StepCase
from weebill.calling.checks.derivation import has_spare_figure
from weebill.calling.checks.listings import lists_in
from weebill.calling.checks.questions import conversation_text, quoted
from weebill.calling.checks.sources import is_empty, leaves
from weebill.calling.parameters import names_a_key
from weebill.calling.request.choice import ALTERNATIVES, least_likely
from weebill.calling.request.grammar import Grammar, literal
from weebill.calling.request.prompts import worked
from weebill.calling.view import View, data_of
from weebill.calling.words import fold, words
from weebill.core.errors import ContextOverflow
from weebill.core.jsonable import Json, as_json, as_text
from weebill.core.messages import Call, Message
from weebill.core.trimming import trim
from weebill.models.contract import Request, Sampling

_NONE = "none"
_MOST_FIELDS = 24
_DEEPEST = 8
_MOST_TOKENS = 60
_VALUE_CHARS = 80
_SENTENCE_CHARS = 800
# In words, which a small model copies rightly. With signs it writes >= for "no more than".
OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "is no more than": operator.le,
    "is no less than": operator.ge,
    "is at most": operator.le,
    "is at least": operator.ge,
    "is more than": operator.gt,
    "is less than": operator.lt,
    "is not": operator.ne,
    "is": operator.eq,
}
_OPPOSITES: dict[Callable[[Any, Any], bool], str] = {
    operator.le: "is more than",
    operator.ge: "is less than",
    operator.gt: "is at most",
    operator.lt: "is at least",
    operator.ne: "is",
    operator.eq: "is not",
}
# What follows comes last. Made to begin with "if" or "unless", a model loses the "not".
_IF, _DO, _LEAVE = "if ", ": do it", ": leave it"
_TEST = re.compile(rf'(\w+) ({"|".join(OPERATORS)}) ("(?:[^"\\]|\\.)*"|\S+)(?: (and|or) |$)')
_SURE = 0.7  # of each token that a taught model writes, since it is not asked a second way
_UNSURE = 1.5  # in log odds, on either side of a yes
_LABELLED = re.compile(rf"(?:([^\W\d]+)\W{{1,3}})?({numbers.FIGURE.pattern})\W{{0,2}}([^\W\d]*)")
_PREFIX = worked(
    f"Write the user's condition, in terms of the fields. Write {_NONE} if there is none.",
    [
        (f"{quoted(text)}\nThe user wants {summary}.\nFields: {fields}", f"{test}.")
        for text, summary, fields, test in (
            (
                "Sell K-2 as long as it weighs no more than 9.",
                "K-2 sold if it weighs no more than 9",
                "name, kg",
                f"if kg is no more than 9{_DO}",
            ),
            (
                "Annule le cours 4, sauf s'il est complet.",
                "course 4 cancelled unless it is full",
                "course, day, state",
                f'if state is "full"{_LEAVE}',
            ),
            ("It leaks, so sell the canoe.", "the canoe sold", "name, kg", _NONE),
            (
                "Sperr Platz 2, falls er noch nicht gemäht ist.",
                "court 2 closed if it is not mown yet",
                "size, lawn",
                f'if lawn is "mown"{_LEAVE}',
            ),
        )
    ],
)

UNTESTED = Objection("confirm", "The order's condition could not be tested.")

Test = tuple[str, str, Any]


def statement(test: str, *, unless: bool) -> str:
    """As the model is to write it."""
    return f"{_IF}{test}{_LEAVE if unless else _DO}."


async def check(case: StepCase, call: Call) -> Objection | None:
    given = {fold(as_text(value)) for value in leaves(call.arguments)}
    facts, of_another = await _facts(case, call, given)
    if not facts:
        reason = "The order has a condition. Look up the facts for it first."
        return Objection("look_up", reason)
    written = await _stated(case, facts)
    negated = written.endswith(_LEAVE)
    tests, joints = _read(written.removeprefix(_IF).removesuffix(_LEAVE if negated else _DO), facts)
    tests = [test for test in tests if not _is_the_subject(case, test[2], given)]
    if not tests:
        return UNTESTED
    if any(_is_the_calls_own(case, call, limit) for _, _, limit in tests):
        return Objection("confirm", "The limit may be a number of the call itself.")
    if any(field in of_another for field, _, _ in tests):
        return Objection("confirm", "The facts that were found are about something else.")
    verdicts = [await _compare(case, test, facts) for test in tests]
    if all(verdict is None for verdict in verdicts):
        return UNTESTED
    unless = await _is_an_exception(case, tests[0], negated) if len(tests) == 1 else negated
    is_unclear = unless is None or None in verdicts
    holds = None if is_unclear else (any if "or" in joints else all)(verdicts) != unless
    if holds and unless != negated:  # What it wrote says to leave it.
        holds = None
    tested = {field: facts[field] for field, _, _ in tests}
    case.link.run.notice("condition", {"name": call.name, "test": written, "holds": holds})
    if holds is None:
        return Objection("confirm", "It is not clear whether the condition holds.")
    if holds:
        return None
    found = case.phrases.values(tested)
    return Objection("refuse", "The condition is not met.", (), case.phrases("unmet", facts=found))


def _is_the_subject(case: StepCase, value: Any, given: set[str]) -> bool:
    """What the call itself names is no condition, and nor are the digits of its id."""
    if isinstance(value, str):
        return fold(value) in given
    if not numbers.is_plain(value) or numbers.among(value, [0, *case.sources.user.numbers]):
        return False
    return value in numbers.digit_runs(" ".join(e for e in given if any(map(str.isalpha, e))))


def _is_the_calls_own(case: StepCase, call: Call, limit: Any) -> bool:
    """Whether the user's one mention of the figure has to serve as both."""
    is_taken = numbers.among(limit, filter(numbers.is_plain, call.arguments.values()))
    return is_taken and numbers.times_written(as_text(limit), case.view.request) == 1


async def _is_an_exception(case: StepCase, test: Test, written: bool) -> bool | None:
    """A model drops an "unless" in writing. It is surer when it compares the two outcomes."""
    field, relation, value = test
    if case.link.capabilities.taught:
        return written
    holding, failing = [
        await case.judge.wanted_if(case.view, f"{field} {each} {as_json(value)}")
        for each in (relation, _OPPOSITES[OPERATORS[relation]])
    ]
    if abs(holding - failing) < _UNSURE or (failing > holding) == written:
        return written
    # To overrule what it wrote takes a yes to one outcome, and not just a fainter no.
    return not written if max(holding, failing) > case.calibration.yes else None


async def _facts(case: StepCase, call: Call, given: set[str]) -> tuple[Json, set[str]]:
    """The fields of this turn's look-ups, as an earlier turn's may be out of date.

    With them, those that only a look-up of another record gave.
    """
    facts: Json = {}
    of_another: set[str] = set()
    found = [(c, result) for c, result in case.made[::-1] if result.ok and not await case.writes(c)]
    found = [each for each in found if not (is_empty(each[1]) and _misnames(each[0], call))]
    fruitful = [each for each in found if not is_empty(each[1])] or found
    has_a_limit = has_spare_figure(case, [call])
    for made, result in sorted(fruitful, key=lambda each: _differ(each[0], call)):
        fields = list(_fields(made.name, _as_records(data_of(result), given), given))
        if has_a_limit and isinstance(data_of(result), str) and len(fields) > 1:
            fields = [each for each in fields if each[0] != made.name]  # the text as a whole
        for field, value in fields:
            name = "_".join(words(field)) or "value"
            if name not in facts and not names_a_key(name) and len(facts) < _MOST_FIELDS:
                facts[name] = value
                of_another |= {name} if _differ(made, call) else set()
    return facts, of_another


def _as_records(data: Any, given: set[str]) -> Any:
    """Of lines or tuples, those that the call is about."""
    if isinstance(data, dict):
        return data
    rows = (row for rows in lists_in(data) for row in rows)
    return [row for row in rows if given & {fold(as_text(v)) for v in row.values()}] or data


def _misnames(look_up: Call, write: Call) -> bool:
    """Whether it searched for the write's id as something else, so that no hit proves nothing."""
    return any(
        value == id and not set(words(name)) & set(words(key))
        for name, value in look_up.arguments.items()
        for key, id in write.arguments.items()
    )


def _differ(look_up: Call, write: Call) -> bool:
    """Whether they give one parameter different values."""
    return any(
        fold(as_text(value)) != fold(as_text(write.arguments[name]))
        for name, value in look_up.arguments.items()
        if name in write.arguments
    )


def _fields(name: str, data: Any, given: set[str], depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Of several records, only the one that the call is about."""
    if depth > _DEEPEST:
        return
    if isinstance(data, dict):
        meant = [
            value for key, value in data.items() if fold(key) in given and isinstance(value, dict)
        ]
        for key, value in (meant[0] if meant else data).items():
            nested = isinstance(value, dict) and not meant
            for field, held in _fields(key, value, given, depth + 1):
                yield f"{key}_{field}" if nested else field, held
    elif isinstance(data, list):
        meant = [
            each
            for each in data
            if isinstance(each, dict) and given & {fold(as_text(v)) for v in each.values()}
        ]
        if len(meant or data) == 1:
            yield from _fields(name, (meant or data)[0], given, depth + 1)
        if not meant:
            yield f"{name}_count", len(data)
    elif isinstance(data, str) and len(data) <= _SENTENCE_CHARS and " " in data:
        yield from _labelled(name, data)
    else:
        yield name, trim(data, _VALUE_CHARS) if isinstance(data, str) else data


def _labelled(name: str, text: str) -> Iterator[tuple[str, Any]]:
    """The figures of a sentence, each named by the words beside it."""
    yield name, trim(text, _VALUE_CHARS)
    meanings: dict[str, set[float]] = defaultdict(set)
    for before, figure, after in _LABELLED.findall(text):
        meanings[f"{before} {after}".strip() or f"{name}_figure"] |= numbers.readings(figure)
    # A label with several figures may stand in a list of records.
    yield from ((label, found.pop()) for label, found in meanings.items() if len(found) == 1)


async def _stated(case: StepCase, facts: Json) -> str:
    """The values are kept from the model, which would write down what is true of them."""
    said = [conversation_text(case.view), (await case.judge.read(case.view)).summary]
    asked = Message("user", "\n".join([*filter(None, said), f"Fields: {', '.join(facts)}"]))
    primer, able = case.link.primer(_PREFIX), case.link.capabilities
    request = Request(
        (*primer, asked),
        opening=primer,
        grammar=_grammar(facts) if able.grammar else None,
        sampling=Sampling(max_tokens=_MOST_TOKENS),
        alternatives=ALTERNATIVES if able.taught and able.probabilities else 0,
    )
    try:
        reply = await case.link.ask("condition", View("", (), ()), lambda _: request)
    except ContextOverflow:
        return ""
    is_a_guess = (least_likely(reply) or 1) < _SURE
    return "" if reply.cut_off or is_a_guess else reply.text.strip().removesuffix(".")


def _grammar(facts: Json) -> str:
    grammar = Grammar()
    kinds = {bool: "boolean", int: "number", float: "number", str: "string"}

    def compared(value: Any) -> str:
        is_text = isinstance(value, str) and " " in value and not numbers.DATE_OR_TIME.match(value)
        relations = ("is not", "is") if is_text or isinstance(value, bool) else OPERATORS
        return f"({' | '.join(literal(f' {each} ') for each in relations)})"

    test = grammar.rule(
        " | ".join(
            f"{literal(field)} {compared(value)} {kinds.get(type(value), 'any')}"
            for field, value in facts.items()
        )
    )
    more = f'(" and " {test}){{1,2}} | (" or " {test}){{1,2}}'
    stated = f"{literal(_IF)} {test} ({more})? ({literal(_DO)} | {literal(_LEAVE)})"
    return grammar.text(f'({literal(_NONE)} | {stated}) "."')


def _read(written: str, facts: Json) -> tuple[list[Test], set[str]]:
    tests, joints, at = [], set(), 0
    while at < len(written):
        found = _TEST.match(written, at)
        try:
            if not found or found[1] not in facts:
                return [], set()
            tests.append((found[1], found[2], json.loads(found[3])))
        except ValueError:
            return [], set()
        joints.add(found[4])
        at = found.end()
    return ([], set()) if {"and", "or"} <= joints else (tests, joints)


async def _compare(case: StepCase, test: Test, facts: Json) -> bool | None:
    """None where the test may not be the user's."""
    field, relation, wanted = test
    actual, compare = facts[field], OPERATORS[relation]
    equates = compare in (operator.eq, operator.ne)
    if numbers.is_plain(actual) and numbers.is_plain(wanted):
        stated = numbers.among(wanted, [0, *case.sources.user.numbers])
        stated = (
            stated or await case.judge.stated(case.view, "limit", wanted) > case.calibration.yes
        )
        return compare(actual, wanted) if stated else None
    if not (isinstance(actual, str) and isinstance(wanted, str)):
        return compare(actual, wanted) if equates and type(actual) is type(wanted) else None
    if fold(actual) == fold(wanted) or (
        numbers.DATE_OR_TIME.fullmatch(actual) and numbers.DATE_OR_TIME.fullmatch(wanted)
    ):
        return compare(fold(actual), fold(wanted))
    if not equates or case.link.capabilities.taught:  # No lesson has the next question.
        return None
    # The user's word may not be the data's: "sent", "shipped", "versandt".
    question = f"The {field} is {as_json(actual)}. Does that mean {as_json(wanted)}?"
    same = await case.judge.yes("condition", case.view, question) - case.calibration.yes
    holds = compare(True, same > 0)
    return None if abs(same) < _UNSURE else holds
