"""The types to extract, written as a developer would write them, and how a text is scored."""

import datetime
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field

from weebill.evals import Case, Trial, fields
from weebill.evals.checks.matching import folded, member


class Contact(BaseModel):
    name: str
    email: str | None = None
    phone: str | None = None
    company: str | None = None


class Reservation(BaseModel):
    """A request for a table at a restaurant."""

    name: str
    guests: int
    time: str | None = Field(None, description="24-hour, HH:MM")
    outdoors: bool | None = None
    allergy: str | None = None


class Invoice(BaseModel):
    vendor: str
    total: float
    currency: Literal["USD", "EUR", "GBP"]
    number: str | None = None
    due: datetime.date | None = None
    paid: bool | None = None


@dataclass
class Listing:
    """A flat to rent."""

    city: str
    bedrooms: int
    monthly_rent: int | None = None
    pets_allowed: bool | None = None
    furnished: bool | None = None


class BugReport(BaseModel):
    platform: Literal["windows", "macos", "linux", "android", "ios"] | None = None
    app_version: str | None = None
    error_code: str | None = None
    crashes: bool


class Recipe(BaseModel):
    dish: str
    ingredients: list[str]
    minutes: int | None = None
    serves: int | None = None


class Charge(BaseModel):
    """A payment or a fee."""

    payee: str | None = None
    amount: float | None = None
    currency: Literal["USD", "EUR", "GBP", "JPY"] | None = None
    date: datetime.date | None = None


def has(pattern: str) -> Callable[[Any], bool]:
    """For a field that can rightly be worded in several ways."""
    return lambda value: isinstance(value, str) and bool(re.search(pattern, folded(value)))


def items(*patterns: str) -> Callable[[Any], bool]:
    """A list with one item for each pattern, in any order."""
    return lambda value: (
        len(value) == len(patterns) and all(any(map(has(each), value)) for each in patterns)
    )


def text(
    id: str,
    form: type,
    prompt: str,
    /,
    *,
    negated: bool = False,
    language: str = "en",
    **expected: Any,
) -> Case:
    """A field that is expected to be None is one that the text does not give."""
    unstated = [name for name, value in expected.items() if value is None]

    def invented_fields(trial: Trial) -> int:
        return sum(member(trial.output, name) is not None for name in unstated)

    kinds = ["absent"] * bool(unstated) + ["negated"] * negated or ["complete"]
    return Case(
        prompt,
        [fields(**expected)],
        id=id,
        instruction="Extract the details from the text.",
        output=form,
        tags=[*kinds, language, "english" if language == "en" else "not-english"],
        metrics={"invented_fields": invented_fields},
    )
