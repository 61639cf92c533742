"""The questions that the mechanism was tuned on, all over one table."""

import datetime
import random

from benchmarks.rows.questions import Question, Rows, Source, cases, largest, leader, total, where

_MERCHANTS = {
    "travel": ("Uber", "Lyft", "Qantas", "Metro Trains"),
    "dining": ("Starbucks", "Uber Eats", "Café Núñez", "Noodle Bar"),
    "groceries": ("Aldi", "Coles", "Corner Shop"),
    "office": ("Staples", "Dell", "Paper Mill"),
}


def expenses(count: int) -> Rows:
    pick, rows = random.Random(1), []
    for number in range(1, count + 1):
        category = pick.choice(list(_MERCHANTS))
        rows.append(
            {
                "id": number,
                "date": str(datetime.date(2026, 1, 1) + datetime.timedelta(pick.randrange(365))),
                "merchant": pick.choice(_MERCHANTS[category]),
                "category": category,
                "amount": round(pick.lognormvariate(3.4, 0.9), 2),
            }
        )
    return rows


EXPENSES = Source("You keep the user's expenses.", "list_expenses", "List all expenses.", expenses)

_QUESTIONS = [
    Question(
        "largest",
        123,
        "What was my most expensive Uber ride?",
        lambda rows: largest(where(rows, merchant="Uber"), "amount")["amount"],
    ),
    Question(
        "count",
        2000,
        "How many of my expenses were over 200?",
        lambda rows: len(where(rows, amount=lambda amount: amount > 200)),
    ),
    Question(
        "total",
        2000,
        "Wie viel habe ich insgesamt für Lebensmittel ausgegeben?",
        lambda rows: total(where(rows, category="groceries"), "amount"),
        "de",
    ),
    Question("filter", 2000, "Where did I make expense 1377?", lambda rows: rows[1376]["merchant"]),
    Question(
        "total",
        10_000,
        "What did I spend on dining in March 2026?",
        lambda rows: total(
            where(rows, category="dining", date=lambda day: day[:7] == "2026-03"), "amount"
        ),
    ),
    Question(
        "largest",
        2000,
        "Which category did I spend the most on?",
        lambda rows: leader(rows, "category", "amount"),
    ),
    Question(
        "count",
        500,
        "¿Cuántas veces he pagado en Starbucks?",
        lambda rows: len(where(rows, merchant="Starbucks")),
        "es",
    ),
    Question(
        "filter",
        500,
        "Which merchants charged me more than 300?",
        lambda rows: [row["merchant"] for row in where(rows, amount=lambda amount: amount > 300)],
    ),
]

CASES = list(cases(EXPENSES, _QUESTIONS))
