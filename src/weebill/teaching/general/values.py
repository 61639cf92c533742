"""The values that tools take: their schemas, how they are drawn, and how people say them."""

from __future__ import annotations

import datetime
import functools
import re
import string
import unicodedata
from dataclasses import dataclass
from random import Random
from typing import Any

from weebill.core.jsonable import Json
from weebill.core.messages import Call
from weebill.teaching.general import days
from weebill.teaching.general.speaker import Speaker, Words, verbatim
from weebill.teaching.general.wording_files import LANGUAGES, WordingRow, choose, columns, table

_RANGE = re.compile(r"(-?[\d.]+?)\.\.(\d+(?:\.(\d+))?)(?:/(\d+))?")
_MASKS = {"#": "123456789", "^": "ABCDEFGHJKLMNPRSTVWXZ", "*": string.hexdigits[:16]}
_WORDED = "is "
_THOUSANDS = {"en": ",", "fr": " "}


@dataclass(frozen=True)
class Value:
    """A value, as the user says it and as a reply shows it."""

    data: Any
    said: Words
    shown: Words
    look_up: Call | None = None
    """The call that finds `data`, if the user says something else."""
    spread: tuple[Json, ...] = ()
    """In place of `data`: the slots that it fills, for each of the calls that it needs."""
    again: Words | None = None
    """How it is said the second time in a sentence."""
    feminine: bool = False


@dataclass(frozen=True)
class Slot:
    """A parameter. Templates know it by its first name, and a tool by any one of them."""

    names: tuple[str, ...]
    kind: WordingRow
    required: bool = True
    many: bool = False
    parameter: str = ""
    """The parameter's name, where it is none of `names`."""

    @property
    def key(self) -> str:
        return self.names[0]

    @property
    def built(self) -> str:
        return self.kind.get("built", "")

    @property
    def wordings(self) -> dict[str, str]:
        """The values that have words of their own."""
        pairs = self.kind.items()
        return {key.removeprefix(_WORDED): cell for key, cell in pairs if key.startswith(_WORDED)}

    @property
    def type(self) -> str:
        if found := _RANGE.fullmatch(self.kind.get("range", "")):
            return "number" if found[3] else "integer"
        return "boolean" if self.built == "flag" else "string"

    def schema(self) -> Json:
        schema: Json = {"type": self.type}
        if self.type == "string" and self.wordings and "pool" not in self.kind:
            schema["enum"] = list(self.wordings)
        return {"type": "array", "items": schema} if self.many else schema


@functools.cache
def slots(listing: str) -> tuple[Slot, ...]:
    """Reads `guests/party_size:2..9, date, seating?:=inside|outside, dishes*:dish`."""
    read = []
    for written in filter(None, re.split(r",\s", listing.strip())):
        head, _, kind = written.partition(":")
        names = tuple(head.rstrip("?*").split("/"))
        read.append(Slot(names, _kind(kind or names[0]), "?" not in head, "*" in head))
    return tuple(read)


def _kind(written: str) -> WordingRow:
    if _RANGE.fullmatch(written):
        return {"range": written}
    if written.startswith(("=", "~")):
        options = [each.replace(",_", ", ").partition(">") for each in written[1:].split("|")]
        said = {_WORDED + data: words or data.replace("_", " ") for data, _, words in options}
        pool = {"pool": "|".join(data for data, _, _ in options)} if written[0] == "~" else {}
        return said | pool
    return {"pool": written} if re.search(r"[|#^]", written) else table("values")[written]


def masked(mask: str, random: Random) -> str:
    return "".join(random.choice(_MASKS[each]) if each in _MASKS else each for each in mask)


def person(random: Random, feminine: bool | None = None) -> str:
    names = table("values")["person"]
    feminine = random.random() < 0.5 if feminine is None else feminine
    given = choose(names["women" if feminine else "men"], random)
    return f"{given} {choose(names['families'], random)}"


def address_of(name: str, random: Random) -> str:
    plain = unicodedata.normalize("NFKD", name.lower()).encode("ascii", "ignore").decode()
    given, *_, family = re.findall("[a-z]+", f"{plain} {plain}")
    local = random.choice([given, family, f"{given}.{family}", f"{given[0]}{family}"])
    return f"{local}@{choose(table('values')['email']['hosts'], random)}"


def draw(slot: Slot, speaker: Speaker, today: datetime.date) -> Any:
    if slot.many:
        fewest = 1 if slot.type == "string" else 3
        drawn = (_draw_one(slot, speaker, today) for _ in range(speaker.random.randint(fewest, 4)))
        return list(dict.fromkeys(drawn))
    return _draw_one(slot, speaker, today)


def _draw_one(slot: Slot, speaker: Speaker, today: datetime.date) -> Any:
    random = speaker.random
    if slot.built:
        return _built(slot, random, today)
    if found := _RANGE.fullmatch(slot.kind.get("range", "")):
        if slot.wordings and random.random() < 0.25:
            return int(random.choice(list(slot.wordings)))
        return _number(found, random)
    if pool := slot.kind.get("pool"):
        own = columns(pool)
        return masked(choose(own.get(speaker.language, own["en"]), random), random)
    return random.choice(list(slot.wordings))


def _built(slot: Slot, random: Random, today: datetime.date) -> str | bool:
    if slot.built == "date":
        return str(days.some_day(today, random))
    if slot.built == "time":
        return f"{random.randint(6, 22):02}:{random.choice([0, 0, 0, 30, 30, 15, 45, 10, 20]):02}"
    if slot.built == "flag":
        return random.random() < 0.5 if "either" in slot.kind else "default" not in slot.kind
    return person(random) if slot.built == "person" else address_of(person(random), random)


def _number(bounds: re.Match[str], random: Random) -> float:
    low, high, decimals, step = bounds.groups()
    if not decimals:
        return random.randrange(int(low), int(high) + 1, int(step or 1))
    value = round(random.uniform(float(low), float(high)), random.randint(0, len(decimals)))
    if not float(low) <= value <= float(high) or value == 1:  # 1 would need a singular
        value = float(high)
    return int(value) if value.is_integer() else value


def worded(slot: Slot, data: Any, speaker: Speaker, today: datetime.date | None) -> Value:
    """Without `today`, a date is said in full."""
    if isinstance(data, list):
        items = [worded(slot, each, speaker, today) for each in data]
        said = speaker.listed([each.said[""] for each in items])
        return Value(data, {"": said}, {"": speaker.listed([each.shown[""] for each in items])})
    if slot.built == "date":
        day = days.in_words(datetime.date.fromisoformat(data), speaker, today)
        return Value(data, day.said, day.shown)
    if slot.built == "time":
        return _time(data, speaker)
    if slot.built == "flag":
        return Value(data, {"": ""}, {"": ""})
    said, shown = _plain(slot, data, speaker)
    raw = verbatim(data) if isinstance(data, str) else speaker.number(data)
    return Value(data, {**speaker.name(said), "raw": raw}, speaker.name(shown))


def _plain(slot: Slot, data: Any, speaker: Speaker) -> tuple[str, str]:
    random, own = speaker.random, slot.wordings.get(str(data))
    if own and slot.type == "string":
        own = own if speaker.speaks(own) else " ; ".join([own] * len(LANGUAGES))
        return speaker.pick(own), speaker.first(own)
    if isinstance(data, str):
        quoted = random.random() < float(slot.kind.get("quoted", 0))
        said = speaker.say("quoted", v=data) if quoted else verbatim(data)
        return said, f'"{data}"' if "quoted" in slot.kind else verbatim(data)
    said = shown = speaker.number(data)
    in_cents = "money" in slot.kind or slot.kind.get("range", "").endswith(".00")
    if re.fullmatch(r"\d+\.\d", str(data)) and in_cents:
        said = shown = f"{shown}0"
    if data >= 1000 and (slot.type == "number" or "money" in slot.kind) and random.random() < 0.6:
        said = re.sub(r"\d(?=(\d{3})+\b)", rf"\g<0>{_THOUSANDS.get(speaker.language, '.')}", said)
    unit = speaker.pick(slot.kind["unit"]) if "unit" in slot.kind else "{v}"
    spelled = dict(enumerate(speaker.grammar["numbers"].split(), 2))
    if data in spelled and unit.split()[0] == "{v}" and random.random() < 0.25:
        said = spelled[data]
    said = speaker.pick(own) if own and random.random() < 0.7 else speaker.fill(unit, {"v": said})
    if "unit" in slot.kind and "money" not in slot.kind:  # a reply keeps the user's currency
        unit = speaker.first(slot.kind["unit"])
    return said, speaker.fill(unit, {"v": shown})


def _time(data: str, speaker: Speaker) -> Value:
    hour, minute = map(int, data.split(":"))
    parts = {"h": str(hour), "m": f"{minute:02}", "h12": str(hour % 12)}
    parts["clock"] = parts["h12"] + f":{minute:02}" * bool(minute)
    frames = ["time" if minute else "hour"]
    if hour not in (12, 13, 19):  # where languages differ on the part of the day, or the plural
        frames += ["morning" if hour < 12 else "afternoon" if hour < 19 else "evening"]
    said = speaker.two_forms(speaker.random.choice(frames), parts)
    return Value(data, said, speaker.two_forms("time_shown", parts))
