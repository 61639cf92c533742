"""Tells when a request gives nothing to write a value from, so that any value would be made up."""

from __future__ import annotations

import re
from collections.abc import Mapping

from weebill.calling import english, verbs
from weebill.calling.grounding import ID_SHAPE
from weebill.calling.parameters import COMPOSED, Parameter, own_terms, required
from weebill.calling.sources import Sources
from weebill.calling.view import View, exchanges, user_texts
from weebill.calling.words import terms
from weebill.core.jsonable import Json, as_text
from weebill.tools.definition import Tool

_ALTERING = english.stems("change update modify edit adjust switch different another other")
_AIM = re.compile(
    r"(?<!like)(?<!want)(?<!need) (to|as|into) (?!(an? |the )?(different|another|other|new)\b)",
    re.I,
)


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
    unwritten = [
        each
        for each in free
        if (each.is_a_message and _only_addresses(view, own, choices))
        or (english.changes_state(tool) and _is_left_open(view, tool, each, arguments))
    ]
    return unwritten + unsaid


def _unsaid(
    view: View, tool: Tool, arguments: Json, choices: Mapping[str, object]
) -> list[Parameter]:
    """The choice or figure of a request such as "change the priority of T-5"."""
    rest = Sources([view.instruction, ID_SHAPE.sub("", _asked(view))])
    found = []
    for each in required(tool):
        if each.name in choices or not (each.choices[1:] or each.is_numeric):
            continue
        if each.choices:
            hinted = any(rest.share(str(choice)) for choice in each.choices) or _verb_may_tell(
                view.request, tool
            )
        else:
            hinted = bool(rest.numbers or view.past) or _result_may_tell(view, tool)
        if not hinted and _says_nothing_more(view, tool, each, arguments):
            found.append(each)
    return found


def _is_left_open(view: View, tool: Tool, field: Parameter, arguments: Json) -> bool:
    """The text of a request such as "move V-1 to another depot" or "update Ivy's address"."""
    asked = Sources([_asked(view)])
    given = asked.share(str(arguments.get(field.name))) == 1
    # A title or a subject is rightly composed from the text that it heads.
    texts = (each for each in required(tool) if each.name in COMPOSED and each is not field)
    heads = any(asked.share(str(arguments.get(each.name))) for each in texts)
    hinted = given or heads or view.past or _result_may_tell(view, tool)
    return not hinted and _says_nothing_more(view, tool, field, arguments)


def _result_may_tell(view: View, tool: Tool) -> bool:
    """A bill holds the amount to pay. A record holds only the old value of what is to be set."""
    aimed = _AIM.search(view.request)
    return any(exchanges(view.turn)) and bool(aimed or not verbs.replaces_a_value(tool))


def _says_nothing_more(view: View, tool: Tool, field: Parameter, arguments: Json) -> bool:
    """Whether all of the user's words went into the action and into what it is done to."""
    others = [value for name, value in arguments.items() if name != field.name]
    read = [[*call.arguments.values(), result.content] for call, result in exchanges(view.turn)]
    spent = own_terms(tool) | set(terms(as_text([field.name, others, read])))
    return not set(terms(_asked(view))) - spent - english.VAGUE - _ALTERING


def _asked(view: View) -> str:
    return " ".join(user_texts(view.messages))


def _verb_may_tell(text: str, tool: Tool) -> bool:
    """ "Mute it" gives the state that `set_mute` takes."""
    altering = english.action_verbs(tool) | set(terms(tool.name)[:1])
    plain = _ALTERING | english.VAGUE
    return bool(altering & plain) and english.opening_verb(text) not in plain


def _is_briefed(value: object, briefing: Sources, own: set[str]) -> bool:
    return briefing.quotes(str(value)) and bool(set(terms(str(value))) - own)


def _only_addresses(view: View, own: set[str], choices: Mapping[str, object]) -> bool:
    """Whether all that the user has said went into finding whom it is for."""
    made = [call for call, _ in exchanges(view.turn)]
    if len(made) > 1 or not choices:  # another look-up may have found what is to be sent
        return False
    address = as_text([*choices.values(), *(list(call.arguments.values()) for call in made)])
    return not set(terms(_asked(view))) - own - english.VAGUE - set(terms(address))
