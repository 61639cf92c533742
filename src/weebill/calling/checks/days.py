"""A date in a call is the day that the user named."""

from __future__ import annotations

import datetime
import weakref
from collections.abc import Iterable

from weebill.calling import dates
from weebill.calling.checks import numbers
from weebill.calling.checks.case import Objection, StepCase
from weebill.calling.checks.questions import conversation_text, quoted
from weebill.calling.request import prompts
from weebill.calling.words import terms
from weebill.core.jsonable import as_json
from weebill.core.messages import Call
from weebill.core.splitting import sentences
from weebill.models.contract import Model

UNCLEAR = Objection("confirm", "It is not clear which day the user means.")

_SENTENCE_CHARS = 200
_WHICH_DAY = prompts.worked(
    "Say in English which day the user names. Do not work out its date.",
    [
        (quoted(message), f"{day}.")
        for message, day in (
            ("Verleg den Kurs auf Donnerstag.", "Thursday"),
            ("Book court 2 for the day after tomorrow.", "In 2 days"),
            ("Morgen früh geht es auch.", "Tomorrow"),
            ("Change the date of course 8.", dates.NO_DAY),
            ("Il paiera à la Saint-Valentin.", "February 14"),
            ("Aplaza el curso una semana.", "1 week later"),
            ("Remind me in a fortnight.", "In 14 days"),
            ("She can have it until the month is out.", "End of this month"),
            ("Ho pagato venerdì scorso.", "Last Friday"),
        )
    ],
)
_TODAY = prompts.worked(
    "Write the date that the text gives as today's, or none.",
    [
        (as_json("Heute ist Montag, der 3. März 2025."), "2025-03-03"),
        (as_json("Be brief. Date: 2024-11-05"), "2024-11-05"),
        (as_json("The club was founded on 9 June 2011."), "none"),
    ],
)
_ISO_OR_NONE = 'root ::= "none" | "20" [0-9]{2} "-" [01] [0-9] "-" [0-3] [0-9]'

_todays: weakref.WeakKeyDictionary[Model, tuple[str, str]] = weakref.WeakKeyDictionary()


async def today_in_words(case: StepCase) -> str:
    """Today's date, if the instruction has one in words, or one that may only be history."""
    view, model, now = case.view, case.link.model, str(datetime.date.today())
    if not (case.asks_freely and dates.YEAR.search(view.instruction) and dates.are_taken(view)):
        return ""
    if (stated := prompts.stated_date(view) or "") >= now:
        return ""
    # A full stop may stand in a date, so the sentence before the year belongs to it.
    parts = sentences(view.instruction)
    at = next(at for at, each in enumerate(parts) if dates.YEAR.search(each))
    text = "".join(parts[max(at - 1, 0) : at + 1])[-_SENTENCE_CHARS:]
    if _todays.get(model, ("",))[0] != text:
        written = await case.judge.written("today", _TODAY, as_json(text), _ISO_OR_NONE)
        day = dates.read(written)
        is_there = day and {day.year, day.day} <= numbers.digit_runs(text)
        _todays[model] = text, str(day) if is_there else ""
    return _todays[model][1] or (now if stated else "")


def can_be_named(case: StepCase) -> bool:
    taught = case.link.capabilities.taught
    return case.asks_freely or bool(taught and taught.names_days and case.profile.check_intent)


async def named(case: StepCase) -> str:
    """The user's day, in the words of `dates.DAY_GRAMMAR`."""
    primer, asked = case.link.primer(_WHICH_DAY), conversation_text(case.view)
    return (await case.judge.written("day", primer, asked, dates.DAY_GRAMMAR)).rstrip(".")


async def as_named(
    case: StepCase, call: Call, name: str, value: str
) -> tuple[str, Objection | None] | None:
    """The value with the user's day in it, or None if the model cannot tell which that is."""
    day = await named(case)
    if day == dates.NO_DAY and not case.sources.found.quotes(value[:10]):
        return value, UNCLEAR
    if not dates.is_a_shift(day):
        meant = _counted(day, [dates.today(case.view)])
        return ((value if value[:10] in meant else meant[0] + value[10:]), None) if meant else None
    on_record = prompts.ISO_DATE.findall(case.sources.found.text)
    if not on_record and await case.unused_reads():
        return value, Objection("look_up", f"Look up the present {name} first.", (name,))
    if value[:10] in _counted(day, map(dates.read, on_record)):
        return value, None
    own = set(terms(f"{call.name} {name}"))
    fields = (each for record in case.sources.records for each in record.items())
    present = {v[:10] for key, v in fields if isinstance(v, str) and own & set(terms(key))}
    meant = _counted(day, map(dates.read, present))
    return (meant[0] + value[10:], None) if len(meant) == 1 else (value, UNCLEAR)


def _counted(day: str, starts: Iterable[datetime.date | None]) -> list[str]:
    return [str(each) for start in filter(None, starts) for each in dates.meant_by(day, start)]
