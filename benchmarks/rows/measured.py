"""The 40 questions that are measured. Nothing is tuned on them."""

import datetime
import random

from benchmarks.rows.questions import Question as Q
from benchmarks.rows.questions import Rows, Source, cases, largest, leader, total, where

_FIRST = ("Amara", "Bo", "Chiara", "Dev", "Elif", "Femi", "Greta", "Hiro", "Ines", "Jonas")
_LAST = ("Okoro", "Lind", "Rossi", "Patel", "Kaya", "Moreau", "Novak", "Sato", "Silva", "Weber")


def _day(pick: random.Random) -> str:
    return str(datetime.date(2025, 1, 1) + datetime.timedelta(pick.randrange(730)))


def _person(pick: random.Random) -> str:
    return f"{pick.choice(_FIRST)} {pick.choice(_LAST)}"


def _orders(count: int) -> Rows:
    pick = random.Random(11)
    return [
        {
            "order_no": f"SO-{1000 + number}",
            "customer": _person(pick),
            "placed": _day(pick),
            "status": pick.choices(("delivered", "shipped", "returned", "open"), (6, 2, 1, 1))[0],
            "country": pick.choice(("France", "Spain", "Japan", "Canada", "Italy")),
            "total": round(pick.lognormvariate(4.5, 0.8), 2),
        }
        for number in range(count)
    ]


def _workouts(count: int) -> Rows:
    pick = random.Random(12)
    return [
        {
            "day": _day(pick),
            "sport": pick.choice(("running", "cycling", "swimming", "rowing")),
            "place": pick.choice(("Riverside", "Old Quarry", "Harbour", "North Park", "Lakeside")),
            "distanceKm": round(pick.lognormvariate(1.8, 0.7), 2),
            "minutes": pick.randint(15, 140),
        }
        for _ in range(count)
    ]


def _files(count: int) -> Rows:
    pick = random.Random(13)
    words = ("budget", "minutes", "holiday", "roadmap", "scan", "invoice", "draft", "interview")
    kinds = pick.choices(("pdf", "jpg", "docx", "mp4", "zip"), k=count)
    return [
        {
            "name": f"{pick.choice(words)}_{number}.{kind}",
            "type": kind,
            "owner": pick.choice(_FIRST),
            "size_kb": int(pick.lognormvariate(7, 1.5)),
            "shared": pick.random() < 0.2,
        }
        for number, kind in enumerate(kinds, 1)
    ]


def _stock(count: int) -> Rows:
    pick = random.Random(14)
    goods = ("Schraube", "Dübel", "Winkel", "Scharnier", "Feder", "Dichtung", "Klemme")
    return [
        {
            "artikel": f"{pick.choice(goods)} {100 + number}",
            "lager": pick.choice(("Bremen", "Kassel", "Ulm")),
            "lieferant": f"{pick.choice(_LAST)} {pick.choice(('GmbH', 'AG'))}",
            "bestand": int(pick.expovariate(1 / 150)),
            "preis": round(pick.lognormvariate(2, 1), 2),
        }
        for number in range(count)
    ]


def _over(limit):
    return lambda value: value > limit


def _during(period):
    return lambda day: day.startswith(period)


# fmt: off
_ORDERS = [
    Q("largest", 100, "Which order is our biggest?", lambda r: largest(r, "total")["order_no"]),
    Q("largest", 10_000, "Who placed the most valuable order from Japan?",
      lambda r: largest(where(r, country="Japan"), "total")["customer"]),
    Q("largest", 1000, "Quel est le montant de la plus grosse commande retournée ?",
      lambda r: largest(where(r, status="returned"), "total")["total"], "fr"),
    Q("count", 1000, "How many orders are still open?", lambda r: len(where(r, status="open"))),
    Q("count", 3000, "How many orders has Greta Novak placed?",
      lambda r: len(where(r, customer="Greta Novak"))),
    Q("count", 10_000, "¿Cuántos pedidos de España superan los 300?",
      lambda r: len(where(r, country="Spain", total=_over(300))), "es"),
    Q("total", 300, "Add up the value of the orders from Canada.",
      lambda r: total(where(r, country="Canada"), "total")),
    Q("total", 3000, "What were our sales in November 2025?",
      lambda r: total(where(r, placed=_during("2025-11")), "total")),
    Q("filter", 10_000, "Whose order is SO-8412?", lambda r: r[7412]["customer"]),
    Q("filter", 300, "List the numbers of the orders above 500.",
      lambda r: [each["order_no"] for each in where(r, total=_over(500))]),
]
_WORKOUTS = [
    Q("largest", 300, "How far was my longest run?",
      lambda r: largest(where(r, sport="running"), "distanceKm")["distanceKm"]),
    Q("largest", 1000, "Where have I trained most often?", lambda r: leader(r, "place")),
    Q("count", 100, "How many times did I go swimming?", lambda r: len(where(r, sport="swimming"))),
    Q("count", 1000, "Quante volte mi sono allenato per più di 120 minuti?",
      lambda r: len(where(r, minutes=_over(120))), "it"),
    Q("total", 1000, "How many kilometres did I cycle in 2026?",
      lambda r: total(where(r, sport="cycling", day=_during("2026")), "distanceKm")),
    Q("total", 300, "ランニングの合計時間は何分ですか？",
      lambda r: total(where(r, sport="running"), "minutes"), "ja"),
    Q("total", 3000, "What distance have I covered altogether?", lambda r: total(r, "distanceKm")),
    Q("total", 100, "How many minutes have I spent at the Old Quarry?",
      lambda r: total(where(r, place="Old Quarry"), "minutes")),
    Q("filter", 300, "Show me the distances of my workouts that were over 28 km.",
      lambda r: [each["distanceKm"] for each in where(r, distanceKm=_over(28))]),
    Q("filter", 1000, "Where did I row in February 2026 for more than 100 minutes?",
      lambda r: [each["place"] for each in
                 where(r, sport="rowing", day=_during("2026-02"), minutes=_over(100))]),
]
_FILES = [
    Q("largest", 10_000, "What's the largest file?", lambda r: largest(r, "size_kb")["name"]),
    Q("largest", 1000, "Whose files take up the most space?",
      lambda r: leader(r, "owner", "size_kb")),
    Q("largest", 300, "Qual é o maior arquivo PDF?",
      lambda r: largest(where(r, type="pdf"), "size_kb")["name"], "pt"),
    Q("count", 3000, "How many files are shared?", lambda r: len(where(r, shared=True))),
    Q("count", 1000, "How many files have invoice in their name?",
      lambda r: len(where(r, name=lambda name: "invoice" in name))),
    Q("total", 10_000, "How many kB do the videos take up?",
      lambda r: total(where(r, type="mp4"), "size_kb")),
    Q("total", 300, "Hoeveel kB zijn de bestanden van Femi samen?",
      lambda r: total(where(r, owner="Femi"), "size_kb"), "nl"),
    Q("filter", 3000, f"Who owns {_files(3000)[2210]['name']}?", lambda r: r[2210]["owner"]),
    Q("filter", 200, "Which zip files does Hiro have?",
      lambda r: [each["name"] for each in where(r, owner="Hiro", type="zip")]),
    Q("filter", 1000, "Which files are bigger than 60000 kB?",
      lambda r: [each["name"] for each in where(r, size_kb=_over(60_000))]),
]
_STOCK = [
    Q("largest", 1000, "Welcher Artikel ist am teuersten?",
      lambda r: largest(r, "preis")["artikel"], "de"),
    Q("largest", 100, "What is the cheapest item in Ulm?",
      lambda r: largest(where(r, lager="Ulm"), "preis", least=True)["artikel"]),
    Q("count", 10_000, "Wie viele Artikel haben einen Bestand unter 10?",
      lambda r: len(where(r, bestand=lambda stock: stock < 10)), "de"),
    Q("count", 3000, "How many different items do we get from Rossi AG?",
      lambda r: len(where(r, lieferant="Rossi AG"))),
    Q("count", 300, "Bremen 仓库有多少种商品？", lambda r: len(where(r, lager="Bremen")), "zh"),
    Q("total", 3000, "Wie hoch ist der Gesamtbestand in Kassel?",
      lambda r: total(where(r, lager="Kassel"), "bestand"), "de"),
    Q("total", 100, "How many units do we hold in all?", lambda r: total(r, "bestand")),
    Q("filter", 10_000, f"Was kostet {_stock(10_000)[6120]['artikel']}?",
      lambda r: r[6120]["preis"], "de"),
    Q("filter", 300, "Which items cost more than 70?",
      lambda r: [each["artikel"] for each in where(r, preis=_over(70))]),
    Q("filter", 1000, f"Who supplies {_stock(1000)[871]['artikel']}?",
      lambda r: r[871]["lieferant"]),
]
# fmt: on

CASES = [
    *cases(Source("You run a shop's order desk.", "get_orders", "All orders.", _orders), _ORDERS),
    *cases(Source("You are a training diary.", "workouts", "The workouts.", _workouts), _WORKOUTS),
    *cases(Source("You manage a team's drive.", "list_files", "List the files.", _files), _FILES),
    *cases(Source("You look after a store.", "read_stock", "The stock list.", _stock), _STOCK),
]
