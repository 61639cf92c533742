"""Asks a small model for the query that answers the user. It sees the columns, and no rows."""

from __future__ import annotations

import dataclasses
import datetime
from collections.abc import Iterator

from weebill.calling.checks.questions import conversation_text
from weebill.calling.checks.sources import Texts
from weebill.calling.request.grammar import any_of
from weebill.calling.request.link import Link
from weebill.calling.request.prompts import fact, stated_date, worked
from weebill.calling.view import View
from weebill.calling.words import fold
from weebill.core.errors import ContextOverflow
from weebill.core.jsonable import Json
from weebill.core.lenient_json import Unreadable
from weebill.core.messages import Message, exchanges
from weebill.core.trimming import trim
from weebill.models.contract import Request, Sampling
from weebill.rows import filters, select
from weebill.rows.columns import EMPTY, Column, QueryTable

_MOST_TOKENS = 400
_INSTRUCTION_CHARS = 400
_FACT_CHARS = 300
_MOST_FACTS = 3
_COLUMNS_DESCRIBED = 30
_EXAMPLE_CHARS = 40
_MOST_MENTIONS = 4
_SHORTEST_MENTION = 3
_MOST_OFFERED = 40

_SAME = "No {} is {}. Which of these means the same, or else NULL? {}"
# The comment holds the model to the message. Without it, it adds conditions that seem sensible.
_PRIMER = worked(
    "Write the SQL query that answers the message. First note what is wanted, and the conditions "
    "that the message gives. Use each of them, and no other.",
    [
        (
            "Today is 2031-02-10.\nCREATE TABLE harvests (\nharvest_id NUMERIC,\n"
            "picked DATE, -- 2029-01-03 to 2030-12-30\ngrower TEXT, -- such as 'Ines Roca'\n"
            "region TEXT, -- such as 'Kent'\nfruit TEXT, -- 'apple', 'pear', 'plum'\n"
            "sold TEXT, -- 'true', 'false'\nkg NUMERIC,\nprice NUMERIC\n);\n"
            'Message: "What was the heaviest pear harvest?"',
            "-- the one with the highest kg; only: pears\n"
            "SELECT * FROM harvests WHERE fruit = 'pear' ORDER BY kg DESC LIMIT 1;",
        ),
        (
            'Message: "Wie viel Kilo Äpfel wurden im Mai 2030 gepflückt?"',
            "-- the total kg; only: apples + May 2030\n"
            "SELECT SUM(kg) FROM harvests WHERE fruit = 'apple' AND picked LIKE '2030-05%';",
        ),
        (
            'Message: "How many harvests of at least 80 kg are unsold?"',
            "-- how many; only: at least 80 kg + unsold\n"
            "SELECT COUNT(*) FROM harvests WHERE kg >= 80 AND sold = 'false';",
        ),
        (
            'Message: "Who has picked the most in all?"',
            "-- the grower with the highest total kg; all rows\n"
            "SELECT grower, SUM(kg) FROM harvests GROUP BY grower ORDER BY SUM(kg) DESC LIMIT 1;",
        ),
        (
            "Message: \"What has Tom Vik earned?\"\nIn the table: grower 'Tom Vik'",
            "-- the total of kg times price; only: Tom Vik\n"
            "SELECT SUM(kg * price) FROM harvests WHERE grower = 'Tom Vik';",
        ),
        (
            'Message: "Chi ha fatto il raccolto 412?"',
            "-- the grower; only: harvest 412\nSELECT * FROM harvests WHERE harvest_id = 412;",
        ),
        (
            'Message: "Which growers picked from 13 to 19 June 2029?"',
            "-- the growers; only: 13 June 2029 to 19 June 2029\n"
            "SELECT grower FROM harvests WHERE picked BETWEEN '2029-06-13' AND '2029-06-19';",
        ),
        (
            'Message: "What was the average price in the second half of 2029?"',
            "-- the average price; only: 1 July 2029 to 31 December 2029\n"
            "SELECT AVG(price) FROM harvests WHERE picked BETWEEN '2029-07-01' AND '2029-12-31';",
        ),
        (
            'Message: "¿Cuántas cosechas hubo en Cerdeña en agosto?"',
            "-- how many; only: Cerdeña + August\n"
            "SELECT COUNT(*) FROM harvests WHERE region = 'Cerdeña' AND MONTH(picked) = 8;",
        ),
        (_SAME.format("region", "'Cerdeña'", "'Kent', 'Sardinia', 'Crete'"), "'Sardinia'"),
        (
            'Message: "When did we first pick cherries?"',
            "-- the one with the earliest date; only: cherries\n"
            "SELECT * FROM harvests WHERE fruit = 'cherry' ORDER BY picked ASC LIMIT 1;",
        ),
        (_SAME.format("fruit", "'cherry'", "'apple', 'pear', 'plum'"), "NULL"),
        (
            'Message: "Which fruit did we pick least often?"',
            "-- the fruit with the lowest count; all rows\n"
            "SELECT fruit, COUNT(*) FROM harvests GROUP BY fruit ORDER BY COUNT(*) ASC LIMIT 1;",
        ),
        (
            'Message: "What did we pick on 4 March 2030?"',
            "-- the fruits; only: 4 March 2030\n"
            "SELECT fruit FROM harvests WHERE picked LIKE '2030-03-04%';",
        ),
    ],
)


async def ask_for_arguments(name: str, table: QueryTable, link: Link, view: View) -> list[Json]:
    """`name` is what the statement calls the table. Raises `Unreadable`."""
    lines = [*_setting(view), _definition(name, table), conversation_text(view)]
    asked = Message("user", "\n".join([*lines, *_mentions(table, view), *_so_far(view)]))
    statements = await _ask(link, (asked,), select.grammar(name, table))
    before = (asked, Message("assistant", statements))
    return [
        await _with_real_values(link, before, table, each)
        for each in select.arguments_of(table, statements)
    ]


async def _ask(link: Link, messages: tuple[Message, ...], grammar: str) -> str:
    request = Request(
        (*_PRIMER, *messages),
        opening=_PRIMER,
        grammar=grammar,
        sampling=Sampling(max_tokens=_MOST_TOKENS),
    )
    try:
        return (await link.ask("query", View("", (), ()), lambda _: request)).text
    except ContextOverflow:
        raise Unreadable("the table's columns and the message do not fit the window") from None


def _setting(view: View) -> Iterator[str]:
    yield f"Another table. {trim(view.instruction, _INSTRUCTION_CHARS)}".strip()
    yield f"Today is {stated_date(view) or datetime.date.today()}."


def _definition(name: str, table: QueryTable) -> str:
    lines = []
    for at, column in enumerate(table.columns, 1):
        kind = "NUMERIC" if column.kind == "number" else column.kind.upper()
        notes = [select.quoted(column.name)] * column.is_renamed
        notes += _values_text(column) if at <= _COLUMNS_DESCRIBED else ()
        line = f"{column.key} {kind}{',' * (at < len(table.columns))} -- {': '.join(notes)}"
        lines.append(line.removesuffix(" -- "))
    return "\n".join([f"CREATE TABLE {name} (", *lines, ");"])


def _values_text(column: Column) -> Iterator[str]:
    if column.choices:
        yield ", ".join(map(select.quoted, column.choices))
    elif column.kind == "date" and column.values:
        span = " to ".join(column.values)
        yield span if column.is_known else f"such as {column.values[0]}"
    elif column.values:
        yield f"such as {select.quoted(trim(column.values[0], _EXAMPLE_CHARS))}"


def _mentions(table: QueryTable, view: View) -> Iterator[str]:
    """Which column a name in the message belongs to."""
    said, folded = Texts([view.request]), fold(view.request)
    found = [
        (value, column)
        for column in table.columns
        if column.kind == "text" and not column.choices
        for value in column.values
        if len(value.encode()) >= _SHORTEST_MENTION and fold(value) in folded and said.quotes(value)
    ]
    longest = sorted(found, key=lambda each: -len(each[0]))[:_MOST_MENTIONS]
    named = [
        f"{column.key} {select.quoted(value)}"
        for value, column in longest
        if not any(value != other and value in other for other, _ in longest)
    ]
    if named:
        yield f"In the table: {', '.join(named)}"


def _so_far(view: View) -> Iterator[str]:
    """The latest results, from the last turn on, which a further query may build on."""
    starts = [at for at, each in enumerate(view.past) if each.role == "user"]
    recent = exchanges(view.messages[starts[-1] if starts else 0 :])
    facts = [fact(call, result) for call, result in recent if call.id not in view.abridged]
    if view.turn[1:] and view.turn[-1].role == "user":  # why the last attempt was turned down
        facts.append(view.turn[-1].content)
    if facts:
        yield "Found so far:"
        yield from (trim(each, _FACT_CHARS) for each in facts[-_MOST_FACTS:])


async def _with_real_values(
    link: Link, before: tuple[Message, ...], table: QueryTable, arguments: Json
) -> Json:
    """A grammar of the real values alone would turn one that the table lacks into another."""

    async def real(column: Column, wanted: str) -> str:
        value = wanted.removeprefix("!=")
        if value == EMPTY or value[:1] in "<>" or _has(column, value):
            return wanted
        offered = {select.quoted(each): each for each in column.values}
        question = _SAME.format(column.key, select.quoted(value), ", ".join(offered))
        grammar = f"root ::= {any_of([*offered, 'NULL'])}"
        answer = await _ask(link, (*before, Message("user", question)), grammar)
        return wanted.removesuffix(value) + offered.get(answer, value)

    settled = dict(arguments)
    for column in table.columns:
        few = column.is_known and column.recurs and 0 < len(column.values) <= _MOST_OFFERED
        if column.kind == "text" and few and (wanted := arguments.get(column.key)):
            settled[column.key] = (
                [await real(column, each) for each in wanted]
                if isinstance(wanted, list)
                else await real(column, wanted)
            )
    return settled


def _has(column: Column, value: str) -> bool:
    alone, rows = dataclasses.replace(column, at=0), [(each,) for each in column.values]
    return any(map(filters.selecting(QueryTable((alone,), lambda: rows), alone, value), rows))
