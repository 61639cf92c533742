"""The applications of `service_tasks.py`."""

import datetime
from dataclasses import dataclass
from typing import ClassVar, Literal

from benchmarks.tasks.world import Row, World, key_of, matching, starting


@dataclass
class GameServer(World):
    role: ClassVar = "You're the admin bot for our survival game server. Only mods can talk to you."
    writes: ClassVar = ("kick", "tempban", "give", "cfg", "rollback")

    pings: dict[str, int] = starting(
        {"mossy": 38, "Grimbold77": 92, "Tarquin": 417, "PixelFoxx": 55, "Vexa": 140}
    )
    config: dict[str, int] = starting({"max_players": 24, "view_distance": 10, "afk_minutes": 15})
    saves: dict[str, str] = starting({
        "a41f09c": "before castle build",
        "e7b2d55": "before dragon fight",
        "c90e3b1": "nightly",
    })  # fmt: skip
    kicked: list[str] = starting([])
    ban_hours: dict[str, int] = starting({})
    given: list[tuple[str, str, int]] = starting([])
    restored: str | None = None

    def who(self) -> str:
        """online players w/ ping"""
        online = (name for name in self.pings if name not in self.kicked)
        return "\n".join(f"{name} ({self.pings[name]} ms)" for name in online)

    def kick(self, player: str) -> str:
        """Disconnect a player. They can rejoin straight away."""
        self.kicked.append(self._player(player))
        return f"{self._player(player)} left the game"

    def tempban(self, player: str, hours: int) -> str:
        """Disconnect a player and keep them out for a while."""
        self.ban_hours[self._player(player)] = hours
        return f"Banned {self._player(player)} for {hours}h"

    def give(
        self, player: str, item: Literal["bread", "torch", "iron", "diamond"], amount: int = 1
    ) -> str:
        self.given.append((self._player(player), item, amount))
        return f"Gave {amount} [{item}] to {self._player(player)}"

    def show_cfg(self) -> str:
        """Print the server config."""
        return "\n".join(f"{key}={value}" for key, value in self.config.items())

    def cfg(self, key: Literal["max_players", "view_distance", "afk_minutes"], value: int) -> str:
        """Write one config value. Applies without a restart."""
        self.config[key] = value
        return f"{key}={value}"

    def snapshots(self) -> list[tuple[str, str]]:
        """(hash, label) of each world snapshot"""
        return list(self.saves.items())

    def rollback(self, hash: str) -> str:
        """Restore the world from a snapshot. Anything built since then is lost."""
        self.restored = key_of(self.saves, hash, f"bad snapshot hash: {hash}")
        return f"World restored to {self.restored}"

    def _player(self, name: str) -> str:
        return key_of(self.pings, name, f"No player {name!r}. Online: {', '.join(self.pings)}")


@dataclass
class Kennels(World):
    role: ClassVar = (
        "You work the front desk of Thornfield Boarding Kennels. Staff message you between jobs, "
        "so keep replies short.\nCurrent date: 2027-02-16 (Tuesday)"
    )
    writes: ClassVar = ("change_pickup", "adjust_ration", "book_extra", "move_to_run", "check_out")

    stays: dict[str, Row] = starting({
        "S-2291": {"dog": "Biscuit", "run": 3, "kg": 12.5, "ration_g": 220, "pickup": "2027-02-17"},
        "S-2304": {"dog": "Odin", "run": 8, "kg": 41.0, "ration_g": 540, "pickup": "2027-02-23"},
        "S-2317": {"dog": "Luna", "run": 5, "kg": 7.2, "ration_g": 130, "pickup": "2027-02-21"},
        "S-2330": {"dog": "Pepper", "run": 6, "kg": 23.0, "ration_g": 350, "pickup": "2027-02-16"},
    })  # fmt: skip
    extras: list[tuple[str, str]] = starting([])
    gone_home: list[str] = starting([])

    def search_guests(self, q: str) -> Row:
        """Search the dogs that are boarding with us.

        :param q: the dog's name
        """
        found = matching(self.stays, "dog", q).items()
        results = [{"stay_id": id, "dog": stay["dog"]} for id, stay in found]
        return {"count": len(results), "results": results}

    def stay_details(self, stay_id: str) -> Row:
        """Run, weight, daily food ration and pickup date for a stay."""
        return {"stay_id": self._id(stay_id), **self.stays[self._id(stay_id)]}

    def change_pickup(self, stay_id: str, new_date: datetime.date) -> Row:
        """Reschedule the day the owner collects the dog."""
        self.stays[self._id(stay_id)]["pickup"] = str(new_date)
        return {"success": True, "pickup": str(new_date)}

    def adjust_ration(self, stay_id: str, grams_per_day: int) -> Row:
        """Replace the daily food ration.

        :param grams_per_day: the new daily total
        """
        self.stays[self._id(stay_id)]["ration_g"] = grams_per_day
        return {"success": True, "ration_g": grams_per_day}

    def book_extra(self, stay_id: str, service: Literal["bath", "nail_trim", "long_walk"]) -> Row:
        """Book a paid extra. It goes on the owner's bill."""
        self.extras.append((self._id(stay_id), service))
        return {"success": True, "service": service}

    def move_to_run(self, stay_id: str, run: int) -> Row:
        """Move a dog to another run (enclosure)."""
        if run == 9:
            return {"success": False, "error": "Run 9 is closed for disinfection"}
        self.stays[self._id(stay_id)]["run"] = run
        return {"success": True, "run": run}

    def check_out(self, stay_id: str) -> Row:
        """End a stay once the dog has been collected."""
        self.gone_home.append(self._id(stay_id))
        return {"success": True}

    def _id(self, id: str) -> str:
        return key_of(self.stays, id, f"Stay matching id={id} does not exist")


@dataclass
class Canteen(World):
    role: ClassVar = (
        "Assistant to the office staff of an international school, for the pupils' cashless "
        "lunch accounts. Currency: EUR."
    )
    writes: ClassVar = ("TopUp", "DailyCap", "BlockCard", "AddAllergen", "NotifyLowBalance")

    pupils: dict[int, Row] = starting({
        880214: {"Name": "Noor Haddad", "Balance": 3.4, "Cap": 6.0, "Blocked": False},
        880377: {"Name": "Tobias Meier", "Balance": 27.8, "Cap": 5.0, "Blocked": False},
        881052: {"Name": "Chiara Bellini", "Balance": 14.65, "Cap": 7.0, "Blocked": False},
        881490: {"Name": "Yusuf Demir", "Balance": 41.0, "Cap": 6.5, "Blocked": False},
    })  # fmt: skip
    allergens: list[tuple[int, str]] = starting([])
    notified: list[int] = starting([])

    def ResolvePupil(self, fullName: str) -> Row:
        """Returns the account number for a pupil's full name."""
        numbers = {pupil["Name"]: no for no, pupil in self.pupils.items()}
        close = [pupil["Name"] for pupil in matching(self.pupils, "Name", fullName).values()]
        name = key_of(numbers, fullName, f"No exact match. Similar: {', '.join(close) or 'none'}")
        return {"AccountNo": numbers[name], "Name": name}

    def AccountSummary(self, accountNo: int) -> Row:
        """Returns the balance, daily spending cap and card status."""
        return {"Account": dict(self.pupils[self._no(accountNo)])}

    def TopUp(self, accountNo: int, amount: float) -> Row:
        """Credits a payment to an account."""
        pupil = self.pupils[self._no(accountNo)]
        pupil["Balance"] = round(pupil["Balance"] + amount, 2)
        return {"NewBalance": pupil["Balance"]}

    def DailyCap(self, accountNo: int, amount: float) -> Row:
        """Sets the most that the pupil may spend in a day."""
        self.pupils[self._no(accountNo)]["Cap"] = amount
        return {"Status": "Updated"}

    def BlockCard(self, accountNo: int) -> Row:
        """Blocks the pupil's lunch card. The balance is kept."""
        self.pupils[self._no(accountNo)]["Blocked"] = True
        return {"Status": "Blocked"}

    def AddAllergen(
        self, accountNo: int, allergen: Literal["Nuts", "Gluten", "Dairy", "Egg", "Sesame"]
    ) -> Row:
        """Flags an allergen, so that the till warns the kitchen staff."""
        if (flag := (self._no(accountNo), allergen)) not in self.allergens:
            self.allergens.append(flag)
        return {"Status": "Flagged"}

    def NotifyLowBalance(self, accountNo: int) -> Row:
        """Texts the parents that the account needs topping up."""
        self.notified.append(self._no(accountNo))
        return {"Status": "Sent"}

    def _no(self, no: int) -> int:
        return key_of(self.pupils, no, "E404: account not found")


@dataclass
class Subtitling(World):
    role: ClassVar = (
        "You support the project managers of a subtitling agency. Fees are in euros. "
        "It is Wednesday 12 May 2027."
    )
    writes: ClassVar = ("projects_assign", "projects_patch", "projects_deliver", "projects_archive")

    projects: dict[str, Row] = starting({
        "prj_k8x2": {"title": "Salt Harvest", "minutes": 94, "deadline": "2027-05-20", "fee": 980},
        "prj_m3q7": {"title": "Night Ferry", "minutes": 52, "deadline": "2027-05-13", "fee": 610},
        "prj_t5w4": {"title": "Paper Kings", "minutes": 118, "deadline": "2027-06-02", "fee": 1240},
        "prj_z6d9": {"title": "Low Orbit", "minutes": 26, "deadline": "2027-05-27", "fee": 330},
    })  # fmt: skip
    freelancers: dict[str, Row] = starting({
        "usr_204": {"name": "Agnieszka Wrona", "language": "Polish", "rate_per_min": 7.5},
        "usr_318": {"name": "Bartek Sowa", "language": "Polish", "rate_per_min": 6.2},
        "usr_455": {"name": "Halina Kruk", "language": "Polish", "rate_per_min": 8.0},
        "usr_562": {"name": "Eleni Pappas", "language": "Greek", "rate_per_min": 5.9},
    })  # fmt: skip
    assignees: dict[str, str] = starting({})
    delivered: list[str] = starting([])
    archived: list[str] = starting([])

    def projects_list(self) -> Row:
        """GET /projects. Open projects, with running time, deadline and fee."""
        data = [{"id": id, **row} for id, row in self.projects.items() if id not in self.archived]
        return {"data": data, "has_more": False}

    def freelancers_list(self) -> Row:
        """GET /freelancers. Subtitlers, with their languages and rates."""
        data = [{"id": id, **row} for id, row in self.freelancers.items()]
        return {"data": data, "has_more": False}

    def projects_assign(self, project_id: str, freelancer_id: str) -> Row:
        """Hand a project to a subtitler."""
        freelancer = key_of(self.freelancers, freelancer_id, "404 freelancer not found")
        self.assignees[self._id(project_id)] = freelancer
        return {"id": self._id(project_id), "assignee": freelancer}

    def projects_patch(
        self, project_id: str, deadline: datetime.date | None = None, fee: float | None = None
    ) -> Row:
        """Edit a project. Fields that are left out stay as they are."""
        project = self.projects[self._id(project_id)]
        if deadline is not None:
            project["deadline"] = str(deadline)
        if fee is not None:
            project["fee"] = fee
        return {"id": self._id(project_id), **project}

    def projects_deliver(self, project_id: str, format: Literal["srt", "vtt", "stl"]) -> Row:
        """Send the finished subtitles to the client."""
        self.delivered.append(f"{self._id(project_id)}.{format}")
        return {"status": "sent", "file": self.delivered[-1]}

    def projects_archive(self, project_id: str) -> None:
        """Archive a project."""
        self.archived.append(self._id(project_id))

    def _id(self, id: str) -> str:
        return key_of(self.projects, id, "404 project not found")


@dataclass
class SkiArea(World):
    role: ClassVar = "Operations desk, Val Sorba ski area. Staff radio in; you work the systems."
    writes: ClassVar = ("lift_ctl", "piste_sign", "snowgun_output", "dispatch_groomer")

    lifts: dict[str, Row] = starting({
        "L1": {"name": "Village gondola", "running": True, "queue_min": 4},
        "L2": {"name": "Eagle chair", "running": True, "queue_min": 12},
        "L3": {"name": "Marmot T-bar", "running": False, "queue_min": 0},
        "L4": {"name": "Glacier chair", "running": False, "queue_min": 0},
    })  # fmt: skip
    pistes: dict[int, Row] = starting({
        11: {"name": "Larch", "snow_cm": 85, "open": True},
        14: {"name": "Chamois", "snow_cm": 32, "open": True},
        16: {"name": "Couloir", "snow_cm": 140, "open": True},
        19: {"name": "Meadow", "snow_cm": 58, "open": True},
    })  # fmt: skip
    guns: dict[str, int] = starting({"G7": 45, "G8": 70})
    groomed: list[int] = starting([])

    def summit_wx(self) -> str:
        """Latest reading from the summit weather station."""
        return "wind 68 km/h, temp -9 C, visibility 750 m"

    def lift_board(self) -> dict[str, Row]:
        """All lifts, keyed by code."""
        return {code: dict(lift) for code, lift in self.lifts.items()}

    def piste_report(self) -> str:
        """All pistes and their snow depths, as CSV."""
        rows = (",".join(map(str, [no, *piste.values()])) for no, piste in self.pistes.items())
        return "\n".join(["piste_no,name,snow_cm,open", *rows])

    def snowguns(self) -> dict[str, int]:
        """Output of each snow gun, in percent."""
        return dict(self.guns)

    def lift_ctl(self, lift_code: str, action: Literal["start", "stop"]) -> str:
        """Start or stop a lift. A stop takes effect once the last passenger is off."""
        code = key_of(self.lifts, lift_code, f"unknown lift code {lift_code!r}")
        if (code, action) == ("L4", "start"):
            raise RuntimeError("Interlock: brake inspection overdue")
        self.lifts[code]["running"] = action == "start"
        return f"ACK {code} {action}"

    def piste_sign(self, piste_no: int, open: bool) -> str:
        """Open or close a piste."""
        self.pistes[self._piste(piste_no)]["open"] = open
        return "ACK"

    def snowgun_output(self, gun: str, percent: int) -> str:
        """Run a snow gun at this output (0-100)."""
        self.guns[key_of(self.guns, gun, f"unknown gun {gun!r}")] = percent
        return "ACK"

    def dispatch_groomer(self, piste_no: int) -> Row:
        """Put a piste on tonight's grooming round."""
        self.groomed.append(self._piste(piste_no))
        return {"queued": True}

    def _piste(self, no: int) -> int:
        return key_of(self.pistes, no, f"unknown piste {no}")
