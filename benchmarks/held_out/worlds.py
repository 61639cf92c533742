"""The applications of the held-out tasks. Do not read this file while tuning."""

import datetime
from dataclasses import dataclass
from typing import ClassVar, Literal

from benchmarks.tasks.world import Row, World, key_of, matching, starting


@dataclass
class Cemetery(World):
    role: ClassVar = (
        "You assist the clerks in the office of Eastfield Municipal Cemetery. Be brief and "
        "respectful. Amounts are in euros. Today is Monday, 4 October 2027."
    )
    writes: ClassVar = (
        *("order_maintenance", "renew_lease", "record_payment"),
        *("schedule_inspection", "reserve_plot", "surrender_plot"),
    )

    graves: dict[str, Row] = starting({
        "B-14-07": {"deceased": "Edith Marlowe", "holder": "Colin Marlowe", "lease_ends": 2031},
        "C-02-19": {"deceased": "Heinrich Vogt", "holder": "Sabine Vogt", "lease_ends": 2028},
        "F-21-03": {"deceased": "Amparo Ruiz", "holder": "Inés Calvo", "lease_ends": 2044},
        "A-09-11": {"deceased": "Walter Penhale", "holder": "Ruth Adeyemi", "lease_ends": 2036},
    })  # fmt: skip
    vacant: list[str] = starting(["G-05-02", "G-05-04"])
    reservations: dict[str, str] = starting({})
    work_orders: list[tuple[str, str]] = starting([])
    payments: list[tuple[str, float]] = starting([])
    inspections: dict[str, str] = starting({})
    surrendered: list[str] = starting([])

    def search_burial_register(self, name: str) -> list[Row]:
        """Find graves by the name of the deceased.

        Args:
            name: Full name or surname.
        """
        found = matching(self.graves, "deceased", name).items()
        return [{"plot_ref": ref, "deceased": grave["deceased"]} for ref, grave in found]

    def get_plot(self, plot_ref: str) -> Row:
        """Get a plot's record, including the lease holder and the year the lease ends."""
        return {"plot_ref": self._ref(plot_ref), **self.graves[self._ref(plot_ref)]}

    def order_maintenance(
        self, plot_ref: str, job: Literal["weeding", "clean_headstone", "level_ground", "reseed"]
    ) -> Row:
        """Raise a work order for the grounds team.

        Args:
            plot_ref: Section, row and number, as in the burial register.
            job: The work to be done.
        """
        self.work_orders.append((self._ref(plot_ref), job))
        return {"work_order": 5120 + len(self.work_orders), "state": "queued"}

    def renew_lease(self, plot_ref: str, years: int) -> Row:
        """Extend a plot's lease by a number of years. The holder is billed."""
        grave = self.graves[self._ref(plot_ref)]
        grave["lease_ends"] += years
        return {"lease_ends": grave["lease_ends"]}

    def record_payment(self, plot_ref: str, amount: float) -> Row:
        """Record money received for a plot."""
        self.payments.append((self._ref(plot_ref), amount))
        return {"recorded": amount}

    def schedule_inspection(self, plot_ref: str, on: datetime.date) -> Row:
        """Book the headstone safety inspection."""
        self.inspections[self._ref(plot_ref)] = str(on)
        return {"inspection": str(on)}

    def reserve_plot(self, plot_ref: str, surname: str) -> Row:
        """Hold a vacant plot for a family."""
        ref = plot_ref.strip().upper()
        if ref not in self.vacant:
            raise RuntimeError(f"Plot {ref} is not available")
        self.vacant.remove(ref)
        self.reservations[ref] = surname
        return {"reserved": ref}

    def surrender_plot(self, plot_ref: str) -> Row:
        """End a lease early. The plot reverts to the council and no fees are refunded."""
        self.surrendered.append(self._ref(plot_ref))
        return {"surrendered": self._ref(plot_ref)}

    def _ref(self, ref: str) -> str:
        return key_of(self.graves, ref, f"No leased plot {ref}")


@dataclass
class Flashcards(World):
    role: ClassVar = "You are the helper inside Recall, a spaced-repetition flashcard app."
    writes: ClassVar = ("setNewPerDay", "suspendCard", "moveCard", "resetProgress", "deleteDeck")

    decks: dict[str, Row] = starting({
        "Anatomy": {"due": 46, "newPerDay": 20},
        "Pharmacology": {"due": 83, "newPerDay": 30},
        "Korean Vocab": {"due": 17, "newPerDay": 12},
        "Driving Theory": {"due": 0, "newPerDay": 5},
    })  # fmt: skip
    cards: dict[int, Row] = starting({
        70412: {"front": "Branches of the brachial plexus", "deck": "Anatomy", "lapses": 6},
        70458: {"front": "Bones of the wrist", "deck": "Anatomy", "lapses": 14},
        70533: {"front": "Half-life of amiodarone", "deck": "Anatomy", "lapses": 2},
        71206: {"front": "Antidote for warfarin", "deck": "Pharmacology", "lapses": 19},
        71290: {"front": "Side effects of statins", "deck": "Pharmacology", "lapses": 3},
        72077: {"front": "도서관", "deck": "Korean Vocab", "lapses": 1},
    })  # fmt: skip
    suspended: dict[int, bool] = starting({})
    restarted: dict[str, bool] = starting({})

    def deckNames(self) -> list[str]:
        return list(self.decks)

    def deckStats(self, deck: str) -> Row:
        """Reviews due today and the daily limit of new cards."""
        return dict(self.decks[self._deck(deck)])

    def findCards(self, text: str = "", deck: str = "") -> list[Row]:
        """Search cards by text and/or deck. lapses = how often the card was answered wrong."""
        found = matching(self.cards, "front", text) if text else self.cards
        wanted = [self._deck(deck)] if deck else list(self.decks)
        return [{"cardId": id, **card} for id, card in found.items() if card["deck"] in wanted]

    def setNewPerDay(self, deck: str, limit: int) -> bool:
        """Set how many new cards a deck introduces each day."""
        self.decks[self._deck(deck)]["newPerDay"] = limit
        return True

    def suspendCard(self, cardId: int) -> bool:
        """Stop a card from coming up in reviews."""
        self.suspended[self._card(cardId)] = True
        return True

    def moveCard(self, cardId: int, toDeck: str) -> bool:
        self.cards[self._card(cardId)]["deck"] = self._deck(toDeck)
        return True

    def resetProgress(self, deck: str) -> bool:
        """Forget the review history, so every card is new again."""
        self.restarted[self._deck(deck)] = True
        return True

    def deleteDeck(self, deck: str) -> bool:
        """Deletes the deck and its cards."""
        del self.decks[self._deck(deck)]
        return True

    def _deck(self, name: str) -> str:
        return key_of(self.decks, name, f"deck was not found: {name}")

    def _card(self, id: int) -> int:
        return key_of(self.cards, id, f"card was not found: {id}")


@dataclass
class Vending(World):
    role: ClassVar = (
        "Ops assistant for SnackPoint vending. Route staff and the office use you from their "
        "phones. Prices in EUR."
    )
    writes: ClassVar = ("vm_reboot", "vm_set_price", "vm_queue_visit", "vm_refund", "vm_disable")

    machines: dict[str, Row] = starting({
        "VM0418": {"site": "Hospital lobby", "fill_pct": 22, "cash_eur": 187.5, "temp_c": 4},
        "VM0562": {"site": "Bus terminal", "fill_pct": 64, "cash_eur": 342.0, "temp_c": 11},
        "VM0733": {"site": "University library", "fill_pct": 48, "cash_eur": 96.2, "temp_c": 5},
        "VM0907": {"site": "Ice rink", "fill_pct": 81, "cash_eur": 58.0, "temp_c": 3},
    })  # fmt: skip
    prices: dict[str, dict[str, float]] = starting({
        "VM0418": {"water": 1.2, "cola": 1.8, "crisps": 1.1},
        "VM0562": {"water": 1.5, "cola": 2.1, "crisps": 1.3},
        "VM0733": {"water": 1.0, "cola": 1.6, "crisps": 0.9},
        "VM0907": {"water": 1.4, "cola": 2.0, "crisps": 1.25},
    })  # fmt: skip
    rebooted: list[str] = starting([])
    visits: list[tuple[str, str]] = starting([])
    refunded: list[str] = starting([])
    disabled: list[str] = starting([])

    def vm_list(self) -> str:
        """All machines as CSV: id, site, how full."""
        rows = (f"{id},{each['site']},{each['fill_pct']}" for id, each in self.machines.items())
        return "\n".join(["id,site,fill_pct", *rows])

    def vm_telemetry(self, vm: str) -> Row:
        """Latest readings (fill level, cash box, temperature) and prices for a machine id."""
        id = self._vm(vm)
        return {"id": id, **self.machines[id], "prices": dict(self.prices[id])}

    def vm_reboot(self, vm: str) -> str:
        """Remote restart. The machine can't sell for about 3 minutes; prices are kept."""
        if self._vm(vm) == "VM0907":
            raise RuntimeError("modem timeout, VM0907 is unreachable")
        self.rebooted.append(self._vm(vm))
        return "OK rebooting"

    def vm_set_price(self, vm: str, product: Literal["water", "cola", "crisps"], eur: float) -> str:
        """Push a new price to one machine."""
        self.prices[self._vm(vm)][product] = round(eur, 2)
        return f"OK {product}={eur:.2f}"

    def vm_queue_visit(self, vm: str, reason: Literal["restock", "cash_pickup", "repair"]) -> str:
        """Add a stop to the next route."""
        self.visits.append((self._vm(vm), reason))
        return f"OK {reason} queued for {self._vm(vm)}"

    def vm_refund(self, txn: str) -> str:
        """Refund a card transaction in full."""
        sales = dict.fromkeys(["tx-88f1c2", "tx-88f1d9", "tx-90ab47"], 1.8)
        id = key_of(sales, txn, "ERR unknown txn")
        self.refunded.append(id)
        return f"OK refunded {sales[id]:.2f}"

    def vm_disable(self, vm: str) -> str:
        """Take a machine out of service."""
        self.disabled.append(self._vm(vm))
        return "OK disabled"

    def _vm(self, id: str) -> str:
        return key_of(self.machines, id, f"ERR unknown machine id {id}")


@dataclass
class Forestry(World):
    role: ClassVar = (
        "You keep the timber records of a forest estate: the log stacks at the roadside, their "
        "buyers and their haulage.\n\nDate: Thursday 2027-11-18. Volumes: m3. Money: EUR."
    )
    writes: ClassVar = (
        *("SellStack", "SetAskingPrice", "BookHaulage"),
        *("FlagBeetleDamage", "WriteOffStack"),
    )

    stacks: dict[int, Row] = starting({
        311: {"species": "spruce", "volume": 62.5, "moisture": 41, "asking": 5600},
        312: {"species": "oak", "volume": 18.0, "moisture": 33, "asking": 7200},
        327: {"species": "spruce", "volume": 104.0, "moisture": 38, "asking": 9100},
        340: {"species": "beech", "volume": 137.0, "moisture": 19, "asking": 10300},
        346: {"species": "spruce", "volume": 29.5, "moisture": 44, "asking": 2500},
    })  # fmt: skip
    buyers: dict[str, Row] = starting({
        "KD/204": {"name": "Lindqvist Sawmill"},
        "KD/377": {"name": "Aubert Parquets"},
        "KD/415": {"name": "Greenhearth Pellets"},
    })  # fmt: skip
    sold_to: dict[int, str] = starting({})
    haulage: dict[int, str] = starting({})
    infested: dict[int, bool] = starting({})
    written_off: list[int] = starting([])

    def ListStacks(self, species: Literal["spruce", "oak", "beech"] | None = None) -> Row:
        """Lists stacks with their volume, optionally for one species."""
        items = [
            {"stack_no": no, "species": stack["species"], "volume": stack["volume"]}
            for no, stack in self.stacks.items()
            if species in (None, stack["species"])
        ]
        return {"items": items, "next_page": None}

    def DescribeStack(self, stack_no: int) -> Row:
        """Returns species, volume, moisture (%) and asking price."""
        return {"stack": {"stack_no": stack_no, **self.stacks[self._no(stack_no)]}}

    def ListBuyers(self) -> Row:
        """Lists registered buyers."""
        items = [{"buyer_code": code, **buyer} for code, buyer in self.buyers.items()]
        return {"items": items, "next_page": None}

    def SellStack(self, stack_no: int, buyer_code: str) -> Row:
        """Books the sale of a whole stack at its asking price."""
        code = key_of(self.buyers, buyer_code, "ValidationError: buyer_code is not registered")
        self.sold_to[self._no(stack_no)] = code
        return {"sold": stack_no, "buyer": self.buyers[code]["name"]}

    def SetAskingPrice(self, stack_no: int, total: float) -> Row:
        """Sets the price of the whole stack."""
        self.stacks[self._no(stack_no)]["asking"] = total
        return {"asking": total}

    def BookHaulage(self, stack_no: int, day: str) -> Row:
        """Books a lorry to collect the stack. day is YYYY-MM-DD."""
        date = str(datetime.date.fromisoformat(day))
        self.haulage[self._no(stack_no)] = date
        return {"haulage": date}

    def FlagBeetleDamage(self, stack_no: int) -> Row:
        """Marks a stack as infested with bark beetle."""
        self.infested[self._no(stack_no)] = True
        return {"flagged": stack_no}

    def WriteOffStack(self, stack_no: int) -> Row:
        """Removes a stack from the books as a loss."""
        self.written_off.append(self._no(stack_no))
        return {"written_off": stack_no}

    def _no(self, no: int) -> int:
        return key_of(self.stacks, no, f"ResourceNotFound: stack {no}")


@dataclass
class Pottery(World):
    role: ClassVar = "you help the technicians at a shared pottery studio run the kilns and shelves"
    writes: ClassVar = ("fire", "abort", "hold_time", "ready_for_pickup", "discard")

    kilns: dict[str, Row] = starting({
        "bertha": {"state": "cooling", "temp_c": 285, "hold_min": 15},
        "toploader": {"state": "loaded", "temp_c": 24, "hold_min": 10},
        "annex": {"state": "firing", "temp_c": 870, "hold_min": 25},
    })  # fmt: skip
    shelf: dict[str, Row] = starting({
        "w7kd": {"what": "teapot by Priya"},
        "q2mn": {"what": "salad bowl by Priya"},
        "h5tz": {"what": "tall vase by Jonas"},
        "r9cb": {"what": "butter dish by Odile"},
    })  # fmt: skip
    programs: dict[str, str] = starting({})
    ready: list[str] = starting([])
    binned: list[str] = starting([])

    def kiln(self, name: Literal["bertha", "toploader", "annex"]) -> str:
        """current state, temperature and hold time"""
        kiln = self.kilns[name]
        return f"{name}: {kiln['state']}, {kiln['temp_c']} C, hold {kiln['hold_min']} min"

    def fire(
        self,
        name: Literal["bertha", "toploader", "annex"],
        program: Literal["bisque", "earthenware", "stoneware"],
    ) -> str:
        """start a firing"""
        if self.kilns[name]["state"] != "loaded":
            raise RuntimeError(f"{name} is {self.kilns[name]['state']}")
        self.kilns[name]["state"], self.programs[name] = "firing", program
        return f"{name} started on {program}"

    def abort(self, name: Literal["bertha", "toploader", "annex"]) -> str:
        """cut the power mid-firing. can't be resumed, the load has to be fired again from cold"""
        self.kilns[name]["state"] = "cooling"
        return f"{name} is off"

    def hold_time(self, name: Literal["bertha", "toploader", "annex"], minutes: int) -> str:
        """set how long the kiln soaks at peak temperature"""
        self.kilns[name]["hold_min"] = minutes
        return f"{name}: hold {minutes} min"

    def pieces(self) -> dict[str, str]:
        """tag -> piece, for everything on the finished shelf"""
        return {tag: piece["what"] for tag, piece in self.shelf.items()}

    def ready_for_pickup(self, tag: str) -> str:
        """email the maker that their piece can be collected"""
        self.ready.append(self._tag(tag))
        return "emailed"

    def discard(self, tag: str) -> None:
        """log a piece as thrown away"""
        self.binned.append(self._tag(tag))

    def _tag(self, tag: str) -> str:
        return key_of(self.shelf, tag, f"no such tag {tag!r}")
