"""Collects one tool's calls for a request, and decides when the list is whole."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from weebill.calling import english, picking, verbs
from weebill.calling.checks import check_call
from weebill.calling.filling import Filled, Form
from weebill.calling.grounding import Grounded, could_be_meant, ground
from weebill.calling.guided import MOST_CALLS
from weebill.calling.parameters import (
    Parameter,
    own_terms,
    parameters,
)
from weebill.calling.parsing import Unreadable
from weebill.calling.profiles import Profile
from weebill.calling.sources import Sources, figures
from weebill.calling.words import FILLERS, terms
from weebill.core.jsonable import Json, as_json, as_text
from weebill.core.messages import Call
from weebill.models.contract import ProposedCall
from weebill.tools.definition import Tool

_LIKELY = 0.5
_CODE_CHARS = 5  # so short a value may stand for a name, as a ticker does
_MOST_WORDS = 60
_FEW = 3  # so many records are all read, rather than chosen from


@dataclass
class Listing:
    calls: list[Call] = field(default_factory=list)
    first: Json = field(default_factory=dict)
    invented: list[Parameter] = field(default_factory=list)
    """The required parameters of the first call whose values have no source."""
    baseless: bool = False
    """The conversation holds nothing at all that such a value could have been worked out from."""


async def write_calls(
    form: Form, choices: Mapping[str, Sequence[Any]], profile: Profile, *, single: bool
) -> Listing:
    """Raises `Unreadable` if not even one valid call can be had, after one repair."""
    tool = form.tool
    writer = _Writer(form, tool, choices, profile.ground_arguments)
    if (settled := writer.settled()) is not None:
        return Listing([Call(tool.name, arguments) for arguments in settled])
    try:
        filled, grounded, call = await writer.next()
    except Unreadable as error:
        form.written.clear()
        form.text += f"\n\n(A first try was refused. {error})"
        filled, grounded, call = await writer.next()
    echoed = [
        each for each in grounded.invented if each.is_echoed_by(filled.arguments.get(each.name))
    ]
    if echoed and (spans := _spans(form.text, tool)) and not english.changes_state(tool):
        form.written.clear()  # the smallest models find the value once they must copy one
        copying = _Writer(form, tool, {**choices, **{each.name: spans for each in echoed}}, True)
        filled, grounded, call = await copying.next()
    listing = Listing([call] if call else [], grounded.arguments, grounded.invented)
    if profile.ground_arguments and (hollow := _hollow(form, grounded, choices)):
        return Listing([], grounded.arguments, hollow, baseless=True)
    several = not single and bool(english.SEVERAL.search(form.text))
    several = several and not any(map(_is_one_of, choices.values()))
    while several and listing.calls and len(form.written) < MOST_CALLS:
        if _is_used_up(form.text, listing.calls, tool):
            break
        unused = _unused(form.text, listing.calls, tool)
        if filled.more < _LIKELY and not (unused and _is_enumerated(form.text, unused)):
            break
        try:
            willing = filled.more >= _LIKELY
            filled, grounded, call = await writer.next()
        except Unreadable:
            break
        if not call or not _adds(call, grounded, listing, None if willing else unused):
            break
        if not _is_asked_for(call, listing, form.text, english.changes_state(tool)):
            break
        # A call that only spells an earlier one out more fully takes its place.
        kept = [each for each in listing.calls if not _is_within(each, call)]
        listing.calls = [*kept, call]
    return listing


def _spans(text: str, tool: Tool) -> list[str]:
    """The request's runs of a few words that are neither small words nor the tool's own."""
    own, tokens = set(terms(tool.name)), re.findall(r"\w[\w.@-]*\w", text)[:_MOST_WORDS]
    useful = [bool(set(terms(token)) - own) for token in tokens]
    runs = (
        " ".join(tokens[start:end])
        for start in range(len(tokens))
        for end in range(start + 1, min(start + 4, len(tokens)) + 1)
        if all(useful[start:end]) and (start or not verbs.ordered(text))
    )
    return list(dict.fromkeys(runs))


def _hollow(form: Form, grounded: Grounded, choices: Mapping[str, object]) -> list[Parameter]:
    """The free values of a request that only names the action, such as "add a task"."""
    own = {*terms(form.tool.name), *terms(form.tool.description)[:3]}
    said = " ".join(each.content for each in form.view.messages if each.role != "assistant")
    if set(terms(said)) - own - english.VAGUE or not said.isascii():
        return []
    briefing = Sources([form.view.instruction])
    return [
        each
        for each in parameters(form.tool)
        if each.required and each.name not in choices and each.types <= {"string"}
        if not each.choices and not _is_briefed(grounded.arguments.get(each.name), briefing, own)
        if not each.offers(grounded.arguments.get(each.name), own & set(terms(said)))
    ]


def _is_briefed(value: object, briefing: Sources, own: set[str]) -> bool:
    return briefing.quotes(str(value)) and bool(set(terms(str(value))) - own)


def _is_one_of(values: Sequence[Any]) -> bool:
    return len(values) > 1


def _adds(call: Call, grounded: Grounded, listing: Listing, unused: set[str] | None) -> bool:
    """Whether a further call is new and as well founded as the first."""
    if len(grounded.invented) > len(listing.invented):
        return False
    if any(_is_within(call, each) for each in listing.calls):
        return False
    return unused is None or bool(unused & _values(as_json(call.arguments)))


def _is_asked_for(call: Call, listing: Listing, text: str, acts: bool) -> bool:
    """A further call has to differ from the last in something that the request itself says."""
    said, last = Sources([text]), listing.calls[-1].arguments
    for name, value in call.arguments.items():
        if value == last.get(name):
            continue
        if type(value) in (int, float):
            founded = said.converts(value) if acts else said.yields(value)
        elif fresh := set(terms(as_text(value))) - set(terms(as_text(last.get(name, "")))):
            converted = not acts and (len(str(value)) <= _CODE_CHARS or not str(value)[0].isalpha())
            named = fresh & said.terms if acts else set(filter(said.mentions, fresh))
            founded = converted or len(named) >= (_LIKELY * len(fresh) if acts else 1)
        else:
            founded = not acts and said.quotes(as_text(value))
        if founded:
            return True
    return False


def _is_used_up(text: str, calls: Sequence[Call], tool: Tool) -> bool:
    """Whether the calls account for every word of the request."""
    taken = Sources([tool.name, tool.description, *(as_json(call.arguments) for call in calls)])
    return all(map(taken.mentions, terms(text)))


def _is_within(call: Call, other: Call) -> bool:
    return call.arguments.items() <= other.arguments.items()


def _values(text: str) -> set[str]:
    return {*terms(text), *(f"{number:g}" for number in figures(text))}


def _unused(text: str, calls: Sequence[Call], tool: Tool) -> set[str]:
    """The request's numbers and names that no call has taken up."""
    taken = Sources([as_json(list(call.arguments.values())) for call in calls])
    own = own_terms(tool)
    names = {
        t for name in english.NAME.findall(text) if name.lower() not in FILLERS for t in terms(name)
    }
    numbers = {f"{number:g}" for number in figures(text) if not taken.converts(number)}
    return numbers | {name for name in names - own if not taken.mentions(name)}


def _is_enumerated(text: str, unused: set[str]) -> bool:
    """Whether something unused comes soon after an "and"."""
    rests = re.split(r"\b(?:and|also|then)\b", text, flags=re.I)[1:]
    return any(unused & _values(" ".join(rest.split()[:8])) for rest in rests)


class _Writer:
    def __init__(
        self, form: Form, tool: Tool, choices: Mapping[str, Sequence[Any]], grounding: bool
    ) -> None:
        self._form, self._tool, self._choices = form, tool, choices
        self._sources = Sources.of(form.view) if grounding else None
        # An optional value that only a result holds was not asked for.
        said = (message.content for message in form.view.messages if message.role == "user")
        asked = Sources([form.view.instruction, *said])
        self._fields = [
            each
            for each in parameters(tool)
            if each.required or not grounding or could_be_meant(asked, each)
        ]

    def settled(self) -> list[Json] | None:
        """The calls' arguments, if they leave the model nothing to decide."""
        if any(each.name not in self._choices for each in self._fields):
            return None
        if not self._fields and self._tool.parameters.get("additionalProperties"):
            return None
        open_ = [name for name, values in self._choices.items() if len(values) > 1]
        first = {name: values[0] for name, values in self._choices.items()}
        if not open_:
            every = [first]
        elif len(open_) == 1 and self._takes_all(self._choices[open_[0]]):
            every = [{**first, open_[0]: value} for value in self._choices[open_[0]]]
        else:
            return None
        checked = [check_call(ProposedCall(self._tool.name, each), [self._tool]) for each in every]
        valid = not any(each.problem for each in checked)
        return [each.call.arguments for each in checked] if valid else None

    def _takes_all(self, values: Sequence[Any]) -> bool:
        text = self._form.text
        if english.changes_state(self._tool):
            return bool(english.EVERY.search(text) or not picking.SELECTS.search(text))
        return bool(english.EVERY.search(text)) or len(values) <= _FEW

    async def next(self) -> tuple[Filled, Grounded, Call | None]:
        """The call is None if it is invalid because a value had to be made up."""
        tool, run = self._tool, self._form.link.run
        try:
            filled = await self._form.fill(self._fields, self._choices)
        except Unreadable as error:
            run.notice("call_rejected", {"name": tool.name, "reason": str(error)})
            raise
        arguments = _with_floats(filled.arguments, self._fields)
        if self._sources and self._form.view.past:
            arguments = {k: _unmixed(v, self._form, self._sources) for k, v in arguments.items()}
        grounded = ground(tool, arguments, self._sources) if self._sources else Grounded(arguments)
        if grounded.dropped:
            run.notice("arguments_dropped", {"name": tool.name, "arguments": grounded.dropped})
        checked = check_call(ProposedCall(tool.name, grounded.arguments), [tool])
        if checked.problem and not grounded.invented:
            data = {"name": tool.name, "arguments": grounded.arguments, "reason": checked.problem}
            run.notice("call_rejected", data)
            raise Unreadable(checked.problem)
        return filled, grounded, None if checked.problem else checked.call


def _unmixed(value: Any, form: Form, sources: Sources) -> Any:
    """After a turn about a red kettle, a model that is asked for a teapot writes "red teapot"."""
    if not isinstance(value, str) or value.count(" ") != 1 or sources.quotes(value):
        return value
    carried, asked = value.split(" ")
    now = Sources([each.content for each in form.view.turn])
    mixed = now.quotes(asked) and sources.quotes(carried) and not now.quotes(carried)
    return asked if mixed and carried.islower() and asked.islower() else value


def _with_floats(arguments: Json, fields: Sequence[Parameter]) -> Json:
    """A list of floats holds floats, as it would for a typed function."""
    lists = {
        each.name
        for each in fields
        if each.inner(each.name, each.options[0].get("items"), False).types == {"number"}
    }
    return {
        name: [float(item) if type(item) is int and abs(item) < 2**53 else item for item in value]
        if name in lists and isinstance(value, list)
        else value
        for name, value in arguments.items()
    }
