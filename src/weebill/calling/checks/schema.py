"""Turns what a model proposed into calls that can run, or into reasons that it can read."""

from __future__ import annotations

import difflib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from weebill.calling.reading.parsing import read_arguments
from weebill.core.jsonable import Json, jsonable
from weebill.core.lenient_json import Unreadable
from weebill.core.messages import Call, Message
from weebill.core.shape import Invalid
from weebill.models import markers
from weebill.models.contract import ProposedCall
from weebill.tools.definition import Tool

MAX_CALLS_A_STEP = 32
_NAMES_LISTED = 8
_MOST_EQUAL_CALLS = 9  # more of them in one reply is a model that is stuck


@dataclass(frozen=True)
class Checked:
    """A call, with the reason why it may not run if there is one."""

    call: Call
    problem: str | None = None


def check_call(proposed: ProposedCall, tools: Sequence[Tool]) -> Checked:
    tool = next((tool for tool in tools if tool.name == proposed.name), None)
    arguments: Json = {}
    problem = None
    try:
        arguments = markers.restore(jsonable(read_arguments(proposed.arguments)))
        if tool:
            arguments = tool.shape.coerce(arguments)
            tool.keywords(arguments)
    except (Unreadable, Invalid) as error:
        problem = f"Invalid arguments for {proposed.name}: {error}."
    except Exception as error:  # a validator of the user's own
        problem = f"Invalid arguments for {proposed.name}: {error!r}."
    if tool is None:
        names = [tool.name for tool in tools]
        near = difflib.get_close_matches(proposed.name, names, _NAMES_LISTED, cutoff=0)
        problem = f"There is no tool named {proposed.name!r:.80}. The tools: {', '.join(near)}."
    return Checked(Call(proposed.name, arguments, proposed.id, proposed.signature), problem)


def without_runaways(calls: Sequence[ProposedCall], *, looped: bool) -> list[ProposedCall]:
    """A few equal calls may be meant. Of a great many, or in a reply that looped, one is kept."""
    keys = [repr((call.name, call.arguments)) for call in calls]
    counts, seen, kept = Counter(keys), set(), []
    for call, key in zip(calls, keys, strict=True):
        if key not in seen or not (looped or counts[key] > _MOST_EQUAL_CALLS):
            kept.append(call)
        seen.add(key)
    return kept


def repair_messages(
    checked: Sequence[Checked], problems: Sequence[str], provider_data: Json | None
) -> tuple[Message, ...]:
    """A rejected attempt as turns to show the model. They hold only valid JSON."""
    calls = tuple(each.call for each in checked)
    messages = [Message("assistant", calls=calls, provider_data=provider_data)] if calls else []
    for each in checked:
        text = each.problem or "Not run, because of a mistake beside it. Call it again."
        messages.append(
            Message("tool", f"Error: {text}", call_id=each.call.id, name=each.call.name, ok=False)
        )
    if problems:
        messages.append(Message("user", " ".join(problems)))
    return tuple(messages)
