"""The questions that the mechanism was tuned on."""

import datetime
import random
from collections.abc import Callable
from typing import Any

from benchmarks.rows.questions import Question, Rows, Source, cases, largest, leader, total, where

_MERCHANTS = {
    "travel": ("Uber", "Lyft", "Qantas", "Metro Trains"),
    "dining": ("Starbucks", "Uber Eats", "Café Núñez", "Noodle Bar"),
    "groceries": ("Aldi", "Coles", "Corner Shop"),
    "office": ("Staples", "Dell", "Paper Mill"),
}
_FIRST_NAMES = ("Mira", "Jonas", "Aiko", "Tariq", "Lucia", "Pavel", "Nia", "Owen")
_LAST_NAMES = ("Haddad", "Berg", "Sato", "Novak", "Mensah", "Quinn", "Ortiz")
_CITIES = (  # noqa: SIM905
    "Lisbon Munich Rome Vienna Prague Warsaw Athens Dublin Oslo Milan Geneva Madrid Cairo Riga"
).split()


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


def loans(count: int) -> Rows:
    pick = random.Random(2)
    members = [f"{first} {last}" for first in _FIRST_NAMES for last in _LAST_NAMES]
    return [
        {
            "loan_no": f"L-{7000 + number}",
            "member": pick.choice(members),
            "branch": pick.choice(["Harbour", "Old Town", "Airport", "University"]),
            "genre": pick.choice(["crime", "history", "cooking", "children", "travel"]),
            "borrowed_on": str(datetime.date(2024, 7, 1) + datetime.timedelta(pick.randrange(540))),
            "days_late": max(round(pick.gauss(0, 12)), 0),
            "fine": round(pick.expovariate(0.4), 2),
            "returned": pick.random() < 0.9,
        }
        for number in range(count)
    ]


def flights(count: int) -> Rows:
    pick, start = random.Random(3), datetime.datetime(2025, 1, 1)
    minute = datetime.timedelta(minutes=1)
    return [
        {
            "flight": f"{pick.choice(['KL', 'TP', 'SK'])}{1000 + number}",
            "departure": f"{start + pick.randrange(525_600) * minute:%Y-%m-%dT%H:%M}",
            "destination": pick.choice(_CITIES),
            "status": pick.choices(["on_time", "delayed", "cancelled"], [20, 6, 1])[0],
            "passengers": pick.randrange(40, 320),
            "fuel_kg": round(pick.uniform(2000, 19_000), 1),
        }
        for number in range(count)
    ]


def parts(count: int) -> Rows:
    pick = random.Random(4)
    kinds = ["Schraube", "Mutter", "Lager", "Feder", "Dichtung", "Ventil"]
    return [
        {
            "Artikel": f"{pick.choice(kinds)} M{number + 3}",
            "Lieferant": pick.choice(["Brandt", "Kovač", "Lindner", "Okafor"]),
            "Halle": pick.choice(["Nord", "Süd", "West"]),
            "Bestand": pick.randrange(900),
            "Stückpreis": round(pick.lognormvariate(1, 1), 2),
        }
        for number in range(count)
    ]


def _between(first: str, last: str) -> Callable[[str], bool]:
    return lambda day: first <= day[: len(first)] <= last


def _each(rows: Rows, column: str) -> list[Any]:
    return [row[column] for row in rows]


LOANS = Source("You help a library's staff.", "get_loans", "All the loans.", loans)
FLIGHTS = Source("You answer for an airline.", "flight_log", "Every flight of the year.", flights)
PARTS = Source("Du verwaltest ein Lager.", "lagerliste", "Alle Artikel im Lager.", parts)

_OF_LOANS = [
    Question("filter", 1500, "Who borrowed L-7342?", lambda rows: rows[342]["member"]),
    Question(
        "total",
        1500,
        "What do the fines at the Old Town branch add up to for the first quarter of 2025?",
        lambda rows: total(
            where(rows, branch="Old Town", borrowed_on=_between("2025-01", "2025-03")), "fine"
        ),
    ),
    Question(
        "filter",
        400,
        "Which members were more than 25 days late?",
        lambda rows: _each(where(rows, days_late=lambda days: days > 25), "member"),
    ),
    Question(
        "count",
        5000,
        "Combien de livres de cuisine n'ont pas été rendus ?",
        lambda rows: len(where(rows, genre="cooking", returned=False)),
        "fr",
    ),
    Question(
        "total",
        800,
        "How much has Mira Haddad been fined altogether?",
        lambda rows: total(where(rows, member="Mira Haddad"), "fine"),
    ),
    Question(
        "largest",
        800,
        "Which branch has the fewest loans?",
        lambda rows: min(set(branches := _each(rows, "branch")), key=branches.count),
    ),
    Question(
        "filter",
        300,
        "List the history loans at the Harbour branch that have not come back.",
        lambda rows: _each(
            where(rows, genre="history", branch="Harbour", returned=False), "loan_no"
        ),
    ),
]
_OF_FLIGHTS = [
    Question(
        "total",
        3000,
        "How many passengers flew to Lisbon in July?",
        lambda rows: total(
            where(rows, destination="Lisbon", departure=_between("2025-07", "2025-07")),
            "passengers",
        ),
    ),
    Question(
        "count",
        3000,
        "Wie viele Flüge nach München wurden gestrichen?",
        lambda rows: len(where(rows, destination="Munich", status="cancelled")),
        "de",
    ),
    Question(
        "filter",
        1000,
        "Where did the flights of 14 February 2025 go?",
        lambda rows: _each(
            where(rows, departure=_between("2025-02-14", "2025-02-14")), "destination"
        ),
    ),
    Question(
        "largest",
        10_000,
        "Qual voo gastou mais combustível?",
        lambda rows: largest(rows, "fuel_kg")["flight"],
        "pt",
    ),
    Question(
        "count",
        600,
        "How many flights were delayed between 10 and 25 October 2025?",
        lambda rows: len(
            where(rows, status="delayed", departure=_between("2025-10-10", "2025-10-25"))
        ),
    ),
    Question(
        "total",
        600,
        "ローマ行きの便の乗客は合計何人ですか？",
        lambda rows: total(where(rows, destination="Rome"), "passengers"),
        "ja",
    ),
    Question(
        "filter",
        900,
        "¿Qué vuelos a Viena fueron cancelados?",
        lambda rows: _each(where(rows, destination="Vienna", status="cancelled"), "flight"),
        "es",
    ),
    Question(
        "largest",
        2000,
        "Which flight to Oslo burnt the least fuel?",
        lambda rows: largest(where(rows, destination="Oslo"), "fuel_kg", least=True)["flight"],
    ),
    Question(
        "count",
        2000,
        "How many flights carried between 100 and 150 people?",
        lambda rows: len(where(rows, passengers=lambda count: 100 <= count <= 150)),
    ),
    Question(
        "largest",
        2000,
        "Quelle destination a eu le plus de vols annulés ?",
        lambda rows: leader(where(rows, status="cancelled"), "destination"),
        "fr",
    ),
    Question(
        "total",
        2000,
        "How much fuel did we use after 1 December 2025?",
        lambda rows: total(where(rows, departure=_between("2025-12-02", "2026")), "fuel_kg"),
    ),
]
_OF_PARTS = [
    Question(
        "total",
        250,
        "Wie viel Stück liegen insgesamt in Halle Süd?",
        lambda rows: total(where(rows, Halle="Süd"), "Bestand"),
        "de",
    ),
    Question(
        "filter",
        250,
        "Welche Artikel haben weniger als 15 Stück auf Lager?",
        lambda rows: _each(where(rows, Bestand=lambda stock: stock < 15), "Artikel"),
        "de",
    ),
    Question(
        "total",
        100,
        "What is the stock from Okafor worth?",
        lambda rows: sum(r["Bestand"] * r["Stückpreis"] for r in where(rows, Lieferant="Okafor")),
    ),
    Question(
        "largest",
        100,
        "What is the dearest part in the north hall?",
        lambda rows: largest(where(rows, Halle="Nord"), "Stückpreis")["Artikel"],
    ),
]

CASES = [
    *cases(EXPENSES, _QUESTIONS),
    *cases(LOANS, _OF_LOANS),
    *cases(FLIGHTS, _OF_FLIGHTS),
    *cases(PARTS, _OF_PARTS),
]
