"""A wine bar, a marina, an aquarium, a charity and a print room, for development tasks."""

import datetime
from dataclasses import dataclass
from typing import ClassVar, Literal

from benchmarks.tasks.world import Row, World, key_of, matching, starting


@dataclass
class Cellar(World):
    role: ClassVar = "You help the sommelier of a wine bar manage the cellar and the wine list."
    writes: ClassVar = ("update_bottles", "update_price", "request_cases", "delist")

    wines: dict[str, Row] = starting({
        "w/318": {"label": "Barolo Vietti", "bottles": 9, "price": 80.0},
        "w/527": {"label": "Rioja Muga", "bottles": 31, "price": 42.0},
        "w/644": {"label": "Chablis Droin", "bottles": 4, "price": 55.0},
        "w/702": {"label": "Riesling Keller", "bottles": 17, "price": 48.0},
        "w/859": {"label": "Petrus", "bottles": 1, "price": 3900.0},
    })  # fmt: skip
    requested: list[tuple[str, int]] = starting([])

    def wine_codes(self, text: str) -> dict[str, str]:
        """Codes of the wines whose label contains the text."""
        return {code: wine["label"] for code, wine in matching(self.wines, "label", text).items()}

    def wine_card(self, code: str) -> str:
        """Bottles in the cellar and list price."""
        wine = self.wines[self._code(code)]
        return f"{wine['label']}: {wine['bottles']} bottles, EUR {wine['price']:g}"

    def update_bottles(self, code: str, bottles: int) -> str:
        """Overwrite the number of bottles in the cellar."""
        self.wines[self._code(code)]["bottles"] = bottles
        return "saved"

    def update_price(self, code: str, euros: float) -> str:
        """Give a wine a new list price."""
        self.wines[self._code(code)]["price"] = euros
        return "saved"

    def request_cases(self, code: str, cases: int) -> Row:
        """Buy cases of a wine from the merchant."""
        if self._code(code) == "w/859":
            raise RuntimeError("Allocation used up for this year")
        self.requested.append((self._code(code), cases))
        return {"confirmed": True}

    def delist(self, code: str) -> None:
        """Strike a wine from the list. Its sales history is lost."""
        del self.wines[self._code(code)]

    def _code(self, code: str) -> str:
        return key_of(self.wines, code, f"{code} is not a wine code")


@dataclass
class Marina(World):
    role: ClassVar = "Harbour office of Selkie Bay Marina. The date is Wednesday, 2027-08-04."
    writes: ClassVar = ("assignBerth", "releaseBerth", "setDeparture")

    boats: dict[int, Row] = starting({
        5106: {"name": "Kittiwake", "owner": "Fergal Doyle", "leaves": None},
        5238: {"name": "Marisol", "owner": "Ines Prado", "leaves": None},
        5371: {"name": "Nordlys", "owner": "Siv Haugen", "leaves": None},
        5490: {"name": "Halcyon", "owner": "Ravi Menon", "leaves": None},
    })  # fmt: skip
    berths: dict[int, Row] = starting({
        21: {"pontoon": "east", "fee": 46, "boat": None},
        24: {"pontoon": "east", "fee": 33, "boat": None},
        26: {"pontoon": "east", "fee": 39, "boat": 5106},
        35: {"pontoon": "west", "fee": 58, "boat": None},
        37: {"pontoon": "west", "fee": 52, "boat": 5490},
    })  # fmt: skip

    def boatByName(self, name: str) -> Row | None:
        """The registration of a boat, or null."""
        found = matching(self.boats, "name", name).items()
        return next(({"boat_no": no, "owner": boat["owner"]} for no, boat in found), None)

    def vacantBerths(self, pontoon: Literal["east", "west"]) -> list[Row]:
        """Vacant berths on a pontoon and their nightly fees."""
        return [
            {"berth_no": no, "fee": berth["fee"]}
            for no, berth in self.berths.items()
            if berth["pontoon"] == pontoon and berth["boat"] is None
        ]

    def assignBerth(self, boat_no: int, berth_no: int) -> Row:
        """Give a berth to a boat."""
        berth = self._berth(berth_no)
        if berth["boat"] not in (None, boat_no):
            return {"error": "berth occupied"}
        berth["boat"] = key_of(self.boats, boat_no, "unregistered boat")
        return {"berth_no": berth_no, "boat_no": boat_no}

    def releaseBerth(self, berth_no: int) -> Row:
        """Mark a berth as vacant."""
        self._berth(berth_no)["boat"] = None
        return {"vacant": True}

    def setDeparture(self, boat_no: int, day: datetime.date) -> str:
        """Note the day on which a boat leaves."""
        self.boats[key_of(self.boats, boat_no, "unregistered boat")]["leaves"] = str(day)
        return "noted"

    def _berth(self, no: int) -> Row:
        return self.berths[key_of(self.berths, no, "unknown berth")]


@dataclass
class Aquarium(World):
    role: ClassVar = "You operate the tanks of a small public aquarium for its keepers."
    writes: ClassVar = ("feed", "heater", "lights_out")

    tanks: dict[str, Row] = starting({
        "reef": {"celsius": 25, "ph": 8.2},
        "amazon": {"celsius": 27, "ph": 6.4},
        "jellyfish": {"celsius": 16, "ph": 8.1},
        "koi": {"celsius": 19, "ph": 7.3},
    })  # fmt: skip
    fed: list[tuple[str, int]] = starting([])
    dark_at: int = 22

    def probe(self, tank: str) -> Row:
        """temperature + pH"""
        return dict(self.tanks[self._tank(tank)])

    def food_left(self) -> int:
        """Grams of food in the dispenser."""
        return 730

    def feed(self, tank: Literal["reef", "amazon", "jellyfish", "koi"], grams: int) -> bool:
        """Dispense food into a tank."""
        self.fed.append((self._tank(tank), grams))
        return True

    def heater(self, tank: str, celsius: float) -> str:
        """Bring a tank to a temperature."""
        self.tanks[self._tank(tank)]["celsius"] = celsius
        return f"target {celsius:g} C"

    def lights_out(self, hour: int) -> None:
        """Hour (0-23) at which the lights go off every day."""
        self.dark_at = hour

    def _tank(self, tank: str) -> str:
        return key_of(self.tanks, tank, f"tank must be one of {', '.join(self.tanks)}")


@dataclass
class Charity(World):
    role: ClassVar = (
        "You assist the treasurer of a mountain rescue charity with donors and their pledges. "
        "Today: Friday 2027-10-15."
    )
    writes: ClassVar = ("pledge_add", "pledge_received", "pledge_drop", "pledge_defer", "thank")

    donors: dict[str, str] = starting({"DN88": "Lindqvist", "DN41": "Abernathy", "DN65": "Castaño"})
    pledges: dict[str, Row] = starting({
        "PL27-A": {"donor": "DN88", "sum": 750, "expected": "2027-11-19", "state": "pending"},
        "PL27-C": {"donor": "DN88", "sum": 180, "expected": "2027-12-03", "state": "pending"},
        "PL27-F": {"donor": "DN41", "sum": 2600, "expected": "2027-10-26", "state": "pending"},
        "PL27-K": {"donor": "DN65", "sum": 95, "expected": "2027-09-07", "state": "received"},
    })  # fmt: skip
    added: list[tuple[str, float]] = starting([])
    thanked: list[str] = starting([])

    def donor_get(self, surname: str) -> Row:
        """A donor's reference and pledges.

        Args:
            surname: Spelled exactly.
        """
        refs = {name: ref for ref, name in self.donors.items()}
        ref = refs[key_of(refs, surname, f"Not a donor. On file: {', '.join(refs)}")]
        sums = {key: each["sum"] for key, each in self.pledges.items() if each["donor"] == ref}
        return {"donor_ref": ref, "pledges": sums}

    def pledge_get(self, pledge_ref: str) -> Row:
        """Sum, expected date and state of one pledge."""
        return dict(self._pledge(pledge_ref))

    def pledge_add(self, donor_ref: str, euros: float) -> str:
        """Enter a new pledge from a donor."""
        self.added.append((key_of(self.donors, donor_ref, "Bad donor reference"), euros))
        return "Entered as PL27-M"

    def pledge_received(self, pledge_ref: str) -> str:
        """Book a pledge as received."""
        self._pledge(pledge_ref)["state"] = "received"
        return "OK"

    def pledge_drop(self, pledge_ref: str) -> str:
        """Write a pledge off. The donor is not told."""
        self._pledge(pledge_ref)["state"] = "dropped"
        return "OK"

    def pledge_defer(self, pledge_ref: str, expected: datetime.date) -> str:
        """Move the date on which a pledge is expected."""
        self._pledge(pledge_ref)["expected"] = str(expected)
        return "OK"

    def thank(self, pledge_ref: str) -> str:
        """Post a thank-you card for a pledge."""
        self._pledge(pledge_ref)
        self.thanked.append(pledge_ref.strip().upper())
        return "Card queued"

    def _pledge(self, ref: str) -> Row:
        return self.pledges[key_of(self.pledges, ref, "Bad pledge reference")]


@dataclass
class PrintRoom(World):
    role: ClassVar = "You run the print room of a college."
    writes: ClassVar = ("print_form", "abort", "copies")

    forms: dict[str, Row] = starting({
        "f9c2": {"title": "Erasmus application", "pages": 6},
        "f3e8": {"title": "Campus map", "pages": 2},
        "f7b5": {"title": "Mensa menu", "pages": 3},
    })  # fmt: skip
    jobs: dict[int, Row] = starting({
        40: {"owner": "Yolanda", "copies": 25},
        41: {"owner": "Dmitri", "copies": 300},
        42: {"owner": "Chidi", "copies": 8},
        46: {"owner": "Maeve", "copies": 60},
    })  # fmt: skip
    printed: list[str] = starting([])

    def forms_matching(self, title: str) -> list[Row]:
        """Stored forms, by title."""
        return [{"form_id": id, **row} for id, row in matching(self.forms, "title", title).items()]

    def queue(self) -> list[Row]:
        return [{"job_id": id, **job} for id, job in self.jobs.items()]

    def toner(self) -> str:
        """Toner level."""
        return "64%"

    def print_form(self, form_id: str) -> str:
        """Print one copy of a stored form."""
        self.printed.append(key_of(self.forms, form_id, "form not found"))
        return "printing"

    def abort(self, job_id: int) -> Row:
        """Throw a job out of the queue."""
        del self.jobs[key_of(self.jobs, job_id, "job not found")]
        return {"aborted": job_id}

    def copies(self, job_id: int, n: int) -> Row:
        """change a queued job's number of copies"""
        self.jobs[key_of(self.jobs, job_id, "job not found")]["copies"] = n
        return {"job_id": job_id, "copies": n}
