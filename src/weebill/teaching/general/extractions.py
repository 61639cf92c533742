"""Texts with the typed values that they hold. Some fields are absent, and some facts are spare."""

from __future__ import annotations

import datetime
import json
import re
from random import Random

from weebill.core.jsonable import Json
from weebill.teaching.general.dialogues import any_language
from weebill.teaching.general.speaker import Speaker
from weebill.teaching.general.values import Slot, draw, slots, worded
from weebill.teaching.general.wording_files import WordingRow, choose, table
from weebill.teaching.lessons import Extraction

_OPENING = "opening"
_TEXT = re.compile(r"(?:([a-z]{2}): )?(.*) => (.*)")
_TYPES: dict[str, Json] = {
    "str": {"type": "string"},
    "int": {"type": "integer"},
    "float": {"type": "number"},
    "bool": {"type": "boolean"},
    "date": {"type": "string", "format": "date"},
    "strs": {"type": "array", "items": {"type": "string"}},
}


def extraction(random: Random) -> Extraction:
    speaker = Speaker(any_language(random), random)
    if random.random() < 0.2:
        return _classification(speaker)
    genre = random.choice(list(table("texts").values()))
    fields = [
        (slots(key.replace(" as ", ":"))[0], cell) for key, cell in genre.items() if key != _OPENING
    ]
    random.shuffle(fields)
    asked = {random.choice(slot.names): slot for slot, _ in fields[: random.randint(2, 5)]}
    random.shuffle(fields)
    today = datetime.date(2024, 1, 1) + datetime.timedelta(random.randrange(2000))
    sentences = [speaker.pick(genre[_OPENING])]
    stated: Json = {}
    for slot, cell in fields:
        if not stated or random.random() < (0.68 if slot in asked.values() else 0.3):
            stated[slot.key], sentence = _statement(speaker, slot, cell, today)
            sentences.append(sentence)
    value = {name: stated.get(slot.key) for name, slot in asked.items()}
    schema = {
        "type": "object",
        "properties": {
            name: _schema(slot, random, value[name] is None) for name, slot in asked.items()
        },
        "required": list(asked),
    }
    return _lesson(speaker, schema, " ".join(sentences), value)


def written_out_texts() -> dict[str, WordingRow]:
    return table("notes")


def written_out(genre: str, random: Random) -> Extraction:
    """A text that tempts a model to fill a field with something else."""
    row = written_out_texts()[genre]
    language, text, stated = _TEXT.findall(random.choice(row["texts"].strip().splitlines()))[0]
    fields, given = dict(each.split(":") for each in row["fields"].split(", ")), json.loads(stated)
    absent = [name for name in fields if name not in given]
    # With every absent field, most values would be null, and a model would lean to that.
    left_out = random.sample(absent, max(len(absent) - random.randint(1, 3), 0))
    kinds = {name: kind for name, kind in fields.items() if name not in left_out}
    value = {name: given.get(name) for name in kinds}
    properties = {
        name: _nullable(_TYPES.get(kind) or {"enum": kind.split("|")}, random, value[name] is None)
        for name, kind in kinds.items()
    }
    schema = {"type": "object", "properties": properties, "required": list(kinds)}
    return Extraction(
        schema=schema,
        text=text.replace("\\n", "\n"),
        value=value,
        instruction=_instruction(random),
        language=language or "en",
    )


def _statement(speaker: Speaker, slot: Slot, cell: str, today: datetime.date) -> tuple[object, str]:
    if slot.built == "flag":
        holds = speaker.random.random() < 0.5
        return holds, choose(speaker.column(cell).split(" // ")[not holds], speaker.random)
    data = draw(slot, speaker, today)
    return data, speaker.fill(speaker.pick(cell), {"v": worded(slot, data, speaker, None).said})


def _schema(slot: Slot, random: Random, absent: bool) -> Json:
    schema = slot.schema() | ({"format": "date"} if slot.built == "date" else {})
    note = {"description": "HH:MM"} if slot.built == "time" else {}
    return _nullable(schema, random, absent) | note


def _nullable(schema: Json, random: Random, absent: bool) -> Json:
    """A field that has a value may be required too."""
    return {"anyOf": [schema, {"type": "null"}]} if absent or random.random() < 0.75 else schema


def _instruction(random: Random) -> str:
    return choose(table("code")["code"]["extracting"], random)


def _classification(speaker: Speaker) -> Extraction:
    random = speaker.random
    name, row = random.choice(list(table("categories").items()))
    labels = _some_labels(row, random)
    label = random.choice(list(labels))
    field = choose(name, random)
    schema = {
        "type": "object",
        "properties": {field: {"type": "string", "enum": list(labels)}},
        "required": [field],
    }
    return _lesson(speaker, schema, speaker.pick(labels[label]), {field: label})


def _some_labels(row: WordingRow, random: Random) -> dict[str, str]:
    kept = random.sample(list(row), random.randint(min(3, len(row)), len(row)))
    return {choose(key, random): row[key] for key in kept}


def _lesson(speaker: Speaker, schema: Json, text: str, value: Json) -> Extraction:
    return Extraction(
        schema=schema,
        text=speaker.finish(text),
        value=value,
        instruction=_instruction(speaker.random),
        language=speaker.language,
    )
