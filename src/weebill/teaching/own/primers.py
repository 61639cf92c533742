"""The worked examples that the teacher follows. It reads them once, so they can be many."""

from __future__ import annotations

from weebill.calling.request.prompts import worked
from weebill.core.jsonable import as_json

ORDER = "a short order that starts with its verb"
_POLITE, _CASUAL, _BRIEF = "a polite question", "casual", "very brief, as typed on a phone"
_REASON, _PASSED_ON = "a reason, and then the order", "what somebody wants, and then the order"
STYLES = (ORDER, ORDER, ORDER, _POLITE, _CASUAL, _BRIEF, _REASON, _REASON, _PASSED_ON)
_MAYBE, _FORBIDDEN = (
    "no order: it may be wanted later, but is not settled",
    "no order: it is forbidden",
)
IDLE_STYLES = (_MAYBE, _MAYBE, _FORBIDDEN, "no order: somebody has done it already")
QUESTION_STYLES = ("a short question", "a casual question", _BRIEF, _REASON)

REQUEST = "Action: {}\nValues: {}\nStyle: {}\nLanguage: {}"
WITH_A_VERB = '{}, with the verb "{}"'
REQUESTS = worked(
    "Write one message that a person sends to an app, to have the action done. Use each of the "
    "values, spelt exactly as given. Add no other name or number.",
    [
        (REQUEST.format(action, as_json(values), style, language), request)
        for action, values, style, language, request in (
            (
                *("Set a flat's rent.", {"flat": "F-7", "amount": 640}),
                *(WITH_A_VERB.format(ORDER, "put"), "English", "Put the rent of F-7 at 640."),
            ),
            (
                *("Get a pupil's lessons.", {"name": "Lumi"}, _CASUAL, "German"),
                "Sag mal, wie viele Stunden hat Lumi noch?",
            ),
            (
                *("Reserve a court.", {"indoor": True}, WITH_A_VERB.format(_POLITE, "get")),
                *("English", "Could you get me one of the indoor courts, please?"),
            ),
            (
                *("Stop a delivery.", {"delivery_id": 318}),
                *(WITH_A_VERB.format(_REASON, "call off"), "English"),
                "Nobody will be home, they've all gone away. Please call off delivery 318.",
            ),
            (
                *("Ask only for the rooms, from this: Find flats.", {"street": "Elm Row"}),
                *("a casual question", "English", "how many rooms has the Elm Row one got"),
            ),
            (
                "Give a pupil a seat on a trip.",
                {"pupil name": "Lumi", "trip day": "tomorrow", "trip title": "Zoo"},
                *(_BRIEF, "English", "Lumi for tomorrow's zoo trip pls"),
            ),
            (
                *("Sell a boat.", {"boat": "K-2"}, WITH_A_VERB.format(_MAYBE, "part with")),
                *("English", "The owner could decide to part with K-2, he'll let us know."),
            ),
            (
                *("Close a court.", {"court": 3}, _FORBIDDEN),
                *("English", "Court 3 must not be closed, the boss was clear about that."),
            ),
            (
                *("Lend a tool to a tenant.", {"tenant_id": 52, "tool": "drill"}),
                *(WITH_A_VERB.format(_PASSED_ON, "let have"), "English"),
                "Tenant 52 is at the door and would like the drill, can you let her have it?",
            ),
        )
    ],
)

SAYING = "{} In {}, which verbs ask for this: {}"
SAYINGS = worked(
    "List twelve different verbs for the action: those that staff and customers there really say.",
    [
        (
            SAYING.format("You run a library's desk.", "English", "Extend a loan."),
            "renew, extend, keep longer, hang on to, roll over, push back, give more time, "
            "prolong, carry on, hold on to, add time, stretch",
        ),
        (
            SAYING.format("Help with the mail.", "German", "Delete a message."),
            "löschen, wegwerfen, entfernen, loswerden, wegmachen, rauswerfen, aussortieren, "
            "streichen, entsorgen, verwerfen, wegtun, rausnehmen",
        ),
        (
            SAYING.format("You work for a restaurant.", "English", "Remove a reservation."),
            "cancel, call off, drop, scrap, cross out, give up, free up, take out, strike, "
            "release, get rid of, bin",
        ),
    ],
)

KINDS = worked(
    "Does the message want something done now, or not? Say wants or not.",
    [
        (as_json(message), kind)
        for message, kind in (
            ("The rent of F-7 has been set to 640.", "not"),
            ("Lumi for tomorrow's zoo trip pls", "wants"),
            ("Niemand ist zu Hause, bitte sag Lieferung 318 ab.", "wants"),
            ("Just so you know, we are lending tenant 52 the drill.", "not"),
            ("Ben is thinking about selling K-2, and will call back.", "not"),
            ("Could you close court 3?", "wants"),
            ("Don't close court 3.", "not"),
            ("Ana would like an indoor court.", "wants"),
            ("Le cours 4 a été annulé. Merci de vérifier.", "not"),
        )
    ],
)
