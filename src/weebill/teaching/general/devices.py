"""Equipment that is named in the instruction, and the few wide tools that control it."""

from __future__ import annotations

import dataclasses
import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from weebill.core.jsonable import Json
from weebill.teaching.general.functions import Function, Workshop
from weebill.teaching.general.speaker import Speaker
from weebill.teaching.general.values import Slot, draw
from weebill.teaching.general.wording_files import choose, table

NAME, AREA, SORT, STATE = "name", "area", "sort", "state"


@dataclass(frozen=True)
class Device:
    name: str
    key: str
    """What the tools take: its name, or an id."""
    sort: str
    place: str
    area: str
    number: int
    """0 if it is the only one of its sort in its place."""

    @property
    def commands(self) -> list[str]:
        return table("devices")[self.sort]["takes"].split()

    @property
    def levels(self) -> list[str]:
        return table("devices")[self.sort].get("levels", "").split()


def level_slot(level: str, *, required: bool = True, parameter: str = "") -> Slot:
    kind = {**table("values")["figure"], **table("controls")[level]}
    return Slot((level,), kind, required, parameter=parameter)


class Switchboard:
    def __init__(self, workshop: Workshop, site: str) -> None:
        self.workshop, random = workshop, workshop.random
        self._speaker = Speaker(workshop.language, random)
        self.addressing = random.choices(["selector", "name", "id"], [7, 2, 1])[0]
        sorts, places = (part.split() for part in table("sites")["sites"][site].split(" ; "))
        self.devices = self._installed(
            random.sample(sorts, random.randint(2, 4)), random.sample(places, 3)
        )
        self._first_states = {
            each.key: self._any_state(each, self._speaker) for each in self.devices
        }
        self.states = self._first_states
        self.routes: dict[str, tuple[Function, Json]] = {}
        """For each command or level: its tool, and the slots that select it."""
        self._address = self._address_slots()
        self.needs_sort = self.addressing == "selector" and random.random() < 0.5
        """The instruction asks for a device's sort beside its name."""
        self._add_commands(random)
        self._add_levels(random)
        self.status = None
        if random.random() < 0.6:
            row = table("controls")["status"]
            name = Slot((NAME,), {}, parameter=self._address[0].parameter)
            self.status = workshop.function(
                row["names"], row["about"], [name], self._read, writes=False
            )
        self.states_are_listed = not self.status and random.random() < 0.7
        if self.needs_sort:
            workshop.notes.append(workshop.style.word("with_sort", sort=self._address[2].parameter))
        workshop.notes.append(self._inventory(random))
        self.users_area = random.choice(self.devices).area if random.random() < 0.3 else None
        if self.users_area:
            workshop.notes.append(workshop.style.word("users_area", area=self.users_area))

    def _installed(self, sorts: list[str], places: list[str]) -> list[Device]:
        random, speaker, devices = self.workshop.random, self._speaker, []
        pairs = [(sort, random.choice(places)) for sort in sorts]
        pairs += [
            (random.choice(sorts[:2]), random.choice(places)) for _ in range(random.randint(1, 3))
        ]
        nicknames = random.sample(table("code")["code"]["nicknames"].split("|"), len(pairs))
        epithets = random.sample(table("code")["code"]["epithets"].split("|"), len(pairs))
        layout, joint = speaker.frame("device_name"), random.choice(["_", ".", "-"])
        for at, (sort, place) in enumerate(pairs):
            number = pairs[: at + 1].count((sort, place)) * (pairs.count((sort, place)) > 1)
            noun = speaker.noun(table("devices")[sort]["noun"]).singular
            area = speaker.noun(table("sites")["places"][place]).singular
            name = speaker.finish(speaker.fill(layout, {"noun": noun, "area": area}))
            name = name.title() if speaker.language == "en" and joint != "-" else name
            if not number and random.random() < 0.25:
                name = nicknames[at]
            elif not number and speaker.language == "en" and random.random() < 0.4:
                name = f"{epithets[at]} {noun.title()}"
            name += f" {number}" * bool(number)
            key = name
            if self.addressing == "id":
                key = (
                    f"{sort}{joint}{place}{number or ''}" if joint != "-" else f"{sort[0]}{at + 11}"
                )
            devices.append(Device(name, key, sort, place, area[0].upper() + area[1:], number))
        random.shuffle(devices)
        return devices

    def _any_state(self, device: Device, speaker: Speaker) -> Json:
        state = table("controls")[speaker.random.choice(device.commands[:2])]["leaves"]
        level = {
            each: draw(level_slot(each), speaker, self.workshop.today) for each in device.levels[:1]
        }
        return {STATE: state, **level}

    def reset(self, speaker: Speaker) -> None:
        self.states = {
            each.key: dict(self._first_states[each.key])
            if self.states_are_listed
            else self._any_state(each, speaker)
            for each in self.devices
        }

    def _address_slots(self) -> list[Slot]:
        word = self.workshop.style.word
        if self.addressing != "selector":
            return [Slot((NAME,), {}, parameter=word(f"device_{self.addressing}"))]
        listed = self.workshop.random.random() < 0.4
        sorts = {f"is {each.sort}": each.sort for each in self.devices if listed}
        return [
            Slot(
                (NAME,),
                {"about": "One device, exactly as listed."},
                False,
                parameter=word("device_name"),
            ),
            Slot((AREA,), {"about": "All devices in this area."}, False, parameter=word("area")),
            Slot((SORT,), sorts, False, self.workshop.random.random() < 0.25, word("sort")),
            *(Slot((each,), {}, False) for each in word("idle_parameters").split()),
        ]

    def address(self, device: Device) -> Json:
        return {NAME: device.key} | (self.of_sort(device) if self.needs_sort else {})

    def of_sort(self, device: Device) -> Json:
        return {SORT: [device.sort] if self._address[2].many else device.sort}

    def _tool(self, key: str, taken: Sequence[Slot], command: str = "", **words: str) -> Function:
        row = table("controls")[key]
        return self.workshop.function(
            row["names"],
            row["about"].format(**words),
            [*self._address, *taken],
            functools.partial(self._change, command),
            writes=True,
            needs_description=bool(words),
        )

    def _add_commands(self, random: Random) -> None:
        rows = table("controls")
        commands = list(dict.fromkeys(name for each in self.devices for name in each.commands))
        layout = random.choices(["paired", "enum", "apart"], [5, 2, 3 * (len(commands) < 7)])[0]
        if layout == "enum":
            function = self._tool(
                "control", [Slot(("action", "command"), {f"is {each}": each for each in commands})]
            )
            self.routes = {each: (function, {"action": each}) for each in commands}
            return
        for side in ("turn_on", "turn_off") if layout == "paired" else ():
            served = [each for each in commands if rows[each].get("side") == side]
            verbs = ", ".join(rows[each]["does"] for each in served)
            if served:
                function = self._tool(f"wide_{side}", [], side, verbs=verbs)
                self.routes |= dict.fromkeys(served, (function, {}))
        for command in commands:
            if command not in self.routes:
                self.routes[command] = (self._tool(command, [], command), {})

    def _add_levels(self, random: Random) -> None:
        levels = list(dict.fromkeys(name for each in self.devices for name in each.levels))
        if len(levels) > 1 and random.random() < 0.3:
            function = self._tool("adjust", [level_slot(each, required=False) for each in levels])
            self.routes |= dict.fromkeys(levels, (function, {}))
            return
        for level in levels:
            slot = level_slot(level, parameter=random.choice([level, level, "value"]))
            self.routes[level] = (self._tool(level, [slot]), {})

    def _selected(self, values: Json) -> list[Device]:
        return [
            each
            for each in self.devices
            if values.get(NAME, each.key) == each.key
            and values.get(AREA, each.area) == each.area
            and values.get(SORT, each.sort) in (each.sort, [each.sort])
        ]

    def _unknown(self, values: Json) -> Any:
        why = choose(table("code")["code"]["unknown_device"], Random(self.devices[0].name))
        return self.workshop.style.failure(why.format(name=values.get(NAME)))

    def _change(self, command: str, values: Json) -> Any:
        rows, selected = table("controls"), self._selected(values)
        if not selected:
            return self._unknown(values)
        command, changed = values.get("action", command), {}
        for device in selected:
            changed = {level: values[level] for level in device.levels if level in values}
            for own in device.commands:
                if command in (own, rows[own].get("side")):
                    changed[STATE] = rows[own]["leaves"]
            self.states[device.key] |= changed
        return self.workshop.style.receipt(changed, Random(f"{self.workshop.today}"))

    def _read(self, values: Json) -> Any:
        if not self._selected(values):
            return self._unknown(values)
        return self.workshop.style.record(self.states[values[NAME]])

    def _with_sensors(self, random: Random) -> list[Device]:
        """No tool controls them, and their names begin as those of the devices do."""
        listed = list(self.devices)
        for device in random.sample(self.devices, random.choice([0, 2, 3])):
            name = f"{device.name} {self.workshop.style.word('sensors')}"
            name = device.name if self.needs_sort and random.random() < 0.45 else name
            sensor = dataclasses.replace(device, name=name, key=f"{device.key}_s", sort="sensor")
            listed.insert(listed.index(device) + random.randint(0, 1), sensor)
        return listed

    def _inventory(self, random: Random) -> str:
        code, lines = table("code")["code"], []
        heading, layout = random.choice(code["inventory"].strip().splitlines()).split(" ; ")
        for each in self._with_sensors(random):
            held = self.states[each.key] if each in self.devices else {STATE: "ok"}
            state = " ".join(f"{key}={value}" for key, value in held.items())
            line = layout.format(
                name=each.name, sort=each.sort, area=each.area, id=each.key, state=state
            )
            for mark, kept in (("i", self.addressing == "id"), ("s", self.states_are_listed)):
                line = re.sub(f"<{mark}(.*?)>", r"\1" * kept, line)
            lines.append(line.replace("\\n", "\n"))
        return "\n".join([choose(heading, random), *lines])
