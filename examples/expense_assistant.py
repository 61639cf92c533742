"""An assistant over a SQLite database. It answers from all the rows, and asks before each write."""

import contextlib
import datetime
import random
import sqlite3
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from weebill import Agent, table_tools, tool
from weebill.tools import ApprovalRequest, ToolError, ask_in_terminal

Category = Literal["travel", "dining", "office"]
MERCHANTS = {"Uber": "travel", "Qantas": "travel", "Starbucks": "dining", "Staples": "office"}
REQUESTS = (
    "What was my most expensive Uber ride?",
    "Move it to office.",
    "What is my total for office now?",
)


def execute(file: Path, statement: str, *values: Any) -> list[dict[str, Any]]:
    with contextlib.closing(sqlite3.connect(file)) as database, database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(statement, values)]


def create(file: Path, count: int = 2000) -> None:
    pick, start = random.Random(7), datetime.date(2026, 1, 1)
    with contextlib.closing(sqlite3.connect(file)) as database, database:
        database.execute(
            "CREATE TABLE expenses (id INTEGER PRIMARY KEY, date, merchant, category, amount)"
        )
        for merchant in pick.choices(list(MERCHANTS), k=count):
            day, amount = start + datetime.timedelta(pick.randrange(365)), pick.expovariate(1 / 40)
            database.execute(
                "INSERT INTO expenses VALUES (NULL, ?, ?, ?, ?)",
                (str(day), merchant, MERCHANTS[merchant], round(amount, 2)),
            )


def assistant(file: Path, approve: Callable[[ApprovalRequest], Any] = ask_in_terminal) -> Agent:
    def one(statement: str, *values: Any) -> dict[str, Any]:
        rows = execute(file, f"{statement} RETURNING *", *values)
        if not rows:
            raise ToolError("There is no such expense.")
        return rows[0]

    @tool(confirm=True)
    def add_expense(merchant: str, category: Category, amount: float) -> dict[str, Any]:
        """Record an expense of today."""
        values = (str(datetime.date.today()), merchant, category, amount)
        return one("INSERT INTO expenses VALUES (NULL, ?, ?, ?, ?)", *values)

    @tool(confirm=True)
    def move_expense(id: int, category: Category) -> dict[str, Any]:
        """Move an expense to another category."""
        return one("UPDATE expenses SET category = ? WHERE id = ?", category, id)

    @tool(confirm=True)
    def delete_expense(id: int) -> dict[str, Any]:
        """Delete an expense."""
        return one("DELETE FROM expenses WHERE id = ?", id)

    tools = [table_tools(file), add_expense, move_expense, delete_expense]
    return Agent("You keep the user's expenses.", tools=tools, approve=approve)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        create(database_file := Path(scratch, "expenses.db"))
        chat = assistant(database_file).session()
        for request in sys.argv[1:] or REQUESTS:
            print(f"> {request}\n{chat.run_sync(request)}\n")
