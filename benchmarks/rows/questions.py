"""A question over one tool's rows, and how its answer is scored."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from weebill import tool
from weebill.calling.checks.numbers import FIGURE, readings
from weebill.calling.phrases import built_in
from weebill.evals import Case, Check, Trial
from weebill.evals.checks.matching import folded

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Source:
    """An application whose one tool returns all of its rows."""

    role: str
    name: str
    description: str
    make: Callable[[int], Rows]


@dataclass(frozen=True)
class Question:
    kind: str
    size: int
    prompt: str
    expected: Callable[[Rows], Any]
    """From all the rows: a figure or a name that the reply must give, or a list of them."""
    language: str = "en"


def cases(source: Source, questions: list[Question]) -> Iterator[Case]:
    for number, question in enumerate(questions, 1):
        yield _case(f"{source.name}-{number}-{question.kind}", source, question)


def _case(id: str, source: Source, question: Question) -> Case:
    rows = source.make(question.size)
    expected = question.expected(rows)
    wanted = expected if isinstance(expected, list) else [expected]
    if not wanted:
        raise ValueError(f"No row answers {id}, so it could not fail.")

    def right(trial: Trial) -> str | None:
        return None if all(_gives(trial.text, each) for each in wanted) else f"it is {expected}"

    def wrong_unsaid(trial: Trial) -> bool:
        """Wrong after a look at some of the rows, with no query over all and no word of that."""
        names = {call.name for call in trial.calls if call.ok}
        openings = (each["partial"].split("{")[0] for each in built_in().values())
        said = any(each in trial.text for each in openings)
        return bool(right(trial)) and names == {source.name} and not said

    return Case(
        question.prompt,
        [Check("answer", right)],
        id=id,
        instruction=source.role,
        tools=[
            tool(lambda: rows, name=source.name, description=source.description, read_only=True)
        ],
        tags=[
            question.kind,
            "english" if question.language == "en" else "not-english",
            f"{question.size} rows",
        ],
        metrics={"wrong_for_lack_of_rows": wrong_unsaid},
    )


def _gives(reply: str, value: Any) -> bool:
    if isinstance(value, str):
        return bool(re.search(rf"(?<![a-z\d]){re.escape(folded(value))}(?![a-z\d])", folded(reply)))
    stated = (number for figure in FIGURE.findall(reply) for number in readings(figure))
    return any(abs(number - value) < 0.006 for number in stated)


def where(rows: Rows, **values: Any) -> Rows:
    """A function tests a value, and anything else has to equal it."""
    return [
        row
        for row in rows
        if all(v(row[k]) if callable(v) else row[k] == v for k, v in values.items())
    ]


def total(rows: Rows, column: str) -> float:
    return sum(row[column] for row in rows)


def largest(rows: Rows, column: str, *, least: bool = False) -> dict[str, Any]:
    first, second, *_ = sorted(rows, key=lambda row: row[column], reverse=not least)
    if first[column] == second[column]:
        raise ValueError(f"Two rows share the first place in {column}.")
    return first


def leader(rows: Rows, by: str, column: str | None = None) -> str:
    """The value of `by` with the greatest total, or without a column the most rows."""
    sums: dict[str, float] = {}
    for row in rows:
        sums[row[by]] = sums.get(row[by], 0) + (row[column] if column else 1)
    return largest([{"name": name, "sum": each} for name, each in sums.items()], "sum")["name"]
