"""An application: an instruction, and tools that act on a simulated world."""

from __future__ import annotations

from dataclasses import dataclass
from random import Random

from weebill.teaching.general.device_requests import Panel
from weebill.teaching.general.functions import Function, Workshop
from weebill.teaching.general.knowledge import Knowledge
from weebill.teaching.general.record_requests import Records
from weebill.teaching.general.services import Services, catalogue
from weebill.teaching.general.speaker import Speaker
from weebill.teaching.general.user_requests import ToolGroup
from weebill.teaching.general.wording_files import LANGUAGES, choose, table
from weebill.tools.definition import Tool


@dataclass(frozen=True)
class SimulatedApp:
    name: str
    instruction: str
    tools: tuple[Tool, ...]
    parts: tuple[ToolGroup, ...]
    services: Services
    knowledge: Knowledge
    workshop: Workshop

    @property
    def functions(self) -> dict[str, Function]:
        return self.workshop.functions


def blueprints() -> list[str]:
    """Those with equipment stand several times, since each version has other devices and tools."""
    rows = table("applications")["applications"]
    return [*rows, *[name for name, row in rows.items() if "site:" in row] * 4]


def build(blueprint: str, name: str, random: Random) -> SimulatedApp:
    role, _, listing = table("applications")["applications"][blueprint].partition(" ; ")
    uses = listing.split()
    has_panel = any(each.startswith("site:") for each in uses)
    foreign = random.random() < (0.35 if has_panel else 0.15) and "english" not in uses
    language = random.choice(LANGUAGES[1:]) if foreign else "en"
    workshop = Workshop(random, blueprint.split()[-1], language, listing.count("thing:"))
    services = Services(workshop)
    parts = [part for each in uses for part in _added(each, workshop, services)]
    if services.functions:
        parts.append(services)
    stated = random.choice([0, 1, 2, 3] if uses else [4, 6]) * ("facts" in uses or not uses)
    knowledge = Knowledge(workshop, stated=stated, searchable="search" in uses)
    tools = [each.tool for each in workshop.functions.values()]
    random.shuffle(tools)
    instruction = instruction_of(choose(role, random), workshop)
    return SimulatedApp(
        name, instruction, tuple(tools), tuple(parts), services, knowledge, workshop
    )


def _added(use: str, workshop: Workshop, services: Services) -> list[ToolGroup]:
    sort, _, name = use.rpartition(":")
    if sort == "site":
        return [Panel(workshop, name)] * 3  # it is what such an application is for
    if sort == "thing":
        return [Records(workshop, name, services)] * 2
    if sort == "some":
        group = [key for key, row in catalogue().items() if name in row.get("in", "").split()]
        for each in workshop.random.sample(group, min(len(group), workshop.random.randint(2, 4))):
            services.add(each)
    elif name not in ("search", "facts", "english"):
        services.add(name)
    return []


def instruction_of(role: str, workshop: Workshop) -> str:
    random, speaker = workshop.random, Speaker(workshop.language, workshop.random)
    if workshop.language != "en" or random.random() < 0.1:
        role = speaker.finish(speaker.say("role"))
    opening = [role * (random.random() < 0.93)]
    opening += [speaker.finish(speaker.say("manner"))] * (random.random() < 0.4)
    slots = (slot for each in workshop.functions.values() for slot in each.slots.values())
    if any(slot.built == "date" for slot in slots) or random.random() < 0.15:
        weekday = speaker.grammar["weekdays"].split(", ")[workshop.today.weekday()].split()[-1]
        opening += [speaker.finish(speaker.say("today", weekday=weekday, iso=str(workshop.today)))]
    return random.choice(["\n", "\n\n"]).join([" ".join(opening).strip(), *workshop.notes]).strip()
