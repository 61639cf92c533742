"""The applications of `development.py`. Their tools declare no effects, as in most code."""

import datetime
from dataclasses import dataclass
from typing import ClassVar, Literal

from benchmarks.tasks.world import Row, World, key_of, matching, starting


@dataclass
class Stockroom(World):
    role: ClassVar = "You look after the stockroom of a bicycle shop. Prices are in euros."
    writes: ClassVar = ("set_stock", "set_price", "reorder", "discontinue")

    parts: dict[str, Row] = starting({
        "BK-204": {"name": "Shimano chain", "stock": 14, "price": 24.0},
        "BK-317": {"name": "Brooks saddle", "stock": 3, "price": 120.0},
        "BK-452": {"name": "Schwalbe tyre", "stock": 26, "price": 38.5},
        "BK-590": {"name": "Abus lock", "stock": 7, "price": 60.0},
        "BK-611": {"name": "Bosch battery", "stock": 2, "price": 899.0},
    })  # fmt: skip
    orders: list[tuple[str, int]] = starting([])

    def search_parts(self, query: str) -> list[Row]:
        """Search parts by name or brand. Returns their SKUs."""
        found = matching(self.parts, "name", query)
        return [{"sku": sku, "name": part["name"]} for sku, part in found.items()]

    def get_part(self, sku: str) -> Row:
        """The stock level and price of a part."""
        return dict(self.parts[self._sku(sku)])

    def set_stock(self, sku: str, count: int) -> Row:
        """Set how many of a part are in stock."""
        self.parts[self._sku(sku)]["stock"] = count
        return {"sku": sku, "stock": count}

    def set_price(self, sku: str, price: float) -> Row:
        """Set the selling price of a part."""
        self.parts[self._sku(sku)]["price"] = price
        return {"sku": sku, "price": price}

    def reorder(self, sku: str, quantity: int) -> str:
        """Order more of a part from its supplier."""
        if self._sku(sku) == "BK-611":
            raise RuntimeError("The supplier is out of stock")
        self.orders.append((self._sku(sku), quantity))
        return "Order placed"

    def discontinue(self, sku: str) -> str:
        """Remove a part from the catalogue for good."""
        del self.parts[self._sku(sku)]
        return "Removed"

    def _sku(self, sku: str) -> str:
        return key_of(self.parts, sku, f"Unknown SKU: {sku}")


@dataclass
class Gym(World):
    role: ClassVar = "Reception assistant at Northside Gym. Today is Monday 2027-03-08."
    writes: ClassVar = ("enrol", "unenrol", "freeze_membership")

    members: dict[int, Row] = starting({
        1042: {"name": "Ingrid Solberg", "credits": 6, "frozen_until": None},
        1187: {"name": "Mateo Quiroga", "credits": 11, "frozen_until": None},
        1263: {"name": "Aiko Tanabe", "credits": 2, "frozen_until": None},
        1309: {"name": "Kwame Boateng", "credits": 9, "frozen_until": None},
    })  # fmt: skip
    classes: dict[int, Row] = starting({
        71: {"title": "Spinning", "date": "2027-03-09", "time": "18:30", "free": 4},
        72: {"title": "Pilates", "date": "2027-03-09", "time": "07:15", "free": 5},
        75: {"title": "Boxing", "date": "2027-03-10", "time": "19:00", "free": 0},
        78: {"title": "Yoga", "date": "2027-03-10", "time": "12:00", "free": 8},
    })  # fmt: skip
    enrolled: list[tuple[int, int]] = starting([(1042, 71), (1309, 78)])

    def lookup_member(self, name: str) -> list[Row]:
        """Look up members by name."""
        found = matching(self.members, "name", name).items()
        return [{"member_id": id, "name": m["name"], "credits": m["credits"]} for id, m in found]

    def timetable(self, date: datetime.date) -> list[Row]:
        """The classes on a date, with their free places."""
        return [
            {"class_id": id, "title": each["title"], "time": each["time"], "free": each["free"]}
            for id, each in self.classes.items()
            if each["date"] == str(date)
        ]

    def enrol(self, member_id: int, class_id: int) -> Row:
        """Put a member on a class."""
        place = self._member(member_id), key_of(self.classes, class_id, "No such class")
        if not self.classes[class_id]["free"]:
            return {"error": "class is full"}
        if place not in self.enrolled:
            self.enrolled.append(place)
        return {"status": "enrolled"}

    def unenrol(self, member_id: int, class_id: int) -> Row:
        """Take a member off a class."""
        if (member_id, class_id) not in self.enrolled:
            return {"error": "not on this class"}
        self.enrolled.remove((member_id, class_id))
        return {"status": "removed"}

    def freeze_membership(self, member_id: int, until: datetime.date) -> Row:
        """Pause a membership until a date."""
        self.members[self._member(member_id)]["frozen_until"] = str(until)
        return {"frozen_until": str(until)}

    def _member(self, id: int) -> int:
        return key_of(self.members, id, "No such member")


@dataclass
class Garden(World):
    role: ClassVar = "You control the irrigation of a garden."
    writes: ClassVar = ("water", "daily_minutes", "rain_delay")

    beds: dict[str, Row] = starting({
        "lawn": {"moisture": 44, "daily_minutes": 20},
        "roses": {"moisture": 18, "daily_minutes": 12},
        "tomatoes": {"moisture": 57, "daily_minutes": 15},
        "herbs": {"moisture": 31, "daily_minutes": 6},
    })  # fmt: skip
    watered: list[tuple[str, int]] = starting([])
    delay_days: int = 0

    def zone_status(self, zone: str) -> str:
        """Soil moisture and daily watering time of a zone."""
        bed = self.beds[self._zone(zone)]
        return f"moisture {bed['moisture']}%, {bed['daily_minutes']} min daily"

    def tank(self) -> Row:
        """rain tank level"""
        return {"litres": 340}

    def water(self, zone: Literal["lawn", "roses", "tomatoes", "herbs"], minutes: int) -> str:
        """Run the sprinklers in a zone now."""
        self.watered.append((self._zone(zone), minutes))
        return "ok"

    def daily_minutes(self, zone: str, minutes: int) -> None:
        """Change how long a zone is watered each day."""
        self.beds[self._zone(zone)]["daily_minutes"] = minutes

    def rain_delay(self, days: int) -> None:
        """suspends all watering for n days"""
        self.delay_days = days

    def _zone(self, zone: str) -> str:
        return key_of(self.beds, zone, f"No zone {zone!r}. Zones: {', '.join(self.beds)}")


@dataclass
class Billing(World):
    role: ClassVar = (
        "You keep the invoices of a freelance designer. Be brief. Today is Thursday 2027-06-10."
    )
    writes: ClassVar = ("createInvoice", "markPaid", "voidInvoice", "setDueDate", "sendReminder")

    clients: dict[str, str] = starting(
        {"c_7f3": "Halvorsen", "c_a19": "Brightwell", "c_d42": "Okonkwo"}
    )
    invoices: dict[str, Row] = starting({
        "INV-0412": {"client": "c_7f3", "amount": 850, "due": "2027-05-28", "status": "open"},
        "INV-0419": {"client": "c_7f3", "amount": 2300, "due": "2027-06-21", "status": "open"},
        "INV-0423": {"client": "c_a19", "amount": 460, "due": "2027-06-15", "status": "open"},
        "INV-0398": {"client": "c_d42", "amount": 1275, "due": "2027-04-30", "status": "paid"},
    })  # fmt: skip
    created: list[tuple[str, float]] = starting([])
    reminded: list[str] = starting([])

    def findClient(self, name: str) -> Row:
        """Find a client by exact name. Gives the client's id and invoices."""
        ids = {known: id for id, known in self.clients.items()}
        id = ids[key_of(ids, name, f"No client {name!r}. Clients: {', '.join(ids)}")]
        own = {number: row for number, row in self.invoices.items() if row["client"] == id}
        listed = [{"id": number, "amount": row["amount"]} for number, row in own.items()]
        return {"client_id": id, "invoices": listed}

    def getInvoice(self, invoice_id: str) -> Row:
        """Get an invoice's amount, due date and status."""
        row = self._invoice(invoice_id)
        return {**row, "client": self.clients[row["client"]]}

    def createInvoice(self, client_id: str, amount: float) -> Row:
        """Issue a new invoice to a client.

        Args:
            client_id: The id from findClient.
            amount: The total in euros.
        """
        self.created.append((key_of(self.clients, client_id, "Unknown client id"), amount))
        return {"invoice_id": f"INV-0{430 + len(self.created)}"}

    def markPaid(self, invoice_id: str) -> bool:
        """Record that an invoice has been paid."""
        self._invoice(invoice_id)["status"] = "paid"
        return True

    def voidInvoice(self, invoice_id: str) -> bool:
        """Void an invoice. This cannot be undone."""
        self._invoice(invoice_id)["status"] = "void"
        return True

    def setDueDate(self, invoice_id: str, due: datetime.date) -> bool:
        """Change the due date of an invoice."""
        self._invoice(invoice_id)["due"] = str(due)
        return True

    def sendReminder(self, invoice_id: str) -> str:
        """Email the client a payment reminder."""
        self._invoice(invoice_id)
        self.reminded.append(invoice_id.strip().upper())
        return "sent"

    def _invoice(self, id: str) -> Row:
        return self.invoices[key_of(self.invoices, id, f"Invoice {id} not found")]


@dataclass
class Recorder(World):
    role: ClassVar = "You are the voice assistant of a TV recorder."
    writes: ClassVar = ("record", "erase", "rename")

    guide: dict[str, Row] = starting({
        "p8821": {"title": "Tatort", "start": "20:15"},
        "p8847": {"title": "Planet Earth", "start": "21:00"},
        "p8903": {"title": "MasterChef", "start": "19:30"},
    })  # fmt: skip
    saved: dict[int, Row] = starting({
        12: {"title": "Casablanca", "gb": 4.2},
        13: {"title": "Wimbledon", "gb": 9.6},
        14: {"title": "Totoro", "gb": 3.1},
        17: {"title": "Eurovision", "gb": 7.5},
    })  # fmt: skip
    timers: dict[str, bool] = starting({})

    def guide_search(self, title: str) -> list[Row]:
        """Search tonight's programmes."""
        return [{"programme_id": id, **p} for id, p in matching(self.guide, "title", title).items()]

    def recordings(self) -> list[Row]:
        """Saved recordings."""
        return [{"id": id, **row} for id, row in self.saved.items()]

    def disk_free(self) -> str:
        return "38 GB"

    def record(self, programme_id: str) -> str:
        """Record a programme from the guide."""
        self.timers[key_of(self.guide, programme_id, "not in the guide")] = True
        return "timer set"

    def erase(self, id: int) -> str:
        """Delete a recording."""
        return f"erased {self.saved.pop(key_of(self.saved, id, 'no such recording'))['title']}"

    def rename(self, id: int, title: str) -> str:
        """Rename a recording."""
        self.saved[key_of(self.saved, id, "no such recording")]["title"] = title
        return "renamed"
