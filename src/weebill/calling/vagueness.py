"""Tells when a request gives nothing to write a value from, so that any value would be made up."""

from __future__ import annotations

from collections.abc import Mapping

from weebill.calling import english
from weebill.calling.grounding import ID_SHAPE
from weebill.calling.parameters import Parameter, own_terms, required
from weebill.calling.sources import Sources
from weebill.calling.view import View, exchanges
from weebill.calling.words import terms
from weebill.core.jsonable import Json, as_text
from weebill.tools.definition import Tool

_ALTERING = english.stems("change update modify edit adjust different another")


def baseless(
    view: View, tool: Tool, arguments: Json, choices: Mapping[str, object]
) -> list[Parameter]:
    """The free values of a request such as "add a task", or the text for "email Leo"."""
    own = {*terms(tool.name), *terms(tool.description)[:3]}
    said = " ".join(each.content for each in view.messages if each.role != "assistant")
    if not said.isascii():
        return []
    briefing, named = Sources([view.instruction]), own & set(terms(said))
    free = [
        each
        for each in required(tool)
        if each.name not in choices and each.types <= {"string"} and not each.choices
        if not _is_briefed(arguments.get(each.name), briefing, own)
        if not each.offers(arguments.get(each.name), named)
    ]
    unsaid = _unsaid(view, tool, arguments, choices) if english.changes_state(tool) else []
    if not set(terms(said)) - own - english.VAGUE:
        return free + unsaid
    unwritten = [each for each in free if each.is_a_message and _only_addresses(view, own, choices)]
    return unwritten + unsaid


def _unsaid(
    view: View, tool: Tool, arguments: Json, choices: Mapping[str, object]
) -> list[Parameter]:
    """The choice or figure of a request such as "change the priority of T-5"."""
    asked = " ".join(each.content for each in view.messages if each.role == "user")
    searched = [list(call.arguments.values()) for call, _ in exchanges(view.turn)]
    results = [result.content for _, result in exchanges(view.turn)]
    found = []
    for each in required(tool):
        if each.name in choices or not (each.choices[1:] or each.is_numeric):
            continue
        others = [value for name, value in arguments.items() if name != each.name]
        spent = own_terms(tool) | set(terms(as_text([each.name, others, searched, *results])))
        rest = Sources([view.instruction, ID_SHAPE.sub("", asked)])
        if each.choices:
            hinted = any(rest.share(str(choice)) for choice in each.choices) or _verb_may_tell(
                view.request, tool
            )
        else:  # a result may hold the amount
            hinted = bool(rest.numbers or searched or view.past)
        if not hinted and not set(terms(asked)) - spent - english.VAGUE - _ALTERING:
            found.append(each)
    return found


def _verb_may_tell(text: str, tool: Tool) -> bool:
    """ "Mute it" gives the state that `set_mute` takes."""
    altering = english.action_verbs(tool) | set(terms(tool.name)[:1])
    plain = _ALTERING | english.VAGUE
    return bool(altering & plain) and english.opening_verb(text) not in plain


def _is_briefed(value: object, briefing: Sources, own: set[str]) -> bool:
    return briefing.quotes(str(value)) and bool(set(terms(str(value))) - own)


def _only_addresses(view: View, own: set[str], choices: Mapping[str, object]) -> bool:
    """Whether all that the user has said went into finding whom it is for."""
    asked = " ".join(each.content for each in view.messages if each.role == "user")
    made = [call for call, _ in exchanges(view.turn)]
    if len(made) > 1 or not choices:  # another look-up may have found what is to be sent
        return False
    address = as_text([*choices.values(), *(list(call.arguments.values()) for call in made)])
    return not set(terms(asked)) - own - english.VAGUE - set(terms(address))
