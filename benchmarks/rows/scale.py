"""What ten times the rows cost. `python -m benchmarks.rows.scale`. It needs no model."""

import contextlib
import csv
import sqlite3
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import click

from benchmarks.rows.development import expenses
from benchmarks.rows.questions import Rows, total, where
from weebill import Agent, table_tools, tool
from weebill.testing import ScriptedModel, call

_QUERY = {"get": "sum(amount)", "category": "dining"}


def _as_result(rows: Rows, _: Path) -> Callable[[], tuple[list, list]]:
    listing = tool(lambda: rows, name="list_expenses", read_only=True)
    return lambda: ([listing], [call("list_expenses"), call("query_rows", **_QUERY)])


def _as_csv(rows: Rows, folder: Path) -> Callable[[], tuple[list, list]]:
    with (file := folder / "expenses.csv").open("w", newline="", encoding="utf-8") as out:
        csv.writer(out).writerows([rows[0], *(row.values() for row in rows)])
    return lambda: ([table_tools(file)], [call("query_expenses", **_QUERY)])


def _as_sqlite(rows: Rows, folder: Path) -> Callable[[], tuple[list, list]]:
    with contextlib.closing(sqlite3.connect(file := folder / "a.db")) as database, database:
        database.execute(f"CREATE TABLE expenses ({', '.join(rows[0])})")
        values = ", ".join(f":{name}" for name in rows[0])
        database.executemany(f"INSERT INTO expenses VALUES ({values})", rows)
    return lambda: ([table_tools(file)], [call("query_expenses", **_QUERY)])


def _two_turns(start: Callable[[], tuple[list, list]], expected: float) -> int:
    """Gives the characters of the longest prompt."""
    tools, steps = start()
    model = ScriptedModel([*steps, "That much.", "You are welcome."])
    chat = Agent(tools=tools, model=model).session()
    found = chat.run_sync("What did I spend on dining?").calls[-1].result
    if abs(found["sum(amount)"] - expected) > 0.005:
        raise click.ClickException(f"The total is {expected}, and the query gave {found}.")
    chat.run_sync("Thanks.")
    last = model.requests[-1]
    return sum(len(each.content) for each in last.messages) + len(str(last.tools))


@click.command()
@click.option(
    "--rows", "least", default=1000, show_default=True, help="The smallest of three sizes."
)
@click.option("--runs", default=3, show_default=True, help="The fastest of them counts.")
def main(least: int, runs: int) -> None:
    """Open the rows, query them and take one more turn."""
    click.echo("| Rows from | Rows | Prompt, characters | Processor seconds | Peak memory, MB |")
    click.echo("|---|---|---|---|---|")
    for name, store in {"A result": _as_result, "CSV": _as_csv, "SQLite": _as_sqlite}.items():
        for count in (least, least * 10, least * 100):
            rows = expenses(count)
            expected, seconds = total(where(rows, category="dining"), "amount"), []
            with tempfile.TemporaryDirectory() as folder:
                start = store(rows, Path(folder))
                for _ in range(runs):
                    began = time.process_time()
                    _two_turns(start, expected)
                    seconds.append(time.process_time() - began)
                tracemalloc.start()
                prompt = _two_turns(start, expected)
                peak = tracemalloc.get_traced_memory()[1] / 1e6
                tracemalloc.stop()
            click.echo(f"| {name} | {count:,} | {prompt:,} | {min(seconds):.3f} | {peak:.1f} |")


if __name__ == "__main__":
    main()
