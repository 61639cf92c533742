"""Collects one tool's calls for a request, and decides when the list is whole."""

from __future__ import annotations

import contextlib
import dataclasses
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from weebill.calling import english, picking, verbs
from weebill.calling.checks import check_call
from weebill.calling.filling import Filled, Form
from weebill.calling.grounding import Grounded, could_be_meant, ground, narrowed
from weebill.calling.guided import MOST_CALLS
from weebill.calling.leftovers import Leftovers
from weebill.calling.parameters import (
    Parameter,
    parameters,
)
from weebill.calling.parsing import Unreadable
from weebill.calling.profiles import Profile
from weebill.calling.sources import Sources
from weebill.calling.words import terms
from weebill.core.jsonable import Json
from weebill.core.messages import Call
from weebill.models.contract import ProposedCall
from weebill.tools.definition import Tool

_LIKELY = 0.5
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
    if call and not grounded.invented and profile.ground_arguments:
        filled, call = await _completed(form, writer, filled, call)
    listing = Listing([call] if call else [], grounded.arguments, grounded.invented)
    if profile.ground_arguments and (hollow := _hollow(form, grounded, choices)):
        return Listing([], grounded.arguments, hollow, baseless=True)
    several = not single and bool(english.SEVERAL.search(form.text))
    several = several and not any(map(_is_one_of, choices.values()))
    if several and listing.calls:
        listing.calls = await _with_further_calls(form, writer, listing, filled.more)
    return listing


async def _completed(
    form: Form, writer: _Writer, filled: Filled, call: Call
) -> tuple[Filled, Call]:
    """A small model closes a call too early. It is asked again for what it left out."""
    left = Leftovers(form.text, form.tool, [call.arguments])
    if not (overlooked := left.overlooked()):
        return filled, call
    first = form.written.pop()
    with contextlib.suppress(Unreadable):
        again, _, fuller = await writer.next(overlooked)
        if fuller and _is_within(call, fuller):
            added = (
                value for name, value in fuller.arguments.items() if name not in call.arguments
            )
            if all(isinstance(value, bool) or left.has(value) for value in added):
                return again, fuller
    form.written[:] = [first]
    return filled, call


async def _with_further_calls(
    form: Form, writer: _Writer, listing: Listing, more: float
) -> list[Call]:
    """A small model stops too early or never, so what is left of the request has the last word."""
    calls = listing.calls

    def beside(others: Sequence[Call]) -> Leftovers:
        return Leftovers(form.text, form.tool, [each.arguments for each in others])

    while len(form.written) < MOST_CALLS:
        left = beside(calls)
        if not (left.go_on() or (more >= _LIKELY and left.may_go_on())):
            break
        try:
            filled, grounded, call = await writer.next()
        except Unreadable:
            break
        if not call or len(grounded.invented) > len(listing.invented):
            break
        if any(_is_within(call, each) for each in calls) or not left.ask_for(call.arguments):
            break
        # A call that only spells an earlier one out more fully takes its place.
        calls, more = [*(each for each in calls if not _is_within(each, call)), call], filled.more
    for call in calls[1:-1]:  # a later call may show that it was only half right
        others = [each for each in calls if each is not call]
        calls = calls if beside(others).ask_for(call.arguments) else others
    return _merged(calls, form.tool)


def _merged(calls: list[Call], tool: Tool) -> list[Call]:
    """Calls that differ only in the one name that each puts in a list are one call."""
    for name in calls[0].arguments if len(calls) > 1 else ():
        lists = [each.arguments.get(name) for each in calls]
        names = [each[0] for each in lists if isinstance(each, list) and len(each) == 1]
        rests = [{**each.arguments, name: names} for each in calls]
        whole = len(names) == len(calls) and all(isinstance(each, str) for each in names)
        if whole and all(rest == rests[0] for rest in rests):
            checked = check_call(ProposedCall(tool.name, rests[0]), [tool])
            return calls if checked.problem else [checked.call]
    return calls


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


def _is_within(call: Call, other: Call) -> bool:
    return call.arguments.items() <= other.arguments.items()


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
        self._open = {each.name: narrowed(asked, each) for each in self._fields if grounding}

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

    async def next(
        self, due: Mapping[str, Sequence[Any]] | None = None
    ) -> tuple[Filled, Grounded, Call | None]:
        """The call is None if it is invalid because a value had to be made up.

        `due` holds optional parameters that have to be written, with any values to choose from.
        """
        tool, run, due = self._tool, self._form.link.run, due or {}
        fields = [
            dataclasses.replace(each, required=True) if each.name in due else each
            for each in self._fields
        ]
        offered = {**self._open, **due, **self._choices}
        try:
            filled = await self._form.fill(fields, {k: v for k, v in offered.items() if v})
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
