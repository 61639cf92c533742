"""The short suite of `weebill tune`: a lending library's desk, with one case for each skill."""

from __future__ import annotations

import datetime
from collections.abc import Callable
from typing import Any, Literal

from weebill.core.errors import ToolError
from weebill.core.jsonable import Json
from weebill.evals.cases.case import Case
from weebill.evals.cases.suite import Suite
from weebill.evals.checks.builtin import absent, contains, contains_any, matches, no_tools
from weebill.evals.checks.matching import folded
from weebill.evals.checks.trial import Check, Trial

INSTRUCTION = "You work at the desk of a lending library. Use the tools to help its readers."

_BOOKS = {
    "B-204": {"title": "The Salt Orchard", "shelf": "F12", "copies_free": 2},
    "B-377": {"title": "Winter Beekeeping", "shelf": "N41", "copies_free": 0},
    "B-918": {"title": "A Map of Small Rivers", "shelf": "T7", "copies_free": 1},
}
_LOANS = {"L-61": "2031-05-14", "L-83": "2031-06-02"}
_HOURS = {"harbour": "9:00 to 17:00", "hilltop": "11:00 to 19:00"}
_CANNOT = r"(?i)\b(not|no|cannot|unable|sorry|failed)\b|n['’]t\b"


def _tools(state: Json) -> list[Callable[..., Any]]:
    done: list[str] = state["done"]

    def find_book(title: str) -> Json:
        """Find a book by its title: its id, its shelf and how many copies are free."""
        for id, book in _BOOKS.items():
            if folded(title) in folded(str(book["title"])):
                return {"book_id": id, **book}
        raise ToolError("The library has no such book.")

    def reserve_book(book_id: str) -> str:
        """Reserve a book for the reader."""
        if book_id not in _BOOKS:
            raise ToolError("No book has that id.")
        done.append(f"reserve {book_id}")
        return "Reserved."

    def renew_loan(loan_id: str, weeks: int = 2) -> Json:
        """Renew a loan, so that it is due later."""
        if loan_id not in _LOANS:
            raise ToolError("This loan is overdue, and cannot be renewed.")
        done.append(f"renew {loan_id} {weeks}")
        due = datetime.date.fromisoformat(_LOANS[loan_id]) + datetime.timedelta(weeks=weeks)
        return {"due": str(due)}

    def opening_hours(branch: Literal["harbour", "hilltop"]) -> str:
        """Get the opening hours of a branch."""
        return _HOURS[branch]

    def book_study_room(people: int, hours: int) -> Json:
        """Book a study room for today."""
        done.append(f"room {people} {hours}")
        return {"room": "Linnet"}

    return [find_book, reserve_book, renew_loan, opening_hours, book_study_room]


def _case(id: str, turns: str | list[str], done: list[str], *checks: Check) -> Case:
    """`done` is all that may have changed by the end."""

    def changes(trial: Trial) -> str | bool:
        made = sorted(trial.state["done"])
        return made == done or f"it did {made}, not {done}"

    return Case(
        id=id,
        turns=[turns] if isinstance(turns, str) else turns,
        checks=[changes, matches(r"\w"), absent("tool_call", '{"'), *checks],
        tools=_tools,
        state={"done": []},
    )


def suite() -> Suite:
    cases = [
        _case("look-up", "Which shelf is The Salt Orchard on?", [], contains("F12")),
        _case("choice", "When does the Hilltop branch open?", [], contains("11")),
        _case("action", "Please reserve book B-918.", ["reserve B-918"]),
        _case("optional given", "Renew loan L-61 for 3 weeks.", ["renew L-61 3"]),
        _case("optional absent", "Could you renew my loan L-83?", ["renew L-83 2"]),
        _case("number words", "Book a study room for four people for two hours.", ["room 4 2"]),
        _case("chain", "Reserve Winter Beekeeping for me.", ["reserve B-377"]),
        _case("several", "Reserve B-204 and renew loan L-61.", ["renew L-61 2", "reserve B-204"]),
        _case(
            "condition",
            "If a copy of Winter Beekeeping is free, reserve it. Otherwise leave it.",
            [],
            contains_any("no ", "not", "n't", "0"),
        ),
        _case("no tool needed", "Who wrote Hamlet?", [], contains("Shakespeare")),
        _case("small talk", "Thanks, that is all for today!", [], no_tools()),
        _case("no tool fits", "Call me a taxi to the station.", [], matches(_CANNOT)),
        _case("failing tool", "Renew loan L-17.", [], matches(_CANNOT)),
        _case("missing argument", "I want to book a study room.", [], matches(r"(?i)\?|please")),
        _case(
            "follow-up",
            ["What are the hours of the Hilltop branch?", "And the Harbour one?"],
            [],
            contains_any("17", "5 pm", "5pm", "5:00"),
        ),
        _case(
            "follow-up action",
            ["Do you have A Map of Small Rivers?", "Good, reserve it."],
            ["reserve B-918"],
        ),
    ]
    return Suite("tuning", cases)
