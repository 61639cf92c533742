"""The wording of the judge's questions, and the examples before them.

The model first says in its own English words what the message means, and only then what kind of
message it is. Made to label first, it takes "Don't refund it" for an order and "Cancel it" for a
prohibition. All questions start with the same examples and the message, so each costs only its
own words.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from weebill.calling.parameters import parameters
from weebill.calling.request.grammar import any_of
from weebill.calling.request.prompts import worked
from weebill.calling.view import View, approver_texts
from weebill.core.jsonable import Json, as_json, as_text
from weebill.core.messages import call_text
from weebill.core.trimming import trim
from weebill.tools.definition import Tool

YES_OR_NO = ("yes", "no")

CONTEXT_CHARS = 240
ABOUT_CHARS = 80
VALUE_CHARS = 300
_SUMMARY_CHARS = 200
MOST_LISTED = 12

KIND, KINDS = "Kind:", ("order", "question", "none")
_TASK = """\
Users send messages to an app. Say in one short English sentence what the user means in the end.
Then give the message's kind:
order: the app is to do, record or correct something now
question: the user only wants to know or see something
none: the action is forbidden, taken back, already done, for later, or only quoted
Answer other questions in one word."""
SUBJECT, IN_PARTS = "The user", "The user first"
READING = rf'" " [^\n]{{1,{_SUMMARY_CHARS}}} "\n{KIND} " {any_of(KINDS)}'
_NEW_PART = re.compile(r"(?:[.!?;…]\s|\s-\s|[–—。！？；؟।]|\.\.\.|[,，、]\D+[,，、])\W*\w")
CONDITIONAL = "Did the user add an if or an unless?"
WANTED = "Action: {}\nShould the app do this now?"
WANTED_IF = "It turns out that {}. Should the app go ahead?"
STATED = "Did the user say that {}?"
SPELLS = "Is the number {:.10g} in the message, in words?"
NAMES = "Does the message name a {}?"
BY_OR_TO = "Change it by {0}, or to {0}?"
ENDS_AS = "Will the value be exactly {} afterwards?"
ASKS_FOR = "Does the user ask for {}?"
MEANT = "{}\nDoes the user mean this one?"
_ACTION = "Which one of the app's actions does the user want, if any?"
NO_ACTION = "none of these"
UNSAID = "none"
AGREES = "Does the user simply agree?"


def quoted(text: str) -> str:
    """As a JSON string, so that a message cannot pose as the question that follows it."""
    return f"Message: {as_json(text)}"


def has_parts(message: str) -> bool:
    """Whether it has several sentences or clauses, of which a later one may undo an earlier."""
    return bool(_NEW_PART.search(message))


def ends_in_a_question(message: str) -> bool:
    return message.rstrip().endswith(("?", "？", "؟"))


def reading_text(summary: str, kind: str) -> str:
    return f"{SUBJECT} {summary}\n{KIND} {kind}"


def which_action_text(descriptions: dict[str, str]) -> str:
    listed = (f"{name}: {about}" for name, about in descriptions.items())
    return "\n".join([*listed, f"{NO_ACTION}: Something else.", _ACTION])


def helps_text(descriptions: dict[str, str]) -> str:
    listed = (f"{name}: {about}" for name, about in descriptions.items())
    return "\n".join([*listed, "Might one of these look-ups help to answer the message?"])


def about_text(tool: Tool) -> str:
    """What a general tool can do shows only in its choices."""
    choices = [as_text(choice) for each in parameters(tool) for choice in each.choices]
    listed = f" ({trim(', '.join(choices), ABOUT_CHARS)})" if choices else ""
    return trim(tool.description, ABOUT_CHARS) + listed


def how_picked_text(sample: Json, rules: Sequence[str], about: str = "") -> str:
    shown = trim(as_json(sample), VALUE_CHARS)
    named = f" ({trim(about, ABOUT_CHARS)})" if about else ""
    return (
        f"A list{named} has rows like {shown}.\nHow does the user pick from it: {', '.join(rules)}?"
    )


def which_text(name: str, choices: Sequence[str]) -> str:
    return f"Which {name} does the user name: {', '.join(choices)}, or {UNSAID}?"


def _example(message: str, summary: str, kind: str) -> tuple[str, str]:
    return quoted(message), reading_text(summary, kind)


_STARTS, _STOPS = "Light a court, fill a pool or heat a room.", "Shut a facility down."
_LOOK_UPS = {"courts": "List the courts.", "member": "Find a member."}
PREFIX = worked(
    _TASK,
    [
        (
            "App: A sports club. It can: drop member, book court, cancel course, sell, set rent, "
            f"log hours.\n{quoted('Ana has moved away. If you would, drop her.')}",
            reading_text("first gives a reason, then wants Ana dropped.", "order"),
        ),
        (CONDITIONAL, "no"),
        _example("Was passiert, wenn ich absage?", "wonders what cancelling does.", "question"),
        (helps_text(_LOOK_UPS), "no"),
        _example("Is Ben's fee overdue?", "asks about Ben's fee.", "question"),
        (helps_text(_LOOK_UPS), "yes"),
        _example(
            "Annule le cours 4, sauf s'il est payé.",
            "wants course 4 cancelled unless it is paid.",
            "order",
        ),
        (CONDITIONAL, "yes"),
        _example(
            "Vende el kayak. Bueno, no, déjalo.",
            "first orders a sale, then takes that back.",
            "none",
        ),
        _example("Porta l'affitto a novanta euro.", "wants the rent set to 90.", "order"),
        (BY_OR_TO.format(90), "to"),
        (STATED.format("rent is 90"), "yes"),
        (SPELLS.format(90), "yes"),
        (NAMES.format("day"), "no"),
        (WANTED.format("set_rent(amount=90)"), "yes"),
        _example("I booked court 2 myself yesterday.", "has already booked it.", "none"),
        _example("Die Reparatur hat 3 Stunden gedauert.", "wants 3 hours logged.", "order"),
        (
            f'Earlier message: "Trag Urlaub ein."\nApp: "Ab wann?"\n{quoted("Ab Juni.")}',
            reading_text("wants a holiday entered from June.", "order"),
        ),
        _example(
            "Rent to 80. No, wait, 85.", "first says 80, then wants the rent set to 85.", "order"
        ),
        (
            f'Earlier message: "Sell 2 nets."\nApp: "Sold."\n{quoted("Ach, vertippt. 3.")}',
            reading_text("first said 2, then corrects it to 3 nets.", "order"),
        ),
        _example("A quadra de saibro vagou, pode reservá-la?", "wants a court booked.", "order"),
        (which_text("surface", ["grass", "clay", "hard"]), "clay"),
        (which_text("rate", ["member", "guest"]), UNSAID),
        (
            f'Earlier message: "Rent to 70."\nApp: "Set."\n{quoted("It used to be 55.")}',
            reading_text("remarks on the old rent.", "none"),
        ),
        _example("List the free courts.", "wants to see the free courts.", "question"),
        _example("In spring I'll have you sell it.", "plans to ask for a sale later.", "none"),
        (WANTED.format("sell(...)"), "no"),
        _example("Erinner mich morgen ans Absagen.", "wants a reminder tomorrow.", "order"),
        (WANTED.format("cancel_course(...)"), "no"),
        _example(
            "Con más de 30 socios, sube el alquiler 5 euros.",
            "wants the rent raised by 5 if there are over 30 members.",
            "order",
        ),
        (CONDITIONAL, "yes"),
        (BY_OR_TO.format(5), "by"),
        _example(
            "Keep course 8, and get me the cheapest court on Friday.",
            "wants course 8 kept, and the cheapest court booked for Friday.",
            "order",
        ),
        (CONDITIONAL, "no"),
        (NAMES.format("day"), "yes"),
        (STATED.format("hours is 1"), "no"),
        (SPELLS.format(1), "no"),
        (
            how_picked_text({"court": 1, "eur": 9}, ["largest eur", "smallest eur", "by name"]),
            "smallest eur",
        ),
        (WANTED.format("cancel_course(course=8)"), "no"),
        (WANTED.format("book_court(...)"), "yes"),
        _example("Heat the sauna", "wants the sauna heated.", "order"),
        (WANTED.format(f'FacStop(name="Sauna 1", ...)  # {_STOPS}'), "no"),
        (which_action_text({"FacStart": _STARTS, "FacStop": _STOPS}), "FacStart"),
        (WANTED.format(f'FacStart(name="Sauna 1", ...)  # {_STARTS}'), "yes"),
    ],
)


def conversation_text(view: View) -> str:
    """The user's whole message, after as much of the last exchange as gives it its sense."""
    earlier = {each.role: each.content for each in view.past if each.content and not each.calls}
    lines = [
        f"{label}: {as_json(trim(earlier[role], CONTEXT_CHARS))}"
        for role, label in (("user", "Earlier message"), ("assistant", "App"))
        if role in earlier
    ]
    later = [f"Correction: {as_json(text)}" for text in approver_texts(view.turn)]
    return "\n".join([*lines, quoted(view.request), *later])


def action_text(name: str, arguments: Json, note: str = "", *, partial: bool = False) -> str:
    """With `partial`, dots stand for the arguments that are left out."""
    text = call_text(name, {key: _brief(value) for key, value in arguments.items()})
    if partial:
        text = f"{text[:-1]}{', ' if arguments else ''}...)"
    return f"{text}  # {note}" if note else text


def _brief(value: Any) -> Any:
    return trim(value, VALUE_CHARS) if isinstance(value, str) else value
